"""Sequences from a table: one a row (wide), one step a row (long), or one column of symbols."""

import numpy as np

from pathkern.datasets._labels import parse_labels
from pathkern.datasets._options import Options, is_none
from pathkern.datasets._roles import Roles, assign_roles
from pathkern.datasets._sequences import Dataset, Labels, Sequences, collect
from pathkern.datasets._table import Table
from pathkern.datasets._times import rank_times


def read_table(table: Table, options: Options, label_first: bool = False) -> Dataset:
    roles = assign_roles(table, options, label_first)
    if roles.symbols is not None:
        return Dataset(_filled(table, roles.symbols, "sequence"), _labels(table, roles, options))
    taken = roles.taken
    columns = [name for column, name in enumerate(table.names) if column not in taken]
    if roles.id is not None:
        return Dataset(*_read_long(table, roles, roles.id, options), columns)
    X = collect(table.numbers(taken), table.rows.place)
    return Dataset(X, _labels(table, roles, options), columns)


def _read_long(
    table: Table, roles: Roles, id_column: int, options: Options
) -> tuple[Sequences, Labels]:
    if table.is_ragged:
        i = table.widths.index(min(table.widths))
        raise ValueError(f"{table.rows.place(i)}: {table.widths[i]} cells, not {table.width}")
    values = np.asarray(table.numbers(roles.taken))
    ids = _filled(table, id_column, "id")
    first_rows: dict[str, int] = {}
    owners = np.array([first_rows.setdefault(name, i) for i, name in enumerate(ids)])
    steps = np.arange(len(ids))
    if roles.time is not None and not is_none(options.time_column):
        hint = "; time_column='none' takes the rows in the order of the file"
        stamps = _filled(table, roles.time, "time")
        steps = rank_times(stamps, table.place_in(roles.time), table.decimal_mark(), hint)
    order = np.lexsort((steps, owners))
    continues = np.diff(owners[order]) == 0
    if (clashes := np.flatnonzero(continues & (np.diff(steps[order]) == 0))).size:
        earlier, later = order[clashes[0] : clashes[0] + 2]
        raise ValueError(
            f"{table.rows.place(later)}: sequence {ids[later]!r} already has this time on "
            f"{table.rows.place(earlier)}; each channel needs a column of its own"
        )
    starts = list(first_rows.values())
    sequences = np.split(values[order], np.flatnonzero(~continues) + 1)
    X = collect(sequences, lambda i: table.rows.place(starts[i]))
    if (y := _labels(table, roles, options)) is None:
        return X, None
    if (changes := np.flatnonzero(y != y[owners])).size:
        i = int(changes[0])
        raise ValueError(
            f"{table.rows.place(i)}: the label of sequence {ids[i]!r} changes from "
            f"{y[owners[i]].item()!r} to {y[i].item()!r}; check label= and id_column="
        )
    return X, y[starts]


def _filled(table: Table, column: int, what: str) -> list[str]:
    cells = table.column(column)
    if "" in cells:
        raise ValueError(f"{table.place_in(column)(cells.index(''))}: the {what} is missing")
    return cells


def _labels(table: Table, roles: Roles, options: Options) -> Labels:
    if roles.label is None:
        return None
    decimal = table.decimal_mark() if options.regression else table.decimal or "."
    cells = table.column(roles.label)
    return parse_labels(cells, table.place_in(roles.label), options.regression, decimal)
