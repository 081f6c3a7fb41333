"""The steps of two collections, ready for a ground formula of the core or for a function."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices, RangeError
from pathkern._sweep.backend import core
from pathkern._sweep.specs import Ground

BlockFunction = Callable[[Array, Array], Any]

FLOAT64 = np.dtype(np.float64)
FARTHEST = 1e15
"""The largest number that float32 steps hold, so that sums of many squares stay finite."""

_LARGEST_TABLE = 2048  # symbols whose every pair is tabulated ahead, in 32 MB
_DIFFERENCES = ("squared_distance", "gaussian", "laplacian", "wavelet")  # functions of x - y alone
BLAS_DIMS = 48  # coordinates from which a matrix product beats the core's own loop
_INNER_PRODUCTS = (
    "polynomial",
    "generalized_chebyshev",
    "second_kind_chebyshev",
    "modified_chebyshev",
)


class Steps(NamedTuple):
    """x and y hold a row for each step of the two collections."""

    ground: Ground
    x: Array
    y: Array
    function: BlockFunction | None = None
    """If set, it gives the matrix between rows of x and of y, and `ground` looks that up."""
    original: "Steps | None" = None
    """For steps that were centred and rounded to float32, the same in float64."""

    @classmethod
    def of(
        cls, ground: Ground, embed: Callable[[Array], Array], a: Sequences, b: Sequences
    ) -> "Steps":
        return cls(ground, a.values, b.values)._of_each(ground, embed)

    def astype(self, dtype: Any) -> "Steps":
        """Where only differences matter, the steps are centred on y and scaled before rounding.

        y is the fitted collection when there is one, so new sequences do not move the centre.
        """
        if self.x.dtype == dtype or self.function is not None:
            return self
        ground = self.ground
        if ground.formula not in _DIFFERENCES:
            table = None if ground.table is None else narrowed(ground.table, dtype)
            return self._of_each(ground._replace(table=table), lambda z: narrowed(z, dtype))
        middle = centre(self.y[:, : ground.dims])

        def rounded(steps: Array) -> Array:
            with np.errstate(over="ignore"):
                coordinates = steps[:, : ground.dims] - middle
                if ground.scales is not None:
                    coordinates *= ground.scales
            out = np.empty(steps.shape, dtype)
            np.clip(coordinates, -FARTHEST, FARTHEST, out=out[:, : ground.dims])
            out[:, ground.dims :] = steps[:, ground.dims :]
            return out

        # The core's Laplacian always multiplies by scales.
        scales = np.ones(ground.dims, dtype) if ground.formula == "laplacian" else None
        return self._of_each(ground._replace(scales=scales), rounded)._replace(original=self)

    def _of_each(self, ground: Ground, convert: Callable[[Array], Array]) -> "Steps":
        x = convert(self.x)
        return Steps(ground, x, x if self.y is self.x else convert(self.y))

    def rearranged(self, sides: Callable[[Array, Array], tuple[Array, Array]]) -> "Steps":
        """With sides(x, y) in place of x and y."""
        original = self.original and self.original.rearranged(sides)
        return Steps(self.ground, *sides(self.x, self.y), self.function, original)

    def as_cost(self) -> "Steps":
        """k(x, x) + k(y, y) - 2 k(x, y), from the kernel k. Each step gains k(x, x) at its end."""
        if self.ground.table is not None:
            diagonal = np.diag(self.ground.table)
            table = _costs(diagonal[:, None] + diagonal - 2 * self.ground.table, diagonal)
            return self._replace(ground=self.ground._replace(table=table))
        x = np.column_stack([self.x, self.diagonal()])
        y = x if self.y is self.x else np.column_stack([self.y, self._replace(x=self.y).diagonal()])
        kernel = self.function
        if kernel is None:
            return Steps(self.ground._replace(as_cost=True), x, y)

        def cost(u: Array, v: Array) -> Array:
            return _costs(u[:, -1:] + v[:, -1] - 2 * kernel(u[:, :-1], v[:, :-1]), u[:, -1])

        return Steps(self.ground, x, y, cost)

    def diagonal(self) -> Array:
        """Each step of x against itself."""
        if self.function is None:
            return finite(core(self.x.itemsize).ground_diagonal(self.ground, self.x))
        parts = np.array_split(self.x, len(self.x) // 64 + 1)
        return np.concatenate([np.diag(self.function(part, part)) for part in parts])

    def matrix(self, rows: Indices | slice, columns: Indices | slice) -> Array:
        x, y, ground = self.x[rows], self.y[columns], self.ground
        if self.function is not None:
            return self.function(x, y)
        first_half = _by_matrix_product(ground, x[:, : ground.dims], y[:, : ground.dims])
        if first_half is None:
            out = np.empty((len(x), len(y)), x.dtype)
        else:
            x, y = x[:, ground.dims :].copy(), y[:, ground.dims :].copy()
            out, ground = first_half, ground._replace(dims=0)
        core(x.itemsize).ground_matrix(ground, x, y, out, first_half is not None)
        return out


def _by_matrix_product(ground: Ground, x: Array, y: Array) -> Array | None:
    """The inner products or squared distances of many coordinates, where BLAS is accurate."""
    if ground.dims < BLAS_DIMS:
        return None
    if ground.formula in _INNER_PRODUCTS:
        with np.errstate(over="ignore", invalid="ignore"):
            return x @ y.T
    if ground.formula != "gaussian" or ground.scales is not None:
        return None
    x, y = x - x[0], y - x[0]
    p, q = np.einsum("ij,ij->i", x, x), np.einsum("ij,ij->i", y, y)
    # The sum below has an error of about 1e-16 (p + q), which this keeps near 1e-14 in the kernel.
    if not max(p.max(), q.max()) * ground.rate < 16:
        return None
    squares = (x * -2) @ y.T
    squares += p[:, None]
    squares += q
    return np.maximum(squares, 0, out=squares)


def _costs(costs: Array, diagonal: Array) -> Array:
    """Without the negative values that rounding makes."""
    if costs.min() < -1e-9 * np.abs(diagonal).max():
        raise ValueError("cost is a kernel that is not PSD: it makes the cost of a step negative")
    return np.maximum(costs, 0)


def finite(values: Array, advice: str = "Normalise it, or scale the data down") -> Array:
    if not np.isfinite(values).all():
        raise RangeError(f"The kernel's value is too large for floating point. {advice}")
    return values


def finite_in(dtype: Any, values: Array) -> Array:
    """Values that are neither normalised nor logarithms, rounded to `dtype`."""
    with np.errstate(over="ignore"):
        values = values.astype(dtype, copy=False)
    return finite(values, "Scale the data down" + ", or use float64" * (dtype != FLOAT64))


def narrowed(values: Array, dtype: Any) -> Array:
    if values.dtype != dtype and max(values.max(), -values.min()) > FARTHEST:
        raise RangeError("The data spans too wide a range for dtype='float32': use 'float64'")
    return np.ascontiguousarray(values, dtype)


def centre(values: Array) -> Array:
    """A typical step, which outliers do not move: each channel's median over about 32 steps."""
    sample = np.sort(values[:: len(values) // 32 + 1], axis=0)
    return sample[len(sample) // 2]


def magnitude(*collections: Sequences) -> float:
    """A power of two near the largest absolute value: dividing by it is exact."""
    largest = max(max(data.values.max(), -data.values.min()) for data in collections)
    return math.ldexp(1.0, max(math.frexp(largest)[1] - 1, -960))


def default_cost(data: Sequences) -> Ground:
    return Ground("squared_distance" if data.alphabet is None else "mismatch", data.channels)


def distance_steps(
    formula: str, a: Sequences, b: Sequences, sigma: float | Array, dtype: Any = np.float64
) -> Steps:
    """Steps for which `rate` times the squared distance is ‖x - y‖² / 2σ².

    Subtracting before dividing by σ is exact, but slower on many channels. So the steps are
    divided ahead of time when that loses nothing.
    """
    ground = Ground(formula, a.channels, rate=0.5)
    if a.alphabet is not None:
        return Steps(Ground("mismatch", rate=_rate(float(sigma))), a.values, b.values).astype(dtype)
    if dtype == np.float64 and isinstance(sigma, float) and 1e-100 < sigma < 1e100:
        return Steps(ground._replace(rate=_rate(sigma)), a.values, b.values)
    if dtype != np.float64:
        return gap_steps(ground, a, b, sigma).astype(dtype)
    middle = centre(b.values)

    def embed(values: Array) -> Array:
        centred = values - middle
        centred /= sigma
        return centred

    with np.errstate(over="ignore"):
        steps = Steps.of(ground, embed, a, b)
    sides = (steps.x,) if steps.y is steps.x else (steps.x, steps.y)
    # Within 100 σ of the centre, rounding a step changes a difference by about 1e-14 σ.
    if all(z.min() > -100 and z.max() < 100 for z in sides):
        return steps
    return gap_steps(ground, a, b, sigma)


def _rate(sigma: float) -> float:
    """1 / 2σ², kept finite and above zero."""
    return 0.5 / min(max(sigma, 1e-150), 1e150) ** 2


def cost_rate(sigma: float | Array) -> float:
    """1 / 2σ², for a cost that is not the default one."""
    if not isinstance(sigma, float):
        raise ValueError("sigma must be one number when a cost is given")
    return _rate(sigma)


def gap_steps(ground: Ground, a: Sequences, b: Sequences, sigma: float | Array) -> Steps:
    """Steps whose differences the core divides by σ, coordinate by coordinate."""
    if np.min(sigma) < 1e-290:
        raise RangeError("sigma, or the data's spread, is below 1e-290: scale the data up")
    # Under a huge σ, a difference that overflows still matters. Shrinking by 2^64 is exact.
    shrink = np.where(np.full(a.channels, sigma) > 1e280, 2.0**-64, 1.0)
    ground = ground._replace(scales=1 / (sigma * shrink))
    return Steps.of(ground, lambda x: x * shrink if shrink.min() < 1 else x, a, b)


def function_steps(function: BlockFunction, a: Sequences, b: Sequences, role: str) -> Steps:
    """Steps for a user's function of two blocks of steps, or of two arrays of symbols."""

    def checked(x: Array, y: Array) -> Array:
        values = np.asarray(function(a.decode(x.copy()), a.decode(y.copy())))
        if values.shape != (len(x), len(y)) or values.dtype.kind not in "fiub":
            raise ValueError(
                f"{role} was given blocks of {len(x)} and {len(y)} steps, and must return their "
                f"matrix of real numbers, not {values.dtype} of shape {values.shape}"
            )
        if not np.isfinite(values).all() or (role == "cost" and values.min() < 0):
            wrong = "NaN, inf or a negative number" if role == "cost" else "NaN or inf"
            raise ValueError(f"{role} returned {wrong}")
        return np.ascontiguousarray(values, np.float64)

    if a.alphabet is None or len(a.alphabet) > _LARGEST_TABLE:
        return Steps(Ground("table"), a.values, b.values, checked)
    codes = np.arange(len(a.alphabet), dtype=np.float64)[:, None]
    return Steps(Ground("table", table=checked(codes, codes)), a.values, b.values)
