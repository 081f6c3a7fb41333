"""Writes tables and files in which the user's text stays text."""

import csv
import io
import json
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

_FORMULA = re.compile(r"\s*[=+\-@]")
_HARMLESS = re.compile(r"[+-]?[\d.]*([eE][+-]?\d+)?")


def one_line(text: object) -> str:
    """With control characters spelled out, so that none reaches the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in " ".join(str(text).split()))


def table_lines(header: Iterable[object], rows: Iterable[Iterable[object]]) -> list[str]:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:.4f}" if 1e-3 <= abs(value) < 1e6 or not value else f"{value:.3e}"
        return one_line("-" if value is None else value)

    lines = [[cell(value) for value in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]


class Report:
    """What a command has to say: lines for people, or with --json the same facts for programs."""

    def __init__(self, as_json: bool) -> None:
        self.facts: dict[str, Any] = {}
        self._as_json = as_json
        self._lines: list[str] = []
        self._stream = sys.stdout

    def say(self, *lines: str) -> None:
        self._lines += map(one_line, lines)

    def show(self, rows: Sequence[Mapping[str, object]]) -> None:
        self.show_rows(rows[0], (row.values() for row in rows))

    def show_rows(self, header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
        gap = [""] * bool(self._lines and self._lines[-1])
        self._lines += [*gap, *table_lines(header, rows), ""]

    def write_csv(self, path: Path | None, columns: Mapping[str, Sequence[object]]) -> None:
        """To a file, whole or not at all; or to standard output, which then has nothing else."""
        from pathkern._schedule.files import written_whole

        if path is None or str(path) == "-":
            if not self._as_json:
                sys.stdout.write(_csv_text(columns))
                self._stream = sys.stderr
            return
        self.wrote(path)
        with written_whole(path) as file:
            file.write(_csv_text(columns).encode())

    def wrote(self, path: Path) -> None:
        """If that file is standard output under another name, the report must keep out of it."""
        with suppress(OSError, ValueError):
            if os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno())):
                self._stream = sys.stderr

    def print(self) -> None:
        text = json.dumps(self.facts) if self._as_json else "\n".join(self._lines).rstrip()
        print(text, file=self._stream)


def _csv_text(columns: Mapping[str, Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading '."""

    def cell(value: object) -> object:
        risky = isinstance(value, str) and _FORMULA.match(value) and not _HARMLESS.fullmatch(value)
        return f"'{value}" if risky else value

    rows = [columns, *zip(*columns.values(), strict=True)]
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(map(cell, row) for row in rows)
    return text.getvalue()


def require_writable(path: Path | None, *inputs: Path | None) -> None:
    """Before the work, so that none is lost."""
    if path is None or str(path) == "-":
        return
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {path.parent}")
    if path.is_dir() and path.suffix != ".zarr":
        raise IsADirectoryError(f"Cannot write {path}: it is a folder")
    if path.resolve() in [source.resolve() for source in inputs if source]:
        raise ValueError(f"Cannot write {path}: it is one of the input files, or another output")
