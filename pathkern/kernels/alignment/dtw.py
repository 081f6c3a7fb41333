"""Dynamic time warping and the discrete Fréchet distance, over the whole range of floats.

The core returns squared distances, which can overflow or underflow where the distances would not.
There is one remedy, `rescues`: such a pair is swept again, with each difference between steps
multiplied by a power of two.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Check, Indices
from pathkern._schedule.tiles import Job, Workers, never_cancelled
from pathkern._sweep.backend import core
from pathkern._sweep.jobs import sweep_job
from pathkern._sweep.specs import Band, Ground, Rule
from pathkern._sweep.steps import (
    FLOAT64,
    Steps,
    centre,
    default_cost,
    distance_steps,
    finite,
    finite_in,
)
from pathkern._sweep.sweeps import Sweeper
from pathkern.kernels.alignment.bands import require_paths

DTW, FRECHET = Rule("dtw"), Rule("frechet")
LEAST_SQUARE, MOST_SQUARE = 1e-250, 1e300
"""A squared distance outside these may have lost digits to underflow, or have overflowed."""
RESCUE_SCALE = 2.0**600
"""Multiplied or divided by this, any difference too small or too large to square can be squared."""

_TINY = 1e-100  # two different floats of at least this size differ by more than sqrt(LEAST_SQUARE)
_FIRST = np.zeros(1, np.int64)


def dtw_sweeper(a: Sequences, b: Sequences, steps: Steps, band: Band, dtype: Any) -> Sweeper:
    """Its results are the least sums of costs."""
    require_paths(band, a, b)
    return Sweeper(DTW, band, steps, a, b, dtype)


class DtwDistances:
    """Distances under the default cost: DTW's or, with that `rule`, Fréchet's."""

    def __init__(
        self, a: Sequences, b: Sequences, band: Band, dtype: Any = FLOAT64, rule: Rule = DTW
    ) -> None:
        require_paths(band, a, b)
        self.unit = 1.0 if dtype == FLOAT64 or a.alphabet is not None else _typical_size(b)
        steps = distance_steps("squared_distance", a, b, self.unit, dtype)
        self.sweeper = Sweeper(rule, band, steps, a, b, dtype)

    def pairs(
        self, rows: Indices, columns: Indices, check: Check, cutoffs: Array | None = None
    ) -> Array:
        """Distances above their cutoff may come out as inf."""
        limits = None
        if cutoffs is not None and cutoffs.max() < math.sqrt(MOST_SQUARE):
            # The margins keep a pair that ties with its cutoff, however its sum is rounded.
            limits = np.square(cutoffs / self.unit) * (1 + 1e-9) + 1e-300
        squares = self.sweeper.pairs(rows, columns, check, limits)
        return self._roots(squares, rows, columns, check, pruned=limits is not None)

    def job(self, workers: Workers) -> Job:
        squares = sweep_job([self.sweeper], workers)

        def tile(rows: Indices, columns: Indices, check: Check) -> Array:
            values = squares.tile(rows, columns, check)
            if rows is columns:  # known to be zero, so not worth a rescue
                np.fill_diagonal(values, 1)
            values = self._roots(values, rows[:, None], columns, check)
            if rows is columns:
                np.fill_diagonal(values, 0)
            return finite_in(self.sweeper.dtype, values)

        return squares._replace(tile=tile)

    def _roots(
        self, squares: Array, rows: Indices, columns: Indices, check: Check, pruned: bool = False
    ) -> Array:
        distances, a, b = np.sqrt(squares) * self.unit, self.sweeper.a, self.sweeper.b
        if pruned:  # inf then means "above the cutoff"
            squares = np.minimum(squares, MOST_SQUARE)
        for lost, scale in rescues(squares, lambda: self._has_tiny_values):
            steps = Steps(scaled_ground(a.channels, scale), a.values, b.values)
            i, j = (np.broadcast_to(k, squares.shape)[lost] for k in (rows, columns))
            scaled = replace(self.sweeper, steps=steps, dtype=FLOAT64).pairs(i, j, check)
            distances[lost] = unscaled_root(scaled, scale)
        return distances

    @cached_property
    def _has_tiny_values(self) -> bool:
        return has_tiny_values(self.sweeper.a.values, self.sweeper.b.values)


def rescues(squares: Array, may_underflow: Callable[[], bool]) -> Iterator[tuple[Array, float]]:
    """Each mask of squares that left the range, with the scale that brings them back."""
    if (small := squares < LEAST_SQUARE).any() and may_underflow():
        yield small, RESCUE_SCALE
    if (large := squares > MOST_SQUARE).any():
        yield large, 1 / RESCUE_SCALE


def has_tiny_values(*steps: Array) -> bool:
    """If not, a square below LEAST_SQUARE is a true zero."""
    return any(((np.abs(z) < _TINY) & (z != 0)).any() for z in steps)


def scaled_ground(channels: int, scale: float) -> Ground:
    """The squared distance, with each difference multiplied by `scale` first."""
    return Ground("squared_distance", channels, scales=np.full(channels, scale))


def unscaled_root(squares: Array | float, scale: float) -> Array:
    with np.errstate(over="ignore"):
        return finite(np.sqrt(squares) / scale, "Scale the data down")


def dtw_pair(a: Sequences, b: Sequences, band: Band, rule: Rule = DTW) -> float:
    """The distance, for collections of one sequence each."""
    require_paths(band, a, b)
    square = core().sweep_pair(rule, default_cost(a), band, a.values, b.values)
    if LEAST_SQUARE < square < MOST_SQUARE:
        return math.sqrt(square)
    distances = DtwDistances(a, b, band, rule=rule)
    return distances._roots(np.array([square]), _FIRST, _FIRST, never_cancelled).item()


def _typical_size(data: Sequences) -> float:
    """A power of two near a usual distance from the centre, so that float32 can square that."""
    with np.errstate(over="ignore"):
        size = centre(np.abs(data.values[:: len(data.values) // 999 + 1] - centre(data.values)))
    return math.ldexp(1.0, min(max(math.frexp(size.max())[1], -126), 127))
