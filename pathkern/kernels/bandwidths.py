"""What the automatic bandwidths are made of. All of it is deterministic."""

from typing import Any

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.statistics import (
    centre_and_spread,
    positive_median,
    sample_steps,
    wild_channels,
)
from pathkern._data.types import Array
from pathkern._sweep.specs import Ground
from pathkern._sweep.steps import Steps

_FLOATS = np.finfo(float)


def typical_cost(steps: Steps) -> float:
    """The median of the non-zero sqrt(cost) between two steps of a sample."""
    everything = slice(None)
    costs = steps.matrix(everything, everything)
    return positive_median(np.sqrt(costs[np.tri(len(costs), k=-1, dtype=bool)]))


def median_distance(data: Sequences, per_channel: bool, norm: int = 2) -> float | Array:
    """The median non-zero distance between steps.

    With `per_channel`, each channel is measured in its own spread, and gets a width in its own
    units. Wild values count in neither the spreads nor the distances.
    """
    if data.alphabet is not None:
        return 1.0
    wild = wild_channels(data)
    scales = centre_and_spread(data, wild)[1]
    unit = scales if per_channel else scales.max()
    x = sample_steps(data, wild).values
    if not per_channel:
        # A channel that is constant in the sample may be vast. In its units, squares would be 0.
        varying = (x.max(axis=0) / 2 - x.min(axis=0) / 2).max()
        if 0 < varying < 1e-100 * unit:
            x, unit = x - x[0], varying
    x = x / unit - x[0] / unit
    if norm == 1:
        from scipy.spatial.distance import pdist

        return one_or_each(positive_median(pdist(x, "cityblock")), unit)
    return one_or_each(typical_cost(Steps(Ground("squared_distance", x.shape[1]), x, x)), unit)


def one_or_each(width: Any, units: Any) -> float | Array:
    """A finite, positive width in each channel's units; a plain number if there is one channel."""
    with np.errstate(over="ignore"):
        widths = np.clip(width * np.asarray(units), _FLOATS.smallest_subnormal, _FLOATS.max)
    return float(widths.item()) if widths.size == 1 else widths
