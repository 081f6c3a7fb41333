"""Barycentres and k-means, on what tslearn cannot vouch for; `test_tslearn.py` has the rest."""

import numpy as np
import pandas as pd
import pytest
import reference
import reference_backward as slow
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from pathkern import NeighborsSearch, TimeSeriesKMeans, barycenters, metrics

AVERAGES = [getattr(barycenters, name) for name in barycenters.__all__]


def test_an_iteration_of_dba_takes_the_mean_of_each_steps_partners(rng, walks):
    X, (start,), weights = walks(11, 20, 60, 2), walks(1, 35, 35, 2), rng.random(11)
    sums, totals = np.zeros((35, 2)), np.zeros((35, 1))
    for x, weight in zip(X, weights, strict=True):
        for i, j in slow.best_path(reference.squared_distances(start, x)):
            sums[i] += weight * x[j]
            totals[i] += weight
    start.flags.writeable = False
    found = barycenters.dtw_barycenter_averaging(X, None, start, max_iter=1, weights=weights)
    assert_allclose(found, sums / totals, 1e-12)


def test_the_soft_barycentre_is_a_local_minimum(rng, walks):
    X = walks(6, 8, 14)
    centre = barycenters.softdtw_barycenter(X, gamma=0.5, tol=1e-12, max_iter=500)
    nearby = [centre, *(centre + 1e-3 * rng.normal(size=(20, *centre.shape)))]
    assert metrics.cdist_soft_dtw(nearby, X, 0.5).sum(axis=1).argmin() == 0


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_dba_in_any_unit(walks, unit):
    X = walks(6, 8, 14)
    expected = barycenters.dtw_barycenter_averaging(X, max_iter=4, tol=0)
    found = barycenters.dtw_barycenter_averaging([x * unit for x in X], max_iter=4, tol=0)
    assert_allclose(found, expected * unit, 1e-12)


def test_the_euclidean_mean_of_unequal_lengths():
    X = [[1, 2, 3], [4, 5], [7, 7, 7, 7]]
    assert barycenters.euclidean_barycenter(X, [1, 2, 0]).ravel().tolist() == [3, 4, 3]


@pytest.mark.parametrize("average", AVERAGES, ids=lambda f: f.__name__)
@pytest.mark.parametrize(
    ("X", "weights", "message"),
    [
        ([[1, 2], [3, 4]], [1], "one number for each of the 2 series"),
        ([[1, 2], [3, 4]], [1, -1], "weights must be finite and at least 0"),
        ([[1, 2], [3, 4]], [0, 0], "one must be positive"),
        ([[1, 2], [3, np.nan, 4]], None, "sequence 1 has NaN at step 1"),
        (["AC", "GT"], None, "only numbers have an average"),
    ],
)
def test_bad_input(average, X, weights, message):
    with pytest.raises(ValueError, match=message):
        average(X, weights=weights)


@pytest.mark.parametrize("metric", ["euclidean", "dtw", "softdtw"])
def test_k_means_leaves_no_cluster_empty(metric):
    X = [[c, c] for c in (0, 3, 6, 9, 12)]
    far_away = [[100 + c, 100] for c in range(5)]
    for init in ("k-means++", "random", far_away):
        model = TimeSeriesKMeans(5, metric=metric, init=init, random_state=1).fit(X)
        assert sorted(model.labels_) == [0, 1, 2, 3, 4]
        assert_allclose(model.cluster_centers_[model.labels_, :, 0], X, atol=1e-3)
        assert_array_equal(model.predict(X), model.labels_)
    with pytest.warns(ConvergenceWarning, match="Only 2 of the n_clusters=3"):
        TimeSeriesKMeans(3, metric=metric, random_state=0).fit([[0, 0], [0, 0], [5, 5], [5, 5]])


def test_k_means_matches_channels_by_name_and_refuses_what_it_cannot_compare(walks):
    X = [pd.DataFrame(x * [1, 9], columns=["a", "b"]) for x in walks(12, 8, 14, 2)]
    model = TimeSeriesKMeans(metric="dtw", random_state=0).fit(X)
    assert_array_equal(model.transform([x[["b", "a"]] for x in X]), model.transform(X))
    with pytest.raises(ValueError, match=r"needs series of one length.*metric='dtw'"):
        TimeSeriesKMeans().fit(X)
    with pytest.raises(ValueError, match="a key of metric_params"):
        TimeSeriesKMeans(metric="dtw", metric_params={"gamma": 1}).fit(X)


@pytest.mark.parametrize("metric", ["dtw", "softdtw"])
def test_a_sequence_is_not_its_own_neighbour_even_among_copies(metric):
    distances, indices = NeighborsSearch(2, metric).fit([[0, 1]] * 4 + [[0, 3]]).kneighbors()
    assert indices.tolist() == [[1, 2], [0, 2], [0, 1], [0, 1], [0, 1]]
    assert_allclose(distances[:4], 0, atol=1e-12)
    with pytest.raises(ValueError, match="none is its own neighbour"):
        NeighborsSearch(2).fit([[0], [1]]).kneighbors()
