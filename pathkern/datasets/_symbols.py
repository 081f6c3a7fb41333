"""Strings of symbols, spelled so that a table and a FASTA file of the same sequences agree."""

import re
import unicodedata

_NUCLEOTIDES = re.compile(r"[ACGTUNacgtun\s]+")
# Databases print residues in blocks of ten.
_BLOCKS = re.compile(r"(?:(?:[A-Z]{10})+\s+)*[A-Z]+")


def tidy_symbols(sequences: list[str], keeps_case: bool) -> list[str]:
    """Residues lose their spacing, and nucleotides their soft masking. Other text is composed."""
    are_nucleotides = all(map(_NUCLEOTIDES.fullmatch, sequences))
    if not (are_nucleotides or all(map(_BLOCKS.fullmatch, sequences))):
        return [unicodedata.normalize("NFC", sequence) for sequence in sequences]
    sequences = ["".join(sequence.split()) for sequence in sequences]
    is_masked = are_nucleotides and not keeps_case and case_of(sequences) is None
    return list(map(str.upper, sequences)) if is_masked else sequences


def case_of(sequences: list[str]) -> str | None:
    """The one case that all the letters have, if they do."""
    text = "".join(sequences)
    return "upper" if text.isupper() else "lower" if text.islower() else None


def in_case(sequences: list[str], case: str | None, are_residues: bool) -> list[str]:
    """In the case of the training data, unless they are text, in which case has a meaning."""
    if case is None or not (are_residues or all(map(_NUCLEOTIDES.fullmatch, sequences))):
        return sequences
    return list(map(str.upper if case == "upper" else str.lower, sequences))
