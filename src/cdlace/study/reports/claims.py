"""What the two papers claim, and how each claim is measured."""

from collections.abc import Callable, Iterator
from math import hypot, inf
from typing import NamedTuple

import pandas as pd

from cdlace.study.tables import published
from cdlace.study.tables.statistics import Interval, mean_interval


class Data(NamedTuple):
    """The rows of one scope. Each table is indexed by what the interval is taken across."""

    denoising: pd.DataFrame  # PSNR by (SNR, method)
    weighting: pd.DataFrame  # PSNR by (σ, scheme)
    waveshrink: pd.DataFrame  # likewise
    objectives: pd.DataFrame  # by solver
    gabor: pd.DataFrame  # scores by model
    gabor_is_paired: bool


class Finding(NamedTuple):
    condition: str
    measured: Interval
    samples: int
    accepted: tuple[float, float]
    published: float | None = None


Rule = dict[str, float]
Measure = Callable[[Data, Rule], Iterator[Finding]]


class Claim(NamedTuple):
    id: str
    source: str
    text: str
    measure: Measure | None  # None for a claim that we don't test
    quantity: str  # what is measured, or why nothing is
    unit: str = "dB"


def _finding(
    condition: str, samples: pd.Series, accepted: tuple[float, float], value: float | None = None
) -> Finding:
    return Finding(condition, mean_interval(samples.dropna()), samples.count(), accepted, value)


def _about(value: float, rule: Rule) -> tuple[float, float]:
    return value / rule["factor"], value * rule["factor"]


def _leads(data: Data, better: str, worse: str) -> Iterator[tuple[str, pd.Series, float]]:
    for snr, row in published.TABLE1.items():
        if snr in data.denoising:
            lead = data.denoising[snr, better] - data.denoising[snr, worse]
            yield f"SNR {snr:g} dB", lead, round(row.get(better, 0) - row.get(worse, 0), 2)


def _beats(better: str, worse: str) -> Measure:
    def measure(data: Data, rule: Rule) -> Iterator[Finding]:
        for condition, lead, margin in _leads(data, better, worse):
            yield _finding(condition, lead, (margin / rule["factor"], inf), margin)

    return measure


def _more_in_strong_noise(data: Data, rule: Rule) -> Iterator[Finding]:
    if len(leads := list(_leads(data, "cdl-ace", "cdl"))) == 2:
        (_, strong, wide), (_, weak, narrow) = leads
        extra = round(wide - narrow, 2)
        yield _finding("", strong - weak, (extra / rule["factor"], inf), extra)


def _reflective(data: Data, rule: Rule) -> Iterator[Finding]:
    gain = published.REFLECTIVE_GAIN_DB
    for condition, lead, _ in _leads(data, "cdl-ace", "cdl-ace-periodic"):
        yield _finding(condition, lead, _about(gain, rule), gain)


def _gabor(data: Data, rule: Rule) -> Iterator[Finding]:
    ace, raw = data.gabor["cdl-ace"], data.gabor["cdl-raw"]
    if data.gabor_is_paired:
        yield _finding("", ace - raw, (0, inf))
    else:
        one, other = mean_interval(ace.dropna()), mean_interval(raw.dropna())
        lead = Interval(one.mean - other.mean, hypot(one.ci95, other.ci95))
        yield Finding("", lead, ace.count(), (0, inf))


def _accelerates(faster: str, slower: str) -> Measure:
    def measure(data: Data, rule: Rule) -> Iterator[Finding]:
        yield _finding("", 100 * (1 - data.objectives[faster] / data.objectives[slower]), (0, inf))

    return measure


def _gains(scheme: str) -> Measure:
    def measure(data: Data, rule: Rule) -> Iterator[Finding]:
        gain = published.WEIGHTING_GAIN_DB
        for sigma in data.weighting.columns.unique(0):
            lead = data.weighting[sigma, scheme] - data.weighting[sigma, "fixed"]
            yield _finding(f"σ = {sigma:g}", lead, _about(gain, rule), gain)

    return measure


def _agree(table: str) -> Measure:
    def measure(data: Data, rule: Rule) -> Iterator[Finding]:
        psnr, slack = getattr(data, table), rule["similar_db"]
        for sigma in psnr.columns.unique(0):
            lead = psnr[sigma, "oracle"] - psnr[sigma, "reciprocal"]
            yield _finding(f"σ = {sigma:g}", lead, (-slack, slack), 0)

    return measure


_LEAD, _FALL = "The lead in PSNR", "The fall in the objective after equal iterations"
_ORACLE_LEAD = "The oracle's lead in PSNR"
CLAIMS = {
    "Chun and Fessler": [
        Claim(
            "cdl-over-wiener",
            "Abstract, Table I",
            "In strong noise, the denoiser with CDL filters outperforms Wiener filtering.",
            _beats("cdl", "wiener"),
            _LEAD,
        ),
        Claim(
            "cdl-over-tv",
            "Abstract, Table I",
            "In strong noise, the denoiser with CDL filters outperforms total variation.",
            _beats("cdl", "tv"),
            _LEAD,
        ),
        Claim(
            "ace-over-tv",
            "Section V-C, Table I",
            "With CDL-ACE filters it improves significantly on total variation.",
            _beats("cdl-ace", "tv"),
            _LEAD,
        ),
        Claim(
            "ace-over-cdl",
            "Conclusion, Table I",
            "CDL-ACE filters denoise about 0.2 dB better than CDL filters.",
            _beats("cdl-ace", "cdl"),
            _LEAD,
        ),
        Claim(
            "ace-in-strong-noise",
            "Section V-C, Table I",
            "CDL-ACE improves on CDL especially in the stronger noise.",
            _more_in_strong_noise,
            "The lead at an SNR of 5 dB less that at 10 dB",
        ),
        Claim(
            "reflective",
            "Footnote 2",
            "Reflective boundaries improve denoising by about 0.1 dB.",
            _reflective,
            "The lead over periodic boundaries, with filters trained for them",
        ),
        Claim(
            "gabor",
            "Section V-B, Fig. 2",
            "CDL-ACE learns more Gabor-like filters than CDL does from unprocessed images.",
            _gabor,
            "The lead in the share of a filter's energy that a Gabor function explains",
            "share",
        ),
        Claim(
            "momentum",
            "Section III-A",
            "Extrapolation with momentum accelerates the solver, BPG-M.",
            _accelerates("FBPG-M", "BPG-M"),
            _FALL,
            "%",
        ),
        Claim(
            "restart",
            "Section III-A",
            "Adaptive restarting accelerates it further.",
            _accelerates("FBPG-M with restart", "FBPG-M"),
            _FALL,
            "%",
        ),
        Claim(
            "block-descent",
            "Section III-A",
            "BPG-M reaches lower objectives than block coordinate descent.",
            None,
            "The paper cites this from earlier work, and we have not built that solver",
        ),
        Claim(
            "stationary",
            "Section III-A",
            "Every limit point of the solver is a stationary point.",
            None,
            "It is a theorem, which no experiment can confirm",
        ),
    ],
    "Carrera et al.": [
        Claim(
            "reciprocal-gain",
            "Fig. 3",
            "Correlation-reciprocal weights gain 0.5 dB over fixed ones at every σ.",
            _gains("reciprocal"),
            _LEAD,
        ),
        Claim(
            "oracle-gain",
            "Fig. 3",
            "Oracle weights gain 0.5 dB over fixed ones at every σ.",
            _gains("oracle"),
            _LEAD,
        ),
        Claim(
            "weightings-agree",
            "Conclusions, Fig. 3",
            "In convolutional sparse coding, the two weightings denoise very similarly.",
            _agree("weighting"),
            _ORACLE_LEAD,
        ),
        Claim(
            "waveshrink",
            "Conclusions",
            "In an orthonormal basis, reciprocal weights are very similar to the oracle's.",
            _agree("waveshrink"),
            f"{_ORACLE_LEAD} in WaveShrink, with both weights from the clean image",
        ),
    ],
}
