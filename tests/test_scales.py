"""Centres, spreads and automatic bandwidths: their values, and what may not set them."""

import itertools

import numpy as np
import pandas as pd
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import pathkern as pk
from pathkern._data import series, statistics
from pathkern._data.inputs import as_sequences, as_vectors
from pathkern.preprocessing import Imputer, Resampler, ZNormalizer


def median_gap(rows, norm=2):
    gaps = [np.linalg.norm(x - z, norm) for x, z in itertools.combinations(rows, 2)]
    return np.median([gap for gap in gaps if gap > 0])


def spiky(rng, noise, share=0.3):
    X = noise * rng.normal(size=(60, 200, 1))
    for i in range(int(share * len(X))):
        X[i, rng.integers(200)] = rng.uniform(3, 6)
    return X


@pytest.mark.parametrize("channels", [1, 3])
def test_bandwidths_on_sequences_are_the_documented_ones(walks, channels):
    X = [s * [1, 50, 0.01][:channels] for s in walks(10, 5, 20, channels)]
    spread = np.concatenate(X).std(axis=0)
    gap = median_gap(np.concatenate(X) / spread)
    warped = [reference.dtw(s / spread, t / spread) for s, t in itertools.combinations(X, 2)]
    expected = {
        "path": gap / 2,
        "gak": gap * np.median([len(s) for s in X]) ** 0.5,
        "dtw": np.median(warped) / 2,
    }
    for name, width in expected.items():
        assert_allclose(pk.get_kernel(name).fit(X).sigma_, width * spread, rtol=1e-12)
    ground = pk.PathKernel(ground="laplacian").fit(X).ground_
    assert_allclose(ground.sigma_, median_gap(np.concatenate(X) / spread, 1) * spread, rtol=1e-12)


def test_bandwidths_on_vectors_are_the_documented_ones(rng):
    X = rng.normal(size=(40, 3)) * [1, 5, 0.1] + 2
    for name, norm in [("gaussian", 2), ("wavelet", 2), ("laplacian", 1)]:
        assert_allclose(pk.get_kernel(name).fit(X).sigma_, median_gap(X, norm), rtol=1e-12)
    assert_allclose(pk.get_kernel("polynomial").fit(X).beta_, (X**2).sum(1).mean() + 1, rtol=1e-12)
    cube = 0.9 * (2 * (X - X.min(0)) / np.ptp(X, axis=0) - 1)
    gamma = pk.get_kernel("modified_chebyshev").fit(X).gamma_
    assert_allclose(gamma, 0.5 / median_gap(cube) ** 2, rtol=1e-12)


def test_a_sampled_bandwidth_is_near_that_of_all_the_steps(rng):
    # The median of |x - z| for standard normal x and z is 0.6745 sqrt(2).
    sigma = pk.PathKernel().fit(rng.normal(size=(100, 50))).sigma_
    assert_allclose(sigma, 0.9539 / 2, rtol=0.1)


@pytest.mark.parametrize("wild", [-9999.0, 200.0, 1e9, 9.97e36, -1.7e308])
@pytest.mark.parametrize("steps", [slice(7, 8), slice(3, 20), slice(None)])
@pytest.mark.parametrize("rows", [[4], [0, 31]])
def test_wild_values_set_no_scale(rng, wild, steps, rows):
    X = rng.normal(size=(40, 30, 2))
    spoilt = X.copy()
    spoilt[rows, steps, 1] = wild
    data, rest = as_sequences(spoilt), np.delete(X, rows, axis=0)[..., 1]
    assert np.flatnonzero(statistics.wild_sequences(data)).tolist() == rows
    centre, spread = statistics.centre_and_spread(data)
    assert_allclose(
        [centre, spread], [[X[..., 0].mean(), rest.mean()], [X[..., 0].std(), rest.std()]]
    )
    assert_array_equal(np.array(statistics.ordinary_range(data))[:, 1], [rest.min(), rest.max()])
    assert np.abs(series.cleaned(data).values).max() < 5
    for name in ("path", "gak", "dtw"):
        clean = pk.get_kernel(name).fit(X).sigma_
        assert_allclose(pk.get_kernel(name).fit(spoilt).sigma_, clean, rtol=0.05)
    clean = pk.get_kernel("gaussian").fit(X[:, 7]).sigma_
    assert_allclose(pk.get_kernel("gaussian").fit(spoilt[:, 7]).sigma_, clean, rtol=0.05)


@pytest.mark.parametrize("row", [0, 1001, 2002])
def test_a_wild_cell_is_found_anywhere_in_a_long_table(rng, row):
    table = rng.normal(size=(2003, 3))
    rest = np.delete(table[:, 2], row)
    table[row] = -7, 7, 9999
    data = as_vectors(table, "X")
    assert np.flatnonzero(statistics.wild_sequences(data)).tolist() == [row]
    low, high = statistics.ordinary_range(data)
    assert (low[0], high[1], low[2], high[2]) == (-7, 7, rest.min(), rest.max())


def test_a_fill_value_costs_a_classifier_no_accuracy(rng):
    y = np.arange(80) % 2
    X = rng.normal(size=(80, 25, 2))
    X[:, :, 1] += 2 * y[:, None]
    X[3, 10, 1] = -9999
    assert pk.KernelClassifier("gak").fit(X[:40], y[:40]).score(X[40:], y[40:]) == 1


@pytest.mark.parametrize("noise", [0, 1e-3])
def test_spikes_that_many_sequences_have_are_the_signal(rng, noise):
    X = spiky(rng, noise)
    assert_allclose(statistics.centre_and_spread(as_sequences(X))[1], X.std())
    X[-1, 5] = -9999
    assert_allclose(statistics.centre_and_spread(as_sequences(X))[1], X[:-1].std())


def test_clean_data_has_nothing_wild(rng):
    tables = [rng.normal(size=(n, 200)) for n in (2, 3, 4, 5, 8, 20, 300)]
    tables += [rng.exponential(size=(100, 50)), np.eye(30), rng.poisson(0.03, (200, 50))]
    for table in tables:
        assert not statistics.wild_sequences(as_vectors(table, "X")).any()


def test_constant_to_rounding_is_constant(rng):
    jitter = rng.choice([0.3, 0.1 + 0.2], size=(12, 9, 1))
    assert not ZNormalizer().fit_transform(jitter).any()
    single = np.float32(0.3) + np.spacing(np.float32(0.3)) * np.float32([[0, 1, 0, 0]])
    assert not ZNormalizer().fit_transform(single).any()
    signal = rng.normal(size=jitter.shape)
    spikes = 5.0 * (signal > 1.5)
    for name in ("path", "gak", "dtw", "gaussian", "modified_chebyshev", "product_chebyshev"):
        for make in (lambda z: z, lambda z: np.dstack([z, signal]), lambda z: z + spikes):
            got = pk.get_kernel(name).fit_transform(make(jitter))
            exact = pk.get_kernel(name).fit_transform(make(jitter * 0 + 0.3))
            assert_allclose(got, exact, atol=1e-12)


def test_a_faint_signal_is_not_rounding():
    for row in ([1e12, 1e12 + 1], [1e-300, 2e-300], np.float32([1000, 1000.01])):
        assert_allclose(ZNormalizer().fit_transform([row]), [[-1, 1]])


@pytest.mark.parametrize("transformer", [ZNormalizer(), Imputer(), Resampler(4)])
def test_transformers_give_dataframes_on_request(rng, walks, transformer):
    table = pd.DataFrame(rng.normal(size=(5, 6)), index=list("abcde"))
    framing = clone(make_pipeline(clone(transformer)).set_output(transform="pandas"))
    frame = framing.fit_transform(table)
    assert list(frame.index) == list("abcde")
    assert list(frame.columns) == list(framing.get_feature_names_out())
    assert_array_equal(frame, clone(transformer).fit_transform(table))

    ragged = walks(5, 3, 9, channels=2)
    frame = framing.fit_transform(ragged)
    assert list(frame.columns) == list(framing.get_feature_names_out())
    assert_array_equal(frame.iloc[3, 1], clone(transformer).fit_transform(ragged)[3][:, 1])
    with pytest.raises(ValueError, match="1 channel, but the fitted data holds numbers in 2"):
        framing.transform(table)


def long_frame(X):
    return pd.concat({i: pd.DataFrame(s).add_prefix("c") for i, s in enumerate(X)})


@pytest.mark.parametrize("form", [list, iter, long_frame])
@pytest.mark.parametrize(("longest", "channels"), [(8, 1), (12, 1), (8, 3), (12, 3)])
@pytest.mark.parametrize("last", [ZNormalizer(), Resampler(5)])
def test_dataframes_between_steps_change_no_prediction(walks, form, longest, channels, last):
    X, y = walks(10, 8, longest, channels), [0, 1] * 5
    plain = make_pipeline(Imputer(), clone(last), pk.KernelClassifier("gak"))
    framing = clone(plain).set_output(transform="pandas").fit(form(X), y)
    for new in (walks(4, 5, 15, channels), walks(1, 11, 11, channels)):
        assert_allclose(framing.predict_proba(form(new)), plain.fit(X, y).predict_proba(new))
