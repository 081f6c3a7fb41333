"""The bands as masks, and Keogh's lower bound on DTW within a band."""

import math
from numbers import Integral
from typing import Any

import numpy as np

from pathkern._data.inputs import as_sequence
from pathkern._data.layout import Layout
from pathkern._data.parameters import whole
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern.kernels.alignment.bands import band_of
from pathkern.kernels.alignment.paths import band_mask, envelope
from pathkern.metrics._arguments import require_numpy

GLOBAL_CONSTRAINT_CODE = {None: 0, "": 0, "itakura": 1, "sakoe_chiba": 2}
_CONSTRAINT_NAMES = {code: name for name, code in GLOBAL_CONSTRAINT_CODE.items()}


def compute_mask(
    s1: Any,
    s2: Any,
    global_constraint: int | str | None = 0,
    sakoe_chiba_radius: int | None = None,
    itakura_max_slope: float | None = None,
    be: Any = None,
) -> Array:
    """Which cells the band allows, between two sequences or two lengths.

    `global_constraint` is a name, as in `dtw`, or its number in `GLOBAL_CONSTRAINT_CODE`.

    >>> compute_mask(2, 2, sakoe_chiba_radius=0).tolist()
    [[True, False], [False, True]]
    """
    require_numpy(be)
    name = _CONSTRAINT_NAMES.get(global_constraint, global_constraint)  # type: ignore[arg-type]
    m, n = (whole(f"The length of {k}", _length(s), 1) for k, s in (("s1", s1), ("s2", s2)))
    return band_mask(band_of(sakoe_chiba_radius, itakura_max_slope, name), m, n)


def _length(s: Any) -> Any:
    return s if isinstance(s, Integral) else len(s)


def sakoe_chiba_mask(sz1: int, sz2: int, radius: int = 1, be: Any = None) -> Array:
    """The cells with -r - max(0, m - n) <= j - i <= r + max(0, n - m).

    >>> sakoe_chiba_mask(2, 3, radius=0).astype(int).tolist()
    [[1, 1, 0], [0, 1, 1]]
    """
    require_numpy(be)
    band = band_of(radius, None, "sakoe_chiba")
    return band_mask(band, whole("sz1", sz1, 1), whole("sz2", sz2, 1))


def itakura_mask(sz1: int, sz2: int, max_slope: float = 2.0, be: Any = None) -> Array:
    """The cells with m j / p <= n i <= p m j, counted from either corner, for the slope p.

    >>> itakura_mask(4, 4).astype(int).tolist()
    [[1, 0, 0, 0], [0, 1, 1, 0], [0, 1, 1, 0], [0, 0, 0, 1]]
    """
    require_numpy(be)
    band = band_of(None, max_slope, "itakura")
    return band_mask(band, whole("sz1", sz1, 1), whole("sz2", sz2, 1))


def lb_envelope(ts: Any, radius: int = 1, be: Any = None) -> tuple[Array, Array]:
    """The least and the greatest value within `radius` of each step, as (length, channels).

    >>> [side.ravel().tolist() for side in lb_envelope([1, 2, 3, 2])]
    [[1.0, 1.0, 2.0, 2.0], [2.0, 3.0, 3.0, 3.0]]
    """
    require_numpy(be)
    return envelope(_numbers(ts, "ts").values, whole("radius", radius))


def lb_keogh(
    ts_query: Any, ts_candidate: Any = None, radius: int = 1, envelope_candidate: Any = None
) -> float:
    """The Euclidean distance from the query to the candidate's envelope.

    It is at most their `dtw` with this `sakoe_chiba_radius`. They must have one length. The result
    of `lb_envelope` may stand in for the candidate.

    >>> lb_keogh([1, 2, 7, 2], [1, 2, 3, 2])
    4.0
    """
    query = _numbers(ts_query, "ts_query")
    if ts_candidate is not None:
        low, high = envelope(_like(query, ts_candidate, "ts_candidate"), whole("radius", radius))
    elif envelope_candidate is not None:
        low, high = (_like(query, side, "envelope_candidate") for side in envelope_candidate)
    else:
        raise ValueError("Give ts_candidate or envelope_candidate")
    excess = np.maximum(low - query.values, query.values - high)
    return math.hypot(*excess[excess > 0].tolist())


def _numbers(sequence: Any, name: str) -> Sequences:
    packed = as_sequence(sequence, name)
    if packed.alphabet is not None:
        raise ValueError(f"{name} holds symbols, but only numbers have an envelope")
    return packed


def _like(query: Sequences, sequence: Any, name: str) -> Array:
    other = Layout.of(query).conformed(as_sequence(sequence, name), name, "ts_query")
    if other.longest != query.longest:
        raise ValueError(f"{name} has {other.longest} steps, but ts_query has {query.longest}")
    return other.values
