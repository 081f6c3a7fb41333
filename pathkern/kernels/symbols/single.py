"""Kernels on single symbols."""

from collections.abc import Hashable
from numbers import Number
from typing import Any

import numpy as np

from pathkern._data.inputs import as_symbols
from pathkern._data.sequences import Sequences, in_one_alphabet
from pathkern._data.types import Array
from pathkern._features.maps import FeatureMap
from pathkern._features.symbols import SymbolFeatures
from pathkern._sweep.specs import Ground
from pathkern._sweep.steps import Steps
from pathkern.kernels.step import StepKernel

_MOST_ONE_HOT = 1024


class _SymbolKernel(StepKernel):
    _pack = staticmethod(as_symbols)  # type: ignore[assignment]

    def _pack_one(self, item: Any, name: str) -> Sequences:
        return self._pack([[item] if isinstance(item, Number) else item], name)


class DeltaKernel(_SymbolKernel):
    """Kronecker's delta: 1 between equal symbols, and 0 otherwise. Numbers can be symbols too.

    >>> DeltaKernel()(["a", "b"], ["b"]).tolist()
    [[0.0], [1.0]]
    """

    is_psd = True
    _in_unit_interval = True

    def __init__(self, *, n_jobs: int | None = None, progress: bool = False) -> None:
        self.n_jobs = n_jobs
        self.progress = progress

    def _steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        a, b = in_one_alphabet(a.as_symbols(), b.as_symbols())
        return Steps(Ground("delta"), a.values, b.values)

    def _step_features(self, data: Sequences, lasting: bool) -> FeatureMap | None:
        alphabet = data.as_symbols().alphabet or ()
        few = len(alphabet) <= _MOST_ONE_HOT
        return SymbolFeatures(alphabet, np.eye(len(alphabet))) if few else None


class SubstitutionKernel(_SymbolKernel):
    """matrix[i, j] between alphabet[i] and alphabet[j].

    The matrix must be symmetric; `is_psd` tells whether it is positive semi-definite.
    A symbol outside the alphabet is an error, since the matrix says nothing about it.

    >>> SubstitutionKernel([[1, 0.5], [0.5, 1]], "AG").pair("A", "G")
    0.5
    """

    def __init__(
        self,
        matrix: Any = None,
        alphabet: Any = None,
        *,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.matrix = matrix
        self.alphabet = alphabet
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def is_psd(self) -> bool:
        spectrum = np.linalg.eigvalsh(self._table()[0])
        return bool(spectrum[0] >= -1e-13 * spectrum[-1])

    def _table(self) -> tuple[Array, tuple[Hashable, ...]]:
        if self.matrix is None or self.alphabet is None:
            raise ValueError("SubstitutionKernel needs a matrix and its alphabet")
        alphabet, matrix = tuple(self.alphabet), np.asarray(self.matrix)
        if len(set(alphabet)) < len(alphabet) or not alphabet:
            raise ValueError("alphabet must list each symbol once")
        if matrix.shape != (len(alphabet),) * 2 or matrix.dtype.kind not in "fiub":
            raise ValueError(
                f"matrix must be {len(alphabet)} by {len(alphabet)} real numbers, like the "
                f"alphabet, not {matrix.dtype} of shape {matrix.shape}"
            )
        matrix = matrix.astype(np.float64)
        if not np.isfinite(matrix).all():
            raise ValueError("matrix holds NaN or inf")
        for i, j in np.argwhere(np.abs(matrix - matrix.T) > 1e-12 * np.abs(matrix).max()):
            raise ValueError(
                f"matrix must be symmetric, but gives {alphabet[i]!r}, {alphabet[j]!r} "
                f"{matrix[i, j]:g} one way and {matrix[j, i]:g} the other"
            )
        return np.ascontiguousarray((matrix + matrix.T) / 2), alphabet

    def _codes(self, data: Sequences, alphabet: tuple[Hashable, ...]) -> Array:
        coded = data.as_symbols().recoded(alphabet)
        for step in np.flatnonzero(coded.values >= len(alphabet))[:1]:
            i, position = data.locate(step)
            raise ValueError(
                f"Sequence {i} has {coded[i][position]!r} at step {position}, which is not in the "
                "substitution matrix's alphabet"
            )
        return coded.values

    def _learn(self, data: Sequences) -> None:
        self._codes(data, self._table()[1])

    def _steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        table, alphabet = self._table()
        x, y = self._codes(a, alphabet), self._codes(b, alphabet)
        return Steps(Ground("table", table=table), x, y)

    def _step_features(self, data: Sequences, lasting: bool) -> FeatureMap | None:
        table, alphabet = self._table()
        if len(alphabet) > _MOST_ONE_HOT or not self.is_psd:
            return None
        spectrum, axes = np.linalg.eigh(table)
        return SymbolFeatures(alphabet, axes * np.sqrt(spectrum.clip(0)))
