"""The experiment of Carrera et al.: fixed, reciprocal and oracle weights."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from cdlace.arrays import Array
from cdlace.denoisers.two_stage import Estimate, WeightedDenoiser
from cdlace.dictionary import Dictionary
from cdlace.images.noise import psnr
from cdlace.problem.wavelets import wavelet_filters
from cdlace.study.experiments.search import search_grid
from cdlace.study.experiments.trials import noisy_images
from cdlace.study.tables.rows import read_rows, write_rows

log = logging.getLogger("cdlace")

AS_PRINTED, EARLY = "oracle-k1", "oracle-early"


def _filters(model: list[Path], wavelet: dict[str, Any] | None) -> Array:
    return wavelet_filters(**wavelet) if wavelet else Dictionary.load(model[0]).filters


class _Trial:
    def __init__(self, *arguments: Any, **settings: Any) -> None:
        self.denoiser = WeightedDenoiser(*arguments, **settings)


def _solve(trial: Any, scheme: Any, parameter: float, early_passes: int) -> Estimate:
    if scheme == "fixed":
        estimate, trial.correlation = trial.denoiser.pilot(parameter)
        return estimate
    passes = early_passes if scheme == EARLY else None
    return trial.denoiser.reweighted(trial.correlation, scheme.split("-")[0], parameter, passes)


def tune(
    images: Path,
    model: list[Path],
    dictionary: str,
    wavelet: dict[str, Any] | None,
    sigma: float,
    solver: dict[str, Any],
    early_passes: int,
    starts: dict[str, float],
    search: dict[str, Any],
    grid: Path,
) -> None:
    """Search each scheme's one parameter. The weighted schemes use the best pilot."""
    filters, rows = _filters(model, wavelet), []
    trials = [
        (clean, _Trial(noisy, sigma / 255, filters, **solver))
        for _, clean, noisy in noisy_images(images, {"sigma": sigma}, [0], "validation")
    ]
    for scheme in ("fixed", "reciprocal", "oracle", EARLY):

        def quality(value: float, scheme: str = scheme) -> float:
            return float(
                np.mean([psnr(x, _solve(d, scheme, value, early_passes).image) for x, d in trials])
            )

        points = search_grid(quality, starts[scheme.split("-")[0]], **search)
        rows += [{"dictionary": dictionary, "sigma": sigma, "scheme": scheme} | p for p in points]
        if scheme == "fixed":
            quality(next(point["parameter"] for point in points if point["chosen"]))
    write_rows(grid, rows)


def evaluate(
    images: Path,
    model: list[Path],
    grid: Path,
    dictionary: str,
    wavelet: dict[str, Any] | None,
    sigma: float,
    solver: dict[str, Any],
    early_passes: int,
    realizations: list[int],
    as_printed: bool,
    rows: Path,
) -> None:
    """Score the tuned schemes, or with `as_printed` equation (8) at k = 1."""
    filters = _filters(model, wavelet)
    tuned = {r["scheme"]: float(r["parameter"]) for r in read_rows(grid) if r["chosen"] == "True"}
    schemes = {"fixed": tuned["fixed"], AS_PRINTED: 1.0} if as_printed else tuned

    def scored() -> Iterator[dict[str, Any]]:
        trials = noisy_images(images, {"sigma": sigma}, realizations)
        for count, (label, clean, noisy) in enumerate(trials, 1):
            denoiser = _Trial(noisy, label["std"], filters, **solver)
            for scheme, parameter in schemes.items():
                image, violation, converged = _solve(denoiser, scheme, parameter, early_passes)
                if not (as_printed and scheme == "fixed"):
                    row = {
                        "dictionary": dictionary,
                        **label,
                        "scheme": scheme,
                        "parameter": parameter,
                    }
                    yield row | {
                        "psnr": psnr(clean, image),
                        "violation": violation,
                        "converged": converged,
                    }
            if count % 10 == 0:
                log.info("%d images done", count)

    write_rows(rows, scored())
