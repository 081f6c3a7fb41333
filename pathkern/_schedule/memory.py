"""Refuses at once what could not fit in memory."""

import os
import resource
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath

_MEMBERSHIPS = Path("/proc/self/cgroup")
_HIERARCHIES = Path("/sys/fs/cgroup")
_SMALL = 1 << 26  # bytes that are not worth the system calls of a check
_USABLE = 0.9  # the rest is left for BLAS's buffers, threads' stacks and small arrays


def total_memory() -> int:
    """The most that this process may hold: the least of its machine's, cgroups' and own limits."""
    return min([_resident_limit(), *_process_limits().values()])


def spare_memory() -> int:
    """The bytes that this process may still take, beyond what it holds now."""
    import psutil

    used = psutil.Process().memory_info()
    # Pages of mapped files are resident too, but the system takes them back when it must.
    spare = total_memory() - (used.rss - getattr(used, "shared", 0))
    counted = {resource.RLIMIT_AS: used.vms, resource.RLIMIT_DATA: getattr(used, "data", 0)}
    return max(0, min([spare, *(limit - counted[of] for of, limit in _process_limits().items())]))


def fits_in_memory(size: float) -> bool:
    """Whether `size` more bytes can be allocated."""
    return size <= _SMALL or size <= _USABLE * spare_memory()


def require_memory(size: float, what: str, way_out: str) -> None:
    """`size` is the peak of what is about to be allocated, not counting what is held already."""
    if not fits_in_memory(size):
        raise MemoryError(
            f"{what} needs {size / 1e9:,.1f} GB, and this process has "
            f"{_USABLE * spare_memory() / 1e9:,.1f} GB to spare, of the "
            f"{total_memory() / 1e9:,.1f} GB that it may use. {way_out}"
        )


def _process_limits() -> dict[int, int]:
    """Those that `ulimit -v` and `ulimit -d` have set."""
    limits = {of: resource.getrlimit(of)[0] for of in (resource.RLIMIT_AS, resource.RLIMIT_DATA)}
    return {of: limit for of, limit in limits.items() if limit != resource.RLIM_INFINITY}


@cache
def _resident_limit() -> int:
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *_cgroup_limits()])


def _cgroup_limits() -> Iterator[int]:
    """The limits of this process's cgroup and of every one above it, in either version.

    psutil has no cgroups, and Dask reads only the root's, which misses a Slurm job's or systemd's.
    """
    for line in _text_of(_MEMBERSHIPS).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers:
            root, file = _HIERARCHIES, "memory.max"
        elif "memory" in controllers.split(","):
            root, file = _HIERARCHIES / "memory", "memory.limit_in_bytes"
        else:
            continue
        group = PurePosixPath(name.lstrip("/"))
        limits = (_text_of(root / level / file) for level in (group, *group.parents))
        yield from (int(limit) for limit in limits if limit.isdigit())


def _text_of(path: Path) -> str:
    """Empty for what a container hides, or for what this system lacks."""
    try:
        return path.read_text().strip()
    except OSError:
        return ""
