"""From lines of delimited text to a table: the separator, title rows and the header."""

import csv
import re
from collections import Counter
from itertools import pairwise
from math import isclose
from statistics import median_high

from pathkern.datasets import _names
from pathkern.datasets._lines import Lines
from pathkern.datasets._numbers import (
    has_decimal_comma,
    is_numeral,
    is_text,
    may_be_thousands,
    to_number,
)
from pathkern.datasets._options import Options
from pathkern.datasets._table import Table, name_key, split_cells, spread

_COMMENT = re.compile(r"\s*(#|%|//|;;)")


def parse_table(lines: Lines, options: Options) -> Table:
    separator = options.separator or _find_separator(spread(lines.texts))
    separator = {"tab": "\t", "space": " "}.get(separator, separator)
    rows = _to_tabs(lines, separator).without(str.isspace)
    if not rows:
        raise ValueError("every cell is empty")
    names, rows = _split_header(_trim_margins(rows), options.header)
    if not rows:
        raise ValueError("there is a header but no data; if it is data, pass header=False")
    rows = rows.without(lambda row: "#" in row and row.lstrip().startswith("# ")) or rows
    decimal = options.decimal or (_semicolon_decimal(rows) if separator == ";" else None)
    table = Table(rows, names, decimal)
    if names and min(table.widths) == len(names) + 1:  # R gives row names no heading
        table.names = ["", *names]
    _check_rows(table)
    return table


def _find_separator(sample: list[str]) -> str:
    # Neither quoted text nor the padding after a comma can separate cells.
    rows = [re.sub(r'"[^"]*"|(?<=[,;])\s+', "", row) for row in sample]
    rows = [row for row in rows if not row.startswith(("#", "%"))] or rows
    votes = Counter(_separator_of(row) for row in rows)
    # A tie goes to the later rows: titles come first.
    return max(reversed(votes), key=lambda mark: (mark != "", votes[mark])) or "\t"


def _separator_of(row: str) -> str:
    words = row.split()
    # "1 0,5 0,7" has decimal commas, whereas "walk 2,0.5,0.7" has a space in its label.
    spaced = len(words) > 2 and all(map(is_numeral, words[1:]))
    marks = "\t;" + (" " if spaced else "") + ",|"
    return next((mark for mark in marks if mark in row), " " if len(words) > 1 else "")


def _semicolon_decimal(rows: Lines) -> str | None:
    """Semicolons come from countries where a comma marks decimals and a point marks thousands."""
    cells = [
        cell for row in spread(rows.texts) for cell in split_cells(row)[1:] if is_numeral(cell)
    ]
    if any(map(has_decimal_comma, cells)):
        return ","
    pointed = [cell for cell in cells if "." in cell]
    if pointed and all(map(may_be_thousands, pointed)) and len(pointed) < len(cells):
        raise ValueError(
            f"{pointed[0]!r} may have a decimal point or a thousands mark; "
            "pass decimal='.' or save the file without thousands marks"
        )
    return None


def _to_tabs(lines: Lines, separator: str) -> Lines:
    if not any('"' in text for text in lines.texts):
        if separator == " ":
            return Lines(["\t".join(text.split()) for text in lines.texts], lines.numbers)
        if separator == "\t":
            return lines
        texts = [text.replace("\t", " ").replace(separator, "\t") for text in lines.texts]
        return Lines(texts, lines.numbers)
    texts = [text.strip(" ") + "\n" for text in lines.texts]
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=True)
    rows, numbers, start = [], [], 0
    try:
        for cells in reader:
            rows.append("\t".join(" ".join(cell.split()) for cell in cells) or " ")
            numbers.append(lines.numbers[start])
            start = reader.line_num
    except csv.Error as error:
        raise ValueError(f"{lines.place(start)}: a quoted cell cannot be read ({error})") from None
    return Lines(rows, numbers)


def _trim_margins(rows: Lines) -> Lines:
    """Drop the empty columns that a spreadsheet or a final separator leaves at either side."""
    texts = rows.texts
    if all(text.endswith("\t") or "\t" not in text for text in texts[1:] or texts):
        used = max(text.rstrip().count("\t") for text in texts) + 1
        texts = ["\t".join(text.split("\t")[:used]) for text in texts]
    if all(text.startswith("\t") for text in texts):
        margin = min(len(text) - len(text.lstrip("\t")) for text in texts)
        texts = [text[margin:] for text in texts]
    return Lines(texts, rows.numbers)


def _split_header(rows: Lines, header: bool | None) -> tuple[list[str], Lines]:
    """The names of the columns, if there are any, and the rows of data."""
    rows = rows[_count_titles(rows, header) :]
    first = split_cells(rows.texts[0])
    if header is None:
        header = _is_header(first, [split_cells(row) for row in spread(rows.texts[1:])])
    if header is None:
        raise ValueError(
            f"{rows.place(0)} ({', '.join(first)[:40]!r}) may be a header or data; "
            "pass header=True or header=False"
        )
    if not header:
        return [], rows
    # Columns that are only numbered say no more than columns without a header.
    return [] if _counts_from_zero(first) else [first[0].lstrip("#% "), *first[1:]], rows[1:]


def _count_titles(rows: Lines, header: bool | None) -> int:
    """How many rows come before the table: comments, and notes that do not span it."""
    body = [split_cells(row) for row in spread(rows.texts[len(rows) // 2 :])]
    width = median_high(sum(map(bool, cells)) for cells in body)
    spans = width - 1 if width > 3 else width
    is_even = len(body) > 2 and all(len(cells) == width and all(cells) for cells in body)
    labels = {cell for cells in body for cell in (cells[0], cells[-1])}
    # "Rate,100" could be a short sequence, but not above a header or a column of numbers.
    top = next(cells for cells in map(_filled_cells, rows.texts) if len(cells) >= spans)
    notes_stand_out = all(map(is_text, top)) or all(is_numeral(cells[0]) for cells in body)
    for i, (row, following) in enumerate(pairwise(rows.texts)):
        cells = _filled_cells(row)
        if _COMMENT.match(row) and not any(map(is_numeral, cells[1:2])):
            # numpy.savetxt writes its header as the last comment.
            is_title = len(cells) != width or _COMMENT.match(following) is not None
            is_title = is_title or all(map(is_text, _filled_cells(following)))
        elif len(cells) >= spans or cells[0] in labels:
            is_title = False
        else:
            is_title = is_text(cells[0]) and (notes_stand_out or not any(map(is_numeral, cells)))
            is_padded = row.count("\t") + 1 == width
            if is_even and not (is_title or is_padded) and header is None:
                raise ValueError(
                    f"{rows.place(i)} may be a title or a short sequence; "
                    "remove it, or pass header=False to keep it"
                )
        if not is_title:
            return i
    return len(rows) - 1


def _filled_cells(row: str) -> list[str]:
    return [cell for cell in split_cells(row) if cell]


def _is_header(first: list[str], others: list[list[str]]) -> bool | None:
    """Whether the first row names the columns, or None if it may as well be data."""
    below = [[row[i] for row in others if i < len(row)] for i in range(len(first))]
    unique = [cell for cell, column in zip(first, below, strict=True) if cell not in column]
    if any(name_key(cell) in _names.HEADER for cell in unique):
        return True
    if not others:
        return len(first) > 2 and all(map(is_text, first))
    has_numbers = any(map(is_numeral, first))
    if has_numbers and all(is_text(row[-1]) for row in [first, *others]):
        below[-1] = [row[-1] for row in others]  # labels at the end of rows of any length
    words_over_numbers = any(
        is_text(cell) and any(map(is_numeral, column)) and not any(map(is_text, column))
        for cell, column in zip(first, below, strict=True)
    )
    if words_over_numbers and not has_numbers:
        return True
    if _is_ruler(first) and not any(map(_is_ruler, others)):
        numbers = [cell for cell in first if is_numeral(cell)]
        if words_over_numbers or not first[0]:
            return True
        if _counts_from_zero(numbers):  # what pandas writes
            has_fractions = any(re.search(r"\d[.,]\d", cell) for cell in others[0])
            return True if has_fractions and len(numbers) > 4 else None
        return None if len(numbers) > 4 else False
    if words_over_numbers:
        return None if is_text(first[0]) or is_text(first[-1]) else False
    if has_numbers or len(unique) < len(first) or len(others) < 3:
        return False
    # Over symbols, a name gives itself away by letters that its column lacks.
    longest = max(range(len(first)), key=lambda i: len("".join(below[i])))
    return None if set(first[longest]) - set("".join(below[longest])) else False


def _counts_from_zero(cells: list[str]) -> bool:
    return all(cell == str(i) for i, cell in enumerate(cells))


def _is_ruler(cells: list[str]) -> bool:
    """Whether the numbers are evenly spaced, as step numbers, times and wavelengths are."""
    numbers = [to_number(cell.replace(",", ".")) or 0.0 for cell in cells if is_numeral(cell)]
    gaps = [after - before for before, after in pairwise(numbers)]
    return len(gaps) > 1 and gaps[0] != 0 and all(isclose(g, gaps[0], rel_tol=0.01) for g in gaps)


def _check_rows(table: Table) -> None:
    if max(table.widths) > table.width:
        i = next(i for i, width in enumerate(table.widths) if width > table.width)
        raise ValueError(
            f"{table.rows.place(i)}: {table.widths[i]} cells, but the header has {table.width}; "
            "check separator=, and that no number has an unquoted comma"
        )
    end = split_cells(table.rows.texts[-1])[0]
    if name_key(end) in ("total", "totals", "sum") and table.column(0).count(end) == 1:
        raise ValueError(f"{table.rows.place(-1)}: {end!r} starts a summary row; remove it")
