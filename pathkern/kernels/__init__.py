"""The kernels, one file for each family, with their base classes and registry."""

from pathkern.kernels.alignment import DTWKernel, GlobalAlignmentKernel
from pathkern.kernels.base import Kernel
from pathkern.kernels.chebyshev import (
    GeneralizedChebyshevKernel,
    ModifiedChebyshevKernel,
    ProductChebyshevKernel,
    SecondKindChebyshevKernel,
    chebyshev_polynomials,
    vector_chebyshev_polynomials,
)
from pathkern.kernels.inversion import InversionInvariant
from pathkern.kernels.path import PathKernel
from pathkern.kernels.registry import get_kernel, list_kernels, register_kernel
from pathkern.kernels.sequence import SequenceKernel
from pathkern.kernels.step import VectorKernel
from pathkern.kernels.symbols import DeltaKernel, SubstitutionKernel
from pathkern.kernels.vectors import (
    GaussianKernel,
    LaplacianKernel,
    LinearKernel,
    PolynomialKernel,
    WaveletKernel,
)
from pathkern.kernels.window_path import WindowPathKernel

__all__ = [
    "DTWKernel",
    "DeltaKernel",
    "GaussianKernel",
    "GeneralizedChebyshevKernel",
    "GlobalAlignmentKernel",
    "InversionInvariant",
    "Kernel",
    "LaplacianKernel",
    "LinearKernel",
    "ModifiedChebyshevKernel",
    "PathKernel",
    "PolynomialKernel",
    "ProductChebyshevKernel",
    "SecondKindChebyshevKernel",
    "SequenceKernel",
    "SubstitutionKernel",
    "VectorKernel",
    "WaveletKernel",
    "WindowPathKernel",
    "chebyshev_polynomials",
    "get_kernel",
    "list_kernels",
    "register_kernel",
    "vector_chebyshev_polynomials",
]

register_kernel("path", PathKernel)
register_kernel("window_path", WindowPathKernel)
register_kernel("gak", GlobalAlignmentKernel)
register_kernel("dtw", DTWKernel)
register_kernel("product_chebyshev", ProductChebyshevKernel)
register_kernel("generalized_chebyshev", GeneralizedChebyshevKernel)
register_kernel("second_kind_chebyshev", SecondKindChebyshevKernel)
register_kernel("modified_chebyshev", ModifiedChebyshevKernel)
register_kernel("gaussian", GaussianKernel)
register_kernel("laplacian", LaplacianKernel)
register_kernel("wavelet", WaveletKernel)
register_kernel("linear", LinearKernel)
register_kernel("polynomial", PolynomialKernel)
register_kernel("delta", DeltaKernel)
register_kernel("substitution", SubstitutionKernel)
