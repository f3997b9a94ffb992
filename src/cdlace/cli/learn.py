"""`cdlace learn`."""

import re
from pathlib import Path
from typing import Any

from cdlace.api.learn import ALL_MODELS, default_iterations, learn
from cdlace.api.recipe import make_recipe
from cdlace.api.signal_files import Files, Reader
from cdlace.arrays import Array
from cdlace.cli.files import Inputs, check_output
from cdlace.cli.messages import printable, progress_bar, say
from cdlace.images.training import compact, grey_image
from cdlace.io.folders import FORMATS, suffix_of
from cdlace.validation import check_choice

_UNROLLED_ONLY = {"start", "device", "targets", "assume_clean"}
_DICTIONARY_ONLY = {"filter_size", "alpha", "relative_alpha", "solver", "tol", "init", "batch_size"}
_DICTIONARY_ONLY |= {"multichannel", "positive", "positive_filters", "zero_mean", "rank_one"}


def parse_size(text: str | None, ndim: int | None) -> tuple[int, ...] | None:
    """Such as 11, or 5x5x3."""
    if text is None and ndim is None:
        return None
    try:
        sides = tuple(map(int, re.split("[xX×,]", text or "11")))
    except ValueError:
        raise ValueError(f"--filter-size must be like 11 or 5x5x3, not {text!r}") from None
    if len(sides) > 1 and ndim not in (None, len(sides)):
        raise ValueError(f"--filter-size {text} does not have --ndim {ndim} axes")
    return sides * (ndim or 2) if len(sides) == 1 else sides


def _reader(options: dict[str, Any], axes: str | None, channel_axis: int | None) -> Reader:
    shaping: dict[str, Any] = {
        name: options.get(name) for name in ("filter_size", "init", "n_filters")
    }
    recipe = make_recipe(**shaping, multichannel=options.get("multichannel", False))
    return Reader(recipe.support, recipe.multichannel, axes, channel_axis)


def train(
    paths: list[Path],
    targets: Path | None,
    output: Path,
    model: str | None,
    options: dict[str, Any],
    axes: str | None,
    channel_axis: int | None,
    overwrite: bool,
) -> int:
    """Train on the images among `paths`, and return the exit status."""
    check_choice("--model", model or ALL_MODELS[0], ALL_MODELS)
    wanted = list[Array]()
    options = options | ({"targets": wanted} if targets else {})
    if misplaced := options.keys() & (_DICTIONARY_ONLY if model == "unrolled" else _UNROLLED_ONLY):
        raise ValueError(
            f"--{min(misplaced).replace('_', '-')} does not apply to "
            f"--model {model or ALL_MODELS[0]}"
        )
    if suffix_of(output) in FORMATS:
        raise ValueError(f"{output} is an image's name; what is learned goes in an .npz file")
    check_output(output, overwrite)
    inputs, read = Inputs(paths), _reader(options, axes, channel_axis)
    is_grey = len(read.support) == 2 and not read.multichannel
    images: Any = Files(inputs.files, read) if "batch_size" in options else []
    for path in [] if "batch_size" in options else inputs.files:
        with inputs.handling(path):
            found = read(path)
            if targets:
                target = targets / path.name if targets.is_dir() else targets
                wanted += read(target)
            if model != "unrolled" and is_grey:
                found = [compact(grey_image(image, -1)) for image in found]
            images += found
    checkpoint = output.with_name(output.name + ".checkpoint")
    if checkpoint.exists():
        say(f"resuming from {checkpoint}")
    total = options.get("max_iter", default_iterations(model, options.get("solver")))
    with progress_bar() as update:
        trained = learn(
            images,
            model=model,
            channel_axis=-1 if is_grey or read.multichannel else None,
            checkpoint=checkpoint,
            callback=lambda done, objective: update(f"objective {objective:.6g}", done, total),
            **options,
        )
    trained.save(output)
    for saved in (checkpoint, checkpoint.with_name(checkpoint.name + "-2")):
        saved.unlink(missing_ok=True)
    record = trained.training
    kind = "files" if "batch_size" in options else "images" if is_grey else "signals"
    line = f"{output}: {model or trained.model}, {len(images)} {kind}"
    line += f", {record['iterations']} iterations"
    if scores := record.get("validation"):
        line += f", validation loss {min(scores):.4g} (was {scores[0]:.4g})"
    print(printable(line))
    return inputs.status
