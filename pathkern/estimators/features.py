"""Explicit features whose inner products are a kernel."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from pathkern._data.immutable import immutable
from pathkern._data.parameters import whole
from pathkern._data.sequences import Sequences
from pathkern._data.statistics import sample
from pathkern._data.types import Array
from pathkern._features.maps import FeatureMap, features_of
from pathkern._schedule.memory import require_memory
from pathkern.estimators.base import KernelEstimator
from pathkern.kernels import Kernel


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
        self._features, self.exact_ = feature_map(kernel.fit(data), size)
        self.n_components_ = self._n_features_out = self._features.size
        self.kernel_ = self._kernel = kernel._keeping(data.first_step())
        return self

    def _fitted_kernels(self) -> list[Kernel]:
        return [self._kernel, *kernels_in(self._features)]

    def transform(self, X: Any) -> Array:
        data, kernel = self._packed(X), self._kernel
        table = features_of(self._features, data, kernel._workers, kernel._dtype)
        if self.exact_ and kernel._has_partial_features:
            own = kernel._without_data()._diagonal(data)
            short = np.flatnonzero(np.einsum("ij,ij->i", table, table) < own * (1 - 1e-4))
            if len(short):
                warnings.warn(
                    f"{len(short)} sequences, first {short[0]}, have lengths, values or symbols "
                    "beyond those fitted. Their products with the fitted sequences are exact, but "
                    "not those with one another: fit on them too if you need those",
                    stacklevel=2,
                )
        return table


def feature_map(kernel: Kernel, size: int | None) -> tuple[FeatureMap, bool]:
    """At most `size` features of a fitted kernel, and whether they are exact."""
    data = kernel.X_fit_
    exact = kernel._feature_map(data)
    if exact is not None and exact.size <= (size or exact.size):
        return exact, True
    landmarks = data.take(sample(len(data), size or len(data)))
    what = f"Nyström's method on {len(landmarks):,} sequences"
    require_memory(len(landmarks) ** 2 * 8 * 5, what, "Ask for fewer with n_components")
    spectrum, axes = np.linalg.eigh(kernel._matrix(landmarks, None).astype(np.float64))
    kept = np.flatnonzero(spectrum > 4 * np.finfo(kernel._dtype).eps * abs(spectrum).max())[::-1]
    projection = axes[:, kept] / np.sqrt(spectrum[kept]) if len(kept) else axes[:, :1] * 0
    kernel = kernel._keeping(landmarks)
    kernel.n_jobs, kernel.progress = 1, False  # its callers run blocks on their own threads
    return _Nystrom(kernel, projection), False


def kernels_in(features: FeatureMap) -> list[Kernel]:
    return [features.kernel] if isinstance(features, _Nystrom) else []


@immutable
class _Nystrom:
    kernel: Kernel
    projection: Array
    least_block = 256  # a kernel's matrix has a cost of its own to set up

    @property
    def size(self) -> int:
        return self.projection.shape[1]

    def __call__(self, data: Sequences) -> Array:
        return self.kernel.transform(data) @ self.projection
