"""Kernels on single symbols."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.parameters import flag
from pathkern._data.sequences import Sequences, in_one_alphabet
from pathkern._data.types import Array
from pathkern._features.maps import FeatureMap
from pathkern._features.symbols import SymbolFeatures
from pathkern._sweep.specs import Ground
from pathkern._sweep.steps import Steps
from pathkern.kernels.fitted import FittedKernel
from pathkern.kernels.step import FittedStepKernel, StepKernel
from pathkern.kernels.symbols.molecules import residue_codes
from pathkern.kernels.symbols.scores import molecule_scored, published_scores, similarities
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

    With `log_odds`, the matrix holds alignment scores for residues in upper case, as those of
    `named` do. The kernel is then exp(-2 d / mean d), for d = S(a, a) + S(b, b) - 2 S(a, b), which
    is made PSD. Case is ignored, and a residue that the matrix lacks counts as its X or N.

    >>> SubstitutionKernel([[1, 0.5], [0.5, 1]], "AG").pair("A", "G")
    0.5
    """

    _members = "symbols"
    log_odds = False  # for pickles from before it was a parameter

    def __init__(
        self,
        matrix: Any = None,
        alphabet: Any = None,
        log_odds: bool = False,
        *,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.matrix = matrix
        self.alphabet = alphabet
        self.log_odds = log_odds
        self.n_jobs = n_jobs
        self.progress = progress

    @classmethod
    def named(cls, name: str, **options: Any) -> Self:
        """The kernel of a published matrix, such as "BLOSUM62", "PAM250" or "NUC.4.4".

        BLOSUM62 is built in, and the others come from Biopython, which is the `bio` extra.

        >>> blosum = SubstitutionKernel.named("BLOSUM62")
        >>> blosum(["I"], ["I", "V", "d"]).round(2).tolist()
        [[1.0, 0.73, 0.08]]
        """
        return cls(*published_scores(name), **{"log_odds": True, **options})

    @property
    def is_psd(self) -> bool:
        return self._kernel().is_psd

    def evaluate(self, x: Array, y: Array) -> Array:
        kernel = self._kernel()
        rows, columns = (kernel.codes(self.pack(z)).ravel().astype(np.int64) for z in (x, y))
        return kernel.table[np.ix_(rows, columns)]

    def resolve(self, training: Training) -> FittedKernel:
        kernel = self._kernel()
        if training.data is not None:
            kernel.codes(training.data)  # an unknown symbol is an error now, and not later
        return kernel

    def scores(self) -> "FittedSubstitution":
        """The matrix as it stands, for a kernel that adds scores up along an alignment."""
        table, alphabet = self._table()
        molecule = molecule_scored(alphabet) if flag("log_odds", self.log_odds) else None
        return FittedSubstitution(table, alphabet, molecule)

    def _kernel(self) -> "FittedSubstitution":
        scores = self.scores()
        return replace(scores, table=similarities(scores.table)) if self.log_odds else scores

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
    molecule: str | None = None
    """If set, symbols are read as its residues."""

    @property
    def ignores_case(self) -> bool:
        return self.molecule is not None

    @property
    def is_psd(self) -> bool:
        spectrum = np.linalg.eigvalsh(self.table)
        return bool(spectrum[0] >= -1e-13 * spectrum[-1])

    def codes(self, data: Sequences) -> Array:
        """Each step's row in the table."""
        data = data.as_symbols()
        if self.molecule is None:
            codes = data.recoded(self.alphabet).values
        else:
            codes = residue_codes(data, self.molecule, self.alphabet)[:, None].astype(np.float64)
        for step in np.flatnonzero((codes < 0) | (codes >= len(self.alphabet)))[:1]:
            i, position = data.locate(step)
            raise ValueError(
                f"Sequence {i} has {data[i][position]!r} at step {position}, which is not in the "
                "substitution matrix's alphabet"
            )
        return codes

    def steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        return Steps(Ground("table", table=self.table), self.codes(a), self.codes(b))

    def step_features(self, data: Sequences, meets_new_steps: bool) -> FeatureMap | None:
        if len(self.alphabet) > _MOST_ONE_HOT or not self.is_psd:
            return None
        spectrum, axes = np.linalg.eigh(self.table)
        rows = axes * np.sqrt(spectrum.clip(0))
        return ResidueFeatures(self, rows) if self.molecule else SymbolFeatures(self.alphabet, rows)


@immutable
class ResidueFeatures:
    """One row of features for each row of a matrix that reads residues."""

    matrix: FittedSubstitution
    rows: Array

    @property
    def size(self) -> int:
        return self.rows.shape[1]

    def __call__(self, data: Sequences) -> Array:
        return self.rows[self.matrix.codes(data)[:, 0].astype(np.int64)]
