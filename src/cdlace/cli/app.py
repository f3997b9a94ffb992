"""The `cdlace` command. Each subcommand imports its work late, so that `--help` is quick."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from cdlace.cli.messages import describe, say
from cdlace.denoisers.registry import DEFAULT_METHOD, METHODS
from cdlace.restorers import registry as restorers
from cdlace.startup import collect_rarely

app = typer.Typer(
    help="Convolutional dictionary learning (CDL), its variant with adaptive contrast enhancement "
    "(CDL-ACE), sparse coding, and image denoising and restoration.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"cdlace {version('cdlace')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


Images = Annotated[list[Path], typer.Argument(help="Image files, or folders of them.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")]
Threads = Annotated[int | None, typer.Option(min=1, help="[default: all cores]")]
ChannelAxis = Annotated[int | None, typer.Option(help="The colour or channel axis of .npy arrays.")]
Axes = Annotated[
    str | None,
    typer.Option(help="The axes of .npy stacks, such as TCYX; S stands for colours."),
]
Output = Annotated[
    str, typer.Option("--output", "-o", help="A file, or a folder for several images.")
]
Method = Annotated[
    str | None, typer.Option(help=f"See below.  [default: the dictionary's, or {DEFAULT_METHOD}]")
]
Trained = Annotated[str | None, typer.Option(help="A file from `cdlace learn`.")]
Reference = Annotated[
    Path | None,
    typer.Option(
        help="The clean image, or a folder of them by the same names. Prints the peak "
        "signal-to-noise ratio (PSNR) and the structural similarity (SSIM)."
    ),
]
Compare = Annotated[
    Path | None, typer.Option(help="Save a side-by-side picture to this file or folder.")
]
Dtype = Annotated[
    str | None,
    typer.Option(help="Such as float32.  [default: the input's, unless that would lose flux]"),
]
Strength = Annotated[float, typer.Option(help="A factor on the regularisation.")]
RelativeAlpha = Annotated[
    float | None, typer.Option(help="Alpha as a share of the least that leaves no codes.")
]
Positive = Annotated[bool, typer.Option("--positive", help="Keep the codes non-negative.")]
_RESTORERS = "\b\nMethods:\n" + "\n".join(
    f"  {name:<20}{method.summary}" for name, method in restorers.METHODS.items()
)
_ADVISED = "\n".join(
    f"  {n:<10}{m.summary}:\n{'':12}{m.advice}" for n, m in METHODS.items() if m.advice
)
_OTHERS = "\n".join(f"  {n:<20}{m.summary}" for n, m in METHODS.items() if not m.advice)
_ACRONYMS = "CDL is convolutional dictionary learning; ACE is adaptive contrast enhancement."


@app.command(epilog=f"\b\nMethods:\n{_ADVISED}\n\n\b\nFor comparisons:\n{_OTHERS}\n\n{_ACRONYMS}")
def denoise(
    images: Images,
    output: Output,
    sigma: Annotated[
        str | None,
        typer.Option(
            help="The standard deviation of white noise in the image's own units: 25 in an 8-bit "
            "file is 6425 in a 16-bit one, and 0.098 in floats on [0, 1]. Also one for each "
            "channel (8,10,15), or an image file with a map of it.  [default: estimated]"
        ),
    ] = None,
    method: Method = None,
    dictionary: Trained = None,
    tol: Annotated[float | None, typer.Option(help="An iterative method's tolerance.")] = None,
    max_iter: Annotated[int | None, typer.Option(help="Its most iterations.")] = None,
    reference: Reference = None,
    compare: Compare = None,
    dtype: Dtype = None,
    keep_impulses: Annotated[
        bool, typer.Option("--keep-impulses", help="Leave hot pixels and salt-and-pepper noise.")
    ] = False,
    channel_axis: ChannelAxis = None,
    axes: Axes = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
) -> None:
    """Remove noise, keeping each file's depth, channels, pages and metadata."""
    from cdlace.api.method import choose_method
    from cdlace.api.stream import Request
    from cdlace.cli.denoise import Batch, parse_sigma
    from cdlace.threads import use_threads

    chosen = choose_method(method, dictionary, tol, max_iter)
    with use_threads(threads):
        request = Request(chosen, parse_sigma(sigma), dtype, keep_impulses)
        batch = Batch(request, output, reference, compare, axes, channel_axis, overwrite)
        raise typer.Exit(batch.run(images))


@app.command(epilog=f"{_RESTORERS}\n\n{_ACRONYMS}")
def deblur(
    images: Images,
    output: Output,
    psf: Annotated[
        Path | None, typer.Option(help="An image or .npy of the point-spread function, centred.")
    ] = None,
    gaussian: Annotated[
        float | None, typer.Option(help="Or a Gaussian blur's standard deviation, in pixels.")
    ] = None,
    sigma: Annotated[
        str | None, typer.Option(help="The noise, in the image's own units.  [default: estimated]")
    ] = None,
    method: Method = None,
    dictionary: Trained = None,
    strength: Strength = 1.0,
    reference: Reference = None,
    compare: Compare = None,
    dtype: Dtype = None,
    channel_axis: ChannelAxis = None,
    axes: Axes = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
) -> None:
    """Undo a known blur, keeping each file's depth, channels, pages and metadata."""
    from cdlace.cli.restore import read_psf, restore_files

    damage = {"psf": read_psf(psf, gaussian)}
    batch = (output, reference, compare, axes, channel_axis, overwrite)
    raise typer.Exit(
        restore_files(images, damage, (method, dictionary, strength), sigma, dtype, batch, threads)
    )


@app.command(epilog=f"{_RESTORERS}\n\n{_ACRONYMS}")
def inpaint(
    images: Images,
    output: Output,
    holes: Annotated[
        Path | None,
        typer.Option(help="An image that is white where pixels are missing.  [default: only NaN]"),
    ] = None,
    observed: Annotated[
        Path | None, typer.Option(help="Or one that is white where they are known.")
    ] = None,
    sigma: Annotated[
        str | None, typer.Option(help="Also remove this noise, in the image's own units.")
    ] = None,
    method: Method = None,
    dictionary: Trained = None,
    strength: Strength = 1.0,
    reference: Reference = None,
    compare: Compare = None,
    dtype: Dtype = None,
    channel_axis: ChannelAxis = None,
    axes: Axes = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
) -> None:
    """Fill in missing pixels, keeping each file's depth, channels, pages and metadata."""
    from cdlace.cli.restore import read_observed, restore_files

    damage = {"observed": read_observed(holes, observed)}
    batch = (output, reference, compare, axes, channel_axis, overwrite)
    raise typer.Exit(
        restore_files(images, damage, (method, dictionary, strength), sigma, dtype, batch, threads)
    )


@app.command()
def encode(
    files: Annotated[list[Path], typer.Argument(help="Images, .npy arrays, or folders of them.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="An .npz file, or a folder for several.")
    ],
    dictionary: Annotated[
        str, typer.Option(help="A file from `cdlace learn`, or cdl-ace, cdl or wavelet.")
    ] = "cdl-ace",
    alpha: Annotated[
        float | None, typer.Option(help="The weight of sparsity.  [default: the dictionary's]")
    ] = None,
    relative_alpha: RelativeAlpha = None,
    positive: Positive = False,
    tol: Annotated[
        float, typer.Option(help="The duality gap, as a share of the objective.")
    ] = 1e-3,
    max_iter: Annotated[int, typer.Option(help="The most passes over all codes.")] = 1000,
    channel_axis: ChannelAxis = None,
    axes: Axes = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
) -> None:
    """Find sparse codes. Their file opens with cdlace.SparseCodes.load or scipy.sparse.load_npz."""
    from cdlace.cli.encode import encode_files

    options = {"alpha": alpha, "relative_alpha": relative_alpha, "positive": positive or None}
    options |= {"tol": tol, "max_iter": max_iter, "threads": threads}
    raise typer.Exit(
        encode_files(files, dictionary, output, options, axes, channel_axis, overwrite)
    )


@app.command(epilog=_ACRONYMS)
def learn(
    images: Images,
    output: Annotated[Path, typer.Option("--output", "-o", help="The .npz file to write.")],
    model: Annotated[
        str | None,
        typer.Option(
            help="cdl-ace, cdl, or unrolled (needs torch).  [default: cdl-ace for images, else cdl]"
        ),
    ] = None,
    n_filters: Annotated[int | None, typer.Option(help="[default: 100; unrolled: 96]")] = None,
    filter_size: Annotated[
        str | None, typer.Option(help="A side, or a shape such as 5x5x3.  [default: 11]")
    ] = None,
    ndim: Annotated[
        int | None,
        typer.Option(min=1, max=3, help="1 for recordings, 3 for volumes.  [default: 2]"),
    ] = None,
    multichannel: Annotated[
        bool, typer.Option("--multichannel", help="Filters span the colours or channels.")
    ] = False,
    alpha: Annotated[
        float | None, typer.Option(help="The weight of sparsity.  [default: the paper's]")
    ] = None,
    relative_alpha: RelativeAlpha = None,
    init: Annotated[str | None, typer.Option(help="A dictionary to start from.")] = None,
    positive: Positive = False,
    positive_filters: Annotated[
        bool, typer.Option("--positive-filters", help="Keep the filters non-negative.")
    ] = False,
    zero_mean: Annotated[
        bool, typer.Option("--zero-mean", help="Keep each filter's mean at zero.")
    ] = False,
    rank_one: Annotated[
        bool, typer.Option("--rank-one", help="A pattern over the channels times one shape.")
    ] = False,
    batch_size: Annotated[
        int | None, typer.Option(help="Read so many files at a time, in flat memory.")
    ] = None,
    solver: Annotated[
        str | None,
        typer.Option(
            help="fast, or fbpgm: the paper's fast block proximal gradient method with majorizers."
            "  [default: fast]"
        ),
    ] = None,
    max_iter: Annotated[
        int | None, typer.Option(help="[default: 200; fbpgm: 3000; unrolled: 2000]")
    ] = None,
    tol: Annotated[float | None, typer.Option(help="The stopping tolerance.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    start: Annotated[
        str | None, typer.Option(help="Unrolled only: fine-tune this file, or `shipped`.")
    ] = None,
    device: Annotated[str | None, typer.Option(hidden=True)] = None,
    targets: Annotated[
        Path | None,
        typer.Option(
            help="Unrolled only: a file, or a folder of files by the same names, with each noisy "
            "image's clean version or a second noisy frame of it."
        ),
    ] = None,
    assume_clean: Annotated[
        bool, typer.Option("--assume-clean", help="Unrolled only: train on images that look noisy.")
    ] = False,
    channel_axis: ChannelAxis = None,
    axes: Axes = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
) -> None:
    """Learn filters, or a denoiser. Run it again after an interruption to resume."""
    from cdlace.cli.learn import parse_size, train
    from cdlace.threads import use_threads

    options = {
        "n_filters": n_filters,
        "filter_size": parse_size(filter_size, ndim),
        "alpha": alpha,
        "tol": tol,
    }
    others = {
        "solver": solver,
        "max_iter": max_iter,
        "seed": seed,
        "start": start,
        "device": device,
        "relative_alpha": relative_alpha,
        "init": init,
        "batch_size": batch_size,
    }
    given = {name: value for name, value in (options | others).items() if value is not None}
    switches = {"assume_clean": assume_clean, "multichannel": multichannel, "positive": positive}
    switches |= {"positive_filters": positive_filters, "zero_mean": zero_mean, "rank_one": rank_one}
    given |= {name: True for name, is_on in switches.items() if is_on}
    with use_threads(threads):
        raise typer.Exit(
            train(images, targets, output, model, given, axes, channel_axis, overwrite)
        )


@app.command()
def show(
    file: Annotated[
        str, typer.Argument(help="A file from `cdlace learn`, or cdl-ace, cdl or wavelet.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="[default: FILE with the suffix .png]")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Describe a dictionary, and draw its filters and training curve."""
    from cdlace.cli.show import show_file

    show_file(file, output or Path(file).with_suffix(".png"), overwrite)


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def reproduce(context: typer.Context) -> None:
    """Run the papers' workflow in the current folder. Arguments go to Snakemake.

    For example: cdlace reproduce --cores 8 --config study=quick
    """
    import subprocess

    package = Path(__file__).parents[1]
    # A wheel carries the workflow; an editable install finds it in the checkout.
    folder = package / "_workflow" if (package / "_workflow").is_dir() else package.parents[1]
    command = [sys.executable, "-m", "snakemake", "-s", str(folder / "Snakefile"), "--cores", "all"]
    raise typer.Exit(subprocess.call([*command, *context.args]))


def main() -> None:
    # Unwinding on SIGTERM, as on Ctrl-C, removes any half-written file.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    collect_rarely()
    try:
        app()
    except (ValueError, OSError, MemoryError) as error:
        say(f"error: {describe(error)}")
        sys.exit(1)
