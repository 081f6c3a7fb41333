"""DTW, GAK and soft-DTW against their definitions, through batches and through single pairs."""

import math

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose

import pathkern as pk
from pathkern import metrics
from pathkern._schedule.tiles import fill_matrix
from pathkern._sweep import function_tables
from pathkern.metrics import _arguments

pytestmark = pytest.mark.usefixtures("backend")

BANDS = [{}, {"radius": 0}, {"radius": 3}, {"radius": 40}, {"slope": 2.5}, {"slope": 4}]


def named(band):
    return {"sakoe_chiba_radius": band.get("radius"), "itakura_max_slope": band.get("slope")}


def test_the_references_agree_with_every_alignment_enumerated(walks):
    for s, t in zip(walks(6, 1, 5), walks(6, 1, 5), strict=True):
        costs = reference.squared_distances(s, t)
        sums = np.array([sum(path) for path in reference.along_every_alignment(costs)])
        g = reference.gaussians(s, t, 0.7)
        total = sum(math.prod(path) for path in reference.along_every_alignment(g / (2 - g)))
        assert reference.dtw(s, t) == pytest.approx(math.sqrt(sums.min())) == metrics.dtw(s, t)
        assert reference.soft_dtw(s, t, 2) == pytest.approx(-2 * math.log(np.exp(-sums / 2).sum()))
        assert reference.log_gak(s, t, 0.7) == pytest.approx(math.log(total))
        assert metrics.unnormalized_gak(s, t, 0.7) == pytest.approx(total, rel=1e-13)


@pytest.mark.parametrize("band", BANDS, ids=str)
@pytest.mark.parametrize("channels", [1, 3])
def test_matrices_within_a_band(walks, band, channels):
    low = 22 if "slope" in band else 1
    A, B = walks(3, low, 40, channels), walks(19, low, 40, channels)
    expected = reference.matrix(lambda s, t: reference.dtw(s, t, **band), A, B)
    assert_allclose(metrics.cdist_dtw(A, B, **named(band)), expected, rtol=1e-13)
    assert_allclose(metrics.cdist_dtw(B, A, **named(band)).T, expected, rtol=1e-13)
    for gamma in (1e-3, 1):
        expected = reference.matrix(lambda s, t, g=gamma: reference.soft_dtw(s, t, g, **band), A, B)
        assert_allclose(metrics.cdist_soft_dtw(A, B, gamma, **named(band)), expected, rtol=1e-11)


@pytest.mark.parametrize("band", BANDS, ids=str)
@pytest.mark.parametrize(("m", "n"), [(63, 65), (64, 64), (129, 200), (333, 257)])
def test_one_long_pair_within_a_band(walks, band, m, n):
    (s,), (t,) = walks(1, m, channels=1 + m % 2), walks(1, n, channels=1 + m % 2)
    expected = reference.dtw(s, t, **band)
    assert metrics.dtw(s, t, **named(band)) == pytest.approx(expected, rel=1e-13)
    for gamma in (1e-3, 1):
        expected = reference.soft_dtw(s, t, gamma, **band)
        assert metrics.soft_dtw(s, t, gamma, **named(band)) == pytest.approx(expected, rel=1e-11)


def test_itakura_is_symmetric_and_refuses_exactly_the_impossible(rng):
    for m, n in np.ndindex(14, 14):
        s, t = rng.normal(size=m + 1), rng.normal(size=n + 1)
        for slope in (1, 1.5, 2, 3):
            expected = reference.dtw(s, t, slope=slope)
            if expected == math.inf:
                with pytest.raises(ValueError, match="No path fits"):
                    metrics.dtw(s, t, itakura_max_slope=slope)
            else:
                assert metrics.dtw(s, t, itakura_max_slope=slope) == pytest.approx(expected)


@pytest.mark.parametrize(
    "form",
    [{}, {"local": "plain"}, {"triangular": 7}, {"local": "plain", "triangular": 30}],
    ids=str,
)
@pytest.mark.parametrize("sigma", [1e-120, 1e-9, 0.01, 0.3, 50, 1e200])
def test_log_gak_at_any_sigma(walks, form, sigma):
    A, B = walks(2, 1, 90, 2), [*walks(17, 1, 90, 2), np.full((9, 2), 1e6)]
    kernel = pk.GlobalAlignmentKernel(sigma, normalize=False, **form)
    sigma = min(sigma, 1e100)
    expected = reference.matrix(lambda s, t: reference.log_gak(s, t, sigma, **form), A, B)
    assert_allclose(kernel.log(A, B), expected, rtol=1e-11, atol=1e-13)
    assert_allclose([kernel.log(A[:1], [t]).item() for t in B], expected[0], rtol=1e-11, atol=1e-13)


@pytest.mark.parametrize(("m", "n"), [(100, 1500), (1, 3000), (900, 900)])
def test_gak_at_any_length(walks, m, n):
    A, B = walks(1, m), walks(2, n)
    for sigma in (0.2, 20):
        expected = reference.matrix(lambda s, t, w=sigma: reference.log_gak(s, t, w), A, B)
        kernel = pk.GlobalAlignmentKernel(sigma, normalize=False)
        assert_allclose(kernel.log(A, B), expected, rtol=1e-11, atol=1e-11)
        assert_allclose(kernel.log(B, A).T, expected, rtol=1e-11, atol=1e-11)


def manhattan(x, y):
    return abs(x[:, None] - y).sum(axis=2)


def kernel_costs(kernel):
    return lambda s, t: (kernel.diag(s)[:, None] + kernel.diag(t) - 2 * kernel(s, t)).clip(0)


@pytest.mark.parametrize(
    "cost",
    [
        manhattan,
        pk.LinearKernel(),
        pk.GaussianKernel([0.5, 2]),
        pk.LaplacianKernel(1),
        pk.WaveletKernel(1),
        pk.PolynomialKernel(2, 3),
        pk.DeltaKernel(),
    ],
    ids=lambda cost: getattr(cost, "__name__", repr(cost)),
)
def test_any_cost(walks, cost):
    X = walks(6, 2, 20, channels=2)
    costs = kernel_costs(cost) if isinstance(cost, pk.Kernel) else cost
    expected = reference.matrix(lambda s, t: reference.log_gak_of(costs(s, t), 0.8), X)
    kernel = pk.GlobalAlignmentKernel(0.8, cost, normalize=False)
    assert_allclose(kernel.log(X), expected, rtol=1e-10)
    expected = reference.matrix(
        lambda s, t: math.exp(-(reference.dtw_of(costs(s, t)) ** 2) / 18), X
    )
    assert_allclose(pk.DTWKernel(3, cost)(X), expected, rtol=1e-10)
    assert 0 < pk.DTWKernel(cost=cost).fit(X).sigma_ < math.inf
    assert 0 < pk.GlobalAlignmentKernel(cost=cost).fit(X).sigma_ < math.inf


def test_a_function_on_a_long_pair_sees_a_few_rows_at_a_time(walks, monkeypatch):
    monkeypatch.setattr(function_tables, "_TABLE_CELLS", 1000)
    (s, t), heights = walks(2, 200, 300), []

    def cost(x, y):
        heights.append(len(x))
        return manhattan(x, y)

    value = pk.GlobalAlignmentKernel(1, cost, normalize=False).log([s], [t]).item()
    assert value == pytest.approx(reference.log_gak_of(manhattan(s, t), 1), rel=1e-11)
    assert max(heights) <= 64


def test_symbols_seen_and_unseen(words):
    X, Y = words(18, 1, 25), [*words(3, 1, 25, "ACXY"), ["A", "long token", "C"]]
    kernel = pk.GlobalAlignmentKernel(normalize=False).fit(X)
    expected = reference.matrix(lambda s, t: reference.log_gak(s, t, kernel.sigma_), Y, X)
    assert_allclose(kernel.transform(Y), np.exp(expected), rtol=1e-11)
    assert_allclose(metrics.cdist_dtw(Y, X), reference.matrix(reference.dtw, Y, X))


@pytest.mark.parametrize("scale", [1e-280, 1e-170, 1e170, 1e300])
def test_dtw_near_the_ends_of_the_float_range(walks, scale):
    X = walks(5, 3, 9)
    expected = metrics.cdist_dtw(X)
    mixed = metrics.cdist_dtw([s * scale for s in X] + X)
    assert_allclose(mixed[:5, :5], expected * scale, rtol=1e-13)
    assert_allclose(mixed[5:, 5:], expected, rtol=1e-13)
    s, t = X[0] * scale, X[1] * scale
    assert_allclose([metrics.dtw(s, t), metrics.dtw_path(s, t)[1]], expected[0, 1] * scale, 1e-13)


@pytest.mark.parametrize("band", BANDS, ids=str)
@pytest.mark.parametrize(("m", "n"), [(30, 30), (300, 500), (700, 400)])
def test_dtw_path_is_a_best_alignment(walks, band, m, n):
    (s,), (t,) = walks(1, m), walks(1, n)
    t[n // 5 : -n // 5] = s[m // 2]  # a long run along one row, wider than the first window
    path, distance = metrics.dtw_path(s, t, **named(band))
    i, j = np.transpose(path)
    assert (path[0], path[-1]) == ((0, 0), (m - 1, n - 1))
    assert {tuple(step) for step in np.diff(path, axis=0)} <= {(0, 1), (1, 0), (1, 1)}
    assert reference.allowed(m, n, **band)[i, j].all()
    assert distance == pytest.approx(reference.dtw(s, t, **band), rel=1e-12)
    assert np.linalg.norm(s[i] - t[j]) == pytest.approx(distance, rel=1e-12)


@pytest.mark.parametrize("name", ["dtw", "gak", "path", "window_path"])
@pytest.mark.parametrize("channels", [1, 3])
def test_float32_is_close(walks, name, channels):
    X = [s + 1e6 for s in walks(35, 20, 150, channels)]
    single = pk.get_kernel(name, dtype="float32").fit_transform(X)
    assert single.dtype == np.float32
    assert_allclose(single, pk.get_kernel(name).fit_transform(X), atol=1e-4)


def test_float32_metrics_are_close(walks):
    X = [s * 1e30 + 1e36 for s in walks(35, 100, 140)]
    assert_allclose(metrics.cdist_dtw(X, dtype="float32"), metrics.cdist_dtw(X), rtol=1e-5)
    X = walks(5, 100, 140)
    beside_an_outlier = metrics.cdist_dtw([*X, [[1e25]]], dtype="float32")[:5, :5]
    assert_allclose(beside_an_outlier, metrics.cdist_dtw(X), rtol=1e-5)
    expected = metrics.cdist_soft_dtw(X, gamma=0.01)
    assert_allclose(metrics.cdist_soft_dtw(X, gamma=0.01, dtype="float32"), expected, 1e-4)


@pytest.mark.parametrize("band", BANDS, ids=str)
@pytest.mark.parametrize("channels", [1, 2])
def test_a_few_small_arrays_give_what_their_lists_do(walks, monkeypatch, band, channels):
    X = walks(5, 8, 16, channels)
    lists, options = [s.tolist() for s in X], named(band)
    others = [metrics.cdist_frechet, metrics.cdist_soft_dtw]
    others += [metrics.cdist_lcss] * ("slope" not in band)
    from_lists = [function(lists, **options) for function in others]
    monkeypatch.setattr(_arguments, "fill_matrix", None)  # so arrays must not reach the scheduler
    for function, values in zip(others, from_lists, strict=True):
        # Soft-DTW is a logarithm, so where it is 0 its rounding error is absolute.
        assert_allclose(function(X, **options), values, rtol=1e-12, atol=1e-13)
    expected = reference.matrix(lambda s, t: reference.dtw(s, t, **band), X)
    assert_allclose(metrics.cdist_dtw(X, **options), expected, rtol=1e-13)
    monkeypatch.setattr(_arguments, "fill_matrix", fill_matrix)
    assert_allclose(metrics.cdist_dtw(X[:1], X[1:], **options), expected[:1, 1:], rtol=1e-13)
    assert_allclose(metrics.cdist_dtw(X[:2], X, **options), expected[:2], rtol=1e-13)
    for i in range(4):
        path, distance = metrics.dtw_path(X[i], X[4], **options)
        assert path == metrics.dtw_path(lists[i], lists[4], **options)[0]
        assert distance == pytest.approx(expected[i, 4], rel=1e-13)
        for gamma in (1e-4, 2):
            truth = reference.soft_dtw(X[i], X[4], gamma, **band)
            assert metrics.soft_dtw(X[i], X[4], gamma, **options) == pytest.approx(truth, rel=1e-11)


@pytest.mark.parametrize(
    "function",
    [
        metrics.dtw,
        metrics.soft_dtw,
        lambda s, t: metrics.dtw_path(s, t)[1],
        lambda s, t: metrics.cdist_dtw([s, t]),
        metrics.gak,
        metrics.lcss,
        metrics.frechet,
        lambda s, t: metrics.lcss_path(s, t)[1],
        lambda s, t: metrics.cdist_frechet([s, t]),
        lambda s, t: metrics.cdist_lcss([s, t]),
        lambda s, t: metrics.cdist_soft_dtw([s], [t]),
        pk.GlobalAlignmentKernel(1).pair,
    ],
)
def test_small_arrays_are_still_checked(function):
    s = np.array([1.0, 2, 4])
    with pytest.raises(ValueError, match="NaN at step 1"):
        function(s, np.array([1, np.nan, 2]))
    with pytest.raises(ValueError, match="channel"):
        function(s, np.ones((3, 2)))
    expected = function(s, np.array([0.0, 3]))
    for same in (np.array([0, 3, np.nan]), np.array([3.0, 0])[::-1], np.array([0, 3], ">f8")):
        assert_allclose(function(s, same), expected, rtol=1e-14)


@pytest.mark.parametrize(
    "function", [metrics.cdist_dtw, metrics.cdist_lcss, metrics.cdist_soft_dtw]
)
def test_a_few_small_arrays_with_their_channels_first_are_refused(rng, function):
    with pytest.raises(ValueError, match="9 channels, but a length of only 2"):
        function(list(rng.normal(size=(3, 2, 9))))


@pytest.mark.parametrize("local", ["cuturi", "plain"])
@pytest.mark.parametrize("channels", [1, 2])
def test_the_local_kernel_is_right_on_every_route(local, channels):
    """Sequences of one step give log κ itself. A call's largest cost picks the route."""
    for largest in np.geomspace(1e-5, 40, 60):
        gaps = np.sqrt(np.linspace(0, 2 * largest, 32) / channels)
        B = gaps[:, None, None] * np.ones(channels)
        u = channels * gaps**2 / 2
        expected = -np.log1p(2 * np.expm1(u)) if local == "cuturi" else -u
        for dtype, tolerance in (("float64", 4e-14), ("float32", 1e-6)):
            kernel = pk.GlobalAlignmentKernel(1, local=local, normalize=False, dtype=dtype)
            assert_allclose(kernel.log(B[:1], B)[0], expected, tolerance, tolerance / 2)


@pytest.mark.parametrize("sigma", [1, 2, 4, 8, 30, 1e-12])
@pytest.mark.parametrize(("m", "n"), [(60, 60), (50, 70), (9, 110)])
def test_gak_at_usual_bandwidths(walks, sigma, m, n):
    scale, sigma = (sigma, 9) if sigma < 1 else (1, sigma)  # its powers would overflow
    A, B = walks(1, m), walks(16, n)
    expected = reference.matrix(lambda s, t: reference.log_gak(s, t, sigma), A, B)
    kernel = pk.GlobalAlignmentKernel(sigma * scale, normalize=False)
    logs = kernel.log(np.multiply(A, scale), np.multiply(B, scale))
    assert_allclose(logs, expected, rtol=0, atol=5e-13)


def test_each_batch_chooses_a_route_for_its_own_columns(walks):
    """Later batches, and later columns, hold far larger costs than the first."""
    A, B = walks(2, 20), walks(48, 170)
    for t in B[32:]:
        t[-5:] += 30
    expected = reference.matrix(lambda s, t: reference.log_gak(s, t, 9), A, B)
    assert_allclose(pk.GlobalAlignmentKernel(9, normalize=False).log(A, B), expected, 0, 1e-12)


def test_soft_dtw_avoids_a_cell_whose_cost_overflows():
    s, *others = (np.array([k, 1e200, 0, 1e200]) for k in range(33))
    assert metrics.soft_dtw(s, others[0], gamma=1e-4) == pytest.approx(1)
    assert_allclose(metrics.cdist_soft_dtw([s], others, gamma=1e-4)[0], np.arange(1, 33) ** 2)


@pytest.mark.parametrize("radius", [1, 2, 3, 6, 50])
def test_a_band_over_pairs_of_one_shape(rng, radius):
    for m, n in [*np.ndindex(7, 7), (20, 20), (21, 26), (30, 17)]:
        A, B = rng.normal(size=(1, m + 1, 1)), rng.normal(size=(16, n + 1, 1))
        expected = [reference.dtw(A[0], t, radius=radius) for t in B[::5]]
        distances = metrics.cdist_dtw(A, B.tolist(), sakoe_chiba_radius=radius)
        assert_allclose(distances[0, ::5], expected, rtol=1e-13)
