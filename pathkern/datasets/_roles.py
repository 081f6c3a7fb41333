"""What each column of a table is for. Where the cells leave real doubt, the user is asked."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from pathkern.datasets import _names
from pathkern.datasets._numbers import is_missing, is_numeral, is_text, to_number
from pathkern.datasets._options import Options, is_none
from pathkern.datasets._table import Table, name_key

# With so few rows, it is no surprise if every label differs.
_FEW_ROWS = 3


@dataclass
class Roles:
    """The columns that are not values. A long table has an id; a table of text has symbols."""

    label: int | None = None
    id: int | None = None
    time: int | None = None
    symbols: int | None = None
    ignored: set[int] = field(default_factory=set)

    @property
    def taken(self) -> set[int]:
        roles = (self.label, self.id, self.time, self.symbols)
        return self.ignored | {column for column in roles if column is not None}


def assign_roles(table: Table, options: Options, label_first: bool) -> Roles:
    """Follow the options, then the header, then the cells. `label_first` is the UCR convention."""
    roles = _given_roles(table, options)
    if options.label is None:
        roles.label = _named_label(table, roles, options.regression)
    _find_ids_and_times(table, roles, options)
    wants_label = options.label is None and roles.label is None
    if roles.id is None:
        _find_symbols(table, roles, wants_label, options)
    if roles.symbols is None:
        if wants_label and _free(table, roles):
            roles.label = _guess_label(table, roles, options, label_first)
        _check_values(table, roles, options)
    return roles


def _given_roles(table: Table, options: Options) -> Roles:
    def find(name: str) -> int | None:
        given = getattr(options, name)
        return None if given is None or is_none(given) else table.find(given, name)

    roles = Roles(find("label"), find("id_column"), find("time_column"))
    if isinstance(options.ignore, str) and not is_none(options.ignore):
        roles.ignored = {table.find(column, "ignore") for column in options.ignore.split(",")}
    elif (column := find("ignore")) is not None:
        roles.ignored = {column}
    return roles


def _free(table: Table, roles: Roles) -> list[int]:
    taken = roles.taken
    return [column for column in [*range(table.width - 1), table.last] if column not in taken]


def _free_texts(table: Table, roles: Roles) -> list[int]:
    taken = roles.taken
    return [column for column in table.text_columns if column not in taken]


def _named(table: Table, roles: Roles, keys: frozenset[str]) -> list[int]:
    return [i for i in _free(table, roles) if table.names and name_key(table.names[i]) in keys]


def _named_label(table: Table, roles: Roles, regression: bool) -> int | None:
    columns = _named(table, roles, _names.LABEL)
    if not columns and not _named(table, roles, frozenset("xz")):  # else y is a coordinate
        ys = _named(table, roles, frozenset("y"))
        columns = [column for column in ys if regression or _are_whole(table.column(column))]
    if len(columns) > 1:
        raise ValueError(
            f"both {table.describe(columns[0])} and {table.describe(columns[1])} may be the "
            "labels; choose one with label= and leave the other out with ignore="
        )
    return columns[0] if columns else None


def _find_ids_and_times(table: Table, roles: Roles, options: Options) -> None:
    """Ids that repeat beside times make a table long. Ids that never repeat only name rows."""
    unnamed = [0] if table.names[:1] == [""] and 0 not in roles.taken else []
    for column in unnamed + _named(table, roles, _names.ROW_NUMBER | _names.ID):
        if len(set(table.column(column))) == len(table.rows):
            roles.ignored.add(column)
    ids, times = _named(table, roles, _names.ID), _named(table, roles, _names.TIME)
    if roles.time is None and len(times) == 1:
        roles.time = times[0]
    if roles.id is None and len(ids) == 1 and roles.time is not None and options.id_column is None:
        roles.id = ids[0]
    if roles.id is None and roles.time is not None:
        raise ValueError(
            f"{table.describe(roles.time)} holds times; if each row is a step, name the column "
            "that tells the sequences apart with id_column=, else leave it out with ignore="
        )
    doubtful = _named(table, roles, _names.ID | _names.ROW_NUMBER | _names.TIME)
    has_symbols = set(_named(table, roles, _names.SYMBOLS)) & set(table.text_columns)
    if doubtful and not has_symbols and not is_none(options.ignore):
        raise ValueError(
            f"{table.describe(doubtful[0])} does not seem to hold values; pass it as id_column= if "
            "each row is a step, or as time_column=, label= or ignore= (ignore='none' keeps it)"
        )


def _find_symbols(table: Table, roles: Roles, wants_label: bool, options: Options) -> None:
    """A table of symbols has one column of sequences, and at most labels and names beside it."""
    free = _free(table, roles)
    texts = _free_texts(table, roles)
    named = [column for column in _named(table, roles, _names.SYMBOLS) if column in texts]
    if not texts or not (named or (len(free) <= 3 and len(free) - len(texts) <= wants_label)):
        return
    cells = {column: table.column(column) for column in named or texts}
    size = {column: sum(map(len, cells[column])) for column in cells}
    *shorter, longest = sorted(size, key=size.__getitem__)
    is_like_labels = _repeats(cells[longest]) or size[longest] < 2 * len(table.rows)
    if not named and len(texts) < len(free) and is_like_labels:
        return  # labels, beside sequences of one number
    if shorter and size[longest] < 2 * size[shorter[-1]]:
        raise ValueError(
            f"both {table.describe(longest)} and {table.describe(shorter[-1])} may be the "
            "sequences; pass the other one as label= or ignore="
        )
    roles.symbols = longest
    others = _free(table, roles)
    if wants_label and others:
        labels = [i for i in others if options.regression or _repeats(table.column(i))]
        labels = others if len(others) == 1 and len(table.rows) <= _FEW_ROWS else labels
        if len(labels) != 1:
            raise ValueError(
                f"{table.describe((labels or others)[0])} may or may not be the labels; "
                "give their column with label=, or pass label='none'"
            )
        roles.label = labels[0]


def _guess_label(table: Table, roles: Roles, options: Options, label_first: bool) -> int | None:
    free, texts = _free(table, roles), _free_texts(table, roles)
    if texts:
        if len(table.rows) > _FEW_ROWS and not _repeats(table.column(texts[0]), 0.99):
            raise _doubt(table, texts[0], "has text that seldom repeats, so it may not be labels")
        return texts[0]
    if roles.id is not None:
        _refuse_constant_channel(table, free, table.column(roles.id))
    elif table.names:
        _refuse_odd_column(table, free)
    else:
        _check_first_as_label(table, free, options, label_first)
        return free[0]
    return None


def _refuse_constant_channel(table: Table, free: list[int], ids: list[str]) -> None:
    firsts: dict[str, list[str]] = {}
    constant = free
    for name, row in zip(ids, table.rows.texts, strict=True):
        cells = row.split("\t") + [""] * (table.width - 1 - row.count("\t"))
        first = firsts.setdefault(name, cells)
        if not (constant := [column for column in constant if cells[column] == first[column]]):
            return
    for column in constant:
        if len({cells[column] for cells in firsts.values()}) > 1:
            raise _doubt(table, column, "is constant in each sequence, so it may be labels")


def _refuse_odd_column(table: Table, free: list[int]) -> None:
    """Under a header that names no labels, an outer column may still hold them."""
    stems = {column: re.sub(r"[-\d.,]", "", table.names[column]) for column in free}
    counts = Counter(stems.values())
    middle = free[len(free) // 2]
    for column in (free[0], free[-1]):
        odd_name = counts[stems[column]] == 1 < counts[stems[middle]]
        if odd_name or (_is_classes(table, column) and not _is_classes(table, middle)):
            raise _doubt(table, column, "is unlike the others, so it may be labels")


def _check_first_as_label(table: Table, free: list[int], options: Options, ucr: bool) -> None:
    """A bare table of numbers has its labels first, unless the cells speak against it."""
    first, last = free[0], free[-1]
    cells = table.column(first)
    few = len(cells) <= _FEW_ROWS
    if _counts_rows(cells) and (not few or (len(free) > 2 and _is_classes(table, free[1], 1))):
        raise _doubt(table, first, "counts the rows, so it may be an index or labels")
    if options.regression:
        if not ucr:
            raise _doubt(table, first, "may or may not be the targets")
    elif not _are_whole(cells):
        raise _doubt(table, first, "has fractions, so it does not seem to hold class labels")
    elif not few:
        if not _repeats(cells, 0.99 if ucr else 0.75):
            raise _doubt(table, first, "seldom repeats, so it may be ids, values or labels")
        is_rival = not ucr and last != first and _is_classes(table, last)
        if is_rival and not 1 < len(set(cells)) < len(set(table.column(last))):
            raise _doubt(table, last, f"looks as much like labels as {table.describe(first)}")


def _check_values(table: Table, roles: Roles, options: Options) -> None:
    for column in _free_texts(table, roles):
        cells = table.column(column)
        i = next(i for i, cell in enumerate(cells) if is_text(cell))
        raise ValueError(
            f"{table.place_in(column)(i)}: {cells[i][:40]!r} is not a number; "
            "if the column is not values, pass it as label= or ignore="
        )
    free = _free(table, roles)
    if not free or is_none(options.ignore) or len(table.rows) <= _FEW_ROWS:
        return
    if free[0] == 0 and _is_index(table, free):
        raise ValueError(
            f"{table.describe(0)} looks like an index; "
            "pass ignore=0 if it is one, or ignore='none' if it is values"
        )
    if roles.time is None and _counts_steps(Table(table.rows[:1000], []).column(free[0])):
        raise ValueError(
            f"{table.describe(free[0])} counts up and starts again; if each row is a step, "
            "pass it as time_column= along with id_column=, else pass ignore='none'"
        )


def _doubt(table: Table, column: int, reason: str) -> ValueError:
    return ValueError(
        f"{table.describe(column)} {reason}; give the labels' column with label= (numbered from 0, "
        "with -1 the last) or pass label='none', and leave other columns out with ignore="
    )


def _repeats(cells: list[str], share: float = 0.75) -> bool:
    return len(set(cells)) <= share * len(cells)


def _value(cell: str) -> float:
    return to_number(cell.replace(",", ".")) or 0.0


def _are_whole(cells: list[str]) -> bool:
    return all(_value(cell).is_integer() for cell in set(cells) if is_numeral(cell))


def _is_classes(table: Table, column: int, share: float = 0.5) -> bool:
    cells = table.column(column)
    complete = not any(map(is_missing, set(cells)))
    return (
        complete
        and 1 < len(set(cells)) < len(cells)
        and _repeats(cells, share)
        and _are_whole(cells)
    )


def _is_index(table: Table, free: list[int]) -> bool:
    """Whether column 0 counts the rows or, once they are shuffled, is whole beside fractions."""
    cells = table.column(0)
    is_key = len(set(cells)) == len(cells) and all(map(str.isdecimal, cells))
    beside = [cell for column in free[1:2] for cell in table.column(column)] if is_key else []
    return _counts_rows(cells) or (len(cells) > 8 and not _are_whole(beside))


def _counts_rows(cells: list[str]) -> bool:
    """Whether the cells rise on every row through whole numbers, as even a filtered index does."""
    if len(set(cells)) < len(cells) or not all(cell.isdecimal() for cell in cells):
        return False
    steps = [after - before for before, after in pairwise(map(_value, cells))]
    return set(steps) == {1} or (len(steps) > 8 and min(steps) > 0)


def _counts_steps(cells: list[str]) -> bool:
    """Whether the cells go 0, 1, 2, 0, 1, ... as the step numbers of a long table do."""
    if cells[:3] not in (["0", "1", "2"], ["1", "2", "3"]) or cells.count(cells[0]) < 2:
        return False
    return all(b == cells[0] or _value(b) == _value(a) + 1 for a, b in pairwise(cells))
