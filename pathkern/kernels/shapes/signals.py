"""Views of a series, such as its changes or its spectrum, free of the channels' units."""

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
_DIFFERENCES = {"differences": 1, "slopes": 1, "bends": 2}
_MOST_SYMBOL_CHANNELS = 24  # a larger alphabet gets random signs in this many channels
_LEAST_AMPLITUDE = 1e-4  # of the channel's spread; the logarithm of anything fainter is noise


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
        if self.symbols:
            data = data.with_values(self.symbols(data))
        if self.length:
            data = series.resampled(data, self.length)
        if self.view == "shapes":
            return series.z_normalized(data)
        data = series.standardized(data, self.mean, self.spread)
        for _ in range(_DIFFERENCES.get(self.view, 0)):
            data = series.differenced(data)
        if self.view == "envelope":
            return _envelopes(data)
        if self.view == "spectrum":
            return Sequences.from_array(np.sqrt(_amplitudes(data, self.period, tapered=False)))
        if self.view == "log_spectrum":
            amplitudes = _amplitudes(data, self.period, tapered=True)
            return Sequences.from_array(np.log(amplitudes + _LEAST_AMPLITUDE))
        return data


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
        gains = np.sin(np.arange(1, length + 1) * (np.pi / (length + 1))) ** 2 if tapered else 1
        group = (group - group.sum(axis=1, keepdims=True) / length) * np.reshape(gains, (-1, 1))
        if length != period:
            padded = np.zeros((count, length + -length % period, channels))
            padded[:, :length] = group
            group = padded.reshape(count, -1, period, channels).sum(axis=1)
        wrapped[which] = group / np.sqrt(length)
    return np.ascontiguousarray(np.abs(fft.rfft(wrapped, axis=1)[:, 1:]))
