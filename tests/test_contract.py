"""What every registered kernel promises, on every back end."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import pathkern as pk
from pathkern._sweep import backend as backends

KERNELS = {name: pk.get_kernel(name) for name in pk.list_kernels()} | {
    "substitution": pk.SubstitutionKernel(np.eye(4) + 0.25, "ACGT"),
    "path-direct": pk.PathKernel(method="direct"),
    "path-features": pk.PathKernel(method="features"),
    "path-chebyshev": pk.PathKernel(ground=pk.GeneralizedChebyshevKernel()),
    "gak-triangular": pk.GlobalAlignmentKernel(triangular=6),
    "dtw-banded": pk.DTWKernel(sakoe_chiba_radius=2),
    "inversion": pk.InversionInvariant(pk.GlobalAlignmentKernel(triangular=9)),
}
CLOSE = {"rtol": 1e-10, "atol": 1e-12}


@pytest.fixture(params=KERNELS)
def kernel(request, backend):
    return clone(KERNELS[request.param])


@pytest.fixture
def make(kernel, rng, walks, words):
    if isinstance(kernel, pk.SequenceKernel):
        return lambda count: walks(count, 1, 35)
    if isinstance(kernel, pk.VectorKernel):
        return lambda count: list(rng.normal(size=(count, 5)))
    return lambda count: words(count, 1, 1)


def test_gram_matrix_is_symmetric_with_its_diagonal_and_psd_where_claimed(kernel, make):
    X = make(40)
    gram = kernel.fit_transform(X)
    assert_array_equal(gram, gram.T)
    assert_allclose(gram.diagonal(), kernel.diag(X), **CLOSE)
    assert_allclose(kernel.transform(X), gram, **CLOSE)
    assert np.ptp(gram) > 0.01
    spectrum = np.linalg.eigvalsh(gram)
    assert not kernel.is_psd or spectrum[0] > -1e-11 * spectrum[-1]


@pytest.mark.parametrize("count", [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33])
def test_counts_around_the_lane_width(kernel, make, count):
    X, Y = make(count), make(3)
    kernel.fit(X)
    expected = [[kernel.pair(s, t) for t in X] for s in Y]
    assert_allclose(kernel.transform(Y), expected, **CLOSE)
    assert_allclose(kernel(X, Y).T, expected, **CLOSE)


def test_threads_change_no_bit(kernel, make):
    X = make(300)
    gram = kernel.fit_transform(X)
    assert_array_equal(clone(kernel).set_params(n_jobs=3).fit_transform(X), gram)
    assert_allclose(kernel(X[:5], X[-5:]), gram[:5, -5:], **CLOSE)


def test_clones_and_pickles_agree_on_any_back_end(kernel, make, monkeypatch):
    X, Y = make(9), make(4)
    expected = kernel.fit(X).transform(Y)
    assert not hasattr(clone(kernel), "X_fit_")
    assert_array_equal(clone(kernel).fit(X).transform(Y), expected)
    stored = pickle.dumps(kernel)
    monkeypatch.setattr(backends, "active", backends.AVAILABLE[0])
    assert_allclose(pickle.loads(stored).transform(Y), expected, **CLOSE)


def test_input_is_neither_changed_nor_kept(kernel, rng):
    if not isinstance(kernel, pk.SequenceKernel | pk.VectorKernel):
        X = rng.choice(list("ACGT"), (6, 1))
    else:
        X = rng.integers(-9, 9, (6, 11)).astype(float)
        expected = kernel.fit_transform(X)
        for form in (np.asfortranarray(X), X.astype(np.int8), X.astype(">f4"), X.tolist()):
            assert_array_equal(kernel.fit_transform(form), expected)
    original = X.copy()
    X.flags.writeable = False
    expected = kernel.fit_transform(X)
    X.flags.writeable = True
    X[:] = X[0]
    assert_allclose(kernel.transform(original), expected, **CLOSE)


def test_out_is_filled(kernel, make):
    X = make(7)
    out = np.empty((7, 7))
    assert kernel.fit(X)(X, out=out) is out
    assert_allclose(out, kernel(X), **CLOSE)


@pytest.mark.parametrize("name", ["path", "window_path", "gak", "dtw", "path-chebyshev"])
@pytest.mark.parametrize("factor", [1000, 1e-200, 1e200])
def test_a_channels_units_do_not_matter(name, factor, walks):
    X = walks(12, 5, 30, channels=3)
    scaled = [s * [1, factor, 1] for s in X]
    expected = clone(KERNELS[name]).fit_transform(X)
    assert_allclose(clone(KERNELS[name]).fit_transform(scaled), expected, **CLOSE)
