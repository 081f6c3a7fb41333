"""Transformers of numeric sequences. An array stays an array, and a ragged list stays ragged."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from pathkern._data import series
from pathkern._data.frames import case_index, is_frame
from pathkern._data.inputs import as_sequences
from pathkern._data.layout import Layout
from pathkern._data.named import Names, named
from pathkern._data.parameters import choice, is_auto, whole
from pathkern._data.sequences import Sequences, note_width
from pathkern._data.state import Storable
from pathkern._data.statistics import ROUNDING
from pathkern._data.types import Array
from pathkern._schedule.memory import require_memory

__all__ = ["Imputer", "Resampler", "ZNormalizer", "from_aeon"]

# float32 has few bits to spare, so only its last two are taken for rounding errors.
_SINGLE_ROUNDING = 2 * float(np.finfo(np.float32).eps)


def from_aeon(X: Any) -> list[Array]:
    """From aeon's and sktime's layout, (n, channels, length), to sequences of (length, channels).

    >>> from_aeon(np.zeros((10, 3, 50)))[0].shape
    (50, 3)
    """
    if is_frame(X):  # these say for themselves which way time runs
        return list(as_sequences(X, allow_gaps=True).unpacked(flat=False))
    return [named(np.transpose(sequence), Names()) for sequence in X]


class _Transformer(Storable, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):
    """It makes its own DataFrames, since scikit-learn's hold only tables of one width."""

    _allow_gaps = False
    _output: str | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Remember the channels of X, to check new input against."""
        data = self._pack(X)
        self._learn(data)
        self.layout_ = Layout.of(data)
        note_width(self, data)
        return self

    def transform(self, X: Any) -> Any:
        """An array if the results have one length, and otherwise a list. See `set_output`."""
        X = list(X) if isinstance(X, Iterator) else X
        data = self._apply(self._pack(X, getattr(self, "layout_", None)), X)
        if (self._output or get_config()["transform_output"]) == "pandas":
            return self._frame(data, X)
        return data.unpacked(flat=np.ndim(X) < 3 if hasattr(X, "shape") else np.ndim(X[0]) == 1)

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, and transform the same input."""
        X = list(X) if isinstance(X, Iterator) else X
        return self.fit(X).transform(X)

    def set_output(self, *, transform: str | None = None) -> Self:
        """With "pandas", `transform` returns a DataFrame with a row for each sequence.

        Sequences of one channel and the fitted length have a column for each step. Others have a
        column for each channel, with a Series in each cell.
        """
        if transform is not None:
            self._output = choice("transform", transform, ("default", "pandas"))
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The columns of the DataFrame that `transform` makes of data like the fitted data."""
        check_is_fitted(self, "layout_")
        return self._column_names(self._table_width() or self.layout_.channels, input_features)

    def _table_width(self) -> int | None:
        """The length of the results, if the fitted data gives a plain table."""
        return getattr(self, "n_features_in_", None) if self.layout_.channels == 1 else None

    def _column_names(self, count: int, given: Any = None) -> Array:
        fitted = getattr(self, "feature_names_in_", ())
        names = fitted if given is None or len(given) == 0 else given
        return np.array(names if len(names) == count else [f"x{i}" for i in range(count)], object)

    def _frame(self, data: Sequences, X: Any) -> Any:
        import pandas as pd

        rows = X.index if isinstance(X, pd.DataFrame) and len(X) == len(data) else case_index(X)
        # The next step matches a table's columns by name, but takes Series of any length.
        fitted = hasattr(self, "layout_")
        as_table = self._table_width() == data.longest if fitted else data.channels == 1
        if (as_table or data.names.steps) and not data.ragged:
            table = data.values.reshape(len(data), -1)
            return pd.DataFrame(table, rows, self._column_names(data.longest, data.names.steps))
        cells = np.empty((len(data), data.channels), object)
        for i, channel in np.ndindex(cells.shape):
            cells[i, channel] = pd.Series(data[i][:, channel])
        return pd.DataFrame(cells, rows, self._column_names(data.channels, data.names.channels))

    def _learn(self, data: Sequences) -> None:
        pass

    def _pack(self, X: Any, like: Layout | None = None) -> Sequences:
        data = as_sequences(X, allow_gaps=self._allow_gaps, like=like)
        if data.alphabet is not None:
            raise ValueError(f"X holds symbols, but {type(self).__name__} takes numbers")
        return data

    def _apply(self, data: Sequences, X: Any) -> Sequences:
        """The result for X, which `data` is the packed form of. It shares no memory with X."""
        raise NotImplementedError

    def __sklearn_clone__(self) -> Self:
        return super().__sklearn_clone__().set_output(transform=self._output)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = self._allow_gaps
        return tags


class ZNormalizer(_Transformer):
    """Gives each channel of each sequence mean 0 and deviation 1.

    One that is constant, or differs only by rounding errors, becomes zeros.

    >>> ZNormalizer().fit_transform([[1, 3], [0.3, 0.1 + 0.2]]).tolist()
    [[-1.0, 1.0], [0.0, 0.0]]
    """

    def _apply(self, data: Sequences, X: Any) -> Sequences:
        single = np.asarray(X.iloc[0] if hasattr(X, "iloc") else X[0]).dtype == np.float32
        rounding = _SINGLE_ROUNDING if single else ROUNDING
        return series.z_normalized(data, rounding).with_names(data.names)


class Imputer(_Transformer):
    """Fills gaps (NaN) by linear interpolation, and at either end with the nearest value.

    Trailing steps that are NaN in every channel are padding, and are dropped.

    >>> Imputer().fit_transform([[np.nan, 1, np.nan, 3]]).tolist()
    [[1.0, 1.0, 2.0, 3.0]]
    """

    _allow_gaps = True

    def _apply(self, data: Sequences, X: Any) -> Sequences:
        values = data.values.copy()
        gaps = np.logical_or.reduceat(np.isnan(values), data.starts[:-1])
        for i, channel in np.argwhere(gaps):
            signal = values[data.starts[i] : data.starts[i + 1], channel]
            missing = np.isnan(signal)
            if missing.all():
                raise ValueError(f"X: sequence {i} has no value at all in channel {channel}")
            known = np.flatnonzero(~missing)
            signal[missing] = 2 * np.interp(np.flatnonzero(missing), known, signal[known] / 2)
        return data.with_values(values).with_names(data.names)


class Resampler(_Transformer):
    """Brings every sequence to one length, by linear interpolation. "auto" is the median length.

    >>> Resampler(3).fit_transform([[0, 2], [0, 1, 2, 3, 4]]).tolist()
    [[0.0, 1.0, 2.0], [0.0, 2.0, 4.0]]
    """

    def __init__(self, length: int | str = "auto") -> None:
        self.length = length

    def _learn(self, data: Sequences) -> None:
        auto = is_auto(self.length)
        self.length_ = series.median_length(data) if auto else whole("length", self.length, 1)

    def _table_width(self) -> int | None:
        return self.length_ if self.layout_.channels == 1 else None

    def _apply(self, data: Sequences, X: Any) -> Sequences:
        check_is_fitted(self, "length_")
        size = 64 * len(data) * self.length_ * data.channels
        require_memory(size, f"Resampling to {self.length_:,} steps", "Choose a smaller length")
        result = series.resampled(data, self.length_).take(slice(None))
        return result.with_names(Names(channels=data.names.channels))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = True
        return tags
