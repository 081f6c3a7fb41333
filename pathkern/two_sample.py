"""Whether two groups of sequences come from one distribution."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from pathkern._data.errors import Parameter, ParameterError
from pathkern._data.inputs import as_sequences
from pathkern._data.layout import Layout
from pathkern._data.ordering import canonical_order
from pathkern._data.parameters import is_auto, whole
from pathkern._data.sequences import Sequences, concatenated, in_one_alphabet
from pathkern._data.statistics import sample
from pathkern._data.types import Array
from pathkern._features.maps import FeatureMap, features_of
from pathkern._features.sparse import is_sparse, table_of
from pathkern._schedule.memory import require_memory
from pathkern._schedule.tiles import Workers, blocks, progress_bar
from pathkern.estimators.solvers import linalg
from pathkern.estimators.unsupervised.kernel import unsupervised_kernel
from pathkern.estimators.unsupervised.similarities import MOST_REFERENCES, centre
from pathkern.kernels import Kernel
from pathkern.kernels.base import RunSettings
from pathkern.kernels.fitted import FittedKernel
from pathkern.kernels.registry import as_kernel

__all__ = ["TwoSampleResult", "two_sample_test"]

_SPLITS_AT_ONCE = 1024
_ROWS_AT_ONCE = 512
_MOST_IN_GRAM = 12_000  # sequences, which is about a gigabyte, if the kernel has features instead
_TIE = 1e-11  # of the kernel's spread: statistics this close differ only by rounding


@dataclass(frozen=True, eq=False)
class TwoSampleResult:
    """What `two_sample_test` returns.

    Attributes
    ----------
    statistic : the unbiased estimate of MMD², which is near 0, or below, for groups that are alike
    pvalue : the share of the splits, the real one included, whose statistic is at least as large
    null_distribution : the statistic of each random split
    """

    statistic: float
    pvalue: float
    null_distribution: Array = field(repr=False)


def two_sample_test(
    A: Any,
    B: Any,
    kernel: Any = "auto",
    random_state: Any = None,
    *,
    n_permutations: int = 1999,
    n_jobs: int | None = None,
    progress: bool = False,
) -> TwoSampleResult:
    """MMD² = mean k(a, a') + mean k(b, b') - 2 mean k(a, b), against random splits of A and B.

    The maximum mean discrepancy is that of Gretton, Borgwardt, Rasch, Schölkopf and Smola (2012).
    The kernel is fitted on both groups together, blind to which is which, so the p-value is exact
    at any size. The sequences must be independent: overlapping windows of a recording are not.

    Parameters
    ----------
    A, B : collections of at least 2 sequences each
    kernel : "auto", a registered name or a kernel
    n_permutations : whole number
        The p-value is never below 1 / (1 + n_permutations).

    >>> noise = np.random.default_rng(0).normal(size=(40, 50))
    >>> two_sample_test(noise[:20], noise[20:].cumsum(axis=1), random_state=0).pvalue
    0.0005
    """
    count, rng = whole("n_permutations", n_permutations, 1), check_random_state(random_state)
    named = None if is_auto(kernel) else as_kernel(kernel)
    settings = RunSettings() if named is None else named.run_settings()
    workers = Workers.of(*settings.under(n_jobs, progress, None))
    pooled, size = _pooled(A, B, named)
    order = canonical_order(pooled)  # so that what the kernel samples cannot depend on the group
    pooled, is_first = pooled.take(order), order < size
    if named is None:
        some = pooled.take(sample(len(pooled), MOST_REFERENCES))
        fitted = unsupervised_kernel(some).fitted_on(some, workers).fitted_
    else:
        fitted = named.fitted_on(pooled, workers).fitted_

    require_memory(
        len(pooled) * (count + 1),
        f"{count:,} splits of {len(pooled):,} sequences",
        "Ask for fewer with n_permutations",
    )
    # Each split marks the smaller group, whose sums then carry the least rounding.
    splits = np.tile(is_first if 2 * size <= len(pooled) else ~is_first, (count + 1, 1))
    splits[1:] = np.arange(len(pooled)) < splits[0].sum()
    generator = np.random.default_rng(rng.randint(2**31))
    for part in blocks(count, 64):
        generator.permuted(splits[1:][part], axis=1, out=splits[1:][part])
    within, diagonal = _sums(fitted, pooled, splits, workers)
    statistics = _discrepancies(within, diagonal, splits)
    larger = statistics >= statistics[0] - _TIE * np.abs(diagonal).max()
    return TwoSampleResult(float(statistics[0]), float(larger.mean()), statistics[1:])


def _pooled(A: Any, B: Any, kernel: Kernel | None) -> tuple[Sequences, int]:
    if kernel is None:
        a = as_sequences(A, "A")
        b = as_sequences(B, "B", like=Layout.of(a), source="A")
    else:
        a, other = kernel.operands(A, B)
        b = a if other is None else other
    for name, group in (("A", a), ("B", b)):
        if len(group) < 2:
            raise ParameterError(
                Parameter(name), " holds 1 sequence, and the test needs at least 2"
            )
    return concatenated(*in_one_alphabet(a, b)), len(a)


def _discrepancies(within: Array, diagonal: Array, splits: Array) -> Array:
    """MMD² from each split's sum of the centred Gram matrix over its marked rows and columns.

    Every row of that matrix sums to 0. So the sum over the other group is the same, and the sum
    across the groups is its negative. Centring does not change the unbiased estimate.
    """
    m = int(splits[0].sum())
    n = splits.shape[1] - m
    own = np.concatenate([splits[part] @ diagonal for part in blocks(len(splits), 64)])
    first = (within - own) / (m * (m - 1))
    second = (within - (diagonal.sum() - own)) / (n * (n - 1))
    return first + second + 2 * within / (m * n)


def _sums(
    kernel: FittedKernel, data: Sequences, splits: Array, workers: Workers
) -> tuple[Array, Array]:
    """The sums that `_discrepancies` takes, and the centred matrix's diagonal."""
    features = kernel.features(data)
    if features is not None and is_sparse(features):
        if len(data) > _MOST_IN_GRAM:
            return _sums_from_sparse(kernel, features, data, splits, workers)
    elif features is not None and (features.size < 2 * len(data) or len(data) > _MOST_IN_GRAM):
        return _sums_from_features(features, data, splits, workers)
    return _sums_from_gram(kernel, data, splits, workers)


def _sums_from_gram(
    kernel: FittedKernel, data: Sequences, splits: Array, workers: Workers
) -> tuple[Array, Array]:
    require_memory(
        len(data) * (len(data) * (8 + kernel.dtype.itemsize % 8) + 24 * _SPLITS_AT_ONCE),
        f"The Gram matrix of {len(data):,} sequences",
        "Use kernel='auto', which needs no such matrix, or test a sample of each group",
    )
    gram = kernel.matrix(data, None, workers).astype(np.float64, copy=False)
    centre(gram)
    within = np.empty(len(splits))
    for part in blocks(len(splits), _SPLITS_AT_ONCE):
        marks = splits[part].T.astype(np.float64)
        within[part] = np.einsum("ns,ns->s", marks, linalg.product(gram, marks, workers))
    return within, gram.diagonal()


def _sums_from_features(
    features: FeatureMap, data: Sequences, splits: Array, workers: Workers
) -> tuple[Array, Array]:
    """In linear time. The features are computed twice, so that they need not be held."""
    require_memory(
        16 * features.size * (len(splits) + _ROWS_AT_ONCE),
        f"{len(splits) - 1:,} sums of {features.size:,} features",
        "Ask for fewer with n_permutations",
    )
    parts = blocks(len(data), _ROWS_AT_ONCE)
    mean, sums = np.zeros(features.size), np.zeros((len(splits), features.size))
    diagonal = np.empty(len(data))
    with progress_bar(2 * len(parts), workers.progress) as advance:
        for rows in parts:
            mean += features_of(features, data.take(rows), workers.quiet).sum(axis=0) / len(data)
            advance()
        for rows in parts:
            table = features_of(features, data.take(rows), workers.quiet) - mean
            diagonal[rows] = np.einsum("ij,ij->i", table, table)
            sums += linalg.product(splits[:, rows].astype(np.float64), table, workers)
            advance()
    return np.einsum("sf,sf->s", sums, sums), diagonal


def _sums_from_sparse(
    kernel: FittedKernel, features: FeatureMap, data: Sequences, splits: Array, workers: Workers
) -> tuple[Array, Array]:
    """Centring sparse features would fill them in, so the marks are centred instead."""
    table, within = table_of(features, data, workers.quiet), np.empty(len(splits))
    parts = blocks(len(splits), _SPLITS_AT_ONCE // 64)
    with progress_bar(len(parts), workers.progress) as advance:
        for part in parts:
            sums = table.transposed_times(splits[part].T - splits[0].mean())
            within[part] = np.square(sums).sum(axis=0)
            advance()
    means = table.times(table.transposed_times(np.full((len(data), 1), 1 / len(data))))[:, 0]
    return within, kernel.diagonal(data, workers.quiet) - 2 * means + means.mean()
