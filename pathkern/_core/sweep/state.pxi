# What a sweep carries from strip to strip, and its calls back into Python.

cdef enum:
    # A strip's front is an array of cells: the ROWS cells of its latest column, then these two.
    CORNER = ROWS     # the cell above them
    TOTAL = ROWS + 1  # the running sum, for a rule that sums over all cells
    FRONT_SIZE = ROWS + 2

cdef enum:
    # Columns swept between checks for Ctrl-C: a few milliseconds, so taking the GIL costs nothing.
    WORK_PER_POLL = 1 << 19
    MOST_TERMS = 13  # beyond this, a division is quicker than a polynomial


cdef struct Polynomial:
    index terms
    real coefficients[MOST_TERMS]  # the constant first


cdef struct Rational:
    # at_zero - O / (E + weight O), where E is an even polynomial and O an odd one.
    real at_zero, weight
    real even[3]  # the lowest power first
    real odd[3]


cdef struct Approximation:
    # Of GAK's local kernel, on a range of small costs. A route reads one of the two.
    Polynomial polynomial
    Rational rational


cdef struct Constants:
    # The numbers in a rule's recurrence. Each rule sets those that it uses.
    Vec down, across, diagonal  # the weights of the three moves, which may differ by lane
    real rate        # a Gaussian is 2 ** -(rate * cost)
    bint cuturi      # GAK: the local kernel is g / (2 - g), not g
    int route        # which of a rule's shortcuts is running, or 0; a literal within each loop
    const Approximation* approximation  # GAK: the local kernel, on a route that has one
    real taper       # GAK: 1 / T for the triangular window of order T, or 0
    real damping     # path: the ground kernel is multiplied by 2 ** -(damping * (i + j))
    bint both_ways   # path: average the kernel with that of the reversed sequences
    real threshold   # LCSS: the largest cost at which two steps match
    real shift       # local alignment: a pair of symbols weighs 2 ** (rate * ground - shift)
    real gap_open, gap_extend      # local alignment: the weights of a gap's steps
    real open_depth, extend_depth  # and, in the wide rule, their depths


cdef struct Pair:
    const real* x  # m steps, down the rows
    const real* y  # n steps, along the columns
    index m, n


cdef struct Work:
    const Pair* pairs
    const double* cutoffs  # one for each pair, or NULL
    double* out


cdef struct Stretch:
    # Consecutive columns of a strip.
    const Vec* ys  # their steps
    index first, count
    bint masked    # whether any of their cells may lie outside the band


cdef struct Reach:
    Span counted  # columns where some cell of a strip is in the band
    Span clear    # columns where all are


cdef struct Tap:
    # Copies one row of one lane out of the strip: column j of the strip goes to row[j].
    real* row     # NULL when nothing is copied
    index number  # which of the numbers in a column's cells


cdef cppclass Profile:
    # The local values of single symbols against the columns of a batch.
    const real* columns[LANES]  # the sequences that it was filled for
    uint64_t symbols            # a bit for each row that is filled
    index width
    vector[Vec] rows


cdef cppclass Sweep:
    Ground ground
    Band band
    Constants constants
    index pair_count

    # Path: the weight matrix of pairs that are weights_m by weights_n, if it was computed ahead.
    const real* weights
    index weights_m, weights_n
    # GAK on symbols: the few local kernels, if they were computed ahead. Otherwise empty.
    vector[Vec] local_kernels
    # GAK on numbers: the local kernel for the costs of the current stretch.
    Approximation approximation
    bint has_rate_powers
    real rate_powers[MOST_TERMS]
    # In a batch, the least and greatest step of each CHUNK of `columns`. Empty until it is needed.
    vector[Vec] column_ranges
    Profile profile  # local alignment

    PyObject* callbacks  # a `pathkern._sweep.specs.Callbacks`, or None
    PyObject* held       # a list, which keeps the table from `table_rows` alive
    uint64_t caller_mode  # the floating-point mode outside the sweep
    index work           # columns swept since the last poll
    index table_height   # rows that `table_rows` gives at a time, or 0
    index table_stop     # the first row that it has not yet given

    # The current strip. In a lane, its first row is `row`, and column j is the pair's j - lag.
    vector[Vec] xs
    const Vec* limits  # the first and last column of each row
    Span clear
    Vec row
    Vec lag
    Tap tap

    # Working memory, linear in the lengths.
    vector[Vec] columns
    vector[Vec] cells
    vector[Vec] limit_table
    vector[Reach] reaches
    vector[Vec] cutoffs
    vector[Vec] envelope
    vector[real] kept_row
    vector[real] last_row
    Pair loaded[LANES]  # what `columns` and `limit_table` were filled for


cdef inline int poll(Sweep* sweep) except -1 nogil:
    """Now and then, let Ctrl-C or a cancelled job end the sweep."""
    if sweep.work >= WORK_PER_POLL:
        sweep.work = 0
        check_for_interruption(sweep)
    return 0


cdef int check_for_interruption(Sweep* sweep) except -1 with gil:
    PyErr_CheckSignals()
    callbacks = <object> sweep.callbacks
    if callbacks is not None:
        call_python(sweep, callbacks.check, ())
    return 0


cdef int fetch_table_rows(Sweep* sweep) except -1 with gil:
    """Ask Python for the next rows of the ground's table."""
    cdef index start = sweep.table_stop
    sweep.table_stop += sweep.table_height
    table = call_python(sweep, (<object> sweep.callbacks).table_rows, (start, sweep.table_stop))
    (<list> sweep.held)[:] = [table]
    point_at_table(&sweep.ground, table, start)
    return 0


cdef object call_python(Sweep* sweep, function, tuple arguments):
    """The sweep flushes denormals to zero, which Python code must not see."""
    set_float_mode(sweep.caller_mode)
    answer = function(*arguments)
    flush_denormals()
    return answer
