"""Averages of series, with tslearn's names, arguments and results.

A barycentre b minimises Σ w_k d(b, x_k) over the series x_k, for the squared Euclidean distance,
squared DTW or soft-DTW. The series may differ in length. Each function returns (length, channels).
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pathkern._data.inputs import as_sequence, as_sequences
from pathkern._data.layout import Layout
from pathkern._data.parameters import number, whole
from pathkern._data.sequences import Sequences
from pathkern._data.series import resampled
from pathkern._data.types import Array
from pathkern._schedule.tiles import Workers
from pathkern.kernels.alignment import averaging
from pathkern.metrics._distances import band_from

__all__ = [
    "dtw_barycenter_averaging",
    "dtw_barycenter_averaging_petitjean",
    "dtw_barycenter_averaging_subgradient",
    "euclidean_barycenter",
    "softdtw_barycenter",
]


def euclidean_barycenter(X: Any, weights: Any = None) -> Array:
    """Σ w_k x_k[i] / Σ w_k at each step i, over the series that reach it.

    >>> euclidean_barycenter([[1, 2, 3], [3, 4]]).ravel().tolist()
    [2.0, 3.0, 3.0]
    """
    data = _series(X)
    return averaging.stepwise_mean(data, _weights(weights, data))


def dtw_barycenter_averaging(
    X: Any,
    barycenter_size: int | None = None,
    init_barycenter: Any = None,
    max_iter: int = 30,
    tol: float = 1e-5,
    weights: Any = None,
    metric_params: Mapping[str, Any] | None = None,
    verbose: bool = False,
    n_init: int = 1,
    n_jobs: int | None = None,
) -> Array:
    """DBA: a local minimum of Σ w_k DTW(b, x_k)², after Petitjean, Ketterlin and Gançarski.

    Each iteration aligns every series with b, and moves each step of b to the mean of its partners.

    Parameters
    ----------
    barycenter_size : None or a whole number
        The length of b. None is that of the longest series.
    init_barycenter : None or a series
        The start, whose length overrides `barycenter_size`. None is the mean at each step.
    max_iter, tol
        It stops when the mean squared distance falls by less than `tol`.
    weights : None or one number for each series
    metric_params : None or a dictionary
        The band, as the arguments of `metrics.dtw`.
    n_init : whole number
        The start is not random, so more than one changes nothing.

    >>> peaks = [[0, 4, 0, 0], [0, 0, 2, 0]]
    >>> dtw_barycenter_averaging(peaks, init_barycenter=[0, 1, 0]).ravel().tolist()
    [0.0, 3.0, 0.0]
    """
    whole("n_init", n_init, 1)
    data = _series(X)
    return averaging.dba(
        _start(data, barycenter_size, init_barycenter)[None],
        data,
        np.zeros(len(data), np.int64),
        _weights(weights, data),
        band_from(metric_params),
        whole("max_iter", max_iter),
        number("tol", tol, least=0),
        Workers.of(n_jobs),
        _report if verbose else None,
    )[0]


def dtw_barycenter_averaging_petitjean(
    X: Any,
    barycenter_size: int | None = None,
    init_barycenter: Any = None,
    max_iter: int = 30,
    tol: float = 1e-5,
    weights: Any = None,
    metric_params: Mapping[str, Any] | None = None,
    verbose: bool = False,
    n_jobs: int | None = None,
) -> Array:
    """`dtw_barycenter_averaging`, under tslearn's other name for the same iteration."""
    return dtw_barycenter_averaging(
        X, barycenter_size, init_barycenter, max_iter, tol, weights, metric_params, verbose,
        n_jobs=n_jobs,
    )  # fmt: skip


def dtw_barycenter_averaging_subgradient(
    X: Any,
    barycenter_size: int | None = None,
    init_barycenter: Any = None,
    max_iter: int = 30,
    initial_step_size: float = 0.05,
    final_step_size: float = 0.005,
    tol: float = 1e-5,
    random_state: Any = None,
    weights: Any = None,
    metric_params: Mapping[str, Any] | None = None,
    verbose: bool = False,
) -> Array:
    """b - η ∇DTW(b, x_k)², for one series after another in random order, after Schultz and Jain.

    The step size η falls from `initial_step_size` to `final_step_size` during the first epoch. The
    result is the best b at the end of any epoch. The rest is as in `dtw_barycenter_averaging`.

    >>> dtw_barycenter_averaging_subgradient([[1, 2, 3], [1, 2, 3]]).ravel().tolist()
    [1.0, 2.0, 3.0]
    """
    from sklearn.utils import check_random_state

    data = _series(X)
    return averaging.subgradient_descent(
        _start(data, barycenter_size, init_barycenter),
        data,
        _weights(weights, data),
        band_from(metric_params),
        whole("max_iter", max_iter),
        number("tol", tol, least=0),
        number("initial_step_size", initial_step_size, least=0),
        number("final_step_size", final_step_size, least=0),
        check_random_state(random_state),
        _report if verbose else None,
    )


def softdtw_barycenter(
    X: Any,
    gamma: float = 1.0,
    weights: Any = None,
    tol: float = 1e-3,
    max_iter: int = 50,
    init: Any = None,
    n_jobs: int | None = None,
    **metric_params: Any,
) -> Array:
    """A local minimum of Σ w_k soft-DTW(b, x_k), by L-BFGS, after Cuturi and Blondel.

    It starts from `init`, or from the mean of the series stretched to the longest length.
    `metric_params` are the band, as in `metrics.soft_dtw`. At γ = 0 this is DBA.

    >>> softdtw_barycenter([[1, 2, 3], [1, 2, 2, 3]], gamma=0.1).shape
    (4, 1)
    """
    if number("gamma", gamma, least=0) == 0:
        return dtw_barycenter_averaging(
            X, None, init, max_iter, tol, weights, metric_params, n_jobs=n_jobs
        )
    data = _series(X)
    weights = _weights(weights, data)
    if init is None:
        start = averaging.stepwise_mean(resampled(data, data.longest), weights)
    else:
        start = _given_start(init, "init", data)
    return averaging.soft_barycentre(
        start,
        data,
        weights,
        float(gamma),
        band_from(metric_params),
        whole("max_iter", max_iter),
        number("tol", tol, least=0),
        Workers.of(n_jobs),
    )


def _series(X: Any) -> Sequences:
    return averaging.require_numbers(as_sequences(X))


def _weights(weights: Any, data: Sequences) -> Array:
    if weights is None:
        return np.ones(len(data))
    values = np.array(weights, dtype=np.float64)
    if values.shape != (len(data),):
        raise ValueError(
            f"weights must be one number for each of the {len(data)} series, "
            f"not of shape {values.shape}"
        )
    if not (np.isfinite(values).all() and values.min() >= 0 and values.max() > 0):
        raise ValueError("weights must be finite and at least 0, and one must be positive")
    return values


def _start(data: Sequences, size: Any, given: Any) -> Array:
    if given is not None:
        return _given_start(given, "init_barycenter", data)
    mean = Sequences.from_array(averaging.stepwise_mean(data, np.ones(len(data)))[None])
    return (mean if size is None else resampled(mean, whole("barycenter_size", size, 1))).values


def _given_start(given: Any, name: str, data: Sequences) -> Array:
    return Layout.of(data).conformed(as_sequence(given, name), name, "X").values.copy()


def _report(epoch: int, cost: float) -> None:
    print(f"DBA, epoch {epoch + 1}: mean squared distance {cost:.6g}")
