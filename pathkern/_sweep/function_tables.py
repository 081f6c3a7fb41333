"""Sweeps under a Python function: it is called on blocks of steps, and the core looks it up."""

from dataclasses import replace
from types import SimpleNamespace
from typing import TYPE_CHECKING

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Check, Indices
from pathkern._schedule.devices import CPU
from pathkern._schedule.tiles import blocks
from pathkern._sweep.backend import core
from pathkern._sweep.steps import Steps, narrowed

if TYPE_CHECKING:
    from pathkern._sweep.sweeps import Sweeper

_TABLE_CELLS = 1 << 20


def through_tables(sweeper: "Sweeper", rows: Indices, columns: Indices, check: Check) -> Array:
    """`sweeper.pairs`, a table of bounded size at a time."""
    check()
    used_rows, local_rows = np.unique(rows, return_inverse=True)
    used_columns, local_columns = np.unique(columns, return_inverse=True)
    cells = sweeper.a.lengths[used_rows].sum() * sweeper.b.lengths[used_columns].sum()
    needed = sweeper.a.lengths[rows] @ sweeper.b.lengths[columns]
    if len(rows) > 1 and cells > min(_TABLE_CELLS, max(3 * needed, 1 << 14)):
        halves = blocks(len(rows), (len(rows) + 1) // 2)
        return np.concatenate([through_tables(sweeper, rows[h], columns[h], check) for h in halves])
    if len(rows) == 0:
        return np.empty(0)
    x, y = sweeper.a.step_indices(used_rows), sweeper.b.step_indices(used_columns)
    x_codes, y_codes = (np.arange(len(z), dtype=sweeper.dtype)[:, None] for z in (x, y))
    if cells > _TABLE_CELLS:
        return np.array([_through_table_rows(sweeper, x, y, x_codes, y_codes, check)])
    ground = sweeper.steps.ground._replace(
        table=narrowed(sweeper.steps.matrix(x, y), sweeper.dtype)
    )
    local = replace(
        sweeper,
        steps=Steps(ground, x_codes, y_codes),
        a=Sequences.from_lengths(x_codes, sweeper.a.lengths[used_rows]),
        b=Sequences.from_lengths(y_codes, sweeper.b.lengths[used_columns]),
        device=CPU,
    )
    return local.pairs(local_rows, local_columns, check)


def _through_table_rows(
    sweeper: "Sweeper", x: Indices, y: Indices, x_codes: Array, y_codes: Array, check: Check
) -> float:
    """One pair too long for a whole table: the core asks for a few rows at a time."""
    compiled = core(sweeper.dtype.itemsize)

    def table_rows(start: int, stop: int) -> Array:
        check()
        hooks.kept_alive = narrowed(sweeper.steps.matrix(x[start:stop], y), sweeper.dtype)
        return hooks.kept_alive

    every = compiled.pass_rows * max(1, _TABLE_CELLS // (compiled.pass_rows * len(y)))
    hooks = SimpleNamespace(check=check, table_rows=table_rows, visit_every=every)
    rule = sweeper.rule._replace(name="wide_gak") if sweeper.rule.name == "gak" else sweeper.rule
    return compiled.sweep_pair(rule, sweeper.steps.ground, sweeper.band, x_codes, y_codes, hooks)
