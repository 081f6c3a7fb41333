"""Competing filters: which of a group responds most to each window.

Counting the winners among random dilated filters is the idea of Hydra (Dempster, Schmidt and
Webb, 2023). Here a group is all the signed sums of five random filters, so 32 filters compete at
the cost of five. The winner is then a word of five signs, as in dictionary methods.
"""

from typing import Any

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.parameters import flag, precision
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices
from pathkern._features.maps import FeatureMap
from pathkern._sweep.backend import core
from pathkern.kernels.shapes.banks import (
    CLEARANCE,
    SAMPLED_WINDOWS,
    TAPS,
    bank_shapes,
    channel_mixes,
    sampled_windows,
)
from pathkern.kernels.shapes.base import ScaledFeatures, SegmentedKernel
from pathkern.kernels.shapes.scaling import LEAST_BLOCK, Standardised
from pathkern.kernels.shapes.signals import VIEWS, Signals

_GENERATORS = core(4).group_generators
_GROUPS = 16  # in a bank; the core takes them four at a time
_HOP = 0.25  # of the dilation, for a smoothed signal; noise in any other needs every window
_LEAST_VARIANCE = 0.003  # of the greatest; whitening magnifies nothing fainter, as it may be noise
_LEAST_SIZE = 1e-6  # a window that is flatter than this has no shape


@immutable
class WinnerShares:
    """For each segment, group and filter: the root of the share of windows that it wins."""

    signals: Signals
    mixes: Array
    shapes: Indices
    generators: Array
    """(banks, groups, taps, generators)."""
    segments: int
    least_block = LEAST_BLOCK

    @property
    def size(self) -> int:
        banks, groups, _, generators = self.generators.shape
        return self.segments * banks * groups << generators

    def __call__(self, data: Sequences) -> Array:
        seen, compiled = self.signals(data), core(self.generators.itemsize)
        hop = _HOP if self.shapes[-1, 1] else 0
        reader = compiled.BankReader(
            seen.values, seen.starts, self.mixes, self.shapes, TAPS, TAPS // 2, hop
        )
        out = np.empty((len(seen), self.size), self.generators.dtype)
        by_bank = out.reshape(len(seen), self.segments, len(self.mixes), -1)
        compiled.competing_features(reader, self.generators, CLEARANCE, by_bank)
        return out


def _whitening(windows: Array) -> Array:
    """The inverse root of the covariance of each bank's z-normalised (windows, taps)."""
    shapes = windows - windows.mean(axis=2, keepdims=True)
    shapes /= np.linalg.norm(shapes, axis=2, keepdims=True) + _LEAST_SIZE
    variances, axes = np.linalg.eigh(shapes.swapaxes(1, 2) @ shapes)
    variances += _LEAST_VARIANCE * np.maximum(variances[:, -1:], 1)
    return np.asarray(axes / np.sqrt(variances)[:, None] @ axes.swapaxes(1, 2))


class CompetingFilterKernel(SegmentedKernel):
    """K(s, t) = <φ(s), φ(t)>, where φ holds the root of each filter's share of wins in its group.

    A filter wins a window if it responds more than the 31 others of its group. The filters sum to
    zero, so neither the level nor the size of a pattern counts, and a faint one is seen beside a
    strong one. It is deterministic, and always needs fitting.

    Parameters
    ----------
    banks : 1 to 4,096, or "auto"
        Sets of 16 groups, each at one dilation and on one mix of the channels. "auto" is 8 for
        each of the first three channels.
    whiten : bool
        Draw filters whose responses to the training windows are nearly uncorrelated. On smooth
        series, plain random filters all follow the slope, and few of a group ever win.
    view, segments, weights, scale, c_hv, c_d, resample, normalize
        As in `WindowPathKernel`.

    >>> steps = np.arange(200)
    >>> X = [np.sin(steps / 3), 50 * np.cos(steps / 3), np.sin(steps / 9)]
    >>> gram = CompetingFilterKernel().fit_transform(X)
    >>> bool(gram[0, 1] > 0 > gram[0, 2])
    True
    """

    def __init__(
        self,
        banks: int | str = "auto",
        view: str = "values",
        *,
        whiten: bool = False,
        segments: int = 1,
        weights: str = "path",
        scale: str = "between",
        c_hv: float = 0.49,
        c_d: float = 0.02,
        resample: bool = False,
        normalize: bool = True,
        dtype: Any = "float64",
        device: str = "cpu",
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.banks = banks
        self.view = view
        self.whiten = whiten
        self.segments = segments
        self.weights = weights
        self.scale = scale
        self.c_hv = c_hv
        self.c_d = c_d
        self.resample = resample
        self.normalize = normalize
        self.dtype = dtype
        self.device = device
        self.n_jobs = n_jobs
        self.progress = progress

    def statistics(self, signals: Signals, examples: Sequences) -> FeatureMap:
        banks, seen = self.bank_count(examples, 8), signals(examples)
        rng = np.random.default_rng([VIEWS.index(signals.view), _GENERATORS])
        generators = rng.normal(size=(banks, _GROUPS, TAPS, _GENERATORS))
        mixes = channel_mixes(seen.channels, banks, rng)
        shapes = bank_shapes(seen, signals.view, banks, TAPS)
        if flag("whiten", self.whiten):
            reader = core().BankReader(seen.values, seen.starts, mixes, shapes, TAPS, TAPS // 2, 0)
            windows = [
                sampled_windows(reader, bank, seen.lengths, SAMPLED_WINDOWS, rng)
                for bank in range(banks)
            ]
            generators = _whitening(np.array(windows))[:, None] @ generators
        generators -= generators.mean(axis=2, keepdims=True)
        generators /= abs(generators).sum(axis=2, keepdims=True)
        generators = generators.astype(precision(self.dtype))
        return WinnerShares(signals, mixes, shapes, generators, len(self.pooling().basis))

    def scaled(self, statistics: FeatureMap, table: Array) -> ScaledFeatures:
        return Standardised.of(statistics, table, self.pooling())
