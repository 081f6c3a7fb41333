"""Where a matrix is computed: on this machine's processor, or on a GPU through CuPy."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from queue import SimpleQueue
from typing import Any

import numpy as np

from pathkern._data.parameters import choice
from pathkern._data.types import Array
from pathkern._schedule.memory import total_memory


class Device:
    """The processor. Sweeps on it are the compiled core's."""

    name = "cpu"
    least_threads = 1

    @property
    def feature_budget(self) -> int:
        """Bytes of features that a matrix may hold while it is computed."""
        # 512 MB makes products large enough for BLAS's full speed. An eighth of the memory leaves
        # the rest for the matrix and its solver.
        return min(1 << 29, total_memory() // 8)

    def hold(self, array: Array) -> Any:
        """The array, where this device can compute with it."""
        return array

    def multiply(self, xs: Sequence[Any], ys: Sequence[Any], out: Array) -> None:
        """Inner products of rows, whose features are split among several tables from `hold`."""
        with np.errstate(over="ignore", invalid="ignore"):
            np.matmul(xs[0], ys[0].T, out=out)
            for x, y in zip(xs[1:], ys[1:], strict=True):
                out += x @ y.T


class Gpu(Device):
    """The first visible CUDA device.

    Several tiles are under way at once, each on its own thread and stream. While one is swept,
    the others are copied back, normalised and stored.
    """

    name = "cuda"
    least_threads = 4

    def __init__(self) -> None:
        try:
            import cupy
            import cupyx
        except ImportError as error:
            raise ValueError(
                f"device='cuda' needs CuPy: install pathkern's 'cuda' extra ({error})"
            ) from None
        try:
            properties = cupy.cuda.runtime.getDeviceProperties(0)
        except RuntimeError as error:
            raise ValueError(
                f"device='cuda' needs an NVIDIA GPU and its driver ({error})"
            ) from None
        self.cupy, self._empty_pinned, self.process = cupy, cupyx.empty_pinned, os.getpid()
        self.memory: int = properties["totalGlobalMem"]
        self.processors: int = properties["multiProcessorCount"]
        # Streams are reused, since CuPy pools freed memory by the stream that used it.
        self._streams: SimpleQueue[Any] = SimpleQueue()
        with cupy.cuda.Device(0):
            for _ in range(self.least_threads):
                self._streams.put(cupy.cuda.Stream(non_blocking=True))

    @property
    def feature_budget(self) -> int:
        return min(self.memory // 4, total_memory() // 8)

    @contextmanager
    def stream(self) -> Iterator[Any]:
        """A stream for this thread alone. Its work is finished when the block ends."""
        stream = self._streams.get()
        try:
            with self.cupy.cuda.Device(0), stream:
                try:
                    yield stream
                finally:
                    stream.synchronize()
        finally:
            self._streams.put(stream)

    def fetch(self, array: Any) -> Array:
        """A copy in pinned memory, which the GPU fills while it computes on other streams."""
        return array.get(out=self._empty_pinned(array.shape, array.dtype))

    def hold(self, array: Array, padding: int = 0) -> Any:
        """A copy on the GPU, followed by `padding` rows of zeros."""
        with self.stream():
            held = self.cupy.zeros((len(array) + padding, *array.shape[1:]), array.dtype)
            held[: len(array)].set(np.ascontiguousarray(array))
        return held

    def multiply(self, xs: Sequence[Any], ys: Sequence[Any], out: Array) -> None:
        with self.stream():
            # Always in float64: cuBLAS's sums of many float32 products lose two digits.
            wide = ([part.astype(np.float64, copy=False) for part in side] for side in (xs, ys))
            first, *rest = (x @ y.T for x, y in zip(*wide, strict=True))
            products = self.fetch(sum(rest, first))
        out[...] = products


CPU = Device()
_the_gpu = cache(Gpu)


def device_named(name: Any) -> Device:
    if choice("device", name, ("cpu", "cuda")) == "cpu":
        return CPU
    gpu = _the_gpu()
    if gpu.process != os.getpid():
        raise ValueError("device='cuda' does not survive fork: start processes with 'spawn'")
    return gpu
