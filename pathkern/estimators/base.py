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
from pathkern.kernels.base import RunSettings
from pathkern.kernels.input_form import InputForm
from pathkern.kernels.registry import as_kernel, get_kernel

_BLOCK_VALUES = 1 << 23  # of a matrix that is made only to be multiplied away


class KernelEstimator(BaseEstimator):
    """A fitted one predicts from immutable values. `kernel_` is for users, who may change it."""

    kernel: Any
    device: str | None
    n_jobs: int | None
    progress: bool
    _form: InputForm
    """What new input must be like. `fit` sets it last."""

    def set_params(self, **parameters: Any) -> Self:
        """As in scikit-learn. `kernel__sigma` and the like also reach a kernel given by name."""
        kernel = parameters.get("kernel", self.kernel)
        if isinstance(kernel, str) and (
            keys := [k for k in parameters if k.startswith("kernel__")]
        ):
            if is_auto(kernel):
                raise ValueError(f"{keys[0]} needs a particular kernel, but kernel is 'auto'")
            parameters["kernel"] = get_kernel(kernel)
        return super().set_params(**parameters)

    @property
    def _workers(self) -> Workers:
        """How to run, as of now: so a fitted model can be moved to another device."""
        kernel = self.kernel
        settings = kernel.run_settings() if isinstance(kernel, Kernel) else RunSettings()
        return Workers.of(*settings.under(self.n_jobs, self.progress, self.device))

    def _start_fit(self, X: Any) -> tuple[Kernel, Sequences]:
        """An unfitted kernel, and a packed copy of X that the model may keep."""
        kernel = as_kernel("window_path" if is_auto(self.kernel) else self.kernel)
        kernel.require_device(self.device)
        data = kernel.pack(X).take(slice(None))
        note_width(self, data)
        return kernel, data

    def _packed(self, X: Any) -> Sequences:
        check_is_fitted(self)
        return self._form.queries(X, self)

    def __sklearn_is_fitted__(self) -> bool:
        return "_form" in vars(self)

    def _in_blocks(self, X: Any, width: int, function: Callable[[Sequences], Array]) -> Array:
        """`function` of new input, in blocks; it needs `width` values for each row."""
        data = self._packed(X)
        parts, results = blocks(len(data), max(64, _BLOCK_VALUES // max(width, 1))), []
        with progress_bar(len(parts), self._workers.progress) as advance:
            for part in parts:
                results.append(function(data.take(part)))
                advance()
        return np.concatenate(results)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def psd_gram(kernel: Kernel, workers: Workers) -> tuple[Array, Array | None]:
    """A fitted kernel's Gram matrix, with any negative eigenvalues clipped to zero.

    If some were, the eigenvectors that remain are returned too, for `repaired`.
    """
    data = kernel.X_fit_
    require_memory(
        len(data) ** 2 * 8 * 5,
        f"Solving with the Gram matrix of {len(data):,} sequences",
        "Use KernelClassifier or KernelRegressor with n_components, which need no such matrix",
    )
    gram = kernel.fitted_.matrix(data, None, workers).astype(np.float64, copy=False)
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
