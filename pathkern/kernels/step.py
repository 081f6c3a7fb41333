"""Kernels between single steps: vectors or symbols. Any of them can be a ground or a cost."""

from typing import Any

import numpy as np

from pathkern._data.inputs import as_vectors
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Check, Indices
from pathkern._features.maps import FeatureMap
from pathkern._schedule.tiles import Job
from pathkern._sweep.steps import BLAS_DIMS, Steps, finite, function_steps
from pathkern.kernels.base import Kernel


class StepKernel(Kernel):
    _in_unit_interval = False
    """Whether its values lie in [0, 1] with a diagonal of 1, so that small weights are harmless."""

    @property
    def _is_normalized(self) -> bool:
        return self._in_unit_interval

    def _steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        """Every step of a and of b, made ready for this kernel's formula."""
        raise NotImplementedError

    def _cost_steps(self, a: Sequences, b: Sequences, dtype: Any) -> Steps:
        return self._steps(a, b, dtype).astype(dtype).as_cost()

    def _learn_steps(self, data: Sequences) -> None:
        """Fit, as the ground of a sequence kernel."""
        self._learn(data)

    def _step_features(self, data: Sequences, lasting: bool) -> FeatureMap | None:
        """Exact features of these steps. `lasting` ones also meet steps outside `data`."""
        return None

    def _feature_map(self, data: Sequences) -> FeatureMap | None:
        return self._step_features(data, lasting=True)

    def _pack_one(self, item: Any, name: str) -> Sequences:
        return self._pack([item if np.ndim(item) or isinstance(item, str) else [item]], name)

    def _require_fitting(self, data: Sequences, name: str) -> None:
        if data.channels != self.X_fit_.channels:
            raise ValueError(
                f"{name} has {data.channels} features, but {type(self).__name__} is expecting "
                f"{self.X_fit_.channels} features as input"
            )
        super()._require_fitting(data, name)

    def _job(self, a: Sequences, b: Sequences) -> Job:
        steps = self._steps(a, b)

        def tile(rows: Indices, columns: Indices, _: Check) -> Array:
            values = steps.matrix(*(slice(k[0], k[-1] + 1) for k in (rows, columns)))
            if not self._is_normalized:
                return finite(values)
            if rows is columns:
                np.fill_diagonal(values, 1)
            return values

        return Job(tile, 512 if BLAS_DIMS <= steps.ground.dims <= 4096 else 256)

    def _diagonal(self, data: Sequences) -> Array:
        return self._steps(data, data).diagonal()


class VectorKernel(StepKernel):
    """The base of kernels on rows of a table. A new one defines `evaluate`, and `is_psd`.

    >>> class Cauchy(VectorKernel):
    ...     is_psd = True
    ...     def evaluate(self, x, y):
    ...         return 1 / (1 + ((x[:, None] - y) ** 2).sum(axis=2))
    >>> Cauchy().pair([0, 0], [1, 0])
    0.5
    """

    _pack = staticmethod(as_vectors)  # type: ignore[assignment]

    def evaluate(self, x: Array, y: Array) -> Array:
        """The matrix between the rows of two blocks, (m, features) and (n, features)."""
        raise NotImplementedError(f"{type(self).__name__} must define evaluate(x, y)")

    def _steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        return function_steps(self.evaluate, a, b, f"{type(self).__name__}.evaluate")
