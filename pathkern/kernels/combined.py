"""Fitted kernels made of others: sums, products, and a kernel on a view of the data."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences, in_one_alphabet
from pathkern._data.types import Array, Check, Indices
from pathkern._features.maps import FeatureMap, OfView, Stacked, TensorProduct
from pathkern._schedule.tiles import Job, Workers
from pathkern._sweep.steps import finite
from pathkern.kernels.fitted import FittedKernel

View = Callable[[Sequences], Sequences]
"""An immutable value that turns each member of a collection into another, independently."""

_MOST_PRODUCT_FEATURES = 1 << 20  # 8 MB a row; beyond that, the Gram matrix is always smaller


@immutable
class _Combination(FittedKernel):
    parts: tuple[FittedKernel, ...]

    def combine(self, values: list[Array]) -> Array:
        raise NotImplementedError

    def combine_features(self, maps: list[FeatureMap]) -> FeatureMap | None:
        raise NotImplementedError

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.result_type(*(part.dtype for part in self.parts))

    def job(self, a: Sequences, b: Sequences, workers: Workers) -> Job:
        jobs = [part.job(a, b, workers) for part in self.parts]

        def tile(rows: Indices, columns: Indices, check: Check) -> Array:
            values = [job.tile(rows, columns, check) for job in jobs]
            return self._combined([np.triu(v) for v in values] if rows is columns else values)

        return Job(tile, min(job.side for job in jobs), all(job.by_length for job in jobs))

    def diagonal(self, data: Sequences, workers: Workers) -> Array:
        return self._combined([part.diagonal(data, workers) for part in self.parts])

    def features(self, data: Sequences) -> FeatureMap | None:
        maps = [features for part in self.parts if (features := part.features(data)) is not None]
        return self.combine_features(maps) if len(maps) == len(self.parts) else None

    @property
    def has_complete_features(self) -> bool:
        return all(part.has_complete_features for part in self.parts)

    @property
    def ignores_case(self) -> bool:
        return all(part.ignores_case for part in self.parts)

    def _combined(self, values: list[Array]) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            return finite(self.combine(values).astype(self.dtype, copy=False))


@immutable
class FittedSum(_Combination):
    """Σ weight × kernel. Its features are those of the parts, side by side."""

    weights: tuple[float, ...]

    def combine(self, values: list[Array]) -> Array:
        return reduce(np.add, (w * v for w, v in zip(self.weights, values, strict=True)))

    def combine_features(self, maps: list[FeatureMap]) -> FeatureMap:
        # A long sum is a chain of pairs. Left nested, each link would copy all the features again.
        stacks = [each if isinstance(each, Stacked) else Stacked((each,), (1.0,)) for each in maps]
        pairs = zip(stacks, self.weights, strict=True)
        factors = tuple(factor * math.sqrt(w) for stack, w in pairs for factor in stack.factors)
        return Stacked(tuple(each for stack in stacks for each in stack.maps), factors)


@immutable
class FittedProduct(_Combination):
    """Π kernel. Its features are all the products of one feature from each part."""

    def combine(self, values: list[Array]) -> Array:
        return reduce(np.multiply, values)

    def combine_features(self, maps: list[FeatureMap]) -> FeatureMap | None:
        features = TensorProduct(tuple(maps))
        return features if features.size <= _MOST_PRODUCT_FEATURES else None


@immutable
class Viewed(FittedKernel):
    """kernel(view(s), view(t))."""

    kernel: FittedKernel
    view: View

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.kernel.dtype

    def job(self, a: Sequences, b: Sequences, workers: Workers) -> Job:
        seen = self.view(a)
        sides = (seen, seen) if b is a else in_one_alphabet(seen, self.view(b))
        return self.kernel.job(*sides, workers)

    def diagonal(self, data: Sequences, workers: Workers) -> Array:
        return self.kernel.diagonal(self.view(data), workers)

    def features(self, data: Sequences) -> FeatureMap | None:
        features = self.kernel.features(self.view(data))
        return None if features is None else OfView(features, self.view)

    @property
    def has_complete_features(self) -> bool:
        return self.kernel.has_complete_features
