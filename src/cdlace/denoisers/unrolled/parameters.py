"""What the optimiser moves, how it starts, and how it maps to the network's weights."""

from collections.abc import Mapping

import torch
from torch import Tensor

from cdlace.arrays import Array
from cdlace.denoisers.unrolled.architecture import STRIDE, Architecture
from cdlace.denoisers.unrolled.differentiable import Weights

# Weights are these multiples of their parameters, so that one learning rate suits them all.
_SCALES = {"gate": 4.0, "pooling": 3.0, "own": 2.0, "bias": 2.0, "mixing": 2.0, "probes": 2.0}
_MAX_LOG_THRESHOLD = 1.5
_MAX_CARRY = 0.9


def weights_of(parameters: Mapping[str, Tensor]) -> Weights:
    weights = {n: _SCALES[n] * p if n in _SCALES else p for n, p in parameters.items()}
    mixing = weights["mixing"]
    weights["mixing"] = mixing - mixing.mean(1, keepdim=True) + 1 / mixing.shape[1]
    return weights | {"threshold": weights["threshold"].exp()}


def parameters_of(weights: Mapping[str, Array]) -> Weights:
    parameters = {n: torch.tensor(w).float() / _SCALES.get(n, 1) for n, w in weights.items()}
    return parameters | {"threshold": parameters["threshold"].log()}


@torch.no_grad()
def bound(parameters: Weights) -> None:
    """Left free, filters drift where few crops excite them, until the steps diverge on edges."""
    for name in ("analysis", "synthesis"):
        parameters[name] /= parameters[name].norm(dim=1, keepdim=True).clamp(min=1)
    parameters["threshold"].clamp_(max=_MAX_LOG_THRESHOLD)
    parameters["carry"].clamp_(-_MAX_CARRY, _MAX_CARRY)


def initial_parameters(architecture: Architecture, seed: int) -> Weights:
    """Iterative shrinkage with random filters, scaled so that the operator's norm is 1."""
    generator = torch.Generator().manual_seed(seed)

    def normal(*shape: int) -> Tensor:
        return torch.randn(*shape, generator=generator)

    size, count, envelopes = architecture.size, architecture.filters, architecture.envelopes
    filters = normal(count, architecture.channels, size, size)
    response = torch.fft.fft2(torch.pixel_unshuffle(filters, STRIDE), (32, 32)).permute(2, 3, 0, 1)
    filters = filters / torch.linalg.matrix_norm(response, 2).max()
    members = (torch.arange(count) % envelopes == torch.arange(envelopes)[:, None]).float()
    start = {name: torch.zeros(shape) for name, shape in architecture.shapes().items()}
    for name in ("analysis", "synthesis"):
        start[name] += filters.permute(2, 3, 1, 0).flatten(0, 2)
    start["pooling"] += (members * envelopes + 1) / count / _SCALES["pooling"]
    start["gate"] += (0.25 * members + 1.5 / envelopes) / _SCALES["gate"]
    start["own"] += 0.4
    start["threshold"] -= 1.6
    start["neighbours"] += 0.05
    for name, shape in architecture.estimator_shapes().items():
        if len(shape) == 3:
            gain = {"update": 0.3, "readout": 0.05, "probes": 0.5}.get(name, 0.7)
            start[name] = gain * normal(*shape) / shape[1] ** 0.5
    return start
