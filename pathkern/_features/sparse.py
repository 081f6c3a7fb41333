"""Features that are too many, and too rarely other than 0, ever to be written out."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._features.maps import FeatureMap, Stacked, features_of
from pathkern._schedule.tiles import Workers, blocks
from pathkern._sweep.backend import core

SparseArray = Any
"""One of SciPy's, in compressed rows."""

_LEAST_DENSITY = 0.2  # BLAS multiplies about 25 times as fast as an inverted index does
_LEAST_DENSE_ROWS = 32  # below that, writing the features out costs more than it saves
_DENSE_VALUES = 1 << 22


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


def add_products(x: SparseArray, y: SparseArray, out: Array) -> None:
    """`out += x @ y.T`. If y is x, only the upper half is sure to be filled."""
    columns = y.tocsc()
    sizes = np.diff(columns.indptr)
    # Most of the work lies in the common features, and BLAS is quicker at those.
    is_common = sizes > max(_LEAST_DENSITY * y.shape[0], _LEAST_DENSE_ROWS)
    if x.shape[0] > _LEAST_DENSE_ROWS and len(common := np.flatnonzero(is_common)):
        others = columns if y is x else x.tocsc()
        for part in blocks(len(common), _DENSE_VALUES // max(x.shape[0], y.shape[0])):
            right = columns[:, common[part]].toarray()
            out += (right if y is x else others[:, common[part]].toarray()) @ right.T
        columns.data[np.repeat(is_common, sizes)] = 0
        columns.eliminate_zeros()
    core().add_sparse_products(*_arrays(x), *_arrays(columns), out, y is x)


def _arrays(matrix: SparseArray) -> tuple[Array, Array, Array]:
    starts, indices = (np.asarray(a, np.int32) for a in (matrix.indptr, matrix.indices))
    return starts, indices, matrix.data
