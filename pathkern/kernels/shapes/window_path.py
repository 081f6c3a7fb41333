"""The path kernel over local shapes."""

from typing import Any

from pathkern._data.parameters import number, precision
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern.kernels.shapes.base import ScaledFeatures, SegmentedKernel
from pathkern.kernels.shapes.signals import Signals
from pathkern.kernels.shapes.window_features import WindowFeatures


class WindowPathKernel(SegmentedKernel):
    """K(s, t) = Σ ω[i, j] <φ(segment i of s), φ(segment j of t)>, with the path weights ω.

    A step is described by indicators: whether a dilated 9-tap filter's response there passes a
    threshold. φ is their mean over a segment. Fitting sets the thresholds at quantiles of the
    responses, and scales the indicators to vary alike. It is deterministic, and always needs
    fitting.

    Parameters
    ----------
    c_hv, c_d : numbers of at least 0
        The step weights between segments, as in the inversion-invariant `PathKernel`.
    segments : 1 to 256
        Equal parts of each series. With 1, position does not count.
    banks : 1 to 4,096, or "auto"
        Sets of 288 indicators, each at one dilation and on one mix of the channels. "auto" is 12
        for each of the first three channels.
    view : "values", "shapes", "differences", "slopes", "bends", "envelope", "spectrum" or \
"log_spectrum"
        What is described: the values, smoothed to suit the dilation; each series z-normalised; the
        changes from step to step; those changes smoothed; the changes of the changes; the
        amplitude of the oscillation at each step; or the root or the logarithm of the amplitude at
        each frequency.
    resample : bool
        First bring every sequence to the median training length.
    normalize : bool
        Divide by sqrt(K(s, s) K(t, t)).
    weights : "path" or "flat"
        Flat weights are all 1, so that position does not count.
    scale : "between" or "within"
        Scale each indicator by how much it varies between series, or between the segments of one
        series. The second favours what stays the same along a repeating signal.
    hop : a number of at least 0
        Look at one window in each `hop` dilations, not at every step. On a smoothed view, 0.25
        halves the time on long series, and loses next to nothing.

    >>> X = [[0, 1, 0, 1, 0, 1], [1, 0, 1, 0, 1], [0, 0, 0, 1, 1, 1]]
    >>> gram = WindowPathKernel().fit_transform(X)
    >>> bool(gram[0, 1] > gram[0, 2])
    True
    """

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
        weights: str = "path",
        scale: str = "between",
        hop: float = 0.0,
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
        self.weights = weights
        self.scale = scale
        self.hop = hop
        self.dtype = dtype
        self.device = device
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def banks_(self) -> int:
        return len(self.features_.thresholds)

    def learnt_from(self, data: Sequences) -> Sequences:
        # Version 0.1.0 sampled the rows as they came, and its unfinished matrices must resume.
        is_as_released = self.scale == "between" and not self.hop
        return data if is_as_released else super().learnt_from(data)

    def statistics(self, signals: Signals, examples: Sequences) -> WindowFeatures:
        banks, segments = self.bank_count(examples, 12), len(self.pooling().basis)
        hop, dtype = number("hop", self.hop, 0), precision(self.dtype)
        return WindowFeatures.of(signals, examples, banks, segments, hop, dtype)

    def scaled(self, statistics: Any, table: Array) -> ScaledFeatures:
        features: WindowFeatures = statistics.scaled(table, self.pooling())
        return features
