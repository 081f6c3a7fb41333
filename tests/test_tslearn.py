"""Changing the import changes no number."""

import inspect
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pathkern as pk
from pathkern import barycenters, metrics

theirs = pytest.importorskip("tslearn.metrics")
their_barycenters = pytest.importorskip("tslearn.barycenters")
their_clustering = pytest.importorskip("tslearn.clustering")
their_neighbors = pytest.importorskip("tslearn.neighbors")
padded = pytest.importorskip("tslearn.utils").to_time_series_dataset

CONSTRAINTS = [
    {},
    {"global_constraint": "sakoe_chiba"},
    {"sakoe_chiba_radius": 4},
    {"global_constraint": "itakura", "sakoe_chiba_radius": 4},
    {"itakura_max_slope": 3.0},
]
THEIR_MODULES = (theirs, their_barycenters, their_clustering)
SHARED = {
    name: (getattr(ours, name), getattr(module, name))
    for ours in (metrics, barycenters)
    for name in ours.__all__
    for module in THEIR_MODULES
    if callable(getattr(module, name, None))
} | {"TimeSeriesKMeans": (pk.TimeSeriesKMeans, their_clustering.TimeSeriesKMeans)}


@pytest.fixture(params=[1, 3], ids="{} channels".format)
def data(request, walks):
    return walks(5, 24, 32, request.param), walks(4, 24, 32, request.param)


@pytest.mark.parametrize("name", SHARED)
def test_same_arguments_and_defaults(name):
    def described(function):
        parameters = inspect.signature(function).parameters.values()
        return [(p.name, p.default) for p in parameters if p.name not in ("dtype", "device")]

    assert described(SHARED[name][0]) == described(SHARED[name][1])


def test_the_manual_accounts_for_every_name():
    page = Path(__file__).parents[1] / "docs/from-tslearn.md"
    if not page.exists():
        pytest.skip("the manual is not beside the tests")
    names = {name for module in (*THEIR_MODULES, their_neighbors) for name in module.__all__}
    assert not {name for name in names if f"`{name}`" not in page.read_text()}


def assert_same(name, *arguments, **options):
    found, expected = (function(*arguments, **options) for function in SHARED[name])
    if not isinstance(expected, tuple):
        found, expected = (found,), (expected,)
    for ours, wanted in zip(found, expected, strict=True):
        assert np.shape(ours) == np.shape(wanted), name
        assert_allclose(ours, wanted, 1e-10, 1e-12, err_msg=name)


@pytest.mark.parametrize("constraint", CONSTRAINTS, ids=str)
def test_dtw_and_soft_dtw(data, constraint):
    A, B = data
    for name in ("dtw", "soft_dtw", "soft_dtw_normalized", "soft_dtw_alignment"):
        assert_same(name, A[0], B[0], **constraint, be="numpy")
    assert_same("soft_dtw_alignment", A[0], B[0], gamma=0, **constraint)
    for name in ("cdist_dtw", "cdist_soft_dtw", "cdist_soft_dtw_normalized"):
        assert_same(name, A, **constraint)
        assert_same(name, A, B, **constraint)


@pytest.mark.parametrize("constraint", CONSTRAINTS, ids=str)
@pytest.mark.parametrize("lengths", [(150, 120), (20, 20), (9, 14)])
def test_paths_break_ties_the_same_way(rng, constraint, lengths):
    s, t = (rng.integers(4, size=(n, 1)).astype(float) for n in lengths)
    for name in ("dtw_path", "frechet_path", "lcss_path"):
        assert_same(name, s, t, **constraint)
    assert_same("lcss_path", s, t, eps=0, **constraint)
    for name in ("dtw", "frechet", "lcss"):
        assert_same(f"{name}_path_from_metric", s, t, metric="cityblock", **constraint)
        assert_same(f"{name}_path_from_metric", np.abs(s - t.T), metric="precomputed", **constraint)


def test_paths_from_metrics(data):
    (s, *_), (t, *_) = data
    assert_same("dtw_path_from_metric", s, t)
    assert_same("dtw_path_from_metric", s, t, metric="minkowski", p=3)
    assert_same("dtw_path_from_metric", s, t, metric=lambda x, y: np.abs(x - y).max())
    assert_same("lcss_path_from_metric", s, t, eps=0.3, metric="sqeuclidean")


def test_limited_warping_length(rng):
    for m, n in ((15, 10), (8, 12), (9, 9), (1, 3)):
        s, t = rng.normal(size=(m, 2)), rng.normal(size=(n, 2))
        for extra in (0, 1, 2, 4, 30):
            assert_same("dtw_limited_warping_length", s, t, max(m, n) + extra)
            assert_same("dtw_path_limited_warping_length", s, t, max(m, n) + extra)
    with pytest.raises(ValueError, match="max_length must be a whole number of at least 3"):
        metrics.dtw_limited_warping_length(s, t, 2)


def test_subsequences(rng, data):
    (s, *_), others = data
    held = np.repeat(s, 9, axis=0)  # a match far longer than the first stretch that is traced
    for t in (np.concatenate(others * 9), np.concatenate([others[0], held, others[1]]), s[:3]):
        assert_same("dtw_subsequence_path", s, t)
        assert_same("subsequence_cost_matrix", s, t)
        assert_same("subsequence_path", theirs.subsequence_cost_matrix(s, t), len(t) // 2)
    assert_same("dtw_subsequence_path", rng.integers(3, size=12), rng.integers(3, size=400))


def test_masks_tables_and_bounds(data):
    (s, *_), (t, *_) = data
    assert metrics.GLOBAL_CONSTRAINT_CODE == theirs.GLOBAL_CONSTRAINT_CODE
    for m, n in ((6, 6), (7, 11), (12, 8)):
        assert_same("sakoe_chiba_mask", m, n, radius=2)
        assert_same("itakura_mask", m, n, max_slope=3.0)
        assert_same("compute_mask", m, n, 2)
    assert_same("compute_mask", s, t, sakoe_chiba_radius=3)
    mask = theirs.compute_mask(s, t, sakoe_chiba_radius=3)
    assert_same("dtw_accumulated_matrix", s, t, mask)
    assert_same("frechet_accumulated_matrix", s, t, mask)
    for radius in (0, 1, 6, 100):
        assert_same("lb_envelope", s, radius)
        assert_same("lb_keogh", s[:20, 0], t[:20, 0], radius)
    assert_same("lb_keogh", s[:20, 0], envelope_candidate=theirs.lb_envelope(t[:20, 0], 2))


def test_the_soft_dtw_classes(data):
    (s, *_), (t, *_) = data
    results = []
    for module in (metrics, theirs):
        costs = module.SquaredEuclidean(s, t)
        soft = module.SoftDTW(costs, gamma=0.5)
        results.append((soft.compute(), soft.grad(), costs.jacobian_product(soft.grad())))
    for ours, expected in zip(*results, strict=True):
        assert_allclose(ours, expected, 1e-10, 1e-12)


def test_gak(data):
    A, B = data
    assert_same("sigma_gak", A, random_state=3)
    assert_same("sigma_gak", A, n_samples=500, random_state=3)
    assert_same("gamma_soft_dtw", A, random_state=3)
    for name in ("gak", "unnormalized_gak"):
        assert_same(name, A[0], B[0], sigma=2.0)
    assert_same("cdist_gak", A)
    assert_same("cdist_gak", A, B, sigma=3.0)


def test_sigma_gak_is_usable_where_tslearns_is_zero():
    X = np.array([[0] * 7 + [5], [0, 0, 0, 5, 0, 0, 0, 0]])
    assert theirs.sigma_gak(X, random_state=0) == 0
    assert metrics.sigma_gak(X, random_state=0) == pytest.approx(5 * 8**0.5)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_iter": 0},
        {"barycenter_size": 17, "max_iter": 3},
        {"weights": np.array([3, 0, 1, 0.5, 2]), "metric_params": {"sakoe_chiba_radius": 4}},
    ],
    ids=lambda options: ",".join(options),
)
def test_dba(data, options):
    A, B = data
    if options.get("max_iter") != 0:  # for which tslearn's returns None
        assert_same("dtw_barycenter_averaging", A, **options)
    assert_same("dtw_barycenter_averaging_petitjean", A, init_barycenter=B[0], **options)
    assert_same("dtw_barycenter_averaging_subgradient", A, random_state=1, **options)


@pytest.mark.parametrize(
    "options",
    [{}, {"max_iter": 0}, {"gamma": 0}, {"gamma": 0.1, "sakoe_chiba_radius": 4, "max_iter": 5}],
    ids=str,
)
def test_the_soft_and_the_euclidean_barycentre(data, options):
    (A, _), weights = data, np.array([3, 0, 1, 0.5, 2])
    assert_same("euclidean_barycenter", [s[:20] for s in A], weights)
    found, expected = (f(A, weights=weights, **options) for f in SHARED["softdtw_barycenter"])
    assert_allclose(found, expected, atol=1e-7)  # L-BFGS magnifies rounding errors


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "euclidean", "n_init": 3},
        {"metric": "euclidean", "dtw_inertia": True, "init": "random"},
        {"metric": "dtw", "n_init": 2},
        {"metric": "dtw", "init": "random", "metric_params": {"sakoe_chiba_radius": 2}},
        {"metric": "softdtw", "max_iter": 3, "metric_params": {"gamma": 0.1}},
        {"metric": "softdtw", "max_iter": 0},
    ],
    ids=str,
)
@pytest.mark.parametrize("channels", [1, 2])
def test_k_means(walks, options, channels):
    X = padded(walks(30, 20 if options["metric"] == "euclidean" else 14, 20, channels))
    ours, expected = (cls(random_state=4, **options).fit(X) for cls in SHARED["TimeSeriesKMeans"])
    assert_array_equal(ours.labels_, expected.labels_)
    assert_allclose(ours.cluster_centers_, expected.cluster_centers_, atol=1e-7)
    assert (ours.n_iter_, ours.inertia_) == (expected.n_iter_, pytest.approx(expected.inertia_))
    assert_allclose(ours.transform(X[:5] + 1), expected.transform(X[:5] + 1), 1e-6)
    metric = options["metric"]
    assert_same("silhouette_samples", X, ours.labels_, metric)
    # Given a function, tslearn refuses unequal lengths. So it gets the matrix.
    score = their_clustering.silhouette_score(theirs.cdist_frechet(X), ours.labels_, "precomputed")
    assert metrics.silhouette_score(X, ours.labels_, metrics.frechet) == pytest.approx(score, 1e-10)
    assert_same("silhouette_score", X, ours.labels_, metric, sample_size=20, random_state=0)


@pytest.mark.parametrize("metric", ["dtw", "frechet", "euclidean", "sqeuclidean", "cityblock"])
def test_neighbours(rng, walks, metric):
    X, new, y = padded(walks(25, 12, 12, 2)), padded(walks(6, 12, 12, 2)), rng.integers(3, size=25)
    options = {"n_neighbors": 4, "weights": "distance", "metric": metric}
    for kind in ("Classifier", "Regressor"):
        ours = getattr(pk, f"Neighbors{kind}")(**options).fit(X, y)
        expected = getattr(their_neighbors, f"KNeighborsTimeSeries{kind}")(**options).fit(X, y)
        assert_allclose(ours.predict(new), expected.predict(new))
    ours = pk.NeighborsSearch(3, metric).fit(X)
    expected = their_neighbors.KNeighborsTimeSeries(3, metric).fit(X)
    for queries in (new, None):
        distances, indices = expected.kneighbors(queries)
        assert_allclose(ours.kneighbors(queries), (distances, indices))
        found = [
            m.radius_neighbors(queries, distances.mean(), True, True) for m in (ours, expected)
        ]
        for a, b in zip(*found, strict=True):
            assert_allclose(np.concatenate(a), np.concatenate(b))
