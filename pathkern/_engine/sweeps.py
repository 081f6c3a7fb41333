"""Runs a cell rule of the core over lists of pairs, and makes a matrix job of it."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from pathkern._engine.backend import core
from pathkern._engine.sequences import Sequences
from pathkern._engine.steps import Steps, narrowed
from pathkern._engine.tiles import Job, Workers, blocks, longest_first
from pathkern._engine.types import Array, Band, Check, Indices, RangeError, Rule

_TABLE_CELLS = 1 << 20  # of a user's function, computed at a time
_GROUP = 32  # a multiple of every back end's lane count


@dataclass(frozen=True)
class Sweeper:
    rule: Rule
    band: Band
    steps: Steps
    a: Sequences
    b: Sequences
    dtype: np.dtype[Any]

    def __post_init__(self) -> None:
        if self.dtype.itemsize == 4:  # positions and symbols are held as floats
            if max(self.a.longest, self.b.longest, len(self.a.alphabet or ())) > 1 << 23:
                raise RangeError("dtype='float32' takes at most 8,388,608 steps or symbols")
            if not 1e-30 < (self.rule.rate or 1) < 1e30:
                raise RangeError("sigma is too extreme for dtype='float32': use 'float64'")

    def pairs(
        self, rows: Indices, columns: Indices, check: Check, cutoffs: Array | None = None
    ) -> Array:
        """The core's result for a[rows[k]] with b[columns[k]], for each k."""
        if self.steps.function is not None:
            return self._through_tables(rows, columns, check)
        hooks, steps = SimpleNamespace(check=check), self.steps

        def sweep(rule: Rule, rows: Indices, columns: Indices) -> Array:
            return core(self.dtype.itemsize).sweep_pairs(
                rule, steps.ground, self.band,
                steps.x, self.a.starts, rows, steps.y, self.b.starts, columns, hooks, cutoffs,
            )  # fmt: skip

        values = sweep(self.rule, rows, columns)
        if self.rule.name == "gak" and (lost := np.isnan(values)).any():
            values[lost] = sweep(self.rule._replace(name="wide_gak"), rows[lost], columns[lost])
        return values

    def one(self) -> float:
        """The result for collections of one sequence each, without a scheduler's overhead."""
        steps, compiled = self.steps, core(self.dtype.itemsize)
        return compiled.sweep_pair(self.rule, steps.ground, self.band, steps.x, steps.y)

    def _through_tables(self, rows: Indices, columns: Indices, check: Check) -> Array:
        """Call the function on blocks of steps, and let the core look its values up."""
        check()
        used_rows, local_rows = np.unique(rows, return_inverse=True)
        used_columns, local_columns = np.unique(columns, return_inverse=True)
        cells = self.a.lengths[used_rows].sum() * self.b.lengths[used_columns].sum()
        needed = self.a.lengths[rows] @ self.b.lengths[columns]
        if len(rows) > 1 and cells > min(_TABLE_CELLS, max(3 * needed, 1 << 14)):
            halves = blocks(len(rows), (len(rows) + 1) // 2)
            return np.concatenate(
                [self._through_tables(rows[h], columns[h], check) for h in halves]
            )
        if len(rows) == 0:
            return np.empty(0)
        x, y = self.a.step_indices(used_rows), self.b.step_indices(used_columns)
        x_codes, y_codes = (np.arange(len(z), dtype=self.dtype)[:, None] for z in (x, y))
        if cells > _TABLE_CELLS:
            return np.array([self._through_table_rows(x, y, x_codes, y_codes, check)])
        ground = self.steps.ground._replace(table=narrowed(self.steps.matrix(x, y), self.dtype))
        local = replace(
            self,
            steps=Steps(ground, x_codes, y_codes),
            a=Sequences.from_lengths(x_codes, self.a.lengths[used_rows]),
            b=Sequences.from_lengths(y_codes, self.b.lengths[used_columns]),
        )
        return local.pairs(local_rows, local_columns, check)

    def _through_table_rows(
        self, x: Indices, y: Indices, x_codes: Array, y_codes: Array, check: Check
    ) -> float:
        """One pair too long for a whole table: the core asks for a few rows at a time."""
        compiled = core(self.dtype.itemsize)

        def table_rows(start: int, stop: int) -> Array:
            check()
            hooks.kept_alive = narrowed(self.steps.matrix(x[start:stop], y), self.dtype)
            return hooks.kept_alive

        every = compiled.pass_rows * max(1, _TABLE_CELLS // (compiled.pass_rows * len(y)))
        hooks = SimpleNamespace(check=check, table_rows=table_rows, visit_every=every)
        rule = self.rule._replace(name="wide_gak") if self.rule.name == "gak" else self.rule
        return compiled.sweep_pair(rule, self.steps.ground, self.band, x_codes, y_codes, hooks)

    def within_a(self) -> "Sweeper":
        return replace(self, steps=self.steps._replace(y=self.steps.x), b=self.a)

    def within_b(self) -> "Sweeper":
        return replace(self, steps=self.steps._replace(x=self.steps.y), a=self.b)

    def reversed(self) -> "Sweeper":
        x, y = self.steps.x[self.a.reversal()], self.steps.y[self.b.reversal()]
        return replace(self, steps=self.steps._replace(x=x, y=y))

    def work_per_pair(self) -> float:
        m, n = len(self.a.values) / len(self.a), len(self.b.values) / len(self.b)
        if self.band.kind in ("sakoe_chiba", "diagonals"):
            n = min(n, 2 * self.band.radius + 8 + abs(m - n))
        return m * n * (1 + self.steps.x.shape[1] / 4)


def tile_side(work_per_pair: float) -> int:
    """Enough pairs to hide Python's share, and few enough to share the work out evenly."""
    side = min(128, int(math.sqrt(2**26 / work_per_pair)) // _GROUP * _GROUP)
    return side or next((n for n in (32, 16, 8) if n * n * work_per_pair < 2**31), 1)


@lru_cache(maxsize=32)
def pair_order(rows: int, columns: int, above: int | None, lanes: int) -> tuple[Indices, Indices]:
    """A tile's pairs (those with column - row >= `above`), in the order that batches like.

    Full batches come first: one row against a group of columns that the next batch keeps.
    """
    i, j = np.divmod(np.arange(rows * columns), columns)
    if above is not None:
        i, j = i[j - i >= above], j[j - i >= above]
    first = j // lanes * lanes
    partial = (first + lanes > columns) | (above is not None and first - i < above)
    order = np.lexsort((j, i, first, partial))
    return i[order], j[order]


def mean_of(sweepers: Sequence[Sweeper], rows: Indices, columns: Indices, check: Check) -> Array:
    values = sweepers[0].pairs(rows, columns, check)
    for sweeper in sweepers[1:]:
        values += sweeper.pairs(rows, columns, check)
    return values / len(sweepers) if len(sweepers) > 1 else values


def own_values(sweepers: Sequence[Sweeper], workers: Workers, key: Hashable = None) -> Array:
    """Each sequence of `a` against itself. With a `key`, the collection remembers the answer."""
    sweepers = [sweeper.within_a() for sweeper in sweepers]
    a = sweepers[0].a
    if key in a.own_values:
        return a.own_values[key]
    values, order = np.empty(len(a)), longest_first(a)

    def work(block: slice, check: Check) -> None:
        values[order[block]] = mean_of(sweepers, order[block], order[block], check)

    workers.quiet.run(work, blocks(len(a), tile_side(sweepers[0].work_per_pair()) ** 2))
    if key is not None:
        a.own_values[key] = values
    return values


def sweep_job(
    sweepers: Sequence[Sweeper],
    workers: Workers,
    finish: Callable[[Array], Array] = lambda values: values,
    normalize: Callable[[Array, Array, Array], Array] | None = None,
    key: Hashable = None,
) -> Job:
    """finish(normalize(value, own value of the row, own value of the column)) for every pair.

    A pair's value is the mean of the sweepers' results.
    """
    first = sweepers[0]
    if normalize is not None:
        own_a = own_b = own_values(sweepers, workers, key)
        if first.b is not first.a:
            own_b = own_values([sweeper.within_b() for sweeper in sweepers], workers, key)
    # The diagonal is known already, or is zero.
    free_diagonal = first.rule.name == "dtw" and first.steps.ground.formula != "table"
    above, lanes = int(normalize is not None or free_diagonal), core(first.dtype.itemsize).lanes

    def tile(rows: Indices, columns: Indices, check: Check) -> Array:
        i, j = pair_order(len(rows), len(columns), above if rows is columns else None, lanes)
        values = np.zeros((len(rows), len(columns)))
        values[i, j] = mean_of(sweepers, rows[i], columns[j], check)
        if rows is columns:
            values[j, i] = values[i, j]
        if normalize is not None:
            if rows is columns:
                np.fill_diagonal(values, own_a[rows])
            values = normalize(values, own_a[rows, None], own_b[columns])
        return finish(values)

    return Job(tile, tile_side(first.work_per_pair()), by_length=True)
