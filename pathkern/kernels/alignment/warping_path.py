"""DTW's best path, without DTW's table.

One sweep keeps a few rows. Each block between two of them is then recomputed, last block
first, over just enough columns to reach the cost that the sweep found.
"""

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._schedule.tiles import never_cancelled
from pathkern._sweep.backend import core
from pathkern._sweep.specs import Band, Callbacks
from pathkern.kernels.alignment.dtw import DtwDistances, unscaled_root

_KEPT_ROWS = 64  # then the blocks' windows together hold about a thirtieth of the table


def warping_path(a: Sequences, b: Sequences, band: Band) -> tuple[list[tuple[int, int]], float]:
    """The best alignment and its distance, for collections of one sequence each."""
    distances, compiled = DtwDistances(a, b, band), core()
    x, y, symbols = a.values, b.values, a.alphabet is not None
    every = compiled.pass_rows * (1 + len(x) // (_KEPT_ROWS * compiled.pass_rows))
    kept: list[tuple[int, Array]] = []
    callbacks = Callbacks(never_cancelled, every, lambda first, row: kept.append((first, row)))
    total, scale = distances.sweeper.one(callbacks), 1.0
    for _, scale in distances.rescues(np.array(total)):
        kept.clear()
        total = distances.scaled(scale).one(callbacks)

    target = total
    path: list[tuple[int, int]] = []
    column = len(y) - 1
    for block in reversed(range(len(kept))):
        top, width = block * every, 2 * every
        while True:
            first = max(0, column - width)
            above = _columns(*kept[block], first - 1, column + 1)
            cost, cells, leaves_at = compiled.trace_block(
                band, symbols, scale, x, y, top, min(top + every, len(x)), first, above
            )
            if first == 0 or cost <= target * (1 + 1e-14):
                break
            width *= 4
        path += cells
        column, target = leaves_at, above[leaves_at - first + 1]
    return path[::-1], float(unscaled_root(total, scale))


def _columns(first: int, row: Array, start: int, stop: int) -> Array:
    """Columns start .. stop - 1 of a row that was kept from column `first`."""
    part = np.full(stop - start, np.inf)
    low, high = max(start, first), min(stop, first + len(row))
    if low < high:
        part[low - start : high - start] = row[low - first : high - first]
    return part
