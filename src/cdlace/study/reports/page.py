"""A page that holds a run's verdicts, tables, figures and provenance, and needs no other file."""

import base64
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
import yaml

from cdlace.study.datasets.archives import read_labels
from cdlace.study.jobs import provenance
from cdlace.study.reports.summary import summarise
from cdlace.study.tables.captions import CAPTIONS
from cdlace.study.tables.readable import numeric_columns, readable
from cdlace.study.tables.statistics import read_table


def _view(table: pd.DataFrame, name: str = "") -> dict[str, Any]:
    text = readable(table, name)
    return {"columns": list(text), "numeric": numeric_columns(text), "rows": text.to_numpy()}


def write_report(
    tables: list[Path],
    figures: list[Path],
    images: list[Path],
    config: dict[str, Any],
    logs: str,
    page: Path,
) -> None:
    frames, summary = {path.stem: read_table(path) for path in tables}, None
    if "claims" in frames:
        claims, evidence = frames["claims"], frames["evidence"]
        summary = summarise(claims, evidence)
        frames["evidence"] = evidence.assign(id=evidence["id"].map(claims.set_index("id")["claim"]))
        frames["claims"] = claims.drop(columns="id")
    views = {
        name: _view(frame, name) | {"caption": f"{CAPTIONS[name]} {frame['data'][0]}"}
        for name, frame in frames.items()
    }
    checksums = pd.DataFrame(
        {"role": path.stem, **label} for path in images for label in read_labels(path)
    )
    loader = jinja2.PackageLoader(__package__, ".")
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    html = templates.get_template("report.html.jinja").render(
        study=config["study"],
        rule=config.get("claims"),
        summary=summary,
        tables=views,
        figures={path.stem: base64.b64encode(path.read_bytes()).decode() for path in figures},
        environment=provenance.environment(),
        costs=_view(provenance.costs(Path(logs))),
        checksums=_view(checksums),
        config=yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True),
    )
    page.write_text(html, "utf-8")
