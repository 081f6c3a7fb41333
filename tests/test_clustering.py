"""KernelKMeans, against literal formulas and scikit-learn."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.decomposition import KernelPCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score as agreement
from sklearn.pipeline import make_pipeline

import pathkern as pk
from pathkern.estimators.unsupervised import lloyd, spaces


def waves(count, classes=3, length=64, seed=0):
    """Noisy sines in any phase, with a period for each class."""
    rng = np.random.default_rng(seed)
    y = np.arange(count) % classes
    phases = np.arange(length) / (5 * 1.7 ** y[:, None]) + rng.random((count, 1))
    return np.sin(2 * np.pi * phases) + 0.3 * rng.normal(size=(count, length)), y


class Counting(pk.SequenceKernel):
    calls = 0
    is_psd = True

    def evaluate(self, s, t):
        Counting.calls += 1
        return float(np.exp(-((s.mean() - t.mean()) ** 2)))


def literal_squares(kernel, train, labels, new):
    """Squared distances to the means of the clusters, term by term."""
    return np.array(
        [
            [
                kernel.pair(x, x)
                - 2 * np.mean([kernel.pair(x, a) for a in train[labels == c]])
                + np.mean([kernel.pair(*ab) for ab in product(train[labels == c], repeat=2)])
                for c in range(labels.max() + 1)
            ]
            for x in new
        ]
    )


@pytest.mark.parametrize("kernel", ["gak", "linear", pk.PathKernel(normalize=False), "window_path"])
def test_distances_score_and_medoids_follow_the_formula(kernel):
    X, new = waves(12, length=8)[0], waves(3, length=8, seed=1)[0]
    model = pk.KernelKMeans(3, kernel, 0).fit(X)
    squares = literal_squares(model.kernel_, X, model.labels_, new)
    assert_allclose(model.transform(new) ** 2, squares, atol=1e-9)
    assert_array_equal(model.predict(new), squares.argmin(axis=1))
    assert model.score(new) == pytest.approx(-squares.min(axis=1).sum())
    assert model.score(X) == pytest.approx(-model.inertia_)
    gram = model.kernel_(X)
    between = gram.diagonal()[:, None] + gram.diagonal() - 2 * gram
    for cluster, medoid in enumerate(model.medoid_indices_):
        members = model.labels_ == cluster
        assert members[medoid]
        assert between[medoid, members].sum() == pytest.approx(
            between[members][:, members].sum(1).min()
        )


def test_the_best_start_finds_the_best_of_all_partitions(rng):
    X = rng.normal(size=(8, 2))
    every = (np.array(labels) for labels in product(range(3), repeat=8) if len(set(labels)) == 3)
    least = min(sum(X[y == c].var(axis=0).sum() * sum(y == c) for c in range(3)) for y in every)
    assert pk.KernelKMeans(3, "linear", 0, n_init=50).fit(X).inertia_ == pytest.approx(least)


def test_components_are_those_of_kernel_pca():
    X, new = waves(30, length=20)[0], waves(5, length=20, seed=1)[0]
    model = pk.KernelKMeans(3, "gak", 0, n_components=4).fit(X)
    pca = KernelPCA(4, kernel="precomputed", eigen_solver="dense").fit(model.kernel_(X))

    def points(data):
        scores = pca.transform(model.kernel_(data, X)) / pca.eigenvalues_**0.25
        return scores / np.linalg.norm(scores, axis=1, keepdims=True)

    centres = [points(X)[model.labels_ == c].mean(axis=0) for c in range(3)]
    assert_allclose(model.transform(new), cdist(points(new), centres), atol=1e-8)
    assert model.score(X) == pytest.approx(-model.inertia_)


@pytest.mark.parametrize("name", ["gak", "dtw"])
@pytest.mark.parametrize("n_components", [None, 4])
def test_a_precomputed_matrix_gives_what_its_kernel_does(name, n_components):
    X, new = waves(30, length=20)[0], waves(5, length=20, seed=1)[0]
    named = pk.KernelKMeans(3, name, 0, n_components=n_components).fit(X)
    given = pk.KernelKMeans(3, "precomputed", 0, n_components=n_components, n_init=10)
    pipeline = make_pipeline(pk.get_kernel(name), given).fit(X)
    assert_array_equal(given.labels_, named.labels_)
    assert_allclose(pipeline.transform(new), named.transform(new), atol=1e-8)
    assert not hasattr(given, "kernel_")


def test_precomputed_distances_ask_for_a_diagonal_that_varies(rng):
    X, new = rng.normal(size=(9, 2)), rng.normal(size=(4, 2))
    model = pk.KernelKMeans(2, "precomputed", 0).fit(X @ X.T)
    centres = [X[model.labels_ == c].mean(axis=0) for c in range(2)]
    assert_allclose(model.transform(X @ X.T), cdist(X, centres))
    assert_allclose(model.transform(new @ X.T, (new**2).sum(axis=1)), cdist(new, centres))
    with pytest.raises(ValueError, match="diagonal="):
        model.transform(new @ X.T)
    with pytest.raises(ValueError, match="expecting 9 features"):
        model.predict(np.ones((2, 8)))


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.ones((3, 4)), "square"),
        (np.tri(3), r"symmetric.*\[0, 1\]"),
        (1 - np.eye(3), "distances"),
    ],
)
def test_what_is_no_gram_matrix_is_refused(matrix, message):
    with pytest.raises(ValueError, match=message):
        pk.KernelKMeans(2, "precomputed").fit(matrix)


@pytest.mark.parametrize("n_clusters", [0, 2.5, "many", [], [2, 0], None, 10])
def test_bad_numbers_of_clusters(n_clusters):
    with pytest.raises(ValueError, match="n_clusters"):
        pk.KernelKMeans(n_clusters).fit(np.eye(4))


@pytest.mark.parametrize("classes", [2, 3, 4])
def test_the_number_of_clusters_is_found(classes):
    (X, y), (new, truth) = waves(60, classes), waves(20, classes, seed=1)
    model = pk.KernelKMeans("auto", random_state=0).fit(X)
    assert model.n_clusters_ == classes
    assert agreement(y, model.labels_) == agreement(truth, model.predict(new)) == 1
    X, y = make_blobs(90, centers=10 * np.eye(classes), random_state=0)
    assert agreement(y, pk.KernelKMeans("auto", "gaussian", 0).fit_predict(X)) == 1


@pytest.mark.parametrize("n_clusters", [3, "auto"])
def test_a_main_cluster_is_not_cut_up(n_clusters):
    X, y = waves(300)
    kept = (y == 0) | (np.arange(300) < 30)
    model = pk.KernelKMeans(n_clusters, random_state=0).fit(X[kept])
    assert agreement(y, model.predict(X)) == 1


def test_rare_kinds_get_clusters_though_halving_the_main_one_would_give_less_inertia(rng):
    y = np.r_[[0] * 100, [1, 2] * 10]
    peaks = 15 + 15 * y[:, None] + rng.normal(size=(120, 1))
    X = 3 * np.exp(-(((np.arange(64) - peaks) / 3) ** 2) / 2) + rng.normal(0, 0.4, (120, 64))
    assert agreement(y, pk.KernelKMeans(3, random_state=0).fit(X).labels_) == 1


def test_more_clusters_than_distinct_sequences_is_said():
    with pytest.warns(ConvergenceWarning, match="Only 2 of the 3 clusters"):
        pk.KernelKMeans(3, random_state=0).fit(np.tile(waves(2)[0], (10, 1)))


def test_strings_are_clustered_by_their_motifs(rng):
    motifs, y = ("GATTACAGGA", "CCGTCTTAAC", "ACACGGCATG"), np.arange(60) % 3
    texts = ("".join(row) for row in rng.choice(list("ACGT"), (60, 40)))
    X = [s[: i % 40] + motifs[y[i]] + s[i % 40 :] for i, s in enumerate(texts)]
    assert agreement(y, pk.KernelKMeans(3, random_state=0).fit_predict(X)) > 0.9


@pytest.mark.parametrize("X", [[[0, 0], [0, 1], [5, 5], [5, 6]], [[1], [2], [9], [10]]])
def test_short_rows_are_clustered_by_their_values(X):
    assert pk.KernelKMeans(2, random_state=0).fit_predict(X).tolist() == [0, 0, 1, 1]


def test_several_numbers_of_clusters_share_one_matrix(rng, tmp_path):
    X = rng.normal(size=(12, 3))
    Counting.calls = 0
    several = pk.KernelKMeans(range(2, 6), Counting(), 0).fit(X)
    assert Counting.calls == 12 * 13 // 2
    Counting.calls = 0
    for k, labels in zip(range(2, 6), several.candidates_["labels"], strict=True):
        model = pk.KernelKMeans(k, Counting(), 0, memory=str(tmp_path))
        assert_array_equal(model.fit_predict(X), labels)
    assert Counting.calls == 12 * 13 // 2
    assert model.fit(X * 2).inertia_ == pk.KernelKMeans(5, Counting(), 0).fit(X * 2).inertia_


def test_a_large_collection_has_no_gram_matrix(monkeypatch):
    monkeypatch.setattr(spaces, "MOST_REFERENCES", 40)
    monkeypatch.setattr(lloyd, "_MOST_TRIED", 50)
    sizes, eigh = [], np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", lambda a: sizes.append(len(a)) or eigh(a))
    X, y = waves(300)
    model = pk.KernelKMeans(3, random_state=0).fit(X)
    assert max(sizes) <= 2 * spaces.JUDGED_COMPONENTS
    assert agreement(y, model.labels_) == 1
    assert_array_equal(model.predict(X), model.labels_)
    assert_array_equal(model.transform(X).argmin(axis=0), model.medoid_indices_)


def test_order_units_and_a_wild_cell_change_nothing(rng):
    X, y = waves(45)
    X += rng.normal(size=X.shape)  # so noisy that some labels are in doubt
    labels, order = pk.KernelKMeans(5, random_state=0).fit_predict(X), rng.permutation(45)
    assert agreement(labels[order], pk.KernelKMeans(5, random_state=0).fit_predict(X[order])) == 1
    assert agreement(labels, pk.KernelKMeans(5, random_state=0).fit_predict(X * 1024)) == 1
    X, y = waves(45)
    X[0, 7] = 1e9
    for n_clusters in (3, "auto"):
        assert agreement(y[1:], pk.KernelKMeans(n_clusters, random_state=0).fit_predict(X)[1:]) == 1


def test_distances_as_a_data_frame():
    model = pk.KernelKMeans(2, "gak", 0).set_output(transform="pandas")
    X = waves(8, length=9)[0]
    assert list(model.fit_transform(X)) == ["kernelkmeans0", "kernelkmeans1"]
    assert model.score(X) == pytest.approx(-model.inertia_)
