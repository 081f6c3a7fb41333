"""Banks: sets of filters or shapelets that share a dilation and a mix of the channels."""

from typing import Any

import numpy as np

from pathkern._data import series
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices
from pathkern._sweep.backend import core

TAPS = core(4).filter_taps
SAMPLED_WINDOWS = 256
"""Enough to place a threshold to within a few percentiles."""
GOLDEN = (5**0.5 - 1) / 2
CLEARANCE = 2.0**-18 * GOLDEN
"""Keeps a threshold off the values that flat stretches repeat, and off their rounding errors."""
_SMOOTHED_VIEWS = ("values", "slopes", "envelope", "spectrum", "log_spectrum")
_VIEWS_ABOUT_ZERO = ("values", "slopes")


def bank_shapes(seen: Sequences, view: str, banks: int, taps: int) -> Indices:
    """For each bank: its dilation, its smoothing radius, and whether it pads with the edge values.

    The dilations rise geometrically, until a window spans a series of the median length.
    """
    reach = max(1, (series.median_length(seen) - 1) / (taps - 1))
    dilations = np.floor(np.geomspace(1, reach, banks) + 1e-9).astype(np.int64)
    radii = dilations // 2 * (view in _SMOOTHED_VIEWS)
    return np.column_stack([dilations, radii, np.full(banks, view not in _VIEWS_ABOUT_ZERO)])


def channel_mixes(channels: int, banks: int, rng: np.random.Generator) -> Array:
    """Each bank takes the next channel in turn; every other one adds a few more, with signs."""
    mixes = np.zeros((banks, channels))
    turns = np.concatenate([rng.permutation(channels) for _ in range(banks // channels + 1)])
    for bank, mix in enumerate(mixes):
        if channels > 1 and (bank % 2 or channels > banks):
            count = min(channels, max(int(rng.integers(2, 5)), 3 * channels // banks))
            mix[rng.choice(channels, count, replace=False)] = rng.choice([-1, 1], count)
        mix[turns[bank]] = 1
    return mixes


def sampled_windows(
    reader: Any, bank: int, choices: Indices, count: int, rng: np.random.Generator
) -> Array:
    """Random windows from a core's `BankReader`, where sequence i has `choices[i]` of them."""
    sequences = rng.integers(len(choices), size=count)
    windows: Array = reader.sample(bank, sequences, rng.integers(choices[sequences]))
    return windows
