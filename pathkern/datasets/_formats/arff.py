"""Weka's ARFF: flat, with an attribute for each step, or relational, with a bag in each row.

scipy.io.arff has no string attributes or non-ASCII labels, and its errors give no line.
"""

import re
from dataclasses import dataclass, field, replace

import numpy as np

from pathkern._data.columns import numbered_as, role_of, stem
from pathkern._data.errors import Option, ParameterError
from pathkern._data.named import Names
from pathkern._data.sequences import FEW_CHANNELS, Sequences
from pathkern.datasets._collection import Contents, join_channels
from pathkern.datasets._files import Lines, split_at_data
from pathkern.datasets._formats.grid import Grid, TextTable, in_batches
from pathkern.datasets._labels import respell, tidy_label
from pathkern.datasets._layouts import read_table
from pathkern.datasets._numbers import parse_runs
from pathkern.datasets._options import Options, is_none

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:\{{((?:{_QUOTED}|[^}}])*+)\}}|(\w+))", re.IGNORECASE
)
_CELL = re.compile(rf"\s*+({_QUOTED}|[^,\t%]*+) *+(,|\t\s*+,?|%.*|$)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMERIC = ("numeric", "real", "integer")
# Few recordings have more channels than this, and few sets of the UEA archive fewer steps.
_MOST_PLAUSIBLE_CHANNELS = 32


@dataclass
class _Attribute:
    name: str
    kind: str
    values: list[str] = field(default_factory=list)
    """The classes of a nominal attribute, or the names of those inside a relational one."""


def read_arff(lines: Lines, options: Options) -> Contents:
    head, cases = split_at_data(lines)
    attributes = _parse_attributes(head)
    rows = (_parse_row(cases, i, len(attributes)) for i in range(len(cases)))
    table = _ArffTable(Grid.of(in_batches(rows)), attributes, options)
    for column, attribute in enumerate(attributes):
        if attribute.kind == "nominal":
            _check_declared(table, column, attribute.values)
    if (label := _find_label(table, attributes, options)) is not None:
        cells = table.texts(label)
        if (
            "?" in cells.distinct
            and len(cells.distinct) > 1
            and "?" not in attributes[label].values
        ):
            raise ValueError(f"{table.place_in(label)(cells.first_row('?'))}: the label is missing")
        is_target = options.regression or attributes[label].kind in _NUMERIC
        options = replace(options, label=label, regression=is_target)
    return read_table(table, options)


def _parse_attributes(head: Lines) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    is_inside = False
    for i, text in enumerate(head.texts):
        keyword = text.split()[0].lower()
        if keyword == "@end":
            is_inside = False
        elif keyword == "@attribute":
            if not (match := _ATTRIBUTE.match(text)):
                raise ValueError(f"{head.place(i)}: @attribute needs a name and a type")
            name, kind = _unquote(match[1]), (match[3] or "nominal").lower()
            if is_inside:
                attributes[-1].values.append(name)
            else:
                attributes.append(_Attribute(name, kind, _split(match[2]) if match[2] else []))
                is_inside = kind == "relational"
    if not attributes or is_inside or sum(each.kind == "relational" for each in attributes) > 1:
        raise ValueError(
            "the header needs @attribute lines, of which at most one is relational, closed by @end"
        )
    return attributes


def _parse_row(cases: Lines, i: int, width: int) -> tuple[list[str], int]:
    text = cases.texts[i]
    if text.startswith("{"):
        raise ValueError(f"{cases.place(i)}: sparse ARFF is not supported; save it dense")
    cells = _split(text)
    if len(cells) == 1 < width:  # Weka takes spaces between values as it takes commas
        cells = [*map(_unquote, re.findall(rf"{_QUOTED}|[^\s%]+|%.*", text))]
        cells = cells[:-1] if cells[-1].startswith("%") else cells
    if len(cells) == width + 1 and not cells[-1]:  # MOA ends each row with a comma
        cells.pop()
    if re.search(r"\{[\d.eE+-]+\}$", cells[-1]):
        raise ValueError(f"{cases.place(i)}: weights of instances are not supported; remove them")
    if len(cells) != width:
        raise ValueError(f"{cases.place(i)}: {len(cells)} values for {width} attributes")
    return cells, cases.numbers[i]


def _split(text: str) -> list[str]:
    """The values of a row, up to any comment."""
    if not any(mark in text for mark in "'\"%\t"):
        return text.split(",")
    cells, start = [], 0
    while match := _CELL.match(text, start):
        cells.append(_unquote(match[1].strip()))
        if not match[2].startswith((",", "\t")):
            return cells
        start = match.end()
    return [*cells, text[start:]]


def _unquote(cell: str) -> str:
    def unescaped(match: re.Match[str]) -> str:
        return chr(int(match[1][1:], 16)) if match[1][1:] else _ESCAPES.get(match[1], match[1])

    is_quoted = re.fullmatch(_QUOTED, cell)
    return re.sub(r"\\(u00[0-9a-fA-F]{2}|.)", unescaped, cell[1:-1]) if is_quoted else cell


def _check_declared(table: TextTable, column: int, classes: list[str]) -> None:
    cells, declared = table.texts(column), {"?", *map(tidy_label, classes)}
    spellings = respell(list(map(tidy_label, cells.distinct)), declared)
    for cell, spelling in zip(cells.distinct, spellings, strict=True):
        if spelling not in declared:
            place = table.place_in(column)(cells.first_row(cell))
            raise ValueError(f"{place}: the header does not declare {cell[:40]!r}")


def _find_label(table: TextTable, attributes: list[_Attribute], options: Options) -> int | None:
    """The given attribute, else the one named as a label, else the last if it is no step."""
    if options.label is not None:
        return None if is_none(options.label) else table.find(options.label, "label")
    like = options.like
    known = [like.columns[i] for i in like.roles.get("label", [])] if like and like.columns else []
    for column, name in enumerate(table.names):
        if name in known or (not known and role_of(name) == "label"):
            return column
    is_label = attributes[-1].kind == "nominal" or (table.nested and table.last not in table.nested)
    is_taken = any(
        table.last in table.find_all(getattr(options, option), option)
        for option in ("id_column", "group_column", "ignore")
    )
    return table.last if is_label and not is_taken else None


class _ArffTable(TextTable):
    def __init__(self, grid: Grid, attributes: list[_Attribute], options: Options) -> None:
        super().__init__(grid, [attribute.name for attribute in attributes], ".")
        kinds = [attribute.kind for attribute in attributes]
        self.implied = {i: "time" for i, kind in enumerate(kinds) if kind == "date"}
        self.nested = [i for i, kind in enumerate(kinds) if kind == "relational"]
        if self.nested == [1] and kinds[0] in ("nominal", "string") and len(kinds) > 2:
            self.implied[0] = "id"  # Weka's multi-instance form: a bag's id, the bag, its class
        self._inner = attributes[self.nested[0]].values if self.nested else []
        self._options = options

    def samples(self) -> dict[int, list[str]]:
        return {i: cells for i, cells in super().samples().items() if i not in self.nested}

    def _parse(self, columns: list[int], decimal: str) -> Sequences:
        if not self.nested:
            return super()._parse(columns, decimal)
        if columns != self.nested:
            raise ValueError("beside a relational attribute, no other can hold values")
        bags = [cell.split("\n") for cell in self.cells(columns[0]).to_pylist()]
        counts = np.array(list(map(len, bags)))
        owners = np.repeat(np.arange(len(bags)), counts)
        rows = [row for bag in bags for row in bag]
        values, lengths = parse_runs(rows, lambda i: self.place(owners[i]))
        names = self._inner if (lengths == len(self._inner)).all() else []
        if not self._are_rows_steps(names, counts):
            return join_channels(values, lengths, counts, self.place)
        for i in np.flatnonzero(lengths != len(self._inner))[:1]:
            place = self.place(owners[i])
            raise ValueError(f"{place}: {lengths[i]} values for {len(self._inner)} attributes")
        for name in names:
            if role_of(name) and not is_none(self._options.ignore):
                raise ParameterError(
                    f"{name!r}, in the bags, does not seem to be a channel; remove it, or pass ",
                    (Option("ignore", "none"), " to keep it"),
                )
        data = Sequences.from_lengths(values.reshape(len(rows), -1), counts)
        return data.with_names(Names(channels=tuple(names)))

    def _are_rows_steps(self, names: list[str], counts: np.ndarray) -> bool:
        """The UEA archive has a row for each channel, under numbered attributes such as att0."""
        if self._options.layout in ("channels_first", "channels_last"):
            return self._options.layout == "channels_last"
        if not names:
            return False
        numbered = numbered_as(names)
        if numbered == "channels" or None in map(stem, names) or np.ptp(counts):
            return numbered != "steps"
        is_narrow = len(names) <= _MOST_PLAUSIBLE_CHANNELS
        if numbered != "steps" and is_narrow and counts[0] > max(len(names), FEW_CHANNELS):
            raise ParameterError(
                f"each bag has {counts[0]} rows of {len(names)} values; if a row is a step, pass ",
                Option("layout", "channels_last"),
                (", and if it is a channel, ", Option("layout", "channels_first")),
            )
        return False
