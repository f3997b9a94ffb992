"""Sort the spikes of three simulated neurons on four electrodes, without any labels."""

import matplotlib.pyplot as plt
import numpy as np
from scipy.signal import fftconvolve

import cdlace

random, time = np.random.default_rng(0), np.linspace(-3, 3, 40)
waves = [-np.exp(-6 * time**2) + 0.4 * np.exp(-2 * (time - 1) ** 2), time * np.exp(-2 * time**2)]
waves.append((time**2 - 0.6) * np.exp(-(time**2)))
patterns = [[1.0, 0.6, 0.2, 0.0], [0.2, 1.8, 1.6, 0.3], [0.0, 0.3, 0.8, 1.2]]
fired = random.random((3, 1, 30_000)) < 0.002
recording = fftconvolve(fired * 1.0, np.einsum("kc,kt->kct", patterns, waves), axes=2).sum(0)
recording += 0.1 * random.standard_normal(recording.shape)

neurons, (codes,) = cdlace.learn(
    recording,
    n_filters=3,
    filter_size=(48,),
    multichannel=True,
    rank_one=True,
    positive=True,
    relative_alpha=0.25,
    return_codes=True,
)

figure, panels = plt.subplot_mosaic("ffsss;ffccc", figsize=(10, 3.6), layout="constrained")
neurons.plot(panels["f"])
panels["f"].set_title("Learned atoms, a curve for each electrode")
panels["s"].plot(recording.T[:1500] + 1.2 * np.arange(4), "0.75", linewidth=0.6)
panels["s"].plot(codes.reconstruct().T[:1500] + 1.2 * np.arange(4), "k", linewidth=0.8)
panels["s"].set(title="The recording, and its model", xlim=(0, 1500), xticks=[], yticks=[])
atom, end = codes.coords  # a code lies at the last sample of its atom
panels["c"].scatter(end - 24, atom, 30 * codes.values, "k", marker="|")
panels["c"].set(title="Codes", xlabel="Sample", ylabel="Atom", xlim=(0, 1500), yticks=range(3))
figure.savefig("spikes.png", dpi=110)
