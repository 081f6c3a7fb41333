"""A sequence kernel's `ground` or `cost`: a kernel on steps, its name, or a function."""

from typing import Any

import numpy as np

from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._features.maps import FeatureMap
from pathkern._schedule.tiles import Workers
from pathkern._sweep.steps import BlockFunction, Steps, function_steps
from pathkern.kernels.base import Kernel
from pathkern.kernels.fitted import FittedKernel
from pathkern.kernels.input_form import InputForm, Members, pack
from pathkern.kernels.registry import get_kernel
from pathkern.kernels.step import FittedStepKernel
from pathkern.kernels.training import Training


def as_ground(ground: Any, role: str) -> Kernel | None:
    """The kernel that `ground` stands for, or None if it is a plain function."""
    kernel = get_kernel(ground) if isinstance(ground, str) else ground
    if callable(kernel) and not isinstance(kernel, Kernel | type):
        return None
    if not isinstance(kernel, Kernel) or kernel._members == "sequences":
        raise ValueError(
            f"{role} must be a kernel on vectors or symbols, or a function of two blocks of steps, "
            f"not {kernel!r}"
        )
    return kernel


def is_psd_ground(ground: Any, role: str) -> bool:
    """Nothing is known of a function. None stands for the default ground, which is PSD."""
    return ground is None or getattr(as_ground(ground, role), "is_psd", False)


def resolve_ground(ground: Any, role: str, training: Training) -> FittedStepKernel:
    if (kernel := as_ground(ground, role)) is None:
        return GroundFunction(ground, role)
    if training.layout.symbols and kernel._members == "vectors":
        raise ValueError(f"{role} is {kernel!r}, a kernel on numbers, but the data holds symbols")
    value = kernel.resolved_part(training.steps())
    return value if isinstance(value, FittedStepKernel) else CombinedGround(value, kernel._members)


def shown_ground(ground: Any, role: str, value: FittedKernel | None, form: InputForm) -> Any:
    """The fitted ground as an object again, for users to inspect."""
    kernel = None if ground is None else as_ground(ground, role)
    if kernel is None or value is None:
        return ground
    value = value.kernel if isinstance(value, CombinedGround) else value
    return kernel.showing(value, InputForm(kernel._members, form.layout))


@immutable
class GroundFunction(FittedStepKernel):
    """A user's function of two blocks of steps. As a cost, it gives the costs themselves."""

    function: BlockFunction
    role: str

    def steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        return function_steps(self.function, a, b, self.role)

    def cost_steps(self, a: Sequences, b: Sequences) -> Steps:
        return self.steps(a, b)


@immutable
class CombinedGround(FittedStepKernel):
    """A sum or product of kernels on steps. The core has no formula for it, so it is tabulated."""

    kernel: FittedKernel
    members: Members

    def steps(self, a: Sequences, b: Sequences, dtype: Any = np.float64) -> Steps:
        def matrix(x: Array, y: Array) -> Array:
            blocks = (pack(self.members, block, "steps") for block in (x, y))
            return self.kernel.matrix(next(blocks), next(blocks), Workers())

        return function_steps(matrix, a, b, "ground")

    def step_features(self, data: Sequences, meets_new_steps: bool) -> FeatureMap | None:
        return self.kernel.features(data)
