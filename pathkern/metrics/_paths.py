"""Best paths under the Fréchet distance, LCSS, any metric and a limit on their length."""

from typing import Any

import numpy as np

from pathkern._data.parameters import number, whole
from pathkern._data.types import Array
from pathkern._sweep.backend import core
from pathkern._sweep.backward import Pairs, trace
from pathkern._sweep.specs import Rule
from pathkern.kernels.alignment import paths, shortcuts
from pathkern.kernels.alignment.bands import band_of
from pathkern.kernels.alignment.dtw import DTW, FRECHET
from pathkern.kernels.alignment.lcss import lcss_sweeper
from pathkern.kernels.alignment.paths import Path
from pathkern.metrics._arguments import packed_pair, require_numpy, traced_pair


def frechet_path(
    s1: Any,
    s2: Any,
    global_constraint: str | None = None,
    sakoe_chiba_radius: int | None = None,
    itakura_max_slope: float | None = None,
    be: Any = None,
) -> tuple[Path, float]:
    """An alignment whose largest ‖x - y‖ is least, and that distance.

    >>> frechet_path([1, 2, 3], [1, 2, 2, 4])
    ([(0, 0), (1, 1), (1, 2), (2, 3)], 1.0)
    """
    require_numpy(be)
    band = band_of(sakoe_chiba_radius, itakura_max_slope, global_constraint)
    return traced_pair(FRECHET, s1, s2, band)


def lcss_path(
    s1: Any,
    s2: Any,
    eps: float = 1,
    global_constraint: str | None = None,
    sakoe_chiba_radius: int | None = None,
    itakura_max_slope: float | None = None,
    be: Any = None,
) -> tuple[Path, float]:
    """The pairs of steps in a longest common subsequence, and `lcss`.

    >>> lcss_path([1, 2, 3, 9], [1, 7, 2, 3], eps=0.5)
    ([(0, 0), (1, 2), (2, 3)], 0.75)
    """
    require_numpy(be)
    band = band_of(sakoe_chiba_radius, itakura_max_slope, global_constraint)
    if small := shortcuts.lcss_path(s1, s2, eps, band):
        return small
    a, b = packed_pair(s1, s2)
    sweeper = lcss_sweeper(a, b, eps, band)
    found = trace(sweeper.rule, band, Pairs(*sweeper.steps[:3], Pairs.of(a, b).spans))
    return found.listed(), float(found.values[0])


def dtw_path_from_metric(
    s1: Any,
    s2: Any = None,
    metric: Any = "euclidean",
    global_constraint: str | None = None,
    sakoe_chiba_radius: int | None = None,
    itakura_max_slope: float | None = None,
    be: Any = None,
    **kwds: Any,
) -> tuple[Path, float]:
    """The alignment with the least Σ metric(x, y), and that sum, of which no root is taken.

    `metric` and `kwds` are those of scikit-learn's `pairwise_distances`. With "precomputed", `s1`
    is the table of costs, in which inf forbids a cell.

    >>> dtw_path_from_metric([1, 2, 3], [1, 2, 2, 5], metric="cityblock")
    ([(0, 0), (1, 1), (1, 2), (2, 3)], 2.0)
    """
    require_numpy(be)
    band = band_of(sakoe_chiba_radius, itakura_max_slope, global_constraint)
    return paths.best_path_through(DTW, _costs(s1, s2, metric, kwds), band)


def frechet_path_from_metric(
    s1: Any,
    s2: Any = None,
    metric: Any = "precomputed",
    global_constraint: str | None = None,
    sakoe_chiba_radius: int | None = None,
    itakura_max_slope: float | None = None,
    be: Any = None,
    **kwds: Any,
) -> tuple[Path, float]:
    """An alignment with the least max metric(x, y), and that. See `dtw_path_from_metric`.

    >>> frechet_path_from_metric([[1, 5], [4, 2]])
    ([(0, 0), (1, 1)], 2.0)
    """
    require_numpy(be)
    band = band_of(sakoe_chiba_radius, itakura_max_slope, global_constraint)
    return paths.best_path_through(FRECHET, _costs(s1, s2, metric, kwds), band)


def lcss_path_from_metric(
    s1: Any,
    s2: Any = None,
    eps: float = 1,
    metric: Any = "euclidean",
    global_constraint: str | None = None,
    sakoe_chiba_radius: int | None = None,
    itakura_max_slope: float | None = None,
    be: Any = None,
    **kwds: Any,
) -> tuple[Path, float]:
    """`lcss_path`, where steps match if metric(x, y) <= eps. See `dtw_path_from_metric`.

    >>> lcss_path_from_metric([[0, 5], [4, 2]], metric="precomputed")
    ([(0, 0)], 0.5)
    """
    require_numpy(be)
    band = band_of(sakoe_chiba_radius, itakura_max_slope, global_constraint)
    rule = Rule("lcss", threshold=number("eps", eps, least=0))
    return paths.best_path_through(rule, _costs(s1, s2, metric, kwds), band)


def dtw_path_limited_warping_length(
    s1: Any, s2: Any, max_length: int, be: Any = None
) -> tuple[Path, float]:
    """`dtw_path` among the alignments of at most `max_length` pairs of steps.

    >>> dtw_path_limited_warping_length([0, 3, 0, 0], [0, 0, 3, 0], max_length=4)[0]
    [(0, 0), (1, 1), (2, 2), (3, 3)]
    """
    require_numpy(be)
    a, b = packed_pair(s1, s2)
    return paths.limited_path(a, b, whole("max_length", max_length, max(a.longest, b.longest)))


def dtw_limited_warping_length(s1: Any, s2: Any, max_length: int, be: Any = None) -> float:
    """`dtw` among the alignments of at most `max_length` pairs of steps.

    >>> dtw_limited_warping_length([0, 3, 0, 0], [0, 0, 3, 0], max_length=5)
    0.0
    """
    return dtw_path_limited_warping_length(s1, s2, max_length, be)[1]


def dtw_accumulated_matrix(s1: Any, s2: Any, mask: Any, be: Any = None) -> Array:
    """D[i, j] = ‖x_i - y_j‖² + min(D[i-1, j], D[i, j-1], D[i-1, j-1]); inf where not `mask`.

    >>> dtw_accumulated_matrix([1, 2], [1, 4], np.ones((2, 2), bool)).tolist()
    [[0.0, 9.0], [1.0, 4.0]]
    """
    return _accumulated(DTW, s1, s2, mask, be)


def frechet_accumulated_matrix(s1: Any, s2: Any, mask: Any, be: Any = None) -> Array:
    """F[i, j] = max(‖x_i - y_j‖², min(F[i-1, j], F[i, j-1], F[i-1, j-1])); inf where not `mask`.

    >>> frechet_accumulated_matrix([1, 2], [0, 4], np.ones((2, 2), bool)).tolist()
    [[1.0, 9.0], [4.0, 4.0]]
    """
    return _accumulated(FRECHET, s1, s2, mask, be)


def _accumulated(rule: Rule, s1: Any, s2: Any, mask: Any, be: Any) -> Array:
    require_numpy(be)
    table, mask = paths.cost_table(*packed_pair(s1, s2)), np.asarray(mask)
    if mask.shape != table.shape or mask.dtype != bool:
        raise ValueError(
            f"mask must hold True or False in the shape {table.shape}, as compute_mask gives it, "
            f"not {mask.dtype} in the shape {mask.shape}"
        )
    core().accumulate_table(rule, table, np.ascontiguousarray(mask).view(np.uint8))
    return table


def checked_costs(costs: Any, name: str) -> Array:
    """A user's table, in which inf forbids a cell."""
    table = np.asarray(costs)
    if table.ndim != 2 or table.size == 0 or table.dtype.kind not in "fiub":
        raise ValueError(
            f"{name} must be a table of real costs, not {table.dtype} of shape {table.shape}"
        )
    if not table.min() > -np.inf:
        i, j = np.argwhere(~(table > -np.inf))[0]
        raise ValueError(f"{name} has {table[i, j]} in row {i}, column {j}")
    return np.ascontiguousarray(table, np.float64)


def _costs(s1: Any, s2: Any, metric: Any, options: dict[str, Any]) -> Array:
    precomputed = isinstance(metric, str) and metric == "precomputed"
    if precomputed != (s2 is None):
        raise ValueError("Give s2 and a metric, or else a table as s1 with metric='precomputed'")
    if precomputed:
        return checked_costs(s1, "s1")
    a, b = packed_pair(s1, s2)
    if a.alphabet is not None:
        raise ValueError("A metric compares numbers. For symbols, give metric='precomputed'")
    if metric in ("euclidean", "l2", "sqeuclidean") and not options:
        # scikit-learn's route loses digits to an offset.
        return (paths.cost_table if metric == "sqeuclidean" else paths.distance_table)(a, b)
    from sklearn.metrics import pairwise_distances

    paths.require_table(a.longest, b.longest)
    costs = pairwise_distances(a.values, b.values, metric=metric, **options)
    return checked_costs(costs, "The metric's table")
