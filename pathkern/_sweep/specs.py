"""The plain descriptions of a sweep that the compiled core reads."""

from typing import NamedTuple

from pathkern._data.types import Array, Indices


class Ground(NamedTuple):
    """A formula between two steps; see `_core/grounds.pxi`."""

    formula: str
    dims: int = 1
    order: int = 0
    rate: float = 0.0
    corner: float = 0.0
    as_cost: bool = False
    scales: Array | None = None
    table: Array | None = None


class Band(NamedTuple):
    """The cells that count; see `_core/bands.pxi`."""

    kind: str = "everywhere"
    radius: int = 0
    slope: float = 0.0
    weighty: Indices | None = None

    def cells_in_a_row(self, m: float, n: float) -> int:
        """Roughly, for planning."""
        if self.kind in ("sakoe_chiba", "diagonals"):
            n = min(n, 2 * self.radius + 1 + abs(m - n))
        elif self.weighty is not None:
            n = min(n, 10 * max(m, n) ** 0.5 + abs(m - n))
        return int(n)


class Rule(NamedTuple):
    """A cell rule ("dtw", "gak", "wide_gak" or "path") and its constants; see `_core/state.pxi`."""

    name: str
    rate: float = 0.0
    cuturi: bool = False
    taper: float = 0.0
    c_hv: float = 0.0
    c_d: float = 0.0
    damping: float = 0.0
    both_ways: bool = False
    weights: Array | None = None
