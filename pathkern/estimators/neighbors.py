"""Nearest neighbours under DTW and its relatives: to find them, to classify and to regress."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from pathkern._data.frames import require_case_order
from pathkern._data.inputs import as_sequences
from pathkern._data.layout import Layout
from pathkern._data.parameters import choice, number, whole
from pathkern._data.sequences import Sequences, in_one_alphabet, note_width
from pathkern._data.state import Storable
from pathkern._data.types import Array, Indices
from pathkern._schedule.devices import CPU, device_named
from pathkern._schedule.tiles import Workers, blocks
from pathkern.estimators.base import class_targets, real_targets
from pathkern.kernels.alignment.neighbours import dtw_neighbours, k_least
from pathkern.kernels.by_case import ScoredByCase
from pathkern.metrics._distances import Distance

_DISTANCES_AT_ONCE = 1 << 23  # 64 MB


class NeighborsSearch(Storable, BaseEstimator):
    """Finds the nearest training sequences, exactly.

    Parameters
    ----------
    n_neighbors : whole number
    metric : "dtw", "softdtw", "frechet", "euclidean", "sqeuclidean" or "cityblock"
        "softdtw" is the soft-DTW divergence. The last three need sequences of one length.
    metric_params : None or a dictionary
        The arguments of `metrics.dtw` or `metrics.soft_dtw`.
    device : "cpu" or "cuda"

    >>> NeighborsSearch().fit([[0, 1], [5, 6], [0, 0, 1]]).kneighbors()[1].ravel().tolist()
    [2, 0, 0]
    """

    def __init__(
        self,
        n_neighbors: int = 1,
        metric: str = "dtw",
        metric_params: dict[str, Any] | None = None,
        *,
        device: str = "cpu",
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.metric_params = metric_params
        self.device = device
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        return self._remember(self._checked(X))

    def _checked(self, X: Any) -> Sequences:
        distance = Distance.of(self.metric, self.metric_params)
        device_named(self.device)
        whole("n_neighbors", self.n_neighbors, 1)
        data = as_sequences(X)
        distance.require_comparable(data, data.longest)
        return data

    def _remember(self, data: Sequences) -> Self:
        self._known = data.take(slice(None))
        note_width(self, data)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_known")

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Array, Indices] | Indices:
        """The distances to the nearest training sequences, nearest first, and their indices.

        Without X, those of each training sequence, which is then not its own neighbour.
        """
        known, queries = self._operands(X)
        k = whole("n_neighbors", self.n_neighbors if n_neighbors is None else n_neighbors, 1)
        sought = k + (X is None)
        if sought > len(known):
            raise ValueError(
                f"n_neighbors is {k}, but only {len(known)} sequences were fitted"
                + ", and none is its own neighbour" * (X is None)
            )
        distance = Distance.of(self.metric, self.metric_params)
        workers = Workers.of(self.n_jobs, self.progress, self.device)
        if distance.name == "dtw" and workers.device is CPU:
            distances, indices = dtw_neighbours(queries, known, sought, distance.band, workers)
        else:  # a GPU computes every distance sooner than it could choose among them
            found = [k_least(rows, sought) for rows in self._rows(queries, known)]
            distances, indices = (np.concatenate(parts) for parts in zip(*found, strict=True))
        if X is None:  # among many equal sequences, one may not have found itself
            others = np.argsort(indices == np.arange(len(known))[:, None], 1, "stable")[:, :k]
            distances, indices = (np.take_along_axis(z, others, 1) for z in (distances, indices))
        return (distances.clip(0), indices) if return_distance else indices

    def radius_neighbors(
        self,
        X: Any = None,
        radius: float = 1.0,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> tuple[Array, Array] | Array:
        """For each sequence, its distances of at most `radius`, and those neighbours' indices.

        They come in the order of training or, with `sort_results`, nearest first.
        """
        known, queries = self._operands(X)
        radius = number("radius", radius, least=0)
        distances, indices = np.empty((2, len(queries)), object)
        for i, row in enumerate(row for rows in self._rows(queries, known) for row in rows):
            near = np.flatnonzero(row <= radius)
            near = near[near != i] if X is None else near
            indices[i] = near[np.argsort(row[near], kind="stable")] if sort_results else near
            distances[i] = row[indices[i]].clip(0)
        return (distances, indices) if return_distance else indices

    def _operands(self, X: Any) -> tuple[Sequences, Sequences]:
        check_is_fitted(self)
        if X is None:
            return self._known, self._known
        return in_one_alphabet(self._known, as_sequences(X, like=Layout.of(self._known)))

    def _rows(self, queries: Sequences, known: Sequences) -> Iterator[Array]:
        """The matrix of distances, a few rows at a time."""
        distance = Distance.of(self.metric, self.metric_params)
        running = {"device": self.device, "n_jobs": self.n_jobs, "verbose": self.progress}
        for part in blocks(len(queries), _DISTANCES_AT_ONCE // len(known)):
            yield distance.matrix(queries.take(part), known, **running)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


class _WeightedNeighbors(NeighborsSearch):
    def __init__(
        self,
        n_neighbors: int = 1,
        weights: str = "uniform",
        metric: str = "dtw",
        metric_params: dict[str, Any] | None = None,
        *,
        device: str = "cpu",
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        super().__init__(
            n_neighbors, metric, metric_params, device=device, n_jobs=n_jobs, progress=progress
        )
        self.weights = weights

    def _by_distance(self) -> bool:
        return choice("weights", self.weights, ("uniform", "distance")) == "distance"

    def _checked(self, X: Any) -> Sequences:
        self._by_distance()
        return super()._checked(X)

    def _votes(self, X: Any) -> tuple[Array, Indices]:
        """Each neighbour's weight, and its index."""
        distances, indices = self.kneighbors(X)
        votes = np.ones(indices.shape)
        if self._by_distance():  # relative to the nearest, so that nothing overflows
            np.divide(distances[:, :1], distances, out=votes, where=distances > 0)
        return votes, indices


class NeighborsClassifier(ScoredByCase, ClassifierMixin, _WeightedNeighbors):
    """A vote among the nearest training sequences. The search is exact.

    Parameters
    ----------
    weights : "uniform" or "distance"
        "distance" weighs a neighbour by 1 / distance; any at distance 0 share the whole vote.
    n_neighbors, metric, metric_params, device
        As in `NeighborsSearch`.

    >>> NeighborsClassifier().fit(["GATTACA", "CCCGG"], ["a", "b"]).predict(["GATACA"]).tolist()
    ['a']
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        require_case_order(X, y=y)
        data = self._checked(X)
        self.classes_, self._codes = class_targets(y, len(data), self)
        return self._remember(data)

    def predict_proba(self, X: Any) -> Array:
        """Each class's share of the vote."""
        votes, indices = self._votes(X)
        shares = np.zeros((len(votes), len(self.classes_)))
        np.add.at(shares, (np.arange(len(votes))[:, None], self._codes[indices]), votes)
        return shares / shares.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


class NeighborsRegressor(ScoredByCase, RegressorMixin, _WeightedNeighbors):
    """The mean target of the nearest training sequences. See `NeighborsClassifier`.

    >>> NeighborsRegressor(2).fit([[0, 1], [0, 0, 1], [5, 6]], [1, 2, 9]).predict([[0, 1, 1]])
    array([1.5])
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        require_case_order(X, y=y)
        data = self._checked(X)
        self._targets = real_targets(y, len(data), self).copy()
        return self._remember(data)

    def predict(self, X: Any) -> Array:
        votes, indices = self._votes(X)
        shares = votes / votes.sum(axis=1, keepdims=True)
        return np.einsum("nk,nk...->n...", shares, self._targets[indices])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
