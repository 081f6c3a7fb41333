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

# These put a median distance within about a tenth of the whole data's, which is as near as a
# bandwidth needs. Changing them changes every automatic bandwidth.
_SAMPLED_STEPS = 256
_SAMPLED_PAIRS = 128

ROUNDING = 64 * float(np.finfo(float).eps)
"""Values this close, relative to their size, count as equal. Sums and interpolation leave errors of
tens of units in the last place, and a real signal so faint would have only six bits."""

WILD_SHARE = 0.05
"""What more than this share of the sequences have in common is a rare class, not an accident."""
_WILD_GAP = 8.0
"""Heavy tails seldom leave a gap this wide, and one value within it barely moves a deviation."""
_CHANCE = 1e-6
"""Among m sequences, a gap of g arises with a probability of about g^-m. It must be below this."""


def sample(count: int, size: int) -> Indices:
    """At most `size` indices below `count`, in order, and the same at every call."""
    if count <= size:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, size, replace=False))


def sample_steps(data: Sequences, wild: Array | None = None) -> Sequences:
    """Some steps, each as a sequence. None has a wild value, or differs only by rounding.

    `wild` is `wild_channels(data)`, here and below, for a caller who has it already.
    """
    values = data.values[sample(len(data.values), _SAMPLED_STEPS)]
    if data.alphabet is None:
        wild = wild_channels(data) if wild is None else wild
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
    unit = np.ldexp(1.0, np.frexp(np.maximum(high, -low))[1] - 1)
    scaled = values / unit
    centre = scaled.mean(axis, keepdims=True)
    scaled -= centre  # in place, which `std` would not be
    deviation = np.sqrt(np.square(scaled, out=scaled).mean(axis, keepdims=True)) * unit
    constant = _is_constant(low, high, rounding)
    return np.where(low == high, low, centre * unit), np.where(constant, 0, deviation)


def spreads(values: Array) -> Array:
    """Each column's plain standard deviation or, if it is constant, its size or 1."""
    (mean,), (deviation,) = moments(values)
    return _positive_spread(mean, deviation)


def centre_and_spread(data: Sequences, wild: Array | None = None) -> tuple[Array, Array]:
    """Each channel's mean and standard deviation, over the sequences that are not wild in it.

    The spread is always positive: that of a constant channel is its size, or 1 if it is zero.

    >>> rows = np.array([1.0, 3.0] * 5 + [-9999.0]).reshape(-1, 1, 1)
    >>> centre_and_spread(Sequences.from_array(rows))
    (array([2.]), array([1.]))
    """
    (mean,), (deviation,) = moments(data.values)
    wild = wild_channels(data) if wild is None else wild
    for channel in np.flatnonzero(wild.any(axis=0)) if wild.any() else ():
        kept = data.values[np.repeat(~wild[:, channel], data.lengths), channel]
        (mean[channel],), (deviation[channel],) = moments(kept)
    return mean, _positive_spread(mean, deviation)


def ordinary_range(data: Sequences) -> tuple[Array, Array]:
    """Each channel's least and greatest value, over the sequences that are not wild in it.

    For a channel that is constant to rounding, the two are equal.
    """
    low, high = _range_without(data, wild_channels(data))
    return low, np.where(_is_constant(low, high), low, high)


def wild_sequences(data: Sequences) -> Array:
    """For each sequence, whether it strays far beyond nearly all the others in some channel."""
    wild = np.zeros(len(data), dtype=bool)
    wild[np.flatnonzero(wild_channels(data)) // data.channels] = True
    return wild


def without_jitter(values: Array) -> Array:
    """Steps in which whatever equals a channel's median, up to rounding, equals it exactly."""
    middle = _rough_median(values, np.arange(len(values)))
    with np.errstate(over="ignore"):
        low, high = middle - ROUNDING * abs(middle), middle + ROUNDING * abs(middle)
    near = (low <= values) & (values <= high) & (values != middle)
    return np.where(near, middle, values) if near.any() else values


def without_wild_values(data: Sequences, wild: Array | None = None) -> Array:
    """The steps, with each wild value clipped to its channel's ordinary range."""
    wild = wild_channels(data) if wild is None else wild
    return data.values.clip(*_range_without(data, wild)) if wild.any() else data.values


def positive_median(values: Array) -> float:
    """The median of the values above zero, or 1 if there are none."""
    values = values[values > 0]
    if len(values) == 0:
        return 1.0
    # np.median selects several ranks at once, which is several times slower than one.
    values.partition(middle := len(values) // 2)
    upper = values[middle]
    return float(upper if len(values) % 2 else (values[:middle].max() + upper) / 2)


def _is_constant(low: Array, high: Array, rounding: float = ROUNDING) -> Array:
    with np.errstate(over="ignore"):
        return high - low <= rounding * np.maximum(high, -low)


def _positive_spread(mean: Array, deviation: Array) -> Array:
    return np.where(deviation > 0, deviation, np.where(mean != 0, np.abs(mean), 1))


def wild_channels(data: Sequences) -> Array:
    """Which channels of which sequences are wild, as (sequences, channels).

    A sequence's reach is its greatest distance from the channel's median. The few sequences of the
    greatest reach are wild if a wide gap parts them from the rest. Those that never leave the
    median say nothing of the scale, and are not counted.
    """
    wild = np.zeros((len(data), data.channels), dtype=bool)
    if data.alphabet is not None or len(data) < 2:
        return wild
    middle = _rough_median(data.values, data.starts[:-1]) / 2

    def reach(low: Array, high: Array, centre: Array) -> Array:
        return np.maximum(high / 2 - centre, centre - low / 2)  # halved, so as not to overflow

    # An eighth of the sequences holds more than can be wild, and that is enough to clear most
    # channels without looking at each sequence.
    some = data.take(slice(None, None, 8)) if len(data) > 64 else data
    ordinary = np.sort(reach(*_extremes(some), middle), axis=0)[-_most_wild(len(data)) - 1]
    suspects = np.flatnonzero(reach(*_column_range(data.values), middle) / _WILD_GAP > ordinary)
    for channel in suspects:
        lows, highs = _extremes(data.with_values(data.values[:, channel]))
        reaches = reach(lows, highs, middle[channel])
        ranked = np.sort(reaches[reaches > ROUNDING * abs(middle[channel])])[::-1]
        counts = np.arange(1, min(_most_wild(len(ranked)) + 1, len(ranked)))
        gaps = np.maximum(_WILD_GAP, _CHANCE ** (-1 / (len(ranked) - counts)))
        for count in counts[ranked[counts - 1] / gaps > ranked[counts]][-1:]:
            wild[:, channel] = reaches > ranked[count]
    return wild


def _most_wild(sequences: int) -> int:
    return 1 + int(WILD_SHARE * sequences)


def _rough_median(values: Array, rows: Indices) -> Array:
    """The median of each column, from at most 64 of these rows, evenly spaced."""
    chosen = np.sort(values[rows[:: len(rows) // 64 + 1]], axis=0)
    return chosen[len(chosen) // 2]


def _column_range(values: Array) -> tuple[Array, Array]:
    """Each column's least and greatest value."""
    rows, columns = values.shape
    if rows > 1024 and 1 < columns < 64:  # NumPy is slow across short rows, so join 64 into one
        joined = values[: rows - rows % 64].reshape(-1, 64 * columns)
        partial = np.concatenate([joined.min(axis=0), joined.max(axis=0)]).reshape(-1, columns)
        values = np.concatenate([partial, values[-64:]])
    return values.min(axis=0), values.max(axis=0)


def _extremes(data: Sequences) -> tuple[Array, Array]:
    """The least and the greatest value in each channel of each sequence."""
    if data.longest == 1:
        return data.values, data.values
    firsts = data.starts[:-1]
    return np.minimum.reduceat(data.values, firsts), np.maximum.reduceat(data.values, firsts)


def _range_without(data: Sequences, wild: Array) -> tuple[Array, Array]:
    if not wild.any():
        return _column_range(data.values)
    lows, highs = _extremes(data)
    return np.where(wild, np.inf, lows).min(axis=0), np.where(wild, -np.inf, highs).max(axis=0)
