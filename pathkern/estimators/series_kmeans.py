"""k-means whose centres are series, with tslearn's arguments and results."""

import math
import warnings
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.cluster import kmeans_plusplus
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from pathkern._data.inputs import as_sequences
from pathkern._data.layout import Layout
from pathkern._data.parameters import choice, flag, number, whole
from pathkern._data.sequences import Sequences, note_width
from pathkern._data.series import resampled
from pathkern._data.state import Storable
from pathkern._data.statistics import wild_sequences
from pathkern._data.types import Array, Indices
from pathkern._schedule.tiles import Workers
from pathkern._sweep.steps import magnitude
from pathkern.kernels.alignment import averaging
from pathkern.kernels.by_case import transformed_by_case
from pathkern.metrics._distances import Distance

# As in tslearn, so that a seed gives the same clusters.
_LEAST_ATTEMPTS = 10
_DBA_ITERATIONS, _DBA_TOLERANCE, _SOFT_TOLERANCE = 30, 1e-5, 1e-3


class _Clustering(NamedTuple):
    centres: Array
    labels: Indices
    inertia: float
    iterations: int = 0


@transformed_by_case
class TimeSeriesKMeans(
    Storable, ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator
):
    """Minimises Σ d(x, its centre), by moving each centre to the barycentre of its series.

    A rare series with values far beyond all the others' gets a label, but moves no centre.

    Parameters
    ----------
    n_clusters, max_iter, n_init : whole numbers
        The start with the least `inertia_` is kept.
    tol : number
        It stops when `inertia_` changes by less.
    metric : "euclidean", "dtw" or "softdtw"
        The last two take series of unequal length. "softdtw" is not the divergence here.
    max_iter_barycenter : whole number
        Of L-BFGS, under "softdtw". DBA takes at most 30 iterations.
    metric_params : None or a dictionary
        The arguments of `metrics.dtw` or `metrics.soft_dtw`.
    dtw_inertia : bool
        Measure `inertia_` by DTW, whatever the metric.
    init : "k-means++", "random", or one series for each cluster

    Attributes
    ----------
    cluster_centers_ : (n_clusters, length, channels)
        As long as the longest series, or the longest in `init`.
    inertia_ : number
        The mean, over the series, of the squared distance to their centres.

    >>> X = [[0, 1, 0, 0], [0, 0, 1], [5, 6, 5], [5, 5, 6, 5]]
    >>> TimeSeriesKMeans(2, metric="dtw", random_state=0).fit(X).labels_.tolist()
    [0, 0, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int = 3,
        max_iter: int = 50,
        tol: float = 1e-6,
        n_init: int = 1,
        metric: str = "euclidean",
        max_iter_barycenter: int = 100,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        dtw_inertia: bool = False,
        verbose: int = 0,
        random_state: Any = None,
        init: Any = "k-means++",
    ) -> None:
        self.n_clusters = n_clusters
        self.max_iter = max_iter
        self.tol = tol
        self.n_init = n_init
        self.metric = metric
        self.max_iter_barycenter = max_iter_barycenter
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.dtw_inertia = dtw_inertia
        self.verbose = verbose
        self.random_state = random_state
        self.init = init

    def fit(self, X: Any, y: Any = None) -> Self:
        names = ("euclidean", "dtw", "softdtw")
        distance = Distance.of(self.metric, self.metric_params, names, divergence=False)
        k, starts = whole("n_clusters", self.n_clusters, 1), whole("n_init", self.n_init, 1)
        data, rng = (
            averaging.require_numbers(as_sequences(X)),
            check_random_state(self.random_state),
        )
        distance.require_comparable(data, data.longest)
        if k > len(data):
            raise ValueError(f"n_clusters is {k}, but X has only n_samples={len(data)} sequences")
        wild = wild_sequences(data)  # a fill value would otherwise take a cluster for itself
        lloyd = _Lloyd(
            data.take(np.flatnonzero(~wild)) if k <= len(data) - wild.sum() < len(data) else data,
            distance,
            whole("max_iter", self.max_iter),
            number("tol", self.tol, least=0),
            whole("max_iter_barycenter", self.max_iter_barycenter),
            Distance("dtw") if flag("dtw_inertia", self.dtw_inertia) else distance,
            Workers.of(self.n_jobs),
            bool(self.verbose),
        )
        runs: list[_Clustering] = []
        for _ in range(max(starts, _LEAST_ATTEMPTS)):  # a start that empties a cluster is dropped
            run = lloyd.run(self._first_centres(lloyd, k, rng), refill=False)
            runs += [] if run is None else [run]
            if len(runs) == starts:
                break
        best = min(runs, key=lambda run: run.inertia, default=None)
        best = best or lloyd.run(self._first_centres(lloyd, k, rng), refill=True)
        assert best is not None
        if lloyd.data is not data:
            best = lloyd._replace(data=data).assigned(best.centres, best.iterations)
        if (found := len(np.unique(best.labels))) < k:
            message = f"Only {found} of the n_clusters={k} clusters are distinct under this metric"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.cluster_centers_, self.labels_, self.inertia_, self.n_iter_ = best
        self._distance, self._layout = distance, Layout.of(data)
        note_width(self, data)
        return self

    def _first_centres(self, lloyd: "_Lloyd", k: int, rng: np.random.RandomState) -> Array:
        data, length = lloyd.data, lloyd.data.longest
        if not isinstance(self.init, str):
            centres = as_sequences(self.init, "init", like=Layout.of(data))
            if len(centres) != k:
                raise ValueError(f"init holds {len(centres)} series, but n_clusters is {k}")
            length = centres.longest
        elif choice("init", self.init, ("k-means++", "random")) == "random":
            centres = data.take(rng.choice(len(data), k, replace=False))
        else:
            centres = data.take(lloyd.seeds(k, rng))
        return resampled(centres, length).values.reshape(k, length, -1).copy()

    def transform(self, X: Any) -> Array:
        """The distance from each series to each centre."""
        return self._distances(X)

    def predict(self, X: Any) -> Indices:
        """The cluster with the nearest centre."""
        return self._distances(X).argmin(axis=1)

    def _distances(self, X: Any) -> Array:
        check_is_fitted(self)
        data = as_sequences(X, like=self._layout)
        centres = Sequences.from_array(np.ascontiguousarray(self.cluster_centers_, np.float64))
        return self._distance.matrix(data, centres, n_jobs=self.n_jobs)

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


class _Lloyd(NamedTuple):
    """Lloyd's iteration on one collection."""

    data: Sequences
    distance: Distance
    max_iter: int
    tol: float
    max_iter_barycenter: int
    inertia_distance: Distance
    workers: Workers
    verbose: bool

    def seeds(self, k: int, rng: np.random.RandomState) -> Indices:
        """Greedy k-means++: of a few series drawn by squared distance, the one that helps most."""
        data = self.data
        if self.distance.name == "euclidean":
            table = data.values.reshape(len(data), -1)
            return kmeans_plusplus((table - table[0]) / magnitude(data), k, random_state=rng)[1]
        seeds = [rng.randint(len(data))]
        nearest = np.abs(self._to(data.take(np.array(seeds)), self.distance)[:, 0])
        unit = nearest.max() or 1.0  # so that the squares stay in range
        squares = np.square(nearest / unit)
        while len(seeds) < k:
            draws = rng.random_sample(2 + int(math.log(k))) * squares.sum()
            trials = np.searchsorted(squares.cumsum(), draws).clip(max=len(data) - 1)
            distances = self._to(data.take(trials), self.distance)
            outcomes = np.minimum(squares, np.square(distances.T / unit))
            best = outcomes.sum(axis=1).argmin()
            seeds.append(trials[best])
            squares = outcomes[best]
        return np.array(seeds)

    def run(self, centres: Array, refill: bool) -> _Clustering | None:
        """None if a cluster becomes empty, unless it may `refill` that."""
        state = self.assigned(centres)
        for iteration in range(1, self.max_iter + 1):
            if not (refill or self._has_every_cluster(state)):
                break
            before, state = state, self.assigned(self._moved(self._refilled(state)), iteration)
            if self.verbose:
                print(f"k-means, iteration {iteration}: inertia {state.inertia:.6g}")
            if abs(before.inertia - state.inertia) < self.tol:
                break
        return state if refill or self._has_every_cluster(state) else None

    def _to(self, centres: Sequences, distance: Distance) -> Array:
        return distance.matrix(self.data, centres, n_jobs=self.workers.threads)

    def assigned(self, centres: Array, iterations: int = 0) -> _Clustering:
        distances = self._to(Sequences.from_array(centres), self.distance)
        labels = distances.argmin(axis=1)
        if self.inertia_distance.name != self.distance.name:
            distances = self._to(Sequences.from_array(centres), self.inertia_distance)
        with np.errstate(over="ignore"):
            inertia = np.square(distances[np.arange(len(labels)), labels]).mean()
        return _Clustering(centres, labels, float(inertia), iterations)

    @staticmethod
    def _has_every_cluster(state: _Clustering) -> bool:
        return bool(np.bincount(state.labels, minlength=len(state.centres)).all())

    def _refilled(self, state: _Clustering) -> _Clustering:
        """Each empty cluster takes the series farthest from its centre, unless that is alone."""
        if self._has_every_cluster(state):
            return state
        centres, labels = state.centres.copy(), state.labels.copy()
        distances = self._to(Sequences.from_array(centres), self.distance).min(axis=1)
        for empty in np.setdiff1d(np.arange(len(centres)), labels):
            farthest = np.where(np.bincount(labels)[labels] > 1, distances, -np.inf).argmax()
            labels[farthest] = empty
            centres[empty] = resampled(
                self.data.take(np.array([farthest])), centres.shape[1]
            ).values
        return state._replace(centres=centres, labels=labels)

    def _moved(self, state: _Clustering) -> Array:
        data, distance, ones = self.data, self.distance, np.ones(len(self.data))
        if distance.name == "dtw" or distance.gamma == 0:
            limits = _DBA_ITERATIONS, _DBA_TOLERANCE
            if distance.name == "softdtw":
                limits = self.max_iter_barycenter, _SOFT_TOLERANCE
            return averaging.dba(
                state.centres, data, state.labels, ones, distance.band, *limits, self.workers
            )
        centres = np.empty_like(state.centres)
        for cluster, centre in enumerate(state.centres):
            members = data.take(np.flatnonzero(state.labels == cluster))
            if distance.name == "euclidean":
                centres[cluster] = members.values.reshape(len(members), *centre.shape).mean(axis=0)
            else:
                centres[cluster] = averaging.soft_barycentre(
                    centre, members, ones[: len(members)], distance.gamma, distance.band,
                    self.max_iter_barycenter, _SOFT_TOLERANCE, self.workers,
                )  # fmt: skip
        return centres
