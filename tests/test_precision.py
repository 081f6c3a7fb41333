"""float32 against float64 where one rounding of the steps would not do, and Itakura's boundary."""

from fractions import Fraction
from functools import partial

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal

import pathkern as pk
from pathkern import metrics
from pathkern._sweep.sweeps import Sweeper

pytestmark = pytest.mark.usefixtures("backend")

KERNELS = [
    pk.GlobalAlignmentKernel(4),
    pk.GlobalAlignmentKernel(4, triangular=12),
    pk.GlobalAlignmentKernel(2, pk.LinearKernel()),
    pk.GlobalAlignmentKernel(2, pk.GaussianKernel(1)),
    pk.DTWKernel(2),
    pk.DTWKernel(2, pk.LaplacianKernel(1)),
    pk.PathKernel(sigma=0.5),
    pk.PathKernel(sigma=0.5, method="direct"),
    pk.PathKernel(0.6, 0.9, sigma=0.5, method="direct"),
    pk.PathKernel(ground=pk.LaplacianKernel(1)),
    pk.PathKernel(ground=pk.WaveletKernel(1)),
]
FUNCTIONS = {
    "dtw": metrics.cdist_dtw,
    "frechet": metrics.cdist_frechet,
    "gak": partial(metrics.cdist_gak, sigma=4),
    "soft_dtw": partial(metrics.cdist_soft_dtw, gamma=0.1),
    "soft_dtw at 0": partial(metrics.cdist_soft_dtw, gamma=0),
    "divergence": metrics.cdist_soft_dtw_normalized,
}


def in_float32(kernel):
    return type(kernel)(**kernel.get_params(deep=False) | {"dtype": "float32"})


@pytest.fixture
def groups(walks):
    """Ordinary series, and some that lie far from them: throughout, or only from halfway."""
    X = walks(26, 20, 30, channels=2)
    shifted = [s + 1e9 * (np.arange(len(s)) > 9)[:, None] for s in X[:3]]
    return [*X[:17], *(s + 1e4 for s in X[17:21]), *(s - [0, 1e8] for s in X[21:]), *shifted]


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
@pytest.mark.parametrize("offset", [1e5, 1e9, 1e40])
def test_no_query_changes_anothers_result(walks, kernel, offset):
    X = walks(20, 20, 30)
    expected = kernel(X)
    fitted, untouched = in_float32(kernel).fit(X), in_float32(kernel).fit(X)
    far = [s + offset for s in X]
    fitted.transform(far[:1])
    assert_array_equal(fitted.transform(X), untouched.transform(X))
    assert_allclose(fitted.transform(far + X[:2])[20:], expected[:2], atol=2e-5)


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
def test_kernels_on_groups_far_apart(groups, kernel):
    expected = kernel(groups)
    assert np.triu(expected[21:26, 21:26], 1).max() > 1e-3  # so that blurring them would show
    assert_allclose(in_float32(kernel)(groups), expected, atol=2e-5)
    assert_allclose(in_float32(kernel)(groups[19:], groups), expected[19:], atol=2e-5)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_metrics_on_groups_far_apart(groups, backend, name):
    if (name, backend) == ("frechet", "cuda"):
        pytest.skip("It has no GPU route")
    function, close = FUNCTIONS[name], {"rtol": 2e-5, "atol": 2e-5}
    expected = function(groups)
    assert_allclose(function(groups, dtype="float32"), expected, **close)
    assert_allclose(function(groups[15:], groups, dtype="float32"), expected[15:], **close)
    assert_allclose(function(groups, groups[19:], dtype="float32"), expected[:, 19:], **close)


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_near_copies_keep_their_distance(walks, rng, scale):
    X = [s * scale for s in walks(5, 40)]
    X += [s + rng.normal(size=s.shape) * 1e-7 * scale for s in X]
    assert_allclose(metrics.cdist_dtw(X, dtype="float32"), metrics.cdist_dtw(X), rtol=2e-5)


def test_a_cost_from_a_kernel_does_not_cancel(walks):
    X, kernel = [s + 300 for s in walks(9, 20)], pk.DTWKernel(2, pk.PolynomialKernel(1, 1))
    assert_allclose(in_float32(kernel)(X), pk.DTWKernel(2)(X), atol=1e-6)


@pytest.mark.parametrize("function", [metrics.cdist_dtw, metrics.cdist_soft_dtw])
def test_a_distance_beyond_float32_is_refused(function):
    with pytest.raises(ValueError, match=r"too large.*float64"):
        function([[0.0, 1], [1e50, 0]], dtype="float32")


def test_ordinary_data_is_swept_in_float32_alone(walks, monkeypatch):
    monkeypatch.delattr(Sweeper, "_in_float64")
    X = [s + 1e6 for s in walks(20, 100, 140)]
    for function in (metrics.cdist_dtw, metrics.cdist_gak, metrics.cdist_soft_dtw_normalized):
        assert function(X, dtype="float32").dtype == np.float32
    assert pk.PathKernel(method="direct", dtype="float32").fit_transform(X).dtype == np.float32


@pytest.mark.parametrize(
    ("slope", "m", "n"),
    [("1.4", 46, 46), ("1.4", 91, 91), ("1.15", 101, 101), ("2.3", 70, 50), ("4/3", 40, 45)],
)
def test_itakura_keeps_the_cells_on_its_boundary(slope, m, n):
    """A step of 1 in each sequence costs nothing only if some path goes through their cell."""
    slope = Fraction(slope)
    allowed = reference.allowed(m, n, slope=slope)
    A, B = np.eye(m)[1:-1], np.eye(n)[1:-1]
    free = metrics.cdist_dtw(A, B, itakura_max_slope=float(slope)) == 0
    inner = allowed[1:-1, 1:-1] & allowed[:-2, :-2] & allowed[2:, 2:]
    assert_array_equal(free, inner)


def test_itakura_has_the_values_of_tslearn_0_11_at_a_decimal_slope():
    time = np.arange(46) / 45
    warped = [np.sin(13.5 * time**power) for power in (0.5, 2, 3)]
    distances = metrics.cdist_dtw([np.sin(13.5 * time)], warped, itakura_max_slope=1.4)
    assert_allclose(distances[0], [6.473229932424753, 5.990078596028786, 5.218007153222492], 1e-12)
