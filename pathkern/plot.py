"""Pictures of kernels, with matplotlib. Each draws on `ax` or a new one, and returns it."""

from typing import Any

import numpy as np
from sklearn.decomposition import KernelPCA

from pathkern import metrics
from pathkern._data.inputs import as_sequence
from pathkern._data.types import Array
from pathkern._schedule.tiles import Workers
from pathkern.estimators.base import psd_gram
from pathkern.kernels import Kernel, PathKernel
from pathkern.kernels.registry import as_kernel

try:
    import matplotlib.pyplot as plt
except ImportError:
    raise ImportError("pathkern.plot needs matplotlib: install the 'plot' extra") from None

__all__ = ["alignment", "contributions", "embedding", "gram", "weights"]

_MOST_TICKS = 40
_MOST_LINKS = 150
_MARKERS = "os^Dv<>p"


def weights(kernel: PathKernel, m: int, n: int, ax: Any = None) -> Any:
    """The path kernel's weights for lengths m and n."""
    return _heatmap(kernel.weights(m, n), "weight", ax, xlabel="step of t", ylabel="step of s")


def contributions(kernel: PathKernel, s: Any, t: Any, ax: Any = None) -> Any:
    """What each pair of steps adds to the path kernel's value."""
    cells = kernel.contributions(s, t)
    title = f"K(s, t) = {cells.sum():.4g}"
    ax = _heatmap(cells, "contribution", ax, xlabel="step of t", ylabel="step of s", title=title)
    for axis, sequence in ((ax.yaxis, s), (ax.xaxis, t)):
        steps = as_sequence(sequence, "sequence")
        if steps.alphabet is not None and steps.longest <= _MOST_TICKS:
            axis.set_ticks(range(steps.longest), [_literal(symbol) for symbol in steps[0]])
    return ax


def alignment(s: Any, t: Any, ax: Any = None, channel: int = 0, **constraint: Any) -> Any:
    """One channel of two series, one above the other, joined along their best DTW path."""
    a, b = as_sequence(s, "s"), as_sequence(t, "t")
    if a.alphabet is not None or not 0 <= channel < a.channels:
        raise ValueError(f"s holds {a.contents}, so it has no channel {channel} of numbers to draw")
    path, distance = metrics.dtw_path(s, t, **constraint)
    upper, lower = a.values[:, channel], b.values[:, channel]
    upper = upper - upper.min() + lower.max() + 0.3 * (np.ptp(lower) or 1)
    ax = _axes(ax)
    i, j = np.transpose(path[:: len(path) // _MOST_LINKS + 1])
    ax.plot([i, j], [upper[i], lower[j]], color="0.75", linewidth=0.6)
    ax.plot(upper, label="s (raised)")
    ax.plot(lower, label="t")
    ax.set(title=f"DTW = {distance:.4g}", xlabel="step", yticks=[])
    ax.legend()
    return ax


def gram(matrix: Any, y: Any, ax: Any = None) -> Any:
    """A Gram matrix, with its rows and columns sorted by class."""
    matrix = np.asarray(matrix)
    if matrix.shape != (len(y), len(y)):
        raise ValueError(f"y has {len(y)} labels, but the matrix has shape {matrix.shape}")
    order = np.argsort(np.asarray(y), kind="stable")
    ax = _heatmap(matrix[np.ix_(order, order)], "kernel value", ax)
    classes, counts = np.unique(y, return_counts=True)
    edges = np.cumsum(counts) - 0.5
    if len(classes) <= _MOST_TICKS:
        for edge in edges[:-1]:
            ax.axhline(edge, color="white", linewidth=0.8)
            ax.axvline(edge, color="white", linewidth=0.8)
        names = [_literal(label) for label in classes]
        ax.set_yticks(edges - counts / 2, names)
        ax.set_xticks(edges - counts / 2, names, rotation=90 * (max(map(len, names)) > 3))
    return ax


def embedding(kernel: Kernel | str, X: Any, y: Any = None, ax: Any = None) -> Any:
    """The first two kernel principal components of X, coloured by class."""
    matrix, _ = psd_gram(as_kernel(kernel).fit(X), Workers())
    if y is not None and len(y) != len(matrix):
        raise ValueError(f"y has {len(y)} labels, but X has {len(matrix)} sequences")
    points = KernelPCA(2, kernel="precomputed", eigen_solver="dense").fit_transform(matrix)
    ax, labels = _axes(ax), np.zeros(len(points)) if y is None else np.asarray(y)
    classes = np.unique(labels)
    marks = [
        ax.scatter(*points[labels == label].T, s=18, marker=_MARKERS[k % len(_MARKERS)])
        for k, label in enumerate(classes)
    ]
    if y is not None and len(classes) <= _MOST_TICKS:
        names = [_literal(label) for label in classes]
        ax.legend(marks, names, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))
    ax.set(xlabel="component 1", ylabel="component 2")
    return ax


def _axes(ax: Any) -> Any:
    return ax or plt.subplots(layout="constrained")[1]


def _heatmap(values: Array, meaning: str, ax: Any, **labels: str) -> Any:
    ax = _axes(ax)
    image = ax.imshow(values, aspect="auto" if max(values.shape) > 4 * min(values.shape) else None)
    ax.figure.colorbar(image, ax=ax, label=meaning, shrink=0.8)
    ax.locator_params(integer=True)
    ax.set(**labels)
    return ax


def _literal(text: object) -> str:
    """So that matplotlib does not read a label as mathematics."""
    return str(text).replace("$", r"\$")
