"""DTW, soft-DTW and GAK: one pair, or a matrix."""

import math
from functools import partial
from typing import Any

import numpy as np

from pathkern._data import parameters
from pathkern._data.inputs import as_sequences
from pathkern._data.sequences import Sequences
from pathkern._data.statistics import moments
from pathkern._data.types import Array
from pathkern._schedule.tiles import Job, Workers
from pathkern._sweep.jobs import sweep_job
from pathkern._sweep.specs import Band, Rule
from pathkern._sweep.steps import finite
from pathkern.kernels.alignment import shortcuts
from pathkern.kernels.alignment.bands import band_of
from pathkern.kernels.alignment.dtw import DTW, dtw_pair
from pathkern.kernels.alignment.gak import exponential, gak_sweeper, log_normalized, normalized_gak
from pathkern.kernels.alignment.soft_dtw import soft_dtw_job, soft_dtw_sweeper
from pathkern.kernels.bandwidths import median_distance
from pathkern.metrics._arguments import (
    MakeJob,
    distance_matrix,
    matrix,
    packed_pair,
    require_numpy,
    small_matrix,
    traced_pair,
)


def dtw(
    s1: Any,
    s2: Any,
    global_constraint: str | None = None,
    sakoe_chiba_radius: int | None = None,
    itakura_max_slope: float | None = None,
    be: Any = None,
) -> float:
    """The DTW distance: the root of the least sum of squared distances along an alignment.

    >>> dtw([1, 2, 3], [1, 2, 2, 3, 4])
    1.0
    """
    require_numpy(be)
    band = band_of(sakoe_chiba_radius, itakura_max_slope, global_constraint)
    return shortcuts.distance(DTW, s1, s2, band) or dtw_pair(*packed_pair(s1, s2), band)


def dtw_path(
    s1: Any,
    s2: Any,
    global_constraint: str | None = None,
    sakoe_chiba_radius: int | None = None,
    itakura_max_slope: float | None = None,
    be: Any = None,
) -> tuple[list[tuple[int, int]], float]:
    """The best alignment, as pairs of indices, and its DTW distance.

    >>> dtw_path([1, 2, 3], [1, 2, 2, 3])
    ([(0, 0), (1, 1), (1, 2), (2, 3)], 0.0)
    """
    require_numpy(be)
    band = band_of(sakoe_chiba_radius, itakura_max_slope, global_constraint)
    return traced_pair(DTW, s1, s2, band)


def cdist_dtw(
    dataset1: Any,
    dataset2: Any = None,
    global_constraint: str | None = None,
    sakoe_chiba_radius: int | None = None,
    itakura_max_slope: float | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    be: Any = None,
    *,
    dtype: Any = "float64",
    device: str = "cpu",
) -> Array:
    """`dtw` between every sequence of one collection and every sequence of another, or itself.

    >>> cdist_dtw([[1, 2, 3], [1, 2, 3, 5]]).tolist()
    [[0.0, 2.0], [2.0, 0.0]]
    """
    require_numpy(be)
    band = band_of(sakoe_chiba_radius, itakura_max_slope, global_constraint)
    workers = Workers.of(n_jobs, bool(verbose), device)
    return distance_matrix(DTW, dataset1, dataset2, band, workers, dtype)


def soft_dtw(
    s1: Any,
    s2: Any,
    gamma: float = 1.0,
    global_constraint: str | None = None,
    sakoe_chiba_radius: int | None = None,
    itakura_max_slope: float | None = None,
    be: Any = None,
) -> float:
    """Soft-DTW: -γ log Σ exp(-cost / γ) over all alignments. At γ = 0 it is `dtw` squared.

    >>> round(soft_dtw([0, 1, 4], [0, 3, 2], gamma=2), 6)
    4.30131
    """
    require_numpy(be)
    band = band_of(sakoe_chiba_radius, itakura_max_slope, global_constraint)
    if value := shortcuts.soft_dtw(s1, s2, gamma, band):
        return value
    sweeper, factor = soft_dtw_sweeper(*packed_pair(s1, s2), gamma, band)
    return float(finite(np.array(0.0 + factor * sweeper.one())))


def cdist_soft_dtw(
    dataset1: Any,
    dataset2: Any = None,
    gamma: float = 1.0,
    global_constraint: str | None = None,
    sakoe_chiba_radius: int | None = None,
    itakura_max_slope: float | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    be: Any = None,
    *,
    dtype: Any = "float64",
    device: str = "cpu",
) -> Array:
    """The matrix of `soft_dtw`."""
    require_numpy(be)
    band = band_of(sakoe_chiba_radius, itakura_max_slope, global_constraint)
    workers = Workers.of(n_jobs, bool(verbose), device)
    pair = partial(shortcuts.soft_dtw, gamma=gamma, band=band)
    small = small_matrix(pair, Rule("gak"), dataset1, dataset2, band, workers, dtype)
    job = _soft_dtw(gamma, band, False)
    return matrix(job, dataset1, dataset2, workers, dtype) if small is None else small


def cdist_soft_dtw_normalized(
    dataset1: Any,
    dataset2: Any = None,
    gamma: float = 1.0,
    global_constraint: str | None = None,
    sakoe_chiba_radius: int | None = None,
    itakura_max_slope: float | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    be: Any = None,
    *,
    dtype: Any = "float64",
    device: str = "cpu",
) -> Array:
    """The matrix of the soft-DTW divergence, d(s, t) - (d(s, s) + d(t, t)) / 2."""
    require_numpy(be)
    band = band_of(sakoe_chiba_radius, itakura_max_slope, global_constraint)
    workers = Workers.of(n_jobs, bool(verbose), device)
    return matrix(_soft_dtw(gamma, band, True), dataset1, dataset2, workers, dtype)


def gak(s1: Any, s2: Any, sigma: float = 1.0, be: Any = None) -> float:
    """Cuturi's global alignment kernel, normalised.

    >>> round(gak([0, 1, 4], [0, 3, 2]), 6)
    0.014838
    """
    require_numpy(be)
    return normalized_gak(gak_sweeper(*packed_pair(s1, s2), sigma))


def unnormalized_gak(s1: Any, s2: Any, sigma: float = 1.0, be: Any = None) -> float:
    """Cuturi's global alignment kernel. It raises where the value would overflow."""
    require_numpy(be)
    return float(exponential(gak_sweeper(*packed_pair(s1, s2), sigma).one()))


def cdist_gak(
    dataset1: Any,
    dataset2: Any = None,
    sigma: float = 1.0,
    n_jobs: int | None = None,
    verbose: int = 0,
    be: Any = None,
    *,
    dtype: Any = "float64",
    device: str = "cpu",
) -> Array:
    """The matrix of `gak`."""
    require_numpy(be)

    def job(a: Sequences, b: Sequences, workers: Workers, dtype: Any) -> Job:
        sweeper = gak_sweeper(a, b, sigma, dtype)
        return sweep_job([sweeper], workers, np.exp, log_normalized)

    workers = Workers.of(n_jobs, bool(verbose), device)
    return matrix(job, dataset1, dataset2, workers, dtype)


def sigma_gak(
    dataset: Any, n_samples: int = 100, random_state: Any = None, be: Any = None
) -> float:
    """Cuturi's bandwidth: the median distance between random steps, times sqrt(longest length).

    Where that median is zero, the median of the non-zero distances stands in for it.
    """
    from scipy.spatial.distance import pdist
    from sklearn.utils import check_random_state

    require_numpy(be)
    data = as_sequences(dataset, "dataset")
    count, size = len(data.values), parameters.whole("n_samples", n_samples, 2)
    steps = data.values[check_random_state(random_state).choice(count, size, replace=count < size)]
    unit = moments(steps)[1].max()
    median = np.median(pdist(steps / unit)) * unit if unit and data.alphabet is None else 0
    return float(median or median_distance(data, per_channel=False)) * math.sqrt(data.longest)


def _soft_dtw(gamma: float, band: Band, divergence: bool) -> MakeJob:
    return lambda a, b, workers, dtype: soft_dtw_job(a, b, gamma, band, divergence, workers, dtype)
