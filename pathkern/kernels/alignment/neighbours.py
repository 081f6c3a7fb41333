"""Exact nearest neighbours under DTW, without most of the work.

DTW on coarse copies guesses the order of the candidates, so that the first few give a tight cutoff.
A lower bound then discards candidates, and the sweep abandons cells above the cutoff.
The guess affects only the time.
"""

from dataclasses import replace

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.series import resampled
from pathkern._data.types import Array, Check, Indices
from pathkern._schedule.tiles import Workers, blocks
from pathkern._sweep.backend import core
from pathkern._sweep.specs import Band
from pathkern._sweep.sweeps import Sweeper, pair_order
from pathkern.kernels.alignment.bands import EVERYWHERE
from pathkern.kernels.alignment.dtw import DtwDistances

_COARSENING = 8  # the guess then takes a 64th of the cells, and in float32
_LEAST_CELLS = 1500  # for smaller pairs, choosing among them costs more than computing them
_LEAST_WORK = 1 << 21  # cells in all, which take as long as preparing the guesses and bounds does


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
    # Queries are the columns, which batches keep; a candidate is read only until it is abandoned.
    exact = DtwDistances(known, queries, band)
    prune = (
        queries.alphabet is None
        and exact.sweeper.work_per_pair() * min(1, len(known) / 100) > _LEAST_CELLS
        and exact.sweeper.work_per_pair() * len(known) * len(queries) > _LEAST_WORK
        and len(known) > 2 * k
        # Guesses and bounds take the longest length for every sequence.
        and max(queries.longest, known.longest)
        < 20 * min(queries.lengths.mean(), known.lengths.mean())
        # The bounds are plain sums of squares, with no rescue of their range.
        and 1e-100 < max(np.abs(data.values).max() for data in (queries, known)) < 1e100
    )
    rough = _coarse(queries, known, band) if prune else None

    def work(block: slice, check: Check) -> None:
        rows = np.arange(block.start, block.stop)
        j, i = pair_order(len(known), len(rows), None, core(4 if prune else 8).lanes)
        distances = np.empty((len(rows), len(known)))
        distances[i, j] = (rough or exact).pairs(j, rows[i], check)
        if prune:
            distances = _pruned(exact, rows, np.argsort(distances, axis=1), k, check)
        found[0][block], found[1][block] = k_least(distances, k)

    workers.run(work, blocks(len(queries), min(128, (1 << 18) // len(known))))
    return found


def _coarse(queries: Sequences, known: Sequences, band: Band) -> Sweeper:
    """Squared distances between shortened copies, in float32."""
    longest = max(queries.longest, known.longest)
    length = max(8, min(longest // _COARSENING, 96))
    factor = max(1, longest // length)

    def shrunk(data: Sequences) -> Sequences:
        values = resampled(data, longest).values.reshape(len(data), longest, -1)
        firsts = np.arange(length) * longest // length
        sums = sum(values[:, firsts + k] for k in range(0, factor, 1 + factor // 4))
        return Sequences.from_array(np.ascontiguousarray(sums))

    narrow = band._replace(radius=band.radius // factor + 1)
    band = narrow if band.kind == "sakoe_chiba" else EVERYWHERE
    sweeper = DtwDistances(shrunk(known), shrunk(queries), band, np.dtype(np.float32)).sweeper
    # A guess need not be right, so no pair is swept again in float64.
    return replace(sweeper, steps=sweeper.steps._replace(original=None))


def _pruned(exact: DtwDistances, rows: Indices, order: Indices, k: int, check: Check) -> Array:
    """Distances from these queries, with inf for some that cannot be among the k least."""
    bounds = np.take_along_axis(_lower_bounds(exact, rows), order, axis=1)
    distances = np.full(order.shape, np.inf)
    start, stop, cutoffs = 0, k, np.full(len(rows), np.inf)
    while start < order.shape[1]:
        i, ranks = np.nonzero(bounds[:, start:stop] <= cutoffs[:, None] * (1 + 1e-9))
        if len(i):
            j = order[i, start + ranks]
            distances[i, j] = exact.pairs(j, rows[i], check, cutoffs[i])
            cutoffs = np.partition(distances, k - 1, axis=1)[:, k - 1]
        start, stop = stop, stop + max(core().lanes, 8 * (stop - k))
    return distances


def _lower_bounds(exact: DtwDistances, rows: Indices) -> Array:
    """Keogh's bound: each step of a candidate meets some step of the query within the band."""
    known, queries, band = exact.sweeper.a, exact.sweeper.b, exact.sweeper.band
    reach = longest = max(queries.longest, known.longest)
    if band.kind == "sakoe_chiba":
        slack = longest - min(queries.lengths.min(), known.lengths.min())
        reach = min(reach, band.radius + slack)
    squares = core().envelope_bounds(
        queries.values, queries.starts, rows, known.values, known.starts, longest, reach
    )
    return np.sqrt(squares)
