"""Tuning on training sets as they really come: in groups, repeated, weighted, tiny or wild."""

import pickle
import signal
import threading
import time
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import reference_ridge
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import pathkern as pk
from pathkern._features import maps
from pathkern.datasets import make_waveforms
from pathkern.estimators import predictors
from pathkern.estimators.solvers import dual, libsvm, linalg
from pathkern.estimators.solvers.problem import Problem


def overlapping_windows(rng, recordings=30, windows=8):
    walks = rng.normal(size=(recordings, 40 + windows)).cumsum(axis=1)
    X = np.array([walk[k : k + 40] for walk in walks for k in range(windows)])
    groups = np.repeat(np.arange(recordings), windows)
    return X, groups % 2, groups


@pytest.mark.parametrize("kernel", ["auto", "window_path", "gak"])
def test_groups_show_that_labels_by_recording_are_noise(rng, kernel):
    X, y, groups = overlapping_windows(rng)
    assert pk.KernelClassifier(kernel).fit(X, y).loo_score_ > 0.9
    model = pk.KernelClassifier(kernel).fit(X, y, groups=[f"r{g}" for g in groups])
    assert 0.25 < model.loo_score_ < 0.7
    assert model.predict_proba(overlapping_windows(rng)[0]).max(axis=1).mean() < 0.65


def test_the_score_is_that_of_refitting_without_each_group(rng):
    X, groups, weights = rng.normal(size=(40, 5)), rng.integers(6, size=40), rng.random(40) + 0.1
    y = X[:, 0] + rng.normal(size=40)
    model = pk.KernelRegressor("linear").fit(X, y, weights, groups)
    left_out = reference_ridge.left_out(X, y, weights, groups, model.penalty_)
    assert model.loo_score_ == pytest.approx(
        sklearn.metrics.r2_score(y, left_out, sample_weight=weights)
    )


def test_identical_sequences_with_different_targets_are_left_out_together(rng):
    X, same = np.tile(rng.normal(size=(15, 4)), (3, 1)), np.tile(np.arange(15), 3)
    y, weights = X[:, 0] + rng.normal(size=45), np.ones(45)
    model = pk.KernelRegressor("linear").fit(X, y)
    left_out = reference_ridge.left_out(X, y, weights, same, model.penalty_)
    assert model.loo_score_ == pytest.approx(sklearn.metrics.r2_score(y, left_out))
    assert_allclose(model.predict(X), reference_ridge.fit(X, y, weights, model.penalty_).predict(X))


def test_no_fold_of_an_svm_splits_a_group(rng, monkeypatch):
    X, y, groups = overlapping_windows(rng, 10, 4)
    sizes = []
    monkeypatch.setattr(libsvm._Fold, "loss", lambda fold, *_, **__: sizes.append(fold.test) or 1.0)
    pk.KernelSVC("linear").fit(X, y, groups=groups)
    in_sorted_order = groups[np.argsort(X[:, 0])]
    assert {len(set(in_sorted_order[test])) for test in sizes} == {2}


@pytest.mark.parametrize(
    "make", [pk.KernelClassifier, pk.KernelSVC, pk.KernelRegressor, pk.KernelSVR]
)
def test_groups_are_routed_without_being_asked_for(rng, make):
    X, _, groups = overlapping_windows(rng, 12, 4)
    y = (groups % 3 == 0) * 1
    direct = make_pipeline(StandardScaler(), make("gaussian"))
    direct.fit(X, y, **{f"{make.__name__.lower()}__groups": groups})
    with sklearn.config_context(enable_metadata_routing=True):
        model = make_pipeline(StandardScaler(), make("gaussian"))
        search = GridSearchCV(model, {}, cv=GroupKFold(2)).fit(X, y, groups=groups)
        with pytest.raises(ValueError, match="only 1 group"):
            cross_validate(
                model, X, y, cv=GroupKFold(2), params={"groups": groups // 6}, error_score="raise"
            )
    tuned = "C_" if hasattr(direct[-1], "C_") else "penalty_"
    assert getattr(search.best_estimator_[-1], tuned) == getattr(direct[-1], tuned)


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([0, 1], "groups has shape"),
        (["a", None, "b", "b"], "None at 1"),
        ([1, 2, np.nan, 1], "nan at 2"),
    ],
)
def test_bad_groups(groups, message):
    with pytest.raises(ValueError, match=message):
        pk.KernelClassifier("linear").fit(np.eye(4), [0, 1, 0, 1], groups=groups)


@pytest.mark.parametrize("kernel", ["auto", "gaussian"])
@pytest.mark.parametrize("seconds", [0, 1, 200])
def test_classes_of_one_or_two_examples(rng, kernel, seconds):
    shapes, y = rng.normal(size=(200, 30)), np.r_[np.arange(200), np.arange(seconds)]
    model = pk.KernelClassifier(kernel).fit(shapes[y] + rng.normal(size=(len(y), 30)) / 10, y)
    probabilities = model.predict_proba(shapes + rng.normal(size=shapes.shape) / 10)
    assert_array_equal(probabilities.argmax(axis=1), np.arange(200))
    assert probabilities.max(axis=1).mean() > 0.8


def test_classes_that_each_lie_in_one_group(rng):
    shapes, y = rng.normal(size=(6, 30)), np.arange(60) % 6
    model = pk.KernelClassifier("gaussian").fit(
        shapes[y] + rng.normal(size=(60, 30)) / 3, y, groups=y
    )
    assert model.loo_score_ == 0
    assert model.predict_proba(shapes).diagonal().min() > 0.9


@pytest.mark.parametrize("make", [pk.KernelClassifier, pk.KernelSVC])
def test_class_weights(rng, make):
    X, y = rng.normal(size=(40, 3)), np.arange(40) % 4 // 3 + 1

    def scores(y, class_weight, weights=None):
        return make("linear", class_weight=class_weight).fit(X, y, weights).decision_function(X)

    expected = scores(y, None, np.where(y == 1, 5, 1))
    for labels in (y, y.astype(str), y.astype(float), y.astype(float).astype(str)):
        for class_weight in ({"1": 5, "2": 1}, {1: 5}, {1.0: 5, 2: 1, 3: 9}):
            assert_allclose(scores(labels, class_weight), expected)
    present = (y == 2) | (np.arange(40) < 13)  # ten of each class
    assert_allclose(scores(y, "balanced", present), scores(y, None, present))
    with pytest.raises(ValueError, match=r"has \['one'\], but the classes in y are \[1, 2\]"):
        scores(y, {"one": 5})


@pytest.mark.parametrize(
    "make", [pk.KernelClassifier, pk.KernelSVC, pk.KernelRegressor, pk.KernelSVR]
)
@pytest.mark.parametrize(("scale", "offset"), [(1, 1e4), (1, 1.7e9), (1e30, 0), (1e-30, 0)])
def test_the_linear_kernel_at_any_offset_and_scale(rng, make, scale, offset):
    X = rng.normal(size=(160, 5))
    y = (X[:, 0] + X[:, 1] > 0) * 1
    expected = make("linear").fit(X[:60], y[:60]).predict(X[60:])
    X = X * scale + offset
    assert_allclose(make("linear").fit(X[:60], y[:60]).predict(X[60:]), expected, atol=0.02)


def test_an_svm_on_a_kernel_beyond_the_range_of_float32():
    X, y = make_waveforms(96, noise=2, length=60, ragged=False, random_state=0)
    model = pk.KernelSVC(pk.GlobalAlignmentKernel(normalize=False)).fit(X[:64], y[:64])
    assert model.kernel_.diag(X).min() > 1e39
    assert model.score(X[64:], y[64:]) > 0.8


@pytest.mark.parametrize("kernel", ["linear", "gaussian", "path", "dtw"])
@pytest.mark.parametrize("classes", [2, 4, 15])
def test_the_attributes_and_scores_of_an_svm_are_scikit_learns(rng, kernel, classes):
    y = np.arange(45) % classes
    X, weights = rng.normal(size=(45, 6)) + rng.normal(size=(classes, 6))[y] + 2, rng.random(45) + 1
    ours = pk.KernelSVC(kernel, C=2).fit(X, y, weights)
    spectrum, axes = np.linalg.eigh(ours.kernel_(X))
    gram = axes * spectrum.clip(0) @ axes.T
    theirs = SVC(kernel="precomputed", C=2, tol=1e-6, break_ties=True).fit(gram, y, weights)
    coefficients = np.zeros((2, classes - 1, 45))
    for dense, model in zip(coefficients, (ours, theirs), strict=True):
        dense[:, model.support_] = model.dual_coef_
    assert_allclose(*coefficients, atol=0.1)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=0.1)
    assert np.median(abs(ours.decision_function(X) - theirs.decision_function(gram))) < 2e-3
    assert (ours.predict(X) == theirs.predict(gram)).mean() > 0.95


def test_svr_keeps_the_units_of_its_target(rng):
    X = rng.normal(size=(40, 3)) + 5
    y = 1000 + 50 * X[:, 0] + rng.normal(size=40)
    ours = pk.KernelSVR("linear", C=20, epsilon=2).fit(X, y)
    theirs = SVR(kernel="linear", C=20, epsilon=2, tol=1e-6).fit(X, y)
    by_hand = X @ X[ours.support_].T @ ours.dual_coef_[0] + ours.intercept_
    assert_allclose([ours.predict(X), by_hand], [theirs.predict(X)] * 2, atol=0.2)


@pytest.mark.parametrize("kernel", ["window_path", "path"])
@pytest.mark.parametrize("make", [pk.KernelSVC, pk.KernelSVR])
def test_an_svm_makes_the_features_of_new_sequences_alone(walks, monkeypatch, make, kernel):
    X, counts, blocks_of = walks(160, 30), [], maps._for_each_block
    model = make(kernel).fit(X, np.arange(160) % 2)
    monkeypatch.setattr(
        maps,
        "_for_each_block",
        lambda f, data, *rest: counts.append(len(data)) or blocks_of(f, data, *rest),
    )
    model.predict(X[:3])
    assert counts == [3]


@pytest.mark.parametrize("kernel", ["linear", "polynomial", "gaussian"])
@pytest.mark.parametrize("make", [pk.KernelClassifier, pk.KernelSVC])
def test_a_wild_row_is_ignored_but_a_rare_class_of_large_values_is_learnt(rng, make, kernel):
    X = rng.normal(size=(100, 4))
    y = (X[:, 0] > 0) * 1
    assert not make(kernel).fit(X, y).ignored_.size
    X[7, 0] = 1e200
    assert make(kernel).fit(X, y).ignored_.tolist() == [7]
    X[7:10, 0], y[7:10] = [300, 320, 340], 2
    model = make(kernel).fit(X, y)
    assert not model.ignored_.size
    assert model.predict([[310, 0, 0, 0]]) == 2


def test_more_targets_than_samples(rng):
    X, Y = rng.normal(size=(30, 20)), rng.normal(size=(30, 2000))
    model = pk.KernelRegressor("linear", penalty=3).fit(X, Y)
    assert_allclose(
        model.predict(X + 1), reference_ridge.fit(X, Y, None, 3).predict(X + 1), atol=1e-9
    )
    assert len(pickle.dumps(pk.KernelRegressor("window_path").fit(X, Y))) < 5_000_000


@pytest.mark.parametrize("groups", [None, np.arange(1600) % 2], ids=["none", "halves"])
def test_the_stated_peak_of_the_dual_holds(rng, groups):
    X = rng.normal(size=(1600, 10))
    problem = Problem(X[:, :2], np.ones(1600), groups, penalty=1.0)
    tracemalloc.start()
    dual.solve_dual(X @ X.T, problem)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0.6 < peak / dual.peak_bytes(problem) < 1


def test_iteration_is_named_in_the_choices(monkeypatch):
    X, y = make_waveforms(400, noise=3, length=30, random_state=0)
    monkeypatch.setattr(predictors, "_MOST_FACTORISED", 100)
    model = pk.KernelClassifier(n_components=2000).fit(X[:300], y[:300])
    assert model.choices_[0]["solver"] == "iterative"
    assert model.choices_[0]["approximation"]["held_out"] == 60
    assert min(model.loo_score_, model.score(X[300:], y[300:])) > 0.9


def test_ctrl_c_ends_the_wait_for_foreign_code():
    released = threading.Event()

    def blocked():
        time.sleep(0.05)
        signal.raise_signal(signal.SIGINT)
        released.wait(20)
        raise AssertionError("the caller went on waiting")

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            linalg.interruptible(blocked)
    finally:
        released.set()
        signal.signal(signal.SIGINT, handler)


@pytest.mark.parametrize("coverage", [0.5, 0.9])
def test_intervals_are_the_conformal_quantile_of_the_left_out_errors(rng, coverage):
    X = rng.normal(size=(39, 3))
    Y = X[:, :2] * [1, 1000] + rng.normal(size=(39, 2)) * [1, 10]
    model = pk.KernelRegressor("linear", penalty=0.5).fit(X, Y)
    errors = np.sort(abs(reference_ridge.left_out(X, Y, np.ones(39), None, 0.5) - Y), axis=0)
    low, high = model.predict_interval(X[:5], coverage)
    assert_allclose(
        [model.predict(X[:5]) - low, high - model.predict(X[:5])],
        np.broadcast_to(errors[round(40 * coverage) - 1], (2, 5, 2)),
    )
    widths = [np.ptp(model.predict_interval(X[:1], c), axis=0)[0, 0] for c in (0.975, 0.99, 0.9999)]
    assert 2 * errors[-1, 0] == pytest.approx(widths[0])
    assert widths[0] < widths[1] < widths[2] < 3 * widths[0]


def test_intervals_cover_new_groups_only_if_groups_were_given(rng):
    def subjects(count):
        groups = np.repeat(np.arange(count), 6)
        X = rng.normal(size=(count, 8))[groups] + rng.normal(size=(len(groups), 8)) / 20
        return X, X[:, 0] + rng.normal(size=count)[groups], groups

    def covered(grouped):
        (X, y, groups), (new, truth, _) = subjects(30), subjects(100)
        model = pk.KernelRegressor("gaussian").fit(X, y, groups=groups if grouped else None)
        low, high = model.predict_interval(new)
        return np.mean((low <= truth) & (truth <= high))

    assert covered(False) < 0.5
    assert np.mean([covered(True) for _ in range(20)]) == pytest.approx(0.9, abs=0.04)


def test_intervals_follow_the_weights(rng):
    X, noise = rng.normal(size=(400, 2)), np.repeat([1, 10], 200)
    model = pk.KernelRegressor("linear").fit(X, rng.normal(size=400) * noise, noise**-4.0)
    assert np.ptp(model.predict_interval(X[:1])) == pytest.approx(2 * 1.645, rel=0.15)
    for coverage in (0, 1, 90, "high"):
        with pytest.raises(ValueError, match="coverage must"):
            model.predict_interval(X, coverage)


@pytest.mark.parametrize(
    "make", [pk.KernelClassifier, pk.KernelSVC, pk.KernelRegressor, pk.KernelSVR]
)
def test_rows_that_repeat_because_few_are_possible_are_learnt_by_heart(rng, make):
    bits = rng.integers(2, size=(300, 3))
    parity, words = bits.sum(axis=1) % 2, ["".join("AB"[bit] for bit in row) for row in bits]
    model = make("gaussian").fit(bits, parity)
    assert model.score(bits, parity) > 0.95
    assert make("gak").fit(words, parity).score(words, parity) > 0.95
    distinct, counts = np.unique(bits, axis=0, return_counts=True)
    weighted = make("gaussian").fit(distinct, distinct.sum(axis=1) % 2, counts)
    assert_allclose(weighted.predict(distinct), model.predict(distinct), atol=1e-6)


@pytest.mark.parametrize("columns", [1, 2, 10])
def test_the_scale_of_the_weights_changes_nothing(rng, columns):
    X = rng.normal(size=(50, columns))
    y, model = X[:, 0] + rng.normal(size=50), pk.KernelRegressor("gaussian")
    expected = model.fit(X, y).predict(X)
    for weight in (1e-200, 1000, 1e200):
        assert_allclose(model.fit(X, y, np.full(50, weight)).predict(X), expected, atol=1e-8)


@pytest.mark.parametrize(
    "make", [pk.KernelClassifier, pk.KernelSVC, pk.KernelRegressor, pk.KernelSVR]
)
def test_targets_in_another_order_than_the_cases_are_refused(rng, make):
    index = pd.MultiIndex.from_product([list("dcba"), range(5)], names=["case", "time"])
    X = pd.DataFrame({"x": rng.normal(size=20)}, index)
    with pytest.raises(ValueError, match="y has the cases of X in another order"):
        make().fit(X, pd.Series([0, 0, 1, 1], list("abcd")))
