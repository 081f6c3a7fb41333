"""Kernels by name."""

import inspect
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

from sklearn.base import clone

from pathkern._data.parameters import choice
from pathkern.kernels.base import Kernel

# Each built-in kernel's name, and its class in `pathkern.kernels`. A class is imported when it is
# first asked for, since the families themselves look up their ground kernels here.
_BUILT_IN = {
    "path": "PathKernel",
    "window_path": "WindowPathKernel",
    "shapelet": "ShapeletKernel",
    "competing_filter": "CompetingFilterKernel",
    "quantile": "QuantileKernel",
    "pointwise": "PointwiseKernel",
    "gak": "GlobalAlignmentKernel",
    "dtw": "DTWKernel",
    "product_chebyshev": "ProductChebyshevKernel",
    "generalized_chebyshev": "GeneralizedChebyshevKernel",
    "second_kind_chebyshev": "SecondKindChebyshevKernel",
    "modified_chebyshev": "ModifiedChebyshevKernel",
    "gaussian": "GaussianKernel",
    "laplacian": "LaplacianKernel",
    "wavelet": "WaveletKernel",
    "linear": "LinearKernel",
    "polynomial": "PolynomialKernel",
    "kmer": "KmerKernel",
    "local_alignment": "LocalAlignmentKernel",
    "delta": "DeltaKernel",
    "substitution": "SubstitutionKernel",
}
_KERNELS: dict[str, type[Kernel]] = {}
"""Those that users and other packages have registered."""


def _class_named(name: str) -> type[Kernel] | None:
    if name in _BUILT_IN:
        return getattr(import_module("pathkern.kernels"), _BUILT_IN[name])
    return _KERNELS.get(name)


def register_kernel(name: str, kernel: type[Kernel]) -> None:
    """Make a subclass of `Kernel` known to `get_kernel` and the estimators by a new name."""
    if not (isinstance(kernel, type) and issubclass(kernel, Kernel)):
        raise TypeError(f"kernel must be a subclass of pathkern.Kernel, not {kernel!r}")
    if not isinstance(name, str) or name in ("", "auto"):
        raise ValueError(f"name must be a string other than 'auto', not {name!r}")
    if taken := _class_named(name):
        raise ValueError(f"{name!r} is already registered, as {taken.__name__}")
    _KERNELS[name] = kernel


@cache
def _register_installed() -> None:
    """Other packages' kernels, which is how they reach the command line."""
    for entry in entry_points(group="pathkern.kernels"):
        kernel = entry.load()
        if _KERNELS.get(entry.name) is not kernel:
            register_kernel(entry.name, kernel)


def outside_kernels() -> dict[str, type[Kernel]]:
    """Those that users and other packages have registered, by name."""
    _register_installed()
    return dict(_KERNELS)


def list_kernels() -> list[str]:
    """The registered names, sorted."""
    _register_installed()
    return sorted([*_BUILT_IN, *_KERNELS])


def get_kernel(name: str, **parameters: Any) -> Kernel:
    """A new kernel, by its registered name.

    >>> get_kernel("gak", sigma=2.0)
    GlobalAlignmentKernel(sigma=2.0)
    """
    kernel = _class_named(name) if isinstance(name, str) else None
    kernel = kernel or _KERNELS[choice("kernel", name, list_kernels())]
    accepted = list(inspect.signature(kernel).parameters)
    for parameter in parameters:
        choice(f"a parameter of {name!r}", parameter, accepted)
    return kernel(**parameters)


def as_kernel(kernel: Any) -> Kernel:
    """An unfitted kernel, from a name or an object."""
    return clone(kernel) if isinstance(kernel, Kernel) else get_kernel(kernel)
