"""Launches the CUDA sweep: which build of it, and how pairs are spread over the warps."""

import math
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from pathkern import _cuda
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Check, Indices, RangeError
from pathkern._schedule.devices import Gpu
from pathkern._schedule.tiles import blocks
from pathkern._sweep.specs import Band, CudaRule, Rule
from pathkern._sweep.steps import Steps

_WARP, _BLOCK = 32, 128
_BUSY_WARPS = 12  # on each multiprocessor, enough to hide the recurrence's latency
_RELAY_LAG = 64  # columns between one warp of a relay and the next
_MOST_ROWS = 32
_MOST_STEPS = 1 << 29  # positions are 32-bit
_KEPT_BYTES = 1 << 28  # of rows between passes, for one launch
_LAUNCH_CYCLES = 1 << 36  # summed over the warps; Ctrl-C is heard between launches


class Build(NamedTuple):
    """One compiled sweep, and what a turn of one of its warps costs."""

    kernel: Any
    rows: int
    held: bool
    width: int
    arithmetic: float

    def turn_cycles(self, team_size: int) -> float:
        """Lanes that read different cache lines wait for one another."""
        waits = _WARP // team_size / 2 if self.held else 4 * (_WARP + self.rows * team_size)
        return self.arithmetic + 24 + self.width * waits


class Layout(NamedTuple):
    """How one list of pairs goes onto the warps; see `_cuda/sweep.cu`."""

    cycles: float
    team_size: int
    relay: bool
    passes: int
    passes_at_once: int


@lru_cache(maxsize=256)
def best_layout(build: Build, warps: int, count: int, m: int, n: int, band_width: int) -> Layout:
    """The quickest by a rough model: the whole work shared out, or else the longest chain."""
    layouts = []
    for size in {_WARP // teams for teams in range(1, min(_WARP, count) + 1)}:
        height, bundles = size * build.rows, -(-count // (_WARP // size))
        passes, turn = -(-m // height), build.turn_cycles(size)
        turns = min(n, band_width + height * n // m) + size + 8
        at_once = max(int(_LAUNCH_CYCLES / (bundles * turns * turn)), -(-2 * warps // bundles))
        shared = bundles * passes * turns / warps
        chains = {False: passes * turns, True: n + passes * (size + _RELAY_LAG)}
        for relay, chain in chains.items():
            cycles = (shared + chain) * turn * (1.2 if relay else 1)
            layouts.append(Layout(cycles, size, relay, passes, at_once))
    return min(layouts)


class GpuSweeps:
    """The steps of two collections, held on the GPU."""

    def __init__(
        self, gpu: Gpu, steps: Steps, band: Band, a: Sequences, b: Sequences, dtype: np.dtype[Any]
    ) -> None:
        if max(a.longest, b.longest) > _MOST_STEPS:
            raise RangeError(f"device='cuda' takes sequences of at most {_MOST_STEPS:,} steps")
        self.gpu, self.ground, self.band, self.a, self.b = gpu, steps.ground, band, a, b
        self.dtype, self.width = dtype, steps.x.shape[1]
        self.x = gpu.hold(steps.x, _MOST_ROWS)
        self.y = self.x if steps.y is steps.x else gpu.hold(steps.y, _MOST_ROWS)
        self.x_starts = gpu.hold(a.starts)
        self.y_starts = self.x_starts if b is a else gpu.hold(b.starts)
        self.scales, self.table, self.significant = (
            None if array is None else gpu.hold(array)
            for array in (self.ground.scales, self.ground.table, band.significant)
        )

    def pairs(self, rule: Rule, rows: Indices, columns: Indices, check: Check) -> Array:
        """The result for a[rows[k]] with b[columns[k]], for each k."""
        return self._sweep(rule, rows, columns, 1, 0, check) if len(rows) else np.empty(0)

    def grid(
        self, rule: Rule, rows: Indices, columns: Indices, above: int | None, check: Check
    ) -> Array:
        """Every row with every column, but 0 where column - row < `above`."""
        least = -len(rows) if above is None else above
        return self._sweep(rule, rows, columns, len(columns), least, check).reshape(len(rows), -1)

    def _sweep(
        self, rule: Rule, rows: Indices, columns: Indices, per_row: int, above: int, check: Check
    ) -> Array:
        cupy, count = self.gpu.cupy, len(rows) * per_row
        m, n = int(self.a.lengths[rows].max()), int(self.b.lengths[columns].max())
        build, constants = self._build(rule), self._constants(rule)
        row_size = n * _counterpart(rule).states
        room = min(_KEPT_BYTES, self.gpu.memory // 32) // (row_size * self.dtype.itemsize)
        at_once = -(-count // -(-count // max(1, room)))
        warps = self.gpu.processors * _BUSY_WARPS
        layout = best_layout(build, warps, at_once, m, n, self.band.cells_in_a_row(m, n))
        teams, kept = _WARP // layout.team_size, None

        with self.gpu.stream() as stream:
            out, lists = cupy.zeros(count), [cupy.asarray(k, np.int64) for k in (rows, columns)]
            pairs = _struct(
                self.x, self.y, self.x_starts, self.y_starts, *lists,
                per_row, len(columns), above, out,
            )  # fmt: skip
            if layout.passes > 1:
                kept = cupy.empty(-(-at_once // teams) * teams * row_size, self.dtype)
            for part in blocks(count, count if kept is None else at_once):
                bundles = -(-(part.stop - part.start) // teams)
                for passes in blocks(layout.passes, layout.passes_at_once):
                    stream.synchronize()
                    check()
                    tickets = bundles * (passes.stop - passes.start if layout.relay else 1)
                    counters = cupy.zeros(1 + tickets * layout.relay, np.int32)
                    launch = _struct(
                        part.start, part.stop, layout.team_size, bundles, passes.start, passes.stop,
                        int(layout.relay), n, kept, counters,
                    )  # fmt: skip
                    grid = -(-tickets * _WARP // _BLOCK)
                    build.kernel((grid,), (_BLOCK,), (pairs, *constants, launch))
            return self.gpu.fetch(out)

    def _constants(self, rule: Rule) -> tuple[Array, Array, Array]:
        """The kernel's Ground, Rule and Band. Its exponentials are in base 2."""
        ground, real, bits = self.ground, self.dtype.type, 1 / math.log(2)
        table_width = 0 if ground.table is None else ground.table.shape[1]
        with np.errstate(over="ignore"):
            ground_numbers = map(real, (ground.rate * bits, ground.corner))
            numbers = rule.rate * bits, rule.taper, rule.c_hv, rule.c_d, rule.damping * bits
            return (
                _struct(self.scales, self.table, table_width, *ground_numbers),
                _struct(*map(real, numbers)),
                _struct(self.significant, self.band.radius, np.float64(self.band.slope)),
            )

    def _build(self, rule: Rule) -> Build:
        ground, words, cell = self.ground, self.dtype.itemsize // 4, _counterpart(rule)
        masked = cell.always_masked or self.band.kind != "everywhere"
        held = self.width * words <= 8
        rows = 8
        if cell.tall_strips and not masked and (self.width == 1 or not held):
            rows = _MOST_ROWS // words if held else 16
        kernel = _compiled(
            self.gpu,
            REAL="double" if words == 2 else "float",
            RULE=cell.struct,
            CUTURI=int(rule.cuturi),
            TAPERED=int(rule.taper > 0),
            DAMPED=int(rule.damping > 0),
            BOTH_WAYS=int(rule.both_ways),
            FORMULA=ground.formula.upper(),
            WIDTH=self.width,
            DIMS=ground.dims,
            ORDER=ground.order,
            SCALED=int(ground.scales is not None),
            AS_COST=int(ground.as_cost),
            BAND=self.band.kind.upper(),
            MASKED=int(masked),
            ROWS=rows,
            HELD=int(held),
            TURNS=2 if cell.tall_strips and held else 1,
            BLOCK=_BLOCK,
            BLOCKS=_BUSY_WARPS * _WARP // _BLOCK,
        )
        arithmetic = rows * (cell.cycles + 4 * self.width) * words / 2
        return Build(kernel, rows, held, self.width, arithmetic)


def _counterpart(rule: Rule) -> CudaRule:
    assert rule.traits.cuda is not None, "a sweeper refuses a rule with no GPU route"
    return rule.traits.cuda


@cache
def _compiled(gpu: Gpu, **constants: object) -> Any:
    return gpu.cupy.RawKernel(_cuda.source(**constants), "sweep", ("--std=c++17",))


def _struct(*fields: Any) -> Array:
    """A C struct, to pass by value: arrays on the GPU as pointers, and Python's ints as int64."""
    values = [
        field if isinstance(field, np.floating) else np.int64(_whole(field)) for field in fields
    ]
    layout = np.dtype([("", value.dtype) for value in values], align=True)
    return np.array([tuple(values)], layout)


def _whole(field: Any) -> int:
    return 0 if field is None else field if isinstance(field, int) else field.data.ptr
