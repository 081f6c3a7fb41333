"""DTW's best path, without DTW's table.

One sweep keeps about 64 rows. Each block between two of them is then recomputed, last block
first, over just enough columns to reach the cost that the sweep found.
"""

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._schedule.tiles import never_cancelled
from pathkern._sweep.backend import core
from pathkern._sweep.specs import Band, Callbacks, Ground
from pathkern._sweep.steps import finite
from pathkern.kernels.alignment.recurrences import DTW, magnitude, require_paths


def warping_path(a: Sequences, b: Sequences, band: Band) -> tuple[list[tuple[int, int]], float]:
    require_paths(band, a, b)
    compiled, symbols = core(), a.alphabet is not None
    unit = 1.0 if symbols or 1e-100 < magnitude(a, b) < 1e100 else magnitude(a, b) / 2.0**400
    unit = max(unit, 2.0**-1000)
    x, y = a.values / unit, b.values / unit
    every = compiled.pass_rows * (1 + len(x) // (64 * compiled.pass_rows))
    kept: list[tuple[int, Array]] = []
    callbacks = Callbacks(never_cancelled, every, lambda first, row: kept.append((first, row)))
    ground = Ground("mismatch" if symbols else "squared_distance", a.channels)
    total = target = compiled.sweep_pair(DTW, ground, band, x, y, callbacks)

    path: list[tuple[int, int]] = []
    column = len(y) - 1
    for block in reversed(range(len(kept))):
        top, width = block * every, 2 * every
        while True:
            first = max(0, column - width)
            above = _columns(*kept[block], first - 1, column + 1)
            cost, cells, leaves_at = compiled.trace_block(
                band, symbols, x, y, top, min(top + every, len(x)), first, above
            )
            if first == 0 or cost <= target * (1 + 1e-14):
                break
            width *= 4
        path += cells
        column, target = leaves_at, above[leaves_at - first + 1]
    with np.errstate(over="ignore"):
        return path[::-1], float(finite(np.sqrt(total) * unit))


def _columns(first: int, row: Array, start: int, stop: int) -> Array:
    """Columns start .. stop - 1 of a row that was kept from column `first`."""
    part = np.full(stop - start, np.inf)
    low, high = max(start, first), min(stop, first + len(row))
    if low < high:
        part[low - start : high - start] = row[low - first : high - first]
    return part
