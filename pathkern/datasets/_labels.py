"""Class labels, which keep their text, and regression targets."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathkern.datasets._numbers import has_decimal_comma, parse_cells, to_number
from pathkern.datasets._sequences import Place

# How MATLAB and numpy.savetxt print a whole number, as in the old UCR files: 1.0000000e+00.
_PRINTED_FLOAT = re.compile(r"-?\d\.\d{6,}e\+\d\d", re.IGNORECASE)
# An array of text gives each label the room of the longest.
_LONGEST_LABEL = 500


def parse_labels(
    cells: list[str], place: Place, regression: bool, decimal: str = "."
) -> NDArray[Any]:
    if regression:
        targets = parse_cells(cells, place, decimal)
        if np.isnan(targets).any():
            raise ValueError(f"{place(int(np.isnan(targets).argmax()))}: the target is missing")
        return targets
    spellings = {}
    for cell in dict.fromkeys(cells):
        if not cell or len(cell) > _LONGEST_LABEL:
            problem = f"has over {_LONGEST_LABEL} characters" if cell else "is missing"
            raise ValueError(f"{place(cells.index(cell))}: the label {problem}")
        # Labels that look the same on screen are the same.
        text = unicodedata.normalize("NFC", " ".join(cell.split()))
        text = text.replace(decimal, ".") if has_decimal_comma(text) else text
        is_whole = _PRINTED_FLOAT.fullmatch(text) and float(text).is_integer()
        spellings[cell] = str(int(float(text))) if is_whole else text
    return np.array([spellings[cell] for cell in cells])


def respell(labels: NDArray[Any], like: NDArray[Any]) -> NDArray[Any]:
    """Spell each numeric label as `like` does, unless either side tells its spellings apart."""
    known = _spellings_by_value(like.tolist())
    changes = {
        texts[0]: known[value][0]
        for value, texts in _spellings_by_value(labels.tolist()).items()
        if len(texts) == len(known[value]) == 1
    }
    return np.array([changes.get(label, label) for label in labels.tolist()])


def _spellings_by_value(labels: Iterable[str]) -> defaultdict[Decimal, list[str]]:
    spellings = defaultdict(list)
    for label in set(labels):
        value = to_number(label)
        if value is not None and not math.isnan(value):
            with suppress(InvalidOperation):  # Decimal, as long codes can be equal as floats
                spellings[Decimal(label)].append(label)
    return spellings
