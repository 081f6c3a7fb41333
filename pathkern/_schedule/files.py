"""Writing files that a second writer, a full disk or a crash cannot leave corrupt."""

import errno
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

# A scheme, as in "s3://" or "simplecache::". `Path` shortens "//" to "/", so one slash counts too.
_URL = re.compile(r"[A-Za-z][\w+.-]+:[:/]")


def local_path(name: str | os.PathLike[str], role: str, way_out: str = "") -> Path:
    """The path with "~" expanded. A URL is refused, rather than taken for a folder's name."""
    if _URL.match(os.fspath(name)):
        raise ValueError(f"{role} must be a local path, not the URL {os.fspath(name)!r}{way_out}")
    return Path(name).expanduser()


def require_folder_of(path: Path) -> None:
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {path.parent}")


def is_stream(path: Path) -> bool:
    """Whether it is a pipe or a device, which must be written to and never replaced."""
    return path.exists() and not (path.is_file() or path.is_dir())


def with_ending(path: Path, ending: str) -> Path:
    return path.with_name(path.name + ending)


@contextmanager
def written_whole(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has ended without an error.

    A symbolic link, a pipe or a device is written through. An existing file keeps its permissions.
    """
    if is_stream(path):
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    require_folder_of(path)
    draft = path.with_name(f".pathkern-{uuid4().hex}")  # one for each writer
    try:
        with draft.open("xb") as file:
            if path.is_file():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Refuses every other writer of `path` until the block ends, or until this process does."""
    from filelock import FileLock, Timeout

    lock_file = with_ending(path.resolve(), ".lock")
    lock = FileLock(lock_file)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise BlockingIOError(
            f"Another job is writing {path}: wait for it to end, or choose another name"
        ) from None
    try:
        yield
    finally:
        # This is safe while the lock is held, since filelock gives up a lock on a deleted file.
        lock_file.unlink(missing_ok=True)
        lock.release()


def require_disk(path: Path, size: int) -> None:
    """Refuses at once `size` more bytes that the file system of `path` has no room for."""
    usage = shutil.disk_usage(path.parent)
    if usage.total and size > usage.free:  # some network file systems report only zeros
        raise OSError(
            errno.ENOSPC, f"{path} needs {in_units(size)}, and its disk has {in_units(usage.free)}"
        )


def reserve(path: Path) -> None:
    """Allocates a sparse file, since a full disk kills a process that writes to a memory map."""
    status = path.stat()
    if hasattr(os, "posix_fallocate"):
        try:
            with path.open("r+b") as file:
                return os.posix_fallocate(file.fileno(), 0, status.st_size)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                message = f"{path} needs {in_units(status.st_size)}: {error.strerror}"
                raise OSError(error.errno, message) from None
    require_disk(path, status.st_size - 512 * status.st_blocks)  # the most that can be done here


def in_units(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e8 else f"{size / 1e6:.2g} MB"
