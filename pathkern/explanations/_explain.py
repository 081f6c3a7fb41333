"""`explain`, from the user's input to a result in the same shape."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pathkern._data import frames, inputs, series
from pathkern._data.layout import matching_order
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array, Indices
from pathkern.explanations._evidence import Kind, evidence_for
from pathkern.explanations._occlusion import donors_for, importance_of
from pathkern.explanations._subject import Subject


@dataclass(frozen=True, eq=False)
class Explanation:
    """What `explain` returns. `pathkern.plot.explanation` draws it.

    Attributes
    ----------
    kind : "class", "cluster", "outlier", "number" or "identity"
        The last is for a model that predicts nothing: importance is then what sets s apart.
    target : the class, cluster or number that is explained
    importance : (length, channels)
        Positive where a step supports the target. For a number, positive where it raises that.
    sequence : the one explained, as (length, channels) numbers or as symbols
    channel_names : empty, unless the input had names
    similar, distances : None without `among`
        The indices of that collection, nearest first, and their distances in the same order.
    """

    kind: Kind
    target: Any
    importance: Array = field(repr=False)
    sequence: Array = field(repr=False)
    channel_names: tuple[str, ...] = field(repr=False)
    similar: Indices | None = field(repr=False)
    distances: Array | None = field(repr=False)

    @property
    def peak(self) -> tuple[int, int]:
        """The step and the channel of the greatest importance."""
        return divmod(int(self.importance.argmax()), self.importance.shape[1])


def explain(
    model: Any, s: Any, among: Any = None, *, target: Any = None, background: Any = None
) -> Explanation:
    """Importance = the score that is lost when a stretch of s is replaced, for each step in it.

    The stretches have several widths, and their replacements come from sequences that the model
    judges otherwise. Only the model's scores are used, and the result is deterministic.

    Parameters
    ----------
    model : a fitted pathkern estimator, or a pipeline or a parameter search that holds one
    s : one sequence
    among : None or a collection, such as the training data
        To be ranked by its distance from s, under the model's own kernel or metric.
    target : None, a class, a cluster, or the index of one of a regressor's targets
        What to explain, if not the prediction. For an outlier detector, -1 or 1.
    background : None or a collection
        The source of the replacements. None is the training sequences that the model holds or,
        if it holds none, other stretches of s itself.

    >>> from pathkern import KernelClassifier
    >>> X = np.random.default_rng(0).normal(size=(40, 60, 2))
    >>> X[::2, 30:36, 1] += 4
    >>> model = KernelClassifier().fit(X, ["bump", "plain"] * 20)
    >>> why = explain(model, X[0], among=X)
    >>> step, channel = why.peak
    >>> why.target, 30 <= step < 36, channel, why.similar[0].item()
    ('bump', True, 1, 0)
    """
    subject, collection = Subject.of(model), _as_collection(s)
    given = _with_gaps(collection)
    prepared = subject.prepared(collection)
    data = subject.packed(prepared, "s")
    evidence = evidence_for(subject, data, target)
    known = subject.known
    if background is not None:
        known = subject.packed(subject.prepared(background), "background")
    importance = importance_of(data, donors_for(data, known, evidence), evidence.of)

    # Back through the preprocessing, which may have changed the length or the columns' order.
    length = given.longest if prepared is collection else _with_gaps(prepared).longest
    stretched = Sequences.from_array(importance.reshape(1, length, -1))
    importance = series.resampled(stretched, given.longest).values * (length / given.longest)
    names = given.names.channels or given.names.steps
    fitted_names = tuple(getattr(model, "feature_names_in_", ()))
    if names and len(names) == len(fitted_names) and subject.foreign is None:
        order = matching_order(names, fitted_names, "s", "the fitted data")
        importance = importance.reshape(-1, len(order))[:, order].reshape(importance.shape)

    similar = distances = None
    if among is not None:
        distances = subject.distances(data, subject.packed(subject.prepared(among), "among"))
        similar = np.argsort(distances, kind="stable")
        distances = distances[similar]
    if not given.names.channels and len(fitted_names) == given.channels > 1:
        names = fitted_names
    names = names if len(names) == given.channels else ()
    return Explanation(
        evidence.kind, evidence.target, importance, given[0].copy(), names, similar, distances
    )


def _as_collection(s: Any) -> Any:
    """A row of a table stays one, so that its columns are still matched by name."""
    if hasattr(s, "to_frame") and all(isinstance(name, str) for name in s.index):
        return s.to_frame().T.infer_objects()
    if frames.is_frame(s) and len(s) == 1:
        return s
    return [list(s) if isinstance(s, Iterator) else s]


def _with_gaps(collection: Any) -> Sequences:
    """Packed as it is, since a step of the pipeline may be there to fill its gaps."""
    return inputs.pack(collection, "s", are_vectors=True)[0].without_padding()
