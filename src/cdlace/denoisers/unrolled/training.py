"""Training of the unrolled denoiser, on synthetic noise or on pairs."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean

import numpy as np
import torch
from torch import Tensor

from cdlace.arrays import Array
from cdlace.denoisers.unrolled import examples, soap
from cdlace.denoisers.unrolled.architecture import Architecture
from cdlace.denoisers.unrolled.differentiable import Weights, synthesize_batch
from cdlace.denoisers.unrolled.estimator import describe
from cdlace.denoisers.unrolled.examples import Example
from cdlace.denoisers.unrolled.grids import local_mean
from cdlace.denoisers.unrolled.network import UnrolledDenoiser
from cdlace.denoisers.unrolled.parameters import (
    bound,
    initial_parameters,
    parameters_of,
    weights_of,
)
from cdlace.denoisers.unrolled.scenes import Dice, Scenes
from cdlace.io.checkpoint import Checkpoint
from cdlace.io.storage import PathLike
from cdlace.threads import thread_count

# The number and side of the crops, in turn. The large one teaches the estimator varied scenes.
_BATCHES = ((3, 80), (3, 80), (3, 80), (1, 144))
_VALIDATION_BATCHES, _VALIDATIONS = 32, 20
_VALIDATION_SLACK = 1.01  # so small a difference is chance, and the later weights have learned more
_CHECKPOINT_SECONDS = 30.0
_WARM_UP = 50
_VECTOR_RATE_FACTOR = 3.0
_DECAY = 0.03
_CLIP_FACTOR = 3.0
_DESCRIPTION_WEIGHT = 0.1  # with much less, the description stops meaning the noise's deviation


@dataclass(frozen=True)
class Recipe:
    """Everything that decides the trained weights, apart from the images and the architecture."""

    iterations: int = 2000
    learning_rate: float = 1.2e-3
    seed: int = 0
    white_share: float = 0.5  # of the synthetic examples
    texture_share: float = 0.0  # likewise: textures that look like noise
    targets: str = "synthetic"  # or, for pairs, "clean" or "noisy"
    frozen: tuple[str, ...] = ()  # weights that are held at zero, for ablations


def draw_batch(images: Sequence[Array], channels: int, recipe: Recipe, index: int) -> Example:
    """A batch that depends on the seed and `index` alone. Negative ones are for validation."""
    dice = Dice(np.random.PCG64([recipe.seed, abs(index), index < 0]))
    count, side = _BATCHES[index % len(_BATCHES)]
    if recipe.targets == "synthetic":
        scenes = Scenes(dice, images, side, channels)
        shares = recipe.white_share, recipe.texture_share
        drawn = [examples.synthetic(scenes, *shares) for _ in range(count)]
    else:
        is_noisy = recipe.targets == "noisy"
        drawn = [examples.paired(dice, images, side, is_noisy) for _ in range(count)]
    return examples.stacked(drawn)


def batch_losses(
    architecture: Architecture, weights: Weights, batch: Example
) -> tuple[Tensor, ...]:
    """The denoising loss, and the estimator's ℓ₁ error.

    The squared error counts to the power 2/3: between the mean error, which a few hard crops would
    rule, and PSNR, which a few flat ones would.
    """
    lowpass = local_mean(batch.noisy, architecture.window)
    arrays = (batch.noisy, batch.noisy - lowpass, batch.wanted - lowpass, *batch[2:])
    noisy, target, wanted, truth, is_told, typical = (
        torch.tensor(array, device=weights["gate"].device) for array in arrays
    )
    description, misjudged = truth, truth.new_zeros(())
    if architecture.estimates_noise:
        estimated = describe(torch, weights, noisy)
        misjudged = (estimated - truth).abs().mean((1, 2, 3)).sum()
        description = torch.where(is_told[:, None, None, None], truth, estimated)
    error = synthesize_batch(architecture, weights, target, description) - wanted
    relative = error.square().mean((1, 2, 3)) / typical
    share = noisy.shape[1] / _BATCHES[0][1] / _BATCHES[0][0]
    return share * ((relative + 1e-3) ** (2 / 3)).sum(), share * misjudged


class _Optimiser:
    """SOAP with decay. Clipping only the outlying gradients leaves rare crops their say."""

    def __init__(self, parameters: Weights) -> None:
        self.parameters = parameters
        self.states = {name: soap.initial_state(tensor) for name, tensor in parameters.items()}
        self.typical_norm = parameters["gate"].new_ones(())

    def tensors(self) -> Weights:
        moments = {f"{n}.{k}": t for n, state in self.states.items() for k, t in state.items()}
        return self.parameters | moments | {"typical_norm": self.typical_norm}

    @torch.no_grad()
    def step(self, rate: float, iteration: int) -> None:
        limit = _CLIP_FACTOR * float(self.typical_norm)
        norm = torch.nn.utils.clip_grad_norm_(self.parameters.values(), limit)
        for name, tensor in self.parameters.items():
            gradient, tensor.grad = tensor.grad, None
            if gradient is None or not norm.isfinite():
                continue
            direction = soap.direction(gradient, self.states[name], iteration)
            if tensor.ndim == 3:
                tensor -= rate * (direction + _DECAY * tensor)
            else:
                tensor -= rate * _VECTOR_RATE_FACTOR * direction
        self.typical_norm.lerp_(norm.nan_to_num(limit).clamp(max=limit), 0.02)
        bound(self.parameters)


def train_unrolled(
    images: Sequence[Array],
    validation: Sequence[Array],
    start: UnrolledDenoiser | Architecture,
    recipe: Recipe,
    device: str = "cpu",
    checkpoint: PathLike | None = None,
    report: Callable[[int, float], object] = lambda *_: None,
) -> UnrolledDenoiser:
    """The last weights that did within 1% of the best on `validation`, or the starting ones.

    Images are (rows, columns, channels), on [0, 1] or in 8 bits.
    """
    if device != "cpu" and not (device.startswith("cuda") and torch.cuda.is_available()):
        raise ValueError(f"device must be cpu, or cuda where torch finds a GPU, not {device!r}")
    torch.set_num_threads(thread_count())
    if isinstance(start, Architecture):
        architecture, parameters = start, initial_parameters(start, recipe.seed)
    else:
        architecture, parameters = start.architecture, parameters_of(start.weights)
    parameters = {
        name: (tensor * (name not in recipe.frozen))
        .to(device)
        .requires_grad_(name not in recipe.frozen)
        for name, tensor in parameters.items()
    }
    optimiser = _Optimiser(parameters)
    best = {name: tensor.detach().clone() for name, tensor in parameters.items()}
    tensors = optimiser.tensors() | {f"best.{name}": tensor for name, tensor in best.items()}
    data = [
        *images,
        *validation,
        *([] if isinstance(start, Architecture) else start.weights.values()),
    ]
    run = {"recipe": repr(recipe), "architecture": repr(architecture)}
    saved = Checkpoint(checkpoint, run, data, _CHECKPOINT_SECONDS)
    losses, scores, began = [], [], time.process_time()
    if state := saved.load():
        losses, scores = state["losses"].tolist(), state["scores"].tolist()
        began -= float(state["seconds"])
        for name, tensor in tensors.items():
            tensor.detach().copy_(torch.tensor(state[name]))
    held_out = [
        draw_batch(validation, architecture.channels, recipe, -1 - index)
        for index in range(_VALIDATION_BATCHES)
    ]

    def snapshot() -> dict[str, object]:
        arrays = {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
        return arrays | {"losses": losses, "scores": scores, "seconds": time.process_time() - began}

    @torch.no_grad()
    def validate() -> None:
        weights = weights_of(parameters)
        scores.append(fmean(batch_losses(architecture, weights, b)[0].item() for b in held_out))
        if scores[-1] <= _VALIDATION_SLACK * np.nanmin(scores):
            for name, tensor in best.items():
                tensor.copy_(parameters[name])

    if not scores:
        validate()
    interval = max(recipe.iterations // _VALIDATIONS, 100)
    for iteration in range(len(losses), recipe.iterations):
        batch = draw_batch(images, architecture.channels, recipe, iteration)
        loss, misjudged = batch_losses(architecture, weights_of(parameters), batch)
        (loss + _DESCRIPTION_WEIGHT * misjudged).backward()
        schedule = min((iteration + 1) / _WARM_UP, 1 - iteration / recipe.iterations)
        optimiser.step(recipe.learning_rate * schedule, iteration)
        losses.append(loss.item())
        if (recipe.iterations - len(losses)) % interval == 0:
            validate()
        saved.save(snapshot)
        report(iteration + 1, losses[-1])
    record = asdict(recipe) | {"images": len(images), "validation_images": len(validation)}
    record |= {"validation": scores, "device": device}
    record["seconds"] = round(time.process_time() - began)
    weights = {name: tensor.cpu().numpy() for name, tensor in weights_of(best).items()}
    return UnrolledDenoiser(architecture, weights, np.array(losses, np.float32), record)
