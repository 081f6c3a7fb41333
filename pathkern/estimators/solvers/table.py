"""A table of features in one or two bytes each, and its products."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pathkern._data.types import Array, Indices
from pathkern._features.sparse import Table
from pathkern._schedule.tiles import Workers, blocks
from pathkern.estimators.solvers import linalg

BLOCK_ROWS = 256
_COLUMNS = 1024  # so that a tile, once it is float32, stays in the cache
_MOST_SINGLE_COLUMNS = 3  # up to here, BLAS multiplies faster by one vector at a time


class QuantisedTable:
    """Each block of rows holds each feature as `middle + step * code`, over its own range.

    So nothing is clipped, and a feature that is rarely large loses digits only near those rows.
    A constant near each feature's mean, `origin`, is taken off.
    """

    def __init__(
        self,
        features: Callable[[Indices], Array],
        rows: Indices,
        size: int,
        dtype: type[np.signedinteger],
        workers: Workers,
    ) -> None:
        self.workers, self.size = workers.quiet, size
        self.blocks, self.strips = blocks(len(rows), BLOCK_ROWS), blocks(size, _COLUMNS)
        self.codes = np.empty((len(rows), size), dtype)
        self.steps = np.empty((len(self.blocks), size), np.float32)
        middles, largest = np.empty(self.steps.shape), np.iinfo(dtype).max

        def store(block: int, _: object) -> None:
            table = features(rows[self.blocks[block]])
            for columns in self.strips:
                tile = table[:, columns]
                low, high = tile.min(axis=0), tile.max(axis=0)
                middle = low + (high - low) / 2
                reach = np.maximum(high - middle, middle - low)
                tile = tile - middle
                tile /= np.where(reach > 0, reach, 1)
                tile *= largest
                self.codes[self.blocks[block], columns] = np.rint(tile, out=tile)
                middles[block, columns], self.steps[block, columns] = middle, reach / largest

        workers.run(store, range(len(self.blocks)))
        first = self.codes[:BLOCK_ROWS].mean(axis=0)
        self.origin = middles[0] + self.steps[0] * first
        self.middles = (middles - self.origin).astype(np.float32)

    def times(self, vectors: Array, count: int | None = None) -> Array:
        """The first `count` blocks, or all, times (features, k)."""
        chosen = self.blocks[:count]
        vectors = np.ascontiguousarray(vectors.T, np.float32)
        out = np.empty((chosen[-1].stop, len(vectors)), np.float32)

        def multiply(block: int, _: object) -> None:
            total = np.tile(vectors @ self.middles[block], (len(out[chosen[block]]), 1))
            for columns in self.strips:
                tile = self.codes[chosen[block], columns].astype(np.float32)
                total += _times_rows(tile, vectors[:, columns] * self.steps[block, columns])
            out[chosen[block]] = total

        self.workers.run(multiply, range(len(chosen)))
        return out

    def transposed_times(self, vectors: Array) -> Array:
        """The transpose of the leading blocks, as many as `vectors` has rows for, times those."""
        chosen = blocks(len(vectors), BLOCK_ROWS)
        vectors = np.ascontiguousarray(vectors.T, np.float32)
        sums = np.array([vectors[:, rows].sum(axis=1) for rows in chosen])
        out = self.middles[: len(chosen)].T @ sums

        def multiply(columns: slice, check: Callable[[], None]) -> None:
            for block, rows in enumerate(chosen):
                check()
                tile = self.codes[rows, columns].astype(np.float32)
                out[columns] += (
                    _times_rows(tile.T, vectors[:, rows]) * self.steps[block, columns, None]
                )

        self.workers.run(multiply, self.strips)
        return out.astype(np.float64)

    def gram(self, count: int) -> tuple[Array, Array]:
        """The Gram matrix of the first `count` blocks, and each feature's variance in them."""
        rows = self.blocks[:count][-1].stop
        gram, variances = np.zeros((rows, rows), np.float32), np.empty(self.size)
        for columns in blocks(self.size, 4 * _COLUMNS):
            part = self.codes[:rows, columns].astype(np.float32)
            for block, members in enumerate(self.blocks[:count]):
                part[members] *= self.steps[block, columns]
                part[members] += self.middles[block, columns]
            linalg.add_row_products(gram, part, self.workers)
            variances[columns] = part.var(axis=0)
        return gram, variances


class SparseTable(NamedTuple):
    """Sparse features, which need no rounding, with the same products as a `QuantisedTable`."""

    whole: Table
    head: Table
    """Its leading blocks."""
    head_rows: int
    size: int

    def times(self, vectors: Array, count: int | None = None) -> Array:
        return (self.whole if count is None else self.head).times(vectors)

    def transposed_times(self, vectors: Array) -> Array:
        table = self.head if len(vectors) == self.head_rows else self.whole
        return table.transposed_times(vectors)


def _times_rows(tile: Array, rows: Array) -> Array:
    """`tile @ rows.T`."""
    if len(rows) > _MOST_SINGLE_COLUMNS:
        return tile @ rows.T
    return np.matmul(tile, rows[:, :, None])[:, :, 0].T
