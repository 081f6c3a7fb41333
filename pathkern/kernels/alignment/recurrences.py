"""Former home of names that now live with their family."""

import math

from pathkern._data.sequences import Sequences
from pathkern._sweep.steps import FLOAT64
from pathkern.kernels.alignment.bands import EVERYWHERE, band_of, require_paths
from pathkern.kernels.alignment.dtw import (
    DTW,
    FRECHET,
    LEAST_SQUARE,
    MOST_SQUARE,
    DtwDistances,
    dtw_pair,
    dtw_sweeper,
)
from pathkern.kernels.alignment.soft_dtw import soft_dtw_job, soft_dtw_sweeper

__all__ = [
    "DTW",
    "EVERYWHERE",
    "FLOAT64",
    "FRECHET",
    "LEAST_SQUARE",
    "MOST_SQUARE",
    "DtwDistances",
    "band_of",
    "dtw_pair",
    "dtw_sweeper",
    "require_paths",
    "soft_dtw_job",
    "soft_dtw_sweeper",
]


def magnitude(*collections: Sequences) -> float:
    """A power of two near the largest absolute value: dividing by it is exact."""
    largest = max(max(data.values.max(), -data.values.min()) for data in collections)
    return math.ldexp(1.0, max(math.frexp(largest)[1] - 1, -960))
