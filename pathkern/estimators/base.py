"""What the estimators share: their kernel, their targets, and a PSD Gram matrix."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from pathkern._data.parameters import is_auto
from pathkern._data.sequences import Sequences, note_width
from pathkern._data.types import Array, Indices
from pathkern._schedule.memory import require_memory
from pathkern._schedule.tiles import Workers, blocks, progress_bar
from pathkern.kernels import Kernel
from pathkern.kernels.registry import as_kernel

_BLOCK_VALUES = 1 << 23  # of a matrix that is made only to be multiplied away


class KernelEstimator(BaseEstimator):
    kernel: Any
    device: str | None = None
    n_jobs: int | None
    progress: bool
    _kernel: Kernel

    def set_params(self, **parameters: Any) -> Self:
        """As in scikit-learn. A new `device` also moves a fitted model there."""
        super().set_params(**parameters)
        if isinstance(parameters.get("device"), str) and hasattr(self, "_kernel"):
            for kernel in self._fitted_kernels():
                kernel._move_to(parameters["device"])
        return self

    def _fitted_kernels(self) -> list[Kernel]:
        return [self._kernel]

    def _start_fit(self, X: Any) -> tuple[Kernel, Sequences]:
        """An unfitted kernel that runs where and how this estimator says, and the data."""
        kernel = as_kernel("window_path" if is_auto(self.kernel) else self.kernel)
        if self.device is not None:
            kernel._move_to(self.device)
        kernel.n_jobs = kernel.n_jobs if self.n_jobs is None else self.n_jobs
        kernel.progress = kernel.progress or Workers.of(self.n_jobs, self.progress).progress
        data = kernel._pack(X, "X")
        note_width(self, data)
        return kernel, data

    def _packed(self, X: Any) -> Sequences:
        check_is_fitted(self, "_kernel")
        return self._kernel._checked(X, "X")

    def _in_blocks(self, X: Any, width: int, function: Callable[[Sequences], Array]) -> Array:
        """`function` of new input, in blocks; it needs `width` values for each row."""
        data = self._packed(X)
        parts, results = blocks(len(data), max(64, _BLOCK_VALUES // max(width, 1))), []
        with progress_bar(len(parts), self.progress) as advance:
            for part in parts:
                results.append(function(data.take(part)))
                advance()
        return np.concatenate(results)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def psd_gram(kernel: Kernel) -> tuple[Array, Array | None]:
    """A fitted kernel's Gram matrix, with any negative eigenvalues clipped to zero.

    If some were, the eigenvectors that remain are returned too, for `repaired`.
    """
    data = kernel.X_fit_
    require_memory(
        len(data) ** 2 * 8 * 5,
        f"Solving with the Gram matrix of {len(data):,} sequences",
        "Use KernelClassifier or KernelRegressor with n_components, which need no such matrix",
    )
    gram = kernel._matrix(data, None).astype(np.float64, copy=False)
    kernel.progress = False  # from here on, the estimator draws one bar over its blocks
    if kernel.is_psd:
        return gram, None
    spectrum, axes = np.linalg.eigh(gram)
    kept = spectrum > -1e-12 * np.abs(spectrum).max()
    if kept.all():
        return gram, None
    axes = axes[:, kept]
    root = axes * np.sqrt(spectrum[kept].clip(0))
    return root @ root.T, axes


def repaired(rows: Array, axes: Array | None) -> Array:
    """New rows of a kernel matrix, under the map that repaired the Gram matrix."""
    return rows if axes is None else rows @ axes @ axes.T


def _targets(y: Any, count: int, estimator: object) -> Array:
    if y is None:
        raise ValueError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None"
        )
    y = np.asarray(y)
    if y.ndim == 0 or len(y) != count:
        raise ValueError(f"X has {count} sequences, but y has shape {y.shape}")
    return y


def class_targets(y: Any, count: int, estimator: object) -> tuple[Array, Indices]:
    """The classes, and each label's index among them."""
    y = column_or_1d(_targets(y, count, estimator), warn=True)
    for i, label in enumerate(y if y.dtype.kind in "fO" else ()):
        if not isinstance(label, str) and str(label) in ("None", "nan", "inf", "-inf", "<NA>"):
            raise ValueError(f"y must hold labels, not NaN or inf, but has {label} at {i}")
    check_classification_targets(np.unique(y)[:20] if y.dtype.kind in "iuU" else y)
    return np.unique(y, return_inverse=True)


def real_targets(y: Any, count: int, estimator: object) -> Array:
    y = _targets(y, count, estimator)
    return check_array(y.astype(float) if y.dtype.kind == "U" else y, ensure_2d=False, dtype=float)


def sample_weights(sample_weight: Any, count: int) -> Array:
    weights = np.ones(count) if sample_weight is None else np.array(sample_weight, dtype=float)
    weights = np.full(count, weights) if weights.ndim == 0 else weights
    if weights.shape != (count,):
        raise ValueError(f"X has {count} sequences, but sample_weight has shape {weights.shape}")
    for i in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))[:1]:
        raise ValueError(
            f"sample_weight must be finite and not negative, but [{i}] is {weights[i]}"
        )
    if not weights.any():
        raise ValueError("Every sample weight is zero: at least one must be positive")
    return weights


def with_class_weights(weights: Array, class_weight: Any, classes: Array, codes: Indices) -> Array:
    if class_weight is not None:
        weights = (
            weights * compute_class_weight(class_weight, classes=classes, y=classes[codes])[codes]
        )
        weights = sample_weights(weights, len(codes))
    if len(np.unique(codes[weights > 0])) < 2:
        raise ValueError("y has only 1 class with any weight, and a classifier needs at least 2")
    return weights
