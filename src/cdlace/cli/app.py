"""The `cdlace` command. Each subcommand imports its work late, so that `--help` is quick."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from cdlace.cli.messages import describe, say
from cdlace.denoisers.registry import DEFAULT_METHOD, METHODS

app = typer.Typer(
    help="Convolutional dictionary learning (CDL), its variant with adaptive contrast enhancement "
    "(CDL-ACE), and image denoising.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Images = Annotated[list[Path], typer.Argument(help="Image files, or folders of them.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")]
Threads = Annotated[int | None, typer.Option(min=1, help="[default: all cores]")]
ChannelAxis = Annotated[int | None, typer.Option(help="The colour axis of .npy arrays.")]
Axes = Annotated[
    str | None,
    typer.Option(help="The axes of .npy stacks, such as TCYX; S stands for colours."),
]
_ADVISED = "\n".join(
    f"  {n:<10}{m.summary}:\n{'':12}{m.advice}" for n, m in METHODS.items() if m.advice
)
_OTHERS = "\n".join(f"  {n:<20}{m.summary}" for n, m in METHODS.items() if not m.advice)
_ACRONYMS = "CDL is convolutional dictionary learning; ACE is adaptive contrast enhancement."


@app.command(epilog=f"\b\nMethods:\n{_ADVISED}\n\n\b\nFor comparisons:\n{_OTHERS}\n\n{_ACRONYMS}")
def denoise(
    images: Images,
    output: Annotated[
        str, typer.Option("--output", "-o", help="A file, or a folder for several images.")
    ],
    sigma: Annotated[
        str | None,
        typer.Option(
            help="The standard deviation of white noise in the image's own units: 25 in an 8-bit "
            "file is 6425 in a 16-bit one, and 0.098 in floats on [0, 1]. Also one for each "
            "channel (8,10,15), or an image file with a map of it.  [default: estimated]"
        ),
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(help=f"See below.  [default: the dictionary's, or {DEFAULT_METHOD}]"),
    ] = None,
    dictionary: Annotated[str | None, typer.Option(help="A file from `cdlace learn`.")] = None,
    tol: Annotated[float | None, typer.Option(help="An iterative method's tolerance.")] = None,
    max_iter: Annotated[int | None, typer.Option(help="Its most iterations.")] = None,
    reference: Annotated[
        Path | None,
        typer.Option(
            help="The clean image, or a folder of them by the same names. Prints the peak "
            "signal-to-noise ratio (PSNR) and the structural similarity (SSIM)."
        ),
    ] = None,
    compare: Annotated[
        Path | None, typer.Option(help="Save a side-by-side picture to this file or folder.")
    ] = None,
    dtype: Annotated[
        str | None,
        typer.Option(help="Such as float32.  [default: the input's, unless that would lose flux]"),
    ] = None,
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


@app.command(epilog=_ACRONYMS)
def learn(
    images: Images,
    output: Annotated[Path, typer.Option("--output", "-o", help="The .npz file to write.")],
    model: Annotated[
        str, typer.Option(help="cdl-ace, cdl, or unrolled (needs torch).")
    ] = "cdl-ace",
    n_filters: Annotated[int | None, typer.Option(help="[default: 100; unrolled: 96]")] = None,
    filter_size: Annotated[int | None, typer.Option(help="[default: 11]")] = None,
    alpha: Annotated[
        float | None, typer.Option(help="The weight of sparsity.  [default: the paper's]")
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
    device: Annotated[str | None, typer.Option(help="Unrolled only: cpu or cuda.")] = None,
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
    from cdlace.cli.learn import train
    from cdlace.threads import use_threads

    options = {"n_filters": n_filters, "filter_size": filter_size, "alpha": alpha, "tol": tol}
    others = {
        "solver": solver,
        "max_iter": max_iter,
        "seed": seed,
        "start": start,
        "device": device,
    }
    given = {name: value for name, value in (options | others).items() if value is not None}
    given |= {"assume_clean": True} if assume_clean else {}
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
    try:
        app()
    except (ValueError, OSError, MemoryError) as error:
        say(f"error: {describe(error)}")
        sys.exit(1)
