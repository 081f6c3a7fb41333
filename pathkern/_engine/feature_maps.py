"""A kernel's matrix as the product of explicit features."""

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np

from pathkern._engine.memory import require_memory, total_memory
from pathkern._engine.sequences import Sequences
from pathkern._engine.steps import finite
from pathkern._engine.tiles import Job, Workers, blocks
from pathkern._engine.types import Array, Check, Indices


class FeatureMap(Protocol):
    @property
    def size(self) -> int: ...

    def __call__(self, data: Sequences) -> Array:
        """(len(data), size)."""


def feature_budget() -> int:
    """Bytes of features that a matrix may hold while it is computed."""
    return min(1 << 29, total_memory() // 8)


def features_of(
    features: FeatureMap, data: Sequences, workers: Workers, dtype: type = np.float64
) -> Array:
    require_memory(
        len(data) * features.size * np.dtype(dtype).itemsize,
        f"A table of {len(data):,} by {features.size:,} features",
        "Transform fewer sequences at a time, or ask for fewer with n_components",
    )
    out = np.empty((len(data), features.size), dtype)
    block = (1 << 17) // max(features.size, data.longest)  # stays in the cache
    return workers.map_rows(lambda rows: features(data.take(rows)), out, block)


def unit_rows(features: Array) -> Array:
    """Scale each row to length 1, in place. A row of zeros stays as it is."""
    lengths = np.sqrt(finite(np.einsum("ij,ij->i", features, features)))
    features *= (1 / np.where(lengths > 0, lengths, 1))[:, None]
    return features


def product_job(
    features: FeatureMap, a: Sequences, b: Sequences, workers: Workers, normalize: bool
) -> Job:
    """Features are computed once if they fit in the budget, and otherwise for each tile."""
    room = feature_budget() // (8 * features.size)
    held = len(a) + len(b) * (b is not a) <= room

    def source(data: Sequences) -> Callable[[Indices], Array]:
        def compute(part: Sequences, workers: Workers) -> Array:
            table = features_of(features, part, workers)
            return unit_rows(table) if normalize else table

        if held:
            table = compute(data, workers.quiet)
            return lambda rows: table[rows[0] : rows[-1] + 1]
        return lambda rows: compute(data.take(rows), Workers())

    left = source(a)
    right = left if b is a else source(b)

    def tile(rows: Indices, columns: Indices, check: Check) -> Array:
        values = np.empty((len(rows), len(columns)))
        for i in blocks(len(rows), most):  # a thin matrix has long tiles
            x = left(rows[i])
            for j in blocks(len(columns), most):
                check()
                y = x if rows is columns and i == j else right(columns[j])
                with np.errstate(over="ignore", invalid="ignore"):
                    np.matmul(x, y.T, out=values[i, j])
        if normalize and rows is columns:
            np.fill_diagonal(values, values.diagonal().round())
        return values if normalize else finite(values)

    most = room if held else max(1, room // 4)
    return Job(tile, min(most, 512, max(32, math.isqrt((1 << 32) // features.size))))
