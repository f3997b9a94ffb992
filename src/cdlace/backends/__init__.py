"""Where the arithmetic happens. Everything above reaches it through `current()`."""

from functools import cache

from cdlace.backends.protocol import Backend


@cache
def current() -> Backend:
    """The back end in use. It loads on first use, since that takes longer than all else."""
    from cdlace.backends.cpu.backend import CpuBackend

    return CpuBackend()
