"""Importance by replacing stretches of a sequence, from wide ones to narrow ones.

Trying every stretch of a long sequence would take minutes. So at each width, only the places that
have mattered most at greater widths are tried.
"""

from collections.abc import Callable

import numpy as np

from pathkern._data import series
from pathkern._data.sequences import Sequences, in_one_alphabet
from pathkern._data.statistics import centre_and_spread, sample
from pathkern._data.types import Array, Indices
from pathkern._schedule.tiles import blocks
from pathkern.explanations._evidence import Evidence
from pathkern.explanations._splicing import Splicer

_CANDIDATES = 18  # known sequences that are scored, to find donors among them
_DONORS = 3  # the fewest whose median ignores a pattern of one donor's own
_TRIED = (16, 12, 8)  # stretches at an eighth of the length, at a sixteenth, and at each less
# Every stretch is tried with one donor. Those that lose most are confirmed with the others.
_CONFIRMED_SHARE, _LEAST_CONFIRMED = 4, 3
_TRIED_SYMBOLS = 32  # stretches of one width: enough to mark each symbol of a long motif
_SEARCHED_CHANNELS = 4  # those that matter most as wholes, which are then tried from end to end
_TRIED_VALUES = 1 << 13  # short sequences are cheap, so more of their stretches are tried
_FINEST_SHARE = 128  # of the length: narrower stretches of numbers tell little, and cost as much
_BATCH_VALUES = 1 << 22


def donors_for(data: Sequences, known: Sequences | None, evidence: Evidence) -> Sequences:
    """A few sequences as long as this one, and in its alphabet, to take replacements from."""
    length = data.longest
    if known is None:
        shifts = (length * (i + 1) // (_DONORS + 1) for i in range(_DONORS))
        values = np.vstack([np.roll(data.values, shift, axis=0) for shift in shifts])
        return Sequences.from_lengths(values, [length] * _DONORS, data.alphabet)
    _, known = in_one_alphabet(data, known.take(sample(len(known), _CANDIDATES)))
    scores = evidence.of(known)
    if evidence.kind == "number":  # a high one is compared with low ones, and the reverse
        scores = (scores - scores.mean()) * np.copysign(1, evidence.of(data)[0] - scores.mean())
    chosen = np.argsort(scores, kind="stable")[: max(_DONORS, len(known) // 3)]
    if (scores < 0).any():
        chosen = chosen[scores[chosen] < 0]
    known = known.take(chosen)
    if known.alphabet is not None:
        ends = zip(known.starts, known.starts[1:], strict=False)
        values = np.vstack([np.resize(known.values[a:b], (length, 1)) for a, b in ends])
        return Sequences.from_lengths(values, [length] * len(known), known.alphabet).take(
            slice(_DONORS)
        )
    known = series.resampled(known, length)
    # The nearest differ from this sequence in little but what decides.
    gaps = (known.values.reshape(len(known), length, -1) - data.values) / centre_and_spread(known)[
        1
    ]
    return known.take(np.argsort(np.abs(gaps).sum(axis=(1, 2)), kind="stable")[:_DONORS])


def importance_of(
    data: Sequences, donors: Sequences, evidence: Callable[[Sequences], Array]
) -> Array:
    """The loss of evidence for each step of a stretch, averaged over the widths."""
    (length, channels), unaltered = data.values.shape, evidence(data)[0]
    least = max(_TRIED_VALUES // max(data.values.size, 128), _TRIED_SYMBOLS * bool(data.alphabet))
    widths, importance = _widths(length, data.alphabet is not None), np.zeros((length, channels))
    guide = np.zeros_like(importance)
    splicer = Splicer(data, donors)

    def losses_with(which: slice, starts: Indices, width: int, channels: Indices) -> Array:
        """As (stretches, donors)."""
        parts = blocks(len(starts), _BATCH_VALUES // donors.values.size)
        scores = [evidence(splicer.altered(which, starts[p], width, channels[p])) for p in parts]
        return unaltered - np.concatenate(scores).reshape(len(starts), -1)

    for level, width in enumerate(widths):
        starts = _starts(length, width)
        totals = np.vstack([np.zeros(channels), guide.cumsum(axis=0)])
        promise = totals[starts + width] - totals[starts]
        counts = (channels, len(starts) * _SEARCHED_CHANNELS, *_TRIED)
        count = max(least, counts[min(level, len(counts) - 1)])
        places, tried = np.divmod(np.argsort(-promise, None, "stable")[:count], channels)
        first = losses_with(slice(1), starts[places], width, tried)
        losses = first[:, 0].copy()
        if len(donors) > 1:
            large = np.argsort(-np.abs(losses), kind="stable")
            large = large[: max(least, _LEAST_CONFIRMED, len(tried) // _CONFIRMED_SHARE)]
            others = losses_with(slice(1, None), starts[places[large]], width, tried[large])
            losses[large] = np.median(np.hstack([first[large], others]), axis=1)
        found = _spread(losses / width, starts, places, tried, width, importance.shape)
        importance += found
        guide += np.abs(found)
    return importance / len(widths)


def _widths(length: int, are_symbols: bool) -> list[int]:
    """The whole length, a quarter of it, and then halves."""
    finest = 1 if are_symbols else max(1, length // _FINEST_SHARE)
    widths, width = [length], length / 4
    while widths[-1] >= 2 * finest:
        widths.append(max(1, round(width)))
        width /= 2
    return widths


def _starts(length: int, width: int) -> Indices:
    """Of stretches that overlap by half, and reach both ends."""
    count = min(length - width, -(-2 * (length - width) // width)) + 1
    return np.linspace(0, length - width, count).round().astype(np.int64)


def _spread(
    losses: Array,
    starts: Indices,
    places: Indices,
    channels: Indices,
    width: int,
    shape: tuple[int, ...],
) -> Array:
    """At each step, a mean over the stretches that cover it, which favours their middles."""
    taper, steps = np.hanning(width + 2)[1:-1], starts[:, None] + np.arange(width)
    cover = np.bincount(steps.ravel(), np.tile(taper, len(starts)))
    total = np.zeros(shape)
    np.add.at(total, (steps[places], channels[:, None]), losses[:, None] * taper)
    return total / cover[:, None]
