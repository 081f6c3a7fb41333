"""Every feature on awkward shapes, beside its fastest peer. A ratio under 1 is a loss.

    python benchmarks/survey.py [SECTION ...]

The section `shapes` needs PyTorch, for aeon's Hydra and QUANT.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from timeit import repeat
from typing import Any

from common import header, once, row, timed, walks

import aeon.distances as aeon
import numpy as np
import peers
import tslearn.metrics as tslearn
from dtaidistance import dtw as dtaidistance
from dtaidistance import dtw_ndim

import pathkern as pk
from pathkern import barycenters, metrics

Call = Callable[[], Any]


def ragged(count: int, shortest: int, longest: int, channels: int = 1) -> list[Any]:
    lengths = np.random.default_rng(1).integers(shortest, longest, count)
    return [s[:n] for s, n in zip(walks(count, longest, channels), lengths, strict=True)]


def label(shape: tuple[int, ...]) -> str:
    return " × ".join(f"{size:,}" for size in shape)


def channels_first(X: Any) -> Any:
    return np.ascontiguousarray(np.swapaxes(X, -1, -2))


SHAPES = {
    "5 × 8": lambda: walks(5, 8),
    "5 × 300": lambda: walks(5, 300),
    "100 × 8": lambda: walks(100, 8),
    "2,000 × 8": lambda: walks(2000, 8),
    "100 × 330": lambda: walks(100, 330),
    "5 × 3,000": lambda: walks(5, 3000),
    "100 × 77 × 3": lambda: walks(100, 77, 3),
    "100 × 77 × 64": lambda: walks(100, 77, 64),
    "100 × 30 to 300": lambda: ragged(100, 30, 300),
    "100 × 10 to 100 × 9": lambda: ragged(100, 10, 100, 9),
}


def seconds(call: Call) -> float:
    """Calls too short for the clock are timed a hundred at a time."""
    elapsed = timed(call, 0.05)[0]
    return elapsed if elapsed > 2e-5 else min(repeat(call, number=100, repeat=30)) / 100


def fastest(ours: Call, rivals: dict[str, Call]) -> tuple[float, str, float]:
    """Our milliseconds, the fastest rival's name, and its time over ours."""
    elapsed, theirs = seconds(ours), {name: seconds(call) for name, call in rivals.items()}
    best = min(theirs, key=theirs.__getitem__)
    return elapsed * 1e3, best, theirs[best] / elapsed


def versus(name: str, ours: Call, **rivals: Call) -> None:
    row(name, *fastest(ours, rivals))


def matrices() -> None:
    names = "DTW", "Radius 5", "LCSS", "Fréchet", "Soft-DTW", "GAK", "GAK, σ / 100", "Path"
    header("Sequences × length × channels", *names)
    for name, make in SHAPES.items():
        X = list(make())
        sigma, ratios, rivals = metrics.sigma_gak(X, 100, 0), [], peers.dtw_peers(X)
        theirs = partial(peers.seconds, X=X, budget=1e7 / (4 + X[0].shape[1]), patience=0.05)
        band = {"sakoe_chiba_radius": 5}
        for function, options, functions in (
            ("cdist_dtw", {}, rivals.values()),
            ("cdist_dtw", band, [partial(tslearn.cdist_dtw, **band), peers.dtaidistance_band(5)]),
            ("cdist_lcss", {"eps": 0.5}, peers.lcss_peers(0.5).values()),
            ("cdist_frechet", {}, [tslearn.cdist_frechet]),
            ("cdist_soft_dtw", {}, [tslearn.cdist_soft_dtw]),
            ("cdist_gak", {"sigma": sigma}, [partial(tslearn.cdist_gak, sigma=sigma)]),
            ("cdist_gak", {"sigma": sigma / 100}, [partial(tslearn.cdist_gak, sigma=sigma / 100)]),
        ):
            ours, values = timed(partial(getattr(metrics, function), X, **options), 0.05)
            diagonal = function in ("cdist_soft_dtw", "cdist_gak")
            best = min(theirs(peer, ours=values, diagonal=diagonal) for peer in functions)
            if function == "cdist_soft_dtw":
                unsigned = abs(values) * (1 - np.eye(len(X)))
                best = min(best, theirs(peers.aeon_soft_dtw, ours=unsigned, diagonal=False))
            ratios.append(best / ours)
        their_gak = theirs(partial(tslearn.cdist_gak, sigma=sigma))
        row(name, *ratios, their_gak / seconds(partial(pk.PathKernel().fit_transform, X)))


def _pair_calls(s: Any, t: Any) -> dict[str, tuple[Call, dict[str, Call]]]:
    """Each function of one pair, beside tslearn's namesake and any other library's equivalent."""
    x, y, length = channels_first(s), channels_first(t), len(s)
    mask, envelope = metrics.compute_mask(s, t), metrics.lb_envelope(t, 5)
    arguments: dict[str, tuple[Any, ...]] = dict.fromkeys(
        (
            "dtw", "frechet", "lcss", "soft_dtw", "soft_dtw_normalized", "gak", "dtw_path",
            "frechet_path", "lcss_path", "dtw_path_from_metric", "soft_dtw_alignment",
        ),
        (s, t),
    )  # fmt: skip
    arguments |= {
        "dtw_subsequence_path": (s[: length // 4], t),
        "subsequence_cost_matrix": (s[: length // 4], t),
        "dtw_accumulated_matrix": (s, t, mask),
        "sakoe_chiba_mask": (length, length, 5),
        "itakura_mask": (length, length),
        "lb_envelope": (t, 5),
    }
    if s.shape[1] == 1:  # tslearn's takes one channel
        arguments["lb_keogh"] = (s, None, 5, envelope)
    calls = {
        name: (
            partial(getattr(metrics, name), *given),
            {"tslearn": partial(getattr(tslearn, name), *given)},
        )
        for name, given in arguments.items()
    }
    for name, function in (
        ("dtw", aeon.dtw_distance),
        ("lcss", aeon.lcss_distance),
        ("soft_dtw", aeon.soft_dtw_distance),
        ("dtw_path", aeon.dtw_alignment_path),
        ("lcss_path", aeon.lcss_alignment_path),
        ("dtw_accumulated_matrix", aeon.dtw_cost_matrix),
    ):
        calls[name][1]["aeon"] = partial(function, x, y)
    calls["dtw"][1]["dtaidistance"] = partial(dtw_ndim.distance_fast, s, t)
    gak = pk.GlobalAlignmentKernel(1)
    calls["GlobalAlignmentKernel.pair"] = partial(gak.pair, s, t), calls["gak"][1]
    return calls


def pairs() -> None:
    shapes = (8,), (70,), (1200,), (70, 40)
    header("One pair, of length × channels", *map(label, shapes))
    calls = [_pair_calls(*walks(2, *shape)) for shape in shapes]
    for name in calls[0]:
        row(f"`{name}`", *(fastest(*each[name])[2] if name in each else "" for each in calls))


def extremes() -> None:
    header("Call", "Milliseconds", "Peer", "× peer")
    s, t = walks(2, 200_000)[:, :, 0]
    versus(
        "`dtw`, length 10,000",
        partial(metrics.dtw, s[:10_000], t[:10_000]),
        dtaidistance=partial(dtaidistance.distance_fast, s[:10_000], t[:10_000]),
    )
    for length, radius in ((200_000, 5), (50_000, 50)):
        pair, name = (s[:length], t[:length]), f"length {length:,}, radius {radius}"
        for ours, theirs in (("dtw", "distance_fast"), ("dtw_path", "warping_path_fast")):
            versus(
                f"`{ours}`, {name}",
                partial(getattr(metrics, ours), *pair, sakoe_chiba_radius=radius),
                dtaidistance=partial(getattr(dtaidistance, theirs), *pair, window=radius + 1),
            )
    X = walks(2000, 120)
    one_to_many = partial(aeon.dtw_pairwise_distance, X[:1, :, 0], X[:, :, 0])
    versus("DTW, 1 against 2,000", partial(metrics.cdist_dtw, X[:1], X), aeon=one_to_many)
    versus("DTW, 2,000 against 1", partial(metrics.cdist_dtw, X, X[:1]), aeon=one_to_many)
    versus(
        "GAK, 1 against 2,000",
        partial(pk.GlobalAlignmentKernel(10).fit(X).transform, X[:1]),
        tslearn=partial(tslearn.cdist_gak, X[:1], X, sigma=10),
    )


def grounds() -> None:
    header("Gram matrix of 100 × 77", "× tslearn's GAK on numbers")
    X, letters = walks(100, 77), "ACDEFGHIKLMNPQRSTVWY"
    theirs = peers.seconds(partial(tslearn.cdist_gak, sigma=9), X)
    words = ["".join(s) for s in np.random.default_rng(0).choice(list(letters), (100, 77))]
    table = pk.SubstitutionKernel(np.eye(20) + 1, letters)
    for name, kernel, data in (
        *((f"{name}, symbols", pk.get_kernel(name), words) for name in ("path", "gak", "dtw")),
        ("gak, substitution matrix", pk.GlobalAlignmentKernel(cost=table), words),
        ("gak, triangular 10", pk.GlobalAlignmentKernel(triangular=10), X),
        ("dtw, Itakura 2", pk.DTWKernel(itakura_max_slope=2), X),
        *(
            (f"path, {ground}", pk.PathKernel(ground=ground), X)
            for ground in ("laplacian", "polynomial", "wavelet", "generalized_chebyshev")
        ),
        ("path, a sum of two", pk.PathKernel(ground=pk.GaussianKernel() + pk.LinearKernel()), X),
        ("path, a NumPy function", pk.PathKernel(ground=lambda x, y: 1 / (1 + (x - y.T) ** 2)), X),
    ):
        row(name, theirs / seconds(partial(kernel.fit_transform, data)))


def sums() -> None:
    """No other library adds these kernels, so the peer is a user who adds our matrices."""
    header("Sequences × length × channels", "gak + path", "dtw × shapelet", "2 × path + quantile")

    def by_hand(parts: Any, combine: Any, X: Any) -> Any:
        return combine(*(part.fit_transform(X) for part in parts))

    for shape in ((5, 8), (1000, 30), (8, 1500), (60, 77, 12)):
        X, ratios = walks(*shape), []
        for names, combine in (
            (("gak", "path"), lambda a, b: a + b),
            (("dtw", "shapelet"), lambda a, b: a * b),
            (("path", "quantile"), lambda a, b: 2 * a + b),
        ):
            parts = [pk.get_kernel(name) for name in names]
            ours = seconds(partial(combine(*parts).fit_transform, X))
            ratios.append(seconds(partial(by_hand, parts, combine, X)) / ours)
        row(label(shape), *ratios)


def shapes() -> None:
    """Each kernel's features, beside the method that it follows. The numbers of features differ."""
    from aeon.transformations.collection.convolution_based import HydraTransformer, MiniRocket
    from aeon.transformations.collection.interval_based import QUANTTransformer
    from aeon.transformations.collection.shapelet_based import RandomDilatedShapeletTransform

    rivals = {
        "window_path": ("MiniROCKET", MiniRocket()),
        "shapelet": ("RDST", RandomDilatedShapeletTransform(2048)),
        "competing_filter": ("Hydra", HydraTransformer()),
        "quantile": ("QUANT", QUANTTransformer()),
    }
    header("Sequences × length × channels", *(f"{k} × {v[0]}" for k, v in rivals.items()))
    for shape in ((6, 16), (1500, 20), (6, 5000), (30, 100, 40)):
        X, ratios = walks(*shape), []
        y = np.arange(len(X)) % 2
        for name, (_, rival) in rivals.items():
            ours = seconds(partial(pk.KernelFeatures(name).fit_transform, X))
            ratios.append(seconds(partial(rival.fit_transform, channels_first(X), y)) / ours)
        row(label(shape), *ratios)


def _estimators(
    shape: tuple[int, ...], rivals: Callable[[Any, Any], list[Any]], noise: float = 0
) -> None:
    """`rivals` gives rows of our estimator, the peer, and what to fit them to."""
    X = walks(*shape)
    target = X[:, :9, 0].mean(axis=1)
    classes = (target > np.median(target)).astype(int)
    target += np.random.default_rng(1).normal(0, noise, len(X))
    for ours, theirs, y in rivals(classes, target):
        layout = channels_first(X) if type(theirs).__module__.startswith("aeon") else X
        ratios = [seconds(partial(theirs.fit, layout, y)) / seconds(partial(ours.fit, X, y))]
        for rows in (slice(100), slice(1)):
            elapsed = seconds(partial(ours.predict, X[rows]))
            ratios.append(seconds(partial(theirs.predict, layout[rows])) / elapsed)
        row(f"`{ours}`", label(shape), type(theirs).__name__, *ratios)


def ridge() -> None:
    from aeon.classification.convolution_based import MiniRocketClassifier
    from aeon.regression.convolution_based import MiniRocketRegressor

    def rivals(classes: Any, target: Any) -> list[Any]:
        return [
            (pk.KernelClassifier(), MiniRocketClassifier(), classes),
            (pk.KernelClassifier("window_path"), MiniRocketClassifier(), classes),
            (pk.KernelRegressor(), MiniRocketRegressor(), target),
        ]

    header("Estimator", "Shape", "Peer", "Fit", "Predict up to 100", "Predict one")
    for shape in ((12, 40), (120, 60, 4), (1500, 60), (40, 3000)):
        _estimators(shape, rivals, noise=0.1)  # an exactly linear target would end the search early


def estimators() -> None:
    from aeon.classification.distance_based import KNeighborsTimeSeriesClassifier
    from aeon.regression.distance_based import KNeighborsTimeSeriesRegressor
    from tslearn.clustering import KernelKMeans
    from tslearn.svm import TimeSeriesSVC, TimeSeriesSVR

    def rivals(classes: Any, target: Any) -> list[Any]:
        return [
            (pk.NeighborsClassifier(), KNeighborsTimeSeriesClassifier(), classes),
            (pk.NeighborsRegressor(), KNeighborsTimeSeriesRegressor(), target),
            (pk.KernelSVC("gak"), TimeSeriesSVC(), classes),
            (pk.KernelSVR("gak"), TimeSeriesSVR(), target),
            (pk.KernelKMeans(2, "gak"), KernelKMeans(2, kernel_params={"sigma": "auto"}), None),
        ]

    header("Estimator", "Shape", "Peer", "Fit", "Predict up to 100", "Predict one")
    for shape in ((12, 40), (300, 12), (30, 60, 20), (8, 700)):
        _estimators(shape, rivals)


def averages() -> None:
    import tslearn.barycenters as theirs
    from tslearn.clustering import TimeSeriesKMeans, silhouette_score

    def kmeans(cls: Any, X: Any) -> Any:
        return cls(2, max_iter=2, metric="dtw", max_iter_barycenter=3, init=X[:2]).fit(X)

    header("Sequences × length × channels", "DBA", "Soft barycentre", "k-means", "Silhouette")
    for shape in ((4, 8), (400, 8), (4, 1000), (12, 60, 40)):
        X, labels = walks(*shape), np.arange(shape[0]) % 2
        calls = [
            [partial(getattr(module, name), X, max_iter=3) for module in (barycenters, theirs)]
            for name in ("dtw_barycenter_averaging", "softdtw_barycenter")
        ]
        calls.append([partial(kmeans, cls, X) for cls in (pk.TimeSeriesKMeans, TimeSeriesKMeans)])
        calls.append([partial(f, X, labels) for f in (metrics.silhouette_score, silhouette_score)])
        row(label(shape), *(seconds(peer) / seconds(ours) for ours, peer in calls))


def command_line() -> None:
    def python(*arguments: Any) -> Call:
        return partial(
            subprocess.run, [sys.executable, *arguments], check=True, capture_output=True
        )

    def compare(name: str, ours: Call, script: str) -> None:
        elapsed = seconds(ours)
        row(name, elapsed, min(once(python("-c", script))[0] for _ in range(2)) / elapsed)

    header("In a new process", "Seconds", "× a script with aeon")
    with tempfile.TemporaryDirectory() as folder:
        file, model, pickled = (str(Path(folder, name)) for name in ("a.tsv", "a.model", "a.pkl"))
        np.savetxt(file, np.c_[np.arange(200) % 2, walks(200, 150)[:, :, 0]], "%g", "\t")
        command = partial(python, "-m", "pathkern")
        read = f"import numpy, pickle; a = numpy.loadtxt({file!r}); "
        compare(
            "Import, and one DTW",
            python("-c", "from pathkern.metrics import dtw; dtw([1, 2], [2, 3])"),
            "import numpy, aeon.distances as d; d.dtw_distance(numpy.ones(2), numpy.ones(2))",
        )
        compare(
            "`pathkern fit`, 200 × 150",
            command("fit", file, "-o", model),
            read + "from aeon.classification.convolution_based import MiniRocketClassifier as C; "
            f"pickle.dump(C().fit(a[:, 1:], a[:, 0]), open({pickled!r}, 'wb'))",
        )
        compare(
            "`pathkern predict`, 200 × 150",
            command("predict", model, file),
            read + f"pickle.load(open({pickled!r}, 'rb')).predict(a[:, 1:])",
        )
        row("`pathkern --help`", seconds(command("--help")), "")


SECTIONS = {
    section.__name__: section
    for section in (
        matrices, pairs, extremes, grounds, sums, shapes, ridge, estimators, averages, command_line,
    )
}  # fmt: skip

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    print("Back end:", pk.get_backend())
    for section in parser.parse_args().sections or SECTIONS:
        SECTIONS[section]()
