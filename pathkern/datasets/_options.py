"""The choices that settle an ambiguous source, and what is remembered of reading one."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from pathkern._data.errors import Option, ParameterError

Column: TypeAlias = str | int
Columns: TypeAlias = Column | Sequence[Column]

COLUMN_OPTIONS = ("id_column", "time_column", "label", "group_column", "ignore", "keep")
_CHOICES: dict[str, tuple[object, ...]] = {
    "header": (True, False),
    "labelled": (True, False),
    "decimal": (".", ","),
    "step_order": ("time", "file"),
    "layout": ("wide", "long", "recording", "channels_first", "channels_last"),
}


@dataclass(frozen=True)
class Options:
    """The keywords of `read_collection`, which describes them. None leaves a choice to the file."""

    label: Column | None = None
    id_column: Columns | None = None
    time_column: Columns | None = None
    group_column: Column | None = None
    ignore: Columns | None = None
    keep: Columns | None = None
    layout: str | None = None
    step_order: str | None = None
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    regression: bool = False
    unsupervised: bool = False
    labelled: bool | None = None
    like: "Reading | None" = None

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) is not None and value not in choices:
                wanted = ", ".join(map(repr, choices))
                raise ParameterError(Option(name), f" takes one of {wanted}, not {value!r}")
        if self.separator not in (None, "tab", "space") and (
            not isinstance(self.separator, str) or len(self.separator.strip('"\r\n')) != 1
        ):
            raise ParameterError(
                Option("separator"),
                f" takes one character, 'tab' or 'space', not {self.separator!r}",
            )
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except (LookupError, TypeError):
            raise ParameterError(
                Option("encoding"), f" takes a name such as 'cp1252', not {self.encoding!r}"
            ) from None


@dataclass
class Reading:
    """How a source was read, so that the next one needs no options. Every field suits JSON."""

    format: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    """Those that were given."""
    layout: str | None = None
    """Of a table: "wide", "long" or "recording"."""
    columns: list[str] = field(default_factory=list)
    """The header of a table, if it has one."""
    width: int | None = None
    """The number of cells in a row, if all rows have as many."""
    roles: dict[str, list[int]] = field(default_factory=dict)
    """The columns that are not values, by the option that gives each its role."""
    channels: int = 1
    step_names: list[str] = field(default_factory=list)
    channel_names: list[str] = field(default_factory=list)
    open_ended: bool = False
    """Whether another table may have more or fewer of the named steps."""
    letter_case: str | None = None
    """Of symbols: "upper" or "lower", if all are so."""
    classes: list[str] = field(default_factory=list)
    regression: bool = False


def is_none(option: object) -> bool:
    """Whether an option says that there is no such column."""
    return isinstance(option, str) and option.lower() == "none"


def listed(option: Columns | None) -> list[Column]:
    """The items of an option that takes a list, or text with commas."""
    if option is None or is_none(option):
        return []
    if isinstance(option, str):
        return [item.strip() for item in option.split(",")]
    return list(option) if hasattr(option, "__iter__") else [option]
