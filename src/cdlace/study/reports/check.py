"""The reproduction check: fresh tables against the committed reference."""

import logging
import shutil
from pathlib import Path

import pandas as pd

from cdlace.io.storage import atomic
from cdlace.study.tables.statistics import read_table

log = logging.getLogger("cdlace")

# The columns that identify a row of each checked table.
KEYS = {
    "table1": ["snr_db", "method"],
    "table1_extended": ["snr_db", "method"],
    "panel": ["snr_db", "method"],
    "weighting": ["dictionary", "solver", "image", "sigma", "scheme"],
    "panel_weighting": ["sigma", "scheme"],
    "training": ["dictionary"],
    "claims": ["id"],
    "evidence": ["id", "scope", "condition"],
}
# Where momentum first raises the objective, and the last step of a converged solve, are chance.
_UNCHECKED = {"training": {"iterations", "stop", "used_filters"}, "weighting": {"violation"}}
_DECIBELS = {"psnr_mean", "psnr_ci95", "gain_mean", "gain_ci95"}


def _allowance(column: str, row: pd.Series, tolerance: dict[str, float]) -> float:
    if column in ("measured_mean", "measured_ci95"):
        return tolerance[{"dB": "db", "%": "percent", "share": "score"}[row["unit"]]]
    if column == "objective":
        return tolerance["percent"] / 100 * abs(row[column])
    if column == "gabor_score":
        return tolerance["score"]
    return tolerance["db"] if column in _DECIBELS else 0.0


def differences(
    name: str, fresh: pd.DataFrame, reference: pd.DataFrame, tolerance: dict[str, float]
) -> list[str]:
    """A line for each way in which table `name` departs from its reference."""
    if list(fresh) != list(reference):
        return [f"{name}: the columns are {list(fresh)}, and the reference's {list(reference)}"]
    fresh, reference = (table.set_index(KEYS[name]) for table in (fresh, reference))
    if fresh.index.has_duplicates:
        return [f"{name}: repeated rows {list(fresh.index[fresh.index.duplicated()])}"]
    found = [f"{name} {key}: missing row" for key in reference.index if key not in fresh.index]
    found += [f"{name} {key}: unexpected row" for key in fresh.index if key not in reference.index]
    for key in reference.index.intersection(fresh.index):
        row = reference.loc[key]
        for column in (column for column in reference if column not in _UNCHECKED.get(name, ())):
            new, old = fresh.at[key, column], row[column]
            if pd.isna(new) or pd.isna(old):
                same, allowed = pd.isna(new) and pd.isna(old), 0.0
            else:
                allowed = _allowance(column, row, tolerance)
                same = new == old or (isinstance(new, float) and abs(new - old) <= allowed)
            if not same:
                limit = f" (tolerance {allowed:g})" if allowed else ""
                found.append(f"{name} {key}: {column} is {new}, and the reference's {old}{limit}")
    return found


def check(tables: list[Path], reference: str, tolerance: dict[str, float]) -> None:
    found = []
    for path in tables:
        expected = Path(reference, path.name)
        if not expected.exists():
            raise ValueError(f"there is no {expected}; the target update_reference writes it")
        found += differences(path.stem, read_table(path), read_table(expected), tolerance)
    if found:
        raise ValueError("\n  ".join([f"{len(found)} differences from {reference}:", *found]))
    log.info("all %d tables agree with %s", len(tables), reference)


def copy_files(files: list[Path], folder: str) -> None:
    """Copy results into the source tree. They are no rule's outputs, so no run deletes them."""
    for path in files:
        with atomic(Path(folder, path.name)) as partial:
            shutil.copyfile(path, partial)
    log.info("wrote %d files to %s", len(files), folder)
