"""The features of the window path kernel.

Describing a step by thresholded responses of small, fixed, dilated filters is the idea of
MiniROCKET (Dempster, Schmidt and Webb, 2021).
"""

from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices
from pathkern._sweep.backend import core
from pathkern.kernels.shapes.banks import (
    CLEARANCE,
    GOLDEN,
    SAMPLED_WINDOWS,
    TAPS,
    bank_shapes,
    channel_mixes,
    sampled_windows,
)
from pathkern.kernels.shapes.scaling import LEAST_BLOCK, Pooling, variance_gains
from pathkern.kernels.shapes.signals import VIEWS, Signals

LEVELS = core(4).filter_levels


def _filters() -> Array:
    """The 84 zero-sum filters with three taps of 2 among six of -1, and 12 that see the level."""
    filters = np.zeros((96, TAPS), np.float32)
    filters[:84] = -1
    for row, taps in zip(filters, combinations(range(TAPS), 3), strict=False):
        row[list(taps)] = 2
    sums = [(4, 5), (3, 6), (2, 7), (0, 9)]
    for row, (start, stop) in zip(filters[84:], sums, strict=False):
        row[start:stop] = 1
    for row, reach in zip(filters[88:], [1, 2, 3, 4], strict=False):  # slopes
        row[4 - reach : 4], row[5 : 5 + reach] = -1, 1
    for row, reach in zip(filters[92:], [1, 2, 3, 4], strict=True):  # bends
        row[[4 - reach, 4, 4 + reach]] = 1, -2, 1
    return np.ascontiguousarray(filters.T)


FILTERS = _filters()


@immutable
class WindowFeatures:
    """Each indicator's share of each segment, times the factor of the segments' path weights."""

    signals: Signals
    mixes: Array
    shapes: Indices
    thresholds: Array
    basis: Array
    scales: Array
    hop: float = 0.0
    least_block = LEAST_BLOCK

    @classmethod
    def of(
        cls,
        signals: Signals,
        examples: Sequences,
        banks: int,
        segments: int,
        hop: float,
        dtype: Any,
    ) -> "WindowFeatures":
        """The plain shares, with thresholds at quantiles of the responses to these examples."""
        seen, rng = signals(examples), np.random.default_rng(VIEWS.index(signals.view))
        shapes = bank_shapes(seen, signals.view, banks, TAPS)
        mixes = channel_mixes(seen.channels, banks, rng)
        reader = core(4).BankReader(seen.values, seen.starts, mixes, shapes, TAPS, TAPS // 2, 0)

        # Steps of the golden ratio spread the quantiles evenly over any run of filters.
        count = FILTERS.shape[1]
        offsets = (np.arange(banks * count) * GOLDEN + rng.random()) % 1
        ranks = (offsets.reshape(banks, 1, count) + np.arange(LEVELS)[:, None]) / LEVELS
        chosen = (ranks * SAMPLED_WINDOWS).astype(np.int64)
        thresholds = np.empty((banks, LEVELS, count), np.float32)
        for bank in range(banks):
            windows = sampled_windows(reader, bank, seen.lengths, SAMPLED_WINDOWS, rng)
            responses = FILTERS.T @ windows.T
            responses.sort()
            thresholds[bank] = responses[np.arange(count), chosen[bank]] + CLEARANCE
        scales = np.ones(thresholds.shape, dtype)
        return cls(signals, mixes, shapes, thresholds, np.eye(segments), scales, hop)

    def scaled(self, shares: Array, pooling: Pooling) -> "WindowFeatures":
        """From the plain shares of some sequences, as (sequences, segments, indicators)."""
        gains = variance_gains(shares, pooling).reshape(self.thresholds.shape)
        return replace(self, basis=pooling.basis, scales=gains.astype(self.scales.dtype))

    def finish(self, shares: Array) -> Array:
        """The features that belong to those plain shares."""
        pooled = self.basis.T.astype(shares.dtype) @ shares
        pooled *= self.scales.ravel()
        return pooled.reshape(len(shares), -1)

    @property
    def size(self) -> int:
        return self.basis.shape[1] * self.thresholds.size

    def __call__(self, data: Sequences) -> Array:
        seen, single = self.signals(data), core(4)
        reader = single.BankReader(
            seen.values, seen.starts, self.mixes, self.shapes, TAPS, TAPS // 2, self.hop
        )
        out = np.empty((len(seen), self.basis.shape[1], *self.thresholds.shape), self.scales.dtype)
        single.window_features(reader, FILTERS, self.thresholds, self.basis, self.scales, out)
        return out.reshape(len(seen), -1)
