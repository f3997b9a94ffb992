import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from skimage import data
from support import ROOT, as_uint8, camera, noisy

import cdlace
from cdlace.api.method import shipped_network
from cdlace.denoisers.unrolled import differentiable, soap, training
from cdlace.denoisers.unrolled.architecture import Architecture
from cdlace.denoisers.unrolled.estimator import describe
from cdlace.denoisers.unrolled.network import from_checkpoint_1
from cdlace.denoisers.unrolled.parameters import initial_parameters, weights_of
from cdlace.images.noise import psnr

FORMATS = ROOT / "tests/formats"
SMALL = Architecture(filters=16, envelopes=16, steps=(3,))


@pytest.fixture(autouse=True)
def quick_validation(monkeypatch):
    monkeypatch.setattr(training, "_VALIDATION_BATCHES", 2)


@pytest.mark.parametrize(
    "shape",
    [
        Architecture(1, 6, 32, 16, (3,)),
        Architecture(3, 4, 48, 32, (1, 2, 2)),
        Architecture(1, 8, 16, 16, (2, 1)),
    ],
)
def test_the_kernels_give_torchs_values_and_gradients(monkeypatch, shape):
    torch.manual_seed(1)
    start = initial_parameters(shape, 0)
    parameters = {n: (p + 0.02 * torch.randn_like(p)).requires_grad_() for n, p in start.items()}
    target, pull = torch.randn(2, 2, 48, 64, shape.channels)
    description = 0.3 * torch.randn(2, 12, 16, 4 * shape.channels)
    inputs = [target.requires_grad_(), description.requires_grad_()]
    inputs += [parameters[name] for name in (*shape.step_shapes(), "mixing")]

    def results():
        found = differentiable.synthesize_batch(shape, weights_of(parameters), target, description)
        return [found.detach(), *torch.autograd.grad((found * pull).sum(), inputs)]

    ours = results()
    monkeypatch.setattr(differentiable, "kernel_steps", differentiable.plain_steps)
    errors = [float((a - b).norm() / b.norm()) for a, b in zip(ours, results(), strict=True)]
    assert errors[0] < 1e-5
    assert max(errors) < 5e-3  # rounding can put a code on the other side of its threshold


def test_training_and_inference_compute_the_same_function():
    model, image = shipped_network(3), noisy(data.chelsea()[:48, :64] / 255)
    weights = {name: torch.tensor(array) for name, array in model.weights.items()}
    batch = torch.tensor(image[None]).float()
    description = describe(torch, weights, batch)
    assert_allclose(model.describe(image), description[0], atol=2e-3)
    trained = differentiable.synthesize_batch(model.architecture, weights, batch - 0.5, description)
    assert_allclose(model.sparse_part(image - 0.5, description[0].numpy()), trained[0], atol=1e-4)


def test_training_improves_resumes_and_saves_its_architecture(tmp_path, monkeypatch):
    def interrupt(iteration, _):
        if iteration == 13:
            raise KeyboardInterrupt

    monkeypatch.setattr(training, "_CHECKPOINT_SECONDS", 0)
    images, recipe = [camera(100)[..., None]], training.Recipe(30, 3e-3, white_share=1.0)
    with pytest.raises(KeyboardInterrupt):
        training.train_unrolled(images, images, SMALL, recipe, "cpu", tmp_path / "run", interrupt)
    training.train_unrolled(images, images, SMALL, recipe, "cpu", tmp_path / "run").save(
        tmp_path / "m"
    )
    resumed = cdlace.UnrolledDenoiser.load(tmp_path / "m")
    assert resumed.architecture == SMALL
    assert_array_equal(
        resumed.filters, training.train_unrolled(images, images, SMALL, recipe).filters
    )
    untrained = training.train_unrolled(images, images, SMALL, replace(recipe, iterations=0))
    before, after = (psnr(camera(), model(noisy(camera()), 0.1)) for model in (untrained, resumed))
    assert after > before + 0.3


def test_a_training_that_gets_worse_keeps_its_start():
    images, start = [camera(100)[..., None]], shipped_network(1)
    spoilt = training.train_unrolled(images, images, start, training.Recipe(2, learning_rate=9.0))
    assert not spoilt.training["validation"][1] < spoilt.training["validation"][0]
    assert_array_equal(spoilt.filters, start.filters)


def test_noisy_images_are_refused_as_clean_and_learned_from_as_pairs():
    first, second = noisy(camera(96)), noisy(camera(96).T).T
    with pytest.raises(ValueError, match="look noisy"):
        cdlace.learn(first, model="unrolled")
    options = {"model": "unrolled", "start": "shipped", "max_iter": 2}
    for kind, target in (("clean", as_uint8(camera(96))), ("noisy", second)):
        assert cdlace.learn(first, targets=target, **options).training["targets"] == kind


def test_a_version_1_checkpoint_goes_on_from_its_weights(tmp_path):
    saved = shutil.copy(FORMATS / "checkpoint-unrolled-v1.npz", tmp_path)
    with np.load(FORMATS / "expected-unrolled-v1.npz") as expected:
        assert_allclose(
            from_checkpoint_1(saved)(expected["image"], 0.1), expected["network"], atol=1e-5
        )
        model = cdlace.UnrolledDenoiser.load(FORMATS / "unrolled-v1.npz")
        assert_allclose(
            cdlace.denoise(expected["image"], dictionary=model), expected["denoise"], atol=1e-5
        )
    seen = []
    options = {"max_iter": 8, "callback": lambda *step: seen.append(step)}
    resumed = cdlace.learn(camera(), model="unrolled", checkpoint=saved, **options)
    assert (len(seen), len(resumed.objective), resumed.architecture.size) == (3, 8, 8)


def test_the_command_fine_tunes_the_shipped_weights(tmp_path):
    Image.fromarray(as_uint8(camera())).save(tmp_path / "clean.png")
    options = ["-o", "mine.npz", "--model", "unrolled", "--start", "shipped", "--max-iter", "2"]
    command = [sys.executable, "-m", "cdlace", "learn", "clean.png", *options]
    assert "validation loss" in subprocess.check_output(command, cwd=tmp_path, text=True)
    tuned = cdlace.denoise(noisy(camera()), 0.1, dictionary=tmp_path / "mine.npz")
    assert psnr(camera(), tuned) > psnr(camera(), noisy(camera())) + 7


def test_soap_takes_a_bounded_step_after_its_basis_changes():
    gradient = torch.zeros(1, 4, 4)
    gradient[0, 0, 0] = 1
    state = soap.initial_state(gradient)
    soap.direction(gradient, state, 0)
    state["left"][0, 1, 1] = state["right"][0, 1, 1] = 100  # another direction now leads
    assert soap.direction(1e-6 * gradient, state, 1).norm() < 10
