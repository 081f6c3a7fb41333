"""The Chebyshev kernels of Ozer, Chen and Cirpan (2011)."""

from typing import Any

import numpy as np

from pathkern._data.inputs import as_vectors
from pathkern._data.parameters import flag, is_auto, number, polynomial_order
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._schedule.memory import require_memory
from pathkern._sweep.backend import core
from pathkern._sweep.specs import Ground
from pathkern._sweep.steps import Steps, finite
from pathkern.kernels.bandwidths import median_distance
from pathkern.kernels.step import VectorKernel

_REACH = 0.9  # the training range of a feature is mapped onto ±_REACH at most,
_LIMIT = 0.99  # and new values are clipped here, clear of the singularities


def chebyshev_polynomials(x: Any, order: int, second_kind: bool = False) -> Array:
    """T_0(x) .. T_order(x), or U_0 .. U_order, along a new last axis.

    >>> chebyshev_polynomials(0.5, 3).tolist()
    [1.0, 0.5, -0.5, -1.0]
    """
    points = as_vectors(np.reshape(x, (1, -1)), "x").values[0]
    table = core().chebyshev_rows(points, polynomial_order(order), second_kind, False, False)
    return finite(table).reshape(*np.shape(x), -1)


def vector_chebyshev_polynomials(x: Any, order: int, second_kind: bool = False) -> list[Any]:
    """The vector polynomials of one vector: numbers at even orders, and multiples of x at odd.

    >>> vector_chebyshev_polynomials([0.5, 0.0], 2)
    [1.0, array([0.5, 0. ]), -0.5]
    """
    (vector,) = as_vectors([x], "x").values
    square = np.array([vector @ vector])
    (row,) = finite(
        core().chebyshev_rows(square, polynomial_order(order), second_kind, True, False)
    )
    return [value * vector if n % 2 else float(value) for n, value in enumerate(row)]


class _ChebyshevKernel(VectorKernel):
    is_psd = True
    _formula: str
    _radius = np.inf
    """The largest norm of a scaled training row. Some kernels sharpen with every feature unless
    that is bounded; `benchmarks/chebyshev_defaults.py` measures it."""

    def __init__(
        self,
        order: int = 3,
        scale: bool = True,
        normalize: bool = True,
        *,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.order = order
        self.scale = scale
        self.normalize = normalize
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def _is_normalized(self) -> bool:
        return self.normalize

    def _learn(self, data: Sequences) -> None:
        self.data_min_, self.data_max_ = data.values.min(axis=0), data.values.max(axis=0)
        self._in_cube(data.values)

    def _in_cube(self, x: Array) -> Array:
        """Eq. 14, with a margin; or the rows as they are, if the formula is defined there."""
        if flag("scale", self.scale):
            low, high = self._learnt("data_min_", "pass scale=False") / 2, self.data_max_ / 2
            with np.errstate(over="ignore"):
                x = (x - (low + high)) / np.where(high > low, high - low, np.inf)
            return (x * min(_REACH, self._radius / x.shape[1] ** 0.5)).clip(-_LIMIT, _LIMIT)
        for row, column in np.argwhere(np.abs(x) > 1)[:1]:
            raise ValueError(
                f"With scale=False every value must lie in [-1, 1], but row {row} has "
                f"{x[row, column]:g} in column {column}"
            )
        for row in np.flatnonzero(self._is_singular(x))[:1]:
            raise ValueError(
                f"{type(self).__name__} is singular at row {row}, on the boundary of the cube "
                "[-1, 1]: use scale=True"
            )
        return x

    def _is_singular(self, x: Array) -> Array:
        return np.zeros(len(x), dtype=bool)

    def _steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        order, normalize = polynomial_order(self.order), flag("normalize", self.normalize)
        terms = (len(a.values) + len(b.values)) * order * (1 if self._dims(a) else a.channels)
        require_memory(24 * terms, f"Order {order:,} on this data", "Lower the order")
        ground = Ground(self._formula, self._dims(a), order, self._rate(), corner=a.channels)
        return Steps.of(ground, lambda x: self._embed(self._in_cube(x), order, normalize), a, b)

    def _dims(self, data: Sequences) -> int:
        return data.channels

    def _rate(self) -> float:
        return 0.0

    def _own_weight(self, room: Array) -> Array | float:
        """What multiplies the sum of polynomials in k(x, x), where `room` is m - <x, x>."""
        return 1.0

    def _embed(self, x: Array, order: int, normalize: bool) -> Array:
        """Each row, its polynomials and its square: see `vector_chebyshev` in the core."""
        square = np.einsum("ij,ij->i", x, x)
        second_kind = self._formula == "second_kind_chebyshev"
        terms = core().chebyshev_rows(square, order, second_kind, True, normalize)
        if normalize:
            own = (terms[:, ::2] ** 2).sum(axis=1) + square * (terms[:, 1::2] ** 2).sum(axis=1)
            terms /= np.sqrt(own * self._own_weight(x.shape[1] - square))[:, None]
        return np.column_stack([x, terms, square])


class ProductChebyshevKernel(_ChebyshevKernel):
    """Π_k Σ_j T_j(x_k) T_j(z_k) / sqrt(1 - x_k z_k), for j up to `order` (eq. 15).

    With `scale`, fitting learns each feature's range and maps it inside the cube [-1, 1].
    With `normalize`, k(x, x) is 1. Without either, the value is the paper's formula.
    """

    _formula = "product_chebyshev"
    _radius = 2.0

    def _is_singular(self, x: Array) -> Array:
        return (np.abs(x) == 1).any(axis=1)

    def _dims(self, data: Sequences) -> int:
        return 0

    def _embed(self, x: Array, order: int, normalize: bool) -> Array:
        points = x.ravel()
        terms = core().chebyshev_rows(points, order, False, False, False)
        if normalize:  # feature by feature, so that the product cannot overflow
            terms /= np.sqrt((terms**2).sum(axis=1) / np.sqrt(1 - points**2))[:, None]
        return np.column_stack([points, terms]).reshape(len(x), -1)


class GeneralizedChebyshevKernel(_ChebyshevKernel):
    """Σ_j T_j(x)·T_j(z) / sqrt(m - <x, z>), with vector polynomials of m features (eq. 17).

    `scale` and `normalize` are as for `ProductChebyshevKernel`.

    >>> paper = GeneralizedChebyshevKernel(order=3, scale=False, normalize=False)
    >>> round(paper.pair([0.5, -0.25], [0.1, 0.8]), 6)
    0.431361
    """

    _formula = "generalized_chebyshev"

    def _is_singular(self, x: Array) -> Array:
        return np.einsum("ij,ij->i", x, x) >= x.shape[1]

    def _own_weight(self, room: Array) -> Array:
        return 1 / np.sqrt(room)


class SecondKindChebyshevKernel(_ChebyshevKernel):
    """Σ_j U_j(x)·U_j(z) × sqrt(m - <x, z>) (eq. 30). It is not PSD.

    `scale` and `normalize` are as for `ProductChebyshevKernel`.
    """

    is_psd = False
    _formula = "second_kind_chebyshev"
    _radius = 1.0

    def _is_singular(self, x: Array) -> Array:
        return (np.einsum("ij,ij->i", x, x) >= x.shape[1]) & bool(self.normalize)

    def _own_weight(self, room: Array) -> Array:
        return np.sqrt(room)


class ModifiedChebyshevKernel(_ChebyshevKernel):
    """Σ_j T_j(x)·T_j(z) × exp(-γ ‖x - z‖²) (eq. 31).

    `gamma="auto"` is 1 / 2d², where d is the median distance between scaled rows.
    `scale` and `normalize` are as for `ProductChebyshevKernel`.
    """

    _formula = "modified_chebyshev"

    def __init__(
        self,
        order: int = 3,
        scale: bool = True,
        normalize: bool = True,
        gamma: float | str = "auto",
        *,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        super().__init__(order, scale, normalize, n_jobs=n_jobs, progress=progress)
        self.gamma = gamma

    def _learn(self, data: Sequences) -> None:
        super()._learn(data)
        self.gamma_ = self.gamma
        if is_auto(self.gamma):
            distance = median_distance(data.with_values(self._in_cube(data.values)), False)
            self.gamma_ = 0.5 / max(float(distance), 1e-6) ** 2

    def _rate(self) -> float:
        return number("gamma", self._resolved("gamma"), least=0)
