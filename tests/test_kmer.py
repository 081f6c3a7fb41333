"""The k-mer kernel, against counting by hand."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference_symbols import gapped_kmers, kmer_kernel, reverse_complement

import pathkern as pk
from pathkern._features.sparse import table_of
from pathkern._schedule.tiles import Workers
from pathkern.estimators import predictors, ridge
from pathkern.estimators.solvers import iterative
from pathkern.kernels.symbols import kmer, kmer_counts, kmer_features

CLOSE = {"rtol": 1e-11, "atol": 1e-12}


def matrix(function, X, Y):
    return np.array([[function(s, t) for t in Y] for s in X], float)


@pytest.fixture(params=["whole", "in pieces"])
def any_batches(request, monkeypatch):
    """Small limits send small inputs down the routes of large ones."""
    if request.param == "in pieces":
        for module in (kmer, kmer_counts, kmer_features):
            monkeypatch.setattr(module, "ENTRIES", 200)
        monkeypatch.setattr(kmer_features, "MOST_TABULATED", 0)
        monkeypatch.setattr(kmer_features, "_MOST_COMPLETE", 0)


def assert_every_route_gives(expected, kernel, X, new):
    """`expected` is the matrix of X + new against X."""
    assert_allclose(kernel.fit_transform(X), expected[: len(X)], **CLOSE)
    assert_allclose(kernel.transform(X + new), expected, **CLOSE)
    assert_allclose(kernel.diag(X), expected.diagonal(), **CLOSE)
    features, packed = kernel.fitted_.features(kernel.X_fit_), kernel.pack(X + new)
    assert_allclose(features(packed) @ features(kernel.X_fit_).T, expected, **CLOSE)
    known, every = (table_of(features, data, Workers()) for data in (kernel.X_fit_, packed))
    for _ in range(3):  # a table holds more after the second product
        assert_allclose(every.times(known.transposed_times(np.eye(len(X)))), expected, **CLOSE)


@pytest.mark.parametrize(("k", "window"), [(1, 1), (3, 3), (2, 5), (4, 6)])
@pytest.mark.parametrize(("both_strands", "overhang"), list(product([False, True], repeat=2)))
def test_nucleotides(any_batches, words, k, window, both_strands, overhang):
    X, new = words(5, 1, 30, "ACGTACGTN"), ["GRATTACAYA", "N"]

    def by_hand(s, t):
        s, t = ("N" * (window - k) * overhang + z + "N" * (window - k) * overhang for z in (s, t))
        strands = ([z, reverse_complement(z)][: 1 + both_strands] for z in (s, t))
        return sum(kmer_kernel(a, b, k, window, "NRY") for a, b in product(*strands))

    kernel = pk.KmerKernel(k, window, both_strands, overhang=overhang, normalize=False)
    assert_every_route_gives(matrix(by_hand, X + new, X), kernel, X, new)


@pytest.mark.parametrize(("k", "window"), [(1, 2), (2, 4), (3, 3), (8, 9), (14, 15)])
def test_tokens_and_new_tokens(any_batches, rng, k, window):
    text = [f"word{i}" for i in rng.integers(40, size=60)]
    X = [text[start : start + 25] for start in (0, 3, 9, 30, 50)]
    new = [[*text[:20], "novel", "other", *text[5:9], "novel", "other"]]

    def cosine(s, t):
        squares = kmer_kernel(s, s, k, window) * kmer_kernel(t, t, k, window)
        return kmer_kernel(s, t, k, window) / (squares**0.5 or 1)

    assert_every_route_gives(matrix(cosine, X + new, X), pk.KmerKernel(k, window), X, new)


@pytest.mark.parametrize(("c_hv", "c_d"), [(0.3, 0.4), (0, 1), (0.5, 0.6)])
@pytest.mark.parametrize(("both_strands", "overhang"), [(False, False), (True, True)])
def test_path_weights(any_batches, words, c_hv, c_d, both_strands, overhang):
    X, new = words(4, 6, 40), words(1, 3, 3)
    weights = np.zeros((6, 6))
    weights[1, 1] = 1
    for i, j in list(product(range(1, 6), repeat=2))[1:]:
        weights[i, j] = c_hv * (weights[i - 1, j] + weights[i, j - 1]) + c_d * weights[i - 1, j - 1]
    weights = (weights[1:, 1:] + weights[:0:-1, :0:-1]) / 2

    def placed(s):
        s = "N" * overhang + s + "N" * overhang
        return [
            (int((start + 0.5) * 5 / (len(s) - 2)), feature)
            for strand in [s, reverse_complement(s)][: 1 + both_strands]
            for start, feature in gapped_kmers(strand, 2, 3, "N")
        ]

    def by_hand(s, t):
        return sum(weights[i, j] for (i, f), (j, g) in product(placed(s), placed(t)) if f == g)

    kernel = pk.KmerKernel(2, 3, both_strands, 5, c_hv, c_d, overhang=overhang, normalize=False)
    assert_every_route_gives(matrix(by_hand, X + new, X), kernel, X, new)


@pytest.mark.parametrize(("c_hv", "c_d"), [(0.3, 0.4), (0, 1)])
def test_from_the_ends_it_is_the_path_kernel_over_kmers(any_batches, words, c_hv, c_d):
    X, new = words(5, 2, 20, "abc"), ["abdab"]
    pairs = [[s[i : i + 2] for i in range(len(s) - 1)] for s in X + new]
    expected = pk.PathKernel(c_hv, c_d, method="direct")(pairs, pairs[:5])
    kernel = pk.KmerKernel(2, segments=19, c_hv=c_hv, c_d=c_d, from_ends=True)
    assert_every_route_gives(expected, kernel, X, new)
    kernel.set_params(segments=2, c_hv=0, c_d=1, normalize=False)
    assert kernel.pair("abcabcc", "abcabacc") == pytest.approx((2 + 1) / 2)


def test_common_and_rare_kmers_in_a_large_collection(rng):
    X = ["".join(rng.choice(list("ACGT"), 30, p=[0.6, 0.2, 0.1, 0.1])) for _ in range(1100)]
    counts = np.zeros((len(X), 4, 4, 4))
    for i, s in enumerate(X):
        for start in range(28):
            counts[(i, *map("ACGT".index, s[start : start + 3]))] += 1
    counts = counts.reshape(len(X), -1)
    kernel = pk.KmerKernel(3, both_strands=False, normalize=False, n_jobs=2)
    assert_array_equal(kernel.fit_transform(X), counts @ counts.T)
    assert_array_equal(kernel.transform(X[:50]), counts[:50] @ counts.T)


@pytest.mark.parametrize("length", [150, 9001])
def test_counts_are_exact_in_every_lane(backend, words, length):
    """The longer strings have products that float32 cannot hold."""
    X = ["A" * (length - 100) + s for s in words(41, 90, 100)]
    counts = np.array([[s.count(base) for base in "ACGT"] for s in X])
    kernel = pk.KmerKernel(1, both_strands=False, molecule="dna", normalize=False)
    assert_array_equal(kernel(X), counts @ counts.T)
    assert_array_equal(kernel(X[:3], X[2:]), counts[:3] @ counts[2:].T)


@pytest.mark.parametrize("both_strands", [False, True])
def test_some_of_the_patterns(any_batches, words, both_strands):
    """Of the ten, four span 2 places, three span 3, two span 4 and one spans 5."""
    X, new, chosen = words(5, 6, 30), words(1, 9, 9), [(1, 2), (1, 3), (1, 4)]

    def features(s):
        strands = [s, reverse_complement(s)][: 1 + both_strands]
        return [f for z in strands for _, f in gapped_kmers(z, 2, 5) if f[0] in chosen]

    expected = matrix(lambda s, t: sum(map(features(s).count, features(t))), X + new, X)
    kernel = pk.KmerKernel(2, 5, both_strands, normalize=False, patterns=3)
    assert_every_route_gives(expected, kernel, X, new)
    assert_allclose(kernel.set_params(patterns=11)(X), kernel.set_params(patterns=None)(X))


def test_the_default_suits_the_alphabet(words):
    def settings(X):
        kernel = pk.KmerKernel().fit(X)
        return kernel.molecule_, kernel.k_, kernel.window_, kernel.both_strands_

    assert settings(words(9, 50, 60, "acgtACGTN")) == ("dna", 6, 9, True)
    assert settings(words(9, 50, 60, "ACGU")) == ("dna", 6, 9, True)
    assert settings(words(9, 8, 8)) == ("dna", 4, 4, True)
    assert settings(words(9, 50, 60, "ACDEFGHIKLMNPQRSTVWYX")) == ("protein", 3, 6, False)
    assert settings(["the quick brown fox", "jumps over the lazy dog"]) == (None, 3, 6, False)
    assert settings(words(9, 50, 60, "aA")) == (None, 8, 11, False)


def test_case_and_strand_do_not_matter_for_dna(words):
    X = words(6, 30, 50)
    kernel = pk.KmerKernel().fit([s.lower() for s in X])
    expected = pk.KmerKernel().fit_transform(X)
    assert_allclose(kernel.transform(X), expected, **CLOSE)
    respelt = [reverse_complement(s).replace("T", "u").replace("A", "a") for s in X]
    assert_allclose(kernel.transform(respelt), expected, **CLOSE)
    assert pk.KmerKernel(molecule=None).pair(X[0], X[0].lower()) == 0
    with pytest.raises(ValueError, match="None of the symbols"):
        kernel.transform(["0123"])


def test_more_symbols_than_a_byte_holds(any_batches, rng):
    X = [[*range(start, start + 90), *rng.integers(5, size=20).tolist()] for start in (0, 60, 120)]
    X, new = [list(map(str, s)) for s in X], [list(map(str, range(190, 230)))]
    expected = matrix(lambda s, t: kmer_kernel(s, t, 2, 3), X + new, X)
    assert_every_route_gives(expected, pk.KmerKernel(2, 3, normalize=False), X, new)


def test_numbers_are_symbols():
    kernel = pk.KmerKernel(2, normalize=False).fit([[7, 8, 7, 8], [1, 7, 8]])
    assert kernel.transform([[9, 7, 8, 7]]).tolist() == [[3, 1]]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"k": 0}, "k must be a whole number"),
        ({"k": 4, "window": 3}, "window must be at least k"),
        ({"k": 20, "window": 60}, "ways to choose"),
        ({"both_strands": True}, "needs nucleotides"),
        ({"molecule": "rna"}, "molecule must be one of"),
        ({"patterns": 0}, "patterns must be a whole number"),
        ({"segments": 0}, "segments must be"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(ValueError, match=message):
        pk.KmerKernel(**parameters).fit(["MKVLLE"])


def test_iterating_on_sparse_features_reaches_the_exact_ridge(rng, words, monkeypatch):
    X = words(340, 30, 40)
    y = np.array([s.count("GAT") - s.count("CC") for s in X]) + rng.normal(size=340) / 4
    kernel = pk.KmerKernel(3, 5, both_strands=False) + 0.5 * pk.KmerKernel(4, segments=3)
    gram = kernel.fit(X[:300]).transform(X)
    system = np.block([[gram[:300] + 0.1 * np.eye(300), np.ones((300, 1))], [np.ones(300), 0]])
    *coefficients, intercept = np.linalg.solve(system, np.append(y[:300], 0))
    expected = gram[300:] @ coefficients + intercept

    model = pk.KernelRegressor(kernel, penalty=0.1)
    assert_allclose(model.fit(X[:300], y[:300]).predict(X[300:]), expected, atol=1e-9)
    monkeypatch.setattr(predictors, "MOST_SPARSE_IN_DUAL", 100)
    monkeypatch.setattr(ridge, "_LEAST_PRIMAL", 100)
    monkeypatch.setattr(iterative, "_PRECONDITIONING_BLOCKS", 1)
    assert model.fit(X[:300], y[:300]).choices_[0]["solver"] == "iterative"
    assert_allclose(model.predict(X[300:]), expected, atol=0.02 * y.std())
