"""Sorting sequences by what they hold, and not by how they were listed; and finding copies."""

from itertools import pairwise

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.statistics import centre_and_spread
from pathkern._data.types import Indices

_COPY_TOLERANCE = 1e-4  # of a channel's spread: as after float32, or a file with few decimals
_FEWEST_VALUES = 4  # with fewer, different sequences come that close by chance
_MOST_COPIES = 0.25  # of the collection; if more are that close, small differences are its signal
_SKETCHED_STEPS = 8


def sort_keys(data: Sequences) -> list[bytes]:
    """Keys that are equal for equal sequences, and sort as a dictionary would.

    So a change of units or of offset leaves the order as it was.
    """
    values = data.values
    if data.alphabet is not None:
        ranks = np.argsort(np.argsort([repr(symbol) for symbol in data.alphabet]))
        values = ranks.astype(np.float64)[values.astype(np.int64)]
    # With the sign bit flipped, and all bits of a negative number, floats sort as their bytes do.
    bits = (values + 0.0).view(np.int64)
    bits ^= (bits >> 63) | np.iinfo(np.int64).min
    steps = bits.astype(">i8")
    return [steps[start:stop].tobytes() for start, stop in pairwise(data.starts.tolist())]


def canonical_order(data: Sequences) -> Indices:
    """The indices that sort the sequences. Equal ones keep their order.

    >>> canonical_order(Sequences.from_array(np.array([[[2.0]], [[-1.0]], [[0.5]]]))).tolist()
    [1, 2, 0]
    """
    keys = sort_keys(data)
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=np.int64)


def distinct_ranks(data: Sequences) -> Indices:
    """Each sequence's place among the distinct ones."""
    keys = sort_keys(data)
    places = {key: place for place, key in enumerate(sorted(set(keys)))}
    return np.array([places[key] for key in keys])


def near_copies(data: Sequences) -> Indices:
    """A number for each sequence, shared by those that differ only as rounding would make them.

    >>> rows = np.random.default_rng(0).normal(size=(7, 5, 1))
    >>> near_copies(Sequences.from_array(np.concatenate([rows, rows[2:3].round(6)]))).tolist()
    [0, 1, 2, 3, 4, 5, 6, 2]
    """
    count, own = len(data), np.arange(len(data))
    if data.alphabet is not None or data.longest * data.channels < _FEWEST_VALUES:
        return own
    # Sorted by a random mix of a few of their steps, copies are neighbours.
    shares = np.linspace(0, 1, min(data.longest, _SKETCHED_STEPS), endpoint=False)
    sketch = data.values[data.starts[:-1, None] + (data.lengths[:, None] * shares).astype(np.int64)]
    centre, spread = centre_and_spread(Sequences.from_array(sketch))
    with np.errstate(over="ignore", invalid="ignore"):
        sketch = ((sketch - centre) / spread).reshape(count, -1)
        mix = sketch @ np.random.default_rng(0).normal(size=sketch.shape[1])
        order = np.lexsort((mix, data.lengths))
        is_copy = np.abs(np.diff(sketch[order], axis=0)).max(axis=1) <= 2 * _COPY_TOLERANCE
        is_copy &= np.diff(data.lengths[order]) == 0
        if not is_copy.any():
            return own
        tolerance = _COPY_TOLERANCE * centre_and_spread(data)[1]
        for i in np.flatnonzero(is_copy):
            is_copy[i] = (np.abs(data[order[i]] - data[order[i + 1]]) <= tolerance).all()
    starts = np.flatnonzero(np.concatenate([[True], ~is_copy]))
    sizes = np.diff(starts, append=count)
    if sizes.max() > _MOST_COPIES * count:
        return own
    return np.repeat(np.minimum.reduceat(order, starts), sizes)[np.argsort(order)]
