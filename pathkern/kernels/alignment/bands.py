"""The bands that limit an alignment, from the parameters that users give."""

from typing import Any

import numpy as np

from pathkern._data.parameters import choice, number, whole
from pathkern._data.sequences import Sequences
from pathkern._sweep.backend import core
from pathkern._sweep.specs import Band

EVERYWHERE = Band()
WIDEST = 1 << 40
"""Longer than any sequence, and small enough that sums of positions fit in 64 bits."""

# A slope such as 1.4 is stored a little too low, and 1.4 × 45 then falls short of 63. Raising it by
# a few units in the last place keeps the cells that lie exactly on the boundary.
_BOUNDARY_MARGIN = 1 + 2.0**-50


def band_of(sakoe_chiba_radius: Any, itakura_max_slope: Any, constraint: Any = None) -> Band:
    """A named `constraint` takes its own parameter, or tslearn's default, and ignores the other."""
    if constraint:
        if choice("global_constraint", constraint, ("sakoe_chiba", "itakura")) == "itakura":
            return band_of(None, 2.0 if itakura_max_slope is None else itakura_max_slope)
        return band_of(1 if sakoe_chiba_radius is None else sakoe_chiba_radius, None)
    if sakoe_chiba_radius is not None and itakura_max_slope is not None:
        raise ValueError("Give sakoe_chiba_radius or itakura_max_slope, not both")
    if sakoe_chiba_radius is not None:
        return Band("sakoe_chiba", min(whole("sakoe_chiba_radius", sakoe_chiba_radius), WIDEST))
    if itakura_max_slope is not None:
        slope = min(number("itakura_max_slope", itakura_max_slope, 1), 1e18)
        return Band("itakura", slope=slope * _BOUNDARY_MARGIN)
    return EVERYWHERE


def require_paths(band: Band, a: Sequences, b: Sequences) -> None:
    """Only Itakura's band can leave a pair with no alignment."""
    if band.kind != "itakura":
        return
    if len(a) == len(b) == 1:
        return require_path(band, a.longest, b.longest)
    for m, i in zip(*np.unique(a.lengths, return_index=True), strict=True):
        for n, j in zip(*np.unique(b.lengths, return_index=True), strict=True):
            require_path(band, m, n, (i, j))


def require_path(band: Band, m: int, n: int, sequences: tuple[int, int] | None = None) -> None:
    """Between the lengths m and n. The error names the two `sequences`, if there are many."""
    if band.kind == "itakura" and not core().has_path(band, m, n):
        pair = f"the lengths {m} and {n}"
        if sequences:
            i, j = sequences
            pair = f"sequence {i}, of length {m}, and sequence {j}, of length {n}"
        raise ValueError(
            f"No path fits itakura_max_slope={band.slope:g} between {pair}: raise the slope"
        )
