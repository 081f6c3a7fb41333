"""A model, taken apart into the pathkern estimator in it and what comes before and after."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from pathkern import preprocessing
from pathkern._data.inputs import as_sequences
from pathkern._data.layout import Layout
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._schedule.tiles import Workers
from pathkern.estimators import NeighborsSearch, TimeSeriesKMeans
from pathkern.estimators.base import KernelEstimator
from pathkern.kernels import Kernel
from pathkern.metrics._distances import Distance

_OURS = (Kernel, KernelEstimator, NeighborsSearch, TimeSeriesKMeans)


@dataclass
class Subject:
    stepwise: Pipeline | None
    """The first steps, as far as they keep each value at its time and in its channel."""
    foreign: Pipeline | None
    """Any other steps before the core. Altered sequences must pass through these."""
    core: Any
    """The first of our kernels or estimators."""
    predictor: Any
    """The core and what follows it."""

    @classmethod
    def of(cls, model: Any) -> "Subject":
        steps = _steps_of(model)
        core = next((i for i, step in enumerate(steps) if isinstance(step, _OURS)), None)
        if core is None:
            raise TypeError(
                "model must be a pathkern estimator, or a pipeline that holds one of those or a "
                f"kernel, not {type(model).__name__}"
            )
        check_is_fitted(steps[core])
        if (
            isinstance(kernel := getattr(steps[core], "kernel", None), str)
            and kernel == "precomputed"
        ):
            raise ValueError(
                "A model with kernel='precomputed' never sees a sequence. Explain a pipeline of "
                "the kernel and the model"
            )
        cut = next(i for i, step in enumerate(steps) if i == core or not _is_stepwise(step))
        predictor = _chained(steps[core:]) if steps[core + 1 :] else steps[core]
        return cls(_chained(steps[:cut]), _chained(steps[cut:core]), steps[core], predictor)

    @property
    def final(self) -> Any:
        return self.predictor[-1] if isinstance(self.predictor, Pipeline) else self.predictor

    @property
    def known(self) -> Sequences | None:
        """The sequences that the model holds, if they are of the kind that is being altered."""
        if self.foreign is not None:
            return None
        if isinstance(self.core, NeighborsSearch):
            return self.core._known
        if isinstance(self.core, TimeSeriesKMeans):
            return Sequences.from_array(np.ascontiguousarray(self.core.cluster_centers_))
        return getattr(self._kernel, "X_fit_", None)

    def prepared(self, X: Any) -> Any:
        return X if self.stepwise is None else self.stepwise.transform(X)

    def packed(self, prepared: Any, name: str) -> Sequences:
        """As the sequences are while they are altered."""
        return as_sequences(prepared, name) if self.foreign else self._for_core(prepared, name)

    def fed(self, data: Sequences) -> Sequences:
        """Packed sequences, as the core takes them."""
        if self.foreign is None:
            return data
        unpacked = data.unpacked() if data.alphabet is None else [list(s) for s in data]
        return self._for_core(self.foreign.transform(unpacked), "X")

    def distances(self, one: Sequences, others: Sequences) -> Array:
        one, others = self.fed(one), self.fed(others)
        if isinstance(self.core, NeighborsSearch | TimeSeriesKMeans):
            return self.metric.matrix(one, others, n_jobs=self.core.n_jobs)[0].clip(0)
        if self._kernel is None:  # an "auto" model of version 0.1.0
            raise ValueError("among needs the model's kernel_, which this one lacks: fit it again")
        kernel, workers = self._kernel.fitted_, Workers.of(self.core.n_jobs)
        squares = kernel.diagonal(one, workers) + kernel.diagonal(others, workers)
        return np.sqrt((squares - 2 * kernel.matrix(one, others, workers)[0]).clip(0))

    @property
    def metric(self) -> Distance:
        return Distance.of(self.core.metric, self.core.metric_params)

    @property
    def _kernel(self) -> Any:
        return self.core if isinstance(self.core, Kernel) else getattr(self.core, "kernel_", None)

    def _for_core(self, X: Any, name: str) -> Sequences:
        if isinstance(self.core, NeighborsSearch):
            return as_sequences(X, name, like=Layout.of(self.core._known))
        if isinstance(self.core, TimeSeriesKMeans):
            return as_sequences(X, name, like=self.core._layout)
        return self.core._form.packed(X, name, self.core)


def _steps_of(model: Any) -> list[Any]:
    if isinstance(model, Pipeline):
        steps = (step for _, step in model.steps if not isinstance(step, str | None))
        return [part for step in steps for part in _steps_of(step)]
    return _steps_of(model.best_estimator_) if hasattr(model, "best_estimator_") else [model]


def _chained(steps: list[Any]) -> Pipeline | None:
    return Pipeline([(str(i), step) for i, step in enumerate(steps)]) if steps else None


def _is_stepwise(step: Any) -> bool:
    return isinstance(step, OneToOneFeatureMixin) or type(step).__module__ == preprocessing.__name__
