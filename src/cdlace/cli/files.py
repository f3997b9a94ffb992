"""Which files a command reads, and which it may write."""

import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cdlace.cli.messages import describe, say
from cdlace.io.folders import UNREAD, list_folder, suffix_of


class Inputs:
    """The image files among `paths`. A failure costs a line and the exit status, not the rest."""

    def __init__(self, paths: list[Path]) -> None:
        self.status = 0
        self.files: list[Path] = []
        for path in paths:
            with self.handling(path):
                self.files += self._expand(path)
        self.files = list(dict.fromkeys(self.files))

    def _expand(self, path: Path) -> list[Path]:
        if not path.exists():
            raise ValueError("no such file or folder")
        if not path.is_dir():
            return [path]
        images, strays = list_folder(path)
        for stray in strays:
            kind = UNREAD.get(suffix_of(stray), "files with this suffix")
            self._fail(stray, f"skipped, since cdlace does not read {kind}")
        for inner in sorted(
            item for item in path.iterdir() if item.is_dir() and item.name[0] != "."
        ):
            say(f"note: {inner}: folders within a folder are not entered")
        if not images:
            raise ValueError("the folder holds no image files")
        return images

    def _fail(self, path: Path, cause: str) -> None:
        say(f"error: {path}: {cause}")
        self.status = 1

    @contextmanager
    def handling(self, path: Path) -> Iterator[None]:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {path}: {message}")
            try:
                yield
            except (ValueError, OSError, MemoryError) as error:
                self._fail(path, describe(error))


def check_output(path: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any long work, a path that must not or cannot be written."""
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise ValueError(f"{path} is an input, and would be replaced by something else")
    if path.is_dir():
        raise ValueError(f"{path} is a folder; name a file")
    if os.path.lexists(path) and not overwrite:
        raise ValueError(f"{path} exists; choose another name, or pass --overwrite")
    home = next(folder for folder in path.absolute().parents if folder.exists())
    if not (home.is_dir() and os.access(home, os.W_OK)):
        raise ValueError(f"{path} can't be written, since {home} is not a writable folder")


class Outputs:
    """The files that one run writes. None may be written twice."""

    def __init__(self, overwrite: bool) -> None:
        self.overwrite, self._claimed = overwrite, set[Path]()

    def claim(self, path: Path, inputs: Iterable[Path]) -> None:
        if path.resolve() in self._claimed:
            raise ValueError(f"{path} would be written twice in this run")
        check_output(path, self.overwrite, inputs)
        self._claimed.add(path.resolve())
