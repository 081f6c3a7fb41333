"""KernelOutlierDetector, against its formula and on planted outliers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

import pathkern as pk


def sines(count, seed=0, period=20, length=100, noise=0.2):
    rng = np.random.default_rng(seed)
    phases = np.arange(length) / period + rng.random((count, 1))
    return np.sin(2 * np.pi * phases) + noise * rng.normal(size=(count, length))


def literal_square(gram, rows, i, penalty):
    """Minimises over the weights, by a Lagrange multiplier. `rows` are the references."""
    among, across, n = gram[np.ix_(rows, rows)], gram[rows, i], len(rows)
    system = np.block([[among + penalty * np.eye(n), np.ones((n, 1))], [np.ones(n), 0]])
    w = np.linalg.solve(system, [*across, 1])[:n]
    return gram[i, i] - 2 * w @ across + w @ among @ w + penalty * np.sum((w - 1 / n) ** 2)


def literal_distances(gram, rows):
    """Of every sequence, from the references other than itself."""
    between = [gram[i, i] + gram[j, j] - 2 * gram[i, j] for i in rows for j in rows if i != j]
    penalty = 0.1 * np.median(between) / 2
    return np.sqrt([literal_square(gram, rows[rows != i], i, penalty) for i in range(len(gram))])


@pytest.mark.parametrize(
    "kernel", ["auto", "gak", "linear", "window_path", pk.PathKernel(normalize=False)]
)
def test_scores_follow_the_formula(kernel):
    X = sines(25, length=24, noise=0.5)
    X[:2] = 3 * sines(2, 1, period=3, length=24)  # which must be left out
    model = pk.KernelOutlierDetector(kernel).fit(X[:20])
    references = np.flatnonzero(model.score_samples(X[:20]) > model.training_scores_ + 0.01)
    assert references.min() >= 2 and len(references) >= 16
    expected = -literal_distances(model.kernel_(X).astype(float), references)
    expected /= np.sqrt(np.median(expected[:20] ** 2))
    tolerance = 1e-4 if kernel == "auto" else 1e-7  # which computes in float32
    assert_allclose(model.training_scores_, expected[:20], rtol=tolerance)
    assert_allclose(model.score_samples(X[20:]), expected[20:], rtol=tolerance)


@pytest.mark.parametrize("name", ["gak", "dtw"])
def test_a_precomputed_matrix_gives_what_its_kernel_does(name):
    X, new = sines(30, length=20), sines(5, 1, length=20)
    given = make_pipeline(pk.get_kernel(name), pk.KernelOutlierDetector("precomputed")).fit(X)
    assert_allclose(
        given.score_samples(new), pk.KernelOutlierDetector(name).fit(X).score_samples(new)
    )


def odd_ones(seed):
    X = sines(7, seed)
    X[0] = sines(1, seed, period=12)
    X[1, 40:70] = X[1, 40]
    X[2, 50] = 6
    X[3] *= 2
    X[4] += 1.5
    X[5] += np.random.default_rng(seed).normal(size=100) * 0.5
    X[6, 0] = 1e30
    return X


@pytest.mark.parametrize("max_samples", [512, 40])
def test_outliers_in_training_are_found_and_hide_no_new_ones(max_samples):
    model = pk.KernelOutlierDetector(max_samples=max_samples)
    labels = model.fit_predict(np.vstack([odd_ones(1), sines(100)]))
    assert (labels[:7] == -1).all() and (labels[7:] == -1).sum() <= 2
    assert sorted(np.argsort(model.training_scores_)[:7]) == list(range(7))
    assert (model.predict(odd_ones(2)) == -1).all()
    assert (model.predict(sines(100, 3)) == -1).mean() <= 0.05


def test_a_small_cluster_of_outliers_does_not_vouch_for_itself():
    X = np.vstack([sines(6, 1, period=13), sines(94)])
    assert sorted(np.argsort(pk.KernelOutlierDetector().fit(X).score_samples(X))[:6]) == [*range(6)]


def test_one_spike_in_a_long_noisy_recording(rng):
    X = rng.normal(size=(45, 600, 5))
    X[44, 300, 3] = 9
    assert_array_equal(pk.KernelOutlierDetector().fit(X[:40]).predict(X[40:]), [1, 1, 1, 1, -1])


def test_copies_raise_no_false_alarms():
    X, new = sines(40), sines(40, 1)
    once, twice = (pk.KernelOutlierDetector().fit(np.tile(X, (n, 1))) for n in (1, 2))
    assert_array_equal(twice.predict(new), once.predict(new))


@pytest.mark.parametrize("share", [0.05, 0.2, 0.5])
def test_contamination_is_the_share_called_outliers(share):
    labels = pk.KernelOutlierDetector(contamination=share).fit_predict(sines(60, length=30))
    assert (labels == -1).sum() == 60 * share


def test_identical_sequences():
    model = pk.KernelOutlierDetector().fit(np.ones((10, 12)))
    assert_array_equal(model.predict([np.ones(12), np.arange(12)]), [1, -1])


@pytest.mark.parametrize(("length", "rate"), [(60, 0.03), (200, 0.1)])
def test_unrelated_strings_are_flagged_though_distances_level_off(rng, length, rate):
    gene, noise = (rng.choice(list("ACGT"), shape) for shape in (length, (220, length)))
    rates = np.where(np.arange(220) < 200, rate, 1)[:, None]
    X = ["".join(row) for row in np.where(rng.random(noise.shape) < rates, noise, gene)]
    flagged = pk.KernelOutlierDetector().fit(X[:100]).predict(X[100:]) == -1
    assert flagged[:100].sum() <= 3
    assert flagged[100:].sum() >= 18


def test_symbols(rng):
    def mutants(count, rate):
        return [
            "".join(np.where(rng.random(60) < rate, rng.choice(list("ACGT"), 60), gene))
            for _ in range(count)
        ]

    gene = rng.choice(list("ACGT"), 60)
    scores = (
        pk.KernelOutlierDetector()
        .fit(mutants(40, 0.1))
        .score_samples(mutants(10, 0.1) + mutants(10, 0.7))
    )
    assert roc_auc_score(np.arange(20) < 10, scores) == 1


@pytest.mark.parametrize("model", [pk.KernelOutlierDetector(), pk.KernelKMeans(2, random_state=0)])
def test_channels_are_matched_by_name(model, rng):
    X = [pd.DataFrame(s * [1, 50], columns=["u", "v"]) for s in rng.normal(size=(12, 20, 2))]
    method = getattr(model.fit(X), "score_samples", None) or model.transform
    assert_array_equal(method([s[["v", "u"]] for s in X]), method(X))


@pytest.mark.parametrize(
    ("options", "count", "message"),
    [
        ({"contamination": 0.6}, 5, "contamination"),
        ({"contamination": "some"}, 5, "contamination"),
        ({"max_samples": 2}, 5, "max_samples"),
        ({}, 2, "n_samples=2"),
    ],
)
def test_bad_input(options, count, message):
    with pytest.raises(ValueError, match=message):
        pk.KernelOutlierDetector(**options).fit(sines(count))
