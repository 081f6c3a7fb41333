"""The Chebyshev kernels of Ozer, Chen and Cirpan (2011)."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.inputs import as_vectors
from pathkern._data.parameters import flag, is_auto, number, polynomial_order
from pathkern._data.sequences import Sequences
from pathkern._data.statistics import ordinary_range
from pathkern._data.types import Array
from pathkern._schedule.memory import require_memory
from pathkern._sweep.backend import core
from pathkern._sweep.specs import Ground
from pathkern._sweep.steps import Steps, finite
from pathkern.kernels.bandwidths import median_distance
from pathkern.kernels.base import Learnt
from pathkern.kernels.fitted import FittedKernel
from pathkern.kernels.step import FittedStepKernel, VectorKernel
from pathkern.kernels.training import Training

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


@immutable
class CubeScaling:
    """Eq. 14, with a margin: each feature's training range is mapped onto ±reach."""

    low: Array
    high: Array
    reach: float

    def __call__(self, x: Array) -> Array:
        low, high = self.low / 2, self.high / 2  # halved, so that their difference cannot overflow
        with np.errstate(over="ignore"):
            return (x - (low + high)) / np.where(high > low, high - low, np.inf) * self.reach


@immutable
class _FittedChebyshev(FittedStepKernel):
    order: int
    scaling: CubeScaling | None
    normalize: bool
    formula: ClassVar[str]

    @property
    def has_unit_diagonal(self) -> bool:
        return self.normalize

    def in_cube(self, x: Array) -> Array:
        """The rows scaled and clipped; or as they are, if the formula is defined there."""
        if self.scaling is not None:
            return self.scaling(x).clip(-_LIMIT, _LIMIT)
        for row, column in np.argwhere(np.abs(x) > 1)[:1]:
            raise ValueError(
                f"With scale=False every value must lie in [-1, 1], but row {row} has "
                f"{x[row, column]:g} in column {column}"
            )
        for row in np.flatnonzero(self._is_singular(x))[:1]:
            raise ValueError(
                f"The {self.formula} kernel is singular at row {row}, on the boundary of the cube "
                "[-1, 1]: use scale=True"
            )
        return x

    def steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        return self._steps(a, b, Ground(self.formula, a.channels, self.order, corner=a.channels))

    def _steps(self, a: Sequences, b: Sequences, ground: Ground) -> Steps:
        terms = (len(a.values) + len(b.values)) * self.order * (1 if ground.dims else a.channels)
        require_memory(24 * terms, f"Order {self.order:,} on this data", "Lower the order")
        return Steps.of(ground, lambda x: self._embed(self.in_cube(x)), a, b)

    def _is_singular(self, x: Array) -> Array:
        return np.zeros(len(x), dtype=bool)

    def _diagonal_weight(self, room: Array) -> Array | float:
        """What multiplies the sum of polynomials in k(x, x), where `room` is m - <x, x>."""
        return 1.0

    def _embed(self, x: Array) -> Array:
        """Each row, its polynomials and its square: see `vector_chebyshev` in the core."""
        square = np.einsum("ij,ij->i", x, x)
        second_kind = self.formula == "second_kind_chebyshev"
        terms = core().chebyshev_rows(square, self.order, second_kind, True, self.normalize)
        if self.normalize:
            sums = (terms[:, ::2] ** 2).sum(axis=1) + square * (terms[:, 1::2] ** 2).sum(axis=1)
            terms /= np.sqrt(sums * self._diagonal_weight(x.shape[1] - square))[:, None]
        return np.column_stack([x, terms, square])


_Fitted = TypeVar("_Fitted", bound=_FittedChebyshev)


class _ChebyshevKernel(VectorKernel):
    is_psd = True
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

    data_min_, data_max_ = Learnt("scaling.low"), Learnt("scaling.high")

    def _resolve_as(self, kind: type[_Fitted], training: Training, *more: float) -> _Fitted:
        scaling = None
        if flag("scale", self.scale):
            data = training.data_for(self, "pass scale=False")
            reach = min(_REACH, self._radius / data.channels**0.5)
            scaling = CubeScaling(*ordinary_range(data), reach)
        order, normalize = polynomial_order(self.order), flag("normalize", self.normalize)
        kernel = kind(order, scaling, normalize, *more)
        if scaling is None and training.data is not None:
            kernel.in_cube(training.data.values)  # a row outside is an error now, and not later
        return kernel

    def _evaluate(self, formula: Callable[[Array, Array, int], Array], x: Array, y: Array) -> Array:
        """The formula between rows in the cube, normalised if this kernel is."""
        kernel, x, y = self._blocks(x, y)
        x, y, order = kernel.in_cube(x), kernel.in_cube(y), kernel.order
        values = formula(x[:, None], y[None], order)
        if kernel.normalize:
            values /= np.outer(np.sqrt(formula(x, x, order)), np.sqrt(formula(y, y, order)))
        return values


def _polynomial_sum(x: Array, z: Array, order: int, second_kind: bool = False) -> Array:
    """Σ_j T_j(x)·T_j(z), for vectors along the last axis. An odd T_j(x) is a multiple of x."""

    def factors(v: Array) -> Array:
        squares = (v * v).sum(axis=-1)
        rows = core().chebyshev_rows(squares.ravel(), order, second_kind, True, False)
        return rows.reshape(*squares.shape, -1)

    products = factors(x) * factors(z)
    return products[..., ::2].sum(axis=-1) + (x * z).sum(axis=-1) * products[..., 1::2].sum(axis=-1)


def _room(x: Array, z: Array) -> Array:
    """m - <x, z>, for vectors of m features along the last axis."""
    return x.shape[-1] - (x * z).sum(axis=-1)


class ProductChebyshevKernel(_ChebyshevKernel):
    """Π_k Σ_j T_j(x_k) T_j(z_k) / sqrt(1 - x_k z_k), for j up to `order` (eq. 15).

    With `scale`, fitting learns each feature's range and maps it inside the cube [-1, 1].
    With `normalize`, k(x, x) is 1. Without either, the value is the paper's formula.
    """

    _radius = 2.0

    def evaluate(self, x: Array, y: Array) -> Array:
        def formula(x: Array, z: Array, order: int) -> Array:
            sums = (chebyshev_polynomials(x, order) * chebyshev_polynomials(z, order)).sum(axis=-1)
            return (sums / np.sqrt(1 - x * z)).prod(axis=-1)

        return self._evaluate(formula, x, y)

    def resolve(self, training: Training) -> FittedKernel:
        return self._resolve_as(FittedProductChebyshev, training)


@immutable
class FittedProductChebyshev(_FittedChebyshev):
    formula = "product_chebyshev"

    def steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        return self._steps(a, b, Ground(self.formula, 0, self.order, corner=a.channels))

    def _is_singular(self, x: Array) -> Array:
        return (np.abs(x) == 1).any(axis=1)

    def _embed(self, x: Array) -> Array:
        points = x.ravel()
        terms = core().chebyshev_rows(points, self.order, False, False, False)
        if self.normalize:  # feature by feature, so that the product cannot overflow
            terms /= np.sqrt((terms**2).sum(axis=1) / np.sqrt(1 - points**2))[:, None]
        return np.column_stack([points, terms]).reshape(len(x), -1)


class GeneralizedChebyshevKernel(_ChebyshevKernel):
    """Σ_j T_j(x)·T_j(z) / sqrt(m - <x, z>), with vector polynomials of m features (eq. 17).

    `scale` and `normalize` are as for `ProductChebyshevKernel`.

    >>> paper = GeneralizedChebyshevKernel(order=3, scale=False, normalize=False)
    >>> round(paper.pair([0.5, -0.25], [0.1, 0.8]), 6)
    0.431361
    """

    def evaluate(self, x: Array, y: Array) -> Array:
        def formula(x: Array, z: Array, order: int) -> Array:
            return _polynomial_sum(x, z, order) / np.sqrt(_room(x, z))

        return self._evaluate(formula, x, y)

    def resolve(self, training: Training) -> FittedKernel:
        return self._resolve_as(FittedGeneralizedChebyshev, training)


@immutable
class FittedGeneralizedChebyshev(_FittedChebyshev):
    formula = "generalized_chebyshev"

    def _is_singular(self, x: Array) -> Array:
        return _room(x, x) <= 0

    def _diagonal_weight(self, room: Array) -> Array:
        return 1 / np.sqrt(room)


class SecondKindChebyshevKernel(_ChebyshevKernel):
    """Σ_j U_j(x)·U_j(z) × sqrt(m - <x, z>) (eq. 30). It is not PSD.

    `scale` and `normalize` are as for `ProductChebyshevKernel`.
    """

    is_psd = False
    _radius = 1.0

    def evaluate(self, x: Array, y: Array) -> Array:
        def formula(x: Array, z: Array, order: int) -> Array:
            return _polynomial_sum(x, z, order, second_kind=True) * np.sqrt(_room(x, z))

        return self._evaluate(formula, x, y)

    def resolve(self, training: Training) -> FittedKernel:
        return self._resolve_as(FittedSecondKindChebyshev, training)


@immutable
class FittedSecondKindChebyshev(_FittedChebyshev):
    formula = "second_kind_chebyshev"

    def _is_singular(self, x: Array) -> Array:
        return (_room(x, x) <= 0) & self.normalize

    def _diagonal_weight(self, room: Array) -> Array:
        return np.sqrt(room)


class ModifiedChebyshevKernel(_ChebyshevKernel):
    """Σ_j T_j(x)·T_j(z) × exp(-γ ‖x - z‖²) (eq. 31).

    `gamma="auto"` is 1 / 2d², where d is the median distance between scaled rows.
    `scale` and `normalize` are as for `ProductChebyshevKernel`, except that only the polynomials
    see clipped values: the exponential sees how far outside the training range a row lies.
    """

    gamma_ = Learnt("gamma")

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

    def evaluate(self, x: Array, y: Array) -> Array:
        sums = self._evaluate(_polynomial_sum, x, y)
        kernel, x, y = self._blocks(x, y)
        gaps = kernel.unclipped(x)[:, None] - kernel.unclipped(y)
        return sums * np.exp(-kernel.gamma * np.square(gaps).sum(axis=2))

    def resolve(self, training: Training) -> FittedKernel:
        kernel, gamma = self._resolve_as(FittedModifiedChebyshev, training, 0.0), self.gamma
        if is_auto(gamma):
            data = training.data_for(self, "give gamma a value")
            distance = median_distance(data.with_values(kernel.in_cube(data.values)), False)
            gamma = 0.5 / max(float(distance), 1e-6) ** 2
        return replace(kernel, gamma=number("gamma", gamma, least=0))


@immutable
class FittedModifiedChebyshev(_FittedChebyshev):
    gamma: float
    clips_distances: bool = False
    """How models fitted by version 0.1 measure distances, and must go on doing."""
    formula = "modified_chebyshev"

    def unclipped(self, x: Array) -> Array:
        if self.scaling is None or self.clips_distances:
            return self.in_cube(x)
        return self.scaling(x).clip(-1e100, 1e100)  # whose squares are still finite

    def steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        ground = Ground(self.formula, a.channels, self.order, self.gamma, corner=a.channels)
        steps, m = self._steps(a, b, ground), a.channels
        if self.gamma == 0 or all(np.abs(z[:, :m]).max() < _LIMIT for z in (steps.x, steps.y)):
            return steps
        if self.scaling is None or self.clips_distances:
            return steps
        # The core takes both factors from one inner product, which serves only inside the cube.
        # Here each row carries its unclipped coordinates too, and the factors are made apart.
        sums, distances = ground._replace(rate=0.0), Ground("gaussian", m, rate=self.gamma)

        def product(x: Array, y: Array) -> Array:
            everything = slice(None)
            first = Steps(sums, x[:, m:].copy(), y[:, m:].copy())
            second = Steps(distances, x[:, :m].copy(), y[:, :m].copy())
            return first.matrix(everything, everything) * second.matrix(everything, everything)

        x, y = (np.hstack([self.unclipped(z.values), e]) for z, e in ((a, steps.x), (b, steps.y)))
        return Steps(Ground("table"), x, y, product)
