"""Reading a command's files, and naming them in what it prints."""

import unicodedata
import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pathkern._data.columns import are_whole
from pathkern._data.errors import Option, Parameter, ParameterError
from pathkern.cli.arguments import READER_OPTIONS
from pathkern.cli.output import Report
from pathkern.datasets import Collection, read_collection

_FEW_CLASSES = 20


def reading_options(options: Namespace) -> dict[str, Any]:
    names = (*READER_OPTIONS, "header", "regression")
    return {name: value for name in names if (value := getattr(options, name, None)) is not None}


def read(path: Path, report: Report, **options: Any) -> Collection:
    collection = read_collection(path, **options)
    report.say(f"{path}: {collection}")
    report.facts.setdefault("read", {})[str(path)] = str(collection)
    return collection


def read_second(path: Path, first: Collection, options: Namespace, report: Report) -> Collection:
    """The file that goes with the first, to which the column options applied."""
    return read(path, report, like=first, labelled=options.labelled, header=options.header)


def read_labelled(path: Path, options: Namespace, report: Report) -> Collection:
    data = read(path, report, **reading_options(options))
    if data.y is None:
        raise ParameterError(f"{path} has no labels to learn from: see ", Option("label"))
    _check_classes(data.reading.classes, len(data), path)
    return data


def _check_classes(classes: list[str], count: int, path: Path) -> None:
    """Labels that are quantities, or one class that is spelled in two ways, are easily missed."""
    spellings: dict[str, str] = {}
    for label in classes:
        key = unicodedata.normalize("NFKC", label).lower().rstrip(".")
        if spellings.setdefault(key, label) != label and len(label) > 1:
            twins = f"{spellings[key]!r} and {label!r}"
            warnings.warn(f"{path}: {twins} are different classes", stacklevel=1)
    try:
        numbers = np.array(classes, dtype=float)
    except ValueError:
        return
    # A few classes may be named 0.5 and 1.5, and many may be numbered in turn.
    are_many = len(classes) > min(_FEW_CLASSES, max(3, count / 2))
    if are_many and not (are_whole(numbers) and np.ptp(numbers) < 2 * len(classes)):
        doubt = f"{path}: the labels are {len(classes)} different numbers, which may be quantities"
        if not are_whole(numbers):
            raise ParameterError(f"{doubt}; pass ", Option("regression", True))
        warnings.warn(f"{doubt}: see --regression", stacklevel=1)


def ids_of(data: Collection) -> list[Any]:
    """Each sequence's own id, or else its number in the file."""
    return list(range(len(data))) if data.ids is None else data.ids.tolist()


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Names the file in errors about the argument that holds its sequences."""
    try:
        yield
    except ParameterError as error:
        arguments = [Parameter(name) for name in "XAB"]
        parts = (str(path) if part in arguments else part for part in error.args)
        raise ParameterError(*parts) from None
