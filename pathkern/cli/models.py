"""Models as the options describe them: making, fitting and applying one."""

from argparse import Namespace
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

import pathkern as pk
from pathkern._data.columns import numbered_as
from pathkern._data.types import Array
from pathkern.cli.arguments import KERNEL_OPTIONS
from pathkern.datasets._options import Reading


def chosen_kernel(options: Namespace) -> Any:
    given = {name: value for name, value in vars(options).items() if name in KERNEL_OPTIONS}
    given |= dict(options.param)
    if options.kernel != "auto":
        return pk.get_kernel(options.kernel, **given)
    if given:
        raise ValueError(f"{', '.join(given)} needs a kernel to belong to: add --kernel NAME")
    return "auto"


def running(options: Namespace) -> dict[str, Any]:
    place = {"device": options.device} if options.device else {}
    return {"n_jobs": options.jobs, "progress": options.progress, **place}


def preprocessing(options: Namespace) -> list[Any]:
    from pathkern.preprocessing import Imputer, Resampler, ZNormalizer

    steps = {Imputer: options.impute, Resampler: options.resample, ZNormalizer: options.z_normalize}
    return [make() for make, is_wanted in steps.items() if is_wanted]


def with_preprocessing(estimator: Any, options: Namespace) -> Any:
    if not (steps := preprocessing(options)):
        return estimator
    from sklearn.pipeline import make_pipeline

    return make_pipeline(*steps, estimator)


def ridge(kernel: Any, y: Array, options: Namespace) -> Any:
    """A regressor for quantities or a classifier for text, after any preprocessing."""
    make = pk.KernelRegressor if y.dtype.kind == "f" else pk.KernelClassifier
    return with_preprocessing(make(kernel, **running(options)), options)


def final_step(model: Any) -> Any:
    return final_step(model.steps[-1][1]) if hasattr(model, "steps") else model


def uses_groups(groups: Array | None) -> bool:
    """With one group there is none to leave out, so sequences are left out instead."""
    return groups is not None and len(set(groups.tolist())) > 1


def fitted(model: Any, X: Any, y: Array, groups: Array | None) -> Any:
    prefix = f"{model.steps[-1][0]}__" if hasattr(model, "steps") else ""
    return model.fit(X, y, **({f"{prefix}groups": groups} if uses_groups(groups) else {}))


def notes_on(reading: Reading) -> dict[str, Any]:
    """What a model file keeps beside the model."""
    return {"reading": asdict(reading)}


def reading_of(model: Any, notes: Any) -> Reading:
    """How the training file was read; for a model made in Python, what the model itself tells."""
    from sklearn.base import is_regressor

    if isinstance(notes, dict) and isinstance(stored := notes.get("reading"), dict):
        return Reading(**{name: stored[name] for name in vars(Reading()) if name in stored})
    names = list(getattr(model, "feature_names_in_", ()))  # of steps or channels: it does not say
    width = getattr(model, "n_features_in_", None)
    return Reading(
        width=width,
        step_names=names,
        channel_names=names,
        open_ended=width is None or numbered_as(names) == "steps",
        classes=[str(label) for label in getattr(model, "classes_", ())],
        regression=is_regressor(model),
    )


@dataclass
class Predictions:
    values: Array
    classes: list[str] = field(default_factory=list)
    probabilities: Array | None = None
    bounds: tuple[Array, Array] | None = None

    @classmethod
    def of(cls, model: Any, X: Any, coverage: float | None = None) -> "Predictions":
        if coverage is not None:
            if not hasattr(final_step(model), "predict_interval"):
                raise ValueError("--interval needs a regression model, from `fit --regression`")
            X = model[:-1].transform(X) if len(getattr(model, "steps", ())) > 1 else X
            model = final_step(model)
            return cls(model.predict(X), bounds=model.predict_interval(X, coverage))
        classes = [str(label) for label in getattr(model, "classes_", ())]
        if not hasattr(model, "predict_proba"):
            return cls(model.predict(X), classes)
        probabilities = model.predict_proba(X)
        if isinstance(final_step(model), pk.KernelClassifier):  # spares a second pass
            return cls(model.classes_[probabilities.argmax(axis=1)], classes, probabilities)
        return cls(model.predict(X), classes, probabilities)

    def columns(self, ids: list[Any]) -> dict[str, list[Any]]:
        """The id and the prediction, then each class's probability or the bounds."""
        table = {"id": ids}
        quantities = zip(
            ("prediction", "low", "high"), (self.values, *(self.bounds or ())), strict=False
        )
        for name, values in quantities:
            targets = np.reshape(values, (len(ids), -1)).T.tolist()
            table |= {f"{name}_{i}" if targets[1:] else name: t for i, t in enumerate(targets)}
        if self.probabilities is not None:
            prefix = "" if table.keys().isdisjoint(self.classes) else "probability_"
            names = (prefix + label for label in self.classes)
            table |= dict(zip(names, self.probabilities.T.tolist(), strict=True))
        return table
