"""device="cuda" beside the processor, from NumPy in to NumPy out. It needs no peer.

python benchmarks/gpu.py [gram shapes path estimators]
"""

import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from common import header, once, row, timed, walks

import numpy as np

import pathkern as pk
from pathkern import metrics
from pathkern._data.inputs import as_sequences
from pathkern._schedule.devices import device_named
from pathkern._schedule.tiles import never_cancelled
from pathkern.kernels.alignment.dtw import DTW
from pathkern.kernels.alignment.gak import gak_sweeper

Matrix = Callable[..., Any]
"""Takes a collection, and `device`, `n_jobs` and `dtype`."""


def kernel(name: str, **parameters: Any) -> Matrix:
    return lambda X, **running: pk.get_kernel(name, **parameters, **running).fit_transform(X)


def beside(matrix: Matrix, X: Any, dtype: str = "float64") -> tuple[float, float, str]:
    """Seconds on the GPU, its speed over all the cores', and how far the results differ.

    Of many sequences the cores take only the first, and their time is scaled up by the pairs.
    """
    seconds = timed(partial(matrix, X, device="cuda", dtype=dtype), 0.2)[0]
    part = X[: max(384, int(2e5 / np.mean([len(s) for s in X])))]
    values = matrix(part, device="cuda", dtype=dtype)
    on_cores, expected = once(partial(matrix, part, n_jobs=-1, dtype=dtype))
    if on_cores < 0.2:
        on_cores = timed(partial(matrix, part, n_jobs=-1, dtype=dtype), 0.05)[0]
    on_cores *= (len(X) / len(part)) ** 2
    difference = np.max(abs(values - expected) / np.maximum(abs(expected), 1))
    return seconds, on_cores / seconds, f"{difference:.0e}"


def sweep_alone(name: str, X: Any, dtype: str) -> float:
    """1e9 cells a second for one large tile, with the steps already on the GPU."""
    data = as_sequences(X)
    sweeper = gak_sweeper(data, data, X.shape[1] ** 0.5, np.dtype(dtype))
    rule = sweeper.rule if name == "GAK" else DTW
    held, rows = sweeper.on(device_named("cuda"))._gpu, np.arange(min(len(X), 2**18 // X.shape[1]))
    seconds = timed(partial(held.grid, rule, rows, rows, None, never_cancelled), 0.1)[0]
    return (len(rows) * X.shape[1]) ** 2 / seconds / 1e9


def gram() -> None:
    header("Matrix", "Sequences", "Seconds", "1e9 cells/s", "Sweep alone", "× cores", "Difference")
    for count, length in ((4096, 150), (1024, 1000)):
        X = walks(count, length)
        for name, matrix, dtype in (
            ("DTW", metrics.cdist_dtw, "float32"),
            ("DTW", metrics.cdist_dtw, "float64"),
            ("GAK", kernel("gak"), "float32"),
            ("GAK", kernel("gak"), "float64"),
        ):
            seconds, *against = beside(matrix, X, dtype)
            pairs = count * (count + (1 if name == "GAK" else -1)) / 2
            rates = pairs * length**2 / seconds / 1e9, sweep_alone(name, X, dtype)
            row(f"{name}, {dtype}", f"{count:,} × {length:,}", seconds, *rates, *against)


def shapes() -> None:
    rng = np.random.default_rng(0)
    collections = {
        "5 × 8": walks(5, 8),
        "100 × 77": walks(100, 77),
        "5,000 × 24": walks(5000, 24),
        "1,000 × 30 to 300": [s[: rng.integers(30, 300)] for s in walks(1000, 300)],
        "1,000 × 150 × 3": walks(1000, 150, 3),
        "500 × 77 × 12": walks(500, 77, 12),
        "300 × 77 × 64": walks(300, 77, 64),
        "1,000 × 200 symbols": ["".join(s) for s in rng.choice(list("ACGT"), (1000, 200))],
        "8 × 10,000": walks(8, 10_000),
        "2 × 50,000": walks(2, 50_000),
    }
    matrices = {
        "DTW": metrics.cdist_dtw,
        "Radius 10": partial(metrics.cdist_dtw, sakoe_chiba_radius=10),
        "Soft-DTW, γ = 0.01": partial(metrics.cdist_soft_dtw, gamma=0.01),
        "GAK": kernel("gak"),
        "Path": kernel("path"),
    }
    header("Milliseconds (× cores)", *matrices)
    for name, X in collections.items():
        results = [beside(matrix, X) for matrix in matrices.values()]
        assert all(float(difference) < 1e-10 for *_, difference in results), results
        row(name, *(f"{seconds * 1e3:,.1f} ({ratio:.2g})" for seconds, ratio, _ in results))


def path() -> None:
    header("Path kernel", "Direct, s", "Features, s", "auto, s", "× cores")
    for count, length in ((300, 150), (4096, 150), (10_000, 150), (1024, 1000)):
        X = walks(count, length)
        routes = [
            partial(kernel("path", method=m), X, device="cuda") for m in ("direct", "features")
        ]
        seconds = [timed(route, 0.1)[0] for route in routes]
        auto = timed(partial(kernel("path"), X, device="cuda"), 0.1)[0]
        row(
            f"{count:,} × {length:,}",
            *seconds,
            auto,
            once(partial(kernel("path"), X, n_jobs=-1))[0] / auto,
        )


def estimators() -> None:
    header("Fit 2,000 × 150, and predict as many", "Seconds", "× cores")
    X = walks(4000, 150)
    y = X[:, :9, 0].mean(axis=1) > 0
    for model in (pk.KernelClassifier(), pk.KernelSVC("gak"), pk.NeighborsClassifier()):

        def run(model: Any = model) -> Any:
            return model.fit(X[:2000], y[:2000]).predict(X[2000:])

        name = str(model)
        model.set_params(n_jobs=-1)
        on_cores = once(run)[0]
        model.set_params(device="cuda").fit(X[:50], y[:50]).predict(X[:50])  # compiles
        seconds = once(run)[0]
        row(name, seconds, on_cores / seconds)


if __name__ == "__main__":
    card = device_named("cuda").cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    print(f"{card}, beside {os.cpu_count()} cores with {pk.get_backend()}")
    for section in (gram, shapes, path, estimators):
        if section.__name__ in sys.argv or len(sys.argv) == 1:
            section()
