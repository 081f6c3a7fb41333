"""Answers for a few clean float64 arrays, which it would take longer to check and pack.

Each returns None for anything else, or for a value near the ends of the float range. The caller
then takes the long way, which knows what is wrong.
"""

import math
from typing import Any

import numpy as np

from pathkern._data.types import Array
from pathkern._sweep.backend import core
from pathkern._sweep.specs import Band, Ground, Rule
from pathkern.kernels.alignment.dtw import DTW, LEAST_SQUARE, MOST_SQUARE

_SQUARED_DISTANCE = Ground("squared_distance")
_MOST_PAIRS, _MOST_VALUES = 150, 32  # of a matrix, and of each of its sequences


def dtw(s: Any, t: Any, band: Band) -> float | None:
    square = core().sweep_clean_arrays(DTW, _SQUARED_DISTANCE, band, s, t)
    return math.sqrt(square) if LEAST_SQUARE < square < MOST_SQUARE else None


def dtw_path(s: Any, t: Any, band: Band) -> tuple[list[tuple[int, int]], float] | None:
    path, square = core().trace_clean_arrays(band, s, t)
    return (path, math.sqrt(square)) if LEAST_SQUARE < square < MOST_SQUARE else None


def soft_dtw(s: Any, t: Any, gamma: Any, band: Band) -> float | None:
    if type(gamma) not in (float, int) or not 1e-100 < gamma < 1e100:
        return None
    value = (
        core().sweep_clean_arrays(Rule("gak", 1 / gamma), _SQUARED_DISTANCE, band, s, t) * -gamma
    )
    return value if math.isfinite(value) else None


def dtw_matrix(A: Any, B: Any, band: Band) -> Array | None:
    others = A if B is None else B
    if not (_is_plain(A) and _is_plain(others) and 1 < len(A) * len(others) <= _MOST_PAIRS):
        return None
    rows, columns = list(A), list(others)
    if any(type(s) is not np.ndarray or s.size > _MOST_VALUES for s in rows + columns):
        return None
    matrix = np.zeros((len(rows), len(columns)))
    for i, s in enumerate(rows):
        for j in range(i + 1 if B is None else 0, len(columns)):
            if (distance := dtw(s, columns[j], band)) is None:
                return None
            matrix[i, j] = distance
    return matrix + matrix.T if B is None else matrix


def _is_plain(X: Any) -> bool:
    """A list, or an array whose layout needs no warning."""
    return type(X) is list or (type(X) is np.ndarray and X.ndim > 1 and math.prod(X.shape[2:]) < 5)
