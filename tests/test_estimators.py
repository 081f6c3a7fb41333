import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.svm import SVR

import pathkern as pk
from pathkern._schedule import memory
from pathkern._sweep.sweeps import Sweeper
from pathkern.datasets import make_shifted_sines, make_waveforms
from pathkern.estimators import ridge
from pathkern.kernels.fitted import FeatureProduct

RAGGED, LABELS = [[0, 1], [0, 1, 1], [5, 4, 5, 4], [5, 5]], [0, 0, 1, 1]
STEPS = [[c + k / 10] * 3 for c in (0, 3) for k in range(10)], [0] * 10 + [1] * 10


@pytest.fixture
def evaluations(monkeypatch):
    """Counts the pairs of whole sequences that reach the core."""
    counts, pairs = [], Sweeper.pairs

    def counting(self, rows, *rest):
        counts.append(len(rows) * (self.a.longest > 1))
        return pairs(self, rows, *rest)

    monkeypatch.setattr(Sweeper, "pairs", counting)
    return counts


@pytest.mark.parametrize("kernel", ["auto", "path", "window_path", "gak", "dtw"])
def test_any_estimator_on_a_tiny_ragged_set(kernel):
    for model in (pk.KernelClassifier(kernel), pk.KernelSVC(kernel), pk.NeighborsClassifier()):
        assert model.fit(RAGGED, LABELS).predict(RAGGED).tolist() == LABELS
    for model in (pk.KernelRegressor(kernel), pk.KernelSVR(kernel)):
        assert model.fit(RAGGED, LABELS).predict(RAGGED).round().tolist() == LABELS
    assert pk.KernelKMeans(2, kernel, 0).fit(RAGGED).predict(RAGGED).tolist() == LABELS


def test_the_default_classifier_learns_and_says_what_it_chose():
    X, y = make_waveforms(160, noise=9, random_state=0)
    model = pk.KernelClassifier().fit(X[:64], y[:64])
    probabilities = model.predict_proba(X[64:])
    assert model.score(X[64:], y[64:]) > 0.9
    assert_array_equal(model.classes_[probabilities.argmax(axis=1)], model.predict(X[64:]))
    assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities.max(axis=1).mean() == pytest.approx(model.score(X[64:], y[64:]), abs=0.06)
    assert sum(choice["weight"] for choice in model.choices_) == pytest.approx(1)


def test_probabilities_are_modest_on_noise(rng):
    X, y = rng.normal(size=(200, 30)), rng.integers(2, size=200)
    assert pk.KernelClassifier().fit(X[:100], y[:100]).predict_proba(X[100:]).max(1).mean() < 0.65


def test_symbols(words):
    X = words(80, 10, 20)
    X[::2], y = [s[:5] + "GATTACA" + s[5:] for s in X[::2]], ["motif", "none"] * 40
    assert pk.KernelClassifier().fit(X[:50], y[:50]).score([*X[50:-1], "XYZ"], y[50:]) > 0.85


def test_units_of_channels_and_targets_change_nothing(walks):
    X = walks(40, 15, 25, channels=3)
    Y = np.array([[s[:, 0].max(), s[:, 2].mean()] for s in X])
    scaled = [s * [1e3, 1, 1e-7] for s in X]
    expected = pk.KernelRegressor().fit(X[:30], Y[:30]).predict(X[30:])
    other = pk.KernelRegressor().fit(scaled[:30], Y[:30] * [1, 1e6]).predict(scaled[30:])
    assert_allclose(other / [1, 1e6], expected, rtol=1e-7)


@pytest.mark.parametrize("model", [pk.KernelRegressor(), pk.KernelSVR("path")], ids=repr)
def test_regression(model):
    X, y = make_shifted_sines(60, noise=2, random_state=0)
    assert model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9


@pytest.mark.parametrize("model", [pk.KernelClassifier, pk.KernelSVC])
def test_weights(rng, model):
    X, y = rng.normal(size=(60, 8)), np.arange(60) % 2
    weights = np.arange(60) >= 20
    weighted = model("gak").fit(X, y, sample_weight=weights)
    assert_allclose(
        weighted.decision_function(X), model("gak").fit(X[20:], y[20:]).decision_function(X)
    )
    biased = model("gak", class_weight={0: 1, 1: 1000}).fit(X, y)
    assert biased.predict(rng.normal(size=(60, 8))).mean() > 0.7


def test_a_search_takes_one_gram_matrix_and_an_svm_only_its_support_vectors(evaluations):
    kernel = pk.GlobalAlignmentKernel(sigma=2)
    for model in (pk.KernelClassifier(kernel), pk.KernelSVC(kernel), pk.KernelSVC(kernel, C=10)):
        evaluations.clear()
        model.fit(*STEPS)
        assert sum(evaluations) == 210
    evaluations.clear()
    assert model.decision_function([[1, 1, 1]]) == pytest.approx(-0.9364, abs=1e-3)
    assert sum(evaluations) == 5
    assert model.support_.tolist() == [0, 9, 10, 19]
    assert len(model.kernel_.X_fit_) == 4
    assert not hasattr(model, "predict_proba")


def test_svr_with_given_settings_is_libsvms(walks):
    X, kernel = walks(30, 10), pk.GlobalAlignmentKernel(sigma=2)
    y = np.array([s.mean() for s in X])
    theirs = SVR(kernel="precomputed", C=3, epsilon=0.05, tol=1e-5).fit(kernel(X), y)
    ours = pk.KernelSVR(kernel, C=3, epsilon=0.05).fit(X, y)
    assert_allclose(ours.predict(X), theirs.predict(kernel(X)), atol=2e-3)


def test_an_indefinite_kernel_is_clipped_with_one_map_for_old_and_new_rows():
    X, y = [[2, 2, 1], [0, 0, 0], [2, 2, 0], [2, 0, 0]], np.array([1.0, 2, 4, 8])
    kernel = pk.DTWKernel(sigma=2**0.5)
    spectrum, axes = np.linalg.eigh(kernel(X))
    features = axes * np.sqrt(spectrum.clip(0))
    expected = Ridge(0.01).fit(features, y).predict(features)
    assert_allclose(pk.KernelRegressor(kernel, penalty=0.01).fit(X, y).predict(X), expected)
    ours = pk.KernelFeatures(kernel).fit_transform(X)
    assert_allclose(ours @ ours.T, features @ features.T, atol=1e-12)


@pytest.mark.parametrize("seed", range(8))
def test_kmeans(seed):
    kernel = pk.GlobalAlignmentKernel(sigma=1)
    apart = pk.KernelKMeans(5, kernel, seed).fit([[k, k] for k in range(0, 15, 3)])
    assert (apart.labels_.tolist(), apart.inertia_) == ([0, 1, 2, 3, 4], 0)
    pairs = pk.KernelKMeans(2, kernel, seed).fit([[0, 0], [0, 1], [5, 5], [5, 6]])
    assert pairs.labels_.tolist() == [0, 0, 1, 1]
    assert pairs.inertia_ == pytest.approx(1.105071143748480, rel=1e-12)
    assert pairs.predict([[5, 5, 6], [0]]).tolist() == [1, 0]
    with pytest.warns(UserWarning, match="Only 1 of the 3 clusters"):
        assert set(pk.KernelKMeans(3, kernel, seed).fit([[1, 1]] * 4).labels_) == {0, 1, 2}


def test_kmeans_with_the_linear_kernel_has_the_ordinary_objective(rng):
    X = rng.normal(size=(60, 3)) * [1, 2, 5]
    model = pk.KernelKMeans(4, "linear", 0).fit(X)
    centres = np.array([X[model.labels_ == k].mean(axis=0) for k in range(4)])
    assert model.inertia_ == pytest.approx(((X - centres[model.labels_]) ** 2).sum())
    assert_array_equal(model.predict(X + 1), ((X[:, None] + 1 - centres) ** 2).sum(2).argmin(1))


@pytest.mark.parametrize(
    "kernel",
    [
        pk.PathKernel(),
        pk.PathKernel(0.6, 0.9),
        pk.PathKernel(inversion_invariant=False, normalize=False),
        pk.PathKernel(ground="polynomial"),
        pk.InversionInvariant(pk.PathKernel(inversion_invariant=False)),
        pk.WindowPathKernel(),
    ],
    ids=repr,
)
@pytest.mark.parametrize("lengths", [(60, 60), (20, 60)], ids=str)
@pytest.mark.filterwarnings("ignore:.*beyond those fitted")
def test_exact_features_hold_for_any_new_sequence(walks, kernel, lengths):
    X, new = walks(12, *lengths), [*walks(3, 1, 150), np.full((70, 1), 4.0), np.full((9, 1), 1e3)]
    model = pk.KernelFeatures(kernel).fit(X)
    known = model.transform(X)
    scales = np.sqrt(np.outer(kernel.fit(X).diag([*X, *new]), kernel.diag(X)))
    products = model.transform([*X, *new]) @ known.T
    assert model.exact_
    assert_allclose(products / scales, kernel.transform([*X, *new]) / scales, rtol=0, atol=1e-12)


def test_features_warn_beyond_what_they_span():
    model = pk.KernelFeatures("path").fit(["AB", "BA"])
    with pytest.warns(UserWarning, match="1 sequences, first 1"):
        model.transform(["AA", "AZ"])


def test_nystrom(walks):
    X, kernel = walks(60, 10, 20), pk.GlobalAlignmentKernel(sigma=9)
    errors = []
    for size in (10, 30, None):
        model = pk.KernelFeatures(kernel, size).fit(X)
        features = model.transform(X)
        assert not model.exact_
        assert features.shape[1] <= (size or 60)
        errors.append(abs(features @ features.T - kernel(X)).max())
    assert errors[0] > errors[1] > 1e-8 > errors[2]


def test_the_primal_is_taken_when_cheaper_and_gives_the_same_model(words, monkeypatch):
    X = words(120, 6, 6)
    y = [s.count("A") for s in X]
    dual = pk.KernelRegressor("path").fit(X, y)
    monkeypatch.setattr(ridge, "_LEAST_PRIMAL", 10)
    primal = pk.KernelRegressor("path").fit(X, y)
    assert [m.choices_[0]["solver"] for m in (dual, primal)] == ["dual", "primal"]
    new = words(9, 1, 12, "ACGX")
    assert_allclose(primal.predict(new), dual.predict(new), atol=1e-5)


def test_ridge_on_windows_predicts_without_the_training_set(walks, monkeypatch):
    X, new = walks(300, 10, 20), walks(4, 5, 30)
    y = np.array([s.mean() for s in X])
    model = pk.KernelRegressor("window_path").fit(X, y)
    system = np.ones((301, 301))  # with a last row and column for the intercept
    system[:300, :300], system[300, 300] = model.kernel_(X) + model.penalty_ * np.eye(300), 0
    solution = np.linalg.solve(system, np.append(y, 0))
    expected = model.kernel_.transform(new) @ solution[:300] + solution[300]
    monkeypatch.delattr(FeatureProduct, "job")
    assert_allclose(model.predict(new), expected, atol=1e-7)


def test_a_large_training_set_needs_no_gram_matrix(monkeypatch):
    X, y = make_waveforms(2000, noise=3, length=30, random_state=0)
    monkeypatch.setattr(memory, "spare_memory", lambda: 80_000_000)
    model = pk.KernelClassifier("gak", n_components=50)
    assert model.fit(X, y).score(X, y) > 0.95
    assert model.choices_[0]["solver"] == "primal"
    del model.kernel_  # which alone holds the training data
    assert len(pickle.dumps(model)) < 100_000
    with pytest.raises(MemoryError, match=r"2,000 sequences needs 0.1 GB.*n_components"):
        pk.KernelClassifier("gak").fit(X, y)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([0, 1], {}, "4 sequences, but y has shape"),
        ([0, 0, 0, 0], {}, "only 1 class"),
        (["a", None, "b", "b"], {}, "has None at 1"),
        (LABELS, {"sample_weight": [1, -1, 1, 1]}, r"\[1\] is -1"),
    ],
)
def test_bad_targets(y, options, message):
    with pytest.raises(ValueError, match=message):
        pk.KernelClassifier().fit(RAGGED, y, **options)


@pytest.mark.parametrize("name", ["gaussian", "laplacian", "modified_chebyshev", "gak", "path"])
def test_a_kernel_that_is_psd_is_not_repaired(rng, monkeypatch, name):
    monkeypatch.delattr(pk.estimators.base, "clipped_spectrum")
    X = rng.normal(size=(20, 4))
    assert pk.KernelSVC(name).fit(X, X[:, 0] > 0).score(X, X[:, 0] > 0) > 0.8
