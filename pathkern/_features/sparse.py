"""Features that are too many, and too rarely other than 0, ever to be written out."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.sparse import csr_array

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices
from pathkern._features.maps import FeatureMap, Stacked, features_of
from pathkern._schedule.tiles import Workers
from pathkern._sweep.backend import core

SparseArray = Any
"""One of SciPy's, in compressed rows."""

_WIDEST_PANEL = 1 << 17  # features; a wider one has left the cache


class Table(Protocol):
    """The features of a collection, as a linear map."""

    def times(self, vectors: Array) -> Array:
        """From (features, k) to (sequences, k)."""

    def transposed_times(self, vectors: Array) -> Array:
        """From (sequences, k) to (features, k)."""


def is_sparse(features: FeatureMap) -> bool:
    """Whether it, or a part of it, has the optional method `table(data, workers)`."""
    if isinstance(features, Stacked):
        return any(map(is_sparse, features.maps))
    return hasattr(features, "table")


def table_of(features: Any, data: Sequences, workers: Workers, dtype: Any = np.float64) -> Table:
    """Any parts that are not sparse are held in `dtype`."""
    if not is_sparse(features):
        return _Dense(features_of(features, data, workers, dtype))
    if isinstance(features, Stacked):
        tables = [table_of(part, data, workers, dtype) for part in features.maps]
        return _SideBySide(features, tables)
    return features.table(data, workers)


@dataclass(frozen=True)
class _Dense:
    values: Array

    def times(self, vectors: Array) -> Array:
        return self.values @ vectors.astype(self.values.dtype)

    def transposed_times(self, vectors: Array) -> Array:
        return self.values.T @ vectors.astype(self.values.dtype)


@dataclass(frozen=True)
class _SideBySide:
    features: Stacked
    tables: list[Table]

    def times(self, vectors: Array) -> Array:
        shares = np.split(vectors, np.cumsum([part.size for part in self.features.maps])[:-1])
        parts = zip(self.tables, shares, self.features.factors, strict=True)
        return np.sum([table.times(share) * factor for table, share, factor in parts], axis=0)

    def transposed_times(self, vectors: Array) -> Array:
        parts = zip(self.tables, self.features.factors, strict=True)
        return np.vstack([table.transposed_times(vectors * factor) for table, factor in parts])


def add_products(x: SparseArray, y: SparseArray, weight: float, out: Array, dtype: Any) -> None:
    """`out += weight * x @ y.T`. If y is x, only the upper half is sure to be filled.

    A row's products may be summed in `dtype`. No row may list a feature twice.
    """
    routines, width = core(np.dtype(dtype).itemsize), x.shape[1]
    if width <= _WIDEST_PANEL:
        sizes = np.bincount(x.indices, minlength=width)
        matches = sizes @ (sizes if y is x else np.bincount(y.indices, minlength=width))
        # A panel takes as long over one entry of x as an inverted index takes over one match.
        if x.nnz * -(-y.shape[0] // routines.lanes) < matches:
            return routines.add_panel_products(*_arrays(x), *_arrays(y), width, weight, out, y is x)
    return routines.add_sparse_products(*_arrays(x), *_arrays(y.tocsc()), weight, out, y is x)


def column_counts(items: SparseArray, columns: Indices, width: int) -> SparseArray:
    """The sum of `items @ E` over the rows of `columns`, where E[item, row[item]] is 1.

    A negative column counts nowhere.
    """
    counted = core().count_columns(*_arrays(items), np.ascontiguousarray(columns, np.int32), width)
    return csr_array(counted, (items.shape[0], width))


def _arrays(matrix: SparseArray) -> tuple[Array, Array, Array]:
    starts, indices = (np.asarray(a, np.int32) for a in (matrix.indptr, matrix.indices))
    return starts, indices, matrix.data
