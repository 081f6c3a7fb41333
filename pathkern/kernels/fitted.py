"""A fitted kernel: an immutable value that holds its resolved parameters and nothing else.

Users handle the scikit-learn objects of `base`. Everything inside the library (the estimators,
Dask, the matrices on disk) computes with these values. A value has no training data, device or
thread count: the caller passes the data and a `Workers` to each method.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences, in_one_alphabet
from pathkern._data.types import Array
from pathkern._features.maps import FeatureMap, UnitRows, features_of, product_job
from pathkern._schedule.tiles import Job, Workers, blocks, fill_matrix


class FittedKernel:
    """A new kind defines `job` and `diagonal`, and `features` if it has any."""

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float64)

    def job(self, a: Sequences, b: Sequences, workers: Workers) -> Job:
        """How to compute any tile of a against b. For a symmetric matrix, `b is a`."""
        raise NotImplementedError

    def diagonal(self, data: Sequences, workers: Workers) -> Array:
        """Each member of a collection against itself."""
        raise NotImplementedError

    def features(self, data: Sequences) -> FeatureMap | None:
        """Features whose products are exact between `data` and anything else, if there are any."""
        return None

    @property
    def has_complete_features(self) -> bool:
        """Whether the products of `features` are exact for any two inputs, whatever `data` was."""
        return False

    @property
    def ignores_case(self) -> bool:
        """Whether it takes a letter and its capital for one symbol."""
        return False

    def matrix(self, a: Sequences, b: Sequences | None, workers: Workers) -> Array:
        """a against b or, at half the cost, against itself."""
        return matrix_of(self.job, a, b, workers, self.dtype)

    def pair(self, a: Sequences, b: Sequences, workers: Workers) -> float:
        """The value for collections of one member each."""
        return self.matrix(a, b, workers).item()


def matrix_of(
    job: Callable[[Sequences, Sequences, Workers], Job],
    a: Sequences,
    b: Sequences | None,
    workers: Workers,
    dtype: np.dtype[Any],
) -> Array:
    sides = (a, a) if b is None else in_one_alphabet(a, b)
    return fill_matrix(lambda: job(*sides, workers), a, b, workers, dtype)


@immutable
class FeatureProduct(FittedKernel):
    """<φ(s), φ(t)> for a feature map φ; with `normalize`, the cosine between the two."""

    feature_map: FeatureMap
    normalize: bool
    precision: str = "float64"

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self.precision)

    def job(self, a: Sequences, b: Sequences, workers: Workers) -> Job:
        in_float64 = self.feature_map.size if self.dtype == np.float64 else 0
        return product_job(self.feature_map, a, b, workers, self.normalize, in_float64)

    def diagonal(self, data: Sequences, workers: Workers) -> Array:
        parts = (data.take(rows) for rows in blocks(len(data), 256))
        tables = (features_of(self.feature_map, part, workers.quiet) for part in parts)
        squares = np.concatenate([np.einsum("ij,ij->i", table, table) for table in tables])
        return np.sign(squares) if self.normalize else squares

    def features(self, data: Sequences) -> FeatureMap:
        return UnitRows(self.feature_map) if self.normalize else self.feature_map

    @property
    def has_complete_features(self) -> bool:
        return True
