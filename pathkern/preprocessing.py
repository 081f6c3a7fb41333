"""Transformers of numeric sequences. An array stays an array, and a ragged list stays ragged."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from pathkern._data import series
from pathkern._data.inputs import as_sequences
from pathkern._data.parameters import is_auto, whole
from pathkern._data.sequences import Sequences, note_width, require_alike
from pathkern._data.types import Array
from pathkern._schedule.memory import require_memory

__all__ = ["Imputer", "Resampler", "ZNormalizer", "from_aeon"]


def from_aeon(X: Any) -> list[Array]:
    """From aeon's and sktime's layout, (n, channels, length), to sequences of (length, channels).

    >>> from_aeon(np.zeros((10, 3, 50)))[0].shape
    (50, 3)
    """
    return [np.transpose(sequence) for sequence in X]


class _Transformer(TransformerMixin, BaseEstimator):
    _allow_gaps = False

    def fit(self, X: Any, y: Any = None) -> Self:
        note_width(self, self._pack(X))
        return self

    def transform(self, X: Any) -> Array | list[Array]:
        X = np.asarray(X) if hasattr(X, "__array__") and not np.ma.isMA(X) else X
        X = list(X) if isinstance(X, Iterator) else X
        data = self._apply(self._pack(X))
        flat = data.channels == 1 and np.ndim(X[0]) == 1
        values = data.values[:, 0] if flat else data.values
        if data.ragged:
            return np.split(values, data.starts[1:-1])
        return values.reshape(len(data), -1, *values.shape[1:])

    def _pack(self, X: Any) -> Sequences:
        data = as_sequences(X, allow_gaps=self._allow_gaps)
        if data.alphabet is not None:
            raise ValueError(f"X holds symbols, but {type(self).__name__} takes numbers")
        return data

    def _apply(self, data: Sequences) -> Sequences:
        """New values: never the caller's own."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = self._allow_gaps
        return tags


class ZNormalizer(_Transformer):
    """Gives each channel of each sequence mean 0 and deviation 1. A constant one becomes zeros.

    >>> ZNormalizer().fit_transform([[1, 3], [7, 7]]).tolist()
    [[-1.0, 1.0], [0.0, 0.0]]
    """

    def _apply(self, data: Sequences) -> Sequences:
        return series.z_normalized(data)


class Imputer(_Transformer):
    """Fills gaps (NaN) by linear interpolation, and at either end with the nearest value.

    Trailing steps that are NaN in every channel are padding, and are dropped.

    >>> Imputer().fit_transform([[np.nan, 1, np.nan, 3]]).tolist()
    [[1.0, 1.0, 2.0, 3.0]]
    """

    _allow_gaps = True

    def _apply(self, data: Sequences) -> Sequences:
        values = data.values.copy()
        gaps = np.logical_or.reduceat(np.isnan(values), data.starts[:-1])
        for i, channel in np.argwhere(gaps):
            signal = values[data.starts[i] : data.starts[i + 1], channel]
            missing = np.isnan(signal)
            if missing.all():
                raise ValueError(f"X: sequence {i} has no value at all in channel {channel}")
            known = np.flatnonzero(~missing)
            signal[missing] = 2 * np.interp(np.flatnonzero(missing), known, signal[known] / 2)
        return data.with_values(values)


class Resampler(_Transformer):
    """Brings every sequence to one length, by linear interpolation. "auto" is the median length.

    >>> Resampler(3).fit_transform([[0, 2], [0, 1, 2, 3, 4]]).tolist()
    [[0.0, 1.0, 2.0], [0.0, 2.0, 4.0]]
    """

    def __init__(self, length: int | str = "auto") -> None:
        self.length = length

    def fit(self, X: Any, y: Any = None) -> Self:
        data = self._pack(X)
        auto = is_auto(self.length)
        self.length_ = series.median_length(data) if auto else whole("length", self.length, 1)
        note_width(self, data)
        self._like_ = data.first_step()
        return self

    def _apply(self, data: Sequences) -> Sequences:
        check_is_fitted(self, "length_")
        require_alike(data, self._like_, "X", "the fitted data")
        size = 64 * len(data) * self.length_ * data.channels
        require_memory(size, f"Resampling to {self.length_:,} steps", "Choose a smaller length")
        return series.resampled(data, self.length_).take(slice(None))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = True
        return tags
