"""The path kernel's gradient. Since K = Σ G[i, j] ω[i, j], its derivative by G[i, j] is ω[i, j]."""

from pathkern._schedule.tiles import Workers
from pathkern._sweep.backward import Gradients, Pairs, Wanted, flow
from pathkern._sweep.specs import Band, Rule
from pathkern._sweep.steps import finite


def path_kernel_gradients(
    pairs: Pairs, c_hv: float, c_d: float, invariant: bool, wanted: Wanted, workers: Workers
) -> Gradients:
    """Of the unnormalised kernel, with the ground kernel exp(-cost)."""
    rule = Rule("path", 1.0, c_hv=c_hv, c_d=c_d)
    if 2 * c_hv + c_d > 1 + 1e-12:  # the weights then grow, and soon pass float32's range
        pairs = pairs.in_float64()
    # A backward sweep spreads the weights from the last steps, so it gives the reversed kernel.
    values, *slopes, _ = flow(rule, Band(), pairs.reversed(), wanted, workers)
    slopes = [None if by is None else -by[::-1] for by in slopes]
    if invariant:
        mirrored, *others, _ = flow(rule, Band(), pairs, wanted, workers)
        values = (values + mirrored) / 2
        slopes = [
            None if by is None or other is None else (by - other) / 2
            for by, other in zip(slopes, others, strict=True)
        ]
    return Gradients(finite(values, "Choose step weights with 2 c_hv + c_d <= 1"), *slopes)
