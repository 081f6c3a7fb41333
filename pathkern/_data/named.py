"""Arrays that carry the names of their steps or channels from a reader to an estimator."""

from typing import Any, NamedTuple, SupportsIndex

import numpy as np

from pathkern._data.state import storable
from pathkern._data.types import Array


@storable
class Names(NamedTuple):
    steps: tuple[str, ...] = ()
    """The columns of a table with one sequence a row."""
    channels: tuple[str, ...] = ()


class NamedArray(np.ndarray[Any, np.dtype[np.float64]]):
    """An array whose channels are known to be its last axis, with any names that it came with.

    Choosing sequences, as cross-validation does, keeps that knowledge. Every other operation drops
    it, since it may have moved the columns.
    """

    names: Names | None = None

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        if not isinstance(part, np.ndarray):
            return part
        first, *rest = key if isinstance(key, tuple) and key else (key,)
        picks_rows = first is not None and first is not ... and np.ndim(first) <= 1
        if self.ndim > 1 and picks_rows and all(map(_is_whole_axis, rest)):
            is_one_step = self.ndim == 2 and part.ndim == 1 and self.names and self.names.channels
            return named(part, None if is_one_step else self.names)
        return np.asarray(part)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()]

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return named, (np.asarray(self), self.names)

    def __deepcopy__(self, memo: Any) -> Any:
        return named(np.array(self), self.names)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def _is_whole_axis(key: object) -> bool:
    return key is ... or (isinstance(key, slice) and key == slice(None))


def named(array: Array, names: Names | None) -> Array:
    """A view that carries these names. Even empty ones vouch that the channels are last."""
    if names is None:
        return np.asarray(array)
    view = array.view(NamedArray)
    view.names = names
    return view
