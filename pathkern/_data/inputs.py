"""The one input policy: whatever a user passes becomes `Sequences`, or a clear error.

Where a function takes `like`, the layout of the training data, its result conforms to that layout.
"""

import math
from collections.abc import Hashable, Iterable, Mapping, Set
from numbers import Number
from typing import Any

import numpy as np

from pathkern._data import frames
from pathkern._data.columns import numbered_as
from pathkern._data.errors import Message, Parameter, ParameterError
from pathkern._data.layout import FITTED_DATA, Layout, matching_order
from pathkern._data.named import NamedArray, Names
from pathkern._data.sequences import FEW_CHANNELS, Sequences
from pathkern._data.types import Array

_AEON_HINT = "If the layout is aeon's, (channels, length), use pathkern.preprocessing.from_aeon(X)"


def as_sequences(
    X: Any,
    name: str = "X",
    allow_gaps: bool = False,
    like: Layout | None = None,
    source: str = FITTED_DATA,
) -> Sequences:
    """A collection of sequences. Trailing steps that are NaN in every channel are dropped."""
    if isinstance(X, Sequences):
        return X if like is None else like.conformed(X, name, source)
    packed, is_oriented = pack(X, name, like)
    is_table = getattr(X, "shape", ())[1:] == (1,) and packed.longest == 1
    if is_table and any(len(str(symbol)) > 1 for symbol in packed.alphabet or ()):
        raise ParameterError(
            Parameter(name), " is a table of one text column: pass the column itself"
        )
    is_expected = like is not None and like.channels == packed.channels
    if not (is_oriented or is_expected) and may_be_transposed(packed):
        raise ParameterError(
            Parameter(name),
            f" has {packed.channels} channels, but a length of only {packed.longest}. "
            f"{_AEON_HINT}. If it really has more channels than steps, use "
            "pathkern.datasets.read_collection(X, layout='channels_last').X",
        )
    if like is not None and packed.names.steps:  # padding trails only once the steps are in order
        packed = like.conformed(packed, name, source)
    packed = _checked(packed, Parameter(name), allow_gaps)
    return packed if like is None else like.conformed(packed, name, source)


def may_be_transposed(data: Sequences) -> bool:
    """Whether the sequences look like (channels, length), as aeon and sktime store them."""
    return data.channels > max(data.longest, FEW_CHANNELS) and not data.ragged


def as_sequence(s: Any, name: str) -> Sequences:
    """One sequence, as a collection of one."""
    steps = _steps(s, Parameter(name))
    if isinstance(steps, np.ndarray):
        starts = np.array((0, len(steps)), dtype=np.int64)
        packed = Sequences(steps, starts, names=_names_of(s) or Names())
    else:
        packed = _encode([steps])
    return _checked(packed, Parameter(name), is_one=True)


def as_vectors(X: Any, name: str = "X", like: Layout | None = None) -> Sequences:
    """A table with one vector a row. Series of one length count as vectors."""
    if not (isinstance(X, Sequences) and X.longest == 1 and not X.ragged and X.alphabet is None):
        X = _to_vectors(X if isinstance(X, Sequences) else pack(X, name, like, True)[0], name)
    return X if like is None else like.conformed(X, name)


def _to_vectors(X: Sequences, name: str) -> Sequences:
    if X.alphabet is not None:
        raise ParameterError(
            Parameter(name), " holds text, but this kernel compares vectors of numbers"
        )
    if X.ragged or X.longest == 0:
        row = int(np.argmax(X.lengths != X.lengths[0]))
        raise ParameterError(
            Parameter(name),
            f": row {row} has length {X.lengths[row]}, but this kernel needs rows of one "
            f"positive length, and row 0 has {X.lengths[0]}. Use a sequence kernel, or "
            "pathkern.preprocessing.Resampler",
        )
    table = X.values.reshape(len(X), -1)
    if not np.isfinite(table).all():
        row, column = np.argwhere(~np.isfinite(table))[0]
        raise ParameterError(
            Parameter(name),
            f": row {row} has {_spelled(table[row, column])} in column {column}. "
            "Fill it first, as sklearn.impute.SimpleImputer does",
        )
    names = Names(channels=X.names.channels or X.names.steps[: X.longest])
    return Sequences.from_array(table[:, None, :]).with_names(names)


def as_symbols(X: Any, name: str = "X", like: Layout | None = None) -> Sequences:
    """A list of single symbols. Numbers, and rows of numbers, can serve as symbols too."""
    if not isinstance(X, Sequences):
        X = X if frames.is_frame(X) else _collection(X, name)
        if frames.is_frame(X) or any(isinstance(x, list | np.ndarray) or _is_scalar(x) for x in X):
            X = pack(X, name, like, True)[0]
        else:
            X = as_sequence(X, name).steps()
    if X.alphabet is None:
        return as_vectors(X, name, like)
    if X.ragged or X.longest != 1:
        raise ParameterError(
            Parameter(name), " must hold single symbols; for sequences, use a sequence kernel"
        )
    return X if like is None else like.conformed(X, name)


def pack(
    X: Any, name: str, like: Layout | None = None, are_vectors: bool = False
) -> tuple[Sequences, bool]:
    """A collection with its padding and gaps, and whether its form says which axis is time."""
    if frames.is_frame(X):
        if frames.is_nested(X):
            items = frames.nested_sequences(X, Parameter(name))
            return pack(items, name)[0].with_names(Names(channels=frames.column_names(X))), True
        if frames.is_indexed_by_time(X, Parameter(name)):
            return frames.indexed_sequences(X, Parameter(name)), True
        names: Names | None = Names(steps=(header := frames.column_names(X)))
        if like is None or not like.has_names(header):
            frames.require_one_sequence_a_row(X, Parameter(name), are_vectors)
    else:
        names = X.names if isinstance(X, NamedArray) else None
    is_table = frames.is_frame(X)
    X = _collection(X, name)
    if isinstance(X, np.ndarray) and X.dtype.kind not in "OUST":
        return _from_array(X, name).with_names(names or Names()), names is not None
    if all(map(_is_scalar, X)):
        raise _one_sequence(name)
    argument = Parameter(name)
    items = [_steps(x, (argument, f": sequence {i}")) for i, x in enumerate(X)]
    if not is_table:
        names = _align_names(X, items, name, like)
    packed = _from_items(items, name)
    frames.refuse_numerals(packed, argument, is_table)
    # aeon's own frames have a numbered column for each step.
    is_oriented = names is not None and (
        isinstance(X[0], NamedArray) or numbered_as(names.channels) in (None, "channels")
    )
    return packed.with_names(names or Names()), is_oriented


def _names_of(s: Any) -> Names | None:
    """The names that one sequence carries. None if nothing says that its channels are last."""
    if type(s) is np.ndarray:
        return None
    if isinstance(s, NamedArray):
        return s.names
    columns = frames.column_names(s) if frames.is_frame(s) else ()
    return Names(channels=columns) if columns else None


def _align_names(X: Any, items: list[Any], name: str, like: Layout | None) -> Names | None:
    """Put each item's channels in the order of the first that names them, and give those names."""
    first: Names | None = None
    for i, names in enumerate(map(_names_of, X)):
        if names is None or names == first or not isinstance(items[i], np.ndarray):
            continue
        if first is None:
            first, source = names, f"sequence {i}"
            if not isinstance(X[i], NamedArray) and not (like and like.has_names(names.channels)):
                frames.require_only_channels(names.channels, (Parameter(name), f": {source}"))
        elif first.channels and names.channels:
            place = (Parameter(name), f": sequence {i}")
            items[i] = items[i][:, matching_order(first.channels, names.channels, place, source)]
        elif first.steps:
            first = Names()  # rows of different tables
    return first


def _collection(X: Any, name: str) -> Array | list[Any]:
    if isinstance(X, str | bytes):
        raise _one_sequence(name)
    if hasattr(X, "toarray") and not frames.is_frame(X):
        raise TypeError(f"{name} is sparse, but dense data is required: use {name}.toarray()")
    if hasattr(X, "__array__"):
        X = _unmasked(X)
    if isinstance(X, Mapping | Set) or not isinstance(X, Iterable) or getattr(X, "ndim", 1) == 0:
        raise ValueError(f"{name} must be an array or a list, not {type(X).__name__}")
    items = X if isinstance(X, np.ndarray) else list(X)
    if len(items) == 0:
        raise ValueError(f"{name} is empty: it has 0 sample(s), and at least 1 is required")
    return items


def _unmasked(array: Any) -> Array:
    if type(array) is not np.ndarray and isinstance(array, np.ma.MaskedArray):
        return np.ma.filled(array.astype(np.result_type(array, float)), np.nan)
    return np.asarray(array)


def _one_sequence(name: str) -> ValueError:
    return ValueError(
        f"{name} is one sequence, not a collection. Compare two with `pair(s, t)`, "
        f"or Reshape your data as [{name}]"
    )


def _from_array(X: Array, name: str) -> Sequences:
    X = _real(X, name)
    if X.ndim == 1:
        raise _one_sequence(name)
    if X.ndim > 3:
        raise ValueError(f"{name} must be (n, length) or (n, length, channels), not {X.shape}")
    if X.size == 0:
        raise ValueError(
            f"{name}: sequence 0 is empty: 0 feature(s) (shape={X.shape}) "
            "while a minimum of 1 is required."
        )
    return Sequences.from_array(X.reshape(*X.shape[:2], -1))


def _real(array: Array, place: Message) -> Array:
    if array.dtype.kind == "c":
        raise ParameterError(
            "Complex data not supported: ",
            place,
            " holds complex numbers. Give the real and imaginary parts as two channels",
        )
    if array.dtype.kind not in "fiub":
        raise ParameterError(place, f" must hold real numbers or symbols, not {array.dtype}")
    array = np.asarray(array, dtype=np.float64, order="C")
    return array if array.flags.aligned else array.copy()


def _is_missing(item: Any) -> bool:
    is_nan = isinstance(item, float | np.floating) and math.isnan(item)
    return is_nan or item is None or type(item).__name__ == "NAType"


def _is_scalar(item: Any) -> bool:
    return isinstance(item, Number | np.bool_) or _is_missing(item)


def _steps(s: Any, place: Message) -> Array | str | list[Hashable]:
    """One sequence: an array (length, channels), a string, or a list of tokens."""
    if type(s) is not np.ndarray:
        if isinstance(s, str | bytes):
            return s if isinstance(s, str) else s.decode("latin-1")
        if hasattr(s, "__array__"):
            s = _unmasked(s)
        elif isinstance(s, Mapping | Set) or not isinstance(s, Iterable):
            raise ParameterError(place, f" must be an array, a list or a string, not {s!r:.40}")
        else:
            s = _from_list(list(s), place)
    if isinstance(s, np.ndarray) and s.dtype.kind in "OUST" and s.ndim:
        s = _from_list(s.tolist(), place)
    if isinstance(s, list):
        return s
    s = _real(s, place)
    if s.ndim == 1:
        return s[:, None]
    if s.ndim != 2 or s.shape[1] == 0:
        raise ParameterError(place, f" must be (length,) or (length, channels), not {s.shape}")
    return s


def _from_list(items: list[Any], place: Message) -> Array | list[Hashable]:
    if not items or not isinstance(items[0], str):
        try:
            array = np.array(items)
            if array.dtype.kind not in "OUST":
                return array
        except ValueError:
            pass  # uneven steps: the place is named below
    if all(map(_is_scalar, items)):
        numbers = np.array([math.nan if _is_missing(x) else complex(x) for x in items])
        return numbers if numbers.imag.any() else numbers.real
    if all(isinstance(x, list | np.ndarray) and all(map(_is_scalar, x)) for x in items):
        for step, x in enumerate(items):
            if len(x) != len(items[0]):
                raise ParameterError(
                    place, f" has {len(x)} channels at step {step}, but {len(items[0])} at step 0"
                )
        return np.array([_from_list(list(x), place) for x in items])
    while _is_missing(items[-1]):
        items.pop()
    if set(map(type, items)) == {str}:
        return items
    for step, token in enumerate(items):
        try:
            hash(token)
        except TypeError:
            raise TypeError(
                f"{ParameterError(place)}, step {step}: the argument must be a string, a number "
                f"or another hashable token, not {type(token).__name__}"
            ) from None
    for step, token in enumerate(items):
        if _is_scalar(token):
            raise ParameterError(
                place, f" mixes symbols with numbers or gaps: step {step} is {token}"
            )
    return items


def _from_items(items: list[Any], name: str) -> Sequences:
    filled = [i for i, item in enumerate(items) if len(item)] or [0]
    kinds = [
        f"{items[i].shape[1]} channel(s)" if isinstance(items[i], np.ndarray) else "symbols"
        for i in filled
    ]
    for i, kind in zip(filled, kinds, strict=True):
        if kind != kinds[0]:
            hint = (
                "Symbols cannot mix with numbers" if "symbols" in (kind, kinds[0]) else _AEON_HINT
            )
            raise ParameterError(
                Parameter(name),
                f": sequence {i} has {kind}, but sequence {filled[0]} has {kinds[0]}. {hint}",
            )
    if kinds[0] == "symbols":
        return _encode(items)
    return Sequences.from_lengths(np.concatenate([items[i] for i in filled]), [*map(len, items)])


def _encode(items: list[Any]) -> Sequences:
    alphabet: tuple[Hashable, ...]
    if all(isinstance(item, str) for item in items):
        points = np.frombuffer("".join(items).encode("utf-32-le", "surrogatepass"), dtype="<u4")
        present = np.bincount(points) > 0
        alphabet = tuple(map(chr, np.flatnonzero(present)))
        codes = (np.cumsum(present) - 1.0)[points]
    else:
        seen: dict[Hashable, int] = {}
        codes = np.array([seen.setdefault(x, len(seen)) for item in items for x in item], float)
        alphabet = tuple(seen)
    return Sequences.from_lengths(codes[:, None], [*map(len, items)], alphabet)


def _checked(
    packed: Sequences, argument: Parameter, allow_gaps: bool = False, is_one: bool = False
) -> Sequences:
    """Without padding, and with no empty sequence, infinite value or unwanted gap."""

    def place(i: int) -> Message:
        return argument if is_one else (argument, f": sequence {i}")

    finite = np.isfinite(packed.values)
    if np.count_nonzero(finite) < finite.size:
        packed = packed.without_padding()
        bad = np.isinf(packed.values) if allow_gaps else ~np.isfinite(packed.values)
        if bad.any():
            step, channel = np.argwhere(bad)[0]
            i, position = packed.locate(step)
            raise ParameterError(
                place(i),
                f" has {_spelled(packed.values[step, channel])} at step "
                f"{position}{f', channel {channel}' * (packed.channels > 1)}. Only "
                "trailing NaN is padding; mark gaps as NaN and fill them with "
                "pathkern.preprocessing.Imputer (--impute on the command line)",
            )
    if len(packed.values) == 0 or (len(packed) > 1 and not packed.lengths.all()):
        raise ParameterError(place(int(np.argmin(packed.lengths))), " is empty, or only NaN")
    return packed


def _spelled(value: float) -> str:
    return "NaN" if math.isnan(value) else str(value)
