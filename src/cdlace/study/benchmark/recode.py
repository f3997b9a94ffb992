"""Scores both sides' dictionaries alike, since their own objectives have different boundaries."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from cdlace.solvers.code_block import CodeBlock
from cdlace.solvers.fit import DataFit
from cdlace.solvers.model import Model
from cdlace.solvers.pursuit import solve_codes
from cdlace.study.benchmark.problems import training_images
from cdlace.study.datasets.archives import read_images
from cdlace.study.tables.rows import write_rows


def recode(images: Path, case: dict[str, Any], snapshots: Path, rows: Path) -> None:
    fit = DataFit(training_images(images, case["images"], case["crop"]), case["filters"][0])

    def objective(filters: Any) -> float:
        if not np.isfinite(filters).all():  # a penalty that made the solver diverge
            return math.inf
        return solve_codes(CodeBlock(Model(fit, filters), 1.0), 5e-3, 0.0, 100)[0].objective

    write_rows(
        rows, (label | {"objective": objective(bank)} for label, bank in read_images(snapshots))
    )
