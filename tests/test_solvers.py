"""The ridge solvers, against refitting."""

import numpy as np
import pytest
import reference_ridge
from numpy.testing import assert_allclose

from pathkern._schedule.tiles import Workers
from pathkern.estimators.solvers import dual, iterative, linalg, primal, subspace
from pathkern.estimators.solvers.dual import solve_dual
from pathkern.estimators.solvers.primal import solve_primal
from pathkern.estimators.solvers.problem import Problem

GROUPS = {
    "none": None,
    "pairs": np.arange(24) % 12,
    "mixed": np.array([7] * 11 + [3, 3, 5, 9, 9, 1, 1, 1, 20, 21, 7, 3, 22]),
    "halves": np.arange(24) % 2,
}


@pytest.fixture
def small_tiles(monkeypatch):
    """Sends small problems down the routes of large ones."""
    for name, value in (("_PANEL", 5), ("_TILE", 7), ("QUICK_EIGH", 8)):
        monkeypatch.setattr(linalg, name, value)
    monkeypatch.setattr(primal, "_ROWS", 5)
    monkeypatch.setattr(dual, "_BATCH_VALUES", 100)
    monkeypatch.setattr(dual, "_PILOT_SAMPLES", 8)
    monkeypatch.setattr(dual, "_MOST_ALWAYS_DIAGONALISED", 8)


def regression(rng, samples, features, groups=None):
    X = rng.normal(size=(samples, features)) + 3
    Y = X[:, :2] + rng.normal(size=(samples, 2)) / 2
    return X, Problem(Y, rng.uniform(0.2, 3, samples), groups)


@pytest.mark.parametrize("tiled", [False, True])
@pytest.mark.parametrize("groups", GROUPS)
@pytest.mark.parametrize("features", [4, 30])
def test_left_out_predictions_are_exact_in_both_forms(rng, request, features, groups, tiled):
    if tiled:
        request.getfixturevalue("small_tiles")
    X, problem = regression(rng, 24, features, GROUPS[groups])
    Y, weights = problem.targets, problem.weights
    for solution in (solve_dual(X @ X.T, problem), solve_primal(X.__getitem__, problem)):
        penalty, coefficients = solution.penalty, solution.coefficients
        whole = reference_ridge.fit(X, Y, weights, penalty)
        expected = reference_ridge.left_out(X, Y, weights, problem.groups, penalty)
        assert_allclose(solution.left_out, expected, rtol=1e-5)
        assert_allclose(solution.intercept, whole.intercept_, rtol=1e-6)
        slopes = X.T @ coefficients if len(coefficients) == len(X) else coefficients
        assert_allclose(slopes, whole.coef_.T, atol=1e-7)
        error = np.average(((expected - Y) ** 2).sum(1), weights=weights)
        assert solution.error == pytest.approx(error, rel=1e-5)
        for other in (penalty * 10**0.5, penalty / 10**0.5):
            rival = reference_ridge.left_out(X, Y, weights, problem.groups, other)
            assert np.average(((rival - Y) ** 2).sum(1), weights=weights) > error * 0.999


@pytest.mark.parametrize("guess", [1e-12, 1, 1e9])
@pytest.mark.parametrize("spread", [1, 0])
def test_going_downhill_finds_the_best_penalty_from_either_side(rng, guess, spread):
    X, problem = regression(rng, 120, 80)
    gram = (X * spread + 3) @ (X * spread + 3).T
    for part, expected in zip(
        solve_dual(gram, problem, guess), solve_dual(gram, problem), strict=True
    ):
        assert_allclose(part, expected, rtol=1e-7, atol=1e-11)


@pytest.mark.parametrize("penalty", [1e-9, 30])
def test_a_float32_matrix(rng, penalty):
    X, problem = regression(rng, 40, 90)
    solution = solve_dual((X @ X.T).astype(np.float32), problem.with_penalty(penalty))
    expected = reference_ridge.left_out(X, problem.targets, problem.weights, None, penalty)
    assert_allclose(solution.left_out, expected, atol=1e-3)


@pytest.mark.usefixtures("small_tiles")
def test_threads_change_no_bit(rng):
    X, problem = regression(rng, 40, 20)
    one, two = (solve_dual(X @ X.T, problem, None, Workers(n)) for n in (1, 2))
    assert (one.coefficients == two.coefficients).all()


def test_a_class_is_scored_only_if_it_occurs_in_another_group():
    targets, weights = np.eye(3)[[0, 0, 1, 1, 2]], np.ones(5)
    assert Problem(targets, weights, categorical=True).scored.tolist() == [1, 1, 1, 1, 0]
    grouped = Problem(targets, weights, np.array([0, 1, 2, 2, 0]), categorical=True)
    assert grouped.scored.tolist() == [1, 1, 0, 0, 0]
    assert grouped.evidence == pytest.approx(2)
    assert grouped.error(np.tile([0.5, 0, 0], (5, 1))) == pytest.approx(0.25)


@pytest.mark.parametrize("second_examples", [0, 1, 200])
def test_tiny_classes_get_a_penalty_that_fits_them(rng, second_examples):
    labels = np.r_[np.arange(200), np.arange(second_examples)]
    X = rng.normal(size=(200, 300))[labels] + rng.normal(size=(len(labels), 300))
    problem = Problem(np.eye(200)[labels], np.ones(len(labels)), categorical=True)
    assert solve_dual(X @ X.T, problem).penalty < X.var(axis=0).sum()


def decaying(rng, samples, features, targets):
    X = rng.normal(size=(samples, features)) / np.sqrt(np.arange(1, features + 1)) + 5
    return X, X[:, :20] @ rng.normal(size=(20, targets)) + rng.normal(size=(samples, targets)) / 2


@pytest.mark.parametrize(("targets", "room", "bits"), [(1, 99, 16), (7, 28, 8)])
def test_iteration_reaches_the_exact_solution(rng, monkeypatch, targets, room, bits):
    X, Y = decaying(rng, 900, 1100, targets)
    monkeypatch.setattr(iterative, "_PRECONDITIONING_BLOCKS", 1)
    monkeypatch.setattr(iterative, "TABLE_BYTES", X.size * (8 if bits == 16 else 1))
    monkeypatch.setattr(subspace, "room_for", lambda _: room)
    groups, weights = np.arange(900) // 9, rng.uniform(0.5, 2, 900)
    problem = Problem(Y, weights, groups)
    solution, how = iterative.solve_iteratively(X.__getitem__, 1100, problem)
    assert how[:3] == (1100, bits, 180)
    exact = reference_ridge.fit(X, Y, weights, solution.penalty).predict(X).reshape(Y.shape)
    assert (X @ solution.coefficients + solution.intercept - exact).std() < 0.02 * Y.std(0).mean()

    held = ~np.isnan(solution.left_out[:, 0])
    assert not set(groups[held]) & set(groups[~held])
    blind = reference_ridge.fit(X[~held], Y[~held], weights[~held], solution.penalty)
    misses = blind.predict(X[held]).reshape(-1, targets) - solution.left_out[held]
    assert misses.std() < 0.02 * Y.std(0).mean()
    assert 0.3 < solution.penalty / solve_dual(X @ X.T, problem).penalty < 3.3

    threaded, _ = iterative.solve_iteratively(X.__getitem__, 1100, problem, Workers(2))
    assert (threaded.coefficients == solution.coefficients).all()


def test_screening_keeps_the_features_that_matter(rng, monkeypatch):
    X = rng.normal(size=(600, 400))
    monkeypatch.setattr(iterative, "TABLE_BYTES", 600 * 200)
    monkeypatch.setattr(iterative, "_LEAST_FEATURES", 1)
    problem = Problem(X[:, -5:].sum(axis=1, keepdims=True), np.ones(600))
    solution, how = iterative.solve_iteratively(X.__getitem__, 400, problem)
    assert how.features == 200
    assert_allclose(solution.coefficients[:, 0], np.arange(400) >= 395, atol=0.01)


@pytest.mark.parametrize("penalty", [None, 2.0])
def test_iteration_on_constant_features_or_targets(rng, penalty):
    noise = rng.normal(size=(50, 3))
    for X, Y in ((np.ones((50, 3)), noise), (noise, np.ones((50, 2)))):
        problem = Problem(Y, np.ones(50), penalty=penalty)
        solution, _ = iterative.solve_iteratively(X.__getitem__, 3, problem)
        assert_allclose(solution.coefficients, 0, atol=1e-12)
        assert_allclose(solution.intercept, Y.mean(axis=0))


def test_an_eigendecomposition_in_another_process(rng, monkeypatch):
    monkeypatch.setattr(linalg, "_MOST_IN_PROCESS", 10)
    axes = np.linalg.qr(rng.normal(size=(200, 200)))[0]
    spectrum, found = linalg.eigh(np.asfortranarray(axes * np.arange(200) @ axes.T))
    assert_allclose(spectrum, np.arange(200), atol=1e-10)
    assert_allclose(abs(found.T @ axes), np.eye(200), atol=1e-10)
    monkeypatch.setattr(linalg, "_EIGH_PROGRAM", "import sys; sys.stdin.buffer.read(); exit(3)")
    with pytest.raises(np.linalg.LinAlgError, match="status 3"):
        linalg.eigh(np.eye(20))
