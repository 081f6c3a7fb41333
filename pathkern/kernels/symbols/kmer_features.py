"""The k-mer kernel's exact features, which are only ever multiplied, unless a user asks."""

from collections.abc import Hashable, Iterator
from functools import cached_property

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Check, Indices
from pathkern._features.sparse import SparseArray, column_counts
from pathkern._schedule.tiles import Workers
from pathkern._sweep.backend import core
from pathkern.kernels.symbols.kmer_counts import (
    ENTRIES,
    MOST_TABULATED,
    Kmers,
    Windows,
    are_valid,
    inverse_roots,
    numbered,
)
from pathkern.kernels.symbols.molecules import RESIDUES

_MOST_COMPLETE = 1 << 20  # features; beyond that, most k-mers never occur, and get no column
_HELD_BYTES = 1 << 29  # of look-ups that one table keeps from one product to the next
_CACHED_BATCHES = 64  # ENTRIES over this many windows stay in the cache from pattern to pattern


def has_every_kmer(kmers: Kmers) -> bool:
    """Whether the features have a column for each k-mer that any sequence could show."""
    molecule = kmers.molecule
    return molecule is not None and kmers.key_limit(len(RESIDUES[molecule])) <= _MOST_COMPLETE


@immutable
class KmerFeatures:
    kmers: Kmers
    normalize: bool
    alphabet: tuple[Hashable, ...]
    vocabulary: Array | None
    """The key of each column, in order. With None, every key is a column's number."""
    least_block = 32  # a call has a cost for each pattern

    @classmethod
    def of(cls, kmers: Kmers, normalize: bool, data: Sequences) -> "KmerFeatures":
        """With a column for at least every k-mer of this collection."""
        data = data.as_symbols()
        alphabet = tuple(RESIDUES[kmers.molecule] if kmers.molecule else data.alphabet or ())
        if has_every_kmer(kmers):
            return cls(kmers, normalize, alphabet, None)
        found, limit = [], kmers.key_limit(len(alphabet))
        for rows in kmers.batches(data, ENTRIES):
            windows = kmers.windows(data.take(rows))
            for run, _ in kmers.pattern_runs(len(windows.components)):
                keys = kmers.keys(windows, run, len(alphabet))
                found.append(numbered(keys[are_valid(keys)], limit)[0])
        vocabulary = np.unique(np.concatenate(found))
        vocabulary = vocabulary if len(vocabulary) else np.zeros(1, vocabulary.dtype)
        if vocabulary.dtype.kind == "S":  # a saved model holds arrays of numbers
            vocabulary = vocabulary.view(np.uint8).reshape(len(vocabulary), -1)
        return cls(kmers, normalize, alphabet, vocabulary)

    @property
    def size(self) -> int:
        return self._key_limit if self.vocabulary is None else len(self.vocabulary)

    def __call__(self, data: Sequences) -> Array:
        features = np.zeros((len(data), self.size))
        table = self.table(data, Workers())
        for rows, counts, lookups in table:
            for columns, value in lookups:
                found = column_counts(counts, columns, self.size).tocoo()
                features[rows][found.row, found.col] = value * found.data
        features *= table.scales
        return features

    def table(self, data: Sequences, workers: Workers) -> "KmerTable":
        return KmerTable(self, data, workers)

    @property
    def _key_limit(self) -> int:
        return self.kmers.key_limit(len(self.alphabet))

    @cached_property
    def _column_of_key(self) -> Array:
        """With a last entry for the key -1."""
        columns = np.full(self._key_limit + 1, -1, np.int32)
        columns[self.vocabulary] = np.arange(self.size)
        return columns

    def columns(self, windows: Windows, chosen: slice) -> Array:
        """Like `Kmers.keys`: each k-mer's column as an int32, or -1 if it has none."""
        keys = self.kmers.keys(windows, chosen, len(self.alphabet))
        if (known := self.vocabulary) is None:
            return keys
        if self._key_limit <= MOST_TABULATED:
            return self._column_of_key.take(keys)
        known = known if known.ndim == 1 else known.view(keys.dtype)[:, 0]
        columns = np.searchsorted(known, keys).clip(max=len(known) - 1).astype(np.int32)
        columns[(known[columns] != keys) | ~are_valid(keys)] = -1
        return columns


class KmerTable:
    """A collection's features. A product takes time in proportion to the number of sequences."""

    def __init__(self, features: KmerFeatures, data: Sequences, workers: Workers) -> None:
        kmers, data = features.kmers, data.as_symbols()
        data = data if kmers.molecule else data.recoded(features.alphabet)
        repeats = kmers.repeats_windows(kmers.radix(data), len(data.values))
        entries = 2 * ENTRIES if repeats else ENTRIES // _CACHED_BATCHES
        self.features, self.batches = features, kmers.batches(data, entries)
        self.windows: dict[int, Windows] = {}
        self.scales = np.ones((len(data), 1))
        self.held: dict[tuple[int, int], Indices] = {}
        self.room = 0  # until the second product, since a prediction needs only one

        def prepare(batch: int, check: Check) -> None:
            part = data.take(self.batches[batch])
            self.windows[batch] = kmers.windows(part)
            if features.normalize:  # by all of a sequence's k-mers, with a column or without
                self.scales[self.batches[batch], 0] = inverse_roots(kmers.squares(part, check))

        workers.quiet.run(prepare, range(len(self.batches)))

    def times(self, vectors: Array) -> Array:
        vectors, parts = np.ascontiguousarray(vectors, np.float64), []
        for _, counts, lookups in self:
            by_window = np.zeros((counts.shape[1], vectors.shape[1]))
            for columns, value in lookups:
                core().add_lookups(columns, value, vectors, by_window, False)
            parts.append(counts @ by_window)
        return np.vstack(parts) * self.scales

    def transposed_times(self, vectors: Array) -> Array:
        total, vectors = np.zeros((self.features.size, vectors.shape[1])), vectors * self.scales
        for rows, counts, lookups in self:
            by_window = np.ascontiguousarray(counts.T @ vectors[rows])
            for columns, value in lookups:
                core().add_lookups(columns, value, by_window, total, True)
        return total

    def __iter__(self) -> Iterator[tuple[slice, SparseArray, Iterator[tuple[Indices, float]]]]:
        """Some rows, their windows' counts, and for runs of patterns the windows' columns.

        Before scaling, a window adds the value that comes with them to each of its columns.
        """
        for batch, rows in enumerate(self.batches):
            yield rows, self.windows[batch].counts, self._lookups(batch)
        if self.features.vocabulary is not None:  # otherwise there is no search to save
            self.room = _HELD_BYTES - sum(columns.nbytes for columns in self.held.values())

    def _lookups(self, batch: int) -> Iterator[tuple[Indices, float]]:
        windows = self.windows[batch]
        for run, copies in self.features.kmers.pattern_runs(len(windows.components)):
            if (columns := self.held.get((batch, run.start))) is None:
                columns = self.features.columns(windows, run)
                if self.room > 0:
                    self.held[batch, run.start] = columns
                    self.room -= columns.nbytes
            yield columns, copies**0.5
