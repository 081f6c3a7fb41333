"""Numbers from text, with errors that say where. Arrow parses them, and rounds correctly."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pathkern._data.types import Array, Indices
from pathkern.datasets._collection import Place

_MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"})
_MISSING_IN_ANY_CASE = [
    "".join(letters) for word in _MISSING for letters in product(*({c, c.upper()} for c in word))
]
_COMMA_TO_POINT = bytes.maketrans(b",.", b".'")
_NUMBER = r"(?i)^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$"
COMMA_NUMBER = "(?i)^[-+\N{MINUS SIGN}]?\\d*,\\d+(e[-+]?\\d+)?$"
MAYBE_THOUSANDS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
# Thousands marks and accountants' (1.5) are recognised only so that they are never taken for text.
_NUMERAL = re.compile(
    r"[-+\N{MINUS SIGN}]?((\d+([\s',.\N{RIGHT SINGLE QUOTATION MARK}]\d{3})*([.,]\d*)?|[.,]\d+)"
    r"(e[-+]?\d+)?|inf)|\([\d,]+[.,]\d+\)|[\d,]+[.,]\d+-",
    re.IGNORECASE,
)


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_numeral(cell: str) -> bool:
    return _NUMERAL.fullmatch(cell) is not None


def is_text(cell: str) -> bool:
    return not is_missing(cell) and not is_numeral(cell)


def are_booleans(cells: list[str]) -> bool:
    return all(cell.lower() in ("true", "false") for cell in cells)


def holds_text(cells: Any) -> bool:
    """Whether an Arrow array is of strings."""
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


def matches(cells: Any, pattern: str) -> Array:
    return np.asarray(pc.match_substring_regex(cells, pattern).fill_null(False), dtype=bool)


def parse_numbers(cells: Any, place: Place, decimal: str = ".") -> Array:
    """An Arrow array as finite floats, with NaN for each spelling of a missing value."""
    values = None
    for tidy in _tidier_forms(cells, decimal):
        with suppress(pa.ArrowInvalid):
            # Arrow words an error for every bad cell, which is slow, so try a few first.
            tidy[:: 1 + len(tidy) // 200].cast(pa.float64(), safe=False)
            values = tidy.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
            break
    if values is None:
        bad = ~matches(tidy, _NUMBER) & np.asarray(tidy.is_valid())
    elif not (bad := np.isinf(values)).any():
        return values
    i = int(bad.argmax())
    cell = str(cells[i].as_py()).strip()
    has_marks = is_numeral(cell) and re.search(r"\d[^\deE]\d", cell.replace(decimal, ""))
    hint = f" with the decimal mark {decimal!r} and no thousands marks" if has_marks else ""
    raise ValueError(f"{place(i)}: {cell[:40]!r} is not a finite number{hint}")


def _tidier_forms(cells: Any, decimal: str) -> Iterator[Any]:
    """The cells as they are, then with ever rarer spellings put right."""
    if decimal == "." or not holds_text(cells):
        yield cells
    else:  # a point becomes something that no number has
        validity, offsets, text = cells.buffers()
        buffers = [validity, offsets, pa.py_buffer(bytes(text or b"").translate(_COMMA_TO_POINT))]
        yield (cells := pa.Array.from_buffers(cells.type, len(cells), buffers, offset=cells.offset))
    cells = pc.utf8_trim_whitespace(cells)
    yield (cells := pc.if_else(pc.is_in(cells, pa.array(_MISSING_IN_ANY_CASE)), None, cells))
    yield (cells := pc.replace_substring(cells, "\N{MINUS SIGN}", "-"))
    for word, digit in (("false", "0"), ("true", "1")):
        cells = pc.if_else(pc.equal(pc.ascii_lower(cells), word), digit, cells)
    yield cells


def rough_numbers(cells: Any) -> Array:
    """Floats to look for patterns in: either decimal mark will do, and any text is NaN."""
    if pa.types.is_temporal(cells.type):
        return np.full(len(cells), np.nan)
    with suppress(ValueError):
        return parse_numbers(cells, str)
    if not holds_text(cells):
        return np.full(len(cells), np.nan)
    cells = pc.replace_substring(pc.utf8_trim_whitespace(cells), ",", ".")
    numbers = pc.if_else(matches(cells, _NUMBER), cells, None).cast(pa.float64())
    values = numbers.to_numpy(zero_copy_only=False)
    return np.where(np.isinf(values), np.nan, values)


def parse_runs(runs: list[str], place: Place) -> tuple[Array, Indices]:
    """The numbers of comma-separated runs, end to end, and how many each run has."""
    lists = pc.split_pattern(pa.array(runs, pa.large_string()), ",")
    starts = np.asarray(lists.offsets, dtype=np.int64)

    def place_of_cell(i: int) -> str:
        run = int(np.searchsorted(starts, i, side="right")) - 1
        return f"{place(run)}, step {i - starts[run]}"

    return parse_numbers(lists.flatten(), place_of_cell), np.diff(starts)
