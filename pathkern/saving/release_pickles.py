"""The migration of pickles and joblib files that version 0.1.0 wrote.

Those name the modules of that version, and hold each object's attributes as they were. A public
class is found by its name, and `_upgrade` turns its old attributes into the present ones. A private
class is loaded as a `_StandIn`, which `_value` converts when the public object that holds it is
upgraded. Nothing is fitted again: every learnt number is carried over.

Whoever changes what a fitted kernel or estimator holds must make this file produce the same.
tests/test_release_pickles.py checks that, on files that version 0.1.0 made.
"""

import dataclasses
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any, BinaryIO

import joblib
import numpy as np
from joblib.numpy_pickle import NumpyUnpickler

import pathkern as pk
from pathkern._data import state
from pathkern._data.layout import Layout
from pathkern._data.parameters import is_auto, precision
from pathkern._data.sequences import Sequences
from pathkern._schedule.tiles import Workers
from pathkern.estimators.base import KernelEstimator, TunedEstimator
from pathkern.kernels.base import Unresolved
from pathkern.kernels.fitted import FeatureProduct, FittedKernel
from pathkern.kernels.input_form import InputForm
from pathkern.kernels.training import Training
from pathkern.preprocessing import Resampler

Attributes = dict[str, Any]

_PUBLIC_MODULES = ("datasets", "estimators", "kernels", "metrics", "preprocessing")
# The private classes whose fields have not changed, and what each is called now.
_SAME_FIELDS = {
    "Coordinates": "Coordinates",
    "GaussianFeatures": "GaussianFeatures",
    "Lattice": "Lattice",
    "Monomials": "Monomials",
    "PathBasis": "PathBasis",
    "PathFeatures": "PathFeatures",
    "PathWeights": "PathWeights",
    "PrimalTerm": "PrimalTerm",
    "Signals": "Signals",
    "Stacked": "Stacked",
    "SymbolFeatures": "SymbolFeatures",
    "WindowFeatures": "WindowFeatures",
    "_Pieces": "PolynomialPieces",
    "_Pointwise": "PointwiseView",
    "_Runs": "SymbolRuns",
}
_LEARNT = "_learnt_in_release"  # a kernel keeps this until the layout of its input is known
_ONE_AT_A_TIME = threading.RLock()


def load_pickle(file: BinaryIO) -> Any:
    """Whatever a pickle or a joblib file holds, with each object of version 0.1.0 upgraded."""
    with _migrating():
        try:
            return joblib.load(file)
        except (ImportError, AttributeError, MemoryError):  # these say what is missing
            raise
        except Exception as error:  # a damaged pickle can raise anything
            raise ValueError(f"It is not a model file or a whole pickle: {error!r}") from error


@contextmanager
def _migrating() -> Iterator[None]:
    # joblib takes no unpickler of ours, so its own gets another `find_class` for a while. For other
    # threads, that behaves as before.
    unpicklers = set()

    def find_class(unpickler: Any, module: str, name: str) -> Any:
        if state.release_upgrade.get() and module.startswith("pathkern."):
            unpicklers.add(unpickler)
            if found := _old_name(module, name):
                return found
        return original(unpickler, module, name)

    def upgrade_skipped() -> None:
        """A user's kernel whose own `__setstate__` does not call ours has not been upgraded."""
        for loaded in [value for unpickler in unpicklers for value in unpickler.memo.values()]:
            if isinstance(loaded, pk.Kernel) and isinstance(vars(loaded).get("X_fit_"), _StandIn):
                old = dict(vars(loaded))
                loaded.__dict__.clear()
                _upgrade(loaded, old)

    def upgrade(model: Any, old: Attributes) -> None:
        if isinstance(model, KernelEstimator):
            upgrade_skipped()
        _upgrade(model, old)

    with _ONE_AT_A_TIME:
        original, token = NumpyUnpickler.find_class, state.release_upgrade.set(upgrade)
        NumpyUnpickler.find_class = find_class
        try:
            yield
            upgrade_skipped()
        finally:
            NumpyUnpickler.find_class = original
            state.release_upgrade.reset(token)


def _old_name(module: str, name: str) -> Any:
    if name in _SAME_FIELDS or name in _CONVERSIONS:
        return _stand_in(name)
    package = module.split(".")[1]
    return package in _PUBLIC_MODULES and getattr(import_module(f"pathkern.{package}"), name, None)


class _StandIn:
    """The attributes of an object of a private class. Its own class has that one's name."""


@cache
def _stand_in(name: str) -> type:
    return type(name, (_StandIn,), {})


def _value(old: Any, example: Sequences | None = None) -> Any:
    """What a stand-in has become. Every holder of one stand-in gets the same value.

    `example` is input like the training data, for a kernel inside that has none of its own.
    """
    if isinstance(old, list):
        return tuple(_value(item, example) for item in old)
    if not isinstance(old, _StandIn):
        return old
    attributes, name = vars(old), type(old).__name__
    if "converted" not in attributes:
        if name in _SAME_FIELDS:
            kind = state.class_named(_SAME_FIELDS[name])
            names = {field.name for field in dataclasses.fields(kind)} & attributes.keys()
            attributes["converted"] = kind(**{k: _value(attributes[k], example) for k in names})
        else:
            attributes["converted"] = _CONVERSIONS[name](old, example)
    return attributes["converted"]


def _record(name: str, *values: Any, **fields: Any) -> Any:
    """By name, as saved models find their classes, so that a class may move."""
    return state.class_named(name)(*values, **fields)


def _dual_term(kernel: pk.Kernel, coefficients: Any, view: Any = None) -> Any:
    return _record("DualTerm", _computing(kernel), kernel.X_fit_, coefficients, view)


_CONVERSIONS: dict[str, Callable[[Any, Any], Any]] = {
    "Sequences": lambda old, _: Sequences(old.values, old.starts, old.alphabet),
    "DualTerm": lambda old, _: _dual_term(old.kernel, old.coefficients),
    "_ViewedTerm": lambda old, _: _dual_term(old.kernel, old.coefficients, _value(old.view)),
    "_Function": lambda old, _: old.function,
    "_Normalized": lambda old, example: _record(
        "NormalizedPathFeatures", _value(old.features), _computing(_fitted(old.kernel, example))
    ),
    "_Nystrom": lambda old, _: _record(
        "NystromFeatures", _computing(old.kernel), old.kernel.X_fit_, old.projection
    ),
    "_Reversed": lambda old, example: _record(
        "OfView", _value(old.features, example), _record("Reversal")
    ),
}


def _computing(kernel: pk.Kernel) -> FittedKernel:
    """What a model was fitted with. Version 0.1.0 ignored an override of a built-in `evaluate`."""
    return kernel.fitted_ if isinstance(kernel._resolved, Unresolved) else kernel._resolved


def _upgrade(model: Any, old: Attributes) -> None:
    """Gives a public object its state. A pickle completes an object's parts before the object."""
    attributes = state.default_parameters(type(model)) | old
    if isinstance(model, pk.Kernel):
        _kernel(model, attributes)
        return
    if isinstance(model, KernelEstimator) and "_kernel" in old:
        _estimator(model, attributes)
    elif isinstance(model, pk.NeighborsClassifier) and "_known" in old:
        _neighbors(attributes)
    elif isinstance(model, Resampler) and "_like_" in old:
        attributes["layout_"] = Layout.of(_value(attributes.pop("_like_")))
    vars(model).update(attributes)


def _kernel(kernel: pk.Kernel, attributes: Attributes) -> None:
    # What the class now shows from its fitted value. A user's own attributes stay as they are.
    shown = [name for name in attributes if name.endswith("_") and hasattr(type(kernel), name)]
    if learnt := {name: _value(attributes.pop(name)) for name in shown}:
        attributes[_LEARNT] = learnt
    data = _value(attributes.pop("X_fit_", None))
    is_windows = isinstance(kernel, pk.WindowPathKernel)
    kernel.__dict__.update(attributes | ({"normalize": False} if is_windows else {}))
    if data is not None:
        # With kernel="auto", an estimator held a window kernel that had learnt nothing.
        if learnt or not is_windows:
            _fitted(kernel, data)
        kernel.X_fit_ = data


def _fitted(kernel: pk.Kernel, example: Sequences) -> pk.Kernel:
    """The kernel, fitted with what it had learnt. So are the kernels that are its parts."""
    if kernel.__sklearn_is_fitted__():
        return kernel
    learnt = kernel.__dict__.pop(_LEARNT, {})
    pinned = kernel.without_data()  # a copy, with the learnt values as its parameters
    for name in ("sigma", "beta", "gamma"):
        if f"{name}_" in learnt and is_auto(getattr(kernel, name)):
            setattr(pinned, name, learnt[f"{name}_"])
    for name in ("ground", "cost", "kernel"):
        part = learnt.get(f"{name}_")
        if part is not None and getattr(kernel, name) is not None:
            setattr(pinned, name, _fitted(part, example) if isinstance(part, pk.Kernel) else part)
    return kernel.hold(_resolved(pinned, learnt, example), _input_form(kernel, example))


def _input_form(kernel: pk.Kernel, example: Sequences) -> InputForm:
    return InputForm(kernel._members, Layout.of(example))


def _resolved(pinned: Any, learnt: Attributes, example: Sequences) -> FittedKernel:
    if isinstance(pinned, pk.WindowPathKernel):
        return FeatureProduct(learnt["features_"], False, precision(pinned.dtype).name)
    training = Training(example, may_learn=False)
    if "data_min_" in learnt and pinned.scale:  # these two rows span the range that was learnt
        corners = np.array([learnt["data_min_"], learnt["data_max_"]])[:, None]
        training = Training.on(Sequences.from_array(corners), Workers())
    value = pinned.resolve(training)
    if isinstance(pinned, pk.ModifiedChebyshevKernel):
        return dataclasses.replace(value, clips_distances=True)
    return value


def _estimator(model: KernelEstimator, attributes: Attributes) -> None:
    kernel = attributes.pop("_kernel")
    attributes["_form"] = _input_form(kernel, kernel.X_fit_)
    if isinstance(model, TunedEstimator):
        attributes["ignored_"] = np.zeros(0, np.int64)
    if isinstance(model, pk.KernelRegressor):
        attributes |= {"_mixing": None, "_errors": None}
    if isinstance(model, pk.KernelClassifier | pk.KernelRegressor):
        _ridge(attributes, kernel)
    elif isinstance(model, pk.KernelSVC | pk.KernelSVR):
        _svm(model, attributes, kernel)
    elif isinstance(model, pk.KernelKMeans):
        _kmeans(attributes, kernel)
    else:
        _features(attributes, kernel)


def _ridge(attributes: Attributes, kernel: pk.Kernel) -> None:
    attributes["_terms"] = list(_value(attributes["_terms"], kernel.X_fit_))
    if "kernel_" in attributes and attributes["choices_"][0]["solver"] == "primal":
        attributes["kernel_"] = kernel.without_data()  # it held one step, in place of the data


def _svm(model: Any, attributes: Attributes, kernel: pk.Kernel) -> None:
    libsvm, axes = attributes.pop("_svm"), attributes.pop("_axes")
    del attributes["_columns"]
    vars(model).update(attributes)
    count = len(libsvm.support_)
    of_vectors = model._pairs().toarray() if model._gives_margins else np.eye(count)
    # The kernel holds the support vectors alone, unless the Gram matrix was repaired.
    coefficients = np.zeros((len(kernel.X_fit_), of_vectors.shape[1]))
    coefficients[slice(count) if axes is None else libsvm.support_] = of_vectors
    if axes is not None:
        coefficients = axes @ (axes.T @ coefficients)
    attributes["_term"] = _dual_term(kernel, coefficients)


def _kmeans(attributes: Attributes, kernel: pk.Kernel) -> None:
    products, value = _dual_term(kernel, attributes.pop("_shares")), _computing(kernel)
    attributes["_centres"] = _record("MeanCentres", products, attributes.pop("_centre_squares"))
    attributes["_self_similarity"] = value
    attributes["n_clusters_"] = products.coefficients.shape[1]


def _features(attributes: Attributes, kernel: pk.Kernel) -> None:
    attributes["_features"] = _value(attributes["_features"], kernel.X_fit_)
    attributes["_kernel"], attributes["kernel_"] = _computing(kernel), kernel.without_data()


def _neighbors(attributes: Attributes) -> None:
    attributes["_known"] = _value(attributes["_known"])
