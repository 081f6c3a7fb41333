"""A fitted ridge model: a sum of terms, each linear in features or in kernel values."""

from typing import Any, NamedTuple

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._features.maps import FeatureMap, features_of, features_times
from pathkern._schedule.tiles import Workers, blocks
from pathkern.estimators.solvers.primal import solve_primal
from pathkern.estimators.solvers.problem import Problem, Solution
from pathkern.kernels import Kernel
from pathkern.kernels.combined import View
from pathkern.kernels.fitted import FittedKernel


@immutable
class PrimalTerm:
    features: FeatureMap
    coefficients: Array

    @property
    def width(self) -> int:
        return 1024

    def __call__(self, data: Sequences, workers: Workers) -> Array:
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
    """What was blended, largest weight first."""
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
    name: str, features: FeatureMap, data: Sequences, problem: Problem, workers: Workers
) -> Model:
    solution = solve_primal(
        lambda rows: features_of(features, data.take(rows), workers.quiet), problem, workers
    )
    term = PrimalTerm(features, np.ascontiguousarray(solution.coefficients))
    return single_model(f"{name}, as {features.size:,} features", term, solution, "primal")
