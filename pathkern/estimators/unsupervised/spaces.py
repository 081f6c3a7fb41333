"""The three spaces in which k-means runs. Each is built once, for any number of clusters."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices
from pathkern._features.maps import FeatureMap, unit_rows
from pathkern._schedule.tiles import Workers, blocks, progress_bar
from pathkern.estimators.base import clipped_spectrum, repaired
from pathkern.estimators.predictors import DualTerm, PrimalTerm
from pathkern.estimators.solvers import linalg
from pathkern.estimators.unsupervised import lloyd
from pathkern.estimators.unsupervised.centres import (
    Components,
    ExactCoordinates,
    MeanCentres,
    PointCentres,
)
from pathkern.estimators.unsupervised.cluster_count import silhouette
from pathkern.estimators.unsupervised.lloyd import (
    GramSpace,
    Partition,
    PointSpace,
    Space,
    partition_in,
    shares_of,
)
from pathkern.estimators.unsupervised.similarities import MOST_REFERENCES, Similarities, centre

JUDGED_COMPONENTS = 64
"""Any partition looks crisp in the few components that it was fitted to, so it is also judged in
this many."""
_CLEAR_GAIN = 0.05  # in silhouette; on real sets, a smaller one is no sign of better clusters
_RIVAL_SEARCHES = lloyd.k_means, lloyd.merged_k_means
_RIVAL_STARTS = 3  # clusters that part so clearly are easy to find
_LEAST_MEMBERS = 3  # of a cluster; fewer are outliers, which always part clearly
_LEAST_SHARE = 0.005  # of the sequences, likewise
_NO_MATRIX = "Use kernel='auto', or give n_components: neither needs such a matrix"


def space_for(
    kernel: Any, data: Sequences, components: int | None, workers: Workers
) -> "ClusterSpace":
    """With at least so many components or, for None, the kernel's whole feature space."""
    if components is not None:
        most = max(MOST_REFERENCES, 2 * components)
        return Spectrum.of(Similarities.of(kernel, data, workers, most), components, workers)
    similarities = Similarities.of(kernel, data, workers, len(data))
    features, table = similarities.features, similarities.table
    if features is not None and table is not None and features.size < len(data):
        return FewFeatures(similarities, similarities.order, features, table.astype(np.float64))
    return WholeGram.of(similarities, workers)


class Clustering(NamedTuple):
    """In the order of its space."""

    labels: Indices
    medoids: Indices
    inertia: float
    iterations: int
    silhouette: float
    centres: Callable[[Workers], MeanCentres | PointCentres]

    @classmethod
    def of(cls, found: Partition, centres: Callable[..., Any], *others: Space) -> "Clustering":
        """Its silhouette is the geometric mean of those in its own space and any `others`."""
        judged = [found, *(partition_in(space, found.labels) for space in others)]
        merit = np.prod([max(silhouette(each), 0) for each in judged]) ** (1 / len(judged))
        centres = partial(centres, found.labels)
        return cls(
            found.labels, found.medoids, found.inertia, found.iterations, float(merit), centres
        )


KMeans = Callable[..., Partition]
"""From a space and, optionally, the search to run in it and its number of starts."""


@dataclass
class _Space:
    similarities: Similarities
    order: Indices
    """The training sequences, as this space lists them."""


@dataclass
class WholeGram(_Space):
    ranks: Indices
    """The references, likewise."""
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
        repair = 0.0 if axes is None else float(gram.diagonal().mean() - mean_square)
        return cls(similarities, similarities.order[ranks], ranks, gram, axes, repair)

    def clustered(self, k_means: KMeans, components: Any) -> Clustering:
        return Clustering.of(k_means(GramSpace(self.gram)), self._centres)

    def _centres(self, labels: Indices, workers: Workers) -> MeanCentres:
        shares = shares_of(labels, labels.max() + 1)
        squares = np.einsum("kn,nk->k", shares, linalg.product(self.gram, shares.T))
        products = self.similarities.term(
            repaired(shares, self.axes).T[np.argsort(self.ranks)], workers
        )
        return MeanCentres(products, squares, self.repair)


@dataclass
class FewFeatures(_Space):
    """Exact features that are fewer than the sequences."""

    features: FeatureMap
    table: Array

    def clustered(self, k_means: KMeans, components: Any) -> Clustering:
        return Clustering.of(k_means(PointSpace(self.table)), self._centres)

    def _centres(self, labels: Indices, workers: Workers) -> PointCentres:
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
        similarities = similarities._replace(table=None)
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

    def clustered(self, k_means: KMeans, components: int) -> Clustering:
        """By direction from the mean, unless the points themselves part far more clearly.

        Directions give better clusters on most data. But a cluster that holds most of the sequences
        surrounds the mean, and they would cut it up.
        """
        found = k_means(PointSpace(self._points(components, as_directions=True)))
        wide = PointSpace(self._points(JUDGED_COMPONENTS, as_directions=True))
        plain = self._clearer_than(found, k_means, components, wide)
        centres = partial(self._centres, components, plain is None)
        if plain is None:
            return Clustering.of(found, centres, wide)
        return Clustering.of(plain, centres, PointSpace(self._points(JUDGED_COMPONENTS, False)))

    def _clearer_than(
        self, found: Partition, k_means: KMeans, components: int, wide: Space
    ) -> Partition | None:
        """A partition of the points that is far clearer among them, and no less so in `wide`."""
        least = max(_LEAST_MEMBERS, _LEAST_SHARE * len(self.scores))
        if not 2 <= len(found.distances) <= len(self.scores) / least:
            return None
        points = PointSpace(self._points(components, as_directions=False))
        rivals = [
            rival
            for rival in (k_means(points, search, _RIVAL_STARTS) for search in _RIVAL_SEARCHES)
            if np.bincount(rival.labels).min() >= least
            and silhouette(rival) > silhouette(partition_in(points, found.labels)) + _CLEAR_GAIN
            and silhouette(partition_in(wide, rival.labels))
            >= silhouette(partition_in(wide, found.labels))
        ]
        return max(rivals, key=silhouette, default=None)

    def _centres(
        self, count: int, as_directions: bool, labels: Indices, workers: Workers
    ) -> PointCentres:
        term = replace(self.term, coefficients=self.term.coefficients[:, :count].copy())
        components = Components(term, self.mean[:count].copy(), as_directions)
        return PointCentres(components, _means(self._points(count, as_directions), labels))

    def _points(self, count: int, as_directions: bool) -> Array:
        points = self.scores[:, :count].copy()
        return unit_rows(points) if as_directions else points


ClusterSpace = WholeGram | FewFeatures | Spectrum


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
