"""What the estimators that also take a precomputed kernel share."""

from typing import Any, Self

import numpy as np

from pathkern._data.errors import Option, ParameterError
from pathkern._data.sequences import Sequences, note_width
from pathkern._data.types import Array
from pathkern.estimators.base import KernelEstimator
from pathkern.estimators.unsupervised.similarities import Similarities, is_precomputed, packed_for
from pathkern.kernels.fitted import FittedKernel

_SAME = 1e-5  # relative difference between two computations of a kernel value in float32


class UnsupervisedEstimator(KernelEstimator):
    _self_similarity: FittedKernel | Array
    """The kernel or, if that was precomputed, the training matrix's diagonal."""

    def _training_data(self, X: Any) -> Sequences:
        if not is_precomputed(self.kernel):
            return self._start_fit(X)[1]
        data = packed_for(self.kernel, X)
        note_width(self, data)
        return data

    def _finish_fit(self, similarities: Similarities) -> Self:
        self.__dict__.pop("kernel_", None)
        if similarities.kernel is not None:
            self.kernel_ = similarities.kernel
        self._self_similarity, self._form = similarities.self_similarity, similarities.form
        return self

    def _diagonal_of(self, data: Sequences, given: Any) -> Array:
        """Each new sequence's kernel value with itself."""
        known = self._self_similarity
        if isinstance(known, FittedKernel):
            if given is not None:
                raise ValueError("diagonal is only for kernel='precomputed'")
            return known.diagonal(data, self._workers.quiet)
        if given is not None:
            given = np.asarray(given, dtype=float)
            if given.shape != (len(data),) or not np.isfinite(given).all():
                raise ValueError(f"diagonal must hold {len(data)} finite numbers, one for each row")
            return given
        if np.allclose(known, known[0], rtol=_SAME, atol=0):
            return np.full(len(data), known.mean())
        if len(data) == len(known) and np.allclose(data.values.diagonal(), known, _SAME, atol=0):
            return known  # these are the training sequences
        raise ParameterError(
            "Distances need each new sequence's kernel value with itself, which a precomputed "
            "matrix lacks, and which varied in training. Normalise the kernel, or pass them as ",
            Option("diagonal"),
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = is_precomputed(self.kernel)
        return tags
