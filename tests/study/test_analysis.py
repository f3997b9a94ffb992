import numpy as np
import pandas as pd
import pytest
from scipy import stats
from skimage.filters import gabor_kernel
from support import unit_filters

from cdlace.study.experiments.gabor import gabor_score
from cdlace.study.experiments.search import search_grid
from cdlace.study.reports.claims import CLAIMS, Data
from cdlace.study.reports.verdicts import overall, verdict
from cdlace.study.tables.formats import write_table
from cdlace.study.tables.statistics import Interval, summarise_with_gain, with_gain


@pytest.mark.parametrize(
    ("mean", "ci95", "expected"),
    [(0.5, 0.1, "reproduced"), (0.65, 0.1, "inconclusive"), (0.9, 0.1, "not reproduced"),
     (0.1, 0.1, "not reproduced"), (0.5, np.nan, "inconclusive"), (np.nan, 0.1, "inconclusive")],
)  # fmt: skip
def test_the_verdict_rule(mean, ci95, expected):
    assert verdict(Interval(mean, ci95), (0.3, 0.7)) == expected


@pytest.mark.parametrize(
    ("leads", "expected"),
    [
        ((0.15, 0.3), "reproduced"),
        ((0.03, 0.3), "partly reproduced"),
        ((0.03, -1), "not reproduced"),
    ],
)
def test_a_lead_far_below_the_published_one_does_not_reproduce_it(leads, expected):
    jitter = np.random.default_rng(0).normal(0, 0.01, 50)
    columns = {(snr, "cdl"): lead + jitter for snr, lead in zip((5, 10), leads, strict=True)}
    psnr = pd.DataFrame(columns | {(5, "tv"): 0, (10, "tv"): 0})
    (claim,) = (claim for claim in CLAIMS["Chun and Fessler"] if claim.id == "cdl-over-tv")
    findings = claim.measure(Data(psnr, *[None] * 5), {"factor": 2})
    assert overall([verdict(f.measured, f.accepted) for f in findings]) == expected


def test_gains_are_paired_by_realization_like_scipys_test():
    base, other = np.random.default_rng(0).standard_normal((2, 12))
    rows = pd.DataFrame(
        {
            "method": ["a"] * 12 + ["b"] * 12,
            "realization": [*range(12)] * 2,
            "psnr": [*base, *other],
        }
    )
    shuffled = rows.assign(image="x").sample(frac=1, random_state=0)
    row = (
        summarise_with_gain(with_gain(shuffled, "method", "a", []), ["method"])
        .set_index("method")
        .loc["b"]
    )
    interval = (row["gain_mean"] - row["gain_ci95"], row["gain_mean"] + row["gain_ci95"])
    assert interval == pytest.approx(tuple(stats.ttest_rel(other, base).confidence_interval()))


def test_a_grid_widens_until_its_best_is_inside_or_says_that_it_is_not():
    def chosen(quality):
        return next(
            p
            for p in search_grid(lambda x: {"validation_psnr": quality(x)}, 1.0, 3, 2.0, 9)
            if p["chosen"]
        )

    assert (
        chosen(lambda x: -abs(x - 16))["parameter"],
        chosen(lambda x: -abs(x - 16))["on_edge"],
    ) == (16, False)
    assert chosen(lambda x: -x)["on_edge"]


def test_the_gabor_score_tells_gabors_from_noise_and_blobs():
    kernel = gabor_kernel(0.2, theta=0.6, sigma_x=1.8, sigma_y=2.5, n_stds=6).imag
    top, left = (side // 2 - 4 for side in kernel.shape)
    assert gabor_score(kernel[top : top + 11, left : left + 11]) > 0.99
    assert gabor_score(unit_filters(1, 11)[0]) < 0.35
    assert gabor_score(np.ones((11, 11))) < 1e-6


def test_names_stay_text_in_every_format(tmp_path):
    files = [tmp_path / f"t.{kind}" for kind in ("csv", "md", "tex")]
    write_table("panel", pd.DataFrame({"image": ["=a<b>&c_d%|"], "gain": [-1.0]}), files, "On 5%.")
    csv, markdown, latex = (path.read_text() for path in files)
    assert "'=a<b>&c_d%|,-1," in csv
    assert r"=a\<b\>\&c\_d%\|" in markdown
    assert r"=a$<$b$>$\&c\_d\%$|$" in latex
    assert r"On 5\%." in latex
