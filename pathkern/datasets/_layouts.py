"""Sequences from a table: one a row (wide), one step a row (long), or one column of symbols."""

import re
from typing import Any

import numpy as np

from pathkern._data.columns import numbered_as
from pathkern._data.errors import Option, ParameterError
from pathkern._data.layout import Layout
from pathkern._data.named import Names
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices
from pathkern.datasets._collection import Contents, Place
from pathkern.datasets._labels import Texts, first_rows, parse_labels
from pathkern.datasets._like import options_like_training
from pathkern.datasets._options import Options, Reading, is_none
from pathkern.datasets._proposal import Roles
from pathkern.datasets._roles import assign_roles
from pathkern.datasets._symbols import tidy_symbols
from pathkern.datasets._table import Table
from pathkern.datasets._times import doubt_about, parse_times

_ROLE_NAMES = {
    "id_column": "ids",
    "time_column": "times",
    "label": "labels",
    "group_column": "groups",
    "ignore": "left out",
}
_NUMBERED = re.compile(r"(\D*)(\d+)(\D*)")


def read_table(table: Table, options: Options, label_first: bool = False) -> Contents:
    options = options_like_training(table, options)
    roles = assign_roles(table, options, label_first)
    contents = _read_rows(roles) if roles.layout == "wide" else _read_steps(roles)
    taken = {option: roles[option] for option in _ROLE_NAMES if roles[option]}
    contents.roles = {
        _ROLE_NAMES[option]: [table.name(i) or table.describe(i) for i in columns]
        for option, columns in taken.items()
    }
    if roles.symbols is not None:
        taken["keep"] = [roles.symbols]
    width = None if table.is_ragged else table.width
    contents.reading = Reading(layout=roles.layout, columns=table.names, width=width, roles=taken)
    return contents


def _read_rows(roles: Roles) -> Contents:
    table = roles.table
    sequences: Sequences | list[str]
    if roles.symbols is not None:
        sequences = _filled(table, [roles.symbols], "sequence").tolist()
        sequences = tidy_symbols(sequences, keeps_case=roles.symbols in roles["keep"])
    elif table.nested:
        sequences = table.numbers(roles.values)
    else:
        sequences = _in_step_order(
            table.numbers(roles.values).with_names(Names(_names(roles))), roles
        )
    ids = (
        _filled(table, roles["id_column"], "id").tolist() if roles["id_column"] else table.row_names
    )
    found = _labels(roles, "label", "label"), _labels(roles, "group_column", "group")
    y, groups = (pair and pair[0][pair[1]] for pair in found)
    return Contents(sequences, y, ids, groups, place=table.place)


def _in_step_order(data: Sequences, roles: Roles) -> Sequences:
    """Sorting a table's columns by name, as pivoting does, puts t10 before t2."""
    names, options = data.names.steps, roles.options
    is_known = options.step_order == "file" or (options.like and options.like.step_names)
    parts = [] if is_known else list(map(_NUMBERED.fullmatch, names))
    if not all(parts) or len({(part[1], part[3]) for part in parts if part}) != 1:
        return data
    numbers = [int(part[2]) for part in parts if part]
    order = np.argsort(numbers, kind="stable")
    if options.step_order == "time":
        return Layout(1, False, (), tuple(names[i] for i in order)).conformed(data, "the table")
    is_alphabetical = list(names) == sorted(names)
    is_scrambled = sorted(numbers) not in (numbers, numbers[::-1])
    if is_scrambled and (is_alphabetical or numbered_as(names) == "steps"):
        i = int(np.argmax(np.diff(numbers) < 0))
        raise ParameterError(
            f"the steps are out of order: {names[i]!r} comes before {names[i + 1]!r}; ",
            (Option("step_order", "time"), " sorts them by number, and "),
            (Option("step_order", "file"), " leaves them"),
        )
    return data


def _read_steps(roles: Roles) -> Contents:
    table, columns = roles.table, roles.values
    rows = table.numbers(columns)
    for i in np.flatnonzero(rows.lengths < len(columns))[:1]:
        raise ValueError(f"{table.place(i)} has too few cells for the {table.width} columns")
    owners, ids = np.zeros(table.height, dtype=np.int64), None
    if roles["id_column"]:
        owners, ids = _filled(table, roles["id_column"], "id")
    firsts = first_rows(owners)
    data = Sequences.from_lengths(rows.values.reshape(table.height, -1), np.bincount(owners))

    def sequence(row: int) -> str:
        return f"sequence {ids[owners[row]]!r}" if ids else "the recording"

    order = _step_order(roles, owners, data.starts, sequence)
    data = data if order is None else data.with_values(data.values[order])

    def once_each(option: str, what: str) -> Array | None:
        if (found := _labels(roles, option, what)) is None:
            return None
        labels, codes = found
        kinds = np.unique(labels, return_inverse=True)[1][codes]
        for i in np.flatnonzero(kinds != kinds[firsts][owners])[:1]:
            before, after = labels[codes[[firsts[owners[i]], i]]].tolist()
            raise ParameterError(
                f"{table.place(i)}: the {what} of {sequence(i)} changes from {before!r} to "
                f"{after!r}; check ",
                (Option(option), " and ", Option("id_column")),
            )
        return labels[codes[firsts]]

    return Contents(
        data.with_names(Names(channels=_names(roles))),
        once_each("label", "label"),
        ids,
        once_each("group_column", "group"),
        place=lambda i: table.place(firsts[i]),
    )


def _step_order(roles: Roles, owners: Indices, starts: Indices, sequence: Place) -> Indices | None:
    """The rows by sequence and then by time, or None if they are in that order already."""
    table, options = roles.table, roles.options
    as_given = np.argsort(owners, kind="stable") if (np.diff(owners) < 0).any() else None
    if not roles["time_column"] or options.step_order == "file" or is_none(options.time_column):
        return as_given
    by_file = ("; ", Option("step_order", "file"), " takes the rows in the order of the file")
    cells = [table.cells(column) for column in roles["time_column"]]

    def mark(column: int, stamps: Any) -> str:
        has_comma = any("," in str(stamp) for stamp in stamps[:100].to_pylist())
        return table.decimal_mark([column] * has_comma)

    keys = [
        parse_times(stamps, table.place_in(column), mark(column, stamps), by_file)
        for column, stamps in zip(roles["time_column"], cells, strict=True)
    ]
    rows = slice(None) if as_given is None else as_given
    times, continues = keys[0][rows], np.diff(owners[rows]) == 0
    if len(keys) == 1 and not (continues & (times[1:] <= times[:-1])).any():
        return as_given
    order = np.lexsort((*keys[::-1], owners))
    repeats = np.all([np.diff(key[order]) == 0 for key in (owners, *keys)], axis=0)
    for i in np.flatnonzero(repeats)[:1]:
        raise ParameterError(
            f"{table.place(order[i + 1])}: {sequence(order[i])} already has this time on "
            f"{table.place(order[i])}. Each channel needs a column of its own, and ",
            (Option("id_column"), " may take several columns", by_file),
        )
    column = roles["time_column"][0]
    may_doubt = len(keys) == 1 and options.step_order is None
    falls = np.flatnonzero(continues & (times[1:] < times[:-1]))
    if (
        may_doubt
        and falls.size
        and (doubt := doubt_about(cells[0], times, starts, table.name(column)))
    ):
        row = int(np.arange(table.height)[rows][falls[0] + 1])
        raise ParameterError(
            f"{table.place_in(column)(row)}: the times go back to {str(cells[0][row])!r}, and "
            f"{doubt}",
            (by_file, ", and ", Option("step_order", "time"), " sorts them"),
        )
    return order


def _names(roles: Roles) -> tuple[str, ...]:
    names = tuple(roles.table.name(column) for column in roles.values)
    # Columns that are only numbered from 0 have no names, wherever the numbers came from.
    is_numbered = all(name == str(i) for i, name in enumerate(names))
    return names if any(names) and not is_numbered else ()


def _filled(table: Table, columns: list[int], what: str) -> Texts:
    parts = [table.texts(column).filled(table.place_in(column), what) for column in columns]
    return table.texts(*columns) if parts[1:] else parts[0]


def _labels(roles: Roles, option: str, what: str) -> tuple[Array, Indices] | None:
    """The different labels or groups, and which of them each row has."""
    table, are_targets = roles.table, option == "label" and roles.options.regression
    if roles[option]:
        (column,) = roles[option]
        cells = table.texts(column)
        if option == "label" and cells.distinct in ([""], ["?"]) and not table.is_ragged:
            return None  # as in a file of cases that are yet to be classified
        if option == "label" and roles.options.like and "" in cells.distinct:
            raise ParameterError(
                f"{table.place_in(column)(cells.first_row(''))}: the label is missing; ",
                (Option("labelled", False), " leaves all of them out"),
            )
        rows, place = first_rows(cells.codes), table.place_in(column)
        decimal = table.decimal_mark([column] * are_targets)
        each = Texts(np.arange(len(rows)), cells.distinct)
        return parse_labels(each, lambda i: place(rows[i]), are_targets, decimal, what), cells.codes
    return None
