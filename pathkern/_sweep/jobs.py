"""Makes the job of a matrix from sweeps, with the diagonal values that normalising needs."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from pathkern._data.types import Array, Check, Indices
from pathkern._schedule.tiles import Job, Workers, blocks, longest_first
from pathkern._sweep.sweeps import Sweeper


def _mean(results: list[Array]) -> Array:
    return sum(results[1:], results[0]) / len(results) if len(results) > 1 else results[0]


def self_values(sweepers: Sequence[Sweeper], workers: Workers, key: Hashable = None) -> Array:
    """Each sequence of `a` against itself. With a `key`, the collection remembers the answer."""
    a = sweepers[0].a
    if key in a.self_values:
        return a.self_values[key]
    sweepers = [sweeper.within_a().on(workers.device) for sweeper in sweepers]
    values, order = np.empty(len(a)), longest_first(a)

    def work(block: slice, check: Check) -> None:
        which = order[block]
        values[which] = _mean([sweeper.pairs(which, which, check) for sweeper in sweepers])

    workers.quiet.run(work, blocks(len(a), sweepers[0].tile_side() ** 2))
    if key is not None:
        a.self_values[key] = values
    return values


def sweep_job(
    sweepers: Sequence[Sweeper],
    workers: Workers,
    finish: Callable[[Array], Array] = lambda values: values,
    normalize: Callable[[Array, Array, Array], Array] | None = None,
    key: Hashable = None,
) -> Job:
    """finish(normalize(K(s, t), K(s, s), K(t, t))) for every pair.

    K is the mean of the sweepers' results.
    """
    first = sweepers[0]
    if normalize is not None:
        self_a = self_b = self_values(sweepers, workers, key)
        if first.b is not first.a:
            self_b = self_values([sweeper.within_b() for sweeper in sweepers], workers, key)
    # A symmetric matrix's diagonal need not be swept if it is known already, or is zero.
    free_diagonal = first.rule.traits.returns == "cost" and first.steps.ground.formula != "table"
    above = int(normalize is not None or free_diagonal)
    placed = [sweeper.on(workers.device) for sweeper in sweepers]

    def tile(rows: Indices, columns: Indices, check: Check) -> Array:
        least = above if rows is columns else None
        values = _mean([sweeper.grid(rows, columns, least, check) for sweeper in placed])
        if normalize is not None:
            if rows is columns:
                np.fill_diagonal(values, self_a[rows])
            values = normalize(values, self_a[rows, None], self_b[columns])
        return finish(values)

    return Job(tile, placed[0].tile_side(), by_length=True)
