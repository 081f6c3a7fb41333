"""The local alignment kernel (Saigo, Vert, Ueda and Akutsu, 2004)."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.parameters import flag, is_auto, number, precision
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._schedule.devices import CPU
from pathkern._schedule.tiles import Job, Workers
from pathkern._sweep.jobs import self_values, sweep_job
from pathkern._sweep.specs import Band, Rule
from pathkern._sweep.sweeps import Sweeper
from pathkern.kernels.fitted import FittedKernel
from pathkern.kernels.sequence import SequenceKernel
from pathkern.kernels.symbols.molecules import RESIDUES, WILDCARD, molecule_of
from pathkern.kernels.symbols.single import FittedDelta, FittedSubstitution, SubstitutionKernel
from pathkern.kernels.training import Training

# On random DNA these are on the scale of BLOSUM62 on proteins, so one β and one gap cost suit both.
_MATCH, _MISMATCH, _UNKNOWN = 4.0, -5.0, -2.0
_LONGEST_IN_FLOAT32 = 2048  # beyond it, a float32 sum of all the cells would drop most of them
_MOST_EXPONENT = 1e6  # β times a score; float32 then still holds the exponents as whole numbers


class LocalAlignmentKernel(SequenceKernel):
    """log(K) / β, where K sums exp(β × score) over all local alignments, and the empty one.

    As β grows, this tends to the Smith-Waterman score. It is right at any length. It is not PSD:
    the estimators repair it. Numbers are taken as symbols.

    Parameters
    ----------
    substitution : "auto", the name of a published matrix, or a `SubstitutionKernel`
        The score of two aligned symbols: that kernel's `matrix` as it stands. "auto" is BLOSUM62 if
        the data looks like proteins, and otherwise 4 for a match and -5 for a mismatch.
    gap_open, gap_extend : numbers of at least 0
        A gap of n steps costs gap_open + (n - 1) × gap_extend.
    beta : a positive number
    normalize : bool
        Divide by the geometric mean of each sequence's value against itself.

    >>> kernel = LocalAlignmentKernel("BLOSUM62", beta=50, normalize=False)
    >>> round(kernel.pair("HEAGAWGHEE", "PAWHEAE"), 1)
    17.0
    """

    def __init__(
        self,
        substitution: Any = "auto",
        gap_open: float = 11,
        gap_extend: float = 1,
        beta: float = 0.5,
        normalize: bool = True,
        *,
        dtype: Any = "float64",
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.substitution = substitution
        self.gap_open = gap_open
        self.gap_extend = gap_extend
        self.beta = beta
        self.normalize = normalize
        self.dtype = dtype
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def _knows_only_training_symbols(self) -> bool:
        return is_auto(self.substitution) and not self._evaluates

    def evaluate(self, s: Array, t: Array) -> float:
        """L(s, t) / sqrt(L(s, s) L(t, t)), where L = log(K) / β."""
        a, b = self._pair_operands(s, t)
        kernel = self._resolved_for(a)
        score, workers = replace(kernel, normalize=False).pair, Workers()
        value = score(a, b, workers)
        if kernel.normalize:
            value /= math.sqrt(score(a, a, workers) * score(b, b, workers)) or 1
        return float(value)

    def resolve(self, training: Training) -> FittedKernel:
        scores = self._scores(training)
        if scores is not None and training.data is not None:
            scores.codes(training.data)  # an unknown symbol is an error now, and not later
        kernel = FittedLocalAlignment(
            scores,
            number("gap_open", self.gap_open, 0),
            number("gap_extend", self.gap_extend, 0),
            number("beta", self.beta),
            flag("normalize", self.normalize),
            precision(self.dtype).name,
        )
        if kernel.largest_exponent > _MOST_EXPONENT:
            raise ValueError(
                f"beta times a score or a gap's cost must be at most {_MOST_EXPONENT:g}, "
                f"not {kernel.largest_exponent:g}"
            )
        return kernel

    def _scores(self, training: Training) -> FittedSubstitution | None:
        if isinstance(self.substitution, SubstitutionKernel):
            return self.substitution.scores()
        if not isinstance(self.substitution, str):
            raise ValueError(
                "substitution must be 'auto', the name of a matrix, or a "
                f"SubstitutionKernel(matrix, alphabet), not {self.substitution!r}"
            )
        if not is_auto(self.substitution):
            return SubstitutionKernel.named(self.substitution).scores()
        molecule = molecule_of(training.example)
        if molecule == "dna":
            table = np.where(np.eye(4), _MATCH, _MISMATCH)
            table = np.pad(table, (0, 1), constant_values=_UNKNOWN)
            return FittedSubstitution(table, (*RESIDUES["dna"], WILDCARD["dna"]), "dna")
        return SubstitutionKernel.named("BLOSUM62").scores() if molecule else None


@immutable
class FittedLocalAlignment(FittedKernel):
    scores: FittedSubstitution | None
    """None scores only matches and mismatches."""
    gap_open: float
    gap_extend: float
    beta: float
    normalize: bool
    precision: str

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self.precision)

    @property
    def ignores_case(self) -> bool:
        return self.scores is not None and self.scores.ignores_case

    @property
    def largest_exponent(self) -> float:
        score = -_MISMATCH if self.scores is None else float(np.abs(self.scores.table).max())
        return self.beta * max(score, self.gap_open, self.gap_extend)

    def job(self, a: Sequences, b: Sequences, workers: Workers) -> Job:
        sweepers, workers = [self._sweeper(a, b)], _on_the_processor(workers)
        if self.normalize:
            return sweep_job(sweepers, workers, normalize=_cosines, key=self)
        return sweep_job(sweepers, workers, finish=lambda logarithms: logarithms / self.beta)

    def diagonal(self, data: Sequences, workers: Workers) -> Array:
        logarithms = self_values([self._sweeper(data, data)], _on_the_processor(workers), self)
        return np.sign(logarithms) if self.normalize else logarithms / self.beta

    def _sweeper(self, a: Sequences, b: Sequences) -> Sweeper:
        is_short = max(a.longest, b.longest) <= _LONGEST_IN_FLOAT32
        dtype = self.dtype if is_short else np.dtype(np.float64)
        scale, shift = (_MATCH - _MISMATCH, -_MISMATCH) if self.scores is None else (1.0, 0.0)
        rule = Rule(
            "local_alignment",
            rate=self.beta * scale,
            shift=self.beta * shift,
            gap_open=self.beta * self.gap_open,
            gap_extend=self.beta * self.gap_extend,
        )
        if self.largest_exponent > -math.log(np.finfo(dtype).tiny) - 2:  # no float holds a weight
            rule = rule.widened
        steps = (self.scores or FittedDelta()).steps(a, b).astype(dtype)
        return Sweeper(rule, Band(), steps, a, b, dtype)


def _on_the_processor(workers: Workers) -> Workers:
    """It has no GPU route, but may be part of a sum whose other kernels have."""
    return workers._replace(device=CPU)


def _cosines(values: Array, self_a: Array, self_b: Array) -> Array:
    """A sequence of wildcards scores 0 against itself at a large β, and then against anything."""
    lengths = np.sqrt(self_a) * np.sqrt(self_b)
    return values / np.where(lengths > 0, lengths, np.inf)
