"""The kernels that `kernel="auto"` tries on symbols."""

from functools import partial
from typing import NamedTuple

from pathkern._data.sequences import Sequences
from pathkern.kernels import Kernel, KmerKernel, LocalAlignmentKernel
from pathkern.kernels.symbols.kmer import MOST_SEGMENTS, usual_sizes
from pathkern.kernels.symbols.molecules import molecule_of

_CHEAP_TO_ALIGN = 100_000  # steps in all: every pair takes two seconds, in float64
_SEGMENTS = 12  # as good as a segment for each step, on peptides and promoters
_STEPS_FROM_ENDS = 64
# A training set's close relatives are told apart by any kernel, so leave-one-out undervalues the
# one that also finds distant ones.
_PROTEIN_ALIGNMENT_WEIGHT = 0.7


class Family(NamedTuple):
    """Kernels that are weighed together, each scaled to the same variance."""

    name: str
    kernels: list[Kernel]
    least_weight: float = 0.0


def families_for(data: Sequences) -> list[Family]:
    """The first is the one to use if none can be judged."""
    molecule = molecule_of(data)
    kmers = partial(KmerKernel, both_strands=False, molecule=molecule)
    k, window = usual_sizes(data, molecule)
    few = max(2, round(2 * k / 3))
    sizes = dict.fromkeys([(k, window), (few, few + 4), (k, k), (k + 2, k + 2)])

    families = []
    for both in (True, False) if molecule == "dna" else (False,):
        for size, span in sizes:
            name = f"{size} symbols in {span}" if span > size else f"runs of {size}"
            kernel = kmers(size, span, both_strands=both, overhang=span > size)
            families.append(Family(name + ", on both strands" * both, [kernel]))

    runs = range(1, max(few, 3) + 1)
    counts: list[Kernel] = [kmers(size, normalize=False) for size in runs]
    near: list[Kernel] = [kmers(size, segments=_SEGMENTS) for size in runs]
    from_ends = data.ragged or data.longest > MOST_SEGMENTS
    steps = min(data.longest, _STEPS_FROM_ENDS if from_ends else MOST_SEGMENTS)
    placed = partial(kmers, c_hv=0, c_d=1, from_ends=from_ends)
    exact: list[Kernel] = [placed(size, segments=max(1, steps - size + 1)) for size in runs]
    families += [
        Family(f"runs of 1 to {runs[-1]}, counted", counts),
        Family(f"runs of 1 to {runs[-1]}, with path weights", near),
        Family(f"runs of 1 to {runs[-1]}, at exact positions", exact),
        Family("single symbols, at exact positions", [placed(1, segments=steps, normalize=False)]),
    ]

    is_cheap = len(data.values) <= _CHEAP_TO_ALIGN
    if molecule == "protein" or is_cheap:
        kernel = LocalAlignmentKernel(normalize=False, dtype="float64" if is_cheap else "float32")
        weight = _PROTEIN_ALIGNMENT_WEIGHT * (molecule == "protein")
        families.append(Family("local alignment", [kernel], weight))
    return families
