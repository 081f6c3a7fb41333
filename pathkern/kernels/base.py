"""What every kernel shares: checking input, fitting, and matrices from tiles."""

import copy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError

from pathkern._data.inputs import as_sequence, as_sequences
from pathkern._data.parameters import is_auto
from pathkern._data.sequences import Sequences, in_one_alphabet, note_width, require_alike
from pathkern._data.types import Array
from pathkern._features.maps import FeatureMap
from pathkern._schedule.storage import fill_stored
from pathkern._schedule.tiles import Job, Workers, fill_matrix


class Kernel(TransformerMixin, BaseEstimator):
    """A scikit-learn transformer and a callable. Subclass `SequenceKernel` or `VectorKernel`.

    Every kernel takes `n_jobs`, with scikit-learn's meaning, and `progress`, for a progress bar.
    `is_psd` tells whether all of its Gram matrices are positive semi-definite.
    """

    n_jobs: int | None = None
    progress: bool = False
    device: str = "cpu"

    @property
    def is_psd(self) -> bool:
        return False

    def fit(self, X: Any, y: Any = None) -> Self:
        """Resolve every "auto" from X, and remember X."""
        data = self._pack(X, "X")
        fitted = copy.copy(self)  # so that a failure leaves this kernel as it was
        fitted._learn(data)
        fitted._diagonal(data.first_step())  # finds any bad parameter now
        self.__dict__.update(vars(fitted))
        self.X_fit_ = data.take(slice(None))
        note_width(self, data)
        return self

    def transform(self, X: Any) -> Array:
        """The matrix of X against the fitted collection: len(X) by len(X_fit_)."""
        if not hasattr(self, "X_fit_"):
            raise NotFittedError(f"{type(self).__name__} must be fitted before it can transform")
        return self._matrix(self._checked(X, "X"), self.X_fit_)

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Fit, and return the Gram matrix of X."""
        return self.fit(X)._matrix(self.X_fit_, None)

    def __call__(self, A: Any, B: Any = None, out: Any = None) -> Any:
        """The matrix of collection A against B, or against itself.

        `out` is an array, a memory map, a Zarr array, or a path that ends in ".npy" or ".zarr".
        It is filled in bounded memory, and on disk an interrupted run resumes where it stopped.
        """
        a, b = self._operands(A, B)
        if out is None:
            return self._matrix(a, b)
        quiet = self._without_data()
        return fill_stored(quiet._matrix, quiet._identity(), a, b, out, self._workers, self._dtype)

    def pair(self, s: Any, t: Any) -> float:
        """One value."""
        return self._pair_value(*self._pair_operands(s, t))

    def diag(self, A: Any) -> Array:
        """Each member of a collection against itself."""
        return self._diagonal(self._checked(A, "A")).astype(self._dtype, copy=False)

    # A family of kernels fills these in.

    _has_partial_features = True
    """Whether `_feature_map` spans only the data that it was made for."""

    _pack = staticmethod(as_sequences)
    _pack_one = staticmethod(as_sequence)

    def _learn(self, data: Sequences) -> None:
        """Set the attributes that end in an underscore."""

    def _job(self, a: Sequences, b: Sequences) -> Job:
        """The tiles of a against b. For a symmetric matrix, `b is a`."""
        raise NotImplementedError

    def _diagonal(self, data: Sequences) -> Array:
        raise NotImplementedError

    def _pair_value(self, a: Sequences, b: Sequences) -> float:
        return self._matrix(a, b).item()

    def _feature_map(self, data: Sequences) -> FeatureMap | None:
        """Exact features, if there are any, for `data` against itself and against new input."""
        return None

    @property
    def _dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float64)

    # The rest serves the families and the estimators.

    @property
    def _workers(self) -> Workers:
        return Workers.of(self.n_jobs, self.progress, self.device)

    def _move_to(self, device: str) -> None:
        """Compute on this device from now on. What was learnt holds on any."""
        if device != self.device and "device" not in self.get_params(deep=False):
            raise ValueError(f"device must be 'cpu' for {type(self).__name__}, not {device!r}")
        self.device = device

    def _checked(self, X: Any, name: str) -> Sequences:
        data = self._pack(X, name)
        if hasattr(self, "X_fit_"):
            self._require_fitting(data, name)
        return data

    def _require_fitting(self, data: Sequences, name: str) -> None:
        require_alike(data, self.X_fit_, name, "the fitted data")

    def _operands(self, A: Any, B: Any) -> tuple[Sequences, Sequences | None]:
        a = self._checked(A, "A")
        if B is None or B is A:
            return a, None
        b = self._pack(B, "B")
        require_alike(a, b, "A", "B")
        return a, b

    def _pair_operands(self, s: Any, t: Any) -> tuple[Sequences, Sequences]:
        a, b = self._pack_one(s, "s"), self._pack_one(t, "t")
        require_alike(a, b, "s", "t")
        return self._checked(a, "s"), b

    def _matrix(self, a: Sequences, b: Sequences | None, make_job: Any = None) -> Array:
        sides = (a, a) if b is None else in_one_alphabet(a, b)
        job = make_job or self._job
        return fill_matrix(lambda: job(*sides), a, b, self._workers, self._dtype)

    def _resolved(self, name: str) -> Any:
        """A parameter's value or, where it is "auto", what fitting found."""
        value = getattr(self, name)
        return self._learnt(f"{name}_", f"give {name} a value") if is_auto(value) else value

    def _learnt(self, attribute: str, alternative: str | None = None) -> Any:
        if not hasattr(self, attribute):
            otherwise = f", or {alternative}" if alternative else ""
            raise NotFittedError(
                f"{type(self).__name__} is not fitted: fit it{otherwise}. Inside an estimator, "
                "which unfits it, use KernelSVC or a precomputed pipeline: "
                "make_pipeline(kernel, SVC(kernel='precomputed'))"
            )
        return getattr(self, attribute)

    def _keeping(self, data: Sequences) -> Self:
        """A copy with the same learnt values, that transforms against `data`."""
        kernel = copy.copy(self)
        kernel.X_fit_ = data
        return kernel

    def _without_data(self) -> Self:
        """A quiet copy that is light enough to send to other processes."""
        kernel = copy.copy(self)
        if hasattr(self, "X_fit_"):
            kernel.X_fit_ = self.X_fit_.first_step()
        kernel.progress = False
        return kernel

    def _identity(self) -> str:
        """The class, and the parameters that bear on the values."""
        bearing = {
            name: type(value).__name__ if callable(value) else value
            for name, value in self.get_params().items()
            if not name.endswith(("n_jobs", "progress", "method"))
        }
        # A matrix begun on one device may be finished on another.
        bearing |= {name: "cpu" for name in bearing if name.endswith("device")}
        return f"{type(self).__name__}({bearing})"
