"""Time and peak memory at large sizes. Each measurement runs in a process of its own.

python benchmarks/scale.py [fit] [curves] [peaks] [features] [disk] [dask] [path] [interrupt]
                           [stop] [model] [short] [threads]
"""

import os
import pickle
import resource
import signal
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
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


def _waveforms(count: int, seed: int, ragged: bool = False) -> tuple[Any, Any]:
    return make_waveforms(count, noise=9, noise_unit=0.12, ragged=ragged, random_state=seed)


def _channels(count: int, seed: int) -> tuple[Any, Any]:
    """30 steps of 30 channels of noise, one of which is shifted for one class."""
    X, y = np.random.default_rng(seed).normal(size=(count, 30, 30)), np.arange(count) % 2
    X[:, :, 7] += 0.7 * y[:, None]
    return X, y


def _fit(make: Any, count: int, tests: int) -> tuple[Any, ...]:
    seconds, model = once(partial(pk.KernelClassifier().fit, *make(count, 0)))
    return seconds, f"{model.score(*make(tests, 1)):.3f}", model.choices_[0]["solver"]


def fit() -> None:
    header("Waveforms of length 100", "Seconds", "Accuracy", "Solver", "Peak GB")
    for count in (3000, 10_000, 100_000):
        row(count, *apart(_fit, _waveforms, count, 10_000))


def short() -> None:
    """Fitting alone on many short series, where a fixed cost for each feature counts most."""
    from aeon.classification.convolution_based import MiniRocketClassifier

    header("Sequences × steps × channels", "Seconds to fit", "MiniROCKET's", "Ratio")
    for shape in ((120, 60, 4), (300, 30, 6), (1500, 60, 1)):
        y = np.arange(shape[0]) % 4
        X = walks(*shape) + np.sin(np.arange(shape[1]) * (1 + y[:, None]) / 5)[:, :, None]
        ours = partial(pk.KernelClassifier().fit, X, y)
        peer = partial(MiniRocketClassifier(random_state=0).fit, X.transpose(0, 2, 1).copy(), y)
        seconds = np.min([[timed(job, 0.3)[0] for job in (ours, peer)] for _ in range(3)], axis=0)
        row(" × ".join(map(str, shape)), *seconds, seconds[0] / seconds[1])


def threads() -> None:
    header("Sequences × steps", "Seconds to fit", "On two threads", "Speed-up")
    for count, length in ((100, 150), (400, 1000), (1500, 100), (5000, 100)):
        X, y = make_waveforms(count, noise=9, length=length, ragged=False, random_state=0)
        fits = [partial(pk.KernelClassifier(n_jobs=n).fit, X, y) for n in (1, 2)]
        one, two = (timed(job, 1)[0] if count < 3000 else once(job)[0] for job in fits)
        row(f"{count:,} × {length:,}", one, two, one / two)


def curves() -> None:
    """More data must never cost accuracy, whichever solver it leads to."""
    tasks = {
        "One channel": _waveforms,
        "Ragged": partial(_waveforms, ragged=True),
        "30 channels": _channels,
    }
    header("Sequences", *tasks)
    for count in (20, 100, 750, 751, 3000, 3001, 10_000):
        row(count, *(apart(_fit, make, count, 4000)[1] for make in tasks.values()))


def _peak(model: Any, count: int, targets: int) -> tuple[Any, ...]:
    rng = np.random.default_rng(0)
    X = walks(count, 10 if targets == 1 else 100)[:, :, 0]
    y = X[:, 0] > 0 if targets == 1 else X @ rng.normal(size=(100, targets))
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    seconds, _ = once(partial(model.fit, X, y))
    return seconds, len(pickle.dumps(model)) / 1e6, before


def peaks() -> None:
    header("Model", "Sequences", "Targets", "Seconds", "Model MB", "Fit GB", "In Gram matrices")
    for model, count, targets in (
        (pk.KernelRegressor(), 200, 4000),
        (pk.KernelClassifier("gaussian"), 4000, 1),
        (pk.KernelClassifier("dtw"), 4000, 1),
        (pk.KernelSVC("gaussian"), 4000, 1),
    ):
        seconds, size, before, peak = apart(_peak, model, count, targets)
        matrices = (peak - before) * 1e9 / (8 * count**2) if targets == 1 else ""
        row(repr(model), count, targets, seconds, size, peak - before, matrices)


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


def _stop(model: Any, count: int, seconds: float) -> tuple[Any, ...]:
    """A timer's signal is handled as late as Ctrl-C would be: this finds the longest wait."""
    rng = np.random.default_rng(0)
    X, y, heard = rng.normal(size=(count, 20)), rng.integers(2, size=count), [time.perf_counter()]

    def listen(*_: Any) -> None:
        heard.append(time.perf_counter())
        if heard[-1] > heard[0] + seconds:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, listen)
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    with suppress(KeyboardInterrupt):
        model.fit(X, y)
    signal.setitimer(signal.ITIMER_REAL, 0)
    return (np.diff([*heard, time.perf_counter()]).max(),)


def stop() -> None:
    header("Ctrl-C while fitting 6,000 noisy rows", "Seconds to stop, at worst")
    ours = [getattr(pk, name)() for name in pk.estimators.__all__]
    named = pk.KernelClassifier("gaussian"), pk.KernelClassifier("dtw"), pk.KernelSVC("gaussian")
    for model in (*ours, *named, pk.KernelFeatures("gak")):
        row(repr(model), apart(_stop, model, 6000, 10)[0])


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
    learning = fit, short, threads, curves, peaks
    for section in (*learning, features, disk, path, interrupt, stop, model, dask):
        if section.__name__ in sys.argv or len(sys.argv) == 1:
            section()
