"""Kernels between single steps: vectors or symbols. Any of them can be a ground or a cost."""

from typing import Any

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Check, Indices
from pathkern._features.maps import FeatureMap
from pathkern._schedule.tiles import Job, Workers
from pathkern._sweep.steps import BLAS_DIMS, Steps, finite, function_steps
from pathkern.kernels.base import Kernel
from pathkern.kernels.fitted import FittedKernel


class StepKernel(Kernel):
    def evaluate(self, x: Array, y: Array) -> Array:
        """The matrix between two blocks of steps: (m, features) and (n, features), or symbols."""
        raise NotImplementedError(f"{type(self).__name__} must define evaluate(x, y)")

    def _through_evaluate(self) -> FittedKernel:
        return EvaluatedSteps(self)

    def _blocks(self, x: Any, y: Any) -> tuple[Any, Array, Array]:
        """For a built-in `evaluate`: the resolved parameters, and both blocks as checked arrays."""
        a, b = self.operands(x, y)
        return self._resolved_for(a), a.values, (b or a).values


class VectorKernel(StepKernel):
    """The base of kernels on rows of a table. A new one defines `evaluate`, and `is_psd`.

    `evaluate(x, y)` returns the matrix between the rows of two blocks, (m, features) and
    (n, features). On a built-in kernel it is the formula, and a subclass may override it.

    >>> class Cauchy(VectorKernel):
    ...     is_psd = True
    ...     def evaluate(self, x, y):
    ...         return 1 / (1 + ((x[:, None] - y) ** 2).sum(axis=2))
    >>> Cauchy().pair([0, 0], [1, 0])
    0.5
    """

    _members = "vectors"


class FittedStepKernel(FittedKernel):
    """A new kind defines `steps`, and `step_features` if it has any."""

    @property
    def in_unit_interval(self) -> bool:
        """Whether k(x, x) = 1 and 0 <= k <= 1, so that a sum may skip cells of tiny weight."""
        return False

    @property
    def has_unit_diagonal(self) -> bool:
        return self.in_unit_interval

    def steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        """Every step of a and of b, made ready for this kernel's formula in the core."""
        raise NotImplementedError

    def cost_steps(self, a: Sequences, b: Sequences) -> Steps:
        """The same, for the cost k(x, x) + k(y, y) - 2 k(x, y)."""
        return self.steps(a, b).as_cost()

    def step_features(self, data: Sequences, meets_new_steps: bool) -> FeatureMap | None:
        """Features that are exact among these steps and, if asked, between them and any other."""
        return None

    def features(self, data: Sequences) -> FeatureMap | None:
        return self.step_features(data, meets_new_steps=True)

    def job(self, a: Sequences, b: Sequences, workers: Workers) -> Job:
        steps = self.steps(a, b)

        def tile(rows: Indices, columns: Indices, _: Check) -> Array:
            values = steps.matrix(*(slice(k[0], k[-1] + 1) for k in (rows, columns)))
            if not self.has_unit_diagonal:
                return finite(values)
            if rows is columns:
                np.fill_diagonal(values, 1)
            return values

        # BLAS likes larger tiles than the core's own loop, until the rows outgrow the cache.
        return Job(tile, 512 if BLAS_DIMS <= steps.ground.dims <= 4096 else 256)

    def diagonal(self, data: Sequences, workers: Workers) -> Array:
        return self.steps(data, data).diagonal()


@immutable
class EvaluatedSteps(FittedStepKernel):
    """A user's kernel on steps: one call of its `evaluate` for each block."""

    kernel: StepKernel

    def steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        return function_steps(self.kernel.evaluate, a, b, f"{type(self.kernel).__name__}.evaluate")
