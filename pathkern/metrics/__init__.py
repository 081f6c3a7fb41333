"""tslearn's alignment functions, with its names, arguments and conventions, on our engine.

Beyond tslearn's arguments, the `cdist_` functions take `dtype="float32"` and `device="cuda"`.
"""

from pathkern.metrics._alignment import (
    cdist_dtw,
    cdist_gak,
    cdist_soft_dtw,
    cdist_soft_dtw_normalized,
    dtw,
    dtw_path,
    gak,
    sigma_gak,
    soft_dtw,
    unnormalized_gak,
)

__all__ = [
    "cdist_dtw",
    "cdist_gak",
    "cdist_soft_dtw",
    "cdist_soft_dtw_normalized",
    "dtw",
    "dtw_path",
    "gak",
    "sigma_gak",
    "soft_dtw",
    "unnormalized_gak",
]
