"""Finite features whose inner products are a ground kernel, on the steps that they were fit to."""

import math
from dataclasses import replace
from functools import reduce
from itertools import combinations_with_replacement

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._features.axes import principal_axes
from pathkern._features.maps import row_products
from pathkern._sweep.backend import core
from pathkern._sweep.specs import Ground
from pathkern._sweep.steps import Steps

MOST_FEATURES = 4096  # of one step
_TERMS = 13  # interpolate a bump to 3e-16 over one spacing
_MOST_LANES = 16


@immutable
class PolynomialPieces:
    """A lattice's features between its points, as polynomials that are right to rounding."""

    origin: float
    spacing: float
    table: Array

    @classmethod
    def of(cls, lattice: "Lattice", cells: Array, spacing: float) -> "PolynomialPieces":
        origin, size = cells[0] * spacing, lattice.axes.shape[1]
        nodes = np.polynomial.chebyshev.chebpts1(_TERMS)
        places = ((cells - cells[0])[:, None] + (nodes + 1) / 2).reshape(-1, 1) * spacing
        values = _bumps(places, lattice.points - origin, lattice.sigma) @ lattice.axes
        table = np.zeros((len(cells), _TERMS, -(-size // _MOST_LANES) * _MOST_LANES))
        table[..., :size] = np.linalg.solve(np.vander(nodes), values.reshape(-1, _TERMS, size))
        return cls(origin, spacing, table)

    def covers(self, values: Array) -> bool:
        end = self.origin + len(self.table) * self.spacing
        return bool(self.origin <= values.min() and values.max() <= end)


@immutable
class Lattice:
    """One channel's Gaussian as a sum over evenly spaced points u of φ_u(x) φ_u(y).

    φ_u(x) = (2/π)^(1/4) sqrt(h/σ) exp(-(x - u)²/σ²). With a spacing h of 3σ/8 and points that
    reach 4σ past the data, the sum is off by 2e-15. Points far from all data are left out.
    """

    points: Array
    sigma: float
    axes: Array
    """From φ to fewer features; it carries φ's constant factor."""
    peaks: Array
    """The largest size of each feature on the fitted range."""
    pieces: PolynomialPieces | None = None
    """A quicker way to the same features, on the fitted range."""

    @classmethod
    def over(cls, values: Array, sigma: float, meets_new_steps: bool) -> "Lattice | None":
        """With `meets_new_steps`, products with values that were not fitted are exact too."""
        if not (1e-100 < sigma < 1e100 and np.abs(values).max() < 2.0**40 * sigma):
            return None
        mantissa, exponent = math.frexp(0.375 * sigma)
        spacing = math.ldexp(math.floor(64 * mantissa), exponent - 6)  # its multiples are exact
        first, last = math.floor(values.min() / spacing), math.floor(values.max() / spacing)
        if last - first < 256:
            margin = (last - first) // 4 if meets_new_steps else 0
            cells = np.arange(first - margin, last + margin + 1)
        else:
            cells = np.unique(np.floor(values / spacing))
        if len(cells) > 512:
            return None
        reach = math.ceil(4 * sigma / spacing)
        points = np.unique(cells[:, None] + np.arange(-reach, reach + 2))[:, None] * spacing
        if len(points) > 1024:
            return None
        height = (2 / math.pi) ** 0.25 * math.sqrt(spacing / sigma)
        # φ over a long run of cells is pinned down by a few probes in each; a lone cell needs many.
        run = len(cells) > 16 and np.ptp(cells) < len(cells)
        probes = (cells[:, None] + np.linspace(0, 1, 6 if run else 24)).reshape(-1, 1) * spacing
        bumps = height * _bumps(probes, points, sigma)
        axes = principal_axes(bumps, 1e-13 if meets_new_steps else 1e-7)
        lattice = cls(points, sigma, height * axes, 1.1 * np.abs(bumps @ axes).max(axis=0))
        if np.ptp(cells) >= len(cells) or len(values) < 8 * _TERMS * len(cells):
            return lattice
        return replace(lattice, pieces=PolynomialPieces.of(lattice, cells, spacing))

    def __call__(self, values: Array) -> Array:
        if (pieces := self.pieces) and pieces.covers(values):
            grid = pieces.origin, pieces.spacing, pieces.table
            return core().evaluate_pieces(values[:, 0], *grid, self.axes.shape[1])
        return _bumps(np.ascontiguousarray(values), self.points, self.sigma) @ self.axes


def _bumps(values: Array, points: Array, sigma: float) -> Array:
    steps = Steps(Ground("gaussian", rate=sigma**-2), values, points)
    return steps.matrix(slice(None), slice(None))


@immutable
class GaussianFeatures:
    """The Gaussian is a product over channels, so its features are products of theirs."""

    lattices: tuple[Lattice, ...]

    @classmethod
    def over(
        cls, data: Sequences, sigma: float | Array, meets_new_steps: bool
    ) -> "GaussianFeatures | None":
        if data.channels > 2:
            return None
        widths = np.broadcast_to(sigma, data.channels)
        lattices = [
            Lattice.over(data.values[:, c], widths[c], meets_new_steps) for c in range(len(widths))
        ]
        features = cls(tuple(lattice for lattice in lattices if lattice))
        return features if all(lattices) and features.size <= MOST_FEATURES else None

    @property
    def size(self) -> int:
        return math.prod(lattice.axes.shape[1] for lattice in self.lattices)

    @property
    def peaks(self) -> Array:
        return reduce(np.kron, (lattice.peaks for lattice in self.lattices))

    def __call__(self, data: Sequences) -> Array:
        channels = (lattice(data.values[:, c : c + 1]) for c, lattice in enumerate(self.lattices))
        return reduce(row_products, channels)


@immutable
class Coordinates:
    """The linear kernel's features."""

    size: int

    def __call__(self, data: Sequences) -> Array:
        return data.values


@immutable
class Monomials:
    """The features of ((<x, y> + 1) / β) ** order, by the multinomial theorem."""

    channels: int
    order: int
    beta: float

    @property
    def size(self) -> int:
        return math.comb(self.channels + self.order, self.order)

    def bases(self, values: Array) -> Array:
        """Rows whose inner products are what the kernel raises to its order."""
        return np.column_stack([values, np.ones(len(values))]) / math.sqrt(self.beta)

    def __call__(self, data: Sequences) -> Array:
        x, features = self.bases(data.values), []
        for term in combinations_with_replacement(range(self.channels + 1), self.order):
            ways = math.factorial(self.order) // math.prod(
                math.factorial(term.count(c)) for c in set(term)
            )
            features.append(math.sqrt(ways) * x[:, term].prod(axis=1))
        return np.column_stack(features)
