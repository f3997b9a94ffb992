"""One signal's coding problem: from the user's scale and axes to the solver's, and back."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from cdlace.api import signals
from cdlace.api.codes import SparseCodes, by_coords, by_place
from cdlace.arrays import Array
from cdlace.backends.protocol import NonZeros
from cdlace.dictionary import MAX_FILTERS, Dictionary
from cdlace.images.contrast import Preprocessed
from cdlace.images.scale import power_of_two
from cdlace.problem.forward import real_problem
from cdlace.problem.geometry import Shape
from cdlace.problem.highpass import HighPass
from cdlace.solvers.code_block import CodeBlock
from cdlace.solvers.fit import DataFit
from cdlace.solvers.general_fit import GeneralFit, Measured, data_fit
from cdlace.solvers.model import Model
from cdlace.solvers.pursuit import TINY, approach, solve_codes
from cdlace.validation import check_number

_ROUNDING = 5e-7  # of the largest correlation: what float32 leaves of the optimality conditions
# An operator hides the signal, so its contrast can't be normalised. Filters that expect that can't
# represent a smooth part, and get the low-pass term that both papers give them.
_CDL_HIGHPASS = HighPass(5.0, "gradient")


class CodingProblem:
    """`cdlace.encode` describes the arguments."""

    def __init__(
        self,
        signal: Array,
        dictionary: Dictionary,
        *,
        weights: Array | None = None,
        mask: Array | None = None,
        highpass: HighPass | str | None = "auto",
        channel_axis: int | None = None,
        positive: bool | None = None,
        joint: bool = False,
        outliers: float | None = None,
        operator: Any = None,
        shape: Shape | None = None,
    ) -> None:
        self.dictionary, self.ndim, preprocessing = dictionary, len(dictionary.support), "none"
        self.positive = bool(dictionary.training.get("positive") if positive is None else positive)
        if not isinstance(highpass, HighPass | None):
            if highpass != "auto":
                raise ValueError(
                    f'highpass must be a cdlace.HighPass, None or "auto", not {highpass!r}'
                )
            highpass, preprocessing = dictionary.highpass, dictionary.preprocessing
        outliers = dictionary.training.get("outliers") if outliers is None else outliers
        if outliers is not None:
            check_number("outliers", outliers)
        self.has_outliers, self.dtype = outliers is not None, signal.dtype
        if (operator is None) != (shape is None) or (operator is not None and mask is not None):
            raise ValueError("operator needs the signal's shape, and takes the place of mask")
        whole = signal.shape if shape is None else tuple(np.ravel(shape).tolist())
        self.channel_axis = self._find_channels(whole, channel_axis)
        is_shared = self.channel_axis is not None and not dictionary.multichannel
        if joint and not is_shared:
            raise ValueError("joint needs single-channel filters, and a signal with channel_axis")
        self.lead = (whole[self.channel_axis or 0],) * is_shared
        self.group = self.lead[0] if joint else 1
        if operator is None:
            fit = self._fit_to_signal(signal, mask, highpass, preprocessing, outliers)
        else:
            highpass = highpass or (None if preprocessing == "none" else _CDL_HIGHPASS)
            fit = self._fit_to_measurements(signal, operator, whole, highpass, outliers)
        self.model = Model(fit, self._filters())
        self.shape = (*self.lead, len(dictionary.filters), *fit.space.geometry.code_shape(0))
        self.is_weighted, self.weights = weights is not None, self._weights(weights)
        self._zero = self.model.restarted()
        self._largest: float | None = None

    def _find_channels(self, shape: Shape, given: int | None) -> int | None:
        has_channels = self.dictionary.multichannel or given is not None
        if len(shape) != self.ndim + has_channels:
            raise ValueError(
                f"a signal of shape {shape} does not fit filters of {self.dictionary.support}"
                + " and an axis of channels" * has_channels
                + "; for channels, give channel_axis" * (not has_channels)
            )
        count = self.dictionary.filters.shape[1] if self.dictionary.multichannel else None
        return signals.find_channels(shape, given, count) if has_channels else None

    def _fit_to_signal(
        self,
        signal: Array,
        mask: Array | None,
        highpass: HighPass | None,
        preprocessing: str,
        outliers: float | None,
    ) -> DataFit:
        seen = signals.observed(signal, mask, self.channel_axis, "the signal")
        if seen.is_empty:
            raise ValueError("every value of the signal is missing, or left out by mask")
        self.span = float(np.ptp(seen.values if seen.mask is None else seen.values[seen.mask > 0]))
        self.prepared = Preprocessed(seen.values)
        if preprocessing != "none":
            unit = power_of_two(seen.values)
            found = seen._replace(values=seen.values / unit).preprocessed(preprocessing, self.ndim)
            gain, scale = (unit, 1.0) if preprocessing == "contrast" else (1.0, unit)
            self.prepared = Preprocessed(
                found.values * scale, found.gain * gain, found.offset * unit
            )
            self.span = float(np.ptp(self.prepared.values))
        self.unit = power_of_two(self.prepared.values)
        parts, masks = [self.prepared.values / self.unit], signals.masks_of([seen])
        if self.lead and self.group == 1:  # each channel is a signal of its own
            parts, masks = list(parts[0]), masks and list(masks[0])
        limit = outliers and outliers / self.unit
        return data_fit(parts, self.dictionary.support, highpass, masks, limit)

    def _fit_to_measurements(
        self,
        measurements: Array,
        operator: Any,
        shape: Shape,
        highpass: HighPass | None,
        outliers: float | None,
    ) -> DataFit:
        if self.lead:
            raise ValueError("through an operator, channels need multichannel filters")
        values, forward = real_problem(measurements, operator, shape)
        if self.channel_axis is not None:
            forward = forward.with_axis_first(self.channel_axis)
        self.unit, self.span = power_of_two(values / forward.norm), 0.0
        self.prepared = Preprocessed(np.zeros(forward.shape))
        measured, limit = Measured(values / self.unit, forward), outliers and outliers / self.unit
        support = self.dictionary.support
        return GeneralFit([self.prepared.values], support, highpass, None, limit, measured)

    def _filters(self) -> Array:
        """A joint penalty is one on groups: each filter in each channel in turn."""
        filters = self.dictionary.filters
        if self.group == 1:
            return filters
        if len(filters) * self.group > MAX_FILTERS:
            raise ValueError(f"with joint, filters times channels may be at most {MAX_FILTERS}")
        spread = np.einsum("k...,cd->kcd...", filters, np.eye(self.group))
        return spread.reshape(-1, *spread.shape[2:])

    def _weights(self, given: Array | None) -> Array | float:
        if given is None:
            return 1.0
        weights, shape = np.asarray(given), self.shape[len(self.lead) :]
        if weights.ndim == 1:
            weights = weights.reshape(-1, *[1] * self.ndim)
        try:
            spread = np.broadcast_to(weights, shape)
        except ValueError:
            raise ValueError(
                f"weights of shape {np.shape(given)} don't fit codes of shape {shape}"
            ) from None
        if not weights.min() >= 0:
            raise ValueError("weights must be zero or positive, and not NaN")
        if self.group > 1:
            return spread.repeat(self.group, 0)
        return np.concatenate([spread] * self.lead[0], 1) if self.lead else weights

    def alpha_max(self) -> float:
        if self._largest is None:
            self._largest = self._zero.largest_correlation(self.weights, self.positive, self.group)
        return self._largest * self.unit * self.model.fit.scale

    def _may_meet_rounding(self, alpha: float, tol: float) -> bool:
        """By a bound on `alpha_max`, which spares most problems the pass that finds it."""
        filters, residual = self.model.bank.filters, self._zero.residual.weighted
        widest = abs(filters).reshape(len(filters), -1).sum(1).max() * self.group
        bound = float(widest * abs(residual).max()) * self.unit * self.model.fit.scale
        return alpha * min(tol / 1e-3, 1) < TINY * bound

    def start_at(self, coords: tuple[Array, ...], values: Array) -> None:
        values = (values.clip(0) if self.positive else values) / self.unit
        if self.group == 1:
            self.model.start_from(by_place(self.shape, coords, values, self.ndim))
            return
        # The solver lists a group whole.
        groups, member = np.unique(np.ravel_multi_index(coords[1:], self.shape[1:]), False, True)
        table = np.zeros((len(groups), self.group))
        table[member, coords[0]] = values
        filter_id, place = np.divmod(groups, np.prod(self.shape[2:]))
        ids = np.add.outer(self.group * filter_id, range(self.group)).ravel()
        self.model.start_from(NonZeros(ids, place.repeat(self.group), table.ravel()))

    def solve(
        self,
        alpha: float,
        solver: str = "fast",
        tol: float = 1e-3,
        max_iter: int = 1000,
        callback: Callable[[float], object] | None = None,
    ) -> SparseCodes:
        """Go on from the present codes."""
        if solver != "fast" and (self.group > 1 or self.has_outliers):
            raise ValueError('joint and outliers need solver="fast"')
        model, unit, scale = self.model, self.unit, self.model.fit.scale

        def block(level: float) -> CodeBlock:
            return CodeBlock(model, level / unit, self.weights, 0.0, self.positive, self.group)

        report = callback and (lambda objective: callback(objective * scale * unit * unit))
        violation, passes = tol * alpha * self.is_weighted, 0
        if not self.is_weighted and self._may_meet_rounding(alpha, tol):
            violation = _ROUNDING * self.alpha_max()
            if solver == "fast" and not model.has_codes():
                passes = approach(block, self.alpha_max(), alpha, max_iter // 2, report)
        state, converged = solve_codes(
            block(alpha), tol, violation / unit / scale, max_iter - passes, solver, report
        )
        objective, gap = (float(x) * scale * unit * unit for x in (state.objective, state.gap))
        return self._codes(objective, gap, bool(converged), float(alpha))

    def _codes(self, objective: float, gap: float, converged: bool, alpha: float) -> SparseCodes:
        found, (values, gain, offset) = self.model.codes.non_zeros(), self.prepared
        if self.group > 1:
            filter_id, channel = np.divmod(found.filter_id.astype(np.intp), self.group)
            place = channel * np.prod(self.shape[2:]) + found.place
            found = found._replace(filter_id=filter_id, place=place)
        smooth = np.reshape(self.model.fit.lowpass_parts(self.model.residual), values.shape)
        lowpass = gain * (self.unit * smooth) + offset
        if self.channel_axis is not None:
            lowpass = np.moveaxis(lowpass, 0, self.channel_axis)
            gain = np.expand_dims(gain, self.channel_axis) if np.ndim(gain) else gain
        amounts = found.value if self.unit == 1 else found.value * np.float64(self.unit)
        codes = (self.shape, by_coords(self.shape, found, self.ndim), amounts, lowpass)
        outcome = (objective, gap, converged, alpha)
        return SparseCodes(self.dictionary, *codes, *outcome, gain, self.channel_axis)

    def warn_of(self, codes: SparseCodes, max_iter: int, is_relative: bool) -> None:
        if not codes.converged:
            message = f"encode stopped at max_iter={max_iter} with a duality gap of {codes.gap:.3g}"
            warnings.warn(f"{message} on an objective of {codes.objective:.3g}", stacklevel=3)
        is_scaled = self.dtype.kind != "f"
        if not is_relative and 0 < self.span < 2 * codes.alpha and (is_scaled or not codes.nnz):
            warnings.warn(
                f"alpha={codes.alpha:g} leaves {codes.nnz} codes, since "
                f"{f'as {self.dtype} scaled to [0, 1], ' * is_scaled}the signal's values span only "
                f"{self.span:.3g}; divide it by its white, lower alpha, or give relative_alpha",
                stacklevel=3,
            )
