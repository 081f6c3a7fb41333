"""The members of the default's stack: ridge on each of a few sums of Gram matrices."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from pathkern._data.statistics import sample
from pathkern._data.types import Array
from pathkern._schedule.tiles import Workers
from pathkern.estimators.auto import recipe
from pathkern.estimators.auto.families import mapped
from pathkern.estimators.auto.stacking import stack_weights
from pathkern.estimators.solvers.dual import solve_dual
from pathkern.estimators.solvers.problem import Problem, Solution

_SMALL_PENALTY = 0.01
"""Of a kernel with a mean diagonal of 1. The least squared error asks for more, which shrinks the
scores of rare classes and costs accuracy. The stack averages away the noise that this leaves."""
_SMALL_PENALTY_SAMPLES = 300  # with more, the penalty grows in proportion, as the spectrum does
_TREND_ERROR = 0.1  # of the variance; a linear model that leaves less has found a trend
_EXACT_ERROR = 1e-10  # of the variance; features in float32 could explain nothing so small
_MOST_TREND_WEIGHT = 1e5  # keeps the rest of a sum within the range of the penalties
_MOST_UNSCREENED = 750  # solving is cubic, so with more samples, fewer members are solved
_SCREENING_SAMPLES = 400
_LEAST_VARIANCE = 1e-3  # a kernel that varies less is constant but for rounding, and stays small


class Plan(NamedTuple):
    name: str
    shares: dict[str, float]
    """The weight of each family's Gram matrix."""
    penalty: float | None
    """None asks for the one with the least left-out error."""


class Candidate(NamedTuple):
    name: str
    shares: dict[str, float]
    solution: Solution


def small_penalty(problem: Problem) -> float:
    growth = max(1, len(problem) / _SMALL_PENALTY_SAMPLES)
    return _SMALL_PENALTY * float(problem.weights.mean()) * growth


def solved_candidates(
    grams: dict[str, Array], problem: Problem, workers: Workers
) -> list[Candidate]:
    """The first is the sum of all the kernels on shapes, unless the targets are linear."""
    unit = float(problem.weights.mean())
    shapes = _plans(recipe.SHAPE_CANDIDATES, grams, problem)
    pointwise = _plans(recipe.POINTWISE_CANDIDATES, grams, problem)
    if problem.categorical:
        if problem.penalty is None:
            shapes = [plan._replace(penalty=small_penalty(problem)) for plan in shapes]
        return _solved(shapes + pointwise, grams, problem, workers)

    (linear,) = _solved(pointwise[:1], grams, problem, workers)
    constant = problem.error(0 * problem.targets + problem.shares @ problem.targets)
    if linear.solution.error < _EXACT_ERROR * constant:
        return [linear]
    (plain,) = _solved(shapes[:1], grams, problem, workers)
    if linear.solution.error > max(_TREND_ERROR * constant, 2 * plain.solution.error):
        # There is no clear trend, and the shapes see far more: a linear term would only add noise.
        return [plain, *_solved(shapes[1:], grams, problem, workers), linear]

    # Bounded kernels cannot follow a trend, so each sum gets the linear kernel too. Read as a
    # Gaussian process, the linear model's signal is 1 / penalty times the variance that it leaves
    # for the other kernels to explain. That is its weight.
    weight = 1 if problem.penalty else min(unit / linear.solution.penalty, _MOST_TREND_WEIGHT)
    trend = {"linear": weight * linear.shares["linear"]}
    shapes = [plan._replace(shares=plan.shares | trend) for plan in shapes]
    return [*_solved(shapes, grams, problem, workers), linear]


def _plans(
    table: dict[str, tuple[str, ...]], grams: dict[str, Array], problem: Problem
) -> list[Plan]:
    """Each sum that has any features, scaled to a mean diagonal of 1."""
    plans = []
    for name, families in table.items():
        if present := [family for family in families if family in grams]:
            variance = sum(float(problem.shares @ grams[family].diagonal()) for family in present)
            shares = dict.fromkeys(present, 1 / max(variance, _LEAST_VARIANCE))
            plans.append(Plan(name, shares, problem.penalty))
    return plans


def _solved(
    plans: list[Plan], grams: dict[str, Array], problem: Problem, workers: Workers
) -> list[Candidate]:
    guesses = dict.fromkeys((plan.name for plan in plans), float(problem.weights.mean()))
    if len(problem) > _MOST_UNSCREENED:
        rows = sample(len(problem), _SCREENING_SAMPLES)
        needed = {family for plan in plans for family in plan.shares}
        few, some = (
            {family: grams[family][np.ix_(rows, rows)] for family in needed},
            problem.take(rows),
        )
        tried = _solved(plans, few, some, workers)
        weights = stack_weights(some, [each.solution.left_out for each in tried])
        guesses = {each.name: each.solution.penalty for each in tried}
        # The sums of all shapes gain most from more data, so they stay in any case.
        plans = [p for p, w in zip(plans, weights, strict=True) if w or p.shares == plans[0].shares]
        if problem.categorical:  # the best penalty barely moves with the number of samples
            plans = [plan._replace(penalty=plan.penalty or guesses[plan.name]) for plan in plans]

    def solve(plan: Plan) -> Candidate:
        gram = reduce(np.add, (share * grams[family] for family, share in plan.shares.items()))
        solution = solve_dual(gram, problem.with_penalty(plan.penalty), guesses[plan.name])
        return Candidate(plan.name, plan.shares, solution)

    # Tuning takes longest and comes last in the list, so threads start from that end.
    return mapped(solve, plans[::-1], workers.quiet)[::-1]
