"""Kernel ridge classification and regression, tuned by exact leave-one-out."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score

from pathkern._data.layout import Layout
from pathkern._data.parameters import is_auto, number, whole
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices
from pathkern._features.sparse import is_sparse
from pathkern._schedule.memory import fits_in_memory
from pathkern._schedule.tiles import Workers
from pathkern.estimators import base, predictors
from pathkern.estimators.auto.blend import auto_model
from pathkern.estimators.features import feature_map
from pathkern.estimators.predictors import DualTerm, Model, primal_model, single_model
from pathkern.estimators.samples import (
    Rows,
    Samples,
    ignored_rows,
    merged,
    without_fill_targets,
    without_wild,
)
from pathkern.estimators.solvers import dual, primal
from pathkern.estimators.solvers.problem import Problem
from pathkern.estimators.uncertainty import ErrorQuantiles, sharpness
from pathkern.kernels import Kernel
from pathkern.kernels.by_case import ScoredByCase
from pathkern.kernels.input_form import InputForm
from pathkern.kernels.symbols.molecules import in_one_spelling

_LEAST_PRIMAL = 1000  # for fewer sequences, the dual is quick whatever the features


class _Fit(NamedTuple):
    """How a fit turned out on the samples that it left out."""

    problem: Problem
    left_out: Array
    rows: Indices
    """Those of X that have a left-out prediction."""
    samples: Indices
    """Their places in the problem."""


class _KernelRidge(base.TunedEstimator):
    penalty: float | str
    n_components: int | None

    def _fit(self, kernel: Kernel, data: Sequences, targets: Array, given: Rows) -> _Fit:
        penalty = None if is_auto(self.penalty) else number("penalty", self.penalty)
        size = None if self.n_components is None else whole("n_components", self.n_components, 1)
        workers = self._workers
        if np.count_nonzero(given.weights) < 2:
            raise ValueError("X has 1 sample with any weight, and leave-one-out needs at least 2")
        if is_auto(self.kernel):  # so that masking changes neither the order nor what is a repeat
            data = in_one_spelling(data)
        samples = merged(data, targets, given)
        if not is_auto(self.kernel):
            kernel = kernel.fitted_on(samples.data, workers)
            samples = without_wild(samples, kernel.fitted_, workers)
        grouped = 1 < len(np.unique(samples.groups)) < len(samples.groups)
        problem = Problem(
            samples.targets,
            samples.weights,
            samples.groups if grouped else None,
            penalty,
            categorical=isinstance(self, ClassifierMixin),
        )
        if is_auto(self.kernel):
            model = auto_model(samples.data, problem, size, workers)
            form = InputForm("sequences", Layout.of(samples.data), samples.data.alphabet)
            if form.symbols and model.kernel:  # which knows whether case matters
                form = model.kernel.input_form_
            model = model._replace(kernel=model.kernel and _in_order_of_x(model.kernel, samples))
        else:
            model = _one_kernel_model(str(self.kernel), kernel, samples, problem, size, workers)
            form = kernel.input_form_

        self.__dict__.pop("kernel_", None)
        if model.kernel is not None:
            self.kernel_ = model.kernel
        self._terms, self._intercept, self.choices_ = model.terms, model.intercept, model.choices
        self.penalty_, self.ignored_ = self.choices_[0]["penalty"], ignored_rows(samples, given)
        self._form = form
        places = samples.of_rows
        rows = np.flatnonzero((places >= 0) & ~np.isnan(model.left_out[places, 0]))
        return _Fit(problem, model.left_out, rows, places[rows])

    def _scores(self, X: Any) -> Array:
        workers = self._workers.quiet

        def scores(data: Sequences) -> Array:
            start = np.tile(self._intercept, (len(data), 1))
            return sum((term(data, workers) for term in self._terms), start)

        width = max((term.width for term in getattr(self, "_terms", ())), default=1)
        return self._in_blocks(X, width, scores)


def _in_order_of_x(kernel: Kernel, samples: Samples) -> Kernel:
    """The kernel, with the samples in the order that the user knows. What it has learnt stays."""
    shown = kernel.without_data()
    shown.X_fit_ = samples.data.take(np.argsort(samples.first_rows))
    return shown


def _one_kernel_model(
    name: str,
    kernel: Kernel,
    samples: Samples,
    problem: Problem,
    size: int | None,
    workers: Workers,
) -> Model:
    fitted, data, width = kernel.fitted_, samples.data, problem.targets.shape[1]
    kernel.X_fit_, features = data, None  # any wild sequences are gone
    if size is not None:
        features, exact, _ = feature_map(fitted, data, size, workers)
        name += "" if exact else " by Nyström's approximation"
    elif len(data) >= _LEAST_PRIMAL and (features := fitted.features(data)):
        if is_sparse(features) and min(len(data), features.size) > predictors.MOST_SPARSE_IN_DUAL:
            model = predictors.sparse_model(name, fitted, features, data, problem, workers)
            return model._replace(kernel=_in_order_of_x(kernel, samples))
        cheaper = features.size < len(data)
        if not (cheaper and fits_in_memory(primal.peak_bytes(features.size, width))):
            features = None

    shown, peak = _in_order_of_x(kernel, samples), dual.peak_bytes(problem)
    if features is not None:
        model = primal_model(name, features, data, problem, workers, exact=True)
    elif features := predictors.held_features(fitted, data, workers):
        base.require_gram_memory(len(data), peak + 8 * len(data) * features.size)
        model = predictors.table_model(name, features, data, problem, workers)
    else:
        gram, axes = base.psd_gram(kernel, workers, peak)
        solution = dual.solve_dual(gram, problem, workers=workers)
        coefficients = base.repaired(solution.coefficients.T, axes).T
        term = DualTerm(fitted, shown.X_fit_, coefficients[np.argsort(samples.first_rows)])
        final = predictors.cheapest_form(term, workers) if fitted.has_complete_features else term
        model = single_model(name, final, solution, "dual")
    return model._replace(kernel=shown)


class KernelClassifier(ScoredByCase, ClassifierMixin, _KernelRidge):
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
        otherwise Nyström's approximation. "auto" takes about this many, in whole kernels.
    device : None, "cpu" or "cuda"
        Where kernel matrices are computed, here and in the other estimators. None leaves that to
        the kernel.

    Attributes
    ----------
    choices_ : list of dictionaries
        Each kernel tried, with its `weight` in the blend, `penalty`, `loo_error` and `solver`.
        With "auto", the last may be one that scales features by the labels, so has no `loo_error`.
    penalty_ : the penalty of the first of those
    loo_score_ : the accuracy on each sequence, or each group, when it is left out
    ignored_ : the rows of X that were too wild to learn from with this kernel; usually none
    kernel_ : the fitted kernel; with "auto", the sum of kernels, weighted as the blend weighs them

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

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """`groups` names each sequence's subject or recording: those are left out whole."""
        kernel, data = self._start_fit(X)
        given = base.checked_rows(X, y, sample_weight, groups, len(data))
        classes, codes, given = base.weighted_classes(y, given, self.class_weight, self)
        targets = np.equal.outer(codes, np.arange(len(classes))).astype(float)
        fit = self._fit(kernel, data, targets, given)
        right = fit.left_out.argmax(axis=1)[fit.samples] == codes[fit.rows]
        self.classes_, self._sharpness = classes, sharpness(fit.left_out, fit.problem)
        self.loo_score_ = float(np.average(right, weights=given.weights[fit.rows]))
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


class KernelRegressor(ScoredByCase, RegressorMixin, _KernelRidge):
    """Kernel ridge regression on one target or several. It tunes itself like `KernelClassifier`.

    The parameters and attributes are the same; `loo_score_` is the leave-one-out R².
    """

    _mixing: Array | None = None
    """If there are more targets than samples, it makes them from their principal components."""
    _errors: ErrorQuantiles | None = None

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

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """`groups` names each sequence's subject or recording: those are left out whole."""
        kernel, data = self._start_fit(X)
        given = base.checked_rows(X, y, sample_weight, groups, len(data))
        y = base.real_targets(y, len(data), self)
        given = without_fill_targets(y, given)
        # Standardised, so that no target's units outvote another.
        targets, mean, deviation = base.standardised(y.reshape(len(y), -1), given.weights)
        mixing, components = None, targets
        if targets.shape[1] > len(targets):  # a rotation changes no squared error, so is exact
            axes, triangle = np.linalg.qr(targets.T)
            mixing, components = np.ascontiguousarray(axes.T), triangle.T
        fit = self._fit(kernel, data, components, given)
        self._mixing, self._mean, self._deviation = mixing, mean, deviation
        self._shape = y.shape[1:]

        actual, left_out = targets[fit.rows], self._mixed(fit.left_out[fit.samples])
        weights, groups = given.weights[fit.rows], fit.problem.group_codes[fit.samples]
        self.loo_score_ = float(r2_score(actual, left_out, sample_weight=weights))
        errors = np.abs(actual - left_out) * deviation
        self._errors = ErrorQuantiles.of(errors, weights, fit.samples, groups)
        return self

    def _mixed(self, scores: Array) -> Array:
        return scores if self._mixing is None else scores @ self._mixing

    def predict(self, X: Any) -> Array:
        scores = self._mixed(self._scores(X))
        return (scores * self._deviation + self._mean).reshape(-1, *self._shape)

    def predict_interval(self, X: Any, coverage: float = 0.9) -> tuple[Array, Array]:
        """prediction ± a quantile of the absolute left-out errors, as `(low, high)`.

        Each target lies within its bounds for about `coverage` of new sequences that are like the
        training ones. After a fit with `groups`, that holds for sequences from new groups.

        >>> X, y = [[k, k % 3] for k in range(20)], [k + k % 2 for k in range(20)]
        >>> low, high = KernelRegressor("linear").fit(X, y).predict_interval([[30, 0]])
        >>> bool(29 < low[0] < 30 and 31 < high[0] < 32)
        True
        """
        if not 0 < number("coverage", coverage) < 1:
            raise ValueError(f"coverage must lie between 0 and 1, such as 0.9, not {coverage!r}")
        predictions = self.predict(X)
        if self._errors is None:
            raise ValueError(
                "This model is from pathkern 0.1.0, which kept no errors: fit it again"
            )
        widths = self._errors.half_widths(coverage).reshape(self._shape)
        return predictions - widths, predictions + widths

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
