"""FITS, through astropy. Each image extension is a series, and the rest is copied."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits

from cdlace.io.formats.packing import Packing, spooled
from cdlace.io.formats.picture import BOTTOM_UP, Content, Picture, plain_shape
from cdlace.series import Series

_TYPES = {8: "u1", 16: ">i2", 32: ">i4", 64: ">i8", -32: ">f4", -64: ">f8"}
_PACKING_KEYS = ("BSCALE", "BZERO", "BLANK")
# Extensions that by convention hold flags or uncertainties, which must not be smoothed.
_NOT_PICTURES = {"DQ", "MASK", "ERR", "ERROR", "UNCERT", "VAR", "VARIANCE", "IVAR", "WHT", "WEIGHT"}

_open = partial(fits.open, do_not_scale_image_data=True, lazy_load_hdus=False)


def _images(file: fits.HDUList) -> list[Any]:
    return [h for h in file if h.is_image and len(h.shape) > 1 and h.name not in _NOT_PICTURES]


def _packing(hdu: Any) -> Packing:
    header = hdu.header
    return Packing(
        np.dtype(_TYPES[header["BITPIX"]]), header.get("BSCALE", 1), header.get("BZERO", 0)
    )


def _series(hdu: Any) -> Series:
    blank = hdu.header.get("BLANK")
    return _packing(hdu).series(hdu.shape, lambda at: hdu.section[*at, :, :], blank)


@contextmanager
def opened(path: Path, **_: Any) -> Iterator[Picture]:
    with _open(path) as file:
        if not (series := list(map(_series, _images(file)))):
            raise ValueError("it is a FITS file with no image")
        yield Picture(series, {"FITS headers": path}, BOTTOM_UP, format=__name__)


def unheld(path: Path, picture: Picture, dtype: np.dtype[Any]) -> str | None:
    return "colour" if any(series.size("S") > 1 for series in picture.series) else None


def _refill(hdu: Any, no_data: float | None, content: Content) -> None:
    packing, cards = _packing(hdu), {k: hdu.header[k] for k in _PACKING_KEYS if k in hdu.header}
    if content.dtype == packing.dtype:
        hdu.data = spooled(hdu.shape, packing.stored, map(packing.packed, content.blocks))
        hdu.header.update(cards)  # astropy drops them with the old data
        return
    blocks = iter(content.blocks)
    if no_data is not None and content.dtype.kind == "f":
        blocks = (np.where(block == no_data, np.nan, block) for block in blocks)
    hdu.data = spooled(hdu.shape, content.dtype, blocks)
    hdu.header.remove("BLANK", ignore_missing=True)


def write(path: Path, picture: Picture, contents: Sequence[Content]) -> set[str]:
    pairs = list(zip(picture.series, contents, strict=True))
    if picture.format != __name__:
        frames, file = picture.frames(contents), fits.HDUList()
        for series, content in pairs:
            flipped = (next(frames)[1][::-1] for _ in range(series.frame_count))
            file.append(
                fits.ImageHDU(spooled(plain_shape(picture, series)[0], content.dtype, flipped))
            )
        file.writeto(path)
        return set()
    with _open(picture.metadata["FITS headers"]) as file:
        has_checksums = any("CHECKSUM" in hdu.header for hdu in file)
        for hdu, (series, content) in zip(_images(file), pairs, strict=True):
            _refill(hdu, series.no_data, content)
        file.writeto(path, "ignore", checksum=has_checksums)
    return {"FITS headers"}
