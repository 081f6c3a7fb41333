"""The .ts format of aeon and sktime: declarations, then channel:channel:label on each line."""

import re

import numpy as np
import pyarrow as pa

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices
from pathkern.datasets._collection import Contents, join_channels
from pathkern.datasets._files import Lines, split_at_data
from pathkern.datasets._labels import Texts, parse_labels, respell, tidy_label
from pathkern.datasets._numbers import parse_numbers, parse_runs
from pathkern.datasets._options import Options, is_none
from pathkern.datasets._times import parse_times

_PAIR = r"\s*+\([^(),]*+,[^(),]*+\)\s*+"
_STAMPED_ROW = re.compile(rf"{_PAIR}(?:[,:]{_PAIR})*+")


def read_ts(lines: Lines, options: Options) -> Contents:
    head, cases = split_at_data(lines)
    tags = {words[0].lower(): words[1:] for words in map(str.split, head.texts)}
    if not tags.keys() & {"@classlabel", "@targetlabel"}:
        raise ValueError("the header needs @classLabel or @targetLabel, to say if there are labels")
    has_targets, y = _flag(tags, "@targetlabel"), None
    if has_targets or _flag(tags, "@classlabel"):
        parts = [row.rpartition(":") for row in cases.texts]
        rows = [part[0] for part in parts]
        if "" in rows:
            raise ValueError(
                f"{cases.place(rows.index(''))}: expected values, then ':' and a label"
            )
        labels = Texts.of(part[2].strip() for part in parts)
        if not (is_none(options.label) or options.labelled is False or labels.distinct == ["?"]):
            y = parse_labels(labels, cases.place, has_targets or options.regression)
            if y.dtype.kind == "U" and (classes := tags["@classlabel"][1:]):
                _check_classes(labels, classes, cases)
    else:  # aeon ends every channel with a colon, whether or not a label follows
        rows = [row.removesuffix(":") for row in cases.texts]

    if _flag(tags, "@timestamps"):
        values, lengths, counts = _parse_stamped(rows, cases)
    else:
        counts = np.array([row.count(":") + 1 for row in rows])
        owners = np.repeat(np.arange(len(rows)), counts)
        values, lengths = parse_runs(
            [channel for row in rows for channel in row.split(":")],
            lambda i: f"{cases.place(owners[i])}, channel {i - owners.searchsorted(owners[i])}",
        )
    data = join_channels(values, lengths, counts, cases.place)
    _check_sizes(tags, data, cases)
    return Contents(data, y, place=cases.place)


def _flag(tags: dict[str, list[str]], name: str) -> bool:
    word = "".join(tags.get(name, ["false"])[:1]).lower()
    if word not in ("true", "false"):
        raise ValueError(f"{name} must be followed by true or false, not {word!r}")
    return word == "true"


def _check_classes(labels: Texts, classes: list[str], cases: Lines) -> None:
    declared = {tidy_label(name).lower() for name in classes}
    spellings = respell(list(map(tidy_label, labels.distinct)), classes)
    for label, spelling in zip(labels.distinct, spellings, strict=True):
        if not declared.issuperset(tidy_label(spelling).lower().split()):
            place = cases.place(labels.first_row(label))
            raise ValueError(f"{place}: @classLabel does not list {label[:40]!r}")


def _check_sizes(tags: dict[str, list[str]], data: Sequences, cases: Lines) -> None:
    """Hold a file to its header: that shows a lost value, or a label taken for a channel."""
    # The specification says @dimensions, and aeon writes @dimension.
    counts = [*tags.get("@dimensions", [])[:1], *tags.get("@dimension", [])[:1]]
    for count in ["1"] * _flag(tags, "@univariate") + counts:
        if count != str(data.channels):
            raise ValueError(
                f"{cases.place(0)}: {data.channels} channels, but the header declares {count}"
            )
    if not _flag(tags, "@equallength"):
        return
    for i in np.flatnonzero(data.lengths != data.lengths[0])[:1]:
        raise ValueError(
            f"{cases.place(i)}: {data.lengths[i]} steps, but {cases.place(0)} has "
            f"{data.lengths[0]} and the header says @equalLength true"
        )
    length = "".join(tags.get("@serieslength", [])[:1])
    if length.isdecimal() and 0 < int(length) != data.longest and not _flag(tags, "@timestamps"):
        raise ValueError(
            f"{cases.place(0)}: {data.longest} steps, but the header says @seriesLength {length}"
        )


def _parse_stamped(rows: list[str], cases: Lines) -> tuple[Array, Indices, Indices]:
    """Channels of (time,value) pairs, aligned on all the times that their sequence has."""
    cells: list[str] = []
    sizes = []  # of each channel of each sequence
    for i, row in enumerate(rows):
        if not _STAMPED_ROW.fullmatch(row):
            raise ValueError(f"{cases.place(i)}: expected (time,value) pairs")
        parts = re.split(r"\)\s*:", row)
        sizes.append([part.count("(") for part in parts])
        cells += ",".join(parts).replace("(", "").replace(")", "").split(",")
    ends = np.cumsum([sum(case) for case in sizes])

    def place(pair: int) -> str:
        return cases.place(int(ends.searchsorted(pair, side="right")))

    stamps = np.split(parse_times(pa.array(list(map(str.strip, cells[::2]))), place), ends[:-1])
    values = np.split(parse_numbers(pa.array(cells[1::2]), place), ends[:-1])
    channels: list[Array] = []
    for i, case in enumerate(sizes):
        times, steps = np.unique(stamps[i], return_inverse=True)
        slots = np.repeat(np.arange(len(case)), case) * len(times) + steps
        if np.bincount(slots).max() > 1:
            raise ValueError(f"{cases.place(i)}: a channel has two values at one time")
        aligned = np.full((len(case), len(times)), np.nan)
        aligned.flat[slots] = values[i]
        channels.extend(aligned)
    lengths, counts = (np.array(list(map(len, items))) for items in (channels, sizes))
    return np.concatenate(channels), lengths, counts
