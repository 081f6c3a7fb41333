"""The one scheduler: tiles, threads, symmetry, progress and Ctrl-C."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from numbers import Integral
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pathkern._data.parameters import flag
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Check, Indices
from pathkern._schedule.devices import CPU, Device, device_named
from pathkern._schedule.memory import require_memory

Task = TypeVar("Task")


def never_cancelled() -> None:
    """The check for work on the caller's own thread, which Ctrl-C reaches directly."""


class Job(NamedTuple):
    """How to compute any tile of one matrix."""

    tile: Callable[[Indices, Indices, Check], Array]
    """On the diagonal of a symmetric matrix `rows is columns`; only the upper half is read."""
    side: int
    """A good number of rows, and of columns, for one tile."""
    by_length: bool = False
    """Whether a tile should hold sequences of similar length."""


class Workers(NamedTuple):
    """Runs independent tasks on threads. The tasks release the GIL."""

    threads: int = 1
    progress: bool = False
    device: Device = CPU

    @classmethod
    def of(cls, n_jobs: Any, progress: Any = False, device: Any = "cpu") -> "Workers":
        """`n_jobs` means what it does in scikit-learn."""
        if n_jobs is None:
            n_jobs = _default_threads()
        if not isinstance(n_jobs, (int, Integral)) or isinstance(n_jobs, bool) or n_jobs == 0:
            raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
        threads = int(n_jobs)
        if threads < 0:
            from joblib import cpu_count

            threads = max(1, cpu_count() + 1 + threads)
        place = device_named(device)
        return cls(max(threads, place.least_threads), flag("progress", progress), place)

    @property
    def quiet(self) -> "Workers":
        return Workers(self.threads, False, self.device)

    def run(self, work: Callable[[Task, Check], None], tasks: Sequence[Task]) -> None:
        if len(tasks) == 1 and not self.progress:
            return work(tasks[0], never_cancelled)
        cancelled, lock, queue = threading.Event(), threading.Lock(), iter(range(len(tasks)))

        def check() -> None:
            if cancelled.is_set():
                raise CancelledError

        def take() -> int | None:
            with lock:  # an iterator is not thread-safe where Python has no GIL
                return next(queue, None)

        def drain() -> None:
            while (index := take()) is not None:
                check()
                work(tasks[index], check)
                with lock:
                    advance()

        threads = min(self.threads, len(tasks))
        with progress_bar(len(tasks), self.progress) as advance:
            if threads <= 1:
                return drain()
            with ThreadPoolExecutor(threads) as pool:
                try:
                    futures = [pool.submit(drain) for _ in range(threads)]
                    for future in wait(futures, return_when=FIRST_EXCEPTION).done:
                        future.result()
                finally:
                    cancelled.set()


def _default_threads() -> int:
    """One, unless a joblib context gives a number for this machine.

    The number of a cluster's back end, such as Dask's, counts the cores of the whole cluster.
    """
    parallel = sys.modules.get("joblib.parallel")
    if parallel is None:
        return 1
    backend, n_jobs = parallel.get_active_backend()
    if n_jobs is None or n_jobs == 1:
        return 1
    local = (parallel.BACKENDS.get(name) for name in ("threading", "loky", "multiprocessing"))
    is_local = isinstance(backend, tuple(filter(None, local)))
    return backend.effective_n_jobs(n_jobs) if is_local else 1


@contextmanager
def progress_bar(total: int, shown: bool) -> Iterator[Callable[[], object]]:
    """Yields a function that marks one more task as done."""
    if not shown:
        yield lambda: None
        return
    from tqdm.auto import tqdm

    with tqdm(total=total, unit="tile") as bar:
        yield bar.update


def blocks(count: int, size: int) -> list[slice]:
    size = max(1, size)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def tile_grid(rows: int, columns: int | None, side: int) -> list[tuple[slice, slice]]:
    """The tiles of a matrix or, without `columns`, of a symmetric matrix's upper half."""
    if columns is None:
        strips = blocks(rows, side)
        return [(strip, other) for i, strip in enumerate(strips) for other in strips[i:]]
    # A thin matrix gets longer tiles of the same area.
    height, width = side * max(1, side // columns), side * max(1, side // rows)
    return [(strip, other) for strip in blocks(rows, height) for other in blocks(columns, width)]


def longest_first(sequences: Sequences) -> Indices:
    return np.argsort(-sequences.lengths, kind="stable")


def mirrored(values: Array) -> Array:
    """The symmetric matrix with this upper half."""
    indices = np.arange(len(values))
    return np.where(indices[:, None] > indices, values.T, values)


def require_room(a: Sequences, b: Sequences | None, dtype: Any) -> tuple[int, int]:
    """The shape of the matrix, if it fits in memory."""
    shape = len(a), len(b or a)
    require_memory(
        shape[0] * shape[1] * np.dtype(dtype).itemsize,
        f"A {shape[0]:,} by {shape[1]:,} matrix",
        "Write it to disk with a kernel's `out=`, or avoid it with KernelFeatures",
    )
    return shape


def fill_matrix(
    make_job: Callable[[], Job], a: Sequences, b: Sequences | None, workers: Workers, dtype: Any
) -> Array:
    """The matrix of `a` against `b`, or against itself at half the cost."""
    out = np.empty(require_room(a, b, dtype), dtype)
    job = make_job()
    shuffled = job.by_length and (a.ragged or (b or a).ragged)
    row_order = longest_first(a) if shuffled else np.arange(len(a))
    column_order = longest_first(b or a) if shuffled else np.arange(len(b or a))

    def work(tile: tuple[slice, slice], check: Check) -> None:
        rows = row_order[tile[0]]
        columns = rows if b is None and tile[0] == tile[1] else column_order[tile[1]]
        values = job.tile(rows, columns, check)
        if rows is columns:
            values = mirrored(values)
        out[np.ix_(rows, columns) if shuffled else tile] = values
        if b is None and rows is not columns:
            out[np.ix_(columns, rows) if shuffled else tile[::-1]] = values.T

    workers.run(work, tile_grid(len(a), None if b is None else len(b), job.side))
    return out
