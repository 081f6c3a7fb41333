"""Shapelets: windows of the training series, sought anywhere in another.

Dilated shapelets, and counting their occurrences, are the ideas of RDST (Guillaume, Vrain and
Elloumi, 2022).
"""

from typing import Any

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.parameters import choice, precision, whole
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices
from pathkern._features.maps import FeatureMap
from pathkern._sweep.backend import core
from pathkern.kernels.shapes.banks import (
    CLEARANCE,
    SAMPLED_WINDOWS,
    bank_shapes,
    channel_mixes,
    sampled_windows,
)
from pathkern.kernels.shapes.base import ScaledFeatures, SegmentedKernel
from pathkern.kernels.shapes.scaling import LEAST_BLOCK, Squashed, Standardised
from pathkern.kernels.shapes.signals import VIEWS, Signals

_MATCHES = ("shape", "centred", "raw", "product")
_CENTRED = ("shape", "centred")
_STATISTICS = {"distances": slice(0, 1), "counts": slice(1, 2), "both": slice(0, 2)}
_BANK_SIZE = 64  # a multiple of the widest vector
_HOP = 0.25  # of the dilation; closer windows are nearly the same, and gained no accuracy
_NEAR_SHARE = 0.07  # of all windows count as occurrences of a shapelet
_LEAST_ENERGY = 1e-6  # a window that is flatter than this is not magnified into a shape


def _overhang(match: str, taps: int) -> int:
    """The taps that may lie beyond an end. A distance would match the padding itself if there were
    more, but a matched filter must see a peak wherever it is."""
    return taps // 2 if match == "product" else 2


@immutable
class ShapeletStatistics:
    """For each segment and shapelet w: the best match, and the root of the share of good matches.

    The match of a window x is (w·w - squared distance) / 2, or the product w·x.
    """

    signals: Signals
    mixes: Array
    shapes: Indices
    shapelets: Array
    """(banks, taps, shapelets)."""
    thresholds: Array
    match: str
    kept: str
    segments: int
    least_block = LEAST_BLOCK

    @property
    def size(self) -> int:
        return self.segments * self.thresholds.size * (2 if self.kept == "both" else 1)

    def __call__(self, data: Sequences) -> Array:
        seen, compiled = self.signals(data), core(self.shapelets.itemsize)
        taps = self.shapelets.shape[1]
        reader = compiled.BankReader(
            seen.values,
            seen.starts,
            self.mixes,
            self.shapes,
            taps,
            _overhang(self.match, taps),
            _HOP,
        )
        out = np.empty((len(seen), self.segments, 2, *self.thresholds.shape), self.shapelets.dtype)
        by_distance, centred = self.match != "product", self.match in _CENTRED
        least_energy = _LEAST_ENERGY * (self.match == "shape")
        compiled.shapelet_features(
            reader, self.shapelets, self.thresholds, by_distance, centred, least_energy, out
        )
        return out[:, :, _STATISTICS[self.kept]].reshape(len(seen), -1)


class ShapeletKernel(SegmentedKernel):
    """K(s, t) = <φ(s), φ(t)>, where φ holds the least squared distance to each shapelet.

    Shapelets are dilated windows, drawn from the training series without regard to any labels.
    φ also holds how often each one occurs. Every statistic is squashed into a bounded range, like
    a rank among the training series. It is deterministic, and always needs fitting.

    Parameters
    ----------
    banks : 1 to 4,096, or "auto"
        Sets of 64 shapelets, each at one dilation and on one mix of the channels. "auto" is 16 for
        each of the first three channels.
    taps : 2 to 256
        The values in a shapelet.
    match : "shape", "centred", "raw" or "product"
        Compare windows z-normalised, less their means, or as they are. "product" takes the greatest
        inner product in place of the least distance, as a matched filter does, and squashes
        nothing: its features grow with a peak, which suits regression.
    statistic : "distances", "counts" or "both"
        A count is the root of the share of windows that are nearer to the shapelet than 93% of
        the training windows are.
    view, resample, normalize, segments, c_hv, c_d
        As in `WindowPathKernel`. With one segment, a shapelet may occur anywhere.

    >>> X = np.zeros((3, 40))
    >>> X[0, 5:8], X[1, 30:33], X[2, 5:8] = [1, 3, 1], [1, 3, 1], [-2, 0, 2]
    >>> gram = ShapeletKernel(banks=1, taps=5).fit_transform(X)
    >>> bool(gram[0, 1] > gram[0, 2])
    True
    """

    def __init__(
        self,
        banks: int | str = "auto",
        taps: int = 11,
        match: str = "shape",
        statistic: str = "both",
        view: str = "values",
        *,
        segments: int = 1,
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
        self.taps = taps
        self.match = match
        self.statistic = statistic
        self.view = view
        self.segments = segments
        self.c_hv = c_hv
        self.c_d = c_d
        self.resample = resample
        self.normalize = normalize
        self.dtype = dtype
        self.device = device
        self.n_jobs = n_jobs
        self.progress = progress

    def statistics(self, signals: Signals, examples: Sequences) -> FeatureMap:
        banks, taps = self.bank_count(examples, 16), whole("taps", self.taps, 2, 256)
        match, dtype = choice("match", self.match, _MATCHES), precision(self.dtype)
        kept, segments = choice("statistic", self.statistic, _STATISTICS), len(self.pooling().basis)
        seen = signals(examples)
        rng = np.random.default_rng([VIEWS.index(signals.view), _MATCHES.index(match), taps])
        mixes = channel_mixes(seen.channels, banks, rng)
        shapes = bank_shapes(seen, signals.view, banks, taps)
        if match != "product":
            shapes[:, 1] *= np.arange(banks) // min(seen.channels, 2) % 2  # half are not smoothed
            shapes[:, 2] = True
        overhang = _overhang(match, taps)
        reader = core().BankReader(seen.values, seen.starts, mixes, shapes, taps, overhang, 0)

        windows = np.empty((banks, _BANK_SIZE + SAMPLED_WINDOWS, taps))
        for bank, dilation in enumerate(shapes[:, 0]):
            choices = np.maximum(1, seen.lengths + (2 * overhang + 1 - taps) * dilation)
            windows[bank] = sampled_windows(reader, bank, choices, windows.shape[1], rng)
        if match in _CENTRED:
            windows -= windows.mean(axis=2, keepdims=True)
        if match == "shape":
            windows /= np.sqrt(np.square(windows).sum(axis=2, keepdims=True) + _LEAST_ENERGY)
        shapelets, others = windows[:, :_BANK_SIZE], windows[:, _BANK_SIZE:].swapaxes(1, 2)
        matches = shapelets @ others
        if match != "product":
            matches -= np.square(others).sum(axis=1, keepdims=True) / 2
        rank = -round(_NEAR_SHARE * SAMPLED_WINDOWS)
        matches.partition(rank)
        thresholds = matches[:, :, rank]
        thresholds = (thresholds - CLEARANCE * (1 + abs(thresholds))).astype(dtype)
        shapelets = np.ascontiguousarray(shapelets.swapaxes(1, 2), dtype)
        return ShapeletStatistics(
            signals, mixes, shapes, shapelets, thresholds, match, kept, segments
        )

    def scaled(self, statistics: FeatureMap, table: Array) -> ScaledFeatures:
        scaling = Standardised if self.match == "product" else Squashed
        return scaling.of(statistics, table, self.pooling())
