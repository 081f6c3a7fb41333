"""scikit-learn's libsvm on one Gram matrix, with C chosen by cross-validation over whole groups.

libsvm holds the kernel in float32, where an offset leaves few digits and large values overflow.
Its coefficients sum to zero, so centring and scaling the matrix first changes nothing else.
"""

import copy
import warnings
from typing import NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC, SVR

from pathkern._data.types import Array, Indices
from pathkern.estimators.solvers.linalg import interruptible

_GRID = 10.0 ** np.arange(-1, 5)  # for a centred matrix with a mean diagonal of 1
_FOLDS = 5
_MOST_ITERATIONS = 10_000_000  # libsvm's own limit, which scikit-learn lifts
_QUICK_WORK = 1e8  # iterations times samples that take under a second, so need no thread
_CACHE_BYTES = 200 << 20


class Machine(NamedTuple):
    """As scikit-learn's attributes, for the matrix `gram - column_means`."""

    support: Indices
    dual_coef: Array
    intercept: Array
    column_means: Array
    C: float


def peak_bytes(samples: int) -> int:
    """The matrix, a fold's parts of it, and libsvm's cache."""
    return 16 * samples**2 + min(_CACHE_BYTES, 4 * samples**2)


def solve_svm(
    svm: SVC | SVR, gram: Array, y: Array, weights: Array, groups: Indices, C: float | None
) -> Machine:
    """The matrix is overwritten. `y` holds the classes' numbers, or standardised targets."""
    shares, size = weights / weights.sum(), np.abs(gram.diagonal()).max()
    means = gram @ shares
    gram -= means
    gram -= (means - means @ shares)[:, None]
    spread = float(shares @ gram.diagonal())
    if spread > 1e-14 * size:
        gram /= spread
    else:  # what is left is rounding
        gram[:], spread = 0, 1.0
    unit = spread * weights.mean()
    weights = weights / weights.mean()
    C = _search(svm, gram, y, weights, groups) / unit if C is None else C
    _fit(svm, gram, y, weights, C * unit, _MOST_ITERATIONS)
    return Machine(svm.support_.astype(np.int64), svm.dual_coef_ / spread, svm.intercept_, means, C)


def _fit(svm: SVC | SVR, gram: Array, y: Array, weights: Array, C: float, iterations: int) -> None:
    def fit() -> None:
        with config_context(skip_parameter_validation=True, assume_finite=True):
            svm.fit(gram, y, sample_weight=weights)

    svm.C, svm.max_iter = C, iterations
    return fit() if iterations * len(y) <= _QUICK_WORK else interruptible(fit)


class _Fold:
    """The loss on one held-out part, for values of C from the largest down."""

    def __init__(
        self, svm: SVC | SVR, gram: Array, y: Array, weights: Array, held_out: Array
    ) -> None:
        self.svm, self.gram, self.y, self.weights = copy.copy(svm), gram, y, weights
        self.train, self.test = np.flatnonzero(~held_out), np.flatnonzero(held_out)
        self.last_loss, self.binding_C = np.inf, np.inf

    def loss(self, C: float, may_stall: bool) -> float:
        """inf where libsvm stalls."""
        if self.binding_C < 0.999 * C:  # no constraint binds, so the last solution stands
            return self.last_loss
        svm, train, test, weights = self.svm, self.train, self.test, self.weights
        iterations = max(20_000, 300 * len(train))
        _fit(svm, self.gram[np.ix_(train, train)], self.y[train], weights[train], C, iterations)
        if svm.fit_status_ and not may_stall:
            return np.inf
        rows, y = self.gram[np.ix_(test, train)], self.y[test]
        with config_context(assume_finite=True):
            predicted = svm.predict(rows)
        losses = predicted != y if isinstance(svm, SVC) else (predicted - y) ** 2
        self.last_loss = float(weights[test] @ losses)
        self.binding_C = np.max(abs(svm.dual_coef_) / weights[train][svm.support_], initial=0)
        return self.last_loss


def _search(svm: SVC | SVR, gram: Array, y: Array, weights: Array, groups: Indices) -> float:
    """Of equally good values, the largest wins."""
    places = _folds_of(y, groups)
    folds = [
        _Fold(svm, gram, y, weights, places == place)
        for place in np.unique(places)
        if len(np.unique(y[places != place])) > 1
    ]
    best, least = _GRID[0], np.inf
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        for C in _GRID[::-1]:
            total = 0.0
            for fold in folds:
                if total < least:  # otherwise this C has lost already
                    total += fold.loss(C, may_stall=_GRID[0] == C)
            if total < least:
                best, least = C, total * (1 - 1e-9)
    return float(best)


def _folds_of(y: Array, groups: Indices) -> Indices:
    """Groups are dealt out in the order of their mean targets, so that the folds are alike."""
    codes = np.unique(groups, return_inverse=True)[1]
    means = np.bincount(codes, y) / np.bincount(codes)
    order = np.random.default_rng(0).permutation(len(means))
    places = np.empty(len(means), np.int64)
    places[order[np.argsort(means[order], kind="stable")]] = np.arange(len(means)) % _FOLDS
    return places[codes]
