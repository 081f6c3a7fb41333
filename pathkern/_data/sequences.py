"""A collection in the one form that the engine works on."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from pathkern._data.named import Names, named
from pathkern._data.state import storable
from pathkern._data.types import Array, Indices

# Up to this many channels, a sequence with fewer steps than channels is short, not transposed.
FEW_CHANNELS = 4


@storable
@dataclass(eq=False, repr=False)
class Sequences:
    """Checked sequences, end to end. A table of vectors is sequences of one step each."""

    values: Array
    """(steps, channels) of float64; for symbols, one channel of indices into `alphabet`."""
    starts: Indices
    """Sequence i is values[starts[i] : starts[i + 1]]."""
    alphabet: tuple[Hashable, ...] | None = None
    self_values: dict[Hashable, Array] = field(default_factory=dict, metadata={"cache": True})
    """Each sequence against itself, by the settings used, so that normalising repeats nothing."""
    names: Names = Names()  # noqa: RUF009 (a tuple)
    """Of the steps or the channels, if the input had any."""

    @classmethod
    def from_lengths(
        cls, values: Array, lengths: Any, alphabet: tuple[Hashable, ...] | None = None
    ) -> "Sequences":
        starts = np.zeros(len(lengths) + 1, dtype=np.int64)
        np.cumsum(lengths, out=starts[1:])
        return cls(values, starts, alphabet)

    @classmethod
    def from_array(cls, array: Array) -> "Sequences":
        """From (n, length, channels)."""
        n, length, channels = array.shape
        return cls(array.reshape(-1, channels), np.arange(n + 1, dtype=np.int64) * length)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, i: int) -> Array:
        """One sequence as its owner knows it: (length, channels) numbers, or symbols."""
        return self.decode(self.values[self.starts[i] : self.starts[i + 1]])

    def __iter__(self) -> Iterator[Array]:
        return (self[i] for i in range(len(self)))

    def __repr__(self) -> str:
        return f"<{len(self)} packed sequences of {self.contents}>"

    @cached_property
    def lengths(self) -> Indices:
        return self.starts[1:] - self.starts[:-1]

    @cached_property
    def longest(self) -> int:
        return int(self.lengths.max())

    @property
    def ragged(self) -> bool:
        return self.longest * len(self) != len(self.values)

    @property
    def channels(self) -> int:
        return self.values.shape[1]

    @property
    def contents(self) -> str:
        if self.alphabet is not None:
            return "symbols"
        return f"numbers in {self.channels} channel{'s' * (self.channels > 1)}"

    @cached_property
    def symbols(self) -> Array:
        return np.fromiter(self.alphabet or (), dtype=object)

    def decode(self, steps: Array) -> Array:
        return steps if self.alphabet is None else self.symbols[steps[:, 0].astype(np.int64)]

    def with_values(self, values: Array) -> "Sequences":
        """The same lengths, holding other numbers."""
        return Sequences(values, self.starts)

    def with_names(self, names: Names) -> "Sequences":
        return self if names == self.names else replace(self, names=names)

    def without_padding(self) -> "Sequences":
        """Without the trailing steps that are NaN in every channel. A sequence may become empty."""
        if self.lengths.all() and not np.isnan(self.values[self.starts[1:] - 1]).all(axis=1).any():
            return self
        observed = np.concatenate([[-1], np.flatnonzero(~np.isnan(self.values).all(axis=1))])
        last = observed[np.searchsorted(observed, self.starts[1:]) - 1]
        kept = np.arange(len(self.values)) <= np.repeat(last, self.lengths)
        lengths = np.maximum(last + 1 - self.starts[:-1], 0)
        return Sequences.from_lengths(self.values[kept], lengths).with_names(self.names)

    def unpacked(self, flat: bool = True) -> Array | list[Array]:
        """Numbers as users hold them: one array if the lengths agree, else a list of arrays.

        With `flat`, a single channel has no axis. The arrays carry the names, and are accepted as
        input even if they have more channels than steps.
        """
        values = self.values[:, 0] if flat and self.channels == 1 else self.values
        is_plain = self.names == Names() and self.channels <= max(self.lengths.min(), FEW_CHANNELS)
        names = None if is_plain else self.names
        if self.ragged:
            return [named(values[a:b], names) for a, b in pairwise(self.starts.tolist())]
        return named(values.reshape(len(self), -1, *values.shape[1:]), names)

    def step_indices(self, indices: Indices) -> Indices:
        """Where the steps of these sequences lie in `values`."""
        lengths = self.lengths[indices]
        ends = np.cumsum(lengths)
        return np.arange(lengths.sum()) + np.repeat(self.starts[indices] + lengths - ends, lengths)

    def take(self, indices: Indices | slice) -> "Sequences":
        """A copy of some sequences."""
        chosen = np.arange(*indices.indices(len(self))) if isinstance(indices, slice) else indices
        if isinstance(indices, slice) and indices.step is None and len(chosen):
            values = self.values[self.starts[chosen[0]] : self.starts[chosen[-1] + 1]].copy()
        elif self.ragged:
            values = self.values[self.step_indices(chosen)]
        else:
            values = self.values.reshape(len(self), -1)[chosen].reshape(-1, self.channels)
        part = Sequences.from_lengths(values, self.lengths[chosen], self.alphabet)
        part.self_values = {key: known[chosen] for key, known in self.self_values.items()}
        return part.with_names(self.names)

    def steps(self) -> "Sequences":
        """Every step as a sequence of its own."""
        return Sequences(self.values, np.arange(len(self.values) + 1), self.alphabet)

    def locate(self, step: int) -> tuple[int, int]:
        """The sequence that holds values[step], and the position in it."""
        i = int(np.searchsorted(self.starts, step, side="right")) - 1
        return i, int(step - self.starts[i])

    def as_symbols(self) -> "Sequences":
        """With each distinct step of numbers as a symbol."""
        if self.alphabet is not None:
            return self
        one = self.channels == 1
        steps, codes = np.unique(self.values + 0.0, return_inverse=True, axis=None if one else 0)
        alphabet = tuple(steps.tolist() if one else map(tuple, steps.tolist()))
        return Sequences(codes.reshape(-1, 1).astype(np.float64), self.starts, alphabet)

    def reversal(self) -> Indices:
        """The order of `values` that reverses each sequence."""
        mirrors = np.repeat(self.starts[:-1] + self.starts[1:] - 1, self.lengths)
        return mirrors - np.arange(len(self.values))

    def reversed(self) -> "Sequences":
        return Sequences(self.values[self.reversal()], self.starts, self.alphabet)

    def by_length(self) -> Iterator[tuple[Indices, Array]]:
        """For each length, which sequences have it, and those as (n, length, channels)."""
        if not self.ragged:
            yield np.arange(len(self)), self.values.reshape(len(self), self.longest, -1)
            return
        order = np.argsort(self.lengths, kind="stable")
        for group in np.split(order, np.flatnonzero(np.diff(self.lengths[order])) + 1):
            steps = self.starts[group, None] + np.arange(self.lengths[group[0]])
            yield group, self.values[steps]

    def recoded(self, alphabet: Sequence[Hashable]) -> "Sequences":
        """The same symbols, in an alphabet that starts with this one."""
        codes = {symbol: code for code, symbol in enumerate(alphabet)}
        new = [codes.setdefault(symbol, len(codes)) for symbol in self.alphabet or ()]
        values = np.array(new, dtype=np.float64)[self.values.astype(np.int64)]
        return Sequences(values, self.starts, tuple(codes), self.self_values)


def in_one_alphabet(a: Sequences, b: Sequences) -> tuple[Sequences, Sequences]:
    if a.alphabet is None or a.alphabet == b.alphabet:
        return a, b
    b = b.recoded(a.alphabet)
    return Sequences(a.values, a.starts, b.alphabet, a.self_values), b


def concatenated(a: Sequences, b: Sequences) -> Sequences:
    """Two collections in one alphabet, as one."""
    lengths = np.concatenate([a.lengths, b.lengths])
    return Sequences.from_lengths(np.concatenate([a.values, b.values]), lengths, a.alphabet)


def note_width(estimator: Any, data: Sequences) -> None:
    """scikit-learn's `n_features_in_`, for data of one width, and `feature_names_in_`."""
    vars(estimator).pop("n_features_in_", None)
    vars(estimator).pop("feature_names_in_", None)
    if names := data.names.steps or data.names.channels:
        estimator.feature_names_in_ = np.array(names, dtype=object)
    if not data.ragged:
        estimator.n_features_in_ = data.longest if data.longest > 1 else data.channels
