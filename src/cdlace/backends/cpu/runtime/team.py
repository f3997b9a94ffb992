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
from numba import types

from cdlace.arrays import Array
from cdlace.backends.cpu.runtime.addresses import (
    bind,
    call,
    fetch_add,
    raise_from,
    read,
    register,
    write,
)
from cdlace.backends.cpu.runtime.jit import Function, helper, kernel
from cdlace.threads import pool, thread_count

# Byte offsets of the board's fields. The two that all threads write have cache lines of their own.
_BODY, _ARGUMENTS, _COUNT, _ALTERNATE, _RESULTS, _STATES, _SIZE, _FAILED = range(0, 64, 8)
_TICKETS, _DONE, _DEPARTED, _BOARD_BYTES = 128, 256, 264, 384
_FINISHED = 2**32  # a task's state counts the claims on it, and gains this at its end
_POLLS = 40_000  # in a round of waiting, which takes about 10 µs and then yields the core
_IDLE_ROUNDS, _FOREVER = 40, -1

_yield_core = types.ExternalFunction(
    "SwitchToThread" if sys.platform == "win32" else "sched_yield", types.int32()
)


@helper
def _await(address: int, value: int, rounds: int) -> bool:
    """Whether the word at `address` reaches `value` within `rounds`."""
    while rounds:
        for _ in range(_POLLS):
            if read(address) >= value:
                return True
        _yield_core()
        rounds -= 1
    return False


@helper
def _claim(states: int, task: int) -> bool:
    """Whether this thread is the first to ask for `task`."""
    return read(states + 8 * task) == 0 and fetch_add(states + 8 * task, 1) == 0


@helper
def _run(board: int, states: int, task: int) -> None:
    result = read(board + _RESULTS) + 8 * task
    failure = call(read(board + _BODY), read(board + _ARGUMENTS), task, result)
    if failure:
        write(board + _FAILED, failure)
    fetch_add(states + 8 * task, _FINISHED)


@helper
def _work(board: int, member: int) -> None:
    """Run this member's share of the tasks, and then what others have left, from their ends.

    Each member has the same share in every loop, so that its strips stay in its cache.
    """
    count, size, states = read(board + _COUNT), read(board + _SIZE), read(board + _STATES)
    start, stop = count * member // size, count * (member + 1) // size
    for turn in range(count):
        task = start + turn if turn < stop - start else (stop - 1 - turn) % count
        if task % 2 and read(board + _ALTERNATE):
            for even in range(task - 1, min(task + 2, count), 2):
                if _claim(states, even):
                    _run(board, states, even)
        if _claim(states, task):
            if task % 2 and read(board + _ALTERNATE):
                for even in range(task - 1, min(task + 2, count), 2):
                    _await(states + 8 * even, _FINISHED, _FOREVER)
            _run(board, states, task)


@kernel
def _lead(board: int, count: int, alternate: bool, body: int, arguments: int) -> float:
    """Post a loop, take part in it, and wait for those who have taken a ticket to it."""
    ledger = np.zeros((2, count))
    write(board + _BODY, body)
    write(board + _ARGUMENTS, arguments)
    write(board + _COUNT, count)
    write(board + _ALTERNATE, alternate)
    write(board + _RESULTS, ledger.ctypes.data)
    write(board + _STATES, ledger.ctypes.data + 8 * count)
    write(board + _FAILED, 0)
    write(board + _DONE, 0)
    tickets = min(read(board + _SIZE), count) - 1
    write(board + _TICKETS, tickets)
    _work(board, 0)
    unused = max(fetch_add(board + _TICKETS, -tickets), 0)
    _await(board + _DONE, tickets - unused, _FOREVER)
    failure = read(board + _FAILED)
    if failure == 1:
        raise RuntimeError("a kernel's task failed")
    if failure:
        raise_from(failure)
    total = 0.0
    for task in range(count):
        total += ledger[0, task]
    return total


@kernel
def _serve(board: Array, member: int) -> None:
    address = np.int64(board.ctypes.data)
    while _await(address + _TICKETS, 1, _IDLE_ROUNDS):
        if fetch_add(address + _TICKETS, -1) > 0:
            _work(address, member)
            fetch_add(address + _DONE, 1)
    fetch_add(address + _DEPARTED, 1)


class _Team:
    """One calling thread's board, and the pool threads that watch it."""

    def __init__(self, size: int) -> None:
        self.size, self.hired = size, 0
        self.board = np.zeros(_BOARD_BYTES // 8, np.int64)
        self.board[_SIZE // 8], self.address = size, self.board.ctypes.data

    def muster(self, tasks: int) -> int:
        """Call as many helpers as `tasks` can use, and return the board's address."""
        present = self.hired - self.board.item(_DEPARTED // 8)
        for _ in range(min(self.size, tasks) - 1 - present):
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
    name = register(function)

    def launch(board: int, count: int, arguments: tuple[Any, ...]) -> float:
        body, address = bind(name, arguments)
        return _lead(board, count, alternate, body, address)

    launch.__qualname__ = name  # numba names the cached code after it
    compiled = kernel(launch)

    def run(count: int, *arguments: Any) -> float:
        team = _team(thread_count(), get_ident(), os.getpid())
        return compiled(team.muster(count), count, arguments) if count else 0.0

    run.__doc__, run.__code__ = function.__doc__, run.__code__.replace(co_name=name)  # for profiles
    return run


def strip_kernel(function: Function) -> Function:
    """A `team_kernel` whose neighbouring tasks write the same pixels, so odd ones wait for even."""
    return team_kernel(function, alternate=True)
