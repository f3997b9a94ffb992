"""The saved state of a training run."""

import hashlib
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cdlace.arrays import Array
from cdlace.io.storage import PathLike, load_archive, save_archive

KIND, VERSION = "checkpoint", 2


def saved_settings(path: PathLike | None) -> dict[str, Any]:
    return load_archive(path, KIND, VERSION)[0]["run"] if path and Path(path).exists() else {}


class Checkpoint:
    """A file that resumes only the run that wrote it: the same `settings` and the same `data`."""

    def __init__(
        self,
        path: PathLike | None,
        settings: Mapping[str, Any],
        data: Iterable[Array],
        interval: float,
    ) -> None:
        self.path, self.interval = path, interval
        digest = hashlib.sha256()
        for array in data if path else ():
            digest.update(repr(array.shape).encode())
            digest.update(np.ascontiguousarray(array, np.float32).data)
        self.run = {**settings, "images": digest.hexdigest()}
        self.saved_at = time.monotonic()

    def load(self) -> dict[str, Array] | None:
        if self.path is None or not Path(self.path).exists():
            return None
        header, state = load_archive(self.path, KIND, VERSION)
        saved = header["run"]
        if changed := [name for name in self.run | saved if saved.get(name) != self.run.get(name)]:
            raise ValueError(
                f"{self.path} is the checkpoint of a run with other {', '.join(changed)}; "
                "restore those, or delete it to start again"
            )
        return state

    def save(self, state: Callable[[], Mapping[str, Any]], force: bool = False) -> None:
        """Write `state()` if `interval` seconds have passed since the last time."""
        if self.path is not None and (force or time.monotonic() - self.saved_at >= self.interval):
            save_archive(self.path, KIND, VERSION, {"run": self.run}, state())
            self.saved_at = time.monotonic()
