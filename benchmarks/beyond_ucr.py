"""The default estimators on symbols, beside a k-mer SVM, and on regression, beside MiniROCKET.

python benchmarks/beyond_ucr.py DATA    # which holds symbols/ and regression/
"""

import sys
from functools import partial
from pathlib import Path

import common

import numpy as np
from aeon.regression.convolution_based import MiniRocketRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import pathkern as pk
from pathkern.preprocessing import from_aeon


def symbols(folder: Path) -> None:
    k_mers = GridSearchCV(
        make_pipeline(TfidfVectorizer(analyzer="char", use_idf=False), LinearSVC()),
        {"tfidfvectorizer__ngram_range": [(k, k) for k in range(1, 7)], "linearsvc__C": [1, 10]},
        cv=3,
    )
    folds = StratifiedKFold(5, shuffle=True, random_state=1)
    common.header("5-fold accuracy", "pathkern", "Seconds", "k-mer SVM", "Seconds", "Majority")
    for file in sorted([*folder.glob("*.data"), *folder.glob("*.csv")]):
        X, y = pk.read_dataset(file)
        cells = []
        for model in (pk.KernelClassifier(), k_mers):
            seconds, scores = common.once(partial(cross_val_score, model, X, y, cv=folds))
            cells += [scores.mean(), seconds]
        common.row(file.stem, *cells, np.unique(y, return_counts=True)[1].max() / len(y))


def regression(folder: Path) -> None:
    common.header("Test RMSE", "pathkern", "MiniROCKET", "The training mean")
    for name, X, y, X_test, y_test in common.splits(folder, regression=True):
        flipped, flipped_test = (np.array(from_aeon(np.atleast_3d(Z))) for Z in (X, X_test))
        predictions = [
            pk.KernelRegressor().fit(X, y).predict(X_test),
            MiniRocketRegressor(random_state=0).fit(flipped, y).predict(flipped_test),
            np.full(len(y_test), y.mean()),
        ]
        common.row(name, *(root_mean_squared_error(y_test, p) for p in predictions))


if __name__ == "__main__":
    symbols(Path(sys.argv[1], "symbols"))
    regression(Path(sys.argv[1], "regression"))
