"""The Gram matrix that an unsupervised method learns from, whatever `kernel` is."""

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
from pathkern._schedule.memory import require_memory
from pathkern._schedule.tiles import Workers, blocks
from pathkern.estimators.predictors import DualTerm, PrimalTerm
from pathkern.estimators.unsupervised.kernel import unsupervised_kernel
from pathkern.kernels import Kernel
from pathkern.kernels.input_form import InputForm
from pathkern.kernels.registry import as_kernel

MOST_REFERENCES = 2000  # their eigenvectors take a second or two; more barely move the leading few
_ASYMMETRY = 1e-4  # relative to the largest value: more than float32 or printing could leave


def is_precomputed(kernel: object) -> bool:
    return isinstance(kernel, str) and kernel == "precomputed"


def packed_for(kernel: Any, X: Any) -> Sequences:
    """X as this `kernel` takes it. A precomputed matrix becomes a table of its rows."""
    if is_precomputed(kernel):
        return _given_gram(X)
    return as_sequences(X) if is_auto(kernel) else as_kernel(kernel).pack(X)


class Similarities(NamedTuple):
    """Kernel values among the references, which are all or some of the training sequences."""

    data: Sequences
    order: Indices
    """Of all the training sequences, the same however they were listed."""
    references: Indices
    """Their indices in `data`, in that order."""
    kernel: Kernel | None
    """Fitted; None if the values were given."""

    @classmethod
    def of(
        cls, kernel: Any, data: Sequences, workers: Workers, most: int = MOST_REFERENCES
    ) -> "Similarities":
        """With at most so many references."""
        if is_precomputed(kernel):
            order = np.argsort(data.values.sum(axis=1), kind="stable")
            return cls(data, order, order[sample(len(data), most)], None)
        order = canonical_order(data)
        references = order[sample(len(data), most)]
        if not is_auto(kernel):
            return cls(data, order, references, as_kernel(kernel).fitted_on(data, workers))
        fitted = unsupervised_kernel(data.take(references), workers)
        shown = data.take(np.sort(references)) if len(references) < len(data) else data
        form = replace(fitted.input_form_, layout=Layout.of(data))
        return cls(data, order, references, fitted.showing(fitted.fitted_, form, shown))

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
        gram = self.kernel.fitted_.matrix(self.data.take(self.references), None, workers)
        return gram.astype(np.float64, copy=False)

    def term(self, coefficients: Array, workers: Workers) -> PrimalTerm | DualTerm:
        """The function x -> Σ coefficient × kernel(x, reference)."""
        if self.kernel is None:
            spread = np.zeros((len(self.data), coefficients.shape[1]))
            spread[self.references] = coefficients
            return PrimalTerm(GivenValues(len(self.data)), spread)
        fitted, references = self.kernel.fitted_, self.data.take(self.references)
        term = DualTerm(fitted, references, np.ascontiguousarray(coefficients))
        features = fitted.features(references) if fitted.has_complete_features else None
        return term if features is None else term.in_primal(features, workers.quiet)


def centre(gram: Array) -> Array:
    """Move the features' mean to the origin, in place. Returns each row's mean as it was."""
    means = gram.mean(axis=0)
    gram -= means
    gram -= (means - means.mean())[:, None]
    return means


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
