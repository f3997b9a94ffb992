"""Each checkable claim of the two papers, measured and judged."""

from collections.abc import Iterator
from math import hypot, inf
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.integrate import quad

from cdlace.denoisers.oracle import (
    normal_density,
    oracle_threshold,
    soft_threshold_mse,
    solve_oracle_threshold,
)
from cdlace.dictionary import Dictionary
from cdlace.optim.proximal import soft_threshold
from cdlace.study.tables import published
from cdlace.study.tables.captions import CAPTIONS
from cdlace.study.tables.formats import write_table
from cdlace.study.tables.labels import LABELS
from cdlace.study.tables.statistics import Interval, mean_interval, read_table

_COMPARISONS = [
    ("wiener", "noisy"),
    ("tv", "wiener"),
    ("cdl", "tv"),
    ("cdl-ace", "tv"),
    ("cdl-ace", "cdl"),
]

Rule = dict[str, float]


class Claim(NamedTuple):
    id: str
    claim: str
    published: float | None  # None where the paper gives no number
    measured: Interval
    accepted: tuple[float, float]
    unit: str = "dB"


def verdict(measured: Interval, accepted: tuple[float, float]) -> str:
    low, high = measured.mean - measured.ci95, measured.mean + measured.ci95
    if accepted[0] < low and high < accepted[1]:
        return "reproduced"
    return "not reproduced" if high <= accepted[0] or accepted[1] <= low else "inconclusive"


def _near(
    name: str, text: str, value: float, measured: Interval, slack: float, unit: str = "dB"
) -> Claim:
    return Claim(name, text, value, measured, (value - slack, value + slack), unit)


def _exact(value: object) -> Interval:
    return Interval(np.asarray(value).item(), 0.0)


def _denoising(table1: pd.DataFrame, extended: pd.DataFrame, rule: Rule) -> Iterator[Claim]:
    psnr = table1.pivot_table("psnr", "realization", ["snr_db", "method"])
    levels = [snr for snr in published.TABLE1 if snr in psnr]
    for snr in levels:
        for better, worse in _COMPARISONS:
            lead = mean_interval(psnr[snr, better] - psnr[snr, worse])
            margin = round(published.TABLE1[snr][better] - published.TABLE1[snr][worse], 2)
            name, text = (
                f"{better}-over-{worse}-{snr:g}db",
                f"{LABELS[better]} beats {LABELS[worse]} at {snr:g} dB",
            )
            yield Claim(f"order-{name}", text, margin, lead, (0, inf))
            yield _near(
                f"margin-{name}", f"{text} by the published margin", margin, lead, rule["margin_db"]
            )
    if len(levels) == 2:
        ours = [psnr[snr, "cdl-ace"] - psnr[snr, "cdl"] for snr in levels]
        theirs = [row["cdl-ace"] - row["cdl"] for row in published.TABLE1.values()]
        text = "CDL-ACE's lead over CDL is larger at 5 dB than at 10 dB"
        difference = mean_interval(ours[0] - ours[1])
        yield Claim(
            "larger-gain-at-5db", text, round(theirs[0] - theirs[1], 2), difference, (0, inf)
        )
    periodic = (
        extended[extended["method"] == "cdl-ace-periodic"].groupby("realization")["gain"].mean()
    )
    text = "Reflective boundaries gain about 0.1 dB over periodic ones"
    yield _near(
        "reflective",
        text,
        published.REFLECTIVE_GAIN_DB,
        mean_interval(-periodic),
        rule["reflective_db"],
    )


def _filters(gabor: pd.DataFrame, rule: Rule) -> Iterator[Claim]:
    scores = gabor.groupby(gabor["dictionary"].str.replace(r"-\d+$", "", regex=True))["gabor_score"]
    ace, raw = (mean_interval(scores.get_group(name)) for name in ("cdl-ace", "cdl-raw"))
    yield Claim(
        "gabor", "CDL-ACE learns Gabor-like filters", None, ace, (rule["gabor_score"], inf), "score"
    )
    text = "CDL-ACE's filters are more Gabor-like than those of CDL on unprocessed images"
    lead = Interval(ace.mean - raw.mean, hypot(ace.ci95, raw.ci95))
    yield Claim("gabor-over-raw", text, None, lead, (0, inf), "score")


def _solver(curves: pd.DataFrame, histories: list[np.ndarray], rule: Rule) -> Iterator[Claim]:
    objective = curves.pivot_table("objective", "iteration", ["solver", "seed"])
    rise = 100 * objective["BPG-M"].pct_change().max().max()
    text = "BPG-M never raises the objective (its largest change in one iteration)"
    yield Claim("descent", text, None, _exact(rise), (-inf, rule["rounding_percent"]), "%")
    drift = max(100 * np.ptp(history[-101:]) / history[-1] for history in histories)
    text = "Every training settles (the largest change of objective over its last 100 iterations)"
    yield Claim("convergence", text, None, _exact(drift), (-inf, rule["settled_percent"]), "%")
    final = objective.iloc[-1]
    for name, faster, slower in (
        ("momentum", "FBPG-M", "BPG-M"),
        ("restart", "FBPG-M with restart", "FBPG-M"),
    ):
        text = f"{name.capitalize()} accelerates (the fall in objective after equal iterations)"
        yield Claim(
            name,
            text,
            None,
            mean_interval(100 * (1 - final[faster] / final[slower])),
            (0, inf),
            "%",
        )


def _mse_by_quadrature(threshold: float, clean: float, sigma: float) -> float:
    def loss(noise: float) -> float:
        return float(
            (soft_threshold(clean + sigma * noise, threshold) - clean) ** 2 * normal_density(noise)
        )

    return quad(loss, -12, 12, points=[(side * threshold - clean) / sigma for side in (-1, 1)])[0]


def _theory(rule: Rule) -> Iterator[Claim]:
    slack = rule["theory_ratio"]
    points = [(w, x, sigma) for w in (0.1, 1, 3) for x in (0, 0.5, 4) for sigma in (1, 2.5)]
    ratios = [soft_threshold_mse(*point) / _mse_by_quadrature(*point) for point in points]
    text = "The closed form (7) and its scaling law hold (the worst ratio to quadrature)"
    yield _near(
        "mse-formula", text, 1, _exact(max(ratios, key=lambda r: abs(r - 1))), slack, "ratio"
    )
    small, large = np.array(0.01), np.array(5.0)
    text = "For small x the oracle threshold is c/x with c about 1.2 (x times it, at 0.01)"
    constant = _exact(small * solve_oracle_threshold(small))
    yield _near("asymptote-small", text, published.ASYMPTOTE_CONSTANT, constant, slack, "ratio")
    text = "For large x it is twice the normal density (their ratio, at 5)"
    ratio = _exact(solve_oracle_threshold(large) / (2 * normal_density(large)))
    yield _near("asymptote-large", text, 1, ratio, slack, "ratio")
    x = np.linspace(0.01, 8, 800)
    excess = 100 * (soft_threshold_mse(1 / x, x) / soft_threshold_mse(oracle_threshold(x), x) - 1)
    text = "In WaveShrink the reciprocal is close to the oracle (its worst excess MSE)"
    yield Claim(
        "reciprocal-near-oracle",
        text,
        None,
        _exact(excess.max()),
        (-inf, rule["excess_mse_percent"]),
        "%",
    )


def _weighting(rows: pd.DataFrame, rule: Rule) -> Iterator[Claim]:
    wavelet = rows[rows["dictionary"] == "wavelet"]
    gain, expected = (
        wavelet.pivot_table("gain", "realization", ["sigma", "scheme"]),
        published.WEIGHTING_GAIN_DB,
    )
    for sigma in wavelet["sigma"].unique():
        for scheme in ("reciprocal", "oracle"):
            text = f"Tuned {scheme} weights gain about 0.5 dB with wavelets at σ = {sigma:g}"
            measured = mean_interval(gain[sigma, scheme])
            yield _near(f"gain-{scheme}-{sigma:g}", text, expected, measured, rule["gain_db"])
        text = f"The two weightings agree at σ = {sigma:g} (oracle less reciprocal)"
        difference = mean_interval(gain[sigma, "oracle"] - gain[sigma, "reciprocal"])
        yield _near(f"agreement-{sigma:g}", text, 0, difference, rule["agreement_db"])
    printed = wavelet[wavelet["scheme"] == "oracle-k1"].groupby("realization")["gain"].mean()
    text = "Oracle weights exactly as printed in (8) gain about 0.5 dB (the mean over σ)"
    yield _near("gain-as-printed", text, expected, mean_interval(printed), rule["gain_db"])


def judge(
    table1: Path,
    extended: Path,
    weighting: Path,
    gabor: Path,
    solvers: Path,
    dictionaries: list[Path],
    rule: Rule,
    data: str,
    table: list[Path],
) -> None:
    histories = [Dictionary.load(path).objective for path in dictionaries]
    papers = {
        "Chun and Fessler": [
            *_denoising(read_table(table1), read_table(extended), rule),
            *_filters(read_table(gabor), rule),
            *_solver(read_table(solvers), histories, rule),
        ],
        "Carrera et al.": [*_theory(rule), *_weighting(read_table(weighting), rule)],
    }
    records = [
        {"id": c.id, "claim": c.claim, "published": c.published, "measured": c.measured.mean}
        | {"verdict": verdict(c.measured, c.accepted), "ci95": c.measured.ci95, "unit": c.unit}
        | {"low": c.accepted[0], "high": c.accepted[1], "paper": paper}
        for paper, claims in papers.items()
        for c in claims
    ]
    write_table(pd.DataFrame(records).replace([inf, -inf], np.nan), table, CAPTIONS["claims"], data)
