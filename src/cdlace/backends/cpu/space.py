"""The CPU's `Space`: signals are canvases, and codes are lists of runs."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np
from scipy.ndimage import uniform_filter

from cdlace.arrays import Array
from cdlace.backends.cpu import majorizers
from cdlace.backends.cpu.bank import FilterBank
from cdlace.backends.cpu.canvas import Canvas
from cdlace.backends.cpu.kernels import descent, passes, separable, vectors
from cdlace.backends.cpu.kernels.ball import step_in_ball
from cdlace.backends.cpu.kernels.entries import Proximal
from cdlace.backends.cpu.lowpass import LowPass
from cdlace.backends.cpu.runtime.simd import whole_vectors
from cdlace.backends.cpu.store import CodeStore
from cdlace.backends.protocol import Bank, Certificate, NonZeros, StepSums
from cdlace.problem.geometry import Geometry
from cdlace.problem.highpass import HighPass
from cdlace.threads import parallel_map


class CpuSpace:
    """`backends.protocol.Space` says what each method does."""

    def __init__(self, geometry: Geometry, masks: Sequence[Array] | None) -> None:
        self.geometry, self.is_masked = geometry, masks is not None
        self.canvas = Canvas(geometry.shapes, geometry.filter_size)
        self.mask = self.canvas.pack([1.0] * len(geometry.shapes) if masks is None else masks)

    @cached_property
    def _window(self) -> descent.Window:
        hidden, covered, size = self.mask == 0, 1, self.canvas.filter_size
        while covered < size:  # a dilation by the filters' square, which doubles in each round
            step = min(covered, size - covered)
            for shift in (step, step * self.canvas.pitch):
                hidden = hidden[:-shift] | hidden[shift:]
            covered += step
        return descent.Window(self.canvas.pitch, self.mask, hidden)

    def pack(self, images: Iterable[Array | float]) -> Array:
        signal = self.canvas.pack(images)
        if self.is_masked:
            signal *= self.mask
        return signal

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
        return LowPass(highpass, self.canvas, self.mask if self.is_masked else None)

    def patches(self, signal: Array, quantiles: Array) -> Array:
        size, pitch = self.canvas.filter_size, self.canvas.pitch
        energy = uniform_filter(self.canvas.grid(signal) ** 2, 3).ravel()[size // 2 * (pitch + 1) :]
        running = np.cumsum(energy.clip(0), dtype=float)
        corners = np.searchsorted(running, quantiles * running[-1])
        return signal[corners[:, None, None] + np.arange(size)[:, None] * pitch + np.arange(size)]

    def bank(self, filters: Array) -> FilterBank:
        return FilterBank(filters, self.canvas)

    def codes(self, start: NonZeros | None = None) -> CodeStore:
        return CodeStore(self.canvas, start)

    def thresholds(self, bank: Bank, weights: Array | float, scale: float = 1.0) -> Array:
        """A row per position, or one row for all. The lanes past the filters are never passed."""
        count, is_shared = len(bank.filters), np.shape(weights)[-2:] in ((), (1, 1))
        grid = (1, 1) if is_shared else (self.canvas.rows, self.canvas.pitch)
        spread = np.broadcast_to(weights, (count, *grid))
        table = np.empty((*grid, whole_vectors(count)), np.float32)

        def transpose(row: int) -> None:
            table[row, :, count:] = np.inf
            np.multiply(spread[:, row].T, scale, out=table[row, :, :count], casting="unsafe")

        parallel_map(transpose, range(len(table)))
        return table.reshape(-1, table.shape[-1])

    def synthesize(
        self, bank: FilterBank, codes: CodeStore, extrapolation: Array | float = 0.0
    ) -> Array:
        return bank.synthesize(codes.runs, extrapolation)

    def correlate(self, bank: FilterBank, signal: Array) -> Array:
        return np.moveaxis(self.canvas.grid(bank.correlate(signal))[..., : bank.count], 2, 0)

    def filter_gradient(self, bank: FilterBank, codes: CodeStore, signal: Array) -> Array:
        return bank.correlate_codes(signal, codes.runs)

    def code_majorizer(self, bank: FilterBank) -> Array:
        return majorizers.code_majorizer(bank)

    def filter_majorizer(self, bank: FilterBank, codes: CodeStore) -> Array:
        return majorizers.filter_majorizer(bank, codes.runs)

    def prox_step(
        self,
        bank: FilterBank,
        codes: CodeStore,
        thresholds: Array,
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
        self, bank: FilterBank, codes: CodeStore, thresholds: Array, residual: Array
    ) -> Certificate:
        sums = codes.rewrite(passes.admission, bank, thresholds, residual)
        return Certificate(*sums[:, :2].sum(0).tolist(), *sums[:, 2:4].max(0).tolist())

    def descend(
        self, bank: FilterBank, codes: CodeStore, thresholds: Array, residual: Array, weight: float
    ) -> float:
        factors, details = bank.factors, codes.details(bank, thresholds, self._window)
        sweep, layout = (separable.sweep, factors) if factors else (descent.sweep, bank.layouts)
        problem = (residual, self._window, codes.runs, details, weight)
        # There and back, since momentum is stable only on a symmetric sweep.
        return sum(sweep(self.canvas.strips, *problem, back, layout) for back in (False, True))

    def project(
        self, current: Array, guess: Array, descent: Array, majorizer: Array
    ) -> tuple[Array, StepSums, float]:
        new, (*norms, length) = step_in_ball(current, guess, descent, majorizer)
        return new, StepSums(*norms), length
