"""The roles proposed for a table's columns, and the one question that they may raise."""

from dataclasses import dataclass, field

from pathkern._data.errors import Advice, Option, ParameterError
from pathkern.datasets._options import COLUMN_OPTIONS, Options
from pathkern.datasets._table import Table

_READINGS = {
    "wide": "one sequence a row",
    "long": "one step a row",
    "recording": "one sequence, with one step a row",
}
_MOST_DOUBTS_SHOWN = 8


@dataclass
class Roles:
    """The columns that each of COLUMN_OPTIONS stands for. The rest, and those kept, are values."""

    table: Table
    options: Options
    columns: dict[str, list[int]]
    layout: str | None = None
    symbols: int | None = None
    doubts: list[str] = field(default_factory=list)

    def __getitem__(self, option: str) -> list[int]:
        return self.columns[option]

    @property
    def values(self) -> list[int]:
        taken = {column for option in COLUMN_OPTIONS if option != "keep" for column in self[option]}
        return [column for column in self.table.columns if column not in taken]

    @property
    def free(self) -> list[int]:
        """The columns about which nothing is settled."""
        settled = {*self["keep"], self.symbols}
        return [column for column in self.values if column not in settled]

    @property
    def texts(self) -> list[int]:
        return [column for column in self.free if column in self.table.text_columns]

    @property
    def wants_label(self) -> bool:
        return self.options.label is None and not self["label"]

    def hinted(self, *roles: str) -> list[int]:
        """The free columns whose names suggest one of these roles."""
        found = [column for column, role in self.table.roles.items() if role in roles]
        return sorted(set(found).intersection(self.free)) if found else []

    def like_labels(self, columns: list[int]) -> list[int]:
        """These columns, from the one with the fewest values; one with a single value is last."""
        return sorted(
            columns, key=lambda column: (self.table.count(column) == 1, self.table.count(column))
        )

    def doubt(self, column: int, reason: str, option: str | None = "ignore") -> None:
        """Note a doubt, and go on as if the user had passed the column as this option."""
        self.doubts.append(f"{self.table.describe(column)} {reason}")
        if option:
            self[option].append(column)

    def question(self) -> ParameterError:
        """The doubts, with all the options that would confirm these roles."""
        wanted = [option for option in COLUMN_OPTIONS if self[option] or option == "label"]
        if self.options.like:  # the training columns are kept without being told
            wanted = [option for option in wanted if option != "keep"]
        advice = [Option(option, self._spelled(self[option])) for option in wanted]
        is_evident = self.layout == "long" or not (self["id_column"] or self["time_column"])
        if self.options.layout or not is_evident:
            advice.append(Option("layout", self.options.layout or self.layout))
        return ParameterError(
            "; ".join(self.doubts[:_MOST_DOUBTS_SHOWN]),
            (f". To read {_READINGS[self.layout or 'wide']}, pass ", Advice(tuple(advice))),
            ". If that is wrong, move columns between ",
            *((Option(option), ", ") for option in COLUMN_OPTIONS[:3]),
            (Option("group_column"), " and ", Option("ignore")),
            (", or make them values with ", Option("keep")),
        )

    def _spelled(self, columns: list[int]) -> str | int:
        """By name where that is unambiguous, else by number."""
        table = self.table
        names = [
            name if (name := table.name(i)) and "," not in name and table.named(name) == i else i
            for i in columns
        ]
        return (names[0] if len(names) == 1 else ",".join(map(str, names))) if names else "none"
