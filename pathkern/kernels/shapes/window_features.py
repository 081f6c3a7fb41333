"""The features of the window path kernel.

Describing a step by thresholded responses of small, fixed, dilated filters is the idea of
MiniROCKET (Dempster, Schmidt and Webb, 2021).
"""

from dataclasses import replace
from itertools import combinations

import numpy as np

from pathkern._data import series
from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences
from pathkern._data.statistics import moments, sample, spreads
from pathkern._data.types import Array, Indices
from pathkern._features.symbols import SymbolFeatures
from pathkern._sweep.backend import core

VIEWS = ("values", "shapes", "differences")
TAPS, LEVELS = 9, 3
SAMPLED_SEQUENCES, _SAMPLED_WINDOWS = 128, 256
_GOLDEN = (5**0.5 - 1) / 2
_CLEARANCE = 2.0**-18 * _GOLDEN  # keeps thresholds off the responses that flat stretches repeat


def _filters() -> Array:
    """The 84 zero-sum filters with three taps of 2 among six of -1, and 12 that see the level."""
    filters = np.zeros((96, TAPS), np.float32)
    filters[:84] = -1
    for row, taps in zip(filters, combinations(range(TAPS), 3), strict=False):
        row[list(taps)] = 2
    sums = [(4, 5), (3, 6), (2, 7), (0, 9)]
    for row, (start, stop) in zip(filters[84:], sums, strict=False):
        row[start:stop] = 1
    for row, reach in zip(filters[88:], [1, 2, 3, 4], strict=False):  # slopes
        row[4 - reach : 4], row[5 : 5 + reach] = -1, 1
    for row, reach in zip(filters[92:], [1, 2, 3, 4], strict=True):  # bends
        row[[4 - reach, 4, 4 + reach]] = 1, -2, 1
    return np.ascontiguousarray(filters.T)


FILTERS = _filters()


@immutable
class Signals:
    """Turns sequences into what is filtered, free of the channels' units."""

    view: str
    length: int | None
    symbols: SymbolFeatures | None
    mean: Array
    spread: Array

    @classmethod
    def of(cls, data: Sequences, view: str, resample: bool) -> "Signals":
        length = series.median_length(data) if resample else None
        if data.alphabet is None:
            return cls(view, length, None, moments(data.values)[0], spreads(data.values))
        size = len(data.alphabet)
        rows = (
            np.eye(size) if size <= 24 else np.random.default_rng(0).choice([-1.0, 1], (size, 24))
        )
        return cls(view, length, SymbolFeatures(data.alphabet, rows), np.zeros(1), np.ones(1))

    def __call__(self, data: Sequences) -> Sequences:
        if self.symbols:
            data = data.with_values(self.symbols(data))
        if self.length:
            data = series.resampled(data, self.length)
        if self.view == "shapes":
            return series.z_normalized(data)
        data = series.standardized(data, self.mean, self.spread)
        return series.differenced(data) if self.view == "differences" else data


@immutable
class WindowFeatures:
    """Each indicator's share of each segment, times the factor of the segments' path weights."""

    signals: Signals
    mixes: Array
    shapes: Indices
    thresholds: Array
    basis: Array
    scales: Array
    least_block = 32  # sequences at a time, to spread the cost of preparing them

    @classmethod
    def of(
        cls, data: Sequences, view: str, resample: bool, banks: int, basis: Array
    ) -> "WindowFeatures":
        signals = Signals.of(data, view, resample)
        data = data.take(sample(len(data), SAMPLED_SEQUENCES))
        seen, rng = signals(data), np.random.default_rng(VIEWS.index(view))
        reach = max(1, (series.median_length(seen) - 1) / (TAPS - 1))
        dilations = np.floor(np.geomspace(1, reach, banks) + 1e-9).astype(np.int64)
        radii = dilations // 2 * (view == "values")
        shapes = np.column_stack([dilations, radii, np.full(banks, view != "values")])
        mixes = _mixes(seen.channels, banks, rng)

        # Thresholds are quantiles of the responses, spread evenly by the golden ratio.
        count = FILTERS.shape[1]
        offsets = (np.arange(banks * count) * _GOLDEN + rng.random()) % 1
        ranks = (offsets.reshape(banks, 1, count) + np.arange(LEVELS)[:, None]) / LEVELS
        thresholds = np.empty((banks, LEVELS, count), np.float32)
        for bank in range(banks):
            responses = FILTERS.T @ _sampled_windows(seen, mixes[bank], shapes[bank], rng).T
            responses.sort()
            chosen = (ranks[bank] * _SAMPLED_WINDOWS).astype(np.int64)
            thresholds[bank] = responses[np.arange(count), chosen] + _CLEARANCE

        return cls(signals, mixes, shapes, thresholds, basis, np.ones(thresholds.shape))

    def balanced(self, table: Array) -> "WindowFeatures":
        """Scaled so that all indicators vary alike over these rows of features, scaled in place."""
        table = table.reshape(len(table), -1, self.thresholds.size)
        mean = table.mean(axis=0)
        variances = np.einsum("nki,nki->i", table, table) / len(table) - np.square(mean).sum(axis=0)
        variances += 0.01 * variances.mean() + 1e-6 * np.square(self.basis).sum()
        scales = (variances * variances.size) ** -0.5
        table *= scales
        return replace(self, scales=scales.reshape(self.thresholds.shape))

    @property
    def size(self) -> int:
        return self.basis.shape[1] * self.thresholds.size

    def __call__(self, data: Sequences) -> Array:
        seen = self.signals(data)
        out = np.empty((len(seen), self.basis.shape[1], *self.thresholds.shape))
        core(4).window_features(
            seen.values, seen.starts, FILTERS,
            self.mixes, self.shapes, self.thresholds, self.basis, self.scales, out,
        )  # fmt: skip
        return out.reshape(len(seen), -1)


def _mixes(channels: int, banks: int, rng: np.random.Generator) -> Array:
    """Each bank takes the next channel in turn; every other one adds a few more, with signs."""
    mixes = np.zeros((banks, channels))
    turns = np.concatenate([rng.permutation(channels) for _ in range(banks // channels + 1)])
    for bank, mix in enumerate(mixes):
        if channels > 1 and (bank % 2 or channels > banks):
            count = min(channels, max(int(rng.integers(2, 5)), 3 * channels // banks))
            mix[rng.choice(channels, count, replace=False)] = rng.choice([-1, 1], count)
        mix[turns[bank]] = 1
    return mixes


def _sampled_windows(
    seen: Sequences, mix: Array, shape: Indices, rng: np.random.Generator
) -> Array:
    dilation, radius, edges = shape
    margin = TAPS // 2 * dilation
    padded = core(4).padded_signals(seen.values, seen.starts, mix, radius, margin, edges)
    which = rng.integers(len(seen), size=_SAMPLED_WINDOWS)
    first = seen.starts[which] + 2 * margin * which + rng.integers(seen.lengths[which])
    return padded[first[:, None] + dilation * np.arange(TAPS)].astype(np.float64)
