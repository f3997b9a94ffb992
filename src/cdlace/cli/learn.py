"""`cdlace learn`."""

from pathlib import Path
from typing import Any

from cdlace.api.learn import ALL_MODELS, default_iterations, learn
from cdlace.arrays import Array
from cdlace.cli.files import Inputs, check_output
from cdlace.cli.messages import printable, progress_bar, say
from cdlace.images.training import grey_images
from cdlace.io.folders import FORMATS, suffix_of
from cdlace.io.pictures import read_images
from cdlace.validation import check_choice

_UNROLLED_ONLY = {"start", "device", "targets", "assume_clean"}
_DICTIONARY_ONLY = {"filter_size", "alpha", "solver", "tol"}


def train(
    paths: list[Path],
    targets: Path | None,
    output: Path,
    model: str,
    options: dict[str, Any],
    axes: str | None,
    channel_axis: int | None,
    overwrite: bool,
) -> int:
    """Train on the images among `paths`, and return the exit status."""
    check_choice("--model", model, ALL_MODELS)
    wanted = list[Array]()
    options = options | ({"targets": wanted} if targets else {})
    if misplaced := options.keys() & (_DICTIONARY_ONLY if model == "unrolled" else _UNROLLED_ONLY):
        raise ValueError(f"--{min(misplaced).replace('_', '-')} does not apply to --model {model}")
    if suffix_of(output) in FORMATS:
        raise ValueError(f"{output} is an image's name; what is learned goes in an .npz file")
    check_output(output, overwrite)
    inputs, images = Inputs(paths), []
    for path in inputs.files:
        with inputs.handling(path):
            found = read_images(path, axes, channel_axis)
            if targets:
                target = targets / path.name if targets.is_dir() else targets
                wanted += read_images(target, axes, channel_axis)
            images += found if model == "unrolled" else grey_images(found, -1, compact=True)
    checkpoint = output.with_name(output.name + ".checkpoint")
    if checkpoint.exists():
        say(f"resuming from {checkpoint}")
    total = options.get("max_iter", default_iterations(model, options.get("solver")))
    with progress_bar() as update:
        trained = learn(
            images,
            model=model,
            channel_axis=-1,
            checkpoint=checkpoint,
            callback=lambda done, objective: update(f"objective {objective:.6g}", done, total),
            **options,
        )
    trained.save(output)
    for saved in (checkpoint, checkpoint.with_name(checkpoint.name + "-2")):
        saved.unlink(missing_ok=True)
    record = trained.training
    line = f"{output}: {model}, {len(images)} images, {record['iterations']} iterations"
    if scores := record.get("validation"):
        line += f", validation loss {min(scores):.4g} (was {scores[0]:.4g})"
    print(printable(line))
    return inputs.status
