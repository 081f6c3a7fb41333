"""Path kernel paper, Figure 4: the first two kernel principal components of the waveforms."""

import common

import matplotlib.pyplot as plt
import numpy as np
from path_paper import OURS, PAPER
from sklearn.metrics import silhouette_score

from pathkern.datasets import make_waveforms

options = common.options(__doc__)
figure, axes = plt.subplots(3, 3, figsize=(11, 9), layout="constrained")
for row, (noise, kernels) in zip(axes, [(2, PAPER), (5, PAPER), (5, OURS)], strict=True):
    X, y = make_waveforms(32 if options.quick else 160, noise, random_state=0)
    for ax, (name, gram_of) in zip(row, kernels.items(), strict=True):
        gram = gram_of(X)
        # By hand, since scikit-learn's KernelPCA may refuse a matrix that is not PSD.
        spectrum, vectors = np.linalg.eigh(
            gram - gram.mean(0) - gram.mean(1)[:, None] + gram.mean()
        )
        points = vectors[:, [-1, -2]] * np.sqrt(spectrum[[-1, -2]])
        for label, marker in zip(y[:8], "osp*hDv^", strict=True):
            ax.scatter(*points[y == label].T, s=16, marker=marker, label=label)
        ax.set(title=f"{name}, noise {noise}", xticks=[], yticks=[])
        print(
            f"{ax.get_title():36} silhouette {silhouette_score(points, y):5.2f}, "
            f"least eigenvalue over largest {spectrum[0] / spectrum[-1]:.0e}"
        )
figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside right center")
common.save(figure, options.out, "path_4_pca")
