"""The shorter measurements: classical denoisers, BM3D, the dense pass, and starting up."""

import os
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from scipy.signal import wiener
from skimage.restoration import denoise_tv_chambolle

from cdlace.api.denoise import denoise
from cdlace.arrays import Array
from cdlace.denoisers.bm3d import denoise_bm3d
from cdlace.denoisers.tv import total_variation
from cdlace.denoisers.wiener import denoise_wiener
from cdlace.images.noise import add_noise
from cdlace.io.pictures import Picture, write_picture
from cdlace.solvers.code_block import CodeBlock
from cdlace.solvers.fit import DataFit
from cdlace.solvers.model import Model
from cdlace.study.datasets.archives import read_images
from cdlace.study.tables.rows import write_rows
from cdlace.threads import use_threads

# Runs the command in a child of a fresh, small process, because a child's peak counts its parent's.
_MEASURE = (
    "import resource, subprocess, sys, time; from cdlace.study.jobs.runner import peak_megabytes; "
    "began = time.perf_counter(); subprocess.run(sys.argv[1:], check=True); "
    "print(time.perf_counter() - began, peak_megabytes(resource.RUSAGE_CHILDREN))"
)


def _best(function: Callable[[], object], repeats: int = 3) -> float:
    function()
    return min(timeit.repeat(function, number=1, repeat=repeats))


def _noisy(photo: Array, rows: int, columns: int) -> Array:
    padding = [
        (0, max(want - have, 0)) for want, have in zip((rows, columns), photo.shape, strict=True)
    ]
    return add_noise(np.pad(photo, padding, "symmetric")[:rows, :columns], 0.1, "benchmark")


def _against_peers(photo: Array) -> Iterator[tuple[str, str, float, float]]:
    for side in (64, 1024):
        image = _noisy(photo, side, side)
        pairs = {
            ("Wiener", "scipy"): (
                lambda x=image: denoise_wiener(x, 0.1, True),
                lambda x=image: wiener(x, 3),
            ),
            # Chambolle's solver converges more slowly, so equal iterations flatter it.
            ("TV, 100 iterations", "scikit-image"): (
                lambda x=image: total_variation(x, 0.08, 100),
                lambda x=image: denoise_tv_chambolle(x.astype("f4"), 0.08, eps=0, max_num_iter=100),
            ),
        }
        for (name, peer), (ours, theirs) in pairs.items():
            yield f"{name}, {side}×{side}", peer, _best(ours), _best(theirs)
    if find_spec("bm3d"):
        image = _noisy(photo, 321, 481)
        yield (
            "Default denoiser, 321×481",
            "bm3d",
            _best(lambda: denoise(image, 0.1)),
            _best(lambda: denoise_bm3d(image, 0.1), 1),
        )
    random = np.random.default_rng(0)
    model = Model(DataFit([_noisy(photo, 320, 480)], 11), random.standard_normal((200, 11, 11)))
    square = random.random((2048, 2048), np.float32)
    space, target, unreached = model.space, model.fit.target, CodeBlock(model, 1e9).thresholds
    seconds = _best(lambda: space.admit(model.bank, space.codes(), unreached, target), 10)
    # The time that this BLAS needs for as many multiplications, at its rate on large matrices.
    share = np.prod(model.space.geometry.code_shape(0)) * model.bank.filters.size / 2048**3
    yield (
        "Dense pass, 320×480, 200 filters",
        "sgemm",
        seconds,
        share * _best(lambda: square @ square, 5),
    )


def peers(images: Path, threads: int, rows: Path) -> None:
    from threadpoolctl import threadpool_limits

    with use_threads(threads), threadpool_limits(threads):
        found = list(_against_peers(next(read_images(images))[1]))
    write_rows(
        rows, (dict(zip(("work", "peer", "cdlace_s", "peer_s"), row, strict=True)) for row in found)
    )


def commands(images: Path, threads: int, rows: Path) -> None:
    """Wall time and peak memory of whole commands, from a cold kernel cache and a warm one."""
    photo, found = next(read_images(images))[1], []
    with tempfile.TemporaryDirectory() as folder:
        variables = os.environ | {"NUMBA_CACHE_DIR": folder, "OMP_NUM_THREADS": str(threads)}

        def run(work: str, *arguments: Any) -> None:
            command = [sys.executable, "-c", _MEASURE, sys.executable, "-m", "cdlace"]
            done = subprocess.run(
                [*command, *arguments], env=variables, cwd=folder, capture_output=True, check=True
            )
            seconds, megabytes = map(float, done.stdout.split()[-2:])
            found.append({"work": work, "seconds": seconds, "peak_mb": round(megabytes)})

        run("cdlace --help", "--help")
        for height, width, cache in (
            (512, 512, "cold"),
            (512, 512, "warm"),
            (2000, 3000, "warm"),
            (4000, 6000, "warm"),
        ):
            pixels = np.rint(255 * _noisy(photo, height, width).clip(0, 1)).astype(np.uint8)
            write_picture(Path(folder, f"{height}.png"), Picture([pixels[..., None]]))
            run(
                f"cdlace denoise, {height}×{width} grey, {cache} cache",
                "denoise",
                f"{height}.png",
                "-o",
                "out.png",
                "--overwrite",
            )
        for cache in ("cold", "warm"):
            run(
                f"cdlace learn, one 512×512 image, {cache} cache",
                "learn",
                "512.png",
                "-o",
                "out.npz",
                "--overwrite",
            )
    write_rows(rows, found)
