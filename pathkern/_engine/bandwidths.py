"""What the automatic bandwidths are made of. All of it is deterministic."""

from typing import Any

import numpy as np

from pathkern._engine.sequences import Sequences
from pathkern._engine.steps import Steps
from pathkern._engine.types import Array, Ground, Indices

_SAMPLED_STEPS = 256
_SAMPLED_PAIRS = 128


def sample(count: int, size: int) -> Indices:
    if count <= size:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, size, replace=False))


def sample_steps(data: Sequences) -> Sequences:
    values = data.values[sample(len(data.values), _SAMPLED_STEPS)]
    return Sequences(values, np.arange(len(values) + 1), data.alphabet)


def sample_pairs(count: int) -> tuple[Any, Any]:
    """Pairs of different indices: all of them, if there are few."""
    if count * (count - 1) <= 2 * _SAMPLED_PAIRS:
        return np.triu_indices(count, 1)
    rng = np.random.default_rng(0)
    rows = rng.integers(count, size=_SAMPLED_PAIRS)
    return rows, (rows + rng.integers(1, count, size=_SAMPLED_PAIRS)) % count


def moments(values: Array, axis: int = 0) -> tuple[Array, Array]:
    """The mean and standard deviation, free of overflow. Constant data has exactly 0."""
    if 1 < values.shape[-1] < 16:  # NumPy is slow to reduce across short rows
        values = np.moveaxis(np.ascontiguousarray(np.moveaxis(values, axis, -1)), -1, axis)
    low, high = values.min(axis, keepdims=True), values.max(axis, keepdims=True)
    unit = np.ldexp(1.0, np.frexp(np.maximum(high, -low))[1] - 1)
    scaled = values / unit
    mean = np.where(low == high, low, scaled.mean(axis, keepdims=True) * unit)
    return mean, np.where(low == high, 0, scaled.std(axis, keepdims=True) * unit)


def spreads(values: Array) -> Array:
    """Each channel's scale: its standard deviation or, if it is constant, its size or 1."""
    mean, deviation = (moment[0] for moment in moments(values))
    return np.where(deviation > 0, deviation, np.where(mean != 0, np.abs(mean), 1))


def positive_median(values: Array) -> float:
    values = values[values > 0]
    return float(np.median(values)) if len(values) else 1.0


def typical_cost(steps: Steps) -> float:
    """The median non-zero value among a sample's steps."""
    everything = slice(None)
    costs = steps.matrix(everything, everything)
    return positive_median(np.sqrt(costs[np.tri(len(costs), k=-1, dtype=bool)]))


def median_distance(data: Sequences, per_channel: bool, norm: int = 2) -> float | Array:
    """The median non-zero distance between steps; or, for each channel, its share of that."""
    if data.alphabet is not None:
        return 1.0
    scales = spreads(data.values)
    unit = scales if per_channel else scales.max()
    x = sample_steps(data).values
    x = x / unit - x[0] / unit
    if norm == 1:
        from scipy.spatial.distance import pdist

        return one_or_each(positive_median(pdist(x, "cityblock")), unit)
    return one_or_each(typical_cost(Steps(Ground("squared_distance", x.shape[1]), x, x)), unit)


def one_or_each(width: Any, units: Any) -> float | Array:
    """A width in each channel's units, kept finite; a plain number if there is one channel."""
    with np.errstate(over="ignore"):
        widths = np.minimum(width * np.asarray(units), np.finfo(float).max)
    return float(widths.item()) if widths.size == 1 else widths
