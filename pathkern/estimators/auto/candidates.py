"""The kernels that `kernel="auto"` tries, as weighted sums of a few Gram matrices."""

import math
from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple

import numpy as np

from pathkern._data import series
from pathkern._data.immutable import immutable
from pathkern._data.inputs import as_vectors
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._features.maps import FeatureMap, Stacked
from pathkern._schedule.tiles import Workers
from pathkern.estimators.predictors import DualTerm, PrimalTerm
from pathkern.kernels import Kernel, PathKernel, WindowPathKernel
from pathkern.kernels.combined import View

_VIEW_WEIGHTS = {"values": 1.0, "shapes": 1.0, "differences": 0.4}
_VIEW_SIZES = {"values": (9, 4), "shapes": (7, 3), "differences": (5, 3)}
"""Banks for each of the first four channels, and segments."""
_RUNS = (1, 2, 3, 4)


class Source(NamedTuple):
    """Named Gram matrices, and the term that predicts from dual coefficients for each of them."""

    grams: dict[str, Array]
    term: Callable[[dict[str, Array]], PrimalTerm | DualTerm]


class Candidate(NamedTuple):
    name: str
    shares: dict[str, float]
    """The weight of each Gram matrix in this kernel."""
    trust: float = 1.0
    """Multiplies its weight in the blend."""


Makers = dict[str, Callable[[], Source]]
"""By the name of a source's first Gram matrix."""
Plan = tuple[Makers, list[Candidate]]


def plan(data: Sequences, workers: Workers) -> Plan:
    """The Gram matrices to compute, and the kernels to make of them."""
    return _for_symbols(data, workers)


def _for_symbols(data: Sequences, workers: Workers) -> Plan:
    windows = WindowPathKernel(banks=16)
    sources: Makers = {"windows": partial(_windows, "windows", windows, data, workers)}
    candidates = [Candidate("windows, path weights", {"windows": 1, "windows by position": 1})]
    for c_hv, c_d in ((0.49, 0.02), (0.3, 0.4), (0.0, 1.0)):
        name = f"path weights {c_hv} and {c_d}, on runs of"
        for size in _RUNS:
            kernel = PathKernel(c_hv, c_d)
            sources[f"{name} {size}"] = partial(
                _viewed, f"{name} {size}", kernel, SymbolRuns(size), data, workers
            )
        candidates += [
            Candidate(f"{name} 1 to {_RUNS[-1]} symbols", {f"{name} {n}": 1.0 for n in _RUNS}),
            Candidate(f"{name} 1 symbol", {f"{name} 1": 1.0}),
        ]
    return sources, candidates


def compact_features(data: Sequences, size: int, workers: Workers) -> tuple[str, FeatureMap]:
    """About `size` features for a training set too large for a Gram matrix."""
    if data.alphabet is not None:
        features = PathKernel().fitted_on(data, workers).fitted_.features(data)
        if features is not None and features.size <= size:
            return "path kernel", features
    maps, shares = [], {"values": (0.56, 3), "shapes": (0.31, 1), "differences": (0.13, 1)}
    for view, (share, segments) in shares.items():
        banks = min(max(1, round(size * share / segments / 288)), 4096)
        kernel = WindowPathKernel(segments=segments, banks=banks, view=view)
        maps.append(kernel.fitted_on(data, workers).features_)
    return "windows, fewer of them", Stacked(
        tuple(maps), tuple(map(math.sqrt, _VIEW_WEIGHTS.values()))
    )


def _windows(name: str, kernel: WindowPathKernel, data: Sequences, workers: Workers) -> Source:
    """The weights' leading component is nearly flat; the others say where a shape occurs."""
    features, table = kernel.learn_features(data, data, workers)
    pooled, placed = np.split(table, [features.size // kernel.pooling().basis.shape[1]], axis=1)
    parts = {name: pooled, f"{name} by position": placed}

    def term(duals: dict[str, Array]) -> PrimalTerm:
        return PrimalTerm(features, np.hstack([duals[k].T @ part for k, part in parts.items()]).T)

    grams = {key: np.empty((len(data), len(data))) for key in parts}
    for key, part in parts.items():
        held = [workers.device.hold(part)]
        workers.device.multiply(held, held, grams[key])
    return Source(grams, term)


def _viewed(name: str, kernel: Kernel, view: View, data: Sequences, workers: Workers) -> Source:
    seen = kernel.pack(view(data))
    fitted = kernel.fitted_on(seen, workers).fitted_
    gram = fitted.matrix(seen, None, workers.quiet)
    return Source({name: gram}, lambda duals: DualTerm(fitted, seen, duals[name], view))


@immutable
class PointwiseView:
    """Sequences at one length, with the channels on one scale."""

    length: int
    mean: Array
    spread: Array

    def __call__(self, data: Sequences) -> Sequences:
        return as_vectors(
            series.standardized(series.resampled(data, self.length), self.mean, self.spread)
        )


@immutable
class SymbolRuns:
    """Each symbol together with those that follow it, as one token."""

    size: int

    def __call__(self, data: Sequences) -> Sequences:
        codes, symbols = data.values[:, 0].astype(np.int64), (*(data.alphabet or ()), None)
        steps, ends = np.arange(len(codes)), np.repeat(data.starts[1:], data.lengths)
        runs = np.zeros_like(codes)
        tokens: list[tuple[Hashable, ...]] = [()]
        for offset in range(self.size):
            following = np.where(steps + offset < ends, np.roll(codes, -offset), len(symbols) - 1)
            seen, runs = np.unique(runs * len(symbols) + following, return_inverse=True)
            pairs = zip(*np.divmod(seen, len(symbols)), strict=True)
            tokens = [(*tokens[run], symbols[symbol]) for run, symbol in pairs]
        return Sequences(runs[:, None].astype(np.float64), data.starts, tuple(tokens))
