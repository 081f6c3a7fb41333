"""The path kernel as an inner product: K(s, t) = <Lᵀ Φ(s), Lᵀ Φ(t)>, where ω = L Lᵀ."""

import math
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices
from pathkern._features.axes import principal_axes
from pathkern._features.maps import FeatureMap
from pathkern._schedule.devices import CPU, Device
from pathkern._sweep.backend import core
from pathkern._sweep.sweeps import Sweeper
from pathkern.kernels.path.weights import PathWeights

LONGEST = 4096  # L has length² entries: 134 MB at this length
_GPU_LANES, _GPU_PRODUCTS = 1500, 300  # an H100 against one lane of a sweep, and one core of BLAS


@immutable
class PathBasis:
    """The columns of L that matter, for sequences read forward and in reverse."""

    weights: PathWeights
    length: int
    forward_axes: Array
    reverse_axes: Array
    forward: Array
    reverse: Array

    @property
    def rank(self) -> int:
        return self.forward.shape[1]

    def for_length(self, m: int) -> Array:
        """B_m, of shape (m, rank), such that B_m @ B_n.T is the m by n weight matrix.

        Weights that grow by a factor λ at each step come out divided by λ^(m + n - 2).
        """
        return self._for_full_length if m == self.length else self._for_length(m)

    @cached_property
    def _for_full_length(self) -> Array:
        return self._for_length(self.length)

    def _for_length(self, m: int) -> Array:
        forward, reverse = self.forward[:m], self.reverse[:m]
        if m > self.length:
            factor = self.weights.rescaled.factor(m, self.length)
            forward, reverse = factor @ self.forward_axes, factor @ self.reverse_axes
        fading = self.weights.fading(m)
        return forward * fading + (reverse * fading)[::-1]


def path_basis(weights: PathWeights, length: int, ragged: bool, accuracy: str) -> PathBasis:
    """A basis for sequences of this length or, if `ragged`, of any length up to it.

    `accuracy` says which products must stay exact when columns of L are dropped. Under a ground
    kernel in [0, 1]: those "among" such sequences, or also those "against_any" other sequence.
    Under any other ground, "all" of L is kept.
    """
    return _path_basis(weights.c_hv, weights.c_d, weights.invariant, length, ragged, accuracy)


@lru_cache(maxsize=4)
def _path_basis(
    c_hv: float, c_d: float, invariant: bool, length: int, ragged: bool, accuracy: str
) -> PathBasis:
    weights = PathWeights(c_hv, c_d, invariant)
    factor = weights.rescaled.factor(length, length)
    rows = factor if ragged else factor * weights.fading(length)
    together = weights.invariant and not ragged  # then both directions share most of their span
    if together:
        rows = np.hstack([rows, rows[::-1]]) / math.sqrt(2)
    # What is dropped changes a value by at most tolerance² × length, and K(s, s) >= trace ω.
    scale = math.sqrt(np.einsum("ij,ij", rows, rows) / length)
    if accuracy == "all":
        axes = np.linalg.qr(rows.T)[0] if together else np.eye(length)
    else:
        axes = principal_axes(rows, scale * (4e-7 if accuracy == "among" else 1e-12))
    if together:
        forward, reverse = np.split(axes / math.sqrt(2), 2)
    elif weights.invariant:
        forward, reverse = np.split(np.kron(np.eye(2), axes) / math.sqrt(2), 2)
    else:
        forward, reverse = axes, np.zeros_like(axes)
    return PathBasis(weights, length, forward, reverse, factor @ forward, factor @ reverse)


@immutable
class PathFeatures:
    basis: PathBasis
    steps: FeatureMap
    columns: Indices | None = None
    """Which products of a basis column and a step feature to keep, if not all."""

    @property
    def size(self) -> int:
        return self.basis.rank * self.steps.size if self.columns is None else len(self.columns)

    def __call__(self, data: Sequences) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            groups = data.with_values(self.steps(data.steps())).by_length()
            if not data.ragged:
                return self._of_one_length(next(groups)[1])
            features = np.empty((len(data), self.size))
            for which, steps in groups:
                features[which] = self._of_one_length(steps)
        return features

    def _of_one_length(self, steps: Array) -> Array:
        rows = (self.basis.for_length(steps.shape[1]).T @ steps).reshape(len(steps), -1)
        return rows if self.columns is None else rows.take(self.columns, axis=1)

    def trimmed(self, peaks: Array, shortest: int) -> tuple["PathFeatures", int]:
        """Without the features that cannot matter, and with the count of those that need float64.

        Both factors decay, so most products are tiny. `peaks` bounds each step feature, the
        1-norm of a basis column bounds its sum over time, and K(s, s) >= trace ω.
        """
        longest = self.basis.for_length(self.basis.length)
        trace = np.square(self.basis.for_length(shortest)).sum()
        shares = np.square(np.outer(np.abs(longest).sum(axis=0), peaks)).ravel() / trace
        order = np.argsort(shares)
        # Together, the dropped features hold under 2e-13 of K(s, s), and the small ones under 1e-6,
        # so that float32's rounding of them is as negligible.
        dropped, small = np.searchsorted(shares[order].cumsum(), [2e-13, 1e-6])
        columns = np.concatenate([np.sort(order[small:]), np.sort(order[dropped:small])])
        return replace(self, columns=columns), len(order) - small


def direct_seconds(sweeper: Sweeper, device: Device) -> float:
    """A rough time for the direct sum. Only its ratio to `feature_seconds` matters."""
    a, b, steps = sweeper.a, sweeper.b, sweeper.steps
    cells = len(a.values) * len(b.values) / (2 if b is a else 1)
    cells *= sweeper.band.cells_in_a_row(b.longest, b.longest) / b.longest
    cheap = steps.ground.formula in ("delta", "polynomial")
    lane_seconds = (2e-9 if cheap else 4e-9) + 0.4e-9 * steps.x.shape[1]
    lanes = core(sweeper.dtype.itemsize).lanes if device is CPU else _GPU_LANES
    return cells * lane_seconds / lanes


def feature_seconds(
    weights: PathWeights, a: Sequences, b: Sequences, step_size: int, device: Device
) -> float:
    """A rough time for the route through features. The constants were fitted to timings."""
    length, ragged = max(a.longest, b.longest), a.ragged or b.ragged or a.longest != b.longest
    rank = min(length, 5.5 * math.sqrt(length) * math.sqrt(0.3 / max(weights.c_hv, 1e-9)))
    multiply_add = 2e-11
    if length > LONGEST:  # see long_features
        ways = 1 + weights.invariant
        rank, set_up, per_step = ways * (500 + 1.3 * rank), 2e-6 * length, ways * 300.0
    else:
        per_step = rank = rank * ((2 if ragged else 1.35) if weights.invariant else 1)
        set_up = 1e-3 + 25 * length**2 * rank * multiply_add
    size, count = rank * step_size, len(a) + len(b) * (b is not a)
    transform = length * step_size * (2e-9 + (per_step + step_size) * multiply_add) + 3e-9 * size
    repeats = max(1, count * size * 8 / device.feature_budget)  # when features do not all fit
    pairs = len(a) * len(b) / (2 if b is a else 1)
    products = pairs * size * multiply_add / (1 if device is CPU else _GPU_PRODUCTS)
    return set_up + count * transform * repeats / device.least_threads + products
