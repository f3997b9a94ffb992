"""The CPU's `Space`: signals are canvases, and codes are lists of runs."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.cpu import majorizers
from cdlace.backends.cpu.bank import FilterBank
from cdlace.backends.cpu.canvas import Canvas
from cdlace.backends.cpu.kernels import bands, descent, groups, passes, separable, vectors
from cdlace.backends.cpu.kernels.ball import step_in_ball
from cdlace.backends.cpu.kernels.entries import Proximal
from cdlace.backends.cpu.lowpass import LowPass
from cdlace.backends.cpu.runtime.simd import whole_vectors
from cdlace.backends.cpu.runtime.unrolling import form_of
from cdlace.backends.cpu.store import CodeStore, Penalty
from cdlace.backends.protocol import Bank, Certificate, NonZeros, StepSums
from cdlace.problem.geometry import Geometry, Shape
from cdlace.problem.highpass import HighPass
from cdlace.threads import parallel_map

_TRANSPOSED = 2**16  # thresholds in one task


class CpuSpace:
    """`backends.protocol.Space` says what each method does."""

    def __init__(self, geometry: Geometry, masks: Sequence[Array] | None) -> None:
        self.geometry, self.canvas = geometry, Canvas(geometry)
        self.mask = self.canvas.pack([1.0] * len(geometry.shapes) if masks is None else masks)
        rows, length = self.canvas.strips.offsets.shape[1], self.canvas.strips.length
        self._has_bands = len(geometry.support) == 2 and rows > 1  # they are of whole vectors
        self._form = form_of(rows, whole_vectors(length) if self._has_bands else length)

    @cached_property
    def _window(self) -> descent.Window:
        canvas = self.canvas
        hidden = np.logical_or.reduce((self.mask < 1).reshape(-1, canvas.channels), 1)
        for sheet in canvas.sheets:
            reach = sheet.strides @ self.geometry.support - sheet.strides.sum()
            part = hidden[sheet.start : sheet.positions.stop + reach]
            for stride, size in zip(sheet.strides, self.geometry.support, strict=True):
                covered = 1
                while covered < size:  # a dilation by the support, which doubles in each round
                    step = min(covered, size - covered)
                    part[: -step * stride] |= part[step * stride :]
                    covered += step
        return descent.Window(canvas.strips, self.mask, hidden)

    def pack(self, images: Iterable[Array | float]) -> Array:
        return self.canvas.pack(images)

    def unpack(self, signal: Array) -> list[Array]:
        return self.canvas.images(signal)

    def zeros(self) -> Array:
        return self.canvas.zeros()

    def copy(self, signal: Array) -> Array:
        return signal.copy()

    dot = staticmethod(vectors.dot)
    dot_of_differences = staticmethod(vectors.dot_of_differences)
    add_difference = staticmethod(vectors.add_difference)

    def subtract_from(self, left: Array, right: Array) -> float:
        return vectors.masked_difference(left, right, self.mask)

    def lowpass(self, highpass: HighPass) -> Callable[[Array], Array]:
        return LowPass(highpass, self.canvas)

    def bank(self, filters: Array) -> FilterBank:
        return FilterBank(filters, self.canvas)

    def codes(self, start: NonZeros | None = None) -> CodeStore:
        return CodeStore(self.canvas, start)

    def thresholds(
        self,
        bank: Bank,
        weights: Array | float,
        scale: float = 1.0,
        positive: bool = False,
        group: int = 1,
    ) -> Penalty:
        count, axes = len(bank.filters), len(self.geometry.support)
        is_shared = set(np.shape(weights)[-axes:]) <= {1}
        grid = (1,) * axes if is_shared else self._stacked_grid()
        spread = np.moveaxis(np.broadcast_to(weights, (count, *grid)), 0, -1)
        table = np.empty((*grid, whole_vectors(count)), np.float32)
        step = max(1, _TRANSPOSED * len(table) // table.size)

        def transpose(first: int) -> None:
            part = table[first : first + step]
            part[..., count:] = np.inf
            np.multiply(spread[first : first + step], scale, part[..., :count], casting="unsafe")

        parallel_map(transpose, range(0, len(table), step))
        mirror = np.float32(1 if positive else -1)
        return Penalty(table.reshape(-1, table.shape[-1]), mirror, group if group > 1 else None)

    def _stacked_grid(self) -> Shape:
        (sheet,) = self.canvas.sheets
        return sheet.grid

    def synthesize(
        self, bank: FilterBank, codes: CodeStore, extrapolation: Array | float = 0.0
    ) -> Array:
        return bank.synthesize(codes.runs, extrapolation)

    def correlate(self, bank: FilterBank, signal: Array) -> Array:
        return bank.correlate(signal)[:, : bank.count].T.reshape(-1, *self._stacked_grid())

    def filter_gradient(self, bank: FilterBank, codes: CodeStore, signal: Array) -> Array:
        return bank.correlate_codes(signal, codes.runs)

    def code_majorizer(self, bank: FilterBank) -> Array:
        return majorizers.code_majorizer(bank)

    def filter_majorizer(self, bank: FilterBank, codes: CodeStore) -> Array:
        return majorizers.filter_majorizer(bank, codes)

    def prox_step(
        self,
        bank: FilterBank,
        codes: CodeStore,
        thresholds: Penalty,
        residual: Array,
        majorizer: Array,
        extrapolation: Array,
        concavity: float,
    ) -> tuple[StepSums, float]:
        step = Proximal(majorizer.astype(np.float32), extrapolation.astype(np.float32), concavity)
        sums = codes.rewrite(passes.proximal, bank, thresholds, residual, step, may_fill=True)
        *norms, penalty = sums.sum(0).tolist()
        return StepSums(*norms), penalty

    def admit(
        self,
        bank: FilterBank,
        codes: CodeStore,
        thresholds: Penalty,
        residual: Array,
        keeps: bool = False,
    ) -> Certificate:
        sums = codes.rewrite(passes.admission, bank, thresholds, residual, thresholds.group, keeps)
        return Certificate(*sums[:, :2].sum(0).tolist(), *sums[:, 2:4].max(0).tolist())

    def descend(
        self,
        bank: FilterBank,
        codes: CodeStore,
        thresholds: Penalty,
        residual: Array,
        weight: float,
        relaxation: float,
    ) -> float:
        return self._sweeps(bank, codes, thresholds, residual, weight, relaxation, False)

    def repair(
        self, bank: FilterBank, codes: CodeStore, thresholds: Penalty, residual: Array
    ) -> None:
        self._sweeps(bank, codes, thresholds, residual, 0.0, 1.0, True)

    def _sweeps(
        self,
        bank: FilterBank,
        codes: CodeStore,
        thresholds: Penalty,
        residual: Array,
        weight: float,
        relaxation: float,
        is_repair: bool,
    ) -> float:
        """There and back, since momentum is stable only on a symmetric sweep."""
        sweep, layout = descent.sweep, list[object]([bank.layouts, self._form])
        if thresholds.group:
            sweep, layout = groups.sweep, [bank.layouts, thresholds.group]
        elif bank.factors:
            sweep, layout = separable.sweep, [bank.factors]
        elif self._has_bands and self._form:
            sweep, layout = bands.sweep, [codes.schedule(), bank.shiftable, self._form]
        details = codes.details(bank, thresholds, self._window)
        problem = (self.canvas.strip_count, residual, self._window, codes.runs, details)
        how = (weight, np.float32(relaxation), thresholds.mirror)
        ways = (descent.Sweep(*how, backward, is_repair) for backward in (False, True))
        return sum(sweep(*problem, way, *layout) for way in ways)

    def project(
        self, current: Array, guess: Array, descent: Array, majorizer: Array
    ) -> tuple[Array, StepSums, float]:
        new, (*norms, length) = step_in_ball(current, guess, descent, majorizer)
        return new, StepSums(*norms), length
