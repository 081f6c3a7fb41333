"""Sweeps under a Python function: it is called on blocks of steps, and the core looks it up."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Check, Indices
from pathkern._schedule.tiles import blocks
from pathkern._sweep.backend import core
from pathkern._sweep.specs import Callbacks
from pathkern._sweep.steps import Steps, narrowed

_TABLE_CELLS = 1 << 20  # 8 MB, which keeps the function's own temporary arrays modest too
_FEW_CELLS = 1 << 14  # a smaller table costs less than one more call to the function


class Tabulated(NamedTuple):
    """Pairs a[rows[k]], b[columns[k]] whose steps are the row and column numbers of one table."""

    steps: Steps
    a: Sequences
    b: Sequences
    rows: Indices
    columns: Indices
    callbacks: Callbacks | None
    """For one pair that is too long for a whole table: they supply it a few rows at a time."""


def tabulated(
    steps: Steps,
    a: Sequences,
    b: Sequences,
    rows: Indices,
    columns: Indices,
    dtype: np.dtype[Any],
    check: Check,
) -> Iterator[Tabulated]:
    """These pairs, in order, in groups whose tables are small and mostly used."""
    check()
    if len(rows) == 0:
        return
    used_rows, local_rows = np.unique(rows, return_inverse=True)
    used_columns, local_columns = np.unique(columns, return_inverse=True)
    cells = a.lengths[used_rows].sum() * b.lengths[used_columns].sum()
    needed = a.lengths[rows] @ b.lengths[columns]
    if len(rows) > 1 and cells > min(_TABLE_CELLS, max(3 * needed, _FEW_CELLS)):
        for half in blocks(len(rows), (len(rows) + 1) // 2):
            yield from tabulated(steps, a, b, rows[half], columns[half], dtype, check)
        return

    x, y = a.step_indices(used_rows), b.step_indices(used_columns)

    def table_rows(start: int, stop: int) -> Array:
        check()
        return narrowed(steps.matrix(x[start:stop], y), dtype)

    ground, callbacks = steps.ground, None
    if cells > _TABLE_CELLS:
        pass_rows = core(dtype.itemsize).pass_rows
        height = pass_rows * max(1, _TABLE_CELLS // (pass_rows * len(y)))
        callbacks = Callbacks(check, table_rows, height)
    else:
        ground = ground._replace(table=table_rows(0, len(x)))
    x_codes, y_codes = (np.arange(len(z), dtype=dtype)[:, None] for z in (x, y))
    yield Tabulated(
        Steps(ground, x_codes, y_codes),
        Sequences.from_lengths(x_codes, a.lengths[used_rows]),
        Sequences.from_lengths(y_codes, b.lengths[used_columns]),
        local_rows,
        local_columns,
        callbacks,
    )
