"""Gaussian noise whose seed is its name, and the score of an estimate."""

import hashlib

import numpy as np

from cdlace.arrays import Array


def named_generator(*name: str | float) -> np.random.Generator:
    """A generator that depends on `name` alone, so job order and core count can't change it."""
    text = "/".join(part if isinstance(part, str) else repr(float(part)) for part in name)
    return np.random.default_rng(int.from_bytes(hashlib.sha256(text.encode()).digest()))


def sigma_for_snr(image: Array, snr_db: float) -> float:
    """The σ at which 10·log₁₀(mean(x²)/σ²) is `snr_db`."""
    return float(np.sqrt(np.mean(np.square(image)) / 10 ** (snr_db / 10)))


def add_noise(image: Array, sigma: float, *name: str | float) -> Array:
    """`image` plus white Gaussian noise, not clipped."""
    return image + sigma * named_generator(*name).standard_normal(image.shape)


def psnr(clean: Array, estimate: Array) -> float:
    """The peak signal-to-noise ratio in dB, for a peak of 1."""
    return float(-10 * np.log10(np.mean(np.square(clean - estimate), dtype=float)))
