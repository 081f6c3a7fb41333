"""The local alignment kernel, and published substitution matrices."""

import sys

import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from numpy.testing import assert_allclose, assert_array_equal
from reference_symbols import local_alignment_by_enumeration, local_alignment_in_logarithms

import pathkern as pk

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
BLOSUM62 = substitution_matrices.load("BLOSUM62")


def blosum(a, b):
    return BLOSUM62[a][b]


def identity(a, b):
    return 4 if a == b else -5


def mutated(rng, s):
    """A relative: a fifth of the steps changed, and a few cut out."""
    steps = [rng.choice(list(AMINO_ACIDS)) if rng.random() < 0.2 else a for a in s]
    return "".join(a for a in steps if rng.random() > 0.02)


@pytest.mark.parametrize(
    ("gap_open", "gap_extend", "beta"), [(11, 1, 0.5), (1, 0.5, 0.3), (0, 0, 1), (2, 3, 90)]
)
def test_it_sums_over_all_local_alignments(backend, words, gap_open, gap_extend, beta):
    X, settings = words(9, 1, 6, "AWCDE"), (gap_open, gap_extend, beta)
    expected = [[local_alignment_by_enumeration(s, t, blosum, *settings) for t in X] for s in X[:3]]
    kernel = pk.LocalAlignmentKernel("BLOSUM62", *settings, normalize=False)
    assert_allclose(kernel(X[:3], X), expected, rtol=1e-11, atol=1e-13)
    assert_allclose(kernel(X)[:3], expected, rtol=1e-11, atol=1e-13)
    assert kernel.pair(X[0], X[1]) == pytest.approx(expected[0][1], rel=1e-11)
    slow = local_alignment_in_logarithms(X[0], X[1], blosum, *settings)
    assert slow == pytest.approx(expected[0][1], rel=1e-11)


@pytest.mark.parametrize(("dtype", "rtol"), [("float64", 1e-11), ("float32", 2e-5)])
@pytest.mark.parametrize("alphabet", [AMINO_ACIDS, "ACGT", "".join(map(chr, range(40, 90)))])
def test_batches_of_many_lengths(backend, rng, words, alphabet, dtype, rtol):
    X = words(37, 1, 90, alphabet)
    X[1] = X[0] = X[0] + X[1] + X[2] + X[3]  # float32 cannot hold this pair's K
    score = blosum if alphabet == AMINO_ACIDS else identity
    kernel = pk.LocalAlignmentKernel(normalize=False, dtype=dtype).fit(X)
    expected = [[local_alignment_in_logarithms(s, t, score, 11, 1, 0.5) for t in X] for s in X[:2]]
    assert_allclose(kernel.transform(X[:2]), expected, rtol=rtol)
    gram = kernel(X)
    assert gram.dtype == dtype
    assert_allclose(gram[:2], expected, rtol=rtol)
    assert_allclose(gram, [[kernel.pair(s, t) for t in X] for s in X], rtol=rtol)
    own = np.sqrt(gram.diagonal())
    assert_allclose(kernel.set_params(normalize=True)(X), gram / own / own[:, None], rtol=rtol)


@pytest.mark.parametrize(("dtype", "rtol"), [("float64", 1e-11), ("float32", 1e-5)])
def test_the_logarithm_is_right_far_beyond_the_range_of_floats(backend, rng, words, dtype, rtol):
    first, second = words(2, 700, 800, AMINO_ACIDS)
    # The better of two crossing alignments starts long after the other has outgrown any float.
    s, t = first + second + second, mutated(rng, second + second) + mutated(rng, first)
    expected = local_alignment_in_logarithms(s, t, blosum, 11, 1, 0.5)
    kernel = pk.LocalAlignmentKernel("BLOSUM62", normalize=False, dtype=dtype)
    assert expected * 0.5 > 2500
    assert kernel.pair(s, t) == pytest.approx(expected, rel=rtol)
    assert_allclose(kernel([s], [t, first] * 4)[0, ::2], expected, rtol=rtol)


@pytest.mark.parametrize("name", ["BLOSUM62", "PAM250"])
def test_it_tends_to_smith_waterman(rng, words, name):
    X = words(6, 40, 200, AMINO_ACIDS)
    X += [mutated(rng, s) for s in X]
    aligner = PairwiseAligner(mode="local", open_gap_score=-11, extend_gap_score=-1)
    aligner.substitution_matrix = substitution_matrices.load(name)
    best = np.array([[aligner.score(s, t) for t in X] for s in X])
    for beta in (5, 50, 5000):
        kernel = pk.LocalAlignmentKernel(pk.SubstitutionKernel.named(name), beta=beta)
        excess = kernel.set_params(normalize=False)(X) - best
        assert excess.min() > -1e-9 and excess.max() < 12 / beta


def test_residues_are_read_as_biologists_write_them():
    kernel = pk.LocalAlignmentKernel().fit(["mkvlaagiwe", "ghikmnpqr"])
    assert_array_equal(kernel.transform(["MKVUAAg-We"]), kernel.transform(["mkvxaagxwe"]))
    kernel = pk.LocalAlignmentKernel().fit(["ACGTTGCA", "GGATCC"])
    assert_array_equal(kernel.transform(["acguugcr"]), kernel.transform(["ACGTTGCN"]))
    with pytest.raises(ValueError, match=r"for nucleotides.*'MEEPQSDPSVEP'.*'E' at step 1"):
        kernel.transform(["MEEPQSDPSVEPPLSQETFSDLWKLLPE"])


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"beta": 0}, "beta must be a positive"),
        ({"beta": 1e9}, "beta times a score"),
        ({"gap_open": -11}, "gap_open must be a number of at least 0"),
        ({"substitution": "BLOSUM63"}, "must be one of .*'BLOSUM62'"),
        ({"substitution": np.eye(2)}, r"SubstitutionKernel\(matrix, alphabet\)"),
        ({"substitution": pk.SubstitutionKernel(np.eye(2), "AC")}, "'G' at step 2"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(ValueError, match=message):
        pk.LocalAlignmentKernel(**parameters).fit(["ACGT"])


@pytest.mark.parametrize("name", substitution_matrices.load())
def test_every_published_matrix_is_a_ground_and_a_cost(rng, name):
    published, kernel = substitution_matrices.load(name), pk.SubstitutionKernel.named(name)
    assert_array_equal(kernel.matrix, np.array(published))
    assert kernel.alphabet == published.alphabet and kernel.is_psd
    X = [rng.choice(list(kernel.alphabet), n).tolist() for n in range(5, 17)]
    for outer in (pk.PathKernel(ground=kernel), pk.GlobalAlignmentKernel(cost=kernel)):
        gram = outer.fit_transform(X)
        assert_allclose(gram.diagonal(), 1)
        assert np.linalg.eigvalsh(gram)[0] > 0


@pytest.mark.parametrize("method", ["direct", "features"])
def test_similar_residues_are_nearer_in_any_case(method):
    kernel = pk.PathKernel(ground=pk.SubstitutionKernel.named("blosum62"), method=method)
    same, similar, unlike = kernel(["ILKDF"], ["ilkdf", "VMREY", "DGWIP"])[0]
    assert same == pytest.approx(1) and same > similar > unlike + 0.3


def test_only_other_matrices_need_biopython(monkeypatch):
    monkeypatch.setitem(sys.modules, "Bio.Align", None)
    assert_array_equal(pk.SubstitutionKernel.named("BLOSUM62").matrix, np.array(BLOSUM62))
    with pytest.raises(ImportError, match=r"Biopython.*'bio' extra"):
        pk.SubstitutionKernel.named("PAM250")
