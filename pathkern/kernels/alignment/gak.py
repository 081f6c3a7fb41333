"""The global alignment kernel on packed sequences. Its sweeps return logarithms."""

import math
from typing import Any

import numpy as np

from pathkern._data.parameters import bandwidth
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._sweep.specs import Band, Rule
from pathkern._sweep.steps import FLOAT64, distance_steps, finite
from pathkern._sweep.sweeps import Sweeper
from pathkern.kernels.alignment.bands import EVERYWHERE, WIDEST


def gak_rule(rate: float, cuturi: bool, triangular: int | None = None) -> tuple[Rule, Band]:
    """For g = exp(-rate * cost), within the triangular window of that order, if any."""
    if triangular is None:
        return Rule("gak", rate, cuturi), EVERYWHERE
    band = Band("diagonals", min(triangular, WIDEST) - 1)
    return Rule("gak", rate, cuturi, taper=1 / triangular), band


def gak_sweeper(a: Sequences, b: Sequences, sigma: Any, dtype: Any = FLOAT64) -> Sweeper:
    """Cuturi's kernel with the default cost."""
    steps = distance_steps("squared_distance", a, b, bandwidth(sigma, a.channels), dtype)
    return Sweeper(*gak_rule(steps.ground.rate, cuturi=True), steps, a, b, dtype)


def log_normalized(logs: Any, row_self_logs: Any, column_self_logs: Any) -> Any:
    """The logarithm of K(s, t) / sqrt(K(s, s) K(t, t))."""
    return logs - (row_self_logs + column_self_logs) / 2


def normalized_gak(sweeper: Sweeper) -> float:
    """For collections of one sequence each."""
    return math.exp(log_normalized(*sweeper.one_with_selves()))


def exponential(logs: Array | float, dtype: Any = FLOAT64) -> Array:
    with np.errstate(over="ignore"):
        values = np.exp(logs).astype(dtype, copy=False)
    return finite(values, "Normalise it, or take its logarithm with GlobalAlignmentKernel.log")
