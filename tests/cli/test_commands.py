import gc
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageDraw
from scipy import ndimage, sparse
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from support import as_uint8, camera, noisy

import cdlace
from cdlace.cli.app import main

CLEAN, NOISY = as_uint8(camera()), as_uint8(noisy(camera()))
SMALL = ("--n-filters", "4", "--filter-size", "5")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs the command in a folder with photo.png, and gives its status, output and error lines."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(gc, "set_threshold", lambda *_: None)
    Image.fromarray(NOISY).save("photo.png")

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["cdlace", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        output, errors = capsys.readouterr()
        return (
            stop.value.code,
            output,
            [line for line in errors.splitlines() if line.startswith("error")],
        )

    return call


def read(path):
    with Image.open(path) as image:
        return np.asarray(image)


def test_denoise_needs_no_option_and_reports_sigma(run):
    status, output, _ = run("denoise", "photo.png", "-o", "clean.png")
    assert status == 0
    assert f"sigma {cdlace.estimate_sigma(NOISY):.4g} (estimated)" in output
    assert_array_equal(read("clean.png"), cdlace.denoise(NOISY))
    assert np.std(read("clean.png") - CLEAN.astype(float)) < 12


def test_reference_scores_and_the_side_by_side_picture(run):
    Image.fromarray(CLEAN * np.uint16(257)).save("truth.png")
    _, output, _ = run(
        "denoise",
        "photo.png",
        "-o",
        "out.png",
        "--sigma",
        "25",
        "--reference",
        "truth.png",
        "--compare",
        "both.png",
    )
    assert f"PSNR {peak_signal_noise_ratio(CLEAN, read('out.png')):.2f} dB" in output
    assert f"SSIM {structural_similarity(CLEAN, read('out.png')):.4f}" in output
    assert read("both.png").shape[1] > 2 * read("both.png").shape[0]


def test_a_folder_goes_on_past_bad_files_and_fails_at_the_end(run):
    Path("in").mkdir()
    good = ["a b.png", "café [bold].bmp", "z.tif"]
    for name in (*good, "IMG.JPG"):
        Image.fromarray(NOISY).save(Path("in", name))
    Path("in/cut.png").write_bytes(Path("photo.png").read_bytes()[:900])
    Path("in/notes.txt").write_text("stray")
    Path("in/.DS_Store").write_text("hidden")
    status, _, errors = run("denoise", "in", "-o", "out")
    assert status == 1
    assert [line.split(": ")[1] for line in errors] == ["in/notes.txt", "in/cut.png"]
    assert sorted(path.name for path in Path("out").iterdir()) == ["IMG.JPG", *good]
    for name in good:
        assert_array_equal(read(Path("out", name)), cdlace.denoise(NOISY))


def test_a_stack_is_done_page_by_page(run):
    pages = np.stack([NOISY, NOISY.T, NOISY[::-1]])
    tifffile.imwrite("stack.tif", pages, photometric="minisblack")
    assert run("denoise", "stack.tif", "-o", "out.tif")[0] == 0
    assert_array_equal(tifffile.imread("out.tif"), cdlace.denoise(pages, axes="TYX"))
    assert np.std(tifffile.imread("out.tif")[0] - CLEAN.astype(float)) < 12


def test_sigma_may_be_a_map_or_a_list(run):
    np.save("map.npy", np.full(NOISY.shape, 25.0))
    assert run("denoise", "photo.png", "-o", "a.png", "--sigma", "map.npy")[0] == 0
    assert_array_equal(read("a.png"), cdlace.denoise(NOISY, 25))
    np.save("two.npy", np.stack([NOISY, NOISY // 2]))
    assert (
        "sigma 25, 12"
        in run("denoise", "two.npy", "-o", "b.npy", "--axes", "CYX", "--sigma", "25,12")[1]
    )


def test_a_replaced_file_keeps_its_mode_and_a_slash_means_a_folder(run):
    Path("photo.png").chmod(0o600)
    assert run("denoise", "photo.png", "-o", "photo.png", "--overwrite")[0] == 0
    assert Path("photo.png").stat().st_mode & 0o777 == 0o600
    assert run("denoise", "photo.png", "-o", "out.v2/")[0] == 0
    assert Path("out.v2/photo.png").exists()


def test_nothing_is_overwritten_unless_asked(run):
    status, _, errors = run("denoise", "photo.png", "-o", "photo.png")
    assert (status, len(errors)) == (1, 1)
    assert "--overwrite" in errors[0]
    assert_array_equal(read("photo.png"), NOISY)
    Path("other").mkdir()
    Image.fromarray(CLEAN).save("other/photo.png")
    assert "twice" in run("denoise", "photo.png", "other", "-o", "out", "--overwrite")[2][0]
    assert run("denoise", "photo.png", "-o", "photo.png", "--overwrite")[0] == 0
    assert_array_equal(read("photo.png"), read("out/photo.png"))


def test_an_interrupt_leaves_no_file(run, monkeypatch):
    def interrupted(_, path, **__):
        Path(path).write_bytes(b"half")
        raise KeyboardInterrupt

    monkeypatch.setattr(Image.Image, "save", interrupted)
    assert run("denoise", "photo.png", "-o", "out.png")[0] != 0
    assert [path.name for path in Path().iterdir()] == ["photo.png"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["denoise", "missing.png", "-o", "x.png"], "missing.png: no such file"),
        (["denoise", "photo.png", "-o", "x.png", "--sigma", "0.1"], "use 25.5"),
        (["denoise", "photo.png", "-o", "x.png", "--sigma", "nan"], "sigma must be"),
        (["denoise", "photo.png", "-o", "x.png", "--method", "magic"], "method must be one of"),
        (
            ["denoise", "photo.png", "-o", "x.png", "--dictionary", "photo.png"],
            "photo.png is damaged",
        ),
        (["denoise", "photo.png", "-o", "x.doc"], "must end in"),
        (["denoise", "photo.png", "photo.png", "-o", "x.png"], "need a folder"),
        (["learn", "photo.png", "-o", "x.npz", "--alpha", "99"], "every code is zero"),
        (["learn", "photo.png", "-o", "x.npz", "--device", "cpu"], "does not apply"),
        (["learn", "photo.png", "-o", "photo.png", "--overwrite"], "an image's name"),
        (
            ["denoise", "photo.png", "-o", "x.png", "--compare", "photo.png", "--overwrite"],
            "an input",
        ),
        (["denoise", "photo.png", "-o", "x.png", "--dtype", "real"], "dtype must be"),
        (["denoise", "photo.png", "-o", "x.png", "--sigma", "2;5"], "--sigma must be"),
        (["show", "missing.npz"], "missing.npz: No such file"),
    ],
)
def test_an_error_is_one_line(run, arguments, cause):
    status, _, errors = run(*arguments)
    assert (status, len(errors)) == (1, 1)
    assert cause in errors[0]


def test_learn_resumes_and_its_file_is_shown_and_used(run):
    def interrupt(iteration, _):
        if iteration == 5:
            raise KeyboardInterrupt

    image, settings = (NOISY / 255).astype("f4"), {"n_filters": 4, "filter_size": 5, "max_iter": 9}
    with pytest.raises(KeyboardInterrupt):
        cdlace.learn(
            image,
            checkpoint="mine.npz.checkpoint",
            checkpoint_interval=0,
            callback=interrupt,
            **settings,
        )
    assert "other seed" in run("learn", "photo.png", "-o", "mine.npz", *SMALL, "--seed", "1")[2][0]
    assert run("learn", "photo.png", "-o", "mine.npz", *SMALL, "--max-iter", "9")[0] == 0
    assert not Path("mine.npz.checkpoint").exists()
    assert_array_equal(
        cdlace.Dictionary.load("mine.npz").filters, cdlace.learn(image, **settings).filters
    )
    assert "filters: 4 of 5×5" in run("show", "mine.npz")[1]
    assert read("mine.png").std() > 0
    assert (
        ": cdl-ace, sigma"
        in run("denoise", "photo.png", "-o", "x.png", "--dictionary", "mine.npz")[1]
    )


def test_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "cdlace", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "adaptive contrast" in done.stdout
    assert "numpy" not in done.stderr


def test_the_version_is_the_packages(run):
    assert run("--version")[:2] == (0, f"cdlace {version('cdlace')}\n")


def test_encode_writes_the_librarys_codes_and_keeps_them(run):
    arguments = ("encode", "photo.png", "-o", "z.npz", "--relative-alpha", "0.2")
    assert run(*arguments)[0] == 0
    expected = cdlace.encode(NOISY, "cdl-ace", relative_alpha=0.2).toarray()
    assert_array_equal(sparse.load_npz("z.npz").toarray(), expected)
    assert "exists" in run(*arguments)[2][0]


@pytest.mark.parametrize(
    ("file", "shape", "options", "filters"),
    [
        ("x.npy", (300,), "--ndim 1 --filter-size 9", (9,)),
        ("x.npy", (300, 2), "--ndim 1 --filter-size 9 --multichannel --rank-one", (2, 9)),
        ("x.npy", (5, 300), "--ndim 1 --filter-size 9 --batch-size 1", (9,)),
        ("x.tif", (20, 24, 3), "--filter-size 3x5 --multichannel", (3, 3, 5)),
        ("x.tif", (9, 12, 14), "--filter-size 2x3x3 --positive", (2, 3, 3)),
    ],
)
def test_any_signal_is_learned_shown_and_coded(run, file, shape, options, filters):
    values = np.random.default_rng(0).standard_normal(shape).astype("f4")
    if file.endswith("npy"):
        np.save(file, values)
    else:
        tifffile.imwrite(file, values, photometric="rgb" if shape[-1] == 3 else "minisblack")
    limits = ("--n-filters", "3", "--max-iter", "3", "--relative-alpha", "0.3")
    assert run("learn", file, "-o", "d.npz", *limits, *options.split())[::2] == (0, [])
    assert cdlace.Dictionary.load("d.npz").filters.shape == (3, *filters)
    assert (
        run("show", "d.npz")[0] == run("encode", file, "--dictionary", "d.npz", "-o", "z")[0] == 0
    )
    found = [cdlace.SparseCodes.load(path).reconstruct() for path in sorted(Path("z").iterdir())]
    assert np.std(np.squeeze(found) - values) < 0.95 * np.std(values)


@pytest.mark.parametrize("orientation", [1, 6])
def test_blur_and_holes_are_given_as_the_picture_is_shown(run, orientation):
    psf, holes = np.triu(np.ones((4, 5))), np.eye(64, k=9, dtype=bool)
    np.save("psf.npy", psf)
    Image.fromarray(holes).convert("RGB").save("holes.jpg", quality=90)
    blurred = np.rint(ndimage.convolve(CLEAN * 1.0, psf / psf.sum())).astype("u1")
    for command, shown in (
        ("deblur --psf psf.npy", blurred),
        ("inpaint --holes holes.jpg", CLEAN * ~holes),
    ):
        turns = int(orientation == 6)
        tifffile.imwrite("in.tif", np.rot90(shown, turns), extratags=[(274, "H", 1, orientation)])
        assert run(*command.split(), "in.tif", "-o", "out.tif", "--overwrite")[::2] == (0, [])
        found = np.rot90(tifffile.imread("out.tif"), -turns)
        assert peak_signal_noise_ratio(CLEAN, found) > peak_signal_noise_ratio(CLEAN, shown) + 6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("deblur photo.png -o x.png", "--psf or --gaussian"),
        ("deblur photo.png -o x.png --gaussian 900", "at most"),
        ("inpaint photo.png -o x.png", "no pixel is missing"),
        ("inpaint photo.png -o x.png --holes nothing.png", "nothing.png"),
        ("encode photo.png -o x.png", ".npz"),
        ("learn photo.png -o x.npz --filter-size 3by3", "--filter-size"),
        ("learn photo.png -o x.npz --ndim 3", "volume"),
    ],
)
def test_bad_requests_write_nothing_and_name_the_cause(run, arguments, message):
    status, _, errors = run(*arguments.split())
    assert status == 1
    assert message in errors[0]
    assert not list(Path().glob("x.*"))


def test_lettering_on_a_transparent_layer_leaves_no_ghost(run):
    layer = Image.new("LA", (64, 64))
    ImageDraw.Draw(layer).text((4, 16), "Wax", (255, 255), font_size=26)
    layer.save("layer.png")
    cover = np.asarray(layer)[..., 1] / 255
    Image.fromarray(np.rint(60 + 195 * cover).astype("u1")).save("marked.png")
    assert run("inpaint", "marked.png", "-o", "out.png", "--holes", "layer.png")[0] == 0
    assert read("out.png").max() < 70
