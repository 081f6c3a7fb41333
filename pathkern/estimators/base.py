"""What the estimators share: their kernel, the checks on what `fit` gets, and a PSD Gram matrix."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from pathkern._data.frames import require_case_order
from pathkern._data.parameters import is_auto, number
from pathkern._data.sequences import Sequences, note_width
from pathkern._data.state import Storable
from pathkern._data.statistics import moments
from pathkern._data.types import Array, Indices
from pathkern._schedule.memory import require_memory
from pathkern._schedule.tiles import Workers, blocks, progress_bar
from pathkern.estimators.samples import Rows
from pathkern.estimators.solvers import linalg
from pathkern.kernels import Kernel
from pathkern.kernels.base import RunSettings
from pathkern.kernels.input_form import InputForm
from pathkern.kernels.registry import as_kernel, get_kernel

_BLOCK_VALUES = 1 << 23  # of a matrix that is made only to be multiplied away


class KernelEstimator(Storable, BaseEstimator):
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


class TunedEstimator(KernelEstimator):
    """One whose `fit` takes `groups`."""

    # Like scikit-learn's group splitters, it asks for them: tuning that ignored them would leak.
    __metadata_request__fit: ClassVar = {"groups": True}


def require_gram_memory(count: int, peak_bytes: int) -> None:
    require_memory(
        peak_bytes,
        f"Solving with the Gram matrix of {count:,} sequences",
        "Use KernelClassifier or KernelRegressor with n_components, which need no such matrix",
    )


def psd_gram(kernel: Kernel, workers: Workers, peak_bytes: int = 0) -> tuple[Array, Array | None]:
    """A fitted kernel's Gram matrix, with any negative eigenvalues clipped to zero.

    If some were, the eigenvectors that remain are returned too, for `repaired`. `peak_bytes` is the
    memory that the caller will need, the matrix included: too much is refused before any work.
    """
    data = kernel.X_fit_
    size = 8 * len(data) ** 2
    peak_bytes = max(peak_bytes, 2 * size)
    if not kernel.is_psd:
        peak_bytes = max(peak_bytes + size, (1 + linalg.EIGH_MATRICES) * size)
    require_gram_memory(len(data), peak_bytes)
    gram = kernel.fitted_.matrix(data, None, workers).astype(np.float64, copy=False)
    return (gram, None) if kernel.is_psd else clipped_spectrum(gram, workers)


def clipped_spectrum(
    gram: Array, workers: Workers = linalg.ONE_THREAD
) -> tuple[Array, Array | None]:
    """The repair that `psd_gram` makes, on a matrix of float64 that is left as it is."""
    spectrum, axes = linalg.eigh(gram)
    negative = np.searchsorted(spectrum, -1e-12 * np.abs(spectrum).max())
    if not negative:
        return gram, None
    gram = gram.copy()
    linalg.add_row_products(gram, axes[:, :negative] * np.sqrt(-spectrum[:negative]), workers)
    return gram, axes[:, negative:]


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


def checked_rows(X: Any, y: Any, sample_weight: Any, groups: Any, count: int) -> Rows:
    require_case_order(X, y=y, sample_weight=sample_weight, groups=groups)
    weights = sample_weights(sample_weight, count)
    return Rows(weights, weights, _group_codes(groups, weights))


def _group_codes(groups: Any, weights: Array) -> Indices | None:
    """Each row's group as a number."""
    if groups is None:
        return None
    labels = np.asarray(groups)
    labels = labels[:, 0] if labels.shape == (len(weights), 1) else labels
    if labels.shape != weights.shape:
        raise ValueError(f"X has {len(weights)} sequences, but groups has shape {labels.shape}")
    for i in np.flatnonzero(pd.isna(labels))[:1]:
        raise ValueError(f"groups must name a group for every sequence, but has {labels[i]} at {i}")
    codes = pd.factorize(labels.astype(object) if labels.dtype.kind in "SU" else labels, True)[0]
    if not np.ptp(codes[weights > 0]):
        raise ValueError(
            "groups has only 1 group with any weight, and leaving one out needs at least 2. "
            "Without groups, one sequence is left out at a time"
        )
    return codes.astype(np.int64)


def weighted_classes(
    y: Any, rows: Rows, class_weight: Any, estimator: object
) -> tuple[Array, Indices, Rows]:
    """The classes that have weight, each row's index among them, and the rows so weighted."""
    weights = rows.weights
    classes, codes = class_targets(y, len(weights), estimator)
    if class_weight is not None:
        factors = _class_factors(class_weight, classes, np.bincount(codes, weights))
        weights = sample_weights(weights * factors[codes], len(weights))
    present = np.bincount(codes, weights) > 0
    if present.sum() < 2:
        raise ValueError("y has only 1 class with any weight, and a classifier needs at least 2")
    return classes[present], (present.cumsum() - 1).clip(0)[codes], rows._replace(weights=weights)


def _class_factors(class_weight: Any, classes: Array, totals: Array) -> Array:
    if isinstance(class_weight, str) and class_weight == "balanced":
        return totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
    if not isinstance(class_weight, Mapping):
        raise ValueError(
            f"class_weight must be None, 'balanced' or a dictionary, not {class_weight!r}"
        )
    labels = classes.tolist()
    # A file's labels are text where the user thinks of numbers, or the reverse.
    places = {_as_number(label): k for k, label in enumerate(labels)}
    places |= {label: k for k, label in enumerate(labels)}
    factors, unknown = {}, []
    for key, factor in class_weight.items():
        place = places.get(key, places.get(_as_number(key)))
        if place is None:
            unknown.append(key)
        elif place in factors:
            raise ValueError(f"class_weight names the class {labels[place]!r} twice")
        else:
            factors[place] = number(f"class_weight[{key!r}]", factor, 0)
    if unknown and len(factors) < len(labels):  # else y is a fold that lacks some classes
        raise ValueError(f"class_weight has {unknown}, but the classes in y are {labels}")
    return np.array([factors.get(place, 1.0) for place in range(len(labels))])


def _as_number(label: Any) -> Any:
    try:
        return float(label)
    except (TypeError, ValueError):
        return label


def standardised(columns: Array, weights: Array) -> tuple[Array, Array, Array]:
    """The columns with weighted mean 0 and deviation 1, and their means and deviations before.

    A constant column's deviation counts as 1. Rows of weight 0 become 0.
    """
    kept = weights > 0
    rows, shares = columns[kept], weights[kept] / weights.sum()
    (centre,), (unit,) = moments(rows)  # first unweighted, but safe from overflow
    scaled = (rows - centre) / np.where(unit > 0, unit, np.inf)
    mean = shares @ scaled
    deviation = np.sqrt(shares @ (scaled - mean) ** 2)
    out = np.zeros(columns.shape)
    out[kept] = (scaled - mean) / np.where(deviation > 0, deviation, 1)
    return out, centre + unit * mean, np.where(deviation > 0, unit * deviation, 1)
