"""Best alignments: of two sequences, of a table of costs, and of a pattern within a long series."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._schedule.memory import fits_in_memory, require_memory
from pathkern._sweep.backend import core
from pathkern._sweep.backward import Pairs, trace
from pathkern._sweep.specs import Band, Ground, Rule
from pathkern._sweep.steps import default_cost, finite, magnitude
from pathkern.kernels.alignment.bands import EVERYWHERE, require_path, require_paths
from pathkern.kernels.alignment.dtw import (
    DTW,
    LEAST_SQUARE,
    MOST_SQUARE,
    has_tiny_values,
    rescues,
    scaled_ground,
    unscaled_root,
)

Path = list[tuple[int, int]]
SUBSEQUENCE_DTW = Rule("subsequence_dtw")


def _in_range(find: Callable[[Pairs], tuple[Path, float]], pairs: Pairs) -> tuple[Path, float]:
    """A path and its distance, from a function that gives a path and the squared distance."""
    path, square = find(pairs)
    if LEAST_SQUARE < square < MOST_SQUARE:
        return path, math.sqrt(square)
    for _, scale in rescues(np.array([square]), lambda: has_tiny_values(pairs.x, pairs.y)):
        path, square = find(pairs._replace(ground=scaled_ground(pairs.x.shape[1], scale)))
        return path, float(unscaled_root(square, scale))
    return path, math.sqrt(square)


def _traced(rule: Rule, band: Band, pairs: Pairs) -> tuple[Path, float]:
    paths = trace(rule, band, pairs)
    return paths.listed(), float(paths.values[0])


def best_path(rule: Rule, a: Sequences, b: Sequences, band: Band) -> tuple[Path, float]:
    """Under DTW or the Fréchet distance, with that distance."""
    require_paths(band, a, b)
    return _in_range(partial(_traced, rule, band), Pairs.of(a, b))


def best_path_through(rule: Rule, costs: Array, band: Band) -> tuple[Path, float]:
    """The path through a table of costs, and the rule's result."""
    require_path(band, *costs.shape)
    path, value = _traced(rule, band, Pairs.tabulated(costs[None], *costs.shape))
    if not math.isfinite(value):
        raise ValueError("No alignment has a finite cost")
    return path, value


def best_subsequence(pattern: Sequences, series: Sequences) -> tuple[Path, float]:
    return _in_range(_best_subsequence, Pairs.of(pattern, series))


def _best_subsequence(pairs: Pairs) -> tuple[Path, float]:
    """One sweep finds where the best match ends. A stretch before that is then traced."""
    last_row = core().sweep_last_row(SUBSEQUENCE_DTW, pairs.ground, EVERYWHERE, pairs.x, pairs.y)
    stop, width = int(last_row.argmin()) + 1, 3 * len(pairs.x)  # few matches are stretched more
    while True:
        start = max(0, stop - width)
        pairs.spans[0, 2:] = start, stop - start
        paths = trace(SUBSEQUENCE_DTW, EVERYWHERE, pairs)
        if start == 0 or paths.values[0] <= last_row[stop - 1] * (1 + 1e-14):
            paths.cells[paths.starts[0] :, 1] += start
            return paths.listed(), float(paths.values[0])
        width *= 4


def require_table(m: int, n: int, cell_bytes: int = 8) -> None:
    if not fits_in_memory(size := cell_bytes * m * n):  # spares a small table the message
        require_memory(size, f"A {m:,} by {n:,} table", "Use shorter sequences")


def _table(ground: Ground, x: Array, y: Array, copies: int = 1) -> Array:
    require_table(len(x), len(y), 8 * copies)
    costs = np.empty((len(x), len(y)))
    core().ground_matrix(ground, x, y, costs)
    return costs


def cost_table(a: Sequences, b: Sequences, copies: int = 1) -> Array:
    """The default cost between all steps. The caller will hold `copies` such tables."""
    costs = _table(default_cost(a), a.values, b.values, copies)
    # Only a large table takes longer to check than the steps do.
    is_finite = costs.size > 1 << 14 and magnitude(a, b) < 1e100
    return costs if is_finite else finite(costs, "Scale the data down")


def distance_table(a: Sequences, b: Sequences) -> Array:
    """The Euclidean distance between all steps, over the whole range of floats."""
    x, y = a.values, b.values
    squares = _table(default_cost(a), x, y, copies=2)
    lost = list(rescues(squares, lambda: has_tiny_values(x, y)))
    distances = np.sqrt(squares, out=squares)
    for cells, scale in lost:
        scaled = _table(scaled_ground(a.channels, scale), x, y)
        distances[cells] = unscaled_root(scaled[cells], scale)
    return distances


def band_mask(band: Band, m: int, n: int) -> Array:
    require_path(band, m, n)
    require_table(m, n, cell_bytes=1)
    mask = np.zeros((m, n), np.uint8)
    core().mark_band(band, mask)
    return mask.view(bool)


def envelope(values: Array, radius: int) -> tuple[Array, Array]:
    """The least and the greatest value within `radius` of each step, by doubling the window."""
    radius = min(radius, len(values) - 1)
    low = high = values[np.arange(-radius, len(values) + radius).clip(0, len(values) - 1)]
    covered = 1
    while (shift := min(covered, 2 * radius + 1 - covered)) > 0:
        low, high = np.minimum(low[:-shift], low[shift:]), np.maximum(high[:-shift], high[shift:])
        covered += shift
    return low, high.copy()


def limited_path(a: Sequences, b: Sequences, most_cells: int) -> tuple[Path, float]:
    """DTW among the paths of at most `most_cells` cells."""
    return _in_range(partial(_limited_path, most_cells), Pairs.of(a, b))


def _limited_path(most_cells: int, pairs: Pairs) -> tuple[Path, float]:
    """Layer s holds the least cost of reaching each cell in exactly s moves."""
    m, n = len(pairs.x), len(pairs.y)
    path, square = _traced(DTW, EVERYWHERE, pairs)
    if len(path) <= most_cells:
        return path, square
    # In s moves, a path that can still end in time lags behind s by at most this many rows, and
    # columns. So layers are indexed by those two lags, and a diagonal move keeps both.
    row_lags, column_lags = most_cells - m + 1, most_cells - n + 1
    require_memory(
        8 * most_cells * (row_lags + 1) * (column_lags + 1),
        f"A search among paths of {most_cells:,} cells",
        "Lower max_length",
    )
    table = _table(pairs.ground, pairs.x, pairs.y, copies=3)
    costs = np.full((m + 2 * row_lags, n + 2 * column_lags), np.inf)
    costs[row_lags : row_lags + m, column_lags : column_lags + n] = table
    layers = np.full((most_cells, row_lags + 1, column_lags + 1), np.inf)  # lag 0 is at index 1
    layers[0, 1, 1] = costs[row_lags, column_lags]
    for s in range(1, most_cells):
        before = layers[s - 1]
        reached = np.minimum(before[1:, 1:], np.minimum(before[1:, :-1], before[:-1, 1:]))
        layers[s, 1:, 1:] = reached + costs[s + row_lags : s : -1, s + column_lags : s : -1]
    ends = np.arange(max(m, n) - 1, most_cells)
    s = int(ends[layers[ends, ends - m + 2, ends - n + 2].argmin()])
    p, q = s - m + 2, s - n + 2
    square, path = layers[s, p, q], [(m - 1, n - 1)]
    for layer in reversed(range(s if square < math.inf else 0)):
        p, q = min(((p, q), (p, q - 1), (p - 1, q)), key=layers[layer].__getitem__)
        path.append((layer - p + 1, layer - q + 1))
    return path[::-1], float(square)
