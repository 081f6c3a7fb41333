"""Gram matrices as lazy Dask arrays, for Dask's local scheduler or for a cluster."""

from copy import deepcopy
from typing import Any
from uuid import uuid4

import numpy as np

from pathkern._data.parameters import whole
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._schedule.tiles import Workers, blocks
from pathkern.kernels import Kernel
from pathkern.kernels.base import RunSettings
from pathkern.kernels.fitted import FittedKernel
from pathkern.kernels.registry import as_kernel

try:
    import dask.array
    from dask.task_spec import DataNode, Task, TaskRef
except ImportError:
    raise ImportError("pathkern.distributed needs Dask: install the 'distributed' extra") from None

__all__ = ["gram"]


def gram(kernel: Kernel | str, X: Any, Y: Any = None, *, chunk_size: int | None = None) -> Any:
    """The matrix of X against Y, or against itself at half the cost, as a Dask array.

    A fitted kernel is used as it is. Otherwise a copy is fitted on X, here and once, so that every
    tile has the same "auto" values.
    Each chunk of `chunk_size` sequences is one node of the graph, which a worker fetches once.

    >>> gram("path", ["ANNA", "BANANA"]).compute().shape
    (2, 2)
    """
    if isinstance(kernel, Kernel) and kernel.__sklearn_is_fitted__():
        a, b = kernel.operands(X, Y)
    else:
        kernel = as_kernel(kernel)
        a, b = kernel.operands(X, Y)
        kernel.fit(a)
    # A worker makes its own threads and finds its own GPU, so it is told only how many and which.
    fitted, settings = kernel.fitted_, kernel.run_settings()._replace(progress=False)
    if chunk_size is None:  # enough tiles to balance, none too large for a worker's memory
        chunk_size = min(max(max(len(a), len(b or a)) // 16 // 32 * 32, 32), 2048)
    size = whole("chunk_size", chunk_size, 1)

    name = f"gram-{uuid4().hex}"
    graph: dict[Any, Any] = {}

    def held(key: Any, value: Any) -> Any:
        graph[key] = DataNode(key, value)
        return TaskRef(key)

    def chunks(data: Sequences, side: str) -> list[Any]:
        parts = enumerate(blocks(len(data), size))
        return [held((f"{side}-{name}", i), data.take(part)) for i, part in parts]

    shared, rows = held(f"kernel-{name}", (fitted, settings)), chunks(a, "rows")
    columns = rows if b is None else chunks(b, "columns")
    for i, j in np.ndindex(len(rows), len(columns)):
        key = (name, i, j)
        if b is None and j < i:
            graph[key] = Task(key, np.transpose, TaskRef((name, j, i)))
        else:
            other = None if b is None and i == j else columns[j]
            graph[key] = Task(key, _tile, shared, rows[i], other)
    sizes = [tuple(k.stop - k.start for k in blocks(len(data), size)) for data in (a, b or a)]
    return dask.array.Array(graph, name, tuple(sizes), meta=np.empty((0, 0), fitted.dtype))


def _tile(kernel: tuple[FittedKernel, RunSettings], a: Sequences, b: Sequences | None) -> Array:
    # Arrays that came over the network lie at any address. Their copies are aligned, as C needs.
    (fitted, settings), a, b = deepcopy((kernel, a, b))
    return fitted.matrix(a, b, Workers.of(*settings))
