"""The default regressor beside MiniROCKET.

python benchmarks/regression.py DATA    # which holds regression/
"""

import sys
from pathlib import Path

import common

import numpy as np
from aeon.regression.convolution_based import MiniRocketRegressor
from sklearn.metrics import root_mean_squared_error

import pathkern as pk
from pathkern.preprocessing import from_aeon

if __name__ == "__main__":
    common.header("Test RMSE", "pathkern", "MiniROCKET", "The training mean")
    for name, X, y, X_test, y_test in common.splits(
        Path(sys.argv[1], "regression"), regression=True
    ):
        flipped, flipped_test = (np.array(from_aeon(np.atleast_3d(Z))) for Z in (X, X_test))
        predictions = [
            pk.KernelRegressor().fit(X, y).predict(X_test),
            MiniRocketRegressor(random_state=0).fit(flipped, y).predict(flipped_test),
            np.full(len(y_test), y.mean()),
        ]
        common.row(name, *(root_mean_squared_error(y_test, p) for p in predictions))
