"""Convolutional dictionary learning, sparse coding and denoising."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cdlace.coding import SparseCodes, encode
    from cdlace.denoising.image import denoise, estimate_sigma
    from cdlace.dictionary import Dictionary
    from cdlace.learning.learn import learn
    from cdlace.operators.highpass import HighPass
    from cdlace.shipped import load_dictionary
    from cdlace.unrolled.network import UnrolledDenoiser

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
    "HighPass": "operators.highpass",
    "SparseCodes": "coding",
    "UnrolledDenoiser": "unrolled.network",
    "denoise": "denoising.image",
    "encode": "coding",
    "estimate_sigma": "denoising.image",
    "learn": "learning.learn",
    "load_dictionary": "shipped",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'cdlace' has no attribute {name!r}")
    return getattr(import_module(f"cdlace.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
