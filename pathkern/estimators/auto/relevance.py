"""One more member of the stack: ridge on the features that tell the classes apart on their own.

A kernel weighs its features alike, so a few telling ones drown among thousands. Here each is scaled
by how much of its variance lies between the classes. That choice has seen every label, so leaving a
sample out would flatter it. The member therefore has a set weight, and no left-out predictions.
"""

from typing import NamedTuple

import numpy as np

from pathkern._data.types import Array
from pathkern._schedule.tiles import Workers
from pathkern.estimators.auto.families import Columns, LearntPart, family_grams, mapped
from pathkern.estimators.auto.members import small_penalty
from pathkern.estimators.solvers import linalg
from pathkern.estimators.solvers.dual import solve_dual
from pathkern.estimators.solvers.problem import Problem

NAME = "all shapes, scaled by relevance"
_SHARE = 0.4  # of the weight that the stack gives to shapes; 0.3 to 0.5 did as well
_FULL_SHARE_SAMPLES = 1000
_KEPT = 0.2  # of the features; the rest would have little weight, and cost most of the time
_LEAST_NOISE = 0.05  # of a feature's variance, so that none takes all the weight by chance
_LEAST_VARIANCE = 1e-12  # a kernel that varies less is constant but for rounding


class Relevant(NamedTuple):
    slopes: list[Array]
    """For each part, on its centred features."""
    intercept: Array
    penalty: float


def share(problem: Problem, most_stacked: int) -> float:
    """It fades to nothing where the stack ends, so that accuracy has no step there."""
    if not problem.categorical:
        return 0.0
    fading = min(_FULL_SHARE_SAMPLES, most_stacked / 3), most_stacked
    return float(np.interp(len(problem), fading, (_SHARE, 0)))


def relevances(table: Array, problem: Problem) -> Array:
    """For each centred column, nearly its variance between the classes over that within them."""
    shares = problem.shares.astype(table.dtype)
    members = shares * problem.targets.T.astype(table.dtype)
    sums, sizes = members @ table, members.sum(axis=1)
    squared_mean = np.square(sums.sum(axis=0))
    between = (1 / np.where(sizes > 0, sizes, 1)) @ np.square(sums) - squared_mean
    variance = shares @ np.square(table) - squared_mean
    explained = (between / np.where(variance > 0, variance, np.inf)).clip(0, 1)
    return np.asarray(explained / (1 + _LEAST_NOISE - explained))


def solve(parts: list[LearntPart], problem: Problem, workers: Workers) -> Relevant:
    def gains_of(part: LearntPart) -> list[Array]:
        return [relevances(columns.table, problem) for columns in part.columns]

    gains = mapped(gains_of, parts, workers.quiet)
    least = np.quantile(np.concatenate([run for runs in gains for run in runs]), 1 - _KEPT)

    def scaled(k: int) -> LearntPart:
        runs = zip(parts[k].columns, gains[k], strict=True)
        table = np.hstack([columns.table.compress(run >= least, axis=1) for columns, run in runs])
        gain = np.concatenate(gains[k])
        table *= gain[gain >= least]
        return parts[k]._replace(columns=[Columns(NAME, table, np.zeros(table.shape[1]))])

    chosen = mapped(scaled, range(len(parts)), workers.quiet)
    gram = family_grams(chosen, workers)[NAME]
    scale = 1 / max(float(problem.shares @ gram.diagonal()), _LEAST_VARIANCE)
    gram *= scale
    penalty = problem.penalty or small_penalty(problem)
    solution = solve_dual(gram, problem.with_penalty(penalty), workers=workers)

    def slopes_of(k: int) -> Array:
        gain, table = np.concatenate(gains[k]), chosen[k].columns[0].table
        duals = (scale * parts[k].weight * solution.coefficients).astype(table.dtype)
        slopes = np.zeros((len(gain), duals.shape[1]), np.float32)
        slopes[gain >= least] = gain[gain >= least, None] * linalg.product(table.T, duals)
        return slopes

    return Relevant(
        mapped(slopes_of, range(len(parts)), workers.quiet), solution.intercept, penalty
    )
