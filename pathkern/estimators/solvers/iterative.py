"""Ridge regression on many samples and many features, with neither kind of square matrix.

The features are computed once and held in a byte or two each. The solution is sought in a growing
subspace. Each round adds the objective's gradient, preconditioned by the covariance of a few
samples, and solves the small ridge problem in the subspace exactly, for every penalty. Held-out
groups choose among the penalties and give the left-out predictions; then they join the rest.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pathkern._data.types import Array, Indices
from pathkern._features.sparse import Table
from pathkern._schedule.tiles import Workers, progress_bar
from pathkern.estimators.solvers import linalg
from pathkern.estimators.solvers.dual import solve_dual
from pathkern.estimators.solvers.primal import Features
from pathkern.estimators.solvers.problem import Problem, Solution
from pathkern.estimators.solvers.subspace import Subspace, room_for
from pathkern.estimators.solvers.table import BLOCK_ROWS, QuantisedTable, SparseTable

TABLE_BYTES = 2_400_000_000
"""Leaves room under 4 GB for 100,000 sequences and everything else."""
_LEAST_FEATURES = 4096  # are kept even if the table then outgrows its bytes
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.2, 5000  # 5,000 tell an accuracy to within 0.7%
_LEAST_HELD_OUT_GROUPS = 10
_PRECONDITIONING_BLOCKS = 5  # their eigendecomposition takes under a second
_SCREENING_BLOCKS = 16
_MOST_ROUNDS = 30
_TOLERANCE = 1e-3  # a round that gains less changes the test error in its fourth digit
_LARGEST_AIM = 4  # a larger relative penalty converges at once, and tells nothing of smaller ones


class Approximation(NamedTuple):
    """How the solution differs from the exact one."""

    features: int
    """How many were kept."""
    bits: int
    held_out: int
    rounds: int


def peak_bytes(samples: int, features: int, targets: int) -> int:
    """The memory that `solve_iteratively` needs."""
    kept, dtype = _storage(samples, features)
    table = int(1.07 * samples * kept * np.dtype(dtype).itemsize)
    return (
        table
        + (samples + kept) * (4 * room_for(targets) + 48 * targets)
        + 16 * BLOCK_ROWS * features
    )


def sparse_peak_bytes(samples: int, features: int, targets: int) -> int:
    """The memory that `solve_sparse` needs, beside its table."""
    directions = min(room_for(targets), 2 * _MOST_ROUNDS * targets)
    return (samples + features) * (4 * directions + 48 * targets)


def _storage(samples: int, features: int) -> tuple[int, type[np.signedinteger]]:
    kept = min(features, max(_LEAST_FEATURES, TABLE_BYTES // samples))
    return kept, np.int16 if 8 * samples * kept <= TABLE_BYTES else np.int8


def solve_iteratively(
    features: Features, size: int, problem: Problem, workers: Workers = linalg.ONE_THREAD
) -> tuple[Solution, Approximation]:
    """Predictions are `features @ coefficients + intercept`. `features` is called on many threads.

    If the table would be too large, the features that matter least on a sample are dropped.
    """
    order, training = _split(problem)
    count, dtype = _storage(len(problem), size)
    kept: Indices | slice = slice(None)
    if count < size:
        kept = _screen(features, size, problem, order[:training], count, workers)
    table = QuantisedTable(lambda rows: features(rows)[:, kept], order, count, dtype, workers)
    gram, variances = table.gram(_PRECONDITIONING_BLOCKS)
    solution, rounds = _iterate(table, gram, variances.sum(), order, training, problem, workers)
    coefficients = np.zeros((size, problem.targets.shape[1]))
    coefficients[kept] = solution.coefficients
    intercept = solution.intercept - table.origin @ coefficients[kept]
    how = Approximation(count, 8 * table.codes.itemsize, len(order) - training, rounds)
    return solution._replace(coefficients=coefficients, intercept=intercept), how


def solve_sparse(
    table_of: Callable[[Indices], Table],
    gram_of: Callable[[Indices], Array],
    size: int,
    problem: Problem,
    workers: Workers = linalg.ONE_THREAD,
) -> tuple[Solution, Approximation]:
    """The same for sparse features, given as the table and the Gram matrix of any rows."""
    order, training = _split(problem)
    head = order[: _PRECONDITIONING_BLOCKS * BLOCK_ROWS]
    table, gram = SparseTable(table_of(order), table_of(head), len(head), size), gram_of(head)
    variance = float(gram.diagonal().mean(dtype=float) - gram.mean(dtype=float))
    solution, rounds = _iterate(table, gram, variance, order, training, problem, workers)
    solution = solution._replace(coefficients=solution.coefficients.astype(np.float64))
    return solution, Approximation(size, 32, len(order) - training, rounds)


def _iterate(
    table: QuantisedTable | SparseTable,
    gram: Array,
    variance: float,
    order: Indices,
    training: int,
    problem: Problem,
    workers: Workers,
) -> tuple[Solution, int]:
    """The solution and its rounds. `gram` and the total `variance` are of the first rows."""
    space, precondition = Subspace(table, problem.take(order)), _Preconditioner(table, gram)
    penalties = problem.penalties(variance * problem.weights.sum())
    aims = penalties[penalties <= _LARGEST_AIM * variance * problem.weights.mean()]

    # The held-out samples move the solution in proportion to their share.
    last_rounds = max(3, round(3 * _MOST_ROUNDS * (1 - training / len(order))))
    with progress_bar(_MOST_ROUNDS + last_rounds, workers.progress) as advance:
        space.train_on(training)
        aims = aims if len(aims) else penalties
        rounds = _converge(space, precondition, aims, _MOST_ROUNDS, advance)
        penalty = float(penalties[space.solve(penalties)[0]])
        left_out = np.full(problem.targets.shape, np.nan)
        left_out[order[training:]] = space.predictions(slice(training, None))
        space.train_on(len(order))
        rounds += _converge(space, precondition, np.array([penalty]), last_rounds, advance)
        for _ in range(rounds, _MOST_ROUNDS + last_rounds):  # those that were not needed
            advance()

    error = problem.error(left_out)
    return Solution(space.coefficients(), space.intercept, penalty, left_out, error), rounds


def _split(problem: Problem) -> tuple[Indices, int]:
    """The samples shuffled, with some whole groups last, and how many come before those."""
    rng, codes = np.random.default_rng(0), problem.group_codes
    groups = rng.permutation(codes.max() + 1)
    totals = np.bincount(codes)[groups].cumsum()
    most = np.searchsorted(totals, _HELD_OUT_SHARE * len(codes), "right")
    enough = max(_LEAST_HELD_OUT_GROUPS, np.searchsorted(totals, _MOST_HELD_OUT))
    held = np.isin(codes, groups[: max(1, min(most, enough))])
    order = rng.permutation(len(codes))
    return order[np.argsort(held[order], kind="stable")], int(np.count_nonzero(~held))


def _screen(
    features: Features, size: int, problem: Problem, rows: Indices, count: int, workers: Workers
) -> Indices:
    """The `count` features that move the predictions of an exact ridge on a sample most."""
    rows = rows[: min(_SCREENING_BLOCKS * BLOCK_ROWS, TABLE_BYTES // size)]
    table = QuantisedTable(features, rows, size, np.int8, workers.quiet)
    gram, variances = table.gram(len(table.blocks))
    duals = solve_dual(gram, problem.take(rows).with_penalty(None), None, workers).coefficients
    effects = np.square(table.transposed_times(duals)).sum(axis=1) * variances
    return np.sort(np.argsort(-effects, kind="stable")[:count])


class _Preconditioner:
    """Multiplies by (Pᵀ P + shift)⁻¹, up to a factor, for the table's first rows P, centred."""

    def __init__(self, table: QuantisedTable | SparseTable, gram: Array) -> None:
        centred = gram - gram.mean(axis=0, dtype=float)
        spectrum, axes = linalg.eigh(centred - centred.mean(axis=1, keepdims=True))
        self.table, self.spectrum, self.axes = table, spectrum.clip(0), axes - axes.mean(axis=0)
        # P tells nothing reliable of directions near its median eigenvalue, or near rounding.
        self.least_shift = 2 * np.median(self.spectrum) + 1e-5 * self.spectrum[-1]

    def __call__(self, gradient: Array, penalty_per_weight: float) -> Array:
        """By Woodbury's identity."""
        shifted = self.spectrum + self.least_shift + penalty_per_weight * len(self.spectrum)
        projected = self.axes.T @ self.table.times(gradient, _PRECONDITIONING_BLOCKS)
        return gradient - self.table.transposed_times(self.axes @ (projected / shifted[:, None]))


def _converge(
    space: Subspace,
    precondition: _Preconditioner,
    penalties: Array,
    most_rounds: int,
    advance: Callable[[], object],
) -> int:
    """Grow the subspace until it holds the solution at the best penalty. Returns the rounds."""
    best, explained = space.solve(penalties)
    for rounds in range(1, most_rounds + 1):
        penalty, before = penalties[best], explained
        space.extend(precondition(space.gradient(penalty), penalty / space.weights.sum()))
        best, explained = space.solve(penalties)
        advance()
        if explained[best] - before[best] <= _TOLERANCE * min(explained[best], 1 - explained[best]):
            return rounds
    return most_rounds
