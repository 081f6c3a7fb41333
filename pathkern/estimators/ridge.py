"""Kernel ridge classification and regression, tuned by exact leave-one-out."""

from typing import Any, Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score

from pathkern._data.layout import Layout
from pathkern._data.parameters import is_auto, number, whole
from pathkern._data.sequences import Sequences
from pathkern._data.statistics import moments
from pathkern._data.types import Array
from pathkern._schedule.memory import total_memory
from pathkern._schedule.tiles import Workers
from pathkern.estimators import base
from pathkern.estimators.auto.blend import auto_model
from pathkern.estimators.features import feature_map
from pathkern.estimators.predictors import DualTerm, Model, primal_model, single_model
from pathkern.estimators.solvers.dual import solve_dual
from pathkern.estimators.solvers.problem import Problem
from pathkern.kernels import Kernel
from pathkern.kernels.input_form import InputForm

_LEAST_PRIMAL = 1000  # for fewer sequences, the dual is quick whatever the features


class _KernelRidge(base.KernelEstimator):
    penalty: float | str
    n_components: int | None

    def _fit(self, kernel: Kernel, data: Sequences, targets: Array, weights: Array) -> Array:
        """Returns the leave-one-out predictions for the samples that have weight."""
        penalty = None if is_auto(self.penalty) else number("penalty", self.penalty)
        size = None if self.n_components is None else whole("n_components", self.n_components, 1)
        if not weights.all():
            kept = np.flatnonzero(weights)
            data, targets, weights = data.take(kept), targets[kept], weights[kept]
        if len(data) < 2:
            raise ValueError("X has 1 sample with any weight, and leave-one-out needs at least 2")
        problem, workers = Problem(targets, weights, penalty=penalty), self._workers
        self.__dict__.pop("kernel_", None)
        if is_auto(self.kernel):
            model = auto_model(data, problem, size, workers)
            form = InputForm("sequences", Layout.of(data), data.alphabet)
            if model.kernel is not None:
                self.kernel_ = model.kernel
        else:
            self.kernel_ = kernel.fitted_on(data, workers)
            model = _one_kernel_model(str(self.kernel), self.kernel_, problem, size, workers)
            form = self.kernel_.input_form_
        self._terms, self._intercept, self.choices_ = model.terms, model.intercept, model.choices
        self.penalty_, self._form = self.choices_[0]["penalty"], form
        return model.left_out

    def _scores(self, X: Any) -> Array:
        workers = self._workers.quiet

        def scores(data: Sequences) -> Array:
            start = np.tile(self._intercept, (len(data), 1))
            return sum((term(data, workers) for term in self._terms), start)

        width = max((term.width for term in getattr(self, "_terms", ())), default=1)
        return self._in_blocks(X, width, scores)


def _one_kernel_model(
    name: str, kernel: Kernel, problem: Problem, size: int | None, workers: Workers
) -> Model:
    fitted, data, features = kernel.fitted_, kernel.X_fit_, None
    if size is not None:
        features, exact = feature_map(fitted, data, size, workers)
        name += "" if exact else " by Nyström's approximation"
    elif len(data) >= _LEAST_PRIMAL:
        features = fitted.features(data)
        if features and (features.size >= len(data) or 40 * features.size**2 > total_memory()):
            features = None
    if features is not None:
        return primal_model(name, features, data, problem, workers)
    gram, axes = base.psd_gram(kernel, workers)
    solution = solve_dual(gram, problem, workers=workers)
    term = DualTerm(fitted, data, base.repaired(solution.coefficients.T, axes).T)
    if fitted.has_complete_features and (features := fitted.features(data)):
        return single_model(name, term.in_primal(features, workers.quiet), solution, "dual")
    return single_model(name, term, solution, "dual")


class KernelClassifier(ClassifierMixin, _KernelRidge):
    """Kernel ridge on one indicator for each class. It tunes itself on the training data alone.

    Parameters
    ----------
    kernel : "auto", a registered name or a kernel
        "auto" treats rows as sequences, tries several kernels, and blends them by their
        leave-one-out error. Any other kernel is used as it is.
    penalty : "auto" or a positive number
        "auto" takes the one with the least leave-one-out error.
    class_weight : None, "balanced" or a dictionary
    n_components : None or a whole number
        Solve with this many features and no Gram matrix: fewer if the kernel's exact ones are, and
        otherwise Nyström's approximation. "auto" takes about this many, and at least 1,440.
    device : None, "cpu" or "cuda"
        Where kernel matrices are computed, here and in the other estimators. None leaves that to
        the kernel.

    Attributes
    ----------
    choices_ : list of dictionaries
        Each kernel tried, with its `weight` in the blend, `penalty`, `loo_error` and `solver`.
    penalty_ : the penalty of the first of those
    loo_score_ : the leave-one-out accuracy
    kernel_ : the fitted kernel, unless it was "auto"

    >>> X, y = [[0, 1], [0, 1, 1], [5, 4, 5, 4], [5, 5]], ["low", "low", "high", "high"]
    >>> KernelClassifier().fit(X, y).predict([[4, 5, 5]]).tolist()
    ['high']
    """

    def __init__(
        self,
        kernel: Any = "auto",
        *,
        penalty: float | str = "auto",
        class_weight: Any = None,
        n_components: int | None = None,
        device: str | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.kernel = kernel
        self.penalty = penalty
        self.class_weight = class_weight
        self.n_components = n_components
        self.device = device
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        kernel, data = self._start_fit(X)
        classes, codes = base.class_targets(y, len(data), self)
        weights = base.sample_weights(sample_weight, len(data))
        weights = base.with_class_weights(weights, self.class_weight, classes, codes)
        targets = np.equal.outer(codes, np.arange(len(classes))).astype(float)
        left_out = self._fit(kernel, data, targets, weights)
        codes, targets, weights = codes[weights > 0], targets[weights > 0], weights[weights > 0]
        self.classes_ = classes
        self.loo_score_ = float(np.average(left_out.argmax(axis=1) == codes, weights=weights))
        self._sharpness = _calibrate(left_out, targets, weights)
        return self

    def decision_function(self, X: Any) -> Array:
        """A score for each class; with two classes, one score, positive for the second."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> Array:
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> Array:
        """The softmax of the scores, at the temperature that suits the leave-one-out scores."""
        scores = self._scores(X)
        return softmax(self._sharpness * scores, axis=1)


def _calibrate(scores: Array, targets: Array, weights: Array) -> float:
    # As in Platt's scaling, the targets stop short of certainty by one sample's worth.
    smoothed = (targets * len(targets) + 1 / targets.shape[1]) / (len(targets) + 1)
    smoothed *= weights[:, None]

    def loss(log_sharpness: float) -> float:
        return -(smoothed * log_softmax(np.exp(log_sharpness) * scores, axis=1)).sum()

    return float(np.exp(minimize_scalar(loss, bounds=(-2, 7), options={"xatol": 1e-4}).x))


class KernelRegressor(RegressorMixin, _KernelRidge):
    """Kernel ridge regression on one target or several. It tunes itself like `KernelClassifier`.

    The parameters and attributes are the same; `loo_score_` is the leave-one-out R².
    """

    def __init__(
        self,
        kernel: Any = "auto",
        *,
        penalty: float | str = "auto",
        n_components: int | None = None,
        device: str | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.kernel = kernel
        self.penalty = penalty
        self.n_components = n_components
        self.device = device
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        kernel, data = self._start_fit(X)
        y = base.real_targets(y, len(data), self)
        weights = base.sample_weights(sample_weight, len(data))
        columns = y.reshape(len(y), -1)
        mean, deviation = moments(columns[weights > 0])  # so that no target's units outvote another
        deviation = np.where(deviation > 0, deviation, 1)
        targets = (columns - mean) / deviation
        left_out = self._fit(kernel, data, targets, weights)
        self._mean, self._deviation, self._shape = mean, deviation, y.shape[1:]
        kept = weights > 0
        self.loo_score_ = float(r2_score(targets[kept], left_out, sample_weight=weights[kept]))
        return self

    def predict(self, X: Any) -> Array:
        return (self._scores(X) * self._deviation + self._mean).reshape(-1, *self._shape)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
