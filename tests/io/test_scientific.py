"""FITS and NIfTI, checked with their own libraries."""

import nibabel
import numpy as np
import pytest
from astropy.io import fits
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from support import as_uint8, camera, denoise_file, noisy

import cdlace
from cdlace.io.pictures import read_images

CLEAN = camera(40, 56)
NOISY = noisy(CLEAN)


@pytest.mark.parametrize("kind", ["u2", "i4", "f4", "scaled", "compressed"])
def test_fits_keeps_its_headers_values_and_other_extensions(tmp_path, kind):
    values = np.stack([NOISY, NOISY[::-1]]) * 10_000 + 30_000
    image = fits.PrimaryHDU(values.astype(kind if len(kind) == 2 else "f8"))
    if kind == "scaled":
        image.scale("int16", bscale=0.5, bzero=35_000)
    if kind == "compressed":
        image = fits.CompImageHDU(values.astype("u2"))
    image.header["OBJECT"] = ("M 31", "the target")
    flags = fits.ImageHDU(np.eye(40, 56, dtype="i2"), name="DQ")
    table = fits.BinTableHDU.from_columns([fits.Column("a", "E", array=[1.5])])
    hdus = [fits.PrimaryHDU()] * (kind == "compressed") + [image, flags, table]
    fits.HDUList(hdus).writeto(tmp_path / "in.fits", checksum=True)
    before = fits.getdata(tmp_path / "in.fits")
    for sigma in (0, 1000):
        assert denoise_file(tmp_path / "in.fits", tmp_path / "out.fits", sigma) == []
        ignored = ["CHECKSUM", "DATASUM"]
        changes = fits.FITSDiff(
            tmp_path / "in.fits", tmp_path / "out.fits", ignore_keywords=ignored
        )
        assert changes.identical == (sigma == 0), changes.report()
        with fits.open(tmp_path / "out.fits", checksum=True) as file:
            assert_allclose(file[-3].data, cdlace.denoise(before, sigma, axes="TYX"), atol=0.51)
            assert (file[-3].data.dtype.name, file[-3].header["OBJECT"]) == (
                before.dtype.name,
                "M 31",
            )
            assert_array_equal(file["DQ"].data, flags.data)


def test_fits_blanks_stay_and_its_first_row_is_the_bottom_one(tmp_path):
    image = fits.PrimaryHDU(np.where(np.eye(40, 56), 0, as_uint8(NOISY).clip(1)))
    image.header["BLANK"] = 0
    image.writeto(tmp_path / "in.fits")
    denoise_file(tmp_path / "in.fits", tmp_path / "out.fits")
    stored = fits.getdata(tmp_path / "out.fits", do_not_scale_image_data=True)
    assert_array_equal(stored == 0, np.eye(40, 56) > 0)
    assert denoise_file(tmp_path / "in.fits", tmp_path / "out.png") == ["FITS headers"]
    assert_array_equal(Image.open(tmp_path / "out.png"), stored[::-1])
    denoise_file(tmp_path / "out.png", tmp_path / "back.fits", 0)
    assert_array_equal(fits.getdata(tmp_path / "back.fits"), stored)


@pytest.mark.parametrize(("name", "dtype"), [("a.nii", "f4"), ("a.nii.gz", "i2")])
def test_nifti_keeps_its_header_and_scaling(tmp_path, name, dtype):
    volume = np.stack([noisy(CLEAN, 0.1 + n / 1e3) for n in range(6)], -1).reshape(40, 56, 3, 2)
    image = nibabel.Nifti1Image(volume, np.diag([2, -1, 3, 1.0]), dtype=dtype)
    image.header["descrip"] = "T1"
    image.to_filename(tmp_path / name)
    before, result = nibabel.load(tmp_path / name), tmp_path / f"out-{name}"
    denoise_file(tmp_path / name, result, 0)
    assert_array_equal(nibabel.load(result).get_fdata(), before.get_fdata())
    denoise_file(tmp_path / name, result, 0.1)
    assert nibabel.load(result).header == before.header
    assert np.std(nibabel.load(result).get_fdata() - CLEAN[..., None, None]) < 0.05


@pytest.mark.parametrize(
    ("name", "kind"), [("IM0001", "DICOM"), ("a.ppm", "Netpbm"), ("a.jp2", "2000")]
)
def test_a_format_that_is_not_read_is_named(tmp_path, name, kind):
    (tmp_path / name).write_bytes(bytes(128) + b"DICM" * (kind == "DICOM"))
    with pytest.raises(ValueError, match=kind):
        read_images(tmp_path / name)
