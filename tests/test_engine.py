"""Threads, signals, processes, memory, and kernels from outside the package."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pathkern as pk
from pathkern import metrics
from pathkern._sweep.sweeps import Sweeper, pair_order
from pathkern.kernels import registry


def python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True
    )


@pytest.fixture
def interruptible():
    """A process started in the background inherits an ignored SIGINT."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.usefixtures("interruptible")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_ends_a_long_pair_before_it_is_done(rng, n_jobs, monkeypatch):
    X, finished, pairs = rng.normal(size=(3, 400_000)), [], Sweeper.pairs
    monkeypatch.setattr(Sweeper, "pairs", lambda *arguments: finished.append(pairs(*arguments)))
    timer = threading.Timer(0.4, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        metrics.cdist_gak(X, n_jobs=n_jobs)
    timer.join()
    assert not finished
    assert metrics.dtw([0, 1], [0, 3]) == 2
    assert np.float64(1e-300) * 1e-10 > 0  # denormals are back


@pytest.mark.parametrize("lanes", [4, 16])
@pytest.mark.parametrize("above", [0, 1])
@pytest.mark.parametrize("count", [1, 3, 16, 17, 50])
def test_a_symmetric_tile_takes_each_pair_once(count, above, lanes):
    pairs = np.sort(pair_order(count, count, above, lanes), axis=0).T.tolist()
    assert sorted(pairs) == np.transpose(np.triu_indices(count, above)).tolist()


def test_an_error_on_a_thread_reaches_the_caller(walks):
    def failing(x, y):
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        pk.DTWKernel(1, failing, n_jobs=2)(walks(200, 5))


def test_concurrent_calls_on_one_kernel(walks):
    X = walks(150, 5, 30)
    expected = pk.GlobalAlignmentKernel().fit(X).transform(X)
    kernel = pk.GlobalAlignmentKernel(n_jobs=2).fit(X)
    with ThreadPoolExecutor(4) as pool:
        for gram in pool.map(kernel.transform, [X] * 8):
            assert_array_equal(gram, expected)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_calls_after_fork(walks):
    X, kernel = walks(200, 20), pk.PathKernel(sigma=1, n_jobs=2)
    expected = kernel(X)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(kernel, (X,)).get(timeout=120), expected)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_progress_bar_runs_to_the_end(walks, capsys, n_jobs):
    pk.DTWKernel(1, n_jobs=n_jobs, progress=True)(walks(200, 9))
    assert "100%" in capsys.readouterr().err
    pk.DTWKernel(1, n_jobs=n_jobs)(walks(200, 9))
    assert not capsys.readouterr().err


def test_a_matrix_too_large_is_refused_at_once():
    with pytest.raises(MemoryError, match=r"2,000,000 by 2,000,000 matrix needs 32,000.0 GB.*out="):
        pk.GlobalAlignmentKernel(1)(np.zeros((2_000_000, 2)))


def test_imports_are_quiet_and_light():
    result = python(
        "import sys, pathkern.cli\n"
        "pathkern.cli.build_parser().format_help()\n"
        "assert 'numpy' not in sys.modules\n"
        "assert pathkern.metrics.dtw([0], [2]) == 2\n"
        "assert not {'sklearn', 'scipy', 'pandas', 'tqdm'} & set(sys.modules)"
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_the_back_end_can_be_chosen():
    code = "import pathkern; print(pathkern.get_backend())"
    assert python(code, PATHKERN_BACKEND="baseline").stdout == "baseline\n"
    assert "PATHKERN_BACKEND is 'sse9'" in python(code, PATHKERN_BACKEND="sse9").stderr


def test_every_public_name_is_exported():
    assert set(pk.__all__) >= {*pk.kernels.__all__, *pk.estimators.__all__}
    assert all(hasattr(pk, name) for name in pk.__all__)


class Cauchy(pk.VectorKernel):
    is_psd = True

    def evaluate(self, x, y):
        return 1 / (1 + ((x[:, None] - y) ** 2).sum(axis=2))


class Ranges(pk.SequenceKernel):
    is_psd = True

    def __init__(self, width=1.0):
        self.width = width

    def evaluate(self, s, t):
        return np.exp(-abs(np.ptp(s) - np.ptp(t)) / self.width)


def test_a_new_kernel_is_one_class(walks, monkeypatch):
    monkeypatch.setattr(registry, "_KERNELS", dict(registry._KERNELS))
    pk.register_kernel("ranges", Ranges)
    with pytest.raises(ValueError, match="already registered"):
        pk.register_kernel("ranges", Cauchy)
    with pytest.raises(ValueError, match=r"one of .*'delta'.*'ranges'.*not 'rangs'"):
        pk.get_kernel("rangs")
    X = walks(40, 3, 9)
    spans = np.array([np.ptp(s) for s in X])
    assert_allclose(pk.get_kernel("ranges", width=2)(X), np.exp(-abs(spans - spans[:, None]) / 2))
    assert pk.KernelClassifier("ranges", n_jobs=2).fit(X, spans > 0.7).loo_score_ > 0.9
    assert_allclose(pk.PathKernel(ground=Cauchy())(X), pk.PathKernel(ground=Cauchy().evaluate)(X))
    assert pk.DTWKernel(1, Cauchy()).pair([0], [1]) == pytest.approx(np.exp(-0.5))
