"""The sweep as CUDA source, which CuPy compiles on first use for one rule, ground and band.

    numbers  the precision, and the exponential
    grounds  what two steps are worth
    cells    the cell rules
    bands    which cells of a row count
    sweep    the kernel: a few lanes of a warp for each pair

The formulas and their names are those of `_core`, where each is explained.
`pathkern._sweep.gpu_sweeps` defines the capitalised constants, and launches the kernel.
"""

from importlib.resources import files

_PARTS = ("numbers.cuh", "grounds.cuh", "cells.cuh", "bands.cuh", "sweep.cu")


def source(**constants: object) -> str:
    """One text with no includes, since CuPy's cache would not notice a changed header."""
    defines = [f"#define {name} {value}\n" for name, value in constants.items()]
    return "".join(defines + [files(__name__).joinpath(p).read_text("utf-8") for p in _PARTS])
