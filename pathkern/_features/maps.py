"""A kernel's matrix as the product of explicit features."""

import math
from collections.abc import Callable
from functools import reduce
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
    """An immutable value. Each row of its result depends on that sequence alone.

    Two members are optional. `least_block` is the number of sequences over which a call's fixed
    cost should be spread. `on(device)` returns the same function, computed on that device.
    """

    @property
    def size(self) -> int: ...

    def __call__(self, data: Sequences) -> Array:
        """(len(data), size)."""


@immutable
class Stacked:
    """Feature maps side by side, each times its factor: the features of a sum of kernels."""

    maps: tuple[FeatureMap, ...]
    factors: tuple[float, ...]

    @property
    def size(self) -> int:
        return sum(features.size for features in self.maps)

    @property
    def least_block(self) -> int:
        return max(map(least_block, self.maps))

    def __call__(self, data: Sequences) -> Array:
        parts = zip(self.maps, self.factors, strict=True)
        return np.hstack([features(data) * factor for features, factor in parts])


@immutable
class TensorProduct:
    """Every product of one feature from each map: the features of a product of kernels."""

    maps: tuple[FeatureMap, ...]

    @property
    def size(self) -> int:
        return math.prod(features.size for features in self.maps)

    def __call__(self, data: Sequences) -> Array:
        return reduce(row_products, (features(data) for features in self.maps))


@immutable
class UnitRows:
    """Features scaled to length 1: those of the normalised kernel."""

    features: FeatureMap

    @property
    def size(self) -> int:
        return self.features.size

    @property
    def least_block(self) -> int:
        return least_block(self.features)

    def __call__(self, data: Sequences) -> Array:
        return unit_rows(self.features(data))


@immutable
class OfView:
    """The features of a view of the data, such as its reversal."""

    features: FeatureMap
    view: Callable[[Sequences], Sequences]

    @property
    def size(self) -> int:
        return self.features.size

    @property
    def least_block(self) -> int:
        return least_block(self.features)

    def __call__(self, data: Sequences) -> Array:
        return self.features(self.view(data))


def least_block(features: FeatureMap) -> int:
    return getattr(features, "least_block", 1)


def row_products(x: Array, y: Array) -> Array:
    """The Kronecker product of each row of x with the same row of y."""
    return (x[:, :, None] * y[:, None, :]).reshape(len(x), -1)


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
        out[rows] = table.astype(np.float64, copy=False) @ matrix

    _for_each_block(features, data, workers, keep)
    return out


def _for_each_block(
    features: FeatureMap, data: Sequences, workers: Workers, keep: Callable[[slice, Array], None]
) -> None:
    """Hand `keep` the features, in blocks whose intermediate results stay in the cache."""
    size = (1 << 18) // max(features.size, 64 * data.longest)
    # Long sequences spread a fixed cost by themselves, and Ctrl-C waits for a thread's whole block.
    parts = blocks(len(data), max(size, min(least_block(features), (1 << 16) // data.longest)))
    compute = features.on(workers.device) if hasattr(features, "on") else features
    workers.run(lambda rows, _: keep(rows, compute(data.take(rows))), parts)


def unit_rows(features: Array) -> Array:
    """Scale each row to length 1, in place. A row of zeros stays as it is."""
    lengths = np.sqrt(finite(np.einsum("ij,ij->i", features, features)))
    features *= (1 / np.where(lengths > 0, lengths, 1))[:, None]
    return features


def product_job(
    features: FeatureMap,
    a: Sequences,
    b: Sequences,
    workers: Workers,
    normalize: bool,
    in_float64: int,
) -> Job:
    """The first features, `in_float64` of them, are multiplied in float64, the rest in float32.

    Features are computed once if they fit in the budget, and otherwise for each tile.
    """
    device = workers.device
    room = device.feature_budget // (8 * features.size)
    held = len(a) + len(b) * (b is not a) <= room
    most = room if held else max(1, room // 4)

    def tables_of(data: Sequences, workers: Workers) -> list[Array]:
        double = np.empty((len(data), in_float64))
        single = np.empty((len(data), features.size - in_float64), np.float32)

        def keep(rows: slice, table: Array) -> None:
            table = unit_rows(table) if normalize else table
            double[rows], single[rows] = table[:, :in_float64], table[:, in_float64:]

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
