"""scikit-learn's own checks, and its tools on ragged input."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.decomposition import KernelPCA
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

import pathkern as pk
from pathkern._sweep import backend as backends
from pathkern.datasets import make_waveforms
from pathkern.preprocessing import ZNormalizer

ESTIMATORS = [getattr(pk, name)() for name in pk.estimators.__all__]
KERNELS = [pk.get_kernel(name) for name in pk.list_kernels() if name != "substitution"]

ANY_LENGTH = "New sequences may have any length, whatever the training lengths were"


def expected_failures(estimator):
    failures = {}
    if not isinstance(estimator, pk.VectorKernel | pk.DeltaKernel):
        checks = (
            "n_features_in_after_fitting",
            "transformer_general",
            "classifiers_train",
            "outliers_train",
        )
        failures = {f"check_{name}": ANY_LENGTH for name in checks}
    return failures


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [*ESTIMATORS, *KERNELS, pk.InversionInvariant()], ids=repr)
def test_check_estimator(estimator):
    expected = expected_failures(estimator)
    results = check_estimator(estimator, expected_failed_checks=expected, on_fail=None)
    assert len(results) > 40
    assert not {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    for result in results:  # and those fail for the stated reason alone
        if result["status"] == "xfail" and expected[result["check_name"]] == ANY_LENGTH:
            assert "raise" in str(result["exception"]) or "consistency" in str(result["exception"])


@pytest.mark.filterwarnings("ignore")
def test_the_substitution_kernel_passes_the_checks(monkeypatch):
    # The checks feed random numbers, which no alphabet lists: let each stand for a letter.
    kernel = pk.SubstitutionKernel(np.array([[1, 0.3], [0.3, 1]]), "ab")
    fitted = type(clone(kernel).fit(["a", "b"]).fitted_)
    monkeypatch.setattr(fitted, "codes", lambda _, data: (data.values[:, :1] > 0.5) * 1.0)
    results = check_estimator(kernel, on_fail=None)
    assert sum(result["status"] == "passed" for result in results) > 40
    assert not {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}


MODELS = [
    pk.KernelClassifier(),
    pk.KernelClassifier("dtw"),
    pk.KernelSVC("gak"),
    pk.NeighborsClassifier(),
    make_pipeline(ZNormalizer(), pk.KernelFeatures("gak", 16), RidgeClassifier(1e-3)),
    make_pipeline(pk.PathKernel(), SVC(kernel="precomputed", C=100)),
    make_pipeline(
        pk.GlobalAlignmentKernel(), KernelPCA(kernel="precomputed"), RidgeClassifier(1e-3)
    ),
]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: repr(model)[:40])
def test_ragged_lists_in_cross_validation_and_pickles(model, monkeypatch):
    X, y = make_waveforms(48, noise=2, length=40, random_state=0)
    assert cross_val_score(model, X, y, cv=2, n_jobs=2, error_score="raise").mean() > 0.8
    fitted = clone(model).fit(X[:32], y[:32])
    expected, stored = fitted.predict(X[32:]), pickle.dumps(fitted)
    scores = getattr(fitted, "decision_function", None) and fitted.decision_function(X[32:])
    monkeypatch.setattr(backends, "active", backends.AVAILABLE[0])
    assert_array_equal(pickle.loads(stored).predict(X[32:]), expected)
    if scores is not None:
        assert_allclose(pickle.loads(stored).decision_function(X[32:]), scores, atol=1e-7)


def test_grid_search_reaches_a_kernels_parameters():
    X, y = make_waveforms(32, noise=2, length=30, random_state=0)
    model = pk.KernelClassifier(pk.PathKernel(ground=pk.GaussianKernel()))
    search = GridSearchCV(model, {"kernel__ground__sigma": [1e-9, 0.5]}, cv=2, n_jobs=2).fit(X, y)
    assert search.best_params_ == {"kernel__ground__sigma": 0.5}


@pytest.mark.parametrize("name", [name for name in pk.list_kernels() if "chebyshev" in name])
def test_chebyshev_kernels_on_a_raw_table(name):
    from sklearn.datasets import load_wine

    X, y = load_wine(return_X_y=True)
    pipeline = make_pipeline(pk.get_kernel(name), SVC(kernel="precomputed", C=10))
    for model in (pk.KernelClassifier(name), pk.KernelSVC(name), pipeline):
        assert cross_val_score(model, X, y, cv=3).mean() > 0.9


def test_an_unfitted_kernel_in_svc_points_the_way():
    X, y = np.eye(4), [0, 0, 1, 1]
    assert SVC(kernel=pk.GlobalAlignmentKernel(sigma=1)).fit(X, y).predict(X).tolist() == y
    with pytest.raises(NotFittedError, match=r"give sigma a value.*KernelSVC.*precomputed"):
        SVC(kernel=pk.GlobalAlignmentKernel()).fit(X, y)
