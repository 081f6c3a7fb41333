"""The rows that a supervised estimator learns from: each sequence once, in an order of its own.

Bandwidths, thresholds and folds come from seeded samples of the rows. With repeats merged and the
rest sorted first, neither the order of X nor the choice between repeating and weighting a row can
change the model.
"""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from pathkern._data.ordering import distinct_ranks, near_copies
from pathkern._data.sequences import Sequences, concatenated
from pathkern._data.statistics import (
    WILD_SHARE,
    centre_and_spread,
    sample,
    wild_channels,
    wild_sequences,
)
from pathkern._data.types import Array, Indices
from pathkern._schedule.tiles import Workers
from pathkern.kernels.fitted import FittedKernel

_LEAST_REPEATS = 4  # on average; fewer are more likely oversampling
_MOST_PARTS = 16  # leaving out a sixteenth of a sample's weight barely moves the fit
_REFERENCES = 64  # ordinary sequences, which show how far apart the kernel puts such ones
_MOST_SPREADS = 1e6  # a wild value is judged at no more than this, so that no kernel overflows
_EXPLAINED = 0.25  # of a target's variance: then being wild is the signal, and no accident


class Samples(NamedTuple):
    data: Sequences
    targets: Array
    """The weighted mean over the rows that were merged."""
    weights: Array
    """Their sum."""
    groups: Indices
    """What must be left out together: the groups given, or else copies of one sequence."""
    first_rows: Indices
    """For each sample, its first row in X."""
    of_rows: Indices
    """For each row of X, its sample, or -1 if it has none."""

    def take(self, chosen: Indices) -> "Samples":
        places = np.full(len(self.weights) + 1, -1)
        places[chosen] = np.arange(len(chosen))
        columns = (self.targets, self.weights, self.groups, self.first_rows)
        targets, weights, groups, first_rows = (column[chosen] for column in columns)
        data = self.data.take(chosen)
        return Samples(data, targets, weights, groups, first_rows, places[self.of_rows])


class Rows(NamedTuple):
    """What `fit` was told of each row of X, besides its target."""

    counts: Array
    """`sample_weight`: how often the row occurs."""
    weights: Array
    """That, times its class's weight."""
    groups: Indices | None
    wild_targets: Indices = np.zeros(0, np.int64)
    """The rows whose weight was set to 0 because their target is a fill value."""


def without_fill_targets(y: Array, given: Rows) -> Rows:
    """With no weight on a target, such as -9999, that is wild and is the only value that is.

    Several different large targets are a heavy tail, which is data.
    """
    y, has_weight = y.reshape(len(y), -1), given.weights > 0
    distinct = np.unique(y[has_weight], axis=0) if y.shape[1] > 1 else np.unique(y[has_weight])
    distinct = distinct.reshape(len(distinct), -1)
    wild = wild_channels(Sequences.from_array(distinct[:, None]))
    if len(fill := np.unique(distinct[wild])) != 1:
        return given
    is_fill = (y[:, wild.any(axis=0)] == fill).any(axis=1) & has_weight
    if np.average(is_fill, weights=given.weights) > max(WILD_SHARE, 1.5 / len(distinct)):
        return given
    rows = np.flatnonzero(is_fill)
    warnings.warn(
        f"y has {fill[0]:g} at {rows[0]}, far beyond all its other values. That is taken for a "
        "fill value, and not learnt from: see ignored_. If it is real, transform y, as by its "
        "logarithm",
        stacklevel=3,
    )
    return given._replace(weights=np.where(is_fill, 0, given.weights), wild_targets=rows)


def merged(data: Sequences, targets: Array, given: Rows, keep_targets: bool = False) -> Samples:
    """Rows of weight 0 go. Identical sequences of one group become one, with their mean target.

    With `keep_targets`, those whose targets differ stay apart, though in one group.
    """
    rows = np.flatnonzero(given.weights)
    data = _in_sorted_alphabet(data if len(rows) == len(data) else data.take(rows))
    targets, weights, counts = targets[rows], given.weights[rows], given.counts[rows]
    ranks = distinct_ranks(data)
    groups = ranks if given.groups is None else given.groups[rows]
    recurs = given.groups is None and _will_recur(data, ranks, counts)
    keys = np.unique(ranks * (groups.max() + 1) + groups, return_inverse=True)[1]
    if keep_targets or recurs:
        keys = keys * len(rows) + np.unique(targets, axis=0, return_inverse=True)[1].ravel()
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    totals, means = np.bincount(places, weights), targets[firsts]
    if len(firsts) < len(rows):  # as offsets, so that equal targets keep every bit
        np.add.at(means, places, (weights / totals[places])[:, None] * (targets - means[places]))
    of_rows = np.full(len(given.weights), -1)
    of_rows[rows] = places
    samples = Samples(data.take(firsts), means, totals, groups[firsts], rows[firsts], of_rows)
    if recurs:
        return _in_parts(samples, np.bincount(places, counts).clip(max=_MOST_PARTS))
    if len(firsts) == 1:
        return _in_parts(samples, np.array([2]))
    if given.groups is None:
        distinct = samples.data
        if keep_targets:
            distinct = distinct.take(np.unique(samples.groups, return_index=True)[1])
        samples = samples._replace(groups=near_copies(distinct)[samples.groups])
    return samples


def _will_recur(data: Sequences, ranks: Indices, counts: Array) -> bool:
    """Whether the rows repeat because few are possible, as with three yes-or-no columns.

    Then new input will repeat them too, and leaving out all the copies of one would be no test.
    """
    distinct = ranks.max() + 1
    if (counts % 1).any() or counts.sum() < _LEAST_REPEATS * distinct:
        return False
    data = data.take(np.unique(ranks, return_index=True)[1])
    if data.ragged or data.alphabet is not None:
        sizes = np.unique(data.lengths) * data.channels
        possible = logsumexp(sizes * np.log(len(np.unique(data.values))))
    else:
        table = np.sort(data.values.reshape(distinct, -1), axis=0)
        levels = 1 + (table[1:] != table[:-1]).sum(axis=0)
        # The values of a lone column are always all of its levels, even if it is continuous.
        possible = np.log(levels).sum() if (levels > 1).sum() > 1 else np.inf
    return bool(np.log(2 * distinct) > possible + 1e-9)


def _in_parts(samples: Samples, parts: Array) -> Samples:
    """Each sample as so many copies, which share its weight and are left out one at a time."""
    copies = np.repeat(np.arange(len(parts)), parts.astype(np.int64))
    samples = samples._replace(weights=samples.weights / parts).take(copies)
    return samples._replace(groups=np.arange(len(copies)))


def _in_sorted_alphabet(data: Sequences) -> Sequences:
    """With only the symbols that occur, since an alphabet may list them as they first appeared."""
    if data.alphabet is None:
        return data
    counts = np.bincount(data.values[:, 0].astype(np.int64))
    symbols = tuple(sorted((data.alphabet[code] for code in np.flatnonzero(counts)), key=repr))
    if symbols == data.alphabet:
        return data
    return Sequences(data.recoded(symbols).values, data.starts, symbols).with_names(data.names)


def without_wild(samples: Samples, kernel: FittedKernel, workers: Workers) -> Samples:
    """Without the few that have wild values, if the kernel also puts them beyond all the others.

    Under an unbounded kernel they would decide the fit. Under a bounded one, predicting them once
    left out is an extrapolation, whose error would decide the penalty.
    """
    data, wild = samples.data, wild_sequences(samples.data)
    if not 0 < wild.sum() < len(wild) - 2:
        return samples
    centre, spread = centre_and_spread(data)
    suspects, ordinary = np.flatnonzero(wild), np.flatnonzero(~wild)
    references = data.take(ordinary[sample(len(ordinary), _REFERENCES)])
    judged = concatenated(references, data.take(suspects))
    with np.errstate(over="ignore"):
        reach = _MOST_SPREADS * spread
        judged = judged.with_values(judged.values.clip(centre - reach, centre + reach))
    products = kernel.matrix(judged, references, workers.quiet).mean(axis=1, dtype=float)
    count = len(references)
    distances = kernel.diagonal(judged, workers.quiet) - 2 * products + products[:count].mean()
    wild[suspects] = distances[count:] > distances[:count].max()
    if not wild.any() or _is_signal(wild, samples.targets):
        return samples
    return samples.take(np.flatnonzero(~wild))


def _is_signal(wild: Array, targets: Array) -> bool:
    """Whether the targets single out these samples, as they do a rare class of large spikes."""
    if not np.ptp(targets[~wild], axis=0).any():
        return True
    gaps = targets[wild].mean(axis=0) - targets[~wild].mean(axis=0)
    explained = wild.var() * gaps**2 > _EXPLAINED * targets.var(axis=0)
    return bool(wild.sum() > 1 and explained.any())


def ignored_rows(samples: Samples, given: Rows) -> Indices:
    """The rows of X that had weight, but were not learnt from."""
    dropped = np.flatnonzero((samples.of_rows < 0) & (given.weights > 0))
    return np.union1d(dropped, given.wild_targets)
