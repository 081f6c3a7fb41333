"""Nearest-neighbour classification under DTW or the soft-DTW divergence."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from pathkern import metrics
from pathkern._data.inputs import as_sequences
from pathkern._data.parameters import choice, number, whole
from pathkern._data.sequences import in_one_alphabet, note_width, require_alike
from pathkern._data.types import Array, Indices
from pathkern._schedule.devices import CPU, device_named
from pathkern._schedule.tiles import Workers, blocks
from pathkern._sweep.specs import Band
from pathkern.estimators.base import class_targets
from pathkern.kernels.alignment.neighbours import dtw_neighbours, k_least
from pathkern.kernels.alignment.recurrences import band_of

_CONSTRAINTS = ("sakoe_chiba_radius", "itakura_max_slope", "global_constraint")


class NeighborsClassifier(ClassifierMixin, BaseEstimator):
    """A vote among the nearest training sequences. The search is exact.

    Parameters
    ----------
    n_neighbors : whole number
    weights : "uniform" or "distance"
        "distance" weighs a neighbour by 1 / distance; any at distance 0 share the whole vote.
    metric : "dtw" or "softdtw"
        The second is the soft-DTW divergence.
    metric_params : None or a dictionary
        The arguments of `metrics.dtw` or `metrics.soft_dtw`.
    device : "cpu" or "cuda"

    >>> NeighborsClassifier().fit(["GATTACA", "CCCGG"], ["a", "b"]).predict(["GATACA"]).tolist()
    ['a']
    """

    device = "cpu"  # of a model that was pickled without one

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
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.metric = metric
        self.metric_params = metric_params
        self.device = device
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any) -> Self:
        self._band()
        device_named(self.device)
        whole("n_neighbors", self.n_neighbors, 1)
        choice("weights", self.weights, ("uniform", "distance"))
        data = as_sequences(X)
        self.classes_, self._codes = class_targets(y, len(data), self)
        self._known = data.take(slice(None))
        note_width(self, data)
        return self

    def _band(self) -> Band:
        soft = choice("metric", self.metric, ("dtw", "softdtw")) == "softdtw"
        options = self.metric_params or {}
        for name in options:
            choice("a key of metric_params", name, (*_CONSTRAINTS, "gamma")[: 3 + soft])
        number("gamma", options.get("gamma", 1), least=0)
        return band_of(*map(options.get, _CONSTRAINTS))

    def kneighbors(
        self, X: Any, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Array, Indices] | Indices:
        """The distances to the nearest training sequences, nearest first, and their indices."""
        check_is_fitted(self)
        k = whole("n_neighbors", self.n_neighbors if n_neighbors is None else n_neighbors, 1)
        if k > len(self._known):
            raise ValueError(
                f"n_neighbors is {k}, but only {len(self._known)} sequences were fitted"
            )
        queries, workers = as_sequences(X), Workers.of(self.n_jobs, self.progress, self.device)
        require_alike(queries, self._known, "X", "the fitted data")
        known, queries = in_one_alphabet(self._known, queries)
        if self.metric == "dtw" and workers.device is CPU:
            distances, indices = dtw_neighbours(queries, known, k, self._band(), workers)
        else:  # a GPU computes every distance sooner than it could choose among them
            matrix = (
                metrics.cdist_dtw if self.metric == "dtw" else metrics.cdist_soft_dtw_normalized
            )
            options = {
                "device": self.device,
                "n_jobs": self.n_jobs,
                "verbose": self.progress,
                **(self.metric_params or {}),
            }
            found = [
                k_least(matrix(queries.take(part), known, **options), k)
                for part in blocks(len(queries), (1 << 23) // len(known))
            ]
            distances, indices = (np.concatenate(parts) for parts in zip(*found, strict=True))
        return (distances.clip(0), indices) if return_distance else indices

    def predict_proba(self, X: Any) -> Array:
        """Each class's share of the vote."""
        distances, indices = self.kneighbors(X)
        votes = np.ones(indices.shape)
        if self.weights == "distance":  # relative to the nearest, so that nothing overflows
            np.divide(distances[:, :1], distances, out=votes, where=distances > 0)
        shares = np.zeros((len(votes), len(self.classes_)))
        np.add.at(shares, (np.arange(len(votes))[:, None], self._codes[indices]), votes)
        return shares / shares.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags
