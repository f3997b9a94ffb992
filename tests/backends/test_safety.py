"""The switches that `make test-kernels` relies on do what they say."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import numba, numpy as np
from cdlace.backends.cpu.runtime.jit import HAS_WIDE_REGISTERS, OPTIONS
from cdlace.backends.cpu.runtime.simd import load, store, zeros

@numba.njit(**OPTIONS)
def move(array, source, target):
    store(array, target, load(zeros(16), array, source))

array = np.zeros(100, np.float32)[20:52]
for places in ((0, 16), (17, 0), (0, 17), (-1, 0)):
    try:
        print(move(array, *places))
    except IndexError:
        print("caught")
print(HAS_WIDE_REGISTERS)
"""


@pytest.mark.parametrize(("switch", "outcome"), [("1", "caught"), ("0", "None")])
def test_checked_vectors_catch_one_item_too_many(switch, outcome):
    environment = os.environ | {"CDLACE_CHECK_BOUNDS": switch, "CDLACE_NARROW_REGISTERS": "1"}
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment, text=True)
    assert printed.split() == ["None", *[outcome] * 3, "False"]
