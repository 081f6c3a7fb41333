"""Deterministic samples of the data, and its centre and spread.

A fill value or a failed sensor must not set a scale. Yet rare spikes can be the whole signal, and a
median or a quantile of the steps would miss them. So outliers are sought among sequences, not among
steps: a spike that other sequences also have is ordinary. A scale is then the plain statistic of
what remains, and on data with nothing wild in it, of all the data.
"""

from typing import Any

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices

_SAMPLED_STEPS = 256
_SAMPLED_PAIRS = 128

ROUNDING = 64 * float(np.finfo(float).eps)
"""Values this close, relative to their size, count as equal. Sums and interpolation leave errors of
tens of units in the last place, and a real signal so faint would have only six bits."""

_WILD_SHARE = 0.05
"""What more than this share of the sequences have in common is a rare class, not an accident."""
_WILD_GAP = 8.0
"""Heavy tails seldom leave a gap this wide, and one value within it barely moves a deviation."""
_CHANCE = 1e-6
"""Among m sequences, a gap of g arises with a probability of about g^-m. It must be below this."""


def sample(count: int, size: int) -> Indices:
    if count <= size:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, size, replace=False))


def sample_steps(data: Sequences) -> Sequences:
    """Some steps, each as a sequence. None has a wild value, or differs only by rounding."""
    values = data.values[sample(len(data.values), _SAMPLED_STEPS)]
    if data.alphabet is None:
        wild = _wild_channels(data)
        if wild.any():
            clipped = values.clip(*_range_without(data, wild))
            ordinary = (clipped == values).all(axis=1)
            # With very many channels, nearly every step may be wild in one of them.
            values = values[ordinary] if ordinary.sum() >= len(values) / 16 + 1 else clipped
        values = without_jitter(values)
    return Sequences(values, np.arange(len(values) + 1), data.alphabet)


def sample_pairs(count: int) -> tuple[Any, Any]:
    """Pairs of different indices: all of them, if there are few."""
    if count * (count - 1) <= 2 * _SAMPLED_PAIRS:
        return np.triu_indices(count, 1)
    rng = np.random.default_rng(0)
    rows = rng.integers(count, size=_SAMPLED_PAIRS)
    return rows, (rows + rng.integers(1, count, size=_SAMPLED_PAIRS)) % count


def moments(values: Array, axis: int = 0, rounding: float = ROUNDING) -> tuple[Array, Array]:
    """The plain mean and standard deviation, free of overflow.

    Data that is constant to within `rounding` has a deviation of exactly 0.
    """
    if 1 < values.shape[-1] < 16:  # NumPy is slow to reduce across short rows
        values = np.moveaxis(np.ascontiguousarray(np.moveaxis(values, axis, -1)), -1, axis)
    low, high = values.min(axis, keepdims=True), values.max(axis, keepdims=True)
    size = np.maximum(high, -low)
    unit = np.ldexp(1.0, np.frexp(size)[1] - 1)
    scaled = values / unit
    mean = np.where(low == high, low, scaled.mean(axis, keepdims=True) * unit)
    constant = high / unit - low / unit <= rounding * (size / unit)
    return mean, np.where(constant, 0, scaled.std(axis, keepdims=True) * unit)


def spreads(values: Array) -> Array:
    """Each column's plain standard deviation or, if it is constant, its size or 1."""
    (mean,), (deviation,) = moments(values)
    return _positive_spread(mean, deviation)


def centre_and_spread(data: Sequences) -> tuple[Array, Array]:
    """Each channel's mean and standard deviation, over the sequences that are not wild in it.

    The spread is always positive: that of a constant channel is its size, or 1 if it is zero.

    >>> rows = np.array([1.0, 3.0] * 5 + [-9999.0]).reshape(-1, 1, 1)
    >>> centre_and_spread(Sequences.from_array(rows))
    (array([2.]), array([1.]))
    """
    (mean,), (deviation,) = moments(data.values)
    wild = _wild_channels(data)
    for channel in np.flatnonzero(wild.any(axis=0)):
        kept = data.values[np.repeat(~wild[:, channel], data.lengths), channel]
        (mean[channel],), (deviation[channel],) = moments(kept)
    return mean, _positive_spread(mean, deviation)


def ordinary_range(data: Sequences) -> tuple[Array, Array]:
    """Each channel's least and greatest value, over the sequences that are not wild in it."""
    return _range_without(data, _wild_channels(data))


def wild_sequences(data: Sequences) -> Array:
    """For each sequence, whether it strays far beyond nearly all the others in some channel."""
    return np.asarray(_wild_channels(data).any(axis=1))


def without_jitter(values: Array) -> Array:
    """Steps in which whatever equals a channel's median, up to rounding, equals it exactly."""
    middle = _rough_median(values)
    return np.where(np.abs(values / 2 - middle / 2) <= ROUNDING / 2 * abs(middle), middle, values)


def positive_median(values: Array) -> float:
    values = values[values > 0]
    return float(np.median(values)) if len(values) else 1.0


def _positive_spread(mean: Array, deviation: Array) -> Array:
    return np.where(deviation > 0, deviation, np.where(mean != 0, np.abs(mean), 1))


def _wild_channels(data: Sequences) -> Array:
    """Which channels of which sequences are wild, as (sequences, channels).

    A sequence's reach is its greatest distance from the channel's median. The few sequences of the
    greatest reach are wild if a wide gap parts them from the rest. Those that never leave the
    median say nothing of the scale, and are not counted.
    """
    wild = np.zeros((len(data), data.channels), dtype=bool)
    if data.alphabet is not None or len(data) < 2:
        return wild
    lows, highs = _extremes(data)
    middle = _rough_median(data.values[data.starts[:-1]]) / 2

    def reach(low: Array, high: Array, centre: Array) -> Array:
        return np.maximum(high / 2 - centre, centre - low / 2)  # halved, so as not to overflow

    # A quarter of the sequences is enough to clear most channels, without sorting them all.
    some = slice(None, None, 4 if len(data) > 64 else 1)
    ordinary = np.sort(reach(lows[some], highs[some], middle), axis=0)[-_most_wild(len(data)) - 1]
    greatest = reach(lows.min(axis=0), highs.max(axis=0), middle)
    for channel in np.flatnonzero(greatest / _WILD_GAP > ordinary):
        reaches = reach(lows[:, channel], highs[:, channel], middle[channel])
        ranked = np.sort(reaches[reaches > ROUNDING * abs(middle[channel])])[::-1]
        counts = np.arange(1, min(_most_wild(len(ranked)) + 1, len(ranked)))
        gaps = np.maximum(_WILD_GAP, _CHANCE ** (-1 / (len(ranked) - counts)))
        for count in counts[ranked[counts - 1] / gaps > ranked[counts]][-1:]:
            wild[:, channel] = reaches > ranked[count]
    return wild


def _most_wild(sequences: int) -> int:
    return 1 + int(_WILD_SHARE * sequences)


def _rough_median(values: Array) -> Array:
    """The median of each column, from at most 64 evenly spaced rows."""
    rows = np.sort(values[:: len(values) // 64 + 1], axis=0)
    return rows[len(rows) // 2]


def _extremes(data: Sequences) -> tuple[Array, Array]:
    """The least and the greatest value in each channel of each sequence."""
    if data.longest == 1:
        return data.values, data.values
    firsts = data.starts[:-1]
    return np.minimum.reduceat(data.values, firsts), np.maximum.reduceat(data.values, firsts)


def _range_without(data: Sequences, wild: Array) -> tuple[Array, Array]:
    lows, highs = _extremes(data)
    if wild.any():
        lows, highs = np.where(wild, np.inf, lows), np.where(wild, -np.inf, highs)
    return lows.min(axis=0), highs.max(axis=0)
