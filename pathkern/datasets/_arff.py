"""Weka's ARFF: flat, with an attribute for each step, or relational, with a row for each channel.

scipy.io.arff has no string attributes or non-ASCII labels, and its errors give no line.
"""

import re
from dataclasses import replace

import numpy as np

from pathkern.datasets import _names
from pathkern.datasets._labels import parse_labels
from pathkern.datasets._layouts import read_table
from pathkern.datasets._lines import Lines, split_at_data
from pathkern.datasets._numbers import parse_channels
from pathkern.datasets._options import Options, is_none
from pathkern.datasets._sequences import Dataset, Sequences, join_channels
from pathkern.datasets._table import Table, name_key

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{|\w+)", re.IGNORECASE)
_CELL = re.compile(rf",\s*+((?:{_QUOTED})\s*+(?=,|$)|[^,]*)")
_NUMERIC = ("numeric", "real", "integer")


def read_arff(lines: Lines, options: Options) -> Dataset:
    head, cases = split_at_data(lines)
    names, kinds = _parse_attributes(head)
    table = Table(Lines([_to_tabs(text) for text in cases.texts], cases.numbers), names, ".")
    for i, width in enumerate(table.widths):
        if cases.texts[i].lstrip().startswith("{"):
            raise ValueError(f"{cases.place(i)}: sparse ARFF is not supported; save it dense")
        if width != len(names):
            raise ValueError(f"{cases.place(i)}: {width} values for {len(names)} attributes")

    label = _find_label(table, kinds, options)
    if label is not None:
        cells = table.column(label)
        if set(cells) == {"?"}:  # how Weka writes cases that are yet to be classified
            ignored = [] if options.ignore is None or is_none(options.ignore) else [options.ignore]
            options = replace(options, ignore=",".join(map(str, [*ignored, label])), label="none")
            label = None
        elif "?" in cells:
            raise ValueError(f"{table.place_in(label)(cells.index('?'))}: the label is missing")
        else:
            is_target = options.regression or kinds[label] in _NUMERIC
            options = replace(options, label=label, regression=is_target)
    if "relational" not in kinds:
        return read_table(table, options)
    X = _parse_relational(table, kinds.index("relational"))
    if label is None:
        return Dataset(X, None)
    return Dataset(X, parse_labels(cells, table.place_in(label), options.regression))


def _parse_attributes(head: Lines) -> tuple[list[str], list[str]]:
    """The names and kinds of the attributes, apart from those inside a relational one."""
    names, kinds, nested = [], [], False
    for i, text in enumerate(head.texts):
        keyword = text.split()[0].lower()
        if keyword == "@end":
            nested = False
        elif keyword == "@attribute" and not nested:
            if not (match := _ATTRIBUTE.match(text)):
                raise ValueError(f"{head.place(i)}: @attribute needs a name and a type")
            names.append(_unquote(match[1]))
            kinds.append("nominal" if match[2] == "{" else match[2].lower())
            nested = kinds[-1] == "relational"
    if not names or nested or kinds.count("relational") > 1:
        raise ValueError(
            "the header needs @attribute lines, of which at most one is relational, closed by @end"
        )
    return names, kinds


def _find_label(table: Table, kinds: list[str], options: Options) -> int | None:
    """The given attribute, else the one named as a label, else the last if it is no step."""
    if options.label is not None:
        return None if is_none(options.label) else table.find(options.label, "label")
    for column, name in enumerate(table.names):
        if name_key(name) in _names.LABEL:
            return column
    return table.last if kinds[-1] == "nominal" or "relational" in kinds[:-1] else None


def _parse_relational(table: Table, column: int) -> Sequences:
    bags = [cell.removesuffix("\\n").split("\\n") for cell in table.column(column)]
    counts = [len(bag) for bag in bags]
    owners = np.repeat(np.arange(len(bags)), counts)
    rows = [channel for bag in bags for channel in bag]
    channels = parse_channels(rows, lambda i: table.rows.place(owners[i]))
    return join_channels(channels, counts, table.rows.place)


def _to_tabs(text: str) -> str:
    text = text.replace("\t", " " if "," in text else ",")
    if "'" not in text and '"' not in text:
        return text.replace(",", "\t")
    return "\t".join(_unquote(cell.strip()) for cell in _CELL.findall("," + text))


def _unquote(cell: str) -> str:
    return re.sub(r"\\([^n])", r"\1", cell[1:-1]) if re.fullmatch(_QUOTED, cell) else cell
