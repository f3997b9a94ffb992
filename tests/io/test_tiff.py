"""Denoising a TIFF touches its pixels and nothing else, whatever its layout."""

import tracemalloc

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as some
from numpy.testing import assert_array_equal
from PIL import Image
from support import as_uint8, camera, denoise_file, noisy

import cdlace
from cdlace.io.pictures import read_images

MOVED = ("StripOffsets", "StripByteCounts", "TileOffsets", "TileByteCounts")


def structure(path):
    with tifffile.TiffFile(path) as file:
        pages = [page.aspage() for page in file.pages]
        tags = [[(t.name, repr(t.value)) for t in p.tags if t.name not in MOVED] for p in pages]
        return tags, [(series.axes, series.shape, series.dtype) for series in file.series]


@some.composite
def layouts(draw):
    flavour = draw(some.sampled_from(["shaped", "imagej", "ome"]))
    frames = draw(some.sampled_from(["", "T", "C", "ZC", "TZC"]))
    samples = ["YX", "YXS"] + ["SYX"] * (flavour != "imagej") + ["YXC"] * (flavour == "shaped")
    inner = draw(some.sampled_from([s for s in samples if not ("C" in s and "C" in frames)]))
    is_colour = "S" in inner and (flavour != "shaped" or draw(some.booleans()))
    count = 3 if is_colour else draw(some.sampled_from([2, 4, 5] if "S" in inner else [1, 2]))
    sizes = {"Y": 20, "X": 33} | {axis: draw(some.integers(1, 2)) for axis in frames}
    shape = [sizes.get(axis, count) for axis in frames + inner]
    types = ["u1"] if flavour == "imagej" and is_colour else ["u1", "u2", "f4", "i2"]
    dtype = draw(some.sampled_from(types))
    options = {"imagej": flavour == "imagej", "ome": flavour == "ome"}
    options |= {"metadata": {"axes": frames + inner}, "byteorder": draw(some.sampled_from("<>"))}
    options["photometric"] = "rgb" if is_colour else "minisblack"
    options["planarconfig"] = {"YXS": "contig", "SYX": "separate"}.get(inner)
    options["compression"] = draw(some.sampled_from([None, "zlib", "lzw"]))
    options["predictor"] = bool(options["compression"]) and draw(some.booleans())
    if flavour != "imagej":
        options["bigtiff"] = draw(some.booleans())
        options |= draw(some.sampled_from([{}, {"tile": (16, 16)}, {"rowsperstrip": 7}]))
    options["extratags"] = [(33550, "d", 3, (30, 30, 0), True)]
    array = np.random.default_rng(0).normal(100, 20, shape).clip(0, 255).astype(dtype)
    return array, options


@settings(max_examples=60, derandomize=True, deadline=None)
@given(layouts())
def test_only_the_pixels_change(tmp_path_factory, layout):
    (array, options), folder = layout, tmp_path_factory.mktemp("tiff")
    source, result = folder / "in.tif", folder / "out.tif"
    tifffile.imwrite(source, array, **options)
    denoise_file(source, result, 0)
    assert result.read_bytes() == source.read_bytes()
    denoise_file(source, result, 20, "wiener")
    assert structure(result) == structure(source)
    axes, found = options["metadata"]["axes"], tifffile.imread(result).reshape(array.shape)
    if options["photometric"] != "rgb":
        expected = cdlace.denoise(array, 20, method="wiener", axes=axes.replace("S", "Q"))
        assert_array_equal(found, expected)
    assert found.std() < 0.7 * array.std()


def test_pages_of_mixed_sizes_keep_their_order_and_a_thumbnail_stays(tmp_path):
    pages = [as_uint8(noisy(camera(side))) for side in (40, 32, 40, 8)]
    with tifffile.TiffWriter(tmp_path / "in.tif") as file:
        for page in pages:
            file.write(page, metadata=None, subfiletype=int(len(page) == 8), compression="zlib")
    denoise_file(tmp_path / "in.tif", tmp_path / "out.tif", 25)
    with tifffile.TiffFile(tmp_path / "out.tif") as file:
        found = [page.asarray() for page in file.pages]
    for result, page in zip(found[:3], pages, strict=False):
        assert_array_equal(result, cdlace.denoise(page, 25))
    assert_array_equal(found[3], pages[3])


@pytest.mark.parametrize(
    "options",
    [{"photometric": "miniswhite"}, {"compression": "jpeg"}, {"compression": "packbits"}],
    ids=str,
)
@pytest.mark.parametrize("channels", [1, 3])
def test_another_reader_sees_the_denoised_picture(tmp_path, options, channels):
    image = as_uint8(noisy(np.dstack([camera()] * channels).squeeze()))
    if channels == 3 and "photometric" in options:
        options = {"extratags": [(274, "H", 1, 6, True)]}
    tifffile.imwrite(tmp_path / "in.tif", image, **options)
    denoise_file(tmp_path / "in.tif", tmp_path / "out.tif", 25)
    denoise_file(tmp_path / "in.tif", tmp_path / "out.png", 25)
    with Image.open(tmp_path / "out.tif") as one, Image.open(tmp_path / "out.png") as other:
        assert np.abs(np.asarray(one, float) - np.asarray(other)).mean() < 1.5
    assert (
        np.std(read_images(tmp_path / "out.tif")[0] * 1.0 - read_images(tmp_path / "in.tif")[0]) > 9
    )


def test_alpha_is_copied_only_where_it_is_declared(tmp_path):
    image = noisy(np.dstack([camera(32)] * 2)).astype("f4")
    for kind, is_copied in (("assocalpha", True), ("unspecified", False)):
        tifffile.imwrite(tmp_path / "in.tif", image, photometric="minisblack", extrasamples=[kind])
        denoise_file(tmp_path / "in.tif", tmp_path / "out.tif")
        assert (
            np.array_equal(tifffile.imread(tmp_path / "out.tif")[..., 1], image[..., 1])
            == is_copied
        )


def test_a_16_bit_palette_keeps_its_depth_and_cmyk_is_refused_by_name(tmp_path):
    table = np.random.default_rng(0).integers(65536, size=(3, 256)).astype("u2")
    indices = as_uint8(camera(16))
    tifffile.imwrite(tmp_path / "in.tif", indices, colormap=table)
    denoise_file(tmp_path / "in.tif", tmp_path / "out.tif", 0)
    assert_array_equal(tifffile.imread(tmp_path / "out.tif"), table.T[indices], strict=True)
    Image.new("CMYK", (16, 16)).save(tmp_path / "in.tif", compression="jpeg")
    with pytest.raises(ValueError, match="CMYK"):
        read_images(tmp_path / "in.tif")


@pytest.mark.parametrize("flavour", ["imagej", "ome"])
def test_low_counts_become_floats_and_keep_their_flux_and_calibration(tmp_path, flavour):
    counts = np.random.default_rng(0).poisson(0.8 * camera(96), (2, 2, 96, 96)).astype("u2")
    facts = {"axes": "ZCYX", "spacing" if flavour == "imagej" else "PhysicalSizeZ": 0.37}
    tifffile.imwrite(
        tmp_path / "in.tif", counts, resolution=(7, 7), metadata=facts, **{flavour: True}
    )
    assert denoise_file(tmp_path / "in.tif", tmp_path / "out.tif") == []
    with tifffile.TiffFile(tmp_path / "out.tif") as file:
        series, first = file.series[0], file.pages.first
        assert (series.kind, series.axes, series.dtype) == (flavour, "ZCYX", "f4")
        assert ("0.37" in first.description, first.resolution) == (True, (7, 7))
        assert series.asarray().sum() == pytest.approx(counts.sum(), rel=0.03)
        assert np.std(series.asarray() - 0.8 * camera(96)) < 0.3 * np.std(counts - 0.8 * camera(96))


def test_declared_no_data_comes_back(tmp_path):
    image = (1000 * noisy(camera())).astype("i2")
    image[10:30, :20] = -9999
    tifffile.imwrite(tmp_path / "in.tif", image, extratags=[(42113, "s", 0, "-9999", True)])
    denoise_file(tmp_path / "in.tif", tmp_path / "out.tif")
    found, known = tifffile.imread(tmp_path / "out.tif"), image != -9999
    assert_array_equal(found != -9999, known)
    assert np.std((found / 1000 - camera())[known]) < 0.05


@pytest.mark.parametrize("options", [{"compression": "zlib"}, {"imagej": True, "truncate": True}])
def test_a_long_stack_takes_no_more_memory_than_a_short_one(tmp_path, options):
    def peak(frames):
        stack = np.random.default_rng(0).integers(200, size=(frames, 128, 128)).astype("f4")
        tifffile.imwrite(tmp_path / "in.tif", stack, metadata={"axes": "TYX"}, **options)
        tracemalloc.start()
        denoise_file(tmp_path / "in.tif", tmp_path / "out.tif", 50, "wiener")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert tifffile.imread(tmp_path / "out.tif")[-1].std() < 0.7 * stack.std()
        return most

    peak(8)
    assert peak(160) < 1.3 * peak(10)
