"""The tables of the unrolled denoiser."""

from pathlib import Path

import pandas as pd

from cdlace.study.tables import published
from cdlace.study.tables.captions import CAPTIONS
from cdlace.study.tables.formats import write_table
from cdlace.study.tables.statistics import (
    read_by_folder,
    read_table,
    summarise_with_gain,
    with_gain,
)


def test_sets(scores: list[Path], data: str, table: list[Path]) -> None:
    rows, by = read_by_folder(scores, "set"), ["set", "sigma", "method"]
    summary = summarise_with_gain(with_gain(rows, "method", "bm3d", by[:2]), by, over="image")
    for name, sets in published.LITERATURE.items():
        pairs = zip(summary["set"], summary["sigma"], strict=True)
        values = [sets.get(images, {}).get(sigma) for images, sigma in pairs]
        summary[f"published_{name}"] = pd.Series(values, dtype=float)
    write_table(summary.drop(columns="psnr_ci95"), table, CAPTIONS["unrolled"], data)


def ablation(scores: list[Path], data: str, table: list[Path]) -> None:
    rows = with_gain(read_table(scores), "variant", "shipped", ["sigma"])
    summary = summarise_with_gain(rows, ["variant", "sigma"], over="image")
    write_table(summary.drop(columns="psnr_ci95"), table, CAPTIONS["ablation"], data)


def default_method(scores: list[Path], data: str, table: list[Path]) -> None:
    means = (
        read_table(scores)
        .pivot_table("psnr", "method", "sigma")
        .rename(columns="sigma_{:g}".format)
    )
    ranked = means.assign(mean=means.mean(axis=1)).sort_values("mean", ascending=False)
    write_table(ranked.reset_index(), table, CAPTIONS["default_method"], data)
