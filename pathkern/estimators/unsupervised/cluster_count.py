"""How many clusters to try, and which number is best."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from pathkern._data.parameters import is_auto, whole
from pathkern.estimators.unsupervised.lloyd import Partition


def candidates(n_clusters: Any, count: int) -> list[int]:
    """In ascending order, for so many sequences."""
    if is_auto(n_clusters):
        return list(range(min(2, count), min(count, max(2, min(math.isqrt(count), 20))) + 1))
    is_several = isinstance(n_clusters, Iterable) and not isinstance(n_clusters, str)
    if isinstance(n_clusters, str) or not (
        given := list(n_clusters) if is_several else [n_clusters]
    ):
        raise ValueError(
            f"n_clusters must be a whole number, several of them or 'auto', not {n_clusters!r}"
        )
    counts = sorted({whole("n_clusters", k, 1) for k in given})
    if counts[-1] > count:
        raise ValueError(f"n_clusters is {counts[-1]}, but X has only n_samples={count} sequences")
    return counts


def silhouette(partition: Partition) -> float:
    """Rousseeuw's mean silhouette, with root mean square distances to each cluster's members.

    Those follow from the distances to the centres, so no matrix of all distances is needed.
    """
    labels, (k, count) = partition.labels, partition.distances.shape
    if k == 1:
        return 0.0
    sizes = np.bincount(labels)
    to_members = (
        partition.distances + (np.bincount(labels, partition.own_distances) / sizes)[:, None]
    )
    others = sizes[labels] - 1
    within = np.sqrt(to_members[labels, np.arange(count)] * sizes[labels] / others.clip(1))
    to_members[labels, np.arange(count)] = np.inf
    between = np.sqrt(to_members.min(axis=0))
    larger = np.maximum(within, between)
    return float(np.mean((between - within) / np.where(larger > 0, larger, 1) * (others > 0)))
