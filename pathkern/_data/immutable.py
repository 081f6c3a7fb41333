"""The one form that anything learnt from data takes."""

from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

from pathkern._data.state import storable

T = TypeVar("T")


@dataclass_transform(frozen_default=True, eq_default=False)
def immutable(cls: type[T]) -> type[T]:
    """Makes a frozen dataclass that a saved model can hold.

    Its fields are numbers, strings, arrays, tuples or other immutable values. Saved models refer to
    the class and its fields by name, so renaming one needs a migration. Instances compare and hash
    by identity, since arrays have no single truth value.
    """
    return storable(dataclass(frozen=True, eq=False)(cls))
