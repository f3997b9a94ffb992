"""The unrolled denoiser in torch, for training.

Transposed convolutions to one channel are slow on a CPU, so each convolution is a matrix product
here. An image is split into its four stride-2 phases, and the batch is laid out flat, as on a
`Canvas`: an 8×8 filter then reads 4×4 shifted copies of four rows.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from cdlace.denoisers.unrolled.network import LOWPASS_WINDOW, SIZE, STRIDE, UnrolledDenoiser

_SPAN = SIZE // STRIDE
_MARGIN = _SPAN - 1
_PHASES = STRIDE**2
# The gate is stored divided by this, so that one learning rate suits it and the filters.
_GATE_SCALE = 10.0


@dataclass(frozen=True)
class Variant:
    """The ingredients that the ablation turns on and off. The defaults are the shipped model."""

    weighted: bool = True
    lowpass: bool = True
    momentum: bool = False


def _patches(phases: Tensor, pitch: int) -> Tensor:
    lead = _MARGIN * (pitch + 1)
    padded = functional.pad(phases, (lead, lead))
    length = padded.shape[1]
    shape = (_PHASES, _SPAN, _SPAN, length - lead)
    return padded.as_strided(shape, (length, pitch, 1, 1)).reshape(SIZE**2, -1)


def _overlap_add(patches: Tensor, pitch: int) -> Tensor:
    lead, count = _MARGIN * (pitch + 1), patches.shape[1]
    strides = (_SPAN**2 * count, _SPAN * count - pitch, count - 1, 1)
    shifted = patches.contiguous().as_strided((_PHASES, _SPAN, _SPAN, count - lead), strides, lead)
    return shifted.sum(1).sum(1)


class _Linear(torch.autograd.Function):
    """A linear map with a known adjoint. The automatic one of `as_strided` is far slower."""

    @staticmethod
    def forward(context: Any, tensor: Tensor, pitch: int, apply: Any, adjoint: Any) -> Tensor:
        context.pitch, context.adjoint = pitch, adjoint
        return apply(tensor, pitch)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        return context.adjoint(gradient, context.pitch), None, None, None


def _flatten(images: Tensor, pitch: int) -> Tensor:
    phases = functional.pad(functional.pixel_unshuffle(images, STRIDE), (_MARGIN, 0, _MARGIN, 0))
    return phases.transpose(0, 1).reshape(_PHASES, -1)[:, _MARGIN * (pitch + 1) :]


def _unflatten(flat: Tensor, batch: int, pitch: int) -> Tensor:
    phases = functional.pad(flat, (_MARGIN * (pitch + 1), 0)).view(_PHASES, batch, -1, pitch)
    return functional.pixel_shuffle(phases[:, :, _MARGIN:, _MARGIN:].transpose(0, 1), STRIDE)


def _local_mean(images: Tensor) -> Tensor:
    for window in ((1, LOWPASS_WINDOW), (LOWPASS_WINDOW, 1)):
        padding = (window[0] // 2, window[1] // 2)
        images = functional.avg_pool2d(images, window, 1, padding, count_include_pad=False)
    return images


def denoise_batch(
    weights: dict[str, Tensor], noisy: Tensor, sigma: Tensor, variant: Variant, dtype: torch.dtype
) -> Tensor:
    """`UnrolledDenoiser` on images (batch, 1, rows, columns) with even sides."""
    lowpass = _local_mean(noisy) if variant.lowpass else noisy.mean((2, 3), keepdim=True)
    pitch = noisy.shape[3] // STRIDE + _MARGIN
    target = _flatten((noisy - lowpass) / sigma, pitch).to(dtype)
    mask = _flatten(torch.ones_like(noisy), pitch).to(dtype)
    layers = (
        weights["analysis"],
        weights["synthesis"],
        -_GATE_SCALE * weights["gate"],
        weights["log_threshold"].exp()[..., None],
        weights["momentum"][..., None],
    )
    residual, codes, previous = target, None, None
    for analysis, atoms, gate, limit, momentum in zip(*(w.to(dtype) for w in layers), strict=True):
        patches = _Linear.apply(residual, pitch, _patches, _overlap_add)
        u = analysis @ patches if codes is None else torch.addmm(codes, analysis, patches)
        if variant.momentum and previous is not None:
            u = torch.addcmul(u, momentum, codes - previous)
        size = u.abs()
        threshold = limit * (torch.sigmoid(gate @ size) if variant.weighted else 0.5)
        codes, previous = u.detach().sign() * functional.relu(size - threshold), codes
        synthesis = _Linear.apply(atoms.T @ codes, pitch, _overlap_add, _patches)
        residual = (target - synthesis) * mask
    return lowpass + sigma * _unflatten(synthesis.to(noisy.dtype), len(noisy), pitch)


def initial_weights(steps: int, count: int, seed: int) -> dict[str, Tensor]:
    """Plain iterative shrinkage with random filters, scaled so that the operator's norm is 1."""
    generator = torch.Generator().manual_seed(seed)
    filters = torch.randn(count, _PHASES, _SPAN, _SPAN, generator=generator)
    response = torch.fft.fft2(filters, (32, 32)).permute(2, 3, 0, 1)
    filters = (filters / torch.linalg.matrix_norm(response, 2).max()).reshape(count, -1)
    return {
        "analysis": filters.repeat(steps, 1, 1),
        "synthesis": filters.repeat(steps, 1, 1),
        "gate": (0.1 * torch.eye(count) + 0.3 / count).repeat(steps, 1, 1),
        "log_threshold": torch.full((steps, count), -1.8),
        "momentum": torch.zeros(steps, count),
    }


def to_denoiser(weights: dict[str, Tensor], **record: Any) -> UnrolledDenoiser:
    plain = {name: tensor.detach().cpu() for name, tensor in weights.items()}
    analysis, synthesis = (
        functional.pixel_shuffle(plain[name].unflatten(2, (_PHASES, _SPAN, _SPAN)), STRIDE)[:, :, 0]
        for name in ("analysis", "synthesis")
    )
    tensors = (analysis, synthesis, _GATE_SCALE * plain["gate"], plain["log_threshold"].exp())
    return UnrolledDenoiser(*(tensor.numpy() for tensor in tensors), **record)


def from_denoiser(denoiser: UnrolledDenoiser) -> dict[str, Tensor]:
    analysis, synthesis = (
        functional.pixel_unshuffle(torch.tensor(filters).float()[:, :, None], STRIDE).flatten(2)
        for filters in (denoiser.analysis, denoiser.synthesis)
    )
    return {
        "analysis": analysis,
        "synthesis": synthesis,
        "gate": torch.tensor(denoiser.gate).float() / _GATE_SCALE,
        "log_threshold": torch.tensor(denoiser.threshold).float().log(),
        "momentum": torch.zeros(denoiser.threshold.shape),
    }
