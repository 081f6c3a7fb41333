"""Soft-DTW (Cuturi and Blondel, 2017): -γ times the logarithm of the plain GAK with 2σ² = γ."""

import math
from typing import Any

from pathkern._data.parameters import number
from pathkern._data.sequences import Sequences
from pathkern._schedule.tiles import Job, Workers
from pathkern._sweep.jobs import sweep_job
from pathkern._sweep.specs import Band, Rule
from pathkern._sweep.steps import FLOAT64, distance_steps, finite_in
from pathkern._sweep.sweeps import Sweeper
from pathkern.kernels.alignment.bands import require_paths
from pathkern.kernels.alignment.dtw import DTW
from pathkern.kernels.alignment.gak import log_normalized


def soft_dtw_sweeper(
    a: Sequences, b: Sequences, gamma: Any, band: Band, dtype: Any = FLOAT64
) -> tuple[Sweeper, float]:
    """A sweeper, and the factor that makes soft-DTW of its results."""
    gamma = number("gamma", gamma, least=0)
    require_paths(band, a, b)
    if gamma == 0:
        steps = distance_steps("squared_distance", a, b, 1.0, dtype)
        return Sweeper(DTW, band, steps, a, b, dtype), 1.0
    steps = distance_steps("squared_distance", a, b, math.sqrt(gamma / 2), dtype)
    return Sweeper(Rule("gak", steps.ground.rate), band, steps, a, b, dtype), -gamma


def soft_dtw_job(
    a: Sequences,
    b: Sequences,
    gamma: Any,
    band: Band,
    divergence: bool,
    workers: Workers,
    dtype: Any = FLOAT64,
) -> Job:
    """d(s, t) or, with `divergence`, d(s, t) - (d(s, s) + d(t, t)) / 2."""
    sweeper, factor = soft_dtw_sweeper(a, b, gamma, band, dtype)
    return sweep_job(
        [sweeper],
        workers,
        lambda values: finite_in(dtype, 0.0 + factor * values),  # adding 0 turns -0 into 0
        log_normalized if divergence else None,
        key=("soft_dtw", factor, band[:3], dtype),
    )
