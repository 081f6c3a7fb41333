"""Support vector machines on scikit-learn's libsvm, with one Gram matrix for the whole search."""

import copy
import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC, SVR
from sklearn.utils import column_or_1d

from pathkern._data.parameters import is_auto, number
from pathkern._data.sequences import Sequences
from pathkern._data.statistics import spreads
from pathkern._data.types import Array
from pathkern.estimators import base
from pathkern.kernels import Kernel

_GRID = 10.0 ** np.arange(-1, 5)  # in units that suit the Gram matrix
_FOLDS = 5

Loss = Callable[[Array, Array], Array]


class _Fold:
    """The loss on one held-out part, for values of C from the largest down."""

    def __init__(
        self, svm: Any, gram: Array, y: Array, weights: Array, held_out: Array, loss: Loss
    ) -> None:
        self.svm, self.gram, self.y, self.weights = copy.copy(svm), gram, y, weights
        self.train, self.test = np.flatnonzero(~held_out), np.flatnonzero(held_out)
        self.sample_losses = loss
        self.svm.max_iter = max(20_000, 300 * len(self.train))
        self.last_loss, self.binding_C = np.inf, np.inf

    def loss(self, C: float, may_stall: bool) -> float:
        """inf where libsvm stalls."""
        if self.binding_C < 0.999 * C:  # no constraint binds, so the last solution stands
            return self.last_loss
        svm, train, test, weights = self.svm, self.train, self.test, self.weights
        svm.C = C
        svm.fit(self.gram[np.ix_(train, train)], self.y[train], sample_weight=weights[train])
        if svm.fit_status_ and not may_stall:
            return np.inf
        predicted = svm.predict(self.gram[np.ix_(test, train)])
        self.last_loss = float(weights[test] @ self.sample_losses(predicted, self.y[test]))
        self.binding_C = np.max(abs(svm.dual_coef_) / weights[train][svm.support_], initial=0)
        return self.last_loss


class _KernelSVM(base.KernelEstimator):
    C: float | str

    def _fit(
        self, kernel: Kernel, data: Sequences, y: Array, weights: Array, svm: Any, unit: float
    ) -> None:
        """`unit` is that of the targets."""
        C = None if is_auto(self.C) else number("C", self.C)
        kept = np.flatnonzero(weights)
        data, y, weights = data.take(kept), y[kept], weights[kept]
        kernel = kernel.fitted_on(data, self._workers)
        gram, self._axes = base.psd_gram(kernel, self._workers)
        if C is None:
            spread = np.trace(gram) / len(gram) - gram.mean()
            unit /= weights.mean() * (spread if spread > 1e-12 * abs(gram).max() else 1)
            C = self._search(svm, gram, y, weights, _GRID * unit)
        svm.set_params(C=C).fit(gram, y, sample_weight=weights)
        self.C_, self.support_ = C, kept[svm.support_]
        self.dual_coef_, self.intercept_ = svm.dual_coef_, svm.intercept_
        # Repairing a row takes all of it; otherwise only the support vectors matter.
        self._columns = svm.support_.astype(np.int64)
        if self._axes is None and len(self._columns):
            data, self._columns = data.take(self._columns), np.arange(len(self._columns))
        self._kernel, self._known, self._form = kernel.fitted_, data, kernel.input_form_
        self.kernel_ = kernel.showing(self._kernel, self._form, data)

    def _search(self, svm: Any, gram: Array, y: Array, weights: Array, grid: Array) -> float:
        """By cross-validation. Of equally good values, the largest wins."""
        places = np.empty(len(y), np.int64)
        order = np.random.default_rng(0).permutation(len(y))
        places[order[np.argsort(y[order], kind="stable")]] = np.arange(len(y)) % _FOLDS
        folds = [
            _Fold(svm, gram, y, weights, places == place, self._loss)
            for place in np.unique(places)
            if len(np.unique(y[places != place])) > 1
        ]
        best, least = grid[0], np.inf
        unchecked = config_context(skip_parameter_validation=True, assume_finite=True)
        with warnings.catch_warnings(), unchecked:
            warnings.simplefilter("ignore", ConvergenceWarning)
            for C in grid[::-1]:
                total = 0.0
                for fold in folds:
                    if total < least:  # otherwise this C has lost already
                        total += fold.loss(C, may_stall=grid[0] == C)
                if total < least:
                    best, least = C, total * (1 - 1e-9)
        return float(best)

    def _loss(self, predicted: Array, y: Array) -> Array:
        raise NotImplementedError

    def _apply(self, decide: Callable[[Array], Array], X: Any) -> Array:
        """`decide` gets the kernel's values against the support vectors."""

        def apply(data: Sequences) -> Array:
            rows = self._kernel.matrix(data, self._known, self._workers.quiet)
            return decide(base.repaired(rows, self._axes)[:, self._columns])

        return self._in_blocks(X, len(getattr(self, "_known", ())), apply)


class KernelSVC(ClassifierMixin, _KernelSVM):
    """A support vector classifier on any kernel, by name or as an object.

    `C="auto"` is chosen by 5-fold cross-validation on one Gram matrix, and kept in `C_`. With a PSD
    kernel, the fitted model holds and evaluates only the support vectors, whose indices are
    `support_`. For probabilities, use `KernelClassifier`.
    """

    def __init__(
        self,
        kernel: Any = "window_path",
        C: float | str = "auto",
        *,
        class_weight: Any = None,
        device: str | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.class_weight = class_weight
        self.device = device
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        kernel, data = self._start_fit(X)
        classes, codes = base.class_targets(y, len(data), self)
        weights = base.sample_weights(sample_weight, len(data))
        weights = base.with_class_weights(weights, self.class_weight, classes, codes)
        svm = SVC(kernel="precomputed", break_ties=True)
        self._fit(kernel, data, codes, weights, svm, 1.0)
        self.classes_, self.n_support_ = classes[svm.classes_], svm.n_support_
        return self

    def decision_function(self, X: Any) -> Array:
        """As scikit-learn's `SVC`: one score for two classes, or else one for each class."""
        return self._apply(self._scores, X)

    def predict(self, X: Any) -> Array:
        scores = self.decision_function(X)
        return self.classes_[scores.argmax(axis=1) if scores.ndim > 1 else (scores >= 0) * 1]

    def _scores(self, rows: Array) -> Array:
        """Each class's votes against the others, with the summed margins to break ties."""
        count = len(self.classes_)
        if count == 2:
            return rows @ self.dual_coef_[0] + self.intercept_[0]
        ends = np.cumsum(self.n_support_)
        members = [slice(end - size, end) for end, size in zip(ends, self.n_support_, strict=True)]
        votes, margins = np.zeros((2, len(rows), count))
        intercepts = np.split(self.intercept_, np.cumsum(np.arange(count - 1, 1, -1)))
        for i, intercept in enumerate(intercepts):  # class i against each later class
            margin = rows[:, members[i]] @ self.dual_coef_[i:, members[i]].T + intercept
            later = rows[:, ends[i] :] * self.dual_coef_[i, ends[i] :]
            sums = np.column_stack([np.zeros(len(rows)), later.cumsum(axis=1)])
            margin += np.diff(sums[:, ends[i:] - ends[i]], axis=1)
            votes[:, i] += (margin >= 0).sum(axis=1)
            votes[:, i + 1 :] += margin < 0
            margins[:, i] += margin.sum(axis=1)
            margins[:, i + 1 :] -= margin
        return votes + margins / (3 * (np.abs(margins) + 1))  # under a third of a vote

    def _loss(self, predicted: Array, y: Array) -> Array:
        return predicted != y


class KernelSVR(RegressorMixin, _KernelSVM):
    """Support vector regression, otherwise like `KernelSVC`.

    `epsilon="auto"` is a tenth of the target's standard deviation.
    """

    def __init__(
        self,
        kernel: Any = "window_path",
        C: float | str = "auto",
        *,
        epsilon: float | str = "auto",
        device: str | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.epsilon = epsilon
        self.device = device
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        kernel, data = self._start_fit(X)
        y = column_or_1d(base.real_targets(y, len(data), self), warn=True)
        weights = base.sample_weights(sample_weight, len(data))
        unit = float(spreads(y[weights > 0, None])[0])
        self.epsilon_ = unit / 10 if is_auto(self.epsilon) else number("epsilon", self.epsilon, 0)
        svm = SVR(kernel="precomputed", epsilon=self.epsilon_, tol=1e-3 * unit)
        self._fit(kernel, data, y, weights, svm, unit)
        return self

    def predict(self, X: Any) -> Array:
        return self._apply(lambda rows: rows @ self.dual_coef_[0] + self.intercept_[0], X)

    def _loss(self, predicted: Array, y: Array) -> Array:
        return (predicted - y) ** 2
