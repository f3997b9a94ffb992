"""Fig. 3 of Carrera et al., and the same with learned filters."""

from pathlib import Path
from typing import Any

from cdlace.images.drawing import BLUE, GREEN, GREY, ORANGE, PINK, new_figure, save_figure, styled
from cdlace.study.tables import published
from cdlace.study.tables.labels import LABELS
from cdlace.study.tables.statistics import read_table, summarise_with_gain

_STYLES = {
    "fixed": (GREY, "s-"),
    "reciprocal": (BLUE, "o-"),
    "oracle": (ORANGE, "^--"),
    "oracle-early": (GREEN, "x-."),
    "oracle-k1": (PINK, "v:"),
}


@styled()
def psnr_against_noise(rows: Path, data: str, figure: list[Path]) -> None:
    table = summarise_with_gain(read_table(rows), ["dictionary", "scheme", "sigma"]).sort_values(
        "sigma"
    )
    drawing = new_figure(9, 6.4)
    panels = drawing.subplots(2, 2)
    (quality, wavelet), learned = panels

    def plot(axes: Any, dictionary: str, value: str, schemes: list[str]) -> None:
        for scheme in schemes:
            series = table[(table["dictionary"] == dictionary) & (table["scheme"] == scheme)]
            colour, style = _STYLES[scheme]
            label = LABELS[scheme] + f" (n = {series['n'].min()})" * (value == "psnr")
            points = (series["sigma"], series[f"{value}_mean"], series[f"{value}_ci95"])
            axes.errorbar(*points, fmt=style, color=colour, markersize=4, capsize=3, label=label)

    plot(quality, "wavelet", "psnr", ["fixed", "reciprocal", "oracle", "oracle-k1"])
    quality.set(title="(a) Undecimated wavelets", ylabel="PSNR (dB)")
    titles = {
        "wavelet": "(b) Undecimated wavelets",
        "cdl": "(c) CDL filters",
        "cdl-ace": "(d) CDL-ACE filters",
    }
    for axes, (dictionary, title) in zip((wavelet, *learned), titles.items(), strict=True):
        plot(axes, dictionary, "gain", ["reciprocal", "oracle", "oracle-early"])
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.axhline(
            published.WEIGHTING_GAIN_DB,
            color="k",
            linewidth=0.8,
            linestyle=":",
            label="Published gain",
        )
        count = table.loc[
            (table["dictionary"] == dictionary) & (table["scheme"] == "fixed"), "n"
        ].min()
        axes.set(title=f"{title}, n = {count}", ylabel="Paired gain over fixed weights (dB)")
    for axes in panels.flat:
        axes.set(xlabel="Noise σ (0 to 255 scale)", xticks=table["sigma"].unique())
    quality.legend(fontsize=8)
    wavelet.legend(fontsize=8, frameon=True, framealpha=1)
    save_figure(drawing, figure, f"Bars are 95% intervals over n realizations. {data}")
