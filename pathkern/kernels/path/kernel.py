"""The path kernel of Baisero, Pokorny, Kragic and Ek (2013)."""

from typing import Any

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.parameters import choice, flag, is_auto, number, whole
from pathkern._data.sequences import Sequences, concatenated, in_one_alphabet
from pathkern._data.types import Array
from pathkern._features.maps import FeatureMap, product_job
from pathkern._schedule.tiles import Job, Workers
from pathkern._sweep.jobs import own_values, sweep_job
from pathkern._sweep.steps import finite
from pathkern._sweep.sweeps import Sweeper
from pathkern.kernels.bandwidths import median_distance
from pathkern.kernels.grounds import as_ground, fitted_ground
from pathkern.kernels.path import sums as path_sums
from pathkern.kernels.path.features import (
    LONGEST,
    PathFeatures,
    direct_seconds,
    feature_seconds,
    path_basis,
)
from pathkern.kernels.path.weights import PathWeights
from pathkern.kernels.sequence import SequenceKernel
from pathkern.kernels.step import StepKernel
from pathkern.kernels.symbols.single import DeltaKernel
from pathkern.kernels.vectors.features import GaussianFeatures
from pathkern.kernels.vectors.standard import GaussianKernel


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
        return self.ground is None or as_ground(self.ground, "ground").is_psd

    def weights(self, m: int, n: int) -> Array:
        """ω for sequences of lengths m and n, in its inversion-invariant form if this kernel is.

        >>> PathKernel(inversion_invariant=False).weights(2, 2).round(2).tolist()
        [[1.0, 0.3], [0.3, 0.58]]
        """
        return finite(self._weights.matrix(whole("m", m, 1), whole("n", n, 1)), path_sums.ADVICE)

    def contributions(self, s: Any, t: Any) -> Array:
        """What each pair of steps adds to `pair(s, t)`: G times ω, normalised if the kernel is."""
        a, b = in_one_alphabet(*self._pair_operands(s, t))
        if self.normalize:
            weights = self._weights.tamed_matrix(a.longest, b.longest)
            weights = path_sums.normalized(weights, self._own_values(a), self._own_values(b))
        else:
            weights = self.weights(a.longest, b.longest)
        return finite(self._ground(a)._steps(a, b).matrix(slice(None), slice(None)) * weights)

    @property
    def _weights(self) -> PathWeights:
        return PathWeights(
            number("c_hv", self.c_hv, least=0),
            number("c_d", self.c_d, least=0),
            flag("inversion_invariant", self.inversion_invariant),
        )

    def _learn(self, data: Sequences) -> None:
        self.ground_ = None if self.ground is None else fitted_ground(self.ground, "ground", data)
        if self.ground is None:
            auto = is_auto(self.sigma)
            self.sigma_ = median_distance(data, per_channel=True) / 2 if auto else self.sigma

    def _ground(self, data: Sequences) -> StepKernel:
        if self.ground is not None:
            if not is_auto(self.sigma):
                raise ValueError("Give ground or sigma, not both: sigma is the default ground's")
            return as_ground(getattr(self, "ground_", None) or self.ground, "ground", data)
        if data.alphabet is None:
            return GaussianKernel(self._resolved("sigma"))
        if not is_auto(self.sigma):
            number("sigma", self.sigma)
        return DeltaKernel()

    def _sweepers(self, a: Sequences, b: Sequences) -> list[Sweeper]:
        choice("method", self.method, ("auto", "direct", "features"))
        ground, dtype = self._ground(a), self._dtype
        steps = ground._steps(a, b, dtype).astype(dtype)
        tame = flag("normalize", self.normalize)
        return path_sums.sweepers(self._weights, steps, a, b, dtype, ground._in_unit_interval, tame)

    def _own_values(self, data: Sequences) -> Array:
        sweepers = self._sweepers(data, data)
        return own_values(
            [path_sums.with_weight_table(s, self._weights) for s in sweepers], Workers()
        )

    def _job(self, a: Sequences, b: Sequences) -> Job:
        sweepers = self._sweepers(a, b)
        if self.method != "direct" and (features := self._features_if_better(sweepers[0])):
            heavy = features.size
            if isinstance(features.steps, GaussianFeatures) and self._weights.growth == 1:
                shortest = min(a.lengths.min(), b.lengths.min())
                features, heavy = features.trimmed(features.steps.peaks, shortest)
            heavy *= not (self._dtype == np.float32 and self.normalize)
            return product_job(features, a, b, self._workers, self.normalize, heavy)
        sweepers = [path_sums.with_weight_table(sweeper, self._weights) for sweeper in sweepers]
        if not self.normalize:
            return sweep_job(sweepers, self._workers, lambda k: finite(k, path_sums.ADVICE))
        key = None
        if self.ground is None:
            sigma = np.asarray(self._resolved("sigma") if a.alphabet is None else 0, dtype=float)
            key = ("path", self._weights, sigma.tobytes(), self._dtype.name)
        return sweep_job(sweepers, self._workers, normalize=path_sums.normalized, key=key)

    def _diagonal(self, data: Sequences) -> Array:
        sweepers = self._sweepers(data, data)
        if self.normalize and self._ground(data)._in_unit_interval:
            return np.ones(len(data))
        own = finite(own_values(sweepers, self._workers), path_sums.ADVICE)
        return path_sums.normalized(own, own, own) if self.normalize else own

    def _features_if_better(self, sweeper: Sweeper) -> PathFeatures | None:
        a, b, device = sweeper.a, sweeper.b, self._workers.device
        budget = direct_seconds(sweeper, device) if self.method == "auto" else np.inf
        if feature_seconds(self._weights, a, b, 1, device) > budget:
            return None
        data = a if b is a else concatenated(a, b)
        steps = self._step_features(data, lasting=False)
        if steps is None or feature_seconds(self._weights, a, b, steps.size, device) > budget:
            return None
        return self._path_features(data, steps, "among")

    def _step_features(self, data: Sequences, lasting: bool) -> FeatureMap | None:
        if data.longest > LONGEST or (self._weights.growth > 1 and not self.normalize):
            return None
        return self._ground(data)._step_features(data.steps(), lasting)

    def _path_features(self, data: Sequences, steps: FeatureMap, accuracy: str) -> PathFeatures:
        accuracy = accuracy if self._ground(data)._in_unit_interval else "all"
        return PathFeatures(path_basis(self._weights, data.longest, data.ragged, accuracy), steps)

    def _feature_map(self, data: Sequences) -> FeatureMap | None:
        if (steps := self._step_features(data, lasting=True)) is None:
            return None
        features = self._path_features(data, steps, "lasting")
        kernel = self._without_data()
        kernel.device = "cpu"  # like the features themselves
        return _Normalized(features, kernel) if self.normalize else features


@immutable
class _Normalized:
    """Divides by the true K(s, s), which new sequences' own features may fall short of."""

    features: PathFeatures
    kernel: PathKernel

    @property
    def size(self) -> int:
        return self.features.size

    def __call__(self, data: Sequences) -> Array:
        own = self.kernel._own_values(data)[:, None]
        return path_sums.normalized(self.features(data), own, np.ones(1))
