"""Time and peak memory at large sizes. Each measurement runs in a process of its own.

python benchmarks/scale.py [fit] [features] [disk] [dask] [path] [interrupt] [model]
"""

import os
import resource
import signal
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from common import header, once, row, timed, walks

import numpy as np

import pathkern as pk
from pathkern.datasets import make_waveforms


def _with_peak(function: Any, *arguments: Any) -> tuple[Any, ...]:
    return *function(*arguments), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def apart(function: Any, *arguments: Any) -> tuple[Any, ...]:
    """The function's results, then the peak gigabytes of its whole process."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


def _fit(count: int) -> tuple[Any, ...]:
    X, y = make_waveforms(count, noise=9, noise_unit=0.12, ragged=False, random_state=0)
    test = make_waveforms(20_000, noise=9, noise_unit=0.12, ragged=False, random_state=1)
    seconds, model = once(partial(pk.KernelClassifier().fit, X, y))
    return seconds, f"{model.score(*test):.4f}"


def fit() -> None:
    header("Default classifier, waveforms of length 100", "Seconds", "Accuracy", "Peak GB")
    for count in (1000, 3200, 3201, 10_000, 100_000):
        row(count, *apart(_fit, count))


def _features(count: int) -> tuple[Any, ...]:
    seconds, table = once(partial(pk.KernelFeatures("path").fit_transform, walks(count, 50)))
    return seconds, table.shape[1], table.nbytes / 1e9


def features() -> None:
    header("KernelFeatures, length 50", "Seconds", "Features", "Result GB", "Peak GB")
    for count in (10_000, 100_000):
        row(count, *apart(_features, count))


def _disk(name: str, suffix: str) -> tuple[Any, ...]:
    X = walks(20_000, 50)
    with tempfile.TemporaryDirectory() as folder:
        return once(partial(pk.get_kernel(name).fit(X), X, out=Path(folder, "K" + suffix)))[:1]


def disk() -> None:
    header("20,000 × 20,000 to disk, length 50", "Seconds", "Peak GB")
    for name, suffix in (("dtw", ".npy"), ("path", ".npy"), ("path", ".zarr")):
        row(f"{name}, {suffix}", *apart(_disk, name, suffix))


def dask() -> None:
    from dask.distributed import Client, LocalCluster

    X = walks(6600, 150)
    kernel = pk.GlobalAlignmentKernel().fit(X)
    cluster = LocalCluster(2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster):
        pk.distributed.gram(kernel, X[:200]).compute()
        processes, values = once(lambda: pk.distributed.gram(kernel, X).compute())
    threads, expected = once(partial(kernel.set_params(n_jobs=2), X))
    np.testing.assert_allclose(values, expected, rtol=1e-12)
    header("GAK, 6,600 × 150", "Two threads, s", "Two Dask workers, s", "Share of the speed")
    row("", threads, processes, threads / processes)


def _path(length: int) -> tuple[Any, ...]:
    return once(partial(pk.metrics.dtw_path, *walks(2, length)))[:1]


def _narrow_band(length: int) -> tuple[Any, ...]:
    return once(partial(pk.metrics.dtw, np.zeros(length), np.ones(length), sakoe_chiba_radius=1))[
        :1
    ]


def path() -> None:
    header("One pair", "Seconds", "Peak GB")
    for length in (10_000, 100_000):
        row(f"dtw_path, length {length:,}", *apart(_path, length))
    for length in (100_000, 1_000_000):
        row(f"dtw, radius 1, length {length:,}", *apart(_narrow_band, length))


def interrupt() -> None:
    header("Ctrl-C during", "Seconds to stop")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    long, many = walks(3, 300_000), walks(12_000, 300)
    labels = np.arange(len(many)) % 2
    for name, job in {
        "one long pair": partial(pk.metrics.gak, *long[:2]),
        "long pairs on two threads": partial(pk.metrics.cdist_gak, long, n_jobs=2),
        "dtw_path": partial(pk.metrics.dtw_path, *long[:2]),
        "the path kernel's features": partial(pk.PathKernel().fit_transform, many),
        "a product Chebyshev matrix": partial(pk.ProductChebyshevKernel().fit_transform, many),
        "a neighbour search": partial(pk.NeighborsClassifier().fit(many, labels).predict, many),
    }.items():
        delays = []
        for wait in (0.5, 0.7, 1.1):
            start = time.perf_counter()
            threading.Timer(wait, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                job()
            except KeyboardInterrupt:
                delays.append(time.perf_counter() - start - wait)
        row(name, max(delays))


def model() -> None:
    """Fits seconds = pairs × (c + d × cells) on two small jobs, and tries it on others."""
    header("Kernel", "c, ns", "d, ns", "Job", "Predicted s", "Measured s")
    for name in ("dtw", "gak"):

        def per_pair(count: int, length: int) -> float:
            X = walks(count, length)
            return timed(partial(pk.get_kernel(name).fit(X), X), 0)[0] / (count**2 / 2)  # noqa: B023

        short, long = per_pair(1000, 20), per_pair(300, 200)
        d = (long - short) / (200**2 - 20**2)
        c = short - d * 20**2
        for count, length in ((5000, 40), (2000, 100), (200, 1000)):
            times = np.array([c + d * length**2, per_pair(count, length)]) * count**2 / 2
            row(name, c * 1e9, d * 1e9, f"{count:,} × {length:,}", *times)


if __name__ == "__main__":
    for section in (fit, features, disk, path, interrupt, model, dask):
        if section.__name__ in sys.argv or len(sys.argv) == 1:
            section()
