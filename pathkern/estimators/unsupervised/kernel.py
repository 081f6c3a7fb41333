"""What `kernel="auto"` means where there are no labels to choose by."""

from pathkern._data.sequences import Sequences
from pathkern._data.series import cleaned
from pathkern._schedule.tiles import Workers
from pathkern.kernels import Kernel, WindowPathKernel


def unsupervised_kernel(data: Sequences, workers: Workers) -> Kernel:
    """A fitted kernel with exact features."""
    return WindowPathKernel(segments=1).fitted_on(cleaned(data), workers)
