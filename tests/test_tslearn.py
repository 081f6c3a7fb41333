"""Changing the import changes no number."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pathkern import metrics

theirs = pytest.importorskip("tslearn.metrics")

CONSTRAINTS = [
    {},
    {"global_constraint": "sakoe_chiba"},
    {"sakoe_chiba_radius": 4},
    {"global_constraint": "itakura", "sakoe_chiba_radius": 4},
    {"itakura_max_slope": 3.0},
]


@pytest.fixture(params=[1, 3], ids="{} channels".format)
def data(request, walks):
    return walks(5, 24, 32, request.param), walks(4, 24, 32, request.param)


@pytest.mark.parametrize("name", metrics.__all__)
def test_same_arguments_and_defaults(name):
    def described(function, *extras):
        parameters = inspect.signature(function).parameters.values()
        return [(p.name, p.default) for p in parameters if p.name not in extras]

    ours = described(getattr(metrics, name), "dtype", "device")
    assert ours == described(getattr(theirs, name), "be")


def assert_same(name, *arguments, **options):
    expected = getattr(theirs, name)(*arguments, **options)
    assert_allclose(getattr(metrics, name)(*arguments, **options), expected, 1e-10, 1e-12)


@pytest.mark.parametrize("constraint", CONSTRAINTS, ids=str)
def test_dtw_and_soft_dtw(data, constraint):
    A, B = data
    for name in ("dtw", "soft_dtw"):
        assert_same(name, A[0], B[0], **constraint)
    for name in ("cdist_dtw", "cdist_soft_dtw", "cdist_soft_dtw_normalized"):
        assert_same(name, A, **constraint)
        assert_same(name, A, B, **constraint)


@pytest.mark.parametrize("constraint", CONSTRAINTS, ids=str)
def test_dtw_path_breaks_ties_the_same_way(rng, constraint):
    s, t = rng.integers(3, size=150).astype(float), rng.integers(3, size=120).astype(float)
    assert metrics.dtw_path(s, t, **constraint) == theirs.dtw_path(s, t, **constraint)


def test_gak(data):
    A, B = data
    assert_same("sigma_gak", A, random_state=3)
    assert_same("sigma_gak", A, n_samples=500, random_state=3)
    for name in ("gak", "unnormalized_gak"):
        assert_same(name, A[0], B[0], sigma=2.0)
    assert_same("cdist_gak", A)
    assert_same("cdist_gak", A, B, sigma=3.0)


def test_sigma_gak_is_usable_where_tslearns_is_zero():
    X = np.array([[0] * 7 + [5], [0, 0, 0, 5, 0, 0, 0, 0]])
    assert theirs.sigma_gak(X, random_state=0) == 0
    assert metrics.sigma_gak(X, random_state=0) == pytest.approx(5 * 8**0.5)
