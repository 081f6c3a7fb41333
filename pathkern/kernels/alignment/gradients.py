"""The gradients of soft-DTW and of log GAK.

Both are sums over alignments. By the cost of cell (i, j), the derivative of soft-DTW is E[i, j],
the probability that an alignment contains that cell; by γ it is minus the alignments' entropy.
"""

import numpy as np

from pathkern._data.types import Array, RangeError
from pathkern._schedule.tiles import Workers
from pathkern._sweep.backward import ONE_THREAD, Gradients, Pairs, Wanted, flow, trace
from pathkern._sweep.specs import Band, Rule
from pathkern.kernels.alignment.bands import EVERYWHERE
from pathkern.kernels.alignment.dtw import DTW

_LEAST_GAMMA = 1e-300  # the reciprocal of a much smaller one overflows
_FLOAT32_GAMMAS = 1e-20, 1e20  # beyond these, a cost that matters can leave float32's range


def soft_dtw_gradients(
    pairs: Pairs, gamma: float, band: Band, wanted: Wanted, workers: Workers = ONE_THREAD
) -> Gradients:
    """The band must hold a path for every pair."""
    if gamma < _LEAST_GAMMA:
        return _dtw_gradients(pairs.in_float64(), band, wanted, workers)
    if not _FLOAT32_GAMMAS[0] < gamma < _FLOAT32_GAMMAS[1]:
        pairs = pairs.in_float64()
    logs, by_x, by_y, entropies = flow(Rule("gak", 1 / gamma), band, pairs, wanted, workers)
    if np.isfinite(logs).all():
        with np.errstate(over="ignore"):
            values = _in_range(0.0 - gamma * logs)
        return Gradients(values, by_x, by_y, None if entropies is None else -entropies)
    if pairs.x.itemsize == 4:
        return soft_dtw_gradients(pairs.in_float64(), gamma, band, wanted, workers)
    # Where cost / γ overflows, soft-DTW is DTW to rounding. The other pairs keep their results.
    lost = ~np.isfinite(logs)
    found = soft_dtw_gradients(pairs._replace(spans=pairs.spans[lost]), 0, band, wanted, workers)
    if lost.all():
        return found
    rest = soft_dtw_gradients(pairs._replace(spans=pairs.spans[~lost]), gamma, band, wanted)
    return _merged(found, rest, lost)


def _merged(first: Gradients, second: Gradients, in_first: Array) -> Gradients:
    order = np.argsort(np.argsort(~in_first, kind="stable"))

    def by_pair(a: Array, b: Array) -> Array:
        return np.concatenate([a, b])[order]

    return Gradients(
        by_pair(first.values, second.values),
        None if first.by_x is None else first.by_x + second.by_x,
        None if first.by_y is None else first.by_y + second.by_y,
        None if second.by_gamma is None else by_pair(0 * first.values, second.by_gamma),
    )


def _dtw_gradients(pairs: Pairs, band: Band, wanted: Wanted, workers: Workers) -> Gradients:
    """The limit γ = 0, in which one best path has all the probability."""
    paths = trace(DTW, band, pairs, workers)
    found = Gradients.zeros(pairs, wanted)._replace(values=_in_range(paths.values))
    lengths = paths.stops - paths.starts
    on_paths = np.arange(lengths.sum()) + np.repeat(paths.stops - np.cumsum(lengths), lengths)
    i, j = (paths.cells[on_paths] + np.repeat(pairs.spans[:, ::2], lengths, axis=0)).T
    if pairs.ground.table is not None:
        if found.by_x is not None:
            found.by_x[i, j] = 1
        return found
    gaps = pairs.x[i] - pairs.y[j]
    slopes = np.sign(gaps) if pairs.ground.formula == "laplacian" else 2 * gaps
    if found.by_x is not None:
        np.add.at(found.by_x, i, slopes)
    if found.by_y is not None:
        np.subtract.at(found.by_y, j, slopes)
    return found


def log_gak_gradients(pairs: Pairs, wanted: Wanted, workers: Workers = ONE_THREAD) -> Gradients:
    """Of Cuturi's kernel, unnormalised, with g = exp(-cost)."""
    logs, by_x, by_y, _ = flow(Rule("gak", 1.0, cuturi=True), EVERYWHERE, pairs, wanted, workers)
    if pairs.x.itemsize == 4 and not np.isfinite(logs).all():
        return log_gak_gradients(pairs.in_float64(), wanted, workers)
    return Gradients(_in_range(logs), *(None if by is None else -by for by in (by_x, by_y)))


def _in_range(values: Array) -> Array:
    if not np.isfinite(values).all():
        raise RangeError(
            f"Pair {np.argmin(np.isfinite(values))} has no alignment whose cost is finite in "
            "floating point. Scale the data down"
        )
    return values
