"""The shapes in which every reader returns its sequences."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Sequences: TypeAlias = Floats | list[Floats] | list[str]
Labels: TypeAlias = NDArray[Any] | None
Place: TypeAlias = Callable[[int], str]
"""Says where item i is in its file, for messages."""


class Dataset(NamedTuple):
    X: Sequences
    y: Labels
    columns: Sequence[str] = ()
    """The names of the steps or channels, where a header gives them."""


def collect(sequences: Floats | list[Floats], place: Place) -> Floats | list[Floats]:
    """Remove padding, and give one array if the lengths then agree, else a list."""
    if isinstance(sequences, np.ndarray) and not np.isnan(sequences[:, -1]).any():
        return np.ascontiguousarray(sequences[..., 0] if sequences.shape[2:] == (1,) else sequences)
    trimmed = []
    for i, steps in enumerate(sequences):
        if not len(steps) or np.isnan(steps.flat[-1]):
            observed = np.nonzero(~np.isnan(steps))[0]
            if not observed.size:
                raise ValueError(f"{place(i)}: the sequence has no values")
            steps = steps[: observed[-1] + 1]
        trimmed.append(np.ascontiguousarray(steps[:, 0] if steps.shape[1:] == (1,) else steps))
    return np.array(trimmed) if len({len(steps) for steps in trimmed}) == 1 else trimmed


def join_channels(
    channels: Floats | list[Floats], counts: list[int], place: Place
) -> Floats | list[Floats]:
    """Make sequences from their channels, of which sequence i has the next counts[i]."""
    count = counts[0]
    for i, other in enumerate(counts):
        if other != count:
            raise ValueError(f"{place(i)}: {other} channels, but {place(0)} has {count}")
    if isinstance(channels, np.ndarray):
        return collect(channels.reshape(len(counts), count, -1).transpose(0, 2, 1), place)
    sequences = []
    for i in range(len(counts)):
        group = channels[i * count : (i + 1) * count]
        if len(lengths := {len(channel) for channel in group}) > 1:
            raise ValueError(
                f"{place(i)}: the channels have from {min(lengths)} to {max(lengths)} steps; "
                "they must be equally long, with '?' for a missing value"
            )
        sequences.append(np.array(group).T)
    return collect(sequences, place)
