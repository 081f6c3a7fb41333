"""The versioned state that model files and pickles are both made of.

An object's state is its class's name and a dictionary of its attributes. No module is named, so
classes may move. Renaming a class or an attribute needs a new `FORMAT`, and a migration in
`restore`. Adding a field or a parameter that has a default does not: older states get the default.
"""

import dataclasses
import inspect
import pkgutil
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from typing import Any, SupportsIndex, TypeVar

from pathkern._old_names import ADVICE

FORMAT = 1

T = TypeVar("T")

# Where a class is sought that has not been imported yet. The modules left out need an extra, or
# hold nothing that is stored.
_NOT_SEARCHED = ("__main__", "_core", "_cuda", "cli", "datasets", "distributed", "plot", "torch")
_CLASSES: dict[str, type] = {}
_AWAITS_STATE = "_awaits_state"

release_upgrade: ContextVar[Any] = ContextVar("release_upgrade", default=None)
"""While a pickle of version 0.1.0 loads, the function that gives an object its present state."""


def storable(cls: type[T]) -> type[T]:
    """Lets a model hold a dataclass or a named tuple. Its state is its fields."""
    _register(cls)
    cls.__reduce_ex__ = _reduce_record  # type: ignore[method-assign]
    return cls


class Storable:
    """The first base of every kernel, estimator and transformer. Its state is its attributes."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        _register(cls)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        # The state comes after the object, as it does by default: so it may refer to the object,
        # and a subclass may define `__getstate__` and `__setstate__` as usual.
        return restore, (FORMAT, name_of(type(self)) or type(self)), self.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != _AWAITS_STATE}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if vars(self).pop(_AWAITS_STATE, False):
            vars(self).update(default_parameters(type(self)) | state)
        elif upgrade := release_upgrade.get():
            upgrade(self, state)
        else:
            raise ValueError(f"This {type(self).__name__} {ADVICE}")


def restore(state_format: int, kind: str | type, fields: dict[str, Any] | None = None) -> Any:
    """A record with these fields or, without them, a `Storable` that awaits `__setstate__`.

    Pickles call this as `pathkern.saving.restore`, so that name and this signature must last.
    """
    require_known_format(state_format)
    cls = class_named(kind) if isinstance(kind, str) else kind
    if fields is not None:
        return cls(**fields)
    blank: Any = object.__new__(cls)
    vars(blank)[_AWAITS_STATE] = True
    return blank


restore.__module__ = "pathkern.saving"


def require_known_format(state_format: int) -> None:
    if state_format > FORMAT:
        raise ValueError(
            f"The model is in format {state_format}, from a newer pathkern, and this one reads up "
            f"to format {FORMAT}: upgrade pathkern"
        )


def fields_of(record: Any) -> dict[str, Any]:
    if isinstance(record, tuple):
        return record._asdict()  # type: ignore[attr-defined]
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


def name_of(cls: type) -> str | None:
    """The name that a class is stored by, if it is one of ours."""
    return cls.__name__ if _CLASSES.get(cls.__name__) is cls else None


def class_named(name: str) -> type:
    """One of our stored classes. The name has no say in what is imported to find it."""
    modules = _own_modules("pathkern")
    while name not in _CLASSES:
        if next(modules, None) is None:
            raise ValueError(f"The model holds a {name!r}, unknown here: upgrade pathkern")
    return _CLASSES[name]


def _own_modules(package: str) -> Iterator[str]:
    """Imports the package's modules, one at each step."""
    for module in pkgutil.iter_modules(import_module(package).__path__):
        if module.name not in _NOT_SEARCHED:
            yield import_module(name := f"{package}.{module.name}").__name__
            if module.ispkg:
                yield from _own_modules(name)


def _register(cls: type) -> None:
    if cls.__module__.startswith("pathkern.") and "<locals>" not in cls.__qualname__:
        other = _CLASSES.get(cls.__name__, cls)
        if other.__module__ != cls.__module__:
            raise TypeError(f"{cls!r} and {other!r} cannot both be stored by that name")
        _CLASSES[cls.__name__] = cls


def _reduce_record(record: Any, protocol: SupportsIndex) -> tuple[Any, ...]:
    return restore, (FORMAT, name_of(type(record)) or type(record), fields_of(record))


def default_parameters(cls: type) -> dict[str, Any]:
    """Of the nearest of our classes, for a state that is older than some of its parameters."""
    return _defaults_of(next(filter(None, map(name_of, cls.__mro__)), None))


@cache
def _defaults_of(name: str | None) -> dict[str, Any]:
    parameters = inspect.signature(_CLASSES[name]).parameters.values() if name else ()
    return {p.name: p.default for p in parameters if p.default is not p.empty}
