"""How often `predict_interval` holds the true value, on real regression sets.

python benchmarks/intervals.py DATA    # which holds regression/
"""

import sys
from pathlib import Path
from typing import Any

import common

import numpy as np

import pathkern as pk

LEVELS = 0.5, 0.8, 0.9, 0.95
RESHUFFLES = 10


def coverages(X: Any, y: Any, training: Any, test: Any) -> list[float]:
    model = pk.KernelRegressor().fit(X[training], y[training])
    bounds = (model.predict_interval(X[test], level) for level in LEVELS)
    return [np.mean((low <= y[test]) & (y[test] <= high)) for low, high in bounds]


def main(folder: Path) -> None:
    common.header("Set", "Split", "Test cases", *(f"{level:.0%} asked" for level in LEVELS))
    for name, X, y, X_test, y_test in common.splits(folder, regression=True):
        count, X, y = len(y), np.concatenate([X, X_test]), np.concatenate([y, y_test])
        orders = [np.random.default_rng(seed).permutation(len(y)) for seed in range(RESHUFFLES)]
        for split, chosen in (("default", [np.arange(len(y))]), ("reshuffled", orders)):
            found = np.mean(
                [coverages(X, y, *np.split(order, [count])) for order in chosen], axis=0
            )
            common.row(name, split, len(y_test) * len(chosen), *(f"{share:.2f}" for share in found))


if __name__ == "__main__":
    main(Path(sys.argv[1], "regression"))
