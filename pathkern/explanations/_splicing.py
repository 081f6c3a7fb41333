"""Puts a stretch of a donor into a sequence, with seams that a model cannot take for a pattern.

The difference between the two is taken as an autoregression. Inside the stretch, it is replaced by
its expected value given the steps outside. That is zero for noise, a straight line for a random
walk, and a curve without kinks for a smooth series.
"""

import numpy as np
from scipy.linalg import solveh_banded

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices

_SMOOTH_ORDER = 6
_SMOOTH_GAIN = 5  # in the size of residuals over the first order, from which a kink stands out
_FLOOR = 1e-10  # of the difference's variance, as noise that keeps the equations well conditioned


class Splicer:
    def __init__(self, data: Sequences, donors: Sequences) -> None:
        self.values, self.alphabet = data.values, donors.alphabet
        self.donors = donors.values.reshape(len(donors), *data.values.shape)
        if self.alphabet is not None:  # a symbol must not be replaced by itself
            others = max(1, len(self.alphabet) - 1)
            steps = 1 + np.random.default_rng(0).integers(others, size=self.donors.shape)
            another = (self.values + steps) % len(self.alphabet)
            self.donors = np.where(self.donors == self.values, another, self.donors)
        self.bridges: dict[int, list[_Bridge]] = {}

    def altered(self, which: slice, starts: Indices, width: int, channels: Indices) -> Sequences:
        """A copy of the sequence for each stretch and, within that, for each of these donors."""
        donors = self.donors[which]
        count, length = len(donors), len(self.values)
        copies = np.tile(self.values, (len(starts), count, 1, 1))
        for copy, start, channel in zip(copies, starts, channels, strict=True):
            stretch = copy[:, start : start + width, channel]
            stretch[:] = donors[:, start : start + width, channel]
            if self.alphabet is None and width < length:
                stretch += [
                    bridge.over(start, width) for bridge in self._bridges_in(channel)[which]
                ]
        values = copies.reshape(-1, self.values.shape[1])
        return Sequences.from_lengths(values, [length] * (len(starts) * count), self.alphabet)

    def _bridges_in(self, channel: int) -> list["_Bridge"]:
        if channel not in self.bridges:
            gaps = self.values[:, channel] - self.donors[:, :, channel]
            self.bridges[channel] = [_Bridge(gap) for gap in gaps]
        return self.bridges[channel]


class _Bridge:
    """Fills a stretch of one series so that its residuals, forward and backward, are least."""

    def __init__(self, series: Array) -> None:
        self.series, taps = series, _whitening_filter(series)
        order, length = len(taps) - 1, len(series)
        # The sum of squared residuals is a quadratic form. Row k holds its k-th lower diagonal.
        self.bands = np.zeros((order + 1, length))
        for k in range(order + 1):
            products = taps[k:] * taps[: order + 1 - k]
            self.bands[k, : length - k] = np.convolve(
                np.ones(length - order), products + products[::-1]
            )
        self.bands[0] += _FLOOR

    def over(self, start: int, width: int) -> Array:
        order = len(self.bands) - 1
        around = slice(max(0, start - order), start + width + order)
        bands, known = self.bands[:, around], self.series[around].copy()
        inside = slice(start - around.start, start - around.start + width)
        known[inside] = 0
        pull = np.zeros(len(known))
        for k in range(1, order + 1):
            pull[k:] -= bands[k, :-k] * known[:-k]
            pull[:-k] -= bands[k, :-k] * known[k:]
        return solveh_banded(bands[:width, inside], pull[inside], lower=True, check_finite=False)


def _whitening_filter(series: Array) -> Array:
    """Of the first order, unless a higher one predicts far better. Burg's method fits it."""
    forward = series / max(np.abs(series).max(), 1e-300)
    forward = backward = forward - forward.mean()
    filters, spreads = [np.ones(1)], []
    for _ in range(_SMOOTH_ORDER if len(series) > 4 * _SMOOTH_ORDER else 1):
        forward, backward = forward[1:], backward[:-1]
        reflection = 2 * forward @ backward / (forward @ forward + backward @ backward + 1e-300)
        forward, backward = forward - reflection * backward, backward - reflection * forward
        taps = np.append(filters[-1], 0)
        filters.append(taps - reflection * taps[::-1])
        # Medians, so that it is the background that decides, and not a pattern in it.
        spreads.append(np.median(np.abs(forward - np.median(forward))))
    if spreads[0] > _SMOOTH_GAIN * spreads[-1]:
        return filters[-1]
    return np.array([1, min(filters[1][1], 0)])
