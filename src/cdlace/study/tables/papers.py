"""The default run's tables."""

from pathlib import Path

import pandas as pd

from cdlace.dictionary import Dictionary
from cdlace.study.tables import published
from cdlace.study.tables.formats import write_table
from cdlace.study.tables.statistics import (
    read_by_folder,
    read_table,
    summarise,
    summarise_with_gain,
    with_gain,
)


def _with_published(table: pd.DataFrame) -> pd.DataFrame:
    pairs = zip(table["snr_db"], table["method"], strict=True)
    values = [published.TABLE1.get(snr, {}).get(method) for snr, method in pairs]
    return table.assign(paper_psnr=pd.Series(values, table.index, float))


def table1(scores: list[Path], realizations: int, data: str, table: list[Path], rows: Path) -> None:
    kept = read_table(scores).query("realization < @realizations")
    kept.to_csv(rows, index=False)
    write_table("table1", _with_published(summarise(kept, ["snr_db", "method"])), table, data)


def extended(
    baseline: Path, scores: list[Path], realizations: int, data: str, table: list[Path], rows: Path
) -> None:
    """Table I's methods and the further ones, on the realizations that all of them share."""
    sources = [
        read_table(baseline).assign(source="paper"),
        read_table(scores).assign(source="ours"),
    ]
    kept = pd.concat(sources).query("realization < @realizations")
    kept = with_gain(kept.sort_values("snr_db", kind="stable"), "method", "cdl-ace", ["snr_db"])
    kept.to_csv(rows, index=False)
    summary = _with_published(summarise_with_gain(kept, ["snr_db", "method", "source"]))
    write_table("table1_extended", summary, table, data)


def panel(scores: list[Path], data: str, table: list[Path], rows: Path) -> None:
    found, by = with_gain(read_table(scores), "method", "tv", ["snr_db"]), ["snr_db", "method"]
    found.to_csv(rows, index=False)
    wins = (found["gain"] > 0).groupby([found[column] for column in by]).mean()
    summary = summarise_with_gain(found, by, over="image").drop(columns="psnr_ci95")
    write_table("panel", summary.merge(wins.rename("win_rate").reset_index()), table, data)


def _gains(scores: pd.DataFrame, rows: Path) -> pd.DataFrame:
    paired = with_gain(scores, "scheme", "fixed", ["dictionary", "solver", "sigma"])
    paired.to_csv(rows, index=False)
    return paired


def weighting(
    scores: list[Path], realizations: dict[str, int], data: str, table: list[Path], rows: Path
) -> None:
    """`realizations` says how many of each series to keep."""
    found, by = (
        read_by_folder(scores, "series"),
        ["dictionary", "solver", "image", "sigma", "scheme"],
    )
    kept = _gains(found[found["realization"] < found["series"].map(realizations)], rows)
    settings = kept.groupby(by, as_index=False)[
        ["parameter", "rho", "iterations", "violation"]
    ].max()
    write_table("weighting", summarise_with_gain(kept, by).merge(settings), table, data)


def panel_weighting(scores: list[Path], data: str, table: list[Path], rows: Path) -> None:
    summary = summarise_with_gain(_gains(read_table(scores), rows), ["sigma", "scheme"], "image")
    write_table("panel_weighting", summary.drop(columns="psnr_ci95"), table, data)


def grids(searches: list[Path], name: str, data: str, table: list[Path]) -> None:
    write_table(name, read_table(searches), table, data)


def trainings(dictionaries: list[Path], gabor: Path, data: str, table: list[Path]) -> None:
    scores, records = read_table(gabor).groupby("dictionary")["gabor_score"].mean(), []
    for path in dictionaries:
        learned = Dictionary.load(path)
        outcome = {name: learned.training[name] for name in ("iterations", "stop")}
        records.append(
            {"dictionary": path.stem, **outcome, "objective": learned.objective[-1]}
            | {"used_filters": int((learned.usage > 0).sum()), "gabor_score": scores.get(path.stem)}
        )
    write_table("training", pd.DataFrame(records), table, data)
