"""NIfTI, through nibabel. The frames are the slices along its third axis."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from nibabel.arrayproxy import ArrayProxy
from nibabel.openers import ImageOpener

from cdlace.io.formats.packing import Packing, spooled
from cdlace.io.formats.picture import BOTTOM_UP, Content, Picture


def _packing(image: Any) -> Packing:
    return Packing(image.dataobj.dtype, float(image.dataobj.slope), float(image.dataobj.inter))


@contextmanager
def opened(path: Path, **_: Any) -> Iterator[Picture]:
    image: Any = nibabel.load(path)
    layout = (image.shape, image.dataobj.dtype, image.dataobj.offset)
    with ImageOpener(path) as file:
        # Without the slope, and with its axes reversed, since the file's first varies fastest.
        stored = ArrayProxy(file.fobj, layout, mmap=False)
        series = _packing(image).series(
            image.shape[::-1], lambda at: stored[:, :, *at[::-1]].T, None
        )
        yield Picture([series], {"NIfTI header": image}, BOTTOM_UP, format=__name__)


def unheld(path: Path, picture: Picture, dtype: np.dtype[Any]) -> str | None:
    return None if picture.format == __name__ else "a picture whose place in space is unknown"


def write(path: Path, picture: Picture, contents: Sequence[Content]) -> set[str]:
    original, (content,) = picture.metadata["NIfTI header"], contents
    packing = _packing(original)
    packing = packing if content.dtype == packing.dtype else Packing(content.dtype)
    data = spooled(original.shape[::-1], packing.stored, map(packing.packed, content.blocks))
    image = type(original)(data.T, None, original.header, dtype=packing.stored)
    image.header.set_slope_inter(packing.slope, packing.intercept)
    image.to_filename(path)
    return {"NIfTI header"}
