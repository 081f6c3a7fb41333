"""Inversion invariance for any sequence kernel."""

from typing import Any

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._features.maps import FeatureMap, Stacked
from pathkern._schedule.tiles import Job, Workers
from pathkern.kernels.registry import as_kernel, get_kernel
from pathkern.kernels.sequence import SequenceKernel


class InversionInvariant(SequenceKernel):
    """(K(s, t) + K(reversed s, reversed t)) / 2, for a sequence kernel K or its name (eq. 11).

    >>> from pathkern import PathKernel
    >>> one_way = PathKernel(inversion_invariant=False, normalize=False, c_d=0.34)
    >>> round(InversionInvariant(one_way).pair("ANNA", "BANANA"), 8)
    2.18783648
    """

    def __init__(
        self, kernel: Any = "path", *, n_jobs: int | None = None, progress: bool = False
    ) -> None:
        self.kernel = kernel
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def _inner(self) -> SequenceKernel:
        kernel = getattr(self, "kernel_", self.kernel)
        kernel = get_kernel(kernel) if isinstance(kernel, str) else kernel
        if not isinstance(kernel, SequenceKernel):
            raise ValueError(f"kernel must be a kernel on sequences, not {kernel!r}")
        return kernel

    @property
    def is_psd(self) -> bool:
        return self._inner.is_psd

    @property
    def _dtype(self) -> np.dtype[Any]:
        return self._inner._dtype

    @property
    def _workers(self) -> Workers:
        n_jobs = self._inner.n_jobs if self.n_jobs is None else self.n_jobs
        return Workers.of(n_jobs, self.progress or self._inner.progress, self._inner.device)

    def _move_to(self, device: str) -> None:
        self.kernel = as_kernel(self.kernel)
        for kernel in (self.kernel, self._inner):
            kernel._move_to(device)

    def _learn(self, data: Sequences) -> None:
        self.kernel_ = as_kernel(self.kernel)
        self._inner._learn(data)

    def _job(self, a: Sequences, b: Sequences) -> Job:
        mirror = a.reversed()
        forward = self._inner._job(a, b)
        reverse = self._inner._job(mirror, mirror if b is a else b.reversed())
        return Job(
            lambda *where: forward.tile(*where) / 2 + reverse.tile(*where) / 2,
            min(forward.side, reverse.side),
            forward.by_length and reverse.by_length,
        )

    def _diagonal(self, data: Sequences) -> Array:
        return self._inner._diagonal(data) / 2 + self._inner._diagonal(data.reversed()) / 2

    def _feature_map(self, data: Sequences) -> FeatureMap | None:
        forward, reverse = (self._inner._feature_map(z) for z in (data, data.reversed()))
        return (
            Stacked([forward, _Reversed(reverse)], [0.5**0.5] * 2) if forward and reverse else None
        )


@immutable
class _Reversed:
    features: FeatureMap

    @property
    def size(self) -> int:
        return self.features.size

    def __call__(self, data: Sequences) -> Array:
        return self.features(data.reversed())
