"""Outlier detection, by how badly ordinary sequences reconstruct a given one."""

import math
from collections import Counter
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit
from sklearn.base import OutlierMixin

from pathkern._data.immutable import immutable
from pathkern._data.ordering import sort_keys
from pathkern._data.parameters import is_auto, whole
from pathkern._data.sequences import Sequences
from pathkern._data.statistics import positive_median, sample, wild_sequences
from pathkern._data.types import Array, Indices
from pathkern._features.maps import features_of
from pathkern._schedule.tiles import Workers, blocks
from pathkern.estimators.predictors import DualTerm, PrimalTerm
from pathkern.estimators.solvers import linalg
from pathkern.estimators.unsupervised.base import UnsupervisedEstimator
from pathkern.estimators.unsupervised.kernel import outlier_kernel
from pathkern.estimators.unsupervised.similarities import (
    Similarities,
    centre,
    is_precomputed,
    listing_order,
)

_LEAST_TRIMMED = 0.1  # of the references; it costs clean data about 0.004 of AUC
_FLOOR = 0.004  # of the total variance: no direction counts as varying less than this
_LEAST_PENALTY = 0.1  # of the total variance, for references so few that the floor says little
_FENCE = 3.0  # robust deviations of the log distances, as in the three-sigma rule
_GROUP_FENCE = 2.0  # lower, since leaving out an ordinary reference costs little
_LEAST_FENCE = 1.15  # times the typical distance, for data in which those hardly vary
# A kernel's scales suit the n sequences that set them, so new ones lie farther off, by up to this
# over n. Without it, a third of ordinary new series were called outliers after training on ten.
_OPTIMISM = 4.0
_LEAST_DEVIATION = 0.02  # of the typical distance between strings, where most are equally far
_MAD_TO_DEVIATION = 1.4826
_FEATURES_AT_ONCE = 256  # widened to float64 while they are in the cache


class KernelOutlierDetector(OutlierMixin, UnsupervisedEstimator):
    """Scores x by the least `‖φ(x) - Σ w_i φ(x_i)‖² + λ ‖w - 1/n‖²`, over weights that sum to 1.

    That is a regularised Mahalanobis distance in the kernel's feature space: small if x is like a
    blend of the n references. Those are training sequences, less the tenth or more that
    look oddest, so a few outliers among them do no harm.

    Parameters
    ----------
    kernel : "auto", "precomputed", a registered name or a kernel
        "auto" is the kernel of `KernelKMeans`, plus one that sees a single spike.
    contamination : "auto", or a number above 0 and up to 0.5
        The share of the training sequences that `predict` calls outliers. With "auto", they are
        those far beyond the usual distance, and there may be none.
    max_samples : None or a whole number
        The most references to learn from. All training sequences are scored all the same.

    Attributes
    ----------
    training_scores_ : the score of each training sequence, as if it had not been a reference
    offset_ : the score below which a sequence is an outlier
    kernel_ : the fitted kernel, unless it was "precomputed"

    >>> X = np.sin(np.arange(60) / 3 + np.random.default_rng(0).uniform(0, 7, (40, 1)))
    >>> X[7, 30:40] = 0
    >>> np.flatnonzero(KernelOutlierDetector().fit_predict(X) == -1).tolist()
    [7]
    """

    def __init__(
        self,
        kernel: Any = "auto",
        *,
        contamination: float | str = "auto",
        max_samples: int | None = 512,
        device: str | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.kernel = kernel
        self.contamination = contamination
        self.max_samples = max_samples
        self.device = device
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        share = self._share()
        most = None if self.max_samples is None else whole("max_samples", self.max_samples, 3)
        data, workers = self._training_data(X), self._workers
        if len(data) < 3:
            raise ValueError(
                f"X has n_samples={len(data)} sequences, and telling which are odd needs 3"
            )
        order, kernel = listing_order(self.kernel, data), self.kernel
        eligible = order if is_precomputed(kernel) else _eligible(data, order)
        references = eligible[sample(len(eligible), most or len(data))]
        similarities = Similarities.among(kernel, data, order, references, workers, outlier_kernel)
        gram = similarities.gram(
            workers, 2 + linalg.EIGH_MATRICES, "Ask for fewer with max_samples"
        )

        kept = _ordinary(gram, share or 0)
        span = _Span.of(gram[np.ix_(kept, kept)])
        coefficients = np.zeros((len(gram), len(kept) + 1))
        coefficients[kept] = np.column_stack([span.axes, np.full(len(kept), 1 / len(kept))])
        self._residual = Residual.of(similarities, coefficients, span, workers)
        self._finish_fit(similarities)

        squares = np.empty(len(data))
        others = np.setdiff1d(order, references[kept])
        if len(others):
            given = data.values.diagonal()[others] if is_precomputed(kernel) else None
            squares[others] = self._squares(data.take(others), given)
        squares[references[kept]] = span.left_out
        # Rounding must not make outliers among sequences that are all alike.
        least = 64 * similarities.rounding * np.abs(gram.diagonal()).max() or 1e-30
        self._typical = max(float(np.median(squares[eligible])), least)
        self.training_scores_ = self._scores(squares)
        if share is None and data.alphabet is not None:
            self.offset_ = -_bounded_fence(-self.training_scores_[eligible])
        elif share is None:
            fence = max(_fence(-self.training_scores_[eligible], _FENCE), _LEAST_FENCE)
            self.offset_ = -fence * (1 + _OPTIMISM / len(kept))
        else:
            squares[references[kept]] = span.in_sample
            self.offset_ = -_cut(-self._scores(squares), round(share * len(data)))
        return self

    def score_samples(self, X: Any, diagonal: Any = None) -> Array:
        """Minus the distance, in units of a typical one: about -1 for an ordinary sequence.

        A reference helps to reconstruct itself, and scores higher than a new sequence would: see
        `training_scores_`. `diagonal` is as in `KernelKMeans.transform`.
        """
        return self._scores(self._squares(self._packed(X), diagonal))

    def decision_function(self, X: Any, diagonal: Any = None) -> Array:
        """Negative for an outlier."""
        return self.score_samples(X, diagonal) - self.offset_

    def predict(self, X: Any, diagonal: Any = None) -> Indices:
        """-1 for an outlier, and 1 for any other."""
        return np.where(self.decision_function(X, diagonal) < 0, -1, 1)

    def _share(self) -> float | None:
        share = self.contamination
        if is_auto(share):
            return None
        if not (isinstance(share, Real) and 0 < share <= 0.5):
            raise ValueError(
                f"contamination must be 'auto', or above 0 and at most 0.5, not {share!r}"
            )
        return float(share)

    def _squares(self, data: Sequences, diagonal: Any) -> Array:
        residual, workers = self._residual, self._workers.quiet
        squares = self._in_blocks(data, residual.width, lambda part: residual(part, workers))
        if residual.lacks_diagonal or diagonal is not None:
            squares += self._diagonal_of(data, diagonal)
        return squares

    def _scores(self, squares: Array) -> Array:
        return -np.sqrt(squares.clip(0) / self._typical)


@immutable
class Residual:
    """The squared distance from the references' mean, less the part that they reconstruct."""

    products: PrimalTerm | DualTerm
    """With each scaled axis and, last, with the mean."""
    mean_on_axes: Array
    mean_square: float
    lacks_diagonal: bool
    """Whether a sequence's kernel value with itself is still to be added."""

    @classmethod
    def of(
        cls, similarities: Similarities, coefficients: Array, span: "_Span", workers: Workers
    ) -> "Residual":
        term, table = similarities.term(coefficients, workers), similarities.table
        if (
            table is not None
        ):  # there are hundreds of axes, so no more digits than the features have
            term = replace(term, coefficients=term.coefficients.astype(table.dtype))
        return cls(term, span.means @ span.axes, float(span.means.mean()), table is None)

    @property
    def width(self) -> int:
        return len(self.products.coefficients)

    def __call__(self, data: Sequences, workers: Workers) -> Array:
        term = self.products
        if self.lacks_diagonal or isinstance(term, DualTerm):
            products, own = term(data, workers), 0
        else:
            table = features_of(term.features, data, workers)
            products, own = (
                np.zeros((len(data), term.coefficients.shape[1])),
                np.square(table).sum(axis=1),
            )
            for part in blocks(table.shape[1], _FEATURES_AT_ONCE):
                products += table[:, part] @ term.coefficients[part].astype(np.float64)
        reconstructed = np.square(products[:, :-1] - self.mean_on_axes).sum(axis=1)
        return own - 2 * products[:, -1] + self.mean_square - reconstructed


class _Span(NamedTuple):
    """The references' principal axes, and their own squared distances."""

    axes: Array
    means: Array
    left_out: Array
    in_sample: Array

    @classmethod
    def of(cls, gram: Array) -> "_Span":
        """Overwrites the matrix."""
        count, variance = len(gram), positive_median(_squared_distances(gram)) / 2
        penalty = variance * max(_LEAST_PENALTY, _FLOOR * count)
        means = centre(gram)
        values, vectors = linalg.eigh(gram)
        is_positive, values = values > 0, values.clip(0)  # a kernel that is not PSD is repaired
        squares = np.square(vectors)
        # As a Gaussian process with an unknown mean, whose left-out variances have a closed form.
        precisions = squares @ (1 / (values + penalty)) - 1 / (count * penalty)
        left_out = 1 / precisions.clip(1e-300) - penalty * count / (count - 1)
        in_sample = squares @ (values * penalty / (values + penalty))
        axes = (vectors - vectors.mean(axis=0)) * is_positive / np.sqrt(values + penalty)
        return cls(axes, means, left_out, in_sample)


def _eligible(data: Sequences, order: Indices) -> Indices:
    """Those that may be references: none with a wild value, and no copy made by resampling.

    A copy reconstructs its original exactly, so if most sequences had one, anything new would seem
    odd. Repeats beyond the usual number do show that a sequence is common, and are kept.
    """
    order = order[~wild_sequences(data)[order]] if len(data) > 4 else order
    keys = sort_keys(data.take(order))
    counts = np.array(list(Counter(keys).values()))
    usual = int(np.quantile(counts, 0.5, method="lower")) if len(counts) > 3 else 1
    ranks = np.arange(len(keys)) - np.repeat(counts.cumsum() - counts, counts)
    return order[ranks % usual == 0]


def _ordinary(gram: Array, share: float) -> Indices:
    """The references that remain once the likely outliers, at least this share, are left out."""
    count = len(gram)
    wanted = max(count - math.ceil(max(_LEAST_TRIMMED, 1.5 * share) * count), count // 2, 3)
    # Outliers that are alike reconstruct one another. But they run out of near neighbours.
    neighbour = min(count - 1, math.ceil(max(_LEAST_TRIMMED, share) * count) + 1)
    reaches = np.sqrt(np.partition(_squared_distances(gram), neighbour)[:, neighbour].clip(0))
    near = int((reaches <= _fence(reaches, _GROUP_FENCE)).sum())
    kept = np.argsort(reaches, kind="stable")[: max(near, count - count // 5, 3)]
    left_out = _Span.of(gram[np.ix_(kept, kept)]).left_out
    return np.sort(kept[np.argsort(left_out, kind="stable")[:wanted]])


def _squared_distances(gram: Array) -> Array:
    return gram.diagonal()[:, None] + gram.diagonal() - 2 * gram


def _fence(distances: Array, deviations: float) -> float:
    """So many robust deviations above the median, on a logarithmic scale."""
    logs = np.log(distances.clip(1e-3 * positive_median(distances)))
    middle = np.median(logs)
    return math.exp(middle + deviations * _MAD_TO_DEVIATION * np.median(np.abs(logs - middle)))


def _bounded_fence(distances: Array) -> float:
    """Between strings, distances level off as the last shared k-mers go. Their upper tail is short,
    and `_fence` would lie beyond even an unrelated string. So the upper side alone sets this one.
    """
    middle, upper = np.quantile(distances, [0.5, 0.8])
    deviation = max((upper - middle) / ndtri(0.8), _LEAST_DEVIATION * middle)
    # Student's t allows for a deviation from few sequences. A quantile is worth a third of them.
    deviations = stdtrit(max(len(distances) / 3, 3), ndtr(_FENCE))
    return max(float(middle + deviations * deviation), 1.0)


def _cut(distances: Array, count: int) -> float:
    """A limit that so many distances pass. It lies close to them, as the rest may be references."""
    ranked = np.sort(distances)[::-1]
    if not count:
        return max(float(ranked[0]) * 1.001, _LEAST_FENCE)
    return float(max((ranked[count - 1] + ranked[count]) / 2, ranked[count - 1] * 0.999))
