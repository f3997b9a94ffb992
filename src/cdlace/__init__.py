"""Convolutional dictionary learning, sparse coding and denoising."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cdlace.api.denoise import denoise, estimate_sigma
    from cdlace.api.encode import SparseCodes, encode
    from cdlace.api.learn import learn
    from cdlace.denoisers.unrolled.network import UnrolledDenoiser
    from cdlace.dictionary import Dictionary
    from cdlace.problem.highpass import HighPass
    from cdlace.shipped import load_dictionary

__all__ = [
    "Dictionary",
    "HighPass",
    "SparseCodes",
    "UnrolledDenoiser",
    "denoise",
    "encode",
    "estimate_sigma",
    "learn",
    "load_dictionary",
]

# Names load on first use, so that `cdlace --help` and Snakemake's planning needn't wait for numba.
_MODULES = {
    "Dictionary": "dictionary",
    "HighPass": "problem.highpass",
    "SparseCodes": "api.encode",
    "UnrolledDenoiser": "denoisers.unrolled.network",
    "denoise": "api.denoise",
    "encode": "api.encode",
    "estimate_sigma": "api.denoise",
    "learn": "api.learn",
    "load_dictionary": "shipped",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'cdlace' has no attribute {name!r}")
    return getattr(import_module(f"cdlace.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
