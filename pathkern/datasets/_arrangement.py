"""Whether a table's rows are sequences or steps, and which columns then hold ids and times."""

from itertools import combinations

import numpy as np

from pathkern._data import columns as hints
from pathkern._data.errors import Option, ParameterError
from pathkern.datasets._options import is_none
from pathkern.datasets._proposal import Roles

# Ids and times stand at the left, so unnamed ones are sought only among this many columns.
_LEADING = 4
# More columns than this under one stem, such as v1, v2, ..., are likelier steps than channels.
_FEW_NUMBERED = 4


def find_layout(roles: Roles, row_names: list[int]) -> None:
    """Ids that repeat beside times make a table long, and times alone make it one recording."""
    table, ids, times = roles.table, roles["id_column"], roles["time_column"]
    data = [table.name(i) for i in roles.values if not (table.role(i) or i in table.text_columns)]
    numbered = hints.numbered_as(data)
    if roles.layout is None and not times and (table.is_key(*ids) if ids else numbered == "steps"):
        roles.layout = "wide"
    if roles.layout == "wide":
        return
    are_named = bool(table.names) and numbered in (None, "channels")
    clocks = times or roles.hinted("time") or _unnamed_times(roles, are_named)
    may_be_long = clocks or roles.layout or are_named
    if may_be_long and roles.layout != "recording" and roles.options.id_column is None:
        ids.extend(_find_ids(roles, clocks))
    if not times:
        times.extend(_find_times(roles, clocks))
    if roles.layout == "long" and not ids:
        raise ParameterError("a long table needs ", Option("id_column"))
    if ids or roles.layout:
        roles.layout = roles.layout or "long"
        return
    roles.layout = "recording" if times else "wide"
    if times and roles.options.time_column is None:
        _question_recording(roles, row_names, numbered == "other" and len(data) > _FEW_NUMBERED)


def _unnamed_ids(roles: Roles) -> list[int]:
    """The columns that keep each value for one run of rows, under names that say nothing."""
    table = roles.table
    return [
        column
        for column in roles.free[:-1][:_LEADING]
        if not table.role(column)
        and (column in table.text_columns or table.shows(column, hints.are_whole))
        and hints.comes_in_runs(table.codes(column))
    ]


def _unnamed_times(roles: Roles, are_named: bool) -> list[int]:
    """A column that runs as times do, under a name that does not say so."""
    if roles.options.time_column is not None or is_none(roles.options.ignore):
        return []
    table, leading = roles.table, roles.free[:-1][:_LEADING]
    # Without a header, classes that take turns in column 0 count in the same way.
    for column in leading if table.names else [column for column in leading if column]:
        if table.shows(column, hints.counts_steps) and any(
            2 * table.count(i) <= table.height and table.is_key(i, column)
            for i in leading + roles["id_column"]
        ):
            roles.doubt(column, "counts up and starts again, as times do", None)
            return [column]
        is_alone = are_named and not (roles["label"] or roles.texts or roles["id_column"])
        if is_alone and table.shows(column, hints.rises_evenly):
            roles.doubt(column, "rises evenly, as times do", None)
            return [column]
    return []


def _find_ids(roles: Roles, times: list[int]) -> list[int]:
    """The fewest columns within which no time repeats and no label changes."""
    table, label = roles.table, roles["label"]
    if set(times) & set(table.index_columns):
        levels = [column for column in table.index_columns if column not in times]
        if levels:
            return levels
    cases, groups = roles.hinted("id", "symbols"), roles.hinted("group")
    owners = cases + groups + roles["group_column"]
    if owners and roles.wants_label:  # the text beside named ids is the likely label
        label = roles.like_labels([i for i in roles.texts if not table.role(i)])[:1]
    elif not (owners or times or is_none(roles.options.ignore)):
        owners = [i for i in _unnamed_ids(roles) if label or i not in table.text_columns]
    if times and cases and len(owners) == 1:
        return cases
    if times and not owners and table.is_key(*times):
        return []
    unnamed = [i for i in roles.free[:_LEADING] if times and i not in owners + times + label]
    pool = owners + [i for i in unnamed if 2 * table.count(i) <= table.height] + label * bool(times)
    constant = label if times else label + owners
    for key in (list(key) for size in (1, 2, 3) for key in combinations(pool[:6], size)):
        if key == label:
            continue
        is_constant = table.count(*key, *constant) == table.count(*key)
        if is_constant and (table.is_key(*key, *times) if times else not table.is_key(*key)):
            if not (times and len(key) == 1 and key == (cases or groups)):
                roles.doubt(key[0], "repeats, so it may tell sequences of rows apart", None)
            return key
    return (cases + groups)[:1] if times else []  # so that the rows that clash get named


def _find_times(roles: Roles, clocks: list[int]) -> list[int]:
    """Of several columns of times, the one or two that put each sequence's steps in order."""
    for key in (key for size in (1, 2) for key in combinations(clocks, size) if clocks[1:]):
        if roles.table.is_key(*roles["id_column"], *key):
            if len(key) > 1:
                together = f"and {roles.table.describe(key[1])} may together be the times"
                roles.doubt(key[0], together, None)
            return list(key)
    return clocks[:1]


def _question_recording(roles: Roles, row_names: list[int], are_numbered: bool) -> None:
    """A time on each row may as well be when that row's own sequence was taken."""
    table, times = roles.table, roles["time_column"]
    labels = roles["label"] or (roles.texts if roles.wants_label else [])
    varies = any(table.count(column) > 1 for column in labels)
    has_ids = any(table.role(column) in ("id", "group") for column in row_names)
    is_dated = not table.shows(times[0], lambda values: bool(np.isfinite(values).all()))
    if (
        (are_numbered and (varies or has_ids or is_dated))
        or not table.is_key(*times)
        or (varies and not table.names)
    ):
        roles.layout = "wide"
        while times:
            roles.doubt(times.pop(), "seems to hold times, but each row may be a sequence")
    elif varies or has_ids:
        roles.doubt(times[0], "holds times, but labels or ids differ from row to row", None)
        if varies:
            roles["ignore"].extend(labels)
            roles["label"].clear()
