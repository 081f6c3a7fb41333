"""Deterministic samples of the data, and its centre and spread."""

from typing import Any

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices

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
