"""The experiment of Carrera et al.: fixed, reciprocal and oracle weights."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from cdlace.arrays import Array
from cdlace.data.noise import psnr
from cdlace.denoisers.weighted import Estimate, WeightedDenoiser
from cdlace.dictionary import Dictionary
from cdlace.operators.wavelets import wavelet_filters
from cdlace.study.rows import read_rows, write_rows
from cdlace.study.search import search_grid
from cdlace.study.trials import noisy_images

log = logging.getLogger("cdlace")

AS_PRINTED, EARLY = "oracle-k1", "oracle-early"


def _filters(model: list[Path], wavelet: dict[str, Any] | None) -> Array:
    return wavelet_filters(**wavelet) if wavelet else Dictionary.load(model[0]).filters


def _solve(
    denoiser: WeightedDenoiser, scheme: Any, parameter: float, early_passes: int
) -> Estimate:
    if scheme == "fixed":
        return denoiser.pilot(parameter)
    return denoiser.reweighted(
        scheme.split("-")[0], parameter, early_passes if scheme == EARLY else None
    )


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
        (clean, WeightedDenoiser(noisy, sigma / 255, filters, **solver))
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
            denoiser = WeightedDenoiser(noisy, label["std"], filters, **solver)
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
