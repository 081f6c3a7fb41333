"""From a family's statistics of each segment to features that weigh alike.

Statistics come as (sequences, segments, statistics). Whichever way they are scaled, the features of
the sequences that set the scales end with a total variance of about 1, so that weights in a sum of
kernels mean what they say.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._features.maps import FeatureMap
from pathkern._schedule.tiles import blocks

LEAST_BLOCK = 32
"""Sequences at a time, to spread the cost of preparing them."""
_CACHED_VALUES = 1 << 16
_RARE_SHARE = 0.01  # of the mean variance, added to each, so that rare events stay small
_LEAST_VARIANCE = 1e-6  # of a share, so that rounding errors are never magnified
_SQUASH_GAIN = 2.5  # the middle three quarters of a normal variable span 2.3 deviations
_LEAST_SPREAD = 1e-5  # in units of the channel's spread; well above float32's rounding
_MEAN_SQUARE = 1 / 3  # of a squashed normal variable, nearly


class Pooling(NamedTuple):
    basis: Array
    """(segments, components), with basis @ basis.T equal to the weights between segments."""
    within: bool = False
    """Whether to scale a statistic by its variation within a series, not between series."""


def variance_gains(statistics: Array, pooling: Pooling) -> Array:
    """A factor for each statistic, which makes them all vary alike.

    The variation within a series estimates a statistic's noise, if the series is stationary. So
    scaling by that favours what stays the same along a series and differs between series.
    """
    mean, basis = statistics.mean(axis=0), pooling.basis.T.astype(statistics.dtype)
    between, within = np.zeros((2, statistics.shape[2]))
    for rows in blocks(len(statistics), _CACHED_VALUES // mean.size):
        deviations = statistics[rows] - mean
        between += _sum_of_squares(basis @ deviations) / len(statistics)
        if pooling.within:
            deviations -= deviations.sum(axis=1, keepdims=True) / len(mean)
            within += _sum_of_squares(deviations) / len(statistics)
    variances = within if pooling.within else between
    least = _LEAST_VARIANCE * np.square(pooling.basis).sum()
    variances = variances + _RARE_SHARE * variances.mean() + least
    total = ((between + least) / variances).sum() if pooling.within else variances.size
    return (variances * total) ** -0.5


def _sum_of_squares(values: Array) -> Array:
    return np.einsum("nki,nki->i", values, values)


@immutable
class Standardised:
    """Statistics joined by the segments' weights, centred, and scaled by their variance."""

    statistics: FeatureMap
    basis: Array
    centres: Array
    gains: Array
    least_block = LEAST_BLOCK

    @classmethod
    def of(cls, statistics: FeatureMap, table: Array, pooling: Pooling) -> "Standardised":
        basis = pooling.basis.astype(table.dtype)
        gains = variance_gains(table, pooling).astype(table.dtype)
        return cls(statistics, basis, basis.T @ table.mean(axis=0), gains)

    @property
    def size(self) -> int:
        return self.centres.size

    def finish(self, table: Array) -> Array:
        pooled = self.basis.T @ table
        pooled -= self.centres
        pooled *= self.gains
        return pooled.reshape(len(table), -1)

    def __call__(self, data: Sequences) -> Array:
        return self.finish(self.statistics(data).reshape(len(data), len(self.basis), -1))


@immutable
class Squashed:
    """Each statistic as u = z / sqrt(1 + z²) and as u², where z is a robust standard score.

    Like a rank, u is bounded, so a wild sequence moves no other. With u² beside it, a linear model
    can prefer a middling value to both extremes, as a decision tree can.
    """

    statistics: FeatureMap
    basis: Array
    centres: Array
    gains: Array
    least_block = LEAST_BLOCK

    @classmethod
    def of(cls, statistics: FeatureMap, table: Array, pooling: Pooling) -> "Squashed":
        ordered, last = np.sort(table, axis=0), len(table) - 1
        eighth, outermost = len(table) // 8, int(len(table) >= 8)
        # The whole range counts a little, for a statistic that only a few sequences vary in.
        spreads = (ordered[last - eighth] - ordered[eighth]).mean(axis=0) + _LEAST_SPREAD
        spreads += _RARE_SHARE * (ordered[last - outermost] - ordered[outermost]).mean(axis=0)
        centres = (ordered[last // 2] + ordered[(last + 1) // 2]) / 2
        plain = cls(statistics, pooling.basis.astype(table.dtype), centres, _SQUASH_GAIN / spreads)
        variance = float(plain.finish(table).var(axis=0).sum()) + _LEAST_VARIANCE * plain.size
        return replace(plain, basis=plain.basis / variance**0.5)

    @property
    def size(self) -> int:
        return 2 * self.basis.shape[1] * self.gains.size

    def finish(self, table: Array) -> Array:
        both = np.empty((*table.shape[:2], 2, table.shape[2]), table.dtype)
        scores = table - self.centres
        scores *= self.gains
        squashed = np.divide(scores, np.sqrt(scores * scores + 1), out=both[:, :, 0])
        np.subtract(squashed * squashed, _MEAN_SQUARE, out=both[:, :, 1])
        both = both.reshape(*table.shape[:2], -1)
        if self.basis.size == 1:  # a matrix product is slow to do this
            return np.multiply(both, self.basis, out=both)[:, 0]
        return (self.basis.T @ both).reshape(len(table), -1)

    def __call__(self, data: Sequences) -> Array:
        return self.finish(self.statistics(data).reshape(len(data), len(self.basis), -1))
