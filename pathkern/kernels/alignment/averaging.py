"""Barycentres of packed series, under DTW and soft-DTW."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pathkern._data.errors import Parameter, ParameterError
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices
from pathkern._schedule.tiles import Workers
from pathkern._sweep.backend import core
from pathkern._sweep.backward import ONE_THREAD, Pairs, Wanted, trace
from pathkern._sweep.specs import Band
from pathkern._sweep.steps import magnitude
from pathkern.kernels.alignment.bands import require_paths
from pathkern.kernels.alignment.dtw import DTW
from pathkern.kernels.alignment.gradients import soft_dtw_gradients

Report = Callable[[int, float], None] | None
"""Is told each iteration's number and mean squared distance."""


def require_numbers(data: Sequences) -> Sequences:
    if data.alphabet is not None:
        raise ParameterError(Parameter("X"), " holds symbols, but only numbers have an average")
    return data


def stepwise_mean(data: Sequences, weights: Array) -> Array:
    """At each step, the weighted mean of the series that reach it."""
    if not data.ragged:
        return np.average(data.values.reshape(len(data), data.longest, -1), 0, weights)
    positions = np.arange(len(data.values)) - np.repeat(data.starts[:-1], data.lengths)
    step_weights = np.repeat(weights, data.lengths)
    totals = np.trim_zeros(np.bincount(positions, step_weights), "b")
    sums = [np.bincount(positions, channel * step_weights) for channel in data.values.T]
    return np.column_stack(sums)[: len(totals)] / totals[:, None]


def _in_own_unit(centres: Sequences, data: Sequences, *which: Any) -> tuple[Pairs, float]:
    """Pairs with new copies of the centres, and their unit: the iterations sum squares in it."""
    pairs, unit = Pairs.of(centres, data, *which), magnitude(centres, data)
    if 1e-100 < unit < 1e100:
        return pairs._replace(x=pairs.x.copy()), 1.0
    return pairs._replace(x=pairs.x / unit, y=pairs.y / unit), unit


def _partners(
    pairs: Pairs, weights: Array, band: Band, workers: Workers = ONE_THREAD
) -> tuple[Array, Array, Array]:
    """Each pair's squared DTW; and for each step of x, its partners' weighted sum, and weight."""
    paths = trace(DTW, band, pairs, workers)
    sums, counts = np.zeros(pairs.x.shape), np.zeros(len(pairs.x))
    core().sum_along_paths(*paths[1:], pairs.spans, weights, pairs.y, sums, counts)
    return paths.values, sums, counts[:, None]


def dba(
    centres: Array,
    data: Sequences,
    labels: Indices,
    weights: Array,
    band: Band,
    max_iter: int,
    tol: float,
    workers: Workers,
    report: Report = None,
) -> Array:
    """Moves each of `centres`, (count, length, channels), to a barycentre of the series it labels.

    They iterate together, to fill the lanes, but each stops when its own cost has settled.
    """
    count, packed = len(centres), Sequences.from_array(centres)
    require_paths(band, packed, data)
    members = np.argsort(labels, kind="stable")  # lanes that share a centre are quicker
    labels, weights = labels[members], weights[members]
    pairs, unit = _in_own_unit(packed, data, labels, members)
    cluster_weights = np.bincount(labels, weights, count)
    moving, previous = cluster_weights > 0, np.full(count, np.inf)
    for iteration in range(max_iter):
        squares, sums, counts = _partners(pairs, weights, band, workers)
        np.divide(sums, counts, out=pairs.x, where=counts > 0)
        costs = np.bincount(labels, squares * weights, count)
        np.divide(costs, cluster_weights, out=costs, where=moving)
        if report is not None:
            report(iteration, float(costs.sum()) * unit * unit)
        moving &= previous - costs >= tol / unit / unit
        previous = costs
        if not moving.any():
            break
        if not (kept := moving[labels]).all():
            labels, weights = labels[kept], weights[kept]
            pairs = pairs._replace(spans=pairs.spans[kept])
    return pairs.x.reshape(centres.shape) * unit


def subgradient_descent(
    start: Array,
    data: Sequences,
    weights: Array,
    band: Band,
    max_iter: int,
    tol: float,
    first_rate: float,
    last_rate: float,
    rng: np.random.RandomState,
    report: Report,
) -> Array:
    packed = Sequences.from_array(start[None])
    require_paths(band, packed, data)
    pairs, unit = _in_own_unit(packed, data, 0, np.arange(len(data)))
    centre, shares = pairs.x, weights / weights.sum()
    rate, best, least = first_rate, centre.copy(), np.inf
    for epoch in range(max_iter):
        for k in rng.permutation(len(data)):
            one = pairs._replace(spans=pairs.spans[k : k + 1])
            _, sums, counts = _partners(one, shares[k : k + 1], band)
            centre -= 2 * rate * len(data) * (counts * centre - sums)
            if epoch == 0:
                rate -= (first_rate - last_rate) * shares[k]
        cost = float(trace(DTW, band, pairs).values @ shares)
        if not np.isfinite(cost):
            raise ValueError("The descent diverged: lower initial_step_size and final_step_size")
        if report is not None:
            report(epoch, cost * unit * unit)
        if cost < least:
            best = centre.copy()
        if abs(least - cost) < tol / unit / unit:
            break
        least = min(least, cost)
    return best * unit


def soft_barycentre(
    start: Array,
    data: Sequences,
    weights: Array,
    gamma: float,
    band: Band,
    max_iter: int,
    tol: float,
    workers: Workers,
) -> Array:
    from scipy.optimize import minimize

    # Each pair has its own copy of the barycentre, and so its own gradient.
    copies, each = np.repeat(start[None], len(data), axis=0), np.arange(len(data))
    packed = Sequences.from_array(copies)
    require_paths(band, packed, data)
    pairs = Pairs.of(packed, data, each, each)

    def objective(centre: Array) -> tuple[float, Array]:
        copies[:] = centre.reshape(start.shape)
        found = soft_dtw_gradients(pairs, gamma, band, Wanted(by_x=True), workers)
        assert found.by_x is not None
        return float(weights @ found.values), weights @ found.by_x.reshape(len(data), -1)

    if max_iter == 0:
        return start
    options = {"maxiter": max_iter}
    solution = minimize(
        objective, start.ravel(), method="L-BFGS-B", jac=True, tol=tol, options=options
    )
    return solution.x.reshape(start.shape)
