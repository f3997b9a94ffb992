"""A TIFF series' pixels, read by blocks and written back into a copy of their file.

Patching a copy keeps what no writer would: every tag, preview and private structure, in its place.
"""

import io
import math
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import tifffile

from cdlace.arrays import Array
from cdlace.io.formats.picture import Content
from cdlace.series import Index


class Pages:
    """A block is the fewest consecutive pages that hold whole images."""

    def __init__(self, source: Any) -> None:
        self.source, first = source, source.keyframe
        self.shape, self.axes = tuple(source.shape), str(source.axes)
        if "Y" not in self.axes or "X" not in self.axes:
            raise ValueError(f"its axes are {self.axes}, and an image needs Y and X")
        self.lead = min(self.axes.index(axis) for axis in "YXS" if axis in self.axes)
        while self.lead and math.prod(self.shape[self.lead :]) < first.size:
            self.lead -= 1
        self.size = math.prod(self.shape[self.lead :])
        self.stored = np.dtype(source.parent.byteorder + first.dtype.char)
        self.top = 2**first.bitspersample - 1 if first.dtype.kind == "u" else None
        self.is_inverted = first.photometric == tifffile.PHOTOMETRIC.MINISWHITE and self.top
        if source.dataoffset is None and any(page is None for page in source.pages):
            raise ValueError("some of its pages are missing, or lie in other files")

    def _number(self, index: Index) -> int:
        return int(np.ravel_multi_index(index, self.shape[: self.lead])) if index else 0

    def _offset(self, index: Index) -> int:
        return self.source.dataoffset + self._number(index) * self.size * self.stored.itemsize

    def _pages(self, index: Index) -> list[Any]:
        count = self.size // self.source.keyframe.size
        return [self.source[self._number(index) * count + page] for page in range(count)]

    def read(self, index: Index) -> Array:
        if self.source.dataoffset is None:
            block = np.stack([page.asarray() for page in self._pages(index)])
        else:  # contiguous, and perhaps with one page's tags for all, as in ImageJ's large files
            handle = self.source.parent.filehandle
            block = handle.read_array(self.stored, self.size, self._offset(index))
        block = block.reshape(self.shape[self.lead :])
        return self.top - block if self.is_inverted else block

    def write(self, file: BinaryIO, index: Index, block: Array) -> None:
        if np.array_equal(block, self.read(index), equal_nan=block.dtype.kind == "f"):
            return
        block = block if self.top is None else block.clip(0, self.top)
        block = self.top - block if self.is_inverted else block
        if self.source.dataoffset is not None:
            file.seek(self._offset(index))
            file.write(np.ascontiguousarray(block, self.stored).data)
            return
        pages = self._pages(index)
        for page, pixels in zip(pages, block.reshape(len(pages), *pages[0].shape), strict=True):
            _replace_segments(file, page.aspage(), _encoded(page.keyframe, pixels))


def _encoded(page: Any, pixels: Array) -> list[bytes]:
    """The strips or tiles of `pixels`, as `page` stores its own."""
    options: dict[str, Any] = {
        "rowsperstrip": page.rowsperstrip or None,
        "tile": page.tile,
        "metadata": None,
    }
    options |= {name: getattr(page, name) for name in ("photometric", "compression", "predictor")}
    options |= {"planarconfig": page.planarconfig if page.samplesperpixel > 1 else None}
    options |= {"extrasamples": page.extrasamples, "volumetric": page.imagedepth > 1}
    if page.bitspersample != 8 * page.dtype.itemsize:
        options["bitspersample"] = page.bitspersample
    if page.compression == tifffile.COMPRESSION.JPEG:
        options["compressionargs"] = {"level": 95}
        if page.samplesperpixel == 3:
            options["compressionargs"]["outcolorspace"] = page.photometric.name
            options |= {"photometric": "rgb", "subsampling": page.subsampling or (1, 1)}
    if page.fillorder != 1:
        raise ValueError("its bits are stored in reverse order, which can't be written back")
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, pixels, byteorder=page.parent.byteorder, **options)
    buffer.seek(0)
    with tifffile.TiffFile(buffer) as file:
        places = zip(file.pages.first.dataoffsets, file.pages.first.databytecounts, strict=True)
        return [bytes(buffer.getbuffer()[start : start + length]) for start, length in places]


def _replace_segments(file: BinaryIO, page: Any, segments: list[bytes]) -> None:
    """Each replaces the old one if it fits, as it mostly does without noise, or is appended."""
    offsets = []
    for start, length, segment in zip(page.dataoffsets, page.databytecounts, segments, strict=True):
        fits = len(segment) <= length
        offsets.append(file.seek(start) if fits else file.seek(0, io.SEEK_END))
        file.write(segment.ljust(length * fits, b"\0"))
    kind = "Tile" if page.is_tiled else "Strip"
    file.seek(0)
    with tifffile.TiffFile(file, mode="r+", _multifile=False, is_ome=False) as copy:
        for name, values in (("Offsets", offsets), ("ByteCounts", list(map(len, segments)))):
            tag = tifffile.TiffTag.fromfile(copy, offset=page.tags[kind + name].offset)
            tag.overwrite(values, dtype="Q" if copy.is_bigtiff else "I")


def rewrite(
    original: Path, series: Sequence[Pages], path: Path, contents: Sequence[Content]
) -> None:
    shutil.copyfile(original, path)
    with path.open("r+b") as file:
        for pages, content in zip(series, contents, strict=True):
            indices = np.ndindex(pages.shape[: pages.lead])
            for index, block in zip(indices, content.blocks, strict=True):
                pages.write(file, index, block)
