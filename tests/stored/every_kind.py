"""One model of every kind that this version has, found without a list to keep."""

import inspect
import sys
from contextlib import suppress

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import make_pipeline

import pathkern as pk
from pathkern._data import state
from pathkern.preprocessing import Imputer, Resampler, ZNormalizer
from stored.cases import collection

KINDS = ("series", "ragged", "words", "letters")
# For a parameter that has no usable default, in whichever class has it.
REQUIRED = {"k1": "path", "k2": "gak", "kernel": "gak", "n_clusters": 2}


def descendants(kind):
    return {kind}.union(*map(descendants, kind.__subclasses__()))


def every_class():
    """Each estimator, kernel and transformer in the package, but for the bases of others."""
    with suppress(ValueError):
        state.class_named("a name that is sought in every module")
    modules = {name: module for name, module in sys.modules.items() if name.startswith("pathkern.")}
    ours = {k for k in descendants(BaseEstimator) if hasattr(modules.get(k.__module__), k.__name__)}
    bases = {kind for kind in ours if descendants(kind) & ours != {kind}}
    exported = {getattr(pk, name) for name in pk.__all__ if name[0].isupper()} & ours
    abstract = {pk.Kernel, pk.SequenceKernel, pk.VectorKernel}
    return sorted((ours - bases | exported) - abstract, key=repr)


def cases():
    """Unfitted models by name: each class with its defaults, and then the other routes."""
    found = {}
    for kind in every_class():
        parameters = inspect.signature(kind).parameters.values()
        needed = {p.name: REQUIRED[p.name] for p in parameters if p.default is p.empty}
        found[kind.__name__] = kind(**needed)
    found["SubstitutionKernel"].set_params(matrix=np.eye(4) + 0.2, alphabet="ACGT")
    return found | {
        "expression": pk.KernelSVC(2 * pk.PathKernel() * pk.DTWKernel() + pk.GaussianKernel()),
        "grounds": pk.PathKernel(ground=pk.GaussianKernel() + pk.ModifiedChebyshevKernel()),
        "repaired": pk.KernelRegressor(pk.DTWKernel(sigma=9.0, sakoe_chiba_radius=3)),
        "nystrom": pk.KernelClassifier("gak", n_components=7),
        "primal": pk.KernelRegressor("polynomial", n_components=500),
        "compact": pk.KernelClassifier(n_components=300),
        "inverted_features": pk.KernelFeatures(pk.InversionInvariant(pk.PathKernel(sigma=3))),
        "pipeline": make_pipeline(Imputer(), ZNormalizer(), Resampler(9), pk.KernelSVR("path")),
    }


def fitted(model):
    """The model fitted on each kind of data that it takes, which must be at least one."""
    models, refusals = [], []
    for kind in KINDS:
        if kind == "letters" and models:  # single symbols are for the kernels that take no more
            break
        try:
            models.append((kind, clone(model).fit(*collection(kind))))
        except ValueError as refusal:
            refusals.append(refusal)
    assert models, refusals
    return models
