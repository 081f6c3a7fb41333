"""The kernels that `kernel="auto"` tries on symbols."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from pathkern._data.sequences import Sequences
from pathkern.kernels import Kernel, KmerKernel, LocalAlignmentKernel
from pathkern.kernels.symbols.kmer import MOST_SEGMENTS, usual_sizes
from pathkern.kernels.symbols.molecules import molecule_of

_CHEAP_TO_ALIGN = 100_000  # steps in all: every pair takes two seconds, in float64
_SEGMENTS = 12  # as good as a segment for each step, on peptides and promoters
_STEPS_FROM_ENDS = 64
_PATTERNS = 24  # on DNA, 12 lose 0.002 of AUC, and more gain nothing
_WIDER = (2, 5)  # than the usual 9 bases: binding sites span 8 to 14, and 11 suits most
# A training set's close relatives are told apart by any kernel, so leave-one-out undervalues what
# also finds distant ones. These did best when all the close relatives of a protein were held out.
_PROTEIN_ALIGNMENT_WEIGHT, _PROTEIN_KMER_WEIGHT, _PROTEIN_BETA = 0.55, 0.2, 0.35


class Family(NamedTuple):
    """Kernels that are weighed together, each scaled to the same variance."""

    name: str
    kernels: list[Kernel]
    least_weight: float = 0.0
    is_fallback: bool = False
    """Whether to use it if none can be judged. Those that are stand for the rest, and are quick."""


def families_for(data: Sequences) -> list[Family]:
    molecule = molecule_of(data)
    k, window = usual_sizes(data, molecule)
    few = max(2, round(2 * k / 3))
    return [
        *_anywhere(molecule, k, window, few),
        *_short_runs(data, molecule, max(few, 3)),
        *_aligned(data, molecule),
    ]


def _anywhere(molecule: str | None, k: int, window: int, few: int) -> Iterator[Family]:
    """K-mers whose position does not count."""
    is_dna = molecule == "dna"
    windows = [window + extra for extra in _WIDER] if is_dna else [window]
    usual, longest = (k, windows[0]), (k + 2, k + 2)
    for both in (True, False) if is_dna else (False,):
        gapped = [(k, span) for span in windows] if both else [usual]
        for size, span in dict.fromkeys([*gapped, (few, few + 4), (k, k), longest]):
            kernel = KmerKernel(
                size, span, both, overhang=span > size, molecule=molecule, patterns=_PATTERNS
            )
            name = f"{size} symbols in {span}" if span > size else f"runs of {size}"
            is_main = (size, span) == usual and both == is_dna
            yield Family(
                name + ", on both strands" * both,
                [kernel],
                _PROTEIN_KMER_WEIGHT * (is_main and molecule == "protein"),
                is_fallback=is_main or ((size, span) == longest and not both),
            )


def _short_runs(data: Sequences, molecule: str | None, longest: int) -> list[Family]:
    """Composition, and symbols near a position or at it."""
    kmers = partial(KmerKernel, both_strands=False, molecule=molecule)
    runs, name = range(1, longest + 1), f"runs of 1 to {longest}"
    counts: list[Kernel] = [kmers(size, normalize=False) for size in runs]
    near: list[Kernel] = [kmers(size, segments=_SEGMENTS) for size in runs]
    from_ends = data.ragged or data.longest > MOST_SEGMENTS
    steps = min(data.longest, _STEPS_FROM_ENDS if from_ends else MOST_SEGMENTS)
    placed = partial(kmers, c_hv=0, c_d=1, from_ends=from_ends)
    exact: list[Kernel] = [placed(size, segments=max(1, steps - size + 1)) for size in runs]
    single = placed(1, segments=steps, normalize=False)
    return [
        Family(f"{name}, counted", counts, is_fallback=True),
        Family(f"{name}, with path weights", near),
        Family(f"{name}, at exact positions", exact, is_fallback=True),
        Family("single symbols, at exact positions", [single]),
    ]


def _aligned(data: Sequences, molecule: str | None) -> Iterator[Family]:
    is_cheap = len(data.values) <= _CHEAP_TO_ALIGN
    kernel = LocalAlignmentKernel(normalize=False, dtype="float64" if is_cheap else "float32")
    if molecule == "protein":
        kernel.set_params(beta=_PROTEIN_BETA)
        yield Family("local alignment", [kernel], _PROTEIN_ALIGNMENT_WEIGHT, is_fallback=True)
    elif is_cheap:
        yield Family("local alignment", [kernel])
