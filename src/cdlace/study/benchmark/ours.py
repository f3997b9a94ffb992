"""cdlace's side. Each function runs on a small input before the clock starts, to load kernels."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from cdlace.api.encode import encode
from cdlace.api.learn import learn
from cdlace.arrays import Array
from cdlace.study.benchmark.problems import load_coding, training_images
from cdlace.study.datasets.archives import write_images
from cdlace.study.jobs.runner import peak_megabytes
from cdlace.study.tables.rows import write_rows

_RUNS = 9


def median_times(run: Callable[[Callable[[], None]], None], budget: float = 4.0) -> list[float]:
    """The median seconds before each call of `run`'s argument, over repeats within `budget`."""
    runs: list[list[float]] = []
    while len(runs) < _RUNS and sum(times[-1] - times[0] for times in runs) < budget:
        runs.append([time.perf_counter()])
        run(lambda: runs[-1].append(time.perf_counter()))
    return np.median(np.diff(runs), axis=0).tolist()


def code(problem: Path, threads: int, rows: Path) -> None:
    """The objective against time, on to a duality gap that fixes the minimum for both sides."""
    image, filters, alpha, weights = load_coding(problem)
    encode(image[:48, :48], filters, alpha / 2, tol=0.1, threads=threads)
    objectives: list[float] = []

    def run(tick: Callable[[], None]) -> None:
        def record(objective: float) -> None:
            tick()
            objectives.append(objective)

        objectives.clear()
        encode(image, filters, alpha, weights=weights, tol=2e-3, callback=record, threads=threads)

    trace = zip(np.cumsum(median_times(run)).tolist(), objectives, strict=True)
    write_rows(
        rows, ({"seconds": s, "objective": o, "peak_mb": peak_megabytes()} for s, o in trace)
    )


def learner(
    images: Path, case: dict[str, Any], solver: str, threads: int | None
) -> Callable[[int], Array]:
    """A function that learns `case`'s filters in a given number of iterations."""
    data, (size, count) = training_images(images, case["images"], case["crop"]), case["filters"]
    settings: dict[str, Any] = {"model": "cdl", "preprocessing": "none", "alpha": 1.0, "tol": 0.0}
    settings |= {"n_filters": count, "filter_size": size, "solver": solver, "threads": threads}
    learn([data[0][:24, :24]], max_iter=3, **settings)
    return lambda iterations: learn(data, max_iter=iterations, **settings).filters


def train(
    images: Path, case: dict[str, Any], solver: str, stops: list[int], threads: int, snapshots: Path
) -> None:
    """The filters after each of `stops` iterations, each timed from the start."""
    learn_for, found, filters = learner(images, case, solver, threads), [], {}
    for stop in stops:

        def run(tick: Callable[[], None], stop: int = stop) -> None:
            filters[stop] = learn_for(stop)
            tick()

        label = {"iteration": stop, "seconds": median_times(run)[0], "peak_mb": peak_megabytes()}
        found.append((label, filters[stop]))
    write_images(snapshots, found)
