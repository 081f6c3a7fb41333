"""A kernel that sees a single spike, which kernels on shapes are built to shrug off."""

from dataclasses import replace

import numpy as np

from pathkern._data import series
from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences
from pathkern._data.statistics import centre_and_spread
from pathkern._data.types import Array
from pathkern.kernels.fitted import FeatureProduct, FittedKernel
from pathkern.kernels.sequence import FeatureKernel
from pathkern.kernels.training import Training

_NORMAL_RANGE = 2.563  # deviations between the 10% and 90% quantiles of a normal variable
_LEAST_SPREAD = 0.05  # of the channel's: an extreme that never varied may still move this much
_USUAL = 3.0  # deviations, within which an extreme counts for nothing
_KNEE = 5.0  # deviations beyond those, from which it counts only logarithmically


@immutable
class ExtremeFeatures:
    mean: Array
    spread: Array
    centres: Array
    deviations: Array

    @property
    def size(self) -> int:
        return 3 * len(self.mean)

    def extremes(self, data: Sequences) -> Array:
        seen, firsts = series.standardized(data, self.mean, self.spread), data.starts[:-1]
        steps = np.hstack([seen.values, -seen.values, np.abs(series.differenced(seen).values)])
        return np.maximum.reduceat(steps, firsts)

    def __call__(self, data: Sequences) -> Array:
        scores = (self.extremes(data) - self.centres) / self.deviations
        return np.arcsinh((scores - scores.clip(-_USUAL, _USUAL)) / _KNEE).astype(np.float32)


class ExtremesKernel(FeatureKernel):
    """K(s, t) = <φ(s), φ(t)>, where φ is 0 unless a channel's extremes are far from the usual.

    The extremes are the highest value, the lowest and the largest jump. One that lies 9 deviations
    from their median has a feature of about 1.
    """

    def __init__(self, *, device: str = "cpu") -> None:
        self.device = device

    def resolve(self, training: Training) -> FittedKernel:
        data = training.data_for(self)
        plain = ExtremeFeatures(*centre_and_spread(data), np.zeros(1), np.ones(1))
        low, middle, high = np.quantile(plain.extremes(data), [0.1, 0.5, 0.9], axis=0)
        deviations = (high - low) / _NORMAL_RANGE + _LEAST_SPREAD
        return FeatureProduct(
            replace(plain, centres=middle, deviations=deviations), False, "float32"
        )
