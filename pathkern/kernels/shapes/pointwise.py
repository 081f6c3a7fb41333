"""Series compared step by step, as a linear or quadratic model would see them."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from pathkern._data import series
from pathkern._data.immutable import immutable
from pathkern._data.parameters import flag, precision, whole
from pathkern._data.sequences import Sequences
from pathkern._data.statistics import sample
from pathkern._data.types import Array, Indices
from pathkern.kernels.base import Learnt
from pathkern.kernels.fitted import FeatureProduct
from pathkern.kernels.sequence import FeatureKernel
from pathkern.kernels.shapes.base import distinct, example_rows
from pathkern.kernels.shapes.scaling import LEAST_BLOCK
from pathkern.kernels.shapes.signals import Signals
from pathkern.kernels.training import Training

_MOST_VALUES = 1024  # in a row; beyond that, neighbouring steps are averaged
_QUADRATIC_WEIGHT = 0.25  # beside the linear term, as in a Gaussian a few distances wide
_MARGIN = 0.5  # of the training range, that a bounded value may lie beyond it


@cache
def _pairs(components: int) -> tuple[Indices, Indices, Array]:
    """Each unordered pair once, with a factor that stands for both its orders."""
    i, j = np.triu_indices(components)
    return i, j, np.sqrt(_QUADRATIC_WEIGHT * (2 - (i == j)))


@immutable
class PointwiseFeatures:
    signals: Signals
    steps: int
    centres: Array
    gain: float
    bounds: tuple[float, float]
    axes: Array
    """(values, components). The products of these components are the quadratic features."""
    least_block = LEAST_BLOCK

    @property
    def size(self) -> int:
        values, components = self.axes.shape
        return values + components * (components + 1) // 2

    def rows(self, data: Sequences) -> Array:
        seen = self.signals(data)
        values = seen.values.reshape(len(seen), seen.longest, -1)
        if self.steps < seen.longest:
            edges = np.arange(self.steps + 1) * seen.longest // self.steps
            values = np.add.reduceat(values, edges[:-1], axis=1) / np.diff(edges)[:, None]
        return (values.reshape(len(seen), -1).clip(*self.bounds) - self.centres) * self.gain

    def __call__(self, data: Sequences) -> Array:
        rows = self.rows(data)
        if not self.axes.size:
            return rows
        components = rows @ self.axes
        i, j, factors = _pairs(components.shape[1])
        return np.hstack([rows, components[:, i] * components[:, j] * factors])


class PointwiseKernel(FeatureKernel):
    """K(s, t) = <x, z> + <P x, P z>² / 4, where x and z are the series as centred rows of values.

    P keeps the leading principal components. Each series is first brought to the median training
    length, with its channels on one scale, and long ones are averaged down to 1,024 values. The
    training rows have a mean squared length of 1. It always needs fitting.

    Parameters
    ----------
    components : 0 to 128
        With 0, the kernel is linear.
    bounded : bool
        Clip values that lie far beyond the training range. Without that, a model on this kernel
        follows a trend, but one wild value can outweigh everything else in its sequence.

    >>> PointwiseKernel().fit_transform([[0, 0], [2, 2, 2]]).round(9).tolist()
    [[1.0, -1.0], [-1.0, 1.0]]
    """

    features_ = Learnt("feature_map")

    def __init__(
        self,
        components: int = 0,
        *,
        bounded: bool = True,
        dtype: Any = "float64",
        device: str = "cpu",
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.components = components
        self.bounded = bounded
        self.dtype = dtype
        self.device = device
        self.n_jobs = n_jobs
        self.progress = progress

    def resolve(self, training: Training) -> FeatureProduct:
        components = whole("components", self.components, 0, 128)
        data = distinct(training.data_for(self))
        signals, examples = Signals.of(data, "values", True), data.take(example_rows(data))
        seen = signals(examples)
        steps = min(seen.longest, max(1, _MOST_VALUES // seen.channels))
        bounds = -np.inf, np.inf
        if flag("bounded", self.bounded):
            ordinary = signals(series.cleaned(data.take(sample(len(data), 4096)))).values
            low, high = float(ordinary.min()), float(ordinary.max())
            bounds = low - _MARGIN * (high - low), high + _MARGIN * (high - low)
        no_axes = np.empty((steps * seen.channels, 0), np.float32)
        plain = PointwiseFeatures(signals, steps, np.zeros(1), 1.0, bounds, no_axes)
        rows = plain.rows(examples)
        centres = rows.mean(axis=0)
        rows -= centres
        # The rows are in units of the channels' spreads, so less than this is only rounding.
        gain = float(np.square(rows).sum() / len(rows) + 1e-12) ** -0.5
        axes = no_axes
        if components:
            spectrum, vectors = np.linalg.eigh(rows @ rows.T)
            kept = np.flatnonzero(spectrum > 1e-10 * max(spectrum[-1], 1))[::-1][:components]
            axes = (rows.T @ vectors[:, kept] / np.sqrt(spectrum[kept])).astype(np.float32)
        features = replace(plain, centres=centres, gain=gain, axes=axes)
        return FeatureProduct(features, False, precision(self.dtype).name)
