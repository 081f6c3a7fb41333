"""The .ts format of aeon and sktime: declarations, then channel:channel:label on each line."""

import re

import numpy as np

from pathkern.datasets._labels import parse_labels, respell
from pathkern.datasets._lines import Lines, split_at_data
from pathkern.datasets._numbers import parse_cells, parse_channels
from pathkern.datasets._options import Options, is_none
from pathkern.datasets._sequences import Dataset, Floats, join_channels
from pathkern.datasets._times import rank_times

_STAMPED_STEP = re.compile(r"\(([^(),]*),([^(),]*)\)")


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

    if _flag(tags, "@timestamps"):
        stamped = [_parse_stamped(row, cases.place(i)) for i, row in enumerate(rows)]
        counts = [len(sequence) for sequence in stamped]
        channels: Floats | list[Floats] = [channel for case in stamped for channel in case]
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


def _parse_stamped(row: str, place: str) -> list[Floats]:
    """Channels of (time,value) pairs, aligned on all the times that any of them has."""
    if stray := _STAMPED_STEP.sub("", row).strip(",: \t"):
        raise ValueError(f"{place}: expected (time,value) pairs, not {stray[:40]!r}")
    channels = [_STAMPED_STEP.findall(part) for part in re.split(r"(?<=\))\s*:", row)]
    pairs = [pair for channel in channels for pair in channel]
    if not pairs:
        raise ValueError(f"{place}: the sequence has no values")
    steps = rank_times([stamp.strip() for stamp, _ in pairs], lambda _: place)
    owners = np.repeat(np.arange(len(channels)), [len(channel) for channel in channels])
    if len(set(zip(owners, steps, strict=True))) < len(pairs):
        raise ValueError(f"{place}: a channel has two values at one time")
    aligned = np.full((len(channels), steps.max() + 1), np.nan)
    aligned[owners, steps] = parse_cells([value for _, value in pairs], lambda _: place)
    return list(aligned)
