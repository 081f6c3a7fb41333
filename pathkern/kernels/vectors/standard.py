"""The usual kernels on vectors."""

from typing import Any

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.parameters import bandwidth, is_auto, number, polynomial_order
from pathkern._data.sequences import Sequences
from pathkern._data.series import cleaned
from pathkern._data.types import Array
from pathkern._features.maps import FeatureMap
from pathkern._sweep.specs import Ground
from pathkern._sweep.steps import Steps, centre, distance_steps, finite, gap_steps
from pathkern.kernels.bandwidths import median_distance
from pathkern.kernels.base import Learnt
from pathkern.kernels.fitted import FittedKernel
from pathkern.kernels.step import FittedStepKernel, VectorKernel
from pathkern.kernels.training import Training
from pathkern.kernels.vectors.features import (
    MOST_FEATURES,
    Coordinates,
    GaussianFeatures,
    Monomials,
)

_MORLET_FREQUENCY = 1.75  # eq. 6 of Ozer, Chen and Cirpan (2011)


class _BandwidthKernel(VectorKernel):
    is_psd = True
    sigma_ = Learnt("sigma")

    def __init__(
        self, sigma: Any = "auto", *, n_jobs: int | None = None, progress: bool = False
    ) -> None:
        self.sigma = sigma
        self.n_jobs = n_jobs
        self.progress = progress

    def _sigma(self, training: Training, norm: int = 2) -> float | Array:
        if not is_auto(self.sigma):
            return bandwidth(self.sigma, training.layout.channels)
        data = training.data_for(self, "give sigma a value")
        return median_distance(data, training.of_steps, norm)


class GaussianKernel(_BandwidthKernel):
    """exp(-‖x - z‖² / 2σ²).

    `sigma` is one number or one for each feature. "auto" is the median distance between rows;
    as a ground kernel, it gives each channel its share of that, so that units do not matter.

    >>> round(GaussianKernel(sigma=1).pair([0, 0], [1, 1]), 4)
    0.3679
    """

    def evaluate(self, x: Array, y: Array) -> Array:
        kernel, x, y = self._blocks(x, y)
        return np.exp(-np.square((x[:, None] - y) / kernel.sigma).sum(axis=2) / 2)

    def resolve(self, training: Training) -> FittedKernel:
        return FittedGaussian(self._sigma(training))


@immutable
class FittedGaussian(FittedStepKernel):
    sigma: float | Array
    in_unit_interval = True

    def steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        return distance_steps("gaussian", a, b, self.sigma, dtype)

    def step_features(self, data: Sequences, meets_new_steps: bool) -> FeatureMap | None:
        return GaussianFeatures.over(data, self.sigma, meets_new_steps)


class LaplacianKernel(_BandwidthKernel):
    """exp(-‖x - z‖₁ / σ), with `sigma` as for `GaussianKernel`, in that norm."""

    def evaluate(self, x: Array, y: Array) -> Array:
        kernel, x, y = self._blocks(x, y)
        return np.exp(-np.abs((x[:, None] - y) / kernel.sigma).sum(axis=2))

    def resolve(self, training: Training) -> FittedKernel:
        return FittedLaplacian(self._sigma(training, norm=1))


@immutable
class FittedLaplacian(FittedStepKernel):
    sigma: float | Array
    in_unit_interval = True

    def steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        return gap_steps(Ground("laplacian", a.channels, rate=1), a, b, self.sigma)


class WaveletKernel(_BandwidthKernel):
    """Π_k cos(1.75 (x_k - z_k) / σ) exp(-(x_k - z_k)² / 2σ²), with `sigma` as for the Gaussian."""

    def evaluate(self, x: Array, y: Array) -> Array:
        kernel, x, y = self._blocks(x, y)
        gaps = (x[:, None] - y) / kernel.sigma
        return (np.cos(_MORLET_FREQUENCY * gaps) * np.exp(-(gaps**2) / 2)).prod(axis=2)

    def resolve(self, training: Training) -> FittedKernel:
        return FittedWavelet(self._sigma(training))


@immutable
class FittedWavelet(FittedStepKernel):
    sigma: float | Array

    def steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        """cos(u - v) = cos u cos v + sin u sin v, so the core needs no cosine for each pair."""
        steps = gap_steps(Ground("wavelet", a.channels, rate=0.5), a, b, self.sigma)
        middle = centre(steps.y)  # small phases are accurate ones

        def embed(x: Array) -> Array:
            with np.errstate(over="ignore"):
                phases = finite((x - middle) * _MORLET_FREQUENCY * steps.ground.scales)
            return np.hstack([x, np.cos(phases), np.sin(phases)])

        return steps._replace(x=embed(steps.x), y=embed(steps.y))


class LinearKernel(VectorKernel):
    """<x, z>."""

    is_psd = True

    def __init__(self, *, n_jobs: int | None = None, progress: bool = False) -> None:
        self.n_jobs = n_jobs
        self.progress = progress

    def evaluate(self, x: Array, y: Array) -> Array:
        _, x, y = self._blocks(x, y)
        return x @ y.T

    def resolve(self, training: Training) -> FittedKernel:
        return FittedLinear()


@immutable
class FittedLinear(FittedStepKernel):
    has_complete_features = True

    def steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        return Steps(Ground("polynomial", a.channels, order=1), a.values, b.values)

    def cost_steps(self, a: Sequences, b: Sequences) -> Steps:
        """<x, x> + <y, y> - 2 <x, y> is the squared distance, which does not cancel."""
        return distance_steps("squared_distance", a, b, 1.0)

    def step_features(self, data: Sequences, meets_new_steps: bool) -> FeatureMap:
        return Coordinates(data.channels)


class PolynomialKernel(VectorKernel):
    """((<x, z> + 1) / β) ** order. `beta="auto"` is the mean of <x, x> + 1."""

    is_psd = True
    beta_ = Learnt("beta")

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

    def evaluate(self, x: Array, y: Array) -> Array:
        kernel, x, y = self._blocks(x, y)
        return ((x @ y.T + 1) / kernel.beta) ** kernel.order

    def resolve(self, training: Training) -> FittedKernel:
        beta = self.beta
        if is_auto(beta):
            rows = cleaned(training.data_for(self, "give beta a value")).values
            beta = float(finite(np.einsum("ij,ij->i", rows, rows).mean())) + 1
        return FittedPolynomial(polynomial_order(self.order), number("beta", beta))


@immutable
class FittedPolynomial(FittedStepKernel):
    order: int
    beta: float

    def steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        monomials = Monomials(a.channels, self.order, self.beta)
        return Steps.of(Ground("polynomial", a.channels + 1, self.order), monomials.bases, a, b)

    def step_features(self, data: Sequences, meets_new_steps: bool) -> FeatureMap | None:
        monomials = Monomials(data.channels, self.order, self.beta)
        return monomials if monomials.size <= MOST_FEATURES and self.order <= 32 else None
