# What a cell rule is: one class, in one file of this folder, listed in `all.pxi`.
#
# The class's fields are the states of one cell of the table, each a Vec. Its methods are static,
# and marked __fastcall, which simd.h turns into "always inline". A cell's local value is the cost,
# or the ground kernel, between its two steps.
#
# Every rule defines these, where Cell is the class itself:
#
#   Cell no_path()                  a cell outside the table or the band
#   Cell origin(constants)          the cell diagonally before the first
#   Cell step(constants, value, up, left, diagonal)
#                                   the recurrence; value[0] is the local value
#   double result(constants, last, total, lane, pair)
#                                   the pair's result, from that lane of its last cell or its total.
#                                   NaN means that it left the range of the rule's numbers
#
# It inherits the rest from CellRule, and redefines what differs, with its own type for `void`.


cdef cppclass CellRule:
    @staticmethod
    int __fastcall read(Sweep* sweep, spec) except -1:
        """Set `sweep.constants` from the `pathkern._sweep.specs.Rule`."""
        return 0

    @staticmethod
    void __fastcall set_weights(Constants* constants, index lane, Pair pair) noexcept nogil:
        """Set one lane of the weights of the moves, if they depend on the pair's lengths."""

    @staticmethod
    void __fastcall local_values(const Sweep* sweep, Stretch part, Vec* values) noexcept nogil:
        """Fill values[column * ROWS + row], for at most CHUNK columns.

        A local value of two numbers has its second at `values + CHUNK * ROWS`.
        """
        ground_values(&sweep.ground, sweep.xs.const_data(), part.ys, part.count, values)

    @staticmethod
    real __fastcall outside() noexcept nogil:
        """The local value of a cell outside the band."""
        return 0

    @staticmethod
    double __fastcall without_path() noexcept nogil:
        """The result when the band leaves out the last cell."""
        return -INFINITY

    @staticmethod
    bint __fastcall always_masked() noexcept nogil:
        """Whether cells outside the pair need `outside` too.

        They do in a rule that sums over cells, or in which a cell whose three neighbours are
        `no_path` is not `no_path` itself.
        """
        return False

    @staticmethod
    bint __fastcall free_start() noexcept nogil:
        """Whether the whole row above the first is `origin`. The last row can then be had too."""
        return False

    @staticmethod
    bint __fastcall prunes() noexcept nogil:
        """Whether a cell is a sum of squared distances, to which `sweep/pruning.pxi` applies."""
        return False

    @staticmethod
    void __fastcall renormalise(void* cell) noexcept nogil:
        """Called on each cell that leaves a strip: at its bottom, or at the end of a stretch."""

    # A sum over all cells. The total is itself a cell, which starts as `no_path`.

    @staticmethod
    bint __fastcall sums_cells() noexcept nogil:
        return False

    @staticmethod
    void __fastcall add_cell(void* total, const Vec* value, const void* cell) noexcept nogil:
        """Add what one cell contributes."""

    @staticmethod
    void __fastcall add_total(void* total, const void* other) noexcept nogil:
        """Add the total of other rows of the same pair."""

    # Optional routes that are only quicker.

    @staticmethod
    bint __fastcall takes_costs() noexcept nogil:
        return False

    @staticmethod
    index __fastcall shortcut(Sweep* sweep, void* front, void* above, Stretch part) noexcept nogil:
        """Advance over the first columns of `part` without `local_values`, and say how many."""
        return 0

    @staticmethod
    void __fastcall from_squares(const Constants* constants, Vec* values) noexcept nogil:
        """Turn a column's ROWS squared distances into local values, for a shortcut's `recur`."""

    @staticmethod
    bint __fastcall whole_batch(Sweep* sweep, const Pair* pairs, double* out) except -1 nogil:
        """Give a loaded batch its results without a recurrence, if that is possible."""
        return False


cdef cppclass CostRule(CellRule):
    # A rule whose local value is the ground's cost as it is.

    @staticmethod
    bint __fastcall takes_costs() noexcept nogil:
        return True

    @staticmethod
    real __fastcall outside() noexcept nogil:
        return INFINITY

    @staticmethod
    double __fastcall without_path() noexcept nogil:
        return INFINITY
