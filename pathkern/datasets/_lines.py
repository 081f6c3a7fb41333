"""The lines of a text file, with their numbers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Lines:
    texts: list[str]
    numbers: Sequence[int]

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, part: slice) -> "Lines":
        return Lines(self.texts[part], self.numbers[part])

    def place(self, i: int) -> str:
        return f"line {self.numbers[i]}"

    def without(self, unwanted: Callable[[str], object]) -> "Lines":
        if not any(map(unwanted, self.texts)):
            return self
        kept = [i for i, text in enumerate(self.texts) if not unwanted(text)]
        return Lines([self.texts[i] for i in kept], [self.numbers[i] for i in kept])


def read_lines(path: Path) -> Lines:
    """The lines that are not blank."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            texts = [text.rstrip("\n") or " " for text in file]  # "".isspace() is false
    except UnicodeDecodeError:
        raise ValueError("this is not UTF-8 text; save the file as UTF-8") from None
    lines = Lines(texts, range(1, len(texts) + 1)).without(str.isspace)
    if not lines:
        raise ValueError("the file is empty")
    return lines


def split_at_data(lines: Lines) -> tuple[Lines, Lines]:
    """The declarations and the cases of a .ts or ARFF file, without comments."""
    lines = lines.without(re.compile(r"\s*[#%]").match)
    for i, text in enumerate(lines.texts):
        if text.strip().lower() == "@data":
            if i + 1 == len(lines):
                raise ValueError(f"{lines.place(i)}: no sequences follow @data")
            return lines[:i], lines[i + 1 :]
    raise ValueError("there is no @data line to end the header")
