"""The kernels that `kernel="auto"` adds up for numbers, and the sums of them that it solves.

The weights and sizes were chosen on reshuffled splits of UCR and UEA sets, and on
generated data. Accuracy is flat around them: what matters is that the families fail differently.
"""

import math
from typing import Any, NamedTuple

from pathkern._data import series
from pathkern._data.sequences import Sequences
from pathkern.kernels import (
    CompetingFilterKernel,
    PointwiseKernel,
    QuantileKernel,
    ShapeletKernel,
    WindowPathKernel,
)
from pathkern.kernels.shapes.base import ShapeKernel

USUAL_FEATURES = 21_000
"""About what the kernels have together, on one channel of a few hundred steps."""
_LEAST_SPECTRUM = 48  # steps; fewer give too few frequencies to have a shape
_QUADRATIC_COMPONENTS = 40


class Part(NamedTuple):
    weight: float
    kernel: ShapeKernel
    family: str


SCALES = ("fine", "middling", "coarse")
"""The thirds of a kernel's banks, by dilation. Often only one scale tells the classes apart."""
BY_SCALE = ("windows", "changes", "shapelets", "competing")
"""The families whose Gram matrix is kept in thirds, such as "fine windows". With path weights, that
is their leading component, which is nearly flat; the rest is the family "positions of windows"."""
_WINDOWS, _CHANGES, _SHAPELETS, _COMPETING = (
    (*(f"{scale} {name}" for scale in SCALES), f"positions of {name}") for name in BY_SCALE
)
_OTHERS = "resampled", "centred", "raw", "quantiles", "quantiles of changes", "spectrum", "peaks"

SHAPE_CANDIDATES = {
    "all shapes": (*_WINDOWS, *_CHANGES, *_SHAPELETS, *_COMPETING, *_OTHERS),
    "windows, path weights": _WINDOWS,
    "windows of resampled series": ("resampled",),
    "shapelets, z-normalised": _SHAPELETS,
    "shapelets at their own size": ("centred", "raw"),
    "shapelets at their own size and level": ("raw",),
    "quantiles of values": ("quantiles",),
    "quantiles of values and changes": ("quantiles", "quantiles of changes"),
    "spectrum": ("spectrum",),
    "peaks": ("peaks",),
    **{f"{s} windows": (f"{s} windows", f"{s} changes") for s in SCALES[:2]},
    **{
        f"{s} shapelets and competing filters": (f"{s} shapelets", f"{s} competing") for s in SCALES
    },
}
"""The families in each sum."""
POINTWISE_CANDIDATES = {
    "step by step, linear": ("linear",),
    "step by step, quadratic": ("linear", "quadratic"),
}


def shape_parts(data: Sequences, categorical: bool, thinning: float = 1.0) -> list[Part]:
    """Each kernel has a total variance of about 1. `thinning` multiplies the numbers of banks."""
    length = series.median_length(data)
    # A longer series has more dilations to cover, and more channels need more mixes. A short one
    # has too little in it for many features, which would only make the model large and slow.
    growth = min(max(math.log2(length) / 8, 0.5), 1.25) * min(data.channels, 3)
    growth = min(growth, max(length / 56, 0.85)) * thinning
    plain: dict[str, Any] = {"normalize": False, "dtype": "float32"}
    steady: dict[str, Any] = {"segments": 3, "scale": "within", **plain}

    def banks(usual: int) -> int:
        return max(1, round(usual * growth))

    def windows(view: str, usual: int, **options: Any) -> WindowPathKernel:
        return WindowPathKernel(banks=banks(usual), view=view, **steady, **options)

    def distances(match: str) -> ShapeletKernel:
        return ShapeletKernel(banks(4), match=match, statistic="distances", **plain)

    competing = CompetingFilterKernel(banks(7), whiten=True, weights="flat", **steady)
    parts = [
        Part(1.8, windows("values", 8, hop=0.25), "windows"),
        Part(1.4, windows("slopes", 6, hop=0.25, weights="flat"), "changes"),
        Part(0.3, windows("differences", 2, weights="flat"), "changes"),
        Part(1.2, ShapeletKernel(banks(12), **plain), "shapelets"),
        Part(0.3, distances("centred"), "centred"),
        Part(0.3, distances("raw"), "raw"),
        Part(1.0, competing, "competing"),
        Part(0.25, QuantileKernel(**plain), "quantiles"),
        Part(0.25, QuantileKernel(view="differences", **plain), "quantiles of changes"),
        Part(0.1, QuantileKernel(view="bends", **plain), "quantiles of changes"),
    ]
    if length >= _LEAST_SPECTRUM:
        spectrum = WindowPathKernel(banks=banks(2), view="spectrum", hop=0.25, **plain)
        parts += [
            Part(0.4, spectrum, "spectrum"),
            Part(0.25, QuantileKernel(view="spectrum", **plain), "spectrum"),
            Part(0.1, QuantileKernel(view="log_spectrum", **plain), "spectrum"),
        ]
    if not categorical:
        peaks = ShapeletKernel(banks(12), 7, "product", "distances", **plain)
        parts.append(Part(4.0, peaks, "peaks"))
    if data.ragged:
        parts.append(Part(1.8, windows("values", 8, hop=0.25, resample=True), "resampled"))
    return parts


def pointwise_kernel(categorical: bool) -> PointwiseKernel:
    """Regression must follow a trend, so its kernel is linear and has no bounds."""
    return PointwiseKernel(_QUADRATIC_COMPONENTS) if categorical else PointwiseKernel(bounded=False)
