"""What every reader returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices
from pathkern.datasets._options import Reading

Place: TypeAlias = Callable[[int], str]
"""Says where item i is in its source, for messages."""


@dataclass(frozen=True, eq=False, repr=False)
class Collection:
    """Sequences, with what their source says about each. Whatever it lacks is None.

    Attributes
    ----------
    X : ndarray or list
        Floats of shape (n, length) or (n, length, channels); a list of arrays if the lengths
        differ; or a list of strings for symbols. Padding is removed, and gaps are NaN. The arrays
        carry their column names to kernels and estimators.
    y : ndarray or None
        Class labels as text, or regression targets as floats.
    ids, groups : ndarray or None
        Each sequence's own name, and the subject or recording that it belongs to, as text.
    channel_names : list of str or None
    roles : dict
        The columns that are not values, such as {"labels": ["activity"], "times": ["day"]}.
    reading : object
        How the source was read. A model file keeps it.
    """

    X: Array | list[Array] | list[str]
    y: Array | None = None
    ids: Array | None = None
    groups: Array | None = None
    channel_names: list[str] | None = None
    roles: dict[str, list[str]] = field(default_factory=dict)
    reading: Reading = field(default_factory=Reading)

    def __len__(self) -> int:
        return len(self.X)

    def __repr__(self) -> str:
        return f"<Collection: {self}>"

    def __str__(self) -> str:
        first = self.X[0]
        lengths = [len(first)] if isinstance(self.X, np.ndarray) else list(map(len, self.X))
        span = " to ".join(f"{n:,}" for n in sorted({min(lengths), max(lengths)}))
        unit = "symbol" if isinstance(first, str) else "step"
        parts = [f"{counted(len(self), 'sequence')} of {span} {unit}{'s' * (span != '1')}"]
        if self.channel_names:
            parts.append(f"channels: {_some(self.channel_names)}")
        elif steps := self.reading.step_names:
            parts.append(f"steps: {_some(steps, 4)}")
        elif np.ndim(first) == 2:
            parts.append(counted(np.shape(first)[1], "channel"))
        parts += [f"{role}: {_some(names)}" for role, names in self.roles.items()]
        if self.y is None:
            parts.append("no labels")
        elif self.y.dtype.kind == "U":
            parts.append(counted(len(set(self.y.tolist())), "class"))
        return "; ".join(parts)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("es" if noun.endswith("s") else "s") * (count != 1)


def _some(names: list[str], most: int = 16) -> str:
    return ", ".join(names if len(names) <= most else [*names[: most - 2], "...", names[-1]])


@dataclass
class Contents:
    """What a format's reader finds, before it is matched to a training file and handed out."""

    sequences: Sequences | list[str]
    y: Array | None = None
    ids: list[str] | None = None
    groups: Array | None = None
    roles: dict[str, list[str]] = field(default_factory=dict)
    reading: Reading = field(default_factory=Reading)
    place: Place = lambda i: f"sequence {i}"


def join_channels(values: Array, lengths: Indices, counts: Indices, place: Place) -> Sequences:
    """Sequences from channels laid end to end, of which sequence i has the next counts[i]."""
    for i in np.flatnonzero(counts != counts[0])[:1]:
        raise ValueError(f"{place(i)}: {counts[i]} channels, but {place(0)} has {counts[0]}")
    sizes = lengths.reshape(len(counts), -1)
    for i in np.flatnonzero(np.ptp(sizes, axis=1))[:1]:
        raise ValueError(
            f"{place(i)}: the channels have from {sizes[i].min()} to {sizes[i].max()} steps; "
            "they must be equally long, with '?' for a missing value"
        )
    count, steps = counts[0], sizes[:, 0]
    if count == 1:
        return Sequences.from_lengths(values[:, None], steps)
    blocks = np.split(values, np.cumsum(steps * count)[:-1])
    joined = np.concatenate([block.reshape(count, -1).T for block in blocks])
    return Sequences.from_lengths(np.ascontiguousarray(joined), steps)
