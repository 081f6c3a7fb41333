"""Left-out predictions the slow way: scikit-learn's ridge, refitted without each group."""

import numpy as np
from sklearn.linear_model import Ridge


def fit(X, Y, weights, penalty):
    return Ridge(penalty, solver="svd").fit(X, Y, weights)


def left_out(X, Y, weights, groups, penalty):
    groups = np.arange(len(X)) if groups is None else np.asarray(groups)
    predictions = np.empty(Y.shape)
    for group in np.unique(groups):
        out = groups == group
        model = fit(X[~out], Y[~out], weights[~out], penalty)
        predictions[out] = model.predict(X[out]).reshape(predictions[out].shape)
    return predictions
