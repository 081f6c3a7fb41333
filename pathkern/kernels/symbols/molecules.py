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
        is_spelt_so = {letter for letter, _ in letters} <= set(_CODES[molecule])
        if is_spelt_so and (is_typical or (surely_dna and molecule == "dna")):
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
    places = {letter: code for code, letter in enumerate(alphabet)}
    letters = [spelling(symbol, molecule) for symbol in data.alphabet or ()]
    steps = data.values[:, 0].astype(np.int64)
    foreign = np.array([letter not in set(_CODES[molecule]) for letter in letters])
    if foreign.any():
        _refuse_other_molecules(data, foreign[steps], molecule)
    unknown = places.get(WILDCARD[molecule], -1)
    return np.array([places.get(letter, unknown) for letter in letters])[steps]


def _refuse_other_molecules(data: Sequences, foreign: Indices, molecule: str) -> None:
    counts = np.add.reduceat(foreign, data.starts[:-1], dtype=np.int64)
    most = np.maximum(_MOST_FOREIGN_SHARE * data.lengths, _MOST_FOREIGN_STEPS)
    for i in np.flatnonzero(counts > most)[:1]:
        first = int(foreign[data.starts[i] : data.starts[i + 1]].argmax())
        start = "".join(map(str, data[i][:12]))
        raise ValueError(
            f"The kernel is for {'nucleotides' if molecule == 'dna' else 'proteins'}, but "
            f"{counts[i]} of the {data.lengths[i]} symbols of the sequence that starts {start!r} "
            f"are no such code, from {data[i][first]!r} at step {first}"
        )
