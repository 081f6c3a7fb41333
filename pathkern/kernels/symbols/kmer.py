"""The spectrum kernel (Leslie, Eskin and Noble, 2002) and its gapped form (Ghandi et al., 2014)."""

import math
from typing import Any

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.parameters import choice, flag, is_auto, number, precision, whole
from pathkern._data.sequences import Sequences, concatenated, in_one_alphabet
from pathkern._data.types import Array, Check, Indices
from pathkern._features.maps import FeatureMap
from pathkern._features.sparse import add_products
from pathkern._schedule.tiles import Job, Workers, never_cancelled
from pathkern._sweep.steps import finite
from pathkern.kernels.base import Learnt
from pathkern.kernels.fitted import FittedKernel
from pathkern.kernels.path.weights import PathWeights
from pathkern.kernels.sequence import SequenceKernel
from pathkern.kernels.symbols.kmer_counts import ENTRIES, Kmers, inverse_roots, row_squares
from pathkern.kernels.symbols.kmer_features import KmerFeatures, has_every_kmer
from pathkern.kernels.symbols.molecules import RESIDUES, molecule_of
from pathkern.kernels.training import Training

MOST_SEGMENTS = 1024
_MOST_PATTERNS = 100_000
_LONGEST_WINDOW = 256
_KMERS = 4096  # "auto" aims at this many k-mers, which is the usual choice for DNA and for proteins
_MOST_AUTO_K, _AUTO_GAPS = 8, 3


class KmerKernel(SequenceKernel):
    """Σ C(matches, k) over all pairs of windows: the number of gapped k-mers that they share.

    A feature is a choice of k places in a window, with the symbols at them, and its value is the
    number of windows that show it. It takes any symbols, such as words, and numbers as symbols.

    Parameters
    ----------
    k : a whole number, or "auto"
        "auto" is 6 for nucleotides and 3 for proteins, and less for many symbols or few steps.
    window : a whole number of at least k, None or "auto"
        None is k: plain k-mers. "auto" is that too if k is given, and otherwise leaves 3 gaps.
    both_strands : bool or "auto"
        Count the reverse complement too. "auto" does for nucleotides.
    segments : 1 to 1,024
        A sequence's windows are shared out among this many equal parts, and a match between two
        parts has their weight in the inversion-invariant path kernel. With 1, position does not
        count.
    c_hv, c_d : numbers of at least 0
        The step weights between segments, as in `PathKernel`. With 0 and 1, a segment matches only
        itself.
    from_ends : bool
        The segments are single windows: that many from each end. This is the path kernel itself,
        over k-mers, and it suits sequences of many lengths whose ends are aligned.
    overhang : bool
        Let windows reach past both ends, so that every k-mer there counts in full. That suits
        short sequences, and is quicker. Otherwise one shorter than a window has no features.
    molecule : "auto", "dna", "protein" or None
        For "dna" and "protein", case is ignored, and N, X and the other codes for an uncertain
        residue match nothing; for "dna", U is T. "auto" goes by the letters of the data.
    normalize : bool
        Divide by sqrt(K(s, s) K(t, t)).
    patterns : None or a whole number
        Count only this many of the C(window, k) choices of places, spread evenly from the most
        compact to the widest. Time goes with their number, and a few dozen learn as well as all.

    An unfitted kernel takes each "auto" from the first collection that it is given.

    >>> KmerKernel(2, 3, normalize=False).pair("BANANA", "ANNA")
    4.0
    >>> round(KmerKernel().pair("GATTACAGATTACA", "tgtaatctgtaatc"), 9)
    1.0
    """

    is_psd = True
    _knows_only_training_symbols = True

    k_ = Learnt("kmers.k")
    window_ = Learnt("kmers.window")
    both_strands_ = Learnt("kmers.both_strands")
    molecule_ = Learnt("kmers.molecule")

    def __init__(
        self,
        k: int | str = "auto",
        window: int | str | None = "auto",
        both_strands: bool | str = "auto",
        segments: int = 1,
        c_hv: float = 0.3,
        c_d: float = 0.4,
        from_ends: bool = False,
        overhang: bool = False,
        molecule: str | None = "auto",
        normalize: bool = True,
        patterns: int | None = None,
        *,
        dtype: Any = "float64",
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.k = k
        self.window = window
        self.both_strands = both_strands
        self.segments = segments
        self.c_hv = c_hv
        self.c_d = c_d
        self.from_ends = from_ends
        self.overhang = overhang
        self.molecule = molecule
        self.normalize = normalize
        self.patterns = patterns
        self.dtype = dtype
        self.n_jobs = n_jobs
        self.progress = progress

    def evaluate(self, s: Array, t: Array) -> float:
        """<φ(s), φ(t)>, where φ counts the k-mers, and has length 1 if the kernel is normalised."""
        a, b = self._pair_operands(s, t)
        both = concatenated(*in_one_alphabet(a.as_symbols(), b.as_symbols()))
        phi = self._resolved_for(a).features(both)(both)
        return float(phi[0] @ phi[1])

    def resolve(self, training: Training) -> FittedKernel:
        molecule = self._molecule(training.example)
        k, window = self._sizes(training.example, molecule)
        strands = molecule == "dna" if is_auto(self.both_strands) else self.both_strands
        if flag("both_strands", strands) and molecule != "dna":
            raise ValueError("both_strands needs nucleotides, and molecule 'dna' or 'auto'")
        overhang, from_ends = flag("overhang", self.overhang), flag("from_ends", self.from_ends)
        most = None if self.patterns is None else whole("patterns", self.patterns, 1)
        kmers = Kmers(k, window, overhang, molecule, bool(strands), self._basis(), from_ends, most)
        return FittedKmers(kmers, flag("normalize", self.normalize), precision(self.dtype).name)

    def _molecule(self, data: Sequences) -> str | None:
        if self.molecule is None:
            return None
        molecule: str | None = choice("molecule", self.molecule, ("auto", *RESIDUES))
        if is_auto(molecule):
            molecule = molecule_of(data, surely_dna=self.both_strands is True)
        elif data.alphabet is None:
            raise ValueError(f"molecule is {molecule!r}, but X holds numbers, not letters")
        return molecule

    def _sizes(self, data: Sequences, molecule: str | None) -> tuple[int, int]:
        given = None
        if not (self.window is None or is_auto(self.window)):
            given = whole("window", self.window, 1, _LONGEST_WINDOW)
        if is_auto(self.k):
            k, window = usual_sizes(data, molecule)
            k = min(k, given or k)
            window = k if self.window is None else given or window
        else:
            k = whole("k", self.k, 1, _LONGEST_WINDOW)
            window = given or k
        if window < k:
            raise ValueError(f"window must be at least k, which is {k}, not {window}")
        if math.comb(window, k) > _MOST_PATTERNS:
            raise ValueError(
                f"There are {math.comb(window, k):,} ways to choose k={k} places in "
                f"window={window}, and at most {_MOST_PATTERNS:,} are taken: shorten the window"
            )
        return k, window

    def _basis(self) -> Array:
        segments = whole("segments", self.segments, 1, MOST_SEGMENTS)
        c_hv, c_d = number("c_hv", self.c_hv, 0), number("c_d", self.c_d, 0)
        steps = PathWeights(c_hv, c_d, invariant=not self.from_ends)  # else each end has a half
        weights = finite(steps.matrix(segments, segments), "Lower c_hv and c_d")
        if steps.c_hv == 0:
            return np.diag(np.sqrt(weights.diagonal()))
        spectrum, axes = np.linalg.eigh(weights)
        kept = spectrum > np.finfo(float).eps * spectrum[-1]
        return np.ascontiguousarray(axes[:, kept] * np.sqrt(spectrum[kept]))


def usual_sizes(data: Sequences, molecule: str | None) -> tuple[int, int]:
    """The k and the window that suit this alphabet, within half of a typical length."""
    if molecule is None:  # rare symbols hardly count: this is the perplexity
        counts = np.bincount(data.as_symbols().values[:, 0].astype(np.int64))
        shares = counts[counts > 0] / counts.sum()
        entropy = max(-float(shares @ np.log(shares)), math.log(2))
    else:
        entropy = math.log(len(RESIDUES[molecule]))
    room = max(1, int(np.median(data.lengths)) // 2)
    k = max(1, min(round(math.log(_KMERS) / entropy), _MOST_AUTO_K, room))
    return k, k if k == 1 else min(k + _AUTO_GAPS, room)


@immutable
class FittedKmers(FittedKernel):
    kmers: Kmers
    normalize: bool
    precision: str

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self.precision)

    @property
    def ignores_case(self) -> bool:
        return self.kmers.molecule is not None

    @property
    def has_complete_features(self) -> bool:
        return has_every_kmer(self.kmers)

    def features(self, data: Sequences) -> FeatureMap:
        return KmerFeatures.of(self.kmers, self.normalize, data)

    def diagonal(self, data: Sequences, workers: Workers) -> Array:
        squares = self.kmers.squares(data.as_symbols(), never_cancelled)
        return np.sign(squares) if self.normalize else squares

    def job(self, a: Sequences, b: Sequences, workers: Workers) -> Job:
        a, b = (a.as_symbols(),) * 2 if b is a else in_one_alphabet(a.as_symbols(), b.as_symbols())

        def tile(rows: Indices, columns: Indices, check: Check) -> Array:
            left, right, values = a.take(rows), b.take(columns), np.zeros((len(rows), len(columns)))
            for i in self.kmers.batches(left, ENTRIES):
                for j in self.kmers.batches(right, ENTRIES):
                    if rows is not columns or i.start <= j.start:
                        other = None if rows is columns and i == j else right.take(j)
                        values[i, j] = self._products(left.take(i), other, check)
            return values

        # A tile counts its own k-mers, and in one this large that takes less than their products.
        return Job(tile, 1024)

    def _products(self, a: Sequences, b: Sequences | None, check: Check) -> Array:
        """a against b, or the upper half of a against itself."""
        both = a if b is None else concatenated(a, b)
        values, squares = np.zeros((len(a), len(b or a))), np.zeros(len(both))
        for counts, weight in self.kmers.counts(both, check):
            own = row_squares(counts)
            squares += weight * own
            # No product exceeds the larger square, and float32 holds whole numbers up to 2 ** 24.
            dtype = np.float32 if self.kmers.is_anywhere and own.max() <= 1 << 24 else np.float64
            sides = (counts, counts) if b is None else (counts[: len(a)], counts[len(a) :])
            add_products(sides[0], sides[1], weight, values, dtype)
        if self.normalize:
            scales = inverse_roots(squares)
            values *= np.outer(scales[: len(a)], scales[-len(b or a) :])
            if b is None:
                np.fill_diagonal(values, np.sign(squares))
        return np.minimum(values, 1) if self.normalize else finite(values)
