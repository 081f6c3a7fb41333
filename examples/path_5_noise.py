"""Path kernel paper, Figure 5: SVM accuracy against noise, by 2-fold cross-validation 50 times.

The paper gives no unit for its noise levels, so three are tried. Nor does it give C: its own
kernels get libsvm's default of 1, and ours, whose values are at most 1, get 100.
"""

import common

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from path_paper import OURS, PAPER, underflowing_log_gak
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from pathkern.datasets import make_waveforms

options = common.options(__doc__)
levels, repeats = ([0, 9], 1) if options.quick else ([0, 0.5, 1, 2, 3, 5, 6, 7, 8, 9], 50)
kernels = PAPER | {"log GAK after underflow": underflowing_log_gak} | OURS
figure, axes = plt.subplots(1, 3, figsize=(14, 3.6), layout="constrained", sharey=True)
for ax, unit in zip(axes, (0.025, 0.05, 0.1), strict=True):
    scores = pd.DataFrame(0.0, index=levels, columns=list(kernels))
    for level in levels:
        for seed in range(repeats):
            X, y = make_waveforms(64, level, noise_unit=unit, random_state=seed)
            for name, gram_of in kernels.items():
                gram, svm = gram_of(X), SVC(kernel="precomputed", C=100 if name in OURS else 1)
                for train, test in StratifiedKFold(2, shuffle=True, random_state=seed).split(X, y):
                    svm.fit(gram[np.ix_(train, train)], y[train])
                    accuracy = np.mean(svm.predict(gram[np.ix_(test, train)]) == y[test])
                    scores.loc[level, name] += accuracy / 2 / repeats
    print(f"\nNoise unit {unit}", scores.T.round(2).to_string(), sep="\n")
    scores.plot(ax=ax, legend=False, style=["o-"] * 4 + ["s--"] * 3, markersize=3)
    ax.set(title=f"noise unit {unit}", xlabel="noise level", ylabel="accuracy")
figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center")
common.save(figure, options.out, "path_5_noise")
