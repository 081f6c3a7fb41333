"""The three spaces in which k-means runs. Each is built once, for any number of clusters."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices
from pathkern._features.maps import FeatureMap, features_of, unit_rows
from pathkern._schedule.tiles import Workers, blocks, progress_bar
from pathkern.estimators.base import clipped_spectrum, repaired
from pathkern.estimators.predictors import DualTerm, PrimalTerm
from pathkern.estimators.solvers import linalg
from pathkern.estimators.unsupervised.centres import (
    Components,
    ExactCoordinates,
    MeanCentres,
    PointCentres,
)
from pathkern.estimators.unsupervised.lloyd import GramSpace, PointSpace, shares_of
from pathkern.estimators.unsupervised.similarities import MOST_REFERENCES, Similarities, centre

_NO_MATRIX = "Use kernel='auto', or give n_components: neither needs such a matrix"


def space_for(
    kernel: Any, data: Sequences, components: int | None, workers: Workers
) -> "WholeGram | FewFeatures | Spectrum":
    """With at least so many components or, for None, the kernel's whole feature space."""
    if components is not None:
        most = max(MOST_REFERENCES, 2 * components)
        return Spectrum.of(Similarities.of(kernel, data, workers, most), components, workers)
    similarities = Similarities.of(kernel, data, workers, len(data))
    fitted = similarities.kernel and similarities.kernel.fitted_
    features = fitted.features(data) if fitted and fitted.has_complete_features else None
    if features is not None and features.size < len(data):
        table = features_of(features, data.take(similarities.order), workers)
        return FewFeatures(similarities, similarities.order, features, table)
    return WholeGram.of(similarities, workers)


@dataclass
class _Space:
    similarities: Similarities
    order: Indices
    """The training sequences, as this space lists them."""


@dataclass
class WholeGram(_Space):
    gram: Array
    axes: Array | None
    repair: float

    @classmethod
    def of(cls, similarities: Similarities, workers: Workers) -> "WholeGram":
        is_psd = similarities.kernel is not None and similarities.kernel.is_psd
        gram = similarities.gram(workers, 2 if is_psd else 2 + linalg.EIGH_MATRICES, _NO_MATRIX)
        # Sorted by the matrix alone, so that a kernel and its precomputed matrix start alike.
        ranks = np.argsort(gram.sum(axis=1), kind="stable")
        gram, axes, mean_square = gram[np.ix_(ranks, ranks)], None, gram.diagonal().mean()
        if not (is_psd or _has_cholesky_factor(gram, workers)):
            gram, axes = clipped_spectrum(gram, workers)
        order = similarities.references[ranks]
        repair = 0.0 if axes is None else float(gram.diagonal().mean() - mean_square)
        return cls(similarities._replace(references=order), order, gram, axes, repair)

    def samples(self, components: int | None) -> GramSpace:
        return GramSpace(self.gram)

    def centres(self, labels: Indices, components: int | None, workers: Workers) -> MeanCentres:
        shares = shares_of(labels, labels.max() + 1)
        squares = np.einsum("kn,nk->k", shares, linalg.product(self.gram, shares.T))
        products = self.similarities.term(repaired(shares, self.axes).T, workers)
        return MeanCentres(products, squares, self.repair)


@dataclass
class FewFeatures(_Space):
    """Exact features that are fewer than the sequences."""

    features: FeatureMap
    table: Array

    def samples(self, components: int | None) -> PointSpace:
        return PointSpace(self.table)

    def centres(self, labels: Indices, components: int | None, workers: Workers) -> PointCentres:
        return PointCentres(ExactCoordinates(self.features), _means(self.table, labels))


@dataclass
class Spectrum(_Space):
    """The leading kernel principal components of the references, largest first.

    Each is divided by the fourth root of its eigenvalue. That is half way to equal variances, so
    that the one or two largest, which often hold size or phase, do not decide alone.
    """

    term: PrimalTerm | DualTerm
    mean: Array
    values: Array
    scores: Array

    @classmethod
    def of(cls, similarities: Similarities, count: int, workers: Workers) -> "Spectrum":
        gram = similarities.gram(workers, 1 + linalg.EIGH_MATRICES, "Ask for fewer clusters")
        data, order = similarities.data, similarities.order
        rounding = 16 * similarities.rounding * np.abs(gram).max() * np.sqrt(len(gram))
        means = centre(gram)
        values, axes = linalg.eigh(gram)
        kept = np.flatnonzero(values > rounding)[::-1][:count]
        values, axes = (values[kept], axes[:, kept]) if len(kept) else (np.ones(1), axes[:, :1] * 0)
        coefficients = (axes - axes.mean(axis=0)) * values**-0.75
        term, mean = similarities.term(coefficients, workers), means @ coefficients
        if len(gram) == len(data):
            return cls(similarities, order, term, mean, values, axes * values**0.25)
        scores, parts = np.empty((len(data), len(values))), blocks(len(data), 4096)
        with progress_bar(len(parts), workers.progress) as advance:
            for rows in parts:
                scores[rows] = term(data.take(order[rows]), workers.quiet) - mean
                advance()
        return cls(similarities, order, term, mean, values, scores)

    @property
    def principal_components(self) -> Array:
        return self.scores * self.values**0.25

    def samples(self, components: int | None) -> PointSpace:
        return PointSpace(self._points(components))

    def centres(self, labels: Indices, components: int | None, workers: Workers) -> PointCentres:
        coefficients = self.term.coefficients[:, :components].copy()
        term, mean = replace(self.term, coefficients=coefficients), self.mean[:components].copy()
        return PointCentres(Components(term, mean), _means(self._points(components), labels))

    def _points(self, components: int | None) -> Array:
        return unit_rows(self.scores[:, :components].copy())


def _means(points: Array, labels: Indices) -> Array:
    return shares_of(labels, labels.max() + 1) @ points


def _has_cholesky_factor(gram: Array, workers: Workers) -> bool:
    """Whether a matrix is PSD up to rounding, at a tenth of the cost of its eigenvalues."""
    shifted = gram.copy()
    shifted.flat[:: len(gram) + 1] += 1e-12 * np.abs(gram.diagonal()).sum()
    try:
        linalg.invert_cholesky(shifted, workers)
    except np.linalg.LinAlgError:
        return False
    return True
