"""The one form that a delimited file, an ARFF file, a Parquet file and a DataFrame all take."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow.compute as pc

from pathkern._data.columns import HEAD_ROWS, Role, role_of
from pathkern._data.errors import Option, ParameterError
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices
from pathkern.datasets import _numbers
from pathkern.datasets._collection import Place
from pathkern.datasets._labels import Texts, first_rows
from pathkern.datasets._options import Column, Columns, is_none, listed
from pathkern.datasets._times import DATE_OR_CLOCK


class Table(ABC):
    """Columns of cells. If the rows differ in width, column -1 is the last cell of each."""

    def __init__(self, names: list[str], height: int, width: int, decimal: str | None) -> None:
        self.names = names
        """Empty if there is no header."""
        self.height, self.width = height, width
        self.decimal = decimal
        """None until the cells show which mark they use."""
        self.last = width - 1
        self.is_ragged = False
        self.implied: dict[int, Role] = {}
        """The roles that the source itself suggests, as an index or a column of dates does."""
        self.nested: list[int] = []
        """The columns with a whole channel in each cell."""
        self.index_columns: list[int] = []
        self.row_names: list[str] | None = None
        self._dictionaries: dict[int, Any] = {}
        self._heads: dict[int, Array] = {}
        self._parsed: tuple[list[int], Sequences] | None = None

    @abstractmethod
    def place(self, row: int) -> str:
        """Where a row is in the source."""

    @abstractmethod
    def cells(self, column: int, rows: int | None = None) -> Any:
        """An Arrow array of numbers, of times, or of text without spaces at its ends.

        With `rows`, only that many from the top.
        """

    @abstractmethod
    def samples(self) -> dict[int, list[str]]:
        """A few cells, from the whole height, of each column that may hold text."""

    @abstractmethod
    def _parse(self, columns: list[int], decimal: str) -> Sequences:
        """Each row's numbers in these columns, as a sequence."""

    @property
    def columns(self) -> list[int]:
        return [*range(self.width - 1), -1 if self.last == -1 else self.width - 1]

    @cached_property
    def text_columns(self) -> dict[int, list[str]]:
        """The samples of the columns that hold more words than numbers."""
        return {
            column: cells
            for column, cells in self.samples().items()
            if sum(-1 if _numbers.is_numeral(cell) else _numbers.is_text(cell) for cell in cells)
            > 0
        }

    @cached_property
    def roles(self) -> dict[int, Role]:
        """What the columns' names, or else their kinds, say that they are for."""
        texts = self.text_columns.items()
        dates = [i for i, cells in texts if all(map(DATE_OR_CLOCK.fullmatch, cells))]
        named = {i: role for i, name in enumerate(self.names) if (role := role_of(name))}
        return {**dict.fromkeys(dates, "time"), **named, **self.implied}

    def role(self, column: int) -> Role | None:
        return self.roles.get(column)

    def name(self, column: int) -> str:
        return self.names[column] if self.names else ""

    def describe(self, column: int) -> str:
        name = self.name(column)
        if column in self.index_columns:
            return "the index" + (f" ({name[:40]!r})" if name else "")
        return f"column {column}" + (f" ({name[:40]!r})" if name else "")

    def place_in(self, column: int) -> Place:
        return lambda row: f"{self.place(row)}, {self.describe(column)}"

    def named(self, name: str) -> int | None:
        """The one column of this name, minding case only if that tells columns apart."""
        for spelling in (str.strip, str.lower):
            wanted = spelling(name.strip())
            matches = [i for i, other in enumerate(self.names) if spelling(other) == wanted]
            if len(matches) == 1:
                return matches[0]
        return None

    def find(self, column: Column, option: str) -> int:
        """The column that an option gives by its name or, failing that, its number."""
        if isinstance(column, str) and (found := self.named(column)) is not None:
            return found
        if re.fullmatch(r"\s*-?\d+\s*", str(column)) and -self.width <= int(column) < self.width:
            count = self.width if self.last == -1 else self.last + 1
            return self.columns[int(column) % count if int(column) < 0 else int(column)]
        named = f", or one of {', '.join(self.names)[:200]}" if self.names else ""
        raise ParameterError(
            Option(option, column),
            f" does not name one column; give a number from 0 to {self.width - 1}{named}",
        )

    def find_all(self, given: Columns | None, option: str) -> list[int]:
        is_one = isinstance(given, str) and not is_none(given) and self.named(given) is not None
        return [self.find(item, option) for item in ([str(given)] if is_one else listed(given))]

    def _coded(self, column: int) -> Any:
        if column not in self._dictionaries:
            cells = self.cells(column)
            cells = cells.fill_null("") if _numbers.holds_text(cells) else cells
            self._dictionaries[column] = cells.dictionary_encode("encode")
        return self._dictionaries[column]

    def codes(self, *columns: int) -> Indices:
        """Numbers for the different rows of these columns, in order of first appearance."""
        codes = np.zeros(self.height, dtype=np.int64)
        for i, coded in enumerate(map(self._coded, columns)):
            codes = codes * len(coded.dictionary) + np.asarray(coded.indices)
            codes = np.asarray(pc.dictionary_encode(codes).indices, np.int64) if i else codes
        return codes

    def count(self, *columns: int) -> int:
        """How many different rows these columns have."""
        return int(self.codes(*columns).max()) + 1

    def is_key(self, *columns: int) -> bool:
        return self.count(*columns) == self.height

    def texts(self, *columns: int) -> Texts:
        """A column as text, with "" where it is empty; or several, joined by slashes."""
        codes = self.codes(*columns)
        rows = first_rows(codes)
        parts = []
        for coded in map(self._coded, columns):
            cells = coded.dictionary.take(coded.indices.take(rows)).to_pylist()
            parts.append(cells if _numbers.holds_text(coded.dictionary) else map(_spelled, cells))
        return Texts(codes, list(map("/".join, zip(*parts, strict=True))))

    def shows(self, column: int, pattern: Callable[[Array], bool]) -> bool:
        """Whether a column's numbers have a pattern. Whatever is no number counts as NaN."""
        if column not in self._heads:
            self._heads[column] = _numbers.rough_numbers(self.cells(column, HEAD_ROWS))
        if not (is_shown := pattern(self._heads[column])) or self.height <= HEAD_ROWS:
            return is_shown
        coded = self._coded(column)  # which a column of labels will need anyway
        return pattern(_numbers.rough_numbers(coded.dictionary)[coded.indices])

    def numbers(self, columns: list[int]) -> Sequences:
        """Each row's numbers in these columns, as a sequence."""
        if not columns:
            raise ParameterError(
                "no column is left for the values; check ",
                (Option("separator"), " and ", Option("label")),
            )
        if self._parsed is None or self._parsed[0] != columns:
            try:
                rows = self._parse(columns, self.decimal or ".")
            except ValueError:
                if self.decimal or self.decimal_mark(columns) == ".":
                    raise
                rows = self._parse(columns, ",")
            self._parsed = columns, rows
        return self._parsed[1]

    def decimal_mark(self, columns: list[int]) -> str:
        """A comma if any number has one that cannot be a thousands mark, else a point."""
        doubt = None
        for column in () if self.decimal else columns:
            if _numbers.holds_text(cells := self.cells(column)):
                commas: Indices = np.flatnonzero(_numbers.matches(cells, _numbers.COMMA_NUMBER))
                if not _numbers.matches(cells.take(commas), _numbers.MAYBE_THOUSANDS).all():
                    self.decimal = ","
                    break
                for row in commas[:1].tolist():
                    doubt = doubt or f"{self.place_in(column)(row)}: {cells[row].as_py()!r}"
        if doubt and not self.decimal:
            raise ParameterError(
                f"{doubt} may have a decimal comma or a thousands mark; pass ",
                (Option("decimal", ","), " or save the file without thousands marks"),
            )
        return self.decimal or "."


def _spelled(value: object) -> str:
    """A frame holds whole numbers as floats once one is missing, but they are the same labels."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None or value != value else str(value)
