"""Best alignments: of two sequences, of a table of costs, and of a pattern within a long series."""

import math

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._schedule.memory import require_memory
from pathkern._sweep.backend import core
from pathkern._sweep.backward import Pairs, trace
from pathkern._sweep.specs import Band, Rule
from pathkern._sweep.steps import finite
from pathkern.kernels.alignment.bands import EVERYWHERE, require_paths

Path = list[tuple[int, int]]
SUBSEQUENCE_DTW = Rule("subsequence_dtw")


def in_safe_units(pairs: Pairs) -> tuple[Pairs, float]:
    """The steps over a power of two, such that squares neither overflow nor underflow; and that."""
    largest = max(np.abs(pairs.x).max(), pairs.y.max(), -pairs.y.min())
    if largest == 0 or 1e-100 < largest < 1e100:
        return pairs, 1.0
    unit = math.ldexp(1.0, max(math.frexp(largest)[1] - 400, -1000))
    return pairs._replace(x=pairs.x / unit, y=pairs.y / unit), unit


def _distance(square: float, unit: float) -> float:
    distance = math.sqrt(square) * unit
    return distance if distance < math.inf else float(finite(np.array(distance)))


def best_path(rule: Rule, a: Sequences, b: Sequences, band: Band) -> tuple[Path, float]:
    """Under DTW or the Fréchet distance, with that distance."""
    require_paths(band, a, b)
    pairs, unit = in_safe_units(Pairs.of(a, b))
    paths = trace(rule, band, pairs)
    return paths.listed(), _distance(paths.values[0], unit)


def best_path_through(rule: Rule, costs: Array, band: Band) -> tuple[Path, float]:
    """The path through a table of costs, and the rule's result."""
    require_path(band, *costs.shape)
    paths = trace(rule, band, Pairs.tabulated(costs[None], *costs.shape))
    if not math.isfinite(paths.values[0]):
        raise ValueError("No alignment has a finite cost")
    return paths.listed(), float(paths.values[0])


def require_path(band: Band, m: int, n: int) -> None:
    if band.kind == "itakura" and not core().has_path(band, m, n):
        raise ValueError(
            f"No path fits itakura_max_slope={band.slope:g} between the lengths {m} and {n}: "
            "raise the slope"
        )


def best_subsequence(pattern: Sequences, series: Sequences) -> tuple[Path, float]:
    """One sweep finds where the best match ends. A stretch before that is then traced."""
    pairs, unit = in_safe_units(Pairs.of(pattern, series))
    last_row = core().sweep_last_row(SUBSEQUENCE_DTW, pairs.ground, EVERYWHERE, pairs.x, pairs.y)
    stop, width = int(last_row.argmin()) + 1, 2 * pattern.longest
    while True:
        start = max(0, stop - width)
        pairs.spans[0, 2:] = start, stop - start
        paths = trace(SUBSEQUENCE_DTW, EVERYWHERE, pairs)
        if start == 0 or paths.values[0] <= last_row[stop - 1] * (1 + 1e-14):
            paths.cells[paths.starts[0] :, 1] += start
            return paths.listed(), _distance(paths.values[0], unit)
        width *= 4


def require_table(m: int, n: int, copies: int = 1) -> None:
    require_memory(8 * copies * m * n, f"A {m:,} by {n:,} table", "Use shorter sequences")


def cost_table(a: Sequences, b: Sequences, copies: int = 1) -> Array:
    """The default cost between all steps. The caller will hold `copies` such tables."""
    require_table(a.longest, b.longest, copies)
    costs = np.empty((a.longest, b.longest))
    core().ground_matrix(Pairs.of(a, b).ground, a.values, b.values, costs)
    return costs if magnitude(a, b) < 1e100 else finite(costs, "Scale the data down")


def distance_table(a: Sequences, b: Sequences) -> Array:
    """The Euclidean distance between all steps, over the whole range of floats."""
    pairs, unit = in_safe_units(Pairs.of(a, b))
    squares = cost_table(a.with_values(pairs.x), b.with_values(pairs.y))
    distances = np.sqrt(squares, out=squares)
    return distances if unit == 1 else distances * unit


def band_mask(band: Band, m: int, n: int) -> Array:
    require_path(band, m, n)
    require_table(m, n)
    spans, columns = core().band_spans(band, m, n), np.arange(n)
    return (spans[:, :1] <= columns) & (columns < spans[:, 1:])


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
    """DTW among the paths of at most `most_cells` cells (Zhang, Tavenard and others, 2017).

    Layer s holds the least cost of reaching each cell in exactly s moves.
    """
    m, n = a.longest, b.longest
    pairs, unit = in_safe_units(Pairs.of(a, b))
    paths = trace(Rule("dtw"), EVERYWHERE, pairs)
    if paths.stops[0] - paths.starts[0] <= most_cells:
        return paths.listed(), _distance(paths.values[0], unit)
    # In s moves, a path that can still end in time lags behind s by at most this many rows, and
    # columns. So layers are indexed by those two lags, and a diagonal move keeps both.
    row_lags, column_lags = most_cells - m + 1, most_cells - n + 1
    require_memory(
        8 * most_cells * (row_lags + 1) * (column_lags + 1),
        f"A search among paths of {most_cells:,} cells",
        "Lower max_length",
    )
    costs = np.full((m + 2 * row_lags, n + 2 * column_lags), np.inf)
    scaled = Sequences(pairs.x, a.starts, a.alphabet), Sequences(pairs.y, b.starts, b.alphabet)
    costs[row_lags : row_lags + m, column_lags : column_lags + n] = cost_table(*scaled, copies=3)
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
    for layer in reversed(range(s)):
        p, q = min(((p, q), (p, q - 1), (p - 1, q)), key=layers[layer].__getitem__)
        path.append((layer - p + 1, layer - q + 1))
    return path[::-1], _distance(square, unit)
