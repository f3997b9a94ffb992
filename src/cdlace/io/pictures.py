"""Reading and writing image files without losing depth, alpha, orientation or pages."""

import logging
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from cdlace.arrays import Array
from cdlace.io.folders import IMAGE_SUFFIXES
from cdlace.io.storage import atomic
from cdlace.validation import channels_last, check_values

MAX_PIXELS = 150_000_000  # in one file, over all its pages
_TIFF = (".tif", ".tiff")
# What each EXIF orientation needs to stand upright: transpose, then step through rows and columns.
_UPRIGHT = {2: (0, 1, -1), 3: (0, -1, -1), 4: (0, -1, 1), 5: (1, 1, 1)}
_UPRIGHT |= {6: (1, 1, -1), 7: (1, -1, -1), 8: (1, -1, 1)}
_LOSSLESS_MODES = ("L", "LA", "RGB", "RGBA", "I;16", "I;16B", "I", "F")


@dataclass
class Picture:
    """A file's upright pages, each (rows, columns, channels), and how to write it back."""

    pages: list[Array]
    channel_axis: int | None = None  # of the array in an .npy file
    stack_shape: tuple[int, ...] = ()  # the axes before the rows in a TIFF stack
    stack_axes: str = ""
    icc_profile: bytes | None = field(default=None, repr=False)
    dpi: tuple[float, float] | None = None


def read_picture(path: Path, channel_axis: int | None = None) -> Picture:
    """Read any supported file. A failure, or a NaN, is a ValueError that gives the cause."""
    picture = _decode(path, channel_axis)
    for number, page in enumerate(picture.pages, 1):
        name = f"page {number}" if len(picture.pages) > 1 else "the image"
        check_values(page[..., 0] if page.shape[2] == 1 else page, name)
    return picture


def _decode(path: Path, channel_axis: int | None) -> Picture:
    try:
        if path.suffix.lower() == ".npy":
            return Picture([channels_last(_read_array(path), channel_axis)], channel_axis)
        if path.suffix.lower() not in _TIFF:
            return _read_with_pillow(path)
        with _tiff_errors_raised():
            return _read_tiff(path)
    except Image.UnidentifiedImageError as error:
        raise ValueError("not an image, or its header is damaged") from error
    except Image.DecompressionBombError as error:
        raise ValueError(f"it claims more than the limit of {MAX_PIXELS:,} pixels") from error
    except ValueError:
        raise
    except Exception as error:  # each decoder has its own exceptions for a damaged file
        raise ValueError(f"cannot be read: {error}") from error


def _check_size(pixels: int) -> None:
    if pixels > MAX_PIXELS:
        raise ValueError(f"it claims {pixels:,} pixels, more than the limit of {MAX_PIXELS:,}")


def _read_array(path: Path) -> Array:
    npy = np.lib.format
    with path.open("rb") as file:
        is_first_version = npy.read_magic(file) == (1, 0)
        shape = (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(
            file
        )[0]
    colours = min(shape) if len(shape) == 3 and 0 < min(shape) <= 4 else 1
    _check_size(math.prod(shape) // colours)
    return np.load(path)


def _upright(page: Array, orientation: int | None) -> Array:
    transpose, down, across = _UPRIGHT.get(orientation or 1, (0, 1, 1))
    page = np.atleast_3d(page)
    return (page.swapaxes(0, 1) if transpose else page)[::down, ::across]


def _from_palette(colours: Array) -> Array:
    """A palette of greys stands for a grey picture."""
    is_grey = (colours[..., :3] == colours[..., :1]).all()
    return colours[..., [0, *range(3, colours.shape[-1])]] if is_grey else colours


def _read_with_pillow(path: Path) -> Picture:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # MAX_PIXELS is the limit
        image = Image.open(path)
    with image:
        _check_size(image.width * image.height)
        # A phone's JPEG often carries a preview or a depth map as a second frame.
        if getattr(image, "is_animated", False) and image.format != "MPO":
            raise ValueError("it is animated; save its frames as a TIFF stack or as separate files")
        profile = image.info.get("icc_profile")
        if image.format == "PNG" and ";16" in str(image.tile[0].args):
            from imagecodecs import png_decode  # Pillow would cut 16-bit colour to 8 bits

            pixels = png_decode(path.read_bytes())
        elif image.mode in _LOSSLESS_MODES and "transparency" not in image.info:
            pixels = np.asarray(image)
        else:
            mode = "RGBA" if image.has_transparency_data else "RGB"
            pixels = _from_palette(np.asarray(image.convert(mode)))
            profile = profile if image.mode in ("P", "RGB") and pixels.shape[2] > 2 else None
        page = _upright(pixels, image.getexif().get(ExifTags.Base.Orientation))
        return Picture([page], icc_profile=profile, dpi=image.info.get("dpi"))


@contextmanager
def _tiff_errors_raised() -> Iterator[None]:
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


def _read_tiff(path: Path) -> Picture:
    import tifffile

    kinds, picture = tifffile.PHOTOMETRIC, Picture([])
    with tifffile.TiffFile(path) as file:
        sizes = [dict(zip(series.axes, series.shape, strict=True)) for series in file.series]
        _check_size(sum(s.size // n.get("S", 1) for s, n in zip(file.series, sizes, strict=True)))
        if not sizes:
            raise ValueError("it is a TIFF file with no readable page")
        for series in file.series:
            first: Any = series.keyframe
            pixels, axes = series.asarray(), series.axes
            pixels = np.moveaxis(pixels, axes.index("S"), -1) if "S" in axes else pixels[..., None]
            if pixels.dtype == bool:
                pixels = pixels * np.uint8(255)
            if first.photometric == kinds.PALETTE:
                colours = (first.colormap.T >> 8 * int(first.colormap.max() > 255)).astype(np.uint8)
                pixels = _from_palette(colours)[pixels[..., 0]]
            elif first.photometric == kinds.MINISWHITE and pixels.dtype.kind == "u":
                pixels = ~pixels
            elif first.photometric not in (kinds.MINISBLACK, kinds.RGB) and first.compression != 7:
                raise ValueError(
                    f"its colours are {first.photometric.name}; save it as RGB or grey"
                )
            pages = pixels.reshape(-1, *pixels.shape[-3:])
            picture.pages += [_upright(page, first.tags.valueof("Orientation")) for page in pages]
            picture.icc_profile = first.iccprofile
            if first.resolutionunit > 1:
                picture.dpi = first.get_resolution(tifffile.RESUNIT.INCH)
        if len(sizes) == 1:
            picture.stack_shape, picture.stack_axes = pixels.shape[:-3], axes.replace("S", "")[:-2]
    return picture


def check_writable(path: Path, picture: Picture) -> None:
    """Refuse a format that would lose some of `picture`."""
    suffix, page = path.suffix.lower(), picture.pages[0]
    if suffix not in IMAGE_SUFFIXES:
        raise ValueError(f"{path} must end in one of {' '.join(IMAGE_SUFFIXES)}")
    if suffix in _TIFF:
        return
    channels = {".png": (1, 2, 3, 4), ".webp": (1, 3, 4), ".gif": (1,)}.get(suffix, (1, 3))
    if len(picture.pages) > 1:
        lost = f"{len(picture.pages)} pages"
    elif suffix == ".npy":
        return
    elif page.dtype != np.uint8 and (suffix, page.dtype) != (".png", np.uint16):
        lost = f"{page.dtype} values"
    elif page.shape[2] not in channels:
        lost = f"{page.shape[2]} channels" if page.shape[2] not in (2, 4) else "the alpha channel"
    else:
        return
    raise ValueError(f"a {suffix} file cannot hold {lost}; write a .tif instead of {path.name}")


def write_picture(path: Path, picture: Picture) -> None:
    """Write in the format that the suffix names. The file appears whole or not at all."""
    check_writable(path, picture)
    suffix, page = path.suffix.lower(), picture.pages[0]
    plain = page[..., 0] if page.shape[2] == 1 else page
    with atomic(path) as partial:
        if suffix in _TIFF:
            _write_tiff(partial, picture)
        elif suffix == ".npy":
            axis = picture.channel_axis
            with partial.open("wb") as file:
                np.save(file, plain if axis is None else np.moveaxis(page, -1, axis))
        elif page.dtype == np.uint16 and plain.ndim == 3:
            from imagecodecs import png_encode

            partial.write_bytes(png_encode(np.ascontiguousarray(plain)))
        else:
            options: dict[str, Any] = {"icc_profile": picture.icc_profile, "dpi": picture.dpi}
            options = {name: value for name, value in options.items() if value}
            options |= {"quality": 95, "subsampling": 0, "lossless": True, "exact": True}
            Image.fromarray(plain).save(partial, compress_level=3, **options)


def _write_tiff(path: Path, picture: Picture) -> None:
    import tifffile

    stacks, axes = picture.pages, picture.stack_axes
    if math.prod(picture.stack_shape) > 1:
        stacks = [np.reshape(picture.pages, (*picture.stack_shape, *picture.pages[0].shape))]
    with tifffile.TiffWriter(path) as file:
        for stack in stacks:
            channels = stack.shape[-1]
            file.write(
                stack[..., 0] if channels == 1 else stack,
                photometric="rgb" if channels in (3, 4) else "minisblack",
                planarconfig=None if channels == 1 else "contig",
                extrasamples=["unassalpha"] if channels in (2, 4) else None,
                iccprofile=picture.icc_profile,
                resolution=picture.dpi,
                metadata={"axes": axes + "YX" + "S" * (channels > 1)} if stack.ndim > 3 else {},
            )
