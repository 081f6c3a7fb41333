"""What each build of the core offers. This module exists only for type checkers."""

from typing import Any, Protocol

from pathkern._data.types import Array, Check, Indices
from pathkern._sweep.specs import Band, Callbacks, Ground, Rule

class Core(Protocol):
    lanes: int
    strip_rows: int
    pass_rows: int
    register_bytes: int
    filter_taps: int
    filter_levels: int
    group_generators: int

    def sweep_pairs(
        self,
        rule: Rule,
        ground: Ground,
        band: Band,
        x: Array,
        x_starts: Indices,
        rows: Indices,
        y: Array,
        y_starts: Indices,
        columns: Indices,
        callbacks: Callbacks | None = None,
        cutoffs: Array | None = None,
    ) -> Array: ...
    def sweep_pair(
        self,
        rule: Rule,
        ground: Ground,
        band: Band,
        x: Array,
        y: Array,
        callbacks: Callbacks | None = None,
    ) -> float: ...
    def sweep_last_row(
        self,
        rule: Rule,
        ground: Ground,
        band: Band,
        x: Array,
        y: Array,
        callbacks: Callbacks | None = None,
    ) -> Array: ...
    def sweep_clean_arrays(
        self, rule: Rule, ground: Ground, band: Band, x: Array, y: Array
    ) -> float: ...
    def trace_clean_arrays(
        self, rule: Rule, band: Band, x: Array, y: Array
    ) -> tuple[list[tuple[int, int]], float]: ...
    def has_path(self, spec: Band, m: int, n: int) -> bool: ...
    def clean_channels(self, x: Any, y: Any) -> int: ...
    def mark_band(self, spec: Band, mask: Array) -> None: ...
    def flow_pairs(
        self,
        rule: Rule,
        ground: Ground,
        band: Band,
        x: Array,
        y: Array,
        spans: Indices,
        dx: Array | None,
        dy: Array | None,
        entropies: Array | None,
        check: Check,
    ) -> Array: ...
    def trace_pairs(
        self,
        rule: Rule,
        ground: Ground,
        band: Band,
        x: Array,
        y: Array,
        spans: Indices,
        cells: Indices,
        starts: Indices,
        check: Check,
    ) -> Array: ...
    def sum_along_paths(
        self,
        cells: Indices,
        starts: Indices,
        stops: Indices,
        spans: Indices,
        weights: Array,
        y: Array,
        sums: Array,
        counts: Array,
    ) -> None: ...
    def accumulate_table(self, rule: Rule, table: Array, mask: Array | None = None) -> None: ...
    def window_moments(
        self, steps: Array, length: int, rounding: float, means: Array, scales: Array
    ) -> None: ...
    def bound_windows(
        self,
        steps: Array,
        means: Array,
        scales: Array,
        count: int,
        pattern: Array,
        low: Array,
        high: Array,
        radius: int,
        cutoff: float,
    ) -> Array: ...
    def bound_groups(
        self,
        steps: Array,
        means: Array,
        scales: Array,
        centre: Array,
        pattern: Array,
        radius: int,
        size: int,
        bounds: Array,
        cutoff: float,
    ) -> None: ...
    def envelope_bounds(
        self,
        x: Array,
        x_starts: Indices,
        rows: Indices,
        y: Array,
        y_starts: Indices,
        longest: int,
        reach: int,
    ) -> Array: ...
    def ground_matrix(
        self, spec: Ground, x: Array, y: Array, out: Array, compared: bool = False
    ) -> None: ...
    def ground_diagonal(self, spec: Ground, x: Array) -> Array: ...
    def chebyshev_rows(
        self, x: Array, order: int, second_kind: bool, vector: bool, rescale: bool
    ) -> Array: ...
    def fill_keys(
        self,
        symbols: Array,
        places: Array,
        components: Array,
        first_pattern: int,
        radix: int,
        rank: int,
        keys: Array,
    ) -> None: ...
    def add_lookups(
        self, columns: Array, weight: float, source: Array, out: Array, transposed: bool
    ) -> None: ...
    def count_columns(
        self, starts: Array, items: Array, shares: Array, columns: Array, width: int
    ) -> tuple[Array, Array, Array]: ...
    def add_panel_products(
        self,
        x_starts: Array,
        x_features: Array,
        x_values: Array,
        y_starts: Array,
        y_features: Array,
        y_values: Array,
        width: int,
        weight: float,
        out: Array,
        upper: bool,
    ) -> None: ...
    def add_sparse_products(
        self,
        x_starts: Array,
        x_features: Array,
        x_values: Array,
        y_starts: Array,
        y_rows: Array,
        y_values: Array,
        weight: float,
        out: Array,
        upper: bool,
    ) -> None: ...
    def fill_lattice(self, table: Array, down: float, across: float, diagonal: float) -> None: ...
    def evaluate_pieces(
        self, values: Array, origin: float, spacing: float, table: Array, size: int
    ) -> Array: ...
    def BankReader(
        self,
        steps: Array,
        starts: Indices,
        mixes: Array,
        shapes: Indices,
        taps: int,
        overhang: int,
        hop: float,
    ) -> Any: ...
    def window_features(
        self,
        reader: Any,
        filters: Array,
        thresholds: Array,
        basis: Array,
        scales: Array,
        out: Array,
    ) -> None: ...
    def shapelet_features(
        self,
        reader: Any,
        shapelets: Array,
        thresholds: Array,
        by_distance: bool,
        centred: bool,
        least_energy: float,
        out: Array,
    ) -> None: ...
    def competing_features(
        self, reader: Any, filters: Array, clearance: float, out: Array
    ) -> None: ...
    def quantile_features(
        self, steps: Array, starts: Indices, intervals: Indices, parts: int, out: Array
    ) -> None: ...
