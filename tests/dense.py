"""The papers' equations with dense float64 matrices. It shares no code with cdlace."""

from functools import reduce

import numpy as np
from scipy.optimize import brentq


def difference(n, boundary):
    steps = np.roll(np.eye(n), 1, axis=1) - np.eye(n)
    return steps if boundary == "periodic" else steps[:-1]


def transform_c(shape, kind, boundary="reflective"):
    first = [
        reduce(
            np.kron,
            [difference(n, boundary) if i == axis else np.eye(n) for i, n in enumerate(shape)],
        )
        for axis in range(len(shape))
    ]
    if kind == "gradient":
        return np.vstack(first)
    second = [steps.T @ steps for steps in first]
    return sum(second) if kind == "laplacian" else np.vstack(second)


def filter_r(shape, highpass):
    """Equation (4)."""
    if highpass is None:
        return np.eye(np.prod(shape))
    c = transform_c(shape, highpass.difference, highpass.boundary)
    values, vectors = np.linalg.eigh(highpass.beta * c.T @ c)
    return vectors * np.sqrt(values.clip(0) / (values + 1)) @ vectors.T


def circulant(kernel, grid):
    """Circular convolution with `kernel`, zero-padded to `grid`."""
    padded, axes = np.zeros(grid), range(len(grid))
    padded[*map(slice, kernel.shape)] = kernel
    return np.stack([np.roll(padded, shift, axes).ravel() for shift in np.ndindex(*grid)], axis=1)


class Problem:
    """Problem (3). Codes have shape (images, filters, *grid). Any channels come first."""

    def __init__(self, images, support, alpha, highpass=None):
        self.images, self.alpha = np.asarray(images), alpha
        self.support = (support,) * 2 if np.isscalar(support) else support
        shape = self.images.shape[-len(self.support) :]
        self.filter_shape = self.images.shape[1 : -len(shape)] + self.support
        self.each_channel = np.eye(self.images[0].size // np.prod(shape))
        self.grid = tuple(n + p - 1 for n, p in zip(shape, self.support, strict=True))
        index = np.arange(np.prod(self.grid)).reshape(self.grid)
        inside = index[*(slice(p - 1, None) for p in self.support)]
        self.truncate = np.kron(self.each_channel, np.eye(index.size)[inside.ravel()])
        self.taps = index[*map(slice, self.support)].ravel()
        self.r = np.kron(self.each_channel, filter_r(shape, highpass))
        self.target = self.images.reshape(len(images), -1) @ self.r.T

    def q_gamma(self, filters):
        by_channel = filters.reshape(len(filters), -1, *self.support).swapaxes(0, 1)
        return np.block([[circulant(taps, self.grid) for taps in bank] for bank in by_channel])

    def gamma(self, filters):
        """Equation (21)."""
        return self.r @ self.truncate @ self.q_gamma(filters)

    def q_psi(self, codes):
        return [
            np.hstack(
                [np.kron(self.each_channel, circulant(z, self.grid)[:, self.taps]) for z in image]
            )
            for image in codes
        ]

    def psi(self, codes):
        """Equation (16)."""
        return np.vstack([self.r @ self.truncate @ block for block in self.q_psi(codes)])

    def lemma_31(self, codes):
        q = np.vstack(self.q_psi(codes))
        largest = np.linalg.eigvalsh(self.r.T @ self.r).max()
        return largest * np.abs(q.T @ q).sum(1).reshape(-1, *self.filter_shape)

    def lemma_32(self, filters):
        q = self.q_gamma(filters)
        return np.abs(q.T @ q).sum(1).reshape(-1, *self.grid)

    def misfit(self, filters, codes):
        return codes.reshape(len(codes), -1) @ self.gamma(filters).T - self.target

    def objective(self, filters, codes):
        return np.sum(self.misfit(filters, codes) ** 2) / 2 + np.sum(self.alpha * np.abs(codes))

    def code_gradient(self, filters, codes):
        return (self.misfit(filters, codes) @ self.gamma(filters)).reshape(codes.shape)

    def filter_gradient(self, filters, codes):
        return (self.psi(codes).T @ self.misfit(filters, codes).ravel()).reshape(filters.shape)

    def code_step(self, filters, guess, metric):
        target = guess - self.code_gradient(filters, guess) / metric
        return np.sign(target) * np.maximum(np.abs(target) - self.alpha / metric, 0)

    def filter_step(self, filters, guess, codes, metric):
        new = filters.copy()
        for k, (gradient, m) in enumerate(
            zip(self.filter_gradient(guess, codes), metric, strict=True)
        ):
            if m.any():
                new[k] = project(guess[k] - gradient / m, m)
        return new


def project(target, metric):
    """Equation (19), by bracketing the multiplier."""

    def excess(multiplier):
        return np.linalg.norm(metric * target / (metric + multiplier)) - 1

    multiplier = brentq(excess, 0, 1e12, xtol=1e-14, maxiter=500) if excess(0) > 0 else 0
    return metric * target / (metric + multiplier)


def algorithm_1(problem, filters, momentum=True, restart=True, learn=True):
    """Yields the filters, the codes and the number of restarts after each iteration."""
    x = {"d": filters, "z": np.zeros((len(problem.images), len(filters), *problem.grid))}
    before, metrics, theta, weight, restarts = dict(x), {}, 1.0, 0.0, 0

    def step(block, guess, metric):
        if block == "z":
            return problem.code_step(x["d"], guess, metric)
        return problem.filter_step(x["d"], guess, x["z"], metric)

    while True:
        for block in "dz" if learn else "z":
            metric = problem.lemma_31(x["z"]) if block == "d" else problem.lemma_32(x["d"])
            ratio = np.where(metric > 0, metrics.get(block, metric) / np.maximum(metric, 1e-300), 0)
            guess = x[block] + np.minimum(weight, np.sqrt(ratio)) * (x[block] - before[block])
            new = step(block, guess, metric)
            u, v = metric * (guess - new), new - x[block]
            scale = np.linalg.norm(u) * np.linalg.norm(v)
            if restart and scale and np.sum(u * v) / scale > np.cos(np.radians(95)):
                new, restarts = step(block, x[block], metric), restarts + 1
            before[block], x[block], metrics[block] = x[block], new, metric
        if momentum:
            following = (1 + np.sqrt(1 + 4 * theta**2)) / 2
            theta, weight = following, (theta - 1) / following
        yield x["d"], x["z"], restarts
