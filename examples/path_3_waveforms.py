"""Path kernel paper, Figure 3: the eight waveforms at noise level 5."""

import common

import matplotlib.pyplot as plt

from pathkern.datasets import make_waveforms

options = common.options(__doc__)
X, y = make_waveforms(64, noise=5, random_state=0)
figure, axes = plt.subplots(2, 4, figsize=(12, 4), layout="constrained", sharey=True)
for ax, clean, name in zip(axes.T.flat, *make_waveforms(8, noise=0), strict=True):
    noisy = sorted((s for s, label in zip(X, y, strict=True) if label == name), key=len)
    for s in noisy[1:-1]:
        ax.plot(s, color="0.7", linewidth=0.5)
    ax.plot(noisy[0], color="tab:blue", linewidth=0.8, label="shortest")
    ax.plot(noisy[-1], color="tab:red", linewidth=0.8, label="longest")
    ax.plot(clean, color="goldenrod", linewidth=2, label="no noise")
    ax.set_title(name)
figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside right center")
common.save(figure, options.out, "path_3_waveforms")
