"""LCSS and the discrete Fréchet distance: one pair, or a matrix."""

from functools import partial
from typing import Any

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._schedule.tiles import Job, Workers
from pathkern._sweep.jobs import sweep_job
from pathkern._sweep.specs import Rule
from pathkern.kernels.alignment import shortcuts
from pathkern.kernels.alignment.bands import band_of
from pathkern.kernels.alignment.dtw import FRECHET, dtw_pair
from pathkern.kernels.alignment.lcss import lcss_sweeper
from pathkern.metrics._arguments import (
    distance_matrix,
    matrix,
    packed_pair,
    require_numpy,
    small_matrix,
)


def lcss(
    s1: Any,
    s2: Any,
    eps: float = 1.0,
    global_constraint: str | None = None,
    sakoe_chiba_radius: int | None = None,
    itakura_max_slope: float | None = None,
    be: Any = None,
) -> float:
    """The length of the longest common subsequence, over that of the shorter sequence.

    Two steps match if their Euclidean distance is at most `eps`; symbols match if they are equal.
    It is a similarity, from 0 to 1.

    >>> lcss([1, 2, 3, 9], [1, 2, 2, 3, 4], eps=0.5)
    0.75
    """
    require_numpy(be)
    band = band_of(sakoe_chiba_radius, itakura_max_slope, global_constraint)
    share = shortcuts.lcss(s1, s2, eps, band)
    return lcss_sweeper(*packed_pair(s1, s2), eps, band).one() if share is None else share


def cdist_lcss(
    dataset1: Any,
    dataset2: Any = None,
    eps: float = 1.0,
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
    """The matrix of `lcss`. Steps are compared in float64 whatever `dtype` the matrix has.

    >>> cdist_lcss(["ACGT", "AGGT"]).tolist()
    [[1.0, 0.75], [0.75, 1.0]]
    """
    require_numpy(be)
    band = band_of(sakoe_chiba_radius, itakura_max_slope, global_constraint)

    def job(a: Sequences, b: Sequences, workers: Workers, dtype: Any) -> Job:
        return sweep_job([lcss_sweeper(a, b, eps, band)], workers)

    workers = Workers.of(n_jobs, bool(verbose), device)
    pair = partial(shortcuts.lcss, eps=eps, band=band)
    small = small_matrix(pair, Rule("lcss"), dataset1, dataset2, band, workers, dtype)
    return matrix(job, dataset1, dataset2, workers, dtype) if small is None else small


def frechet(
    s1: Any,
    s2: Any,
    global_constraint: str | None = None,
    sakoe_chiba_radius: int | None = None,
    itakura_max_slope: float | None = None,
    be: Any = None,
) -> float:
    """The discrete Fréchet distance: the least, over alignments, of the largest ‖x - y‖.

    >>> frechet([1, 2, 3], [1, 2, 2, 3, 5])
    2.0
    """
    require_numpy(be)
    band = band_of(sakoe_chiba_radius, itakura_max_slope, global_constraint)
    found = shortcuts.distance(FRECHET, s1, s2, band)
    return found or dtw_pair(*packed_pair(s1, s2), band, FRECHET)


def cdist_frechet(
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
    """The matrix of `frechet`.

    >>> cdist_frechet([[1, 2, 3], [1, 2, 3, 5]]).tolist()
    [[0.0, 2.0], [2.0, 0.0]]
    """
    require_numpy(be)
    band = band_of(sakoe_chiba_radius, itakura_max_slope, global_constraint)
    workers = Workers.of(n_jobs, bool(verbose), device)
    return distance_matrix(FRECHET, dataset1, dataset2, band, workers, dtype)
