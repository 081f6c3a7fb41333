"""A table of text, as rows of cells that may differ in number."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pathkern._data.sequences import Sequences
from pathkern._data.types import Indices
from pathkern.datasets._numbers import is_text, parse_numbers
from pathkern.datasets._table import Table

# What a column holds is judged on a sample. Every cell is still checked when it is read.
_SAMPLE_ROWS = 25
_SAMPLE_CELLS = 10_000
# Cells are parsed in batches of about this many, which stay in the cache.
_BATCH_CELLS = 1 << 16


@dataclass(frozen=True)
class Grid:
    """All cells end to end, in Arrow arrays. Row i has widths[i] of them, from starts[i] on."""

    chunks: list[Any]
    starts: Indices
    widths: Indices
    lines: Indices
    """The line on which each row starts."""

    @classmethod
    def of(cls, batches: Iterable[tuple[Any, Any]]) -> "Grid":
        """From Arrow arrays of rows, each with the numbers of its lines."""
        chunks, widths, lines = [], [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        for rows, numbers in batches:
            # A copy of the exact size lets Arrow use its larger working buffers again.
            chunks.append(pa.concat_arrays([rows.flatten()]))
            widths.append(np.diff(rows.offsets))
            lines.append(np.asarray(numbers, dtype=np.int64))
        sizes = np.concatenate(widths)
        return cls(chunks, np.cumsum(sizes) - sizes, sizes, np.concatenate(lines))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Any) -> "Grid":
        return Grid(self.chunks, self.starts[rows], self.widths[rows], self.lines[rows])

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}"

    def take(self, positions: Indices) -> Any:
        """The cells at these rising positions."""
        bounds = np.cumsum([0, *map(len, self.chunks)])
        cuts = np.searchsorted(positions, bounds)
        parts = [
            self.chunks[i].take(positions[cuts[i] : cuts[i + 1]] - bounds[i])
            for i in np.flatnonzero(np.diff(cuts))
        ]
        return (
            parts[0] if len(parts) == 1 else pa.chunked_array(parts, pa.string()).combine_chunks()
        )

    def row(self, i: int) -> list[str]:
        cells = self.take(self.starts[i] + np.arange(self.widths[i]))
        return pc.utf8_trim_whitespace(cells).to_pylist()

    def column(self, column: int) -> Any:
        """With "" where a row is too short."""
        within = self.widths - 1 if column == -1 else np.minimum(column, self.widths - 1)
        cells = pc.utf8_trim_whitespace(self.take(self.starts + within))
        return pc.if_else(self.widths > column, cells, "") if (within < column).any() else cells

    def sample(self) -> list[list[str]]:
        """A few rows, from the whole height."""
        count = min(_SAMPLE_ROWS, 3 + _SAMPLE_CELLS // self.widths.max(initial=1))
        return [self.row(i) for i in range(0, len(self), max(1, len(self) // count))]

    def without_copies_of(self, cells: list[str]) -> "Grid":
        copies = np.arange(len(self))
        for column, cell in enumerate(cells):
            copies = copies[np.asarray(pc.equal(self[copies].column(column), cell))]
            if not len(copies):
                return self
        return self[np.delete(np.arange(len(self)), copies)]

    def without_margins(self) -> "Grid":
        """Without the empty columns that a spreadsheet or a final separator leaves at the sides."""

        def is_empty(grid: Grid, column: int) -> bool:
            parts = (grid[:_SAMPLE_ROWS], grid)
            return not any(pc.max(pc.binary_length(part.column(column))).as_py() for part in parts)

        grid = self
        while grid.widths.min() > 1 and is_empty(grid, 0):
            grid = replace(grid, starts=grid.starts + 1, widths=grid.widths - 1)
        while (last := int(grid.widths.max()) - 1) and is_empty(grid, last):
            grid = replace(grid, widths=np.minimum(grid.widths, last))
        return grid


def in_batches(rows: Iterable[tuple[list[str], int]]) -> Iterable[tuple[Any, Any]]:
    """Rows that Python has split, each with the number of its line, as `Grid.of` takes them."""
    rows = iter(rows)
    for first in rows:
        cells, numbers = zip(first, *islice(rows, _BATCH_CELLS // len(first[0])), strict=True)
        yield pa.array(cells, pa.list_(pa.string())), numbers


class TextTable(Table):
    def __init__(self, grid: Grid, names: list[str], decimal: str | None) -> None:
        super().__init__(names, len(grid), len(names) or int(grid.widths.max()), decimal)
        self.grid = grid
        self.is_ragged = bool(grid.widths.min() < self.width)
        if self.is_ragged and not names:
            self.last = -1

    def place(self, row: int) -> str:
        return self.grid.place(row)

    def cells(self, column: int, rows: int | None = None) -> Any:
        return self.grid[:rows].column(column)

    def samples(self) -> dict[int, list[str]]:
        rows, samples = self.grid.sample(), dict[int, list[str]]()
        if self.last == -1 and all(is_text(cells[-1]) for cells in rows):
            samples[-1] = [cells.pop() for cells in rows]
        for cells in rows:
            for column, cell in enumerate(cells):
                samples.setdefault(column, []).append(cell)
        return samples

    def _parse(self, columns: list[int], decimal: str) -> Sequences:
        grid, wanted = self.grid, np.array(columns) % self.width
        # Where the last cell of each row has a role, the values end before it.
        lengths = np.searchsorted(wanted, grid.widths - (self.last == -1 and -1 not in columns))
        rows = Sequences.from_lengths(np.empty((lengths.sum(), 1)), lengths)
        cuts = np.searchsorted(rows.starts, np.arange(0, len(rows.values), _BATCH_CELLS))
        for low, high in pairwise([*np.unique(cuts), len(grid)]):
            first, end = rows.starts[low], rows.starts[high]
            if self.is_ragged:
                steps = np.arange(first, end) - np.repeat(rows.starts[low:high], lengths[low:high])
                positions = np.repeat(grid.starts[low:high], lengths[low:high]) + wanted[steps]
            else:
                positions = (grid.starts[low:high, None] + wanted).ravel()

            def place(i: int, first: int = first) -> str:
                row, step = rows.locate(first + i)
                return self.place_in(int(wanted[step]))(row)

            rows.values[first:end, 0] = parse_numbers(grid.take(positions), place, decimal)
        return rows
