"""Kernel k-means."""

import warnings
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_memory

from pathkern._data.ordering import sort_keys
from pathkern._data.parameters import is_auto, whole
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices
from pathkern.estimators.unsupervised import cluster_count, lloyd, spaces
from pathkern.estimators.unsupervised.base import UnsupervisedEstimator
from pathkern.kernels.by_case import transformed_by_case


@transformed_by_case
class KernelKMeans(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, UnsupervisedEstimator
):
    """Minimises `Σ ‖φ(x) - centre‖²`, from the best of `n_init` k-means++ starts.

    No cluster is left empty, and clusters are numbered in order of appearance.

    Parameters
    ----------
    n_clusters : a whole number, several of them, or "auto"
        Of several, such as `range(2, 9)`, each is tried on one kernel matrix and the best is kept.
        "auto" tries from 2 to 1.5 sqrt(n), and at most 30. So it never finds just one cluster.
    kernel : "auto", "precomputed", a registered name or a kernel
    n_components : "auto", None or a whole number
        With None, φ is the kernel's whole feature map. With a number, φ(x) is so many kernel
        principal components, scaled to length 1 unless one cluster dominates. They are learnt from
        at most 2,000 sequences, so time and memory grow linearly. "auto" is twice the number of
        clusters for `kernel="auto"`, and None for any other.
    n_init : "auto" or a whole number
        "auto" is 40 on components, and 10 on the whole feature map.
    memory : None, a folder or a `joblib.Memory`
        Keeps the kernel's work, for other fits on the same data with other numbers of clusters.

    Attributes
    ----------
    labels_, n_clusters_, n_iter_
    inertia_ : the sum that was minimised
    medoid_indices_ : for each cluster, the training sequence in it that is nearest to its centre
    candidates_ : dictionary of lists
        The `n_clusters`, `labels`, `inertia` and `silhouette` of each number that was tried.
    kernel_ : the fitted kernel, unless it was "precomputed"

    >>> model = KernelKMeans(2, "gak", random_state=0).fit([[0, 0], [0, 1], [5, 5], [5, 6], [5, 7]])
    >>> model.labels_.tolist(), model.medoid_indices_[1].item()
    ([0, 0, 1, 1, 1], 3)
    """

    def __init__(
        self,
        n_clusters: Any = 3,
        kernel: Any = "auto",
        random_state: Any = None,
        *,
        n_components: int | str | None = "auto",
        n_init: int | str = "auto",
        max_iter: int = 300,
        memory: Any = None,
        device: str | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.kernel = kernel
        self.random_state = random_state
        self.n_components = n_components
        self.n_init = n_init
        self.max_iter = max_iter
        self.memory = memory
        self.device = device
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        starts, max_iter = self._starts(), whole("max_iter", self.max_iter, 1)
        seed = check_random_state(self.random_state).randint(2**31)
        data, workers = self._training_data(X), self._workers
        counts = cluster_count.candidates(self.n_clusters, len(data))
        space = self._space(data, counts[-1])
        rows = np.argsort(space.order)  # from the space's order back to the user's

        def k_means(
            k: int, samples: lloyd.Space, search: Any = lloyd.k_means, starts: int = starts
        ) -> lloyd.Partition:
            rng = np.random.RandomState(seed)
            return search(samples, k, starts, max_iter, rng).renumbered(rows)

        tried = [space.clustered(partial(k_means, k), self._components_for(k)) for k in counts]
        self.candidates_: dict[str, list[Any]] = {
            "n_clusters": counts,
            "labels": [each.labels[rows] for each in tried],
            "inertia": [each.inertia for each in tried],
            "silhouette": [each.silhouette for each in tried],
        }
        index = cluster_count.best(self.candidates_["labels"], self.candidates_["silhouette"])
        best, self.n_clusters_ = tried[index], counts[index]
        self.labels_, self.medoid_indices_ = best.labels[rows], space.order[best.medoids]
        self.inertia_, self.n_iter_ = best.inertia, best.iterations
        self._centres = best.centres(workers)
        if (distinct := len(set(sort_keys(data.take(self.medoid_indices_))))) < self.n_clusters_:
            message = f"Only {distinct} of the {self.n_clusters_} clusters are distinct"
            warnings.warn(f"{message}: the rest hold copies", ConvergenceWarning, stacklevel=2)
        return self._finish_fit(space.similarities)

    def _space(self, data: Sequences, most_clusters: int) -> spaces.ClusterSpace:
        size = self._components_for(most_clusters)
        if size is not None:  # rounded up, so that other numbers of clusters find it in `memory`
            size = spaces.JUDGED_COMPONENTS * -(-size // spaces.JUDGED_COMPONENTS)
        build = check_memory(self.memory).cache(spaces.space_for, ignore=["workers"])
        return build(self.kernel, data, size, self._workers)

    def _starts(self) -> int:
        """On components a start is cheap, and with only 10 the seed moved the mean ARI by 0.016."""
        if is_auto(self.n_init):
            return 10 if self._components_for(1) is None else 40
        return whole("n_init", self.n_init, 1)

    def _components_for(self, k: int) -> Any:
        if is_auto(self.n_components):
            return 2 * k if is_auto(self.kernel) else None
        return None if self.n_components is None else whole("n_components", self.n_components, 1)

    def predict(self, X: Any) -> Indices:
        """The cluster with the nearest centre."""
        workers = self._workers.quiet
        return self._in_blocks(
            X, self._width, lambda data: self._centres.ranking(data, workers).argmin(axis=1)
        )

    def transform(self, X: Any, diagonal: Any = None) -> Array:
        """The distance from each sequence to each centre.

        With "precomputed", this needs each new sequence's kernel value with itself, as `diagonal`,
        unless that value was the same for all the training sequences.
        """
        data, workers = self._packed(X), self._workers.quiet
        squares = self._in_blocks(data, self._width, lambda d: self._centres.ranking(d, workers))
        if self._centres.lacks_diagonal:
            squares += self._diagonal_of(data, diagonal)[:, None]
        # Rounding, or a kernel that is not PSD, can leave a square negative.
        return np.sqrt(squares - np.minimum(squares.min(axis=1, keepdims=True), 0))

    def score(self, X: Any, y: Any = None, diagonal: Any = None) -> float:
        """Minus the sum of the squared distances to the nearest centres."""
        return -float(np.square(np.asarray(self.transform(X, diagonal)).min(axis=1)).sum())

    @property
    def _width(self) -> int:
        return self._centres.width if hasattr(self, "_centres") else 1

    @property
    def _n_features_out(self) -> int:
        return self.n_clusters_
