"""A page that holds a run's verdicts, tables, figures and provenance, and needs no other file."""

import base64
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
import yaml

from cdlace.study.datasets.archives import read_labels
from cdlace.study.jobs import provenance
from cdlace.study.tables.captions import CAPTIONS
from cdlace.study.tables.formats import cells
from cdlace.study.tables.statistics import read_table


def _view(table: pd.DataFrame) -> dict[str, Any]:
    numeric = [table[column].dtype.kind in "if" for column in table]
    return {"columns": list(table), "numeric": numeric, "rows": cells(table)}


def write_report(
    tables: list[Path],
    figures: list[Path],
    images: list[Path],
    config: dict[str, Any],
    logs: str,
    page: Path,
) -> None:
    frames, views = {path.stem: read_table(path) for path in tables}, {}
    for name, frame in frames.items():
        views[name] = _view(frame.drop(columns="data")) | {
            "caption": f"{CAPTIONS[name]} {frame['data'][0]}"
        }
    claims = frames.get("claims", pd.DataFrame(columns=["verdict"]))
    verdicts = {
        verdict: _view(
            group[["claim", "published", "measured", "ci95", "unit", "low", "high", "paper"]]
        )
        for verdict in ("not reproduced", "inconclusive", "reproduced")
        if len(group := claims[claims["verdict"] == verdict])
    }
    checksums = pd.DataFrame(
        {"role": path.stem, **label} for path in images for label in read_labels(path)
    )
    loader = jinja2.PackageLoader(__package__, ".")
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    html = templates.get_template("report.html.jinja").render(
        study=config["study"],
        verdicts=verdicts,
        tables=views,
        figures={path.stem: base64.b64encode(path.read_bytes()).decode() for path in figures},
        environment=provenance.environment(),
        costs=_view(provenance.costs(Path(logs))),
        checksums=_view(checksums),
        config=yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True),
    )
    page.write_text(html, "utf-8")
