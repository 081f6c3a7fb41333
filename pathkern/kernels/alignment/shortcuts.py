"""Answers for a few contiguous, finite float64 arrays, which would take longer to check and pack.

Each returns None for anything else, or for a value near the ends of the float range. The caller
then checks and packs the input, which gives any error its message.
"""

import math
from typing import Any

import numpy as np

from pathkern._data.types import Array
from pathkern._sweep.backend import core
from pathkern._sweep.specs import Band, Ground, Rule
from pathkern.kernels.alignment.dtw import LEAST_SQUARE, MOST_SQUARE
from pathkern.kernels.alignment.lcss import lcss_rule
from pathkern.kernels.alignment.paths import Path

_SQUARED_DISTANCE = Ground("squared_distance")
_PLAIN_NUMBERS = (float, int, np.float64)
_MOST_PAIRS, _MOST_VALUES = 150, 32  # of a matrix, and of each of its sequences


def distance(rule: Rule, s: Any, t: Any, band: Band) -> float | None:
    """DTW's, or Fréchet's."""
    square = core().sweep_clean_arrays(rule, _SQUARED_DISTANCE, band, s, t)
    return math.sqrt(square) if LEAST_SQUARE < square < MOST_SQUARE else None


def best_path(rule: Rule, s: Any, t: Any, band: Band) -> tuple[Path, float] | None:
    path, square = core().trace_clean_arrays(rule, band, s, t)
    return (path, math.sqrt(square)) if LEAST_SQUARE < square < MOST_SQUARE else None


def lcss(s: Any, t: Any, eps: Any, band: Band) -> float | None:
    if band.kind == "itakura" or (rule := _lcss_rule(eps)) is None:  # that band may hold no path
        return None
    share = core().sweep_clean_arrays(rule, _SQUARED_DISTANCE, band, s, t)
    return share if share >= 0 else None


def lcss_path(s: Any, t: Any, eps: Any, band: Band) -> tuple[Path, float] | None:
    if (rule := _lcss_rule(eps)) is None:
        return None
    path, share = core().trace_clean_arrays(rule, band, s, t)
    return (path, share) if share >= 0 else None


def _lcss_rule(eps: Any) -> Rule | None:
    return lcss_rule(eps) if type(eps) in _PLAIN_NUMBERS and 1e-100 < eps < 1e100 else None


def soft_dtw(s: Any, t: Any, gamma: Any, band: Band) -> float | None:
    if type(gamma) not in _PLAIN_NUMBERS or not 1e-100 < gamma < 1e100:
        return None
    value = (
        core().sweep_clean_arrays(Rule("gak", 1 / gamma), _SQUARED_DISTANCE, band, s, t) * -gamma
    )
    return float(value) if math.isfinite(value) else None


def distance_matrix(rule: Rule, A: Any, B: Any, band: Band) -> Array | None:
    others = A if B is None else B
    if not (_is_plain(A) and _is_plain(others) and 1 < len(A) * len(others) <= _MOST_PAIRS):
        return None
    rows, columns = list(A), list(others)
    if any(type(s) is not np.ndarray or s.size > _MOST_VALUES for s in rows + columns):
        return None
    matrix = np.zeros((len(rows), len(columns)))
    for i, s in enumerate(rows):
        for j in range(i + 1 if B is None else 0, len(columns)):
            if (value := distance(rule, s, columns[j], band)) is None:
                return None
            matrix[i, j] = value
    return matrix + matrix.T if B is None else matrix


def _is_plain(X: Any) -> bool:
    """A list, or an array whose layout needs no warning."""
    return type(X) is list or (type(X) is np.ndarray and X.ndim > 1 and math.prod(X.shape[2:]) < 5)
