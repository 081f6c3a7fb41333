"""Soft-DTW, GAK and the path kernel as differentiable functions. It needs the `torch` extra.

Each takes two batches of shape (batch, length, channels), and gives one value for each pair. A
batch of one is paired with every sequence of the other. Sequences of unequal length are padded at
their end, with anything, and their lengths are given as `x_lengths` and `y_lengths`.

The sweeps run on the processor, on `torch.get_num_threads()` threads. Tensors on another device are
copied to it, and the result is copied back. Second derivatives are not available.
"""

from __future__ import annotations  # so that the manual builds without PyTorch

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pathkern._data import parameters
from pathkern._data.types import Array, Indices
from pathkern._schedule.tiles import Workers
from pathkern._sweep.backend import core
from pathkern._sweep.backward import Gradients, Pairs, Wanted
from pathkern._sweep.specs import Band
from pathkern.kernels.alignment.bands import band_of
from pathkern.kernels.alignment.gradients import log_gak_gradients, soft_dtw_gradients
from pathkern.kernels.path.gradients import path_kernel_gradients

try:
    import torch
    from torch import Tensor
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "pathkern.torch needs PyTorch: install the 'torch' extra", name=error.name
    ) from error

__all__ = ["SoftDTWLoss", "log_gak", "path_kernel"]


class SoftDTWLoss(torch.nn.Module):
    """-γ log Σ exp(-cost / γ) over all alignments, for each pair of a batch.

    Parameters
    ----------
    gamma : a number of at least 0, or a tensor of one
        The smoothing. At 0 the loss is DTW's least cost. A `torch.nn.Parameter` is learnt.
    normalize : bool
        Give the divergence, d(x, y) - (d(x, x) + d(y, y)) / 2, which is 0 where x equals y.
    dist_func : None or a function
        From x and y to the costs between their steps, as (batch, m, n). Their table takes memory,
        which the built-in costs do not.
    global_constraint, sakoe_chiba_radius, itakura_max_slope
        The band, as in `pathkern.metrics.dtw`.
    cost : "squared" or "absolute"
        The sum over channels of squared, or of absolute, differences.

    >>> x = torch.tensor([[[0.0], [1.0], [4.0]]], requires_grad=True)
    >>> loss = SoftDTWLoss(gamma=2)(x, torch.tensor([[[0.0], [3.0], [2.0]]]))
    >>> round(loss.item(), 4)
    4.3013
    >>> loss.sum().backward()
    >>> x.grad.shape
    torch.Size([1, 3, 1])
    """

    def __init__(
        self,
        gamma: float | Tensor = 1.0,
        normalize: bool = False,
        dist_func: Callable[[Tensor, Tensor], Tensor] | None = None,
        global_constraint: str | None = None,
        sakoe_chiba_radius: int | None = None,
        itakura_max_slope: float | None = None,
        *,
        cost: str = "squared",
    ) -> None:
        super().__init__()
        self.gamma = gamma
        self.normalize = normalize
        self.dist_func = dist_func
        self.global_constraint = global_constraint
        self.sakoe_chiba_radius = sakoe_chiba_radius
        self.itakura_max_slope = itakura_max_slope
        self.cost = cost

    def forward(self, x: Tensor, y: Tensor, x_lengths: Any = None, y_lengths: Any = None) -> Tensor:
        """The loss of each pair, as (batch,)."""
        band = band_of(self.sakoe_chiba_radius, self.itakura_max_slope, self.global_constraint)
        absolute = parameters.choice("cost", self.cost, ("squared", "absolute")) == "absolute"
        if absolute and self.dist_func is not None:
            raise ValueError("Give cost='absolute' or dist_func, not both")
        learnt = self.gamma.cpu() if isinstance(self.gamma, Tensor) else None
        if learnt is not None and learnt.numel() != 1:
            raise ValueError(f"gamma must be one number, not of shape {tuple(learnt.shape)}")
        gamma = parameters.number("gamma", self.gamma if learnt is None else learnt.item(), least=0)

        def compute(pairs: Pairs, wanted: Wanted, workers: Workers) -> Gradients:
            return soft_dtw_gradients(pairs, gamma, band, wanted, workers)

        def loss(a: _Batch, b: _Batch) -> Tensor:
            _require_paths(band, a.lengths, b.lengths)
            if self.dist_func is None:
                return _between(compute, a, b, learnt, absolute)
            costs = _checked_costs(self.dist_func(a.steps, b.steps), a, b)
            pairs = Pairs.tabulated(costs.detach().numpy(), a.lengths, b.lengths)
            return _differentiable(compute, pairs, costs, None, learnt)

        a, b = _batches(x, y, x_lengths, y_lengths)
        values = loss(a, b)
        if parameters.flag("normalize", self.normalize):
            values = values - (loss(a, a) + loss(b, b)) / 2
        return _like(values, a)


def log_gak(
    x: Tensor,
    y: Tensor,
    sigma: Any = 1.0,
    x_lengths: Any = None,
    y_lengths: Any = None,
    *,
    normalize: bool = True,
) -> Tensor:
    """log K(x, y) - (log K(x, x) + log K(y, y)) / 2, for Cuturi's global alignment kernel K.

    That is the logarithm of `pathkern.metrics.gak`; without `normalize`, of `unnormalized_gak`.
    `sigma` is one number or one for each channel, and is learnt if it is a tensor that asks to be.

    >>> x, y = torch.tensor([[[0.0], [1.0], [4.0]]]), torch.tensor([[[0.0], [3.0], [2.0]]])
    >>> round(log_gak(x, y).exp().item(), 6)
    0.014838
    """
    given = _batches(x, y, x_lengths, y_lengths)
    a, b = _in_bandwidths(*given, sigma)
    kernel = partial(_between, log_gak_gradients)
    values = kernel(a, b)
    if parameters.flag("normalize", normalize):
        values = values - (kernel(a, a) + kernel(b, b)) / 2
    return _like(values, given[0])


def path_kernel(
    x: Tensor,
    y: Tensor,
    sigma: Any = 1.0,
    x_lengths: Any = None,
    y_lengths: Any = None,
    *,
    c_hv: float = 0.3,
    c_d: float = 0.4,
    inversion_invariant: bool = True,
    normalize: bool = True,
) -> Tensor:
    """Σ exp(-‖x_i - y_j‖² / 2σ²) ω[i, j]: `pathkern.PathKernel`, with its Gaussian ground.

    `sigma` is one number or one for each channel, and is learnt if it is a tensor that asks to be.

    >>> x = torch.tensor([[[0.0], [1.0], [4.0]]])
    >>> round(path_kernel(x, torch.tensor([[[0.0], [3.0], [2.0], [2.0]]])).item(), 6)
    0.534722
    """
    weights = parameters.number("c_hv", c_hv, least=0), parameters.number("c_d", c_d, least=0)
    invariant = parameters.flag("inversion_invariant", inversion_invariant)

    def compute(pairs: Pairs, wanted: Wanted, workers: Workers) -> Gradients:
        return path_kernel_gradients(pairs, *weights, invariant, wanted, workers)

    given = _batches(x, y, x_lengths, y_lengths)
    a, b = _in_bandwidths(*given, sigma)
    values = _between(compute, a, b)
    if parameters.flag("normalize", normalize):
        values = values / _between(compute, a, a).sqrt() / _between(compute, b, b).sqrt()
    return _like(values, given[0])


class _Batch(NamedTuple):
    steps: Tensor
    """(batch, length, channels), with zeros for padding."""
    lengths: Indices


_Compute = Callable[[Pairs, Wanted, Workers], Gradients]


class _KnownGradients(torch.autograd.Function):
    """Values whose derivatives were computed with them, which spares keeping the table."""

    @staticmethod
    def forward(ctx: Any, found: Gradients, *inputs: Tensor | None) -> Tensor:
        ctx.slopes = [None if by is None else torch.from_numpy(by) for by in found[1:]]
        ctx.forms = [None if z is None else (z.shape, z.dtype) for z in inputs]
        return torch.from_numpy(found.values)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():  # only create_graph=True enables it here
            raise RuntimeError("pathkern.torch has no second derivatives: drop create_graph=True")
        gradients: list[Tensor | None] = [None] * 4
        for k, slope in enumerate(ctx.slopes):
            if slope is not None:
                shape, dtype = ctx.forms[k]
                product = slope.view(len(upstream), -1) * upstream.to(slope.dtype)[:, None]
                is_gamma = k == 2
                gradients[1 + k] = (product.sum() if is_gamma else product).view(shape).to(dtype)
        return tuple(gradients)


def _differentiable(compute: _Compute, pairs: Pairs, *inputs: Tensor | None) -> Tensor:
    """The values of the pairs, in float64, as a function of their x, their y and γ."""
    tracked = (z is not None and z.requires_grad and torch.is_grad_enabled() for z in inputs)
    found = compute(pairs, Wanted(*tracked), Workers(torch.get_num_threads()))
    return _KnownGradients.apply(found, *inputs)


def _between(
    compute: _Compute, a: _Batch, b: _Batch, gamma: Tensor | None = None, absolute: bool = False
) -> Tensor:
    x, y = a.steps.cpu(), b.steps.cpu()
    pairs = Pairs.padded(x.detach().numpy(), y.detach().numpy(), a.lengths, b.lengths, absolute)
    return _differentiable(compute, pairs, x, y, gamma)


def _like(values: Tensor, batch: _Batch) -> Tensor:
    return values.to(batch.steps.dtype).to(batch.steps.device)


def _batches(x: Any, y: Any, x_lengths: Any, y_lengths: Any) -> tuple[_Batch, _Batch]:
    """Both inputs, checked, with one batch size and one precision."""
    x, y = torch.as_tensor(x), torch.as_tensor(y)
    for name, steps in (("x", x), ("y", y)):
        if steps.ndim != 3 or steps.numel() == 0 or steps.is_complex():
            raise ValueError(
                f"{name} must hold real numbers as (batch, length, channels), none of them 0, "
                f"not {steps.dtype} of shape {tuple(steps.shape)}"
            )
    if x.shape[2] != y.shape[2]:
        raise ValueError(f"x has {x.shape[2]} channels, but y has {y.shape[2]}")
    if len(x) != len(y) and min(len(x), len(y)) > 1:
        raise ValueError(f"x has {len(x)} sequences, but y has {len(y)}")
    dtype = torch.float64 if torch.float64 in (x.dtype, y.dtype) else torch.float32
    count = max(len(x), len(y))
    return _batch(x.to(dtype), x_lengths, "x", count), _batch(y.to(dtype), y_lengths, "y", count)


def _batch(steps: Tensor, given_lengths: Any, name: str, count: int) -> _Batch:
    size, longest, _ = steps.shape
    lengths: Array = np.full(size, longest)
    if given_lengths is not None:
        lengths = torch.as_tensor(given_lengths).cpu().numpy()
        whole = lengths.shape == (size,) and lengths.dtype.kind in "iu"
        if not (whole and lengths.min() >= 1 and lengths.max() <= longest):
            raise ValueError(
                f"{name}_lengths must be {size} whole numbers from 1 to {longest}, not {lengths}"
            )
        observed = torch.from_numpy(np.arange(longest) < lengths[:, None]).to(steps.device)
        steps = torch.where(observed[:, :, None], steps, 0.0)
    values = steps.detach().cpu().numpy()
    if not np.isfinite(values).all():
        sequence, step, channel = np.argwhere(~np.isfinite(values))[0]
        raise ValueError(
            f"{name}: sequence {sequence} has {values[sequence, step, channel]} at step {step}, "
            f"channel {channel}. If that is padding, give {name}_lengths"
        )
    if size < count:
        steps, lengths = steps.expand(count, -1, -1), lengths.repeat(count)
    return _Batch(steps, lengths.astype(np.int64))


def _in_bandwidths(a: _Batch, b: _Batch, sigma: Any) -> tuple[_Batch, _Batch]:
    """Steps in units of σ√2. PyTorch then carries the gradient on to σ."""
    x, y = a.steps.cpu(), b.steps.cpu()
    if isinstance(sigma, Tensor):
        parameters.bandwidth(sigma.detach().squeeze().tolist(), x.shape[2])
        sigma = sigma.cpu().reshape(-1).to(x.dtype)
    else:
        sigma = torch.as_tensor(parameters.bandwidth(sigma, x.shape[2]), dtype=x.dtype)
    centre = x.detach()[:, :1]  # an offset would otherwise cost digits, above all in σ's gradient
    unit = sigma * math.sqrt(2)
    return _Batch((x - centre) / unit, a.lengths), _Batch((y - centre) / unit, b.lengths)


def _checked_costs(costs: Tensor, a: _Batch, b: _Batch) -> Tensor:
    shape = (len(a.steps), a.steps.shape[1], b.steps.shape[1])
    if costs.shape != shape:
        raise ValueError(f"dist_func must return the shape {shape}, not {tuple(costs.shape)}")
    costs = costs.cpu().to(a.steps.dtype)
    rows, columns = (np.arange(z.steps.shape[1]) < z.lengths[:, None] for z in (a, b))
    if not (rows.all() and columns.all()):  # padding may have made NaN, as 0 does of a cosine
        costs = torch.where(torch.from_numpy(rows[:, :, None] & columns[:, None]), costs, 0.0)
    if not costs.min() > -math.inf:
        pair, i, j = torch.argwhere(~(costs > -math.inf))[0].tolist()
        raise ValueError(f"dist_func returned {costs[pair, i, j]} for pair {pair}, cell {i, j}")
    return costs


def _require_paths(band: Band, x_lengths: Indices, y_lengths: Indices) -> None:
    for k in range(len(x_lengths) if band.kind == "itakura" else 0):
        if not core().has_path(band, x_lengths[k], y_lengths[k]):
            raise ValueError(
                f"No path fits itakura_max_slope={band.slope:g} in pair {k}, of lengths "
                f"{x_lengths[k]} and {y_lengths[k]}: raise the slope"
            )
