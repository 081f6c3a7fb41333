"""A fitted ridge model: a sum of terms, each linear in features or in kernel values."""

from typing import Any, NamedTuple

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices
from pathkern._features.maps import FeatureMap, features_of, features_times
from pathkern._features.sparse import is_sparse, table_of
from pathkern._schedule.devices import CPU
from pathkern._schedule.memory import fits_in_memory, require_memory
from pathkern._schedule.tiles import Workers, blocks
from pathkern._sweep.steps import finite
from pathkern.estimators.solvers import dual, iterative, linalg, primal
from pathkern.estimators.solvers.problem import Problem, Solution
from pathkern.kernels import Kernel
from pathkern.kernels.combined import View
from pathkern.kernels.fitted import FittedKernel

MOST_SPARSE_IN_DUAL = 4000
"""With more sequences, iterating on sparse features is far quicker than their Gram matrix."""
_MOST_FACTORISED = 2500  # samples or features; with more of both, iteration is quicker
_SAMPLES_A_TARGET = 30  # iterating for one target costs what so many columns of a Gram matrix do
_MOST_SLOPES = 1 << 22  # 32 MB of model, in exchange for quicker predictions


@immutable
class PrimalTerm:
    features: FeatureMap
    coefficients: Array

    @property
    def width(self) -> int:
        return 1024

    def __call__(self, data: Sequences, workers: Workers) -> Array:
        if is_sparse(self.features):
            return table_of(self.features, data, workers).times(self.coefficients)
        return features_times(self.features, data, self.coefficients, workers)


@immutable
class DualTerm:
    """Σ coefficient × kernel(view(x), training sequence). `data` has been through the view."""

    kernel: FittedKernel
    data: Sequences
    coefficients: Array
    view: View | None = None

    @property
    def width(self) -> int:
        return len(self.coefficients)

    def __call__(self, data: Sequences, workers: Workers) -> Array:
        seen = data if self.view is None else self.view(data)
        return self.kernel.matrix(seen, self.data, workers) @ self.coefficients

    def in_primal(self, features: FeatureMap, workers: Workers) -> PrimalTerm:
        """The same in the kernel's features, so that predicting needs no training sequence."""
        data = self.data
        if is_sparse(features):
            table = table_of(features, data, workers)
            return PrimalTerm(features, table.transposed_times(self.coefficients))
        coefficients = np.zeros((features.size, self.coefficients.shape[1]))
        for rows in blocks(len(data), 256):
            coefficients += (
                features_of(features, data.take(rows), workers).T @ self.coefficients[rows]
            )
        return PrimalTerm(features, coefficients)


class Model(NamedTuple):
    terms: list[PrimalTerm | DualTerm]
    intercept: Array
    left_out: Array
    choices: list[dict[str, Any]]
    """What was blended, largest weight first, then any that has no left-out error."""
    kernel: Kernel | None = None
    """For `kernel="auto"`, the fitted kernel that users see as `kernel_`."""


def choice_of(name: str, solution: Solution, solver: str, weight: float = 1.0) -> dict[str, Any]:
    return {
        "kernel": name,
        "weight": weight,
        "penalty": solution.penalty,
        "loo_error": solution.error,
        "solver": solver,
    }


def single_model(name: str, term: PrimalTerm | DualTerm, solution: Solution, solver: str) -> Model:
    return Model([term], solution.intercept, solution.left_out, [choice_of(name, solution, solver)])


def primal_model(
    name: str,
    features: FeatureMap,
    data: Sequences,
    problem: Problem,
    workers: Workers,
    exact: bool = False,
) -> Model:
    """Ridge on explicit features, by the cheapest solver. Unless `exact`, that may be iteration."""
    count, size, width = len(data), features.size, problem.targets.shape[1]
    name, what = f"{name}, as {size:,} features", f"Solving with {size:,} features"
    way_out = "Ask for fewer with n_components"
    table_bytes = dual.peak_bytes(problem) + 8 * count * size
    many_targets = count <= min(size, _SAMPLES_A_TARGET * width) and fits_in_memory(table_bytes)
    if not (exact or many_targets) and min(count, size) > _MOST_FACTORISED:
        require_memory(iterative.peak_bytes(count, size, width), what, way_out)
        alone = Workers(workers.device.least_threads, device=workers.device)
        solution, how = iterative.solve_iteratively(
            lambda rows: features_of(features, data.take(rows), alone, np.float32),
            size,
            problem,
            workers,
        )
        model = single_model(
            name, PrimalTerm(features, solution.coefficients), solution, "iterative"
        )
        model.choices[0]["approximation"] = how._asdict()
        return model

    if count <= size:
        require_memory(table_bytes, what, way_out)
        return table_model(name, features, data, problem, workers)

    require_memory(primal.peak_bytes(size, width), what, way_out)
    solution = primal.solve_primal(
        lambda rows: features_of(features, data.take(rows), workers.quiet), problem, workers
    )
    term = PrimalTerm(features, np.ascontiguousarray(solution.coefficients))
    return single_model(name, term, solution, "primal")


def sparse_model(
    name: str,
    kernel: FittedKernel,
    features: FeatureMap,
    data: Sequences,
    problem: Problem,
    workers: Workers,
) -> Model:
    """Ridge on a kernel's sparse features, by iteration: linear in the number of sequences."""
    require_memory(
        iterative.sparse_peak_bytes(len(data), features.size, problem.targets.shape[1]),
        f"Solving with {features.size:,} features",
        "Ask for fewer with n_components",
    )
    solution, how = iterative.solve_sparse(
        lambda rows: table_of(features, data.take(rows), workers.quiet, np.float32),
        lambda rows: kernel.matrix(data.take(rows), None, workers.quiet),
        features.size,
        problem,
        workers,
    )
    term = PrimalTerm(features, solution.coefficients)
    model = single_model(f"{name}, as {features.size:,} features", term, solution, "iterative")
    model.choices[0]["approximation"] = how._asdict()
    return model


def table_model(
    name: str, features: FeatureMap, data: Sequences, problem: Problem, workers: Workers
) -> Model:
    """Ridge in the dual, on features that fit in memory."""
    table = CentredFeatures(features, data, workers)
    solution = dual.solve_dual(table.gram(), problem, workers=workers)
    term, offset = table.term(solution.coefficients)
    solution = solution._replace(intercept=solution.intercept + offset)
    return single_model(name, term, solution, "dual")


class CentredFeatures:
    """Computed once for both the Gram matrix and the model, and centred before they are multiplied.

    Centring the products instead would lose twice the digits that an offset in the data takes.
    """

    def __init__(self, features: FeatureMap, data: Sequences, workers: Workers) -> None:
        self.features, self.workers = features, workers
        self.table = features_of(features, data, workers)
        self.mean = self.table.mean(axis=0)
        self.table -= self.mean

    def gram(self) -> Array:
        gram = np.zeros((len(self.table), len(self.table)))
        with np.errstate(over="ignore", invalid="ignore"):
            linalg.add_row_products(gram, self.table, self.workers)
        finite(gram.diagonal())
        return gram

    def term(
        self, coefficients: Array, rows: Indices | slice = slice(None)
    ) -> tuple[PrimalTerm, Array]:
        """A term and a constant, which add up to `rows of that Gram matrix @ coefficients`."""
        slopes = linalg.product(self.table[rows].T, coefficients, self.workers)
        return PrimalTerm(self.features, slopes), -self.mean @ slopes


def held_features(kernel: FittedKernel, data: Sequences, workers: Workers) -> FeatureMap | None:
    """The kernel's features, if `CentredFeatures` is the way to its Gram matrix."""
    if not kernel.has_complete_features or workers.device is not CPU:
        return None
    features = kernel.features(data)
    if features is None or is_sparse(features):
        return None
    return features if 8 * len(data) * features.size <= CPU.feature_budget else None


def cheapest_form(term: DualTerm, workers: Workers) -> PrimalTerm | DualTerm:
    """In the features, if there are any, so that predicting need not remake the known ones."""
    features = term.kernel.features(term.data)
    if features is None:
        return term
    # A feature costs a pass over the new sequence, and so does each known step in a sweep.
    quicker = workers.device is CPU and features.size <= len(term.data.values)
    small = features.size * term.coefficients.shape[1] <= _MOST_SLOPES
    if term.kernel.has_complete_features or ((quicker or is_sparse(features)) and small):
        return term.in_primal(features, workers.quiet)
    return term
