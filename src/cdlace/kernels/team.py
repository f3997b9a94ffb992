"""Kernels whose tasks the threads share without taking the GIL.

A solver's step is a dozen loops of 0.1 to 1 ms, and handing a loop to a Python thread costs 0.1 ms.
numba's `prange` is quick enough, but its OpenMP layer aborts in a forked child and its own layer
when two threads call it. So the pool's threads wait in machine code, watching a *board* on which
the caller posts each loop, and go back to the pool after about half a millisecond without work.

Tasks depend on the problem alone and their results are added in order, so no result depends on the
number of threads.
"""

import os
import sys
from functools import lru_cache
from threading import get_ident
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from cdlace.arrays import Array
from cdlace.kernels.jit import Function, helper, kernel
from cdlace.threads import pool, thread_count

# Byte offsets of the board's fields. The two that all threads write have cache lines of their own.
_BODY, _ARGUMENTS, _COUNT, _ALTERNATE, _RESULTS, _STATES, _SIZE, _FAILED = range(0, 64, 8)
_TICKETS, _DONE, _DEPARTED, _BOARD_BYTES = 128, 256, 264, 384
_FINISHED = 2**32  # a task's state counts the claims on it, and gains this at its end
_POLLS = 40_000  # in a round of waiting, which takes about 10 µs and then yields the core
_IDLE_ROUNDS, _FOREVER = 40, -1

_WORD = ir.IntType(64)
_BODY_TYPE = ir.FunctionType(ir.IntType(1), [_WORD] * 3)
_BODIES: dict[str, Any] = {}
_yield_core = types.ExternalFunction(
    "SwitchToThread" if sys.platform == "win32" else "sched_yield", types.int32()
)


@intrinsic
def _read(typing: Any, address: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.load_atomic(builder.inttoptr(args[0], _WORD.as_pointer()), "acquire", 8)

    return types.int64(types.int64), build


@intrinsic
def _write(typing: Any, address: Any, value: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, args: Any) -> Any:
        builder.store_atomic(args[1], builder.inttoptr(args[0], _WORD.as_pointer()), "release", 8)

    return types.void(types.int64, types.int64), build


@intrinsic
def _add(typing: Any, address: Any, amount: Any) -> Any:
    """Add atomically, and return the earlier value."""

    def build(_: Any, builder: Any, __: Any, args: Any) -> Any:
        pointer = builder.inttoptr(args[0], _WORD.as_pointer())
        return builder.atomic_rmw("add", pointer, args[1], "acq_rel")

    return types.int64(types.int64, types.int64), build


def _borrowed(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """`value` with its arrays' reference counts detached, which the threads would fight over."""
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        array.meminfo = cgutils.get_null_value(array.meminfo.type)
        return array._getvalue()
    if isinstance(kind, types.BaseTuple):
        items = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
        return context.make_tuple(builder, kind, [_borrowed(context, builder, *i) for i in items])
    return value


@intrinsic(prefer_literal=True)
def _bind(typing: Any, name: Any, arguments: Any) -> Any:
    """The addresses of a function that `_call` can call, and of `arguments` on the stack."""
    body, given = _BODIES[name.literal_value], (types.intp, *arguments)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        body.compile(given)
        compiled = body.overloads[given]
        function = ir.Function(builder.module, _BODY_TYPE, builder.module.get_unique_name("task"))
        function.linkage = "internal"
        inner, (address, task, result) = ir.IRBuilder(function.append_basic_block()), function.args
        values = inner.load(inner.inttoptr(address, args[1].type.as_pointer()))
        values = _borrowed(context, inner, arguments, values)
        context.add_linking_libs([compiled.library])
        status, value = context.call_internal_no_propagate(
            inner, compiled.fndesc, compiled.signature, [task, *cgutils.unpack_tuple(inner, values)]
        )
        if compiled.signature.return_type == types.float64:
            inner.store(value, inner.inttoptr(result, value.type.as_pointer()))
        inner.ret(status.is_error)
        pointers = (function, cgutils.alloca_once_value(builder, args[1]))
        addresses = [builder.ptrtoint(pointer, _WORD) for pointer in pointers]
        return context.make_tuple(builder, signature.return_type, addresses)

    return types.UniTuple(types.int64, 2)(name, arguments), build


@intrinsic
def _call(typing: Any, body: Any, arguments: Any, task: Any, result: Any) -> Any:
    """Run one task, leave its float at `result`, and return whether it raised."""

    def build(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.call(builder.inttoptr(args[0], _BODY_TYPE.as_pointer()), args[1:])

    return types.boolean(*[types.int64] * 4), build


@helper
def _await(address: int, value: int, rounds: int) -> bool:
    """Whether the word at `address` reaches `value` within `rounds`."""
    while rounds:
        for _ in range(_POLLS):
            if _read(address) >= value:
                return True
        _yield_core()
        rounds -= 1
    return False


@helper
def _claim(states: int, task: int) -> bool:
    """Whether this thread is the first to ask for `task`."""
    return _read(states + 8 * task) == 0 and _add(states + 8 * task, 1) == 0


@helper
def _run(board: int, states: int, task: int) -> None:
    result = _read(board + _RESULTS) + 8 * task
    if _call(_read(board + _BODY), _read(board + _ARGUMENTS), task, result):
        _write(board + _FAILED, 1)
    _add(states + 8 * task, _FINISHED)


@helper
def _work(board: int, member: int) -> None:
    """Run this member's share of the tasks, and then what others have left, from their ends.

    Each member has the same share in every loop, so that its strips stay in its cache.
    """
    count, size, states = _read(board + _COUNT), _read(board + _SIZE), _read(board + _STATES)
    start, stop = count * member // size, count * (member + 1) // size
    for turn in range(count):
        task = start + turn if turn < stop - start else (stop - 1 - turn) % count
        if task % 2 and _read(board + _ALTERNATE):
            for even in range(task - 1, min(task + 2, count), 2):
                if _claim(states, even):
                    _run(board, states, even)
        if _claim(states, task):
            if task % 2 and _read(board + _ALTERNATE):
                for even in range(task - 1, min(task + 2, count), 2):
                    _await(states + 8 * even, _FINISHED, _FOREVER)
            _run(board, states, task)


@kernel
def _lead(board: int, count: int, alternate: bool, body: int, arguments: int) -> float:
    """Post a loop, take part in it, and wait for those who have taken a ticket to it."""
    ledger = np.zeros((2, count))
    _write(board + _BODY, body)
    _write(board + _ARGUMENTS, arguments)
    _write(board + _COUNT, count)
    _write(board + _ALTERNATE, alternate)
    _write(board + _RESULTS, ledger.ctypes.data)
    _write(board + _STATES, ledger.ctypes.data + 8 * count)
    _write(board + _FAILED, 0)
    _write(board + _DONE, 0)
    tickets = min(_read(board + _SIZE), count) - 1
    _write(board + _TICKETS, tickets)
    _work(board, 0)
    unused = max(_add(board + _TICKETS, -tickets), 0)
    _await(board + _DONE, tickets - unused, _FOREVER)
    if _read(board + _FAILED):
        raise MemoryError("a kernel could not allocate its work space")
    total = 0.0
    for task in range(count):
        total += ledger[0, task]
    return total


@kernel
def _serve(board: Array, member: int) -> None:
    address = np.int64(board.ctypes.data)
    while _await(address + _TICKETS, 1, _IDLE_ROUNDS):
        if _add(address + _TICKETS, -1) > 0:
            _work(address, member)
            _add(address + _DONE, 1)
    _add(address + _DEPARTED, 1)


class _Team:
    """One calling thread's board, and the pool threads that watch it."""

    def __init__(self, size: int) -> None:
        self.size, self.hired = size, 0
        self.board = np.zeros(_BOARD_BYTES // 8, np.int64)
        self.board[_SIZE // 8], self.address = size, self.board.ctypes.data

    def muster(self, tasks: int) -> int:
        """Call as many helpers as `tasks` can use, and return the board's address."""
        while self.hired - self.board.item(_DEPARTED // 8) < min(self.size, tasks) - 1:
            _compile_helper()
            pool(self.size - 1).submit(_serve, self.board, 1 + self.hired % (self.size - 1))
            self.hired += 1
        return self.address


@lru_cache(maxsize=1)
def _compile_helper() -> None:
    # In the caller's thread: a fork while a pool thread held numba's lock would hang the child.
    _serve.compile((types.int64[::1], types.int64))  # type: ignore[attr-defined]


@lru_cache(maxsize=256)
def _team(size: int, caller: int, process_id: int) -> _Team:
    return _Team(size)


def team_kernel(function: Function, alternate: bool = False) -> Function:
    """Turn f(task, *arguments) into f(count, *arguments), which runs the tasks 0 to count − 1.

    It returns the sum of the tasks' results, if those are float64. The cache notices changes to
    this package's kernels only.
    """
    name = f"{function.__module__}.{function.__name__}"
    _BODIES[name] = njit(
        function, no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy"
    )

    def launch(board: int, count: int, arguments: tuple[Any, ...]) -> float:
        body, address = _bind(name, arguments)
        return _lead(board, count, alternate, body, address)

    launch.__qualname__ = name  # numba names the cached code after it
    compiled = kernel(launch)

    def run(count: int, *arguments: Any) -> float:
        team = _team(thread_count(), get_ident(), os.getpid())
        return compiled(team.muster(count), count, arguments) if count else 0.0

    run.__doc__ = function.__doc__
    return run


def strip_kernel(function: Function) -> Function:
    """A `team_kernel` whose neighbouring tasks write the same pixels, so odd ones wait for even."""
    return team_kernel(function, alternate=True)
