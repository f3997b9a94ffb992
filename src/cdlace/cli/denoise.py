"""`cdlace denoise`."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from cdlace.api.denoise import denoise_into
from cdlace.api.method import Choice
from cdlace.arrays import Array
from cdlace.cli.files import Inputs, check_output
from cdlace.cli.messages import printable, progress_bar
from cdlace.io.folders import IMAGE_SUFFIXES
from cdlace.io.pictures import Picture, check_writable, read_picture, write_picture


@dataclass
class Batch:
    method: Choice
    sigma: float | None
    output: Path
    reference: Path | None
    compare: Path | None
    channel_axis: int | None
    overwrite: bool
    _claimed: set[Path] = field(default_factory=set)

    def run(self, paths: list[Path]) -> int:
        """Denoise every image among `paths`, and return the exit status."""
        single = len(paths) == 1 and not paths[0].is_dir()
        for place in filter(None, (self.output, self.reference, self.compare)):
            if not single and not place.is_dir() and place.suffix.lower() in IMAGE_SUFFIXES:
                raise ValueError(f"{place} names one file, and several images need a folder")

        def locate(place: Path, name: str) -> Path:
            return place if single and place.suffix and not place.is_dir() else place / name

        inputs = Inputs(paths)
        for path in inputs.files:
            with inputs.handling(path):
                reference = self.reference and locate(self.reference, path.name)
                compare = self.compare and locate(self.compare, f"{path.name}.compare.png")
                self._denoise(path, locate(self.output, path.name), reference, compare)
        return inputs.status

    def _claim(self, path: Path) -> None:
        if path.resolve() in self._claimed:
            raise ValueError(f"{path} would be written twice in this run")
        check_output(path, self.overwrite)
        self._claimed.add(path.resolve())

    def _read_reference(self, path: Path, noisy: Picture) -> list[Array]:
        try:
            pages = read_picture(path, self.channel_axis).pages
        except ValueError as error:
            raise ValueError(f"its reference {path}: {error}") from error
        if [page.shape for page in pages] != [page.shape for page in noisy.pages]:
            raise ValueError(
                f"its shape is {noisy.pages[0].shape}, and that of {path} {pages[0].shape}"
            )
        return pages

    def _denoise(
        self, path: Path, output: Path, reference: Path | None, compare: Path | None
    ) -> None:
        for target in filter(None, (output, compare)):
            self._claim(target)
        noisy = read_picture(path, self.channel_axis)
        check_writable(output, noisy)
        clean = self._read_reference(reference, noisy) if reference else None
        result = replace(noisy, pages=[page.copy() for page in noisy.pages])
        sigmas: list[float] = []
        with progress_bar() as update:

            def advance(done: int, total: int) -> None:
                update(path.name, len(sigmas) * total + done, len(noisy.pages) * total)

            for source, page in zip(noisy.pages, result.pages, strict=True):
                sigmas.append(denoise_into(source, page, self.sigma, self.method, advance))
        write_picture(output, result)
        levels = " to ".join(dict.fromkeys(f"{level:.4g}" for level in (min(sigmas), max(sigmas))))
        line = f"{path} -> {output}: {self.method.name}, sigma {levels}"
        line += " (estimated)" if self.sigma is None else ""
        if clean or compare:
            from cdlace.cli import compare as comparing

            if clean:
                line += ", " + comparing.scores(noisy.pages, result.pages, clean)
            if compare:
                comparing.save_side_by_side(compare, noisy.pages, result.pages, clean)
        print(printable(line))
