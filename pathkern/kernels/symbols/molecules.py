"""Tells nucleotides and proteins from other symbols, and reads them as biologists write them.

In both, lower case only marks a masked region, and a wildcard stands for a residue that is unknown.
"""

from collections.abc import Hashable, Sequence
from string import ascii_uppercase

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.types import Indices

RESIDUES = {"dna": "ACGT", "protein": "ARNDCQEGHILKMFPSTWYV"}
"""The complement of the base with index i has index 3 - i."""
WILDCARD = {"dna": "N", "protein": "X"}

_MARKS = "-.*?"  # gaps in an alignment, the end of translation, and a residue that was not read
_CODES = {"dna": "ACGTUNXRYSWKMBDHV" + _MARKS, "protein": ascii_uppercase + _MARKS}
_LEAST_PLAIN_SHARE = 0.9  # English has 12% of the letters that are no amino acid: B, J, O, U and Z
_LEAST_KINDS = {"dna": 3, "protein": 4}  # fewer letters are likelier to be someone's own code
_MOST_FOREIGN_SHARE, _MOST_FOREIGN_STEPS = 0.2, 9  # a third of a protein is no nucleotide code
_MOST_WITH_STRAYS = 0.02  # of the sequences; a foreign symbol in more of them may mean something
_LEAST_SURELY_DNA = 30  # steps; by chance, one protein in 1e16 has so many of A, C, G, T and N


def molecule_of(data: Sequences, surely_dna: bool = False) -> str | None:
    """Whether the collection looks like "dna" (or RNA), like "protein", or like neither.

    With `surely_dna`, it need only be made of nucleotide codes.
    """
    if data.alphabet is None:
        return None
    counts = np.bincount(data.values[:, 0].astype(np.int64), minlength=len(data.alphabet))
    present = [(data.alphabet[code], counts[code]) for code in np.flatnonzero(counts)]
    for molecule, residues in RESIDUES.items():
        letters = [(spelling(symbol, molecule), count) for symbol, count in present]
        plain = [(letter, count) for letter, count in letters if letter in set(residues)]
        stated = sum(n for letter, n in letters if letter not in {WILDCARD[molecule], *_MARKS})
        is_typical = (
            len({letter for letter, _ in plain}) >= _LEAST_KINDS[molecule]
            and sum(count for _, count in plain) >= _LEAST_PLAIN_SHARE * stated
        )
        if is_typical or (surely_dna and molecule == "dna"):
            with_strays = np.count_nonzero(_foreign_counts(data, molecule))
            if with_strays <= _MOST_WITH_STRAYS * len(data) and not _misfit(data, molecule):
                return molecule
    return None


def spelling(symbol: Hashable, molecule: str) -> Hashable:
    """In upper case, and with RNA's U as T."""
    letter = symbol.upper() if isinstance(symbol, str) else symbol
    return "T" if molecule == "dna" and letter == "U" else letter


def in_one_spelling(data: Sequences) -> Sequences:
    """The collection, with each residue as `spelling` has it if it is of a molecule."""
    if (molecule := molecule_of(data)) is None:
        return data
    letters = tuple(dict.fromkeys(spelling(symbol, molecule) for symbol in data.alphabet or ()))
    codes = residue_codes(data, molecule, letters)[:, None].astype(np.float64)
    return Sequences(codes, data.starts, letters).with_names(data.names)


def residue_codes(data: Sequences, molecule: str, alphabet: Sequence[Hashable]) -> Indices:
    """Each step's index in an upper-case `alphabet`: else the wildcard's, or else -1."""
    data = data.as_symbols()
    if reason := _misfit(data, molecule):
        name = "nucleotides" if molecule == "dna" else "proteins"
        raise ValueError(f"The kernel is for {name}, but {reason}")
    places = {letter: code for code, letter in enumerate(alphabet)}
    unknown = places.get(WILDCARD[molecule], -1)
    codes = [places.get(spelling(symbol, molecule), unknown) for symbol in data.alphabet or ()]
    return np.array(codes)[data.values[:, 0].astype(np.int64)]


def _misfit(data: Sequences, molecule: str) -> str | None:
    """What shows that one of the sequences is no such molecule, if anything does."""

    def named(i: int) -> str:
        return f"the sequence that starts {''.join(map(str, data[i][:12]))!r}"

    counts = _foreign_counts(data, molecule)
    most = np.maximum(_MOST_FOREIGN_SHARE * data.lengths, _MOST_FOREIGN_STEPS)
    for i in np.flatnonzero(counts > most)[:1].tolist():
        codes = set(_CODES[molecule])
        first = [spelling(symbol, molecule) in codes for symbol in data[i]].index(False)
        return (
            f"{counts[i]} of the {data.lengths[i]} symbols of {named(i)} are no such code, "
            f"from {data[i][first]!r} at step {first}"
        )
    if molecule == "protein":  # the four bases are amino acids too
        others = _counts_outside(data, "dna", RESIDUES["dna"] + WILDCARD["dna"])
        for i in np.flatnonzero((others == 0) & (data.lengths >= _LEAST_SURELY_DNA)).tolist():
            if {spelling(symbol, "dna") for symbol in data[i]} >= set(RESIDUES["dna"]):
                return f"{named(i)} is made of nucleotides"
    return None


def _foreign_counts(data: Sequences, molecule: str) -> Indices:
    return _counts_outside(data, molecule, _CODES[molecule])


def _counts_outside(data: Sequences, molecule: str, letters: str) -> Indices:
    """For each sequence, how many of its steps are none of these letters."""
    known = set(letters)
    is_outside = np.array([spelling(s, molecule) not in known for s in data.alphabet or ()])
    if not is_outside.any():
        return np.zeros(len(data), np.int64)
    steps = is_outside[data.values[:, 0].astype(np.int64)]
    return np.add.reduceat(steps, data.starts[:-1], dtype=np.int64)
