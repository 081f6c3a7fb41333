"""Every feature on awkward shapes, beside its fastest peer. A ratio under 1 is a loss.

python benchmarks/survey.py
PATHKERN_BACKEND=baseline python benchmarks/survey.py matrices
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from timeit import repeat
from typing import Any

from common import header, row, timed, walks

import aeon.distances
import numpy as np
import peers
import tslearn.metrics as tslearn
from aeon.classification.convolution_based import MiniRocketClassifier
from aeon.classification.distance_based import KNeighborsTimeSeriesClassifier
from aeon.regression.convolution_based import MiniRocketRegressor
from tslearn.clustering import KernelKMeans
from tslearn.svm import TimeSeriesSVC, TimeSeriesSVR

import pathkern as pk
from pathkern import metrics


def ragged(count: int, shortest: int, longest: int, channels: int = 1) -> list[Any]:
    lengths = np.random.default_rng(1).integers(shortest, longest, count)
    return [s[:n] for s, n in zip(walks(count, longest, channels), lengths, strict=True)]


SHAPES = {
    "5 × 8": lambda: walks(5, 8),
    "5 × 300": lambda: walks(5, 300),
    "100 × 8": lambda: walks(100, 8),
    "5,000 × 8": lambda: walks(5000, 8),
    "1,000 × 45": lambda: walks(1000, 45),
    "100 × 77": lambda: walks(100, 77),
    "100 × 330": lambda: walks(100, 330),
    "5 × 5,000": lambda: walks(5, 5000),
    "100 × 77 × 3": lambda: walks(100, 77, 3),
    "100 × 77 × 64": lambda: walks(100, 77, 64),
    "100 × 30 to 300": lambda: ragged(100, 30, 300),
    "100 × 10 to 100 × 9": lambda: ragged(100, 10, 100, 9),
}


def matrices() -> None:
    header(
        "Gram matrix",
        "DTW × best peer",
        "DTW × tslearn",
        "Radius 5 × tslearn",
        "Soft-DTW × tslearn",
        "GAK × tslearn",
        "σ / 100 × tslearn",
        "Path × tslearn's GAK",
    )
    for name, make in SHAPES.items():
        X = list(make())
        theirs = partial(peers.seconds, X=X, budget=4e6)
        ours, values = timed(partial(metrics.cdist_dtw, X), 0.1)
        times = {k: theirs(f, ours=values, diagonal=False) for k, f in peers.dtw_peers(X).items()}
        ratios, sigma = (
            [min(times.values()) / ours, times["tslearn"] / ours],
            metrics.sigma_gak(X, 100, 0),
        )
        their_times = []
        for function, options in (
            ("cdist_dtw", {"sakoe_chiba_radius": 5}),
            ("cdist_soft_dtw", {}),
            ("cdist_gak", {"sigma": sigma}),
            ("cdist_gak", {"sigma": sigma / 100}),
        ):
            ours, values = timed(partial(getattr(metrics, function), X, **options), 0.1)
            peer = partial(getattr(tslearn, function), **options)
            their_times.append(theirs(peer, ours=values, diagonal=function != "cdist_dtw"))
            ratios.append(their_times[-1] / ours)
        row(
            name, *ratios, their_times[2] / timed(partial(pk.PathKernel().fit_transform, X), 0.1)[0]
        )


def _seconds(call: Any) -> float:
    """Calls too short for the clock are timed a hundred at a time."""
    elapsed = timed(call, 0.1)[0]
    return elapsed if elapsed > 1e-5 else min(repeat(call, number=100, repeat=200)) / 100


def _ratio(name: str, ours: Any, peer: str, theirs: Any) -> None:
    elapsed = _seconds(ours)
    row(name, elapsed * 1e3, peer, _seconds(theirs) / elapsed)


def calls() -> None:
    header("Call", "Milliseconds", "Peer", "× peer")
    for length in (8, 200, 3000):
        s, t = walks(2, length)[:, :, 0]
        for name, peer, theirs in (
            ("dtw", "aeon", aeon.distances.dtw_distance),
            ("dtw_path", "aeon", aeon.distances.dtw_alignment_path),
            ("soft_dtw", "aeon", aeon.distances.soft_dtw_distance),
            ("gak", "tslearn", tslearn.gak),
        ):
            _ratio(
                f"{name}, length {length}",
                partial(getattr(metrics, name), s, t),
                peer,
                partial(theirs, s, t),
            )
        kernel = pk.GlobalAlignmentKernel(1)
        _ratio(
            f"GAK's pair, length {length}",
            partial(kernel.pair, s, t),
            "tslearn",
            partial(tslearn.gak, s, t),
        )
    s, t = walks(2, 20_000)[:, :, 0]
    _ratio(
        "dtw, length 20,000",
        partial(metrics.dtw, s, t),
        "dtaidistance",
        partial(peers.dtw.distance_fast, s, t),
    )
    X = walks(2000, 120)
    one_to_many = partial(aeon.distances.dtw_pairwise_distance, X[:1, :, 0], X[:, :, 0])
    _ratio("1 against 2,000, DTW", partial(metrics.cdist_dtw, X[:1], X), "aeon", one_to_many)
    _ratio("2,000 against 1, DTW", partial(metrics.cdist_dtw, X, X[:1]), "aeon", one_to_many)
    for kernel in (pk.GlobalAlignmentKernel().fit(X), pk.PathKernel().fit(X)):
        name, theirs = f"1 against 2,000, {kernel}", partial(tslearn.cdist_gak, X[:1], X, sigma=10)
        _ratio(name, partial(kernel.transform, X[:1]), "tslearn's GAK", theirs)


def grounds() -> None:
    header("Gram matrix of 100 × 77", "× tslearn's GAK on numbers")
    X = walks(100, 77)
    theirs = peers.seconds(partial(tslearn.cdist_gak, sigma=9), X)
    words = [
        "".join(s) for s in np.random.default_rng(0).choice(list("ACDEFGHIKLMNPQRSTVWY"), (100, 77))
    ]
    table = pk.SubstitutionKernel(np.eye(20) + 1, "ACDEFGHIKLMNPQRSTVWY")
    for name, kernel, data in (
        *((f"{name}, symbols", pk.get_kernel(name), words) for name in ("path", "gak", "dtw")),
        ("gak, substitution matrix", pk.GlobalAlignmentKernel(cost=table), words),
        ("gak, triangular 10", pk.GlobalAlignmentKernel(triangular=10), X),
        ("dtw, Itakura 2", pk.DTWKernel(itakura_max_slope=2), X),
        ("window_path", pk.WindowPathKernel(), X),
        *(
            (f"path, {g}", pk.PathKernel(ground=g), X)
            for g in ("laplacian", "polynomial", "wavelet")
        ),
        ("path, generalized Chebyshev", pk.PathKernel(ground="generalized_chebyshev"), X),
        ("path, a NumPy function", pk.PathKernel(ground=lambda x, y: 1 / (1 + (x - y.T) ** 2)), X),
    ):
        row(name, theirs / timed(partial(kernel.fit_transform, data), 0.1)[0])


def estimators() -> None:
    header("Estimator", "Milliseconds", "Peer", "× peer")
    for shape in ((12, 40, 1), (120, 60, 4), (1500, 60, 1), (40, 3000, 1)):
        X = walks(*shape)
        target, flipped = X[:, :9, 0].mean(axis=1), X.transpose(0, 2, 1).copy()
        y = (target > np.median(target)).astype(int)
        rivals = [
            (pk.KernelClassifier(), MiniRocketClassifier(), flipped, y),
            (pk.KernelClassifier("window_path"), MiniRocketClassifier(), flipped, y),
            (pk.KernelRegressor(), MiniRocketRegressor(), flipped, target),
        ]
        if X.size < 50_000:
            rivals += [
                (pk.NeighborsClassifier(), KNeighborsTimeSeriesClassifier(), flipped, y),
                (pk.KernelSVC("gak"), TimeSeriesSVC(), X, y),
                (pk.KernelSVR("gak"), TimeSeriesSVR(), X, target),
                (pk.KernelKMeans(2), KernelKMeans(2, kernel_params={"sigma": "auto"}), X, None),
            ]
        for ours, theirs, layout, labels in rivals:
            name, peer = (
                f"{ours}, {' × '.join(map(str, shape))}",
                type(theirs).__name__,
            )
            _ratio(
                f"{name}: fit",
                partial(ours.fit, X, labels),
                peer,
                partial(theirs.fit, layout, labels),
            )
            _ratio("predict", partial(ours.predict, X), peer, partial(theirs.predict, layout))
            _ratio(
                "predict one",
                partial(ours.predict, X[:1]),
                peer,
                partial(theirs.predict, layout[:1]),
            )


def command_line() -> None:
    header("Command, in a new process", "Milliseconds", "Peer", "× peer")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "a.tsv")
        np.savetxt(file, np.c_[np.arange(200) % 2, walks(200, 150)[:, :, 0]], "%g", "\t")
        script = (
            "import numpy, aeon.classification.convolution_based as c;"
            f"a = numpy.loadtxt({str(file)!r});"
            "c.MiniRocketClassifier().fit(a[:, 1:], a[:, 0]).predict(a[:, 1:])"
        )
        run = partial(partial, subprocess.run, check=True, capture_output=True)
        ours = run([sys.executable, "-m", "pathkern", "classify", file, file])
        _ratio("classify, 200 × 150", ours, "an aeon script", run([sys.executable, "-c", script]))


if __name__ == "__main__":
    print("Back end:", pk.get_backend())
    for section in (matrices, calls, grounds, estimators, command_line):
        if section.__name__ in sys.argv or len(sys.argv) == 1:
            section()
