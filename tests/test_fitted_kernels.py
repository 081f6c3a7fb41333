"""A fitted kernel is a value; built-in and users' kernels share one contract; kernels combine."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, OneClassSVM

import pathkern as pk
from pathkern._data.sequences import Sequences
from pathkern._schedule.tiles import Workers
from pathkern.datasets import make_waveforms

CLOSE = {"rtol": 1e-10, "atol": 1e-12}
KERNELS = {name: pk.get_kernel(name) for name in pk.list_kernels()} | {
    "substitution": pk.SubstitutionKernel(np.eye(4) + 0.25, "ACGT"),
    "path-laplacian": pk.PathKernel(ground="laplacian", normalize=False),
    "gak-cost": pk.GlobalAlignmentKernel(cost="gaussian", triangular=30),
    "chebyshev-raw": pk.GeneralizedChebyshevKernel(normalize=False),
    "inversion": pk.InversionInvariant(pk.GlobalAlignmentKernel(triangular=9)),
    "sum": 2 * pk.PathKernel() + pk.DTWKernel(),
    "product": pk.GaussianKernel() * pk.LinearKernel(),
}
ON_STRINGS = ("kmer", "local_alignment")


@pytest.fixture(params=KERNELS)
def case(request, rng, walks, words):
    """A kernel, and a collection that suits it."""
    kernel = clone(KERNELS[request.param])
    if request.param in ON_STRINGS:
        return kernel, words(9, 12, 30)
    members = {"sequences": walks(9, 12, 30), "vectors": rng.normal(size=(9, 4))}
    return kernel, members.get(kernel._members, words(9, 1, 1))


def evaluated(kernel, X):
    if kernel._members == "sequences":
        return np.array([[kernel.evaluate(s, t) for t in X] for s in X])
    return kernel.evaluate(X, X)


def test_evaluate_gives_the_kernels_values(case):
    kernel, X = case
    assert_allclose(kernel.fit_transform(X), evaluated(kernel, X), **CLOSE)


def test_a_subclass_that_overrides_evaluate_is_obeyed(case):
    kernel, X = case

    class Shifted(type(kernel)):
        def evaluate(self, s, t):
            return super().evaluate(s, t) + 2

    expected = kernel.fit_transform(X) + 2
    shifted = Shifted(**kernel.get_params(deep=False))
    assert_allclose(shifted.fit_transform(X), expected, **CLOSE)
    assert_allclose(shifted.diag(X), expected.diagonal(), **CLOSE)
    assert_allclose(shifted(X, out=np.empty((9, 9))), expected, **CLOSE)
    assert shifted.pair(X[0], X[1]) == pytest.approx(expected[0, 1])
    assert not shifted.is_psd
    model = pk.KernelFeatures(shifted).fit(X)
    assert_allclose(model.kernel_.transform(X), expected, **CLOSE)
    assert not model.exact_


def test_an_overridden_ground_is_obeyed(walks):
    class Doubled(pk.GaussianKernel):
        def evaluate(self, x, y):
            return 2 * super().evaluate(x, y)

    X = walks(5, 4, 9, channels=2)
    plain, doubled = (
        pk.PathKernel(ground=ground, normalize=False).fit(X)
        for ground in (pk.GaussianKernel(), Doubled())
    )
    assert_allclose(doubled(X), 2 * plain(X), **CLOSE)
    assert_array_equal(doubled.ground_.sigma_, plain.ground_.sigma_)


def test_a_users_own_fit_is_obeyed_inside_estimators_and_sums(walks):
    class Centred(pk.SequenceKernel):
        is_psd = True

        def fit(self, X, y=None):
            self.centre_ = np.mean([s.mean() for s in X])
            return super().fit(X)

        def evaluate(self, s, t):
            return (s.mean() - self.centre_) * (t.mean() - self.centre_)

    X = walks(8, 5, 9)
    means = np.array([s.mean() for s in X])
    centred = means - means.mean()
    assert_allclose((3 * Centred()).fit_transform(X), 3 * np.outer(centred, centred))
    assert_allclose(pk.KernelRegressor(Centred()).fit(X, means).predict(X), means, atol=1e-5)


def leaves(value):
    if dataclasses.is_dataclass(value) and not isinstance(value, Sequences):
        with pytest.raises(dataclasses.FrozenInstanceError):
            value.anything = 1
        value = tuple(getattr(value, field.name) for field in dataclasses.fields(value))
    if type(value) is tuple:
        return [leaf for item in value for leaf in leaves(item)]
    return [value]


def test_the_fitted_value_is_frozen_and_holds_only_parameters(case):
    kernel, X = case
    value = kernel.set_params(n_jobs=2).fit(X).fitted_
    plain = str | int | float | np.generic | np.ndarray | None
    assert all(isinstance(leaf, plain) for leaf in leaves(value))
    assert_allclose(value.matrix(kernel.pack(X), None, Workers()), kernel(X), **CLOSE)


@pytest.mark.parametrize(
    ("kernel", "change"),
    [
        (pk.PathKernel(), {"sigma": 0.3}),
        (pk.PathKernel(sigma=0.3), {"sigma": "auto"}),
        (pk.PathKernel(ground="gaussian"), {"ground": "laplacian"}),
        (pk.PathKernel(ground=pk.GaussianKernel()), {"ground__sigma": 0.1}),
        (pk.GlobalAlignmentKernel(cost="gaussian"), {"cost": "linear"}),
        (pk.DTWKernel(), {"sakoe_chiba_radius": 0}),
        (pk.WindowPathKernel(), {"segments": 2}),
        (pk.WindowPathKernel(), {"view": "differences"}),
        (pk.InversionInvariant(pk.PathKernel()), {"kernel__c_d": 0.1}),
        (pk.PathKernel() + 2 * pk.DTWKernel(), {"k2__factor": 5}),
    ],
    ids=str,
)
def test_a_change_after_fitting_takes_full_effect(walks, kernel, change):
    X, new = walks(8, 20), walks(3, 20)
    kernel = clone(kernel).fit(X)
    before = kernel.transform(new)
    expected = clone(kernel).set_params(**change).fit(X).transform(new)
    assert abs(expected - before).max() > 1e-4
    assert_array_equal(kernel.set_params(**change).transform(new), expected)


def test_a_change_behind_the_kernels_back_takes_effect_or_demands_a_fit(walks):
    X, ground = walks(6, 12), pk.GaussianKernel(1.0)
    kernel = pk.PathKernel(ground=ground).fit(X)
    bare = kernel.without_data()
    ground.sigma = 0.2
    assert_allclose(kernel(X), pk.PathKernel(sigma=0.2)(X), **CLOSE)
    assert kernel.ground_.sigma_ == 0.2
    with pytest.raises(NotFittedError, match="changed since it was fitted: fit it again"):
        bare(X)


def test_an_estimators_kernel_holds_its_training_data_and_can_be_changed(rng):
    A = rng.normal(size=(1000, 3))
    for model in (pk.KernelRegressor("linear"), pk.KernelFeatures("linear")):
        kernel = model.fit(A, A[:, 0]).kernel_
        assert np.sort(kernel.transform(A[:3])) == pytest.approx(np.sort(A[:3] @ A.T))
    model = pk.KernelRegressor("gaussian").fit(A[:50], A[:50, 0])
    expected = model.predict(A[50:60])
    model.kernel_.set_params(sigma=1e-3).fit(A[:5, :2])
    assert_array_equal(model.predict(A[50:60]), expected)


def test_sums_products_and_multiples(walks):
    X, new = walks(9, 10, 20), walks(4, 5, 30)
    a, b = pk.PathKernel(), pk.DTWKernel()
    first, second = (clone(kernel).fit(X).transform(new) for kernel in (a, b))
    for kernel, expected in [
        (a + b, first + second),
        (a * b, first * second),
        (np.float64(2) * a + b * 0.5, 2 * first + second / 2),
        (sum([a, b, b]) * a, (first + 2 * second) * first),
    ]:
        assert_allclose(kernel.fit(X).transform(new), expected, **CLOSE)
    assert repr((a + b) * a) == "(PathKernel() + DTWKernel()) * PathKernel()"
    assert (a * a).is_psd and not (a + b).is_psd
    assert (a + b).fit(X).parts_[1].sigma_ == clone(b).fit(X).sigma_
    with pytest.raises(ValueError, match="factor must be a number of at least 0, not -1"):
        (-1 * a).fit(X)
    with pytest.raises(TypeError):
        a + 1


def test_fitted_kernels_combine_as_they_stand(walks):
    X, new = walks(9, 10), walks(4, 10)
    a, b = pk.WindowPathKernel(banks=2).fit(X), pk.GaussianKernel().fit(X)
    assert_allclose((a + 2 * b)(new), a(new) + 2 * b(new), **CLOSE)
    assert_allclose((a + 2 * b).fit(X).parts_[1].transform(new), 2 * b.transform(new), **CLOSE)
    with pytest.raises(ValueError, match=r"11 values in each series.*fitted on 10"):
        (a + b).fit(X).transform(walks(2, 11))


@pytest.mark.parametrize(
    "kernel",
    [
        2 * pk.PathKernel() + pk.WindowPathKernel(banks=1),
        pk.WindowPathKernel(banks=1, segments=1) * pk.LinearKernel(),
        pk.PathKernel(ground=pk.GaussianKernel() + 0.1 * pk.LinearKernel()),
    ],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore:.*beyond those fitted")
def test_combinations_keep_exact_features(walks, kernel):
    X, new = walks(9, 12), walks(4, 12)
    model = pk.KernelFeatures(kernel).fit(X)
    assert model.exact_
    products = model.transform(new) @ model.transform(X).T
    assert_allclose(products, clone(kernel).fit(X).transform(new), rtol=0, atol=1e-11)


def test_a_combined_ground_is_the_combination_of_its_parts(walks):
    X = walks(6, 5, 12, channels=2)

    def path(ground):
        return pk.PathKernel(ground=ground, normalize=False).fit_transform(X)

    both = path(pk.GaussianKernel() + 3 * pk.LaplacianKernel())
    assert_allclose(both, path("gaussian") + 3 * path("laplacian"), **CLOSE)


def test_the_window_kernel_is_normalised(rng):
    waves = np.sin(np.linspace(0, 9, 60) + rng.normal(size=(60, 1)) / 9)
    X, odd = waves + rng.normal(size=(60, 60)) / 20, rng.normal(size=(10, 60)) + 1
    gram, raw = (pk.WindowPathKernel(normalize=flag).fit_transform(X) for flag in (True, False))
    assert_allclose(gram, raw / np.sqrt(np.outer(raw.diagonal(), raw.diagonal())), **CLOSE)
    model = make_pipeline(pk.WindowPathKernel(), OneClassSVM(kernel="precomputed")).fit(X[:40])
    assert model.score_samples(X[40:]).min() > model.score_samples(odd).max()


def test_the_modified_chebyshev_kernel_sees_distances_outside_the_training_range():
    kernel = pk.ModifiedChebyshevKernel(gamma=0.5).fit(np.linspace(0, 1, 9)[:, None])
    rows = np.array([[2], [2.5], [2000], [1e300]])
    # All are clipped to one point for the polynomials, and [0, 1] is stretched to a width of 1.8.
    expected = np.eye(4)
    expected[0, 1] = expected[1, 0] = np.exp(-0.5 * (0.5 * 1.8) ** 2)
    assert_allclose(kernel(rows, rows.copy()), expected, **CLOSE)
    inside = [[0.2], [0.9]]
    assert_allclose(kernel([*inside, [7]], inside)[:2], kernel(inside), **CLOSE)


@pytest.mark.parametrize(
    "model",
    [
        pk.KernelClassifier(),
        pk.KernelClassifier("gak"),
        pk.KernelSVC(),
        make_pipeline(pk.PathKernel(), SVC(kernel="precomputed")),
    ],
    ids=lambda model: repr(model)[:30],
)
def test_a_collection_of_wholly_new_symbols_is_refused(words, model):
    X = words(12, 10, 14, "abcd")  # letters, but not those of DNA, whose case is ignored
    model = clone(model).fit(X, [0, 1] * 6)
    with pytest.raises(ValueError, match=r"None of the symbols in X \('A'.*training data \('a'"):
        model.predict([s.upper() for s in X])
    assert len(model.predict(["acgN", "NNNN"])) == 2


def test_pandas_output(walks):
    X = np.squeeze(walks(5, 8))
    table = make_pipeline(pk.PathKernel()).set_output(transform="pandas").fit_transform(X)
    assert isinstance(table, pd.DataFrame)
    assert list(table) == [f"pathkernel{i}" for i in range(5)]
    assert_array_equal(table, pk.PathKernel().fit_transform(X))


def test_a_grid_reaches_the_parameters_of_a_kernel_given_by_name():
    X, y = make_waveforms(32, noise=2, length=30, random_state=0)
    search = GridSearchCV(pk.KernelClassifier("gak"), {"kernel__sigma": [1e-9, 3]}, cv=2).fit(X, y)
    assert search.best_estimator_.kernel_.sigma_ == 3
    with pytest.raises(ValueError, match="kernel__sigma needs a particular kernel"):
        pk.KernelClassifier().set_params(kernel__sigma=1)


@pytest.mark.parametrize("classes", [2, 3, 5])
def test_the_svms_decisions_are_libsvms(rng, classes):
    X, y, kernel = rng.normal(size=(60, 3)), np.arange(60) % classes, pk.GaussianKernel(1.0)
    theirs = SVC(kernel="precomputed", C=3, break_ties=True, tol=1e-6).fit(kernel(X), y)
    ours, new = pk.KernelSVC(kernel, C=3).fit(X, y), rng.normal(size=(20, 3))
    expected = theirs.decision_function(kernel(new, X))
    assert_allclose(ours.decision_function(new), expected, atol=5e-3)
