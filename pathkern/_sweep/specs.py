"""The plain descriptions of a sweep that the compiled core reads."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from pathkern._data.state import storable
from pathkern._data.types import Array, Check, Indices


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


@storable
class Band(NamedTuple):
    """The cells that count; see `_core/sweep/bands.pxi`."""

    kind: str = "everywhere"
    radius: int = 0
    slope: float = 0.0
    significant: Indices | None = None

    def cells_in_a_row(self, m: float, n: float) -> int:
        """Roughly, for planning."""
        if self.kind in ("sakoe_chiba", "diagonals"):
            n = min(n, 2 * self.radius + 1 + abs(m - n))
        elif self.significant is not None:
            n = min(n, 10 * max(m, n) ** 0.5 + abs(m - n))
        return int(n)


class CudaRule(NamedTuple):
    """A rule's counterpart in `_cuda/cells.cuh`."""

    struct: str
    states: int
    """The numbers in one of its cells."""
    cycles: int
    """Roughly what a cell costs a warp in float64, for planning launches."""
    always_masked: bool = False
    tall_strips: bool = False
    """Whether a cell is so cheap that a lane should hold as many rows as its registers allow."""


class Traits(NamedTuple):
    """What Python must know of a cell rule. The rule itself is in `_core/rules`."""

    returns: Literal["cost", "logarithm", "value"] = "value"
    """A cost is the best alignment's, so it is 0 between equal sequences. A logarithm is that of a
    sum over alignments."""
    wide: str | None = None
    """The slower rule that takes over the pairs whose result is NaN, for lack of range."""
    cuda: CudaRule | None = None


RULES = {
    "dtw": Traits("cost", cuda=CudaRule("Dtw", 1, 4, tall_strips=True)),
    "subsequence_dtw": Traits("cost"),
    "frechet": Traits("cost"),
    "lcss": Traits(),
    "gak": Traits("logarithm", wide="wide_gak", cuda=CudaRule("Gak", 1, 44)),
    "wide_gak": Traits("logarithm", cuda=CudaRule("WideGak", 2, 80)),
    "path": Traits(cuda=CudaRule("Path", 2, 52, always_masked=True)),
    "local_alignment": Traits(wide="wide_local_alignment"),
    "wide_local_alignment": Traits(),
}


class Rule(NamedTuple):
    """One of `RULES`, with its constants. Each rule reads only its own."""

    name: str
    rate: float = 0.0
    """GAK: g = exp(-rate * cost)."""
    cuturi: bool = False
    """GAK: the local kernel is g / (2 - g), not g."""
    taper: float = 0.0
    """GAK: 1 / T for the triangular window of order T."""
    c_hv: float = 0.0
    """Path: the weight of a horizontal or vertical move."""
    c_d: float = 0.0
    """Path: the weight of a diagonal move."""
    damping: float = 0.0
    """Path: the ground kernel is multiplied by exp(-damping * (i + j))."""
    both_ways: bool = False
    """Path: average the kernel with that of the reversed sequences."""
    weights: Array | None = None
    """Path: the weight matrix that all pairs share, above the core's `strip_rows` rows of zeros."""
    threshold: float = 0.0
    """LCSS: the largest cost at which two steps match."""
    shift: float = 0.0
    """Local alignment: a pair of symbols weighs exp(rate * ground - shift)."""
    gap_open: float = 0.0
    """Local alignment: the first step of a gap weighs exp(-gap_open)."""
    gap_extend: float = 0.0
    """Local alignment: each further step weighs exp(-gap_extend)."""

    @property
    def traits(self) -> Traits:
        if self.name not in RULES:
            raise ValueError(f"There is no cell rule named {self.name!r}, only {list(RULES)}")
        return RULES[self.name]

    @property
    def widened(self) -> "Rule":
        """The same recurrence with no limit of range: this very rule, if it has no other form."""
        wide = self.traits.wide
        return self if wide is None else self._replace(name=wide)


class Callbacks(NamedTuple):
    """What the core calls during a sweep, with the GIL held."""

    check: Check
    """Called every few milliseconds. It raises to end the sweep."""
    table_rows: Callable[[int, int], Array] | None = None
    """For one pair whose ground is a table: given start and stop, it returns those rows."""
    table_height: int = 0
    """How many rows to ask it for at a time: a multiple of the core's `pass_rows`."""
