"""Where scikit-learn takes a row of X for a sample, but a frame has a row for each step."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from sklearn.utils import get_tags

from pathkern._data.frames import case_index, is_frame, require_case_order
from pathkern._data.inputs import as_sequences

_Class = TypeVar("_Class", bound=type)


class ScoredByCase:
    """It goes before scikit-learn's `ClassifierMixin` or `RegressorMixin`."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy of a classifier, or the R² of a regressor."""
        require_case_order(X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)  # type: ignore[misc]


def transformed_by_case(cls: _Class) -> _Class:
    """Under `set_output`, the result is indexed by the cases of X, and not by its rows."""
    for name in ("transform", "fit_transform"):
        setattr(cls, name, _by_case(getattr(cls, name)))
    return cls


def _by_case(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def wrapped(self: Any, X: Any, *arguments: Any, **options: Any) -> Any:
        is_matrix = is_frame(X) and get_tags(self).input_tags.pairwise
        if is_matrix or (cases := case_index(X)) is None:
            return method(self, X, *arguments, **options)
        result = method(self, as_sequences(X), *arguments, **options)
        return result.set_axis(cases) if hasattr(result, "set_axis") else result

    return wrapped
