"""Objects as JSON and arrays, and back.

Null, booleans, finite numbers, strings and lists are themselves. Any other value is a dictionary of
one key: {"array": i} and {"object": i} refer to tables, so that what is shared is stored once, and
the other keys are those of `FORMS`. An object refers only to those before it.
"""

import math
import re
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest

from pathkern._data import state
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern.kernels import Kernel
from pathkern.kernels.registry import outside_kernels
from pathkern.saving.container import is_plain
from pathkern.saving.forms import FORMS

_ITSELF = (str, int, bool, type(None))
_PICKLE = "Or pickle the model, which stores code by its import path"


def is_model(value: Any) -> bool:
    return isinstance(value, state.Storable) or type(value) is Pipeline


class Encoder:
    def __init__(self) -> None:
        self.objects: list[dict[str, Any]] = []
        self.arrays: list[Array] = []
        # By id. Each entry keeps its value alive, so that no other value can take that id.
        self._references: dict[int, tuple[Any, dict[str, int] | None]] = {}

    def encode(self, value: Any, place: str) -> Any:
        """`place` says where in the model the value lies, for errors."""
        kind = type(value)
        if kind in _ITSELF or (kind is float and math.isfinite(value)):
            return value
        if kind is list:
            return [self.encode(item, place) for item in value]
        is_array = isinstance(value, np.ndarray) and not np.ma.isMA(value) and is_plain(value.dtype)
        if is_array or is_model(value) or state.name_of(kind):
            return self._reference(value, place)
        for name, form in FORMS.items():
            if form.applies(value):
                return {name: [self.encode(part, place) for part in form.parts(value)]}
        raise ValueError(f"Cannot save {place}: {_why_not(value)}")

    def _reference(self, value: Any, place: str) -> dict[str, int]:
        if id(value) not in self._references:
            self._references[id(value)] = value, None
            if isinstance(value, np.ndarray):
                # The order in memory decides the order of BLAS's sums, and so the last bits.
                self.arrays.append(np.array(value, order="K") if not value.flags.forc else value)
                self._references[id(value)] = value, {"array": len(self.arrays) - 1}
            else:
                self.objects.append(self._entry(value, place))
                self._references[id(value)] = value, {"object": len(self.objects) - 1}
        _, reference = self._references[id(value)]
        if reference is None:
            raise ValueError(f"Cannot save {place}: it refers to the object that holds it")
        return reference

    def _entry(self, value: Any, place: str) -> dict[str, Any]:
        entry = _naming(value, place)
        if isinstance(value, Pipeline):
            fields = value.get_params(deep=False)
            for name, step in value.steps:
                self.encode(step, f"the step {name!r}")
        elif isinstance(value, state.Storable):
            fields = value.__getstate__()
            if not isinstance(fields, dict):
                raise ValueError(f"Cannot save {place}: its __getstate__ must return a dictionary")
            if any(isinstance(field, MetadataRequest) for field in fields.values()):
                fields = {k: v for k, v in fields.items() if not isinstance(v, MetadataRequest)}
                routing = value.get_metadata_routing()  # type: ignore[attr-defined]
                entry["requests"] = {
                    m: getattr(routing, m).requests for m in _routed_methods(value)
                }
        else:
            fields = state.fields_of(value)
        entry["state"] = {name: self.encode(v, f"{place}.{name}") for name, v in fields.items()}
        return entry


def _naming(value: Any, place: str) -> dict[str, Any]:
    kind = type(value)
    if kind is Pipeline or state.name_of(kind):
        return {"class": kind.__name__}
    for name, registered in outside_kernels().items():
        if registered is kind:
            return {"registered": name}
    raise ValueError(f"Cannot save {place}: {_why_not(value)}")


def _why_not(value: Any) -> str:
    name = type(value).__name__
    if isinstance(value, Kernel):
        return (
            f"a kernel of your own is saved by its name, and {name} has none. Call "
            f"register_kernel('a_name', {name}) before saving and before loading. {_PICKLE}"
        )
    if callable(value):
        return (
            f"it is a Python function, {getattr(value, '__name__', name)}, and a model file holds "
            f"no code. Make it the `evaluate` of a kernel class, and register that. {_PICKLE}"
        )
    return (
        f"it is a {type(value).__module__}.{name}, and a model file holds only pathkern's own "
        f"objects, plain values and arrays. Leave it out. {_PICKLE}"
    )


def _routed_methods(estimator: Any) -> list[str]:
    """The methods for which scikit-learn's `set_fit_request` and its like exist."""
    matches = (re.fullmatch(r"set_(\w+)_request", name) for name in dir(type(estimator)))
    return [match[1] for match in matches if match]


class Decoder:
    def __init__(self, arrays: list[Array]) -> None:
        self._tables: dict[str, list[Any]] = {"array": arrays, "object": []}

    def decode_document(self, document: dict[str, Any]) -> tuple[Any, Any]:
        """The model and its notes."""
        try:
            for entry in document["objects"]:
                self._tables["object"].append(self._object(entry))
            model, notes = self._decode(document["model"]), self._decode(document["notes"])
        except (TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
            raise ValueError(f"It is malformed, or from a newer pathkern: {error!r}") from error
        if not is_model(model):
            raise ValueError("It is malformed: it holds no model")
        return model, notes

    def _decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._decode(item) for item in value]
        if not isinstance(value, dict):
            return value
        ((key, content),) = value.items()
        if key in self._tables:
            return self._tables[key][content]
        return FORMS[key].rebuild(*self._decode(content))

    def _object(self, entry: dict[str, Any]) -> Any:
        fields = {name: self._decode(value) for name, value in entry["state"].items()}
        if entry.get("class") == "Pipeline":
            return Pipeline(**fields)
        kind = _registered(entry["registered"]) if "registered" in entry else None
        kind = kind or state.class_named(entry["class"])
        if not issubclass(kind, state.Storable):
            record = state.restore(state.FORMAT, kind, fields)
            if isinstance(record, Sequences):
                _require_consistent(record)
            return record
        estimator = state.restore(state.FORMAT, kind)
        estimator.__setstate__(fields)
        for method, requests in entry.get("requests", {}).items():
            with config_context(enable_metadata_routing=True):
                getattr(estimator, f"set_{method}_request")(**requests)
        return estimator


def _registered(name: str) -> type:
    kernels = outside_kernels()
    if name not in kernels:
        raise ValueError(
            f"It holds a kernel that was registered as {name!r}. Install the package that "
            f"provides it, or call register_kernel({name!r}, ...) with its class first"
        )
    return kernels[name]


def _require_consistent(data: Sequences) -> None:
    """The compiled core trusts these, and would read outside the arrays."""
    starts, values = data.starts, data.values
    shaped = values.ndim == 2 and starts.ndim == 1 and starts[0] == 0 and starts[-1] == len(values)
    if not (shaped and (np.diff(starts) > 0).all()):
        raise ValueError("It is malformed: its sequences do not fit their values")
    if data.alphabet is not None and not ((values >= 0) & (values < len(data.alphabet))).all():
        raise ValueError("It is malformed: its sequences hold symbols outside their alphabet")
