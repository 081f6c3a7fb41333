"""Runs a cell rule of the core over lists or grids of pairs."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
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
from pathkern._sweep.steps import FARTHEST, FLOAT64, Steps

_GROUP = 32  # a multiple of every back end's lane count

# float32 rounds a step by 3e-8 of its distance from the centre. A pair is trusted to float32 if its
# steps lie within this many times the distance that matters, which leaves an error below 1e-5.
_FLOAT32_REACH = 128
_LEAST_REACH = 1e-10  # so that no pair is trusted whose squared differences underflow


@dataclass(frozen=True)
class Sweeper:
    """One rule between the sequences of `a` and those of `b`, whose steps are `steps.x` and `.y`.

    Results are right whatever their range, and whatever else the collections hold: a pair that the
    rule or float32 cannot handle is swept again, by the wide rule or in float64.
    """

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
        return self._repaired(values, rows, columns, check)

    def grid(self, rows: Indices, columns: Indices, above: int | None, check: Check) -> Array:
        """The result for every row with every column.

        With `above`, only where column - row is at least that: the lower half mirrors the upper.
        """
        if self._gpu is not None:
            values = self._gpu.grid(self.rule, rows, columns, above, check)
            values = self._repaired(values, rows[:, None], columns, check, above)
            return values if above is None else mirrored(values)
        # A function's tables are rectangles, so its pairs must lie close together.
        lanes, folded = core(self.dtype.itemsize).lanes, self.steps.function is None
        i, j, places = _tile_plan(len(rows), len(columns), above, lanes, folded)
        return np.concatenate((self.pairs(rows[i], columns[j], check), (0.0,))).take(places)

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

    def _repaired(
        self, values: Array, rows: Indices, columns: Indices, check: Check, above: int | None = None
    ) -> Array:
        """The results for `rows` broadcast with `columns`, after any second sweeps."""

        def pairs_at(mask: Array) -> tuple[Indices, Indices]:
            i, j = (np.broadcast_to(indices, mask.shape)[mask] for indices in (rows, columns))
            return i, j

        if self.rule.traits.wide and (lost := np.isnan(values)).any():
            values[lost] = self._sweep(self.rule.widened, *pairs_at(lost), check)
        if (inexact := self._too_far_for_float32(values, rows, columns)) is not None:
            if above is not None:  # the rest were never computed
                inexact = np.triu(inexact, above)
            if inexact.any():
                values[inexact] = self._in_float64.pairs(*pairs_at(inexact), check)
        return values

    def _too_far_for_float32(self, values: Array, rows: Indices, columns: Indices) -> Array | None:
        """Which pairs lie so far from the centre that rounding their steps changed the result.

        What matters to a kernel is a difference of σ, and to a distance one of its own size.
        """
        if self.steps.original is None or values.size == 0:
            return None
        ground, returns = self.steps.ground, self.rule.traits.returns
        if ground.formula != "squared_distance":
            squares = np.full(values.shape, 1 / ground.rate)
        else:
            squares = values if returns == "cost" else np.maximum(-values, 1) / self.rule.rate
        reach_a, reach_b, farthest = self._reaches
        if farthest < min(FARTHEST / 2, _FLOAT32_REACH * math.sqrt(squares.min())):
            return None
        trusted = np.minimum(_FLOAT32_REACH * np.sqrt(squares), FARTHEST / 2)
        return np.maximum(reach_a[rows], reach_b[columns]) > trusted

    @cached_property
    def _reaches(self) -> tuple[Array, Array, float]:
        """How far each sequence of `a` and of `b` strays from the centre, and the farthest."""

        def reaches(steps: Array, data: Sequences) -> Array:
            sizes = np.abs(steps[:, : self.steps.ground.dims]).ravel()
            largest = np.maximum.reduceat(sizes, data.starts[:-1] * self.steps.ground.dims)
            return np.maximum(largest, _LEAST_REACH, dtype=np.float64)

        reach_a, reach_b = reaches(self.steps.x, self.a), reaches(self.steps.y, self.b)
        return reach_a, reach_b, max(reach_a.max(), reach_b.max())

    @cached_property
    def _in_float64(self) -> "Sweeper":
        assert self.steps.original is not None
        rule = self.rule._replace(weights=None)
        return replace(self, rule=rule, steps=self.steps.original, dtype=FLOAT64)

    def one(self, callbacks: Callbacks | None = None) -> float:
        """The result for collections of one sequence each, without a scheduler's overhead."""
        steps, compiled = self.steps, core(self.dtype.itemsize)
        return compiled.sweep_pair(self.rule, steps.ground, self.band, steps.x, steps.y, callbacks)

    def one_with_selves(self) -> tuple[float, float, float]:
        """That result, then each of the two sequences against itself."""
        x, y, sweep = self.steps.x, self.steps.y, core(self.dtype.itemsize).sweep_pair
        settings = self.rule, self.steps.ground, self.band
        return sweep(*settings, x, y), sweep(*settings, x, x), sweep(*settings, y, y)

    def last_row(self, callbacks: Callbacks | None = None) -> Array:
        """Of the table of such a pair, under a rule with a free start."""
        steps, sweep = self.steps, core(self.dtype.itemsize).sweep_last_row
        return sweep(self.rule, steps.ground, self.band, steps.x, steps.y, callbacks)

    def within_a(self) -> "Sweeper":
        return replace(self, steps=self.steps.rearranged(lambda x, y: (x, x)), b=self.a)

    def within_b(self) -> "Sweeper":
        return replace(self, steps=self.steps.rearranged(lambda x, y: (y, y)), a=self.b)

    def reversed(self) -> "Sweeper":
        i, j = self.a.reversal(), self.b.reversal()
        return replace(self, steps=self.steps.rearranged(lambda x, y: (x[i], y[j])))

    def work_per_pair(self) -> float:
        """In cells of one channel. A strip sweeps about 7 cells a row more than its band holds."""
        m, n = len(self.a.values) / len(self.a), len(self.b.values) / len(self.b)
        return m * min(n, self.band.cells_in_a_row(m, n) + 7) * (1 + self.steps.x.shape[1] / 4)

    def tile_side(self) -> int:
        """Enough pairs to hide Python's share, and few enough to share the work out evenly.

        A tile is 10 to 100 ms of work on a core (2^26 cells) or on a GPU (2^36). Long pairs get
        a tile of about a second, if that is what it takes to fill the lanes.
        """
        work = self.work_per_pair()
        if self._gpu is not None:
            return min(512, max(1, int(math.sqrt(2**36 / work)) // _GROUP) * _GROUP)
        side = min(128, int(math.sqrt(2**26 / work)) // _GROUP * _GROUP)
        return side or next((n for n in (32, 16, 8) if n * n * work < 2**31), 1)


@lru_cache(maxsize=32)
def _tile_plan(
    rows: int, columns: int, above: int | None, lanes: int, folded: bool
) -> tuple[Indices, Indices, Indices]:
    """A tile's pairs and, for each of its entries, the number of its pair, or -1 if it has none.

    With `folded`, a pair above the diagonal may be replaced by its mirror image.
    """
    i, j = pair_order(rows, columns, above if folded else None, lanes)
    if above is not None and not folded:
        i, j = i[j - i >= above], j[j - i >= above]
    places = np.full((rows, columns), -1)
    places[i, j] = np.arange(len(i))
    if above is not None:
        places[j, i] = places[i, j]
    return i, j, places


@lru_cache(maxsize=32)
def pair_order(rows: int, columns: int, above: int | None, lanes: int) -> tuple[Indices, Indices]:
    """A tile's pairs, in the quickest order: each group of columns stays in the lanes.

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
