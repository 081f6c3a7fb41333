"""What a fitted object remembers of its input's form, to check new input against."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from pathkern._data.columns import numbered_as
from pathkern._data.errors import Message, Parameter, ParameterError
from pathkern._data.immutable import immutable
from pathkern._data.named import Names
from pathkern._data.sequences import Sequences

FITTED_DATA = "the fitted data"


@immutable
class Layout:
    channels: int
    symbols: bool
    channel_names: tuple[str, ...] = ()
    step_names: tuple[str, ...] = ()
    """The columns of a table with one sequence a row."""
    open_ended: bool = False
    """Whether those columns are steps in time, of which another table may have more or fewer."""

    @classmethod
    def of(cls, data: Sequences) -> "Layout":
        steps, channels = data.names
        open_ended = bool(steps) and (data.ragged or numbered_as(steps) == "steps")
        return cls(data.channels, data.alphabet is not None, channels, steps, open_ended)

    @property
    def contents(self) -> str:
        if self.symbols:
            return "symbols"
        return f"numbers in {self.channels} channel{'s' * (self.channels > 1)}"

    def has_names(self, names: Sequence[str]) -> bool:
        return bool(names) and set(names) == set(self.step_names or self.channel_names)

    def conformed(self, data: Sequences, name: str, source: str = FITTED_DATA) -> Sequences:
        """`data` in this layout, or an error that says how it differs from `source`.

        Where both sides have names, columns are matched by name, and otherwise by position.
        """
        steps, channels = data.names
        if channels and self.channel_names and channels != self.channel_names:
            order = matching_order(self.channel_names, channels, Parameter(name), source)
            # A vector made of several steps holds all the channels of one step after another.
            values = data.values.reshape(-1, len(order)).take(order, axis=1)
            data = data.with_values(values.reshape(data.values.shape))
            data = data.with_names(Names(channels=self.channel_names))
        elif steps and self.step_names and steps != self.step_names:
            data = self._with_steps_in_order(data, name, source)
        if data.channels != self.channels or (data.alphabet is not None) != self.symbols:
            raise ParameterError(
                Parameter(name), f" holds {data.contents}, but {source} holds {self.contents}"
            )
        return data

    def _with_steps_in_order(self, data: Sequences, name: str, source: str) -> Sequences:
        wanted, given = self.step_names, data.names.steps
        if self.open_ended and numbered_as(given):
            known = {_folded(step) for step in wanted}
            further = given[len(wanted) :]
            is_longer = numbered_as(further * 2) and known.isdisjoint(map(_folded, further))
            wanted = wanted + further if is_longer else wanted[: len(given)]
        order = matching_order(wanted, given, Parameter(name), source)
        if order == sorted(order):
            return data
        table = np.full((len(data), len(given)), np.nan)
        table[np.arange(len(given)) < data.lengths[:, None]] = data.values[:, 0]
        moved = Sequences.from_array(table.take(order, axis=1)[:, :, None])
        if data.lengths.min() < len(given):
            moved = moved.without_padding()
            if np.isnan(moved.values).any() and not np.isnan(data.values).any():
                raise ParameterError(
                    Parameter(name), f" has gaps, once its columns are in the order of {source}"
                )
        return Sequences(moved.values, moved.starts, data.alphabet, names=Names(steps=wanted))


def matching_order(
    wanted: Sequence[str], given: Sequence[str], place: Message, source: str
) -> list[int]:
    """Where each wanted name is among those given. Case matters only if it tells names apart."""
    for spelling in (str, _folded):
        ours, theirs = list(map(spelling, wanted)), list(map(spelling, given))
        if ours == theirs:
            return list(range(len(given)))
        positions = {name: i for i, name in enumerate(theirs)}
        if len(ours) == len(theirs) == len(positions) and positions.keys() == set(ours):
            return [positions[name] for name in ours]
    ours_once, theirs_once = set(ours), set(theirs)
    problems = {
        "missing": [name for name in wanted if _folded(name) not in theirs_once],
        "unknown": [name for name in given if _folded(name) not in ours_once],
        "repeated": [name for name, count in Counter(given).items() if count > 1],
    }
    listed = [
        f"{kind}: {', '.join(map(repr, names[:8]))}{', ...' * (len(names) > 8)}"
        for kind, names in problems.items()
        if names
    ]
    details = "; ".join(listed) or "some names are repeated"
    raise ParameterError(place, f" does not have the columns of {source} ({details})")


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())
