"""Chebyshev paper: test accuracy and support vectors against order, on five UCI tables.

Segmentation has its own test rows; the others are split in half. C, and the starred setting, are
chosen by cross-validation on the training part.
The Gaussian and the wavelet have no order: their columns are widths, 1/8 to 4 times "auto".
"""

import common

import pandas as pd
import uci
from chebyshev_paper import WITH_ORDER, WITH_WIDTH, best_model, model, settings
from sklearn.model_selection import train_test_split

from pathkern import read_dataset

options = common.options(__doc__, data=True)
orders, folds = ([1, 2], 2) if options.quick else (range(1, 9), 5)
chosen = {}
for table, (rows, labels) in uci.tables(options.data).items():
    X, X_test, y, y_test = train_test_split(
        rows, labels, test_size=0.5, stratify=labels, random_state=0
    )
    if table == "Segmentation":
        (X, y), (X_test, y_test) = (rows, labels), read_dataset(options.data / "segmentation.test")
    results = {}
    for name in WITH_ORDER + WITH_WIDTH:
        kernels = settings(name, X, orders)
        best = best_model(kernels, X, y, folds)[-1].kernel
        for column, kernel in enumerate(kernels, 1):
            fitted = model(kernel).fit(X, y)
            cell = f"{fitted.score(X_test, y_test):.3f} ({len(fitted[-1].support_)})"
            if is_best := kernel.get_params() == best.get_params():
                chosen[name, table] = cell + f" order {column}" * (name in WITH_ORDER)
            results[name, column] = cell + "*" * is_best
    print(
        f"\n{table}: accuracy (support vectors)",
        pd.Series(results).unstack(fill_value="").to_string(),
        sep="\n",
    )
print("\nAt the chosen settings", pd.Series(chosen).unstack().to_string(), sep="\n")
