"""`cdlace learn`."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cdlace import shipped
from cdlace.api.learn import SOLVER_DEFAULTS, learn
from cdlace.arrays import Array
from cdlace.cli.files import Inputs, check_output
from cdlace.cli.messages import printable, progress_bar, say
from cdlace.denoisers.unrolled.network import UnrolledDenoiser
from cdlace.dictionary import MODELS
from cdlace.images.contrast import to_grey
from cdlace.images.scale import nominal_range
from cdlace.images.training import grey_images
from cdlace.io.pictures import read_picture
from cdlace.validation import check_choice, check_count

_UNROLLED_ONLY = {"start", "device", "bfloat16"}
_DICTIONARY_ONLY = {"filter_size", "alpha", "solver", "tol"}
_FINE_TUNING_RATE = 2e-4


def train(
    paths: list[Path],
    output: Path,
    model: str,
    options: dict[str, Any],
    channel_axis: int | None,
    overwrite: bool,
) -> int:
    """Train on the images among `paths`, and return the exit status."""
    check_choice("--model", model, (*MODELS, "unrolled"))
    if misplaced := options.keys() & (_DICTIONARY_ONLY if model == "unrolled" else _UNROLLED_ONLY):
        raise ValueError(f"--{min(misplaced).replace('_', '-')} does not apply to --model {model}")
    check_output(output, overwrite)
    inputs, images = Inputs(paths), []
    for path in inputs.files:
        with inputs.handling(path):
            pages = read_picture(path, channel_axis).pages
            if model == "unrolled":  # its noise levels are shares of white
                pages = [to_grey(page) / nominal_range(page) for page in pages]
            images += [image.astype("f4") for image in grey_images(pages, -1)]
    if not images:
        raise ValueError("there are no training images")
    checkpoint = output.with_name(output.name + ".checkpoint")
    if checkpoint.exists():
        say(f"resuming from {checkpoint}")
    with progress_bar() as update:

        def reporter(total: int) -> Callable[[int, float], None]:
            return lambda iteration, objective: update(
                f"objective {objective:.6g}", iteration, total
            )

        if model == "unrolled":
            trained = _train_unrolled(images, options, checkpoint, reporter)
        else:
            total = options.get(
                "max_iter", SOLVER_DEFAULTS.get(options.get("solver", "fast"), [0])[0]
            )
            trained = learn(
                images, model=model, checkpoint=checkpoint, callback=reporter(total), **options
            )
    trained.save(output)
    checkpoint.unlink(missing_ok=True)
    print(
        printable(
            f"{output}: {model}, {len(images)} images, {trained.training['iterations']} iterations"
        )
    )
    return inputs.status


def _train_unrolled(
    images: list[Array], options: dict[str, Any], checkpoint: Path, reporter: Any
) -> Any:
    if not find_spec("torch"):
        raise ValueError("--model unrolled needs torch: install cdlace with its extra [torch]")
    from cdlace.denoisers.unrolled.training import Recipe, train_unrolled

    start, device = options.pop("start", None), options.pop("device", "cpu")
    if "max_iter" in options:
        check_count("max_iter", options["max_iter"], 0)
        options["iterations"] = options.pop("max_iter")
    if start is not None:
        if "n_filters" in options:
            raise ValueError("--n-filters can't change the model that --start names")
        start = UnrolledDenoiser.load(
            shipped.FOLDER / "unrolled.npz" if start == "shipped" else start
        )
        steps, count = start.threshold.shape
        options |= {"steps": steps, "n_filters": count, "learning_rate": _FINE_TUNING_RATE}
    recipe = Recipe(**options)
    return train_unrolled(images, recipe, start, device, checkpoint, reporter(recipe.iterations))
