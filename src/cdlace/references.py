"""Functions that are named in text, as "module:function" within cdlace, and loaded on demand."""

from importlib import import_module
from typing import Any


def resolve(reference: str) -> Any:
    """Anything after a # is ignored."""
    module, name = reference.partition("#")[0].split(":")
    return getattr(import_module(f"cdlace.{module}"), name)
