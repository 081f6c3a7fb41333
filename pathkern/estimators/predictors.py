"""A fitted ridge model: a sum of terms, each linear in features or in kernel values."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._features.maps import FeatureMap, features_of, features_times
from pathkern._schedule.memory import require_memory
from pathkern._schedule.tiles import Workers, blocks, progress_bar
from pathkern.estimators.solvers.leave_one_out import Solution, solve_primal
from pathkern.kernels import Kernel

_STREAMED_ROWS = 1024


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
    kernel: Kernel
    coefficients: Array

    @property
    def width(self) -> int:
        return len(self.coefficients)

    def __call__(self, data: Sequences, workers: Workers) -> Array:
        return self.kernel.transform(data) @ self.coefficients

    def in_primal(self, features: FeatureMap) -> PrimalTerm:
        """The same in the kernel's features, so that predicting needs no training sequence."""
        data, workers = self.kernel.X_fit_, self.kernel._workers.quiet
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
    targets: Array,
    weights: Array,
    penalty: float | None,
    workers: Workers,
) -> Model:
    what = f"Solving with {features.size:,} features"
    require_memory(40 * features.size**2, what, "Ask for fewer with n_components")
    parts = blocks(len(data), _STREAMED_ROWS)
    with progress_bar(3 * len(parts), workers.progress) as advance:

        def stream() -> Iterator[tuple[slice, Array]]:
            for rows in parts:
                yield rows, features_of(features, data.take(rows), workers.quiet)
                advance()

        solution = solve_primal(stream, targets, weights, penalty)
    term = PrimalTerm(features, np.ascontiguousarray(solution.coefficients))
    return single_model(f"{name}, as {features.size:,} features", term, solution, "primal")
