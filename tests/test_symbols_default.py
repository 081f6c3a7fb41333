"""What `kernel="auto"` does with DNA, proteins and text."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference_symbols import reverse_complement
from sklearn.base import clone

import pathkern as pk
from pathkern.estimators import predictors
from pathkern.estimators.auto import symbols

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


@pytest.fixture
def planted(rng, words):
    """Random strings, of which every second one has the motif somewhere."""

    def make(count, length, motif="TGACTCAG", alphabet="ACGT"):
        X, y = words(count, length, length, alphabet), np.arange(count) % 2
        for i in np.flatnonzero(y):
            start = rng.integers(length - len(motif) + 1)
            X[i] = X[i][:start] + motif + X[i][start + len(motif) :]
        return X, y

    return make


@pytest.fixture
def relatives(rng, words):
    """Descendants of two proteins, with many changes, cuts and insertions."""
    ancestors = words(2, 60, 60, AMINO_ACIDS)

    def descendant(s):
        fates = rng.choice(4, len(s), p=[0.35, 0.55, 0.05, 0.05])
        new = rng.choice(list(AMINO_ACIDS), len(s))
        return "".join([a, b, "", a + b][fate] for a, b, fate in zip(s, new, fates, strict=True))

    return lambda count: (
        [descendant(ancestors[i % 2]) for i in range(count)],
        np.arange(count) % 2,
    )


@pytest.fixture
def as_if_large(monkeypatch):
    """Hundreds of sequences then take the route of many thousands."""

    def shrink(in_dual):
        monkeypatch.setattr(symbols, "_MOST_SAMPLED", 80)
        monkeypatch.setattr(predictors, "MOST_SPARSE_IN_DUAL", in_dual)

    return shrink


def test_more_strings_never_cost_a_planted_motif(planted):
    X, y = planted(4600, 40)
    model = pk.KernelClassifier().fit(X[:4100], y[:4100])
    assert model.choices_[0]["solver"] == "iterative"
    assert model.score(X[4100:], y[4100:]) > 0.99


@pytest.mark.parametrize(("in_dual", "solver"), [(1000, "dual"), (100, "iterative")])
def test_proteins_at_every_size(relatives, as_if_large, monkeypatch, in_dual, solver):
    monkeypatch.setattr(symbols, "_MOST_LANDMARKS", 100)
    as_if_large(in_dual)
    X, y = relatives(260)
    model = pk.KernelClassifier().fit(X[:200], y[:200])
    first = model.choices_[0]
    assert (first["kernel"], first["solver"]) == ("local alignment", solver)
    assert first["approximation"]["landmarks"] == 100
    assert model.score(X[200:], y[200:]) > 0.95


def test_a_motif_on_either_strand(planted):
    X, y = planted(400, 100)
    X = [reverse_complement(s) if i % 4 < 2 else s for i, s in enumerate(X)]
    model = pk.KernelClassifier().fit(X[:300], y[:300])
    assert "both strands" in model.choices_[0]["kernel"]
    assert model.score(X[300:], y[300:]) > 0.95


def test_the_strand_counts_where_it_is_the_signal(planted):
    X, y = planted(400, 40)
    X = [s if i % 4 == 1 else reverse_complement(s) for i, s in enumerate(X)][1::2]
    assert pk.KernelClassifier().fit(X[:150], y[:150]).score(X[150:], y[150:200]) > 0.95


@pytest.mark.parametrize(("shortest", "place"), [(30, 11), (8, 3), (8, -2)])
def test_one_position_counted_from_either_end(words, shortest, place):
    X = words(260, shortest, 30)
    y = [s[place] in "AG" for s in X]
    assert pk.KernelClassifier().fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.95


def test_regression_on_counts(words):
    X = words(200, 20, 60)
    y = [s.count("G") + 3 * s.count("TA") for s in X]
    assert pk.KernelRegressor().fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.97


def test_words_in_order(rng):
    X = [[f"w{i}" for i in rng.integers(200, size=12)] for _ in range(200)]
    for i, text in enumerate(X):
        start = rng.integers(10)
        text[start : start + 2] = ["dog", "man"] if i % 2 else ["man", "dog"]
    y = np.arange(200) % 2
    assert pk.KernelClassifier().fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.95


def test_words_and_characters_are_not_mixed_up():
    texts = ["a great day", "what an awful day"]
    lists = [text.split() for text in texts]
    for training, new in ((lists, texts), (texts, lists)):
        model = pk.KernelClassifier().fit(training, [0, 1])
        with pytest.raises(ValueError, match="Split both alike"):
            model.predict(new)
        assert model.predict([["a"], training[1]])[1] == 1


def test_the_model_is_ridge_on_the_kernel_that_it_shows(planted, as_if_large):
    X, y = planted(150, 30, "brown", "abnorw ")
    for _ in range(2):
        model = pk.KernelRegressor().fit(X[:120], y[:120])
        plain = pk.KernelRegressor(clone(model.kernel_), penalty=model.penalty_)
        expected = plain.fit(X[:120], y[:120]).predict(X[120:])
        assert_allclose(model.predict(X[120:]), expected, atol=1e-7)
        assert sum(choice["weight"] for choice in model.choices_) == pytest.approx(1)
        as_if_large(1000)


@pytest.mark.parametrize("alphabet", ["ACGT", AMINO_ACIDS])
def test_masked_residues_give_the_same_answers(rng, planted, as_if_large, alphabet):
    as_if_large(1000)
    X, y = planted(130, 20, alphabet=alphabet)
    masked = ["".join(a.lower() if rng.random() < 0.4 else a for a in s) for s in X]
    expected = pk.KernelClassifier().fit(X[:110], y[:110]).predict_proba(X[110:])
    for training in (masked[:110], [s.lower() for s in X[:110]]):
        model = pk.KernelClassifier().fit(training, y[:110])
        assert_array_equal(model.predict_proba(X[110:]), model.predict_proba(masked[110:]))
        assert_array_equal(model.predict_proba(X[110:]), expected)


@pytest.mark.parametrize("stray", [" ", "1", "E"])
def test_one_stray_symbol_is_an_unknown_base(planted, stray):
    X, y = planted(80, 20)
    models = [pk.KernelClassifier().fit([X[0] + end, *X[1:60]], y[:60]) for end in (stray, "N")]
    assert_allclose(*(model.predict_proba(X[60:]) for model in models), atol=1e-6)


def test_a_common_foreign_symbol_keeps_its_meaning(words):
    X, y = words(120, 40, 40), np.arange(120) % 2
    X = [s[: i % 40] + "12"[i % 2] + s[i % 40 :] for i, s in enumerate(X)]
    assert pk.KernelClassifier().fit(X[:80], y[:80]).score(X[80:], y[80:]) > 0.95


def test_genes_are_no_proteins(words, relatives):
    (proteins, y), genes = relatives(20), words(20, 60, 60)
    model = pk.KernelClassifier().fit(proteins, y)
    with pytest.raises(ValueError, match=f"for proteins.*{genes[0][:12]}.*made of nucleotides"):
        model.predict([proteins[0], genes[0]])
    assert len(model.predict(["GATTACA", "GA" * 30])) == 2
    both = pk.KernelClassifier().fit(proteins[:15] + genes[:15], [0] * 15 + [1] * 15)
    assert both.predict(proteins[15:] + genes[15:]).tolist() == [0] * 5 + [1] * 5


def test_without_a_signal_only_a_few_kernels_are_kept(rng, words):
    model = pk.KernelRegressor().fit(words(400, 30, 30), rng.normal(size=400))
    assert [choice["weight"] for choice in model.choices_ if choice["weight"]] == [0.25] * 4


def test_a_budget_of_features(planted):
    X, y = planted(300, 20)
    model = pk.KernelClassifier(n_components=100).fit(X[:200], y[:200])
    assert model.choices_[0]["approximation"] == {"landmarks": 100}
    assert model.score(X[200:], y[200:]) > 0.9


@pytest.mark.parametrize(
    "X", [["A", "C"], ["AAAA", "AAAAA"], ["NNNN", "ACGT"], [["x"], ["x", "y"]]]
)
def test_the_least_data(X):
    assert pk.KernelClassifier().fit(X, [0, 1]).predict(X).tolist() == [0, 1]
