"""Chooses the build of the compiled core that suits this processor."""

import os
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathkern._core.interface import Core


@cache
def _load(name: str, itemsize: int) -> Any:
    return import_module(f"pathkern._core.{name}_float{8 * itemsize}")


_REGISTER_BYTES = {"baseline": 16, "avx2": 32, "avx512": 64}
_BUILT = [name for name in _REGISTER_BYTES if find_spec(f"pathkern._core.{name}_float64")]
if not _BUILT:
    raise ImportError("pathkern's core is not compiled: run `pip install .` in its source folder")
# The narrowest build is the one that is safe to load before the processor has been asked.
AVAILABLE = [name for name in _BUILT if _REGISTER_BYTES[name] <= _load(_BUILT[0], 8).register_bytes]

active = os.environ.get("PATHKERN_BACKEND") or AVAILABLE[-1]
if active not in AVAILABLE:
    raise ValueError(f"PATHKERN_BACKEND is {active!r}, but only {AVAILABLE} can run here")


def get_backend() -> str:
    """The instruction set in use: "baseline", "avx2" or "avx512"."""
    return active


def core(itemsize: int = 8) -> "Core":
    """The compiled core for floats of this many bytes."""
    return _load(active, itemsize)
