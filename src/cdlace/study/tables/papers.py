"""The default run's tables."""

from pathlib import Path

import pandas as pd

from cdlace.dictionary import Dictionary
from cdlace.study.tables import published
from cdlace.study.tables.captions import CAPTIONS
from cdlace.study.tables.formats import write_table
from cdlace.study.tables.statistics import read_table, summarise, summarise_with_gain, with_gain


def _with_published(table: pd.DataFrame) -> pd.DataFrame:
    pairs = zip(table["snr_db"], table["method"], strict=True)
    values = [published.TABLE1.get(snr, {}).get(method) for snr, method in pairs]
    return table.assign(paper_psnr=pd.Series(values, table.index, float))


def table1(scores: list[Path], realizations: int, data: str, table: list[Path], rows: Path) -> None:
    kept = read_table(scores).query("realization < @realizations")
    kept.to_csv(rows, index=False)
    write_table(
        _with_published(summarise(kept, ["snr_db", "method"])), table, CAPTIONS["table1"], data
    )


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
    write_table(summary, table, CAPTIONS["table1_extended"], data)


def weighting(
    scores: list[Path], realizations: dict[str, int], data: str, table: list[Path], rows: Path
) -> None:
    """`realizations` says how many to keep for each dictionary, and for (8) as printed."""
    kept = read_table(scores)
    limit = kept["scheme"].map(realizations).fillna(kept["dictionary"].map(realizations))
    kept = with_gain(kept[kept["realization"] < limit], "scheme", "fixed", ["dictionary", "sigma"])
    kept.to_csv(rows, index=False)
    by = ["dictionary", "image", "sigma", "scheme"]
    solved = kept.groupby(by, as_index=False).agg(
        parameter=("parameter", "first"),
        violation=("violation", "max"),
        converged=("converged", "all"),
    )
    write_table(summarise_with_gain(kept, by).merge(solved), table, CAPTIONS["weighting"], data)


def grids(searches: list[Path], name: str, data: str, table: list[Path]) -> None:
    write_table(read_table(searches), table, CAPTIONS[name], data)


def trainings(dictionaries: list[Path], gabor: Path, data: str, table: list[Path]) -> None:
    scores, records = read_table(gabor).groupby("dictionary")["gabor_score"].mean(), []
    for path in dictionaries:
        learned = Dictionary.load(path)
        outcome = {name: learned.training[name] for name in ("iterations", "stop")}
        records.append(
            {"dictionary": path.stem, **outcome, "objective": learned.objective[-1]}
            | {"used_filters": int((learned.usage > 0).sum()), "gabor_score": scores.get(path.stem)}
        )
    write_table(pd.DataFrame(records), table, CAPTIONS["training"], data)
