"""Five tables from the UCI repository, under the names that they have there."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_iris

import pathkern as pk

FILES = {
    "Segmentation": ("segmentation.data", {}),
    "Iris": ("iris.csv", {}),
    "Wisconsin": ("breast-cancer-wisconsin.data", {"label": -1, "ignore": 0}),
    "Ionosphere": ("ionosphere.csv", {}),
    "Sonar": ("sonar.csv", {}),
}


def tables(folder: Path | None) -> dict[str, tuple[Any, Any]]:
    """Their complete rows. Without a folder, only scikit-learn's copy of Iris."""
    if folder is None:
        return {"Iris": load_iris(return_X_y=True)}
    found = {}
    for name, (file, options) in FILES.items():
        X, y = pk.read_dataset(folder / file, **options)
        complete = ~np.isnan(X).any(axis=1)
        found[name] = X[complete], y[complete]
    return found
