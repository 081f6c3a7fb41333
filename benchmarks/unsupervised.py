"""Clustering, outliers, the two-sample test and explanations.

python benchmarks/unsupervised.py {clusters,kasba,outliers} UCR_FOLDER [--sets 0::4]
python benchmarks/unsupervised.py {test,explain,scale}
"""

import argparse
import resource
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from common import header, once, row, splits

import numpy as np
from scipy import stats
from sklearn.ensemble import IsolationForest
from sklearn.metrics import adjusted_rand_score, roc_auc_score

import pathkern as pk

Sets = Iterator[tuple[str, Any, Any, Any, Any]]


def means(results: list[list[float]]) -> None:
    row("**Mean**", *(f"{mean:.3f}" for mean in np.mean(results, axis=0)))


def assigned(model: Any, X: Any, test: Any, truth: Any) -> tuple[float, float]:
    """The adjusted Rand index on the test part, and the seconds to fit and to assign."""
    seconds, labels = once(lambda: model.fit(X).predict(test))
    return adjusted_rand_score(truth, labels), seconds


def clusters(sets: Sets) -> None:
    header("Set", "ARI, true k", "Seconds", "ARI, automatic k", "Seconds")
    results = []
    for name, X, y, test, truth in sets:
        models = (pk.KernelKMeans(k, random_state=0) for k in (len(set(y)), "auto"))
        results.append([cell for model in models for cell in assigned(model, X, test, truth)])
        row(name, *results[-1])
    means(results)


def kasba(sets: Sets) -> None:
    from aeon.clustering import KASBA

    warm = np.random.default_rng(0).normal(size=(20, 30))
    for model in (KASBA(n_clusters=2), pk.KernelKMeans(2)):
        model.fit(warm).predict(warm)
    header("Set", "ARI", "Seconds", "KASBA's ARI", "KASBA's seconds")
    results = []
    for name, X, y, test, truth in sets:
        X, test = (np.array(part).reshape(len(part), -1) for part in (X, test))
        models = (kind(n_clusters=len(set(y)), random_state=0) for kind in (pk.KernelKMeans, KASBA))
        results.append([cell for model in models for cell in assigned(model, X, test, truth)])
        row(name, *results[-1])
    means(results)
    totals = np.sum(results, axis=0)
    print(f"\n{totals[3] / totals[1]:.1f} times as fast as KASBA")


def outliers(sets: Sets, contamination: float) -> None:
    """The commonest class is normal. At most 500 test series of each set are scored."""
    header("Set", "AUC", "Isolation forest", "1-NN DTW", "False alarms")
    results = []
    for name, X, y, test, truth in sets:
        rng, (classes, counts) = np.random.default_rng(0), np.unique(y, return_counts=True)
        X, test = (np.array(part).reshape(len(part), -1) for part in (X, test))
        normal, scored = classes[counts.argmax()], rng.permutation(len(test))[:500]
        strays = rng.permutation(np.flatnonzero(y != normal))[: round(contamination * counts.max())]
        X, test = np.vstack([X[y == normal], X[strays]]), test[scored]
        is_normal = truth[scored] == normal
        ours = pk.KernelOutlierDetector().fit(X).decision_function(test)
        forest = IsolationForest(random_state=0).fit(X).score_samples(test)
        nearest = -pk.NeighborsSearch().fit(X).kneighbors(test)[0][:, 0]
        aucs = (roc_auc_score(is_normal, scores) for scores in (ours, forest, nearest))
        results.append([*aucs, (ours[is_normal] < 0).mean()])
        row(name, *results[-1])
    means(results)


def test(runs: int) -> None:
    """Groups of 8 and 12 from one distribution, so every small p-value is a false alarm."""
    rng = np.random.default_rng(0)
    sources = {
        "Heavy-tailed walks of 20 to 40 steps": lambda: rng.standard_t(
            2, rng.integers(20, 41)
        ).cumsum(),
        "30 random bases": lambda: "".join(rng.choice(list("ACGT"), 30)),
    }
    header("Sequences", "p ≤ 0.01", "p ≤ 0.05", "p ≤ 0.5", "Kolmogorov-Smirnov p")
    for name, draw in sources.items():
        groups = ([draw() for _ in range(20)] for _ in range(runs))
        found = np.array(
            [pk.two_sample_test(X[:8], X[8:], "auto", i).pvalue for i, X in enumerate(groups)]
        )
        row(
            name,
            *(np.mean(found <= p) for p in (0.01, 0.05, 0.5)),
            stats.kstest(found, "uniform").pvalue,
        )


def planted(
    kind: str, count: int, length: int, channels: int, seed: int
) -> tuple[Any, Any, Any, int]:
    """Every other series has a pattern somewhere in channel 1. Also its starts, and its width."""
    rng, width = np.random.default_rng(seed), max(16, length // 25)
    X, y = rng.normal(size=(count, length, channels)), np.arange(count) % 2
    pattern = 3 * np.sin(np.linspace(0, 6 * np.pi, width))
    if kind == "Bump in noise":
        pattern = 4 * np.hanning(width)
    elif kind == "Burst in a random walk":
        X = 0.4 * X.cumsum(axis=1)
    starts = rng.integers(length - width, size=count)
    for i in np.flatnonzero(y):
        X[i, starts[i] : starts[i] + width, 1] += pattern
    return X, y, starts, width


def explain(runs: int) -> None:
    header("Pattern", "Steps", "Channels", "Peak on the pattern", "Seconds each")
    for kind in ("Bump in noise", "Burst in noise", "Burst in a random walk"):
        for length, channels in ((200, 6), (1000, 3)):
            model = pk.KernelClassifier().fit(*planted(kind, 80, length, channels, 0)[:2])
            X, _, starts, width = planted(kind, 2 * runs, length, channels, 1)
            hits, seconds = [], []
            for s, start in zip(X[1::2], starts[1::2], strict=True):
                elapsed, why = once(lambda: pk.explain(model, s))  # noqa: B023
                hits.append(why.peak[1] == 1 and start <= why.peak[0] < start + width)
                seconds.append(elapsed)
            row(kind, length, channels, f"{sum(hits)} of {runs}", np.median(seconds))


def scale(count: int) -> None:
    """Five frequencies in any phase, in noise, at 100 steps."""
    rng, y = np.random.default_rng(0), np.arange(count) % 5
    X = np.sin(np.outer(0.2 * 1.5**y, np.arange(100)) + rng.uniform(0, 7, (count, 1)))
    X += rng.normal(size=X.shape)
    seconds, model = once(lambda: pk.KernelKMeans(5, random_state=0).fit(X))
    header("Sequences", "Seconds", "ARI", "Peak MB")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    row(count, seconds, adjusted_rand_score(y, model.labels_), peak)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "task", choices=["clusters", "kasba", "outliers", "test", "explain", "scale"]
    )
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--sets", default="::", help="a slice of the sets, in alphabetical order")
    parser.add_argument("--contamination", type=float, default=0.0)
    parser.add_argument("--count", type=int, help="of simulations, explanations or sequences")
    options = parser.parse_args()
    if options.task in ("test", "explain", "scale"):
        run, count = {"test": (test, 1000), "explain": (explain, 20), "scale": (scale, 100_000)}[
            options.task
        ]
        run(options.count or count)
    elif options.folder is None:
        parser.error(f"{options.task} needs the folder of the UCR sets")
    else:
        part = slice(*(int(bound) if bound else None for bound in options.sets.split(":")))
        chosen = iter(list(splits(options.folder))[part])
        if options.task == "outliers":
            outliers(chosen, options.contamination)
        else:
            {"clusters": clusters, "kasba": kasba}[options.task](chosen)
