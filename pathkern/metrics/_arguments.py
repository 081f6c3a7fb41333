"""How the functions of `pathkern.metrics` take their arguments, and choose a route for them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pathkern._data import parameters
from pathkern._data.inputs import as_sequence, as_sequences
from pathkern._data.layout import Layout
from pathkern._data.sequences import Sequences, in_one_alphabet
from pathkern._data.types import Array
from pathkern._schedule.devices import CPU
from pathkern._schedule.tiles import Job, Workers, fill_matrix
from pathkern._sweep.specs import Band, Rule
from pathkern.kernels.alignment import shortcuts
from pathkern.kernels.alignment.dtw import DtwDistances
from pathkern.kernels.alignment.paths import Path, best_path
from pathkern.kernels.input_form import clean_pair

MakeJob = Callable[[Sequences, Sequences, Workers, Any], Job]
"""From two collections, the workers and the dtype."""


def require_numpy(be: Any) -> None:
    """tslearn's `be`: None, "numpy", or its own NumPy back end."""
    if be is None or getattr(be, "is_numpy", False) or (isinstance(be, str) and be == "numpy"):
        return
    raise ValueError(
        f"be must be None or 'numpy', not {be!r}. For tensors with gradients, use pathkern.torch"
    )


def packed_pair(
    s1: Any, s2: Any, names: tuple[str, str] = ("s1", "s2")
) -> tuple[Sequences, Sequences]:
    if clean := clean_pair(s1, s2):
        return clean
    a, b = as_sequence(s1, names[0]), as_sequence(s2, names[1])
    return in_one_alphabet(a, Layout.of(a).conformed(b, names[1], names[0]))


def traced_pair(rule: Rule, s1: Any, s2: Any, band: Band) -> tuple[Path, float]:
    """The best path under DTW or the Fréchet distance, and that distance."""
    return shortcuts.best_path(rule, s1, s2, band) or best_path(rule, *packed_pair(s1, s2), band)


def matrix(job: MakeJob, dataset1: Any, dataset2: Any, workers: Workers, dtype: Any) -> Array:
    """Of one collection against another or, if that is None, against itself."""
    dtype = parameters.precision(dtype)
    a = as_sequences(dataset1, "dataset1")
    if dataset2 is None:
        return fill_matrix(lambda: job(a, a, workers, dtype), a, None, workers, dtype)
    b = as_sequences(dataset2, "dataset2", like=Layout.of(a), source="dataset1")
    return fill_matrix(lambda: job(*in_one_alphabet(a, b), workers, dtype), a, b, workers, dtype)


def distance_matrix(
    rule: Rule, dataset1: Any, dataset2: Any, band: Band, workers: Workers, dtype: Any
) -> Array:
    """Of DTW, or of the Fréchet distance."""

    def job(a: Sequences, b: Sequences, workers: Workers, dtype: Any) -> Job:
        return DtwDistances(a, b, band, dtype, rule).job(workers)

    def pair(s: Any, t: Any) -> float | None:
        return shortcuts.distance(rule, s, t, band)

    small = small_matrix(pair, rule, dataset1, dataset2, band, workers, dtype)
    return matrix(job, dataset1, dataset2, workers, dtype) if small is None else small


def small_matrix(
    pair: shortcuts.PairFunction,
    rule: Rule,
    A: Any,
    B: Any,
    band: Band,
    workers: Workers,
    dtype: Any,
) -> Array | None:
    """`shortcuts.matrix`, unless the caller has asked for what only the scheduler offers."""
    if workers.device is not CPU or workers.progress or parameters.precision(dtype) != np.float64:
        return None
    return shortcuts.matrix(pair, rule, A, B, band)
