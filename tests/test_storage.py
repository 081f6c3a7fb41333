"""Matrices on disk: filled by tiles, resumed, and never mistaken for finished."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pathkern as pk
from pathkern._schedule import storage

zarr = pytest.importorskip("zarr")


class Interrupted(Exception):
    pass


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr(storage, "SIDE", 8)


@pytest.fixture
def writes(monkeypatch):
    """The tiles written. It interrupts the run at `writes.limit` of them."""

    class Writes(list):
        limit = None

    log, write = Writes(), storage._Store.write

    def logged(self, places, values):
        if len(log) == log.limit:
            raise Interrupted
        log.append(places)
        return write(self, places, values)

    monkeypatch.setattr(storage._Store, "write", logged)
    return log


@pytest.fixture(params=["memmap", "zarr", "K.npy", "K.zarr"])
def target(request, tmp_path):
    """Opens the same storage each time that it is called."""

    def opened(shape):
        path = tmp_path / request.param
        if request.param == "memmap":
            return np.memmap(path, float, "r+" if path.exists() else "w+", shape=shape)
        if request.param == "zarr":
            return zarr.open_array(path, mode="a", shape=shape, chunks=(4, 4), dtype=float)
        return path

    return opened


def test_matrices_are_filled(walks, target):
    X, Y, kernel = walks(21, 3, 9), walks(21, 3, 9), pk.PathKernel(sigma=1)
    assert_allclose(kernel(X, out=target((21, 21)))[:], kernel(X), atol=1e-12)
    assert_allclose(kernel(X, Y, out=target((21, 21)))[:], kernel(X, Y), atol=1e-12)


def test_an_interrupted_run_resumes_and_only_as_itself(walks, target, writes):
    X, kernel = walks(21, 3, 9), pk.GlobalAlignmentKernel()
    writes.limit = 4
    with pytest.raises(Interrupted):
        kernel.fit(X)(X, out=target((21, 21)))
    unfinished = target((21, 21))
    assert (
        np.isnan(unfinished[:]).any() if hasattr(unfinished, "shape") else not unfinished.exists()
    )

    writes.limit = None
    with pytest.raises(ValueError, match="other data"):
        kernel([*X[:10], X[10] + 1e-9, *X[11:]], out=target((21, 21)))
    for other in (
        pk.GlobalAlignmentKernel(local="plain").fit(X),
        pk.GlobalAlignmentKernel().fit(X[:3]),
    ):
        with pytest.raises(ValueError, match="other kernel parameters"):
            other(X, out=target((21, 21)))
    assert_allclose(kernel.set_params(n_jobs=2)(X, out=target((21, 21)))[:], kernel(X), rtol=1e-12)
    assert len(writes) == 6


def test_a_damaged_tile_is_redone(walks, writes, tmp_path):
    X, kernel = walks(21, 5), pk.DTWKernel(1)
    out = np.memmap(tmp_path / "K", float, "w+", shape=(21, 21))
    writes.limit = 4
    with pytest.raises(Interrupted):
        kernel(X, out=out)
    out[9, 1], writes.limit = 7, None
    assert_allclose(kernel(X, out=out), kernel(X))
    assert len(writes) == 7
    assert [path.name for path in tmp_path.iterdir()] == ["K"]


def test_wrong_targets_are_refused(walks, tmp_path):
    X, kernel = walks(3, 5), pk.DTWKernel(1)
    for out in (np.empty((3, 4)), np.empty((3, 3), int), tmp_path / "K.csv"):
        with pytest.raises(ValueError, match="out must"):
            kernel(X, out=out)
    zarr.create_array(tmp_path / "mine.zarr", shape=(3, 3), dtype=float)
    with pytest.raises(FileExistsError, match="not a matrix that pathkern wrote"):
        kernel(X, out=tmp_path / "mine.zarr")
