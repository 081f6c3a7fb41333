"""Gradients, barycentres and search, on one thread, each beside its fastest peer.

    python benchmarks/gradients.py [memory loss dba soft kmeans subsequence paths search]

The peers are tslearn, aeon and pysdtw. `loss` and `memory` need PyTorch. Our results are checked
against tslearn's. aeon's iterations differ in their details, so it is only timed.
"""

import resource
import sys
from functools import partial

from common import header, once, row, timed, walks

import numpy as np
from numpy.testing import assert_allclose

import pathkern as pk
from pathkern import barycenters, metrics


def compared(name, ours, peers, check=True):
    """A row of milliseconds. With `check`, our result must be the first peer's."""
    seconds, result = timed(ours, 0.2)
    runs = [None if peer is None else timed(peer, 0) for peer in peers]
    if check:
        assert_allclose(result, runs[0][1], 1e-6, 1e-6)
    cells = ["" if run is None else 1e3 * run[0] for run in runs]
    row(name, 1e3 * seconds, *cells, min(run[0] for run in runs if run) / seconds)


def ragged(count, length, channels=1):
    lengths = np.random.default_rng(0).integers(length // 2, length + 1, count)
    return [s[:n] for s, n in zip(walks(count, length, channels), lengths, strict=True)]


def loss():
    import pysdtw
    import torch
    from tslearn.metrics import SoftDTW, SoftDTWLossPyTorch, SquaredEuclidean

    from pathkern.torch import SoftDTWLoss

    def gradient(function, x, y):
        return torch.autograd.grad(function(x, y).sum(), x)[0].numpy()

    def exact_gradient(x, y):
        """By tslearn's NumPy code, which keeps float64. pysdtw rounds its tables to float32."""
        costs = SquaredEuclidean(x.detach().double().numpy(), y.double().numpy())
        (table := SoftDTW(costs)).compute()
        return costs.jacobian_product(table.grad())

    torch.set_num_threads(1)
    header("Batch × length × channels", "pathkern, ms", "pysdtw, ms", "tslearn, ms", "Ratio")
    shapes = [(64, 96, 1), (256, 24, 1), (32, 400, 4), (32, 128, 8), (16, 200, 64), (1, 1500, 1)]
    for shape, dtype in [(shape, dtype) for shape in shapes for dtype in ("float32", "float64")]:
        x, y = (torch.tensor(walks(*shape, seed).astype(dtype)) for seed in (0, 1))
        functions = SoftDTWLoss(), pysdtw.SoftDTW(use_cuda=False), SoftDTWLossPyTorch()
        ours, *peers = (partial(gradient, f, x.requires_grad_(), y) for f in functions)
        if np.prod(shape) * shape[1] > 1e7:  # tslearn holds every difference, and is far behind
            peers[1] = None
        exact, tolerance = exact_gradient(x[0], y[0]), 1e-9 if dtype == "float64" else 1e-3
        assert_allclose(ours()[0], exact, atol=tolerance * np.abs(exact).max())
        compared(" × ".join(map(str, shape)) + f", {dtype}", ours, peers, check=False)


def memory():
    import torch

    from pathkern.torch import SoftDTWLoss

    header("One pair of 20,000 steps", "Seconds", "Peak of the whole process, MB")
    x, y = (torch.tensor(walks(1, 20_000, 1, seed), requires_grad=True) for seed in (0, 1))
    for gamma in (0.01, 1.0, 100.0):
        seconds, _ = once(lambda: SoftDTWLoss(gamma)(x, y).backward())  # noqa: B023
        row(f"γ = {gamma:g}", seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3)


def dba():
    from aeon.clustering.averaging import elastic_barycenter_average
    from tslearn.barycenters import dtw_barycenter_averaging, dtw_barycenter_averaging_petitjean

    header(
        "DBA, 5 iterations", "pathkern, ms", "tslearn, ms", "Its Petitjean, ms", "aeon, ms", "Ratio"
    )
    cases = {
        "64 × 150": walks(64, 150),
        "500 × 30": walks(500, 30),
        "16 × 1,000": walks(16, 1000),
        "50 × 100 × 6": walks(50, 100, 6),
        "64 × 100 to 200": ragged(64, 200),
    }
    for name, X in cases.items():
        ours, *peers = (
            partial(function, X, max_iter=5, tol=0)
            for function in (
                barycenters.dtw_barycenter_averaging,
                dtw_barycenter_averaging,
                dtw_barycenter_averaging_petitjean,
            )
        )
        aeon = None
        if isinstance(X, np.ndarray):
            aeon = partial(elastic_barycenter_average, X.swapaxes(1, 2).copy(), max_iters=5, tol=0)
        compared(name, ours, [*peers, aeon])


def soft():
    from tslearn.barycenters import softdtw_barycenter

    header("Soft barycentre, 5 iterations", "pathkern, ms", "tslearn, ms", "Ratio")
    cases = {
        "64 × 150": walks(64, 150),
        "500 × 30": walks(500, 30),
        "8 × 600": walks(8, 600),
        "50 × 100 × 6": walks(50, 100, 6),
        "64 × 100 to 200": ragged(64, 200),
    }
    for name, X in cases.items():
        functions = barycenters.softdtw_barycenter, softdtw_barycenter
        ours, peer = (partial(function, X, max_iter=5) for function in functions)
        compared(name, ours, [peer])


def kmeans():
    from aeon.clustering import TimeSeriesKMeans as AeonKMeans
    from tslearn.clustering import TimeSeriesKMeans

    def centres(model, X):
        return model.fit(X).cluster_centers_

    header("k-means, 4 clusters, 3 iterations", "pathkern, ms", "tslearn, ms", "aeon, ms", "Ratio")
    cases = [("dtw", (100, 150)), ("dtw", (300, 40)), ("dtw", (60, 100, 4))]
    for metric, shape in [*cases, ("softdtw", (60, 100)), ("euclidean", (2000, 150))]:
        X = walks(*shape)
        options = {"max_iter": 3, "tol": 0, "metric": metric, "max_iter_barycenter": 5}
        models = [cls(4, init=X[:4], **options) for cls in (pk.TimeSeriesKMeans, TimeSeriesKMeans)]
        ours, peer = (partial(centres, model, X) for model in models)
        aeon, by_channel = None, X.swapaxes(1, 2).copy()
        if metric == "dtw":
            model = AeonKMeans(4, by_channel[:4], "dtw", n_init=1, max_iter=3, tol=0)
            aeon = partial(centres, model, by_channel)
        compared(f"{metric}, " + " × ".join(map(str, shape)), ours, [peer, aeon])


def _distance(function, *arguments):
    return function(*arguments)[1]


def subsequence():
    from tslearn.metrics import dtw_subsequence_path

    header("`dtw_subsequence_path`", "pathkern, ms", "tslearn, ms", "Ratio")
    for m, n, channels in ((300, 100_000, 1), (30, 100_000, 1), (2000, 10_000, 1), (100, 2000, 1),
                           (200, 50_000, 4)):  # fmt: skip
        pair = walks(1, m, channels, 1)[0], walks(1, n, channels)[0]
        functions = metrics.dtw_subsequence_path, dtw_subsequence_path
        ours, peer = (partial(_distance, function, *pair) for function in functions)
        compared(f"{m:,} in {n:,} × {channels}", ours, [peer])


def paths():
    from tslearn import metrics as theirs

    header("One pair", "pathkern, ms", "tslearn, ms", "Ratio")
    for name in (
        "dtw_path",
        "frechet_path",
        "lcss_path",
        "dtw_path_from_metric",
        "soft_dtw_alignment",
    ):
        for length in (30, 200, 2000):
            functions = getattr(metrics, name), getattr(theirs, name)
            ours, peer = (partial(_distance, f, *walks(2, length)) for f in functions)
            compared(f"`{name}`, {length:,}", ours, [peer])


def search():
    header("`find_pattern`, a million steps", "Seconds", "`cdist_dtw`, seconds", "Ratio")
    rng, steps = np.random.default_rng(0), np.arange(1_000_000)
    noise, walk = rng.normal(size=len(steps)), walks(1, len(steps))[0, :, 0]
    beats = np.sin(steps / 9 + walk * 300) ** 9 + noise / 20
    pattern, planted = walks(1, 128, seed=1)[0, :, 0], noise.copy()
    planted[900_000:900_128] = pattern + noise[:128] / 10
    cases = {
        "Random walk, 128 steps": (pattern, walk, 1, None),
        "The same, k = 10": (pattern, walk, 10, None),
        "The same, radius 6": (pattern, walk, 1, 6),
        "Random walk, 32 steps": (pattern[:32], walk, 1, None),
        "Random walk, 512 steps": (walks(1, 512, seed=2)[0, :, 0], walk, 1, None),
        "Noisy beats, k = 5": (np.sin(np.arange(128) / 9) ** 9, beats, 5, None),
        "White noise that holds the pattern": (pattern, planted, 1, None),
        "White noise that does not": (pattern, noise, 1, None),
    }
    for name, (query, recording, k, radius) in cases.items():
        seconds, _ = once(partial(pk.find_pattern, query, recording, k, sakoe_chiba_radius=radius))
        # Any window takes the baseline as long, so it gets one in fifty, and need not normalise.
        windows = np.lib.stride_tricks.sliding_window_view(recording, len(query))[::50].copy()
        baseline, _ = timed(
            partial(metrics.cdist_dtw, [query], windows, sakoe_chiba_radius=radius), 0
        )
        row(name, seconds, 50 * baseline, 50 * baseline / seconds)


if __name__ == "__main__":
    parts = {f.__name__: f for f in (memory, loss, dba, soft, kmeans, subsequence, paths, search)}
    for part in sys.argv[1:] or parts:
        parts[part]()
