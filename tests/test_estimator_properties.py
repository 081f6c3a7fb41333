"""What must not change a prediction, for every estimator that the package exports.

Each test states how far the outputs may move. Outputs are on a scale of about 1.
"""

import inspect
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from sklearn.base import clone, is_classifier, is_clusterer, is_regressor
from sklearn.metrics import adjusted_rand_score, roc_auc_score

import pathkern as pk

CLASSES = [getattr(pk.estimators, name) for name in pk.estimators.__all__]
TUNED = [cls for cls in CLASSES if "groups" in inspect.signature(cls.fit).parameters]
NAMED = ["path", "gak", "dtw", "linear", "gaussian", "polynomial", "modified_chebyshev"]
EXACT = 1e-6
"""Rounding, after a solver."""
SAMPLING = 0.15
"""Another sample of the same data behind a bandwidth or a threshold, as a root mean square."""


def seeded(model):
    return model.set_params(**{"random_state": 0} if "random_state" in model.get_params() else {})


MODELS = [
    *(seeded(cls()) for cls in CLASSES),
    *(pk.KernelClassifier(kernel) for kernel in NAMED),
    *(pk.KernelSVR(kernel) for kernel in ("gak", "linear")),
    pk.KernelClassifier("gak", n_components=20),
    pk.KernelFeatures("polynomial", 20),
]
every_model = pytest.mark.parametrize("model", MODELS, ids=lambda m: "".join(repr(m).split()))


def kernel_of(model):
    return getattr(model, "kernel", None)


def dataset(model, count, seed):
    """Three frequencies in one channel, and a slight shift in the other."""
    rng, y = np.random.default_rng(seed), np.arange(count) % 3
    X = rng.normal(size=(count, 24, 2)) * 0.3 + [0, 0.2] * y[:, None, None]
    X[..., 0] += np.sin(2 * np.pi * np.outer(y + 1, np.linspace(0, 1, 24)))
    return (X[:, 2::5].reshape(count, -1) if kernel_of(model) in NAMED[3:] else X), y


def kind(model):
    if is_classifier(model) or is_regressor(model):
        return "supervised"
    if is_clusterer(model):
        return "clusters"
    return "outliers" if hasattr(model, "score_samples") else "features"


def outputs(model, X):
    """A row of numbers for each sequence."""
    for method in ("predict_proba", "score_samples", "decision_function", "predict", "transform"):
        if hasattr(model, method):
            return np.reshape(getattr(model, method)(X), (len(X), -1)).astype(float)
    return model.kneighbors(X)[0]


def comparable(model, X):
    """Outputs, free of what may differ between equal models: clusters' numbers, features' axes."""
    values = outputs(model, X)
    if kind(model) == "clusters":
        return (values == values.T) * 1.0
    if kind(model) == "features" and hasattr(model, "transform"):
        values = values @ values.T
    return values if kind(model) == "supervised" else values / np.abs(values).max()


def quality(model, X, y):
    """From 0 for chance to 1, whatever the estimator is for."""
    if kind(model) == "supervised":
        return model.score(X, y)
    if kind(model) == "clusters":
        return adjusted_rand_score(y, model.predict(X))
    if kind(model) == "outliers":
        odd = np.random.default_rng(0).permuted(X, axis=1)
        return 2 * roc_auc_score(np.arange(2 * len(X)) < len(X), outputs(model, [*X, *odd])) - 1
    if not hasattr(model, "transform"):
        return (model.kneighbors(X)[1][:, 0] % 3 == y).mean()
    table = outputs(model, X)
    distances = squareform(pdist(table)) + np.diag(np.full(len(X), np.inf))
    return (y[distances.argmin(axis=1)] == y).mean()


@cache
def baseline(model):
    (X, y), (new, truth) = dataset(model, 45, 0), dataset(model, 60, 1)
    return clone(model).fit(X, y), X, y, new, truth


def assert_alike(fitted, other, new, other_new=None, exact=False):
    change = comparable(other, new if other_new is None else other_new) - comparable(fitted, new)
    assert np.sqrt(np.mean(change**2)) < (EXACT if exact else SAMPLING)


@every_model
def test_the_order_of_the_training_rows(model, rng):
    fitted, X, y, new, _ = baseline(model)
    order = rng.permutation(len(X))
    assert_alike(fitted, clone(model).fit(X[order], y[order]), new, exact=type(model) in TUNED)


@every_model
def test_repeating_the_training_rows(model):
    fitted, X, y, new, truth = baseline(model)
    twice = clone(model).fit(np.concatenate([X, X]), np.tile(y, 2))
    if type(model) in TUNED:
        assert_alike(fitted, twice, new, exact=True)
    else:  # such as neighbours, for which a copy is rightly a second vote
        assert quality(twice, new, truth) > quality(fitted, new, truth) - 0.1


@pytest.mark.parametrize("model", [m for m in MODELS if type(m) in TUNED], ids=repr)
def test_repeats_are_weights(model, rng):
    _, X, y, new, _ = baseline(model)
    counts = rng.integers(4, size=len(X))
    rows = rng.permutation(np.repeat(np.arange(len(X)), counts))
    weighted, repeated = clone(model).fit(X, y, counts), clone(model).fit(X[rows], y[rows])
    assert_alike(weighted, repeated, new, exact=True)
    assert getattr(weighted, "loo_score_", 0) == pytest.approx(getattr(repeated, "loo_score_", 0))
    if hasattr(model, "predict_interval"):
        assert_allclose(weighted.predict_interval(new), repeated.predict_interval(new), atol=EXACT)


@pytest.mark.parametrize("cls", TUNED)
def test_the_order_of_rows_of_tokens(cls, words, rng):
    X = [[f"{letter}!" for letter in word] for word in words(30, 8, 14)]
    y, order = np.array([row.count("A!") > 2 for row in X]) * 1, rng.permutation(30)
    assert_alike(cls().fit(X, y), cls().fit([X[k] for k in order], y[order]), X, exact=True)


@every_model
@pytest.mark.parametrize(("unit", "offset"), [(2.0**30, 0), (1e-9, 0), (1, 1e5)])
def test_units_and_offset(model, unit, offset):
    if kernel_of(model) == "polynomial":
        pytest.skip("The 1 in its formula sets a unit and an origin")
    fitted, X, y, new, _ = baseline(model)
    other = clone(model).fit(X * unit + offset, y)
    # A power of two changes no digit, so no comparison with a threshold can turn out otherwise.
    assert_alike(fitted, other, new, new * unit + offset, exact=unit == 2.0**30)


@every_model
@pytest.mark.parametrize(("cells", "value"), [(1, -9999), (1, 1e9), (None, 1e36)])
def test_wild_values_in_one_training_sequence(model, cells, value):
    fitted, X, y, new, truth = baseline(model)
    X = X.copy()
    X[4].reshape(-1)[2 : cells and 2 + cells] = value
    assert quality(clone(model).fit(X, y), new, truth) > quality(fitted, new, truth) - 0.08


@every_model
def test_the_rest_of_the_batch(model):
    fitted, _, _, new, _ = baseline(model)
    expected = outputs(fitted, new)[:3]
    crowd = np.concatenate([new[:3], new[3:6] + 1e9, new[6:9] * 1e6])
    assert_allclose(outputs(fitted, crowd)[:3], expected, atol=1e-4)
    assert_allclose(np.vstack([outputs(fitted, new[[k]]) for k in range(3)]), expected, atol=1e-4)


@pytest.mark.parametrize("kernel", ["auto", "gak", "gaussian"])
@pytest.mark.parametrize("rounded", [np.float32, lambda X: X.round(5)], ids=["float32", "text"])
def test_rounded_copies_are_left_out_together(kernel, rounded, rng):
    X, y = rng.normal(size=(60, 20)), np.arange(60) % 2  # nothing to learn
    both, labels = np.concatenate([X, rounded(X)]), np.tile(y, 2)
    model = pk.KernelClassifier(kernel).fit(both, labels)
    told = pk.KernelClassifier(kernel).fit(both, labels, groups=np.tile(np.arange(60), 2))
    assert model.loo_score_ == pytest.approx(told.loo_score_)
    assert model.loo_score_ < 0.75


def test_close_sequences_that_are_most_of_a_class_are_not_copies(rng):
    y = np.arange(30) % 2
    X = rng.normal(size=(2, 20))[y] + 1e-7 * rng.normal(size=(30, 20))
    assert pk.KernelClassifier("gak").fit(X, y).loo_score_ == 1


@pytest.mark.parametrize("cls", [pk.KernelRegressor, pk.KernelSVR])
@pytest.mark.parametrize("rows", [[7], [7, 30]], ids=str)
def test_a_fill_value_as_a_target_costs_only_its_rows(cls, rows, rng):
    X = rng.normal(size=(60, 12))
    y = X[:, 3] + 0.1 * rng.normal(size=60)
    without = cls().fit(np.delete(X, rows, axis=0), np.delete(y, rows))
    y[rows] = -9999
    with pytest.warns(UserWarning, match="-9999 at 7"):
        model = cls().fit(X, y)
    assert model.ignored_.tolist() == rows
    assert_allclose(model.predict(X), without.predict(X), atol=EXACT)


@pytest.mark.parametrize("large", [[900, 1000], [1000] * 12], ids=len)
def test_large_targets_that_differ_or_are_common_are_learnt(large, rng):
    X, y = rng.normal(size=(60, 12)), rng.normal(size=60)
    y[: len(large)], X[: len(large), 0] = large, 6
    model = pk.KernelRegressor().fit(X, y)
    assert not len(model.ignored_)
    assert model.predict(X[:1]) > 300
