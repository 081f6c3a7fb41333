"""An order of sequences that depends on what they hold, and not on how they were listed."""

from itertools import pairwise

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.types import Indices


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
