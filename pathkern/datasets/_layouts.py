"""Sequences from a table: one a row (wide), one step a row (long), or one column of symbols."""

from typing import Any

import numpy as np

from pathkern._data.errors import Option, ParameterError
from pathkern._data.named import Names
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices
from pathkern.datasets._collection import Contents, Place
from pathkern.datasets._labels import Texts, first_rows, parse_labels
from pathkern.datasets._like import options_like_training
from pathkern.datasets._options import Options, Reading, is_none
from pathkern.datasets._proposal import Roles
from pathkern.datasets._roles import assign_roles
from pathkern.datasets._table import Table
from pathkern.datasets._times import doubt_about, parse_times

_ROLE_NAMES = {
    "id_column": "ids",
    "time_column": "times",
    "label": "labels",
    "group_column": "groups",
    "ignore": "left out",
}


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
    elif table.nested:
        sequences = table.numbers(roles.values)
    else:
        sequences = table.numbers(roles.values).with_names(Names(steps=_names(roles)))
    ids = (
        _filled(table, roles["id_column"], "id").tolist() if roles["id_column"] else table.row_names
    )
    return Contents(sequences, _labels(roles), ids, _groups(roles), place=table.place)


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

    def once_each(cells: Array | None, option: str, what: str) -> Array | None:
        if cells is None:
            return None
        for i in np.flatnonzero(cells != cells[firsts][owners])[:1]:
            before, after = cells[firsts[owners[i]]].item(), cells[i].item()
            raise ParameterError(
                f"{table.place(i)}: the {what} of {sequence(i)} changes from {before!r} to "
                f"{after!r}; check ",
                (Option(option), " and ", Option("id_column")),
            )
        return cells[firsts]

    return Contents(
        data.with_names(Names(channels=_names(roles))),
        once_each(_labels(roles), "label", "label"),
        ids,
        once_each(_groups(roles), "group_column", "group"),
        place=lambda i: table.place(firsts[i]),
    )


def _step_order(roles: Roles, owners: Indices, starts: Indices, sequence: Place) -> Indices | None:
    """The rows by sequence and then by time, or None if they are in that order already."""
    table, options = roles.table, roles.options
    as_given = np.argsort(owners, kind="stable") if (np.diff(owners) < 0).any() else None
    if not roles["time_column"] or options.order == "file" or is_none(options.time_column):
        return as_given
    by_file = ("; ", Option("order", "file"), " takes the rows in the order of the file")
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
    column = roles["time_column"][0]
    may_doubt = len(keys) == 1 and options.order is None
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
            (by_file, ", and ", Option("order", "time"), " sorts them"),
        )
    order = np.lexsort((*keys[::-1], owners))
    repeats = np.all([np.diff(key[order]) == 0 for key in (owners, *keys)], axis=0)
    for i in np.flatnonzero(repeats)[:1]:
        raise ParameterError(
            f"{table.place(order[i + 1])}: {sequence(order[i])} already has this time on "
            f"{table.place(order[i])}. Each channel needs a column of its own, and ",
            (Option("id_column"), " may take several columns", by_file),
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


def _labels(roles: Roles) -> Array | None:
    table, regression = roles.table, roles.options.regression
    for column in roles["label"]:
        cells = table.texts(column)
        if cells.distinct not in ([""], ["?"]):  # as in a file of cases yet to be classified
            decimal = table.decimal_mark([column]) if regression else table.decimal or "."
            return parse_labels(cells, table.place_in(column), regression, decimal)
    return None


def _groups(roles: Roles) -> Array | None:
    for column in roles["group_column"]:
        return parse_labels(roles.table.texts(column), roles.table.place_in(column), what="group")
    return None
