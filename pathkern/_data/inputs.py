"""The one input policy: whatever a user passes becomes `Sequences`, or a clear error."""

import math
import warnings
from collections.abc import Hashable, Iterable, Mapping, Set
from numbers import Number
from typing import Any

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array

_AEON_HINT = "If the layout is aeon's, (channels, length), use pathkern.preprocessing.from_aeon(X)"


def as_sequences(X: Any, name: str = "X", allow_gaps: bool = False) -> Sequences:
    """A collection of sequences. Trailing steps that are NaN in every channel are dropped."""
    if isinstance(X, Sequences):
        return X
    shape: Any = getattr(X, "shape", ())
    if len(shape) == 3 and shape[2] > max(shape[1], 4):
        warnings.warn(
            f"{name} has shape {shape}, read as length {shape[1]} with {shape[2]} channels. "
            f"{_AEON_HINT}; if this reading is right, pass list({name})",
            stacklevel=4,
        )
    packed = _pack(X, name)
    if shape[1:] == (1,) and any(len(str(symbol)) > 1 for symbol in packed.alphabet or ()):
        raise ValueError(f"{name} is a table of one text column: pass the column itself")
    return _without_padding(packed, name + ": sequence {}", allow_gaps)


def as_sequence(s: Any, name: str) -> Sequences:
    """One sequence, as a collection of one."""
    steps = _steps(s, name)
    if not isinstance(steps, np.ndarray):
        return _without_padding(_encode([steps]), name)
    return _without_padding(Sequences(steps, np.array((0, len(steps)), dtype=np.int64)), name)


def as_vectors(X: Any, name: str = "X") -> Sequences:
    """A table with one vector a row. Series of one length count as vectors."""
    if isinstance(X, Sequences) and X.longest == 1 and not X.ragged and X.alphabet is None:
        return X
    X = X if isinstance(X, Sequences) else _pack(X, name)
    if X.alphabet is not None:
        raise ValueError(f"{name} holds text, but this kernel compares vectors of numbers")
    if X.ragged or X.longest == 0:
        row = int(np.argmax(X.lengths != X.lengths[0]))
        raise ValueError(
            f"{name}: row {row} has length {X.lengths[row]}, but this kernel needs rows of one "
            f"positive length, and row 0 has {X.lengths[0]}. Use a sequence kernel, or "
            "pathkern.preprocessing.Resampler"
        )
    table = X.values.reshape(len(X), -1)
    if not np.isfinite(table).all():
        row, column = np.argwhere(~np.isfinite(table))[0]
        raise ValueError(
            f"{name}: row {row} has {_spelled(table[row, column])} in column {column}. "
            "Fill it first, as sklearn.impute.SimpleImputer does"
        )
    return Sequences.from_array(table[:, None, :])


def as_symbols(X: Any, name: str = "X") -> Sequences:
    """A list of single symbols. Numbers, and rows of numbers, can serve as symbols too."""
    if isinstance(X, Sequences):
        packed = X
    else:
        X = _collection(X, name)
        if not any(isinstance(x, list | np.ndarray) or _is_scalar(x) for x in X):
            return as_sequence(X, name).steps()
        packed = _pack(X, name)
    if packed.alphabet is None:
        return as_vectors(packed, name)
    if packed.ragged or packed.longest != 1:
        raise ValueError(f"{name} must hold single symbols; for sequences, use a sequence kernel")
    return packed


def _pack(X: Any, name: str) -> Sequences:
    X = _collection(X, name)
    if isinstance(X, np.ndarray) and X.dtype.kind not in "OUST":
        return _from_array(X, name)
    if all(map(_is_scalar, X)):
        raise _one_sequence(name)
    return _from_items([_steps(x, f"{name}: sequence {i}") for i, x in enumerate(X)], name)


def _collection(X: Any, name: str) -> Array | list[Any]:
    if isinstance(X, str | bytes):
        raise _one_sequence(name)
    if hasattr(X, "toarray"):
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


def _real(array: Array, place: str) -> Array:
    if array.dtype.kind == "c":
        raise ValueError(
            f"Complex data not supported: {place} holds complex numbers. "
            "Give the real and imaginary parts as two channels"
        )
    if array.dtype.kind not in "fiub":
        raise ValueError(f"{place} must hold real numbers or symbols, not {array.dtype}")
    array = np.asarray(array, dtype=np.float64, order="C")
    return array if array.flags.aligned else array.copy()


def _is_missing(item: Any) -> bool:
    is_nan = isinstance(item, float | np.floating) and math.isnan(item)
    return is_nan or item is None or type(item).__name__ == "NAType"


def _is_scalar(item: Any) -> bool:
    return isinstance(item, Number | np.bool_) or _is_missing(item)


def _steps(s: Any, place: str) -> Array | str | list[Hashable]:
    """One sequence: an array (length, channels), a string, or a list of tokens."""
    if type(s) is not np.ndarray:
        if isinstance(s, str | bytes):
            return s if isinstance(s, str) else s.decode("latin-1")
        if hasattr(s, "__array__"):
            s = _unmasked(s)
        elif isinstance(s, Mapping | Set) or not isinstance(s, Iterable):
            raise ValueError(f"{place} must be an array, a list or a string, not {s!r:.40}")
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
        raise ValueError(f"{place} must be (length,) or (length, channels), not {s.shape}")
    return s


def _from_list(items: list[Any], place: str) -> Array | list[Hashable]:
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
                raise ValueError(
                    f"{place} has {len(x)} channels at step {step}, but {len(items[0])} at step 0"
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
                f"{place}, step {step}: the argument must be a string, a number or another "
                f"hashable token, not {type(token).__name__}"
            ) from None
    for step, token in enumerate(items):
        if _is_scalar(token):
            raise ValueError(f"{place} mixes symbols with numbers or gaps: step {step} is {token}")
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
            raise ValueError(
                f"{name}: sequence {i} has {kind}, but sequence {filled[0]} has {kinds[0]}. {hint}"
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


def _without_padding(packed: Sequences, place: str, allow_gaps: bool = False) -> Sequences:
    values = packed.values
    finite = np.isfinite(values)
    if np.count_nonzero(finite) < finite.size:
        observed = np.concatenate([[-1], np.flatnonzero(~np.isnan(values).all(axis=1))])
        last = observed[np.searchsorted(observed, packed.starts[1:]) - 1]
        lengths = np.maximum(last + 1 - packed.starts[:-1], 0)
        kept = np.arange(len(values)) <= np.repeat(last, packed.lengths)
        packed = Sequences.from_lengths(values[kept], lengths)
        bad = np.isinf(packed.values) if allow_gaps else ~finite[kept]
        if bad.any():
            step, channel = np.argwhere(bad)[0]
            i, position = packed.locate(step)
            raise ValueError(
                f"{place.format(i)} has {_spelled(packed.values[step, channel])} at step "
                f"{position}{f', channel {channel}' * (packed.channels > 1)}. Only "
                "trailing NaN is padding; mark gaps as NaN and fill them with "
                "pathkern.preprocessing.Imputer (--impute on the command line)"
            )
    if len(packed.values) == 0 or (len(packed) > 1 and not packed.lengths.all()):
        raise ValueError(f"{place.format(np.argmin(packed.lengths))} is empty, or only NaN")
    return packed


def _spelled(value: float) -> str:
    return "NaN" if math.isnan(value) else str(value)
