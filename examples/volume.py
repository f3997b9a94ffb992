"""Learn the shapes in a noisy volume, and fill in the third of it that was not scanned."""

import matplotlib.pyplot as plt
import numpy as np
from scipy.signal import fftconvolve

import cdlace

random, (z, y, x) = np.random.default_rng(0), np.ogrid[-3:4, -4:5, -4:5]
shell = np.exp(-2 * (np.sqrt(2 * z**2 + y**2 + x**2) - 3) ** 2)
rod = np.exp(-((x - z) ** 2 + (y - z) ** 2) / 1.5)
clean = sum(
    fftconvolve(1.0 * (random.random((36, 72, 72)) < 4e-4), a, "same") for a in (shell, rod)
)
scanned = random.random(clean.shape) < 2 / 3
volume = np.where(scanned, clean + 0.15 * random.standard_normal(clean.shape), np.nan)

shapes = cdlace.learn(volume, n_filters=2, filter_size=(7, 9, 9), alpha=0.6, positive=True)
model = cdlace.encode(volume, shapes).reconstruct()

figure, panels = plt.subplot_mosaic("fff;abc;abc", figsize=(9, 4.6), layout="constrained")
shapes.plot(panels["f"])
panels["f"].set_title("Two filters, each as its seven planes")
shown = {
    "A plane of the scan": volume[19],
    "Its model": model[19],
    "The truth": clean[19],
}
for name, (title, plane) in zip("abc", shown.items(), strict=True):
    panels[name].imshow(plane, cmap="gray", vmin=-0.2, vmax=1.1)
    panels[name].set(title=title, xticks=[], yticks=[])
figure.savefig("volume.png", dpi=90)
