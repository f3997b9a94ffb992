"""What the denoiser (24) gives before and after the iteration at which the paper stops it."""

from itertools import islice
from pathlib import Path
from typing import Any

from cdlace.denoisers.ace import AceDenoiser
from cdlace.dictionary import Dictionary
from cdlace.images.noise import psnr
from cdlace.solvers.code_block import CodeBlock
from cdlace.solvers.pursuit import solve_codes
from cdlace.study.experiments.trials import noisy_images
from cdlace.study.tables.rows import write_rows


def trace(
    images: Path,
    noise: dict[str, float],
    method: dict[str, Any],
    model: list[Path],
    iterations: int,
    rows: Path,
) -> None:
    """PSNR at each iteration on the first test image, and at the minimiser."""
    label, clean, noisy = next(noisy_images(images, noise, [0]))
    denoiser = AceDenoiser(Dictionary.load(model[0]).filters, **method["options"])
    state, threshold = denoiser.model(noisy, label["std"]), denoiser.alpha * label["std"]
    minimiser = state.restarted()
    solve_codes(CodeBlock(minimiser, threshold), 1e-5, 0.0, 300)
    common = noise | {
        "method": method["name"],
        "converged_psnr": psnr(clean, minimiser.reconstruction()[0]),
    }
    traced, stopped = [], False
    steps = islice(denoiser.iterates(state, threshold), max(iterations, denoiser.max_iter))
    for iteration, stop in enumerate(steps, 1):
        stops_here = not stopped and (bool(stop) or iteration == denoiser.max_iter)
        stopped |= stops_here
        excess = 100 * (state.objective / minimiser.objective - 1)
        point = {"iteration": iteration, "psnr": psnr(clean, state.reconstruction()[0])}
        traced.append(common | point | {"excess_percent": excess, "paper_stops": stops_here})
    write_rows(rows, traced)
