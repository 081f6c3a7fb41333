"""Axes, labels and targets, as all the pictures need them."""

import re
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np

from pathkern._data.types import Array, Indices

MOST_TICKS = 40
_MOST_NUMBERED_CLASSES = 20  # with more distinct numbers, no legend could tell them apart


def one_axes(ax: Any, **figure: Any) -> Any:
    return plt.subplots(layout="constrained", **figure)[1] if ax is None else ax


def panels(ax: Any, rows: int, columns: int, size: tuple[float, float], **sharing: Any) -> Array:
    """A grid of axes: those given, or new ones of this size each."""
    if ax is None:
        figsize = (1 + size[0] * columns, 0.9 + size[1] * rows)
        options = {"figsize": figsize, "layout": "constrained", "squeeze": False, **sharing}
        return np.asarray(plt.subplots(rows, columns, **options)[1])
    if np.size(ax) != rows * columns:
        raise ValueError(f"This picture needs {rows * columns} axes, but ax has {np.size(ax)}")
    return np.reshape(ax, (rows, columns))


def literal(text: object) -> str:
    """So that matplotlib does not read a label as mathematics."""
    return str(text).replace("$", r"\$")


def channel_index(channel: int | str, count: int, names: tuple[str, ...]) -> int:
    if isinstance(channel, str) and channel in names:
        return names.index(channel)
    if not isinstance(channel, int | np.integer) or not 0 <= channel < count:
        named = f", or one of {list(names)}" * bool(names)
        raise ValueError(f"channel must be from 0 to {count - 1}{named}, not {channel!r}")
    return int(channel)


def channel_label(channel: int, count: int, names: tuple[str, ...]) -> str:
    return literal(names[channel]) if names else f"channel {channel}" if count > 1 else "value"


class Target(NamedTuple):
    """Labels as classes in their natural order or, without `classes`, as a continuous quantity."""

    values: Array | Indices
    """For each sequence, its quantity or the index of its class."""
    classes: list[str] | None
    name: str

    @classmethod
    def of(cls, y: Any, count: int, owner: str) -> "Target":
        labels, name = np.asarray(y), literal(getattr(y, "name", None) or "y")
        if labels.shape != (count,):
            raise ValueError(f"y has shape {labels.shape}, but {owner} has {count} rows")
        texts, codes = np.unique(labels.astype(str), return_inverse=True)
        numbers = _as_numbers(texts)
        if numbers is not None:
            is_whole = (numbers % 1 == 0)[np.isfinite(numbers)].all()
            is_many = len(texts) > _MOST_NUMBERED_CLASSES and labels.dtype.kind in "fiu"
            if is_many or (not is_whole and 2 * len(texts) > count):
                return cls(numbers[codes], None, name)
            texts = np.array([re.sub(r"\.0$", "", text) for text in texts])
        keys = list(
            map(_natural_key, texts) if numbers is None else np.nan_to_num(numbers, nan=np.inf)
        )
        order = sorted(range(len(texts)), key=keys.__getitem__)
        return cls(np.argsort(order)[codes], [literal(texts[i]) for i in order], name)


def _as_numbers(texts: Array) -> Array | None:
    try:
        return texts.astype(float)
    except ValueError:
        return None


def _natural_key(text: str) -> list[Any]:
    """So that "class 2" comes before "class 10"."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", text))]
