"""What the benchmarks share: one thread, data, a timer and a table."""

import os

# Before NumPy loads: every library gets one thread unless a benchmark asks for more.
for variable in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON"):
    os.environ.setdefault(f"{variable}_NUM_THREADS", "1")

import time  # noqa: E402
import warnings  # noqa: E402
from collections.abc import Callable, Iterator  # noqa: E402
from pathlib import Path  # noqa: E402
from typing import Any  # noqa: E402

import numpy as np  # noqa: E402

from pathkern.datasets import read_split  # noqa: E402

warnings.filterwarnings("ignore", module="tslearn")


def walks(count: int, length: int, channels: int = 1, seed: int = 0) -> Any:
    """Z-normalised random walks, as (count, length, channels)."""
    X = np.random.default_rng(seed).normal(size=(count, length, channels)).cumsum(axis=1)
    return (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)


def once(function: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def timed(function: Callable[[], Any], seconds: float = 0.6) -> tuple[float, Any]:
    """The least time over at least two runs, so that any compiling is left out, and the result."""
    runs = [once(function)[0]]
    while True:
        elapsed, result = once(function)
        runs.append(elapsed)
        if sum(runs[1:]) > seconds:
            return min(runs), result


def row(*cells: Any) -> None:
    """One row of a Markdown table."""
    texts = (
        cell if isinstance(cell, str) else f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"
        for cell in cells
    )
    print("| " + " | ".join(texts) + " |", flush=True)


def header(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def splits(folder: Path, **options: Any) -> Iterator[tuple[str, Any, Any, Any, Any]]:
    """Each set in an archive's folder: its name, then X and y for training and for testing."""
    for train in sorted(folder.glob("*/*_TRAIN.*")):
        test = train.with_name(train.name.replace("_TRAIN", "_TEST"))
        yield train.parent.name, *read_split(train, test, **options)
