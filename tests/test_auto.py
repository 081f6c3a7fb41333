"""What `kernel="auto"` does for numbers."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.stats import f_oneway
from sklearn.base import clone
from sklearn.linear_model import Ridge, RidgeCV

import pathkern as pk
from pathkern._schedule.tiles import Workers
from pathkern.datasets import make_waveforms
from pathkern.estimators.auto import families, members, numbers, recipe, relevance
from pathkern.estimators.auto.stacking import stack_weights
from pathkern.estimators.solvers.problem import Problem


@pytest.fixture
def small_limits(monkeypatch):
    """Brings every switch of method within reach of a quick test."""
    monkeypatch.setattr(members, "_MOST_UNSCREENED", 150)
    monkeypatch.setattr(members, "_SCREENING_SAMPLES", 100)
    monkeypatch.setattr(numbers, "MOST_STACKED", 250)
    monkeypatch.setattr(numbers, "PILOT_SEQUENCES", 200)


def test_the_stack_minimises_the_blends_error_plus_a_share_of_each_members_own(rng):
    targets = rng.normal(size=(80, 2))
    noises = rng.normal(size=(3, 80, 2)) * np.reshape([1, 1.5, 4], (3, 1, 1))
    noises[2] += 3 * noises[0]

    def loss(w):
        own = np.square(noises).sum(axis=(1, 2))
        return (np.square(np.tensordot(w, noises, 1)).sum() + 8 / 80 * w**2 @ own) / 100

    adds_up = {"type": "eq", "fun": lambda w: w.sum() - 1}
    expected = minimize(loss, np.ones(3) / 3, bounds=[(0, 1)] * 3, constraints=adds_up, tol=1e-12).x
    weights = stack_weights(Problem(targets, np.ones(80)), list(targets + noises))
    assert_allclose(weights, expected, atol=1e-5)
    assert weights[2] == 0


def test_a_stack_with_nothing_to_judge_by_takes_its_first_member():
    problem = Problem(np.eye(3), np.ones(3), categorical=True)
    assert stack_weights(problem, [np.zeros((3, 3)), np.eye(3)]).tolist() == [1, 0]


def test_predictions_are_ridge_on_the_kernel_that_is_shown(small_limits):
    """Beyond the stack's limit there is one sum, so a literal solve must give the same scores."""
    X, y = make_waveforms(280, noise=2, length=24, random_state=0)
    model = pk.KernelClassifier(penalty=0.5).fit(X[:260], y[:260])
    gram, rows = model.kernel_(X[:260]), model.kernel_(X[260:], X[:260])
    bordered = np.block([[gram + 0.5 * np.eye(260), np.ones((260, 1))], [np.ones(260), 0]])
    targets = np.equal.outer(y[:260], model.classes_)
    solution = np.linalg.solve(bordered, np.vstack([targets, 0 * targets[0]]))
    assert len(model.choices_) == 1
    assert_allclose(model._scores(X[260:]), rows @ solution[:-1] + solution[-1], atol=1e-4)


@pytest.mark.parametrize("estimator", [pk.KernelClassifier, pk.KernelRegressor])
def test_left_out_scores_are_near_those_of_new_sequences(estimator):
    X, y = make_waveforms(500, noise=4, length=24, random_state=0)
    y = np.unique(y, return_inverse=True)[1]
    model = estimator().fit(X[:200], y[:200])
    assert model.score(X[200:], y[200:]) == pytest.approx(model.loo_score_, abs=0.12)
    assert sum(choice["weight"] for choice in model.choices_) == pytest.approx(1)


@pytest.mark.parametrize("count", [12, 200, 260])
@pytest.mark.parametrize("estimator", [pk.KernelClassifier, pk.KernelRegressor])
def test_the_kernel_can_be_read_and_fitted_afresh(small_limits, walks, estimator, count):
    """Whatever the order of the rows, with repeats and a wild value, and on either method."""
    X, y = walks(count, 20, 30, channels=2), np.arange(count + 2) % 2
    X[3][5] = 1e7
    X += X[:2]
    kernel = estimator().fit(X, y).kernel_
    assert "* ShapeletKernel(" in repr(kernel)
    assert_allclose(clone(kernel).fit(X[::-1])(X[4:12]), kernel(X[4:12]), rtol=1e-5, atol=1e-5)


def test_relevance_is_an_analysis_of_variance_in_which_weights_are_repeats(rng):
    y, repeats = np.arange(30) % 3, rng.integers(1, 4, 30)
    table = rng.normal(size=(30, 5)) + np.outer(y, [0, 0.3, 1, 3, 30])
    rows, labels = np.repeat(table, repeats, axis=0), np.repeat(y, repeats)
    ratios = f_oneway(*(rows[labels == k] for k in range(3))).statistic * 2 / (len(rows) - 3)
    explained = ratios / (1 + ratios)
    problem = Problem(np.eye(3)[y], repeats.astype(float), categorical=True)
    found = relevance.relevances(np.c_[table - table.mean(axis=0), np.zeros(30)], problem)
    assert_allclose(found, [*explained / (1.05 - explained), 0])


def test_the_default_blends_ridge_on_each_sum_with_ridge_on_the_relevant_features():
    X, y = make_waveforms(50, noise=4, length=24, random_state=0)
    data, targets = pk.PathKernel().pack(X), np.equal.outer(y[:40], np.unique(y)) * 1.0
    train, problem = data.take(slice(40)), Problem(targets, np.ones(40), None, 0.5, True)
    model = numbers.numbers_model(train, problem, None, Workers())
    parts = families.learn_shapes(recipe.shape_parts(train, True), train, train, Workers())
    parts.append(families.learn_pointwise(recipe.pointwise_kernel(True), train, train, Workers()))
    table = np.hstack([part.features(data) * part.weight**0.5 for part in parts]).astype(float)
    table -= table[:40].mean(axis=0)
    names = [c.family for part in parts for c in part.columns for _ in c.mean]

    sums = recipe.SHAPE_CANDIDATES | recipe.POINTWISE_CANDIDATES
    tables = {name: table[:, np.isin(names, members)] for name, members in sums.items()}
    gains = relevance.relevances(tables["all shapes"][:40], problem)
    tables[relevance.NAME] = tables["all shapes"] * gains * (gains >= np.quantile(gains, 0.8))
    expected = 0
    for choice in model.choices:
        rows = tables[choice["kernel"]]
        rows = rows / np.sqrt(np.square(rows[:40]).sum() / 40)
        expected += choice["weight"] * Ridge(0.5).fit(rows[:40], targets).predict(rows[40:])
    assert model.choices[-1]["kernel"] == relevance.NAME
    assert model.choices[-1]["weight"] > 0.2
    scores = model.terms[0](data.take(slice(40, None)), Workers()) + model.intercept
    assert_allclose(scores, expected, atol=2e-3)


def test_choosing_features_by_the_labels_does_not_flatter_labels_of_noise(rng):
    X, y = rng.normal(size=(400, 50)), np.arange(400) % 2
    model = pk.KernelClassifier().fit(X[:200], y[:200])
    assert model.loo_score_ < 0.62
    assert model.predict_proba(X[200:]).max(axis=1).mean() < 0.62


def test_each_scale_holds_the_banks_of_its_dilations(walks):
    X = pk.PathKernel().pack(walks(9, 256))
    parts = families.learn_shapes(recipe.shape_parts(X, True)[3:4], X, X, Workers())
    table = parts[0].features(X).reshape(9, 4, 12, 64)
    fine = (table - table.mean(axis=0))[:, :, :4].reshape(9, -1)
    grams = families.family_grams(parts, Workers())
    assert_allclose(grams["fine shapelets"], 1.2 * fine @ fine.T, atol=1e-5)


def test_one_family_can_take_the_weight(rng):
    """Each of 25 classes, of two examples, is a faint rhythm under a strong one that is no clue."""

    def series(waves, period):
        steps = np.arange(600) + rng.integers(999)
        rhythm = waves @ np.sin(
            2 * np.pi * np.outer([1, 2, 3], steps) / period + waves[:, None] * 9
        )
        return rhythm + 100 * rng.uniform(1, 3) * (np.sin(steps / rng.uniform(40, 90)) > 0)

    classes = [(rng.normal(size=3), rng.uniform(15, 40)) for _ in range(25)]
    X, y = np.array([series(*each) for each in classes * 4]), np.arange(100) % 25
    model = pk.KernelClassifier().fit(X[:50], y[:50])
    assert model.score(X[50:], y[50:]) >= 0.95
    assert not model.choices_[0]["kernel"].startswith("all")


@pytest.mark.parametrize("count", [150, 151, 250, 251])
def test_no_cliff_at_a_switch_of_method(small_limits, rng, count):
    """One class is shifted in one of 16 channels of noise. The best possible accuracy is 0.977."""
    X, y = rng.normal(size=(count + 300, 16, 16)), np.arange(count + 300) % 2
    X[:, :, 7] += y[:, None]
    assert pk.KernelClassifier().fit(X[:count], y[:count]).score(X[count:], y[count:]) > 0.9


@pytest.mark.parametrize("count", [140, 240, 300])
def test_regression_follows_a_trend(small_limits, rng, count):
    steps = np.arange(count * 3 // 2)
    rising = steps / 5 + np.sin(steps / 3) + rng.normal(size=len(steps)) / 5
    windows = np.lib.stride_tricks.sliding_window_view(rising, 17)
    past, future = (np.split(rows, [16], axis=1) for rows in np.split(windows, [count]))
    linear = RidgeCV().fit(*past).score(*future)
    assert pk.KernelRegressor().fit(*past).score(*future) > linear - 0.005 > 0.98


@pytest.mark.parametrize("count", [100, 260])
def test_targets_that_are_exactly_linear_are_predicted_exactly(small_limits, rng, count):
    X = rng.normal(size=(count + 20, 20))
    X[count:] += 50
    y = X[:, :9].mean(axis=1)
    model = pk.KernelRegressor().fit(X[:count], y[:count])
    assert_allclose(model.predict(X[count:]), y[count:], rtol=1e-4)
    assert count > 250 or [c["kernel"] for c in model.choices_] == ["step by step, linear"]


def test_a_regressor_does_not_chase_the_luckiest_member_on_targets_of_noise(rng):
    X, y = rng.normal(size=(8, 60, 24)), rng.normal(size=(8, 60))
    models = [pk.KernelRegressor().fit(*each) for each in zip(X, y, strict=True)]
    assert [model.choices_[0]["kernel"] for model in models] == ["all shapes"] * 8


def test_regression_on_the_height_of_a_peak(rng):
    X = rng.exponential(size=(200, 60)) ** 2
    y = np.lib.stride_tricks.sliding_window_view(X, 4, axis=1).sum(axis=2).max(axis=1)
    default, windows = (
        pk.KernelRegressor(kernel).fit(X[:120], y[:120]).score(X[120:], y[120:])
        for kernel in ("auto", "window_path")
    )
    assert 1 - default < (1 - windows) / 2


@pytest.mark.parametrize("estimator", [pk.KernelClassifier, pk.KernelRegressor])
def test_threads_change_no_bit(estimator, walks):
    X, y = walks(150, 20, 60), np.arange(150) % 3
    one, three = (estimator(n_jobs=n).fit(X, y)._scores(X[:40]) for n in (1, 3))
    assert_array_equal(one, three)


def test_n_components_bounds_the_features():
    X, y = make_waveforms(90, length=60, random_state=0)
    model = pk.KernelClassifier(n_components=3000).fit(X[:60], y[:60])
    assert 1500 < sum(term.features.size for term in model._terms) <= 3000
    assert model.score(X[60:], y[60:]) > 0.9


def test_a_model_of_short_series_is_small(rng):
    """With labels of noise, every family gets some weight, so none is dropped."""
    model = pk.KernelClassifier().fit(rng.normal(size=(300, 30, 6)), np.arange(300) % 4)
    assert len(pickle.dumps(model)) < 1_000_000
