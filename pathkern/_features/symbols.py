"""Symbols as vectors."""

from collections.abc import Hashable

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array


@immutable
class SymbolFeatures:
    """One row of features for each known symbol, and zeros for any other."""

    alphabet: tuple[Hashable, ...]
    rows: Array

    @property
    def size(self) -> int:
        return self.rows.shape[1]

    def __call__(self, data: Sequences) -> Array:
        codes = data.as_symbols().recoded(self.alphabet).values[:, 0].astype(np.int64)
        return np.vstack([self.rows, np.zeros(self.size)]).take(codes, axis=0, mode="clip")
