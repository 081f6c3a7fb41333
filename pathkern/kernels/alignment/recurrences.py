"""DTW, GAK and soft-DTW on packed sequences: what the kernels and the metrics share."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from pathkern._data.parameters import bandwidth, choice, number, whole
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Check, Indices
from pathkern._schedule.tiles import Job, Workers, never_cancelled
from pathkern._sweep.backend import core
from pathkern._sweep.jobs import sweep_job
from pathkern._sweep.specs import Band, Ground, Rule
from pathkern._sweep.steps import Steps, distance_steps, finite
from pathkern._sweep.sweeps import Sweeper

FLOAT64 = np.dtype(np.float64)
EVERYWHERE = Band()
DTW, FRECHET = Rule("dtw"), Rule("frechet")
LEAST_SQUARE, MOST_SQUARE = 1e-250, 1e300
"""A squared distance outside these may have lost digits to underflow, or have overflowed."""


def band_of(sakoe_chiba_radius: Any, itakura_max_slope: Any, constraint: Any = None) -> Band:
    """A named `constraint` takes its own parameter, or tslearn's default, and ignores the other."""
    if constraint:
        if choice("global_constraint", constraint, ("sakoe_chiba", "itakura")) == "itakura":
            return band_of(None, 2.0 if itakura_max_slope is None else itakura_max_slope)
        return band_of(1 if sakoe_chiba_radius is None else sakoe_chiba_radius, None)
    if sakoe_chiba_radius is not None and itakura_max_slope is not None:
        raise ValueError("Give sakoe_chiba_radius or itakura_max_slope, not both")
    if sakoe_chiba_radius is not None:
        return Band("sakoe_chiba", min(whole("sakoe_chiba_radius", sakoe_chiba_radius), 1 << 40))
    if itakura_max_slope is not None:
        return Band("itakura", slope=min(number("itakura_max_slope", itakura_max_slope, 1), 1e18))
    return EVERYWHERE


def require_paths(band: Band, a: Sequences, b: Sequences) -> None:
    """Only Itakura's band can leave a pair with no alignment."""
    if band.kind != "itakura":
        return
    for m, i in zip(*np.unique(a.lengths, return_index=True), strict=True):
        for n, j in zip(*np.unique(b.lengths, return_index=True), strict=True):
            if not core().has_path(band, m, n):
                raise ValueError(
                    f"No path fits itakura_max_slope={band.slope:g} between sequence {i}, of "
                    f"length {m}, and sequence {j}, of length {n}: raise the slope"
                )


def dtw_sweeper(a: Sequences, b: Sequences, steps: Steps, band: Band, dtype: Any) -> Sweeper:
    require_paths(band, a, b)
    return Sweeper(DTW, band, steps, a, b, dtype)


def magnitude(*collections: Sequences) -> float:
    """A power of two near the largest absolute value: dividing by it is exact."""
    largest = max(max(data.values.max(), -data.values.min()) for data in collections)
    return math.ldexp(1.0, max(math.frexp(largest)[1] - 1, -960))


class DtwDistances:
    """DTW distances under the default cost, right over the whole range of floats."""

    def __init__(
        self, a: Sequences, b: Sequences, band: Band, dtype: Any = FLOAT64, rule: Rule = DTW
    ) -> None:
        numbers = a.alphabet is None
        # In float32 the largest value goes near 2^40, which leaves the squares room on both sides.
        self.unit = magnitude(a, b) * 2.0**-40 if numbers and dtype != FLOAT64 else 1.0
        steps = distance_steps("squared_distance", a, b, self.unit, dtype)
        require_paths(band, a, b)
        self.sweeper = Sweeper(rule, band, steps, a, b, dtype)
        self.rescalable = numbers and dtype == FLOAT64

    def pairs(
        self, rows: Indices, columns: Indices, check: Check, cutoffs: Array | None = None
    ) -> Array:
        """Distances above their cutoff may come out as inf."""
        if cutoffs is not None and not cutoffs.max() < math.sqrt(MOST_SQUARE):
            cutoffs = None
        limits = None if cutoffs is None else np.square(cutoffs / self.unit) * (1 + 1e-9) + 1e-300
        squares = self.sweeper.pairs(rows, columns, check, limits)
        return self.roots(squares, rows, columns, check, pruned=cutoffs is not None)

    def job(self, workers: Workers) -> Job:
        squares = sweep_job([self.sweeper], workers)

        def tile(rows: Indices, columns: Indices, check: Check) -> Array:
            values = squares.tile(rows, columns, check)
            if rows is columns:  # known to be zero, so not worth a second look
                np.fill_diagonal(values, 1)
            values = self.roots(values, rows[:, None], columns, check)
            if rows is columns:
                np.fill_diagonal(values, 0)
            return values

        return squares._replace(tile=tile)

    def roots(
        self, squares: Array, rows: Indices, columns: Indices, check: Check, pruned: bool = False
    ) -> Array:
        """Distances from their squares, recomputing on another scale those that left the range."""
        distances = np.sqrt(squares) * self.unit
        if not self.rescalable:
            return distances
        small, large = squares < LEAST_SQUARE, squares > MOST_SQUARE
        for doubtful, scale in ((small, 2.0**600), (large & (not pruned), 2.0**-600)):
            if doubtful.any() and (scale < 1 or self._has_tiny_values):
                steps = self.sweeper.steps
                ground = steps.ground._replace(scales=np.full(steps.x.shape[1], scale))
                sweeper = replace(self.sweeper, steps=steps._replace(ground=ground))
                i, j = (np.broadcast_to(k, squares.shape)[doubtful] for k in (rows, columns))
                with np.errstate(over="ignore"):
                    distances[doubtful] = np.sqrt(sweeper.pairs(i, j, check)) / scale
                finite(distances[doubtful])
        return distances

    @cached_property
    def _has_tiny_values(self) -> bool:
        sides = (self.sweeper.steps.x, self.sweeper.steps.y)
        return any(((np.abs(z) < 1e-100) & (z != 0)).any() for z in sides)


def dtw_pair(a: Sequences, b: Sequences, band: Band, rule: Rule = DTW) -> float:
    require_paths(band, a, b)
    ground = Ground("squared_distance" if a.alphabet is None else "mismatch", a.channels)
    square = core().sweep_pair(rule, ground, band, a.values, b.values)
    if LEAST_SQUARE < square < MOST_SQUARE:
        return math.sqrt(square)
    first = np.zeros(1, np.int64)
    return (
        DtwDistances(a, b, band, rule=rule)
        .roots(np.array([square]), first, first, never_cancelled)
        .item()
    )


def gak_rule(rate: float, cuturi: bool, triangular: int | None = None) -> tuple[Rule, Band]:
    if triangular is None:
        return Rule("gak", rate, cuturi), EVERYWHERE
    band = Band("diagonals", min(triangular, 1 << 40) - 1)
    return Rule("gak", rate, cuturi, taper=1 / triangular), band


def log_normalized(values: Any, own_rows: Any, own_columns: Any) -> Any:
    return values - (own_rows + own_columns) / 2


def exponential(logs: Array | float, dtype: Any = FLOAT64) -> Array:
    with np.errstate(over="ignore"):
        values = np.exp(logs).astype(dtype, copy=False)
    return finite(values, "Normalise it, or take its logarithm with GlobalAlignmentKernel.log")


def gak_sweeper(a: Sequences, b: Sequences, sigma: Any, dtype: Any = FLOAT64) -> Sweeper:
    """Cuturi's kernel with the default cost."""
    steps = distance_steps("squared_distance", a, b, bandwidth(sigma, a.channels), dtype)
    return Sweeper(*gak_rule(steps.ground.rate, cuturi=True), steps, a, b, dtype)


def normalized_gak(sweeper: Sweeper) -> float:
    """For collections of one sequence each."""
    own = sweeper.within_a().one(), sweeper.within_b().one()
    return math.exp(log_normalized(sweeper.one(), *own))


def soft_dtw_sweeper(
    a: Sequences, b: Sequences, gamma: Any, band: Band, dtype: Any = FLOAT64
) -> tuple[Sweeper, float]:
    """A sweeper, and the factor that makes soft-DTW of its results.

    Soft-DTW is -γ times the logarithm of the plain GAK with 2σ² = γ.
    """
    gamma = number("gamma", gamma, least=0)
    require_paths(band, a, b)
    if gamma == 0:
        steps = distance_steps("squared_distance", a, b, 1.0, dtype)
        return Sweeper(DTW, band, steps, a, b, dtype), 1.0
    steps = distance_steps("squared_distance", a, b, math.sqrt(gamma / 2), dtype)
    return Sweeper(Rule("gak", steps.ground.rate), band, steps, a, b, dtype), -gamma


def soft_dtw_job(
    a: Sequences,
    b: Sequences,
    gamma: Any,
    band: Band,
    divergence: bool,
    workers: Workers,
    dtype: Any = FLOAT64,
) -> Job:
    sweeper, factor = soft_dtw_sweeper(a, b, gamma, band, dtype)
    return sweep_job(
        [sweeper],
        workers,
        lambda values: finite(0.0 + factor * values),
        log_normalized if divergence else None,
        key=("soft_dtw", factor, band[:3], dtype.name),
    )
