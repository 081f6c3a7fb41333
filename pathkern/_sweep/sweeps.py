"""Runs a cell rule of the core over lists or grids of pairs."""

import math
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Check, Indices, RangeError
from pathkern._schedule.devices import CPU, Device, Gpu
from pathkern._schedule.tiles import mirrored
from pathkern._sweep.backend import core
from pathkern._sweep.function_tables import tabulated
from pathkern._sweep.gpu_sweeps import GpuSweeps
from pathkern._sweep.specs import Band, Callbacks, Rule
from pathkern._sweep.steps import Steps

_GROUP = 32  # a multiple of every back end's lane count


@dataclass(frozen=True)
class Sweeper:
    rule: Rule
    band: Band
    steps: Steps
    a: Sequences
    b: Sequences
    dtype: np.dtype[Any]
    device: Device = CPU
    _gpu: GpuSweeps | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        if self.dtype.itemsize == 4:  # positions and symbols are held as floats
            if max(self.a.longest, self.b.longest, len(self.a.alphabet or ())) > 1 << 23:
                raise RangeError("dtype='float32' takes at most 8,388,608 steps or symbols")
            if not 1e-30 < (self.rule.rate or 1) < 1e30:
                raise RangeError("sigma is too extreme for dtype='float32': use 'float64'")
        if self.rule.traits.cuda is None and isinstance(self.device, Gpu):
            raise ValueError(f"{self.rule.name!r} has no GPU route: use device='cpu'")
        # A Python function runs on the processor, which sweeps its tables as fast as it makes them.
        if isinstance(self.device, Gpu) and self.steps.function is None:
            held = GpuSweeps(self.device, self.steps, self.band, self.a, self.b, self.dtype)
            object.__setattr__(self, "_gpu", held)

    def on(self, device: Device) -> "Sweeper":
        return self if device is self.device else replace(self, device=device)

    def pairs(
        self, rows: Indices, columns: Indices, check: Check, cutoffs: Array | None = None
    ) -> Array:
        """The core's result for a[rows[k]] with b[columns[k]], for each k."""
        if self.steps.function is not None:
            return self._through_tables(rows, columns, check)
        values = self._sweep(self.rule, rows, columns, check, cutoffs)
        return self._in_range(values, rows, columns, check)

    def grid(self, rows: Indices, columns: Indices, above: int | None, check: Check) -> Array:
        """The result for every row with every column.

        With `above`, only where column - row is at least that: the lower half mirrors the upper.
        """
        if self._gpu is not None:
            values = self._gpu.grid(self.rule, rows, columns, above, check)
            values = self._in_range(values, rows[:, None], columns, check)
            return values if above is None else mirrored(values)
        lanes = core(self.dtype.itemsize).lanes
        if above is None or self.steps.function is None:
            i, j = pair_order(len(rows), len(columns), above, lanes)
        else:  # a function's tables are rectangles, so its pairs must lie close together
            every = pair_order(len(rows), len(columns), None, lanes)
            i, j = np.compress(every[1] - every[0] >= above, every, axis=1)
        values = np.zeros((len(rows), len(columns)))
        values[i, j] = found = self.pairs(rows[i], columns[j], check)
        if above is not None:
            values[j, i] = found
        return values

    def _sweep(
        self,
        rule: Rule,
        rows: Indices,
        columns: Indices,
        check: Check,
        cutoffs: Array | None = None,
    ) -> Array:
        if self._gpu is not None:
            return self._gpu.pairs(rule, rows, columns, check)
        steps, callbacks = self.steps, Callbacks(check)
        return core(self.dtype.itemsize).sweep_pairs(
            rule, steps.ground, self.band,
            steps.x, self.a.starts, rows, steps.y, self.b.starts, columns, callbacks, cutoffs,
        )  # fmt: skip

    def _through_tables(self, rows: Indices, columns: Indices, check: Check) -> Array:
        results = [np.empty(0)]
        for part in tabulated(self.steps, self.a, self.b, rows, columns, self.dtype, check):
            local = replace(self, steps=part.steps, a=part.a, b=part.b, device=CPU)
            if part.callbacks is None:
                results.append(local.pairs(part.rows, part.columns, check))
            else:  # the wide rule at once, since a second sweep would call the function again
                results.append(
                    np.array([replace(local, rule=self.rule.widened).one(part.callbacks)])
                )
        return np.concatenate(results)

    def _in_range(self, values: Array, rows: Indices, columns: Indices, check: Check) -> Array:
        """The values, with the wide rule's in place of those that left the range."""
        if self.rule.traits.wide and (lost := np.isnan(values)).any():
            i, j = (np.broadcast_to(k, values.shape)[lost] for k in (rows, columns))
            values[lost] = self._sweep(self.rule.widened, i, j, check)
        return values

    def one(self, callbacks: Callbacks | None = None) -> float:
        """The result for collections of one sequence each, without a scheduler's overhead."""
        steps, compiled = self.steps, core(self.dtype.itemsize)
        return compiled.sweep_pair(self.rule, steps.ground, self.band, steps.x, steps.y, callbacks)

    def last_row(self, callbacks: Callbacks | None = None) -> Array:
        """Of the table of such a pair, under a rule with a free start."""
        steps, sweep = self.steps, core(self.dtype.itemsize).sweep_last_row
        return sweep(self.rule, steps.ground, self.band, steps.x, steps.y, callbacks)

    def within_a(self) -> "Sweeper":
        return replace(self, steps=self.steps._replace(y=self.steps.x), b=self.a)

    def within_b(self) -> "Sweeper":
        return replace(self, steps=self.steps._replace(x=self.steps.y), a=self.b)

    def reversed(self) -> "Sweeper":
        x, y = self.steps.x[self.a.reversal()], self.steps.y[self.b.reversal()]
        return replace(self, steps=self.steps._replace(x=x, y=y))

    def work_per_pair(self) -> float:
        m, n = len(self.a.values) / len(self.a), len(self.b.values) / len(self.b)
        return m * min(n, self.band.cells_in_a_row(m, n) + 7) * (1 + self.steps.x.shape[1] / 4)

    def tile_side(self) -> int:
        """Enough pairs to hide Python's share, and few enough to share the work out evenly."""
        work = self.work_per_pair()
        if self._gpu is not None:
            return min(512, max(1, int(math.sqrt(2**36 / work)) // _GROUP) * _GROUP)
        side = min(128, int(math.sqrt(2**26 / work)) // _GROUP * _GROUP)
        return side or next((n for n in (32, 16, 8) if n * n * work < 2**31), 1)


@lru_cache(maxsize=32)
def pair_order(rows: int, columns: int, above: int | None, lanes: int) -> tuple[Indices, Indices]:
    """A tile's pairs, in the order that batches like: each group of columns stays in the lanes.

    With `above`, each pair with column - row >= `above` comes once, in whichever order suits.
    """
    i, j = np.divmod(np.arange(rows * columns), columns)
    grouped, batch, left_over = columns // lanes * lanes, i, False
    if above is not None:
        i, j = i[j - i >= above], j[j - i >= above]
        # Within a group, a batch pairs every lane with the one a fixed distance round from it.
        inside, distance = i // lanes == j // lanes, np.minimum(j - i, lanes - j + i)
        swapped = np.where(inside, distance == j - i, j >= grouped)
        i, j = np.where(swapped, j, i), np.where(swapped, i, j)
        batch, left_over = np.where(inside, rows + distance, i), inside & (2 * distance == lanes)
    order = np.lexsort((j, batch, j // lanes, left_over | (j >= grouped)))
    return i[order], j[order]
