"""Checks on parameters. Each error names the parameter and what it takes."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from pathkern._data.types import Array

_REALS = (int, float, Real)  # the abstract class is slow to ask, so it comes last


def is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def number(name: str, value: Any, least: float | None = None) -> float:
    """A finite number that is positive, or at least `least`."""
    real = isinstance(value, _REALS) and not isinstance(value, bool)
    if not (real and math.isfinite(value) and (value > 0 if least is None else value >= least)):
        wanted = "a positive number" if least is None else f"a number of at least {least:g}"
        raise ValueError(f"{name} must be {wanted}, not {value!r}")
    return float(value)


def whole(name: str, value: Any, least: int = 0, most: float = math.inf) -> int:
    real = isinstance(value, _REALS) and not isinstance(value, bool)
    integral = real and (isinstance(value, (int, Integral)) or float(value).is_integer())
    if not (integral and least <= value <= most):
        wanted = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise ValueError(f"{name} must be a whole number {wanted}, not {value!r}")
    return int(value)


def polynomial_order(value: Any) -> int:
    return whole("order", value, 0, 100_000)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def choice(name: str, value: Any, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return value


def precision(value: Any) -> np.dtype[Any]:
    if value is None or not any(value == known for known in _PRECISIONS):
        raise ValueError(f"dtype must be 'float64' or 'float32', not {value!r}")
    return np.dtype(value)


_PRECISIONS = ("float64", "float32", np.float64, np.float32, float)


def bandwidth(value: Any, channels: int) -> float | Array:
    """`sigma`: one positive number, or one for each channel."""
    if isinstance(value, float | int | str) or np.ndim(value) == 0:
        return number("sigma", value[()] if isinstance(value, np.ndarray) else value)
    if np.shape(value) != (channels,):
        raise ValueError(
            f"sigma must be one number or one for each of the {channels} channels, "
            f"not of shape {np.shape(value)}"
        )
    widths = [number(f"sigma[{channel}]", width) for channel, width in enumerate(value)]
    return widths[0] if channels == 1 else np.array(widths)
