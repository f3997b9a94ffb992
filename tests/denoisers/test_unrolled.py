import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from support import as_uint8, camera, noisy

import cdlace
from cdlace.images.noise import psnr
from cdlace.shipped import FOLDER

torch = pytest.importorskip("torch")
from cdlace.denoisers.unrolled import training  # noqa: E402
from cdlace.denoisers.unrolled.differentiable import (  # noqa: E402
    Variant,
    denoise_batch,
    from_denoiser,
    initial_weights,
)

SHIPPED = cdlace.UnrolledDenoiser.load(FOLDER / "unrolled.npz")
RECIPE = training.Recipe(iterations=30, steps=3, n_filters=16, crop=24)


def test_training_and_inference_compute_the_same_function():
    images = np.stack([noisy(camera(40, 56)), noisy(camera(56, 40).T, 0.02)])
    sigma = torch.tensor([0.1, 0.02]).view(2, 1, 1, 1)
    batch = torch.tensor(images).float()[:, None]
    trained = denoise_batch(from_denoiser(SHIPPED), batch, sigma, Variant(), torch.float32)
    assert_allclose(trained[:, 0], list(map(SHIPPED, images, (0.1, 0.02))), atol=2e-5)


def test_the_hand_written_adjoints_give_the_true_gradient():
    weights = {name: w.double() for name, w in initial_weights(2, 16, 0).items()}
    image = torch.tensor(noisy(camera(8, 10)))[None, None].requires_grad_()
    assert torch.autograd.gradcheck(
        lambda x: denoise_batch(weights, x, 0.1, Variant(), torch.float64), image
    )


def test_training_improves_and_resumes_to_the_same_weights(tmp_path, monkeypatch):
    def interrupt(iteration, _):
        if iteration == 13:
            raise KeyboardInterrupt

    monkeypatch.setattr(training, "_CHECKPOINT_SECONDS", 0)
    saved, images = tmp_path / "run.npz", [camera(), camera(30, 90)]
    with pytest.raises(KeyboardInterrupt):
        training.train_unrolled(images, RECIPE, checkpoint=saved, report=interrupt)
    resumed = training.train_unrolled(images, RECIPE, checkpoint=saved)
    assert_array_equal(resumed.synthesis, training.train_unrolled(images, RECIPE).synthesis)
    untrained = training.train_unrolled(images, training.Recipe(0, 3, 16))
    before, after = (psnr(camera(), model(noisy(camera()), 0.1)) for model in (untrained, resumed))
    assert after > before + 0.5


def test_the_command_fine_tunes_the_shipped_weights(tmp_path):
    Image.fromarray(as_uint8(camera())).save(tmp_path / "clean.png")
    options = ["--model", "unrolled", "--start", "shipped", "--max-iter", "3"]
    subprocess.run(
        [sys.executable, "-m", "cdlace", "learn", "clean.png", "-o", "mine.npz", *options],
        cwd=tmp_path,
        check=True,
    )
    tuned, shipped = (
        cdlace.denoise(noisy(camera()), 0.1, dictionary=d) for d in (tmp_path / "mine.npz", None)
    )
    assert 0 < np.std(tuned - shipped) < 0.01
