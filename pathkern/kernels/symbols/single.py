"""Kernels on single symbols."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences, in_one_alphabet
from pathkern._data.types import Array
from pathkern._features.maps import FeatureMap
from pathkern._features.symbols import SymbolFeatures
from pathkern._sweep.specs import Ground
from pathkern._sweep.steps import Steps
from pathkern.kernels.fitted import FittedKernel
from pathkern.kernels.step import FittedStepKernel, StepKernel
from pathkern.kernels.training import Training

_MOST_ONE_HOT = 1024


class DeltaKernel(StepKernel):
    """Kronecker's delta: 1 between equal symbols, and 0 otherwise. Numbers can be symbols too.

    >>> DeltaKernel()(["a", "b"], ["b"]).tolist()
    [[0.0], [1.0]]
    """

    is_psd = True
    _members = "symbols"

    def __init__(self, *, n_jobs: int | None = None, progress: bool = False) -> None:
        self.n_jobs = n_jobs
        self.progress = progress

    def evaluate(self, x: Array, y: Array) -> Array:
        s, t = in_one_alphabet(self.pack(x, "x").as_symbols(), self.pack(y, "y").as_symbols())
        return (s.values == t.values.T).astype(np.float64)

    def resolve(self, training: Training) -> FittedKernel:
        return FittedDelta()


@immutable
class FittedDelta(FittedStepKernel):
    in_unit_interval = True

    def steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        a, b = in_one_alphabet(a.as_symbols(), b.as_symbols())
        return Steps(Ground("delta"), a.values, b.values)

    def step_features(self, data: Sequences, meets_new_steps: bool) -> FeatureMap | None:
        alphabet = data.as_symbols().alphabet or ()
        few = len(alphabet) <= _MOST_ONE_HOT
        return SymbolFeatures(alphabet, np.eye(len(alphabet))) if few else None


class SubstitutionKernel(StepKernel):
    """matrix[i, j] between alphabet[i] and alphabet[j].

    The matrix must be symmetric; `is_psd` tells whether it is positive semi-definite.
    A symbol outside the alphabet is an error, since the matrix says nothing about it.

    >>> SubstitutionKernel([[1, 0.5], [0.5, 1]], "AG").pair("A", "G")
    0.5
    """

    _members = "symbols"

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
        return FittedSubstitution(*self._table()).is_psd

    def evaluate(self, x: Array, y: Array) -> Array:
        kernel = FittedSubstitution(*self._table())
        rows, columns = (kernel.codes(self.pack(z)).ravel().astype(np.int64) for z in (x, y))
        return kernel.table[np.ix_(rows, columns)]

    def resolve(self, training: Training) -> FittedKernel:
        kernel = FittedSubstitution(*self._table())
        if training.data is not None:
            kernel.codes(training.data)  # an unknown symbol is an error now, and not later
        return kernel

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


@immutable
class FittedSubstitution(FittedStepKernel):
    table: Array
    alphabet: tuple[Hashable, ...]

    @property
    def is_psd(self) -> bool:
        spectrum = np.linalg.eigvalsh(self.table)
        return bool(spectrum[0] >= -1e-13 * spectrum[-1])

    def codes(self, data: Sequences) -> Array:
        """Each step's row in the table."""
        coded = data.as_symbols().recoded(self.alphabet)
        for step in np.flatnonzero(coded.values >= len(self.alphabet))[:1]:
            i, position = data.locate(step)
            raise ValueError(
                f"Sequence {i} has {coded[i][position]!r} at step {position}, which is not in the "
                "substitution matrix's alphabet"
            )
        return coded.values

    def steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        return Steps(Ground("table", table=self.table), self.codes(a), self.codes(b))

    def step_features(self, data: Sequences, meets_new_steps: bool) -> FeatureMap | None:
        if len(self.alphabet) > _MOST_ONE_HOT or not self.is_psd:
            return None
        spectrum, axes = np.linalg.eigh(self.table)
        return SymbolFeatures(self.alphabet, axes * np.sqrt(spectrum.clip(0)))
