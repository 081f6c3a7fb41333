import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pathkern as pk
from pathkern import metrics
from pathkern.kernels.alignment import neighbours


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize(
    "band",
    [{}, {"sakoe_chiba_radius": 0}, {"sakoe_chiba_radius": 9}, {"itakura_max_slope": 3}],
    ids=str,
)
@pytest.mark.parametrize("shape", [(90, 90, 1), (70, 130, 1), (60, 80, 3)], ids=str)
@pytest.mark.parametrize("k", [1, 4])
def test_pruned_search_is_brute_force(walks, monkeypatch, band, shape, k):
    monkeypatch.setattr(neighbours, "_LEAST_CELLS", 0)  # so that narrow bands are pruned too
    monkeypatch.setattr(neighbours, "_LEAST_WORK", 0)
    searches, pruned = [], neighbours._pruned
    monkeypatch.setattr(
        neighbours,
        "_pruned",
        lambda *arguments: searches.append(pruned(*arguments)) or searches[-1],
    )
    X = walks(70, *shape)
    X[9] = X[40] = X[3]  # ties go to the earlier sequence
    queries = [*walks(20, *shape), X[3], X[5] * 1e3]
    model = pk.NeighborsClassifier(k, metric_params=band).fit(X, np.arange(70) % 3)
    distances, indices = model.kneighbors(queries)
    everything = metrics.cdist_dtw(queries, X, **band)
    assert_array_equal(indices, np.argsort(everything, kind="stable")[:, :k])
    assert_allclose(distances, np.sort(everything)[:, :k], rtol=1e-13)
    assert np.isinf(np.concatenate(searches)).mean() > 0.1  # the share that was never finished


def test_soft_dtw_uses_the_divergence(walks):
    X, queries = walks(12, 5, 15), walks(4, 5, 15)
    model = pk.NeighborsClassifier(3, metric="softdtw", metric_params={"gamma": 2})
    distances, _ = model.fit(X, np.arange(12) % 2).kneighbors(queries)
    assert_allclose(distances, np.sort(metrics.cdist_soft_dtw_normalized(queries, X, 2))[:, :3])


@pytest.mark.parametrize("metric", ["dtw", "softdtw"])
def test_distance_weights_are_probabilities(metric):
    model = pk.NeighborsClassifier(3, "distance", metric).fit([[0], [3], [4]], ["a", "b", "b"])
    near = 1 / np.array([1, 2, 3]) ** (1 if metric == "dtw" else 2)
    expected = [[near[0] / near.sum(), near[1:].sum() / near.sum()], [1, 0]]
    assert_allclose(model.predict_proba([[1], [0]]), expected)
