"""The backward sweep and the tracer, against enumeration, whole tables and finite differences."""

from functools import partial

import numpy as np
import pytest
import reference
import reference_backward as slow
from numpy.testing import assert_allclose, assert_array_equal

from pathkern import metrics
from pathkern._data.inputs import as_sequences
from pathkern._schedule.tiles import Workers
from pathkern._sweep import backend as backends
from pathkern._sweep.backward import ONE_THREAD, Pairs, Wanted, trace
from pathkern._sweep.specs import Band, Ground, Rule
from pathkern.kernels.alignment.gradients import log_gak_gradients, soft_dtw_gradients
from pathkern.kernels.path.gradients import path_kernel_gradients

ALL = Wanted(True, True, True)
BOTH = Wanted(True, True)
BANDS = {
    "none": (Band(), {}),
    "radius 0": (Band("sakoe_chiba", 0), {"radius": 0}),
    "radius 9": (Band("sakoe_chiba", 9), {"radius": 9}),
    "slope 4": (Band("itakura", slope=4.0), {"slope": 4}),
}
# Many pairs of one tile each; a few pairs, of many tiles; and one pair.
SHAPES = [(37, 9, 30), (3, 90, 170), (1, 130, 200)]


@pytest.fixture(params=backends.AVAILABLE, autouse=True)
def processor(request, monkeypatch):
    monkeypatch.setattr(backends, "active", request.param)


def paired(S, T, dtype=np.float64):
    a, b = as_sequences(S), as_sequences(T)
    pairs = Pairs.of(a, b, np.arange(len(S)), np.arange(len(S)))
    return pairs._replace(x=pairs.x.astype(dtype), y=pairs.y.astype(dtype))


def assert_gradients(found, expected, tolerance):
    values, by_x, by_y = zip(*expected, strict=True)
    assert_allclose(found.values, values, tolerance, tolerance)
    for ours, parts in ((found.by_x, by_x), (found.by_y, by_y)):
        wanted = np.concatenate(parts)
        assert_allclose(ours, wanted, 0, tolerance * np.abs(wanted).max())


@pytest.mark.parametrize("gamma", [0.01, 1, 100])
@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (5, 1), (4, 6), (6, 5)])
def test_the_expected_alignment_is_that_of_every_alignment(rng, shape, gamma):
    s, t = rng.normal(size=(shape[0], 2)), rng.normal(size=(shape[1], 2))
    value, expected, entropy = slow.enumerated_alignment(reference.squared_distances(s, t), gamma)
    alignment, found = metrics.soft_dtw_alignment(s, t, gamma)
    assert found == pytest.approx(value, 1e-12)
    assert_allclose(alignment, expected, 1e-10, 1e-290)
    gradients = soft_dtw_gradients(paired([s], [t]), gamma, Band(), ALL)
    assert_gradients(gradients, [(value, *slow.by_steps(expected, s, t))], 1e-12)
    assert gradients.by_gamma[0] == pytest.approx(-entropy, 1e-10, 1e-12)


@pytest.mark.parametrize("band", BANDS)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize(("channels", "absolute"), [(1, False), (3, False), (2, True)])
def test_soft_dtw_gradients(walks, shape, band, channels, absolute):
    S, T, (band, limits), gamma = walks(*shape, channels), walks(*shape, channels), BANDS[band], 0.3
    expected = []
    for s, t in zip(S, T, strict=True):
        costs = (np.abs(s[:, None] - t) ** (1 if absolute else 2)).sum(axis=2)
        allowed = reference.allowed(*costs.shape, **limits)
        log, alignment = slow.expected_alignment(np.where(allowed, -costs / gamma, -np.inf))
        expected.append((-gamma * log, *slow.by_steps(alignment, s, t, absolute)))
    for dtype, tolerance in ((np.float64, 1e-10), (np.float32, 1e-4)):
        pairs = paired(S, T, dtype)
        if absolute:
            ground = Ground("laplacian", channels, scales=np.ones(channels, dtype))
            pairs = pairs._replace(ground=ground)
        assert_gradients(soft_dtw_gradients(pairs, gamma, band, BOTH), expected, tolerance)
        alone = soft_dtw_gradients(pairs, gamma, band, Wanted(by_x=False))
        assert_allclose(alone.values, [value for value, *_ in expected], tolerance, tolerance)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_the_derivative_by_gamma_is_the_finite_difference(walks, shape):
    S, T = walks(*shape), walks(*shape)
    above, below = (np.diag(metrics.cdist_soft_dtw(S, T, 0.2 + h)) for h in (1e-6, -1e-6))
    found = soft_dtw_gradients(paired(S, T), 0.2, Band(), Wanted(False, False, True))
    assert_allclose(found.by_gamma, (above - below) / 2e-6, 1e-6)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_gak_and_path_kernel_gradients(walks, shape):
    S, T = walks(*shape, 2), walks(*shape, 2)
    gak, path, one_way = [], [], []
    for s, t in zip(S, T, strict=True):
        g = np.exp(-reference.squared_distances(s, t))
        log, alignment = slow.expected_alignment(np.log(g / (2 - g)))
        gak.append((log, *slow.by_steps(-alignment * 2 / (2 - g), s, t)))
        omega = reference.path_weights(256, 256, 0.3, 0.4)[: len(s), : len(t)]
        for found, weights in ((one_way, omega), (path, (omega + omega[::-1, ::-1]) / 2)):
            found.append(((g * weights).sum(), *slow.by_steps(-g * weights, s, t)))
    for dtype, tolerance in ((np.float64, 1e-10), (np.float32, 1e-4)):
        pairs = paired(S, T, dtype)
        assert_gradients(log_gak_gradients(pairs, BOTH), gak, tolerance)
        for invariant, expected in ((True, path), (False, one_way)):
            found = path_kernel_gradients(pairs, 0.3, 0.4, invariant, BOTH, ONE_THREAD)
            assert_gradients(found, expected, tolerance)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("gamma", [0, 5e-324, 1e-299, 1e-100, 1e-30, 1e-19, 1e-12])
def test_a_vanishing_gamma_gives_the_gradient_along_the_best_path(rng, gamma, dtype):
    # At γ = 1e-299, cost / γ overflows in one pair but not in the other.
    S, T = ([rng.normal(size=(n, 1)).astype(dtype) * z for z in (1e6, 1)] for n in (70, 60))
    found = soft_dtw_gradients(paired(S, T, dtype), gamma, Band(), ALL)
    for k, (s, t) in enumerate(zip(S, T, strict=True)):
        costs = reference.squared_distances(s, t)
        alignment = np.zeros(costs.shape)
        alignment[tuple(np.transpose(slow.best_path(costs)))] = 1
        assert found.values[k] == pytest.approx((costs * alignment).sum(), 1e-5)
        assert_allclose(found.by_x[70 * k : 70 * k + 70], slow.by_steps(alignment, s, t)[0], 1e-4)
    assert_allclose(found.by_gamma, 0, atol=1e-9)


@pytest.mark.parametrize("gamma", [1e10, 1e30, 1e300])
def test_a_huge_gamma_makes_every_alignment_as_likely(rng, gamma):
    s, t = rng.normal(size=(70, 1)), rng.normal(size=(60, 1))
    log_count, alignment = slow.expected_alignment(np.zeros((70, 60)))
    expected = [(-gamma * log_count, *slow.by_steps(alignment, s, t))]
    for dtype in (np.float64, np.float32):
        found = soft_dtw_gradients(paired([s], [t], dtype), gamma, Band(), ALL)
        assert_gradients(found, expected, 1e-5)
        assert found.by_gamma[0] == pytest.approx(-log_count, 1e-5)


def test_a_long_pair_has_the_gradient_of_the_forward_sweep(rng, walks):
    (s, t), direction = walks(2, 2500, 3000), rng.normal(size=(3000, 1))
    direction = direction[: len(s)]
    found = soft_dtw_gradients(paired([s], [t]), 0.05, Band(), BOTH)
    above, below = (metrics.soft_dtw(s + h * direction, t, 0.05) for h in (1e-6, -1e-6))
    assert found.values[0] == pytest.approx(metrics.soft_dtw(s, t, 0.05), 1e-11)
    assert (found.by_x * direction).sum() == pytest.approx((above - below) / 2e-6, 1e-6)


def test_threads_change_no_bit(walks):
    pairs = paired(walks(48, 500, 700), walks(48, 500, 700))
    one, two = (soft_dtw_gradients(pairs, 0.1, Band(), BOTH, Workers(n)) for n in (1, 2))
    for ours, theirs in zip(one[:3], two[:3], strict=True):
        assert_array_equal(ours, theirs)


@pytest.mark.parametrize("band", BANDS)
@pytest.mark.parametrize("shape", [*SHAPES, (9, 500, 560)], ids=str)
@pytest.mark.parametrize("channels", [1, 2])
def test_paths_and_their_ties(rng, walks, shape, band, channels):
    band, limits = BANDS[band]
    S, T = ([np.round(3 * s) for s in walks(*shape, channels)] for _ in range(2))
    found = trace(Rule("dtw"), band, paired(S, T))
    for k in range(0, len(S), 1 + len(S) // 3 * (shape[1] > 200)):
        costs = reference.squared_distances(S[k], T[k])
        costs[~reference.allowed(*costs.shape, **limits)] = np.inf
        path = slow.best_path(costs)
        assert found.listed(k) == path
        assert found.values[k] == sum(costs[cell] for cell in path)


def test_a_table_may_forbid_cells_and_hold_negative_costs(rng):
    costs = np.where(rng.random((5, 6)) < 0.2, np.inf, rng.normal(size=(5, 6)))
    costs[0], costs[:, -1] = -1, 2
    value, expected, _ = slow.enumerated_alignment(costs, 0.5)
    soft = metrics.SoftDTW(costs, 0.5)
    assert soft.compute() == pytest.approx(value, 1e-12)
    assert_allclose(soft.grad(), expected, 1e-11)
    assert metrics.dtw_path_from_metric(costs, metric="precomputed")[0] == slow.best_path(costs)
    costs[2] = np.inf
    with pytest.raises(ValueError, match="no alignment whose cost is finite"):
        metrics.SoftDTW(costs).compute()
    with pytest.raises(ValueError, match="No alignment has a finite cost"):
        metrics.dtw_path_from_metric(costs, metric="precomputed")


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_paths_in_any_unit(walks, unit):
    s, t = walks(2, 140, 170, 2)
    calls = [metrics.frechet_path, metrics.dtw_subsequence_path, metrics.dtw_path_from_metric]
    calls.append(partial(metrics.dtw_path, global_constraint="itakura"))
    calls.append(partial(metrics.dtw_path_limited_warping_length, max_length=172))
    for call in calls:
        (path, distance), found = call(s, t), call(s * unit, t * unit)
        assert found == (path, pytest.approx(distance * unit, rel=1e-12, abs=0))


def test_a_band_with_no_finite_path_is_not_walked():
    for shape in ((40, 70), (300, 170)):
        with pytest.raises(ValueError, match="No alignment has a finite cost"):
            metrics.dtw_path_from_metric(np.full(shape, np.inf), None, "precomputed", "itakura")


@pytest.mark.parametrize("radius", [0, 3, 40])
def test_dtw_path_of_a_long_pair_in_a_narrow_band(rng, radius):
    s, t = (rng.integers(4, size=n).astype(float) for n in (700, 690))
    costs = np.where(reference.allowed(700, 690, radius), (s[:, None] - t) ** 2, np.inf)
    assert metrics.dtw_path(s, t, sakoe_chiba_radius=radius)[0] == slow.best_path(costs)
