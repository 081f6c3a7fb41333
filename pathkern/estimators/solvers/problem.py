"""What a ridge solver is asked, and what it answers."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pathkern._data.types import Array, Indices

RELATIVE_PENALTIES = np.logspace(3, -7, 21)
"""In units of the mean squared distance from the centre, in feature space."""
_LEAST_UNVERIFIED_PENALTY = 1e-3  # the usual choice of leave-one-out, where it has the samples
_FITTED_SHARE = 3  # suits 1 to 10 examples a class on the UCR sets, with and without label noise


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise Σ w ‖y - f(x) - b‖² + penalty × ‖f‖², judging f on samples that were left out."""

    targets: Array
    """(samples, targets)."""
    weights: Array
    """All positive."""
    groups: Indices | None = None
    """Samples with the same number are left out together. None leaves out one at a time."""
    penalty: float | None = None
    """None asks for the one with the least left-out error."""
    categorical: bool = False
    """Whether each column of the targets is the indicator of a class."""

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, rows: Indices) -> "Problem":
        """The same problem on some of the samples."""
        groups = None if self.groups is None or not np.ptp(self.groups[rows]) else self.groups[rows]
        return replace(self, targets=self.targets[rows], weights=self.weights[rows], groups=groups)

    def with_penalty(self, penalty: float | None) -> "Problem":
        return replace(self, penalty=penalty)

    @cached_property
    def group_codes(self) -> Indices:
        """The groups, numbered from 0 without gaps."""
        if self.groups is None:
            return np.arange(len(self))
        return np.unique(self.groups, return_inverse=True)[1]

    @cached_property
    def groups_by_size(self) -> list[Indices]:
        """For each size of group, a table with the members of one such group in each row."""
        codes = self.group_codes
        sizes = np.bincount(codes)[codes]
        order = np.lexsort((codes, sizes))
        runs = np.split(order, np.flatnonzero(np.diff(sizes[order])) + 1)
        return [run.reshape(-1, sizes[run[0]]) for run in runs]

    @cached_property
    def _examples(self) -> Array:
        """For each sample, the number of groups in which its class occurs."""
        if not self.categorical:
            return np.full(len(self), np.inf)
        rows, classes = np.nonzero(self.targets)
        width = self.targets.shape[1]
        pairs = np.unique(self.group_codes[rows] * width + classes)
        return np.bincount(pairs % width, minlength=width)[self.targets.argmax(axis=1)]

    @cached_property
    def scored(self) -> Array:
        """Whether each sample can be predicted once left out: its class must occur elsewhere."""
        return self._examples > 1

    @cached_property
    def evidence(self) -> float:
        """The effective number of independent samples that are scored: Kish's, over groups."""
        totals = np.bincount(self.group_codes, self.shares * self.scored)
        return float(totals.sum() ** 2 / (totals @ totals)) if totals.any() else 0.0

    @cached_property
    def shares(self) -> Array:
        """The weights, scaled to a sum of 1."""
        return self.weights / self.weights.sum()

    def residuals(self, left_out: Array) -> Array:
        """A vector whose squared length is `error`. It is empty if no sample can be scored."""
        rows = self.scored & ~np.isnan(left_out[:, 0])
        roots = np.sqrt(self.shares[rows] / self.shares[rows].sum())
        return (roots[:, None] * (self.targets[rows] - left_out[rows])).ravel()

    def error(self, left_out: Array) -> float:
        """The mean squared error of the samples that can be scored, or 1 if there are none."""
        residuals = self.residuals(left_out)
        return float(residuals @ residuals) if len(residuals) else 1.0

    def penalties(self, trace: float) -> Array:
        """Those to try, largest first, given the trace of the centred and weighted Gram matrix."""
        if self.penalty is not None:
            return np.array([self.penalty])
        relative = RELATIVE_PENALTIES
        if self.shares @ self.scored < 0.5:
            relative = relative[relative > 0.99 * _LEAST_UNVERIFIED_PENALTY]
        return relative * (trace / len(self) or 1)

    def loss(self, left_out: Array, fitted: Array, rows: Indices | slice = slice(None)) -> Array:
        """What the penalty minimises, from residuals of shape (..., rows, targets).

        Leaving out the only example of a class, or one of two, poses a far harder problem than
        the real one, and its least error lies with a model that predicts nothing. So the samples
        of a class with c examples count by 3 / c² with their residuals in the fit to all the data.
        """
        trust = np.maximum(1 - _FITTED_SHARE / self._examples[rows] ** 2, 0)
        shares = self.shares[rows]
        return _squares(left_out) @ (shares * trust) + _squares(fitted) @ (shares * (1 - trust))


def _squares(residuals: Array) -> Array:
    return np.einsum("...nt,...nt->...n", residuals, residuals)


class Solution(NamedTuple):
    coefficients: Array
    intercept: Array
    penalty: float
    left_out: Array
    """The prediction for each sample from the other groups, or NaN where none was made."""
    error: float
    """`Problem.error` of those."""
