"""The input that a kernel takes, and the checks on new input once it is fitted."""

from collections.abc import Hashable
from numbers import Number
from typing import Any, Literal

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.inputs import as_sequence, as_sequences, as_symbols, as_vectors
from pathkern._data.layout import Layout
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._sweep.backend import core

Members = Literal["sequences", "vectors", "symbols"]
"""What a kernel compares."""


def pack(members: Members, X: Any, name: str, like: Layout | None = None) -> Sequences:
    if members == "sequences":
        return as_sequences(X, name, like=like)
    return (as_vectors if members == "vectors" else as_symbols)(X, name, like)


def pack_one(members: Members, item: Any, name: str) -> Sequences:
    """One member, as a collection of one."""
    if members == "sequences":
        return as_sequence(item, name)
    bare = isinstance(item, Number) if members == "symbols" else np.ndim(item) == 0
    return pack(members, [[item] if bare and not isinstance(item, str) else item], name)


def clean_pair(s: Any, t: Any) -> tuple[Sequences, Sequences] | None:
    """Two plain arrays of finite float64 steps, which need no other check; or else None."""
    channels = core().clean_channels(s, t)
    return (_alone(s, channels), _alone(t, channels)) if channels else None


def _alone(s: Array, channels: int) -> Sequences:
    return Sequences(s.reshape(-1, channels), np.array((0, len(s)), np.int64))


@immutable
class InputForm:
    members: Members
    layout: Layout
    symbols: tuple[Hashable, ...] | None = None
    """The training alphabet, if any other symbol is meaningless to the kernel."""

    def conformed(self, data: Sequences, name: str, owner: object) -> Sequences:
        """Packed input in the training layout, or an error that says how it differs."""
        if self.members != "sequences" and data.channels != self.layout.channels:
            raise ValueError(  # in scikit-learn's words
                f"{name} has {data.channels} features, but {type(owner).__name__} is expecting "
                f"{self.layout.channels} features as input"
            )
        return self.layout.conformed(data, name)

    def packed(self, X: Any, name: str, owner: object) -> Sequences:
        layout = self.layout
        if self.members == "sequences" or layout.channel_names or layout.step_names:
            return pack(self.members, X, name, layout)
        return self.conformed(pack(self.members, X, name), name, owner)

    def queries(self, X: Any, owner: object) -> Sequences:
        """Input that is to be compared with the training data."""
        data = self.packed(X, "X", owner)
        if self.symbols and data.alphabet and set(data.alphabet).isdisjoint(self.symbols):
            raise ValueError(
                f"None of the symbols in X ({_first_few(data.alphabet)}) occurs in the training "
                f"data ({_first_few(self.symbols)}), so there is nothing to compare. Spell both "
                "alike: upper and lower case are different symbols"
            )
        if self.symbols and data.alphabet:
            _refuse_other_units(data.alphabet, self.symbols)
        return data


def _refuse_other_units(alphabet: tuple[Hashable, ...], known: tuple[Hashable, ...]) -> None:
    """Words and characters share a few symbols, such as "a", which make no comparison."""

    def are_words(symbols: tuple[Hashable, ...]) -> bool:
        return 2 * sum(isinstance(s, str) and len(s) > 1 for s in symbols) > len(symbols)

    if are_words(alphabet) != are_words(known) and 2 * len({*alphabet} - {*known}) > len(alphabet):
        raise ValueError(
            f"The symbols in X are {_first_few(alphabet)}, but those of the training data are "
            f"{_first_few(known)}. Split both alike: a string is read as its characters, and a "
            "list as its words"
        )


def _first_few(alphabet: tuple[Hashable, ...]) -> str:
    return ", ".join(map(repr, alphabet[:6])) + ", ..." * (len(alphabet) > 6)
