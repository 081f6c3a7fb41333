"""The path kernel by its direct sum."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._sweep.backend import core
from pathkern._sweep.specs import Band, Rule
from pathkern._sweep.steps import Steps, finite
from pathkern._sweep.sweeps import Sweeper
from pathkern.kernels.path.weights import PathWeights

ADVICE = "Use normalize=True, step weights with 2 c_hv + c_d <= 1, or smaller data"


def sweepers(
    weights: PathWeights,
    steps: Steps,
    a: Sequences,
    b: Sequences,
    dtype: Any,
    skip_negligible_cells: bool,
    rescale: bool,
) -> list[Sweeper]:
    """Sweeps whose mean is the kernel.

    With `rescale`, weights that grow by λ at each step are divided by λ^(m + n - 2), so that they
    cannot overflow. Normalising cancels that factor.

    A sweep ends on the kernel of the reversed sequences. It can carry the kernel itself along,
    unless the weights grow or there is no diagonal step to start them from.
    """
    growth = weights.growth
    both_ways = weights.invariant and growth == 1 and weights.c_d > 1e-20
    used = weights.rescaled if rescale else weights
    damping = math.log(growth) if rescale else 0.0
    rule = Rule("path", c_hv=used.c_hv, c_d=used.c_d, damping=damping, both_ways=both_ways)
    m, n = a.longest, b.longest
    band = Band()
    if skip_negligible_cells and growth == 1 and max(m, n) > 24:
        kind = "significant_from_both_ends" if both_ways else "significant_from_end"
        band = Band(kind, significant=weights.significant_columns(max(m, n)))
    sweeper = Sweeper(rule, band, steps, a, b, dtype)
    if both_ways:
        return [sweeper]
    return [sweeper.reversed(), sweeper] if weights.invariant else [sweeper.reversed()]


def with_weight_table(sweeper: Sweeper, weights: PathWeights) -> Sweeper:
    """Many pairs of one shape share their weights, which is quicker than the recurrence."""
    a, b = sweeper.a, sweeper.b
    m, n = a.longest, b.longest
    one_shape = len(a) * len(b) >= 128 and not (a.ragged or b.ragged)
    if not (sweeper.rule.both_ways and one_shape and m * n <= 1 << 21):
        return sweeper
    table = np.zeros((m + core().strip_rows, n), sweeper.dtype)
    table[:m] = weights.matrix(m, n)
    return replace(sweeper, rule=sweeper.rule._replace(weights=table))


def normalized(values: Array, self_a: Array, self_b: Array) -> Array:
    """K(s, t) / sqrt(K(s, s) K(t, t)). A sequence with K(s, s) = 0 is 0 against everything."""
    for squares in (self_a, self_b):
        if finite(squares).min() < -1e-9 * abs(squares).max():
            raise ValueError(
                "K(s, s) is negative under this ground kernel, so it cannot be normalised: "
                "use normalize=False or, for alignment scores such as BLOSUM62's, "
                "SubstitutionKernel with log_odds=True"
            )
    same = (values == self_a) & (values == self_b) & (values > 0)  # exactly 1, despite rounding
    row_scale, column_scale = (np.where(z > 0, z, np.inf) ** -0.5 for z in (self_a, self_b))
    return np.where(same, 1.0, finite(values) * (row_scale * column_scale))
