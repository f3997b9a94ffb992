"""Fig. 3 of Carrera et al., the same with other solvers and filters, and gain against iteration."""

from pathlib import Path
from typing import Any

import pandas as pd

from cdlace.images.drawing import BLUE, GREY, ORANGE, new_figure, save_figure, styled
from cdlace.study.tables import published
from cdlace.study.tables.labels import LABELS
from cdlace.study.tables.statistics import read_table, summarise_with_gain

_STYLES = {"fixed": (GREY, "s-"), "reciprocal": (BLUE, "o-"), "oracle": (ORANGE, "^--")}
_GAIN = "Gain over fixed weights (dB)"


def _plot(axes: Any, rows: pd.DataFrame, value: str, title: str, over: str = "realization") -> None:
    table = summarise_with_gain(rows, ["scheme", "sigma"], over).sort_values("sigma")
    for scheme, series in table.groupby("scheme"):
        if value == "psnr" or scheme != "fixed":
            colour, style = _STYLES[scheme]
            points = (series["sigma"], series[f"{value}_mean"], series[f"{value}_ci95"])
            axes.errorbar(
                *points, fmt=style, color=colour, markersize=4, capsize=3, label=LABELS[scheme]
            )
    axes.set(xlabel="Noise σ (0 to 255 scale)", xticks=table["sigma"].unique())
    axes.set_title(f"{title}\n{table['n'].min()} {over}s")


def _mark_gains(axes: Any) -> None:
    axes.axhline(0, color=GREY, linewidth=0.8)
    gain = published.WEIGHTING_GAIN_DB
    axes.axhline(gain, color="k", linewidth=0.8, linestyle=":", label="Published gain")


@styled()
def psnr_against_noise(rows: Path, panel: Path, data: str, figure: list[Path]) -> None:
    series = dict(list(read_table(rows).groupby(["dictionary", "solver"])))
    headline = series["wavelet", "admm"]
    drawing = new_figure(9, 6.4)
    quality, *gains = drawing.subplots(2, 3).flat
    _plot(quality, headline, "psnr", "(a) Wavelets, ADMM cut off")
    quality.set_ylabel("PSNR (dB)")
    _plot(gains[0], headline, "gain", "(b) The same, as gains")
    _plot(gains[1], read_table(panel), "gain", "(c) The same, across images", "image")
    for axes, letter, name in zip(gains[2:], "def", ("wavelet", "cdl", "cdl-ace"), strict=True):
        title = f"({letter}) {LABELS[name]}{' filters' * (name != 'wavelet')}, converged"
        _plot(axes, series[name, "converged"], "gain", title)
    for axes in gains:
        _mark_gains(axes)
        axes.set_ylabel(_GAIN)
    ends = [end for axes in gains for end in axes.get_ylim()]
    for axes in gains:
        axes.set_ylim(min(ends), max(ends))
    quality.legend(fontsize=8)
    gains[0].legend(fontsize=8, loc="lower left")
    save_figure(drawing, figure, f"Bars are 95% intervals. {data}")


@styled()
def gain_against_iteration(traces: list[Path], data: str, figure: list[Path]) -> None:
    rows = read_table(traces).query("iteration > 0")
    drawing = new_figure(9, 3.6)
    panels = drawing.subplots(1, rows["sigma"].nunique(), squeeze=False, sharey=True)[0]
    for axes, (sigma, level) in zip(panels, rows.groupby("sigma"), strict=True):
        for scheme, run in level.groupby("scheme", sort=False):
            colour, stop = _STYLES[scheme][0], run[run["iteration"] == run["stop"]]
            axes.semilogx(run["iteration"], run["gain"], color=colour, label=LABELS[scheme])
            axes.plot(stop["iteration"], stop["gain"], "o", color=colour)
            axes.axhline(run["converged_gain"].iloc[0], color=colour, linewidth=0.8, linestyle="--")
        _mark_gains(axes)
        axes.set(title=f"σ = {sigma:g}", xlabel="ADMM iteration")
    limits = (min(rows["converged_gain"].min(), 0) - 0.3, max(rows["gain"].max(), 0.5) + 0.2)
    panels[0].set(ylabel=_GAIN, ylim=limits)
    panels[0].legend(loc="lower center", frameon=True, framealpha=1, edgecolor="w")
    marks = "Circles: the tuned cut-off. Dashes: the minimiser of the same problem."
    save_figure(drawing, figure, f"{marks} First image and realization. {data}")
