"""The path kernel over local shapes."""

from typing import Any

import numpy as np

from pathkern._data.parameters import choice, flag, is_auto, number, whole
from pathkern._data.sequences import Sequences
from pathkern._data.statistics import sample
from pathkern._data.types import Array
from pathkern._features.maps import features_of, product_job
from pathkern._schedule.tiles import Job, blocks
from pathkern.kernels.path.features import path_basis
from pathkern.kernels.path.weights import PathWeights
from pathkern.kernels.sequence import SequenceKernel
from pathkern.kernels.shapes.window_features import SAMPLED_SEQUENCES, VIEWS, WindowFeatures


class WindowPathKernel(SequenceKernel):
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
    """

    is_psd = True
    _has_partial_features = False

    def __init__(
        self,
        c_hv: float = 0.49,
        c_d: float = 0.02,
        segments: int = 4,
        banks: int | str = "auto",
        view: str = "values",
        resample: bool = False,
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
        self.dtype = dtype
        self.device = device
        self.n_jobs = n_jobs
        self.progress = progress

    def _learn(self, data: Sequences) -> None:
        self._learn_features(data, data.take(sample(len(data), SAMPLED_SEQUENCES)))

    def _learn_features(self, data: Sequences, balanced_on: Sequences) -> Array:
        """Returns the features of `balanced_on`."""
        weights = PathWeights(number("c_hv", self.c_hv, 0), number("c_d", self.c_d, 0), True)
        segments = whole("segments", self.segments, 1, 256)
        basis = path_basis(weights, segments, False, "among").for_length(segments)
        channels = len(data.alphabet) if data.alphabet else data.channels
        auto = min(12 * channels, 36)
        self.banks_ = auto if is_auto(self.banks) else whole("banks", self.banks, 1, 4096)
        features = WindowFeatures.of(
            data,
            choice("view", self.view, VIEWS),
            flag("resample", self.resample),
            self.banks_,
            np.ascontiguousarray(basis),
        )
        table = features_of(features, balanced_on, self._workers.quiet)
        self.features_ = features.balanced(table)
        return table

    def _feature_map(self, data: Sequences) -> WindowFeatures:
        return self._learnt("features_")

    def _job(self, a: Sequences, b: Sequences) -> Job:
        features = self._feature_map(a)
        heavy = features.size if self._dtype == np.float64 else 0
        return product_job(features, a, b, self._workers, False, heavy)

    def _diagonal(self, data: Sequences) -> Array:
        features, workers = self._feature_map(data), self._workers.quiet
        tables = (features_of(features, data.take(k), workers) for k in blocks(len(data), 256))
        return np.concatenate([np.square(table).sum(axis=1) for table in tables]).astype(
            self._dtype
        )
