"""Runs the sweeps that go forward and come back, for gradients and for best paths.

The core's side of it is in `_core/backward/`.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Check, Indices
from pathkern._schedule.memory import require_memory
from pathkern._schedule.tiles import Workers, blocks
from pathkern._sweep.backend import core
from pathkern._sweep.specs import Band, Ground, Rule
from pathkern._sweep.steps import default_cost

ONE_THREAD = Workers()
_TASK_TERMS = 1 << 23  # milliseconds of work, beside which starting a thread costs little
_BYTES_PER_CELL = 32 / 1024  # of the edges that the core keeps, with its largest tiles


class Pairs(NamedTuple):
    """Pairs of sequences, and the cost between their steps."""

    ground: Ground
    x: Array
    y: Array
    spans: Indices
    """For each pair: its first step and its length in `x`, then those in `y`."""

    @classmethod
    def of(cls, a: Sequences, b: Sequences, rows: Any = 0, columns: Any = 0) -> "Pairs":
        """a[rows[k]] with b[columns[k]], under the default cost."""
        spans = np.empty((max(np.size(rows), np.size(columns)), 4), np.int64)
        spans[:, 0], spans[:, 1] = a.starts[rows], a.lengths[rows]
        spans[:, 2], spans[:, 3] = b.starts[columns], b.lengths[columns]
        return cls(default_cost(a), a.values, b.values, spans)

    @classmethod
    def padded(cls, x: Array, y: Array, m: Any, n: Any, absolute: bool = False) -> "Pairs":
        """x[k, :m[k]] with y[k, :n[k]], from arrays of (pairs, length, channels)."""
        count, channels = len(x), x.shape[2]
        spans = np.empty((count, 4), np.int64)
        spans[:, 0], spans[:, 1] = np.arange(count) * x.shape[1], m
        spans[:, 2], spans[:, 3] = np.arange(count) * y.shape[1], n
        ground = Ground("squared_distance", channels)
        if absolute:  # the backward sweep takes this kernel's distance, and not its exponential
            ground = Ground("laplacian", channels, scales=np.ones(channels, x.dtype))
        x, y = (np.ascontiguousarray(z).reshape(-1, channels) for z in (x, y))
        return cls(ground, x, y, spans)

    @classmethod
    def tabulated(cls, costs: Array, m: Any, n: Any) -> "Pairs":
        """Pair k has the costs costs[k, :m[k], :n[k]]. Its steps are indices into them."""
        count, rows, columns = costs.shape
        if count * rows + columns > 1 << 24:  # float32 cannot count further
            costs = costs.astype(np.float64, copy=False)
        x = np.arange(count * rows, dtype=costs.dtype).reshape(count, rows, 1)
        pairs = cls.padded(x, np.arange(columns, dtype=costs.dtype)[None, :, None], m, n)
        pairs.spans[:, 2] = 0
        table = np.ascontiguousarray(costs).reshape(-1, columns)
        return pairs._replace(ground=Ground("table", table=table))

    def in_float64(self) -> "Pairs":
        x, y, scales, table = (
            None if z is None else z.astype(np.float64, copy=False)
            for z in (self.x, self.y, self.ground.scales, self.ground.table)
        )
        assert x is not None and y is not None
        return Pairs(self.ground._replace(scales=scales, table=table), x, y, self.spans)

    def reversed(self) -> "Pairs":
        """Each pair with both its sequences reversed, since all of `x` and all of `y` are."""
        spans = self.spans.copy()
        spans[:, 0] = len(self.x) - spans[:, 0] - spans[:, 1]
        spans[:, 2] = len(self.y) - spans[:, 2] - spans[:, 3]
        return Pairs(self.ground, self.x[::-1].copy(), self.y[::-1].copy(), spans)


class Wanted(NamedTuple):
    """Which derivatives to compute."""

    by_x: bool = True
    by_y: bool = False
    by_gamma: bool = False


class Gradients(NamedTuple):
    """Each pair's value, and its derivatives. Pairs that are differentiated share no steps."""

    values: Array
    by_x: Array | None = None
    """Shaped like `Pairs.x` or, if the costs are a table, like that."""
    by_y: Array | None = None
    by_gamma: Array | None = None

    @classmethod
    def zeros(cls, pairs: Pairs, wanted: Wanted) -> "Gradients":
        x = pairs.x if pairs.ground.table is None else pairs.ground.table
        return cls(
            np.zeros(len(pairs.spans)),
            np.zeros(x.shape, x.dtype) if wanted.by_x else None,
            np.zeros(pairs.y.shape, x.dtype) if wanted.by_y else None,
            np.zeros(len(pairs.spans)) if wanted.by_gamma else None,
        )


class Paths(NamedTuple):
    """Each pair's result, and its best path: cells[starts[k] : stops[k]], as rows and columns."""

    values: Array
    cells: Indices
    starts: Indices
    stops: Indices

    def listed(self, k: int = 0) -> list[tuple[int, int]]:
        return list(zip(*self.cells[self.starts[k] : self.stops[k]].T.tolist(), strict=True))


def flow(rule: Rule, band: Band, pairs: Pairs, wanted: Wanted, workers: Workers) -> Gradients:
    """The rule's results, and their gradients over -`rule.rate`. `by_gamma` holds entropies."""
    found = Gradients.zeros(pairs, wanted)

    def work(which: Indices | slice, check: Check) -> None:
        spans = pairs.spans[which]
        entropies = np.zeros(len(spans)) if wanted.by_gamma else None
        found.values[which] = core(pairs.x.itemsize).flow_pairs(
            rule, pairs.ground, band, pairs.x, pairs.y, spans,
            found.by_x, found.by_y, entropies, check,
        )  # fmt: skip
        if found.by_gamma is not None:
            found.by_gamma[which] = entropies

    _in_groups(work, pairs, band, workers)
    return found


def trace(rule: Rule, band: Band, pairs: Pairs, workers: Workers = ONE_THREAD) -> Paths:
    """The band must hold a path for every pair."""
    stops = np.cumsum(pairs.spans[:, 1] + pairs.spans[:, 3])
    paths = Paths(np.empty(len(stops)), np.empty((stops[-1], 2), np.int64), stops.copy(), stops)

    def work(which: Indices | slice, check: Check) -> None:
        starts = stops[which].copy()
        paths.values[which] = core(pairs.x.itemsize).trace_pairs(
            rule, pairs.ground, band, pairs.x, pairs.y, pairs.spans[which],
            paths.cells, starts, check,
        )  # fmt: skip
        paths.starts[which] = starts

    _in_groups(work, pairs, band, workers)
    return paths


def _in_groups(
    work: Callable[[Indices | slice, Check], None], pairs: Pairs, band: Band, workers: Workers
) -> None:
    """Pairs of like size share the lanes. The number of threads does not change which those are."""
    spans = pairs.spans
    m, n = int(spans[:, 1].max()), int(spans[:, 3].max())
    cells = m * band.cells_in_a_row(m, n)
    require_memory(
        cells * _BYTES_PER_CELL, f"Aligning {m:,} steps with {n:,}", "Give a sakoe_chiba_radius"
    )
    size = _TASK_TERMS // (cells * (1 + pairs.x.shape[1] // 4))
    lanes = core(pairs.x.itemsize).lanes
    size = (size // lanes + 1) * lanes if cells < _TASK_TERMS else 1
    tasks: Sequence[Indices | slice] = blocks(len(spans), size)
    if len(spans) > lanes and (areas := spans[:, 1] * spans[:, 3]).min() < m * n:
        order = np.argsort(-areas, kind="stable")
        tasks = [order[block] for block in tasks]
    workers.run(work, tasks)
