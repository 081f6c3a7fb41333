"""Shapelets, competing filters, interval quantiles, step-by-step values, and the views."""

import os
import signal
import threading

import numpy as np
import pytest
import reference
import reference_shapes as literal
from numpy.testing import assert_allclose
from scipy.stats import entropy
from sklearn.base import clone

import pathkern as pk
from pathkern.kernels.shapes.signals import VIEWS, Signals

pytestmark = pytest.mark.usefixtures("backend")
CLOSE = {"rtol": 1e-8, "atol": 1e-9}
FAMILIES = [
    pk.WindowPathKernel(banks=3, scale="within", hop=0.25),
    pk.ShapeletKernel(banks=4, match="raw"),
    pk.CompetingFilterKernel(banks=3),
    pk.CompetingFilterKernel(banks=3, whiten=True),
    pk.QuantileKernel(),
    pk.QuantileKernel(view="log_spectrum"),
    pk.PointwiseKernel(4),
]


@pytest.fixture(params=[1, 3])
def X(request, walks):
    """Ragged: longer than a run of windows, and shorter than one window."""
    return [*walks(7, 70, 150, request.param), *walks(2, 1, 4, request.param)]


def path_gram(tables):
    return literal.cosines(
        reference.matrix(lambda s, t: reference.path_sum(s @ t.T, 0.49, 0.02), list(tables))
    )


@pytest.mark.parametrize("view", VIEWS)
def test_views(X, view):
    data = pk.QuantileKernel().pack(X)
    for seen, s in zip(Signals.of(data, view, False)(data), X, strict=True):
        assert_allclose(seen, literal.view(s, X, view), atol=1e-7)


@pytest.mark.parametrize(("match", "segments"), [("shape", 1), ("centred", 3), ("raw", 1)])
def test_shapelets(X, match, segments):
    kernel = pk.ShapeletKernel(4, 7, match, segments=segments).fit(X)
    learnt = kernel.features_.statistics
    seen = [literal.view(s, X, "values") for s in X]
    table = np.array([literal.shapelet_statistics(s, learnt, segments) for s in seen])
    assert table[:, :, 0].min(axis=(0, 1)).max() < 0.1 * table[:, :, 0].mean()  # they are windows
    table[:, :, 0] /= -2
    expected = path_gram(literal.squashed(table.reshape(len(X), segments, -1)))
    assert_allclose(kernel(X), expected, **CLOSE)


def test_matched_filters(X):
    kernel = pk.ShapeletKernel(4, 7, "product", "distances").fit(X)
    learnt = kernel.features_.statistics
    banks = list(zip(learnt.mixes, learnt.shapes, learnt.shapelets, strict=True))

    def peaks(s):
        return np.ravel([(literal.windows(s, *at, 7, 3, 0.25) @ w).max(axis=0) for *at, w in banks])

    rows = np.array([peaks(literal.view(s, X, "values")) for s in X])
    rows = (rows - rows.mean(axis=0)) / np.sqrt(rows.var(0) + 0.01 * rows.var(0).mean() + 1e-6)
    assert_allclose(kernel(X), literal.cosines(rows @ rows.T), **CLOSE)


def test_a_shapelet_occurs_in_a_few_percent_of_the_training_windows(walks):
    X = walks(30, 200)
    kernel = pk.ShapeletKernel(4, statistic="counts").fit(X)
    shares = kernel.features_.statistics(kernel.pack(X)) ** 2
    assert shares.mean() == pytest.approx(0.07, abs=0.01)


@pytest.mark.parametrize(("view", "hop", "segments"), [("values", 0.25, 1), ("differences", 0, 3)])
def test_competing_filters(X, view, hop, segments):
    kernel = pk.CompetingFilterKernel(3, view, segments=segments).fit(X)
    learnt = kernel.features_.statistics
    table = np.array(
        [literal.winner_shares(literal.view(s, X, view), learnt, segments, hop) for s in X]
    )
    assert_allclose(learnt(kernel.pack(X)), table.reshape(len(X), -1), **CLOSE)
    table -= table.mean(axis=0)
    assert_allclose(kernel(X), path_gram(table * kernel.features_.gains), **CLOSE)


def test_whitened_filters_share_the_wins_on_smooth_series(rng):
    X = rng.normal(size=(20, 200)).cumsum(axis=1).cumsum(axis=1)

    def bits(whiten):
        kernel = pk.CompetingFilterKernel(1, whiten=whiten).fit(X)
        shares = np.square(kernel.features_.statistics(kernel.pack(X))).mean(axis=0)
        return entropy(shares.reshape(16, 32), base=2, axis=1).mean()

    assert bits(False) + 1 < bits(True) <= 5


@pytest.mark.parametrize("kernel", FAMILIES, ids=repr)
def test_neither_order_nor_repeats_change_what_is_learnt(kernel, X):
    assert_allclose(clone(kernel).fit(X[::-1] + X[:3])(X), clone(kernel).fit(X)(X), **CLOSE)


def test_scaling_within_series(X):
    kernel = pk.CompetingFilterKernel(3, segments=3, weights="flat", scale="within").fit(X)
    learnt = kernel.features_.statistics
    table = np.array(
        [literal.winner_shares(literal.view(s, X, "values"), learnt, 3, 0.25) for s in X]
    )
    table -= table.mean(axis=0)
    noise = 3 * table.var(axis=1).mean(axis=0)
    rows = table.sum(axis=1) / np.sqrt(noise + 0.01 * noise.mean() + 3e-6)
    assert_allclose(kernel(X), literal.cosines(rows @ rows.T), **CLOSE)


@pytest.mark.parametrize("depth", [1, 3, 6])
def test_quantiles(X, depth):
    length = round(np.median([len(s) for s in X]))
    table = [literal.interval_quantiles(literal.view(s, X, "values"), depth, length) for s in X]
    rows = literal.squashed(np.array(table)[:, None])[:, 0]
    assert_allclose(
        pk.QuantileKernel(depth).fit_transform(X), literal.cosines(rows @ rows.T), **CLOSE
    )


def test_the_sorting_network_at_every_length(rng):
    X = [rng.integers(-5, 5, (n, 1)) + rng.random((n, 1)).round(1) for n in range(1, 128)]
    kernel = pk.QuantileKernel(1).fit(X)
    for s in X:
        expected = literal.interval_quantiles(literal.view(s, X, "values"), 1, 64)
        assert_allclose(kernel.features_.statistics(kernel.pack([s]))[0], expected, **CLOSE)


@pytest.mark.parametrize("components", [0, 3])
def test_step_by_step(rng, components):
    X = rng.normal(size=(9, 1024, 2)) * [1, 50]
    rows = (X / X.std(axis=(0, 1))).reshape(9, 512, 2, 2).mean(axis=2).reshape(9, -1)
    rows = (rows - rows.mean(axis=0)) / np.sqrt(rows.var(axis=0).sum())
    leading = rows @ np.linalg.svd(rows, full_matrices=False)[2][:components].T
    expected = rows @ rows.T + (leading @ leading.T) ** 2 / 4
    assert_allclose(pk.PointwiseKernel(components).fit_transform(X), expected, atol=1e-7)


@pytest.mark.parametrize("kernel", FAMILIES, ids=repr)
class TestEveryFamily:
    def test_units_and_offsets_do_not_matter(self, kernel, walks):
        X = walks(12, 20, 40, channels=2)
        moved = [s * [1e-150, 1e150] + [3e-149, -2e152] for s in X]
        assert_allclose(
            clone(kernel).fit_transform(moved), clone(kernel).fit_transform(X), atol=1e-6
        )

    def test_a_wild_sequence_is_as_good_as_absent(self, kernel, walks):
        X, wild = walks(20, 30, channels=2), walks(1, 30, channels=2)
        wild[0][7] = 1e9
        expected = clone(kernel).fit_transform(X)
        assert_allclose(clone(kernel).fit_transform(X + wild)[:20, :20], expected, atol=1e-6)

    def test_what_is_constant_to_rounding_is_constant(self, kernel, walks, rng):
        X = np.array(walks(12, 30, channels=2))
        X[:, :, 1] = 0.3
        expected = clone(kernel).fit_transform(X)
        X[:, :, 1] = rng.choice([0.3, 0.1 + 0.2], (12, 30))
        assert_allclose(clone(kernel).fit_transform(X), expected, atol=1e-6)

    def test_float32_is_close(self, kernel, walks):
        X = walks(12, 60)
        single = clone(kernel).set_params(dtype="float32").fit_transform(X)
        assert single.dtype == np.float32
        assert_allclose(single, clone(kernel).fit_transform(X), atol=2e-3)


@pytest.mark.parametrize(
    "kernel",
    [pk.WindowPathKernel(banks=400), pk.ShapeletKernel(400), pk.CompetingFilterKernel(400)],
    ids=repr,
)
def test_ctrl_c_reaches_inside_one_long_series(kernel, walks, rng):
    """Uninterrupted, the one call of the core would take ten seconds or more."""
    features, data = kernel.fit(walks(2, 9)).features_, kernel.pack([rng.normal(size=2_000_000)])
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        features(data)
    assert any("poll_after" in str(entry.frame.code.raw.co_name) for entry in caught.traceback)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (pk.ShapeletKernel(taps=1), "taps must be"),
        (pk.ShapeletKernel(match="z"), "match must be one of"),
        (pk.QuantileKernel(depth=0), "depth must be"),
        (pk.QuantileKernel(view="phase"), "view must be one of"),
        (pk.CompetingFilterKernel(scale="within"), "needs at least 2"),
    ],
)
def test_bad_parameters(kernel, message, walks):
    with pytest.raises(ValueError, match=message):
        kernel.fit(walks(3, 9))
