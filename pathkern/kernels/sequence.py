"""The base of kernels between whole sequences."""

from itertools import product
from typing import Any

import numpy as np

from pathkern._data.parameters import precision
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Check, Indices
from pathkern._schedule.devices import device_named
from pathkern._schedule.tiles import Job
from pathkern.kernels.base import Kernel


class SequenceKernel(Kernel):
    """The base of kernels on sequences. A new one defines `evaluate`, and `is_psd`.

    The built-in ones also take `dtype`, "float64" or "float32", and `device`, "cpu" or "cuda".

    >>> class SameMean(SequenceKernel):
    ...     is_psd = True
    ...     def evaluate(self, s, t):
    ...         return np.exp(-((s.mean() - t.mean()) ** 2))
    >>> SameMean().pair([0, 2], [1, 1, 1])
    1.0
    """

    dtype: Any = "float64"

    def evaluate(self, s: Array, t: Array) -> float:
        """The value for two sequences: arrays (length, channels) of numbers, or of symbols."""
        raise NotImplementedError(f"{type(self).__name__} must define evaluate(s, t)")

    def _value(self, s: Array, t: Array) -> float:
        value = float(self.evaluate(s.copy(), t.copy()))
        if not np.isfinite(value):
            raise ValueError(f"{type(self).__name__}.evaluate returned {value}")
        return value

    def _job(self, a: Sequences, b: Sequences) -> Job:
        def tile(rows: Indices, columns: Indices, check: Check) -> Array:
            values = np.zeros((len(rows), len(columns)))
            for i, j in product(range(len(rows)), range(len(columns))):
                if rows is not columns or i <= j:
                    check()
                    values[i, j] = self._value(a[rows[i]], b[columns[j]])
            return values

        return Job(tile, 16)

    def _diagonal(self, data: Sequences) -> Array:
        return np.array([self._value(s, s) for s in data])

    @property
    def _dtype(self) -> np.dtype[Any]:
        device_named(self.device)
        return precision(self.dtype)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags
