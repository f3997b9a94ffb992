"""The benchmark's tables and plots."""

from pathlib import Path
from typing import Any

import pandas as pd

from cdlace.images.drawing import BLUE, ORANGE, new_figure, save_figure, styled
from cdlace.study.jobs import provenance
from cdlace.study.tables.formats import write_table
from cdlace.study.tables.statistics import read_table

TARGET = 1.001  # coding is timed to 0.1% above the minimum


def _reaching(trace: pd.DataFrame, goal: float) -> tuple[pd.Series, bool]:
    good = trace[trace["objective"] <= goal]
    return (good.iloc[0], True) if len(good) else (trace.iloc[-1], False)


def _row(
    work: str, ours: pd.Series, theirs: pd.Series, peer: str, reached: bool = True
) -> dict[str, Any]:
    times = {"cdlace_s": ours["seconds"], "peer_s": theirs["seconds"]}
    memory = {"cdlace_mb": round(ours["peak_mb"]), "peer_mb": round(theirs["peak_mb"])}
    return {"work": work, "peer": peer, **times, "reached": reached, **memory}


@styled()
def summarise(
    ours: list[Path],
    theirs: list[Path],
    searched: list[Path],
    fbpgm: Path,
    peers: Path,
    stages: Path,
    threads: int,
    data: str,
    table: list[Path],
    stage_table: list[Path],
    figure: list[Path],
) -> None:
    """`ours` and `theirs` hold a trace for each case, in a folder KIND/CASE."""
    rows, drawing = [], new_figure(11, 2.6 * -(-len(ours) // 4))
    for index, paths in enumerate(zip(ours, theirs, strict=True), 1):
        (mine, other), (kind, case) = map(read_table, paths), paths[0].parts[-3:-1]
        lowest = min(mine["objective"].min(), other["objective"].min())
        goal = TARGET * lowest if kind == "coding" else other["objective"].iloc[-1]
        (first, arrived), (second, reached) = _reaching(mine, goal), _reaching(other, goal)
        if not arrived:
            raise ValueError(f"cdlace did not reach SPORCO's objective in {kind} {case}")
        rows.append(
            _row(f"{kind}: {case}", first, second, f"SPORCO ({second['setting']})", reached)
        )
        axes = drawing.add_subplot(-(-len(ours) // 4), 4, index)
        for trace, label, colour in ((mine, "cdlace", ORANGE), (other, "SPORCO", BLUE)):
            excess = (trace["objective"] / lowest - 1).where(lambda value: value > 1e-5)
            axes.loglog(trace["seconds"], excess, ".-", color=colour, label=label, markersize=4)
        axes.axhline(goal / lowest - 1, color="k", linewidth=0.8, linestyle=":", label="Goal")
        axes.set(title=f"{kind}: {case}", xlabel="Seconds", ylabel="Objective / lowest − 1")
        axes.tick_params(which="minor", labelbottom=False, labelleft=False)
    drawing.axes[0].legend()
    paper, short = read_table(fbpgm).iloc[-1], read_table(searched)
    cheapest = short.loc[(short["seconds"] / short["iteration"]).idxmin()].copy()
    cheapest["seconds"] *= paper["iteration"] / cheapest["iteration"]
    peer = f"SPORCO ({cheapest['setting']}), scaled from {cheapest['iteration']} iterations"
    rows.append(_row(f"{paper['iteration']:.0f} iterations of FBPG-M", paper, cheapest, peer))
    result = pd.concat([pd.DataFrame(rows), read_table(peers).assign(reached=True)])
    result.insert(4, "speed_up", result["peer_s"] / result["cdlace_s"])
    note = f"{threads} threads on {provenance.environment()['hardware']}. {data}"
    write_table("benchmark", result.astype({"cdlace_mb": "Int64", "peer_mb": "Int64"}), table, note)
    write_table("stages", read_table(stages), stage_table, note)
    save_figure(drawing, figure, note)
