"""The oracle threshold by table look-up."""

import math

from cdlace.arrays import Array
from cdlace.backends.cpu.runtime.jit import kernel


@kernel
def oracle_lookup(values: Array, sigma: float, table: Array, end: float) -> None:
    """values ← σ·φ₁(|values|/σ). `table` samples x·φ₁(x) on [0, end]; beyond, φ₁ is 2·pdf."""
    density = (len(table) - 1) / end
    for i in range(len(values)):
        x = abs(values[i]) / sigma
        if x < end:
            cell = int(x * density)
            product = table[cell] + (x * density - cell) * (table[cell + 1] - table[cell])
            values[i] = sigma * product / x
        else:
            values[i] = sigma * math.sqrt(2 / math.pi) * math.exp(-x * x / 2)
