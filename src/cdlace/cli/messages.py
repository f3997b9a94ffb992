"""What the command tells its user."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache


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
    from rich import progress
    from rich.console import Console

    from cdlace import backends

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
    )
    task = bar.add_task("")

    def update(text: str, done: int, total: int) -> None:
        if total > 1:
            bar.update(task, description=printable(text), completed=done, total=total)
            bar.start()

    @cache  # so that it is said once
    def announce() -> None:
        if sys.stderr.isatty():
            say("compiling the kernels, which happens once")

    try:
        with backends.current().on_compilation(announce):
            yield update
    finally:
        if bar.live.is_started:
            bar.stop()
