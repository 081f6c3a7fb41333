"""The values that JSON has no form for, such as tokens, labels and parameters of other types.

Each is taken apart into simpler values, and put together again by a function named here. Those
functions, and the constructors of our own records, are all that loading a file can call.
"""

import datetime as dt
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np

from pathkern._data.parameters import choice
from pathkern.saving.container import is_plain, plain_dtype

_BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
_PYTHON_TYPES = {kind.__name__: kind for kind in (bool, int, float, str)}


class Form(NamedTuple):
    applies: Callable[[Any], bool]
    parts: Callable[[Any], Any]
    rebuild: Callable[..., Any]
    """Takes the parts as its arguments."""


def _exactly(*kinds: type) -> Callable[[Any], bool]:
    """A subclass would come back as its base, without whatever it adds."""
    return lambda value: type(value) in kinds


def _of_pandas(name: str) -> Callable[[Any], bool]:
    """Without importing pandas, which is slow."""
    return lambda value: any(
        kind.__name__ == name and kind.__module__.partition(".")[0] == "pandas"
        for kind in type(value).__mro__
    )


def _pandas() -> Any:
    import pandas

    return pandas


def _objects(shape: list[int], *items: Any) -> Any:
    return np.fromiter(items, object, len(items)).reshape(shape)


def _scalar(dtype: str, content: bytes) -> Any:
    return np.frombuffer(content, plain_dtype(dtype)).reshape(())[()]


def _scalar_parts(value: Any) -> tuple[str, bytes]:
    array = np.array(value)  # in which even an empty string has a size
    return array.dtype.str, array.tobytes()


def _bit_generator(state: dict[str, Any]) -> Any:
    bits = getattr(np.random, choice("a bit generator", state["bit_generator"], _BIT_GENERATORS))()
    bits.state = state
    return bits


def _random_state(state: dict[str, Any]) -> np.random.RandomState:
    generator = np.random.RandomState(_bit_generator(state))
    generator.set_state(state)
    return generator


def _timestamp(utc: np.datetime64, zone: dt.tzinfo | None) -> Any:
    return _pandas().Timestamp(utc).tz_localize("UTC").tz_convert(zone)


def _frame(index: Any, names: Any, *columns: Any) -> Any:
    return _pandas().DataFrame(dict(enumerate(columns)), index).set_axis(names, axis=1)


FORMS = {
    # A named tuple of the user's equals the plain tuple, and that is all that a token needs.
    "tuple": Form(lambda v: isinstance(v, tuple), tuple, lambda *items: items),
    "dict": Form(
        _exactly(dict),
        lambda v: [list(v), list(v.values())],
        lambda k, v: dict(zip(k, v, strict=True)),
    ),
    "set": Form(_exactly(set), lambda v: sorted(v, key=repr), lambda *items: set(items)),
    "frozenset": Form(
        _exactly(frozenset), lambda v: sorted(v, key=repr), lambda *items: frozenset(items)
    ),
    "range": Form(_exactly(range), lambda v: (v.start, v.stop, v.step), range),
    "float": Form(_exactly(float), lambda v: [repr(v)], float),
    "complex": Form(_exactly(complex), lambda v: (v.real, v.imag), complex),
    "bytes": Form(_exactly(bytes), lambda v: [v.hex()], bytes.fromhex),
    "decimal": Form(_exactly(Decimal), lambda v: [str(v)], Decimal),
    "fraction": Form(_exactly(Fraction), Fraction.as_integer_ratio, lambda p, q: Fraction(p, q)),
    "uuid": Form(_exactly(UUID), lambda v: [v.hex], UUID),
    "path": Form(lambda v: isinstance(v, PurePath), lambda v: [str(v)], Path),
    "date": Form(_exactly(dt.date), lambda v: [v.isoformat()], dt.date.fromisoformat),
    "time": Form(_exactly(dt.time), lambda v: [v.isoformat()], dt.time.fromisoformat),
    "datetime": Form(_exactly(dt.datetime), lambda v: [v.isoformat()], dt.datetime.fromisoformat),
    "timedelta": Form(
        _exactly(dt.timedelta), lambda v: (v.days, v.seconds, v.microseconds), dt.timedelta
    ),
    "timezone": Form(_exactly(dt.timezone), lambda v: [v.utcoffset(None)], dt.timezone),
    "zone": Form(_exactly(ZoneInfo), lambda v: [v.key], ZoneInfo),
    "type": Form(
        lambda v: any(v is kind for kind in _PYTHON_TYPES.values()),
        lambda v: [v.__name__],
        _PYTHON_TYPES.__getitem__,
    ),
    "scalar": Form(
        lambda v: isinstance(v, np.generic) and v.dtype.kind != "V", _scalar_parts, _scalar
    ),
    "dtype": Form(
        lambda v: isinstance(v, np.dtype) and is_plain(v), lambda v: [v.str], plain_dtype
    ),
    "scalar_type": Form(
        lambda v: isinstance(v, type) and issubclass(v, np.number),
        lambda v: [np.dtype(v).str],
        lambda name: plain_dtype(name).type,
    ),
    "objects": Form(
        lambda v: isinstance(v, np.ndarray) and v.dtype.kind == "O",
        lambda v: (list(v.shape), *v.flat),
        _objects,
    ),
    "strings": Form(
        lambda v: isinstance(v, np.ndarray) and v.dtype.kind == "T",
        lambda v: [v.astype(object)],
        lambda texts: texts.astype("T"),
    ),
    "random_state": Form(
        _exactly(np.random.RandomState), lambda v: [v.get_state(legacy=False)], _random_state
    ),
    "generator": Form(
        _exactly(np.random.Generator),
        lambda v: [v.bit_generator.state],
        lambda state: np.random.Generator(_bit_generator(state)),
    ),
    "timestamp": Form(_of_pandas("Timestamp"), lambda v: (v.to_datetime64(), v.tzinfo), _timestamp),
    "duration": Form(
        _of_pandas("Timedelta"), lambda v: [v.to_timedelta64()], lambda v: _pandas().Timedelta(v)
    ),
    "interval": Form(
        _of_pandas("Interval"),
        lambda v: (v.left, v.right, v.closed),
        lambda *parts: _pandas().Interval(*parts),
    ),
    "index": Form(
        _of_pandas("Index"),
        lambda v: (v.to_numpy(), v.name),
        lambda labels, name: _pandas().Index(labels, name=name),
    ),
    "series": Form(
        _of_pandas("Series"),
        lambda v: (v.to_numpy(), v.index, v.name),
        lambda values, index, name: _pandas().Series(values, index, name=name),
    ),
    "frame": Form(
        _of_pandas("DataFrame"),
        lambda v: (v.index, v.columns, *(column.to_numpy() for _, column in v.items())),
        _frame,
    ),
}
