"""Reading a new table as the training table was read, though it may lack some of its columns."""

from dataclasses import replace
from typing import Any

import numpy as np

from pathkern._data.columns import are_whole
from pathkern._data.errors import Option, ParameterError
from pathkern.datasets._labels import respell, tidy_label
from pathkern.datasets._options import Options, Reading, is_none
from pathkern.datasets._table import Table


def options_like_training(table: Table, options: Options) -> Options:
    """The options, with those that were left open filled in from `options.like`."""
    if (like := options.like) is None:
        return options
    found = _by_name(table, like) if table.names else _by_position(table, options, like)
    if options.labelled is False:
        options = replace(options, label="none")
    elif is_none(like.options.get("label")):
        found["label"] = "none"
    # What the caller says of a column overrides what is remembered of it.
    spoken_for = {
        column
        for option in ("label", "id_column", "time_column", "ignore", "keep")
        for column in table.find_all(getattr(options, option), option)
    }
    changes: dict[str, Any] = {}
    for option, value in found.items():
        if isinstance(value, list):
            value = [column for column in value if column not in spoken_for]
            if option in ("ignore", "keep") and not is_none(getattr(options, option)):
                changes[option] = value + table.find_all(getattr(options, option), option) or None
                continue
        if value and getattr(options, option) is None:
            changes[option] = value
    if is_none(options.label) and isinstance(found.get("label"), list):
        changes["ignore"] = (changes.get("ignore") or []) + found["label"]
    return replace(options, **changes)


def _by_name(table: Table, like: Reading) -> dict[str, Any]:
    def present(names: list[str]) -> list[int]:
        return [column for name in names if (column := table.named(name)) is not None]

    found: dict[str, Any] = {
        option: present([like.columns[column] for column in columns])
        for option, columns in like.roles.items()
        if like.columns
    }
    known = {name.lower() for name in like.step_names + like.channel_names}
    values = [i for i, name in enumerate(table.names) if name.lower() in known]
    found["keep"] = found.get("keep", []) + values
    if like.step_names and values and not like.channel_names:
        found["layout"] = "wide"
    elif like.channel_names and values and not table.nested:
        if like.layout == "long" and len(found["id_column"]) == len(like.roles["id_column"]):
            found["layout"] = "long"
        elif like.layout in ("long", "recording"):
            taken = {column for columns in found.values() for column in columns}
            others = [table.role(column) for column in table.columns if column not in taken]
            if not found.get("id_column") and not {"id", "group"} & set(others):
                found["layout"] = "recording"
    return found


def _by_position(table: Table, options: Options, like: Reading) -> dict[str, Any]:
    roles = {option: list(columns) for option, columns in like.roles.items()}
    taken = {column for option in roles.keys() - {"keep"} for column in roles[option]}
    value_count = like.width and like.width - len(taken)
    widths = (like.width, like.width and like.width - 1)
    if not like.layout or (like.columns and table.width not in widths):
        # Nothing is known of this table's columns, so it may be in the UCR archive's form.
        if table.text_columns or not (like.classes or like.regression):
            return {"label": "none"} if table.width == value_count else {}
        width = value_count or like.width
        roles, like = {"label": [0]}, replace(like, width=width and width + 1, layout="wide")
    if like.width and table.width != like.width and roles.get("label") == [like.width - 1]:
        roles["label"] = [-1]
    found: dict[str, Any] = {"layout": like.layout}
    if not (label := roles.pop("label", None)) or options.label is not None:
        if label and is_none(options.label):
            roles = _without(roles, label[0])
        found["label"] = "none"
    elif table.width == value_count and len(taken) > 1:
        return found | {"label": "none", "ignore": "none"}
    elif options.labelled or (options.labelled is None and _has_labels(table, label[0], like)):
        found["label"] = label
    else:
        roles, found["label"] = _without(roles, label[0]), "none"
    roles = {option: [i for i in columns if i < table.width] for option, columns in roles.items()}
    return found | roles


def _without(roles: dict[str, list[int]], gone: int) -> dict[str, list[int]]:
    """Where the columns are once one has been removed."""
    return {
        option: [column - (0 <= gone < column) for column in columns]
        for option, columns in roles.items()
    }


def _has_labels(table: Table, column: int, like: Reading) -> bool:
    """Whether a table without a header has labels where the training table had them."""
    if column >= table.width:
        return False
    column = table.columns[column]
    is_even = like.width is not None and not table.is_ragged
    is_as_wide = is_even and table.width == like.width
    is_one_short = is_even and table.width + 1 == like.width
    if like.layout != "wide" or "keep" in like.roles:  # steps and symbols have fixed columns
        return is_as_wide
    if column in table.text_columns:
        return True

    def known_share(column: int) -> float:
        cells = table.texts(column)
        labels = respell([tidy_label(cell) for cell in cells.distinct], like.classes)
        return float(np.isin(labels, like.classes)[cells.codes].mean())

    if like.regression:
        if is_as_wide or is_one_short:
            return is_as_wide
    else:
        share = known_share(column)
        # If the values beside it pass for labels too, that this column does so says nothing.
        beside = table.columns[-2 if column == table.last else column + 1] if table.width > 1 else 0
        stands_out = share >= 0.5 and known_share(beside) < 0.5
        if (is_as_wide and share > 0) or (stands_out and not is_one_short):
            return True
        has_fractions = not table.shows(column, lambda values: are_whole(np.nan_to_num(values)))
        if not stands_out and (is_one_short or has_fractions):
            return False
    raise ParameterError(
        f"{table.describe(column)} may be labels, as in training, or values; pass ",
        (Option("labelled", True), " or ", Option("labelled", False)),
    )
