"""Compiles the kernels before any job starts, so that parallel jobs don't each do it.

This is no rule. Jobs that waited on one would either rerun with it or, behind `ancient()`, hide
their own changes from Snakemake.
"""

import subprocess
import sys


def _learn() -> None:
    import numpy as np

    from cdlace.api.learn import learn

    image = np.random.default_rng(0).random((24, 24))
    for alpha in (1e-3, 0.8):  # dense and sparse codes take different kernels
        learn(
            [image], n_filters=16, filter_size=5, alpha=alpha, solver="fbpgm", max_iter=4, threads=2
        )


def _denoise() -> None:
    import numpy as np

    from cdlace.api.denoise import denoise

    image = np.random.default_rng(0).random((24, 24))
    for method in ("tv", "wiener", "unrolled"):
        denoise(image, 0.1, method=method)
    for dictionary in ("wavelet", "cdl"):
        denoise(image, 0.1, method="oracle", dictionary=dictionary, tol=0.1, max_iter=2)


def compile_kernels() -> None:
    """A failure is left for the jobs to meet, since they report it with their logs."""
    commands = ([sys.executable, "-m", __name__, part] for part in ("_learn", "_denoise"))
    for process in [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]:
        process.wait()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
