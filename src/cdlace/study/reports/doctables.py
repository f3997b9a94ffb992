"""Keeps the docs' tables equal to results/reference. `make docs` runs it.

A page marks a table with `<!-- reference: FILE; OPTION; ... -->` and ends it with `<!-- end -->`.
The options are `where QUERY`, `keep COLUMNS`, and `pivot ROWS / COLUMN / VALUE`.
"""

import re
import sys
from pathlib import Path

from cdlace.study.tables.formats import markdown_table
from cdlace.study.tables.statistics import read_table

_MARKED = re.compile(r"(<!-- reference: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)


def _table(recipe: str, reference: Path) -> str:
    file, *options = (part.strip() for part in recipe.split(";"))
    table = read_table(reference / file)
    for verb, argument in (option.split(maxsplit=1) for option in options):
        if verb == "where":
            table = table.query(argument)
        elif verb == "keep":
            table = table[argument.split()]
        else:
            rows, (column,), (value,) = (part.split() for part in argument.split("/"))
            wide = table.pivot_table(value, rows, column, sort=False)
            table = wide.rename(
                columns=lambda c, n=column: c if isinstance(c, str) else f"{n} {c:g}"
            )
            table = table.reset_index()
    return markdown_table(table)


def refreshed(text: str, reference: Path) -> str:
    return _MARKED.sub(
        lambda found: f"{found[1]}\n{_table(found[2], reference)}\n\n{found[3]}", text
    )


if __name__ == "__main__":
    for page in map(Path, sys.argv[1:]):
        page.write_text(refreshed(page.read_text("utf-8"), Path("results/reference")), "utf-8")
