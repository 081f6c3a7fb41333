"""Support vector machines on scikit-learn's libsvm, with one Gram matrix for the whole search."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.svm import SVC, SVR
from sklearn.utils import column_or_1d
from sklearn.utils.validation import check_is_fitted

from pathkern._data.parameters import is_auto, number
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern.estimators import base, predictors
from pathkern.estimators.predictors import DualTerm, PrimalTerm
from pathkern.estimators.samples import (
    Rows,
    ignored_rows,
    merged,
    without_fill_targets,
    without_wild,
)
from pathkern.estimators.solvers import libsvm
from pathkern.kernels import Kernel
from pathkern.kernels.by_case import ScoredByCase


class _KernelSVM(base.TunedEstimator):
    C: float | str
    dual_coef_: Array
    _term: PrimalTerm | DualTerm
    """The margins, less `intercept_`. If there are more of them than support vectors, it gives the
    kernel's values against those instead."""

    def _fit(
        self,
        kernel: Kernel,
        data: Sequences,
        y: Array,
        given: Rows,
        svm: SVC | SVR,
        centre: float = 0.0,
        unit: float = 1.0,
    ) -> None:
        """`y` holds the classes' numbers, or else the targets less `centre` and over `unit`."""
        C = None if is_auto(self.C) else number("C", self.C) / unit
        workers, classifies = self._workers, isinstance(svm, SVC)
        targets = np.equal.outer(y, np.unique(y)).astype(float) if classifies else y[:, None]
        samples = merged(data, targets, given, keep_targets=True)
        kernel = kernel.fitted_on(samples.data, workers)
        fitted, form = kernel.fitted_, kernel.input_form_
        samples = without_wild(samples, fitted, workers)
        kernel.X_fit_ = data = samples.data
        y = y[samples.first_rows]

        peak, table, axes = libsvm.peak_bytes(len(data)), None, None
        if features := predictors.held_features(fitted, data, workers):
            base.require_gram_memory(len(data), peak + 8 * len(data) * features.size)
            table = predictors.CentredFeatures(features, data, workers)
            gram = table.gram()
        else:
            gram, axes = base.psd_gram(kernel, workers, peak)
        machine = libsvm.solve_svm(svm, gram, y, samples.weights, samples.groups, C)

        # As in scikit-learn, the support vectors come class by class, in the order of X.
        order = np.lexsort((samples.first_rows[machine.support], y[machine.support] * classifies))
        support, self.dual_coef_ = machine.support[order], machine.dual_coef[:, order] * unit
        self.C_, self.support_ = float(machine.C * unit), samples.first_rows[support]
        self.ignored_ = ignored_rows(samples, given)
        if classifies:
            self.n_support_ = svm.n_support_
        pairs = self._pairs()
        self.intercept_ = centre + unit * machine.intercept - machine.column_means[support] @ pairs
        coefficients = pairs.toarray() if self._gives_margins else np.eye(len(support))

        known = data.take(support) if axes is None and len(support) else data
        if table is not None:
            self._term, offset = table.term(coefficients, support)
            self.intercept_ += offset if self._gives_margins else offset @ pairs
        else:
            if known is data:  # clipping negative eigenvalues needs every training sequence
                spread = np.zeros((len(data), coefficients.shape[1]))
                spread[support] = coefficients
                coefficients = base.repaired(spread.T, axes).T
            self._term = predictors.cheapest_form(DualTerm(fitted, known, coefficients), workers)
        kernel.X_fit_ = known
        self.kernel_, self._form = kernel, form

    @property
    def _gives_margins(self) -> bool:
        others, vectors = self.dual_coef_.shape
        return others * (others + 1) // 2 <= max(vectors, 1)

    def _pairs(self) -> csr_array:
        """`dual_coef_` as (support vectors, pairs of classes), with the pairs in libsvm's order."""
        others, vectors = self.dual_coef_.shape
        if others == 1:
            return csr_array(self.dual_coef_.T)
        # Each support vector has a coefficient for its class against every other, in order.
        classes = np.repeat(np.arange(others + 1), self.n_support_)[:, None]
        opposed = np.arange(others) + (np.arange(others) >= classes)
        low, high = np.minimum(classes, opposed), np.maximum(classes, opposed)
        columns = low * (2 * others + 1 - low) // 2 + high - low - 1
        entries = self.dual_coef_.T.ravel(), columns.ravel(), np.arange(vectors + 1) * others
        return csr_array(entries, (vectors, others * (others + 1) // 2))

    def _from_margins(self, decide: Callable[[Array], Array], X: Any) -> Array:
        check_is_fitted(self)
        pairs = None if self._gives_margins else self._pairs()

        def apply(data: Sequences) -> Array:
            values = self._term(data, self._workers.quiet)
            return decide((values if pairs is None else values @ pairs) + self.intercept_)

        return self._in_blocks(X, max(self._term.width, len(self.intercept_)), apply)


class KernelSVC(ScoredByCase, ClassifierMixin, _KernelSVM):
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

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """`groups` names each sequence's subject or recording: no fold splits one."""
        kernel, data = self._start_fit(X)
        given = base.checked_rows(X, y, sample_weight, groups, len(data))
        classes, codes, given = base.weighted_classes(y, given, self.class_weight, self)
        svm = SVC(kernel="precomputed", break_ties=True)
        self._fit(kernel, data, codes, given, svm)
        self.classes_ = classes[svm.classes_]
        return self

    def decision_function(self, X: Any) -> Array:
        """As scikit-learn's `SVC`: one score for two classes, or else one for each class."""
        return self._from_margins(self._scores, X)

    def predict(self, X: Any) -> Array:
        scores = self.decision_function(X)
        return self.classes_[scores.argmax(axis=1) if scores.ndim > 1 else (scores >= 0) * 1]

    def _scores(self, margins: Array) -> Array:
        """Each class's votes against the others, with the summed margins to break ties."""
        count = len(self.classes_)
        if count == 2:
            return margins[:, 0]
        votes, sums = np.zeros((2, len(margins), count))
        for i, margin in enumerate(np.split(margins, np.arange(count - 1, 1, -1).cumsum(), axis=1)):
            votes[:, i] += (margin >= 0).sum(axis=1)  # class i against each later class
            votes[:, i + 1 :] += margin < 0
            sums[:, i] += margin.sum(axis=1)
            sums[:, i + 1 :] -= margin
        return votes + sums / (3 * (np.abs(sums) + 1))  # under a third of a vote


class KernelSVR(ScoredByCase, RegressorMixin, _KernelSVM):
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

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """`groups` names each sequence's subject or recording: no fold splits one."""
        kernel, data = self._start_fit(X)
        given = base.checked_rows(X, y, sample_weight, groups, len(data))
        y = column_or_1d(base.real_targets(y, len(data), self), warn=True)
        given = without_fill_targets(y, given)
        targets, (centre,), (unit,) = base.standardised(y[:, None], given.weights)
        epsilon = unit / 10 if is_auto(self.epsilon) else number("epsilon", self.epsilon, 0)
        svm = SVR(kernel="precomputed", epsilon=epsilon / unit)
        self._fit(kernel, data, targets[:, 0], given, svm, centre, unit)
        self.epsilon_ = float(epsilon)
        return self

    def predict(self, X: Any) -> Array:
        return self._from_margins(np.ravel, X)
