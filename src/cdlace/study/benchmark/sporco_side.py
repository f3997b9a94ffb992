"""SPORCO's side: float32, searched penalties, and no time counted for FFT plans or objectives."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import sporco.fft
from sporco.admm.cbpdn import ConvBPDN
from sporco.dictlrn.cbpdndl import ConvBPDNDictLearn

from cdlace.api.encode import encode
from cdlace.arrays import Array
from cdlace.dictionary import Dictionary
from cdlace.study.benchmark.problems import Coding, load_coding, training_images
from cdlace.study.benchmark.summary import TARGET
from cdlace.study.datasets.archives import write_images
from cdlace.study.jobs.runner import peak_megabytes
from cdlace.study.tables.rows import read_rows, write_rows

_STRIDE = 5  # iterations between looks at the objective


def _coding_trace(problem: Coding, rho: float | None) -> Iterator[tuple[float, float]]:
    """(seconds, objective) of ADMM. Without `rho`, SPORCO adapts the penalty itself."""
    options: dict[str, Any] = {"MaxMainIter": _STRIDE, "RelStopTol": 0.0, "FastSolve": True}
    options |= {"rho": rho, "AutoRho": {"Enabled": False}} if rho else {}
    weights, margin = np.ones((), np.float32), problem.filters.shape[-1] - 1
    if problem.weights is not None:
        inner = np.moveaxis(problem.weights[:, margin:, margin:], 0, -1)
        weights = options["L1Weight"] = np.ascontiguousarray(inner)[:, :, None, None]

    def build(**changes: Any) -> Any:
        bank = Dictionary(problem.filters).to_sporco()
        return ConvBPDN(
            bank, problem.image, problem.alpha, ConvBPDN.Options(options | changes), dimK=0
        )

    build(MaxMainIter=1).solve()
    began = time.perf_counter()
    solver = build()
    while True:
        solver.solve()
        seconds = time.perf_counter() - began
        misfit = np.sum((solver.reconstruct().squeeze() - problem.image) ** 2, dtype=float) / 2
        yield seconds, misfit + problem.alpha * np.sum(weights * np.abs(solver.Y), dtype=float)
        began = time.perf_counter() - seconds


def _best_penalty(problem: Coding) -> float | None:
    """The ρ that reaches the target in the fewest iterations, or comes closest in 300."""
    minimum = encode(
        problem.image, problem.filters, problem.alpha, weights=problem.weights
    ).objective
    outcomes: dict[float | None, tuple[int, float]] = {}
    for rho in (3.0, 10.0, 30.0, 100.0, 1.0, 300.0, None):
        budget = min(outcomes.values(), default=(300 // _STRIDE,))[0]
        for looks, (_, objective) in enumerate(_coding_trace(problem, rho), 1):
            if objective <= TARGET * minimum or looks >= budget:
                outcomes[rho] = (looks, objective)
                break
    return min(outcomes, key=outcomes.__getitem__)


def code(problem: Path, pilot: Path, ours: Path, patience: float, threads: int, rows: Path) -> None:
    """Run to the target, or give up after `patience` times the seconds that cdlace needed."""
    sporco.fft.pyfftw_threads = threads
    rho, theirs = _best_penalty(load_coding(pilot)), []
    reference = [(float(row["seconds"]), float(row["objective"])) for row in read_rows(ours)]
    goal = TARGET * reference[-1][1]
    limit = patience * next(seconds for seconds, objective in reference if objective <= goal)
    for seconds, objective in _coding_trace(load_coding(problem), rho):
        theirs.append(
            {"seconds": seconds, "objective": objective, "setting": f"rho={rho or 'auto'}"}
        )
        if objective <= goal or seconds > limit:
            break
    write_rows(rows, (point | {"peak_mb": peak_megabytes()} for point in theirs))


def train(
    images: Path,
    case: dict[str, Any],
    setting: list[Any],
    stops: list[int],
    threads: int,
    snapshots: Path,
) -> None:
    """`setting` is the code update, its ρ or L, the filter update, and its ρ or its L per pixel."""
    sporco.fft.pyfftw_threads = threads
    data = np.stack(training_images(images, case["images"], case["crop"]), -1).astype("f4")
    (size, count), (codes, code_penalty, filters, filter_penalty) = case["filters"], setting
    start = np.random.default_rng(0).standard_normal((size, size, count)).astype("f4")

    def inner(method: str, penalty: float) -> dict[str, Any]:
        return {"FastSolve": True} | (
            {"L": penalty} if method == "pgm" else {"rho": penalty, "AutoRho": {"Enabled": False}}
        )

    def build() -> Any:
        scale = data.size if filters == "pgm" else 1
        options = {
            "CBPDN": inner(codes, code_penalty),
            "CCMOD": inner(filters, scale * filter_penalty),
        }
        methods = {"xmethod": codes, "dmethod": filters}
        chosen = ConvBPDNDictLearn.Options({"MaxMainIter": 1, **options}, **methods)
        return ConvBPDNDictLearn(start, data, 1.0, chosen, dimK=1, **methods)

    build().solve()
    began = time.perf_counter()
    solver, found = build(), []
    for iteration in range(1, max(stops) + 1):
        solver.solve()
        if iteration in stops:
            label = {
                "iteration": iteration,
                "seconds": time.perf_counter() - began,
                "peak_mb": peak_megabytes(),
            }
            bank: Array = np.moveaxis(solver.getdict().reshape(size, size, count), -1, 0).copy()
            found.append((label | {"setting": " ".join(map(str, setting))}, bank))
    write_images(snapshots, found)


def train_best(searched: list[Path], candidates: list[list[Any]], **arguments: Any) -> None:
    """`train` with the setting whose short run gave the best dictionary."""
    scores = [float(read_rows(path)[-1]["objective"]) for path in searched]
    train(setting=candidates[int(np.argmin(scores))], **arguments)
