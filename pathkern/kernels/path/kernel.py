"""The path kernel of Baisero, Pokorny, Kragic and Ek (2013)."""

from dataclasses import field
from typing import Any

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.parameters import bandwidth, choice, flag, is_auto, number, precision, whole
from pathkern._data.sequences import Sequences, concatenated, in_one_alphabet
from pathkern._data.types import Array
from pathkern._features.maps import FeatureMap, product_job
from pathkern._schedule.tiles import Job, Workers
from pathkern._sweep.jobs import self_values, sweep_job
from pathkern._sweep.steps import finite
from pathkern._sweep.sweeps import Sweeper
from pathkern.kernels.bandwidths import median_distance
from pathkern.kernels.base import Learnt
from pathkern.kernels.fitted import FittedKernel
from pathkern.kernels.grounds import is_psd_ground, resolve_ground, shown_ground
from pathkern.kernels.path import sums as path_sums
from pathkern.kernels.path.features import (
    LONGEST,
    PathFeatures,
    direct_seconds,
    feature_seconds,
    path_basis,
)
from pathkern.kernels.path.long_features import LongPathFeatures, is_worth_thinning
from pathkern.kernels.path.weights import PathWeights
from pathkern.kernels.sequence import SequenceKernel
from pathkern.kernels.step import FittedStepKernel
from pathkern.kernels.training import Training
from pathkern.kernels.vectors.features import GaussianFeatures
from pathkern.kernels.vectors.standard import FittedGaussian


class PathKernel(SequenceKernel):
    """Σ G[i, j] ω[i, j]: a ground kernel between steps, weighted by the paths that reach them.

    Parameters
    ----------
    c_hv, c_d : numbers of at least 0
        The weights of a horizontal or vertical step, and of a diagonal one. With
        2 c_hv + c_d = 1 the whole sequence counts; below 1 its start, and above 1 its end.
    sigma : one number, one for each channel, or "auto"
        The width of the default ground on numbers. "auto" is half the median distance between
        steps, shared among the channels by their spread.
    ground : None, a kernel on steps, or a function of two blocks of steps
        None is the Gaussian for numbers, and Kronecker's delta for symbols.
    inversion_invariant : bool
        Average with the kernel of the reversed sequences.
    normalize : bool
        Divide by sqrt(K(s, s) K(t, t)).
    method : "auto", "direct" or "features"
        Sum over the cells, or multiply explicit features where they exist and fit in memory.
        The two agree to 1e-12 of sqrt(K(s, s) K(t, t)); "auto" takes the cheaper.

    >>> round(PathKernel(c_d=0.34).pair("ANNA", "BANANA"), 6)
    0.731426
    """

    sigma_ = Learnt("sigma")
    _fitted_ground = Learnt("ground")

    def __init__(
        self,
        c_hv: float = 0.3,
        c_d: float = 0.4,
        sigma: Any = "auto",
        ground: Any = None,
        inversion_invariant: bool = True,
        normalize: bool = True,
        method: str = "auto",
        *,
        dtype: Any = "float64",
        device: str = "cpu",
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.c_hv = c_hv
        self.c_d = c_d
        self.sigma = sigma
        self.ground = ground
        self.inversion_invariant = inversion_invariant
        self.normalize = normalize
        self.method = method
        self.dtype = dtype
        self.device = device
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def is_psd(self) -> bool:
        return is_psd_ground(self.ground, "ground")

    @property
    def ground_(self) -> Any:
        return shown_ground(self.ground, "ground", self._fitted_ground, self.input_form_)

    def evaluate(self, s: Array, t: Array) -> float:
        """Σ G[i, j] ω[i, j], over sqrt(K(s, s) K(t, t)) if the kernel is normalised."""
        return float(self.contributions(s, t).sum())

    def weights(self, m: int, n: int) -> Array:
        """ω for sequences of lengths m and n, in its inversion-invariant form if this kernel is.

        >>> PathKernel(inversion_invariant=False).weights(2, 2).round(2).tolist()
        [[1.0, 0.3], [0.3, 0.58]]
        """
        return finite(self._weights.matrix(whole("m", m, 1), whole("n", n, 1)), path_sums.ADVICE)

    def contributions(self, s: Any, t: Any) -> Array:
        """What each pair of steps adds to `pair(s, t)`: G times ω, normalised if the kernel is."""
        a, b = in_one_alphabet(*self._pair_operands(s, t))
        return self._resolved_for(a).contributions(a, b)

    def resolve(self, training: Training) -> FittedKernel:
        return FittedPath(
            self._weights,
            self._resolve_ground(training),
            flag("normalize", self.normalize),
            precision(self.dtype).name,
            choice("method", self.method, ("auto", "direct", "features")),
        )

    @property
    def _weights(self) -> PathWeights:
        return PathWeights(
            number("c_hv", self.c_hv, least=0),
            number("c_d", self.c_d, least=0),
            flag("inversion_invariant", self.inversion_invariant),
        )

    @property
    def _knows_only_training_symbols(self) -> bool:
        return self.ground is None and not self._evaluates

    def _resolve_ground(self, training: Training) -> FittedStepKernel:
        auto = is_auto(self.sigma)
        if self.ground is not None:
            if not auto:
                raise ValueError("Give ground or sigma, not both: sigma is the default ground's")
            return resolve_ground(self.ground, "ground", training)
        sigma = None if auto else bandwidth(self.sigma, training.layout.channels)
        if training.layout.symbols:
            return resolve_ground("delta", "ground", training)
        if sigma is None:
            data = training.data_for(self, "give sigma a value")
            sigma = bandwidth(median_distance(data, per_channel=True) / 2, data.channels)
        return FittedGaussian(sigma)


@immutable
class FittedPath(FittedKernel):
    weights: PathWeights
    ground: FittedStepKernel
    normalize: bool
    precision: str
    method: str = field(default="auto", compare=False)
    """It chooses a route, and has no bearing on the values."""

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self.precision)

    @property
    def sigma(self) -> float | Array | None:
        return getattr(self.ground, "sigma", None)

    def contributions(self, a: Sequences, b: Sequences) -> Array:
        m, n = a.longest, b.longest
        if self.normalize:
            weights = self.weights.rescaled_matrix(m, n)
            weights = path_sums.normalized(weights, self.self_sums(a), self.self_sums(b))
        else:
            weights = finite(self.weights.matrix(m, n), path_sums.ADVICE)
        return finite(self.ground.steps(a, b).matrix(slice(None), slice(None)) * weights)

    def job(self, a: Sequences, b: Sequences, workers: Workers) -> Job:
        sweepers = self._sweepers(a, b)
        if self.method != "direct" and (features := self._features_if_better(sweepers[0], workers)):
            in_float64 = features.size
            if (
                isinstance(features, PathFeatures)
                and isinstance(features.steps, GaussianFeatures)
                and self.weights.growth == 1
            ):
                shortest = min(a.lengths.min(), b.lengths.min())
                features, in_float64 = features.trimmed(features.steps.peaks, shortest)
            if self.dtype == np.float32 and self.normalize:
                in_float64 = 0
            return product_job(features, a, b, workers, self.normalize, in_float64)
        sweepers = [path_sums.with_weight_table(sweeper, self.weights) for sweeper in sweepers]
        if not self.normalize:
            return sweep_job(sweepers, workers, lambda k: finite(k, path_sums.ADVICE))
        return sweep_job(sweepers, workers, normalize=path_sums.normalized, key=self)

    def diagonal(self, data: Sequences, workers: Workers) -> Array:
        sweepers = self._sweepers(data, data)
        if self.normalize and self.ground.in_unit_interval:
            return np.ones(len(data))
        sums = finite(self_values(sweepers, workers), path_sums.ADVICE)
        return path_sums.normalized(sums, sums, sums) if self.normalize else sums

    def features(self, data: Sequences) -> FeatureMap | None:
        if data.longest > LONGEST or (steps := self._step_features(data, True)) is None:
            return None
        features = self._path_features(data, steps, "against_any")
        return NormalizedPathFeatures(features, self) if self.normalize else features

    def self_sums(self, data: Sequences) -> Array:
        """Each sequence's K(s, s) before normalising, by the direct sum."""
        sweepers = self._sweepers(data, data)
        tabled = [path_sums.with_weight_table(sweeper, self.weights) for sweeper in sweepers]
        return self_values(tabled, Workers())

    def _sweepers(self, a: Sequences, b: Sequences) -> list[Sweeper]:
        steps = self.ground.steps(a, b, self.dtype).astype(self.dtype)
        bounded = self.ground.in_unit_interval
        return path_sums.sweepers(self.weights, steps, a, b, self.dtype, bounded, self.normalize)

    def _features_if_better(self, sweeper: Sweeper, workers: Workers) -> FeatureMap | None:
        a, b, device = sweeper.a, sweeper.b, workers.device
        budget = direct_seconds(sweeper, device) if self.method == "auto" else np.inf
        if feature_seconds(self.weights, a, b, 1, device) > budget:
            return None
        data = a if b is a else concatenated(a, b)
        steps = self._step_features(data, meets_new_steps=False)
        if steps is None or feature_seconds(self.weights, a, b, steps.size, device) > budget:
            return None
        if data.longest <= LONGEST:
            return self._path_features(data, steps, "among")
        if self.ground.in_unit_interval and is_worth_thinning(self.weights):
            return LongPathFeatures(self.weights, data.longest, steps)
        return None

    def _step_features(self, data: Sequences, meets_new_steps: bool) -> FeatureMap | None:
        if self.weights.growth > 1 and not self.normalize:
            return None
        return self.ground.step_features(data.steps(), meets_new_steps)

    def _path_features(self, data: Sequences, steps: FeatureMap, accuracy: str) -> PathFeatures:
        accuracy = accuracy if self.ground.in_unit_interval else "all"
        return PathFeatures(path_basis(self.weights, data.longest, data.ragged, accuracy), steps)


@immutable
class NormalizedPathFeatures:
    """Divides by the root of the true K(s, s).

    The features' own length would not do: it falls short for a sequence that is longer than the
    training ones, or has values outside their range.
    """

    features: PathFeatures
    kernel: FittedPath

    @property
    def size(self) -> int:
        return self.features.size

    def __call__(self, data: Sequences) -> Array:
        sums = self.kernel.self_sums(data)[:, None]
        return path_sums.normalized(self.features(data), sums, np.ones(1))
