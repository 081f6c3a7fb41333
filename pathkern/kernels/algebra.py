"""Kernels from kernels: `a + b`, `a * b`, `2 * a`, and inversion invariance."""

from dataclasses import replace
from typing import Any, ClassVar

from pathkern._data.immutable import immutable
from pathkern._data.layout import Layout
from pathkern._data.parameters import number
from pathkern._data.sequences import Sequences
from pathkern._schedule.tiles import Workers
from pathkern.kernels.base import Kernel, RunSettings
from pathkern.kernels.combined import FittedProduct, FittedSum, Viewed
from pathkern.kernels.fitted import FittedKernel
from pathkern.kernels.input_form import InputForm, Members, pack
from pathkern.kernels.registry import get_kernel
from pathkern.kernels.sequence import EvaluatedSequences, SequenceKernel
from pathkern.kernels.step import EvaluatedSteps
from pathkern.kernels.training import Training


class _Expression(Kernel):
    """It runs as its parts say, unless its own `n_jobs` and `progress` say otherwise."""

    _part_names: ClassVar[tuple[str, ...]]

    @property
    def _parts(self) -> list[Kernel]:
        parts = (getattr(self, name) for name in self._part_names)
        return [part if isinstance(part, Kernel) else get_kernel(part) for part in parts]

    @property
    def _members(self) -> Members:  # type: ignore[override]
        members = {part._members for part in self._parts}
        return next(kind for kind in ("sequences", "vectors", "symbols") if kind in members)

    @property
    def is_psd(self) -> bool:
        return all(part.is_psd for part in self._parts)

    @property
    def _knows_only_training_symbols(self) -> bool:
        return all(part._knows_only_training_symbols for part in self._parts)

    @property
    def parts_(self) -> list[Kernel]:
        """The fitted kernels that this one is made of."""
        self._refit_if_changed()
        data, shown = getattr(self, "X_fit_", None), []
        for part, value in zip(self._parts, self._resolved.parts, strict=False):  # type: ignore[attr-defined]
            if isinstance(value, Viewed) and isinstance(value.view, AsRows):
                shown.append(part.showing(value.kernel, value.view.form, data and value.view(data)))
            else:
                shown.append(part.showing(value, replace(self._form, members=part._members), data))
        return shown

    def run_settings(self) -> RunSettings:
        settings = RunSettings()
        for n_jobs, progress, device in (part.run_settings() for part in reversed(self._parts)):
            settings = settings.under(n_jobs, progress, None if device == "cpu" else device)
        return settings.under(self.n_jobs, self.progress, None)

    @property
    def _takes_device(self) -> bool:
        return any(part._takes_device for part in self._parts)

    def _resolved_parts(self, training: Training) -> tuple[FittedKernel, ...]:
        return tuple(self._resolved_one(part, training) for part in self._parts)

    def _resolved_one(self, part: Kernel, training: Training) -> FittedKernel:
        if self._members != "sequences" or part._members == "sequences":
            return part.resolved_part(training)
        # Beside a kernel on sequences, a kernel on vectors takes each series as one row.
        if training.data is None and part.__sklearn_is_fitted__():
            return Viewed(part.fitted_, AsRows(part.input_form_))
        rows = part.pack(training.example)
        value = part.resolved_part(replace(training, example=rows))
        return Viewed(value, AsRows(InputForm(part._members, Layout.of(rows))))

    def _evaluated_parts(self, s: Any, t: Any) -> list[Any]:
        """Each part's value for two sequences, or its matrix for two blocks of steps."""
        sequences = self._members == "sequences"
        a, b = self._pair_operands(s, t) if sequences else self.operands(s, t)
        matrices = [part.matrix(a, b, Workers()) for part in self._resolved_for(a).parts]
        return [matrix.item() for matrix in matrices] if sequences else matrices

    def _through_evaluate(self) -> FittedKernel:
        kernel: Any = self
        return (EvaluatedSequences if self._members == "sequences" else EvaluatedSteps)(kernel)

    dtype: Any = "float64"  # of a subclass that overrides `evaluate`


class _Binary(_Expression):
    _part_names = ("k1", "k2")

    def __init__(
        self, k1: Any, k2: Any, *, n_jobs: int | None = None, progress: bool = False
    ) -> None:
        self.k1 = k1
        self.k2 = k2
        self.n_jobs = n_jobs
        self.progress = progress


class SumKernel(_Binary):
    """k1 + k2, for kernels or their names. It has exact features if both have.

    Its parameters are `k1__sigma` and so on, and once it is fitted, `parts_` holds both kernels.
    Beside a kernel on sequences, a kernel on vectors takes series of one length as its rows.

    >>> from pathkern import DTWKernel, PathKernel
    >>> kernel = 2 * PathKernel() + DTWKernel(sigma=1)
    >>> kernel
    2 * PathKernel() + DTWKernel(sigma=1)
    >>> kernel.pair("ANNA", "ANNA")
    3.0
    """

    def evaluate(self, s: Any, t: Any) -> Any:
        first, second = self._evaluated_parts(s, t)
        return first + second

    def resolve(self, training: Training) -> FittedKernel:
        return FittedSum(self._resolved_parts(training), (1.0, 1.0))

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        terms = [" ".join(repr(term).split()) for term in self._terms()]
        return (" + " if sum(map(len, terms)) < 80 else "\n+ ").join(terms)

    def _terms(self) -> list[Kernel]:
        """The kernels that are added, however the additions nest."""
        nested = (p._terms() if isinstance(p, SumKernel) else [p] for p in self._parts)
        return [term for terms in nested for term in terms]


class ProductKernel(_Binary):
    """k1 × k2, otherwise like `SumKernel`. It has exact features if both have, up to 2²⁰."""

    def evaluate(self, s: Any, t: Any) -> Any:
        first, second = self._evaluated_parts(s, t)
        return first * second

    def resolve(self, training: Training) -> FittedKernel:
        return FittedProduct(self._resolved_parts(training))

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return " * ".join(map(_as_factor, self._parts))


class ScaledKernel(_Expression):
    """factor × kernel, for a factor of at least 0."""

    _part_names = ("kernel",)

    def __init__(
        self, kernel: Any, factor: float = 1.0, *, n_jobs: int | None = None, progress: bool = False
    ) -> None:
        self.kernel = kernel
        self.factor = factor
        self.n_jobs = n_jobs
        self.progress = progress

    def evaluate(self, s: Any, t: Any) -> Any:
        (value,) = self._evaluated_parts(s, t)
        return self.factor * value

    def resolve(self, training: Training) -> FittedKernel:
        factor = number("factor", self.factor, least=0)
        return FittedSum(self._resolved_parts(training), (factor,))

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        factor = f"{self.factor:.3g}" if isinstance(self.factor, float) else self.factor
        return f"{factor} * {_as_factor(*self._parts)}"


class InversionInvariant(_Expression, SequenceKernel):
    """(K(s, t) + K(reversed s, reversed t)) / 2, for a sequence kernel K or its name (eq. 11).

    >>> from pathkern import PathKernel
    >>> one_way = PathKernel(inversion_invariant=False, normalize=False, c_d=0.34)
    >>> round(InversionInvariant(one_way).pair("ANNA", "BANANA"), 8)
    2.18783648
    """

    _part_names = ("kernel",)

    def __init__(
        self, kernel: Any = "path", *, n_jobs: int | None = None, progress: bool = False
    ) -> None:
        self.kernel = kernel
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def _members(self) -> Members:  # type: ignore[override]
        return "sequences"

    @property
    def kernel_(self) -> Kernel:
        return self.parts_[0]

    def evaluate(self, s: Any, t: Any) -> Any:
        forward, reverse = self._evaluated_parts(s, t)
        return (forward + reverse) / 2

    def resolve(self, training: Training) -> FittedKernel:
        (kernel,) = self._parts
        if kernel._members != "sequences":
            raise ValueError(f"kernel must be a kernel on sequences, not {kernel!r}")
        forward = kernel.resolved_part(training)
        return FittedSum((forward, Viewed(forward, Reversal())), (0.5, 0.5))


@immutable
class Reversal:
    def __call__(self, data: Sequences) -> Sequences:
        return data.reversed()


@immutable
class AsRows:
    """Series of one length, each as a row of a table."""

    form: InputForm

    def __call__(self, data: Sequences) -> Sequences:
        rows = pack(self.form.members, data, "X")
        if rows.channels != self.form.layout.channels:
            raise ValueError(
                f"X has {rows.channels} values in each series, but a kernel on vectors in this sum "
                f"or product was fitted on {self.form.layout.channels}"
            )
        return self.form.layout.conformed(rows, "X")


def _as_factor(kernel: Kernel) -> str:
    return f"({kernel!r})" if isinstance(kernel, SumKernel) else repr(kernel)
