"""How the functions of `pathkern.metrics` take their arguments."""

from collections.abc import Callable
from typing import Any

from pathkern._data import parameters
from pathkern._data.inputs import as_sequence, as_sequences
from pathkern._data.layout import Layout
from pathkern._data.sequences import Sequences, in_one_alphabet
from pathkern._data.types import Array
from pathkern._schedule.tiles import Job, Workers, fill_matrix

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
    a, b = as_sequence(s1, names[0]), as_sequence(s2, names[1])
    return in_one_alphabet(a, Layout.of(a).conformed(b, names[1], names[0]))


def matrix(job: MakeJob, dataset1: Any, dataset2: Any, workers: Workers, dtype: Any) -> Array:
    """Of one collection against another or, if that is None, against itself."""
    dtype = parameters.precision(dtype)
    a = as_sequences(dataset1, "dataset1")
    if dataset2 is None:
        return fill_matrix(lambda: job(a, a, workers, dtype), a, None, workers, dtype)
    b = as_sequences(dataset2, "dataset2", like=Layout.of(a))
    return fill_matrix(lambda: job(*in_one_alphabet(a, b), workers, dtype), a, b, workers, dtype)
