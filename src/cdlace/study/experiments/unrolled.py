"""Training of the shipped unrolled denoiser, and its ablation. These need torch."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from cdlace.denoisers.unrolled.differentiable import Variant, denoise_batch
from cdlace.denoisers.unrolled.training import Recipe, fit_weights, train_unrolled
from cdlace.images.noise import psnr
from cdlace.study.datasets.archives import read_images, write_images
from cdlace.study.experiments.trials import noisy_images
from cdlace.study.jobs import provenance
from cdlace.study.tables.rows import write_rows

log = logging.getLogger("cdlace")


def split(images: Path, every: int, training: Path, validation: Path) -> None:
    labelled = list(read_images(images))
    write_images(training, (pair for index, pair in enumerate(labelled) if index % every))
    write_images(validation, labelled[::every])


def train(
    training: Path, recipe: dict[str, Any], device: str, checkpoint: Path, weights: Path
) -> None:
    losses = []

    def report(iteration: int, loss: float) -> None:
        losses.append(loss)
        if iteration % 500 == 0:
            log.info(
                "iteration %d of %d: loss %.4f",
                iteration,
                recipe["iterations"],
                np.mean(losses[-500:]),
            )

    images = [image for _, image in read_images(training)]
    trained = train_unrolled(images, Recipe(**recipe), None, device, checkpoint, report)
    record = trained.training | {"hardware": provenance.environment()["hardware"]}
    replace(trained, training=record).save(weights)


def ablate(
    training: Path,
    validation: Path,
    recipe: dict[str, Any],
    name: str,
    variant: dict[str, bool],
    sigmas: list[float],
    rows: Path,
) -> None:
    design = Variant(**variant)
    weights, _, _ = fit_weights(
        [image for _, image in read_images(training)], Recipe(**recipe, variant=design)
    )
    scored = []
    for sigma in sigmas:
        for label, clean, noisy in noisy_images(validation, {"sigma": sigma}, [0], "validation"):
            with torch.no_grad():
                batch = torch.tensor(noisy, dtype=torch.float32)[None, None]
                estimate = denoise_batch(weights, batch, label["std"], design, torch.float32)
            scored.append(
                label | {"variant": name, "psnr": psnr(clean, estimate[0, 0].clamp(0, 1).numpy())}
            )
    write_rows(rows, scored)
