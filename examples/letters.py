"""Find the alphabet of a noisy page, and where each letter stands."""

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image, ImageDraw, ImageFont

import cdlace

random, sheet = np.random.default_rng(0), Image.new("L", (420, 280))
for row, column in np.ndindex(10, 18):
    corner = np.array([23 * column, 27 * row]) + random.integers(0, 8, 2)
    letter, font = random.choice(list("AKSW")), ImageFont.load_default(16)
    ImageDraw.Draw(sheet).text(corner.tolist(), letter, 255, font)
page = np.asarray(sheet) / 255 + 0.1 * random.standard_normal((280, 420))

alphabet, (codes,) = cdlace.learn(
    page,
    model="cdl",
    preprocessing="none",
    n_filters=4,
    filter_size=17,
    alpha=1.0,
    positive=True,
    positive_filters=True,
    return_codes=True,
)

figure, panels = plt.subplots(1, 2, figsize=(9, 3.8), width_ratios=[1, 2], layout="constrained")
alphabet.plot(panels[0])
panels[0].set_title("Filters")
letter, row, column = (axis[codes.values > 1] for axis in codes.coords)
panels[1].imshow(page, cmap="gray_r")
panels[1].scatter(column - 8, row - 8, 130, "none", edgecolors=plt.cm.tab10(letter))
panels[1].set(title="The page, with a colour for each filter's codes", xticks=[], yticks=[])
figure.savefig("letters.png", dpi=100)
