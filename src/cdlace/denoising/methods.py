"""Each method as a function of one grey tile, with its filters and parameters filled in."""

import os
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from cdlace import shipped
from cdlace.arrays import Array
from cdlace.denoisers.ace import denoise_ace
from cdlace.denoisers.ace_weighted import denoise_ace_weighted
from cdlace.denoisers.bm3d import denoise_bm3d
from cdlace.denoisers.tv import denoise_tv
from cdlace.denoisers.unrolled import denoise_unrolled
from cdlace.denoisers.waveshrink import denoise_waveshrink
from cdlace.denoisers.weighted import denoise_weighted
from cdlace.denoisers.wiener import denoise_wiener
from cdlace.denoising.catalogue import DEFAULT_METHOD, METHODS
from cdlace.dictionary import Dictionary
from cdlace.operators.highpass import HighPass
from cdlace.storage import PathLike, archive_kind
from cdlace.unrolled import network
from cdlace.unrolled.network import UnrolledDenoiser
from cdlace.validation import check_choice, check_count, check_number

Trained = Dictionary | UnrolledDenoiser

_WEIGHTED = ("fixed", "reciprocal", "oracle")
# The settings of Chun and Fessler, section V-A. The noise sets α′, whatever α the training used.
_CDL = {"alpha": 2.5, "beta": 10.0, "difference": "gradient"}
_ACE_ALPHA, _ACE_SCALE = 2.2, 5.5
_TOL_AT_5_DB, _TOL_AT_10_DB = 2.5e-2, 1e-3
_FIRM_CONCAVITY = 2.0
_TUNED_OPTION = {
    "retuned": "alpha",
    "firm": "alpha",
    "reciprocal": "parameter",
    "oracle": "parameter",
}
_TILE, _TILE_WITH_DENSE_WEIGHTS = 1024, 384


class Noise(NamedTuple):
    """The noise in a channel whose values span about [0, 1]."""

    sigma: float
    snr_db: float


class Method(NamedTuple):
    name: str
    for_noise: Callable[[Noise], Callable[[Array], Array]]
    tile: int


def load_trained(path: PathLike) -> Trained:
    """The dictionary or unrolled denoiser in a file, or a shipped dictionary by name."""
    if isinstance(path, str) and path in shipped.DICTIONARIES:
        return shipped.load_dictionary(path)
    return (UnrolledDenoiser if archive_kind(path) == network.KIND else Dictionary).load(path)


@cache
def _shipped_weights() -> UnrolledDenoiser:
    return UnrolledDenoiser.load(shipped.FOLDER / "unrolled.npz")


def choose_method(
    name: str | None, trained: Any, tol: float | None, max_iter: int | None
) -> Method:
    """Check that the arguments of `denoise` fit together. Without `name`, `trained` decides."""
    if isinstance(trained, str | os.PathLike):
        trained = load_trained(trained)
    elif not isinstance(trained, Trained | None):
        trained = Dictionary(trained)
    if name is None:
        name = trained.model or "reciprocal" if isinstance(trained, Dictionary) else DEFAULT_METHOD
    check_choice("method", name, METHODS)
    limits: dict[str, Any] = {}
    if tol is not None:
        check_number("tol", tol, allow_zero=True)
        limits["tol"] = tol
    if max_iter is not None:
        check_count("max_iter", max_iter, 0)
        limits["max_iter"] = max_iter

    if name.startswith("cdl") or name in _WEIGHTED:
        default = "wavelet" if name in _WEIGHTED else "cdl" if name == "cdl" else "cdl-ace"
        dictionary = trained or shipped.load_dictionary(default)
        if not isinstance(dictionary, Dictionary):
            raise ValueError(f"method {name} needs a dictionary, and this is an unrolled denoiser")
        if name not in _WEIGHTED and dictionary.model not in (None, default):
            raise ValueError(
                f"method {name} needs {default} filters, and these were trained for "
                f"{dictionary.model}; to cross them on purpose, pass Dictionary(dictionary.filters)"
            )
        build = partial(_weighted if name in _WEIGHTED else _ace, name, dictionary, limits)
        dense = name.endswith(("reciprocal", "oracle", "fixed"))
        return Method(name, build, _TILE_WITH_DENSE_WEIGHTS if dense else _TILE // 2)

    if unused := set(limits) - ({"max_iter"} if name == "tv" else set()):
        raise ValueError(f"method {name} has no {' or '.join(sorted(unused))}")
    if trained is not None and not (name == "unrolled" and isinstance(trained, UnrolledDenoiser)):
        raise ValueError(f"method {name} can't use this dictionary; leave the method out")
    plain: dict[str, Any] = {
        "tv": partial(denoise_tv, **limits),
        "wiener": denoise_wiener,
        "waveshrink": denoise_waveshrink,
        "bm3d": denoise_bm3d,
    }
    function = plain.get(name) or partial(denoise_unrolled, weights=trained or _shipped_weights())
    return Method(name, lambda noise: partial(function, sigma=noise.sigma), _TILE)


def _unit_filters(dictionary: Dictionary) -> Array:
    """Thresholds in units of σ presume unit norm, which a bare array need not have."""
    if dictionary.model:
        return dictionary.filters
    norms = np.linalg.norm(dictionary.filters, axis=(1, 2), keepdims=True)
    return dictionary.filters / np.where(norms > 0, norms, 1)


def _ace(
    name: str, dictionary: Dictionary, limits: dict[str, Any], noise: Noise
) -> Callable[..., Array]:
    highpass, variant = dictionary.highpass or HighPass(25.0), name.removeprefix("cdl-ace-")
    options: dict[str, Any] = dict(_CDL)
    if name != "cdl":
        options = {
            "alpha": _ACE_ALPHA,
            "beta": _ACE_SCALE * highpass.beta,
            "difference": highpass.difference,
        }
        options["boundary"] = "periodic" if variant == "periodic" else highpass.boundary
    options |= {"tol": _TOL_AT_5_DB if noise.snr_db < 7.5 else _TOL_AT_10_DB} | limits
    options |= {"filters": _unit_filters(dictionary), "sigma": noise.sigma}
    if variant in _TUNED_OPTION:
        grid = shipped.tuned("extended", "snr_db", method=name)
        options[_TUNED_OPTION[variant]] = float(np.interp(noise.snr_db, *grid))
    if variant == "firm":
        options["concavity"] = _FIRM_CONCAVITY
    if variant in _WEIGHTED:
        options["weighting"] = variant
        return partial(denoise_ace_weighted, **options)
    return partial(denoise_ace, **options)


def _weighted(
    name: str, dictionary: Dictionary, limits: dict[str, Any], noise: Noise
) -> Callable[..., Array]:
    # A bare array takes the parameters of the tuned dictionary that is nearest in redundancy.
    kind = dictionary.model or ("wavelet" if len(dictionary.filters) < 32 else "cdl")

    def parameter(scheme: str) -> float:
        grid = shipped.tuned("weighting", "sigma", dictionary=kind, scheme=scheme)
        return float(np.interp(255 * noise.sigma, *grid))

    options: dict[str, Any] = (
        {} if name == "fixed" else {"weighting": name, "parameter": parameter(name)}
    )
    options |= {"filters": _unit_filters(dictionary), "level": parameter("fixed")} | limits
    return partial(denoise_weighted, sigma=noise.sigma, **options)
