"""tslearn's `metric` and `metric_params`, as one checked value; and silhouettes under it."""

from collections.abc import Collection, Mapping
from itertools import combinations
from typing import Any

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.inputs import as_sequences
from pathkern._data.parameters import choice, number, whole
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._schedule.tiles import require_room
from pathkern._sweep.specs import Band
from pathkern._sweep.steps import finite, magnitude
from pathkern.kernels.alignment.bands import band_of
from pathkern.metrics._alignment import cdist_dtw, cdist_soft_dtw, cdist_soft_dtw_normalized
from pathkern.metrics._elastic import cdist_frechet

_CONSTRAINTS = ("sakoe_chiba_radius", "itakura_max_slope", "global_constraint")
_WARPING = {"dtw": cdist_dtw, "frechet": cdist_frechet}
_SOFT = {"softdtw": cdist_soft_dtw, "softdtw_normalized": cdist_soft_dtw_normalized}
_STEPWISE = {"euclidean": 1, "sqeuclidean": 2, "cityblock": 1}  # the power of the data's unit
METRICS = (*_WARPING, *_SOFT, *_STEPWISE)


def band_from(options: Mapping[str, Any] | None, also: Collection[str] = ()) -> Band:
    """The band in `metric_params`, whose only other keys may be those in `also`."""
    if not isinstance(options, Mapping | None):
        raise ValueError(f"metric_params must be None or a dictionary, not {options!r}")
    options = options or {}
    for name in options:
        choice("a key of metric_params", name, (*_CONSTRAINTS, *also))
    return band_of(*map(options.get, _CONSTRAINTS))


@immutable
class Distance:
    name: str
    gamma: float = 1.0
    sakoe_chiba_radius: int | None = None
    itakura_max_slope: float | None = None

    @classmethod
    def of(
        cls, metric: Any, options: Any, names: Collection[str] = METRICS, divergence: bool = True
    ) -> "Distance":
        """With `divergence`, "softdtw" means the form that is 0 between equal sequences."""
        name = choice("metric", metric, names)
        if name in _STEPWISE and options:
            raise ValueError(f"metric={name!r} takes no metric_params, but got {options!r}")
        band = band_from(options, ("gamma",) * (name in _SOFT))
        return cls(
            "softdtw_normalized" if divergence and name in _SOFT else name,
            number("gamma", (options or {}).get("gamma", 1), least=0),
            band.radius if band.kind == "sakoe_chiba" else None,
            band.slope if band.kind == "itakura" else None,
        )

    @property
    def band(self) -> Band:
        return band_of(self.sakoe_chiba_radius, self.itakura_max_slope)

    def require_comparable(self, a: Sequences, length: int) -> None:
        """Distances without warping need numbers, and one length."""
        if self.name not in _STEPWISE:
            return
        if a.alphabet is not None:
            raise ValueError(f"metric={self.name!r} compares numbers: for symbols, use 'dtw'")
        if a.ragged or a.longest != length:
            other = a.lengths[a.lengths != length][0]
            raise ValueError(
                f"metric={self.name!r} needs series of one length, but has the lengths {length} "
                f"and {other}. Use metric='dtw', or pathkern.preprocessing.Resampler"
            )

    def matrix(self, a: Sequences, b: Sequences | None, **running: Any) -> Array:
        """`running` holds n_jobs, verbose or device, as the `cdist_` functions take them."""
        if self.name in _STEPWISE:
            if running.get("device", "cpu") != "cpu":
                raise ValueError(f"metric={self.name!r} has no GPU route: use device='cpu'")
            return self._without_warping(a, b or a)
        running["sakoe_chiba_radius"] = self.sakoe_chiba_radius
        running["itakura_max_slope"] = self.itakura_max_slope
        if self.name in _SOFT:
            return _SOFT[self.name](a, b, self.gamma, **running)
        return _WARPING[self.name](a, b, **running)

    def _without_warping(self, a: Sequences, b: Sequences) -> Array:
        from scipy.spatial.distance import cdist

        for side in (a, b):
            self.require_comparable(side, b.longest)
        require_room(a, b, float)
        x, y = a.values.reshape(len(a), -1), b.values.reshape(len(b), -1)
        if 1e-100 < (unit := magnitude(a, b)) < 1e100:
            return cdist(x, y, self.name)
        distances = cdist(x / unit, y / unit, self.name)
        for _ in range(_STEPWISE[self.name]):
            distances *= unit
        return finite(distances, "Scale the data down")


def silhouette_samples(
    X: Any,
    labels: Any,
    metric: Any = None,
    metric_params: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    **kwds: Any,
) -> Array:
    """(b - a) / max(a, b) for each sequence, from -1 to 1.

    Here a is its mean distance to the rest of its cluster, and b that to the nearest other cluster.
    `metric` is "dtw" (the default), another that `NeighborsSearch` takes, "precomputed", or a
    function of two sequences. `kwds` add to `metric_params`.

    >>> silhouette_samples([[0], [1], [10], [11]], [0, 0, 1, 1]).round(2).tolist()
    [0.9, 0.89, 0.89, 0.9]
    """
    from sklearn.metrics import silhouette_samples as from_matrix

    options = {**(metric_params or {}), **kwds}
    if callable(metric):
        sequences = list(as_sequences(X))
        upper = np.zeros((len(sequences), len(sequences)))
        for i, j in combinations(range(len(sequences)), 2):
            upper[i, j] = metric(sequences[i], sequences[j], **options)
        X = upper + upper.T
    elif metric != "precomputed":
        distance = Distance.of(metric or "dtw", options)
        X = distance.matrix(as_sequences(X), None, n_jobs=n_jobs, verbose=verbose).clip(0)
    return from_matrix(X, labels, metric="precomputed")


def silhouette_score(
    X: Any,
    labels: Any,
    metric: Any = None,
    sample_size: int | None = None,
    metric_params: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    random_state: Any = None,
    **kwds: Any,
) -> float:
    """The mean of `silhouette_samples`, among all the sequences or `sample_size` random ones.

    >>> round(silhouette_score([[0], [1], [10], [11]], [0, 0, 1, 1]), 2)
    0.9
    """
    if sample_size is not None:
        from sklearn.utils import check_random_state

        X, labels = (
            np.asarray(X) if metric == "precomputed" else as_sequences(X),
            np.asarray(labels),
        )
        if len(labels) != len(X):
            raise ValueError(f"X has {len(X)} sequences, but there are {len(labels)} labels")
        drawn = check_random_state(random_state).permutation(len(X))
        drawn = drawn[: whole("sample_size", sample_size, 2)]
        X = X[np.ix_(drawn, drawn)] if metric == "precomputed" else X.take(drawn)
        labels = labels[drawn]
    scores = silhouette_samples(X, labels, metric, metric_params, n_jobs, verbose, **kwds)
    return float(scores.mean())
