"""Quantiles of the values in fixed intervals of a series.

The intervals and their quantiles follow QUANT (Dempster, Schmidt and Webb, 2024).
"""

from typing import Any

import numpy as np

from pathkern._data import series
from pathkern._data.immutable import immutable
from pathkern._data.parameters import is_auto, precision, whole
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices
from pathkern._features.maps import FeatureMap
from pathkern._sweep.backend import core
from pathkern.kernels.shapes.base import ScaledFeatures, ShapeKernel
from pathkern.kernels.shapes.scaling import LEAST_BLOCK, Squashed
from pathkern.kernels.shapes.signals import Signals

_DEEPEST = 6  # 32 intervals side by side; QUANT found no gain beyond
_MOST_AUTO_STATISTICS = 1200  # about what one long channel has at that depth
_STEPS_PER_QUANTILE = 4
_MOST_QUANTILES = (32, 32, 8)  # of the whole series, of a half, and of anything shorter


@immutable
class IntervalQuantiles:
    """Evenly spaced quantiles of each interval; every second one less the interval's mean."""

    signals: Signals
    intervals: Indices
    """Rows of a start, a stop and a number of quantiles. The first row is the whole series."""
    channels: int
    precision: str
    least_block = LEAST_BLOCK

    @property
    def size(self) -> int:
        return int(self.intervals[:, 2].sum()) * self.channels

    def __call__(self, data: Sequences) -> Array:
        seen, out = self.signals(data), np.empty((len(data), self.size), self.precision)
        core(out.itemsize).quantile_features(
            seen.values,
            seen.starts,
            self.intervals,
            self.intervals[0, 1],
            out.reshape(len(data), -1, self.channels),
        )
        return out


def dyadic_intervals(depth: int, length: int) -> Indices:
    """The whole, its halves, their halves and so on, and each of those moved by half its width."""
    rows = []
    for level in range(depth):
        width = 2 ** (depth - level)
        most = _MOST_QUANTILES[min(level, len(_MOST_QUANTILES) - 1)]
        quantiles = min(most, 1 + max(0, (length >> level) - 1) // _STEPS_PER_QUANTILE)
        starts = range(0, 2**depth - width + 1, width // 2)
        rows += [(start, start + width, quantiles) for start in starts]
    return np.array(rows, dtype=np.int64)


class QuantileKernel(ShapeKernel):
    """K(s, t) = <φ(s), φ(t)>, where φ holds quantiles of the values in each of many intervals.

    The intervals are the whole series, its halves, their halves and so on, and each of those moved
    by half its width. They stretch with a series' length. Every quantile is squashed into a bounded
    range, like a rank among the training series. It always needs fitting.

    Parameters
    ----------
    depth : 1 to 12, or "auto"
        The number of widths. With 1, position does not count. "auto" is 6, or less for short
        series and for many channels.
    view, normalize
        As in `WindowPathKernel`.

    >>> X = [[0, 9, 1, 8, 4, 4, 5, 5], [8, 1, 9, 0, 5, 4, 5, 4], [4, 4, 5, 5, 0, 9, 1, 8]]
    >>> gram = QuantileKernel(depth=2).fit_transform(X)
    >>> bool(gram[0, 1] > gram[0, 2])
    True
    """

    def __init__(
        self,
        depth: int | str = "auto",
        view: str = "values",
        *,
        normalize: bool = True,
        dtype: Any = "float64",
        device: str = "cpu",
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.depth = depth
        self.view = view
        self.normalize = normalize
        self.dtype = dtype
        self.device = device
        self.n_jobs = n_jobs
        self.progress = progress

    def statistics(self, signals: Signals, examples: Sequences) -> FeatureMap:
        seen = signals(examples)
        length = series.median_length(seen)
        if is_auto(self.depth):
            depth = min(_DEEPEST, length.bit_length())
            most = _MOST_AUTO_STATISTICS / seen.channels
            while depth > 1 and dyadic_intervals(depth, length)[:, 2].sum() > most:
                depth -= 1
        else:
            depth = whole("depth", self.depth, 1, 12)
        intervals = dyadic_intervals(depth, length)
        return IntervalQuantiles(signals, intervals, seen.channels, precision(self.dtype).name)

    def scaled(self, statistics: FeatureMap, table: Array) -> ScaledFeatures:
        return Squashed.of(statistics, table, self.pooling())
