"""Reading a new table as the training table was read, though it may lack some of its columns."""

from dataclasses import replace
from typing import Any

import numpy as np

from pathkern._data.columns import lack_fractions
from pathkern._data.errors import Option, ParameterError
from pathkern.datasets._labels import respell, tidy_label
from pathkern.datasets._numbers import is_numeral
from pathkern.datasets._options import COLUMN_OPTIONS, Options, Reading, is_none
from pathkern.datasets._table import Table


def options_like_training(table: Table, options: Options) -> Options:
    """The options, with those that were left open filled in from `options.like`."""
    if (like := options.like) is None:
        return options
    if options.labelled is False or (options.label is None and is_none(like.options.get("label"))):
        options = replace(options, label="none")
    found = _by_name(table, like) if table.names else _by_position(table, options, like)
    if is_none(options.label) and isinstance(found.get("label"), list):
        found["ignore"] = found.get("ignore", []) + found.pop("label")
    given = {option: table.find_all(getattr(options, option), option) for option in COLUMN_OPTIONS}
    # What the caller says of a column overrides what is remembered of it.
    spoken_for = {column for option in given.keys() - {"group_column"} for column in given[option]}
    changes: dict[str, Any] = {}
    for option, value in found.items():
        if isinstance(value, list):
            value = [column for column in value if column not in spoken_for]
        if option in ("ignore", "keep") and given[option]:
            changes[option] = value + given[option]
        elif value and getattr(options, option) is None:
            changes[option] = value
    return replace(options, **changes)


def _by_name(table: Table, like: Reading) -> dict[str, Any]:
    found: dict[str, Any] = {
        option: [i for column in columns if (i := table.named(like.columns[column])) is not None]
        for option, columns in like.roles.items()
        if like.columns
    }
    known = {name.lower() for name in like.step_names + like.channel_names}
    values = [i for i, name in enumerate(table.names) if name.lower() in known]
    found["keep"] = found.get("keep", []) + values
    if values and not like.channel_names:
        found["layout"] = "wide"
    elif values and like.layout in ("long", "recording") and not table.nested:
        taken = {column for columns in found.values() for column in columns}
        others = {table.role(column) for column in table.columns if column not in taken}
        if found.get("id_column") and len(found["id_column"]) == len(like.roles["id_column"]):
            found["layout"] = "long"
        elif not found.get("id_column") and others <= {"time", "label", "row"}:
            found["layout"] = "recording"
    return found


def _by_position(table: Table, options: Options, like: Reading) -> dict[str, Any]:
    roles = {option: list(columns) for option, columns in like.roles.items()}
    if "keep" in roles and table.width != like.width:
        return _symbols_by_content(table, like)
    taken = {column for option in roles.keys() - {"keep"} for column in roles[option]}
    value_count = like.width and like.width - len(taken)
    if table.width == value_count and len(taken) > ("label" in roles) and not table.is_ragged:
        layout = "wide" if like.layout == "wide" else "recording"
        return {"label": "none", "keep": table.columns, "layout": layout}
    if not like.layout or (like.columns and (like.width or 0) - table.width not in (0, 1)):
        # Nothing is known of this table's columns, so it may be in the UCR archive's form.
        if table.text_columns or not (like.classes or like.regression):
            return {"label": "none"} if table.width == value_count else {}
        roles = {"label": [0]}
        like = replace(like, width=value_count and value_count + 1, layout="wide")
    found: dict[str, Any] = {"layout": like.layout, "label": "none"}
    for label in roles.pop("label", []):
        label = -1 if label + 1 == like.width else label
        if options.label is not None:
            has_labels = not is_none(options.label)
        else:
            has_labels = options.labelled or _has_labels(table, label, like)
        if has_labels:
            found["label"] = [label]
        else:  # the columns after the labels have moved up
            roles = {option: [i - (0 <= label < i) for i in roles[option]] for option in roles}
    return found | {option: [i for i in roles[option] if i < table.width] for option in roles}


def _symbols_by_content(table: Table, like: Reading) -> dict[str, Any]:
    """The labels are the column that holds known classes, and the longest other text is symbols."""
    labels = [i for i in table.columns if _known_share(table, i, like) >= 0.5][: table.width > 1]
    sizes = {i: len("".join(cells)) for i, cells in table.text_columns.items() if i not in labels}
    return {"label": labels or "none", "keep": sorted(sizes, key=sizes.__getitem__)[-1:]}


def _known_share(table: Table, column: int, like: Reading) -> float:
    """The share of a column's cells that are training classes."""
    cells = table.texts(column)
    labels = respell([tidy_label(cell) for cell in cells.distinct], like.classes)
    return float(np.isin(labels, like.classes)[cells.codes].mean())


def _has_labels(table: Table, column: int, like: Reading) -> bool:
    """Whether a table without a header has labels where the training table had them."""
    shortfall = None if like.width is None or table.is_ragged else like.width - table.width
    if like.layout != "wide" or "keep" in like.roles or column >= table.width:
        return shortfall == 0  # tables of steps and of symbols have fixed columns
    column = table.columns[column]
    if column in table.text_columns:
        return True
    if like.regression:
        if shortfall in (0, 1):
            return shortfall == 0
    else:
        share = _known_share(table, column, like)
        beside = column + 1 if column != table.last else max(table.width - 2, 0)
        # If the values beside it pass for labels too, that this column does so says nothing.
        stands_out = share >= 0.5 and _known_share(table, beside, like) < 0.5
        if (shortfall == 0 and share > 0) or (stands_out and shortfall != 1):
            return True
        are_values = not any(map(is_numeral, like.classes)) or not table.shows(
            column, lack_fractions
        )
        if not stands_out and (shortfall == 1 or are_values):
            return False
    raise ParameterError(
        f"{table.describe(column)} may be labels, as in training, or values; pass ",
        (Option("labelled", True), " or ", Option("labelled", False)),
    )
