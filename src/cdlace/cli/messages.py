"""What the command tells its user."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any


def say(line: str) -> None:
    """One line on standard error, whatever characters a file's name holds."""
    print(printable(line), file=sys.stderr)


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) or "out of memory"


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """A function of (text, done, total). Its bar appears once there is more than one step."""
    from cdlace import backends

    @cache
    def started() -> Any:
        from rich import progress  # slow to load, and one step needs no bar
        from rich.console import Console

        bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(elapsed_when_finished=True),
            console=Console(stderr=True),
        )
        return partial(stack.enter_context(bar).update, bar.add_task(""))

    def update(text: str, done: int, total: int) -> None:
        if total > 1:
            started()(description=printable(text), completed=done, total=total)

    @cache  # so that it is said once
    def announce() -> None:
        if sys.stderr.isatty():
            say("compiling the kernels, which happens once")

    with ExitStack() as stack, backends.current().on_compilation(announce):
        yield update
