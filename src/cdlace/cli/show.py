"""`cdlace show`."""

from pathlib import Path

import numpy as np

from cdlace.api.method import load_trained
from cdlace.cli.files import check_output
from cdlace.cli.messages import printable
from cdlace.dictionary import Dictionary
from cdlace.images.drawing import BLUE, draw_filters, new_figure, save_figure, styled
from cdlace.io.storage import atomic


@styled()
def show_file(file: str, output: Path, overwrite: bool) -> None:
    trained = load_trained(file)
    check_output(output, overwrite, [Path(file)])
    curve = trained.objective
    if isinstance(trained, Dictionary):
        filters, title = (
            trained.by_use(),
            "Filters, the most used first" if len(trained.usage) else "Filters",
        )
        facts = {
            name: getattr(trained, name) for name in ("model", "preprocessing", "alpha", "highpass")
        }
    else:
        filters, title, facts = (
            trained.filters[..., 0],
            "The last step's filters" + ", in luminance" * (trained.architecture.channels > 1),
            {"model": "unrolled", "architecture": trained.architecture},
        )
        # One batch's loss says more about its crops than about the training.
        window = max(len(curve) // 100, 1)
        curve = np.convolve(curve, np.ones(window) / window, "valid") if len(curve) else curve
    facts = {
        "filters": f"{len(filters)} of {'×'.join(map(str, filters.shape[1:]))}",
        **facts,
        **trained.training,
    }
    has_curve = len(curve) > 1
    figure = new_figure(9 if has_curve else 4.5, 4.4)
    panels = figure.subplots(1, 1 + has_curve, squeeze=False)[0]
    draw_filters(panels[0], filters, getattr(trained, "multichannel", False))
    panels[0].set_title(title)
    if has_curve:
        panels[1].plot(curve, color=BLUE)
        panels[1].set_xscale("symlog", linthresh=1, linscale=0.3)
        panels[1].set(title="Training", xlabel="Iteration", ylabel="Objective", xlim=(0, None))
    with atomic(output) as partial:
        save_figure(figure, [partial])
    for name, value in (facts | {"picture": output}).items():
        if value is not None:
            print(printable(f"{name}: {value}"))
