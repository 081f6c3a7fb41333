"""Numbers from text, with errors that say where."""

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from pathkern.datasets._sequences import Floats, Place

_MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"})
_COMMA_NUMBER = re.compile(r"[-+]?\d*,\d+(e[-+]?\d+)?", re.IGNORECASE)
# Thousands marks are recognised only so that such a column is never taken for text.
_NUMERAL = re.compile(
    r"[-+\N{MINUS SIGN}]?((\d+([ ',.\N{NO-BREAK SPACE}]\d{3})*([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|inf)",
    re.IGNORECASE,
)
_LONG_NUMBER = re.compile(r"\d{16}")
_LARGE_BYTES = 20_000_000


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_numeral(cell: str) -> bool:
    return _NUMERAL.fullmatch(cell) is not None


def is_text(cell: str) -> bool:
    return not is_missing(cell) and not is_numeral(cell)


def has_decimal_comma(cell: str) -> bool:
    return _COMMA_NUMBER.fullmatch(cell) is not None


def may_be_thousands(cell: str) -> bool:
    return re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", cell) is not None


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
    if not all(rows):  # both parsers would skip an empty row
        return None
    try:
        # loadtxt rounds correctly, but beyond 15 digits that takes twice as long as pandas.
        if columns and len(rows) * len(rows[0]) > _LARGE_BYTES and _LONG_NUMBER.search(rows[0]):
            block = _parse_with_pandas(rows, separator, columns)
        else:
            block = np.loadtxt(rows, delimiter=separator, comments=None, usecols=columns, ndmin=2)
    except ValueError:
        return None
    return block if len(block) == len(rows) and not np.isinf(block).any() else None


class _RowStream(io.TextIOBase):
    """Rows as a file, without a second copy of them all."""

    def __init__(self, rows: list[str]) -> None:
        self._rows = iter(rows)

    def read(self, size: int | None = -1) -> str:
        return "\n".join([*islice(self._rows, 64), ""])


def _parse_with_pandas(rows: list[str], separator: str, columns: list[int]) -> Floats:
    import pandas as pd

    frame = pd.read_csv(
        _RowStream(rows),
        sep=separator,
        header=None,
        usecols=columns,
        dtype=np.float64,
        quoting=csv.QUOTE_NONE,
        na_filter=any("N" in row or "n" in row for row in rows),  # looking for NaN is slow
    )
    return np.asarray(frame, dtype=np.float64)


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
        has_marks = is_numeral(cell) and re.search(r"\d[^\deE]\d", cell.replace(decimal, ""))
        hint = f" with the decimal mark {decimal!r} and no thousands marks" if has_marks else ""
        raise ValueError(f"{place(i)}: {cell[:40]!r} is not a finite number{hint}")
    return np.array(numbers, dtype=np.float64)


def parse_channels(rows: list[str], place: Place) -> Floats | list[Floats]:
    """Comma-separated channels with '?' for gaps, as .ts and ARFF files have them."""
    rows = [row.replace("?", "nan") for row in rows]
    if (block := parse_block(rows, ",")) is not None:
        return block

    by_length = defaultdict(list)
    for i, row in enumerate(rows):
        by_length[row.count(",")].append(i)
    channels: dict[int, Floats] = {}
    for group in by_length.values():
        if (block := parse_block([rows[i] for i in group], ",")) is not None:
            channels.update(zip(group, block, strict=True))

    def parse(i: int) -> Floats:
        return parse_cells(rows[i].split(","), lambda step: f"{place(i)}, step {step}")

    return [channels[i] if i in channels else parse(i) for i in range(len(rows))]
