"""Matrices in the caller's storage, one large tile at a time, resumable on disk.

Until a tile is finished its entries are NaN. A journal, in a Zarr array's attributes or in a file
beside a memory map, names the job and holds a checksum of each finished tile. A lock keeps out a
second writer.
"""

import json
import mmap
import os
import shutil
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._schedule import files
from pathkern._schedule.journal import JobIdentity, MatrixKernel
from pathkern._schedule.tiles import Workers, blocks, progress_bar, tile_grid

SIDE = 2048  # a tile of 32 MB. Journals count tiles, so this is part of their format.

_Places = list[tuple[slice, slice]]
"""Where a tile lies and, in a symmetric matrix, where its transpose does."""


def fill_stored(
    kernel: MatrixKernel,
    a: Sequences,
    b: Sequences | None,
    out: Any,
    workers: Workers,
    owner: Any = None,
) -> Any:
    """Fills `out` with the matrix of a against b, or against itself, and returns it as an array.

    `owner` is the scikit-learn object that `kernel` came from. Format 1 named a job by that.
    """
    shape = len(a), len(b or a)
    job = JobIdentity(kernel, a, b, workers.quiet, owner)

    def fill(store: _Store) -> None:
        checksums = store.begin(job)
        tiles = tile_grid(len(a), None if b is None else len(b), store.side)
        with progress_bar(len(tiles), workers.progress) as advance:
            for index, (i, j) in enumerate(tiles):
                places = [(i, j), (j, i)] if b is None and i != j else [(i, j)]
                if index >= len(checksums) or store.checksum(places) != checksums[index]:
                    columns = None if b is None and i == j else (b or a).take(j)
                    values = kernel.matrix(a.take(i), columns, workers.quiet)
                    checksums[index : index + 1] = [store.write(places, values)]
                    store.record({**job.entry, "finished": False, "checksums": checksums})
                advance()
        store.finish(job)

    if isinstance(out, str | os.PathLike):
        path = files.local_path(out, "out", ". To write there, pass a Zarr array opened on it")
        return _fill_path(path, shape, kernel.dtype, fill)
    store = _store_for(out, shape)
    with store.lock():
        fill(store)
    return out


def _fill_path(
    path: Path, shape: tuple[int, int], dtype: np.dtype[Any], fill: Callable[["_Store"], None]
) -> Any:
    """The matrix grows under another name, and gets the real one when it is whole."""
    if path.suffix not in (".npy", ".zarr"):
        raise ValueError(f"out must end in .npy or .zarr, not {str(path)!r}")
    is_zarr, is_stream = path.suffix == ".zarr", files.is_stream(path)
    target = path if is_stream else path.resolve()
    if not is_zarr:
        files.require_folder_of(target)
    partial = files.with_ending(path, ".partial")
    if not partial.exists():  # behind a link, it belongs on the disk that the link leads to
        partial = files.with_ending(target, ".partial")
    with files.sole_writer(partial):
        _require_replaceable(target, is_zarr)
        store: _Store | None = None
        try:
            array = (_open_zarr if is_zarr else _open_npy)(partial, shape, dtype)
            if array.shape != shape:
                raise ValueError(
                    f"{partial} is an unfinished matrix of other data: delete it to start afresh"
                )
            fill(store := _store_for(array, shape))
        except BaseException:
            if store is not None and store.is_empty:
                _remove(partial)
            raise
        if is_stream:
            with partial.open("rb") as source, target.open("wb") as stream:
                shutil.copyfileobj(source, stream)
            _remove(partial)
            return array
        if is_zarr:
            _remove(target)
        shutil.move(partial, target)
        return _zarr().open_array(target, mode="r") if is_zarr else np.load(target, mmap_mode="r")


def _require_replaceable(path: Path, is_zarr: bool) -> None:
    if not is_zarr and path.is_dir():
        raise IsADirectoryError(f"Cannot write {path}: it is a folder")
    if is_zarr and path.exists():
        earlier = _zarr_array_at(path)
        is_empty = path.is_dir() and not any(path.iterdir())
        if not is_empty and (earlier is None or "pathkern" not in earlier.attrs):
            raise FileExistsError(f"{path} exists, and is not a matrix that pathkern wrote")


def _open_npy(partial: Path, shape: tuple[int, int], dtype: np.dtype[Any]) -> Any:
    if partial.exists() and _journal_of(partial).exists():
        return np.lib.format.open_memmap(partial, "r+")
    _remove(partial)
    try:
        return np.lib.format.open_memmap(partial, "w+", dtype, shape)
    except BaseException:
        _remove(partial)
        raise


def _open_zarr(partial: Path, shape: tuple[int, int], dtype: np.dtype[Any]) -> Any:
    earlier = _zarr_array_at(partial)
    if earlier is not None and "pathkern" in earlier.attrs:
        return earlier
    _remove(partial)  # what a start that failed has left
    files.require_disk(partial, shape[0] * shape[1] * dtype.itemsize)
    layout = {"shape": shape, "chunks": (SIDE, SIDE), "dtype": dtype, "fill_value": np.nan}
    try:
        return _zarr().create_array(partial, compressors=None, **layout)
    except BaseException:
        _remove(partial)
        raise


def _zarr_array_at(path: Path) -> Any:
    try:
        return _zarr().open_array(path, mode="r+") if path.is_dir() else None
    except (FileNotFoundError, ValueError):  # no metadata, a group's, or metadata cut short
        return None


def _zarr() -> Any:
    try:
        import zarr
    except ImportError:
        raise ImportError("Writing .zarr needs zarr: install the 'distributed' extra") from None
    return zarr


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
    _journal_of(path).unlink(missing_ok=True)


def _journal_of(file: Path) -> Path:
    return files.with_ending(file, ".unfinished")


def _store_for(array: Any, shape: tuple[int, int]) -> "_Store":
    if tuple(getattr(array, "shape", ())) != shape or np.dtype(array.dtype).kind != "f":
        raise ValueError(
            f"out must be an array of floats of shape {shape}, not "
            f"{getattr(array, 'dtype', type(array).__name__)} of {getattr(array, 'shape', ())}"
        )
    if hasattr(array, "attrs") and hasattr(array, "store_path"):
        return _ZarrStore(array)
    on_disk = isinstance(array, np.memmap) and array.filename and array.mode != "c"
    return _MappedStore(array) if on_disk else _Store(array)


class _Store:
    """An array that is filled by tiles. This one is in memory, and so has no journal."""

    def __init__(self, array: Any) -> None:
        self.array, self.side = array, SIDE
        self.is_empty = False
        """Whether this job has begun it, and finished no tile."""

    def lock(self) -> AbstractContextManager[None]:
        return nullcontext()

    def begin(self, job: JobIdentity) -> list[int]:
        """The checksums of the tiles that an earlier run of this job finished."""
        earlier = self._read_journal()
        if earlier and not earlier["finished"]:
            if difference := job.difference(earlier):
                raise ValueError(
                    f"out holds an unfinished matrix of {difference}. Resume it as it was "
                    f"started, or delete {self._journal_name} to start afresh"
                )
            if earlier["checksums"]:
                self.record(earlier)
                return earlier["checksums"]
        self.record({**job.entry, "finished": False, "checksums": []})
        self._blank()
        return []

    def write(self, places: _Places, values: Array) -> int:
        """Stores a tile, and returns its checksum."""
        checksum = 0
        for place, part in zip(places, (values, values.T), strict=False):
            part = np.ascontiguousarray(part, self.array.dtype)
            checksum = zlib.crc32(part.data, checksum)
            self._put(place, part)
        return checksum

    def checksum(self, places: _Places) -> int | None:
        checksum = 0
        for place in places:
            checksum = zlib.crc32(np.ascontiguousarray(self.array[place]).data, checksum)
        return checksum

    def record(self, state: dict[str, Any]) -> None:
        self.is_empty = state.get("checksums") == []
        self._write_journal(state)

    def finish(self, job: JobIdentity) -> None:
        self.record({**job.entry, "finished": True})

    @property
    def _journal_name(self) -> str:
        return "it"

    def _read_journal(self) -> Any:
        return None

    def _write_journal(self, state: dict[str, Any]) -> None:
        pass

    def _blank(self) -> None:
        """Fills the array with NaN, if anyone could see it unfinished."""

    def _put(self, place: tuple[slice, slice], part: Array) -> None:
        self.array[place] = part


class _MappedStore(_Store):
    def __init__(self, array: Any) -> None:
        super().__init__(array)
        self._file = Path(array.filename)
        self._journal = _journal_of(self._file)

    def lock(self) -> AbstractContextManager[None]:
        return files.sole_writer(self._file)

    def checksum(self, places: _Places) -> int | None:
        checksum = super().checksum(places)
        self._release()
        return checksum

    def finish(self, job: JobIdentity) -> None:
        self.array.flush()
        self._journal.unlink()

    @property
    def _journal_name(self) -> str:
        return str(self._journal)

    def _read_journal(self) -> Any:
        try:
            return json.loads(self._journal.read_text())
        except (FileNotFoundError, ValueError):  # a crash can empty it; then no tile is trusted
            return None

    def _write_journal(self, state: dict[str, Any]) -> None:
        draft = self._journal.with_suffix(".draft")
        try:
            draft.write_text(json.dumps(state))
            draft.replace(self._journal)
        finally:
            draft.unlink(missing_ok=True)

    def _blank(self) -> None:
        files.reserve(self._file)
        rows, columns = self.array.shape
        for strip in blocks(rows, SIDE**2 // columns):
            self.array[strip] = np.nan
            self._release()

    def _put(self, place: tuple[slice, slice], part: Array) -> None:
        for rows in blocks(len(part), 256):
            self.array[place][rows] = part[rows]
            self._release()

    def _release(self) -> None:
        """Leaves the map's pages to the page cache, so that they stop counting as ours."""
        if isinstance(self.array.base, mmap.mmap):
            self.array.base.madvise(mmap.MADV_DONTNEED)


class _ZarrStore(_Store):
    """A store that is not a folder has no lock. There, a writer stops once another has begun."""

    def __init__(self, array: Any) -> None:
        super().__init__(array)
        chunk = max(array.chunks)
        self.side = SIDE // chunk * chunk or SIDE  # whole chunks are written once
        self._writer: str | None = None

    def lock(self) -> AbstractContextManager[None]:
        if isinstance(self.array.store, _zarr().storage.LocalStore):
            return files.sole_writer(Path(self.array.store.root, self.array.path))
        return nullcontext()

    def checksum(self, places: _Places) -> int | None:
        try:
            return super().checksum(places)
        except (ValueError, RuntimeError):  # a chunk that a full disk has cut short
            return None

    def _read_journal(self) -> Any:
        # An open array remembers its attributes, so only a new one sees what others have written.
        array = self.array
        options = {"path": array.path, "zarr_format": array.metadata.zarr_format}
        return _zarr().open_array(array.store, mode="r+", **options).attrs.get("pathkern")

    def _write_journal(self, state: dict[str, Any]) -> None:
        self._require_sole_writer()
        self._writer = self._writer or uuid4().hex
        self.array.attrs["pathkern"] = {**state, "writer": self._writer}

    def _require_sole_writer(self) -> None:
        if self._writer and (self._read_journal() or {}).get("writer") != self._writer:
            raise BlockingIOError("Another job has begun to write out: this one has stopped")

    def _blank(self) -> None:
        fill = self.array.fill_value
        if fill is None or not np.isnan(fill) or self.array.nchunks_initialized:
            rows, columns = self.array.shape
            for i in blocks(rows, self.side):
                for j in blocks(columns, self.side):
                    self.array[i, j] = np.nan

    def _put(self, place: tuple[slice, slice], part: Array) -> None:
        self._require_sole_writer()
        super()._put(place, part)
