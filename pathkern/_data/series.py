"""Whole-collection operations on numeric sequences."""

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.statistics import ROUNDING, moments, without_jitter, without_wild_values
from pathkern._data.types import Array


def z_normalized(data: Sequences, rounding: float = ROUNDING) -> Sequences:
    """Each channel of each sequence with mean 0 and deviation 1.

    One that is constant, to within `rounding` of its size, becomes zeros.
    """
    values = np.empty_like(data.values)
    for which, group in data.by_length():
        mean, deviation = moments(group, axis=1, rounding=rounding)
        deviation = np.where(deviation > 0, deviation, np.inf)
        steps = data.step_indices(which) if data.ragged else slice(None)
        values[steps] = ((group / 2 - mean / 2) / deviation * 2).reshape(-1, data.channels)
    values += 0.0  # turns -0.0 into 0.0
    return data.with_values(values)


def cleaned(data: Sequences, wild: Array | None = None) -> Sequences:
    """Data to learn a scale from: wild values clipped, and no rounding errors where flat."""
    if data.alphabet is not None:
        return data
    return data.with_values(without_jitter(without_wild_values(data, wild)))


def standardized(data: Sequences, mean: Array, spread: Array) -> Sequences:
    """Each channel on the scale of the training data, and within a million spreads of it.

    The limit keeps sums of squares of the result far inside float32's range.
    """
    values = data.values / 2  # halved, so that the difference cannot overflow
    values -= mean / 2
    with np.errstate(over="ignore"):
        values /= spread
        values *= 2
    return data.with_values(values.clip(-1e6, 1e6, out=values))


def resampled(data: Sequences, length: int) -> Sequences:
    """Each sequence at `length` evenly spaced points from its first step to its last."""
    if not data.ragged and data.longest == length:
        return data
    last = data.lengths[:, None] - 1
    positions = np.linspace(0, 1, length) * last
    before = positions.astype(np.int64)
    share, first = (positions - before)[:, :, None], data.starts[:-1, None]
    low, high = data.values[first + before], data.values[first + np.minimum(before + 1, last)]
    return Sequences.from_array(np.where(low == high, low, low * (1 - share) + high * share))


def differenced(data: Sequences) -> Sequences:
    """Each step minus the one before it; the first step becomes zero."""
    values = np.empty_like(data.values)
    np.subtract(data.values[1:], data.values[:-1], out=values[1:])
    values[data.starts[:-1]] = 0
    return data.with_values(values)


def median_length(data: Sequences) -> int:
    return round(np.median(data.lengths))
