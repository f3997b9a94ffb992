"""Judges each claim twice: on the stand-in image, and across images."""

from collections.abc import Collection
from math import inf
from pathlib import Path

import numpy as np
import pandas as pd

from cdlace.study.reports.claims import CLAIMS, Data, Rule
from cdlace.study.tables.formats import write_table
from cdlace.study.tables.statistics import Interval, read_table

SCOPES = ("stand_in", "across_images")


def verdict(measured: Interval, accepted: tuple[float, float]) -> str:
    low, high = measured.mean - measured.ci95, measured.mean + measured.ci95
    if accepted[0] < low and high < accepted[1]:
        return "reproduced"
    return "not reproduced" if high <= accepted[0] or accepted[1] <= low else "inconclusive"


def overall(verdicts: Collection[str]) -> str:
    """A claim's verdict from those at each of its noise levels."""
    found = set(verdicts)
    if len(found) < 2:
        return found.pop() if found else "untested"
    return "partly reproduced" if "reproduced" in found else "not reproduced"


def _psnr(paths: list[Path], across: str, columns: list[str]) -> pd.DataFrame:
    rows = read_table(paths)
    if "solver" in rows:  # the headline is that of the authors' solver
        rows = rows[rows["solver"] == "admm"]
    return rows.pivot_table("psnr", across, columns)


def judge(
    denoising: list[Path],
    weighting: Path,
    waveshrink: Path,
    gabor: Path,
    solvers: Path,
    panel_denoising: Path,
    panel_weighting: Path,
    panel_waveshrink: Path,
    panel_trainings: Path,
    realizations: int,
    rule: Rule,
    data: str,
    table: list[Path],
    evidence: list[Path],
) -> None:
    by_method, by_scheme = ["snr_db", "method"], ["sigma", "scheme"]
    scores, trainings = read_table(gabor), read_table(panel_trainings)
    scores["model"] = scores["dictionary"].str.replace(r"-\d+$", "", regex=True)
    curves = read_table(solvers)
    stand_in = Data(
        _psnr(denoising, "realization", by_method)[:realizations],
        _psnr([weighting], "realization", by_scheme),
        _psnr([waveshrink], "realization", by_scheme),
        curves.pivot_table("objective", "seed", "solver", "last"),
        scores.pivot_table("gabor_score", "filter", "model"),
        gabor_is_paired=False,
    )
    across_images = Data(
        _psnr([panel_denoising], "image", by_method),
        _psnr([panel_weighting], "image", by_scheme),
        _psnr([panel_waveshrink], "image", by_scheme),
        trainings,
        trainings,
        gabor_is_paired=True,
    )
    judged, findings = [], []
    for paper, claims in CLAIMS.items():
        for claim in claims:
            row = {"id": claim.id, "paper": paper, "source": claim.source, "claim": claim.text}
            for scope, rows in zip(SCOPES, (stand_in, across_images), strict=True):
                found = [
                    {"id": claim.id, "scope": scope, "condition": f.condition or "overall"}
                    | {"published": f.published, "measured_mean": f.measured.mean}
                    | {"measured_ci95": f.measured.ci95, "unit": claim.unit, "n": f.samples}
                    | {"low": f.accepted[0], "high": f.accepted[1]}
                    | {"verdict": verdict(f.measured, f.accepted)}
                    for f in (claim.measure(rows, rule) if claim.measure else ())
                ]
                row[scope] = overall([str(finding["verdict"]) for finding in found])
                findings += found
            judged.append(row | {"quantity": claim.quantity})
    write_table("claims", pd.DataFrame(judged), table, data)
    write_table("evidence", pd.DataFrame(findings).replace([inf, -inf], np.nan), evidence, data)
