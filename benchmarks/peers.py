"""Other libraries' matrices, timed on as many sequences as they can manage in a moment."""

from collections.abc import Callable
from functools import partial
from typing import Any

import common

import aeon.distances
import numpy as np
import tsdistances
import tslearn.metrics
from dtaidistance import dtw, dtw_ndim

Matrix = Callable[[Any], Any]
"""From a list of (length, channels) arrays to their symmetric matrix."""


def _channels_first(X: Any) -> list[Any]:
    return [np.ascontiguousarray(s.T) for s in X]


def _dtaidistance(X: Any, **options: Any) -> Any:
    if X[0].shape[1] > 1:
        return dtw_ndim.distance_matrix_fast(list(X), parallel=False, **options)
    return dtw.distance_matrix_fast([s[:, 0].copy() for s in X], parallel=False, **options)


def dtaidistance_band(radius: int) -> Matrix:
    return partial(_dtaidistance, window=radius + 1)


def aeon_soft_dtw(X: Any) -> Any:
    """It drops the sign, and leaves the diagonal at 0."""
    return aeon.distances.soft_dtw_pairwise_distance(_channels_first(X))


def lcss_peers(eps: float) -> dict[str, Matrix]:
    def in_tslearn(X: Any) -> Any:  # which has no function for the matrix
        values = np.eye(len(X))
        for i, j in zip(*np.triu_indices(len(X), 1), strict=True):
            values[i, j] = values[j, i] = tslearn.metrics.lcss(X[i], X[j], eps)
        return values

    def in_aeon(X: Any) -> Any:
        return 1 - aeon.distances.lcss_pairwise_distance(_channels_first(X), epsilon=eps)

    return {"tslearn": in_tslearn, "aeon": in_aeon}


def dtw_peers(X: Any) -> dict[str, Matrix]:
    peers: dict[str, Matrix] = {
        "tslearn": tslearn.metrics.cdist_dtw,
        "aeon": lambda X: np.sqrt(aeon.distances.dtw_pairwise_distance(_channels_first(X))),
        "dtaidistance": _dtaidistance,
    }
    if X[0].shape[1] == 1 and len({len(s) for s in X}) == 1:
        peers["tsdistances"] = lambda X: np.sqrt(
            tsdistances.dtw_distance(np.hstack(X).T.copy(), par=False)
        )
    return peers


def cells(X: Any, diagonal: bool) -> float:
    """Of the pairs in the upper half of the matrix."""
    lengths = np.array([len(s) for s in X], dtype=float)
    return (lengths.sum() ** 2 + (1 if diagonal else -1) * (lengths**2).sum()) / 2


def seconds(
    peer: Matrix,
    X: Any,
    ours: Any = None,
    diagonal: bool = True,
    budget: float = 2e7,
    patience: float = 0.3,
) -> float:
    """The peer's time on the first few sequences, scaled up by the cells. It checks `ours`.

    Those sequences make about `budget` cells, and are timed for `patience` seconds.
    """
    count = next(
        (n for n in range(2, len(X)) if cells(X[:n], diagonal) > budget or n == 60), len(X)
    )
    peer([s[:5].copy() for s in X[:2]])  # compiles
    is_small = cells(X[:count], diagonal) < 4 * budget
    timer = partial(common.timed, seconds=patience) if is_small else common.once
    elapsed, theirs = timer(lambda: peer(list(X[:count])))
    if ours is not None:
        np.testing.assert_allclose(ours[:count, :count], theirs, rtol=1e-9, atol=1e-9)
    return elapsed * cells(X, diagonal) / cells(X[:count], diagonal)
