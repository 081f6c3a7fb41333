"""How many clusters to try, and which number is best."""

import math
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np

from pathkern._data.parameters import is_auto, whole
from pathkern._data.types import Indices
from pathkern.estimators.unsupervised.lloyd import Partition

_MOST_CLUSTERS = 30
_SHARPNESS = 12  # a partition whose silhouette is 6% lower has half the vote


def candidates(n_clusters: Any, count: int) -> list[int]:
    """In ascending order, for so many sequences."""
    if is_auto(n_clusters):
        most = min(max(4, int(1.5 * math.sqrt(count))), _MOST_CLUSTERS, count - 1)
        return list(range(2, most + 1)) or [count]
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


def best(labelings: list[Indices], silhouettes: list[float]) -> int:
    """The partition that agrees most with all of them, as they vote by their silhouettes.

    Where one silhouette stands out, that partition wins. Where several are nearly equal, as in most
    real data, the highest is a matter of chance, and the one in their midst is the safer choice.
    """
    if len(labelings) == 1 or max(silhouettes) <= 0:
        return 0
    votes = (np.clip(silhouettes, 0, None) / max(silhouettes)) ** _SHARPNESS
    agreements = np.eye(len(labelings))
    for i, j in combinations(range(len(labelings)), 2):
        agreements[i, j] = agreements[j, i] = _adjusted_rand_index(labelings[i], labelings[j])
    return int((agreements @ votes).argmax())


def _adjusted_rand_index(a: Indices, b: Indices) -> float:
    """Hubert and Arabie's. scikit-learn's checks its input for longer than this takes."""
    sizes = map(np.bincount, (a * (b.max() + 1) + b, a, b))
    both, first, second = (size @ (size - 1.0) for size in sizes)
    chance = first * second / (len(a) * (len(a) - 1))
    return float((both - chance) / ((first + second) / 2 - chance or 1))
