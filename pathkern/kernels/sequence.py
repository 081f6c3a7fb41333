"""The base of kernels between whole sequences."""

from itertools import product
from typing import Any

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.parameters import precision
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Check, Indices
from pathkern._schedule.tiles import Job, Workers
from pathkern.kernels.base import Kernel
from pathkern.kernels.fitted import FittedKernel
from pathkern.kernels.training import Training


class SequenceKernel(Kernel):
    """The base of kernels on sequences. A new one defines `evaluate`, and `is_psd`.

    The built-in ones also take `dtype`, "float64" or "float32", and `device`, "cpu" or "cuda".
    Their `evaluate` is their formula too, and a subclass may override it.

    >>> class SameMean(SequenceKernel):
    ...     is_psd = True
    ...     def evaluate(self, s, t):
    ...         return np.exp(-((s.mean() - t.mean()) ** 2))
    >>> SameMean().pair([0, 2], [1, 1, 1])
    1.0
    """

    _members = "sequences"
    dtype: Any = "float64"

    def evaluate(self, s: Array, t: Array) -> float:
        """The value for two sequences: arrays (length, channels) of numbers, or of symbols."""
        raise NotImplementedError(f"{type(self).__name__} must define evaluate(s, t)")

    def _through_evaluate(self) -> FittedKernel:
        return EvaluatedSequences(self)


class FeatureKernel(SequenceKernel):
    """The base of kernels that are the inner product of explicit features.

    Their `resolve` returns a `FeatureProduct`.
    """

    is_psd = True
    _knows_only_training_symbols = True

    def resolve(self, training: Training) -> FittedKernel:
        raise NotImplementedError

    def evaluate(self, s: Array, t: Array) -> float:
        """<φ(s), φ(t)>, where φ has length 1 if the kernel is normalised."""
        a, b = self._pair_operands(s, t)
        phi = self._resolved_for(a).features(a)
        return float(phi(a)[0] @ phi(b)[0])


@immutable
class EvaluatedSequences(FittedKernel):
    """A user's kernel on sequences: one call of its `evaluate` for each pair."""

    kernel: SequenceKernel

    @property
    def dtype(self) -> np.dtype[Any]:
        return precision(self.kernel.dtype)

    def job(self, a: Sequences, b: Sequences, workers: Workers) -> Job:
        def tile(rows: Indices, columns: Indices, check: Check) -> Array:
            values = np.zeros((len(rows), len(columns)))
            for i, j in product(range(len(rows)), range(len(columns))):
                if rows is not columns or i <= j:
                    check()
                    values[i, j] = self._evaluate(a[rows[i]], b[columns[j]])
            return values

        return Job(tile, side=16)  # small, since Python is slow and progress should show

    def diagonal(self, data: Sequences, workers: Workers) -> Array:
        return np.array([self._evaluate(s, s) for s in data])

    def _evaluate(self, s: Array, t: Array) -> float:
        value = float(self.kernel.evaluate(s.copy(), t.copy()))
        if not np.isfinite(value):
            raise ValueError(f"{type(self.kernel).__name__}.evaluate returned {value}")
        return value
