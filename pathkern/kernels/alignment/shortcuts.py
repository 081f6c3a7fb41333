"""Answers for a few contiguous, finite float64 arrays, which would take longer to check and pack.

Each returns None for anything else, or for a value near the ends of the float range. The caller
then checks and packs the input, which gives any error its message.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pathkern._data.sequences import FEW_CHANNELS
from pathkern._data.types import Array
from pathkern._sweep.backend import core
from pathkern._sweep.specs import Band, Ground, Rule
from pathkern.kernels.alignment.dtw import LEAST_SQUARE, MOST_SQUARE
from pathkern.kernels.alignment.lcss import lcss_rule
from pathkern.kernels.alignment.paths import Path

_SQUARED_DISTANCE = Ground("squared_distance")
_PLAIN_NUMBERS = (float, int, np.float64)
# In the time of a cell of one channel: a call for one pair, and the scheduling of a matrix.
_CALL_WORK, _SCHEDULING_WORK = 800, 120_000

PairFunction = Callable[[Any, Any], float | None]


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
    return float(value) + 0.0 if math.isfinite(value) else None  # adding 0 turns -0 into 0


def matrix(pair: PairFunction, rule: Rule, A: Any, B: Any, band: Band) -> Array | None:
    """By calling `pair`, one of the functions above, if that is quicker than scheduling tiles."""
    others = A if B is None else B
    if not (_is_plain(A) and _is_plain(others) and len(A) and len(others)):
        return None
    pairs = len(A) * (len(A) + 1) // 2 if B is None else len(A) * len(others)
    returns = rule.traits.returns
    # A sum over alignments takes about three times as long as the best one.
    budget = _SCHEDULING_WORK / pairs / (3 if returns == "logarithm" else 1)
    if budget < _CALL_WORK:
        return None
    rows = list(A)
    columns = rows if B is None else list(B)
    every = rows if B is None else rows + columns
    if not all(map(_is_oriented, every)):
        return None
    shortest, longest = min(every, key=len), max(every, key=len)
    if _CALL_WORK + longest.size * band.cells_in_a_row(len(shortest), len(longest)) > budget:
        return None
    values = np.zeros((len(rows), len(columns)))
    # A distance's diagonal is 0, and the pairs beside it check every sequence.
    skipped = returns == "cost" and len(rows) > 1
    for i, s in enumerate(rows):
        for j in range(i + skipped if B is None else 0, len(columns)):
            if (value := pair(s, columns[j])) is None:
                return None
            values[i, j] = value
            if B is None:
                values[j, i] = value
    return values


def _is_plain(X: Any) -> bool:
    return type(X) is list or (type(X) is np.ndarray and X.ndim > 1)


def _is_oriented(s: Any) -> bool:
    """Whether it is an array that cannot be mistaken for one of (channels, length)."""
    if type(s) is not np.ndarray or s.ndim == 0:
        return False
    return s.ndim == 1 or s.shape[1] <= max(len(s), FEW_CHANNELS)
