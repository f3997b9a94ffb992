import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat, savemat
from support import ROOT, camera, unit_filters

import cdlace
from cdlace import Dictionary, HighPass, UnrolledDenoiser
from cdlace.io.storage import save_archive

FORMATS = ROOT / "tests/formats"


def test_a_file_carries_its_model_and_holds_no_pickle(tmp_path):
    highpass = HighPass(9, "axial")
    learned = cdlace.learn(camera(), n_filters=3, filter_size=4, max_iter=2, highpass=highpass)
    learned.save(tmp_path / "any name")
    loaded = Dictionary.load(tmp_path / "any name")
    assert (loaded.model, loaded.highpass, loaded.alpha) == ("cdl-ace", highpass, learned.alpha)
    for name, value in vars(learned).items():
        assert_array_equal(getattr(loaded, name), value)
    with np.load(tmp_path / "any name", allow_pickle=False) as archive:
        assert {archive[name].dtype.kind for name in archive} == {"U", "f", "i"}


def test_damaged_newer_and_foreign_files_are_named(tmp_path):
    path = tmp_path / "d.npz"
    path.write_bytes((FORMATS / "dictionary-v1.npz").read_bytes()[:-200])
    with pytest.raises(ValueError, match=r"d\.npz is damaged"):
        Dictionary.load(path)
    np.savez(path, filters=unit_filters(2, 3))
    with pytest.raises(ValueError, match="not a cdlace file"):
        Dictionary.load(path)
    save_archive(path, "dictionary", 3, {}, {})
    with pytest.raises(ValueError, match=r"version 3.*upgrade"):
        Dictionary.load(path)
    with pytest.raises(ValueError, match="unrolled denoiser, not a dictionary"):
        Dictionary.load(FORMATS / "unrolled-v1.npz")


def test_matlab_files_and_sporco_arrays_have_the_filters_last(tmp_path):
    filters, path = unit_filters(4, 3), tmp_path / "d.mat"
    Dictionary(filters).to_mat(path)
    assert_array_equal(loadmat(path)["D"][:, :, 1], filters[1])
    assert_array_equal(Dictionary.from_mat(path).filters, filters)
    assert_array_equal(
        Dictionary.from_sporco(loadmat(path)["D"][:, :, None, None]).filters, filters
    )
    savemat(path, {"d": np.ones((3, 3, 2)), "z": np.ones((3, 3, 2))})
    with pytest.raises(ValueError, match="variable="):
        Dictionary.from_mat(path)
    with pytest.warns(UserWarning, match="from_sporco"):
        Dictionary(np.ones((8, 8, 32)))


def test_version_1_files_open_whole(tmp_path):
    """The files in tests/formats were written by the release that introduced each version."""
    dictionary = Dictionary.load(FORMATS / "dictionary-v1.npz")
    assert (dictionary.model, dictionary.alpha, dictionary.highpass) == (
        "cdl-ace",
        0.1,
        HighPass(25),
    )
    assert (dictionary.filters.shape, len(dictionary.objective)) == ((3, 4, 4), 7)
    with np.load(FORMATS / "expected-v1.npz") as expected:
        denoised = UnrolledDenoiser.load(FORMATS / "unrolled-v1.npz")(expected["image"], 0.1)
        assert_allclose(denoised, expected["unrolled"], atol=1e-5)
        for solver in ("fast", "fbpgm"):
            saved, seen = shutil.copy(FORMATS / f"checkpoint-{solver}-v1.npz", tmp_path), []
            settings = {
                "n_filters": 3,
                "filter_size": 4,
                "alpha": 0.1,
                "max_iter": 6,
                "solver": solver,
            }
            resumed = cdlace.learn(
                expected["image"],
                checkpoint=saved,
                callback=lambda i, _, s=seen: s.append(i),
                **settings,
            )
            assert seen == [4, 5, 6]
            in_use = [0, 2] if solver == "fast" else [0, 1, 2]  # it resamples the other
            near = 5e-3 if solver == "fast" else 1e-3  # its steps are not version 1's
            assert_allclose(resumed.filters[in_use], expected[solver][in_use], atol=near)
