"""The threads that share a kernel's tasks."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import camera, unit_filters

import cdlace
from cdlace.backends.cpu.runtime.team import strip_kernel, team_kernel
from cdlace.threads import use_threads


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setattr("cdlace.backends.cpu.runtime.jit._CACHE_FOLDER", str(tmp_path))


def count_visits(task, visits):
    visits[task] += 1
    return 1 / (task + 1)


def look_at_neighbours(task, done, seen, work):
    seen[task] = done[task] + done[task + 2]
    for at in range(work.shape[1]):
        work[task, at] = np.sin(work[task, at] + at)
    done[task + 1] = 1


def allocate(task, sizes):
    if sizes[task] == 0:
        raise ValueError("nothing to allocate")
    return np.ones(sizes[task]).sum()


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_each_task_runs_once_and_results_add_up_in_order(threads):
    run = team_kernel(count_visits)
    with use_threads(threads):
        for count in [0, 1, 2, 3, 7, 1000] * 100:
            visits = np.zeros(count + 1, int)
            assert run(count, visits) == np.r_[0, 1 / np.arange(1, count + 1)].cumsum()[-1]
            assert_array_equal(visits, [1] * count + [0])


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_odd_strips_start_after_both_their_neighbours_have_finished(threads):
    run = strip_kernel(look_at_neighbours)
    with use_threads(threads):
        for count in [1, 2, 5, 12] * 50:
            done, seen = np.zeros(count + 2, int), np.zeros(count, int)
            run(count, done, seen, np.zeros((count, 5000)))
            assert_array_equal(seen, [task % 2 * (1 + (task + 1 < count)) for task in range(count)])


def test_a_tasks_own_exception_is_raised_and_the_team_goes_on():
    run = team_kernel(allocate)
    with use_threads(2):
        with pytest.raises(MemoryError):
            run(3, np.array([1, 2**58, 1]))
        for sizes in ([0, 1, 1], [1, 1, 0]):
            with pytest.raises(ValueError, match="nothing to allocate"):
                run(3, np.array(sizes))
        assert run(3, np.array([1, 2, 3])) == 6


def encode(threads):
    return cdlace.encode(camera(200), unit_filters(6, 5), 0.3, tol=0.1, threads=threads).values


def test_several_threads_may_call_at_once():
    with ThreadPoolExecutor(4) as callers:
        for values in callers.map(encode, [2, 2, 3, 2] * 2):
            assert_array_equal(values, encode(1))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_child_forked_while_helpers_run_gets_its_own():
    expected = encode(2)
    with multiprocessing.get_context("fork").Pool(1) as children:
        assert_array_equal(children.apply_async(encode, (2,)).get(timeout=300), expected)
