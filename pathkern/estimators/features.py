"""Explicit features whose inner products are a kernel."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from pathkern._data.immutable import immutable
from pathkern._data.parameters import whole
from pathkern._data.sequences import Sequences
from pathkern._data.statistics import sample
from pathkern._data.types import Array
from pathkern._features.maps import FeatureMap, features_of
from pathkern._schedule.devices import CPU, Device
from pathkern._schedule.memory import require_memory
from pathkern._schedule.tiles import Workers
from pathkern.estimators.base import KernelEstimator
from pathkern.kernels.fitted import FittedKernel


class KernelFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KernelEstimator):
    """Features whose inner products are the kernel: exact where those exist, else Nyström's.

    Without `n_components`, products with the training sequences are always the kernel's own values.
    With it, there are at most that many features: Nyström's approximation from as many sampled
    sequences, unless the exact features are fewer. `exact_` tells which. For a kernel that is not
    PSD, the products are its values with the negative spectrum clipped.

    >>> features = KernelFeatures("path").fit_transform(["ANNA", "BANANA"])
    >>> (features @ features.T).round(3).tolist()
    [[1.0, 0.73], [0.73, 1.0]]
    """

    def __init__(
        self,
        kernel: Any = "path",
        n_components: int | None = None,
        *,
        device: str | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.kernel = kernel
        self.n_components = n_components
        self.device = device
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        kernel, data = self._start_fit(X)
        size = None if self.n_components is None else whole("n_components", self.n_components, 1)
        kernel = kernel.fitted_on(data, self._workers)
        self._features, self.exact_ = feature_map(kernel.fitted_, data, size, self._workers)
        self.n_components_ = self._n_features_out = self._features.size
        self.kernel_, self._kernel, self._form = kernel, kernel.fitted_, kernel.input_form_
        return self

    def transform(self, X: Any) -> Array:
        data, workers = self._packed(X), self._workers
        table = features_of(self._features, data, workers, self._kernel.dtype)
        if self.exact_ and not self._kernel.has_complete_features:
            diagonal = self._kernel.diagonal(data, workers.quiet)
            short = np.flatnonzero(np.einsum("ij,ij->i", table, table) < diagonal * (1 - 1e-4))
            if len(short):
                warnings.warn(
                    f"{len(short)} sequences, first {short[0]}, have lengths, values or symbols "
                    "beyond those fitted. Their products with the fitted sequences are exact, but "
                    "not those with one another: fit on them too if you need those",
                    stacklevel=2,
                )
        return table


def feature_map(
    kernel: FittedKernel, data: Sequences, size: int | None, workers: Workers
) -> tuple[FeatureMap, bool]:
    """At most `size` features for this training data, and whether they are exact."""
    exact = kernel.features(data)
    if exact is not None and exact.size <= (size or exact.size):
        return exact, True
    landmarks = data.take(sample(len(data), size or len(data)))
    what = f"Nyström's method on {len(landmarks):,} sequences"
    require_memory(len(landmarks) ** 2 * 8 * 5, what, "Ask for fewer with n_components")
    spectrum, axes = np.linalg.eigh(kernel.matrix(landmarks, None, workers).astype(np.float64))
    kept = np.flatnonzero(spectrum > 4 * np.finfo(kernel.dtype).eps * abs(spectrum).max())[::-1]
    projection = axes[:, kept] / np.sqrt(spectrum[kept]) if len(kept) else axes[:, :1] * 0
    return NystromFeatures(kernel, landmarks, projection), False


@immutable
class NystromFeatures:
    """The kernel's values against some landmarks, in the landmarks' whitened principal axes."""

    kernel: FittedKernel
    landmarks: Sequences
    projection: Array
    least_block = 256  # a kernel's matrix has a cost of its own to set up

    @property
    def size(self) -> int:
        return self.projection.shape[1]

    def __call__(self, data: Sequences, device: Device = CPU) -> Array:
        workers = Workers(device.least_threads, device=device)  # the caller shares out the blocks
        return self.kernel.matrix(data, self.landmarks, workers) @ self.projection

    def on(self, device: Device) -> Callable[[Sequences], Array]:
        return partial(self, device=device)
