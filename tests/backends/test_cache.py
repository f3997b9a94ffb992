"""The kernel cache is an optimisation: without it, or with a damaged one, kernels still run."""

import os
import subprocess
import sys

PROGRAM = (
    "from cdlace.backends.cpu.runtime.simd import aligned_zeros; print(aligned_zeros(3).sum())"
)


def works(cache, before=""):
    variables = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    return (
        subprocess.check_output([sys.executable, "-c", before + PROGRAM], env=variables) == b"0.0\n"
    )


def test_a_damaged_cache_is_mended(tmp_path):
    assert works(tmp_path)
    for pattern in ("*.nbi", "*.nbc"):
        (file,) = tmp_path.rglob(pattern)
        file.write_bytes(file.read_bytes()[:20])
        assert works(tmp_path)
        assert file.stat().st_size > 20


def test_a_cache_that_cannot_be_made_or_is_full_is_done_without(tmp_path):
    (tmp_path / "file").touch()
    assert works(tmp_path / "file/cache")
    assert works(tmp_path, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)); ")
