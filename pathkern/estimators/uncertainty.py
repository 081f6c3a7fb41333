"""Probabilities and intervals, from how the left-out predictions turned out."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, stdtrit

from pathkern._data.immutable import immutable
from pathkern._data.types import Array, Indices
from pathkern.estimators.solvers.problem import Problem

# Both suit the test likelihood on UCR sets cut down to between 1 and 30 examples a class.
_PRIOR_ODDS = 5  # on a class that leads all the others by half of a full score
_PRIOR_DEVIATION = 0.4  # of the logarithm of the sharpness
_MOST_CALIBRATING = 10_000  # samples; they fix one number well enough
_MOST_LEVELS = 1000


def sharpness(left_out: Array, problem: Problem) -> float:
    """The factor on the scores whose softmax gives the left-out samples their best likelihood.

    A prior stands in where few samples can be scored, as with classes of one example.
    """
    classes = left_out.shape[1]
    prior = np.log(2 * np.log(_PRIOR_ODDS * (classes - 1)))
    rows = np.flatnonzero(problem.scored & ~np.isnan(left_out[:, 0]))
    rows = rows[:: len(rows) // _MOST_CALIBRATING + 1]
    if not len(rows):
        return float(np.exp(prior))
    scores, weights = left_out[rows], problem.weights[rows]
    # As in Platt's scaling, the targets stop short of certainty by one sample's worth.
    smoothed = (problem.targets[rows] * len(rows) + 1 / classes) / (len(rows) + 1)
    smoothed *= (weights / weights.mean())[:, None]

    def loss(logarithm: float) -> float:
        misfit = -(smoothed * log_softmax(np.exp(logarithm) * scores, axis=1)).sum()
        # Student's t has heavy tails, so clear evidence can take the sharpness far from the prior.
        return float(misfit + 2 * np.log1p(((logarithm - prior) / _PRIOR_DEVIATION) ** 2 / 3))

    return float(np.exp(minimize_scalar(loss, bounds=(-2, 7), options={"xatol": 1e-4}).x))


@immutable
class ErrorQuantiles:
    """The distribution of the absolute left-out errors, for each target."""

    errors: Array
    """(k, targets): row j is the weighted quantile at (j + 1) / k."""
    counts: Array
    """For each target, the effective number of independent errors."""

    @classmethod
    def of(
        cls, errors: Array, weights: Array, samples: Indices, groups: Indices
    ) -> "ErrorQuantiles":
        """From a row of errors for each row of X, with the number of its sample and its group."""
        size = min(len(np.unique(samples)), _MOST_LEVELS)
        levels, shares = np.arange(1, size + 1) / size - 1e-9, weights / weights.sum()
        fewest, most = (1 / np.square(np.bincount(of, shares)).sum() for of in (groups, samples))
        quantiles, counts = np.empty((size, errors.shape[1])), np.empty(errors.shape[1])
        for target, column in enumerate(errors.T):
            order = np.argsort(column)
            places = np.searchsorted(shares[order].cumsum(), levels).clip(max=len(order) - 1)
            quantiles[:, target] = column[order[places]]
            # Errors that are alike within each group are worth fewer than their number. Their
            # ranks show how few: by their variance over the cluster-robust one of their mean.
            ranks = np.searchsorted(quantiles[:, target], column)
            centred = ranks - shares @ ranks
            clustered = np.square(np.bincount(groups, shares * centred)).sum()
            counts[target] = shares @ centred**2 / clustered if clustered else most
        return cls(quantiles, counts.clip(fewest, most))

    def half_widths(self, coverage: float) -> Array:
        """The conformal quantile: n errors cover a new one with a probability of n / (n + 1).

        For more than that, the largest error is extended along the tail of Student's t.
        """
        size, reach = len(self.errors), self.counts / (self.counts + 1)
        places = np.ceil(size * coverage / reach - 1e-9).clip(1, size).astype(np.int64) - 1
        freedom = np.maximum(self.counts - 1, 2)  # at 1 or less, the tail has no mean
        tail = stdtrit(freedom, (1 + coverage) / 2) / stdtrit(freedom, (1 + reach) / 2)
        return self.errors[places, np.arange(len(places))] * np.maximum(tail, 1)
