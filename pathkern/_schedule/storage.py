"""Matrices in the caller's storage, one large tile at a time, resumable on disk.

Until a tile is finished its entries are NaN. A journal, in a Zarr array's attributes or in a file
beside a memory map, names the job and holds a checksum of each finished tile.
"""

import hashlib
import json
import mmap
import os
import shutil
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.statistics import sample
from pathkern._data.types import Array
from pathkern._schedule.tiles import Workers, blocks, progress_bar, tile_grid

Matrix = Callable[[Sequences, Sequences | None], Array]

SIDE = 2048
_FORMAT = 1


def fill_stored(
    matrix: Matrix,
    kernel: str,
    a: Sequences,
    b: Sequences | None,
    out: Any,
    workers: Workers,
    dtype: np.dtype[Any],
) -> Any:
    shape = len(a), len(b or a)
    # A few values stand for whatever the description of the kernel misses, such as fitted state.
    probe = matrix(a.take(sample(shape[0], 4)), (b or a).take(sample(shape[1], 3))).ravel()
    job = {"format": _FORMAT, "kernel": kernel, "data": _digest(a, b), "probe": probe.tolist()}
    if not isinstance(out, str | os.PathLike):
        return _fill(_Store(out, shape), job, matrix, a, b, workers)
    path = Path(out)
    partial = path.with_name(path.name + ".partial")  # the real name appears when it is whole
    array = _open(path, partial, shape, dtype)
    if array.shape != shape:
        raise ValueError(
            f"{partial} is an unfinished matrix of other data: delete it to start afresh"
        )
    store = _Store(array, shape)
    try:
        _fill(store, job, matrix, a, b, workers)
    except BaseException:
        if store.nothing_to_resume:
            _remove(partial)
        raise
    if path.suffix == ".zarr":
        _remove(path)
    partial.replace(path)
    return _zarr().open_array(path, mode="r") if path.is_dir() else np.load(path, mmap_mode="r")


def _fill(
    store: "_Store",
    job: dict[str, Any],
    matrix: Matrix,
    a: Sequences,
    b: Sequences | None,
    workers: Workers,
) -> Any:
    checksums = store.begin(job)

    tiles = tile_grid(len(a), None if b is None else len(b), store.side)
    with progress_bar(len(tiles), workers.progress) as advance:
        for index, (i, j) in enumerate(tiles):
            places = [(i, j), (j, i)] if b is None and i != j else [(i, j)]
            if index >= len(checksums) or store.checksum(places) != checksums[index]:
                values = matrix(a.take(i), None if b is None and i == j else (b or a).take(j))
                checksums[index : index + 1] = [store.write(places, values)]
                store.record({**job, "finished": False, "checksums": checksums})
            advance()
    store.finish(job)
    return store.array


def _digest(*collections: Sequences | None) -> str:
    digest = hashlib.sha256()
    for data in filter(None, collections):
        for part in (data.values.data, data.starts.data, repr(data.alphabet).encode()):
            digest.update(part)
    return digest.hexdigest()


def _zarr() -> Any:
    try:
        import zarr
    except ImportError:
        raise ImportError("Writing .zarr needs zarr: install the 'distributed' extra") from None
    return zarr


def _remove(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    _journal_of(path).unlink(missing_ok=True)


def _open(path: Path, partial: Path, shape: tuple[int, int], dtype: np.dtype[Any]) -> Any:
    if path.suffix not in (".npy", ".zarr"):
        raise ValueError(f"out must end in .npy or .zarr, not {str(path)!r}")
    if path.suffix == ".zarr":
        if path.exists() and "pathkern" not in _zarr().open(path, mode="r").attrs:
            raise FileExistsError(f"{path} exists, and is not a matrix that pathkern wrote")
        if partial.exists():
            return _zarr().open_array(partial, mode="r+")
        layout = {"shape": shape, "chunks": (SIDE, SIDE), "dtype": dtype, "fill_value": np.nan}
        return _zarr().create_array(partial, compressors=None, **layout)
    if partial.exists() and _journal_of(partial).exists():
        return np.lib.format.open_memmap(partial, "r+")
    _remove(partial)
    target = np.lib.format.open_memmap(partial, "w+", dtype, shape)
    if hasattr(os, "posix_fallocate"):  # a full disk is an error now, rather than a crash later
        try:
            with partial.open("r+b") as file:
                os.posix_fallocate(file.fileno(), 0, partial.stat().st_size)
        except OSError as error:
            partial.unlink()
            raise OSError(f"{path} needs {target.nbytes / 1e9:,.1f} GB: {error.strerror}") from None
    return target


def _journal_of(file: Any) -> Path:
    return Path(f"{file}.unfinished")


class _Store:
    """An array in memory, a memory map or a Zarr array, with its journal."""

    def __init__(self, array: Any, shape: tuple[int, int]) -> None:
        if tuple(getattr(array, "shape", ())) != shape or np.dtype(array.dtype).kind != "f":
            raise ValueError(
                f"out must be an array of floats of shape {shape}, not "
                f"{getattr(array, 'dtype', type(array).__name__)} of {getattr(array, 'shape', ())}"
            )
        self.array, self.nothing_to_resume = array, False
        self.is_zarr = hasattr(array, "attrs") and hasattr(array, "chunks")
        on_disk = isinstance(array, np.memmap) and array.filename and array.mode != "c"
        self.journal = _journal_of(array.filename) if on_disk else None
        chunk = max(array.chunks) if self.is_zarr else 1
        self.side = SIDE // chunk * chunk or SIDE  # whole chunks are written once

    def begin(self, job: dict[str, Any]) -> list[int]:
        """The checksums of the tiles that an earlier run of this job finished."""
        earlier = self.array.attrs.get("pathkern") if self.is_zarr else None
        if self.journal and self.journal.exists():
            earlier = json.loads(self.journal.read_text())
        if earlier and not earlier["finished"]:
            differences = [key for key in ("format", "data", "kernel") if earlier[key] != job[key]]
            if differences or not np.allclose(
                earlier["probe"], job["probe"], rtol=1e-9, atol=1e-12
            ):
                raise ValueError(
                    "out holds an unfinished matrix of other "
                    f"{'data' if 'data' in differences else 'kernel parameters'}. Resume it as it "
                    f"was started, or delete {self.journal or 'it'} to start afresh"
                )
            if earlier["checksums"]:
                return earlier["checksums"]
        self.record({**job, "finished": False, "checksums": []})
        blank = self.is_zarr and np.isnan(self.array.fill_value)
        if not (blank and self.array.nchunks_initialized == 0) and (self.journal or self.is_zarr):
            rows, columns = self.array.shape
            for i in blocks(rows, self.side if self.is_zarr else SIDE**2 // columns):
                for j in blocks(columns, self.side if self.is_zarr else columns):
                    self.array[i, j] = np.nan
                self._release()
        return []

    def write(self, places: list[tuple[slice, slice]], values: Array) -> int:
        checksum = 0
        for place, part in zip(places, (values, values.T), strict=False):
            part = np.ascontiguousarray(part, self.array.dtype)
            checksum = zlib.crc32(part.data, checksum)
            for rows in blocks(len(part), len(part) if self.is_zarr else 256):
                first = place[0].start
                self.array[first + rows.start : first + rows.stop, place[1]] = part[rows]
                self._release()
        return checksum

    def checksum(self, places: list[tuple[slice, slice]]) -> int:
        checksum = 0
        for place in places:
            checksum = zlib.crc32(np.ascontiguousarray(self.array[place]).data, checksum)
            self._release()
        return checksum

    def record(self, state: dict[str, Any]) -> None:
        self.nothing_to_resume = state.get("checksums") == []
        if self.is_zarr:
            self.array.attrs["pathkern"] = state
        elif self.journal:
            draft = self.journal.with_suffix(".draft")
            draft.write_text(json.dumps(state))
            draft.replace(self.journal)

    def finish(self, job: dict[str, Any]) -> None:
        if self.journal:
            self.array.flush()
            self.journal.unlink()
        else:
            self.record({**job, "finished": True})

    def _release(self) -> None:
        """Leave a memory map's pages to the page cache, so that they stop counting as ours."""
        if self.journal and isinstance(self.array.base, mmap.mmap):
            self.array.base.madvise(mmap.MADV_DONTNEED)
