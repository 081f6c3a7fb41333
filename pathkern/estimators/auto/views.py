"""Views of the data that the blends of version 0.1.0 hold, and so do their pickles."""

from collections.abc import Hashable

import numpy as np

from pathkern._data import series
from pathkern._data.immutable import immutable
from pathkern._data.inputs import as_vectors
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array


@immutable
class PointwiseView:
    """Sequences at one length, with the channels on one scale."""

    length: int
    mean: Array
    spread: Array

    def __call__(self, data: Sequences) -> Sequences:
        return as_vectors(
            series.standardized(series.resampled(data, self.length), self.mean, self.spread)
        )


@immutable
class SymbolRuns:
    """Each symbol together with those that follow it, as one token."""

    size: int

    def __call__(self, data: Sequences) -> Sequences:
        codes, symbols = data.values[:, 0].astype(np.int64), (*(data.alphabet or ()), None)
        steps, ends = np.arange(len(codes)), np.repeat(data.starts[1:], data.lengths)
        runs = np.zeros_like(codes)
        tokens: list[tuple[Hashable, ...]] = [()]
        for offset in range(self.size):
            following = np.where(steps + offset < ends, np.roll(codes, -offset), len(symbols) - 1)
            seen, runs = np.unique(runs * len(symbols) + following, return_inverse=True)
            pairs = zip(*np.divmod(seen, len(symbols)), strict=True)
            tokens = [(*tokens[run], symbols[symbol]) for run, symbol in pairs]
        return Sequences(runs[:, None].astype(np.float64), data.starts, tuple(tokens))
