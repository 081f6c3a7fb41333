"""For each kind of model, one smooth number that says how strongly it gives an answer."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.base import is_classifier, is_outlier_detector, is_regressor

from pathkern._data.parameters import whole
from pathkern._data.sequences import Sequences
from pathkern._data.statistics import sample
from pathkern._data.types import Array
from pathkern.estimators import NeighborsSearch
from pathkern.explanations._subject import Subject

_SPARE_VOTERS = 16  # beyond the nearest, for an altered sequence to move towards
_LEAST_PROBABILITY = 1e-12


Kind = Literal["class", "cluster", "outlier", "number", "identity"]


class Evidence(NamedTuple):
    kind: Kind
    target: Any
    of: Callable[[Sequences], Array]


def evidence_for(subject: Subject, data: Sequences, target: Any) -> Evidence:
    """For `target` or, if that is None, for the model's prediction."""
    if not hasattr(subject.predictor, "predict"):  # then what sets the sequence apart is shown
        return Evidence("identity", None, lambda altered: -subject.distances(data, altered))
    seen = subject.fed(data)
    prediction = np.asarray(subject.predictor.predict(seen))[0]
    if is_regressor(subject.final):
        column = whole("target", 0 if target is None else target, 0, prediction.size - 1)
        values = _values(subject, seen, column)
        return Evidence("number", prediction.flat[column].item(), lambda x: values(subject.fed(x)))

    kind, answers = _answers(subject, seen)
    target = prediction if target is None else target
    if np.ndim(target) or target not in answers:
        raise ValueError(f"target must be one of {answers}, not {target!r}")
    index = answers.index(target)

    if isinstance(subject.core, NeighborsSearch):
        margins = _neighbour_margins(subject, seen, index)
    else:

        def margins(altered: Sequences) -> Array:
            scores = _scores(subject, altered)
            others = (scores.sum(axis=1) - scores[:, index]) / max(1, len(answers) - 1)
            return scores[:, index] - others

    return Evidence(kind, answers[index], lambda altered: margins(subject.fed(altered)))


def _answers(subject: Subject, seen: Sequences) -> tuple[Kind, list[Any]]:
    if is_classifier(subject.final):
        return "class", subject.final.classes_.tolist()
    if is_outlier_detector(subject.final):
        return "outlier", [-1, 1]
    return "cluster", list(range(_scores(subject, seen).shape[1]))


def _scores(subject: Subject, seen: Sequences) -> Array:
    """One column for each answer."""
    predictor = subject.predictor
    if hasattr(predictor, "decision_function"):
        scores = np.asarray(predictor.decision_function(seen), dtype=float)
        return np.column_stack([-scores / 2, scores / 2]) if scores.ndim == 1 else scores
    if hasattr(predictor, "predict_proba"):
        return np.log(np.asarray(predictor.predict_proba(seen)).clip(_LEAST_PROBABILITY))
    return -np.asarray(predictor.transform(seen), dtype=float)  # distances to centres


def _values(subject: Subject, seen: Sequences, column: int) -> Callable[[Sequences], Array]:
    """A regressor's prediction. That of neighbours moves in jumps, so their vote is softened."""
    model = subject.core
    if not isinstance(model, NeighborsSearch):
        return lambda x: np.asarray(subject.predictor.predict(x)).reshape(len(x), -1)[:, column]
    _, (near,) = model.kneighbors(seen)
    voters = np.union1d(near, sample(len(model._known), _SPARE_VOTERS))
    known = model._known.take(voters)
    softness = subject.metric.matrix(seen, known).std() or 1.0
    targets = subject.core._targets[voters].reshape(len(voters), -1)[:, column]
    return lambda x: softmax(-subject.metric.matrix(x, known) / softness, axis=1) @ targets


def _neighbour_margins(
    subject: Subject, seen: Sequences, code: int
) -> Callable[[Sequences], Array]:
    """How much farther the nearest sequences of other classes are than those of this one."""
    model = subject.core
    _, (order,) = model.kneighbors(seen, len(model._known))
    is_same = model._codes[order] == code
    same, other = order[is_same][: model.n_neighbors], order[~is_same][: model.n_neighbors]
    known = model._known.take(np.concatenate([same, other]))
    signs = np.concatenate(
        [-np.ones(len(same)) / len(same), np.ones(len(other)) / max(1, len(other))]
    )
    return lambda altered: subject.metric.matrix(altered, known, n_jobs=model.n_jobs) @ signs
