"""A method of the registry as a function of one tile, with its filters and options filled in."""

import os
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from cdlace import shipped
from cdlace.arrays import Array
from cdlace.denoisers.registry import DEFAULT_METHOD, METHODS, Method, Setting, Tuned
from cdlace.denoisers.unrolled import network
from cdlace.denoisers.unrolled.network import UnrolledDenoiser
from cdlace.dictionary import Dictionary
from cdlace.io.storage import PathLike, archive_kind
from cdlace.problem import paper
from cdlace.problem.geometry import norms
from cdlace.references import resolve
from cdlace.validation import check_choice, check_count, check_number

Trained = Dictionary | UnrolledDenoiser


@dataclass(frozen=True)
class Choice:
    """A method, with what it was trained on and the user's limits."""

    name: str
    method: Method
    trained: Trained | None
    limits: dict[str, Any]
    is_shipped: bool

    def network(self, channels: int) -> UnrolledDenoiser | None:
        """The unrolled denoiser for so many channels. A grey one takes colour plane by plane."""
        if not isinstance(self.trained, UnrolledDenoiser):
            return None
        if self.is_shipped or self.trained.architecture.channels > channels:
            return shipped_network(channels)
        return self.trained

    @property
    def estimates_noise(self) -> bool:
        return (
            isinstance(self.trained, UnrolledDenoiser) and self.trained.architecture.estimates_noise
        )

    @property
    def halo(self) -> int:
        """The context that a tile needs on each side, beyond which its result changes invisibly."""
        return max(48, 2 * max(self.trained.filters.shape[1:3]) if self.trained else 0)

    def for_noise(self, sigma: float, snr_db: float) -> Callable[[Array], Array]:
        """The denoiser of a channel whose values span about [0, 1]."""
        highpass = getattr(self.trained, "highpass", None)
        # The noise sets α′, whatever α the training used.
        setting = Setting(snr_db, paper.Training(**(asdict(highpass) if highpass else {})))
        options = self.method.options(setting) | self.limits
        options |= {tuned.option: self._value(tuned, sigma, snr_db) for tuned in self.method.tuned}
        if isinstance(self.trained, Dictionary):
            options["filters"] = unit_filters(self.trained)
        elif self.trained:
            options["weights"] = self.trained
        return partial(resolve(self.method.function), sigma=sigma, **options)

    def _value(self, tuned: Tuned, sigma: float, snr_db: float) -> float:
        if tuned.table == "extended":
            grid = shipped.tuned(tuned.table, "snr_db", tuned.column, method=tuned.series)
            return float(np.interp(snr_db, *grid))
        assert isinstance(self.trained, Dictionary)
        # A bare array takes the parameters of the tuned dictionary that is nearest in redundancy.
        kind = self.trained.model or ("wavelet" if len(self.trained.filters) < 32 else "cdl")
        match = {
            "dictionary": "wavelet" if tuned.solver == "admm" else kind,
            "solver": tuned.solver,
        }
        grid = shipped.tuned(tuned.table, "sigma", tuned.column, scheme=tuned.series, **match)
        return float(np.interp(255 * sigma, *grid))


def unit_filters(dictionary: Dictionary) -> Array:
    """Thresholds in units of σ presume unit norm, which a bare array need not have."""
    if dictionary.model:
        return dictionary.filters
    sizes = norms(dictionary.filters)
    return dictionary.filters / np.where(sizes > 0, sizes, 1)


def load_trained(path: PathLike) -> Trained:
    """The dictionary or unrolled denoiser in a file, or a shipped dictionary by name."""
    if path not in shipped.DICTIONARIES and archive_kind(path) == network.KIND:
        return UnrolledDenoiser.load(path)
    return shipped.as_dictionary(path)


@cache
def shipped_network(channels: int) -> UnrolledDenoiser:
    return UnrolledDenoiser.load(shipped.network_file(channels))


@cache
def _shipped(name: str | None) -> Trained | None:
    if name is None:
        return None
    return shipped.load_dictionary(name) if name in shipped.DICTIONARIES else shipped_network(1)


def _check_fit(name: str, method: Method, trained: Trained) -> None:
    wants_filters = method.trained in shipped.DICTIONARIES
    if not isinstance(trained, Dictionary):
        if wants_filters:
            raise ValueError(f"method {name} needs a dictionary, and this is an unrolled denoiser")
    elif trained.multichannel or len(trained.support) != 2:
        raise ValueError(
            "the denoisers take grey filters of two axes; with these, use "
            "encode(signal, dictionary, alpha).reconstruct()"
        )
    elif (
        wants_filters
        and not method.takes_any_filters
        and trained.model not in (None, method.trained)
    ):
        raise ValueError(
            f"method {name} needs {method.trained} filters, and these were trained for "
            f"{trained.model}; to cross them on purpose, pass Dictionary(dictionary.filters)"
        )
    if not method.trained or wants_filters != isinstance(trained, Dictionary):
        raise ValueError(f"method {name} can't use this dictionary; leave the method out")


def choose_method(
    name: str | None, trained: Any, tol: float | None, max_iter: int | None
) -> Choice:
    """Check that the arguments of `denoise` fit together. Without `name`, `trained` decides."""
    if isinstance(trained, str | os.PathLike):
        trained = load_trained(trained)
    elif not isinstance(trained, Trained | None):
        trained = Dictionary(trained)
    if name is None:
        name = trained.model or "reciprocal" if isinstance(trained, Dictionary) else DEFAULT_METHOD
    check_choice("method", name, METHODS)
    method, limits = METHODS[name], dict[str, Any]()
    if tol is not None:
        check_number("tol", tol, allow_zero=True)
        limits["tol"] = tol
    if max_iter is not None:
        check_count("max_iter", max_iter, 0)
        limits["max_iter"] = max_iter
    if unused := set(limits) - set(method.limits):
        raise ValueError(f"method {name} has no {' or '.join(sorted(unused))}")
    if trained is not None:
        _check_fit(name, method, trained)
    return Choice(name, method, trained or _shipped(method.trained), limits, trained is None)
