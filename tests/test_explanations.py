"""`explain`, on planted patterns and on a model whose reasons are known exactly."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import cdist
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

import pathkern as pk
from pathkern.explanations._splicing import _Bridge, _whitening_filter
from pathkern.preprocessing import Imputer, Resampler, ZNormalizer

WIDTH = 10


def planted(count, seed=0, length=80, anywhere=False, height=4):
    """Noise in three channels. Every other series has a bump in channel 1, from `starts`."""
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(count, length, 3)), np.arange(count) % 2
    starts = rng.integers(length - WIDTH, size=count) if anywhere else np.full(count, 50)
    for i in np.flatnonzero(y):
        X[i, starts[i] : starts[i] + WIDTH, 1] += height
    return X, y, starts


def is_on(why, start, channel=1):
    return why.peak[1] == channel and start <= why.peak[0] < start + WIDTH


@pytest.fixture(scope="module")
def default():
    return pk.KernelClassifier().fit(*planted(60, anywhere=True)[:2])


def test_a_pattern_is_found_wherever_it_lies(default):
    X, _, starts = planted(20, seed=1, anywhere=True)
    found = [pk.explain(default, s) for s in X[1::2]]
    assert sum(map(is_on, found, starts[1::2])) >= 9
    assert {(why.kind, why.target, why.importance.shape) for why in found} == {
        ("class", 1, (80, 3))
    }


def test_seams_in_smooth_series_are_not_taken_for_the_pattern(rng):
    X = 3 * gaussian_filter1d(rng.normal(size=(70, 120, 2)), 3, axis=1)
    y, starts = np.arange(70) % 2, rng.integers(120 - WIDTH, size=70)
    for i in np.flatnonzero(y):
        X[i, starts[i] : starts[i] + WIDTH, 1] += 3 * np.hanning(WIDTH)
    model = pk.KernelClassifier(pk.WindowPathKernel(view="log_spectrum")).fit(X[:50], y[:50])
    assert sum(is_on(pk.explain(model, X[i]), starts[i]) for i in range(51, 70, 2)) >= 8


@pytest.mark.parametrize("order", [1, 6])
@pytest.mark.parametrize(("start", "width"), [(0, 9), (2, 1), (20, 2), (30, 15), (55, 5)])
def test_a_bridge_has_the_least_residuals(rng, order, start, width):
    series = rng.normal(size=60)
    series = series.cumsum() if order == 1 else gaussian_filter1d(series, 1.5, truncate=8)
    taps = _whitening_filter(series)
    assert len(taps) == order + 1
    rows = [
        np.pad(way, (i, 59 - order - i)) for way in (taps, taps[::-1]) for i in range(60 - order)
    ]
    residuals, inside = np.array(rows), np.arange(start, start + width)
    outside = np.delete(residuals, inside, axis=1) @ np.delete(series, inside)
    expected = np.linalg.lstsq(residuals[:, inside], -outside, rcond=None)[0]
    assert_allclose(_Bridge(series).over(start, width), expected, rtol=1e-3, atol=1e-3)


def test_the_pattern_speaks_against_the_other_class(default):
    X, _, starts = planted(2, seed=1, anywhere=True)
    against = pk.explain(default, X[1], target=0, background=planted(20, height=0)[0]).importance
    assert against[starts[1] : starts[1] + WIDTH, 1].min() == against.min() < 0


MODELS = [
    pk.KernelClassifier("gak"),
    pk.KernelSVC("linear"),
    pk.KernelRegressor(),
    pk.KernelSVR("gaussian"),
    pk.NeighborsClassifier(3),
    pk.NeighborsRegressor(3, metric="euclidean"),
    pk.KernelKMeans(2, "gak", 0),
    pk.TimeSeriesKMeans(2, random_state=0),
    GridSearchCV(pk.KernelSVC("gak"), {"C": [1, 10]}, cv=2),
    make_pipeline(ZNormalizer(), Resampler(40), pk.KernelClassifier()),
    make_pipeline(pk.GlobalAlignmentKernel(), SVC(kernel="precomputed")),
    make_pipeline(pk.KernelFeatures("gak"), LogisticRegression()),
    make_pipeline(pk.GlobalAlignmentKernel(), pk.KernelKMeans(2, "precomputed", 0)),
    make_pipeline(FunctionTransformer(np.negative), pk.KernelClassifier("linear")),
]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: repr(model)[:50])
def test_every_kind_of_model(model):
    X, y, _ = planted(30)
    model.fit(X, y)
    why = pk.explain(model, X[3], among=X)
    assert is_on(why, 50)
    assert why.target == pytest.approx(model.predict(X[3:4])[0], rel=1e-4)
    assert why.similar[0] == 3
    assert sorted(why.similar) == list(range(30))


@pytest.mark.parametrize("name", pk.estimators.__all__)
def test_no_estimator_is_left_out(name):
    X, y, _ = planted(12, length=64)
    why = pk.explain(getattr(pk, name)().fit(X, y), X[1], among=X)
    assert why.importance.shape == (64, 3)
    assert np.isfinite(why.importance).all() and why.importance.any()


def test_an_outlier_is_explained_by_what_is_odd():
    model = pk.KernelOutlierDetector().fit(planted(60, height=0)[0])
    why = pk.explain(model, planted(2, seed=1, height=6)[0][1])
    assert why.target == -1
    assert is_on(why, 50)


def test_on_a_table_a_linear_model_gives_slope_times_difference(rng):
    X, slopes = rng.normal(size=(50, 4)) * [1, 10, 100, 1000], np.array([3, -2, 0, 0.01])
    frame = pd.DataFrame(X, columns=["age", "mass", "noise", "pay"])
    model = make_pipeline(StandardScaler(), pk.KernelRegressor("linear", penalty=1e-9))
    model.fit(frame, X @ slopes)
    why = pk.explain(model, frame.iloc[0], background=frame.iloc[[1]])
    assert_allclose(why.importance[:, 0], slopes * (X[0] - X[1]), atol=1e-5)


def test_similar_sequences_are_ranked_by_the_models_own_distance():
    X, y, _ = planted(12)
    rows = X.reshape(12, -1)
    why = pk.explain(pk.KernelSVC("linear").fit(X, y), X[0], among=X)
    assert_allclose(why.distances, cdist(rows[:1], rows)[0, why.similar], atol=1e-5)
    why = pk.explain(pk.NeighborsClassifier().fit(X, y), X[0], among=X)
    assert_array_equal(why.similar, np.argsort([pk.metrics.dtw(X[0], t) for t in X]))
    assert (np.diff(why.distances) > 0).all()


def test_channels_come_back_in_the_order_given():
    X, y, _ = planted(30)
    frames = [pd.DataFrame(s, columns=["u", "v", "w"]) for s in X]
    model = pk.KernelClassifier("gak").fit(frames, y)
    why, moved = (pk.explain(model, frames[1][list(names)]) for names in ("uvw", "vwu"))
    assert moved.channel_names == ("v", "w", "u")
    assert_array_equal(moved.importance, why.importance[:, [1, 2, 0]])


def test_gaps_padding_and_other_lengths():
    X, y, _ = planted(30)
    model = make_pipeline(Imputer(), pk.KernelClassifier("gak")).fit(X, y)
    X[1, 5:8, 0], X[1, 75:] = np.nan, np.nan
    why = pk.explain(model, X[1])
    assert why.importance.shape == (75, 3)
    assert is_on(why, 50)
    assert pk.explain(model, X[0, :1]).importance.shape == (1, 3)


def test_a_shift_of_one_whole_channel(rng):
    X, y = rng.normal(size=(60, 30, 12)), np.arange(60) % 2
    X[1::2, :, 7] += 1.5
    assert pk.explain(pk.KernelClassifier().fit(X, y), X[1]).importance.sum(axis=0).argmax() == 7


def test_a_motif_is_marked(rng):
    texts = ["".join(row) for row in rng.choice(list("ACGT"), (210, 50))]
    starts, y = rng.integers(42, size=210), np.arange(210) % 2
    X = [
        s[:i] + "GATTACAG" + s[i + 8 :] if has else s
        for s, i, has in zip(texts, starts, y, strict=True)
    ]
    model = pk.KernelClassifier().fit(X[:200], y[:200])
    for s, start in zip(X[201::2], starts[201::2], strict=True):
        marked = np.argsort(-pk.explain(model, s).importance[:, 0])[:8]
        assert np.isin(marked, range(start, start + 8)).sum() >= 6


def test_refusals(default):
    s = np.zeros((80, 3))
    with pytest.raises(NotFittedError):
        pk.explain(pk.KernelClassifier(), s)
    with pytest.raises(TypeError, match="pathkern estimator"):
        pk.explain(SVC(), s)
    with pytest.raises(ValueError, match=r"target must be one of \[0, 1\]"):
        pk.explain(default, s, target="1")
    with pytest.raises(ValueError, match="s holds numbers in 2 channels"):
        pk.explain(default, s[:, :2])
    with pytest.raises(ValueError, match=r"must be \(length,\)"):
        pk.explain(default, np.zeros((4, 80, 3)))
    with pytest.raises(ValueError, match="pipeline of the kernel"):
        pk.explain(pk.KernelKMeans(2, "precomputed").fit(np.eye(3)), [1, 0, 0])
