"""pathkern beside tslearn, aeon, dtaidistance, tsdistances and scikit-learn, in one run.

    python benchmarks/speed.py [SECTION ...] [--data FOLDER]

One thread, float64, public functions, fitting included. Peers are warm, and their values must
agree with ours. FOLDER holds ucr/, published/DataSummary.csv and symbols/splice.data.
"""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

import common
from common import header, row, timed, walks

import aeon.distances
import numpy as np
import pandas as pd
import peers
import tslearn.metrics as tslearn
from aeon.classification.distance_based import KNeighborsTimeSeriesClassifier as AeonNeighbors
from dtaidistance import dtw as dtaidistance
from sklearn.metrics.pairwise import rbf_kernel
from tslearn.neighbors import KNeighborsTimeSeriesClassifier as TslearnNeighbors

import pathkern as pk
from pathkern import metrics
from pathkern.kernels.path.features import _path_basis
from pathkern.preprocessing import ZNormalizer

LENGTHS = (24, 150, 1000)


def fitted(kernel: pk.Kernel, X: Any) -> tuple[float, Any]:
    def gram() -> Any:
        _path_basis.cache_clear()
        return kernel.fit_transform(X)

    return timed(gram)


def gram(_: Path | None) -> None:
    header(
        "Length",
        "DTW, 1e9 cells/s",
        "× tslearn",
        "× the fastest peer",
        "That peer",
        "GAK, 1e9 cells/s",
        "× tslearn",
        "Direct path × tslearn's GAK",
    )
    for length in LENGTHS:
        X, gak = walks(200, length), pk.GlobalAlignmentKernel()
        dtw_time, distances = timed(partial(metrics.cdist_dtw, X))
        theirs = {k: peers.seconds(f, X, distances, False) for k, f in peers.dtw_peers(X).items()}
        best = min(theirs, key=theirs.__getitem__)
        gak_time, values = fitted(gak, X)
        their_gak = peers.seconds(partial(tslearn.cdist_gak, sigma=gak.sigma_), X, values)
        row(
            length,
            peers.cells(X, False) / dtw_time / 1e9,
            theirs["tslearn"] / dtw_time,
            theirs[best] / dtw_time,
            best,
            peers.cells(X, True) / gak_time / 1e9,
            their_gak / gak_time,
            their_gak / fitted(pk.PathKernel(method="direct"), X)[0],
        )


def threads(_: Path | None) -> None:
    header("Kernel, 600 × 150", "Two threads × one")
    X = walks(600, 150)
    for kernel in (pk.DTWKernel(), pk.GlobalAlignmentKernel(), pk.PathKernel(method="direct")):
        one, two = (fitted(kernel.set_params(n_jobs=jobs), X)[0] for jobs in (1, 2))
        row(type(kernel).__name__, one / two)


def path(data: Path | None) -> None:
    header("Default path kernel", "Seconds", "× tslearn's GAK")
    for shape in ((1000, 150, 1), (4000, 150, 1), (1000, 1000, 1), (300, 150, 6), (300, 150, 12)):
        X = walks(*shape)
        theirs = peers.seconds(partial(tslearn.cdist_gak, sigma=metrics.sigma_gak(X, 100, 0)), X)
        ours = fitted(pk.PathKernel(), X)[0]
        row(" × ".join(map(str, shape)), ours, theirs / ours)
    if data:
        X = pk.read_dataset(data / "symbols/splice.data")[0]
        one_hot = np.equal.outer([list(s) for s in X], list("ACGT")).reshape(len(X), -1) * 1.0
        ours, theirs = fitted(pk.PathKernel(), X)[0], timed(lambda: rbf_kernel(one_hot))[0]
        print(f"\nSplice junctions: {ours:.3f} s, or {ours / theirs:.2f} of rbf_kernel's time")


def alignment(_: Path | None) -> None:
    header("Length", "Soft-DTW, γ = 1", "GAK, σ = 0.02", "LCSS", "Fréchet", "float32 DTW × float64")
    for length in LENGTHS:
        X, ratios = walks(200 if length < 1000 else 64, length), []
        for name, options, theirs, diagonal in (
            ("cdist_soft_dtw", {}, tslearn.cdist_soft_dtw, True),
            ("cdist_gak", {"sigma": 0.02}, partial(tslearn.cdist_gak, sigma=0.02), True),
            ("cdist_lcss", {"eps": 0.5}, peers.lcss_peers(0.5)["tslearn"], False),
            ("cdist_frechet", {}, tslearn.cdist_frechet, False),
        ):
            ours, values = timed(partial(getattr(metrics, name), X, **options))
            ratios.append(peers.seconds(theirs, X, values, diagonal) / ours)
        double = timed(partial(metrics.cdist_dtw, X))[0]
        row(length, *ratios, double / timed(partial(metrics.cdist_dtw, X, dtype="float32"))[0])


def rules(_: Path | None) -> None:
    header("Time over DTW's, at length", "GAK", "Soft-DTW, γ = 0.1", "Radius 10%")
    for length in (24, 60, 100, 150, 400, 1000):
        X = walks(200 if length <= 150 else 96, length)
        calls = (
            partial(metrics.cdist_dtw, X),
            partial(pk.GlobalAlignmentKernel().fit_transform, X),
            partial(metrics.cdist_soft_dtw, X, gamma=0.1),
            partial(metrics.cdist_dtw, X, sakoe_chiba_radius=length // 10),
        )
        plain, *others = (timed(call, 0.3)[0] for call in calls)
        row(length, *(seconds / plain for seconds in others))


def features(_: Path | None) -> None:
    header("Default SVM", "Training series", "Support vectors", "ms to predict one")
    for count in (100, 1000):
        X = walks(count, 150)
        noise = np.random.default_rng(0).normal(size=count)  # so that nearly all support it
        for svm, y in ((pk.KernelSVC(C=1), noise > 0), (pk.KernelSVR(C=1), noise)):
            seconds = timed(partial(svm.fit(X, y).predict, X[:1]), 0.1)[0]
            row(f"`{type(svm).__name__}`", count, len(svm.support_), 1e3 * seconds)
    header("`KernelFeatures` on 20 series of length", "Seconds")
    for length in (10_000, 100_000):
        row(length, common.once(partial(pk.KernelFeatures().fit_transform, walks(20, length)))[0])


def float32(_: Path | None) -> None:
    header("Largest float32 error at length", "DTW, relative", "dtw", "gak", "path")
    for length in LENGTHS:
        X = walks(40, length)
        exact = metrics.cdist_dtw(X) + np.eye(len(X))
        errors = [np.triu(metrics.cdist_dtw(X, dtype="float32") / exact - 1, 1)]
        for name in ("dtw", "gak", "path"):
            single, double = (
                pk.get_kernel(name, dtype=d).fit_transform(X) for d in ("float32", "float64")
            )
            errors.append(single - double)
        row(length, *(f"{abs(error).max():.0e}" for error in errors))


def pair(_: Path | None) -> None:
    functions = [metrics.dtw, dtaidistance.distance_fast, aeon.distances.dtw_distance, tslearn.dtw]
    header("One DTW, µs, at length", "pathkern", "dtaidistance", "aeon", "tslearn")
    for length in (20, 150, 2000):
        (s, t), repeats = walks(2, length)[:, :, 0], range(1 + 10_000 // length)
        np.testing.assert_allclose([f(s, t) for f in functions[1::2]], metrics.dtw(s, t))
        times = [timed(lambda f=f: [f(s, t) for _ in repeats])[0] for f in functions]  # noqa: B023
        row(length, *(1e6 * elapsed / len(repeats) for elapsed in times))


def product_in_numpy(A: Any, B: Any) -> Any:
    values = np.ones((len(A), len(B)))
    for x, z in zip(A.T, B.T, strict=True):
        terms = np.polynomial.chebyshev.chebvander
        values *= terms(x, 4) @ terms(z, 4).T / np.sqrt(1 - np.outer(x, z))
    return values


def wavelet_in_numpy(A: Any, B: Any) -> Any:
    values = rbf_kernel(A, B, gamma=0.5)
    for x, z in zip(A.T, B.T, strict=True):
        values *= np.cos(1.75 * (x[:, None] - z))
    return values


def chebyshev(_: Path | None) -> None:
    names = ["generalized", "second_kind", "modified"]
    header("Features", *(f"{n} × rbf_kernel" for n in names), "product × NumPy", "wavelet × NumPy")
    for features in (2, 20, 500):
        A, B = np.random.default_rng(0).uniform(-0.9, 0.9, (2, 4000, features))
        theirs, ratios = timed(partial(rbf_kernel, A, B))[0], []
        for name in names:
            kernel = pk.get_kernel(f"{name}_chebyshev", order=4).fit(B)
            ratios.append(theirs / timed(partial(kernel, A, B))[0])
        product = pk.ProductChebyshevKernel(4, scale=False, normalize=features > 20)
        for kernel, peer in ((product, product_in_numpy), (pk.WaveletKernel(1), wavelet_in_numpy)):
            rows = 4000 // (1 + features // 20)
            with np.errstate(over="ignore", invalid="ignore"):
                theirs, values = common.once(partial(peer, A[:rows], B))
            ours, mine = timed(partial(kernel, A, B))
            if features <= 20:
                np.testing.assert_allclose(mine[:rows], values, rtol=1e-6, atol=1e-9)
            ratios.append(theirs * 4000 / rows / ours)
        row(features, *ratios)


def neighbors(data: Path | None) -> None:
    if not data:
        return
    header("1-NN DTW over the UCR sets", "Seconds", "× brute force", "× tslearn", "× aeon")
    sets = list(common.splits(data / "ucr"))
    for share in (None, 0.1):
        total = np.zeros(4)
        for _, X, y, queries, _ in sets:
            band = {"sakoe_chiba_radius": int(share * X.shape[1])} if share else {}
            model = pk.NeighborsClassifier(metric_params=band)
            total[0] += timed(lambda: model.fit(X, y).predict(queries), 0)[0]  # noqa: B023
            total[1] += timed(partial(metrics.cdist_dtw, queries, X, **band), 0)[0]
            few = queries[: 1 + int(3e7 / (X.size * X.shape[1]))]  # then scaled by the queries
            rivals = (
                TslearnNeighbors(1, metric_params=band),
                AeonNeighbors(distance_params={"window": share}),
            )
            for k, rival in enumerate(rivals, 2):
                rival.fit(X[:2, :9], y[:2] if y[0] != y[1] else np.array(["a", "b"])).predict(
                    X[:1, :9]
                )
                elapsed = common.once(partial(rival.fit(X, y).predict, few))[0]
                total[k] += elapsed * len(queries) / len(few)
        row(f"Radius {share:.0%}" if share else "No band", total[0], *(total[1:] / total[0]))
    _published_errors(sets, pd.read_csv(data / "published/DataSummary.csv", index_col="Name"))


def _published_errors(sets: list[Any], published: pd.DataFrame) -> None:
    published, same = published.rename(columns=str.strip), 0
    for name, X, y, queries, truth in sets:
        X, queries = (ZNormalizer().fit_transform(Z) for Z in (X, queries))
        error, window = published.loc[name, "DTW (learned_w)"].strip(" )").split("(")
        radius = int(np.ceil(int(window) * X.shape[1] / 100))
        for theirs, r in ((published.loc[name, "DTW (w=100)"], None), (error, radius)):
            model = pk.NeighborsClassifier(metric_params={"sakoe_chiba_radius": r}).fit(X, y)
            ours = 1 - model.score(queries, truth)
            if abs(ours - float(theirs)) < 1e-4:
                same += 1
            else:
                print(f"{name}, radius {r}: error {ours:.4f}, published {theirs}")
    print(f"\n{same} of {2 * len(sets)} published 1-NN DTW error rates are reproduced")


SECTIONS = {
    f.__name__: f
    for f in (gram, threads, path, alignment, rules, features, float32, pair, chebyshev, neighbors)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--data", type=Path)
    options = parser.parse_args()
    print("Back end:", pk.get_backend())
    for section in options.sections or SECTIONS:
        SECTIONS[section](options.data)
