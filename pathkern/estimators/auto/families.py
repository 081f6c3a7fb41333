"""The training features of the default's kernels, and a Gram matrix for each family of them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar, cast

import numpy as np

from pathkern._data import series
from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Check, Indices
from pathkern._features.maps import FeatureMap, Stacked, features_of
from pathkern._schedule.memory import require_memory
from pathkern._schedule.tiles import Workers, blocks
from pathkern.estimators.auto.recipe import BY_SCALE, SCALES, Part
from pathkern.estimators.predictors import PrimalTerm
from pathkern.estimators.solvers import linalg
from pathkern.kernels import Kernel, PointwiseKernel, ShapeletKernel
from pathkern.kernels.fitted import FittedKernel
from pathkern.kernels.shapes.base import ShapeKernel, distinct, example_rows
from pathkern.kernels.shapes.pointwise import PointwiseFeatures
from pathkern.kernels.shapes.scaling import LEAST_BLOCK
from pathkern.kernels.shapes.signals import SharedViews, Signals
from pathkern.kernels.training import Training

Item = TypeVar("Item")
Result = TypeVar("Result")

_BLOCK_STEPS = 1 << 14  # a fraction of a second of work for one thread
_GRAM_TILE = 768  # likewise


class Columns(NamedTuple):
    """Some of a kernel's features for all the training sequences, centred."""

    family: str
    table: Array
    mean: Array


class LearntPart(NamedTuple):
    weight: float
    kernel: Kernel
    fitted: FittedKernel
    features: FeatureMap
    columns: list[Columns]


def _sequence_blocks(data: Sequences) -> list[slice]:
    return blocks(len(data), min(LEAST_BLOCK, _BLOCK_STEPS * len(data) // len(data.values)))


def learn_shapes(
    parts: list[Part], data: Sequences, described: Sequences, workers: Workers
) -> list[LearntPart]:
    """Each kernel as `fit(data)` would leave it, and its features of the `described` sequences.

    Threads share every stage, in short tasks.
    """
    data, quiet = distinct(data), workers.quiet
    rows = example_rows(data)
    examples, signals = SharedViews(data.take(rows)), Signals.of(data, "values", True)

    def statistics_of(kernel: ShapeKernel) -> FeatureMap:
        length = signals.length if kernel.resample else None
        return kernel.statistics(replace(signals, view=kernel.view, length=length), examples)

    statistics = mapped(statistics_of, [part.kernel for part in parts], quiet)
    tables = [np.empty((len(rows), each.size), np.float32) for each in statistics]
    _fill(tables, np.arange(len(rows)), statistics, examples, quiet)

    def finish(k: int) -> FeatureMap:
        table = parts[k].kernel.by_segment(tables[k])
        features = parts[k].kernel.scaled(statistics[k], table)
        tables[k] = features.finish(table)
        return features

    maps = mapped(finish, range(len(parts)), quiet)
    known = rows if described is data else rows[:0]  # the examples' features are ready
    if len(known) < len(described):
        require_memory(
            4 * len(described) * sum(features.size for features in maps),
            f"The features of {len(described):,} sequences",
            "Ask for fewer with n_components",
        )
        for k, table in enumerate(tables):
            tables[k] = np.empty((len(described), table.shape[1]), np.float32)
            tables[k][known] = table[: len(known)]
        others = np.setdiff1d(np.arange(len(described)), known)
        _fill(tables, others, maps, described.take(others), workers)

    def learnt(k: int) -> LearntPart:
        (weight, kernel, family), features = parts[k], maps[k]
        columns = _centred(tables[k], _runs(family, kernel, features.size))
        return LearntPart(weight, kernel, kernel.product_of(features), features, columns)

    return mapped(learnt, range(len(parts)), quiet)


def _fill(
    tables: list[Array], rows: Indices, maps: list[FeatureMap], data: Sequences, workers: Workers
) -> None:
    """Put each map's features of `data` into these rows of its table."""

    def fill(block: slice, check: Check) -> None:
        some = SharedViews(data.take(block))
        for table, features in zip(tables, maps, strict=True):
            check()
            table[rows[block]] = features(some)

    workers.run(fill, _sequence_blocks(data))


def learn_pointwise(
    kernel: PointwiseKernel, data: Sequences, described: Sequences, workers: Workers
) -> LearntPart:
    """Its features may be unbounded, so they are taken with any wild values clipped."""
    fitted = kernel.resolve(Training.on(data, workers))
    features = cast(PointwiseFeatures, fitted.feature_map)
    table = features_of(features, series.cleaned(described), workers.quiet)
    values = len(features.centres)
    columns = _centred(table, [("linear", values), ("quadratic", features.size - values)])
    return LearntPart(1.0, kernel, fitted, features, columns)


def _runs(family: str, kernel: ShapeKernel, size: int) -> list[tuple[str, int]]:
    """The family of each run of a kernel's columns, and the run's width."""
    if family not in BY_SCALE:
        return [(family, size)]
    # Shapelets have distances, counts and the squares of both; each of those goes bank by bank.
    repeats, banks = 4 if isinstance(kernel, ShapeletKernel) else 1, kernel.banks
    leading = size // kernel.pooling().basis.shape[1]
    thirds = np.diff(np.arange(len(SCALES) + 1) * banks // len(SCALES)).tolist()
    runs = [
        (f"{s} {family}", n * leading // banks // repeats)
        for s, n in zip(SCALES, thirds, strict=True)
    ]
    return [*runs * repeats, (f"positions of {family}", size - leading)]


def _centred(table: Array, runs: list[tuple[str, int]]) -> list[Columns]:
    mean = table.mean(axis=0)
    table -= mean
    columns, start = [], 0
    for family, width in runs:
        if width:
            run = slice(start, start + width)
            columns.append(Columns(family, table[:, run], mean[run]))
        start += width
    return columns


def family_grams(parts: list[LearntPart], workers: Workers) -> dict[str, Array]:
    """Σ weight × table @ table.T over the columns of each family."""
    members: dict[str, list[tuple[float, Array]]] = {}
    for part in parts:
        for family, table, _ in part.columns:
            members.setdefault(family, []).append((part.weight, table))
    count = len(parts[0].columns[0].table)
    grams = {name: np.zeros((count, count), each[0][1].dtype) for name, each in members.items()}

    def multiply(task: tuple[str, slice, slice], _: Check) -> None:
        family, rows, columns = task
        values = grams[family][rows, columns]
        for weight, table in members[family]:
            products = table[rows] @ table[columns].T
            products *= weight
            values += products
        if rows != columns:
            grams[family][columns, rows] = values.T

    strips = blocks(count, _GRAM_TILE)
    tiles = [(a, b) for k, a in enumerate(strips) for b in strips[: k + 1]]
    workers.quiet.run(multiply, [(family, *tile) for family in members for tile in tiles])
    return grams


def slopes_from(parts: list[LearntPart], duals: dict[str, Array], workers: Workers) -> list[Array]:
    """For each part, the slopes that add up to Σ rows of a family's Gram matrix @ its `duals`."""
    width = next(iter(duals.values())).shape[1]

    def slopes_of(part: LearntPart) -> Array:
        products = [
            linalg.product(table.T, (part.weight * duals[family]).astype(table.dtype))
            if family in duals
            else np.zeros((table.shape[1], width), np.float32)
            for family, table, _ in part.columns
        ]
        return np.concatenate(products, dtype=np.float32)

    return mapped(slopes_of, parts, workers.quiet)


def primal_term(
    parts: list[LearntPart], slopes: list[Array], categorical: bool
) -> tuple["PartwiseTerm", Array]:
    """A term and a constant that add up to each part's centred features @ its slopes."""
    used = [k for k, each in enumerate(slopes) if each.any()] or [len(parts) - 1]
    parts, joined = [parts[k] for k in used], np.concatenate([slopes[k] for k in used])
    features = Stacked(tuple(part.features for part in parts), (1.0,) * len(parts))
    term = PartwiseTerm.of(features, joined, categorical)
    means = np.concatenate([columns.mean for part in parts for columns in part.columns])
    return term, -term.completed(means.astype(np.float64)[None] @ term.coefficients)[0]


@immutable
class PartwiseTerm(PrimalTerm):
    """Multiplies each kernel's features while they are in the cache, and never joins them."""

    features: Stacked
    sums_to_zero: bool
    """Whether a last column is left out, as the others imply it. Class indicators add up to 1."""

    @classmethod
    def of(cls, features: Stacked, slopes: Array, categorical: bool) -> "PartwiseTerm":
        kept = slopes[:, : slopes.shape[1] - categorical]
        return cls(features, np.ascontiguousarray(kept, np.float32), categorical)

    def completed(self, scores: Array) -> Array:
        return np.column_stack([scores, -scores.sum(axis=1)]) if self.sums_to_zero else scores

    def __call__(self, data: Sequences, workers: Workers) -> Array:
        scores = np.zeros((len(data), self.coefficients.shape[1]))
        # In float32, a sequence's scores would depend on the rest of its block, through rounding.
        slopes, parts = self.coefficients.astype(np.float64), _sequence_blocks(data)

        def predict(rows: slice, check: Check) -> None:
            some, start = SharedViews(data.take(rows) if len(parts) > 1 else data), 0
            for features, factor in zip(self.features.maps, self.features.factors, strict=True):
                check()
                table = features(some).astype(np.float64, copy=False)
                scores[rows] += factor * (table @ slopes[start : start + table.shape[1]])
                start += table.shape[1]

        workers.run(predict, parts)
        return self.completed(scores)


def mapped(
    function: Callable[[Item], Result], items: Sequence[Item], workers: Workers
) -> list[Result]:
    results: dict[int, Result] = {}
    workers.run(lambda k, _: results.__setitem__(k, function(items[k])), range(len(items)))
    return [results[k] for k in range(len(items))]
