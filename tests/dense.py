"""The papers' equations with dense float64 matrices. It shares no code with cdlace."""

import numpy as np
from scipy.optimize import brentq


def difference(n, boundary):
    steps = np.roll(np.eye(n), 1, axis=1) - np.eye(n)
    return steps if boundary == "periodic" else steps[:-1]


def transform_c(shape, kind, boundary="reflective"):
    first = [difference(n, boundary) for n in shape]
    down, across = np.kron(first[0], np.eye(shape[1])), np.kron(np.eye(shape[0]), first[1])
    if kind == "gradient":
        return np.vstack([down, across])
    second = [down.T @ down, across.T @ across]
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
    padded = np.zeros(grid)
    padded[: kernel.shape[0], : kernel.shape[1]] = kernel
    shifts = np.ndindex(*grid)
    return np.stack([np.roll(padded, shift, (0, 1)).ravel() for shift in shifts], axis=1)


class Problem:
    """Problem (3). Codes have shape (images, filters, *grid)."""

    def __init__(self, images, size, alpha, highpass=None):
        self.images, self.size, self.alpha = np.asarray(images), size, alpha
        shape = self.images.shape[1:]
        self.grid = tuple(n + size - 1 for n in shape)
        index = np.arange(np.prod(self.grid)).reshape(self.grid)
        self.truncate = np.eye(index.size)[index[size - 1 :, size - 1 :].ravel()]
        self.taps = index[:size, :size].ravel()
        self.r = filter_r(shape, highpass)
        self.target = self.images.reshape(len(images), -1) @ self.r.T

    def q_gamma(self, filters):
        return np.hstack([circulant(taps, self.grid) for taps in filters])

    def gamma(self, filters):
        """Equation (21)."""
        return self.r @ self.truncate @ self.q_gamma(filters)

    def q_psi(self, codes):
        return [
            np.hstack([circulant(z, self.grid)[:, self.taps] for z in image]) for image in codes
        ]

    def psi(self, codes):
        """Equation (16)."""
        return np.vstack([self.r @ self.truncate @ block for block in self.q_psi(codes)])

    def lemma_31(self, codes):
        q = np.vstack(self.q_psi(codes))
        largest = np.linalg.eigvalsh(self.r.T @ self.r).max()
        return largest * np.abs(q.T @ q).sum(1).reshape(-1, self.size, self.size)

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
