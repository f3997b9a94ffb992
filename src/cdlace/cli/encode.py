"""`cdlace encode`."""

from pathlib import Path
from typing import Any

from cdlace import shipped
from cdlace.api.encode import encode
from cdlace.api.signal_files import Reader
from cdlace.cli.files import Inputs, Outputs
from cdlace.cli.messages import printable, progress_bar
from cdlace.images.training import grey_image
from cdlace.io.folders import FORMATS, suffix_of


def encode_files(
    paths: list[Path],
    dictionary: str,
    output: Path,
    options: dict[str, Any],
    axes: str | None,
    channel_axis: int | None,
    overwrite: bool,
) -> int:
    """Code every signal among `paths`, and return the exit status."""
    filters = shipped.as_dictionary(dictionary)
    channels = filters.filters.shape[1] if filters.multichannel else None
    read = Reader(filters.support, filters.multichannel, axes, channel_axis, channels)
    is_file = output.suffix == ".npz" and not output.is_dir()
    if suffix_of(output) in FORMATS or (is_file and (len(paths) > 1 or paths[0].is_dir())):
        raise ValueError(
            f"the codes of one file go in an .npz, and of several in a folder, not {output}"
        )
    inputs, outputs = Inputs(paths), Outputs(overwrite)
    for path in inputs.files:
        with inputs.handling(path), progress_bar():
            signals = read(path)
            for number, signal in enumerate(signals, 1):
                target = output if is_file else output / f"{path.name}.npz"
                target = target.with_suffix(f".{number}.npz") if len(signals) > 1 else target
                outputs.claim(target, [Path(dictionary)])
                if not channels and len(filters.support) == 2:
                    signal = signal[..., 0] if signal.shape[2] == 1 else grey_image(signal, -1)
                codes = encode(signal, filters, channel_axis=channels and -1, **options)
                codes.save(target)
                found = f"{codes.nnz:,} codes at alpha {codes.alpha:.4g}"
                print(printable(f"{path} -> {target}: {found}, objective {codes.objective:.6g}"))
    return inputs.status
