"""Learn colour filters of two sizes from three photographs, and code a fourth."""

import matplotlib.pyplot as plt
from skimage import data

import cdlace

photographs = [data.coffee()[::3, ::3], data.chelsea()[::2, ::2], data.rocket()[::3, ::3]]
filters = cdlace.learn(photographs, filter_size={6: 18, 10: 18}, multichannel=True, alpha=0.15)
unseen = data.astronaut()[20:220, 130:330]
codes = cdlace.encode(unseen, filters)

figure, panels = plt.subplots(1, 4, figsize=(11, 3.1), layout="constrained")
filters.plot(panels[0])
panels[0].set_title("Filters")
shown = {"A new photograph": unseen, "Its low-pass part": codes.lowpass.clip(0, 1)}
shown[f"With {codes.nnz:,} codes"] = codes.reconstruct().clip(0, 1)
for axes, (title, image) in zip(panels[1:], shown.items(), strict=True):
    axes.imshow(image)
    axes.set(title=title, xticks=[], yticks=[])
figure.savefig("colour_filters.png", dpi=90)
