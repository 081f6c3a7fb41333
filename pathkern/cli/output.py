"""Writes tables and files in which the user's text stays text."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

_FORMULA = re.compile(r"\s*[=+\-@]")
_HARMLESS = re.compile(r"[+-]?[\d.]*([eE][+-]?\d+)?")


def one_line(text: object) -> str:
    """With control characters spelled out, so that none reaches the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in " ".join(str(text).split()))


def print_table(rows: Sequence[Mapping[str, object]]) -> None:
    def cell(value: object) -> str:
        return (
            f"{value:.4f}"
            if isinstance(value, float)
            else one_line("-" if value is None else value)
        )

    lines = [list(rows[0]), *([cell(value) for value in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def require_writable(path: Path, *inputs: Path | None) -> None:
    """Before the work, so that none is lost."""
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {path.parent}")
    if path.is_dir() and path.suffix != ".zarr":
        raise IsADirectoryError(f"Cannot write {path}: it is a folder")
    if path.resolve() in [source.resolve() for source in inputs if source]:
        raise ValueError(f"Cannot write {path}: it is one of the input files")


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """All of it or nothing. Text that a spreadsheet would run as a formula gets a leading '."""

    def cell(value: object) -> object:
        risky = isinstance(value, str) and _FORMULA.match(value) and not _HARMLESS.fullmatch(value)
        return f"'{value}" if risky else value

    draft = path.with_name(path.name + ".partial")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(map(cell, row) for row in rows)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
