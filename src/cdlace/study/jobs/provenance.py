"""Where a run's results came from."""

import json
import platform
import subprocess
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from cdlace import backends

_PACKAGES = (
    "cdlace",
    "snakemake",
    "numpy",
    "scipy",
    "numba",
    "scikit-image",
    "pandas",
    "matplotlib",
    "PyWavelets",
)


def commit() -> str:
    checkout = Path(__file__).parents[4]
    if not (checkout / ".git").exists():
        return "not run from a git checkout"
    command = ["git", "-C", str(checkout), "describe", "--always", "--abbrev=40", "--dirty"]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip() or "unknown"


def environment() -> dict[str, str]:
    return {
        "commit": commit(),
        "hardware": backends.current().hardware(),
        "system": f"{platform.system()}, Python {platform.python_version()}",
        "versions": ", ".join(f"{package} {version(package)}" for package in _PACKAGES),
    }


def costs(logs: Path) -> pd.DataFrame:
    """Time and memory by rule, from the records that finished jobs leave beside their logs."""
    records = [json.loads(path.read_text()) for path in sorted(logs.rglob("*.json"))]
    jobs = pd.DataFrame(records, columns=["rule", "cpu_s", "wall_s", "peak_mb"])
    totals = jobs.groupby("rule", as_index=False).agg(
        jobs=("rule", "size"),
        cpu_s=("cpu_s", "sum"),
        wall_s=("wall_s", "sum"),
        peak_mb=("peak_mb", "max"),
    )
    rounded = totals.infer_objects().round().astype({"cpu_s": int, "wall_s": int, "peak_mb": int})
    return rounded.sort_values("cpu_s", ascending=False)
