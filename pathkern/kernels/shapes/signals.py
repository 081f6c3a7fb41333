"""Views of a series, such as its changes or its spectrum, free of the channels' units."""

from collections.abc import Hashable

import numpy as np
from scipy import fft

from pathkern._data import series
from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences
from pathkern._data.statistics import centre_and_spread
from pathkern._data.types import Array
from pathkern._features.symbols import SymbolFeatures

VIEWS = (
    "values",
    "shapes",
    "differences",
    "slopes",
    "bends",
    "envelope",
    "spectrum",
    "log_spectrum",
)
"""A view's place here seeds its random choices, so new ones go at the end."""
_MOST_SYMBOL_CHANNELS = 24  # a larger alphabet gets random signs in this many channels
_LEAST_AMPLITUDE = 1e-4  # of the channel's spread; the logarithm of anything fainter is noise


class SharedViews(Sequences):
    """Sequences that several kernels are about to describe, so that each view is computed once."""

    def __init__(self, data: Sequences) -> None:
        super().__init__(data.values, data.starts, data.alphabet)
        self.views: dict[Hashable, Sequences] = {}


@immutable
class Signals:
    """Turns sequences into the signals that a family describes."""

    view: str
    length: int | None
    """What every sequence is first resampled to, if anything."""
    symbols: SymbolFeatures | None
    mean: Array
    spread: Array
    period: int = 2
    """A spectrum is taken at the multiples of 1 / period cycles a step."""

    @classmethod
    def of(cls, data: Sequences, view: str, resample: bool) -> "Signals":
        median = series.median_length(data)
        length, period = median if resample else None, max(2, median)
        if data.alphabet is None:
            return cls(view, length, None, *centre_and_spread(data), period)
        size, most = len(data.alphabet), _MOST_SYMBOL_CHANNELS
        signs = np.random.default_rng(0).choice([-1.0, 1], (size, most))
        symbols = SymbolFeatures(data.alphabet, np.eye(size) if size <= most else signs)
        return cls(view, length, symbols, np.zeros(1), np.ones(1), period)

    def __call__(self, data: Sequences) -> Sequences:
        return self._seen(data, self.view)

    def _seen(self, data: Sequences, view: str) -> Sequences:
        if not isinstance(data, SharedViews) or self.symbols:
            return self._computed(data, view)
        key = view, self.length, self.period, self.mean.tobytes(), self.spread.tobytes()
        if key not in data.views:
            data.views[key] = self._computed(data, view)
        return data.views[key]

    def _computed(self, data: Sequences, view: str) -> Sequences:
        if view in ("values", "shapes"):
            if self.symbols:
                data = data.with_values(self.symbols(data))
            if self.length:
                data = series.resampled(data, self.length)
            if view == "shapes":
                return series.z_normalized(data)
            return series.standardized(data, self.mean, self.spread)
        if view == "slopes":  # they differ only in how the banks smooth them
            return self._seen(data, "differences")
        if view == "bends":
            return series.differenced(self._seen(data, "differences"))
        values = self._seen(data, "values")
        if view == "differences":
            return series.differenced(values)
        if view == "envelope":
            return _envelopes(values)
        if view == "spectrum":
            return Sequences.from_array(np.sqrt(_amplitudes(values, self.period, tapered=False)))
        amplitudes = _amplitudes(values, self.period, tapered=True)
        return Sequences.from_array(np.log(amplitudes + _LEAST_AMPLITUDE))


def _envelopes(data: Sequences) -> Sequences:
    """The modulus of the analytic signal, which has the positive frequencies only, doubled."""
    values = np.empty_like(data.values)
    for which, group in data.by_length():
        length = group.shape[1]
        spectrum = fft.rfft(group, axis=1)
        spectrum[:, 0] = 0
        spectrum[:, : (length + 1) // 2] *= 2
        steps = data.step_indices(which) if data.ragged else slice(None)
        values[steps] = np.abs(fft.ifft(spectrum, length, axis=1)).reshape(-1, data.channels)
    return data.with_values(values)


def _amplitudes(data: Sequences, period: int, tapered: bool) -> Array:
    """|Fourier transform| / sqrt(length) of each centred series, at the same frequencies for all.

    Steps a whole period apart have the same phase at all of those, so they are added up first.
    The taper is Hann's: it keeps a strong frequency from leaking over the faint ones.
    """
    wrapped = np.empty((len(data), period, data.channels))
    for which, group in data.by_length():
        count, length, channels = group.shape
        group = group - group.sum(axis=1, keepdims=True) / length
        if tapered:
            group *= np.sin(np.arange(1, length + 1)[:, None] * (np.pi / (length + 1))) ** 2
        if length != period:
            padded = np.zeros((count, length + -length % period, channels))
            padded[:, :length] = group
            group = padded.reshape(count, -1, period, channels).sum(axis=1)
        wrapped[which] = group / np.sqrt(length)
    return np.ascontiguousarray(np.abs(fft.rfft(wrapped, axis=1)[:, 1:]))
