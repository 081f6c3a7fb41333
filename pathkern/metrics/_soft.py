"""Soft-DTW's divergence, its expected alignment, and the gradients that follow from that."""

from typing import Any

import numpy as np

from pathkern._data.parameters import number
from pathkern._data.types import Array
from pathkern._sweep.backward import Pairs, Wanted
from pathkern._sweep.specs import Band
from pathkern._sweep.steps import finite
from pathkern.kernels.alignment import paths
from pathkern.kernels.alignment.bands import EVERYWHERE, band_of, require_paths
from pathkern.kernels.alignment.dtw import DTW
from pathkern.kernels.alignment.gradients import soft_dtw_gradients
from pathkern.metrics._alignment import sigma_gak, soft_dtw
from pathkern.metrics._arguments import packed_pair, require_numpy
from pathkern.metrics._paths import checked_costs


def soft_dtw_normalized(
    s1: Any,
    s2: Any,
    gamma: float = 1.0,
    global_constraint: str | None = None,
    sakoe_chiba_radius: int | None = None,
    itakura_max_slope: float | None = None,
    be: Any = None,
) -> float:
    """The divergence d(s, t) - (d(s, s) + d(t, t)) / 2, where d is `soft_dtw`.

    >>> soft_dtw_normalized([0, 1, 4], [0, 1, 4])
    0.0
    """
    options = gamma, global_constraint, sakoe_chiba_radius, itakura_max_slope, be
    between = soft_dtw(s1, s2, *options)
    return between - (soft_dtw(s1, s1, *options) + soft_dtw(s2, s2, *options)) / 2


def soft_dtw_alignment(
    s1: Any,
    s2: Any,
    gamma: float = 1.0,
    global_constraint: str | None = None,
    sakoe_chiba_radius: int | None = None,
    itakura_max_slope: float | None = None,
    be: Any = None,
) -> tuple[Array, float]:
    """E[i, j], the probability that an alignment pairs step i with step j; and `soft_dtw`.

    An alignment's probability is in proportion to exp(-cost / γ). At γ = 0, E marks `dtw_path`.

    >>> soft_dtw_alignment([0, 1], [0, 1])[0].round(2).tolist()
    [[1.0, 0.21], [0.21, 1.0]]
    """
    require_numpy(be)
    band = band_of(sakoe_chiba_radius, itakura_max_slope, global_constraint)
    gamma, (a, b) = number("gamma", gamma, least=0), packed_pair(s1, s2)
    if gamma == 0:
        paths.require_table(a.longest, b.longest)
        (path, distance), marks = paths.best_path(DTW, a, b, band), np.zeros((a.longest, b.longest))
        marks[tuple(np.transpose(path))] = 1
        return marks, float(finite(np.array(distance * distance)))
    require_paths(band, a, b)
    return _alignment(paths.cost_table(a, b, copies=2), gamma, band)


def _alignment(costs: Array, gamma: float, band: Band) -> tuple[Array, float]:
    found = soft_dtw_gradients(Pairs.tabulated(costs[None], *costs.shape), gamma, band, Wanted())
    assert found.by_x is not None
    return found.by_x, float(found.values[0])


def gamma_soft_dtw(
    dataset: Any, n_samples: int = 100, random_state: Any = None, be: Any = None
) -> float:
    """2σ², for the σ of `sigma_gak`.

    >>> round(gamma_soft_dtw([[0, 1], [1, 0]], random_state=0), 6)
    4.0
    """
    return 2 * sigma_gak(dataset, n_samples, random_state, be) ** 2


class SquaredEuclidean:
    """The costs ‖x_i - y_j‖² between the steps of two sequences, for `SoftDTW`.

    >>> costs = SquaredEuclidean([0, 1], [0, 3])
    >>> costs.compute().tolist()
    [[0.0, 9.0], [1.0, 4.0]]
    >>> costs.jacobian_product([[1, 0], [0, 1]]).ravel().tolist()
    [0.0, -4.0]
    """

    def __init__(self, X: Any, Y: Any, be: Any = None, compute_with_backend: bool = False) -> None:
        require_numpy(be)
        self._pair = packed_pair(X, Y, ("X", "Y"))
        if self._pair[0].alphabet is not None:
            raise ValueError("X and Y hold symbols, but a squared distance needs numbers")
        self.X, self.Y = (side.values for side in self._pair)

    def compute(self) -> Array:
        """The table of costs."""
        return paths.cost_table(*self._pair)

    def jacobian_product(self, E: Any) -> Array:
        """The gradient by X of a function whose gradient by the costs is E."""
        E, centre = checked_costs(E, "E"), self.X[0]
        if E.shape != (len(self.X), len(self.Y)):
            raise ValueError(f"E must have the shape {len(self.X), len(self.Y)}, not {E.shape}")
        return 2 * (E.sum(axis=1)[:, None] * (self.X - centre) - E @ (self.Y - centre))


class SoftDTW:
    """Soft-DTW over a table of costs, or over an object that can `compute` one.

    >>> soft = SoftDTW([[0, 1], [1, 0]], gamma=1)
    >>> round(soft.compute(), 4), soft.grad().round(2).tolist()
    (-0.5514, [[1.0, 0.21], [0.21, 1.0]])
    """

    def __init__(
        self, D: Any, gamma: float = 1.0, be: Any = None, compute_with_backend: bool = False
    ) -> None:
        require_numpy(be)
        self.D = checked_costs(D.compute() if hasattr(D, "compute") else D, "D")
        self.gamma = gamma

    def compute(self) -> float:
        """The value."""
        pairs, gamma = Pairs.tabulated(self.D[None], *self.D.shape), self._gamma
        return float(soft_dtw_gradients(pairs, gamma, EVERYWHERE, Wanted(by_x=False)).values[0])

    def grad(self) -> Array:
        """The value's gradient by the costs, which is the expected alignment."""
        return _alignment(self.D, self._gamma, EVERYWHERE)[0]

    @property
    def _gamma(self) -> float:
        return number("gamma", self.gamma, least=0)
