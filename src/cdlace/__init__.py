"""Convolutional dictionary learning, sparse coding, denoising and restoration."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cdlace.api.codes import SparseCodes
    from cdlace.api.denoise import denoise, estimate_sigma
    from cdlace.api.encode import alpha_max, encode, encode_path
    from cdlace.api.estimator import ConvolutionalDictionaryLearning
    from cdlace.api.learn import learn
    from cdlace.api.restore import deblur, inpaint, reconstruct
    from cdlace.denoisers.unrolled.network import UnrolledDenoiser
    from cdlace.dictionary import Dictionary
    from cdlace.problem.highpass import HighPass
    from cdlace.shipped import load_dictionary

__all__ = [
    "ConvolutionalDictionaryLearning",
    "Dictionary",
    "HighPass",
    "SparseCodes",
    "UnrolledDenoiser",
    "alpha_max",
    "deblur",
    "denoise",
    "encode",
    "encode_path",
    "estimate_sigma",
    "inpaint",
    "learn",
    "load_dictionary",
    "reconstruct",
]

# Names load on first use, so that `cdlace --help` and Snakemake's planning needn't wait for numba.
_MODULES = {
    "ConvolutionalDictionaryLearning": "api.estimator",
    "Dictionary": "dictionary",
    "HighPass": "problem.highpass",
    "SparseCodes": "api.codes",
    "UnrolledDenoiser": "denoisers.unrolled.network",
    "alpha_max": "api.encode",
    "deblur": "api.restore",
    "denoise": "api.denoise",
    "encode": "api.encode",
    "encode_path": "api.encode",
    "estimate_sigma": "api.denoise",
    "inpaint": "api.restore",
    "learn": "api.learn",
    "load_dictionary": "shipped",
    "reconstruct": "api.restore",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'cdlace' has no attribute {name!r}")
    return getattr(import_module(f"cdlace.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
