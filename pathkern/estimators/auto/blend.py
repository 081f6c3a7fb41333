"""`kernel="auto"`: ridge on each candidate kernel, blended by leave-one-out error."""

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.statistics import sample
from pathkern._data.types import Array
from pathkern._schedule.tiles import Workers, progress_bar
from pathkern.estimators.auto.candidates import Candidate, Makers, Source, compact_features, plan
from pathkern.estimators.auto.numbers import numbers_model
from pathkern.estimators.predictors import Model, choice_of, primal_model
from pathkern.estimators.solvers.dual import solve_dual
from pathkern.estimators.solvers.problem import Problem, Solution

MOST_BLENDED = 3200
"""Larger training sets are solved in the primal, with one kernel of fewer features."""
COMPACT_FEATURES = 4608
_MOST_UNSCREENED = 750
_SHARPNESS = 6  # a candidate's weight falls as this power of its error
_LEAST_WEIGHT = 0.02


def auto_model(
    data: Sequences, problem: Problem, n_components: int | None, workers: Workers
) -> Model:
    if data.alphabet is None:
        return numbers_model(data, problem, n_components, workers)
    if len(data) > MOST_BLENDED or n_components is not None:
        name, features = compact_features(data, n_components or COMPACT_FEATURES, workers)
        return primal_model(name, features, data, problem, workers)

    makers, candidates = plan(data, workers)
    guesses: dict[str, float] = {}
    if len(data) > _MOST_UNSCREENED:  # solving is cubic, so first find the few worth solving
        rows = sample(len(data), _MOST_UNSCREENED * 2 // 3)
        few_makers, few = plan(data.take(rows), workers)
        _, tried, blend = _solve(few_makers, few, problem.take(rows), workers, {})
        best = [k for k in np.argsort(-blend)[:2] if blend[k] > blend.max() / 2]
        guesses = {few[k].name: tried[k].penalty for k in best}
        candidates = [candidate for candidate in candidates if candidate.name in guesses]
    sources, solutions, blend = _solve(makers, candidates, problem, workers, guesses)

    targets = problem.targets
    duals = {part: np.zeros_like(targets) for source in sources for part in source.grams}
    intercept, left_out, choices = np.zeros(targets.shape[1]), np.zeros_like(targets), []
    for candidate, solution, weight in zip(candidates, solutions, blend.tolist(), strict=True):
        for part, share in candidate.shares.items():
            duals[part] += weight * share * solution.coefficients
        intercept += weight * solution.intercept
        left_out += weight * solution.left_out
        choices.append(choice_of(candidate.name, solution, "dual", weight))
    terms = [s.term(duals) for s in sources if any(duals[part].any() for part in s.grams)]
    return Model(terms, intercept, left_out, sorted(choices, key=lambda c: -c["weight"]))


def _solve(
    makers: Makers,
    candidates: list[Candidate],
    problem: Problem,
    workers: Workers,
    guesses: dict[str, float],
) -> tuple[list[Source], list[Solution], Array]:
    """The sources that the candidates need, their solutions, and their weights in the blend.

    `guesses` holds the penalties that candidates took on a sample.
    """
    needed = [make for name, make in makers.items() if any(name in c.shares for c in candidates)]
    sources, solutions = [], []
    with progress_bar(len(needed) + len(candidates), workers.progress) as advance:
        for make in needed:
            sources.append(make())
            advance()
        grams = {name: gram for source in sources for name, gram in source.grams.items()}
        for candidate in candidates:
            gram = np.asarray(sum(share * grams[part] for part, share in candidate.shares.items()))
            solutions.append(solve_dual(gram, problem, guesses.get(candidate.name), workers))
            advance()
    errors = np.array([solution.error for solution in solutions]) + 1e-30
    blend = (errors.min() / errors) ** _SHARPNESS * [candidate.trust for candidate in candidates]
    blend[blend < _LEAST_WEIGHT * blend.sum()] = 0
    return sources, solutions, blend / blend.sum()
