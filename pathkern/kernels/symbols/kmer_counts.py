"""Counts gapped k-mers.

A pattern is a choice of k places in a window. A sparse matrix says which windows each sequence has,
and a key says which k-mer a window shows under a pattern. DNA has few distinct short windows, so
their keys stay few however many sequences there are.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Check, Indices
from pathkern._features.sparse import SparseArray, column_counts
from pathkern._sweep.backend import core
from pathkern.kernels.symbols.molecules import RESIDUES, residue_codes

ENTRIES = 1 << 21
"""Of the sparse matrices that are made at a time: some tens of megabytes."""
MOST_TABULATED = 1 << 23
"""Keys below this index a table. Larger ones must be sorted."""
_CACHED_PARTS = 8  # an eighth of ENTRIES stays in the cache, where a product takes half the time


class Windows(NamedTuple):
    """The windows of a collection. Equal ones are listed once, if they are likely to be many."""

    symbols: Array
    """(window, windows): codes, with -1 for a wildcard and outside the sequence."""
    components: Array
    """A window comes once for each column of the basis that it has a share in."""
    counts: SparseArray
    """(sequences, windows)."""


@immutable
class Kmers:
    """What is counted."""

    k: int
    window: int
    overhang: bool
    molecule: str | None
    both_strands: bool
    basis: Array
    """(segments, rank): `basis @ basis.T` is the weight of a match between two segments."""
    from_ends: bool
    """Whether the segments are single windows, counted from the start and again from the end."""
    most_patterns: int | None = None

    @property
    def rank(self) -> int:
        return self.basis.shape[1] * (1 + self.from_ends)

    @property
    def is_anywhere(self) -> bool:
        """Whether position does not count. Then the counts are whole numbers."""
        return len(self.basis) == 1 and not self.from_ends

    @cached_property
    def patterns(self) -> tuple[Indices, Array]:
        """The places of each, and the number of patterns that it stands for.

        Where position does not count, some patterns have the same counts: shifted ones, if windows
        may overhang, and mirror images, on both strands.
        """
        chosen = list(combinations(range(self.window), self.k))
        if self.most_patterns is not None and self.most_patterns < len(chosen):
            chosen.sort(key=lambda places: places[-1] - places[0])
            middles = (2 * np.arange(self.most_patterns) + 1) * len(chosen)
            chosen = [chosen[i] for i in middles // (2 * self.most_patterns)]
        copies: dict[tuple[int, ...], int] = {}
        for places in chosen:
            forms = [places, tuple(self.window - 1 - place for place in places[::-1])]
            if self.overhang:
                forms = [tuple(place - form[0] for place in form) for form in forms]
            first = min(forms[: 1 + self.both_strands]) if self.is_anywhere else places
            copies[first] = copies.get(first, 0) + 1
        ordered = sorted(copies, key=copies.__getitem__)  # equal weights can share a product
        return np.array(ordered, np.int64), np.array([copies[places] for places in ordered], float)

    def radix(self, data: Sequences) -> int:
        """The number of different symbols."""
        return len(RESIDUES[self.molecule] if self.molecule else data.alphabet or ())

    def _codes(self, data: Sequences) -> Indices:
        if self.molecule is None:
            return data.values[:, 0].astype(np.int64)
        return residue_codes(data, self.molecule, RESIDUES[self.molecule])

    def batches(self, data: Sequences, entries: int) -> list[slice]:
        """Runs of sequences whose `Windows.counts` have about this many entries at most."""
        shares = np.count_nonzero(self.basis, axis=1).max() * (1 + self.both_strands)
        windows = data.lengths + self.window * self.overhang
        counted = 2 * np.minimum(windows, len(self.basis)) if self.from_ends else windows
        ends = np.cumsum(np.maximum(counted * shares, windows)) // entries
        cuts = [0, *(np.flatnonzero(np.diff(ends)) + 1).tolist(), len(data)]
        return list(map(slice, cuts, cuts[1:]))

    def repeats_windows(self, radix: int, count: int) -> bool:
        """Whether so many windows are worth a table of the distinct ones."""
        return bool(radix**self.window * self.rank < min(count, MOST_TABULATED >> 3))

    def windows(self, data: Sequences) -> Windows:
        codes, radix = self._codes(data), self.radix(data)
        lengths, strands = data.lengths, 1 + self.both_strands
        if self.both_strands:  # each sequence is followed by its reverse complement
            forward = np.arange(len(codes)) + np.repeat(data.starts[:-1], lengths)
            other = np.where(codes < 0, -1, 3 - codes)[data.reversal()]
            both = np.empty(2 * len(codes), codes.dtype)
            both[forward], both[forward + np.repeat(lengths, lengths)] = codes, other
            codes, lengths = both, np.repeat(lengths, 2)

        after = (self.window - self.k) * self.overhang
        before = 0 if self.is_anywhere else after  # those patterns all start at place 0
        spans = lengths + before + after
        origins, numbers = np.cumsum(spans) - spans, np.maximum(spans - self.window + 1, 0)
        padded = np.full(spans.sum(), -1, np.int8 if radix < 128 else np.int32)
        padded[np.repeat(origins + before, lengths) + _places(lengths)] = codes
        places = _places(numbers)
        firsts = np.repeat(origins, numbers) + places
        ends = np.append(0, np.cumsum(numbers))[::strands]

        if self.is_anywhere:
            owners, shares = np.arange(len(firsts)), np.ones(len(firsts))
            components = np.zeros(len(firsts), np.int32)
        else:  # an entry for each component of each window
            rows = self._basis_rows(places, np.repeat(numbers, numbers))
            owners, shares = np.repeat(np.arange(len(firsts)), np.diff(rows.indptr)), rows.data
            components, ends = rows.indices.astype(np.int32, copy=False), rows.indptr[ends]

        if self.repeats_windows(radix, len(owners)):
            keys = np.zeros(len(firsts), np.int64)
            for place in range(self.window):
                keys = keys * (radix + 1) + padded[firsts + place] + 1
            distinct, kinds = numbered(keys, (radix + 1) ** self.window)
            examples = np.empty(len(distinct), np.int64)
            examples[kinds] = firsts
            kinds, firsts = kinds[owners] * self.rank + components, np.repeat(examples, self.rank)
            components = np.tile(np.arange(self.rank, dtype=np.int32), len(distinct))
        else:
            kinds, firsts = np.arange(len(owners)), firsts[owners]
        symbols = np.array([padded[firsts + place] for place in range(self.window)])
        counts = _sparse_rows(shares, kinds, ends, len(firsts))
        return Windows(symbols, components, counts)

    def _basis_rows(self, places: Indices, numbers: Indices) -> SparseArray:
        """For windows at these places, in sequences that have so many."""
        segments = len(self.basis)
        if not self.from_ends:
            return self._sparse_basis[(2 * places + 1) * segments // (2 * numbers)]
        both_ways = (places, numbers - 1 - places)
        halves = [self._sparse_basis[np.minimum(way, segments)] for way in both_ways]
        return hstack(halves, format="csr") * math.sqrt(0.5)

    @cached_property
    def _sparse_basis(self) -> SparseArray:
        """With a last row of zeros, for the windows that are too far from an end."""
        return csr_array(np.pad(self.basis, ((0, 1), (0, 0))))

    def key_limit(self, radix: int) -> int:
        """How many keys there are."""
        return len(self.patterns[0]) * radix**self.k * self.rank

    def keys(self, windows: Windows, chosen: slice, radix: int) -> Array:
        """(patterns, windows): what each window shows under these patterns.

        A key is a number if one can hold it, and otherwise bytes. `are_valid` is false where it
        would hold a wildcard, or a symbol that is not below `radix`.
        """
        symbols, components, _ = windows
        places, total = self.patterns[0][chosen], self.key_limit(radix)
        if total < 1 << 63:
            size = 4 if total < 1 << 31 else 8
            keys = np.empty((len(places), len(components)), f"u{size}")
            core().fill_keys(symbols, places, components, chosen.start, radix, self.rank, keys)
            return keys.view(f"i{size}")
        digits = [symbols[column] for column in places.T]
        numbers = np.arange(chosen.start, chosen.stop)[:, None] + 1  # so that no valid key is b""
        words = np.stack(np.broadcast_arrays(numbers, *digits, components), axis=2).astype(">u4")
        words[np.logical_or.reduce([(digit < 0) | (digit >= radix) for digit in digits])] = 0
        return np.ascontiguousarray(words).view(f"S{4 * words.shape[2]}")[:, :, 0]

    def pattern_runs(self, entries_each: int) -> list[tuple[slice, float]]:
        """Patterns to take together, and the number that each of them stands for."""
        copies = self.patterns[1]
        size = max(1, ENTRIES // (_CACHED_PARTS * max(entries_each, 1)))
        cuts = {*range(0, len(copies), size), *(np.flatnonzero(np.diff(copies)) + 1).tolist()}
        return [(slice(a, b), copies[a]) for a, b in pairwise([*sorted(cuts), len(copies)])]

    def counts(self, data: Sequences, check: Check) -> Iterator[tuple[SparseArray, float]]:
        """A collection's counts, some columns at a time, with the weight of their products.

        The order of the columns is of no meaning.
        """
        windows, radix = self.windows(data), self.radix(data)
        keys_each = self.key_limit(radix) // len(self.patterns[0])
        for run, copies in self.pattern_runs(windows.counts.nnz):
            check()
            keys = self.keys(windows, run, radix)
            width = len(keys) * keys_each
            if width <= keys.size and keys.dtype.kind == "i":
                columns = keys - run.start * keys_each
            else:  # most keys never occur
                valid = are_valid(keys)
                distinct, numbers = numbered(keys[valid], self.key_limit(radix))
                columns, width = np.full(keys.shape, -1, np.int32), len(distinct)
                columns[valid] = numbers
            yield column_counts(windows.counts, columns, width), copies

    def squares(self, data: Sequences, check: Check) -> Array:
        """The squared length of each sequence's features."""
        squares = np.zeros(len(data))
        for rows in self.batches(data, ENTRIES >> 3):
            for counts, weight in self.counts(data.take(rows), check):
                squares[rows] += weight * row_squares(counts)
        return squares


def are_valid(keys: Array) -> Array:
    return np.asarray(keys != (-1 if keys.dtype.kind == "i" else b""))


def row_squares(matrix: SparseArray) -> Array:
    squares = csr_array((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)
    return squares @ np.ones(matrix.shape[1])


def inverse_roots(squares: Array) -> Array:
    """What scales features to length 1. A sequence that has none stays at 0."""
    return 1 / np.sqrt(np.where(squares > 0, squares, 1))


def numbered(keys: Array, limit: int) -> tuple[Array, Array]:
    """`np.unique` and its inverse, with no sorting if the keys' limit allows a table."""
    if limit > min(MOST_TABULATED, 32 * len(keys)):
        return np.unique(keys, return_inverse=True)
    numbers = np.zeros(limit, np.int32)
    numbers[keys] = 1
    distinct = np.flatnonzero(numbers)
    numbers[distinct] = np.arange(len(distinct))
    return distinct, numbers[keys]


def _places(lengths: Indices) -> Indices:
    """0 to length - 1, for each length in turn."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def _sparse_rows(values: Array, columns: Indices, starts: Indices, width: int) -> SparseArray:
    indices = (np.asarray(a, np.int32) for a in (columns, starts))
    return csr_array((values, *indices), (len(starts) - 1, width))
