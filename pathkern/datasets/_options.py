"""The choices that settle an ambiguous file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    """The keywords of `read_dataset`, which describes them. None leaves a choice to the file."""

    label: str | int | None = None
    ignore: str | int | None = None
    id_column: str | int | None = None
    time_column: str | int | None = None
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    regression: bool = False

    def __post_init__(self) -> None:
        if self.header not in (None, True, False):
            raise ValueError(f"header must be True, False or None, not {self.header!r}")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}")
        if self.separator not in (None, "tab", "space") and (
            not isinstance(self.separator, str) or len(self.separator) != 1
        ):
            raise ValueError(
                f"separator must be one character, 'tab' or 'space', not {self.separator!r}"
            )


def is_none(option: str | int | None) -> bool:
    """Whether an option says that there is no such column."""
    return isinstance(option, str) and option.lower() == "none"
