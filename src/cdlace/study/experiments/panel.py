"""Small trainings on each image of the panel, for the claims about filters and solvers."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from cdlace.images.tiles import centre
from cdlace.study.datasets.archives import read_images
from cdlace.study.experiments.gabor import gabor_score
from cdlace.study.experiments.training import SOLVER_VARIANTS, learn_as_published
from cdlace.study.tables.rows import write_rows

log = logging.getLogger("cdlace")


def train_on_each(
    images: Path, side: int, ace: dict[str, Any], raw: dict[str, Any], rows: Path, **settings: Any
) -> None:
    """Each solver's last objective, and the mean Gabor scores of CDL-ACE and of unprocessed CDL."""
    found = []
    for label, image in read_images(images):
        square = centre(image, side)
        square = (square - square.min()) / (np.ptp(square) or 1)  # α presumes the range [0, 1]
        try:
            runs = {
                name: learn_as_published([square], tol=0.0, **variant, **ace, **settings)
                for name, variant in SOLVER_VARIANTS.items()
            }
            plain = learn_as_published([square - square.mean()], tol=0.0, **raw, **settings)
        except ValueError as error:
            log.info("%s is left out: %s", label["image"], error)
            continue
        values = {name: run.objective[-1] for name, run in runs.items()}
        for name, run in (("cdl-ace", runs["FBPG-M with restart"]), ("cdl-raw", plain)):
            used = run.filters[run.usage > 0].astype(float)
            values[name] = np.mean([gabor_score(taps) for taps in used])
        found.append({"image": label["image"]} | values)
    if not found:
        raise ValueError("no image of data.panel has enough detail to learn filters from")
    write_rows(rows, found)
