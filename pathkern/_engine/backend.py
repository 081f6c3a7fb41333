"""Chooses the build of the compiled core that suits this processor."""

import os
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathkern._core.interface import Core


@cache
def _load(name: str, itemsize: int) -> Any:
    return import_module(f"pathkern._core.{name}_float{8 * itemsize}")


_REGISTER_BYTES = {"baseline": 16, "avx2": 32, "avx512": 64}
AVAILABLE = [
    name for name, size in _REGISTER_BYTES.items() if size <= _load("baseline", 8).register_bytes
]

active = os.environ.get("PATHKERN_BACKEND") or AVAILABLE[-1]
if active not in AVAILABLE:
    raise ValueError(f"PATHKERN_BACKEND is {active!r}, but this processor runs only {AVAILABLE}")


def get_backend() -> str:
    """The instruction set in use: "baseline", "avx2" or "avx512"."""
    return active


def core(itemsize: int = 8) -> "Core":
    """The compiled core for floats of this many bytes."""
    return _load(active, itemsize)
