"""`kernel="auto"` for symbols: ridge on a sum of k-mer and local alignment kernels.

Each family of kernels is tried alone on a sample, and their left-out predictions give their weights
in the sum. That sum is the model's kernel at every size: only the solver changes.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices
from pathkern._features.maps import features_of
from pathkern._schedule.tiles import Workers, progress_bar
from pathkern.estimators import base, predictors
from pathkern.estimators.auto.stacking import stack_weights
from pathkern.estimators.auto.symbol_families import Family, families_for
from pathkern.estimators.features import NystromFeatures, feature_map
from pathkern.estimators.predictors import DualTerm, Model, PrimalTerm
from pathkern.estimators.solvers import linalg
from pathkern.estimators.solvers.dual import solve_dual
from pathkern.estimators.solvers.problem import Problem, Solution
from pathkern.kernels import Kernel, ScaledKernel
from pathkern.kernels.combined import FittedSum
from pathkern.kernels.fitted import FeatureProduct, FittedKernel

# The sample has this many steps, within these numbers of sequences: a few seconds' work.
_SAMPLED_STEPS, _LEAST_SAMPLED, _MOST_SAMPLED = 200_000, 200, 1000
_MOST_STEPS_IN_DUAL = 1_000_000  # beyond it, iteration is quicker than a Gram matrix of k-mers
_LEAST_EXPLAINED = 0.03  # of the targets' variance; with less, no family stands out in a sample
_LEAST_WEIGHT = 0.05  # a smaller one changes few predictions, and still costs its time
_ALIGNED_CELLS = 1e11  # half a minute; beyond it, sequences are aligned only with landmarks
_LEAST_LANDMARKS, _MOST_LANDMARKS = 256, 2500
_MOST_COEFFICIENTS = 1 << 23  # features times targets, of which iteration holds a hundred sets
_USUAL_PENALTY = 0.3  # where the search starts, for a kernel of variance 1
_SHARED = ("penalty", "solver", "approximation")  # of the sum, shown for each family in it


class _Gram(NamedTuple):
    values: Array
    term: Callable[[Array], PrimalTerm | DualTerm]
    """From dual coefficients, what predicts."""
    is_psd: bool
    landmarks: int | None = None
    """How many, if it is Nyström's approximation."""


class _Part(NamedTuple):
    """One kernel of a sum."""

    kernel: Kernel
    factor: float
    gram: _Gram
    """Of the sample."""


def symbols_model(
    data: Sequences, problem: Problem, n_components: int | None, workers: Workers
) -> Model:
    size = int(np.clip(_SAMPLED_STEPS / data.lengths.mean(), _LEAST_SAMPLED, _MOST_SAMPLED))
    rows = _sample(problem, size if len(data) > 1.25 * size else len(data))
    some, trial, families = data.take(rows), problem.take(rows), families_for(data)
    members, solutions, quiet = [], [], workers.quiet
    with progress_bar(len(families), workers.progress) as advance:
        for family in families:
            fitted = [kernel.fitted_on(data, quiet) for kernel in family.kernels]
            grams = [_gram(kernel, some, trial, quiet) for kernel in fitted]
            factors = [1 / (_variance(gram.values) * len(grams)) for gram in grams]
            members.append(list(map(_Part, fitted, factors, grams)))
            solutions.append(_solved(members[-1], trial, np.float32, quiet))
            advance()

    weights = _weights(families, solutions, trial)
    order = np.argsort(-weights, kind="stable")
    parts = [
        part._replace(factor=float(f"{weights[i] * part.factor:.3g}"))
        for i in order[: np.count_nonzero(weights)]
        for part in members[i]
    ]
    del members
    if n_components is not None:
        model = _nystrom_model(parts, data, problem, n_components, workers)
    elif len(rows) == len(data):
        model = _dual_model(parts, problem, workers)
    elif len(data) <= predictors.MOST_SPARSE_IN_DUAL and len(data.values) <= _MOST_STEPS_IN_DUAL:
        parts = [part._replace(gram=_gram(part.kernel, data, problem, workers)) for part in parts]
        model = _dual_model(parts, problem, workers)
    else:
        model, parts = _iterative_model(parts, data, problem, workers)

    choices = [
        predictors.choice_of(families[i].name, solutions[i], "dual", float(weights[i]))
        for i in order
    ]
    shared = {key: value for key, value in model.choices[0].items() if key in _SHARED}
    choices = [choice | shared if choice["weight"] else choice for choice in choices]
    return model._replace(choices=choices, kernel=_sum_of(parts).fitted_on(data, quiet))


def _sample(problem: Problem, size: int) -> Indices:
    """Some rows, in order. Rare classes come first, up to half of an equal share."""
    rows = np.random.default_rng(0).permutation(len(problem))
    if problem.categorical:
        classes = problem.targets[rows].argmax(axis=1)
        by_class = np.argsort(classes, kind="stable")
        ranks = np.empty(len(rows), np.int64)
        ranks[by_class] = np.arange(len(rows)) - np.searchsorted(*(classes[by_class],) * 2)
        share = max(2, size // (2 * problem.targets.shape[1]))
        is_assured = (ranks < share) & (classes < size // share)
        rows = rows[np.argsort(~is_assured, kind="stable")]
    return np.sort(rows[:size])


def _variance(gram: Array) -> float:
    """The mean squared distance from the centre in feature space, or 1 if it is mere rounding."""
    mean_square = float(gram.diagonal().mean())
    variance = mean_square - float(gram.mean())
    return variance if variance > 1e-9 * mean_square else mean_square or 1.0


def _weights(families: list[Family], solutions: list[Solution], problem: Problem) -> Array:
    weights = stack_weights(problem, [solution.left_out for solution in solutions])
    constant = np.broadcast_to(problem.shares @ problem.targets, problem.targets.shape)
    if min(s.error for s in solutions) > (1 - _LEAST_EXPLAINED) * problem.error(constant):
        weights = np.array([family.is_fallback for family in families], float)
        weights /= weights.sum()
    assured = np.array([family.least_weight for family in families])
    weights = assured + (1 - assured.sum()) * weights
    weights[weights < _LEAST_WEIGHT] = 0
    return np.asarray(weights / weights.sum())


def _sum_of(parts: list[_Part]) -> Kernel:
    terms: list[Kernel] = [ScaledKernel(part.kernel, part.factor) for part in parts]
    return reduce(operator.add, terms)


def _gram(kernel: Kernel, data: Sequences, problem: Problem, workers: Workers) -> _Gram:
    fitted, landmarks = kernel.fitted_, _landmark_count(data)
    if kernel.is_psd or landmarks == len(data):

        def exact(coefficients: Array) -> PrimalTerm | DualTerm:
            return predictors.cheapest_form(DualTerm(fitted, data, coefficients), workers)

        return _Gram(fitted.matrix(data, None, workers), exact, kernel.is_psd)

    features = _landmark_features(fitted, data, problem, workers)
    table = features_of(features, data, workers)

    def approximate(coefficients: Array) -> DualTerm:
        return DualTerm(fitted, features.landmarks, features.projection @ (table.T @ coefficients))

    return _Gram(table @ table.T, approximate, True, landmarks)


def _landmark_count(data: Sequences) -> int:
    """How many of the sequences each one can be aligned with."""
    cells, count = float(len(data.values)) ** 2, len(data)
    if cells / 2 <= _ALIGNED_CELLS and count <= _MOST_LANDMARKS:
        return count
    affordable = np.clip(count * _ALIGNED_CELLS / cells, _LEAST_LANDMARKS, _MOST_LANDMARKS)
    return min(count, int(affordable))


def _landmark_features(
    kernel: FittedKernel, data: Sequences, problem: Problem, workers: Workers
) -> NystromFeatures:
    landmarks = data.take(_sample(problem, _landmark_count(data)))
    spectrum, axes = linalg.eigh(kernel.matrix(landmarks, None, workers).astype(np.float64))
    # An eigenvalue no larger than the negative ones is as much an artefact, and would blow up.
    kept = spectrum >= min(max(-spectrum[0], 1e-7 * spectrum[-1]), spectrum[-1])
    return NystromFeatures(kernel, landmarks, axes[:, kept] / np.sqrt(spectrum[kept]))


def _solved(parts: list[_Part], problem: Problem, dtype: Any, workers: Workers) -> Solution:
    total, axes = np.zeros(parts[0].gram.values.shape, dtype), None
    for part in parts:
        total += part.factor * part.gram.values
    if not all(part.gram.is_psd for part in parts):
        total, axes = base.clipped_spectrum(total.astype(np.float64, copy=False), workers)
    solution = solve_dual(total, problem, _USUAL_PENALTY, workers)
    return solution._replace(coefficients=base.repaired(solution.coefficients.T, axes).T)


def _dual_model(parts: list[_Part], problem: Problem, workers: Workers) -> Model:
    solution = _solved(parts, problem, np.float64, workers)
    terms = [part.gram.term(part.factor * solution.coefficients) for part in parts]
    choice = predictors.choice_of("", solution, "dual")
    for part in parts:
        if part.gram.landmarks:
            choice["approximation"] = {"landmarks": part.gram.landmarks}
    return Model(terms, solution.intercept, solution.left_out, [choice])


def _iterative_model(
    parts: list[_Part], data: Sequences, problem: Problem, workers: Workers
) -> tuple[Model, list[_Part]]:
    """The model, and the parts that it has room for: those come in the order of their weights."""
    kept: list[_Part] = []
    values, maps, notes = [], [], {}
    room = _MOST_COEFFICIENTS // problem.targets.shape[1]
    for part in parts:
        value = part.kernel.fitted_
        if not part.kernel.is_psd:
            nystrom = _landmark_features(value, data, problem, workers)
            value, notes["landmarks"] = FeatureProduct(nystrom, False), len(nystrom.landmarks)
        features = value.features(data)
        if features is not None and (features.size <= room or not kept):
            room -= features.size
            kept.append(part)
            values.append(value)
            maps.append(features)
    factors = tuple(part.factor for part in kept)
    kernel = FittedSum(tuple(values), factors)
    features = kernel.combine_features(maps)
    model = predictors.sparse_model("", kernel, features, data, problem, workers)
    model.choices[0]["approximation"] |= notes
    return model, kept


def _nystrom_model(
    parts: list[_Part], data: Sequences, problem: Problem, size: int, workers: Workers
) -> Model:
    kernel = _sum_of(parts).fitted_on(data, workers).fitted_
    features, exact, _ = feature_map(kernel, data, size, workers)
    model = predictors.primal_model("", features, data, problem, workers)
    if not exact:
        model.choices[0].setdefault("approximation", {})["landmarks"] = min(size, len(data))
    return model
