"""The picture that `pathkern evaluate --plot` draws."""

from pathlib import Path
from typing import Any

import numpy as np

from pathkern._data.types import Array
from pathkern._schedule.files import written_whole
from pathkern.cli.models import Predictions
from pathkern.cli.output import one_line
from pathkern.cli.scores import in_natural_order

try:
    from matplotlib.figure import Figure
except ImportError:
    raise ImportError("--plot needs matplotlib: pip install 'pathkern[plot]'") from None

_FORMATS = ("png", "svg", "pdf")
_MOST_NAMED_CLASSES = 30
_MOST_COUNTED_CLASSES = 15
_SEQUENCES_A_BIN = 15  # with fewer, a point of the calibration curve is mostly noise


def format_of(path: Path) -> str:
    if (suffix := path.suffix.lower()[1:]) not in _FORMATS:
        raise ValueError(f"--plot needs a name that ends in .png, .svg or .pdf, not {path}")
    return suffix


def draw(path: Path, y: Array, predictions: Predictions) -> None:
    """The confusion matrix and the calibration; or for quantities, the predictions and errors."""
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    left, right = figure.subplots(1, 2)
    if predictions.probabilities is None:
        _draw_errors(left, right, y, predictions.values)
    else:
        _draw_confusion(left, y, predictions)
        _draw_calibration(right, predictions.probabilities.max(axis=1), predictions.values == y)
    with written_whole(path) as file:
        figure.savefig(file, format=format_of(path), dpi=150)


def _draw_confusion(ax: Any, y: Array, predictions: Predictions) -> None:
    classes = in_natural_order(predictions.classes)
    codes = {label: i for i, label in enumerate(classes)}
    counts = np.zeros((len(classes), len(classes)), dtype=int)
    np.add.at(
        counts, tuple([codes[label] for label in side] for side in (y, predictions.values)), 1
    )
    shares = counts / counts.sum(axis=1, keepdims=True)
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    ax.figure.colorbar(image, ax=ax, label="share of the true class", shrink=0.8)
    ax.set(title="Confusion matrix", xlabel="predicted class", ylabel="true class")
    if len(classes) <= _MOST_NAMED_CLASSES:
        names = [one_line(label)[:24] for label in classes]
        slant = {"rotation": 45, "ha": "right"} if max(map(len, names)) > 3 else {}
        ax.set_xticks(range(len(names)), names, parse_math=False, **slant)
        ax.set_yticks(range(len(names)), names, parse_math=False)
    for i, j in np.argwhere(counts) if len(classes) <= _MOST_COUNTED_CLASSES else ():
        colour = "white" if shares[i, j] > 0.6 else "black"
        ax.text(j, i, counts[i, j], ha="center", va="center", color=colour)


def _draw_calibration(ax: Any, confidence: Array, is_right: Array) -> None:
    count = np.clip(len(confidence) // _SEQUENCES_A_BIN, 1, 10)
    bins = np.array_split(np.argsort(confidence), count)
    stated, actual = (np.array([side[b].mean() for b in bins]) for side in (confidence, is_right))
    noise = np.sqrt(actual * (1 - actual) / [len(b) for b in bins])
    ax.plot([0, 1], [0, 1], color="0.7", linestyle="--", label="perfectly calibrated")
    label = f"about {len(bins[0])} sequences each, with standard errors"
    ax.errorbar(stated, actual, noise, marker="o", capsize=3, label=label)
    ax.set(xlabel="probability given to the predicted class", ylabel="share that was right")
    ax.set(title="Calibration", xlim=(0, 1.03), ylim=(0, 1.03))
    ax.legend(loc="best")


def _draw_errors(left: Any, right: Any, y: Array, predicted: Array) -> None:
    left.axline((y.mean(), y.mean()), slope=1, color="0.7", linestyle="--")
    left.scatter(y, predicted, s=14, alpha=0.6)
    left.set(title="Predictions", xlabel="true value", ylabel="predicted value")
    right.axhline(0, color="0.7", linestyle="--")
    right.scatter(predicted, predicted - y, s=14, alpha=0.6)
    right.set(title="Errors", xlabel="predicted value", ylabel="predicted minus true")
