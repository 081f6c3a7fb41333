import os
import signal
import time

import joblib
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pathkern as pk
from pathkern._schedule.tiles import Workers

dask_distributed = pytest.importorskip("dask.distributed")


@pytest.mark.parametrize("name", ["path", "gak", "dtw", "window_path"])
def test_the_local_scheduler(walks, name):
    X, Y = walks(23, 3, 20), walks(9, 3, 20)
    kernel = pk.get_kernel(name).fit(X)
    gram = pk.distributed.gram(name, X, chunk_size=8).compute()
    assert_allclose(gram, kernel(X), atol=1e-12)
    assert_array_equal(gram, gram.T)
    assert_allclose(pk.distributed.gram(kernel, Y, X, chunk_size=8), kernel(Y, X), atol=1e-12)


def test_symmetry_halves_the_work_and_each_chunk_is_one_node(words):
    graph = dict(pk.distributed.gram("path", words(40, 3, 9), chunk_size=10).dask)
    assert sum(getattr(node, "func", None) is pk.distributed._tile for node in graph.values()) == 10
    assert sum(key[0].startswith("rows") for key in graph) == 4


def test_a_cluster_of_mixed_workers_survives_losing_one(walks):
    X = walks(400, 250, 300)
    kernel = pk.GlobalAlignmentKernel().fit(X)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 60}
    with (
        dask_distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        dask_distributed.Client(cluster) as client,
    ):
        client.run(pk.list_kernels)
        (victim, pid), (survivor, _) = client.run(os.getpid).items()

        def use_narrowest_back_end():
            from pathkern._sweep import backend

            backend.active = backend.AVAILABLE[0]

        client.run(use_narrowest_back_end, workers=[survivor])
        future = client.compute(pk.distributed.gram(kernel, X, chunk_size=32))
        while not any("'gram-" in str(key) for key in client.has_what().get(victim, ())):
            assert not future.done()
            time.sleep(0.005)
        assert not future.done()
        os.kill(pid, signal.SIGKILL)
        gram = future.result(timeout=600)
    assert_allclose(gram, kernel(X), rtol=1e-11)


def test_a_task_under_dask_takes_one_thread():
    options = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        dask_distributed.Client(processes=False, n_workers=1, threads_per_worker=3, **options),
        joblib.parallel_backend("dask"),
    ):
        threads = joblib.Parallel()(joblib.delayed(Workers.of)(None) for _ in range(2))
    assert [workers.threads for workers in threads] == [1, 1]
