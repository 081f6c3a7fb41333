"""What suggests that a column is not data: its name, or the pattern of its values.

The readers and the estimators share these hints, so that a table and a DataFrame fare alike.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from pathkern._data.types import Array

Role = Literal["label", "id", "group", "row", "time", "symbols"]

# Things of which each usually is one sequence, and things that usually own several.
_CASES = "case instance item recording record sample series trial segment window run episode"
_OWNERS = "subject subj patient participant user person session animal device site"
_CYCLES = "month day weekday week hour minute second"
_SPANS = f"{_CYCLES} year sec ms frame epoch tick cycle visit"
_CLOCKS = "t time timestamp timestep timepoint step date datetime ts ds elapsed clock"
_WORDS: dict[Role, str] = {
    "label": "label class classe classlabel classval target category",
    "id": f"{_CASES} id name file filename uuid pid sid seqid sequenceid uniqueid",
    "group": _OWNERS,
    "row": "index idx row rowid rownumber counter",
    "time": f"{_CLOCKS} {_SPANS} timems",
    "symbols": "sequence seq",
}
_ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}
_ID_WORDS = frozenset({"id", "ids", "uuid", "idx", "no", "nr", "num", "number", "code", "name"})
_STEP_STEMS = frozenset(f"{_CLOCKS} {_SPANS} h lag".split())
_CHANNEL_STEMS = frozenset({"c", "ch", "chan", "channel", "dim", "var", "sensor", "lead", "axis"})

# Fewer values than this fall into a pattern by chance too often for it to be a hint.
ENOUGH_ROWS = 9
# A pattern is sought in this many rows first, which spares most columns a look at the rest.
HEAD_ROWS = 5000
IN_RUNS = "keeps each of its values for one run of rows"
CONTENTS = {"label": "labels", "time": "times", "row": "row numbers", "id": "ids", "group": "ids"}


def name_key(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.lower())


def role_of(name: str) -> Role | None:
    """What a name says that its column is for.

    >>> [role_of(name) for name in ("PatientID", "record_no", "Time (s)", "time_3", "valid")]
    ['group', 'id', 'time', None, None]
    """
    if name[-1:].isdigit():  # one of a run of steps or channels, unless pandas made the name up
        return "row" if name.startswith("Unnamed") and name[-2:] in (" 0", "_0") else None
    key = name_key(name)
    if role := _ROLES.get(key) or _ROLES.get(key.removesuffix("s") if len(key) > 3 else ""):
        return role
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    if key.endswith("id") and key[:-2] in _ROLES:
        words = [key[:-2], "id"]
    if len(words) < 2:
        return None
    first = _ROLES.get(words[0])
    if words[-1] in _ID_WORDS and first:
        return "id" if first == "symbols" else first
    if "id" in (words[0], words[-1]):
        return "group" if _ROLES.get(words[-1]) == "group" else "id"
    return "time" if words[0] in ("time", "timestamp", "date", "datetime", "elapsed") else None


def is_cyclic(name: str) -> bool:
    """Whether times of this name start again, as hours and months do."""
    return name_key(name).removesuffix("s") in _CYCLES.split()


def is_span(name: str) -> bool:
    """Whether a name is a unit of time, which may as well be one feature among others."""
    return name_key(name).removesuffix("s") in _SPANS.split()


def stem(name: str) -> str | None:
    """The letters of a numbered name, such as "t" of "T_12"; None if it has no number."""
    if (start := name.rstrip("0123456789")).isalpha():  # most names, and much quicker
        return None if start == name else start.lower()
    return re.sub(r"[\W\d_]", "", name.lower()) if re.search(r"\d", name) else None


def numbered_as(names: Sequence[str]) -> Literal["steps", "channels", "other"] | None:
    """What most of these names count, such as t0, t1, ... or ch0, ch1, ...; None if nothing."""
    stems = Counter(letters for letters in map(stem, names) if letters is not None)
    letters, count = (stems.most_common(1) or [("", 0)])[0]
    if count < 2 or 2 * stems.total() < len(names):
        return None
    if letters in _STEP_STEMS:
        return "steps"
    return "channels" if letters in _CHANNEL_STEMS else "other"


def odd_names(names: Sequence[str]) -> list[int]:
    """The columns without a number in a table of numbered steps, such as age in age,t0,t1,..."""
    odd = [i for i, name in enumerate(names) if stem(name) is None]
    # Tables of features have runs like s1 to s6 too, but those make up less of the table.
    return odd if numbered_as(names) == "steps" or 4 * len(odd) <= len(names) else []


def are_whole(values: Array) -> bool:
    return bool((values == np.floor(values)).all())


def lack_fractions(values: Array) -> bool:
    """As `are_whole`, but gaps and text, which are NaN, do not count against it."""
    return are_whole(np.nan_to_num(values))


def counts_rows(values: Array) -> bool:
    """Whether whole numbers rise on every row, as even a filtered index does."""
    rises = np.diff(values)
    if not (len(rises) and values[0] >= 0 and are_whole(values)):
        return False
    return bool((rises == 1).all() or (len(rises) >= ENOUGH_ROWS and (rises > 0).all()))


def rises_evenly(values: Array) -> bool:
    rises = np.diff(values)
    return (
        len(rises) >= ENOUGH_ROWS and bool(rises[0] > 0) and np.allclose(rises, rises[0], 0.02, 0)
    )


def counts_steps(values: Array) -> bool:
    """Whether values rise evenly and start again, as the times of a table of steps do."""
    rises = np.diff(values)
    restarts = values[1:] == values.min()
    if len(rises) < 4 or not restarts.any() or restarts.all():
        return False
    step = rises[~restarts][0]
    return bool(0 < 1.5 * step < np.ptp(values) and np.allclose(rises[~restarts], step))


def comes_in_runs(values: Array) -> bool:
    """Whether each of several whole numbers fills one run of rows, as the ids of steps do."""
    runs = int(np.count_nonzero(np.diff(values))) + 1
    return 4 <= runs <= len(values) / 3 and are_whole(values) and len(np.unique(values)) == runs


def pattern_hints(
    columns: Sequence[int], shows: Callable[[int, Callable[[Array], bool]], bool]
) -> dict[int, str]:
    """The outer columns of a table of sequences whose values are those of an id or a counter.

    `shows(column, pattern)` tests a column's values. There are no hints if the middle column has
    such a pattern too: the data is then of that kind.
    """

    def hint(column: int) -> str | None:
        fewest = ENOUGH_ROWS if column else 4  # an index is at home in column 0
        if shows(column, lambda values: len(values) >= ENOUGH_ROWS and counts_steps(values)):
            return "counts up and starts again"
        if shows(column, lambda values: len(values) >= fewest and counts_rows(values)):
            return "counts the rows"
        if shows(column, rises_evenly):
            return "rises evenly, as times do"
        if shows(column, comes_in_runs):
            return IN_RUNS
        # Further in, a whole-numbered measurement is likelier than an id, unless it has no holes.
        may_be_id = shows(column, _are_keys) and (column == columns[0] or shows(column, _are_dense))
        if may_be_id and not shows(middle, lack_fractions):
            return "looks like an index"
        return None

    if len(columns) < 2:
        return {}
    middle = columns[-1 if len(columns) < 5 else len(columns) // 2]
    outer = [column for column in (*columns[:3], *columns[-2:]) if column != middle]
    hints = {column: reason for column in dict.fromkeys(outer) if (reason := hint(column))}
    usual = hint(middle) if hints else None
    return {} if usual else hints


def _are_keys(values: Array) -> bool:
    is_enough = len(values) >= ENOUGH_ROWS
    return is_enough and are_whole(values) and len(np.unique(values)) == len(values)


def _are_dense(values: Array) -> bool:
    # Of a long column, only the top may be here, and that it has no repeats says enough.
    return len(values) >= HEAD_ROWS or bool(np.ptp(values) < 2 * len(values))


def constant_columns(values: Array, starts: Array) -> list[int]:
    """The channels that never change within a sequence, but differ between sequences."""
    if len(values) == len(starts) - 1:
        return []
    lowest, highest = (extreme.reduceat(values, starts[:-1]) for extreme in (np.fmin, np.fmax))
    differs = np.fmin.reduce(lowest) < np.fmax.reduce(highest)
    return np.flatnonzero(differs & ~(lowest < highest).any(axis=0)).tolist()


def counting_columns(values: Array, starts: Array, has_times: bool) -> list[int]:
    """The channels that count evenly, up or down, or that rise on every step of every sequence.

    If the times are known, an uneven rise is as likely a running total, unless its values are as
    large as seconds since 1970.
    """
    inside = _within_sequences(starts)
    if np.count_nonzero(inside) < 2 * ENOUGH_ROWS:
        return []

    def counts(channel: Array) -> bool:
        rises = np.diff(channel)[inside[: len(channel) - 1]]
        is_even = rises.all() and np.allclose(rises, rises[:1], rtol=0.02, atol=0)
        return bool(is_even or ((rises > 0).all() and (not has_times or channel.min() > 1e9)))

    # A look at the first rows spares most channels the whole test.
    return [i for i, channel in enumerate(values.T) if counts(channel[:100]) and counts(channel)]


def _within_sequences(starts: Array) -> Array:
    """For each pair of neighbouring rows, whether both belong to one sequence."""
    inside = np.ones(starts[-1] - 1, dtype=bool)
    inside[starts[1:-1] - 1] = False
    return inside


def _falls(times: Array, starts: Array) -> tuple[Array, Array]:
    """The rows after which a sequence's times go back, and the sequence of each."""
    falls = np.flatnonzero(_within_sequences(starts) & (times[1:] < times[:-1]))
    return falls, np.searchsorted(starts, falls, side="right") - 1


def may_have_wrapped(times: Array, starts: Array, cyclic: bool = False) -> bool:
    """Whether times, in the order of their rows, fall back only as a clock does at midnight.

    Sorting such times would move the end of a sequence to its start. Shuffled rows fall often, and
    by any amount; a clock falls seldom, and by most of its range.
    """
    falls, owners = _falls(times, starts)
    if not len(falls):
        return False
    spans = np.maximum.reduceat(times, starts[:-1]) - np.minimum.reduceat(times, starts[:-1])
    drops = times[falls] - times[falls + 1]
    rows_a_fall = np.diff(starts)[np.unique(owners)].sum() / len(falls)
    if rows_a_fall < 3 or (drops <= spans[owners] / 2).any():
        return False
    # A short sequence such as 22, 23, 0, 1 gives itself away by the hole in its sorted times.
    rises = np.diff(times)[_within_sequences(starts) & (times[1:] > times[:-1])]
    has_hole = len(rises) > 0 and (drops > 1.5 * rows_a_fall * np.median(rises)).any()
    return bool(cyclic or has_hole or rows_a_fall >= ENOUGH_ROWS - 1)


def may_be_set_back(times: Array, starts: Array) -> bool:
    """Whether times, in the order of their rows, cover a stretch twice, as when summer time ends.

    Sorting such times would interleave two runs of rows. It does not do that to blocks that are
    out of order, or to a row that came late; and shuffled rows have no long runs.
    """
    (falls, owners), lengths = _falls(times, starts), np.diff(starts)
    if not 0 < (ENOUGH_ROWS - 1) * len(falls) <= lengths[np.unique(owners)].sum():
        return False
    order = np.lexsort((times, np.repeat(np.arange(len(lengths)), lengths)))
    runs = np.searchsorted(falls, order)
    # In time order, one late row makes three changes of run, and two shared steps make five.
    return bool(np.count_nonzero(np.diff(runs)[_within_sequences(starts)]) >= 5 * len(falls))
