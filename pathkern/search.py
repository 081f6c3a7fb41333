"""Finds a pattern in a long recording: the exact best DTW matches, without most of the work.

The recording is read once, a block at a time. Lower bounds discard the windows that cannot beat the
matches so far: first the UCR Suite's, then one for whole groups of windows, with ever smaller
groups. DTW on the rest, the most promising first, abandons the cells that are already too costly.
"""

import math
from bisect import bisect, insort
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pathkern._data.errors import Parameter, ParameterError
from pathkern._data.inputs import as_sequence
from pathkern._data.layout import Layout
from pathkern._data.parameters import flag, whole
from pathkern._data.sequences import Sequences
from pathkern._data.series import z_normalized
from pathkern._data.statistics import ROUNDING
from pathkern._data.types import Array, Indices, RangeError
from pathkern._schedule.tiles import blocks, never_cancelled
from pathkern._sweep.backend import core
from pathkern._sweep.specs import Band
from pathkern.kernels.alignment.bands import band_of
from pathkern.kernels.alignment.dtw import DtwDistances
from pathkern.kernels.alignment.paths import envelope

__all__ = ["Match", "find_pattern"]

_BLOCK_NUMBERS = 1 << 15  # of the recording at a time, so that a block's arrays stay in the cache
_BATCH_NUMBERS = 1 << 16  # of the windows that one call aligns, after which the cutoff may fall
# A group of an eighth of the pattern's length discards about nine windows in ten, on random walks
# and on noise; one of a quarter discards too few. Each later round has a quarter of the size.
_FIRST_GROUP_SHARE, _GROUP_SHRINKAGE = 8, 4
_SLACK = 1 + 1e-9  # so that rounding in a bound discards no window that ties


class Match(NamedTuple):
    """recording[start:stop], and its DTW distance from the pattern."""

    start: int
    stop: int
    distance: float


def find_pattern(
    pattern: Any,
    recording: Any,
    k: int = 1,
    z_normalize: bool = True,
    *,
    sakoe_chiba_radius: int | None = None,
) -> list[Match]:
    """The k windows of the recording, as long as the pattern, with the least DTW distance from it.

    The best comes first; each next one is the best that overlaps none before it, and the earliest
    of equals. There are fewer than k if no more fit. For the best match of any length, without
    normalising, see `metrics.dtw_subsequence_path`.

    Parameters
    ----------
    pattern, recording : (length,) or (length, channels)
        An array of numbers is read a block at a time, so it may be a memory map.
    z_normalize : bool
        Give each channel of the pattern, and of each window, mean 0 and deviation 1 first.
    sakoe_chiba_radius : None or a whole number
        How far a step may be warped. A narrow band makes the search quicker.

    >>> find_pattern([0, 1, 0], [3, 3, 2, 5, 9, 5, 4, 4], z_normalize=True)[0][:2]
    (3, 6)
    """
    best = _Candidates(whole("k", k, 1), len((query := _numbers(pattern, "pattern")).values))
    source, normalizing = _Recording(recording, query), flag("z_normalize", z_normalize)
    band, length = band_of(sakoe_chiba_radius, None), query.longest
    if source.length < length:
        raise ValueError(f"The pattern has {length} steps, but the recording only {source.length}")
    query = z_normalized(query) if normalizing else query
    radius = length if sakoe_chiba_radius is None else min(length, band.radius)
    searcher = _Searcher(query, band, radius, *envelope(query.values, radius), best)
    for windows in source.windows(normalizing):
        searcher.search(windows)
    return best.matches()


class _Candidates:
    """The windows so far that may be among the k matches, by distance and then by start."""

    def __init__(self, k: int, length: int) -> None:
        self.k, self.length = k, length
        self.starts, self.distances = np.empty(0, np.int64), np.empty(0)
        self.cutoff = math.inf

    @property
    def square_to_beat(self) -> float:
        return self.cutoff * self.cutoff * _SLACK

    def add(self, starts: Indices, distances: Array) -> None:
        if not (hopeful := distances <= self.cutoff).any():
            return
        starts = np.concatenate([self.starts, starts[hopeful]])
        distances = np.concatenate([self.distances, distances[hopeful]])
        order = np.lexsort((starts, distances))
        self.starts, self.distances = starts[order], distances[order]
        # A match overlaps at most one of k windows this far apart, so the k-th is no worse than
        # the worst of them. The k best that merely do not overlap give no such promise.
        chosen = self._first_apart(2 * self.length - 1)
        if len(chosen) == self.k:
            kept = slice(chosen[-1] + 1)
            self.starts, self.distances = self.starts[kept], self.distances[kept]
            self.cutoff = float(self.distances[-1])

    def matches(self) -> list[Match]:
        chosen = self._first_apart(self.length)
        found = zip(self.starts[chosen].tolist(), self.distances[chosen].tolist(), strict=True)
        return [Match(start, start + self.length, distance) for start, distance in found]

    def _first_apart(self, spacing: int) -> list[int]:
        """Up to k candidates, each the first that starts at least `spacing` from those before."""
        chosen, taken = [], [-math.inf, math.inf]
        for place, start in enumerate(self.starts.tolist()):
            after = bisect(taken, start)
            if taken[after - 1] + spacing <= start <= taken[after] - spacing:
                insort(taken, start)
                chosen.append(place)
                if len(chosen) == self.k:
                    break
        return chosen


class _Windows(NamedTuple):
    """Consecutive windows of a recording, laid out as in `_core/search/windows.pxi`."""

    first: int
    size: int
    normalized: bool
    steps: Array
    means: Array
    scales: Array

    @classmethod
    def of(cls, first: int, block: Array, length: int, normalizing: bool) -> "_Windows":
        steps, means, scales = np.zeros((3, block.shape[1], len(block) + core().lanes))
        steps[:, : len(block)] = block.T
        for channel, mean, scale in zip(steps, means, scales, strict=True):
            if normalizing:
                _bring_into_range(channel)
                # Values spread over a range deviate by about a third of it.
                core().window_moments(channel[: len(block)], length, ROUNDING / 3, mean, scale)
            else:
                scale[:] = 1
        return cls(first, len(block) - length + 1, normalizing, steps, means, scales)

    def packed(self, which: Indices, length: int) -> Sequences:
        windows = np.lib.stride_tricks.sliding_window_view(self.steps, length, axis=1)[:, which]
        windows -= self.means[:, which, None]
        windows *= self.scales[:, which, None]
        return Sequences.from_array(np.ascontiguousarray(windows.transpose(1, 2, 0)))


class _Searcher(NamedTuple):
    query: Sequences
    band: Band
    radius: int
    low: Array
    high: Array
    best: _Candidates

    def search(self, windows: _Windows) -> None:
        """Adds to `best` each of these windows that may be a match."""
        pattern, best, arrays = self.query.values, self.best, windows[3:]
        bounds = core().bound_windows(
            *arrays, windows.size, pattern, self.low, self.high, self.radius, best.square_to_beat
        )
        centre = np.zeros(pattern.shape[1]) if windows.normalized else pattern[0]
        with np.errstate(over="ignore"):
            centred = (pattern - centre).astype(np.float32)
        size = max(2, len(pattern) // _FIRST_GROUP_SHARE)
        while size >= 2:
            core(4).bound_groups(
                *arrays, centre, centred, self.radius, size, bounds, best.square_to_beat
            )
            size //= _GROUP_SHRINKAGE
            if size >= 2 or best.cutoff == math.inf:
                self._align(windows, _local_minima(bounds, len(pattern), best.k), bounds)
        hopeful = np.flatnonzero(bounds <= best.square_to_beat)
        hopeful = hopeful[np.argsort(bounds[hopeful], kind="stable")]
        for part in blocks(len(hopeful), max(core().lanes, _BATCH_NUMBERS // pattern.size)):
            self._align(windows, hopeful[part], bounds)

    def _align(self, windows: _Windows, which: Indices, bounds: Array) -> None:
        which = which[bounds[which] <= self.best.square_to_beat]
        if len(which):
            exact = DtwDistances(self.query, windows.packed(which, self.query.longest), self.band)
            each, cutoffs = np.arange(len(which)), np.full(len(which), self.best.cutoff)
            distances = exact.pairs(0 * each, each, never_cancelled, cutoffs)
            self.best.add(windows.first + which, distances)


def _local_minima(values: Array, length: int, k: int) -> Indices:
    """The best of each stretch of `length`, for enough stretches to hold k matches far apart."""
    padded = np.concatenate([values, np.full(-len(values) % length, np.inf)]).reshape(-1, length)
    places = padded.argmin(axis=1) + length * np.arange(len(padded))
    return places[np.argsort(values[places], kind="stable")[: 4 * k + 4]]


def _bring_into_range(channel: Array) -> None:
    """Scale by a power of two, if squares would overflow or underflow."""
    largest = max(channel.max(), -channel.min())
    if largest and not 1e-100 < largest < 1e100:
        channel[:] = np.ldexp(channel, 330 - math.frexp(largest)[1])
        if ((channel != 0) & (np.abs(channel) < 1e-130)).any():
            raise RangeError("The recording's values span more than 230 orders of magnitude")


class _Recording:
    """Reads an array in blocks, so that no copy of the whole is made."""

    def __init__(self, recording: Any, query: Sequences) -> None:
        self.query = query
        is_plain = not hasattr(recording, "iloc") and not np.ma.isMaskedArray(recording)
        kind = getattr(getattr(recording, "dtype", None), "kind", None)
        shape = tuple(getattr(recording, "shape", ()))
        fits = bool(shape) and (shape[1:] or (1,)) == (query.channels,)
        if not (is_plain and kind in ("f", "i", "u") and fits and not query.names.channels):
            whole_recording = _numbers(recording, "recording")
            recording = Layout.of(query).conformed(whole_recording, "recording", "pattern").values
        self.array, self.length = recording, int(recording.shape[0])
        while self.length and np.isnan(self._read(self.length - 1, self.length)).all():
            start = max(0, self.length - _BLOCK_NUMBERS)  # trailing NaN is padding
            observed = np.flatnonzero(~np.isnan(self._read(start, self.length)).all(axis=1))
            self.length = start + (int(observed[-1]) + 1 if len(observed) else 0)

    def _read(self, start: int, stop: int) -> Array:
        return np.asarray(self.array[start:stop], np.float64).reshape(stop - start, -1)

    def windows(self, normalizing: bool) -> Iterator[_Windows]:
        length = self.query.longest
        size = max(4 * length, _BLOCK_NUMBERS // self.query.channels)  # windows, to fill the lanes
        for first in range(0, self.length - length + 1, size):
            block = self._read(first, min(first + size + length - 1, self.length))
            if not np.isfinite(block).all():
                step, channel = np.argwhere(~np.isfinite(block))[0]
                raise ParameterError(
                    Parameter("recording"),
                    f" has {block[step, channel]} at step {first + step}. Mark gaps as NaN, and "
                    "fill them with pathkern.preprocessing.Imputer",
                )
            yield _Windows.of(first, block, length, normalizing)


def _numbers(sequence: Any, name: str) -> Sequences:
    packed = as_sequence(sequence, name)
    if packed.alphabet is not None:
        raise ParameterError(Parameter(name), " holds symbols, but find_pattern compares numbers")
    return packed
