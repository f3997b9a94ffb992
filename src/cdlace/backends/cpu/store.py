"""The CPU's `Codes`: their runs, with the screen and the room that the dense passes need."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from cdlace.arrays import Array, Float
from cdlace.backends.cpu.bank import FilterBank
from cdlace.backends.cpu.canvas import Canvas
from cdlace.backends.cpu.kernels import bands, descent
from cdlace.backends.cpu.kernels.merge import Scene
from cdlace.backends.cpu.kernels.runs import Lists, Runs, untouched
from cdlace.backends.cpu.kernels.screening import spend_slack
from cdlace.backends.cpu.runtime.simd import whole_vectors
from cdlace.backends.protocol import Moments, NonZeros
from cdlace.problem.geometry import norms

_FIRST_ROOM = 2**25  # codes. Unused room costs only addresses, and too little a second pass.
_LIST_NAMES = ("place", "filter_id", "value", "previous_value")  # in a checkpoint


class Penalty(NamedTuple):
    """The CPU's `Thresholds`."""

    table: Array  # a row per position, or one row for all; the lanes past the filters are infinite
    mirror: Float  # as in `kernels.entries.sized`
    group: int | None


class Screen(NamedTuple):
    """Each position's slack, and the residual and filters for which it holds."""

    slack: Array
    residual: Array
    filters: Array


class CodeStore:
    """`backends.protocol.Codes` says what each public method does."""

    def __init__(self, canvas: Canvas, start: NonZeros | None) -> None:
        self.canvas, self.positions_correlated = canvas, 0
        self.screen: Screen | None = None
        self._screened_for: Penalty | None = None
        self._details: descent.Details | None = None
        self._described: FilterBank | None = None
        self._schedule: bands.Schedule | None = None
        self._is_scheduled = False
        if start is None:
            self.runs = Runs.empty(canvas.strips.edges)
        else:
            self._fill(start.place, start.filter_id, start.value, start.value)

    def _fill(self, place: Array, *columns: Array) -> None:
        position = self.canvas.positions_of(place)
        order = np.argsort(position, kind="stable")
        lists = Lists(*(column[order] for column in (position, *columns)))
        self.runs, self._described = Runs.from_lists(self.canvas.strips.edges, lists), None
        self._is_scheduled = False

    def accept(self) -> None:
        self.runs = self.runs.swapped()

    def moments(self, filters: int) -> Moments:
        _, usage, energy = self.runs.moments(filters)
        return Moments(usage.sum(0), energy.sum(0))

    def non_zeros(self) -> NonZeros:
        position, filter_id, value, _ = self.runs.to_lists()
        used = np.flatnonzero(value)
        return NonZeros(filter_id[used], self.canvas.places_of(position[used]), value[used])

    def state(self) -> dict[str, Array]:
        screen = self.screen._asdict() if self.screen else {}
        position, *columns = self.runs.to_lists()
        lists = dict(zip(_LIST_NAMES, (self.canvas.places_of(position), *columns), strict=True))
        return lists | {f"screen_{name}": array for name, array in screen.items()}

    def restore(self, state: Mapping[str, Array]) -> None:
        self._fill(*(state[name] for name in _LIST_NAMES))
        if "screen_slack" in state:
            self.screen = Screen(*(state[f"screen_{name}"] for name in Screen._fields))

    def rewrite(
        self,
        dense_pass: Callable[..., float],
        bank: FilterBank,
        thresholds: Penalty,
        residual: Array,
        *settings: object,
        may_fill: bool = False,
    ) -> Array:
        """Run one of `kernels.passes`, again with more room for any strip that ran out of it.

        `may_fill` says that it can admit every code at a position. Returns each strip's sums.
        """
        canvas, slack = self.canvas, self._slack(bank, thresholds, residual)
        if (given := bank.correlate_by_shortcut(residual)) is None:
            given = np.empty((0, 0), np.float32)
        filters = (bank.table, *bank.layouts, given)
        scene = Scene(
            residual, canvas.strips, *filters, thresholds.table.ravel(), thresholds.mirror, slack
        )
        longest = self.runs.position.shape[1]
        room = max(int(self.runs.lengths().max()) + longest, 4 * longest)
        if may_fill:
            room = min(longest * bank.count, _FIRST_ROOM // canvas.strip_count + 1)
        strips, sums = np.arange(canvas.strip_count), np.empty((canvas.strip_count, 5))
        while len(strips):
            self.runs = self.runs.with_room(room)
            done = dense_pass(len(strips), strips, scene, self.runs, sums, *settings)
            self.positions_correlated += int(done)
            strips, room = strips[strips >= 0], self.runs.value.shape[1] + 1
        self.screen, self._described = Screen(slack, residual, bank.filters), None
        self._is_scheduled = False
        return sums

    def _slack(self, bank: FilterBank, thresholds: Penalty, residual: Array) -> Array:
        """What is left of the slack at this residual and these filters."""
        canvas, screen, earlier = self.canvas, self.screen, self._screened_for
        self._screened_for = thresholds
        if screen is None or (earlier is not None and earlier is not thresholds):
            return np.full(canvas.positions, -1, np.float32)
        changes = (bank.filters, bank.filters - screen.filters)
        largest = (float(norms(filters.astype(float)).max()) for filters in changes)
        images = (screen.slack, residual, screen.residual)
        spend_slack(canvas.strip_count, canvas.strips, *images, *largest)
        return screen.slack

    def details(
        self, bank: FilterBank, thresholds: Penalty, window: descent.Window
    ) -> descent.Details:
        """What a sweep needs of each listed code. It holds until the lists or filters change."""
        strips, room = self.runs.value.shape
        if self._details is None or self._details.position.shape != (strips, room):
            kinds = (np.uint32, np.float32, np.float32)
            self._details = descent.Details(*(untouched(strips, room, kind) for kind in kinds))
        if self._described is not bank:
            squares = np.square(bank.atoms)
            filters = (squares, bank.extents, squares.sum((1, 2)))
            descent.describe(strips, self.runs, thresholds.table, window, filters, self._details)
            self._described = bank
        return self._details

    def schedule(self) -> bands.Schedule:
        """The order of a sweep by bands. It holds until the lists change."""
        strips, (count, room) = self.canvas.strips, self.runs.value.shape
        if self._schedule is None or self._schedule.code.shape != (count, room):
            self._schedule = bands.Schedule.empty(strips, room)
        if not self._is_scheduled:
            bands.plan(count, strips, self.runs, whole_vectors(strips.length), self._schedule)
            self._is_scheduled = True
        return self._schedule
