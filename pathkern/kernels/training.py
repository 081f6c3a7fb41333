"""What a kernel may consult while it resolves its parameters."""

from dataclasses import dataclass, field, replace

from sklearn.exceptions import NotFittedError

from pathkern._data.layout import Layout
from pathkern._data.sequences import Sequences
from pathkern._schedule.tiles import Workers


@dataclass(frozen=True)
class Training:
    """A kernel that is called without being fitted may see its input's layout, but not learn."""

    example: Sequences
    may_learn: bool = True
    workers: Workers = field(default_factory=Workers)
    of_steps: bool = False
    """Whether the rows are the steps of sequences, as for a ground kernel, and not of a table."""

    @classmethod
    def on(cls, data: Sequences, workers: Workers) -> "Training":
        return cls(data, True, workers)

    @property
    def layout(self) -> Layout:
        return Layout.of(self.example)

    @property
    def data(self) -> Sequences | None:
        return self.example if self.may_learn else None

    def steps(self) -> "Training":
        return replace(self, example=self.example.steps(), of_steps=True)

    def data_for(self, kernel: object, alternative: str | None = None) -> Sequences:
        """The training data. If there is none, the error suggests the `alternative` to fitting."""
        if self.data is None:
            otherwise = f", or {alternative}" if alternative else ""
            raise NotFittedError(
                f"{type(kernel).__name__} is not fitted: fit it{otherwise}. Inside an estimator, "
                "which unfits it, use KernelSVC or a precomputed pipeline: "
                "make_pipeline(kernel, SVC(kernel='precomputed'))"
            )
        return self.data
