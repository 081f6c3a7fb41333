"""Pictures of the sequences themselves: aligned, clustered and explained."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from sklearn.pipeline import Pipeline

from pathkern import metrics
from pathkern._data import inputs
from pathkern._data.inputs import as_sequence
from pathkern._data.layout import Layout
from pathkern._data.statistics import sample
from pathkern._data.types import Array
from pathkern.explanations import Explanation
from pathkern.plot._common import channel_index, channel_label, literal, one_axes, panels

_MOST_LINKS = 100
_MOST_MEMBERS = 25  # drawn for a cluster; more would merge into a band
_MOST_CHANNELS = 6
_LINE_WIDTH = 60  # characters in a line of symbols


def alignment(s: Any, t: Any, ax: Any = None, channel: int | str = 0, **constraint: Any) -> Any:
    """One channel of two series, one above the other, joined along their best DTW path."""
    a = as_sequence(s, "s")
    b = Layout.of(a).conformed(as_sequence(t, "t"), "t", "s")
    column = channel_index(channel, a.channels, a.names.channels)
    path, distance = metrics.dtw_path(s, t, **constraint)
    ax = one_axes(ax, figsize=(8, 4 if a.alphabet is None else 2))
    i, j = np.transpose(path[:: len(path) // _MOST_LINKS + 1])
    if a.alphabet is None:
        upper, lower = a.values[:, column], b.values[:, column]
        upper = upper - upper.min() + lower.max() + 0.3 * (max(np.ptp(lower), np.ptp(upper)) or 1)
        ax.plot([i, j], [upper[i], lower[j]], color="0.75", linewidth=0.6)
        for values, colour in ((upper, "C0"), (lower, "C1")):
            ax.plot(values, color=colour)
        ax.set_yticks([upper[0], lower[0]], ["s", "t"])
    else:
        for x, y, same in zip(i, j, a[0][i] == b[0][j], strict=True):
            ax.plot([x, y], [0.85, 0.15], color="0.6" if same else "C3", linewidth=1)
        for height, symbols in ((1, a[0]), (0, b[0])):
            for step, symbol in enumerate(symbols if len(symbols) <= _MOST_LINKS else ()):
                ax.text(step, height, literal(symbol), ha="center", va="center", family="monospace")
        ax.set(ylim=(-0.2, 1.2))
        ax.set_yticks([1, 0], ["s", "t"])
    shown = f", on {channel_label(column, a.channels, a.names.channels)}" * (a.channels > 1)
    ax.set(title=f"Steps matched by DTW{shown} (distance {distance:.4g})", xlabel="step")
    if a.alphabet is not None:
        ax.set_xlabel("step (a red line joins different symbols)")
    ax.tick_params(axis="y", length=0, labelsize="large")
    ax.locator_params(axis="x", integer=True)
    return ax


def clusters(model: Any, X: Any, ax: Any = None, channel: int | str = 0) -> Array:
    """A panel for each cluster of a fitted k-means: some members of X, and the most typical one.

    The typical member is the one nearest to the centre. `ax` holds an axes for each cluster.
    """
    final = model[-1] if isinstance(model, Pipeline) else model
    if not hasattr(final, "n_clusters"):
        raise TypeError(f"model must be a k-means or a pipeline of one, not {type(final).__name__}")
    distances = np.asarray(model.transform(X))
    data = inputs.pack(X, "X", are_vectors=True)[0].without_padding()
    column = channel_index(channel, data.channels, data.names.channels)
    labels, count = distances.argmin(axis=1), distances.shape[1]
    columns = 1 if data.alphabet else math.ceil(count / math.ceil(count / max(3, count**0.5)))
    rows, columns = (count, 1) if ax is not None else (math.ceil(count / columns), columns)
    grid = panels(ax, rows, columns, (8, 1.5) if data.alphabet else (3, 2), sharey=True)
    for cluster, panel in enumerate(grid.flat[:count]):
        members = np.flatnonzero(labels == cluster)
        members = members[np.argsort(distances[members, cluster], kind="stable")]
        title = f"Cluster {cluster}: {len(members):,} of {len(data):,}"
        panel.set_title(title, fontsize="medium", loc="left" if data.alphabet else "center")
        if data.alphabet:
            _list_members(panel, [(i, data[i]) for i in members[:5]])
        elif len(members):
            _draw_members(panel, data, members, column)
            if ax is not None or cluster % columns == 0:
                panel.set_ylabel(channel_label(column, data.channels, data.names.channels))
    for unused in grid.flat[count:]:
        unused.remove()
    return grid.ravel()[:count]


def _draw_members(ax: Any, data: Any, members: Array, channel: int) -> None:
    others = (data[i][:, channel] for i in members[1:][sample(len(members) - 1, _MOST_MEMBERS)])
    lines = [np.column_stack([np.arange(len(values)), values]) for values in others]
    ax.add_collection(LineCollection(lines, colors="0.6", linewidths=0.6, alpha=0.5))
    ax.plot(data[members[0]][:, channel], linewidth=1.8, label=f"typical: X[{members[0]}]")
    ax.legend(fontsize="small", loc="upper right", framealpha=0.7, handlelength=1)
    ax.set(xlabel="step")
    ax.margins(y=0.15)


def _list_members(ax: Any, members: Sequence[tuple[int, Array]]) -> None:
    ax.set_axis_off()
    for line, (index, symbols) in enumerate(members):
        text = " ".join if max(len(str(symbol)) for symbol in symbols) > 1 else "".join
        whole = text(map(str, symbols[: _LINE_WIDTH + 1])).replace("\n", " ")
        shown = whole[:_LINE_WIDTH] + "…" * (len(whole) > _LINE_WIDTH)
        label = f"{'typical: ' * (line == 0)}X[{index}]"
        style = {"color": "C0", "weight": "bold"} if line == 0 else {"color": "0.4"}
        ax.text(0, 0.85 - line / 5, literal(f"{label:>18}  {shown}"), family="monospace", **style)


def explanation(why: Explanation, ax: Any = None, channels: Any = None) -> Array:
    """The result of `explain`: the sequence, shaded red where it supports the prediction.

    Each channel has a panel, and `ax` holds an axes for each. Unless `channels` lists them, the six
    that matter most are drawn.
    """
    importance, count = why.importance, why.importance.shape[1]
    largest = np.abs(importance).max() or 1.0
    colours = {"cmap": "RdBu_r", "norm": Normalize(-largest, largest), "alpha": 0.65}
    if why.sequence.dtype == object:
        lines = _wrapped(why.sequence)
        axes = panels(ax, 1, 1, (9, 0.6 + 0.3 * len(lines))).ravel()
        shading = _draw_symbols(axes[0], why, lines, colours)
    else:
        if channels is None:
            channels = np.sort(np.argsort(-np.abs(importance).max(axis=0))[:_MOST_CHANNELS])
        shown = [channel_index(c, count, why.channel_names) for c in channels]
        axes = panels(ax, len(shown), 1, (8, 1.2 + 1 / len(shown)), sharex=True).ravel()
        for panel, channel in zip(axes, shown, strict=True):
            panel.plot(why.sequence[:, channel], color="0.1", linewidth=0.9)
            panel.set_ylabel(channel_label(channel, count, why.channel_names))
            extent = (-0.5, len(importance) - 0.5, *panel.get_ylim())
            shading = panel.imshow(importance.T[[channel]], extent=extent, aspect="auto", **colours)
        axes[-1].set_xlabel("step")
    title, against, supports = _wording(why)
    axes[0].set_title(title)
    bar = axes[0].figure.colorbar(shading, ax=list(axes), aspect=10 + 4 * len(axes), pad=0.02)
    bar.set_ticks([-largest, 0, largest], labels=[against, "no effect", supports])
    return axes


def _wording(why: Explanation) -> tuple[str, str, str]:
    if why.kind == "number":
        return f"Why {why.target:.4g}?", "lowers it", "raises it"
    titles = {
        "class": f"Why class {literal(repr(why.target))}?",
        "cluster": f"Why cluster {why.target}?",
        "outlier": "Why an outlier?" if why.target == -1 else "Why not an outlier?",
        "identity": "What sets it apart?",
    }
    return titles[why.kind], "against", "for"


def _wrapped(symbols: Array) -> list[list[tuple[int, int, int]]]:
    """For each line, the step of each symbol, and the characters at which it starts and stops."""
    widths = [max(1, len(str(symbol))) for symbol in symbols]
    gap, end = int(max(widths) > 1), _LINE_WIDTH
    lines: list[list[tuple[int, int, int]]] = []
    for step, width in enumerate(widths):
        if end + width > _LINE_WIDTH:
            lines.append([])
            end = 0
        lines[-1].append((step, end, end + width + gap))
        end += width + gap
    return lines


def _draw_symbols(
    ax: Any, why: Explanation, lines: list[list[tuple[int, int, int]]], colours: dict[str, Any]
) -> Any:
    shades = np.full((len(lines), max(line[-1][2] for line in lines)), np.nan)
    for row, line in enumerate(lines):
        for step, start, stop in line:
            shades[row, start:stop] = why.importance[step, 0]
            text = literal(why.sequence[step]).replace("\n", " ")
            ax.text((start + stop - 1) / 2, row, text, ha="center", va="center", family="monospace")
    image = ax.imshow(shades, aspect="auto", **colours)
    ax.set_yticks(range(len(lines)), [f"{line[0][0]} to {line[-1][0]}" for line in lines])
    ax.set(xticks=[], ylabel="steps")
    return image
