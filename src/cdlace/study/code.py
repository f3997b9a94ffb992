"""Names of functions that change whenever their code does.

Snakemake does not look inside imported modules. A rule's parameter "module:function#digest" makes
it rerun exactly when that module, or one that it imports, changes.
"""

import ast
import hashlib
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]
# Files beside a module that are as much a part of it as its code.
_RESOURCES = {"cdlace.data.public": "checksums.txt", "cdlace.study.report": "report.html.jinja"}


def _source(module: str) -> Path | None:
    path = PACKAGE.joinpath(*module.split(".")[1:])
    files = (path.with_suffix(".py"), path / "__init__.py")
    return next((f for f in files if module.startswith("cdlace.") and f.is_file()), None)


@cache
def _imports(module: str) -> list[str]:
    names = []
    for node in ast.walk(ast.parse(Path(str(_source(module))).read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return [name for name in names if _source(name)]


def dependencies(module: str) -> list[str]:
    """`module` and the package's modules that it imports, directly or not."""
    found = [module]
    for name in found:
        found += sorted(set(_imports(name)) - set(found))
    return sorted(found)


@cache
def reference(function: str) -> str:
    """ "module:function#digest" for a function named "module:function" within cdlace."""
    digest = hashlib.sha256()
    for module in dependencies("cdlace." + function.split(":")[0]):
        source = Path(str(_source(module)))
        digest.update(source.read_bytes())
        if module in _RESOURCES:
            digest.update(source.with_name(_RESOURCES[module]).read_bytes())
    return f"{function}#{digest.hexdigest()[:12]}"


def resolve(function: str) -> Any:
    module, name = function.split("#")[0].split(":")
    return getattr(import_module(f"cdlace.{module}"), name)
