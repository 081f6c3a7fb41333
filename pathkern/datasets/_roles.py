"""What each column of a table is for.

A column becomes data only if nothing suggests that it is an id, a counter, a time or a property of
a whole sequence. Every other column is given its likeliest role, and if any such role is a guess,
one error lists the doubts together with the options that would confirm all of it.
"""

import re

import numpy as np

from pathkern._data import columns as hints
from pathkern._data.errors import Option, ParameterError
from pathkern.datasets._arrangement import find_layout
from pathkern.datasets._numbers import are_booleans, is_text
from pathkern.datasets._options import COLUMN_OPTIONS, Options, is_none
from pathkern.datasets._proposal import Roles
from pathkern.datasets._table import Table

# With so few rows, it is no surprise if every label differs.
_FEW_ROWS = 3
_NUMBER_LIST = re.compile(r"[\[(]?\s*([-+]?\.?\d[-+.\deE]*[,;\s]+)+[-+]?\.?\d[-+.\deE]*\s*[\])]?")
_CONSTANT, _ODD = "is constant within each sequence", "is unlike the numbered steps beside it"
_COUNTS = "runs as a counter or a clock does"


def assign_roles(table: Table, options: Options, label_first: bool) -> Roles:
    """Follow the options, then the header, then the cells. `label_first` is the UCR convention."""
    given = {option: table.find_all(getattr(options, option), option) for option in COLUMN_OPTIONS}
    for option in ("label", "group_column"):
        if len(given[option]) > 1:
            raise ParameterError(Option(option), " takes one column")
    layout = options.layout if options.layout in ("wide", "long", "recording") else None
    roles = Roles(table, options, given, "wide" if table.nested else layout)
    _find_named_label(roles)
    row_names = _set_row_names_aside(roles)
    if not _find_symbols(roles):
        find_layout(roles, row_names)
        _question_names(roles)
        _guess_label(roles, label_first)
        _question_text(roles)
        while not is_none(options.ignore) and _question_values(roles):
            pass  # with one column gone, the next is at the edge
    if roles.doubts:  # the names of rows need no option
        roles["ignore"][:] = [column for column in roles["ignore"] if column not in row_names]
        raise roles.question()
    if roles.layout == "wide" and row_names and not (given["id_column"] or options.id_column):
        roles["ignore"].remove(row_names[0])
        roles["id_column"].append(row_names[0])
    return roles


def _find_named_label(roles: Roles) -> None:
    table, named = roles.table, roles.hinted("label")
    if not roles.wants_label:
        return
    keys = {
        hints.name_key(table.name(i)): i for i in roles.values if table.role(i) in (None, "symbols")
    }
    # Beside an x or a z, y is a coordinate, and alone it is the values.
    if not named and keys.get("y") in roles.free and len(keys) > 1 and not {"x", "z"} & {*keys}:
        named = [keys["y"]] * (
            roles.options.regression or table.shows(keys["y"], hints.lack_fractions)
        )
    roles["label"].extend(named[:1])
    for other in named[1:]:
        both = f"both {table.describe(named[0])} and {table.describe(other)}"
        roles.doubts.append(f"{both} may be the labels")
        roles["ignore"].append(other)


def _set_row_names_aside(roles: Roles) -> list[int]:
    """Leave out the ids and row numbers that differ on every row, and return them, ids first."""
    table = roles.table
    is_unnamed = table.names[:1] == [""] and 0 in roles.free and not table.role(0)
    if is_unnamed and (0 not in table.text_columns or table.is_key(0)):
        table.roles[0] = "row"  # what pandas and R write
    is_one_step = table.height == 1 and roles.hinted("time")
    named = [] if is_one_step else roles.hinted("id") + roles.hinted("group")
    found = [i for i in named + roles.hinted("row") if table.is_key(i)]
    roles["ignore"].extend(found := [i for i in found if table.shows(i, hints.lack_fractions)])
    return found


def _find_symbols(roles: Roles) -> bool:
    """A table of symbols has one column of sequences, and at most labels and names beside it."""
    table, values = roles.table, roles.values
    texts = [column for column in values if column in table.text_columns]
    kept = [i for i in roles["keep"] if i in texts and not are_booleans(table.text_columns[i])]
    named = [i for i in texts if table.role(i) == "symbols" or i in kept]
    is_narrow = len(values) <= 3 and len(values) - len(texts) <= roles.wants_label
    if not texts or not (named or is_narrow) or roles.layout not in (None, "wide") or table.nested:
        return False
    has_times = roles["time_column"] or roles.hinted("time")
    if has_times and not any(4 * table.count(column) > table.height for column in named):
        return False  # the ids of a long table
    size = {column: sum(map(len, table.texts(column).tolist())) for column in named or texts}
    *shorter, longest = sorted(size, key=size.__getitem__)
    is_like_labels = table.texts(longest).repeats() or size[longest] < 2 * table.height
    if not named and len(texts) < len(values) and is_like_labels:
        return False  # labels, beside sequences of one number
    if longest not in roles["keep"] and all(
        map(_NUMBER_LIST.fullmatch, table.text_columns[longest])
    ):
        raise ValueError(
            f"{table.describe(longest)} holds lists of numbers as text; give each number a cell "
            "of its own, or save the table as Parquet"
        )
    roles.layout, roles.symbols = "wide", longest
    if shorter and size[longest] < 2 * size[shorter[-1]]:
        both = f"both {table.describe(longest)} and {table.describe(shorter[-1])}"
        roles.doubts.append(f"{both} may be the sequences")
    if roles.wants_label and (others := roles.free):
        labels = [i for i in others if roles.options.regression or table.texts(i).repeats()]
        labels = others if len(others) == 1 and table.height <= _FEW_ROWS else labels
        if len(labels) != 1 or table.role(labels[0]):
            roles.doubt((labels or others)[0], "may or may not be the labels", None)
        roles["label"].extend(labels[:1])
    if roles.options.id_column is None and not roles["ignore"]:
        roles["id_column"].extend([i for i in roles.texts if table.is_key(i)][:1])
    roles["ignore"].extend(roles.free)
    return True


def _question_names(roles: Roles) -> None:
    table = roles.table
    for column in roles.hinted("group") + roles.hinted("id", "row", "time", "symbols", "label"):
        role, is_index = table.role(column), column in table.index_columns
        is_row_number = role == "row" and (is_index or not table.name(column))
        if is_row_number or (role == "label" and not roles["label"]):
            roles["ignore"].append(column)  # pandas' own numbers, or labels that are not wanted
        elif is_index or not is_none(roles.options.ignore):
            is_group = role in ("group", "id") and _may_be_groups(roles, column)
            reason = f"seems to hold {hints.CONTENTS.get(role or '', 'ids')}, not values"
            roles.doubt(column, reason, "group_column" if is_group else "ignore")


def _may_be_groups(roles: Roles, column: int) -> bool:
    """Whether the column has one value in each sequence, which several sequences share."""
    table, ids = roles.table, roles["id_column"]
    if roles["group_column"] or roles.layout == "recording":
        return False
    count = table.count(*ids) if roles.layout == "long" else table.height
    is_constant = roles.layout == "wide" or table.count(*ids, column) == count
    return is_constant and 1 < table.count(column) < count


def _guess_label(roles: Roles, label_first: bool) -> None:
    table, free = roles.table, roles.free
    if not roles.wants_label or not free or (roles.layout == "recording" and roles.doubts):
        return
    # A sequence may be known by its owner together with its class.
    unnamed_ids = [i for i in roles["id_column"][1:] if not table.role(i) and roles.doubts]
    if texts := roles.texts or [i for i in unnamed_ids if i in table.text_columns]:
        repeating = [i for i in roles.like_labels(texts) if table.texts(i).repeats(0.99)]
        if repeating or table.height <= _FEW_ROWS:
            roles["label"].append((repeating or texts)[0])
        else:
            roles.doubt(texts[0], "has text that seldom repeats, so it may not be labels")
            _guess_label(roles, label_first)
    elif table.nested:
        for column in [column for column in free if column not in table.nested][:1]:
            roles.doubt(column, "holds no series, so it may be labels", "label")
    elif roles.layout == "wide" and table.names:
        unnumbered = [i for i in free if hints.stem(table.name(i)) is None]
        outer, middle = [i for i in (free[-1], free[0]) if i in unnumbered], free[len(free) // 2]
        odd = [i for i in outer if _is_classes(table, i) and not _is_classes(table, middle)]
        if odd := odd or outer * (len(unnumbered) == 1 and len(free) > 2):
            roles.doubt(odd[0], "is unlike the others, so it may be labels", "label")
    elif roles.layout == "wide":
        _take_first_as_label(roles, label_first)


def _take_first_as_label(roles: Roles, is_ucr: bool) -> None:
    """A bare table of numbers has its labels first, unless the cells speak against it."""
    table, free = roles.table, roles.free
    first, last, is_few = free[0], free[-1], table.height <= _FEW_ROWS
    rival = [last] * (last != first and _is_classes(table, last))
    precedes_classes = len(free) > 2 and is_few and _is_classes(table, free[1], 1)
    if table.shows(first, hints.counts_rows) and (precedes_classes or not is_few):
        roles.doubt(first, "counts the rows, so it may be an index or labels")
        if len(free) > 2:
            _take_first_as_label(roles, is_ucr)
    elif roles.options.regression:
        if not is_ucr:
            roles.doubt(first, "may or may not be the targets", None)
        roles["label"].append(first)
    elif not table.shows(first, hints.lack_fractions):
        if rival or not roles.options.unsupervised:
            roles.doubt(first, "has fractions, so it may be values or targets for regression", None)
        roles["label"].extend(rival)
    elif not is_few and not table.texts(first).repeats(0.99 if is_ucr else 0.75):
        is_id = 2 * table.count(free[len(free) // 2]) < table.count(first)
        roles.doubt(first, "seldom repeats, so it may be ids, values or labels", "ignore" * is_id)
        roles["label"].extend(rival)
    elif rival and not (is_few or is_ucr or 1 < table.count(first) < table.count(last)):
        roles.doubt(last, f"looks as much like labels as {table.describe(first)}", "label")
    else:
        roles["label"].append(first)


def _is_classes(table: Table, column: int, share: float = 0.5) -> bool:
    is_whole = table.shows(column, hints.are_whole)
    return is_whole and 1 < table.count(column) <= min(share * table.height, table.height - 1)


def _question_text(roles: Roles) -> None:
    table, step = roles.table, roles["id_column"] + roles["time_column"]
    is_sorted = roles["time_column"] and roles.options.step_order != "file"
    for column in roles.texts:
        if is_sorted and not table.is_key(*step) and table.is_key(*step, column):
            raise ParameterError(
                f"only {table.describe(column)} tells apart rows of the same time. If it names "
                "channels, give each a column of its own, as pandas' pivot does; if it names "
                "sequences, add it to ",
                Option("id_column"),
            )
        cells = table.texts(column)
        word = next(filter(is_text, cells.distinct), cells.distinct[0])
        place = table.place_in(column)(cells.first_row(word))
        roles.doubts.append(f"{place}: {word[:40]!r} is not a number")
        is_group = hints.name_key(table.name(column)) == "group" and _may_be_groups(roles, column)
        roles["group_column" if is_group else "ignore"].append(column)
    for column in roles.free if table.nested else ():
        if column not in table.nested:
            roles.doubt(column, "holds no series")


def _question_values(roles: Roles) -> bool:
    """Doubt the columns whose values are not like data's, and say if there were any."""
    table, values, free = roles.table, roles.values, set(roles.free)
    if table.nested or len(values) < 2 or not free:
        return False
    if roles.layout == "wide":
        found = {values[i]: _ODD for i in hints.odd_names(list(map(table.name, values)))}
        found |= hints.pattern_hints(values, table.shows)
    else:
        found = _unlike_channels(roles)
    found = {column: reason for column, reason in found.items() if column in free}
    if len(found) == len(values):  # then the data is of that kind
        return False
    for column, reason in found.items():
        may_be_label = roles.wants_label and reason in (_CONSTANT, _ODD, hints.IN_RUNS)
        if may_be_label and (roles.options.regression or table.shows(column, hints.are_whole)):
            roles.doubt(column, f"{reason}, so it may be labels", "label")
        else:
            is_time = reason == _COUNTS and not roles["time_column"]
            roles.doubt(column, reason, "time_column" if is_time else "ignore")
    return bool(found)


def _unlike_channels(roles: Roles) -> dict[int, str]:
    """The columns of a table of steps that are constant within sequences, or count."""
    table, columns = roles.table, roles.values
    if table.is_ragged:
        return {}
    steps = table.numbers(columns).values.reshape(table.height, -1)
    owners = table.codes(*roles["id_column"])
    if (np.diff(owners) < 0).any():
        steps = steps[np.argsort(owners, kind="stable")]
    starts = np.concatenate([[0], np.cumsum(np.bincount(owners))])
    found = dict.fromkeys(hints.constant_columns(steps, starts), _CONSTANT)
    found |= dict.fromkeys(
        hints.counting_columns(steps, starts, bool(roles["time_column"])), _COUNTS
    )
    return {columns[i]: reason for i, reason in sorted(found.items())}
