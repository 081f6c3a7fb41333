"""Time stamps, which put steps in order."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pathkern._data.columns import is_cyclic, may_be_set_back, may_have_wrapped
from pathkern._data.errors import Message, ParameterError
from pathkern._data.types import Array, Indices
from pathkern.datasets._collection import Place
from pathkern.datasets._numbers import holds_text, is_numeral, matches, parse_numbers

_CLOCK = r"^\d+(:\d\d){1,2}([.,]\d+)?$"
DATE_OR_CLOCK = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}([ T].*)?|\d+(:\d\d)+([.,]\d+)?")


def parse_times(cells: Any, place: Place, decimal: str = ".", hint: Message = "") -> Array:
    """Numbers in the order of an Arrow array of numbers, clock times or ISO 8601 dates."""
    if pa.types.is_temporal(cells.type) and not cells.null_count:
        return np.asarray(cells.cast(pa.int32() if cells.type.bit_width == 32 else pa.int64()))
    cells = cells.cast(pa.string()) if pa.types.is_temporal(cells.type) else cells
    first = str(cells[0].as_py())
    if not holds_text(cells) or is_numeral(first):
        with suppress(pa.ArrowInvalid):  # nanoseconds since 1970 are too fine for a float
            if first.isdecimal() and not cells.null_count:
                return np.asarray(cells.cast(pa.int64()))
        times = parse_numbers(cells, place, decimal)
        bad = np.isnan(times)
    elif re.match(_CLOCK, first):
        bad = ~matches(cells, _CLOCK)
        times = bad if bad.any() else _clock_readings(cells)
    else:
        times, bad = _dates(cells)
    for i in np.flatnonzero(bad)[:1]:
        if not (stamp := str(cells[int(i)].as_py() or "")):
            raise ValueError(f"{place(i)}: the time is missing")
        raise ParameterError(
            f"{place(i)}: the time {stamp[:40]!r} is neither a number nor a date written year "
            "first, like 2024-01-31 09:30:00",
            hint,
        )
    return times


def _clock_readings(cells: Any) -> Array:
    """Stamps such as 9:30 or 09:30:15.5, as numbers in base 60."""
    parts = pc.split_pattern(pc.replace_substring(cells, ",", "."), ":")
    starts = np.asarray(parts.offsets)
    digits = np.asarray(parts.flatten().cast(pa.float64()))
    if np.ptp(np.diff(starts)) and digits[starts[:-1][np.diff(starts) == 2]].max() < 24:
        places = 2 - (np.arange(len(digits)) - np.repeat(starts[:-1], np.diff(starts)))
    else:  # 59:58 is followed by 1:00:01, whereas above 09:30 is followed by 09:30:15
        places = np.repeat(starts[1:], np.diff(starts)) - 1 - np.arange(len(digits))
    return np.add.reduceat(digits * 60.0**places, starts[:-1])


def _dates(cells: Any) -> tuple[Array, Array]:
    """The dates as numbers, and which cells are none."""
    for zone in (None, "UTC"):  # Arrow is quick, but takes fewer forms than pandas
        with suppress(pa.ArrowInvalid):
            cells[:100].cast(pa.timestamp("us", zone))
            times = cells.fill_null("").cast(pa.timestamp("us", zone)).cast(pa.int64())
            return np.asarray(times), np.zeros(len(cells), dtype=bool)
    import pandas as pd

    dates = pd.to_datetime(cells.to_pylist(), format="ISO8601", utc=True, errors="coerce")
    return dates.asi8, np.asarray(dates.isna())


def doubt_about(cells: Any, times: Array, starts: Indices, name: str) -> str | None:
    """Why sorting by these times, which are in the order of each sequence's rows, may be wrong."""
    if may_be_set_back(times, starts):
        return "cover a stretch twice, as a clock does that is set back"
    first = str(cells[0].as_py())
    if re.match(_CLOCK, first):
        half_a_day = 12 * 60 ** first.count(":")
        spans = np.maximum.reduceat(times, starts[:-1]) - np.minimum.reduceat(times, starts[:-1])
        if spans.max() > half_a_day or may_have_wrapped(times, starts, cyclic=True):
            return "may have wrapped, as a clock does at midnight"
    if not is_numeral(first):
        return None
    if may_have_wrapped(times, starts, is_cyclic(name)):
        return "may have wrapped, as a clock does at midnight"
    if holds_text(cells):
        # 01022024, 31.01 and the 1.10 that follows 1.9 only look like numbers.
        is_date = matches(cells, r"^0\d{5}(\d\d)?$").any() and matches(cells, r"^[0-3]\d").all()
        is_day = matches(cells, r"^[0-3]?\d\.(0[1-9]|1[0-2])\.?$").all()
        is_version = matches(cells, r"\.\d+0$").any() and matches(cells, r"\.\d$").any()
        if is_date or is_day or is_version:
            return "may be dates or codes rather than numbers"
    return None
