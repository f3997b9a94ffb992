"""Training of the unrolled denoiser for the squared error over a range of noise levels."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field

import numpy as np
import torch

from cdlace.arrays import Array
from cdlace.denoisers.unrolled import soap
from cdlace.denoisers.unrolled.differentiable import (
    Variant,
    denoise_batch,
    from_denoiser,
    initial_weights,
    to_denoiser,
)
from cdlace.denoisers.unrolled.network import LANES, STRIDE, UnrolledDenoiser
from cdlace.io.checkpoint import Checkpoint
from cdlace.io.storage import PathLike
from cdlace.threads import thread_count

SIGMA_RANGE = (5 / 255, 75 / 255)
_CHECKPOINT_SECONDS = 30.0
_WARM_UP = 50
_VECTOR_RATE_FACTOR = 4.0
_DECAY = 0.1
_CLIP_FACTOR = 3.0
_MAX_LOG_THRESHOLD = 1.5


@dataclass(frozen=True)
class Recipe:
    """Everything that decides the trained weights, apart from the images."""

    iterations: int = 2000
    steps: int = 16
    n_filters: int = 96
    batch: int = 4
    crop: int = 64
    learning_rate: float = 1.2e-3
    seed: int = 0
    bfloat16: bool = False  # twice as fast where the processor has it, and far slower elsewhere
    variant: Variant = field(default_factory=Variant)


def draw_batch(images: Sequence[Array], recipe: Recipe, iteration: int) -> list[Array]:
    """Clean crops, noisy crops and their σ. They depend on the seed and the iteration alone."""
    random = np.random.default_rng([recipe.seed, iteration])
    side = min(recipe.crop, *(min(image.shape) for image in images)) // STRIDE * STRIDE
    crops = []
    for index in random.integers(len(images), size=recipe.batch):
        top, left = random.integers(np.array(images[index].shape) - side + 1)
        crop = np.rot90(
            images[index][top : top + side, left : left + side], int(random.integers(4))
        )
        crops.append(crop.T if random.integers(2) else crop)
    clean = np.stack(crops)[:, None]
    low, high = np.sqrt(SIGMA_RANGE)
    sigma = random.uniform(low, high, (recipe.batch, 1, 1, 1)) ** 2
    noisy = clean + sigma * random.standard_normal(clean.shape)
    return [array.astype(np.float32) for array in (clean, noisy, sigma)]


@torch.no_grad()
def _update(
    weights: dict[str, torch.Tensor],
    states: dict[str, dict[str, torch.Tensor]],
    typical_norm: torch.Tensor,
    rate: float,
    iteration: int,
) -> None:
    """One optimiser step.

    Left free, the filters drift in directions that few crops excite, until the steps diverge on
    strong edges under faint noise. Decay and bounds stop the drift, and clipping only the outlying
    gradients leaves such crops their say.
    """
    limit = _CLIP_FACTOR * float(typical_norm)
    norm = torch.nn.utils.clip_grad_norm_(weights.values(), limit)
    typical_norm.lerp_(norm.clamp(max=limit), 0.02)
    for name, tensor in weights.items():
        if tensor.grad is None:
            continue
        direction, tensor.grad = soap.direction(tensor.grad, states[name], iteration), None
        if tensor.ndim == 3:
            tensor -= rate * (direction + _DECAY * tensor)
        else:
            tensor -= rate * _VECTOR_RATE_FACTOR * direction
    for name in ("analysis", "synthesis"):
        weights[name] /= weights[name].norm(dim=2, keepdim=True).clamp(min=1)
    weights["log_threshold"].clamp_(max=_MAX_LOG_THRESHOLD)


def fit_weights(
    images: Sequence[Array],
    recipe: Recipe,
    start: UnrolledDenoiser | None = None,
    device: str = "cpu",
    checkpoint: PathLike | None = None,
    report: Callable[[int, float], None] = lambda *_: None,
) -> tuple[dict[str, torch.Tensor], Array, float]:
    """The trained weights, the loss at each iteration, and the processor seconds that they took.

    The loss is the squared error over σ, which weighs the noise levels about as PSNR does.
    """
    if recipe.n_filters % LANES or recipe.n_filters < 1:
        raise ValueError(f"the unrolled model needs n_filters to be a multiple of {LANES}")
    if min(min(image.shape) for image in images) < 16:
        raise ValueError("the unrolled model trains on images of at least 16×16 pixels")
    if device != "cpu" and not (device.startswith("cuda") and torch.cuda.is_available()):
        raise ValueError(f"device must be cpu, or cuda where torch finds a GPU, not {device!r}")
    torch.set_num_threads(thread_count())
    weights = initial_weights(recipe.steps, recipe.n_filters, recipe.seed)
    weights = {n: w.to(device) for n, w in (from_denoiser(start) if start else weights).items()}
    states = {name: soap.initial_state(tensor) for name, tensor in weights.items()}
    tensors = weights | {f"{n}.{k}": t for n, state in states.items() for k, t in state.items()}
    typical_norm = tensors["typical_norm"] = torch.ones((), device=device)
    data = [*images, start.analysis] if start else images
    saved = Checkpoint(checkpoint, asdict(recipe), data, _CHECKPOINT_SECONDS)
    losses, began = [], time.process_time()
    if state := saved.load():
        losses, began = state["losses"].tolist(), began - float(state["seconds"])
        for name, tensor in tensors.items():
            tensor.copy_(torch.tensor(state[name]))

    def snapshot() -> dict[str, object]:
        arrays = {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
        return {**arrays, "losses": losses, "seconds": time.process_time() - began}

    dtype = torch.bfloat16 if recipe.bfloat16 else torch.float32
    for tensor in weights.values():
        tensor.requires_grad_()
    for iteration in range(len(losses), recipe.iterations):
        batch = draw_batch(images, recipe, iteration)
        clean, noisy, sigma = (torch.tensor(array, device=device) for array in batch)
        error = denoise_batch(weights, noisy, sigma, recipe.variant, dtype) - clean
        loss = 100 * (error**2 / sigma).mean()
        loss.backward()
        schedule = min((iteration + 1) / _WARM_UP, 1 - iteration / recipe.iterations)
        _update(weights, states, typical_norm, recipe.learning_rate * schedule, iteration)
        losses.append(loss.item())
        saved.save(snapshot)
        report(iteration + 1, losses[-1])
    return weights, np.array(losses, np.float32), time.process_time() - began


def train_unrolled(
    images: Sequence[Array],
    recipe: Recipe,
    start: UnrolledDenoiser | None = None,
    device: str = "cpu",
    checkpoint: PathLike | None = None,
    report: Callable[[int, float], None] = lambda *_: None,
) -> UnrolledDenoiser:
    """Train on clean grey images on [0, 1], from random filters or from `start`."""
    weights, losses, seconds = fit_weights(images, recipe, start, device, checkpoint, report)
    record = asdict(recipe) | {"images": len(images), "device": device, "seconds": round(seconds)}
    del record["variant"]
    return to_denoiser(weights, objective=losses, training=record)
