"""Weights for several solutions of one problem, from their left-out predictions."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from pathkern._data.types import Array
from pathkern.estimators.solvers.problem import Problem

_CAUTION = 8.0
"""In samples. The share of each solution's own error that is added to the diagonal is this over
the number of samples, so the fewer there are, the more evenly the weights are spread."""
_LEAST_WEIGHT = 0.02  # a smaller one changes few predictions, and still costs its time
_CHANCE_GAIN = 20.0
"""In samples' worth of squared error. On targets of pure noise, choosing among a dozen solutions
and their penalties gains up to about this much over the first."""


def stack_weights(problem: Problem, left_outs: Sequence[Array]) -> Array:
    """The weights, at least 0 and adding up to 1, whose blend has the least left-out error.

    Where no sample can be predicted once left out, the first solution takes all the weight.
    """
    unknown = sum(0 * left_out for left_out in left_outs)  # NaN where any solution has none
    residuals = np.array([problem.residuals(left_out + unknown) for left_out in left_outs])
    if not residuals.any():
        return np.eye(len(left_outs))[0]
    products = residuals @ residuals.T
    errors = products.diagonal() + 1e-12 * products.diagonal().max()
    products += np.diag(errors * min(_CAUTION / problem.evidence, 0.5))
    # Over w >= 0, w A w - 2 sum(w) is least at a multiple of the best w that adds up to 1.
    factor = np.linalg.cholesky(products / errors.min())
    weights = nnls(factor.T, np.linalg.solve(factor, np.ones(len(factor))))[0]
    weights[weights < _LEAST_WEIGHT * weights.sum()] = 0
    return np.asarray(weights / weights.sum())


def toward_first(weights: Array, problem: Problem, left_outs: Sequence[Array]) -> Array:
    """The weights, moved to the first solution as far as their gain over it could be chance."""
    blend = problem.error(np.tensordot(weights, left_outs, 1))
    gain = problem.evidence * max(problem.error(left_outs[0]) - blend, 0)
    chance = (_CHANCE_GAIN * blend) ** 2
    doubt = chance / (chance + gain**2) if chance else 0.0
    if doubt < _LEAST_WEIGHT:
        return weights
    return np.asarray((1 - doubt) * weights + doubt * np.eye(len(weights))[0])
