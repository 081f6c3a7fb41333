"""The path kernel's weights: as a matrix, as a band of cells that matter, and factorised."""

import math
from functools import lru_cache

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.types import Array, Indices
from pathkern._schedule.memory import require_memory
from pathkern._sweep.backend import core

_NEGLIGIBLE = 35.0  # paths of total weight exp(-35), or 6e-16, are left out


@immutable
class PathWeights:
    """ω[0, 0] = 1, and ω[i, j] = c_hv (ω[i-1, j] + ω[i, j-1]) + c_d ω[i-1, j-1]."""

    c_hv: float
    c_d: float
    invariant: bool

    @property
    def growth(self) -> float:
        """The λ >= 1 for which ω[i, j] / λ^(i + j) neither grows nor overflows."""
        growth = self.c_hv + math.hypot(self.c_hv, math.sqrt(self.c_d))
        return growth if growth > 1 + 1e-12 else 1.0

    @property
    def rescaled(self) -> "PathWeights":
        """The step weights that give ω[i, j] / λ^(i + j)."""
        growth = self.growth
        return PathWeights(self.c_hv / growth, self.c_d / growth / growth, self.invariant)

    def matrix(self, m: int, n: int) -> Array:
        """ω, or the inversion-invariant form of eq. 12."""
        return self._symmetrised(_lattice(m, n, self.c_hv, self.c_hv, self.c_d))

    def rescaled_matrix(self, m: int, n: int) -> Array:
        """The same over λ^(m + n - 2), which cannot overflow."""
        rescaled = self.rescaled
        omega = _lattice(m, n, rescaled.c_hv, rescaled.c_hv, rescaled.c_d)
        return self._symmetrised(omega * self.fading(m) * self.fading(n).T)

    def _symmetrised(self, omega: Array) -> Array:
        return omega / 2 + omega[::-1, ::-1] / 2 if self.invariant else omega

    def fading(self, m: int) -> Array:
        """The column of λ^(i - m + 1)."""
        return np.exp(math.log(self.growth) * np.arange(1 - m, 1))[:, None]

    def factor(self, m: int, n: int) -> Array:
        """The first m rows and n columns of L, where ω = L Lᵀ."""
        return _lattice(m, n, self.c_hv, 0.0, math.hypot(self.c_hv, math.sqrt(self.c_d)))

    def significant_columns(self, rows: int) -> Indices:
        """For each row of ω, the start and stop of the columns that matter."""
        return _significant_columns(self.c_hv, self.c_d, 1 << (rows - 1).bit_length())


def _lattice(m: int, n: int, down: float, across: float, diagonal: float) -> Array:
    require_memory(24 * m * n, f"A {m:,} by {n:,} weight matrix", "Use shorter sequences")
    table = np.empty((m, n))
    core().fill_lattice(table, down, across, diagonal)
    return table


@lru_cache(maxsize=8)
def _significant_columns(c_hv: float, c_d: float, rows: int) -> Indices:
    """By Chernoff's bound, for step weights that do not grow.

    If c_hv (v + h) + c_d v h = 1, all the paths that ever reach i log v + j log h > T weigh at
    most exp(-T) together. So each such (v, h) cuts off a half-plane, and (h, v) its mirror image.
    """
    a, b = max(c_hv, 1e-12), max(c_d, 1e-12)
    middle = -math.log(a + math.sqrt(a * a + b))  # log v where v = h
    i = np.arange(rows)
    start, stop = np.zeros(rows), np.full(rows, 2.0**40)
    for tilt in np.geomspace(1e-3, 16, 48):
        log_v = middle - tilt
        log_h = math.log((1 - a * math.exp(log_v)) / (a + b * math.exp(log_v)))
        stop = np.minimum(stop, (_NEGLIGIBLE - i * log_v) / log_h + 1)
        if log_v < 0:
            start = np.maximum(start, (_NEGLIGIBLE - i * log_h) / log_v)
    return np.column_stack([np.ceil(start), np.floor(stop)]).clip(0, 2.0**40).astype(np.int64)
