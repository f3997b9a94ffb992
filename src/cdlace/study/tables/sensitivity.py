"""The tables and the figure that say how far Table I holds."""

from pathlib import Path

import pandas as pd

from cdlace.images.drawing import BLUE, GREY, ORANGE, new_figure, save_figure, styled
from cdlace.study.tables.formats import write_table
from cdlace.study.tables.labels import LABELS
from cdlace.study.tables.statistics import (
    read_by_folder,
    read_table,
    summarise,
    summarise_with_gain,
    with_gain,
)

_CONVERGED_PERCENT = 0.01


@styled()
def early_stopping(
    traces: list[Path], baseline: Path, data: str, table: list[Path], figure: list[Path]
) -> None:
    rows, records = read_table(traces), []
    first = (
        read_table(baseline)
        .query("method == 'tv' and realization == 0")
        .groupby("snr_db")["psnr"]
        .first()
    )
    drawing = new_figure(9, 3.6)
    panels = drawing.subplots(1, rows["snr_db"].nunique(), squeeze=False)[0]
    for axes, (snr, level) in zip(panels, rows.groupby("snr_db"), strict=True):
        for (method, run), colour in zip(level.groupby("method"), (BLUE, ORANGE), strict=True):
            stop, best = run[run["paper_stops"]].iloc[0], run.loc[run["psnr"].idxmax()]
            settled, final = (
                run[run["excess_percent"] < _CONVERGED_PERCENT][:1],
                stop["converged_psnr"],
            )
            axes.semilogx(run["iteration"], run["psnr"], color=colour, label=LABELS[method])
            axes.plot(stop["iteration"], stop["psnr"], "o", color=colour)
            axes.plot(settled["iteration"], settled["psnr"], "s", color=colour)
            axes.axhline(final, color=colour, linewidth=0.8, linestyle="--")
            axes.axhline(stop["retuned_psnr"], color=colour, linewidth=1, linestyle=":")
            records.append(
                {
                    "snr_db": snr,
                    "method": method,
                    "stop_iteration": stop["iteration"],
                    "stop_psnr": stop["psnr"],
                }
                | {"best_iteration": best["iteration"], "best_psnr": best["psnr"]}
                | stop[["converged_psnr", "retuned_alpha", "retuned_psnr"]].to_dict()
                | {"tv_psnr": first[snr]}
            )
        axes.axhline(first[snr], color=GREY, linewidth=0.8, label="TV")
        top = max(level["psnr"].max(), level["retuned_psnr"].max(), first[snr])
        limits = (min(level["converged_psnr"].min(), first[snr]) - 0.6, top + 0.15)
        axes.set(
            title=f"SNR {snr:g} dB",
            xlabel="Iteration",
            ylabel="PSNR (dB)",
            ylim=limits,
            xlim=(5, None),
        )
        axes.legend(loc="lower right", ncols=3)
    marks = "Circles: where the paper stops. Dashes: the minimiser. Dots: that with α′ retuned. "
    marks += f"Squares: where the objective comes within {_CONVERGED_PERCENT}% of its minimum."
    save_figure(drawing, figure, f"{marks} {data}")
    write_table("early_stopping", pd.DataFrame(records), table, data)


def weighting_variations(scores: list[Path], data: str, table: list[Path]) -> None:
    by = ["variation", "sigma", "scheme"]
    rows = with_gain(read_by_folder(scores, "variation"), "scheme", "fixed", by[:2])
    summary = summarise_with_gain(rows, by).drop(columns="psnr_ci95")
    write_table("weighting_variations", summary, table, data)


def variations(
    baseline: Path, scores: list[Path], realizations: int, data: str, table: list[Path]
) -> None:
    unchanged = read_table(baseline).query(
        "method in ('cdl', 'cdl-ace') and realization < @realizations"
    )
    rows = pd.concat([unchanged.assign(variation="none"), read_by_folder(scores, "variation")])
    by = ["variation", "snr_db", "method"]
    summary = summarise_with_gain(with_gain(rows, "variation", "none", by[1:]), by)
    leads = with_gain(rows, "method", "cdl", by[:2]).query("method == 'cdl-ace'")
    margins = summarise(leads.rename(columns={"gain": "margin"}), by, "margin").drop(columns="n")
    summary = summary.merge(margins, how="left").drop(columns="psnr_ci95")
    write_table("variations", summary, table, data)
