"""Shared type names."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Indices = NDArray[np.int64]
Check = Callable[[], None]
"""Raises if the job has been cancelled."""


class RangeError(OverflowError, ValueError):
    """A value is too large for floating point."""
