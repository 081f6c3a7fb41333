"""The path kernel over local shapes."""

from typing import Any

import numpy as np

from pathkern._data.parameters import choice, flag, is_auto, number, precision, whole
from pathkern._data.sequences import Sequences
from pathkern._data.statistics import sample
from pathkern._data.types import Array
from pathkern._features.maps import features_of
from pathkern._schedule.tiles import Workers
from pathkern.kernels.base import Learnt
from pathkern.kernels.fitted import FeatureProduct, FittedKernel
from pathkern.kernels.path.features import path_basis
from pathkern.kernels.path.weights import PathWeights
from pathkern.kernels.sequence import FeatureKernel
from pathkern.kernels.shapes.window_features import SAMPLED_SEQUENCES, VIEWS, WindowFeatures
from pathkern.kernels.training import Training


class WindowPathKernel(FeatureKernel):
    """The inversion-invariant path kernel, over a linear ground on the shape around each step.

    A step is described by indicators: whether a dilated 9-tap filter's response there passes a
    threshold. Fitting sets the thresholds at quantiles of the responses, and scales each indicator
    to the same variance. The indicators are averaged over equal segments of the sequence, and the
    path weights join the segments. It is deterministic, and always needs fitting.

    Parameters
    ----------
    c_hv, c_d : numbers of at least 0
        The step weights between segments, as in `PathKernel`.
    segments : 1 to 256
        With 1, position does not count: flat weights.
    banks : 1 to 4,096, or "auto"
        Sets of 288 indicators, each at one dilation and on one mix of the channels. "auto" is 12
        for one channel and more for many.
    view : "values", "shapes" or "differences"
        What is filtered: the values, smoothed to suit the dilation; each series z-normalised; or
        the changes from step to step.
    resample : bool
        First bring every sequence to the median training length.
    normalize : bool
        Divide by sqrt(K(s, s) K(t, t)).
    """

    features_ = Learnt("feature_map")

    def __init__(
        self,
        c_hv: float = 0.49,
        c_d: float = 0.02,
        segments: int = 4,
        banks: int | str = "auto",
        view: str = "values",
        resample: bool = False,
        normalize: bool = True,
        *,
        dtype: Any = "float64",
        device: str = "cpu",
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.c_hv = c_hv
        self.c_d = c_d
        self.segments = segments
        self.banks = banks
        self.view = view
        self.resample = resample
        self.normalize = normalize
        self.dtype = dtype
        self.device = device
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def banks_(self) -> int:
        return len(self.features_.thresholds)

    def resolve(self, training: Training) -> FittedKernel:
        normalize, dtype = flag("normalize", self.normalize), precision(self.dtype)
        data = training.data_for(self)
        some = data.take(sample(len(data), SAMPLED_SEQUENCES))
        features, _ = self.learn_features(data, some, training.workers)
        return FeatureProduct(features, normalize, dtype.name)

    def learn_features(
        self, data: Sequences, balanced_on: Sequences, workers: Workers
    ) -> tuple[WindowFeatures, Array]:
        """The feature map, and its table for `balanced_on`, which sets the features' scales."""
        weights = PathWeights(number("c_hv", self.c_hv, 0), number("c_d", self.c_d, 0), True)
        segments = whole("segments", self.segments, 1, 256)
        basis = path_basis(weights, segments, False, "among").for_length(segments)
        channels = len(data.alphabet) if data.alphabet else data.channels
        auto = min(12 * channels, 36)
        banks = auto if is_auto(self.banks) else whole("banks", self.banks, 1, 4096)
        features = WindowFeatures.of(
            data,
            choice("view", self.view, VIEWS),
            flag("resample", self.resample),
            banks,
            np.ascontiguousarray(basis),
        )
        table = features_of(features, balanced_on, workers.quiet)
        return features.balanced(table), table
