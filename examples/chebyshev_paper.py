"""The seven kernels that the Chebyshev paper compares, and the settings to choose among."""

from typing import Any

from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import pathkern as pk

WITH_ORDER = [
    "product_chebyshev",
    "generalized_chebyshev",
    "second_kind_chebyshev",
    "modified_chebyshev",
    "polynomial",
]
WITH_WIDTH = ["gaussian", "wavelet"]
WIDTH_FACTORS = [0.125, 0.25, 0.5, 1, 2, 4]


def settings(name: str, X: Any, orders: Any) -> list[pk.Kernel]:
    """The kernel at each order or, if it has none, at multiples of its automatic width."""
    if name in WITH_ORDER:
        return [pk.get_kernel(name, order=order) for order in orders]
    sigma = pk.get_kernel(name).fit(MinMaxScaler((-1, 1)).fit_transform(X)).sigma_
    return [pk.get_kernel(name, sigma=factor * sigma) for factor in WIDTH_FACTORS]


def model(kernel: pk.Kernel, C: Any = "auto") -> Any:
    """Eq. 14's scaling, which the baselines need too, then an SVM."""
    return make_pipeline(MinMaxScaler((-1, 1)), pk.KernelSVC(kernel, C))


def best_model(kernels: list[pk.Kernel], X: Any, y: Any, folds: int, C: Any = "auto") -> Any:
    """The setting that cross-validation on X prefers, fitted to all of X."""
    splits = StratifiedKFold(folds, shuffle=True, random_state=0)
    search = GridSearchCV(model(kernels[0], C), {"kernelsvc__kernel": kernels}, cv=splits)
    return search.fit(X, y).best_estimator_
