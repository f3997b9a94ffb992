"""TIFF, ImageJ's and OME's included, through tifffile."""

import logging
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from cdlace.arrays import Array
from cdlace.io.formats.picture import Content, Picture, check_size, grey_if_it_is, plain_shape
from cdlace.io.formats.tiff_pages import Pages, rewrite
from cdlace.series import Index, Series

# The tags that say how pixels are stored, which a new file has its own of, and those named below.
_OWN_TAGS = {
    *range(254, 267),
    270,
    273,
    274,
    *range(277, 285),
    296,
    297,
    305,
    317,
    *range(320, 326),
}
_OWN_TAGS |= {330, *range(338, 342), 347, *range(529, 533), 700, 32997, 32998, 34675, 50838, 50839}
_IMAGEJ_OWN = ("ImageJ", "images", "channels", "slices", "frames", "hyperstack")
_OME_TYPES = {"float32": "float", "float64": "double"}
_HELD = {"colour profile", "resolution", "XMP", "TIFF tags", "ImageJ metadata", "OME metadata"}
_HELD |= {"description", "premultiplied alpha"}
_BIG = 2**32 - 2**26  # bytes that need BigTIFF


@contextmanager
def _errors_raised() -> Iterator[None]:
    """tifffile only logs a broken chain of pages, and goes on with those that it has."""
    logger, records = logging.getLogger("tifffile"), list[logging.LogRecord]()

    def keep(record: logging.LogRecord) -> bool:
        records.append(record)
        return False

    logger.addFilter(keep)
    try:
        yield
    finally:
        logger.removeFilter(keep)
    if errors := [record for record in records if record.levelno >= logging.ERROR]:
        raise ValueError(f"it is truncated or damaged: {errors[0].getMessage()}")


def _series(pages: Pages) -> Series:
    first: Any = pages.source.keyframe
    is_jpeg_colour = (
        first.photometric == PHOTOMETRIC.YCBCR and first.compression == COMPRESSION.JPEG
    )
    if first.photometric > PHOTOMETRIC.PALETTE and not is_jpeg_colour:
        name = getattr(first.photometric, "name", "unknown").replace("SEPARATED", "CMYK")
        raise ValueError(f"its colours are {name}; save it as RGB or grey")
    extras = enumerate(first.extrasamples, first.samplesperpixel - len(first.extrasamples))
    no_data = first.tags.valueof("GDAL_NODATA")
    series = Series(
        pages.shape,
        pages.axes,
        first.dtype,
        pages.lead,
        pages.read,
        is_colour=first.photometric == PHOTOMETRIC.RGB or is_jpeg_colour,
        alpha=tuple(at for at, kind in extras if kind != EXTRASAMPLE.UNSPECIFIED),
        no_data=None if no_data is None else first.nodata,
    )
    check_size(series.size("Y") * series.size("X"))
    if first.photometric != PHOTOMETRIC.PALETTE:
        return series
    table = first.colormap.T
    if table.max() < 256 or not (table % 257).any() or not (table % 256).any():
        table = (table >> 8 * int(table.max() > 255)).astype(np.uint8)  # 8 bits, however stored
    table = grey_if_it_is(table)

    def colours(index: Index) -> Array:
        return table[pages.read(index).astype(int)]

    shape, axes = (*series.shape, table.shape[1]), series.axes + "S"
    return Series(shape, axes, table.dtype, series.lead, colours, is_colour=shape[-1] == 3)


def _metadata(file: tifffile.TiffFile) -> dict[str, Any]:
    first: Any = file.pages.first
    others = [tag for tag in first.tags if tag.code not in _OWN_TAGS]
    nested = {tag.code for tag in others if isinstance(tag.value, dict)}
    imagej = {k: v for k, v in (file.imagej_metadata or {}).items() if k not in _IMAGEJ_OWN}
    is_plain = not (file.is_imagej or file.is_ome or file.is_shaped)
    has_unit = first.resolutionunit > 1 and "XResolution" in first.tags
    found = {
        "colour profile": first.iccprofile,
        "resolution": has_unit and first.get_resolution(tifffile.RESUNIT.INCH),
        "XMP": first.tags.valueof("XMP"),
        "TIFF tags": [tag.astuple() for tag in others if tag.code not in nested],
        "EXIF or maker's tags": nested,
        "ImageJ metadata": file.is_imagej and (imagej, first.resolution),
        "OME metadata": file.ome_metadata,
        "description": is_plain and first.description,
        "premultiplied alpha": EXTRASAMPLE.ASSOCALPHA in first.extrasamples,
        "previews": any(s.keyframe.is_reduced or len(s.levels) > 1 for s in file.series),
        "white-is-zero": first.photometric == PHOTOMETRIC.MINISWHITE and first.dtype.kind in "if",
    }
    return {name: value for name, value in found.items() if value}


@contextmanager
def opened(path: Path, **_: Any) -> Iterator[Picture]:
    with _errors_raised():
        file = tifffile.TiffFile(path, _multifile=False)
    with file:
        with _errors_raised():
            if not len(file.pages):
                raise ValueError("it is a TIFF file with no readable page")
            full = [one for one in file.series if not one.keyframe.is_reduced] or file.series
            pages = [Pages(one) for one in full]
            series, metadata = list(map(_series, pages)), _metadata(file)
        has_palette = any(one.keyframe.photometric == PHOTOMETRIC.PALETTE for one in full)
        orientation = int(full[0].keyframe.tags.valueof("Orientation", 1))
        again = None if has_palette else partial(rewrite, path, pages)
        yield Picture(series, metadata, orientation, again, __name__)


def unheld(path: Path, picture: Picture, dtype: np.dtype[Any]) -> str | None:
    return None


def _description(picture: Picture, dtype: np.dtype[Any], axes: str) -> dict[str, Any]:
    metadata = picture.metadata
    if "OME metadata" in metadata:
        kind = f'Type="{_OME_TYPES.get(dtype.name, dtype.name)}"'
        xml = re.sub(r'(<Pixels[^>]*\s)Type="\w+"', rf"\1{kind}", metadata["OME metadata"])
        return {
            "description": re.sub(r'\sSignificantBits="\d+"', "", xml).encode(),
            "metadata": None,
        }
    if "ImageJ metadata" in metadata:
        fields, resolution = metadata["ImageJ metadata"]
        return {"metadata": fields | {"axes": axes.replace("I", "Z")}, "resolution": resolution}
    return {"description": metadata.get("description"), "metadata": {"axes": axes}}


def write(path: Path, picture: Picture, contents: Sequence[Content]) -> set[str]:
    """A new file, for pixels that come from another format or have another type."""
    metadata, frames = picture.metadata, picture.frames(contents)
    pairs = list(zip(picture.series, contents, strict=True))
    size = sum(math.prod(series.shape) * content.dtype.itemsize for series, content in pairs)
    tags = list(metadata.get("TIFF tags", ()))
    tags += [(700, "B", len(metadata["XMP"]), metadata["XMP"], True)] if "XMP" in metadata else []
    alpha = "assocalpha" if "premultiplied alpha" in metadata else "unassalpha"
    is_imagej = "ImageJ metadata" in metadata
    with tifffile.TiffWriter(
        path, bigtiff=size > _BIG and not is_imagej, imagej=is_imagej, ome=False
    ) as file:
        for number, (series, content) in enumerate(pairs):
            (shape, axes), count = plain_shape(picture, series), series.size("S")
            is_colour = count in (3, 4) if series.is_colour is None else series.is_colour
            extras = range(3 if is_colour else 1, count)
            options: dict[str, Any] = {
                "iccprofile": metadata.get("colour profile"),
                "extratags": tags,
            }
            options |= {"resolution": metadata.get("resolution")} | _description(
                picture, content.dtype, axes
            )
            options |= {"description": None} if number else {}
            file.write(
                (np.ascontiguousarray(next(frames)[1]) for _ in range(series.frame_count)),
                shape=shape,
                dtype=content.dtype,
                photometric="rgb" if is_colour else "minisblack",
                planarconfig="contig" if count > 1 else None,
                extrasamples=[alpha if at in series.alpha else "unspecified" for at in extras],
                **options,
            )
    return _HELD
