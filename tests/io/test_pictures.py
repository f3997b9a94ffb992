import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps, PngImagePlugin
from support import denoise_file

from cdlace.io.formats.picture import Picture
from cdlace.io.pictures import open_picture, write_picture
from cdlace.series import Series


def read_frames(path):
    with open_picture(path) as picture:
        return [frame for _, frame in picture.frames()]


def picture_of(pages):
    return Picture([Series.of(np.stack(pages), "TYXS")]) if pages[1:] else Picture.of(pages[0])


def pixels(channels, dtype="u1"):
    return (
        np.random.default_rng(0)
        .integers(0, 256 if dtype == "u1" else 65536, (9, 12, channels))
        .astype(dtype)
    )


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize(
    ("suffix", "dtype"),
    [(".png", "u1"), (".PNG", "u2"), (".tif", "u2"), (".tiff", "f4"), (".NPY", "f8")],
)
def test_depth_and_alpha_survive_and_another_reader_agrees(tmp_path, suffix, dtype, channels):
    path, page = tmp_path / f"é a{suffix}", pixels(channels, dtype)
    write_picture(path, Picture.of(page))
    assert_array_equal(read_frames(path)[0], page, strict=True)
    other = np.load(path) if suffix == ".NPY" else imagecodecs.imread(path)
    assert_array_equal(np.atleast_3d(other), page)


@pytest.mark.parametrize("suffix", [".png", ".bmp", ".gif", ".tif"])
def test_a_palette_gives_its_colours_and_not_its_indices(tmp_path, suffix):
    indices, path = pixels(1)[..., 0], tmp_path / f"palette{suffix}"
    for palette in (
        np.repeat(np.arange(256)[::-1, None], 3, 1),
        np.arange(768).reshape(-1, 3) % 251,
    ):
        image = Image.fromarray(indices).convert("P")
        image.putpalette(palette.astype("u1").tobytes())
        image.save(path)
        is_grey = palette[1, 0] == palette[1, 1]
        assert_array_equal(read_frames(path)[0], palette[indices][..., : 1 if is_grey else 3])


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_a_rotated_photo_is_read_upright(tmp_path, suffix, orientation):
    path, exif = tmp_path / f"photo{suffix}", Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(pixels(3)).save(path, exif=exif)
    with Image.open(path) as image:
        assert_array_equal(read_frames(path)[0], ImageOps.exif_transpose(image))


def test_metadata_is_kept_or_named(tmp_path):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[0x0132], exif[0x0112] = "2020:01:01 10:00:00", 6
    text.add_text("Title", "é")
    Image.fromarray(pixels(3)).save(tmp_path / "a.png", exif=exif, pnginfo=text, dpi=(254, 254))
    assert denoise_file(tmp_path / "a.png", tmp_path / "b.jpg", 0) == ["text"]
    with open_picture(tmp_path / "a.png") as picture:
        deep = Picture(Picture.of(pixels(3, "u2")).series, picture.metadata)
    assert write_picture(tmp_path / "b.png", deep) == []
    for name in ("b.jpg", "b.png"):
        with Image.open(tmp_path / name) as image:
            assert dict(image.getexif()) == {0x0132: "2020:01:01 10:00:00", 0x0112: 1}
            assert image.info["dpi"] == (254, 254)
    assert_array_equal(read_frames(tmp_path / "b.png")[0], pixels(3, "u2"))


def test_planar_and_inverted_tiffs_show_what_a_viewer_shows(tmp_path):
    path = tmp_path / "image.tif"
    tifffile.imwrite(
        path, np.moveaxis(pixels(3), -1, 0), photometric="rgb", planarconfig="separate"
    )
    assert_array_equal(read_frames(path)[0], pixels(3))
    tifffile.imwrite(path, pixels(1)[..., 0], photometric="miniswhite")
    assert_array_equal(read_frames(path)[0], 255 - pixels(1))


@pytest.mark.parametrize(
    ("name", "pages", "lost"),
    [
        ("a.jpg", [pixels(4)], "alpha"),
        ("a.bmp", [pixels(1, "u2")], "uint16"),
        ("a.gif", [pixels(3)], "256 colours"),
        ("a.png", [pixels(1)] * 2, "2 pages"),
    ],
)
def test_a_format_that_would_lose_something_is_refused(tmp_path, name, pages, lost):
    with pytest.raises(ValueError, match=lost):
        write_picture(tmp_path / name, picture_of(pages))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp", ".npy"])
@pytest.mark.parametrize("share", [0, 0.1, 0.8])
def test_a_truncated_file_is_an_error(tmp_path, suffix, share):
    path = tmp_path / f"cut{suffix}"
    write_picture(path, Picture.of(np.tile(pixels(3), (5, 5, 1))))
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match=r"\w+"):
        read_frames(path)


def test_a_stack_cut_between_pages_does_not_pass_for_a_shorter_one(tmp_path):
    path, page = tmp_path / "stack.tif", Image.fromarray(pixels(3))
    page.save(path, save_all=True, append_images=[page] * 3)
    with tifffile.TiffFile(path) as file:
        third = file.pages[2].offset
    path.write_bytes(path.read_bytes()[:third])
    with pytest.raises(ValueError, match="truncated"):
        read_frames(path)


@pytest.mark.parametrize("side", [13_000, 100_000])
def test_a_huge_header_is_refused_before_decoding(tmp_path, side):
    write_picture(tmp_path / "huge.png", Picture.of(pixels(1)))
    content = bytearray((tmp_path / "huge.png").read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "huge.png").write_bytes(content)
    tifffile.imwrite(tmp_path / "huge.tif", pixels(1)[..., 0], metadata=None)
    with tifffile.TiffFile(tmp_path / "huge.tif", mode="r+b") as file:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            file.pages[0].tags[tag].overwrite(side)
    with (tmp_path / "huge.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "|u1", "fortran_order": False, "shape": (side, side)}
        )
    for suffix in ("png", "tif", "npy"):
        with pytest.raises(ValueError, match="limit of 150,000,000"):
            read_frames(tmp_path / f"huge.{suffix}")
