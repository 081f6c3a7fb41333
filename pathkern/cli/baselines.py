"""The models that `pathkern compare` scores beside ours."""

import time
import warnings
from importlib.util import find_spec
from typing import Any

import numpy as np

_MOST_TSLEARN_CELLS = 1e9  # about a minute


def scored(
    name: str, model: Any, X: Any, y: Any, X_test: Any, y_test: Any, **fitting: Any
) -> dict[str, object]:
    start = time.perf_counter()
    accuracy = float(np.mean(model.fit(X, y, **fitting).predict(X_test) == y_test))
    return {"model": name, "accuracy": accuracy, "seconds": time.perf_counter() - start}


def suits_tslearn(X: Any, X_test: Any) -> bool:
    if not find_spec("tslearn") or isinstance(X[0], str):
        return False
    steps = sum(map(len, X))
    if steps * (steps + sum(map(len, X_test))) <= _MOST_TSLEARN_CELLS:
        return True
    warnings.warn("tslearn's baselines would take minutes or more: add --tslearn", stacklevel=1)
    return False


def tslearn_baselines(X: Any, y: Any, X_test: Any, y_test: Any, jobs: int) -> list[Any]:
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
                results.append(scored(name, model, X, y, X_test, y_test))
            except (ValueError, ArithmeticError):  # such as a bandwidth of 0: keep our own results
                results.append({"model": f"{name} (failed)", "accuracy": None, "seconds": None})
        return results
