"""A sequence kernel's `ground` or `cost`: a kernel on steps, its name, or a function."""

from typing import Any

from sklearn.base import clone

from pathkern._data.sequences import Sequences
from pathkern._sweep.steps import BlockFunction, Steps, function_steps
from pathkern.kernels.base import Kernel
from pathkern.kernels.registry import get_kernel
from pathkern.kernels.step import StepKernel, VectorKernel


class _Function(StepKernel):
    def __init__(self, function: BlockFunction, role: str) -> None:
        self.function = function
        self.role = role

    def __sklearn_clone__(self) -> "_Function":
        return self

    def _steps(self, a: Sequences, b: Sequences, dtype: Any = None) -> Steps:
        return function_steps(self.function, a, b, self.role)

    _cost_steps = _steps


def as_ground(ground: Any, role: str, data: Sequences | None = None) -> StepKernel:
    """The kernel that `ground` stands for, if it suits `data`."""
    if isinstance(ground, str):
        ground = get_kernel(ground)
    if callable(ground) and not isinstance(ground, Kernel | type):
        return _Function(ground, role)
    if not isinstance(ground, StepKernel):
        raise ValueError(
            f"{role} must be a kernel on vectors or symbols, or a function of two blocks of steps, "
            f"not {ground!r}"
        )
    if data is not None and data.alphabet is not None and isinstance(ground, VectorKernel):
        raise ValueError(f"{role} is {ground!r}, a kernel on numbers, but the data holds symbols")
    return ground


def fitted_ground(ground: Any, role: str, data: Sequences) -> StepKernel:
    kernel: StepKernel = clone(as_ground(ground, role, data))
    kernel._learn_steps(data.steps())
    return kernel
