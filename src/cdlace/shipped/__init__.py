"""Filters, weights and tuned parameters that the workflow made. `snakemake ship` rebuilds them."""

import csv
import os
from functools import cache
from pathlib import Path

from cdlace.arrays import Array
from cdlace.dictionary import Dictionary
from cdlace.io.storage import PathLike
from cdlace.validation import check_choice

FOLDER = Path(__file__).parent
DICTIONARIES = ("cdl-ace", "cdl", "wavelet")


def network_file(channels: int) -> Path:
    return FOLDER / f"unrolled-{'grey' if channels == 1 else 'colour'}.npz"


def load_dictionary(name: str = "cdl-ace") -> Dictionary:
    """A dictionary that comes with cdlace.

    "cdl-ace" and "cdl" are the 200 filters of 11×11 behind the bundled study's Table I.
    "wavelet" is the undecimated Daubechies-3 frame with three levels.
    """
    check_choice("name", name, DICTIONARIES)
    if name == "wavelet":
        from cdlace.problem.wavelets import wavelet_filters

        return Dictionary(wavelet_filters())
    return Dictionary.load(FOLDER / f"{name}-200.npz")


def as_dictionary(given: Dictionary | PathLike | Array) -> Dictionary:
    """From a `Dictionary`, its file, a shipped one's name, or its filters."""
    if isinstance(given, str | os.PathLike):
        return load_dictionary(str(given)) if given in DICTIONARIES else Dictionary.load(given)
    return given if isinstance(given, Dictionary) else Dictionary(given)


@cache
def tuned(table: str, level: str, column: str, **match: str) -> tuple[list[float], list[float]]:
    """The noise levels in column `level` of a tuning table, and the `column` chosen at each."""
    with (FOLDER / f"{table}_tuning.csv").open(newline="", encoding="utf-8") as file:
        rows = [
            r for r in csv.DictReader(file) if (match | {"chosen": "True"}).items() <= r.items()
        ]
    rows.sort(key=lambda row: float(row[level]))
    return [float(row[level]) for row in rows], [float(row[column]) for row in rows]
