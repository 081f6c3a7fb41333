"""The Gram matrix that an unsupervised method learns from, whatever `kernel` is."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pathkern._data.errors import Option, Parameter, ParameterError
from pathkern._data.immutable import immutable
from pathkern._data.inputs import as_sequences, as_vectors
from pathkern._data.layout import Layout
from pathkern._data.ordering import canonical_order
from pathkern._data.parameters import is_auto
from pathkern._data.sequences import Sequences
from pathkern._data.statistics import sample
from pathkern._data.types import Array, Indices
from pathkern._features.maps import FeatureMap, features_of, least_block
from pathkern._schedule.memory import require_memory
from pathkern._schedule.tiles import Workers, blocks
from pathkern._sweep.steps import finite
from pathkern.estimators.predictors import DualTerm, PrimalTerm, held_features
from pathkern.estimators.solvers import linalg
from pathkern.estimators.unsupervised.kernel import unsupervised_kernel
from pathkern.kernels import Kernel
from pathkern.kernels.fitted import FeatureProduct, FittedKernel
from pathkern.kernels.input_form import InputForm
from pathkern.kernels.registry import as_kernel

MOST_REFERENCES = 2000  # their eigenvectors take a second or two; more barely move the leading few
_ORIGIN_ROWS = 7  # any point amid the data will do as the origin, if no wild row can move it
_MOST_SLOPES = 1 << 23  # 64 MB of model, in exchange for quicker predictions
_ASYMMETRY = 1e-4  # relative to the largest value: more than float32 or printing could leave


def is_precomputed(kernel: object) -> bool:
    return isinstance(kernel, str) and kernel == "precomputed"


def packed_for(kernel: Any, X: Any) -> Sequences:
    """X as this `kernel` takes it. A precomputed matrix becomes a table of its rows."""
    if is_precomputed(kernel):
        return _given_gram(X)
    return as_sequences(X) if is_auto(kernel) else as_kernel(kernel).pack(X)


def listing_order(kernel: Any, data: Sequences) -> Indices:
    """An order of the training sequences that is the same however they were listed."""
    if is_precomputed(kernel):
        return np.argsort(data.values.sum(axis=1), kind="stable")
    return canonical_order(data)


class Similarities(NamedTuple):
    """Kernel values among the references, which are all or some of the training sequences."""

    data: Sequences
    order: Indices
    """The `listing_order`."""
    references: Indices
    kernel: Kernel | None = None
    """Fitted; None if the values were given."""
    features: FeatureMap | None = None
    table: Array | None = None
    """The references' exact features, held so that they are computed only once."""

    @classmethod
    def of(
        cls, kernel: Any, data: Sequences, workers: Workers, most: int = MOST_REFERENCES
    ) -> "Similarities":
        """With at most so many references."""
        order = listing_order(kernel, data)
        return cls.among(kernel, data, order, order[sample(len(data), most)], workers)

    @classmethod
    def among(
        cls,
        kernel: Any,
        data: Sequences,
        order: Indices,
        references: Indices,
        workers: Workers,
        auto: Callable[[Sequences], Kernel] = unsupervised_kernel,
    ) -> "Similarities":
        """A named kernel is fitted as it would be alone, and "auto" on the references."""
        if is_precomputed(kernel):
            return cls(data, order, references)
        known = data.take(references)
        if is_auto(kernel):
            kernel = auto(known).fitted_on(known, workers)
            form = replace(kernel.input_form_, symbols=data.alphabet)
            kernel.hold(kernel.fitted_, form, data.take(np.sort(references)))
        else:
            kernel = as_kernel(kernel).fitted_on(data, workers)
        features = held_features(kernel.fitted_, known, workers)
        if features is None:
            return cls(data, order, references, kernel)
        table = features_of(features, known, workers, kernel.fitted_.dtype)
        origin = np.median(table[sample(len(table), _ORIGIN_ROWS)], axis=0)
        table -= origin
        return cls(data, order, references, kernel, FromOrigin(features, origin), table)

    @property
    def self_similarity(self) -> FittedKernel | Array:
        """The kernel that `gram` and `term` compute or, if that was given, its diagonal."""
        if self.kernel is None:
            return self.data.values.diagonal().copy()
        return (
            self.kernel.fitted_ if self.features is None else FeatureProduct(self.features, False)
        )

    @property
    def rounding(self) -> float:
        """The relative error of a kernel value."""
        return float(np.finfo(self.kernel.fitted_.dtype if self.kernel else float).eps)

    @property
    def form(self) -> InputForm:
        if self.kernel is None:
            return InputForm("vectors", Layout(len(self.data), symbols=False))
        return self.kernel.input_form_

    def gram(self, workers: Workers, copies: int, way_out: str) -> Array:
        """`copies` is how many such matrices the caller will hold at its peak."""
        count = len(self.references)
        require_memory(count**2 * 8 * copies, f"The Gram matrix of {count:,} sequences", way_out)
        if self.kernel is None:
            return self.data.values[np.ix_(self.references, self.references)]
        if self.table is None:
            gram = self.kernel.fitted_.matrix(self.data.take(self.references), None, workers)
            return gram.astype(np.float64, copy=False)
        gram = np.zeros((count, count))
        with np.errstate(over="ignore", invalid="ignore"):
            linalg.add_row_products(gram, self.table, workers)
        return finite(gram)

    def term(self, coefficients: Array, workers: Workers) -> PrimalTerm | DualTerm:
        """The function x -> Σ coefficient × kernel(x, reference)."""
        if self.kernel is None:
            spread = np.zeros((len(self.data), coefficients.shape[1]))
            spread[self.references] = coefficients
            return PrimalTerm(GivenValues(len(self.data)), spread)
        if self.features is not None and self.table is not None:
            slopes = linalg.product(self.table.T, coefficients.astype(self.table.dtype), workers)
            return PrimalTerm(self.features, slopes.astype(np.float64))
        fitted, references = self.kernel.fitted_, self.data.take(self.references)
        term = DualTerm(fitted, references, np.ascontiguousarray(coefficients))
        features = fitted.features(references) if fitted.has_complete_features else None
        if features is None or features.size * coefficients.shape[1] > _MOST_SLOPES:
            return term
        return term.in_primal(features, workers.quiet)


def centre(gram: Array) -> Array:
    """Move the features' mean to the origin, in place. Returns each row's mean as it was."""
    means = gram.mean(axis=0)
    gram -= means
    gram -= (means - means.mean())[:, None]
    return means


@immutable
class FromOrigin:
    """Features less a point in their midst. Distances are the same, and lose no digits to it."""

    features: FeatureMap
    origin: Array

    @property
    def size(self) -> int:
        return self.features.size

    @property
    def least_block(self) -> int:
        return least_block(self.features)

    def __call__(self, data: Sequences) -> Array:
        return self.features(data) - self.origin


@immutable
class GivenValues:
    """A row of a precomputed matrix, as features."""

    size: int

    def __call__(self, data: Sequences) -> Array:
        return data.values


def _given_gram(X: Any) -> Sequences:
    data = as_vectors(np.asarray(X) if hasattr(X, "columns") else X)
    gram, start = data.values, ("With ", Option("kernel", "precomputed"), ", ", Parameter("X"))
    if len(data) != data.channels:
        raise ParameterError(start, f" must be a square Gram matrix, not of shape {gram.shape}")
    tolerance = _ASYMMETRY * max(gram.max(), -gram.min())
    for rows in blocks(len(gram), 256):
        for i, j in np.argwhere(np.abs(gram[rows] - gram[:, rows].T) > tolerance)[:1]:
            i += rows.start
            raise ParameterError(
                start,
                f" must be symmetric, but [{i}, {j}] is {gram[i, j]:g} and "
                f"[{j}, {i}] is {gram[j, i]:g}",
            )
    if gram.diagonal().max() <= tolerance < gram.max():
        raise ParameterError(
            start,
            " must hold similarities, but its diagonal is zero, as that of distances is. "
            "For distances D, pass -D**2 / 2, or np.exp(-D**2 / (2 * sigma**2))",
        )
    return data
