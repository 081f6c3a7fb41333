"""The Chebyshev kernels, and the other kernels on vectors and symbols."""

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose
from scipy import special

import pathkern as pk

pytestmark = pytest.mark.usefixtures("backend")

RAW = {"scale": False, "normalize": False}


@pytest.mark.parametrize("name", reference.CHEBYSHEV)
@pytest.mark.parametrize("order", [0, 1, 2, 5, 10])
@pytest.mark.parametrize("features", [1, 7, 60])
def test_chebyshev_kernels_follow_the_vector_recursion(rng, name, order, features):
    A, B = (rng.uniform(-0.99, 0.99, (count, features)) for count in (3, 6))
    extra = {"gamma": 0.5} if "modified" in name else {}

    def literal(x, z):
        return reference.CHEBYSHEV[name](x, z, order)

    unit = reference.matrix(reference.normalised(literal), A, B)
    kernel = pk.get_kernel(name, order=order, scale=False, normalize=True, **extra)
    assert_allclose(kernel(A, B), unit, rtol=1e-9, atol=1e-13)
    assert_allclose(kernel.set_params(**RAW)(A, B), reference.matrix(literal, A, B), rtol=1e-9)


@pytest.mark.parametrize("order", range(7))
def test_table_1_and_eq_19(rng, order):
    x, z = rng.uniform(-1, 1, (2, 3))
    p, q, c = x @ x, z @ z, x @ z
    factors = [[1], [1], [2, -1], [4, -3], [8, -8, 1], [16, -20, 5], [32, -48, 18, -1]]
    terms = [c ** (n % 2) * np.polyval(f, p) * np.polyval(f, q) for n, f in enumerate(factors)]
    value = pk.GeneralizedChebyshevKernel(order, **RAW).pair(x, z)
    assert value == pytest.approx(sum(terms[: order + 1]) / np.sqrt(3 - c), rel=1e-12)


@pytest.mark.parametrize("second_kind", [False, True])
def test_the_polynomials(rng, second_kind):
    x = rng.uniform(-1, 1, (2, 3))
    known = (special.eval_chebyu if second_kind else special.eval_chebyt)(range(9), x[..., None])
    assert_allclose(pk.chebyshev_polynomials(x, 8, second_kind), known)
    ours = pk.vector_chebyshev_polynomials(x[0], 8, second_kind)
    for term, literal in zip(ours, reference.vector_polynomials(x[0], 8, second_kind), strict=True):
        assert_allclose(term, literal)


@pytest.mark.parametrize("name", reference.CHEBYSHEV)
@pytest.mark.parametrize(("features", "order"), [(2, 3), (1000, 10), (40, 400)])
def test_defaults_are_safe_on_raw_tables(rng, name, features, order):
    X = rng.normal(size=(12, features)) * 10.0 ** rng.integers(-5, 5, features)
    X[0], X[1], X[:, 0] = X.max(axis=0), X.min(axis=0), 7  # two corners and a constant column
    kernel = pk.get_kernel(name, order=order).fit(X)
    gram = kernel(np.vstack([X, X[:2] * 1e6]))
    assert np.isfinite(gram).all()
    assert_allclose(gram.diagonal(), 1)
    assert not kernel.is_psd or np.linalg.eigvalsh(gram)[0] > -1e-10


def test_the_second_kind_really_is_indefinite():
    X = np.linspace(-0.9, 0.9, 9)[:, None]
    assert np.linalg.eigvalsh(pk.SecondKindChebyshevKernel(2, **RAW)(X))[0] < -0.01


@pytest.mark.parametrize(
    ("name", "row", "message"),
    [
        ("modified_chebyshev", [0, 1.5], "row 1 has 1.5 in column 1"),
        ("generalized_chebyshev", [1, -1], "singular at row 1"),
        ("product_chebyshev", [0, -1], "singular at row 1"),
    ],
)
def test_the_papers_formula_names_a_row_outside_its_domain(name, row, message):
    with pytest.raises(ValueError, match=message):
        pk.get_kernel(name, **RAW).fit_transform([[0, 0], row])


def test_overflow_is_an_error():
    with pytest.raises(OverflowError, match="Normalise"):
        pk.ProductChebyshevKernel(10, normalize=False).fit_transform(np.eye(1000)[:3])
    with pytest.raises(OverflowError):
        pk.LinearKernel()([[1e200, 1e200]], [[1e200, -1e200]])


@pytest.mark.parametrize("name", reference.BASELINES)
@pytest.mark.parametrize("features", [1, 5, 70])
@pytest.mark.parametrize("offset", [0, 1e6])
def test_baselines(rng, name, features, offset):
    A, B = (rng.normal(size=(count, features)) + offset for count in (5, 300))
    options = {"linear": {}, "polynomial": {"order": 5, "beta": 3}}.get(name, {"sigma": 4.0})
    truth = reference.matrix(lambda x, z: reference.BASELINES[name](x, z, **options), A, B)
    assert_allclose(pk.get_kernel(name, **options)(A, B), truth, rtol=1e-11, atol=1e-13)


def test_automatic_widths_are_median_distances():
    X = [[0, 0], [3, 4], [9, 12]]
    assert pk.GaussianKernel().fit(X).sigma_ == pytest.approx(10)
    assert pk.LaplacianKernel().fit(X).sigma_ == pytest.approx(14)
    modified = pk.ModifiedChebyshevKernel(scale=False).fit(np.divide(X, 20))
    assert modified.gamma_ == pytest.approx(2)


def test_series_of_one_length_are_vectors(rng):
    X = rng.normal(size=(4, 6, 2))
    assert_allclose(pk.LinearKernel()(X), np.einsum("itc,jtc->ij", X, X))


def test_substitution_matrix_is_checked():
    assert pk.SubstitutionKernel([[2, 1], [1, 2]], "ab").is_psd
    assert not pk.SubstitutionKernel([[1, 2], [2, 1]], "ab").is_psd
    for matrix, alphabet, message in [
        ([[1, 0], [0.5, 1]], "ab", "symmetric.*'a', 'b'"),
        (np.eye(3), "ab", "2 by 2"),
        (np.eye(2), "aa", "once"),
        (None, None, "needs a matrix"),
    ]:
        with pytest.raises(ValueError, match=message):
            pk.SubstitutionKernel(matrix, alphabet).pair("a", "a")
