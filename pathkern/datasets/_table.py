"""Cells in rows and columns, which know their place in the file."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pathkern.datasets._lines import Lines
from pathkern.datasets._numbers import (
    has_decimal_comma,
    is_numeral,
    is_text,
    may_be_thousands,
    parse_block,
    parse_cells,
)
from pathkern.datasets._sequences import Floats, Place

# What a column holds is judged on a sample. Every cell is still checked when it is read.
_SAMPLE_ROWS = 25
_SAMPLE_CHARACTERS = 100_000


def split_cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.split("\t")]


def name_key(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.lower())


def spread(rows: list[str]) -> list[str]:
    """A few rows, from the whole height of a table."""
    count = min(_SAMPLE_ROWS, 3 + _SAMPLE_CHARACTERS // (1 + len(rows[-1]))) if rows else 1
    return rows[:: max(1, len(rows) // count)]


@dataclass
class Table:
    """Rows of tab-separated cells. Rows stay text, as a string for each cell is slow and large.

    Rows may differ in width. Then column -1 is the last cell of each.
    """

    rows: Lines
    names: list[str]
    """Empty if there is no header."""
    decimal: str | None = None
    """None until the cells show which mark they use."""
    _columns: dict[int, list[str]] = field(default_factory=dict, init=False)

    @cached_property
    def widths(self) -> list[int]:
        return [row.count("\t") + 1 for row in self.rows.texts]

    @cached_property
    def width(self) -> int:
        return len(self.names) or max(self.widths)

    @cached_property
    def is_ragged(self) -> bool:
        return min(self.widths) < self.width

    @cached_property
    def last(self) -> int:
        return -1 if self.is_ragged and not self.names else self.width - 1

    @cached_property
    def text_columns(self) -> list[int]:
        """The columns that hold more words than numbers."""
        sample = [split_cells(row) for row in spread(self.rows.texts)]
        if self.last == -1 and all(is_text(cells[-1]) for cells in sample):
            sample, last = [cells[:-1] for cells in sample], [-1]
        else:
            last = []
        balance = [0] * self.width
        for cells in sample:
            for column, cell in enumerate(cells):
                balance[column] += -1 if is_numeral(cell) else is_text(cell)
        return [column for column, excess in enumerate(balance) if excess > 0] + last

    def describe(self, column: int) -> str:
        name = self.names[column] if self.names else ""
        return f"column {column}" + (f" ({name[:40]!r})" if name else "")

    def place_in(self, column: int) -> Place:
        return lambda i: f"{self.rows.place(i)}, {self.describe(column)}"

    def find(self, column: str | int, option: str) -> int:
        """The column that an option gives by its name or, failing that, its number."""
        if isinstance(column, str):
            for spelling in (str.strip, str.lower):
                wanted = spelling(column.strip())
                matches = [i for i, name in enumerate(self.names) if spelling(name) == wanted]
                if len(matches) == 1:
                    return matches[0]
        if re.fullmatch(r"\s*-?\d+\s*", str(column)) and -self.width <= int(column) < self.width:
            return self.last if int(column) == -1 else int(column) % self.width
        named = f", or one of {', '.join(self.names)[:200]}" if self.names else ""
        raise ValueError(
            f"{option}={column!r} does not name one column; "
            f"give a number from 0 to {self.width - 1}{named}"
        )

    def column(self, column: int) -> list[str]:
        if column not in self._columns:
            self._columns[column] = list(map(str.strip, self._cut(column)))
        return self._columns[column]

    def _cut(self, column: int) -> list[str]:
        rows = self.rows.texts
        if column == -1 or (column == self.last and not self.is_ragged):
            return [row[row.rfind("\t") + 1 :] for row in rows]
        if column == 0 and not self.is_ragged:
            return [row[: row.find("\t")] for row in rows]
        return [
            row.split("\t", column + 1)[column] if column < width else ""
            for row, width in zip(rows, self.widths, strict=True)
        ]

    def numbers(self, skipped: Collection[int]) -> Floats | list[Floats]:
        """The values of each row, apart from the skipped columns."""
        columns = [column for column in range(self.width) if column not in skipped]
        if not columns:
            raise ValueError("no column is left for the values; check separator= and label=")
        if (block := self._block(columns)) is not None:
            return block
        decimal = self.decimal_mark(skipped)

        def parse(i: int) -> Floats:
            cells = self.rows.texts[i].split("\t")[: -1 if -1 in skipped else None]
            kept = [cell for column, cell in enumerate(cells) if column not in skipped]
            return parse_cells(kept, lambda j: self.place_in(columns[j])(i), decimal)

        values = [parse(i) for i in range(len(self.rows))]
        return values if self.is_ragged else np.array(values)

    def _block(self, columns: list[int]) -> Floats | None:
        rows = self.rows.texts
        if self.decimal == ",":  # a point becomes something that no number has
            rows = [row.replace(".", "'").replace(",", ".") for row in rows]
        return None if self.is_ragged else parse_block(rows, "\t", columns)

    def decimal_mark(self, skipped: Collection[int] = ()) -> str:
        """A comma if any number has one that cannot be a thousands mark, else a point."""
        if self.decimal:
            return self.decimal
        doubt = None
        for i, row in enumerate(self.rows.texts):
            for column, cell in enumerate(split_cells(row) if "," in row else ()):
                if column not in skipped and has_decimal_comma(cell):
                    if not may_be_thousands(cell):
                        self.decimal = ","
                        return ","
                    doubt = doubt or f"{self.place_in(column)(i)}: {cell!r}"
        if doubt:
            raise ValueError(
                f"{doubt} may have a decimal comma or a thousands mark; "
                "pass decimal=',' or save the file without thousands marks"
            )
        return "."
