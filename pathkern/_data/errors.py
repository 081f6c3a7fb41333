"""Errors that carry the parameters they mention, so that each interface can spell them its way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Parameter:
    """A parameter that a message is about, such as X. The command line names its file instead."""

    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Option(Parameter):
    """A keyword that a message advises passing, with the value to give it, if that is known."""

    value: str | int | bool | None = None

    def __str__(self) -> str:
        return f"{self.name}=" + ("" if self.value is None else repr(self.value))


@dataclass(frozen=True)
class Advice:
    """Options to pass together, spelled so that they can be pasted."""

    options: tuple[Option, ...]


Message: TypeAlias = "str | Parameter | Advice | tuple[Message, ...]"


class ParameterError(ValueError):
    """A ValueError whose message is put together from text and parameters.

    >>> error = ParameterError("column 0 counts the rows; pass ", Option("ignore", 0))
    >>> str(error)
    'column 0 counts the rows; pass ignore=0'
    >>> error.spelled(lambda option: f"--{option.name} {option.value}")
    'column 0 counts the rows; pass --ignore 0'
    """

    def __init__(self, *parts: Message) -> None:
        super().__init__(*_flattened(parts))

    def __str__(self) -> str:
        return self.spelled(str, ", ")

    def spelled(self, spell: Callable[[Parameter], str], between_options: str = " ") -> str:
        def text(part: str | Parameter | Advice) -> str:
            if isinstance(part, Advice):
                return between_options.join(map(spell, part.options))
            return spell(part) if isinstance(part, Parameter) else part

        return "".join(map(text, self.args))


def _flattened(message: Message) -> Iterator[str | Parameter | Advice]:
    if isinstance(message, tuple):
        for part in message:
            yield from _flattened(part)
    else:
        yield message
