"""What the kernels on local shapes share."""

from typing import Protocol

import numpy as np

from pathkern._data.ordering import distinct_ranks
from pathkern._data.parameters import choice, flag, is_auto, number, precision, whole
from pathkern._data.sequences import Sequences
from pathkern._data.statistics import sample, wild_sequences
from pathkern._data.types import Array, Indices
from pathkern._features.maps import FeatureMap, features_of
from pathkern.kernels.base import Learnt
from pathkern.kernels.fitted import FeatureProduct, FittedKernel
from pathkern.kernels.path.features import path_basis
from pathkern.kernels.path.weights import PathWeights
from pathkern.kernels.sequence import FeatureKernel
from pathkern.kernels.shapes.scaling import Pooling
from pathkern.kernels.shapes.signals import VIEWS, Signals
from pathkern.kernels.training import Training

_EXAMPLES = 128  # enough sequences to set a feature's scale to within a tenth


class ScaledFeatures(FeatureMap, Protocol):
    def finish(self, table: Array) -> Array:
        """The features, from statistics as (sequences, segments, statistics)."""


def distinct(data: Sequences) -> Sequences:
    """Each sequence once, sorted, so that no order or repeat of rows changes what is learnt."""
    rows = np.unique(distinct_ranks(data), return_index=True)[1]
    return data if np.array_equal(rows, np.arange(len(data))) else data.take(rows)


def example_rows(data: Sequences) -> Indices:
    """The sequences that thresholds, shapelets and scales are learnt from."""
    ordinary = np.flatnonzero(~wild_sequences(data))
    return ordinary[sample(len(ordinary), _EXAMPLES)]


class ShapeKernel(FeatureKernel):
    """A family says how to learn its `statistics`, and how they are `scaled` into features.

    The two steps are apart so that an estimator, which needs the features of all its training
    data, computes the statistics only once.
    """

    view: str
    resample = False
    normalize: bool
    features_ = Learnt("feature_map")

    def statistics(self, signals: Signals, examples: Sequences) -> FeatureMap:
        """A map to the statistics of each segment, one segment after another."""
        raise NotImplementedError

    def scaled(self, statistics: FeatureMap, table: Array) -> ScaledFeatures:
        """The features, given the examples' statistics as (sequences, segments, statistics)."""
        raise NotImplementedError

    def pooling(self) -> Pooling:
        return Pooling(np.ones((1, 1)))

    def learnt_from(self, data: Sequences) -> Sequences:
        return distinct(data)

    def signals(self, data: Sequences) -> Signals:
        return Signals.of(data, choice("view", self.view, VIEWS), flag("resample", self.resample))

    def by_segment(self, table: Array) -> Array:
        return table.reshape(len(table), len(self.pooling().basis), -1)

    def product_of(self, features: FeatureMap) -> FittedKernel:
        normalize, dtype = flag("normalize", self.normalize), precision(self.dtype)
        return FeatureProduct(features, normalize, dtype.name)

    def resolve(self, training: Training) -> FittedKernel:
        data = self.learnt_from(training.data_for(self))
        examples = data.take(example_rows(data))
        statistics = self.statistics(self.signals(data), examples)
        table = features_of(statistics, examples, training.workers.quiet, precision(self.dtype))
        return self.product_of(self.scaled(statistics, self.by_segment(table)))


class SegmentedKernel(ShapeKernel):
    """A kernel on banks of dilated windows, with weights between equal segments of a series."""

    c_hv: float
    c_d: float
    segments: int
    banks: int | str
    weights = "path"
    scale = "between"

    def pooling(self) -> Pooling:
        steps = PathWeights(number("c_hv", self.c_hv, 0), number("c_d", self.c_d, 0), True)
        segments = whole("segments", self.segments, 1, 256)
        within = choice("scale", self.scale, ("between", "within")) == "within"
        if within and segments == 1:
            raise ValueError("scale='within' compares a series' segments, so it needs at least 2")
        if choice("weights", self.weights, ("path", "flat")) == "flat":
            return Pooling(np.ones((segments, 1)), within)
        basis = path_basis(steps, segments, False, "among").for_length(segments)
        return Pooling(np.ascontiguousarray(basis), within)

    def bank_count(self, data: Sequences, each_channel: int) -> int:
        """By default, this many banks for each of the first three channels or symbols."""
        if is_auto(self.banks):
            return each_channel * min(len(data.alphabet) if data.alphabet else data.channels, 3)
        return whole("banks", self.banks, 1, 4096)
