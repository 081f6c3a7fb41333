"""The .ts format of aeon and sktime: declarations, then channel:channel:label on each line."""

import re

import numpy as np

from pathkern.datasets._labels import parse_labels, respell
from pathkern.datasets._lines import Lines, split_at_data
from pathkern.datasets._numbers import parse_cells, parse_channels
from pathkern.datasets._options import Options, is_none
from pathkern.datasets._sequences import Dataset, Floats, join_channels
from pathkern.datasets._times import rank_times

_PAIR = r"\s*+\([^(),]*+,[^(),]*+\)\s*+"
_STAMPED_ROW = re.compile(rf"{_PAIR}(?:[,:]{_PAIR})*+")


def read_ts(lines: Lines, options: Options) -> Dataset:
    head, cases = split_at_data(lines)
    tags = {words[0].lower(): words[1:] for words in map(str.split, head.texts)}
    if not tags.keys() & {"@classlabel", "@targetlabel"}:
        raise ValueError("the header needs @classLabel or @targetLabel, to say if there are labels")
    rows, y = cases.texts, None
    has_targets = _flag(tags, "@targetlabel")
    if has_targets or _flag(tags, "@classlabel"):
        parts = [row.rpartition(":") for row in rows]
        rows = [part[0] for part in parts]
        if "" in rows:
            raise ValueError(
                f"{cases.place(rows.index(''))}: expected values, then ':' and a label"
            )
        if not is_none(options.label):
            labels = [part[2].strip() for part in parts]
            y = parse_labels(labels, cases.place, has_targets or options.regression)
            if y.dtype.kind == "U" and (classes := tags["@classlabel"][1:]):
                _check_classes(y.tolist(), classes, cases)

    channels: Floats | list[Floats]
    if _flag(tags, "@timestamps"):
        channels, counts = _parse_stamped(rows, cases)
    else:
        counts = [row.count(":") + 1 for row in rows]
        owners = np.repeat(np.arange(len(rows)), counts)
        channels = parse_channels(
            [channel for row in rows for channel in row.split(":")],
            lambda i: f"{cases.place(owners[i])}, channel {i - owners.searchsorted(owners[i])}",
        )
    _check_sizes(tags, counts, channels, cases)
    return Dataset(join_channels(channels, counts, cases.place), y)


def _flag(tags: dict[str, list[str]], name: str) -> bool:
    word = "".join(tags.get(name, ["false"])[:1]).lower()
    if word not in ("true", "false"):
        raise ValueError(f"{name} must be followed by true or false, not {word!r}")
    return word == "true"


def _check_classes(labels: list[str], classes: list[str], cases: Lines) -> None:
    declared = {name.lower() for name in classes}
    for i, label in enumerate(respell(np.array(labels), np.array(classes)).tolist()):
        if not declared.issuperset(label.lower().split()):
            raise ValueError(f"{cases.place(i)}: @classLabel does not list {label[:40]!r}")


def _check_sizes(
    tags: dict[str, list[str]], counts: list[int], channels: Floats | list[Floats], cases: Lines
) -> None:
    """Hold a file to its header: that shows a lost value, or a label taken for a channel."""
    declared = ["1"] if _flag(tags, "@univariate") else tags.get("@dimensions", [])
    if declared and declared[0] != str(counts[0]):
        raise ValueError(
            f"{cases.place(0)}: {counts[0]} channels, but the header declares {declared[0]}"
        )
    if _flag(tags, "@equallength") and isinstance(channels, list):
        for i, length in enumerate(len(channels[j]) for j in np.cumsum(counts) - 1):
            if length != len(channels[0]):
                raise ValueError(
                    f"{cases.place(i)}: {length} steps, but {cases.place(0)} has "
                    f"{len(channels[0])} and the header says @equalLength true"
                )


def _parse_stamped(rows: list[str], cases: Lines) -> tuple[list[Floats], list[int]]:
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

    ranks = np.split(rank_times(list(map(str.strip, cells[::2])), place), ends[:-1])
    values = np.split(parse_cells(cells[1::2], place), ends[:-1])
    channels: list[Floats] = []
    for i, case in enumerate(sizes):
        times, steps = np.unique(ranks[i], return_inverse=True)
        slots = np.repeat(np.arange(len(case)), case) * len(times) + steps
        if np.bincount(slots).max() > 1:
            raise ValueError(f"{cases.place(i)}: a channel has two values at one time")
        aligned = np.full((len(case), len(times)), np.nan)
        aligned.flat[slots] = values[i]
        channels.extend(aligned)
    return channels, [len(case) for case in sizes]
