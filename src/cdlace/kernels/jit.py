"""How kernels are compiled and where the machine code is kept."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numba
import platformdirs
from numba.extending import register_jitable

# numba checks the types of each call when it compiles it, far more exactly than annotations can.
Function: TypeAlias = Callable[..., Any]


def _cache_folder() -> str:
    # numba notices a change to a kernel's own file, but not to the helpers that it imports,
    # so the folder is named after all of them. It lies outside the install, which may be read-only.
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("cdlace")
    return str(Path(root, "kernels-" + digest.hexdigest()[:16]))


_CACHE_FOLDER = _cache_folder()


def kernel(function: Function) -> Function:
    """An entry point: called from Python, cached on disk, and free of the GIL."""
    others, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE_FOLDER
    try:
        return numba.njit(
            function, cache=True, nogil=True, no_cfunc_wrapper=True, error_model="numpy"
        )
    finally:
        numba.config.CACHE_DIR = others


def helper(function: Function) -> Function:
    """A piece of a kernel, inlined into its callers."""
    return register_jitable(forceinline=True, no_cfunc_wrapper=True, error_model="numpy")(function)


def routine(function: Function) -> Function:
    """A piece of a kernel that is too large to copy into each place that calls it."""
    return register_jitable(no_cfunc_wrapper=True, error_model="numpy")(function)
