"""What `kernel="auto"` means where there are no labels to choose by.

It is one broad sum. No single family is best on most data, and without labels nothing tells which
one is. Nearly all of it ignores where in a series a shape occurs: weights on position made the
clusters follow phase.
"""

import operator
from functools import partial, reduce
from typing import Any

from pathkern._data.sequences import Sequences
from pathkern._data.series import median_length
from pathkern.estimators.unsupervised.extremes import ExtremesKernel
from pathkern.kernels import (
    CompetingFilterKernel,
    Kernel,
    KmerKernel,
    QuantileKernel,
    ShapeletKernel,
    WindowPathKernel,
)

# Unnormalised, each family has a variance of about 1, so the weights are shares of the variance.
_PLAIN: dict[str, Any] = {"normalize": False, "dtype": "float32"}
_SHORT = 24  # steps, below which a row has ever less shape, and its values must count for more
_MOST_CHANNELS = 3  # with more, banks mix channels and grow no further in number


def unsupervised_kernel(data: Sequences) -> Kernel:
    """An unfitted kernel that suits such data."""
    if data.alphabet is not None:
        # Long k-mers find motifs and families. Pairs find composition, and serve short words.
        return KmerKernel(overhang=True) + KmerKernel(2, overhang=True)
    banks = 8 * min(data.channels, _MOST_CHANNELS)
    shortness = max(0.0, 1 - median_length(data) / _SHORT)
    windows = partial(WindowPathKernel, segments=1, hop=0.25, **_PLAIN)
    parts: list[Any] = [
        0.25 * ShapeletKernel(2 * banks, **_PLAIN),
        0.23 * ShapeletKernel(banks, view="slopes", **_PLAIN),
        0.09 * ShapeletKernel(banks, match="centred", statistic="distances", **_PLAIN),
        0.06 * ShapeletKernel(banks, match="raw", statistic="distances", **_PLAIN),
        0.09 * windows(banks=banks // 2),
        0.09 * windows(banks=banks * 3 // 4, view="slopes"),
        0.09 * CompetingFilterKernel(banks, **_PLAIN),
        0.03 * CompetingFilterKernel(banks // 2, view="differences", **_PLAIN),
        (0.07 + shortness) * QuantileKernel(**_PLAIN),
    ]
    return reduce(operator.add, parts)


def outlier_kernel(data: Sequences) -> Kernel:
    """The same, but moved by a single spike, which should not sway clusters or a test."""
    kernel = unsupervised_kernel(data)
    return kernel + ExtremesKernel() if data.alphabet is None else kernel
