"""Refuses at once what could not fit in memory."""

import os
from functools import cache
from pathlib import Path

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@cache
def total_memory() -> int:
    """Bytes of memory in this machine, or in its container if that is less."""
    limits = [Path(name).read_text().strip() for name in _CONTAINER_LIMITS if Path(name).exists()]
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([physical, *(int(limit) for limit in limits if limit.isdigit())])


def require_memory(size: float, what: str, way_out: str) -> None:
    if size > 1 << 26 and size > 0.9 * total_memory():
        raise MemoryError(
            f"{what} needs {size / 1e9:,.1f} GB, and this machine has "
            f"{total_memory() / 1e9:,.1f} GB. {way_out}"
        )
