"""The kernels that the path kernel paper compares, with its settings and with ours."""

from collections.abc import Callable
from typing import Any

import numpy as np

import pathkern as pk
from pathkern.metrics import cdist_dtw

PATH = pk.PathKernel(c_hv=0.3, c_d=0.34, sigma=0.1, normalize=False)
GAK = pk.GlobalAlignmentKernel(sigma=0.1, local="plain", normalize=False)

Gram = Callable[[Any], Any]
PAPER: dict[str, Gram] = {
    "log GAK, paper's settings": GAK.log,
    "DTW, paper's settings": lambda X: np.exp(-cdist_dtw(X)),
    "path, paper's settings": PATH,
}
# Their bandwidths are medians over all the sequences. No label is used.
OURS: dict[str, Gram] = {
    "GAK, our defaults": pk.GlobalAlignmentKernel().fit_transform,
    "DTW, our defaults": pk.DTWKernel().fit_transform,
    "path, our defaults": pk.PathKernel().fit_transform,
}


def underflowing_log_gak(X: Any) -> Any:
    """What taking the logarithm of GAK in plain floating point would give."""
    return np.maximum(GAK.log(X), np.log(5e-324))
