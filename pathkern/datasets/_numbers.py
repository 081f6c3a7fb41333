"""Numbers from text, correctly rounded, with errors that say where."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from pathkern.datasets._sequences import Floats, Place

_MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"})
_COMMA_NUMBER = re.compile(r"[-+]?\d*,\d+(e[-+]?\d+)?", re.IGNORECASE)
# Thousands marks are recognised only so that such a column is never taken for text.
_NUMERAL = re.compile(
    r"[-+\N{MINUS SIGN}]?((\d+([ ',.\N{NO-BREAK SPACE}]\d{3})*([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|inf)",
    re.IGNORECASE,
)


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_numeral(cell: str) -> bool:
    return _NUMERAL.fullmatch(cell) is not None


def is_text(cell: str) -> bool:
    return not is_missing(cell) and not is_numeral(cell)


def has_decimal_comma(cell: str) -> bool:
    return _COMMA_NUMBER.fullmatch(cell) is not None


def to_number(cell: str, decimal: str = ".") -> float | None:
    """The finite value of a cell, NaN if it is missing, or None if it is neither."""
    cell = cell.strip()
    if is_missing(cell):
        return math.nan
    if "_" in cell or (decimal == "," and "." in cell):
        return None
    try:
        value = float(cell.replace(decimal, ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return None if math.isinf(value) else value


def parse_block(rows: list[str], separator: str, columns: list[int] | None = None) -> Floats | None:
    """Equally long rows of plain numbers at full speed, or None if they need `parse_cells`."""
    if all(rows):  # loadtxt would skip an empty row
        with suppress(ValueError):
            block = np.loadtxt(rows, delimiter=separator, comments=None, usecols=columns, ndmin=2)
            if len(block) == len(rows) and not np.isinf(block).any():
                return block
    return None


def parse_cells(cells: Sequence[str], place: Place, decimal: str = ".") -> Floats:
    """Numbers and missing values, in any of their spellings."""
    if decimal == "." and "_" not in "".join(cells):  # float() would read 1_0 as 10
        with suppress(ValueError):
            values = np.array(cells, dtype=np.float64)
            if not np.isinf(values).any():
                return values
    numbers = [to_number(cell, decimal) for cell in cells]
    if None in numbers:
        i = numbers.index(None)
        cell = cells[i].strip()
        hint = ""
        if is_numeral(cell) and re.search(
            r"[ ',\N{NO-BREAK SPACE}]|\..*\.", cell.replace(decimal, ".")
        ):
            hint = "; save the file without thousands marks"
        elif is_numeral(cell) and decimal == "," and "." in cell:
            hint = "; other cells have a decimal comma, so save the file without thousands marks"
        raise ValueError(f"{place(i)}: {cell[:40]!r} is not a finite number{hint}")
    return np.array(numbers, dtype=np.float64)


def parse_channels(rows: list[str], place: Place) -> Floats | list[Floats]:
    """Comma-separated channels with '?' for gaps, as .ts and ARFF files have them."""
    rows = [row.replace("?", "nan") for row in rows]
    if (block := parse_block(rows, ",")) is not None:
        return block

    def parse(i: int) -> Floats:
        return parse_cells(rows[i].split(","), lambda step: f"{place(i)}, step {step}")

    return [parse(i) for i in range(len(rows))]
