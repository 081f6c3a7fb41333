"""`two_sample_test`, against the estimator's definition and by simulation."""

from itertools import combinations, permutations, product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import pathkern as pk
from pathkern import two_sample


def literal_statistic(gram, first):
    second = [i for i in range(len(gram)) if i not in first]
    pairs = (permutations(first, 2), permutations(second, 2), product(first, second))
    within_first, within_second, across = (np.mean([gram[p] for p in some]) for some in pairs)
    return within_first + within_second - 2 * across


@pytest.mark.parametrize("kernel", [pk.GlobalAlignmentKernel(sigma=2), pk.LinearKernel()])
@pytest.mark.parametrize("size", [3, 4, 6])
def test_against_every_split(kernel, size, rng):
    X = rng.normal(size=(8, 3)) + (np.arange(8) < size)[:, None]
    every = [literal_statistic(kernel(X), first) for first in combinations(range(8), size)]
    result = pk.two_sample_test(X[:size], X[size:], kernel, 0, n_permutations=9999)
    assert result.statistic == pytest.approx(every[0], abs=1e-12)
    assert result.pvalue == pytest.approx(np.mean(every >= every[0] - 1e-12), abs=0.015)
    assert np.abs(result.null_distribution[:50, None] - every).min(axis=1).max() < 1e-12


def test_features_and_the_matrix_agree(rng, monkeypatch):
    A, B = rng.normal(size=(2, 30, 4))
    monkeypatch.setattr(two_sample, "_ROWS_AT_ONCE", 7)
    by_features = pk.two_sample_test(A + 1e4, B + 1e4, "linear", 0)
    by_matrix = pk.two_sample_test(A, B, pk.PolynomialKernel(1, 1.0) + 0 * pk.GaussianKernel(), 0)
    assert_allclose(by_features.null_distribution, by_matrix.null_distribution, atol=1e-9)


def test_sparse_features_and_the_matrix_agree(words, monkeypatch):
    X = words(20, 8, 14)
    by_matrix = pk.two_sample_test(X[:8], X[8:], random_state=0, n_permutations=40)
    monkeypatch.setattr(two_sample, "_MOST_IN_GRAM", 10)
    monkeypatch.delattr(two_sample, "_sums_from_gram")
    by_features = pk.two_sample_test(X[:8], X[8:], random_state=0, n_permutations=40)
    assert_allclose(by_features.null_distribution, by_matrix.null_distribution, atol=1e-9)


@pytest.mark.parametrize(("kernel", "runs"), [("auto", 60), ("gak", 200)])
def test_p_values_are_uniform_when_nothing_differs(kernel, runs):
    walks = np.random.default_rng(0).standard_t(2, size=(runs, 16, 12)).cumsum(axis=2)
    found = [pk.two_sample_test(X[:5], X[5:], kernel, 0, n_permutations=199).pvalue for X in walks]
    assert stats.kstest(found, "uniform").pvalue > 0.01


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X + 0.4,
        lambda X: X * 1.3,
        lambda X: (X + 0.4 * np.roll(X, 1, axis=1)) / np.hypot(1, 0.4),
        lambda X: X + 2.5 * (np.abs(np.arange(80) - np.arange(10, 70, 2)[:, None]) < 3),
    ],
    ids=["level", "size", "smoothness", "a bump anywhere"],
)
def test_differences_are_found_despite_a_wild_cell(change, rng):
    A, B = rng.normal(size=(2, 30, 80))
    A[0, 0] = 1e9
    assert pk.two_sample_test(A, change(B), random_state=0).pvalue < 0.01


def test_a_motif_is_found(rng):
    A, B = (["".join(row) for row in rng.choice(list("ACGT"), (40, 40))] for _ in range(2))
    assert pk.two_sample_test(A, B, random_state=0).pvalue > 0.01
    B = [s[: i % 30] + "GATTACAG" + s[i % 30 + 8 :] for i, s in enumerate(B)]
    assert pk.two_sample_test(A, B, random_state=0).pvalue < 0.01


def test_neither_order_nor_channel_order_counts(rng):
    A, B = (
        [pd.DataFrame(s, columns=["u", "v"]) for s in rng.normal(size=(n, 9, 2))] for n in (5, 8)
    )
    result = pk.two_sample_test(A, B, random_state=0)
    other = pk.two_sample_test(B[::-1], [s[["v", "u"]] for s in A], random_state=0)
    assert (other.statistic, other.pvalue) == (result.statistic, result.pvalue)


def test_identical_sequences_do_not_differ():
    assert pk.two_sample_test(np.ones((4, 9)), np.ones((6, 9))).pvalue == 1


@pytest.mark.parametrize(
    ("A", "options", "message"),
    [
        (np.eye(3)[:1], {}, "A holds 1 sequence"),
        (["ab", "ba"], {}, "symbols"),
        (np.eye(3), {"n_permutations": 0}, "n_permutations"),
        (np.eye(3), {"kernel": "none"}, "kernel must be"),
    ],
)
def test_bad_input(A, options, message):
    with pytest.raises(ValueError, match=message):
        pk.two_sample_test(A, np.eye(3), **options)
