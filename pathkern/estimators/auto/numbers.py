"""`kernel="auto"` for numbers: ridge on a sum of kernels, stacked with ridge on each family.

The sum is the best single choice on most data. But where only one family sees the signal, the rest
drown it, and left-out predictions show that. So the stack may give one family all the weight.
"""

from collections import defaultdict
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from pathkern._data import series
from pathkern._data.layout import Layout
from pathkern._data.sequences import Sequences
from pathkern._data.statistics import sample
from pathkern._data.types import Array
from pathkern._features.maps import Stacked
from pathkern._schedule.memory import require_memory
from pathkern._schedule.tiles import Workers
from pathkern.estimators.auto import families, recipe, relevance
from pathkern.estimators.auto.families import LearntPart, PartwiseTerm
from pathkern.estimators.auto.members import Candidate, solved_candidates
from pathkern.estimators.auto.stacking import stack_weights, toward_first
from pathkern.estimators.predictors import Model, choice_of, primal_model
from pathkern.estimators.solvers import dual
from pathkern.estimators.solvers.problem import Problem
from pathkern.kernels import Kernel, ScaledKernel, SumKernel
from pathkern.kernels.combined import FittedSum
from pathkern.kernels.fitted import FittedKernel
from pathkern.kernels.input_form import InputForm

MOST_STACKED = 3000
"""For more sequences, a sample sets the kernels' weights, and their one sum is solved on all."""
PILOT_SEQUENCES = 2000
_PRIOR_SHARE = 0.25  # of the plain sum, in the weights from a sample: more data may favour others
_DOMINANT_SHARE = 0.3  # of the weight; with less, the steps are just more features in the sum


class _Stack(NamedTuple):
    parts: list[LearntPart]
    """The pointwise kernel is last."""
    candidates: list[Candidate]
    weights: Array

    def part_weights(self) -> list[float]:
        """Each kernel's weight in the candidates, averaged as the stack averages those."""
        shares: dict[str, float] = defaultdict(float)
        for candidate, weight in zip(self.candidates, self.weights.tolist(), strict=True):
            for family, share in candidate.shares.items():
                shares[family] += weight * share
        weights = [
            part.weight
            * sum(shares[c.family] * len(c.mean) for c in part.columns)
            / part.features.size
            for part in self.parts[:-1]
        ]
        return [*weights, shares["linear"]]

    def choices(self) -> list[dict[str, Any]]:
        pairs = zip(self.candidates, self.weights.tolist(), strict=True)
        choices = [choice_of(c.name, c.solution, "dual", weight) for c, weight in pairs]
        return sorted(choices, key=lambda choice: -choice["weight"])


def numbers_model(
    data: Sequences, problem: Problem, n_components: int | None, workers: Workers
) -> Model:
    if len(data) > MOST_STACKED or n_components is not None:
        return _one_sum_model(data, problem, n_components, workers)
    stack = _stack(recipe.shape_parts(data, problem.categorical), data, data, problem, workers)
    left_out = np.tensordot(stack.weights, [c.solution.left_out for c in stack.candidates], 1)
    on_shapes = np.array([c.name in recipe.SHAPE_CANDIDATES for c in stack.candidates])
    given_up = relevance.share(problem, MOST_STACKED) * on_shapes * stack.weights
    stack, extra = stack._replace(weights=stack.weights - given_up), float(given_up.sum())

    duals: dict[str, Array] = {}
    intercept = np.zeros(problem.targets.shape[1])
    for (_, shares, solution), weight in zip(stack.candidates, stack.weights, strict=True):
        for family, share in shares.items() if weight else ():
            duals[family] = duals.get(family, 0) + weight * share * solution.coefficients
        intercept += weight * solution.intercept
    slopes, choices = families.slopes_from(stack.parts, duals, workers), stack.choices()
    if extra:
        relevant = relevance.solve(stack.parts[:-1], problem, workers)
        for total, more in zip(slopes[:-1], relevant.slopes, strict=True):
            total += extra * more
        intercept += extra * relevant.intercept
        own = {"kernel": relevance.NAME, "weight": extra, "penalty": relevant.penalty}
        choices.append(choices[0] | own | {"loo_error": None})
        stack.weights[0] += extra  # in `kernel_`, which has no labels, it is the plain sum
    term, offset = families.primal_term(stack.parts, slopes, problem.categorical)
    kernel = _expression(stack.parts, stack.part_weights(), data)
    return Model([term], intercept + offset, left_out, choices, kernel)


def _seen_in_training(data: Sequences, problem: Problem) -> Sequences:
    """Regression has features without bounds, in which one wild value would outweigh all else."""
    return data if problem.categorical else series.cleaned(data)


def _stack(
    shapes: list[recipe.Part], data: Sequences, some: Sequences, problem: Problem, workers: Workers
) -> _Stack:
    """The kernels are fitted on all the `data`. The problem is about `some` of it."""
    # Up to 21 Gram matrices are in float32, and two in float64. Each thread solves one sum.
    solvers = min(workers.threads, len(recipe.SHAPE_CANDIDATES)) * dual.peak_bytes(problem)
    what = f"Stacking kernels on {len(some):,} sequences"
    require_memory(100 * len(some) ** 2 + solvers, what, "Avoid Gram matrices with n_components")
    parts = families.learn_shapes(shapes, data, _seen_in_training(some, problem), workers)
    pointwise = recipe.pointwise_kernel(problem.categorical)
    parts.append(families.learn_pointwise(pointwise, data, some, workers))
    candidates = solved_candidates(families.family_grams(parts, workers), problem, workers)
    left_outs = [each.solution.left_out for each in candidates]
    weights = stack_weights(problem, left_outs)
    if not problem.categorical:  # each has tuned its penalty too, so it had more chances
        weights = toward_first(weights, problem, left_outs)
    return _Stack(parts, candidates, weights)


def _one_sum_model(
    data: Sequences, problem: Problem, n_components: int | None, workers: Workers
) -> Model:
    parts, weights = _weights_from_a_sample(data, problem, n_components, workers)
    kernel = _expression(parts, weights, data)

    def solve(name: str, chosen: slice, data: Sequences, problem: Problem, exact: bool) -> Model:
        kept = [k for k in range(len(parts))[chosen] if weights[k]]
        features = Stacked(
            tuple(parts[k].features for k in kept), tuple(weights[k] ** 0.5 for k in kept)
        )
        model = primal_model(name, features, data, problem, workers, exact)
        term = PartwiseTerm.of(features, model.terms[0].coefficients, False)
        return model._replace(terms=[term], kernel=kernel)

    seen = _seen_in_training(data, problem)
    if weights[-1] < _DOMINANT_SHARE * sum(weights):
        return solve("weighted sum", slice(None), seen, problem, False)
    # The steps themselves may need a far smaller penalty, and more precision, than the rest.
    first = solve("step by step", slice(-1, None), series.cleaned(data), problem, True)
    if not any(weights[:-1]):
        return first
    rest = replace(problem, targets=problem.targets - first.left_out, categorical=False)
    second = solve("weighted sum, on what that leaves", slice(-1), seen, rest, False)
    return Model(
        first.terms + second.terms,
        first.intercept + second.intercept,
        first.left_out + second.left_out,
        first.choices + second.choices,
        kernel,
    )


def _weights_from_a_sample(
    data: Sequences, problem: Problem, n_components: int | None, workers: Workers
) -> tuple[list[LearntPart], list[float]]:
    """The kernels, with the pointwise one last, and a weight for each."""
    rows = sample(len(data), PILOT_SEQUENCES)
    some = data.take(rows)
    thinning = min(1, (n_components or np.inf) / recipe.USUAL_FEATURES)
    shapes = recipe.shape_parts(some, problem.categorical, thinning)
    stack = _stack(shapes, data, some, problem.take(rows), workers.quiet)
    weights, total = stack.part_weights(), sum(part.weight for part in shapes)
    for k, part in enumerate(shapes):
        weights[k] += _PRIOR_SHARE * part.weight / total
    size = 0
    for k in np.argsort(weights)[::-1]:
        if size and size + stack.parts[k].features.size > (n_components or np.inf):
            weights[k] = 0
        else:
            size += stack.parts[k].features.size
    return [part._replace(columns=[]) for part in stack.parts], weights


def _expression(parts: list[LearntPart], weights: list[float], data: Sequences) -> Kernel:
    """Σ weight × kernel, fitted, as a user would have written it."""
    pairs = sorted(zip(weights, parts, strict=True), key=lambda pair: -pair[0])
    pairs = [pair for pair in pairs if pair[0]]
    terms: list[Kernel] = [ScaledKernel(part.kernel, weight) for weight, part in pairs]
    kernel = reduce(SumKernel, terms)
    values: list[FittedKernel] = [FittedSum((part.fitted,), (weight,)) for weight, part in pairs]
    fitted = reduce(lambda a, b: FittedSum((a, b), (1.0, 1.0)), values)
    return kernel.hold(fitted, InputForm("sequences", Layout.of(data)), data)
