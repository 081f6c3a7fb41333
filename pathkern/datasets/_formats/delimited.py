"""Delimited text: its separator, any title rows, and its header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from statistics import median_high
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pathkern._data.columns import name_key, role_of
from pathkern._data.errors import Option, ParameterError
from pathkern._data.types import Array
from pathkern.datasets._formats.grid import Grid, TextTable, in_batches
from pathkern.datasets._numbers import (
    COMMA_NUMBER,
    MAYBE_THOUSANDS,
    is_numeral,
    is_text,
    matches,
    rough_numbers,
)
from pathkern.datasets._options import Options, Reading

_COMMENT = re.compile(r"#|%|//|;;")
# After this many rows of one width, a narrower one without a line end is no coincidence.
_EVEN_ROWS = 5
# This many numbers are in order by chance once in 360 rows.
_SCALE_MARKS = 6


def read_delimited(first: str, rest: Iterable[str], options: Options) -> TextTable:
    """From blocks of lines."""
    separator = options.separator or _find_separator(first)
    separator = {"tab": "\t", "space": " "}.get(separator, separator)
    last, has_comments = first, False

    def blocks() -> Iterator[str]:
        nonlocal last, has_comments
        for last in chain([first], rest):
            has_comments = has_comments or "#" in last
            yield last

    grid = Grid.of(_split(blocks(), separator))
    if not len(grid):
        raise ValueError("every cell is empty")
    grid = grid[_count_titles(grid, options.header) :].without_margins()
    names, body = grid.row(0), grid[1:]
    if len(names) > 1 and not any(map(is_numeral, names)):
        body = body.without_copies_of(names)  # files that were joined have a header each
    if _has_header(grid, body, options):
        grid, names[0] = body, names[0].lstrip("#% ")
        # Columns that are only numbered say no more than columns without a header.
        names = [] if _counts_from_zero(names) else names
    else:
        names = []
    if not len(grid):
        raise ParameterError(
            "there is a header but no data; if it is data, pass ", Option("header", False)
        )
    if has_comments:
        comments = matches(grid.column(0), r"^#(\s|$)" if separator == " " else r"^#\s")
        grid = grid if comments.all() else grid[~comments]
    if names and grid.widths.min() == len(names) + 1:  # R gives row names no heading
        names = ["", *names]
    decimal = options.decimal or (_semicolon_decimal(grid) if separator == ";" else None)
    table = TextTable(grid, names, decimal)
    _check_rows(table, is_open_ended=not last.endswith("\n"))
    return table


def _find_separator(text: str) -> str:
    lines = [line for line in text.split("\n", 1000)[:1000] if line.strip()]
    # Neither quoted text nor the padding after a comma can separate cells.
    sample = (line[:2000] for line in lines[:: max(1, len(lines) // 25)])
    rows = [re.sub(r'"[^"]*("|$)|(?<=[,;])\s+', "", row) for row in sample]
    rows = [row for row in rows if not row.startswith(("#", "%"))] or rows
    votes = Counter(_separator_of(row) for row in rows)
    # A tie goes to the later rows: titles come first.
    return max(reversed(votes), key=lambda mark: (mark != "", votes[mark]), default="") or "\t"


def _separator_of(row: str) -> str:
    words = row.split()
    # "1 0,5 0,7" has decimal commas, whereas "walk 2,0.5,0.7" has a space in its label.
    spaced = len(words) > 2 and all(map(is_numeral, words[1 : max(3, len(words) - 1)]))
    marks = "\t;" + (" " if spaced else "") + ",|"
    return next((mark for mark in marks if mark in row), " " if len(words) > 1 else "")


def _split(blocks: Iterator[str], separator: str) -> Iterator[tuple[Any, Any]]:
    """Batches of the rows that have any content, each with the numbers of its lines."""
    line = 1
    for block in blocks:
        lines = pc.split_pattern(pa.array([block.removesuffix("\n")]), "\n").flatten()
        content = pc.binary_length(pc.utf8_ltrim(lines, f' \t\N{NO-BREAK SPACE}"{separator}'))
        filled = np.flatnonzero(content)
        kept = lines if len(filled) == len(lines) else lines.take(filled)
        if separator == " ":
            rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(kept))
        else:
            rows = pc.split_pattern(kept, separator)
        if '"' in block and (rows := _unquoted(rows)) is None:
            yield from in_batches(_split_quoted(chain([block], blocks), separator, line))
            return
        yield rows, line + filled
        line += len(lines)


def _unquoted(rows: Any) -> Any:
    """The rows without quotes; None if any hide a separator, a line end or another quote."""
    cells = rows.flatten()
    bare = pc.ascii_trim(cells, '"')
    marks = pc.subtract(pc.binary_length(cells), pc.binary_length(bare))
    is_wrapped = pc.and_(pc.starts_with(cells, '"'), pc.ends_with(cells, '"'))
    is_simple = pc.all(pc.equal(marks, pc.if_else(is_wrapped, 2, 0))).as_py()
    if not is_simple or b'"' in bytes(bare.buffers()[2] or b""):
        return None
    return pa.ListArray.from_arrays(rows.offsets, bare)


def _split_quoted(
    blocks: Iterable[str], separator: str, start: int
) -> Iterator[tuple[list[str], int]]:
    lines = (line.strip(" ") for block in blocks for line in block.removesuffix("\n").split("\n"))
    # A comment is free text, in which a quote need not be closed.
    texts = ((line.replace('"', "") if line[:2] == "# " else line) + "\n" for line in lines)
    reader, line = csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=True), start
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield cells, line
            line = start + reader.line_num
    except csv.Error as error:
        raise ValueError(f"line {line}: a quoted cell cannot be read ({error})") from None


def _semicolon_decimal(grid: Grid) -> str | None:
    """Semicolons come from countries where a comma marks decimals and a point marks thousands."""
    cells = [cell for row in grid.sample() for cell in row[1:] if is_numeral(cell)]
    if any(re.match(COMMA_NUMBER, cell) for cell in cells):
        return ","
    pointed = [cell for cell in cells if "." in cell]
    if 0 < len(pointed) < len(cells) and all(re.match(MAYBE_THOUSANDS, cell) for cell in pointed):
        raise ParameterError(
            f"{pointed[0]!r} may have a decimal point or a thousands mark; pass ",
            (Option("decimal", "."), " or save the file without thousands marks"),
        )
    return None


def _count_titles(grid: Grid, header: bool | None) -> int:
    """How many rows come before the table: comments, and notes that do not span it."""

    def filled(row: int) -> list[str]:
        return [cell for cell in grid.row(row) if cell] or [""]

    body = [[cell for cell in row if cell] or [""] for row in grid[len(grid) // 2 :].sample()]
    width = median_high(map(len, body))
    spans = width - 1 if width > 3 else width
    is_even = len(body) > 2 and all(len(cells) == width for cells in body)
    labels = {cell for cells in body for cell in (cells[0], cells[-1])}
    # "Rate,100" could be a short sequence, but not above a header or a column of numbers.
    top = next(cells for cells in map(filled, range(len(grid))) if len(cells) >= spans)
    notes_stand_out = all(map(is_text, top)) or all(is_numeral(cells[0]) for cells in body)
    has_comments = not all(_COMMENT.match(cells[0]) for cells in body)  # else ids such as #1
    for i, (cells, following) in enumerate(pairwise(map(filled, range(len(grid))))):
        if has_comments and _COMMENT.match(cells[0]) and not any(map(is_numeral, cells[1:2])):
            # numpy.savetxt writes its header as the last comment.
            is_title = len(cells) != width or _COMMENT.match(following[0]) is not None
            is_title = is_title or all(map(is_text, following))
        elif len(cells) >= spans or cells[0] in labels:
            is_title = False
        else:
            is_title = is_text(cells[0]) and (notes_stand_out or not any(map(is_numeral, cells)))
            if is_even and not is_title and grid.widths[i] < width and header is None:
                raise ParameterError(
                    f"{grid.place(i)} may be a title or a short sequence; remove it, or pass ",
                    (Option("header", False), " to keep it"),
                )
        if not is_title:
            return i
    return len(grid) - 1


def _has_header(grid: Grid, body: Grid, options: Options) -> bool:
    first, like = grid.row(0), options.like or Reading()
    if options.header is not None:
        return options.header
    is_known = 2 * len(set(first).intersection(like.columns) - {""}) > len(first)
    header = is_known or _is_header(first, body)
    if header is None and like.options.get("header") is not False:
        raise ParameterError(
            f"{grid.place(0)} ({', '.join(first)[:40]!r}) may be a header or data; pass ",
            (Option("header", True), " or ", Option("header", False)),
        )
    return bool(header)


def _is_header(first: list[str], rest: Grid) -> bool | None:
    """Whether the first row names the columns, or None if it may as well be data."""

    def recurs(column: int) -> bool:
        return pc.any(pc.equal(rest.column(column), first[column])).as_py()

    others, numerals = rest.sample(), [cell for cell in first if is_numeral(cell)]
    named = [i for i, cell in enumerate(first) if _is_heading(cell)]
    if not others:
        return not numerals and (bool(named) or (len(first) > 2 and all(map(is_text, first))))
    below = [[row[i] for row in others if i < len(row)] for i in range(len(first))]
    if numerals and all(is_text(row[-1]) for row in [first, *others]):
        below[-1] = [row[-1] for row in others]  # labels at the end of rows of any length
    words_over_numbers = any(
        is_text(cell) and any(map(is_numeral, column)) and not any(map(is_text, column))
        for cell, column in zip(first, below, strict=True)
    )
    if words_over_numbers and not numerals:
        return True
    has_names = bool(named) and not any(map(recurs, named))  # a name that recurs is a class
    if numerals:
        if _is_ruler(first) and not any(map(_is_ruler, others)):
            if words_over_numbers or has_names or not first[0]:
                return True
            has_fractions = any(re.search(r"\d[.,]\d", cell) for cell in others[0])
            is_from_pandas = _counts_from_zero(numerals) and has_fractions
            return (is_from_pandas or None) if len(numerals) > 4 else False
        if has_names and (words_over_numbers or len(named) > 1 or _counts_from_zero(numerals)):
            return True
        if has_names:  # rising numbers may be wavelengths under a name, or a class of one row
            is_scale = len(numerals) >= _SCALE_MARKS and not any(map(_is_monotone, others))
            return (is_scale or None) if _is_monotone(first) else False
        return None if words_over_numbers and (is_text(first[0]) or is_text(first[-1])) else False
    # Over symbols, a name gives itself away by letters that its column lacks, or by being short.
    longest = max(range(len(first)), key=lambda i: len("".join(below[i])))
    symbols = "".join(below[longest])
    is_foreign = bool(set(first[longest]) - set(symbols))
    if has_names:
        is_short = 2 * len(first[longest]) * len(others) < len(symbols)
        return is_foreign or is_short or longest in named or None
    recurs_below = any(cell in column for cell, column in zip(first, below, strict=True))
    return None if is_foreign and len(others) >= 3 and not recurs_below else False


def _is_heading(cell: str) -> bool:
    """Words such as "run", "patient" and "day" suggest a role too, but are as likely classes."""
    role = role_of(cell)
    is_plain = re.fullmatch(r".*id|name|date.*|time.*", name_key(cell)) if role else None
    return role in ("label", "row", "symbols") or bool(is_plain)


def _counts_from_zero(cells: list[str]) -> bool:
    return all(cell == str(i) for i, cell in enumerate(cells))


def _gaps(cells: list[str]) -> Array:
    return np.diff(rough_numbers(pa.array(filter(is_numeral, cells), pa.string())))


def _is_monotone(cells: list[str]) -> bool:
    return len(set(np.sign(_gaps(cells)).tolist())) <= 1


def _is_ruler(cells: list[str]) -> bool:
    """Whether the numbers are evenly spaced, as step numbers, times and wavelengths are."""
    gaps = _gaps(cells)
    return len(gaps) > 1 and gaps[0] != 0 and np.allclose(gaps, gaps[0], 0.01, 0)


def _check_rows(table: TextTable, is_open_ended: bool) -> None:
    grid, widths = table.grid, table.grid.widths
    for i in np.flatnonzero(widths > table.width)[:1]:
        raise ParameterError(
            f"{grid.place(i)}: {widths[i]} cells, but the header has {table.width}; check ",
            (Option("separator"), ", and that no number has an unquoted comma"),
        )
    last = grid.row(-1)
    if is_open_ended and len(grid) > _EVEN_ROWS and (widths[:-1] == table.width).all():
        ends_early = not last[-1] and "" not in grid[:-1].column(-1).unique().to_pylist()
        if ends_early or len(last) < table.width:
            raise ValueError(
                f"{grid.place(-1)} is shorter than every other row and has no line end, so the "
                "file seems to have been cut short; if it is whole, end the line"
            )
    is_total = name_key(last[0]) in ("total", "totals", "sum", "grandtotal")
    if is_total and table.texts(0).first_row(last[0]) == len(grid) - 1:
        raise ValueError(f"{grid.place(-1)}: {last[0]!r} starts a summary row; remove it")
