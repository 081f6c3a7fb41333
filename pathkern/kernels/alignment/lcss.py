"""The longest common subsequence of steps that lie within a distance ε of each other."""

import math
from functools import lru_cache
from typing import Any

from pathkern._data.parameters import number
from pathkern._data.sequences import Sequences
from pathkern._sweep.specs import Band, Ground, Rule
from pathkern._sweep.steps import FLOAT64, Steps
from pathkern._sweep.sweeps import Sweeper
from pathkern.kernels.alignment.bands import require_paths
from pathkern.kernels.alignment.dtw import RESCUE_SCALE, scaled_ground


def lcss_sweeper(a: Sequences, b: Sequences, eps: Any, band: Band) -> Sweeper:
    """Its results are the share of the shorter sequence that is matched.

    Symbols match when they are equal, whatever ε is.
    """
    eps = number("eps", eps, least=0)
    require_paths(band, a, b)
    ground, rule = Ground("mismatch"), lcss_rule(0.0)
    if a.alphabet is None:
        ground, scale = Ground("squared_distance", a.channels), 1.0
        if not 1e-100 < eps < 1e100:  # squares near ε² would leave the range of floats
            scale = RESCUE_SCALE if eps < 1 else 1 / RESCUE_SCALE
            ground = scaled_ground(a.channels, scale)
        rule = lcss_rule(eps * scale)
    steps = Steps(ground, a.values, b.values)
    return Sweeper(rule, band, steps, a, b, FLOAT64)


@lru_cache(maxsize=16)  # it takes as long as a short pair does
def lcss_rule(distance: float) -> Rule:
    """Its threshold is the largest square whose root rounds to at most `distance`.

    So steps that are exactly that far apart match, as the definition says.
    """
    square = float(distance) * float(distance)
    while math.sqrt(above := math.nextafter(square, math.inf)) <= distance:
        square = above
    return Rule("lcss", threshold=square)
