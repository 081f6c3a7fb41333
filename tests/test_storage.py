"""Matrices on disk: filled by tiles, resumed, and never mistaken for finished."""

import errno
import json
import os
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pathkern as pk
from pathkern._schedule import files, storage
from pathkern._sweep import backend as backends

zarr = pytest.importorskip("zarr")

RELEASE = Path(__file__).parent / "stored" / "0.1.0"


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
    with pytest.raises(FileNotFoundError, match="no folder"):
        kernel(X, out=tmp_path / "absent" / "K.npy")
    assert [path.name for path in tmp_path.iterdir()] == ["mine.zarr"]


@pytest.mark.parametrize("url", ["memory://b/K.zarr", Path("s3://b/K.npy"), "cache::a/K.zarr"])
def test_a_url_is_not_taken_for_a_folder(walks, tmp_path, monkeypatch, url):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="local path"):
        pk.DTWKernel(1)(walks(3, 5), out=url)
    assert not list(tmp_path.iterdir())


def test_a_second_writer_is_refused(walks, target, monkeypatch):
    X, Y, kernel = walks(21, 5), walks(21, 5), pk.DTWKernel(1)
    blank, refused = {}, []

    def blank_and_intrude(self):
        blank[type(self)](self)
        for data in (X, Y):
            with pytest.raises(BlockingIOError, match="Another job is writing"):
                kernel(data, out=target((21, 21)))
            refused.append(data)

    for store in (storage._MappedStore, storage._ZarrStore):
        blank[store] = store._blank
        monkeypatch.setattr(store, "_blank", blank_and_intrude)
    assert_allclose(kernel(X, out=target((21, 21)))[:], kernel(X))
    assert len(refused) == 2


def test_on_a_store_without_locks_the_later_writer_wins(walks, monkeypatch):
    X, kernel, store = walks(21, 5), pk.DTWKernel(1), zarr.storage.MemoryStore()
    first = zarr.create_array(store, shape=(21, 21), chunks=(4, 4), dtype=float)
    second, write = zarr.open_array(store), storage._Store.write

    def overtaken(self, places, values):
        monkeypatch.setattr(storage._Store, "write", write)
        with pytest.raises(ValueError, match="other data"):
            kernel(X[::-1], out=second)
        kernel(X, out=second)
        return write(self, places, values * 0)

    monkeypatch.setattr(storage._Store, "write", overtaken)
    with pytest.raises(BlockingIOError, match="Another job"):
        kernel(X, out=first)
    assert_allclose(second[:], kernel(X))


def fail_with(code):
    def fail(*arguments):
        raise OSError(code, os.strerror(code))

    return fail


def test_a_file_system_that_cannot_reserve_room_works(walks, tmp_path, monkeypatch):
    X, kernel = walks(21, 5), pk.DTWKernel(1)
    monkeypatch.setattr(os, "posix_fallocate", fail_with(errno.EOPNOTSUPP), raising=False)
    assert_allclose(kernel(X, out=tmp_path / "K.npy"), kernel(X))


@pytest.mark.parametrize("name", ["K.npy", "K.zarr"])
def test_a_full_disk_leaves_nothing_in_the_way(walks, tmp_path, monkeypatch, name):
    X, kernel, usage = walks(21, 5), pk.DTWKernel(1), shutil.disk_usage(tmp_path)
    with monkeypatch.context() as full:
        full.setattr(os, "posix_fallocate", fail_with(errno.ENOSPC), raising=False)
        full.setattr(shutil, "disk_usage", lambda path: usage._replace(free=100))
        with pytest.raises(OSError, match=r"needs 0\.003\d MB"):
            kernel(X, out=tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("metadata", [None, "", '{"shape": [21,'])
def test_a_zarr_output_that_failed_at_its_start_can_be_retried(walks, tmp_path, metadata):
    X, kernel = walks(21, 5), pk.DTWKernel(1)
    (tmp_path / "K.zarr.partial").mkdir()
    if metadata is not None:
        (tmp_path / "K.zarr.partial" / "zarr.json").write_text(metadata)
    assert_allclose(kernel(X, out=tmp_path / "K.zarr")[:], kernel(X))


@pytest.mark.parametrize(
    ("name", "cut"), [("K.zarr", "K.zarr.partial/c/0/2"), ("K.npy", "K.npy.partial.unfinished")]
)
def test_a_file_that_a_crash_cut_short_is_redone(walks, tmp_path, writes, name, cut):
    X, kernel = walks(21, 5), pk.DTWKernel(1)
    writes.limit = 4
    with pytest.raises(Interrupted):
        kernel(X, out=tmp_path / name)
    os.truncate(tmp_path / cut, 10)
    writes.limit = None
    assert_allclose(kernel(X, out=tmp_path / name)[:], kernel(X))


def test_a_zarr_2_array_needs_no_fill_value(walks, tmp_path):
    X, kernel = walks(21, 5), pk.DTWKernel(1)
    layout = {"shape": (21, 21), "chunks": (4, 4), "dtype": float, "fill_value": None}
    out = zarr.create_array(tmp_path / "K", zarr_format=2, **layout)
    assert_allclose(kernel(X, out=out)[:], kernel(X))


@pytest.mark.parametrize("name", ["K.npy", "K.zarr"])
def test_a_link_is_written_through(walks, tmp_path, name):
    X, kernel, link = walks(21, 5), pk.DTWKernel(1), tmp_path / name
    link.symlink_to(tmp_path / "elsewhere")
    for data in (X[:3], X):
        kernel(data, out=link)
    assert link.is_symlink()
    read = np.load if name == "K.npy" else zarr.open_array
    assert_allclose(read(tmp_path / "elsewhere")[:], kernel(X))


def test_a_pipe_is_written_through(walks, tmp_path):
    X, kernel, pipe = walks(21, 5), pk.DTWKernel(1), tmp_path / "K.npy"
    os.mkfifo(pipe)
    copy = tmp_path / "copy"
    reader = threading.Thread(target=lambda: copy.write_bytes(pipe.read_bytes()), daemon=True)
    reader.start()
    assert_allclose(kernel(X, out=pipe), kernel(X))
    reader.join(10)
    assert pipe.is_fifo()
    assert_allclose(np.load(copy), kernel(X))


def test_a_file_is_written_whole_or_not_at_all(tmp_path):
    path, link = tmp_path / "file", tmp_path / "link"
    path.write_bytes(b"old")
    path.chmod(0o600)
    link.symlink_to(path)
    with pytest.raises(Interrupted), files.written_whole(link) as file:
        file.write(b"half")
        raise Interrupted
    assert path.read_bytes() == b"old"
    with files.written_whole(link) as file:
        file.write(b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)
    assert sorted(tmp_path.iterdir()) == [path, link]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["path", "gak", "dtw", "window_path"])
def test_a_job_resumes_on_another_back_end(walks, tmp_path, writes, monkeypatch, name, dtype):
    X, kernel = walks(21, 30, 60, channels=2), pk.get_kernel(name)
    if "dtype" in kernel.get_params():
        kernel.set_params(dtype=dtype)
    writes.limit = 4
    with pytest.raises(Interrupted):
        kernel.fit(X)(X, out=tmp_path / "K.npy")
    writes.limit = None
    monkeypatch.setattr(backends, "active", backends.AVAILABLE[0])
    assert_allclose(kernel.fit(X)(X, out=tmp_path / "K.npy"), kernel(X), rtol=1e-3, atol=1e-6)
    assert len(writes) == 6


@pytest.mark.parametrize(
    ("job", "kernel", "other"),
    [
        ("gak.npy", pk.GlobalAlignmentKernel(), pk.GlobalAlignmentKernel(local="plain")),
        ("dtw.zarr", pk.DTWKernel(), pk.DTWKernel(sakoe_chiba_radius=50)),
        ("path32.npy", pk.PathKernel(dtype="float32"), pk.GlobalAlignmentKernel(dtype="float32")),
        ("words.npy", pk.PathKernel(), pk.PathKernel(normalize=False)),
        (
            "windows.npy",
            pk.WindowPathKernel(normalize=False),
            pk.WindowPathKernel(normalize=False, view="differences"),
        ),
    ],
)
def test_an_unfinished_matrix_of_the_first_release_resumes(tmp_path, writes, job, kernel, other):
    shutil.copytree(RELEASE / "unfinished", tmp_path, dirs_exist_ok=True)
    X = json.loads((tmp_path / "data.json").read_text())["words" if "words" in job else "numbers"]
    with pytest.raises(ValueError, match="other data"):
        kernel.fit(X)(X[::-1], out=tmp_path / job)
    for wrong in [other.fit(X), *[kernel.fit(X[:5])] * ("words" not in job)]:
        with pytest.raises(ValueError, match="other kernel parameters"):
            wrong(X, out=tmp_path / job)
    expected = np.load(tmp_path / f"{Path(job).stem}-whole.npy")
    resumed = kernel.fit(X)(X, out=tmp_path / job)[:]
    assert_allclose(resumed, expected, rtol=1e-5 if "32" in job else 1e-12)
    assert len(writes) == 1
