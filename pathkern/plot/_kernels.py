"""Pictures of kernels and their matrices."""

from typing import Any

import numpy as np

from pathkern._data.inputs import as_sequence
from pathkern._data.layout import Layout
from pathkern._data.sequences import Sequences, concatenated, in_one_alphabet
from pathkern._data.statistics import centre_and_spread
from pathkern._data.types import Array
from pathkern._schedule.tiles import Workers
from pathkern.estimators.unsupervised.similarities import Similarities, packed_for
from pathkern.estimators.unsupervised.spaces import Spectrum
from pathkern.kernels import Kernel, PathKernel, get_kernel
from pathkern.plot._common import MOST_TICKS, Target, literal, one_axes

_MARKERS = "os^Dv<>p"
_MARGIN = 0.18  # of the heat map's side, for a series drawn beside it
_BRIGHTEST = 99  # the percentile at which the colours of a long pair end


def weights(kernel: PathKernel | str, m: int, n: int, ax: Any = None) -> Any:
    """The weight that a path kernel, or "path", gives each pair of steps, for lengths m and n."""
    cells, ax = _path_kernel(kernel).weights(m, n), one_axes(ax)
    _heatmap(ax, cells, "weight", **_without_corners(cells))
    ax.set(xlabel="step of t", ylabel="step of s")
    return ax


def contributions(kernel: PathKernel | str, s: Any, t: Any, ax: Any = None) -> Any:
    """What each pair of steps adds to a path kernel's value, with the two sequences beside it.

    A kernel that is not fitted takes its automatic bandwidth from the two.
    """
    kernel, a = _path_kernel(kernel), as_sequence(s, "s")
    b = Layout.of(a).conformed(as_sequence(t, "t"), "t", "s")
    both = concatenated(*in_one_alphabet(a, b))
    if not kernel.__sklearn_is_fitted__():
        kernel = kernel.fitted_on(both, Workers())
    cells, ax = kernel.contributions(s, t), one_axes(ax)
    _heatmap(ax, cells, "contribution", **_without_corners(cells))
    ax.set(xlabel="step of t")
    title = f"K(s, t) = {cells.sum():.4g}"
    if a.alphabet is None:
        _draw_in_margins(ax, both).set_title(title)
        return ax
    ax.set(ylabel="step of s", title=title)
    for axis, sequence in ((ax.yaxis, a), (ax.xaxis, b)):
        if sequence.longest <= MOST_TICKS:
            axis.set_ticks(range(sequence.longest), [literal(symbol) for symbol in sequence[0]])
    return ax


def _without_corners(cells: Array) -> dict[str, float]:
    """A long pair's corners weigh tens of times more than its middle, and would hide that."""
    brightest = float(np.percentile(cells, _BRIGHTEST))
    is_hidden = max(cells.shape) > MOST_TICKS and max(0, cells.min()) < brightest < cells.max()
    return {"vmax": brightest} if is_hidden else {}


def _draw_in_margins(ax: Any, both: Sequences) -> Any:
    """s left of the heat map, and t above it. Returns the upper axes."""
    mean, spread = centre_and_spread(both) if both.channels > 1 else (0, 1)
    s, t = ((series - mean) / spread for series in both)
    left = ax.inset_axes((-_MARGIN - 0.02, 0, _MARGIN, 1), sharey=ax)
    top = ax.inset_axes((0, 1.02, 1, _MARGIN), sharex=ax)
    limits = ax.get_xlim(), ax.get_ylim()
    left.plot(s, np.arange(len(s)), linewidth=1)
    top.plot(t, linewidth=1)
    ax.set(xlim=limits[0], ylim=limits[1], aspect="auto")
    scale = min(*left.get_xlim(), *top.get_ylim()), max(*left.get_xlim(), *top.get_ylim())
    left.set(xlim=scale[::-1], xticks=[], xlabel="s", ylabel="step of s")
    top.set(ylim=scale, yticks=[])
    top.set_ylabel("t", rotation=0, labelpad=8)
    top.tick_params(labelbottom=False, bottom=False)
    ax.tick_params(labelleft=False, left=False)
    return top


def gram(matrix: Any, y: Any = None, ax: Any = None) -> Any:
    """A Gram matrix. With y, which holds classes or a continuous target, it is sorted by that."""
    matrix = np.asarray(matrix, dtype=float)
    if matrix.ndim != 2 or (y is not None and matrix.shape[0] != matrix.shape[1]):
        raise ValueError(f"matrix must be a square Gram matrix, not of shape {matrix.shape}")
    target = None if y is None else Target.of(y, len(matrix), "the matrix")
    ax = one_axes(ax)
    if target is None:
        _heatmap(ax, matrix, "kernel value")
        ax.set(xlabel="sequence", ylabel="sequence")
        return ax
    order = np.argsort(target.values, kind="stable")
    _heatmap(ax, matrix[np.ix_(order, order)], "kernel value")
    if target.classes is None:
        places = np.unique(np.linspace(0, len(order) - 1, 6).round().astype(int))
        names = [f"{value:.3g}" for value in target.values[order[places]]]
        meaning = f"sequences, sorted by {target.name}"
    else:
        counts = np.bincount(target.values)
        edges, step = np.cumsum(counts) - 0.5, len(counts) // MOST_TICKS + 1
        for edge in edges[:-1] if step == 1 else ():
            ax.axhline(edge, color="white", linewidth=0.8)
            ax.axvline(edge, color="white", linewidth=0.8)
        places, names, meaning = (edges - counts / 2)[::step], target.classes[::step], "class"
    is_crowded = len(names) * max(map(len, names)) > MOST_TICKS or len(names) > 10
    size = "small" if is_crowded else None
    ax.set_yticks(places, names, fontsize=size)
    ax.set_xticks(places, names, fontsize=size, rotation=90 * is_crowded)
    ax.set(xlabel=meaning, ylabel=meaning)
    return ax


def embedding(kernel: Kernel | str, X: Any, y: Any = None, ax: Any = None) -> Any:
    """The first two principal components of X, under a kernel, its name or "auto", coloured by y.

    The components are those of at most 2,000 sequences, and all are drawn.
    """
    data, workers = packed_for(kernel, X), Workers()
    target = None if y is None else Target.of(y, len(data), "X")
    spectrum = Spectrum.of(Similarities.of(kernel, data, workers), 2, workers)
    points = np.zeros((len(data), 2))
    points[spectrum.order, : len(spectrum.values)] = spectrum.principal_components
    ax, size = one_axes(ax), float(np.clip(6000 / len(data), 2, 22))
    if target is None:
        ax.scatter(*points.T, s=size)
    elif target.classes is None:
        ax.figure.colorbar(ax.scatter(*points.T, c=target.values, s=size), ax=ax, label=target.name)
    else:
        marks = [
            ax.scatter(*points[target.values == k].T, s=size, marker=_MARKERS[k % len(_MARKERS)])
            for k in range(len(target.classes))
        ]
        if len(marks) <= MOST_TICKS:
            place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": 1 + len(marks) // 21}
            ax.legend(marks, target.classes, title="class", fontsize="small", **place)
    ax.set(xlabel="component 1", ylabel="component 2")
    return ax


def _path_kernel(kernel: Any) -> PathKernel:
    kernel = get_kernel(kernel) if isinstance(kernel, str) else kernel
    if not isinstance(kernel, PathKernel):
        raise ValueError(
            f"kernel must be a PathKernel or 'path': {type(kernel).__name__} is no weighted sum "
            "over pairs of steps. pathkern.plot.alignment shows how DTW matches two series"
        )
    return kernel


def _heatmap(ax: Any, values: Array, meaning: str, **colours: Any) -> None:
    aspect = "auto" if max(values.shape) > 4 * min(values.shape) else None
    image = ax.imshow(values, aspect=aspect, **colours)
    extend = "max" if colours else "neither"
    ax.figure.colorbar(image, ax=ax, label=meaning, shrink=0.8, extend=extend)
    ax.locator_params(integer=True)
