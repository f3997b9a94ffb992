"""The two passes of the local adaptive Wiener filter, a row at a time."""

import numpy as np

from cdlace.arrays import Array
from cdlace.backends.cpu.runtime.team import team_kernel


@team_kernel
def local_moments(row: int, padded: Array, mean: Array, variance: Array) -> float:
    """The mean and variance of each square window of `padded`. Returns the variances' sum."""
    mean, variance, window = mean[row], variance[row], len(padded) - len(mean) + 1
    sums, squares = np.zeros(padded.shape[1]), np.zeros(padded.shape[1])
    for line in padded[row : row + window]:
        for x in range(len(line)):
            sums[x] += line[x]
            squares[x] += line[x] * line[x]
    total, share = 0.0, 1 / window**2
    for x in range(len(mean)):
        first = second = 0.0
        for at in range(np.uint64(x), np.uint64(x + window)):
            first, second = first + sums[at], second + squares[at]
        mean[x] = first * share
        variance[x] = second * share - mean[x] ** 2
        total += variance[x]
    return total


@team_kernel
def shrink_to_mean(row: int, noisy: Array, noise: float, variance: Array, mean: Array) -> None:
    """Overwrite `mean` with the estimate."""
    noisy, variance, mean = noisy[row], variance[row], mean[row]
    for x in range(len(mean)):
        mean[x] = noisy[x] - noise / max(variance[x], noise) * (noisy[x] - mean[x])
