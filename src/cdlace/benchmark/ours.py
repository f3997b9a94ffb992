"""cdlace's side. Each function loads its kernels on a tiny input before the clock starts."""

import time
from pathlib import Path
from typing import Any

from cdlace.benchmark.problems import load_coding, training_images
from cdlace.coding import encode
from cdlace.learning.learn import learn
from cdlace.study.imagesets import write_images
from cdlace.study.rows import write_rows
from cdlace.study.runner import peak_megabytes


def code(problem: Path, threads: int, rows: Path) -> None:
    """The objective against time, on to a duality gap that fixes the minimum for both sides."""
    image, filters, alpha, weights = load_coding(problem)
    encode(image[:48, :48], filters, alpha / 2, tol=0.1, threads=threads)
    trace, began = [], time.perf_counter()

    def record(objective: float) -> None:
        trace.append({"seconds": time.perf_counter() - began, "objective": objective})

    encode(image, filters, alpha, weights=weights, tol=2e-3, callback=record, threads=threads)
    write_rows(rows, (point | {"peak_mb": peak_megabytes()} for point in trace))


def train(
    images: Path, case: dict[str, Any], solver: str, stops: list[int], threads: int, snapshots: Path
) -> None:
    """The filters after each of `stops` iterations, each timed from the start."""
    data, (size, count) = training_images(images, case["images"], case["crop"]), case["filters"]
    settings: dict[str, Any] = {"model": "cdl", "preprocessing": "none", "alpha": 1.0, "tol": 0.0}
    settings |= {"n_filters": count, "filter_size": size, "solver": solver, "threads": threads}
    learn([data[0][:24, :24]], max_iter=3, **settings)
    found = []
    for stop in stops:
        began = time.perf_counter()
        filters = learn(data, max_iter=stop, **settings).filters
        label = {
            "iteration": stop,
            "seconds": time.perf_counter() - began,
            "peak_mb": peak_megabytes(),
        }
        found.append((label, filters))
    write_images(snapshots, found)
