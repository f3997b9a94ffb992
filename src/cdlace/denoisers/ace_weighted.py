"""The weights of Carrera et al. inside the denoising model of Chun and Fessler."""

from typing import Any

from cdlace.arrays import Array
from cdlace.denoisers.ace import AceDenoiser
from cdlace.denoisers.weights import Weighting, weighted_thresholds


def denoise_ace_weighted(
    noisy: Array, sigma: float, weighting: Weighting, parameter: float, **settings: Any
) -> Array:
    """Solve (24) for a pilot, and again with α′ replaced by weights from its high-pass part."""
    denoiser = AceDenoiser(**settings)
    model = denoiser.model(noisy, sigma)
    pilot = denoiser.solve(model, denoiser.alpha * sigma)
    correlation = model.bank.correlate(model.fit.weigh(model.canvas.pack([pilot])).weighted)
    thresholds = weighted_thresholds(weighting, correlation, sigma, parameter)
    del correlation
    return denoiser.solve(model.restarted(), thresholds)
