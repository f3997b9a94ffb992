"""`cdlace denoise`, `cdlace deblur` and `cdlace inpaint`: from picture files to picture files."""

import os
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from cdlace.api.stream import Request, Stream
from cdlace.arrays import Array
from cdlace.cli.files import Inputs, Outputs
from cdlace.cli.messages import printable, progress_bar, say
from cdlace.denoisers.noise import Noise, pooled
from cdlace.io.folders import FORMATS, suffix_of
from cdlace.io.formats.picture import Content
from cdlace.io.pictures import check_suffix, open_picture, read_images, write_picture


def parse_sigma(text: str | None) -> Array | None:
    if text is not None and suffix_of(Path(text)) in FORMATS:
        with open_picture(Path(text)) as picture:
            return next(iter(picture.contents()[0].blocks))
    try:
        return None if text is None else np.array(text.split(","), float).squeeze()
    except ValueError:
        raise ValueError(
            f"--sigma must be a number, numbers between commas, or an image file, not {text!r}"
        ) from None


def _about_the_noise(found: list[Noise], is_estimated: bool) -> str:
    levels = [f"{noise.sigma:.4g}" for noise in found]
    if len(levels) > 4:
        levels = [f"{min(found).sigma:.4g} to {max(found).sigma:.4g}"]
    notes = ", ".join(["estimated"] * is_estimated + pooled(found).traits())
    return f"sigma {', '.join(dict.fromkeys(levels))}" + f" ({notes})" * bool(notes)


@dataclass
class Batch:
    request: Request
    output: str  # as typed, since a closing slash means a folder
    reference: Path | None
    compare: Path | None
    axes: str | None
    channel_axis: int | None
    overwrite: bool

    @cached_property
    def _outputs(self) -> Outputs:
        return Outputs(self.overwrite)

    def run(self, paths: list[Path]) -> int:
        """Denoise every image among `paths`, and return the exit status."""
        single, output = len(paths) == 1 and not paths[0].is_dir(), Path(self.output)
        folder = output if self.output.endswith(("/", os.sep)) else None
        for place in filter(None, (output, self.reference, self.compare)):
            if not (single or place.is_dir() or place is folder) and suffix_of(place) in FORMATS:
                raise ValueError(f"{place} names one file, and several images need a folder")

        def locate(place: Path, name: str) -> Path:
            is_file = single and place.suffix and not place.is_dir() and place is not folder
            return place if is_file else place / name

        inputs = Inputs(paths)
        for path in inputs.files:
            with inputs.handling(path):
                reference = self.reference and locate(self.reference, path.name)
                compare = self.compare and locate(self.compare, f"{path.name}.compare.png")
                self._denoise(path, locate(output, path.name), reference, compare)
        return inputs.status

    def _images(self, path: Path) -> list[Array]:
        return read_images(path, self.axes, self.channel_axis)

    def _reference(self, path: Path, noisy: list[Array]) -> list[Array]:
        try:
            pages = self._images(path)
        except ValueError as error:
            raise ValueError(f"its reference {path}: {error}") from error
        if [page.shape for page in pages] != [page.shape for page in noisy]:
            raise ValueError(f"its shape is {noisy[0].shape}, and that of {path} {pages[0].shape}")
        return pages

    def _denoise(
        self, path: Path, output: Path, reference: Path | None, compare: Path | None
    ) -> None:
        references = [reference] if reference else []
        self._outputs.claim(output, references)
        if compare:
            self._outputs.claim(compare, [path, *references])
        noisy = self._images(path) if reference or compare else []
        clean = self._reference(reference, noisy) if reference else None
        line = f"{path} -> {output}: {self.request.choice.name}, {self._write(path, output)}"
        if noisy:
            from cdlace.cli import compare as comparing

            denoised = self._images(output)
            if clean:
                line += ", " + comparing.scores(noisy, denoised, clean)
            if compare:
                comparing.save_side_by_side(compare, noisy, denoised, clean)
        print(printable(line))

    def _write(self, path: Path, output: Path) -> str:
        """Returns what was found and done."""
        with open_picture(path, self.axes, self.channel_axis) as picture, progress_bar() as update:
            check_suffix(output)
            request = self.request.as_stored(picture.orientation)
            streams = [Stream(series, request) for series in picture.series]
            contents = [Content(s.dtype, s.blocks(partial(update, path.name))) for s in streams]
            if self.request.dtype is None and any(stream.needs_floats for stream in streams):
                say(f"note: {path}: the result is in floats, as rounding so few counts loses flux")
            lost = write_picture(output, picture, contents)
        if lost:
            say(f"note: {output} does not hold the input's {', '.join(lost)}")
        found = [noise for stream in streams for noise in stream.noise()] or [Noise(0.0)]
        is_estimated = self.request.sigma is None
        if is_estimated and all(stream.is_idle for stream in streams):
            return "no noise found, so its pixels are unchanged"
        return _about_the_noise(found, is_estimated)
