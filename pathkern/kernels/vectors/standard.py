"""The usual kernels on vectors."""

from typing import Any

import numpy as np

from pathkern._data.parameters import bandwidth, is_auto, number, polynomial_order
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._features.maps import FeatureMap
from pathkern._sweep.specs import Ground
from pathkern._sweep.steps import Steps, centre, distance_steps, finite, gap_steps
from pathkern.kernels.bandwidths import median_distance
from pathkern.kernels.step import VectorKernel
from pathkern.kernels.vectors.features import (
    MOST_FEATURES,
    Coordinates,
    GaussianFeatures,
    Monomials,
)


class _BandwidthKernel(VectorKernel):
    is_psd = True
    _norm = 2

    def __init__(
        self, sigma: Any = "auto", *, n_jobs: int | None = None, progress: bool = False
    ) -> None:
        self.sigma = sigma
        self.n_jobs = n_jobs
        self.progress = progress

    def _learn(self, data: Sequences, per_channel: bool = False) -> None:
        auto = is_auto(self.sigma)
        self.sigma_ = median_distance(data, per_channel, self._norm) if auto else self._sigma(data)

    def _learn_steps(self, data: Sequences) -> None:
        self._learn(data, per_channel=True)

    def _sigma(self, data: Sequences) -> float | Array:
        return bandwidth(self._resolved("sigma"), data.channels)


class GaussianKernel(_BandwidthKernel):
    """exp(-‖x - z‖² / 2σ²).

    `sigma` is one number or one for each feature. "auto" is the median distance between rows;
    as a ground kernel, it gives each channel its share of that, so that units do not matter.

    >>> round(GaussianKernel(sigma=1).pair([0, 0], [1, 1]), 4)
    0.3679
    """

    _in_unit_interval = True

    def _steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        return distance_steps("gaussian", a, b, self._sigma(a), dtype)

    def _step_features(self, data: Sequences, lasting: bool) -> FeatureMap | None:
        return GaussianFeatures.over(data, self._sigma(data), lasting)


class LaplacianKernel(_BandwidthKernel):
    """exp(-‖x - z‖₁ / σ), with `sigma` as for `GaussianKernel`, in that norm."""

    _in_unit_interval = True
    _norm = 1

    def _steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        return gap_steps(Ground("laplacian", a.channels, rate=1), a, b, self._sigma(a))


class WaveletKernel(_BandwidthKernel):
    """Π_k cos(1.75 (x_k - z_k) / σ) exp(-(x_k - z_k)² / 2σ²), with `sigma` as for the Gaussian."""

    def _steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        steps = gap_steps(Ground("wavelet", a.channels, rate=0.5), a, b, self._sigma(a))
        middle = centre(steps.x)

        def embed(x: Array) -> Array:
            with np.errstate(over="ignore"):
                phases = finite((x - middle) * 1.75 * steps.ground.scales)
            return np.hstack([x, np.cos(phases), np.sin(phases)])

        return steps._replace(x=embed(steps.x), y=embed(steps.y))


class LinearKernel(VectorKernel):
    """<x, z>."""

    is_psd = True

    def __init__(self, *, n_jobs: int | None = None, progress: bool = False) -> None:
        self.n_jobs = n_jobs
        self.progress = progress

    def _steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        return Steps(Ground("polynomial", a.channels, order=1), a.values, b.values)

    def _cost_steps(self, a: Sequences, b: Sequences, dtype: Any) -> Steps:
        return distance_steps("squared_distance", a, b, 1.0, dtype)  # the same, without cancelling

    def _step_features(self, data: Sequences, lasting: bool) -> FeatureMap:
        return Coordinates(data.channels)


class PolynomialKernel(VectorKernel):
    """((<x, z> + 1) / β) ** order. `beta="auto"` is the mean of <x, x> + 1."""

    is_psd = True

    def __init__(
        self,
        order: int = 3,
        beta: float | str = "auto",
        *,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.order = order
        self.beta = beta
        self.n_jobs = n_jobs
        self.progress = progress

    def _learn(self, data: Sequences) -> None:
        squares = np.einsum("ij,ij->i", data.values, data.values)
        self.beta_ = float(finite(squares.mean())) + 1 if is_auto(self.beta) else self.beta

    def _monomials(self, data: Sequences) -> Monomials:
        beta = number("beta", self._resolved("beta"))
        return Monomials(data.channels, polynomial_order(self.order), beta)

    def _steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        monomials = self._monomials(a)
        return Steps.of(
            Ground("polynomial", a.channels + 1, monomials.order), monomials.bases, a, b
        )

    def _step_features(self, data: Sequences, lasting: bool) -> FeatureMap | None:
        monomials = self._monomials(data)
        return monomials if monomials.size <= MOST_FEATURES and monomials.order <= 32 else None
