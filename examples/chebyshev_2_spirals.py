"""Chebyshev paper: two spirals, with each kernel's decision boundary and support vectors."""

import common

import matplotlib.pyplot as plt
import numpy as np
from chebyshev_paper import WITH_ORDER, WITH_WIDTH, best_model, settings

from pathkern.datasets import make_spirals

options = common.options(__doc__)
X, y = make_spirals(60 if options.quick else 194)
X_test, y_test = make_spirals(1000, noise=0.01, random_state=0)
orders = [4] if options.quick else [2, 4, 6, 8, 12, 16, 24, 32]
axis = np.linspace(-1, 1, 40 if options.quick else 200)
grid = np.stack(np.meshgrid(axis, axis), axis=-1)
figure, axes = plt.subplots(2, 4, figsize=(13, 7), layout="constrained")
for ax, name in zip(axes.flat, WITH_ORDER + WITH_WIDTH, strict=False):
    model = best_model(settings(name, X, orders), X, y, 2 if options.quick else 10, C=1000)
    svm = model[-1]
    setting = f"order {svm.kernel.order}" if name in WITH_ORDER else f"σ {svm.kernel.sigma:.2f}"
    summary = f"{len(svm.support_)} support vectors, accuracy {model.score(X_test, y_test):.2f}"
    regions = model.predict(grid.reshape(-1, 2)).reshape(grid.shape[:2])
    ax.contourf(axis, axis, regions, [-0.5, 0.5, 1.5], colors=["#dde8f5", "#fbe3d5"])
    ax.scatter(*X.T, c=np.where(y, "tab:red", "tab:blue"), s=8)
    ax.scatter(*X[svm.support_].T, facecolors="none", edgecolors="black", s=40, linewidths=0.6)
    ax.set(title=f"{name}, {setting}\n{summary}", xticks=[], yticks=[], aspect="equal")
    print(f"{name}, {setting}: {summary}")
axes.flat[-1].set_axis_off()
common.save(figure, options.out, "chebyshev_2_spirals")
