"""What each command does."""

import json
import time
import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

import pathkern as pk
from pathkern.cli.arguments import KERNEL_OPTIONS, READER_OPTIONS
from pathkern.cli.output import print_table, require_writable, write_csv
from pathkern.datasets import read_dataset, read_split
from pathkern.preprocessing import Imputer, Resampler, ZNormalizer

_MOST_TSLEARN_CELLS = 1e9  # about a minute


def classify(options: Namespace) -> None:
    if options.predictions:
        require_writable(options.predictions, options.train, options.test)
    model = _classifier(_kernel(options), options)
    X, y, X_test, y_test = _labelled_split(options)
    start = time.perf_counter()
    with _about(options.train):
        model.fit(X, y)
    with _about(options.test):
        probabilities = model.predict_proba(X_test)
    predicted = model.classes_[probabilities.argmax(axis=1)]
    result = {
        "accuracy": None if y_test is None else float(np.mean(predicted == y_test)),
        "loo_accuracy": model.loo_score_,
        "kernel": options.kernel,
        "chosen": model.choices_[0]["kernel"],
        "n_train": len(y),
        "n_test": len(predicted),
        "seconds": time.perf_counter() - start,
        "backend": "cuda" if options.device == "cuda" else pk.get_backend(),
        "classes": [] if y_test is None else _per_class(y_test, predicted),
    }
    if y_test is not None and (unseen := np.setdiff1d(y_test, y).tolist()):
        warnings.warn(f"{options.test} has labels that training lacks: {unseen[:5]}", stacklevel=1)
    header = ["sequence", "predicted", "probability"]
    rows = list(zip(range(len(predicted)), predicted.tolist(), probabilities.max(1), strict=True))
    if options.predictions:
        write_csv(options.predictions, [header, *rows])
    if options.json:
        print(json.dumps(result | {"predictions": predicted.tolist()}))
        return
    if y_test is not None:
        print(f"accuracy {result['accuracy']:.4f} on {len(y_test)} sequences\n")
        print_table(result["classes"])
    elif not options.predictions:
        print_table([dict(zip(header, row, strict=True)) for row in rows])
    print(f"\nleave-one-out accuracy {model.loo_score_:.4f} on {len(y)} training sequences")
    print(f"{result['chosen']}; {result['seconds']:.2f} s on {result['backend']}")


def gram(options: Namespace) -> None:
    require_writable(options.output, options.file, options.other)
    kernel = _kernel(options)
    if kernel == "auto":
        raise ValueError("gram needs one kernel, not auto: see `pathkern kernels`")
    kernel.n_jobs, kernel.progress = options.jobs, options.progress
    if options.device:
        kernel.require_device(options.device)
        kernel.device = options.device
    paths = [path for path in (options.file, options.other) if path]
    sets = _preprocessed([read_dataset(p, **_reading(options))[0] for p in paths], paths, options)
    start = time.perf_counter()
    with _about(options.file):
        kernel.fit(sets[0])
    with _about(paths[-1]):
        matrix = kernel(*sets, out=options.output)
    result = {
        "output": str(options.output),
        "shape": matrix.shape,
        "kernel": options.kernel,
        "seconds": time.perf_counter() - start,
    }
    print(json.dumps(result)) if options.json else print_table([result])


def compare(options: Namespace) -> None:
    X, y, X_test, y_test = _labelled_split(options)
    if y_test is None:
        raise ValueError(f"{options.test} has no labels to score against: see --label")
    names = options.kernels or ["auto", "window_path", "path", "gak", "dtw"]
    models = {
        name: _classifier(name if name == "auto" else pk.get_kernel(name), options)
        for name in names
    }
    models["1-NN DTW"] = pk.NeighborsClassifier(**_running(options))
    results = [_scored(name, model, X, y, X_test, y_test) for name, model in models.items()]
    if _wants_tslearn(options, X, X_test):
        results += _tslearn_baselines(X, y, X_test, y_test, options.jobs)
    print(json.dumps({"results": results})) if options.json else print_table(results)


def kernels(options: Namespace) -> None:
    rows = []
    for name in pk.list_kernels():
        kernel = pk.get_kernel(name)
        compares = "vectors" if isinstance(kernel, pk.VectorKernel) else "symbols"
        parameters = kernel.get_params()
        rows.append(
            {
                "name": name,
                "compares": "sequences" if isinstance(kernel, pk.SequenceKernel) else compares,
                "psd": "if its matrix is" if "matrix" in parameters else kernel.is_psd,
                "parameters": " ".join(
                    f"{key}={value}"
                    for key, value in parameters.items()
                    if key not in ("n_jobs", "progress", "device")
                ),
            }
        )
    print(json.dumps({"kernels": rows})) if options.json else print_table(rows)


@contextmanager
def _about(path: Path) -> Iterator[None]:
    """Names the file in errors that name only an argument."""
    try:
        yield
    except ValueError as error:
        name, _, rest = str(error).partition(" ")
        if name.rstrip(":") not in ("X", "A", "B"):
            raise
        raise ValueError(f"{path}{name[1:]} {rest}") from None


def _reading(options: Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in (*READER_OPTIONS, "header")}


def _running(options: Namespace) -> dict[str, Any]:
    place = {"device": options.device} if options.device else {}
    return {"n_jobs": options.jobs, "progress": options.progress, **place}


def _kernel(options: Namespace) -> Any:
    given = {name: value for name, value in vars(options).items() if name in KERNEL_OPTIONS}
    given |= dict(options.param)
    if options.kernel != "auto":
        return pk.get_kernel(options.kernel, **given)
    if given:
        raise ValueError(f"{', '.join(given)} needs a kernel to belong to: add --kernel NAME")
    return "auto"


def _classifier(kernel: Any, options: Namespace) -> Any:
    return pk.KernelClassifier(kernel, **_running(options))


def _preprocessed(sets: list[Any], paths: list[Path], options: Namespace) -> list[Any]:
    steps = {Imputer: options.impute, Resampler: options.resample, ZNormalizer: options.z_normalize}
    for step in (make() for make, wanted in steps.items() if wanted):
        for i, path in enumerate(paths):
            with _about(path):
                sets[i] = step.transform(sets[i]) if i else step.fit_transform(sets[i])
    return sets


def _labelled_split(options: Namespace) -> tuple[Any, Any, Any, Any]:
    X, y, X_test, y_test = read_split(options.train, options.test, **_reading(options))
    if y is None:
        raise ValueError(f"{options.train} has no labels to learn from: see --label")
    if y.dtype.kind == "f":
        raise ValueError(f"{options.train} has regression targets: use pathkern.KernelRegressor")
    # A list, since a reader's array is never in another library's layout.
    X, X_test = _preprocessed([list(X), list(X_test)], [options.train, options.test], options)
    return X, y, X_test, y_test


def _per_class(y: Any, predicted: Any) -> list[dict[str, object]]:
    labels = np.union1d(y, predicted)
    figures = precision_recall_fscore_support(y, predicted, labels=labels, zero_division=0.0)
    return [
        {"class": label, "precision": precision, "recall": recall, "f1": f1, "count": int(count)}
        for label, precision, recall, f1, count in zip(labels.tolist(), *figures, strict=True)
    ]


def _scored(name: str, model: Any, X: Any, y: Any, X_test: Any, y_test: Any) -> dict[str, object]:
    start = time.perf_counter()
    accuracy = float(np.mean(model.fit(X, y).predict(X_test) == y_test))
    return {"model": name, "accuracy": accuracy, "seconds": time.perf_counter() - start}


def _wants_tslearn(options: Namespace, X: Any, X_test: Any) -> bool:
    if options.tslearn is not None:
        return options.tslearn
    if not find_spec("tslearn") or isinstance(X[0], str):
        return False
    steps = sum(map(len, X))
    if steps * (steps + sum(map(len, X_test))) <= _MOST_TSLEARN_CELLS:
        return True
    warnings.warn("tslearn's baselines would take minutes or more: add --tslearn", stacklevel=1)
    return False


def _tslearn_baselines(X: Any, y: Any, X_test: Any, y_test: Any, jobs: int) -> list[Any]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from tslearn.neighbors import KNeighborsTimeSeriesClassifier
        from tslearn.svm import TimeSeriesSVC
        from tslearn.utils import to_time_series_dataset

        X, X_test = np.split(to_time_series_dataset([*X, *X_test]), [len(X)])
        models = {
            "tslearn GAK SVM": TimeSeriesSVC(random_state=0, n_jobs=jobs),
            "tslearn 1-NN DTW": KNeighborsTimeSeriesClassifier(1, n_jobs=jobs),
        }
        results = []
        for name, model in models.items():
            try:
                results.append(_scored(name, model, X, y, X_test, y_test))
            except (ValueError, ArithmeticError):  # such as a bandwidth of 0: keep our own results
                results.append({"model": f"{name} (failed)", "accuracy": None, "seconds": None})
        return results
