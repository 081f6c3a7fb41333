"""DataFrames of pandas and polars, given straight to a kernel or an estimator.

A frame is taken if its layout is certain. Any other goes through `datasets.read_collection`, which
has options. Neither library is imported unless the caller already holds one of its objects.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from pathkern._data import columns
from pathkern._data.errors import Message, Parameter, ParameterError
from pathkern._data.named import Names
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array

_NUMERAL = re.compile(r"\s*[-+\N{MINUS SIGN}]?[.,]?\d[\d.,]*(e[-+]?\d+)?\s*", re.IGNORECASE)


def is_frame(X: Any) -> bool:
    return hasattr(type(X), "columns") and hasattr(type(X), "dtypes")


def column_names(frame: Any) -> tuple[str, ...]:
    """As in scikit-learn, columns have names only if all of them are text."""
    names = tuple(getattr(frame.columns, "tolist", frame.columns.copy)())
    return names if all(isinstance(name, str) for name in names) else ()


def _column(frame: Any, i: int) -> Array:
    return np.asarray(frame.iloc[:, i] if hasattr(type(frame), "iloc") else frame[:, i])


def _floats(frame: Any, i: int) -> Array:
    cells = _column(frame, i)
    return cells.astype(float) if cells.dtype.kind in "iuf" else np.full(len(cells), np.nan)


def _unclear(place: Message, problem: str, if_data: str = "pass a NumPy array") -> ParameterError:
    return ParameterError(
        place,
        f"{problem}. Read the table with pathkern.datasets.read_collection, which gives each "
        f"column its role; or, if all of it is data, {if_data}",
    )


def is_nested(frame: Any) -> bool:
    """Whether a cell holds a whole channel, as in sktime."""
    if 0 in frame.shape:
        return False
    cells = frame.iat if hasattr(type(frame), "iat") else frame
    return is_series(cells[0, 0]) or is_series(cells[0, frame.shape[1] - 1])


def is_series(cell: Any) -> bool:
    return isinstance(cell, list) or bool(getattr(cell, "shape", ()))


def nested_sequences(frame: Any, place: Message) -> list[Any]:
    cells = [_column(frame, i) for i in range(frame.shape[1])]
    for name, column in zip(frame.columns, cells, strict=True):
        if not all(map(is_series, column)):
            raise _unclear(place, f": column {name!r} does not hold a series in every cell")
    if len(cells) == 1:
        return list(cells[0])
    for i, row in enumerate(zip(*cells, strict=True)):
        if len(lengths := set(map(len, row))) > 1:
            raise ParameterError(
                place,
                f": the channels of sequence {i} have from {min(lengths)} to {max(lengths)} "
                "steps; they must be equally long, with NaN for a missing value",
            )
    return [np.column_stack(row) for row in zip(*cells, strict=True)]


def is_indexed_by_time(frame: Any, place: Message) -> bool:
    """Whether the index is (case, time), so that each row is a step."""
    index = getattr(frame, "index", None) if hasattr(type(frame), "iloc") else None
    if index is None or not len(index):
        return False
    role = columns.role_of(str(index.names[-1] or ""))
    numbered = columns.numbered_as(list(map(str, frame.columns)))
    if index.nlevels == 1:
        if role in ("id", "group") and numbered is None and not index.is_unique:
            raise _unclear(place, f": its index {index.name!r} repeats, so a row may be a step")
        return False
    if role in ("id", "group") or (role is None and numbered == "steps"):
        return False
    # More numbered columns than this, under no word for a channel, are as likely to be steps.
    if numbered == "steps" or (role is None and numbered == "other" and frame.shape[1] > 16):
        raise _unclear(place, " has an index of several levels, so a row may be a step")
    return True


def indexed_sequences(frame: Any, place: Message) -> Sequences:
    """One sequence for each case of a (case, time) index, in order of first appearance."""
    owners = frame.index.droplevel(-1).factorize()[0]
    stamps = frame.index.get_level_values(-1)
    if hasattr(stamps, "asi8") and stamps.asi8 is not None and not stamps.hasnans:
        stamps = stamps.asi8
    times = np.asarray(stamps)
    if times.dtype.kind not in "iuf" or np.isnan(times).any() or owners.min() < 0:
        raise _unclear(place, ": its index must give each row a case, and a number or a date")
    for name, dtype in frame.dtypes.items():
        if dtype.kind not in "biuf":
            raise _unclear(place, f": column {name!r} does not hold numbers", "convert it")
    require_only_channels(column_names(frame), place)
    order = np.lexsort((times, owners))
    values = frame.to_numpy(dtype=np.float64, na_value=np.nan).take(order, axis=0)
    data = Sequences.from_lengths(np.ascontiguousarray(values), np.bincount(owners))
    if ((np.diff(times[order]) == 0) & (np.diff(owners[order]) == 0)).any():
        raise _unclear(place, ": its index gives a case the same time twice")
    as_given = times[np.argsort(owners, kind="stable")]
    is_cyclic = columns.is_cyclic(str(frame.index.names[-1]))
    is_dated = frame.index.levels[-1].dtype.kind not in "iuf"
    has_wrapped = not is_dated and columns.may_have_wrapped(as_given, data.starts, is_cyclic)
    if has_wrapped or columns.may_be_set_back(as_given, data.starts):
        raise _unclear(place, ": its times fall back, as if they had wrapped", "sort its index")
    if len(constant := columns.constant_columns(data.values, data.starts)) < data.channels:
        for i in constant:
            problem = f": column {frame.columns[i]!r} is constant within each sequence"
            raise _unclear(place, problem, "name it there in keep=")
    return data.with_names(Names(channels=column_names(frame)))


def case_index(X: Any) -> Any:
    """The cases of a frame that is indexed by (case, time), in order; None for other input."""
    has_levels = is_frame(X) and getattr(getattr(X, "index", None), "nlevels", 1) > 1
    if has_levels and not is_nested(X) and is_indexed_by_time(X, Parameter("X")):
        return X.index.droplevel(-1).unique()
    return None


def require_case_order(X: Any, **per_case: Any) -> None:
    """Refuse a Series that has the cases of X in another order, as one from `groupby` may."""
    if (cases := case_index(X)) is None:
        return
    for name, given in per_case.items():
        if not hasattr(given, "iloc") or len(given) != len(cases):
            continue
        is_numbered = type(given.index).__name__ == "RangeIndex" and given.index.name is None
        if not (is_numbered or given.index.equals(cases)) and set(given.index) == set(cases):
            raise ValueError(
                f"{name} has the cases of X in another order than that in which they first appear "
                f"there. Use {name}.loc[X.index.droplevel(-1).unique()]"
            )


def require_only_channels(names: Sequence[str], place: Message) -> None:
    for name in names:
        if seems := columns.CONTENTS.get(columns.role_of(name) or ""):
            raise _unclear(place, f": column {name!r} seems to hold {seems}, not a channel")


def require_one_sequence_a_row(frame: Any, place: Message, are_vectors: bool) -> None:
    """Refuse a frame of which a row may be only a step, or a column may not be data."""
    names = column_names(frame)
    roles = [columns.role_of(name) for name in names]
    # Among the features of a vector, a month or a category is nothing unusual.
    has_ids = not are_vectors or {"id", "group", "row"} & set(roles)
    for i, (name, role) in enumerate(zip(names, roles, strict=True)):
        if role == "time" and columns.is_span(name) and not (np.diff(_floats(frame, i)) > 0).all():
            continue
        if has_ids and role in columns.CONTENTS:
            raise _unclear(place, f": column {name!r} seems to hold {columns.CONTENTS[role]}")
    if are_vectors:
        return
    for i in columns.odd_names(names):
        raise _unclear(place, f": column {names[i]!r} is unlike the numbered steps beside it")

    def shows(i: int, pattern: Callable[[Array], bool]) -> bool:
        return pattern(floats(i))

    floats = cache(partial(_floats, frame))

    # Two or three columns of evenly spaced numbers are more often a grid of points than ids.
    if frame.shape[1] > 2 and len(frame) >= columns.ENOUGH_ROWS:
        with np.errstate(all="ignore"):
            hints = columns.pattern_hints(range(frame.shape[1]), shows)
        for i, reason in hints.items():
            raise _unclear(place, f": column {frame.columns[i]!r} {reason}")


def refuse_numerals(data: Sequences, place: Message, is_table: bool) -> None:
    """Numbers that were read as text would each be a symbol that equals only itself."""
    alphabet = data.alphabet or ()
    sample = alphabet[:: 1 + len(alphabet) // 100]
    numerals = [x for x in sample if isinstance(x, str) and len(x) > 1 and _NUMERAL.fullmatch(x)]
    # In a list of tokens, codes such as "404" are symbols. They repeat, as measurements do not.
    has_fractions = not all(numeral.isdecimal() for numeral in numerals)
    are_measured = is_table or (has_fractions and 2 * len(alphabet) > len(data.values))
    if are_measured and 2 * len(numerals) > len(sample):
        raise ParameterError(
            place,
            f" holds numbers as text, such as {numerals[0]!r}. Convert them, or read the table "
            "with pathkern.datasets.read_collection, which knows decimal commas",
        )
