"""Path features of sequences too long for the whole factor L, where ω = L Lᵀ.

With q = sqrt(c_hv² + c_d), r = c_hv + q and p = q / r, row i of L is r^i times the binomial
distribution B(k; i, p). So L is a band, and is smooth in k over σ = sqrt(k (1 - p)). The sum over k
then equals the trapezoid rule on points 0.44 σ apart, to within rounding, and each step meets about
40 of those. For small k that rule fails, so every whole k is kept there, and a smooth window
blends the two sums.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.special import erfc
from scipy.stats import beta

from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._features.maps import FeatureMap
from pathkern._schedule.tiles import blocks
from pathkern.kernels.path.weights import PathWeights

_SPACING = 0.44  # in σ; the rule's error is about exp(-π² / spacing²), less for the window's sake
_HANDOVER_VARIANCE = 200  # σ² at the window's middle; at its foot B is Gaussian enough
_REACH = 9, 30  # B is negligible beyond this many σ, and this many steps for its skewed tail
_ROWS = 128  # few enough that B cannot underflow from one end of a block to the other
_LEAST_STAY = 0.02  # of 1 - p; with less, the band is so narrow that the direct sum is quick
_BLOCKS_AT_ONCE = 32


def _advance(weights: PathWeights) -> tuple[float, float]:
    """r and p."""
    rescaled = weights.rescaled
    q = math.hypot(rescaled.c_hv, math.sqrt(rescaled.c_d))
    return min(rescaled.c_hv + q, 1.0), q / (rescaled.c_hv + q) if q else 1.0


def is_worth_thinning(weights: PathWeights) -> bool:
    return 1 - _advance(weights)[1] >= _LEAST_STAY


def quadrature(weights: PathWeights, length: int) -> tuple[Array, Array]:
    """The values of k in ascending order, and their weights in the sum."""
    p = _advance(weights)[1]
    middle, width = _HANDOVER_VARIANCE / (1 - p), 2 * math.sqrt(_HANDOVER_VARIANCE)
    last = p * length + _REACH[0] * math.sqrt(length * (1 - p)) + _REACH[1]
    whole = np.arange(min(middle + 6 * width, last) // 1)
    step = _SPACING / 2 * math.sqrt(1 - p)  # in the root of k
    roots = np.arange(math.sqrt(middle - 6 * width) // step, math.sqrt(last) / step) * step
    points = np.concatenate([whole, roots**2])
    shares = erfc((whole - middle) / width) / 2, erfc((middle - roots**2) / width) * roots * step
    order = np.argsort(points)
    return points[order], np.concatenate(shares)[order]


@lru_cache(maxsize=1)
def _band(c_hv: float, c_d: float, length: int) -> list[tuple[slice, Array]]:
    """For each block of rows of the thinned L, the columns that matter, and their entries."""
    weights = PathWeights(c_hv, c_d, False)
    (decay, p), (points, shares), band = _advance(weights), quadrature(weights, length), []
    for block in blocks(length, _ROWS):
        rows, last = np.arange(block.start, block.stop)[:, None], block.stop - 1
        reach = _REACH[0] * math.sqrt(last * p * (1 - p)) + _REACH[1]
        ends = p * block.start - reach, min(p * last + reach, last + 0.5)
        columns = slice(*np.searchsorted(points, ends).tolist())
        k = points[columns]
        # The last row in closed form, and the others by B(k; i - 1) = B(k; i) (i - k) / (i - i p).
        ratios = (rows[1:] - k).clip(0) / (rows[1:] * (1 - p))
        table = np.vstack([ratios, beta.pdf(p, k + 1, last - k + 1) / (last + 1)])
        band.append(
            (columns, table[::-1].cumprod(axis=0)[::-1] * decay**rows * np.sqrt(shares[columns]))
        )
    return band


@immutable
class LongPathFeatures:
    """Their products are exact among sequences of up to `length` steps."""

    weights: PathWeights
    length: int
    steps: FeatureMap

    @property
    def size(self) -> int:
        points = len(quadrature(self.weights, self.length)[0])
        return (1 + self.weights.invariant) * points * self.steps.size

    def __call__(self, data: Sequences) -> Array:
        ways = (data, data.reversed()) if self.weights.invariant else (data,)
        out = np.zeros(
            (len(data), len(ways), self.size // len(ways) // self.steps.size, self.steps.size)
        )
        for way, sequences in enumerate(ways):
            for i in range(len(data)):
                self._add(sequences.take(slice(i, i + 1)).steps(), out[i, way])
        return out.reshape(len(data), -1) / math.sqrt(len(ways))

    def _add(self, steps: Sequences, out: Array) -> None:
        band = iter(_band(self.weights.c_hv, self.weights.c_d, self.length))
        fading = self.weights.fading(len(steps))
        for part in blocks(len(steps), _BLOCKS_AT_ONCE * _ROWS):
            table = self.steps(steps.take(part)) * fading[part]
            for rows in blocks(len(table), _ROWS):
                columns, entries = next(band)
                out[columns] += entries[: len(table[rows])].T @ table[rows]
