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
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from cdlace.arrays import Array
from cdlace.kernels.jit import Function, helper, kernel
from cdlace.threads import pool, thread_count

# Byte offsets of the board's fields. The two that all threads write have cache lines of their own.
_BODY, _ARGUMENTS, _COUNT, _ALTERNATE, _RESULTS, _FINISHED, _FAILED, _DEPARTED = range(0, 64, 8)
_TICKETS, _DONE, _BOARD_BYTES = 128, 256, 320
_POLLS, _IDLE_ROUNDS = 40_000, 40  # a round of polls takes about 10 µs, and then yields the core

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


@kernel
def _await(address: int, value: int, rounds: int) -> bool:
    """Whether the word at `address` reaches `value` within `rounds`, or ever if that is -1."""
    while rounds:
        for _ in range(_POLLS):
            if _read(address) >= value:
                return True
        _yield_core()
        rounds -= 1
    return False


@kernel
def _work(board: int) -> None:
    """Run tasks until the tickets are gone. Holding a ticket keeps the loop's fields in place."""
    left = _add(board + _TICKETS, -1)
    while left > 0:
        count, finished = _read(board + _COUNT), _read(board + _FINISHED)
        task, evens = count - left, (count + 1) // 2
        if _read(board + _ALTERNATE):
            task = 2 * task if task < evens else 2 * (task - evens) + 1
            if task % 2:
                _await(finished + 8 * (task - 1), 1, -1)
                _await(finished + 8 * (task + 1), task + 1 < count, -1)
        result = _read(board + _RESULTS) + 8 * task
        if _call(_read(board + _BODY), _read(board + _ARGUMENTS), task, result):
            _write(board + _FAILED, 1)
        _write(finished + 8 * task, 1)
        _add(board + _DONE, 1)
        left = _add(board + _TICKETS, -1)


@kernel
def _lead(board: int, count: int, alternate: bool, body: int, arguments: int) -> float:
    results, finished = np.zeros(count), np.zeros(count + 1, np.int64)
    _write(board + _BODY, body)
    _write(board + _ARGUMENTS, arguments)
    _write(board + _COUNT, count)
    _write(board + _ALTERNATE, alternate)
    _write(board + _RESULTS, results.ctypes.data)
    _write(board + _FINISHED, finished.ctypes.data)
    _write(board + _FAILED, 0)
    _write(board + _DONE, 0)
    _write(board + _TICKETS, count)
    _work(board)
    _await(board + _DONE, count, -1)
    if _read(board + _FAILED):
        raise MemoryError("a kernel could not allocate its work space")
    total = 0.0
    for task in range(count):
        total += results[task] * finished[task]  # this use keeps both arrays alive until now
    return total


@kernel
def _serve(board: Array) -> None:
    address = np.int64(board.ctypes.data)
    while _await(address + _TICKETS, 1, _IDLE_ROUNDS):
        _work(address)
    _add(address + _DEPARTED, 1)


class _Team:
    """One calling thread's board, and the pool threads that watch it."""

    def __init__(self, size: int) -> None:
        self.size, self.hired = size, 0
        self.board = np.zeros(_BOARD_BYTES // 8, np.int64)
        self.address = self.board.ctypes.data

    def muster(self, tasks: int) -> int:
        """Call as many helpers as `tasks` can use, and return the board's address."""
        while self.hired - self.board.item(_DEPARTED // 8) < min(self.size, tasks) - 1:
            _compile_helper()
            self.hired += 1
            pool(self.size - 1).submit(_serve, self.board)
        return self.address


@lru_cache(maxsize=1)
def _compile_helper() -> None:
    # In the caller's thread: a fork while a pool thread held numba's lock would hang the child.
    _serve.compile((types.int64[::1],))  # type: ignore[attr-defined]


@lru_cache(maxsize=256)
def _team(size: int, caller: int, process_id: int) -> _Team:
    return _Team(size)


def team_kernel(function: Function, alternate: bool = False) -> Function:
    """Turn f(task, *arguments) into f(count, *arguments), which runs the tasks 0 to count − 1.

    It returns the sum of the tasks' results, if those are float64.
    """
    name = f"{function.__module__}.{function.__name__}"
    _BODIES[name] = helper(function)

    def launch(board: int, count: int, arguments: tuple[Any, ...]) -> float:
        body, address = _bind(name, arguments)
        return _lead(board, count, alternate, body, address)

    launch.__qualname__ = name  # numba names the cached code after it
    compiled = kernel(launch)

    def run(count: int, *arguments: Any) -> float:
        team = _team(thread_count(), get_ident(), os.getpid())
        return compiled(team.muster(count), count, arguments)

    run.__doc__ = function.__doc__
    return run


def strip_kernel(function: Function) -> Function:
    """A `team_kernel` whose neighbouring tasks write the same pixels, so odd ones wait for even."""
    return team_kernel(function, alternate=True)
