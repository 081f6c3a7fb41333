"""Class labels, ids and groups, which keep their text."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pathkern._data.types import Array, Indices
from pathkern.datasets._collection import Place
from pathkern.datasets._numbers import COMMA_NUMBER, is_numeral, parse_numbers

# How MATLAB and numpy.savetxt print a whole number, as in the old UCR files: 1.0000000e+00.
_PRINTED_FLOAT = re.compile(r"-?\d\.\d{6,}e\+\d\d", re.IGNORECASE)
# An array of text gives each label the room of the longest.
_LONGEST_LABEL = 500


class Texts(NamedTuple):
    """A column of text: cell i is distinct[codes[i]], with codes in order of first appearance."""

    codes: Indices
    distinct: list[str]

    @classmethod
    def of(cls, cells: Iterable[str]) -> "Texts":
        seen: dict[str, int] = {}
        codes = [seen.setdefault(cell, len(seen)) for cell in cells]
        return cls(np.array(codes, dtype=np.int64), list(seen))

    def tolist(self) -> list[str]:
        return np.array(self.distinct, dtype=object)[self.codes].tolist()

    def first_row(self, text: str) -> int:
        return int(np.argmax(self.codes == self.distinct.index(text)))

    def filled(self, place: Place, what: str) -> "Texts":
        if "" in self.distinct:
            raise ValueError(f"{place(self.first_row(''))}: the {what} is missing")
        return self

    def repeats(self, share: float = 0.75) -> bool:
        """Whether the different cells are at most this share of all."""
        return len(self.distinct) <= share * len(self.codes)


def first_rows(codes: Indices) -> Indices:
    """Where each code first appears, which is wherever the codes reach a new high."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def parse_labels(
    cells: Texts, place: Place, regression: bool = False, decimal: str = ".", what: str = "label"
) -> Array:
    if regression:
        texts = pa.array(cells.distinct, pa.string())
        targets = parse_numbers(texts, lambda i: place(cells.first_row(cells.distinct[i])), decimal)
        for i in np.flatnonzero(np.isnan(targets[cells.codes]))[:1]:
            raise ValueError(f"{place(i)}: the target is missing")
        return targets[cells.codes]
    for cell in cells.filled(place, what).distinct:
        if len(cell) > _LONGEST_LABEL:
            problem = f"the {what} has over {_LONGEST_LABEL} characters"
            raise ValueError(f"{place(cells.first_row(cell))}: {problem}")
    return np.array([tidy_label(cell, decimal) for cell in cells.distinct])[cells.codes]


def tidy_label(cell: str, decimal: str = ".") -> str:
    """Labels that look the same on screen are the same."""
    text = unicodedata.normalize("NFC", " ".join(cell.split()))
    text = text.replace(decimal, ".") if re.match(COMMA_NUMBER, text) else text
    is_whole = _PRINTED_FLOAT.fullmatch(text) and float(text).is_integer()
    return str(int(float(text))) if is_whole else text


def respell(labels: list[str], like: Iterable[str]) -> list[str]:
    """Spell each numeric label as `like` does, unless either side tells its spellings apart."""
    known = _spellings_by_value(like)
    changes = {
        texts[0]: known[value][0]
        for value, texts in _spellings_by_value(labels).items()
        if len(texts) == len(known[value]) == 1
    }
    return [changes.get(label, label) for label in labels]


def _spellings_by_value(labels: Iterable[str]) -> defaultdict[Decimal, list[str]]:
    spellings = defaultdict(list)
    for label in filter(is_numeral, set(labels)):
        with suppress(InvalidOperation):  # Decimal, as long codes can be equal as floats
            spellings[Decimal(label)].append(label)
    return spellings
