"""Kernels that align two sequences: over all alignments (GAK), or along the best one (DTW)."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from pathkern._data import statistics
from pathkern._data.immutable import immutable
from pathkern._data.parameters import bandwidth, choice, flag, is_auto, precision, whole
from pathkern._data.sequences import Sequences, in_one_alphabet
from pathkern._data.series import cleaned
from pathkern._data.types import Array
from pathkern._schedule.devices import CPU
from pathkern._schedule.tiles import Job, Workers, never_cancelled
from pathkern._sweep.jobs import self_values, sweep_job
from pathkern._sweep.specs import Band
from pathkern._sweep.steps import FLOAT64, Steps, centre, cost_rate, distance_steps
from pathkern._sweep.sweeps import Sweeper
from pathkern.kernels import bandwidths
from pathkern.kernels.alignment.bands import band_of
from pathkern.kernels.alignment.dtw import dtw_sweeper
from pathkern.kernels.alignment.gak import exponential, gak_rule, log_normalized, normalized_gak
from pathkern.kernels.base import Learnt
from pathkern.kernels.fitted import FittedKernel, matrix_of
from pathkern.kernels.grounds import (
    is_psd_ground,
    resolve_ground,
    shown_ground,
)
from pathkern.kernels.sequence import SequenceKernel
from pathkern.kernels.step import FittedStepKernel
from pathkern.kernels.training import Training

_UNSET = math.nan  # σ, while the rest of the kernel is being used to choose it
_FIRST = np.zeros(1, np.int64)


class _AlignmentKernel(SequenceKernel):
    """Both rest on a cost between steps, and on g = exp(-cost / 2σ²)."""

    sigma: Any
    cost: Any
    sigma_ = Learnt("sigma")
    _fitted_cost = Learnt("cost")

    @property
    def cost_(self) -> Any:
        return shown_ground(self.cost, "cost", self._fitted_cost, self.input_form_)

    @property
    def _knows_only_training_symbols(self) -> bool:
        return self.cost is None and not self._evaluates

    def _resolve_cost(self, training: Training) -> FittedStepKernel | None:
        return None if self.cost is None else resolve_ground(self.cost, "cost", training)

    def _with_sigma(self, kernel: "_FittedAlignment", training: Training) -> FittedKernel:
        if is_auto(self.sigma):
            sigma = kernel.auto_sigma(
                training.data_for(self, "give sigma a value"), training.workers
            )
        else:
            sigma = bandwidth(self.sigma, training.layout.channels)
        if kernel.cost is not None:
            cost_rate(sigma)  # refuses one σ for each channel
        return replace(kernel, sigma=sigma)


@immutable
class _FittedAlignment(FittedKernel):
    cost: FittedStepKernel | None
    precision: str
    sigma: float | Array

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self.precision)

    def auto_sigma(self, data: Sequences, workers: Workers) -> float | Array:
        raise NotImplementedError

    def steps(self, a: Sequences, b: Sequences) -> tuple[Steps, float, np.dtype[Any]]:
        """The steps, the factor that turns their cost into -log g, and the dtype to sweep in."""
        if self.cost is None:
            steps = distance_steps("squared_distance", a, b, self.sigma, self.dtype)
            return steps, steps.ground.rate, self.dtype
        steps = self.cost.cost_steps(a, b)
        # k(x, x) + k(y, y) - 2 k(x, y) cancels most of its digits, which float32 cannot spare.
        dtype = FLOAT64 if steps.ground.as_cost else self.dtype
        return steps.astype(dtype), cost_rate(self.sigma), dtype


class GlobalAlignmentKernel(_AlignmentKernel):
    """The sum, over all alignments, of the product of a local kernel κ (Cuturi et al., 2007).

    Parameters
    ----------
    sigma : one number, one for each channel, or "auto"
        The width of g = exp(-cost / 2σ²). "auto" is the median distance between steps times the
        root of the median length, shared among the channels by their spread.
    cost : None, a kernel on steps, or a function of two blocks of steps
        None is the squared distance for numbers, and 0 or 1 for symbols. A kernel k gives the
        cost k(x, x) + k(y, y) - 2 k(x, y). A function returns the matrix of costs.
    local : "cuturi" or "plain"
        κ = g / (2 - g), which makes the kernel PSD, or κ = g.
    triangular : None or a whole number T
        Multiplies g by `max(0, 1 - |i - j| / T)`, so that a row has under 2T cells.
    normalize : bool
        Divide by sqrt(K(s, s) K(t, t)).

    >>> round(GlobalAlignmentKernel(sigma=1).pair("abc", "acc"), 4)
    0.5467
    """

    def __init__(
        self,
        sigma: Any = "auto",
        cost: Any = None,
        local: str = "cuturi",
        triangular: int | None = None,
        normalize: bool = True,
        *,
        dtype: Any = "float64",
        device: str = "cpu",
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.sigma = sigma
        self.cost = cost
        self.local = local
        self.triangular = triangular
        self.normalize = normalize
        self.dtype = dtype
        self.device = device
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def is_psd(self) -> bool:
        return self.local == "cuturi" and is_psd_ground(self.cost, "cost")

    def evaluate(self, s: Array, t: Array) -> float:
        """M(s, t) / sqrt(M(s, s) M(t, t)), where M sums the product of κ over all alignments."""
        a, b = in_one_alphabet(*self._pair_operands(s, t))
        kernel = self._resolved_for(a)
        log_value = kernel.log_sum(a, b)
        if kernel.normalize:
            log_value -= (kernel.log_sum(a, a) + kernel.log_sum(b, b)) / 2
        return float(exponential(log_value))

    def resolve(self, training: Training) -> FittedKernel:
        kernel = FittedGak(
            self._resolve_cost(training),
            precision(self.dtype).name,
            _UNSET,
            choice("local", self.local, ("cuturi", "plain")) == "cuturi",
            None if self.triangular is None else whole("triangular", self.triangular, 1),
            flag("normalize", self.normalize),
        )
        return self._with_sigma(kernel, training)

    def log(self, A: Any, B: Any = None) -> Array:
        """The logarithm of the matrix, right even where the values overflow or underflow.

        >>> GlobalAlignmentKernel(sigma=1, normalize=False).log([[0, 0]], [[30, 30]]).round(2)
        array([[-901.39]])
        """
        if self._evaluates:
            return np.log(self(A, B))
        a, b = self.operands(A, B)
        kernel = self._resolved_for(a)
        return matrix_of(kernel.log_job, a, b, self._workers, kernel.dtype)


@immutable
class FittedGak(_FittedAlignment):
    cuturi: bool
    triangular: int | None
    normalize: bool

    def auto_sigma(self, data: Sequences, workers: Workers) -> float | Array:
        if self.cost is None:
            distance = bandwidths.median_distance(data, per_channel=True)
        else:
            sample = statistics.sample_steps(data)
            distance = bandwidths.typical_cost(self.cost.cost_steps(sample, sample))
        return bandwidths.one_or_each(np.sqrt(np.median(data.lengths)), distance)

    def sweeper(self, a: Sequences, b: Sequences) -> Sweeper:
        steps, rate, dtype = self.steps(a, b)
        rule, band = gak_rule(rate, self.cuturi, self.triangular)
        return Sweeper(rule, band, steps, a, b, dtype)

    def log_sum(self, a: Sequences, b: Sequences) -> float:
        """The logarithm of the unnormalised kernel, for collections of one sequence each."""
        return self.sweeper(a, b).pairs(_FIRST, _FIRST, never_cancelled).item()

    def log_job(
        self,
        a: Sequences,
        b: Sequences,
        workers: Workers,
        finish: Callable[[Array], Array] = np.asarray,
    ) -> Job:
        normalize = log_normalized if self.normalize else None
        return sweep_job([self.sweeper(a, b)], workers, finish, normalize, key=self)

    def job(self, a: Sequences, b: Sequences, workers: Workers) -> Job:
        return self.log_job(a, b, workers, lambda logs: exponential(logs, self.dtype))

    def diagonal(self, data: Sequences, workers: Workers) -> Array:
        sweeper = self.sweeper(data, data)
        if self.normalize:
            return np.ones(len(data))
        return exponential(self_values([sweeper], workers), self.dtype)

    def pair(self, a: Sequences, b: Sequences, workers: Workers) -> float:
        usual = self.cost is None and self.normalize and self.cuturi and self.precision == "float64"
        if usual and workers.device is CPU:  # a short pair costs less than scheduling it would
            return normalized_gak(self.sweeper(*in_one_alphabet(a, b)))
        return super().pair(a, b, workers)


class DTWKernel(_AlignmentKernel):
    """exp(-dtw² / 2σ²). It is not PSD; the estimators repair that.

    Parameters
    ----------
    sigma : one number, one for each channel, or "auto"
        "auto" is half the median DTW distance between sequences, shared among the channels by
        their spread.
    cost : as for `GlobalAlignmentKernel`
    sakoe_chiba_radius, itakura_max_slope : None or a number
        At most one of them limits the alignments, and the time with them.

    >>> DTWKernel(sigma=1).pair([0, 3, 0, 0], [0, 0, 3, 0])
    1.0
    """

    def __init__(
        self,
        sigma: Any = "auto",
        cost: Any = None,
        sakoe_chiba_radius: int | None = None,
        itakura_max_slope: float | None = None,
        *,
        dtype: Any = "float64",
        device: str = "cpu",
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.sigma = sigma
        self.cost = cost
        self.sakoe_chiba_radius = sakoe_chiba_radius
        self.itakura_max_slope = itakura_max_slope
        self.dtype = dtype
        self.device = device
        self.n_jobs = n_jobs
        self.progress = progress

    def evaluate(self, s: Array, t: Array) -> float:
        """exp(-dtw² / 2σ²), where dtw² is the least sum of costs along an alignment."""
        a, b = in_one_alphabet(*self._pair_operands(s, t))
        sweeper, rate = self._resolved_for(a).sweeper(a, b)
        least_cost = sweeper.pairs(_FIRST, _FIRST, never_cancelled).item()
        return math.exp(-least_cost * rate)

    def resolve(self, training: Training) -> FittedKernel:
        limits = self.sakoe_chiba_radius, self.itakura_max_slope
        band_of(*limits)  # checks them
        cost = self._resolve_cost(training)
        kernel = FittedDtw(cost, precision(self.dtype).name, _UNSET, *limits)
        return self._with_sigma(kernel, training)


@immutable
class FittedDtw(_FittedAlignment):
    sakoe_chiba_radius: int | None
    itakura_max_slope: float | None

    @property
    def band(self) -> Band:
        return band_of(self.sakoe_chiba_radius, self.itakura_max_slope)

    def auto_sigma(self, data: Sequences, workers: Workers) -> float | Array:
        scales, dtype = np.ones(1), FLOAT64
        wild = statistics.wild_channels(data)
        with_wild_values, data = data, cleaned(data, wild)
        if self.cost is not None:
            steps = self.cost.cost_steps(data, data)
        else:
            if data.alphabet is None:
                scales = statistics.centre_and_spread(with_wild_values, wild)[1]
                values = data.values / scales
                values -= centre(data.values) / scales
                data = data.with_values(values)
            steps = distance_steps("squared_distance", data, data, 1.0)
        sweeper = dtw_sweeper(data, data, steps, self.band, dtype).on(workers.device)
        squares = sweeper.pairs(*statistics.sample_pairs(len(data)), never_cancelled)
        return bandwidths.one_or_each(math.sqrt(statistics.positive_median(squares)) / 2, scales)

    def sweeper(self, a: Sequences, b: Sequences) -> tuple[Sweeper, float]:
        """A sweeper of squared distances, and the factor that turns them into -log K."""
        steps, rate, dtype = self.steps(a, b)
        return dtw_sweeper(a, b, steps, self.band, dtype), rate

    def job(self, a: Sequences, b: Sequences, workers: Workers) -> Job:
        sweeper, rate = self.sweeper(a, b)
        return sweep_job([sweeper], workers, lambda squares: _decay(squares, rate))

    def diagonal(self, data: Sequences, workers: Workers) -> Array:
        sweeper, rate = self.sweeper(data, data)
        if self.cost is None:
            return np.ones(len(data))
        return _decay(self_values([sweeper], workers), rate)


def _decay(squares: Array, rate: float) -> Array:
    with np.errstate(over="ignore"):
        return np.exp(squares * -rate)
