"""A table as CSV, Markdown and LaTeX, each saying which data it used."""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from tabulate import tabulate

from cdlace.study.tables.rows import as_cell

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": "$<$", ">": "$>$", "|": "$|$", "×": r"$\times$", "−": "$-$", "′": "$'$"}
_LATEX |= {"σ": r"$\sigma$", "β": r"$\beta$", "α": r"$\alpha$", "φ": r"$\varphi$", "²": "$^2$"}
_LATEX |= {"[": "{[}", "]": "{]}"} | {character: "\\" + character for character in "&%$#_{}"}


def cells(table: pd.DataFrame) -> list[list[str]]:
    """The table's values as they are shown: three decimals, and nothing for a missing one."""

    def shown(column: str, value: object) -> str:
        if pd.isna(value):
            return ""
        if not isinstance(value, float):
            return str(value)
        value = round(value, 7) + 0.0  # rounding noise is not worth an exponent
        exact = column in ("snr_db", "sigma", "parameter") or column.startswith(
            ("paper", "published")
        )
        return (
            f"{value:g}"
            if exact
            else f"{value:.3f}"
            if abs(value) >= 1e-3 or not value
            else f"{value:.1e}"
        )

    return [[shown(*cell) for cell in row.items()] for row in table.to_dict("records")]


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_<>&|\[\]$~])", r"\\\1", text)


def _latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in text)


def _render(table: pd.DataFrame, style: str, escape: Callable[[str], str]) -> str:
    sides = ["right" if table[column].dtype.kind in "if" else "left" for column in table]
    header, *body = ([escape(cell) for cell in row] for row in [list(table), *cells(table)])
    return tabulate(body, header, style, disable_numparse=True, colalign=sides)


def markdown_table(table: pd.DataFrame) -> str:
    return _render(table, "pipe", _markdown)


def write_table(table: pd.DataFrame, files: list[Path], caption: str, data: str) -> None:
    """Write `files`, which are a .csv, a .md and a .tex in that order."""
    csv, markdown, latex = files
    table.assign(data=data).map(as_cell).to_csv(csv, index=False, float_format="%.7g")
    text = f"{caption} {data}"
    markdown.write_text(f"{_markdown(text)}\n\n{markdown_table(table)}\n", "utf-8")
    lines = [r"\begin{table}", r"\centering\small", rf"\caption{{{_latex(text)}}}"]
    lines += [_render(table, "latex_raw", _latex), r"\end{table}", ""]
    latex.write_text("\n".join(lines), "utf-8")
