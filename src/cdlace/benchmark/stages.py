"""Where the time goes: each stage's share of a profiled run."""

import cProfile
import pstats
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from cdlace.benchmark.ours import learner
from cdlace.benchmark.problems import load_coding
from cdlace.coding import encode
from cdlace.study.rows import write_rows

# The kernels of each stage, by the start of their names. The first match counts.
_STAGES = {
    "dense_pass": ("survey.", "screening.", "separable.correlate"),
    "descent": ("descent.", "separable.sweep"),
    "synthesis": ("atoms.scatter",),
    "filter_gradient": ("atoms.gather",),
    "lemma_3_2": ("overlaps.filter_overlaps",),
    "lemma_3_1": ("overlaps.", "spectra."),
    "other_kernels": ("",),
}


def shares(run: Callable[[], object]) -> dict[str, float]:
    """The percentage of `run`'s time in each stage. The rest, `python`, is on one thread."""
    with cProfile.Profile() as profile:
        run()
    stats: Any = pstats.Stats(profile)
    percent = dict.fromkeys(_STAGES, 0.0)
    for (_, _, name), (_, _, _, seconds, _) in stats.stats.items():
        if name.startswith("cdlace.kernels."):
            kernel = name.removeprefix("cdlace.kernels.")
            stage = next(stage for stage, starts in _STAGES.items() if kernel.startswith(starts))
            percent[stage] += 100 * seconds / stats.total_tt
    return percent | {"python": 100 - sum(percent.values())}


def profile_stages(
    images: Path,
    problems: list[Path],
    name: str,
    case: dict[str, Any],
    iterations: dict[str, int],
    threads: int,
    rows: Path,
) -> None:
    """Profile learning `case` for each solver's `iterations`, and coding each of `problems`."""
    found = []

    def add(work: str, run: Callable[[], object]) -> None:
        found.append({"work": work} | {stage: round(x) for stage, x in shares(run).items()})

    for solver, count in iterations.items():
        learn = learner(images, case, solver, threads)
        add(f"learning: {name}, {count} iterations of {solver}", partial(learn, count))
    for path in problems:
        image, filters, alpha, weights = load_coding(path)
        code = partial(encode, image, filters, alpha, weights=weights, threads=threads)
        code(tol=0.5)  # loads the kernels
        add(f"coding: {path.parent.name}", code)
    write_rows(rows, found)
