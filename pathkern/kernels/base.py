"""The scikit-learn face of every kernel.

A `Kernel` holds parameters as the user gave them. `resolve` turns those into a `FittedKernel`,
which does the computing; `fit` keeps that value, as `fitted_`, beside the training data.
"""

import inspect
from functools import cache
from importlib import import_module
from numbers import Real
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.exceptions import NotFittedError

from pathkern._data.immutable import immutable
from pathkern._data.layout import Layout
from pathkern._data.sequences import Sequences, note_width
from pathkern._data.state import Storable
from pathkern._data.types import Array
from pathkern._schedule.storage import fill_stored
from pathkern._schedule.tiles import Workers
from pathkern.kernels.by_case import transformed_by_case
from pathkern.kernels.fitted import FittedKernel
from pathkern.kernels.input_form import InputForm, Members, clean_pair, pack, pack_one
from pathkern.kernels.training import Training


class RunSettings(NamedTuple):
    """The parameters that say how a kernel runs, and have no bearing on its values."""

    n_jobs: int | None = None
    progress: bool = False
    device: str = "cpu"

    def under(self, n_jobs: int | None, progress: bool, device: str | None) -> "RunSettings":
        """These, except where an estimator or a larger kernel says otherwise."""
        n_jobs = self.n_jobs if n_jobs is None else n_jobs
        return RunSettings(n_jobs, progress or self.progress, device or self.device)


@transformed_by_case
class Kernel(Storable, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A scikit-learn transformer and a callable. Subclass `SequenceKernel` or `VectorKernel`.

    Every kernel takes `n_jobs`, with scikit-learn's meaning, and `progress`, for a progress bar.
    `is_psd` tells whether all of its Gram matrices are positive semi-definite. `a + b`, `a * b` and
    `2 * a` are kernels too. A parameter that is changed after `fit` takes full effect: the kernel
    fits itself again, on the data that it remembers.
    """

    n_jobs: int | None = None
    progress: bool = False
    device: str = "cpu"

    _members: Members
    _evaluates: ClassVar[bool] = False
    """Whether a subclass has overridden `evaluate` but not `resolve`, so that values must come
    from `evaluate`."""
    _form: InputForm
    _resolved: FittedKernel

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        newest = next(c for c in cls.__mro__ if {"evaluate", "resolve"} & vars(c).keys())
        cls._evaluates = "resolve" not in vars(newest)
        declared = next(c for c in cls.__mro__ if "is_psd" in vars(c))
        is_older = cls.__mro__.index(declared) > cls.__mro__.index(newest)
        if cls._evaluates and is_older and declared.__module__.startswith("pathkern."):
            # A subclass with a new formula is not PSD just because its built-in parent is.
            cls.is_psd = False  # type: ignore[assignment, method-assign]

    @property
    def is_psd(self) -> bool:
        return False

    def fit(self, X: Any, y: Any = None) -> Self:
        """Resolve every "auto" from X, and remember X."""
        return self._fit(self.pack(X).take(slice(None)), self._workers)

    def transform(self, X: Any) -> Array:
        """The matrix of X against the fitted collection: `len(X)` by `len(X_fit_)`."""
        if not hasattr(self, "X_fit_"):
            raise NotFittedError(
                f"{type(self).__name__} must be fitted before it can transform"
                + ": it holds no training data, but can be called on two collections"
                * self.__sklearn_is_fitted__()
            )
        kernel = self._fitted_value()
        return kernel.matrix(self._form.queries(X, self), self.X_fit_, self._workers)

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Fit, and return the Gram matrix of X."""
        return self.fit(X)._fitted_value().matrix(self.X_fit_, None, self._workers)

    def __call__(self, A: Any, B: Any = None, out: Any = None) -> Any:
        """The matrix of collection A against B, or against itself.

        `out` is an array, a memory map, a Zarr array, or a path that ends in ".npy" or ".zarr".
        It is filled in bounded memory, and on disk an interrupted run resumes where it stopped.
        """
        a, b = self.operands(A, B)
        if out is None:
            return self._value_for(a).matrix(a, b, self._workers)
        kernel = self.without_data()._value_for(a)
        return fill_stored(kernel, a, b, out, self._workers, owner=self)

    def pair(self, s: Any, t: Any) -> float:
        """One value."""
        a, b = self._pair_operands(s, t)
        workers = Workers.of(*self.run_settings().under(1, False, None))  # one pair, one thread
        return self._value_for(a).pair(a, b, workers)

    def diag(self, A: Any) -> Array:
        """Each member of a collection against itself."""
        data, _ = self.operands(A)
        kernel = self._value_for(data)
        return kernel.diagonal(data, self._workers).astype(kernel.dtype, copy=False)

    # What a family of kernels fills in, besides `evaluate` and `is_psd`.

    def resolve(self, training: Training) -> FittedKernel:
        """Check the parameters, and return the kernel with every "auto" replaced by a value."""
        return _NOTHING_TO_RESOLVE

    def _through_evaluate(self) -> FittedKernel:
        """The kernel whose values come from calling this object's `evaluate`."""
        raise NotImplementedError

    @property
    def _knows_only_training_symbols(self) -> bool:
        """Whether a symbol that the training data lacks is unlike all of it."""
        return False

    # What the estimators, Dask and saved models use.

    @property
    def fitted_(self) -> FittedKernel:
        return self.without_data()._fitted_value() if self._evaluates else self._fitted_value()

    @property
    def input_form_(self) -> InputForm:
        self._refit_if_changed()
        return self._form

    def pack(self, X: Any, name: str = "X") -> Sequences:
        return pack(self._members, X, name)

    def operands(self, A: Any, B: Any = None) -> tuple[Sequences, Sequences | None]:
        """Two collections, packed and in one layout. The second is None if it is the first."""
        if self.__sklearn_is_fitted__():
            a = self._form.packed(A, "A", self)
            return a, None if B is None or B is A else self._form.packed(B, "B", self)
        a = self.pack(A, "A")
        if B is None or B is A:
            return a, None
        return a, Layout.of(a).conformed(self.pack(B, "B"), "B", "A")

    def run_settings(self) -> RunSettings:
        return RunSettings(self.n_jobs, self.progress, self.device)

    def require_device(self, device: str | None) -> None:
        """Refuse a device that this kernel cannot use."""
        if device not in (None, "cpu") and not self._takes_device:
            raise ValueError(f"device must be 'cpu' for {type(self).__name__}, not {device!r}")

    def fitted_on(self, data: Sequences, workers: Workers) -> Self:
        """A fitted clone. It shares `data`, which must therefore not be the user's own array."""
        kernel: Self = clone(self)
        return kernel.fit(data) if self._has_own_fit else kernel._fit(data, workers)

    def resolved_part(self, training: Training) -> FittedKernel:
        """This kernel as a part of another: fitted afresh if that one is, and else as it stands."""
        if training.data is None and self.__sklearn_is_fitted__():
            fitted = self.input_form_.layout
            if fitted.contents != training.layout.contents:
                raise ValueError(
                    f"The input holds {training.layout.contents}, but {type(self).__name__} was "
                    f"fitted on {fitted.contents}"
                )
            return self.fitted_
        if training.data is not None and self._has_own_fit:
            return self.fitted_on(training.data, training.workers).fitted_
        resolved = self.resolve(training)
        if not self._evaluates:
            return resolved
        kernel: Self = clone(self) if training.data else self.without_data()
        return kernel.hold(resolved, InputForm(self._members, training.layout)).fitted_

    def hold(self, resolved: FittedKernel, form: InputForm, data: Sequences | None = None) -> Self:
        """Become fitted, with what `resolve` has returned for the present parameters."""
        self._resolved, self._form, self._fitted_settings = resolved, form, _snapshot(self)
        self.__dict__.pop("X_fit_", None)
        if data is not None:
            self.X_fit_ = data
            note_width(self, data)
        return self

    def showing(self, fitted: FittedKernel, form: InputForm, data: Sequences | None = None) -> Self:
        """A clone whose `fitted_` is this value, which an object like this one has made."""
        if not self._evaluates:
            return clone(self).hold(fitted, form, data)
        kernel: Self = fitted.kernel.without_data()  # type: ignore[attr-defined]
        return kernel.hold(kernel._resolved, form, data)

    def without_data(self) -> Self:
        """A copy that computes the same values, but has no training data to transform against."""
        if self.__sklearn_is_fitted__():
            self._refit_if_changed()
        kernel = object.__new__(type(self))
        kernel.__dict__.update(vars(self))
        kernel.__dict__.pop("X_fit_", None)
        return kernel

    # The rest is private to this class and its subclasses.

    @property
    def _workers(self) -> Workers:
        return Workers.of(*self.run_settings())

    @property
    def _takes_device(self) -> bool:
        return "device" in _parameter_names(type(self).__init__)

    def _fit(self, data: Sequences, workers: Workers) -> Self:
        training = Training.on(data, workers)
        resolved = self.resolve(training)
        symbols = data.alphabet if self._knows_only_training_symbols else None
        if symbols and resolved.ignores_case:
            symbols = tuple(dict.fromkeys([*symbols, *(str(s).swapcase() for s in symbols)]))
        return self.hold(resolved, InputForm(self._members, training.layout, symbols), data)

    @property
    def _has_own_fit(self) -> bool:
        return type(self).fit is not Kernel.fit

    def _refit_if_changed(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"{type(self).__name__} is not fitted")
        if _snapshot(self) != self._fitted_settings:
            if not hasattr(self, "X_fit_"):
                raise NotFittedError(
                    f"{type(self).__name__}'s parameters have changed since it was fitted: "
                    "fit it again"
                )
            self.fit(self.X_fit_)

    def _fitted_value(self) -> FittedKernel:
        self._refit_if_changed()
        return self._through_evaluate() if self._evaluates else self._resolved

    def _resolved_for(self, data: Sequences) -> Any:
        """What `resolve` gave at `fit` or, for an unfitted kernel, gives for such data."""
        if not self.__sklearn_is_fitted__():
            return self.resolve(Training(data, may_learn=False))
        self._refit_if_changed()
        return self._resolved

    def _value_for(self, data: Sequences) -> FittedKernel:
        return self._through_evaluate() if self._evaluates else self._resolved_for(data)

    def _pair_operands(self, s: Any, t: Any) -> tuple[Sequences, Sequences]:
        clean = clean_pair(s, t) if self._members == "sequences" else None
        a, b = clean or (pack_one(self._members, s, "s"), pack_one(self._members, t, "t"))
        if self.__sklearn_is_fitted__():
            return self._form.conformed(a, "s", self), self._form.conformed(b, "t", self)
        return a, Layout.of(a).conformed(b, "t", "s")

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        # The snapshot names classes, and a later version may have more parameters. So store only
        # whether it still holds, if it is our `__setstate__` that will take it again.
        if "_fitted_settings" in state and type(self).__setstate__ is Kernel.__setstate__:
            state["_fitted_settings"] = _snapshot(self) == self._fitted_settings
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if state.get("_fitted_settings") is True:
            self._fitted_settings = _snapshot(self)

    def __sklearn_is_fitted__(self) -> bool:
        return "_resolved" in vars(self)

    @property
    def _n_features_out(self) -> int:
        return len(self.X_fit_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = self._members == "sequences"
        return tags

    __array_ufunc__ = None  # so that a NumPy number times a kernel comes to `__rmul__`

    def __add__(self, other: Any) -> "Kernel":
        if isinstance(other, Kernel):
            return _public("SumKernel")(self, other)
        is_zero = isinstance(other, int) and other == 0  # which `sum` starts from
        return self if is_zero else NotImplemented

    def __mul__(self, other: Any) -> "Kernel":
        if isinstance(other, Kernel):
            return _public("ProductKernel")(self, other)
        return _public("ScaledKernel")(self, other) if isinstance(other, Real) else NotImplemented

    __radd__, __rmul__ = __add__, __mul__


class Learnt:
    """An attribute such as `sigma_`: it shows a field of the fitted value, so is never stale."""

    def __init__(self, field: str) -> None:
        self.field = field

    def __get__(self, kernel: Kernel | None, owner: type) -> Any:
        if kernel is None:
            return self
        kernel._refit_if_changed()
        return attrgetter(self.field)(kernel._resolved)


@immutable
class Unresolved(FittedKernel):
    """What a user's kernel resolves to. Its values come from `evaluate` alone."""


_NOTHING_TO_RESOLVE = Unresolved()


def _public(name: str) -> Any:
    """A subclass of `Kernel`, which cannot be imported before this module is complete."""
    return getattr(import_module("pathkern.kernels"), name)


@cache
def _parameter_names(constructor: Any) -> tuple[str, ...]:
    return tuple(inspect.signature(constructor).parameters)[1:]


def _snapshot(kernel: Kernel) -> list[Any]:
    """Of the parameters that bear on a kernel's values. It compares with `==`."""
    every = _parameter_names(type(kernel).__init__)
    return [_settings(getattr(kernel, n, None)) for n in every if n not in RunSettings._fields]


def _settings(value: Any) -> Any:
    """The snapshot of one parameter."""
    if value is None or isinstance(value, str | float | int):
        return value
    if isinstance(value, Kernel):
        return type(value), _snapshot(value)
    if isinstance(value, list | tuple):
        return [_settings(item) for item in value]
    if isinstance(value, dict):
        return {key: _settings(item) for key, item in value.items()}
    if hasattr(value, "__array__") and not isinstance(value, type):
        array = np.asarray(value)
        return array.tolist() if array.dtype == object else (array.shape, array.tobytes())
    return value
