"""k-means from inner products alone: greedy k-means++ starts, then Lloyd's iteration.

Several starts advance together, since on a small collection each costs mostly Python's overhead.
"""

from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import cdist

from pathkern._data.statistics import sample
from pathkern._data.types import Array, Indices
from pathkern._schedule.memory import require_memory
from pathkern._schedule.tiles import blocks
from pathkern.estimators.solvers import linalg

_BATCH_VALUES = 1 << 21  # distances from samples to centres, over the starts that run together
_MOST_TRIED = 4000  # points on which the starts are compared; the best goes on with all of them
_PIECES = 3  # for each cluster, so that small clusters get one though a large one takes several


class GramSpace:
    """Samples that are known by their Gram matrix."""

    def __init__(self, gram: Array) -> None:
        self.gram, self.squares = gram, gram.diagonal()

    def products(self, samples: Indices) -> Array:
        """Of these samples with every sample."""
        return self.gram[samples]

    def mean_products(self, shares: Array) -> Array:
        """Of weighted means of the samples, one a row, with every sample."""
        return linalg.product(self.gram, shares.T).T


class PointSpace:
    """Samples that are known by their coordinates."""

    def __init__(self, points: Array) -> None:
        self.points = points - np.median(points, axis=0)  # so that no offset costs precision
        self.squares = np.einsum("ij,ij->i", self.points, self.points)

    def products(self, samples: Indices) -> Array:
        return self.points[samples] @ self.points.T

    def mean_products(self, shares: Array) -> Array:
        return shares @ self.points @ self.points.T


Space = GramSpace | PointSpace


class Partition(NamedTuple):
    labels: Indices
    distances: Array
    """Squared, from each centre to each sample."""
    iterations: int

    @property
    def own_distances(self) -> Array:
        return self.distances[self.labels, np.arange(len(self.labels))]

    @property
    def inertia(self) -> float:
        return float(self.own_distances.sum())

    @property
    def medoids(self) -> Indices:
        """The member nearest to each centre: its squared distances to the rest sum to least."""
        members = self.labels == np.arange(len(self.distances))[:, None]
        return np.where(members, self.distances, np.inf).argmin(axis=1)

    def renumbered(self, order: Indices) -> "Partition":
        """With the clusters numbered as they first appear among the samples in this order."""
        clusters = np.argsort(np.unique(self.labels[order], return_index=True)[1])
        return Partition(
            np.argsort(clusters)[self.labels], self.distances[clusters], self.iterations
        )


def k_means(
    space: Space, k: int, starts: int, max_iter: int, rng: np.random.RandomState
) -> Partition:
    """The partition of least inertia that any start reaches. No cluster is empty."""
    count, most = len(space.squares), max(_MOST_TRIED, 4 * k)
    require_memory(4 * 8 * k * count, f"{k:,} clusters of {count:,} sequences", "Ask for fewer")
    if isinstance(space, PointSpace) and count > most:
        rows, shares = sample(count, most), np.zeros((1, k, count))
        tried = k_means(PointSpace(space.points[rows]), k, starts, max_iter, rng)
        shares[0][:, rows] = shares_of(tried.labels, k)
        return _iterate(space, _to_centres(space, shares), max_iter)
    batches = blocks(starts, _BATCH_VALUES // (count * k))
    seeds = (_to_seeds(space, k, batch.stop - batch.start, rng) for batch in batches)
    return min((_iterate(space, seed, max_iter) for seed in seeds), key=lambda p: p.inertia)


def merged_k_means(
    space: PointSpace, k: int, starts: int, max_iter: int, rng: np.random.RandomState
) -> Partition:
    """Lloyd's iteration from more clusters than k, merged by average linkage.

    That keeps a large cluster whole, where cutting it up would give less inertia.
    """
    points = space.points[sample(len(space.points), max(_MOST_TRIED, 4 * k))]
    count = min(_PIECES * k, len(points))
    pieces = k_means(PointSpace(points), count, starts, max_iter, rng).labels
    groups = cut_tree(linkage(shares_of(pieces, count) @ points, "average"), k)[:, 0]
    centres = shares_of(groups[pieces], k) @ points
    return _iterate(space, cdist(centres, space.points, "sqeuclidean")[None], max_iter)


def partition_in(space: Space, labels: Indices) -> Partition:
    """Given clusters, measured in this space."""
    return Partition(labels, _to_centres(space, shares_of(labels[None], labels.max() + 1))[0], 0)


def shares_of(labels: Indices, k: int) -> Array:
    """Each centre as a weighted mean of the samples: (..., k, samples)."""
    members = labels[..., None, :] == np.arange(k)[:, None]
    return members / members.sum(axis=-1, keepdims=True)


def _to_samples(space: Space, samples: Indices) -> Array:
    products = space.products(samples.ravel()).reshape(*samples.shape, -1)
    return np.maximum(space.squares[samples][..., None] + space.squares - 2 * products, 0)


def _to_centres(space: Space, shares: Array) -> Array:
    distances = space.mean_products(shares.reshape(-1, shares.shape[-1])).reshape(shares.shape)
    centre_squares = np.einsum("skn,skn->sk", shares, distances)
    distances *= -2
    distances += centre_squares[..., None]
    distances += space.squares
    return np.maximum(distances, 0, out=distances)


def _to_seeds(space: Space, k: int, starts: int, rng: np.random.RandomState) -> Array:
    """Squared distances, as (starts, k, samples). Each seed is the best of a few draws."""
    count, draws = len(space.squares), 2 + int(np.log(k))
    distances = np.empty((starts, k, count))
    distances[:, 0] = nearest = _to_samples(space, rng.randint(count, size=starts))
    for seed in range(1, k):
        chances = nearest.cumsum(axis=1)[:, None, :-1]
        levels = rng.random_sample((starts, draws, 1)) * nearest.sum(axis=1)[:, None, None]
        trials = _to_samples(space, (chances <= levels).sum(axis=2))
        best = np.minimum(trials, nearest[:, None]).sum(axis=2).argmin(axis=1)
        distances[:, seed] = trials[np.arange(starts), best]
        nearest = np.minimum(nearest, distances[:, seed])
    return distances


def _iterate(space: Space, distances: Array, max_iter: int) -> Partition:
    """Runs each start until its labels settle, and returns the best."""
    starts, k, count = distances.shape
    labels, iterations = np.full((starts, count), -1), np.zeros(starts, dtype=np.int64)
    moving = np.arange(starts)
    for _ in range(max_iter):
        iterations[moving] += 1
        nearest = _assigned(distances[moving])
        changed = (nearest != labels[moving]).any(axis=1)
        labels[moving], moving = nearest, moving[changed]
        if not len(moving):
            break
        distances[moving] = _to_centres(space, shares_of(labels[moving], k))
    best = np.take_along_axis(distances, labels[:, None], axis=1).sum(axis=(1, 2)).argmin()
    return Partition(labels[best], distances[best].copy(), int(iterations[best]))


def _assigned(distances: Array) -> Indices:
    """The nearest centres. One that nothing is nearest to takes the worst placed sample."""
    starts, k, count = distances.shape
    labels = distances.argmin(axis=1)
    is_empty = np.ones((starts, k), dtype=bool)
    is_empty[np.arange(starts)[:, None], labels] = False
    for start, cluster in np.argwhere(is_empty):
        row = labels[start]
        movable = np.bincount(row, minlength=k)[row] > 1
        row[np.where(movable, distances[start, row, np.arange(count)], -1).argmax()] = cluster
    return labels
