"""Kernels that align two sequences: over all alignments (GAK), or along the best one (DTW)."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pathkern._data import statistics
from pathkern._data.parameters import bandwidth, choice, flag, is_auto, whole
from pathkern._data.sequences import Sequences, in_one_alphabet
from pathkern._data.types import Array
from pathkern._schedule.devices import CPU
from pathkern._schedule.tiles import Job, never_cancelled
from pathkern._sweep.jobs import own_values, sweep_job
from pathkern._sweep.specs import Band
from pathkern._sweep.steps import Steps, centre, cost_rate, distance_steps
from pathkern._sweep.sweeps import Sweeper
from pathkern.kernels import bandwidths
from pathkern.kernels.alignment import recurrences as alignment
from pathkern.kernels.grounds import as_ground, fitted_ground
from pathkern.kernels.sequence import SequenceKernel


class _AlignmentKernel(SequenceKernel):
    """Both rest on a cost between steps, and on g = exp(-cost / 2σ²)."""

    sigma: Any
    cost: Any

    def _learn(self, data: Sequences) -> None:
        self.cost_ = None if self.cost is None else fitted_ground(self.cost, "cost", data)
        auto = is_auto(self.sigma)
        self.sigma_ = self._auto_sigma(data) if auto else bandwidth(self.sigma, data.channels)

    def _auto_sigma(self, data: Sequences) -> float | Array:
        raise NotImplementedError

    def _cost_steps(self, a: Sequences, b: Sequences, dtype: Any) -> Steps:
        cost = as_ground(getattr(self, "cost_", None) or self.cost, "cost", a)
        return cost._cost_steps(a, b, dtype).astype(dtype)

    def _steps(self, a: Sequences, b: Sequences) -> tuple[Steps, float]:
        """The steps, and the factor that turns their cost into -log g."""
        sigma = bandwidth(self._resolved("sigma"), a.channels)
        if self.cost is not None:
            return self._cost_steps(a, b, self._dtype), cost_rate(sigma)
        steps = distance_steps("squared_distance", a, b, sigma, self._dtype)
        return steps, steps.ground.rate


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
        Multiplies g by max(0, 1 - |i - j| / T), so that a row has under 2T cells.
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
        return self.local == "cuturi" and (self.cost is None or as_ground(self.cost, "cost").is_psd)

    def _pair_value(self, a: Sequences, b: Sequences) -> float:
        plain = self.cost is None and self.normalize is True and self._dtype == alignment.FLOAT64
        if plain and self.local == "cuturi" and self._workers.device is CPU:
            return alignment.normalized_gak(self._sweeper(*in_one_alphabet(a, b)))
        return super()._pair_value(a, b)

    def log(self, A: Any, B: Any = None) -> Array:
        """The logarithm of the matrix, right even where the values overflow or underflow.

        >>> GlobalAlignmentKernel(sigma=1, normalize=False).log([[0, 0]], [[30, 30]]).round(2)
        array([[-901.39]])
        """
        return self._matrix(*self._operands(A, B), lambda a, b: self._log_job(a, b, np.asarray))

    def _auto_sigma(self, data: Sequences) -> float | Array:
        if self.cost is None:
            distance = bandwidths.median_distance(data, per_channel=True)
        else:
            sample = statistics.sample_steps(data)
            distance = bandwidths.typical_cost(self._cost_steps(sample, sample, np.float64))
        return bandwidths.one_or_each(np.sqrt(np.median(data.lengths)), distance)

    def _sweeper(self, a: Sequences, b: Sequences) -> Sweeper:
        cuturi = choice("local", self.local, ("cuturi", "plain")) == "cuturi"
        order = None if self.triangular is None else whole("triangular", self.triangular, 1)
        steps, rate = self._steps(a, b)
        return Sweeper(*alignment.gak_rule(rate, cuturi, order), steps, a, b, self._dtype)

    def _log_job(self, a: Sequences, b: Sequences, finish: Callable[[Array], Array]) -> Job:
        sweeper = self._sweeper(a, b)
        normalize = alignment.log_normalized if flag("normalize", self.normalize) else None
        sigma = np.asarray(self._resolved("sigma"), dtype=float).tobytes()
        key = ("gak", sigma, self.local, self.triangular, self._dtype.name)
        return sweep_job([sweeper], self._workers, finish, normalize, None if self.cost else key)

    def _job(self, a: Sequences, b: Sequences) -> Job:
        dtype = self._dtype
        return self._log_job(a, b, lambda logs: alignment.exponential(logs, dtype))

    def _diagonal(self, data: Sequences) -> Array:
        sweeper = self._sweeper(data, data)
        if flag("normalize", self.normalize):
            return np.ones(len(data))
        return alignment.exponential(own_values([sweeper], self._workers), self._dtype)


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

    @property
    def _band(self) -> Band:
        return alignment.band_of(self.sakoe_chiba_radius, self.itakura_max_slope)

    def _auto_sigma(self, data: Sequences) -> float | Array:
        scales, dtype = np.ones(1), alignment.FLOAT64
        if self.cost is not None:
            steps = self._cost_steps(data, data, dtype)
        else:
            if data.alphabet is None:
                scales = statistics.spreads(data.values)
                data = data.with_values(data.values / scales - centre(data.values) / scales)
            steps = distance_steps("squared_distance", data, data, 1.0)
        sweeper = alignment.dtw_sweeper(data, data, steps, self._band, dtype)
        sweeper = sweeper.on(self._workers.device)
        squares = sweeper.pairs(*statistics.sample_pairs(len(data)), never_cancelled)
        return bandwidths.one_or_each(math.sqrt(statistics.positive_median(squares)) / 2, scales)

    def _sweeper(self, a: Sequences, b: Sequences) -> tuple[Sweeper, Callable[[Array], Array]]:
        steps, rate = self._steps(a, b)

        def finish(squares: Array) -> Array:
            with np.errstate(over="ignore"):
                return np.exp(squares * -rate)

        return alignment.dtw_sweeper(a, b, steps, self._band, self._dtype), finish

    def _job(self, a: Sequences, b: Sequences) -> Job:
        sweeper, finish = self._sweeper(a, b)
        return sweep_job([sweeper], self._workers, finish)

    def _diagonal(self, data: Sequences) -> Array:
        sweeper, finish = self._sweeper(data, data)
        if self.cost is None:
            return np.ones(len(data))
        return finish(own_values([sweeper], self._workers))
