"""The default classifier on DNA, proteins and peptides, and its speed beside gkmsvm-lite.

python benchmarks/symbols.py DATA [PART ...]    # DATA holds dna/, protein/ and symbols/

The parts are dna, protein, small, sizes, gkmsvm, long and cells. `protein:1.34` runs one set, and
`gkmsvm:2000` one size. All but the last part also run on pathkern 0.1.0.
"""

import multiprocessing
import sys
from functools import partial
from pathlib import Path
from typing import Any

import common

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import pathkern as pk

MOTIF = "TGACTCAG"
SITE = "CCACCAGGGGGCGC"
PEER_PATIENCE = 5  # times our time, after which gkmsvm-lite is stopped


def random_strings(count: int, length: int, alphabet: str = "ACGT", seed: int = 0) -> list[str]:
    letters = np.random.default_rng(seed).choice(list(alphabet), (count, length))
    return ["".join(row) for row in letters]


def planted(count: int, length: int, seed: int = 0) -> tuple[list[str], np.ndarray]:
    """Random bases, with the motif somewhere in every second string."""
    X, rng = random_strings(count, length, seed=seed), np.random.default_rng(seed + 1)
    for i in range(1, count, 2):
        start = rng.integers(length - len(MOTIF) + 1)
        X[i] = X[i][:start] + MOTIF + X[i][start + len(MOTIF) :]
    return X, np.arange(count) % 2


def bound(count: int, length: int, seed: int = 0) -> tuple[list[str], np.ndarray]:
    """Like a binding site, the motif is longer, on either strand, and has one base in five redrawn.

    Only gapped k-mers find it, and they take the default longer than plain ones do.
    """
    X, rng = random_strings(count, length, seed=seed), np.random.default_rng(seed + 1)
    for i in range(1, count, 2):
        site = "".join(rng.choice(list("ACGT")) if rng.random() < 0.2 else base for base in SITE)
        start = rng.integers(length - len(SITE) + 1)
        X[i] = X[i][:start] + site + X[i][start + len(SITE) :]
    return with_mixed_strands(X), np.arange(count) % 2


def with_mixed_strands(X: list[str]) -> list[str]:
    complement = str.maketrans("ACGTacgt", "TGCAtgca")
    turned = np.random.default_rng(0).random(len(X)) < 0.5
    return [s.translate(complement)[::-1] if turn else s for s, turn in zip(X, turned, strict=True)]


def archive(kind: str, data: Path, only: str) -> None:
    common.header(kind, "Test AUC", "Seconds to fit", "Seconds to predict")
    scores = []
    for train in sorted((data / kind).glob(f"{only or '*'}.train.fasta")):
        test = train.with_name(train.name.replace("train", "test"))
        X, y, X_test, y_test = pk.datasets.read_split(train, test, label=0)
        fitting, model = common.once(partial(pk.KernelClassifier().fit, X, y))
        predicting, decisions = common.once(partial(model.decision_function, X_test))
        scores.append(roc_auc_score(y_test == model.classes_[1], decisions))
        name = train.name.removesuffix(".train.fasta")
        common.row(name, f"{scores[-1]:.4f}", fitting, predicting)
    common.row("Mean", f"{np.mean(scores):.4f}", "", "")


def small(data: Path, only: str) -> None:
    k_mers = GridSearchCV(
        make_pipeline(TfidfVectorizer(analyzer="char", use_idf=False), LinearSVC()),
        {"tfidfvectorizer__ngram_range": [(k, k) for k in range(1, 7)], "linearsvc__C": [1, 10]},
        cv=3,
    )
    files = [*data.glob("symbols/*.data"), *data.glob("symbols/*.csv")]
    sets = {file.stem: pk.read_dataset(file) for file in sorted(files)}
    X, y = sets["promoters"]
    sets["promoters, strands mixed"] = with_mixed_strands(X), y
    folds = StratifiedKFold(5, shuffle=True, random_state=1)
    common.header("5-fold accuracy", "pathkern", "Seconds", "k-mer SVM", "Seconds")
    for name, (X, y) in sets.items():
        if name.startswith(only):
            cells = []
            for model in (pk.KernelClassifier(), k_mers):
                seconds, scores = common.once(partial(cross_val_score, model, X, y, cv=folds))
                cells += [scores.mean(), seconds]
            common.row(name, *cells)


def sizes(data: Path, only: str) -> None:
    """On both sides of each change of route."""
    common.header("Strings of 100 bases", "Accuracy", "Seconds to fit", "Solver")
    for count in [int(only)] if only else (100, 1000, 1001, 1250, 1251, 4000, 4001, 20_000):
        seconds, model = common.once(partial(pk.KernelClassifier().fit, *planted(count, 100)))
        accuracy = model.score(*planted(2000, 100, seed=2))
        common.row(count, accuracy, seconds, model.choices_[0].get("solver", ""))


def gkmsvm(data: Path, only: str) -> None:
    from gkmsvm import train_gkmsvm

    def peer(X: list[str]) -> Any:
        return train_gkmsvm(X[1::2], X[::2], device="cpu")

    def race(X: list[str], sender: Any) -> None:
        seconds, model = common.once(partial(peer, X))
        sender.send(seconds)
        sender.send(roc_auc_score(y_test, model(X_test).ravel()))

    peer(bound(40, 300)[0])  # Numba compiles here
    X_test, y_test = bound(400, 300, seed=2)
    common.header("Strings of 300 bases", "Seconds", "gkmsvm-lite", "Ratio", "AUC", "Its AUC")
    for count in [int(only)] if only else (2000, 10_000):
        X, y = bound(count, 300)
        seconds, ours = common.once(partial(pk.KernelClassifier().fit, X, y))
        area = roc_auc_score(y_test, ours.decision_function(X_test))
        receiver, sender = multiprocessing.Pipe(duplex=False)
        child = multiprocessing.get_context("fork").Process(target=race, args=(X, sender))
        child.start()
        sender.close()  # so that a failure of the child is an error here, and no win
        if receiver.poll(patience := PEER_PATIENCE * seconds):
            its_seconds, its_area = receiver.recv(), receiver.recv()
            common.row(count, seconds, its_seconds, its_seconds / seconds, area, its_area)
        else:
            common.row(count, seconds, f"over {patience:.0f}", f"over {PEER_PATIENCE}", area, "")
        child.kill()


def long(data: Path, only: str) -> None:
    common.header("Strings", "Bases in each", "Seconds to fit")
    common.row(40, 5000, common.once(partial(pk.KernelClassifier().fit, *planted(40, 5000)))[0])


def cells(data: Path, only: str) -> None:
    count, length = 128, 200
    X = random_strings(2 * count, length, "ACDEFGHIKLMNPQRSTVWY")
    series, billions = common.walks(2 * count, length), (count * length) ** 2 / 1e9
    dtw = billions / common.timed(partial(pk.metrics.cdist_dtw, series[:count], series[count:]))[0]
    common.header("Rule", "Billion cells a second", "Share of DTW's rate")
    common.row("DTW, float64", dtw, 1)
    for dtype in ("float64", "float32"):
        kernel = pk.LocalAlignmentKernel(normalize=False, dtype=dtype)
        rate = billions / common.timed(partial(kernel, X[:count], X[count:]))[0]
        common.row(f"Local alignment, {dtype}", rate, rate / dtw)


PARTS = {"dna": partial(archive, "dna"), "protein": partial(archive, "protein")} | {
    part.__name__: part for part in (small, sizes, gkmsvm, long, cells)
}

if __name__ == "__main__":
    for argument in sys.argv[2:] or PARTS:
        part, _, only = argument.partition(":")
        PARTS[part](Path(sys.argv[1]), only)
