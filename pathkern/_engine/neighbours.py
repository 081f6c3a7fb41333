"""Exact nearest neighbours under DTW, without most of the work.

DTW on coarse copies guesses the order of the candidates, so that the first few give a tight cutoff.
A lower bound then discards candidates, and the sweep abandons cells above the cutoff.
The guess affects only the time.
"""

import numpy as np

from pathkern._engine.alignment import EVERYWHERE, DtwDistances, magnitude
from pathkern._engine.backend import core
from pathkern._engine.sequences import Sequences
from pathkern._engine.series import resampled
from pathkern._engine.sweeps import pair_order
from pathkern._engine.tiles import Workers, blocks
from pathkern._engine.types import Array, Band, Check, Indices

_COARSENING = 8
_LEAST_CELLS = 1200  # for smaller pairs, choosing among them costs more than computing them


def k_least(distances: Array, k: int) -> tuple[Array, Indices]:
    """The k least of each row, in order, and their columns. Ties go to the earlier column."""
    if k == 1:
        columns = distances.argmin(axis=1)[:, None]
    else:
        columns = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, columns, axis=1), columns


def dtw_neighbours(
    queries: Sequences, known: Sequences, k: int, band: Band, workers: Workers
) -> tuple[Array, Indices]:
    found = np.empty((len(queries), k)), np.empty((len(queries), k), np.int64)
    exact = DtwDistances(queries, known, band)
    prune = (
        queries.alphabet is None
        and exact.sweeper.work_per_pair() > _LEAST_CELLS
        and len(known) > 2 * k
        and 1e-100 < magnitude(queries, known) < 1e100
    )
    rough = _coarse(queries, known, band) if prune else exact

    def work(block: slice, check: Check) -> None:
        rows = np.arange(block.start, block.stop)
        i, j = pair_order(len(rows), len(known), None, core(rough.sweeper.dtype.itemsize).lanes)
        distances = np.empty((len(rows), len(known)))
        distances[i, j] = rough.pairs(rows[i], j, check)
        if prune:
            distances = _pruned(exact, rows, np.argsort(distances, axis=1), k, check)
        found[0][block], found[1][block] = k_least(distances, k)

    workers.run(work, blocks(len(queries), min(64, (1 << 18) // len(known))))
    return found


def _coarse(queries: Sequences, known: Sequences, band: Band) -> DtwDistances:
    longest = max(queries.longest, known.longest)
    length = max(8, min(longest // _COARSENING, 96))
    factor = max(1, longest // length)

    def shrunk(data: Sequences) -> Sequences:
        values = resampled(data, length * factor).values / magnitude(queries, known)
        return Sequences.from_array(values.reshape(len(data), length, factor, -1).mean(axis=2))

    narrow = band._replace(radius=band.radius // factor + 1)
    band = narrow if band.kind == "sakoe_chiba" else EVERYWHERE
    return DtwDistances(shrunk(queries), shrunk(known), band, np.dtype(np.float32))


def _pruned(exact: DtwDistances, rows: Indices, order: Indices, k: int, check: Check) -> Array:
    """Distances from these queries, with inf for some that cannot be among the k least."""
    bounds = np.take_along_axis(_lower_bounds(exact, rows), order, axis=1)
    distances = np.full(order.shape, np.inf)
    start, stop, cutoffs = 0, k, np.full(len(rows), np.inf)
    while start < order.shape[1]:
        i, ranks = np.nonzero(bounds[:, start:stop] <= cutoffs[:, None] * (1 + 1e-9))
        if len(i):
            j = order[i, start + ranks]
            distances[i, j] = exact.pairs(rows[i], j, check, cutoffs[i])
            cutoffs = np.partition(distances, k - 1, axis=1)[:, k - 1]
        start, stop = stop, stop + max(core().lanes, 3 * (stop - k))
    return distances


def _lower_bounds(exact: DtwDistances, rows: Indices) -> Array:
    """Keogh's bound: each step of a candidate meets some step of the query within the band."""
    from scipy.ndimage import maximum_filter1d, minimum_filter1d

    queries, known, band = exact.sweeper.a, exact.sweeper.b, exact.sweeper.band
    reach = longest = max(queries.longest, known.longest)
    if band.kind == "sakoe_chiba":
        slack = longest - min(queries.lengths.min(), known.lengths.min())
        reach = min(reach, band.radius + slack)
    steps = np.minimum(np.arange(longest), queries.lengths[rows, None] - 1)
    padded = queries.values[queries.starts[rows, None] + steps]
    lower, upper = (
        extreme(padded, 2 * reach + 1, axis=1, mode="nearest")
        for extreme in (minimum_filter1d, maximum_filter1d)
    )
    squares = np.empty((len(rows), len(known)))
    for low, high, out in zip(lower, upper, squares, strict=True):
        core().envelope_bounds(low, high, known.values, known.starts, out)
    return np.sqrt(squares)
