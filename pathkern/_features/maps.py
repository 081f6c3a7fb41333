"""A kernel's matrix as the product of explicit features."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Check, Indices
from pathkern._schedule.devices import CPU
from pathkern._schedule.memory import require_memory
from pathkern._schedule.tiles import Job, Workers, blocks
from pathkern._sweep.steps import finite


class FeatureMap(Protocol):
    @property
    def size(self) -> int: ...

    def __call__(self, data: Sequences) -> Array:
        """(len(data), size)."""


@immutable
class Stacked:
    """Feature maps side by side, each times its factor: the features of a sum of kernels."""

    maps: Sequence[FeatureMap]
    factors: Sequence[float]

    @property
    def size(self) -> int:
        return sum(features.size for features in self.maps)

    def __call__(self, data: Sequences) -> Array:
        parts = zip(self.maps, self.factors, strict=True)
        return np.hstack([features(data) * factor for features, factor in parts])


def features_of(
    features: FeatureMap, data: Sequences, workers: Workers, dtype: Any = np.float64
) -> Array:
    require_memory(
        len(data) * features.size * np.dtype(dtype).itemsize,
        f"A table of {len(data):,} by {features.size:,} features",
        "Transform fewer sequences at a time, or ask for fewer with n_components",
    )
    out = np.empty((len(data), features.size), dtype)
    _for_each_block(features, data, workers, out.__setitem__)
    return out


def features_times(features: FeatureMap, data: Sequences, matrix: Array, workers: Workers) -> Array:
    """The features times a matrix, without ever holding many rows of them."""
    out = np.empty((len(data), matrix.shape[1]))

    def keep(rows: slice, table: Array) -> None:
        out[rows] = table @ matrix

    _for_each_block(features, data, workers, keep)
    return out


def _for_each_block(
    features: FeatureMap, data: Sequences, workers: Workers, keep: Callable[[slice, Array], None]
) -> None:
    """Hand `keep` the features, in blocks whose intermediate results stay in the cache."""
    size = (1 << 18) // max(features.size, 64 * data.longest)
    parts = blocks(len(data), max(size, getattr(features, "least_block", 1)))
    workers.run(lambda rows, _: keep(rows, features(data.take(rows))), parts)


def unit_rows(features: Array) -> Array:
    """Scale each row to length 1, in place. A row of zeros stays as it is."""
    lengths = np.sqrt(finite(np.einsum("ij,ij->i", features, features)))
    features *= (1 / np.where(lengths > 0, lengths, 1))[:, None]
    return features


def product_job(
    features: FeatureMap, a: Sequences, b: Sequences, workers: Workers, normalize: bool, heavy: int
) -> Job:
    """The first `heavy` features are multiplied in float64, and the rest in float32.

    Features are computed once if they fit in the budget, and otherwise for each tile.
    """
    device = workers.device
    room = device.feature_budget // (8 * features.size)
    held = len(a) + len(b) * (b is not a) <= room
    most = room if held else max(1, room // 4)

    def tables_of(data: Sequences, workers: Workers) -> list[Array]:
        double = np.empty((len(data), heavy))
        single = np.empty((len(data), features.size - heavy), np.float32)

        def keep(rows: slice, table: Array) -> None:
            table = unit_rows(table) if normalize else table
            double[rows], single[rows] = table[:, :heavy], table[:, heavy:]

        _for_each_block(features, data, workers, keep)
        return [device.hold(table) for table in (double, single) if table.size]

    def source(data: Sequences) -> Callable[[Indices], list[Array]]:
        if not held:
            return lambda rows: tables_of(data.take(rows), Workers())
        tables = tables_of(data, workers.quiet)
        return lambda rows: [table[rows[0] : rows[-1] + 1] for table in tables]

    left = source(a)
    right = left if b is a else source(b)

    def tile(rows: Indices, columns: Indices, check: Check) -> Array:
        values = np.empty((len(rows), len(columns)))
        for i in blocks(len(rows), most):  # a thin matrix has long tiles
            xs = left(rows[i])
            for j in blocks(len(columns), most):
                check()
                ys = xs if rows is columns and i == j else right(columns[j])
                device.multiply(xs, ys, values[i, j])
        if normalize and rows is columns:
            np.fill_diagonal(values, values.diagonal().round())
        return values if normalize else finite(values)

    # With few features, writing the tile is most of the work, and it should fit in the cache.
    side = 384 if features.size < 2000 else math.isqrt((1 << 32) // features.size)
    return Job(tile, min(most, max(32, side) if device is CPU else 1024))
