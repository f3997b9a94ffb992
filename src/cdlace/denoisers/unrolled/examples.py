"""Training examples: which scenes meet which noise, and what the truth about that noise is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cdlace.arrays import Array
from cdlace.denoisers.unrolled import corruptions
from cdlace.denoisers.unrolled.architecture import BANDS, CELL
from cdlace.denoisers.unrolled.grids import band_energies, halve, local_mean
from cdlace.denoisers.unrolled.scenes import Dice, Scenes, blur, crop
from cdlace.images.colour import opponent_basis


class Example(NamedTuple):
    """In the opponent basis, and stacked along a first axis."""

    noisy: Array
    wanted: Array
    description: Array  # the true one
    is_told: Array  # whether the network is given it, or must estimate it
    typical: Array  # the squared error to expect, which weighs easy and hard examples alike


def _example(noisy: Array, wanted: Array, sigma: Array | None, is_told: bool = False) -> Example:
    basis = opponent_basis(noisy.shape[2]).astype(np.float32)
    noisy, wanted = (image[None] @ basis.T for image in (noisy, wanted))
    power = np.mean((noisy - wanted) ** 2) + 1e-9
    if sigma is None:
        variances = local_mean(band_energies(noisy - wanted), 5).clip(0) + 1e-3 * power
    else:
        variances = np.tile(halve(halve(sigma[None] ** 2 @ basis.T**2)), BANDS)
    level = max(power**0.5, 1 / 255)
    typical = np.array([level**2 / (1 + 25 * level)], np.float32)
    return Example(noisy, wanted, np.log(variances) / 2, np.array([is_told]), typical)


def _white(scenes: Scenes, can_estimate: bool) -> Example:
    """The literature's setting, and now and then a σ that varies by channel or by place."""
    dice, kind = scenes.dice, scenes.dice.random()
    if kind < 0.03:
        clean = scenes.drawing() if kind < 0.02 else scenes.specimen()
    else:
        clean = scenes.photograph(dice.spread(0.6, 1.4) if kind < 0.2 else 1)
    level = dice.uniform(4**0.5, 72**0.5) ** 2 if dice.chance(0.95) else dice.spread(0.7, 5)
    sigma = np.full_like(clean, level / 255)
    if dice.chance(0.06):
        sigma *= corruptions.profile(dice, clean) * np.exp(0.3 * dice.white(scenes.channels))
    noisy = clean + sigma * dice.white(*clean.shape)
    return _example(noisy, clean, sigma, dice.chance(0.75) or not can_estimate)


def _camera(scenes: Scenes) -> tuple[Array, Array]:
    dice, clean = scenes.dice, scenes.close_up()
    noise = corruptions.correlated(dice, clean.shape, is_processed=dice.chance(0.85))
    noisy = clean + dice.spread(2, 13) / 255 * corruptions.profile(dice, clean) * noise
    if dice.chance(0.55):
        return corruptions.compressed(dice, noisy, int(100 - dice.spread(2, 35))), clean
    return corruptions.stored(noisy), clean


def _camera_file(scenes: Scenes) -> tuple[Array, Array]:
    """A colour camera's own output, in which compression has flattened much of the noise."""
    dice = scenes.dice
    clean = scenes.still_life() if dice.chance(0.65) else scenes.close_up()
    noise = corruptions.correlated(dice, clean.shape, is_processed=True)
    noisy = clean + dice.spread(2.5, 11) / 255 * corruptions.profile(dice, clean) * noise
    if dice.chance(
        0.5
    ):  # a tone curve, which squeezes the noise out of highlights and deep shadows
        exposure = dice.spread(0.9, 2.2)
        noisy, clean = (np.sin(np.pi / 2 * (exposure * x).clip(0, 1)) ** 2 for x in (noisy, clean))
    if dice.chance(0.25):
        return corruptions.stored(noisy), clean
    return corruptions.compressed(dice, noisy, int(dice.uniform(66, 92)), False), clean


def _microscope(scenes: Scenes) -> tuple[Array, Array]:
    dice, clean = scenes.dice, scenes.specimen()
    if dice.chance(0.65):  # a scanning detector
        noise = corruptions.counted(dice, clean, dice.spread(0.5, 35) / 255)
        if dice.chance(0.4):
            noise += dice.uniform(0, 0.15) * np.roll(noise, 1, int(dice.integers(2)))
    else:  # a camera, with much light from out of focus
        clean = blur(clean, dice.spread(0.4, 2)) * dice.uniform(0.4, 0.85) + dice.uniform(0, 0.15)
        if dice.chance(0.6):
            noise = corruptions.demosaicked(dice, dice.white(*clean.shape))
            noise = blur(noise, dice.uniform(0.1, 0.55))
            noise += dice.spread(0.05, 1.5) * blur(dice.white(*clean.shape), dice.uniform(1.5, 4))
        else:
            noise = corruptions.correlated(dice, clean.shape, is_processed=False)
        noise *= dice.spread(3, 26) / 255 / noise.std() * corruptions.profile(dice, clean)
    return corruptions.stored(clean + noise) if dice.chance(0.8) else clean + noise, clean


def _anywhere(scenes: Scenes) -> tuple[Array, Array]:
    """Any scene under any noise, so that no content vouches for a kind of noise."""
    dice = scenes.dice
    clean = scenes.drawing() if dice.chance(0.15) else scenes.photograph(dice.spread(0.6, 2))
    clean, sigma, kind = scenes.recoloured(clean), dice.spread(2, 40) / 255, dice.random()
    if kind < 0.25:
        noise = corruptions.counted(dice, clean, sigma**2 / max(clean.mean(), 0.05))
    elif kind < 0.55:
        noise = sigma * corruptions.profile(dice, clean) * dice.white(*clean.shape)
    elif kind < 0.65:
        noise = sigma * corruptions.demosaicked(dice, dice.white(*clean.shape))
    else:
        noise = corruptions.correlated(dice, clean.shape, is_processed=dice.chance(0.3))
        noise *= min(sigma, dice.spread(8, 22) / 255) * corruptions.profile(dice, clean)
    if dice.chance(0.3):
        return corruptions.compressed(dice, clean + noise, int(100 - dice.spread(2, 40))), clean
    return corruptions.stored(clean + noise) if dice.chance(0.7) else clean + noise, clean


def _clean(scenes: Scenes) -> tuple[Array, Array]:
    """What needs no denoising must come back as it is."""
    dice = scenes.dice
    if dice.chance(0.3):
        clean = scenes.drawing()
        return clean + 1e-5 * dice.white(*clean.shape), clean
    clean = scenes.photograph(dice.spread(0.45, 1.1) if dice.chance(0.6) else 1)
    return clean + dice.spread(0.1, 1) / 255 * dice.white(*clean.shape), clean


def _textured(scenes: Scenes) -> Example:
    """Texture is no noise, and noise on top of it still is."""
    dice, clean = scenes.dice, scenes.texture()
    level = dice.spread(0.2, 1) if dice.chance(0.65) else dice.spread(3, 40)
    sigma = np.full_like(clean, level / 255)
    return _example(clean + sigma * dice.white(*clean.shape), clean, sigma)


_REAL = (_camera, _microscope, _anywhere, _clean, _camera_file)
_SHARES = {1: (0.1, 0.6, 0.19, 0.11, 0), 3: (0.25, 0.07, 0.17, 0.06, 0.45)}  # by number of channels


def synthetic(scenes: Scenes, white_share: float, texture_share: float) -> Example:
    dice, kind = scenes.dice, scenes.dice.random()
    if kind < white_share:
        return _white(scenes, can_estimate=white_share < 1)
    if kind < white_share + texture_share:
        return _textured(scenes)
    noisy, clean = _REAL[dice.choice(len(_REAL), p=_SHARES[scenes.channels])](scenes)
    if dice.chance(0.04):  # padding, or a saturated region
        border = slice(int(dice.integers(CELL, int(0.6 * scenes.side))))
        noisy[border] = clean[border] = dice.choice([0, 1, dice.random()])
    return _example(noisy, clean, None)


def paired(dice: Dice, pairs: Sequence[Array], side: int, is_target_noisy: bool) -> Example:
    """A crop of a pair, which is stored as one image with the target's channels last."""
    both = crop(dice, pairs[int(dice.integers(len(pairs)))], side)
    noisy, wanted = np.split(both, 2, axis=2)
    if not is_target_noisy:
        return _example(noisy, wanted, None)
    example = _example(*((noisy, wanted) if dice.chance(0.5) else (wanted, noisy)), None)
    # The difference of two frames has twice the variance of either.
    return example._replace(description=example.description - np.float32(np.log(2) / 2))


def stacked(examples: Sequence[Example]) -> Example:
    return Example(*map(np.concatenate, zip(*examples, strict=True)))
