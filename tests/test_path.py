"""The path kernel's two routes against its definition."""

from dataclasses import replace

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose

import pathkern as pk
from pathkern._features import maps as feature_maps
from pathkern._schedule import devices
from pathkern.kernels.path import kernel as path
from pathkern.kernels.vectors.features import Lattice

pytestmark = pytest.mark.usefixtures("backend")

WEIGHTS = [(0.3, 0.4), (0.3, 0.34), (0.49, 0.02), (0.5, 0), (0, 1), (0, 0), (0.05, 0.1), (0.6, 0.9)]
EXACT = {"rtol": 0, "atol": 1e-12}


def expected(ground, A, B=None, **weights):
    return reference.matrix(
        reference.normalised(lambda s, t: reference.path_sum(ground(s, t), **weights)), A, B
    )


def gaussian(sigma):
    return lambda s, t: reference.gaussians(s, t, sigma)


def delta(s, t):
    return np.equal.outer(np.array(list(s)), np.array(list(t)))


@pytest.fixture
def feature_jobs(monkeypatch):
    """The sizes of the feature maps that matrices went through."""
    sizes = []

    def spy(features, *rest):
        sizes.append(features.size)
        return feature_maps.product_job(features, *rest)

    monkeypatch.setattr(path, "product_job", spy)
    return sizes


@pytest.mark.parametrize(("a", "b"), WEIGHTS)
def test_recursion_and_closed_form(walks, a, b):
    kernel = pk.PathKernel(a, b, sigma=0.5, inversion_invariant=False, normalize=False)
    X = walks(5, 1, 12, channels=2)
    recursion = reference.matrix(
        lambda s, t: reference.path_recursion(gaussian(0.5)(s, t), a, b), X
    )
    assert_allclose(kernel(X), recursion, rtol=1e-13)
    closed = np.array([[reference.path_weight(i, j, a, b) for j in range(9)] for i in range(7)])
    assert_allclose(kernel.weights(7, 9), closed, rtol=1e-13)
    assert_allclose(reference.path_weights(7, 9, a, b), closed, rtol=1e-13)
    assert_allclose(pk.PathKernel(a, b).weights(7, 9), (closed + closed[::-1, ::-1]) / 2, 1e-13)


@pytest.mark.parametrize(("a", "b"), WEIGHTS)
@pytest.mark.parametrize("invariant", [False, True])
@pytest.mark.parametrize("lengths", [(1, 130), (101, 101)], ids=str)
def test_both_routes_are_exact(walks, a, b, invariant, lengths, feature_jobs):
    A, B = walks(8, *lengths), walks(17, *lengths)
    truth = expected(gaussian(0.3), A, B, a=a, b=b, invariant=invariant)
    for method in ("direct", "features"):
        kernel = pk.PathKernel(a, b, 0.3, inversion_invariant=invariant, method=method)
        assert_allclose(kernel(A, B), truth, **EXACT)
    assert len(feature_jobs) == 1
    assert_allclose(kernel.set_params(method="direct").pair(A[0], B[0]), truth[0, 0], **EXACT)
    assert_allclose(kernel.contributions(A[0], B[0]).sum(), truth[0, 0], **EXACT)


@pytest.mark.parametrize(("a", "b"), [(0.3, 0.4), (0.3, 0.34)])
def test_skipped_cells_are_negligible_on_long_input(walks, a, b):
    X = [*walks(2, 1000), *walks(1, 600), np.zeros((1000, 1)), np.arange(1000.0)[:, None] % 2]
    truth = expected(gaussian(0.2), X, a=a, b=b)
    for method in ("direct", "features"):
        assert_allclose(pk.PathKernel(a, b, 0.2, method=method)(X), truth, **EXACT)


@pytest.mark.parametrize("method", ["auto", "direct", "features"])
@pytest.mark.parametrize("sigma", [1e-9, 1e-3, 0.3, 1e9])
@pytest.mark.parametrize("outlier", [0, 1e3, 1e9, 1e200])
def test_outliers_and_extreme_bandwidths(walks, method, sigma, outlier):
    X, Y = walks(4, 5, 40), walks(3, 5, 60)
    Y[0][2] = Y[1][3] = X[0][1] = outlier
    Y[2] += 17
    with np.errstate(over="ignore"):
        truth = expected(gaussian(sigma), Y, X)
    assert_allclose(pk.PathKernel(sigma=sigma, method=method).fit(X).transform(Y), truth, **EXACT)


@pytest.mark.parametrize("method", ["direct", "features"])
@pytest.mark.parametrize(
    "ground",
    [
        pk.GaussianKernel([0.7, 1.5]),
        pk.LaplacianKernel(),
        pk.WaveletKernel(),
        pk.LinearKernel(),
        pk.PolynomialKernel(),
        pk.ProductChebyshevKernel(),
        pk.GeneralizedChebyshevKernel(),
        pk.SecondKindChebyshevKernel(),
        pk.ModifiedChebyshevKernel(),
    ],
    ids=repr,
)
def test_any_vector_kernel_is_a_ground(walks, ground, method):
    X = walks(7, 3, 40, channels=2)
    kernel = pk.PathKernel(ground=ground, method=method).fit(X)
    assert_allclose(kernel(X), expected(kernel.ground_, X), **EXACT)
    assert kernel.is_psd == ground.is_psd


@pytest.mark.parametrize("offset", [0, -1e9])
@pytest.mark.parametrize("sigma", [0.05, 0.7, 40])
@pytest.mark.parametrize("lasting", [False, True])
def test_tabulated_gaussian_features_are_the_lattices(rng, offset, sigma, lasting):
    values = rng.uniform(-2, 2, (50_000, 1)) + offset
    lattice = Lattice.over(values, sigma, lasting)
    pieces = lattice.pieces
    ends = pieces.origin + pieces.spacing * np.arange(len(pieces.table) + 1.0)[:, None]
    for x in (values[:999], ends, ends + sigma):
        assert_allclose(lattice(x), replace(lattice, pieces=None)(x), rtol=0, atol=2e-14)
    x = values[:200]
    assert_allclose(lattice(x) @ lattice(x).T, reference.gaussians(x, x, sigma), **EXACT)


def test_a_function_is_called_on_blocks(walks):
    X, calls = walks(40, 10, 30), []

    def cauchy(x, y):
        calls.append(1)
        return 1 / (1 + reference.squared_distances(x, y))

    gram = pk.PathKernel(ground=cauchy)(X)
    assert len(calls) < 30
    assert_allclose(gram, expected(cauchy, X), **EXACT)


def test_a_function_sees_each_pair_of_symbols_once(words):
    X, pairs = words(30, 1, 20), []

    def same(x, y):
        pairs.extend((u, v) for u in x for v in y)
        return np.equal.outer(x, y)

    assert_allclose(pk.PathKernel(ground=same)(X), expected(delta, X), **EXACT)
    assert len(pairs) == len(set(pairs)) == 16


@pytest.mark.parametrize("method", ["direct", "features"])
def test_symbols(words, method, feature_jobs):
    X, Y = words(19, 1, 70), words(3, 1, 90, "ACXé")
    kernel = pk.PathKernel(method=method).fit(X)
    assert_allclose(kernel.transform(Y), expected(delta, Y, X), **EXACT)
    ground = pk.SubstitutionKernel(np.eye(4) * 3 - 0.5, "TGCA")
    truth = expected(lambda s, t: 3 * delta(s, t) - 0.5, X)
    assert_allclose(pk.PathKernel(ground=ground, method=method)(X), truth, **EXACT)
    assert len(feature_jobs) == 2 * (method == "features")
    with pytest.raises(ValueError, match=r"Sequence 1 has 'X' at step 2"):
        pk.PathKernel(ground=ground, method=method)(["AC", "ACX"])


@pytest.mark.parametrize("ground", [None, np.equal.outer])
def test_a_huge_alphabet(rng, ground):
    X = [[f"w{k}" for k in rng.integers(10**6, size=100)] + ["end"] for _ in range(30)]
    gram = pk.PathKernel(ground=ground, method="features")(X)
    assert_allclose(gram[:4, :4], expected(delta, X[:4]), **EXACT)


def test_growing_weights_on_long_input(walks):
    X = walks(3, 1500, 1600)
    gram = pk.PathKernel(2, 3, 0.5, inversion_invariant=False, method="direct")(X)
    assert 0 < gram[0, 1] < 1
    assert_allclose(pk.PathKernel(2, 3, 0.5, None, False, method="features")(X), gram, **EXACT)
    with pytest.raises(OverflowError, match="normalize=True"):
        pk.PathKernel(2, 3, 0.5, normalize=False)(X)
    with pytest.raises(OverflowError, match="normalize=True"):
        pk.PathKernel(2, 3).weights(1500, 1500)


def test_a_sequence_of_zeros_under_the_linear_ground():
    for method in ("direct", "features"):
        gram = pk.PathKernel(ground="linear", method=method)([[0, 0], [1, 2]])
        assert gram.tolist() == [[0, 0], [0, 1]]


def test_auto_takes_features_only_when_they_pay(walks, feature_jobs, backend):
    pk.PathKernel(sigma=0.5)(walks(5, 100))
    assert not feature_jobs
    pk.PathKernel(sigma=0.5)(walks(6000 if backend == "cuda" else 400, 100))
    assert feature_jobs


def test_features_beyond_the_memory_budget_are_made_tile_by_tile(walks, monkeypatch):
    X = walks(30, 10, 20)
    for device in (devices.Device, devices.Gpu):
        monkeypatch.setattr(device, "feature_budget", 100_000)
    kernel, truth = pk.PathKernel(sigma=0.5, method="features"), expected(gaussian(0.5), X)
    assert_allclose(kernel(X), truth, **EXACT)
    assert_allclose(kernel(X[:1], X), truth[:1], **EXACT)


def test_inversion_invariant_is_eq_11(walks):
    X = walks(6, 3, 9)
    inner = pk.GlobalAlignmentKernel(1, triangular=8)
    mirrored = [s[::-1] for s in X]
    gram = pk.InversionInvariant(inner)(X)
    assert_allclose(gram, (inner(X) + inner(mirrored)) / 2)
    assert_allclose(gram, pk.InversionInvariant(inner)(mirrored))
    assert not np.allclose(gram, inner(X))
