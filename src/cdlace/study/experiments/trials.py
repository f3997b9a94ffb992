"""Noise, denoising and scoring, as separate steps or as one."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from cdlace.arrays import Array
from cdlace.images.noise import add_noise, psnr, sigma_for_snr
from cdlace.references import resolve
from cdlace.study.datasets.archives import images_by_name, read_images, read_pairs, write_images
from cdlace.study.experiments.search import search_grid
from cdlace.study.tables.rows import read_rows, write_rows

log = logging.getLogger("cdlace")

Label = dict[str, Any]


def noisy_images(
    images: Path, noise: dict[str, float], realizations: list[int], purpose: str = "test"
) -> Iterator[tuple[Label, Array, Array]]:
    """(label, clean, noisy) at the level {"snr_db": dB} or {"sigma": σ on the 0 to 255 scale}.

    The seed is the purpose, image, level and realization, so every method meets the same noise,
    and validation never meets the test noise.
    """
    ((unit, level),) = noise.items()
    for label, clean in read_images(images):
        sigma = sigma_for_snr(clean, level) if unit == "snr_db" else level / 255
        if not sigma:
            raise ValueError(f"{label['image']} is black, so it has no signal-to-noise ratio")
        for realization in realizations:
            noisy = add_noise(clean, sigma, purpose, label["image"], unit, level, realization)
            trial = {"image": label["image"], **noise, "realization": realization, "std": sigma}
            yield trial, clean, noisy


def build_denoiser(method: dict[str, Any], model: list[Path]) -> Callable[..., Array]:
    """The function of (noisy, σ) that `method` describes, with the weights in `model`."""
    options = dict(method["options"])
    for path in model:
        loaded = resolve(method["load"]).load(path)
        options |= {"filters": loaded.filters} if hasattr(loaded, "usage") else {"weights": loaded}
    return partial(resolve(method["function"]), **options)


def keep_noise(noisy: Array, _: Any) -> Array:
    return noisy


def make_noisy(images: Path, noise: dict[str, float], realizations: list[int], noisy: Path) -> None:
    trials = noisy_images(images, noise, realizations)
    write_images(noisy, ((label, image) for label, _, image in trials))


def denoise(noisy: Path, method: dict[str, Any], model: list[Path], estimates: Path) -> None:
    denoiser = build_denoiser(method, model)

    def denoised() -> Iterator[tuple[Label, Array]]:
        for count, (label, image) in enumerate(read_images(noisy), 1):
            yield label | {"method": method["name"]}, denoiser(image, label["std"]).astype("f4")
            if count % 10 == 0 and model:
                log.info("%d images done", count)

    write_images(estimates, denoised())


def score(images: Path, estimates: list[Path], rows: Path) -> None:
    clean = images_by_name(images)
    scored = (
        label | {"psnr": psnr(clean[label["image"]], estimate)}
        for path in estimates
        for label, estimate in read_images(path)
    )
    write_rows(rows, scored)


def evaluate(
    images: Path,
    noise: dict[str, float],
    realizations: list[int],
    method: dict[str, Any],
    model: list[Path],
    rows: Path,
    grid: list[Path] | None = None,
    clip: bool = False,
    purpose: str = "test",
) -> None:
    """Score `method` without keeping its images. `grid` gives its tuned parameter, if any."""
    denoiser, scored = build_denoiser(method, model), []
    for path in grid or ():
        best = next(row for row in read_rows(path) if row["chosen"] == "True")
        denoiser = partial(denoiser, **{method["tune"]["option"]: float(best["parameter"])})
    for label, clean, noisy in noisy_images(images, noise, realizations, purpose):
        estimate = denoiser(noisy, label["std"])
        quality = psnr(clean, estimate.clip(0, 1) if clip else estimate)
        scored.append(label | {"method": method["name"], "psnr": quality})
        if len(scored) % 20 == 0:
            log.info("%d images done", len(scored))
    write_rows(rows, scored)


def evaluate_pairs(pairs: Path, method: dict[str, Any], rows: Path) -> None:
    """Score a function of (noisy, clean) on real noise. Only a baseline may look at the second."""
    denoiser, scored = resolve(method["function"]), []
    for name, clean, noisy in read_pairs(pairs):
        row = {"set": pairs.stem, "method": method["name"], "image": name, "realization": 0}
        scored.append(row | {"psnr": psnr(clean, denoiser(noisy, clean).clip(0, 1))})
        if len(scored) % 10 == 0:
            log.info("%d images done", len(scored))
    write_rows(rows, scored)


def tune(
    images: Path,
    noise: dict[str, float],
    method: dict[str, Any],
    model: list[Path],
    search: dict[str, Any],
    grid: Path,
) -> None:
    """Search `method`'s one free parameter on the validation images."""
    denoiser, option = build_denoiser(method, model), method["tune"]["option"]
    trials = list(noisy_images(images, noise, [0], "validation"))

    def quality(value: float) -> Label:
        scores = [psnr(x, denoiser(y, label["std"], **{option: value})) for label, x, y in trials]
        return {"parameter": value, "validation_psnr": sum(scores) / len(scores)}

    points = search_grid(quality, method["tune"]["start"], **search)
    write_rows(grid, (noise | {"method": method["name"]} | point for point in points))
