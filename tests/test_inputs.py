"""One input policy, wherever sequences come in."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

import pathkern as pk
from pathkern import metrics
from pathkern.preprocessing import Imputer, Resampler, ZNormalizer, from_aeon

NAN = np.nan
GOOD = [[1.0, 2, 3], [2, 2, 1]]
TAKERS = {
    "cdist_dtw": metrics.cdist_dtw,
    "cdist_gak": lambda X: metrics.cdist_gak(GOOD, X),
    "cdist_soft_dtw": metrics.cdist_soft_dtw,
    "sigma_gak": metrics.sigma_gak,
    "path": pk.PathKernel(sigma=1),
    "window_path": lambda X: pk.WindowPathKernel().fit(X),
    "transform": lambda X: pk.DTWKernel().fit(GOOD).transform(X),
    "classifier": lambda X: pk.KernelClassifier().fit(X, [0, 1]),
    "svc": lambda X: pk.KernelSVC("gak").fit(GOOD, [0, 1]).predict(X),
    "neighbors": lambda X: pk.NeighborsClassifier().fit(GOOD, [0, 1]).predict(X),
    "kmeans": lambda X: pk.KernelKMeans(1).fit(X),
    "features": lambda X: pk.KernelFeatures().fit(X),
    "z": ZNormalizer().fit_transform,
}
BAD = [
    ([[1, 2], [9, NAN, 9]], r"sequence 1 has NaN at step 1.*Imputer"),
    (np.array([[1, 2], [np.inf, 1]]), "sequence 1 has inf at step 0"),
    ([[[1, 2]], [[1, 2], [3, NAN]]], "sequence 1 has NaN at step 1, channel 1"),
    (np.ma.masked_equal([[1, 2], [0, 1]], 0), "sequence 1 has NaN at step 0"),
    ([[1, None, 2], [1]], "sequence 0 has NaN at step 1"),
    ([[1], []], "sequence 1 is empty"),
    ([[NAN, NAN], [1]], "sequence 0 is empty"),
    (["a", ""], "sequence 1 is empty"),
    ([], "is empty"),
    ("abc", "pair"),
    ([1, 2, 3], "pair"),
    (np.arange(3), "pair"),
    ([np.ones((3, 2)), np.ones((3, 1))], "sequence 1 has 1 channel.*sequence 0 has 2"),
    ([[[1, 2], [3]], [[1, 2]]], "sequence 0 has 1 channels at step 1"),
    ([[1, 2], "ab"], "sequence 1 has symbols"),
    ([["a", 1], ["b"]], "sequence 0 mixes symbols with numbers.*step 1"),
    ([[1j, 2], [1, 2]], "Complex"),
    (np.ones((2, 2, 2, 2)), r"\(n, length, channels\)"),
    (np.zeros((2, 2), "datetime64[s]"), "real numbers"),
    ({"a": [1], "b": [2]}, "not dict"),
    (pd.DataFrame({"sequence": ["ACGT", "AC"]}), "pass the column"),
]


@pytest.mark.parametrize("taker", TAKERS)
@pytest.mark.parametrize(("X", "message"), BAD, ids=[message for _, message in BAD])
def test_bad_collections(taker, X, message):
    with pytest.raises(ValueError, match=message):
        TAKERS[taker](X)


@pytest.mark.parametrize("taker", ["cdist_gak", "transform", "svc", "neighbors"])
@pytest.mark.parametrize("X", [np.ones((2, 3, 2)), ["ab"]])
def test_collections_that_do_not_match(taker, X):
    with pytest.raises(ValueError, match=r"holds .* but .* holds"):
        TAKERS[taker](X)


@pytest.mark.parametrize(
    "function",
    [metrics.dtw, metrics.dtw_path, metrics.soft_dtw, metrics.gak, pk.PathKernel(sigma=1).pair],
)
@pytest.mark.parametrize(
    ("t", "message"),
    [
        ([9, NAN, 9], "NaN at step 1"),
        ([9, -np.inf], "inf at step 1"),
        ([], "empty"),
        ([[1.0, 2]], "2 channels"),
        ([1j], "Complex"),
    ],
)
def test_bad_pairs(function, t, message):
    for form in (list, np.array):
        with pytest.raises(ValueError, match=message):
            function(np.array([1.0, 2]), form(t))


def test_every_form_of_a_collection_gives_one_result():
    padded = np.array([[1, 2, 3], [4, 0, NAN]])
    expected = metrics.cdist_dtw([[1, 2, 3], [4, 0]])
    for X in (
        padded,
        padded[:, :, None],
        np.repeat(padded, 2, axis=1)[:, ::2],
        pd.DataFrame(padded),
        pd.DataFrame(padded).astype("Int64"),
        pd.Series([np.array([1, 2, 3]), [4, 0]], index=[7, 3]),
        (pd.Series([1, 2, 3]), range(4, -1, -4)),
        iter([[[1], [2], [3]], [(4,), (0,)]]),
    ):
        assert_array_equal(metrics.cdist_dtw(X), expected)
    expected = pk.PathKernel()(["abc", "ba"])
    for X in (
        np.array(["abc", "ba"]),
        pd.Series(["abc", "ba"], index=[5, 2]),
        [b"abc", b"ba"],
        [["one", "two", ("x", "y")], ("two", "one")],
        pd.DataFrame([list("abc"), ["b", "a", None]]),
    ):
        assert_allclose(pk.PathKernel()(X), expected, rtol=1e-14)


def test_the_quick_route_of_dtw_reads_every_array_right():
    s, t = np.arange(12.0).reshape(6, 2), np.arange(8.0).reshape(4, 2)[::-1]
    expected = metrics.dtw(s.tolist(), t.tolist())
    for form in (
        np.ascontiguousarray,
        np.asfortranarray,
        np.int64,
        np.float32,
        lambda z: z.astype(">f8"),
    ):
        assert metrics.dtw(form(s), form(t)) == expected


def test_aeons_layout_is_refused(rng):
    X = rng.normal(size=(4, 2, 30))
    for form in (X, list(X), X.tolist(), [pd.DataFrame(s).add_prefix("t") for s in X]):
        with pytest.raises(ValueError, match=r"30 channels, but a length of only 2.*from_aeon"):
            metrics.cdist_dtw(form)
    assert_array_equal(metrics.cdist_dtw(from_aeon(X)), metrics.cdist_dtw(X.transpose(0, 2, 1)))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *(
            (name, {"sigma": bad})
            for name in ("path", "gak", "dtw", "gaussian")
            for bad in (0, -1, NAN, "x", [1, 2, 3, 4])
        ),
        ("path", {"c_hv": -1}),
        ("path", {"method": "fast"}),
        ("path", {"sigma": 1, "ground": pk.LinearKernel()}),
        ("path", {"ground": pk.DTWKernel()}),
        ("path", {"ground": lambda x, y: 1.0}),
        ("gak", {"cost": lambda x, y: -np.ones((len(x), len(y)))}),
        ("gak", {"local": "x"}),
        ("gak", {"triangular": 0}),
        ("gak", {"normalize": "no"}),
        ("gak", {"dtype": "int8"}),
        ("gak", {"device": "gpu"}),
        ("gak", {"n_jobs": 0}),
        ("gak", {"colour": 1}),
        ("dtw", {"sakoe_chiba_radius": -1}),
        ("dtw", {"sakoe_chiba_radius": 0.5}),
        ("dtw", {"itakura_max_slope": 0.5}),
        ("modified_chebyshev", {"gamma": -1}),
        ("generalized_chebyshev", {"order": 1.5}),
        ("generalized_chebyshev", {"order": 10**9}),
        ("polynomial", {"order": 10**30}),
        ("window_path", {"view": "x"}),
        ("window_path", {"segments": 10**6}),
    ],
    ids=str,
)  # fmt: skip
def test_bad_parameters_are_named(name, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        pk.get_kernel(name, **options).fit_transform(GOOD)


def test_bad_arguments_of_metrics_are_named():
    for function, options in [
        (metrics.soft_dtw, {"gamma": -1}),
        (metrics.gak, {"sigma": 0}),
        (metrics.dtw, {"global_constraint": "x"}),
        (metrics.dtw, {"sakoe_chiba_radius": 1, "itakura_max_slope": 2}),
    ]:
        with pytest.raises(ValueError, match=next(iter(options))):
            function([1], [2], **options)


def test_auto_is_never_estimated_from_a_call():
    with pytest.raises(NotFittedError, match="fit it, or give sigma a value"):
        pk.PathKernel()(GOOD)
    kernel = pk.GlobalAlignmentKernel().fit(GOOD)
    assert kernel.pair([0], [9]) == pk.GlobalAlignmentKernel(kernel.sigma_).pair([0], [9])
    padded = [[*s, NAN, NAN] for s in GOOD]
    assert pk.GlobalAlignmentKernel().fit(padded).sigma_ == kernel.sigma_


def test_changed_parameters_reach_a_fitted_kernel():
    kernel = pk.GlobalAlignmentKernel(1).fit(GOOD)
    kernel.transform(GOOD)
    expected = pk.GlobalAlignmentKernel(3)(GOOD)
    assert_allclose(kernel.set_params(sigma=3).transform(GOOD), expected)


def test_preprocessing_keeps_the_shape_of_its_input():
    ragged = [np.array([[1, 7], [NAN, 7], [5, 7], [NAN, NAN]]), np.array([[NAN, 0], [2, NAN]])]
    filled = Imputer().fit_transform(ragged)
    assert [s.tolist() for s in filled] == [[[1, 7], [3, 7], [5, 7]], [[2, 0], [2, 0]]]
    assert np.isnan(ragged[0][1, 0])
    assert_allclose(ZNormalizer().fit_transform(filled)[0].T, [[-(1.5**0.5), 0, 1.5**0.5], [0] * 3])
    assert Resampler(5).fit_transform(filled)[0, :, 0].tolist() == [1, 2, 3, 4, 5]
    extremes = pd.DataFrame([[0.1] * 3, [1e308, -1e308, NAN]])
    assert [s.tolist() for s in ZNormalizer().fit_transform(extremes)] == [[0] * 3, [1, -1]]
    with pytest.raises(ValueError, match="sequence 0 has no value at all in channel 1"):
        Imputer().fit_transform([[[1, NAN]]])


FLOATS = st.floats() | st.sampled_from([0.0, 1.0, 1e308, -1e308, 5e-324, 1e-160, 1e160])
JUNK = st.recursive(
    FLOATS | st.none() | st.text("ab", max_size=2), lambda x: st.lists(x, max_size=4)
)
FINITE = FLOATS.filter(np.isfinite)
EXTREME = st.lists(st.lists(FINITE, min_size=2, max_size=3), min_size=1, max_size=4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [name for name in pk.list_kernels() if name != "substitution"])
@settings(max_examples=120)
@given(X=JUNK | EXTREME)
def test_any_input_gives_a_sound_matrix_or_a_clear_error(name, X):
    try:
        gram = pk.get_kernel(name).fit_transform(X)
    except (ValueError, TypeError) as error:
        assert any(word in str(error) for word in ("X", "floating point", "sigma")), error
    else:
        assert np.isfinite(gram).all()
        assert_array_equal(gram, gram.T)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [name for name in metrics.__all__ if "cdist" in name])
@given(X=EXTREME)
def test_extreme_values_give_finite_metrics_or_a_range_error(name, X):
    try:
        assert np.isfinite(getattr(metrics, name)(X)).all()
    except OverflowError as error:
        assert "floating point" in str(error)
