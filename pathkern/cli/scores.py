"""How good predictions are, and cross-validation to find that out."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import metrics, model_selection

from pathkern._data.types import Array, Indices
from pathkern.cli.models import Predictions, fitted, uses_groups
from pathkern.cli.output import Report
from pathkern.datasets import Collection
from pathkern.datasets._collection import counted

_MOST_CONFUSED_CLASSES = 12  # a larger matrix does not fit a terminal


def report_scores(y: Array, predictions: Predictions, report: Report) -> None:
    if y.dtype.kind == "f":
        _report_errors(y, predictions.values.ravel(), report)
        return
    predicted = predictions.values.astype(str)
    labels = in_natural_order(np.union1d(y, predicted).tolist())
    figures = metrics.precision_recall_fscore_support(y, predicted, labels=labels, zero_division=0)
    classes = [
        {"class": label, "precision": precision, "recall": recall, "f1": f1, "count": int(count)}
        for label, precision, recall, f1, count in zip(labels, *figures, strict=True)
    ]
    accuracy, commonest = float(np.mean(predicted == y)), figures[3].max() / len(y)
    confusion = (
        metrics.confusion_matrix(y, predicted, labels=labels).tolist() if labels[1:] else [[len(y)]]
    )
    report.facts |= {"accuracy": accuracy, "classes": classes, "confusion": confusion}
    report.say(
        "",
        f"accuracy {accuracy:.4f} on {counted(len(y), 'sequence')} "
        f"(the commonest class is {commonest:.4f} of them)",
    )
    report.show(classes)
    if accuracy < 1 and len(labels) <= _MOST_CONFUSED_CLASSES:
        rows = ([label, *counts] for label, counts in zip(labels, confusion, strict=True))
        report.show_rows(["true \\ predicted", *labels], rows)


def _report_errors(y: Array, predicted: Array, report: Report) -> None:
    errors = predicted - y
    rmse, mae = float(np.sqrt(np.mean(errors**2))), float(np.mean(np.abs(errors)))
    r2 = float(1 - rmse**2 / y.var()) if np.ptp(y) else None
    report.facts |= {"r2": r2, "rmse": rmse, "mae": mae}
    report.say(
        "",
        ("" if r2 is None else f"R2 {r2:.4f}, ")
        + f"root mean squared error {rmse:.4g}, mean absolute error {mae:.4g} "
        f"on {counted(len(y), 'sequence')}",
        "",
    )


def in_natural_order(labels: list[str]) -> list[str]:
    """Numbers by their value, so that 10 follows 9."""
    try:
        return sorted(labels, key=float)
    except ValueError:
        return sorted(labels)


def folds_of(y: Array, groups: Array | None, count: int, seed: int) -> list[Indices]:
    """The sequences that each fold leaves out: whole groups, and like shares of each class."""
    if count < 2:
        raise ValueError(f"--folds must be at least 2, not {count}")
    if groups is not None and not uses_groups(groups):
        raise ValueError("every sequence is in one group, so no group can be left out")
    are_classes = y.dtype.kind != "f"
    largest = np.unique(y, return_counts=True)[1].max() if are_classes else len(y)
    if largest < 2:
        raise ValueError("cross-validation needs at least two sequences, and two of one class")
    if groups is None:
        make = model_selection.StratifiedKFold if are_classes else model_selection.KFold
    else:
        make = model_selection.StratifiedGroupKFold if are_classes else model_selection.GroupKFold
        largest = min(largest, len(np.unique(groups)))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        splits = make(int(min(count, largest)), shuffle=True, random_state=seed).split(y, y, groups)
        return [test for _, test in splits if len(test)]


def out_of_fold(make: Callable[[], Any], data: Collection, folds: list[Indices]) -> Predictions:
    """Each sequence's prediction by the model that did not see its fold."""
    assert data.y is not None
    y, classes = data.y, data.reading.classes
    result = Predictions(y.copy(), classes, np.zeros((len(y), len(classes))) if classes else None)

    def take(rows: Indices) -> Any:
        return data.X[rows] if isinstance(data.X, np.ndarray) else [data.X[i] for i in rows]

    for test in folds:
        train = np.setdiff1d(np.arange(len(y)), test)
        if classes and len(set(y[train].tolist())) < 2:
            raise ValueError(
                f"with one fold left out, only the class {y[train[0]].item()!r} remains to learn "
                "from: each class needs at least two sequences, in different groups"
            )
        groups = None if data.groups is None else data.groups[train]
        fold = Predictions.of(fitted(make(), take(train), y[train], groups), take(test))
        result.values[test] = fold.values
        if result.probabilities is not None:  # a rare class may be absent from the training part
            columns = np.searchsorted(classes, fold.classes)
            result.probabilities[np.ix_(test, columns)] = fold.probabilities
    return result
