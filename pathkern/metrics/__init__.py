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
from pathkern.metrics._bounds import (
    GLOBAL_CONSTRAINT_CODE,
    compute_mask,
    itakura_mask,
    lb_envelope,
    lb_keogh,
    sakoe_chiba_mask,
)
from pathkern.metrics._distances import silhouette_samples, silhouette_score
from pathkern.metrics._elastic import cdist_frechet, cdist_lcss, frechet, lcss
from pathkern.metrics._paths import (
    dtw_accumulated_matrix,
    dtw_limited_warping_length,
    dtw_path_from_metric,
    dtw_path_limited_warping_length,
    frechet_accumulated_matrix,
    frechet_path,
    frechet_path_from_metric,
    lcss_path,
    lcss_path_from_metric,
)
from pathkern.metrics._soft import (
    SoftDTW,
    SquaredEuclidean,
    gamma_soft_dtw,
    soft_dtw_alignment,
    soft_dtw_normalized,
)
from pathkern.metrics._subsequence import (
    dtw_subsequence_path,
    subsequence_cost_matrix,
    subsequence_path,
)

__all__ = [
    "GLOBAL_CONSTRAINT_CODE",
    "SoftDTW",
    "SquaredEuclidean",
    "cdist_dtw",
    "cdist_frechet",
    "cdist_gak",
    "cdist_lcss",
    "cdist_soft_dtw",
    "cdist_soft_dtw_normalized",
    "compute_mask",
    "dtw",
    "dtw_accumulated_matrix",
    "dtw_limited_warping_length",
    "dtw_path",
    "dtw_path_from_metric",
    "dtw_path_limited_warping_length",
    "dtw_subsequence_path",
    "frechet",
    "frechet_accumulated_matrix",
    "frechet_path",
    "frechet_path_from_metric",
    "gak",
    "gamma_soft_dtw",
    "itakura_mask",
    "lb_envelope",
    "lb_keogh",
    "lcss",
    "lcss_path",
    "lcss_path_from_metric",
    "sakoe_chiba_mask",
    "sigma_gak",
    "silhouette_samples",
    "silhouette_score",
    "soft_dtw",
    "soft_dtw_alignment",
    "soft_dtw_normalized",
    "subsequence_cost_matrix",
    "subsequence_path",
    "unnormalized_gak",
]
