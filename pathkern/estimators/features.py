"""Explicit features whose inner products are a kernel."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from pathkern._data.immutable import immutable
from pathkern._data.ordering import canonical_order
from pathkern._data.parameters import whole
from pathkern._data.sequences import Sequences
from pathkern._data.statistics import positive_median, sample
from pathkern._data.types import Array
from pathkern._features.maps import FeatureMap, features_of
from pathkern._schedule.devices import CPU, Device
from pathkern._schedule.memory import require_memory
from pathkern._schedule.tiles import Workers
from pathkern.estimators.base import KernelEstimator
from pathkern.estimators.solvers import linalg
from pathkern.kernels.by_case import transformed_by_case
from pathkern.kernels.fitted import FittedKernel

_LARGE = 1e3  # times the median of the kernel's diagonal


@transformed_by_case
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
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        table = self._fit(X)
        return self._table(self.kernel_.X_fit_) if table is None else table

    def _fit(self, X: Any) -> Array | None:
        """Returns the features of X, if they came out on the way."""
        kernel, data = self._start_fit(X)
        size = None if self.n_components is None else whole("n_components", self.n_components, 1)
        kernel = kernel.fitted_on(data, self._workers)
        self._features, self.exact_, table = feature_map(kernel.fitted_, data, size, self._workers)
        self.n_components_ = self._n_features_out = self._features.size
        self.kernel_, self._kernel, self._form = kernel, kernel.fitted_, kernel.input_form_
        return table

    def transform(self, X: Any) -> Array:
        data, workers = self._packed(X), self._workers
        table = self._table(data)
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

    def _table(self, data: Sequences) -> Array:
        return features_of(self._features, data, self._workers, self._kernel.dtype)


def feature_map(
    kernel: FittedKernel, data: Sequences, size: int | None, workers: Workers
) -> tuple[FeatureMap, bool, Array | None]:
    """At most `size` features for this training data, and whether they are exact.

    If every sequence is a landmark, their features cost no more kernel values, and come third.
    """
    exact = kernel.features(data)
    if exact is not None and exact.size <= (size or exact.size):
        return exact, True, None
    rows = canonical_order(data)[sample(len(data), size or len(data))]
    landmarks = data.take(rows)
    require_memory(
        8 * len(rows) ** 2 * (1 + linalg.EIGH_MATRICES),
        f"Nyström's method on {len(rows):,} sequences",
        "Ask for fewer with n_components",
    )
    gram = kernel.matrix(landmarks, None, workers).astype(np.float64, copy=False)
    # A landmark far larger than the rest would leave theirs among its own rounding errors.
    ceiling = _LARGE * positive_median(gram.diagonal())
    scales = np.sqrt(np.maximum(gram.diagonal() / ceiling, 1))[:, None]
    gram /= scales
    gram /= scales.T
    spectrum, axes = linalg.eigh(gram)
    del gram
    kept = np.flatnonzero(spectrum > 4 * np.finfo(kernel.dtype).eps * abs(spectrum).max())[::-1]
    axes, roots = (axes[:, kept], np.sqrt(spectrum[kept])) if len(kept) else (axes[:, :1] * 0, 1)
    table = None
    if len(rows) == len(data):
        table = (axes * roots * scales)[np.argsort(rows)].astype(kernel.dtype, copy=False)
    return NystromFeatures(kernel, landmarks, axes / roots / scales), False, table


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
