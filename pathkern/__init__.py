"""Fast, exact kernels for time series and symbol sequences.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathkern._engine.backend import get_backend as get_backend
    from pathkern.datasets import read_dataset as read_dataset
    from pathkern.estimators import *  # noqa: F403
    from pathkern.kernels import *  # noqa: F403

__version__ = "0.1.0"

_MODULES = ("datasets", "distributed", "estimators", "kernels", "metrics", "plot", "preprocessing")
_NAMES = {
    "_engine.backend": "get_backend",
    "datasets": "read_dataset",
    "kernels": """
        Kernel SequenceKernel VectorKernel get_kernel list_kernels register_kernel
        PathKernel WindowPathKernel GlobalAlignmentKernel DTWKernel InversionInvariant
        ProductChebyshevKernel GeneralizedChebyshevKernel SecondKindChebyshevKernel
        ModifiedChebyshevKernel chebyshev_polynomials vector_chebyshev_polynomials
        GaussianKernel LaplacianKernel WaveletKernel LinearKernel PolynomialKernel
        DeltaKernel SubstitutionKernel""",
    "estimators": """
        KernelClassifier KernelRegressor KernelSVC KernelSVR KernelKMeans KernelFeatures
        NeighborsClassifier""",
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"pathkern.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'pathkern' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"pathkern.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_MODULES, "__version__"])
