"""Kernel k-means."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils import check_random_state

from pathkern._data.parameters import whole
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices
from pathkern.estimators import base
from pathkern.estimators.predictors import DualTerm


class KernelKMeans(ClusterMixin, base.KernelEstimator):
    """k-means in a kernel's feature space, from the best of `n_init` k-means++ starts.

    `inertia_` is the sum of squared distances to the centres there. No cluster is left empty.

    >>> KernelKMeans(2, random_state=0).fit([[0, 0], [0, 1], [5, 5], [5, 6]]).labels_.tolist()
    [0, 0, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int = 3,
        kernel: Any = "gak",
        random_state: Any = None,
        *,
        n_init: int = 10,
        max_iter: int = 300,
        device: str | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.kernel = kernel
        self.random_state = random_state
        self.n_init = n_init
        self.max_iter = max_iter
        self.device = device
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        kernel, data = self._start_fit(X)
        k, rng = whole("n_clusters", self.n_clusters, 1), check_random_state(self.random_state)
        starts, max_iter = whole("n_init", self.n_init, 1), whole("max_iter", self.max_iter, 1)
        if k > len(data):
            raise ValueError(f"n_clusters is {k}, but X has only n_samples={len(data)} sequences")
        kernel = kernel.fitted_on(data, self._workers)
        gram, axes = base.psd_gram(kernel, self._workers)
        runs = (_lloyd(gram, _seeds(gram, k, rng), max_iter) for _ in range(starts))
        self.inertia_, labels, self.n_iter_ = min(runs, key=lambda run: run[0])
        _, first = np.unique(labels, return_index=True)
        self.labels_ = np.argsort(np.argsort(first))[labels]  # numbered in order of appearance
        shares = _shares(self.labels_, k)
        self._centre_squares = np.einsum("nk,nk->k", shares, gram @ shares)
        self._products = DualTerm(kernel.fitted_, data, base.repaired(shares.T, axes).T)
        self.kernel_, self._form = kernel, kernel.input_form_
        return self

    def predict(self, X: Any) -> Indices:
        """The cluster with the nearest centre."""

        def nearest(data: Sequences) -> Array:
            products = self._products(data, self._workers.quiet)
            return (self._centre_squares - 2 * products).argmin(axis=1)

        return self._in_blocks(X, len(getattr(self, "labels_", ())), nearest)


def _shares(labels: Indices, k: int) -> Array:
    """Each centre as a mean of the samples."""
    members = np.equal.outer(labels, np.arange(k))
    return members / members.sum(axis=0)


def _to_samples(gram: Array, samples: Any) -> Array:
    return (gram.diagonal()[samples, None] + gram.diagonal() - 2 * gram[samples]).clip(0)


def _seeds(gram: Array, k: int, rng: np.random.RandomState) -> Array:
    """Greedy k-means++. Returns the squared distances from each sample to the seeds."""
    rows = [_to_samples(gram, [rng.randint(len(gram))])[0]]
    nearest = rows[0]
    for _ in range(k - 1):
        chances = nearest / nearest.sum() if nearest.any() else None
        trials = _to_samples(gram, rng.choice(len(gram), 2 + int(np.log(k)), p=chances))
        rows.append(trials[np.minimum(trials, nearest).sum(axis=1).argmin()])
        nearest = np.minimum(nearest, rows[-1])
    return np.transpose(rows)


def _lloyd(gram: Array, squares: Array, max_iter: int) -> tuple[float, Indices, int]:
    (n, k), labels, iterations = squares.shape, np.empty(0, np.int64), 0
    while iterations < max_iter:
        iterations, previous, labels = iterations + 1, labels, squares.argmin(axis=1)
        for empty in np.setdiff1d(np.arange(k), labels):  # it takes the worst placed of the others
            movable = np.bincount(labels, minlength=k)[labels] > 1
            labels[np.where(movable, squares[np.arange(n), labels], -1).argmax()] = empty
        if np.array_equal(labels, previous):
            break
        shares = _shares(labels, k)
        products = gram @ shares
        squares = gram.diagonal()[:, None] - 2 * products + np.einsum("nk,nk->k", shares, products)
        squares = squares.clip(0)
    return float(squares[np.arange(n), labels].sum()), labels, iterations
