"""Tunes each reconstruction method on the validation images, and scores it on the test images."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from cdlace.arrays import Array
from cdlace.images.noise import named_generator, psnr
from cdlace.study.datasets.archives import read_images, write_images
from cdlace.study.experiments.degradations import TASKS, Damaged
from cdlace.study.experiments.search import search_grid
from cdlace.study.tables.rows import write_rows


def _damaged(images: Path, task: str, purpose: str) -> Iterator[tuple[str, Damaged]]:
    """Every method meets the same damage, and validation never meets that of the test."""
    for label, scene in read_images(images):
        yield label["image"], TASKS[task](scene, named_generator(purpose, task, label["image"]))


def _attempt(case: Damaged, method: str, strength: float) -> tuple[Array, float]:
    found = (
        case.baseline(strength)
        if method == "baseline"
        else case.restore(method=method, strength=strength)
    )
    scored = ... if case.scored is None else case.scored
    return found, psnr(case.truth[scored], found.clip(0, 1)[scored])


def evaluate(
    validation: Path,
    test: Path,
    task: str,
    method: str,
    every: int,
    search: dict[str, Any],
    rows: Path,
    example: Path,
) -> None:
    """Tuning takes every so many of the validation images.

    The default method is also scored as users get it, untuned. `example` gets the first image.
    """
    held_out = [case for _, case in _damaged(validation, task, "validation")][::every]
    points = search_grid(
        lambda strength: {
            "validation_psnr": fmean(_attempt(c, method, strength)[1] for c in held_out)
        },
        1.0,
        **search,
    )
    (best,) = (point for point in points if point["chosen"])
    if is_fixed := len({point["validation_psnr"] for point in points}) == 1:
        best = best | {"parameter": None, "on_edge": False}
    runs = {method: 1.0 if is_fixed else best["parameter"]} | (
        {"default": 1.0} if method == "unrolled" else {}
    )
    scored, shown = [], list[tuple[dict[str, Any], Array]]()
    for image, case in _damaged(test, task, "test"):
        results: dict[float, tuple[Array, float, float]] = {}
        for name, strength in runs.items():
            if strength not in results:
                began = time.process_time()
                results[strength] = (*_attempt(case, method, strength), time.process_time() - began)
            row = {"task": task, "method": name, "image": image, "realization": 0}
            row |= {"psnr": results[strength][1], "seconds": results[strength][2]}
            tuning = {key: best[key] for key in ("parameter", "validation_psnr", "on_edge")}
            scored.append(
                row
                | (
                    tuning
                    if name == method
                    else {"parameter": 1.0, "validation_psnr": "", "on_edge": False}
                )
            )
        found, score, _ = results[runs[method]]
        shown = shown or [
            ({"task": task, "method": "clean"}, case.truth),
            ({"task": task, "method": method, "psnr": score}, found),
        ]
    write_rows(rows, scored)
    write_images(example, shown)
