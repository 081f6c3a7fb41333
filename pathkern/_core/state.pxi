# What a sweep carries, how each cell rule starts and ends, and the way back to Python.

ctypedef fused Cell:
    DtwCell
    GakCell
    WideCell
    PathCell

cdef enum:
    CORNER = ROWS       # a front is the last column's ROWS cells, and the cell above them
    WORK_PER_POLL = 1 << 19  # columns; milliseconds of work


cdef struct Rule:
    real rate      # GAK: g = 2 ** -(rate * cost)
    bint cuturi
    real taper     # GAK: 1 / T for the triangular window, or 0
    real c_hv, c_d
    real damping   # path: the ground kernel is multiplied by 2 ** -(damping * (i + j))


cdef struct Pair:
    const real* x
    const real* y
    index m, n


cdef struct Reach:
    Span counted  # columns where some cell of a strip is in the band
    Span clear    # columns where all are


cdef cppclass Sweep:
    Ground ground
    Band band
    Rule rule
    bint both_ways  # path: average the kernel with that of the reversed sequences
    const real* weights  # path: if any, those of pairs of one shape, with rows of zeros below
    index weights_m, weights_n
    # GAK on symbols: the few local kernels, if they were computed ahead in place of the costs.
    bint tabulated
    vector[Vec] local_kernels
    StepWeights step
    PyObject* hooks
    uint64_t caller_mode
    index work, next_visit, visit_every

    # The current strip. In a lane, its first row is `row`, and column j is the pair's j - lag.
    vector[Vec] xs
    const Vec* limits  # the first and last column of each row
    Span clear
    Vec row
    Vec lag
    Vec forward_kernel  # path: the sum of ground times weight so far

    # Working memory, linear in the lengths.
    vector[Vec] columns
    vector[Vec] cells
    vector[Vec] limit_table
    vector[Reach] reaches
    vector[Vec] cutoffs
    vector[Vec] envelope
    vector[real] last_row
    Pair loaded[LANES]  # what `columns` and `limit_table` were filled for


cdef inline Cell no_path(Cell* kind) noexcept nogil:
    cdef Cell cell
    if Cell is DtwCell:
        cell.cost = splat(INFINITY)
    elif Cell is GakCell:
        cell.total = splat(0)
    elif Cell is WideCell:
        cell.mantissa, cell.depth = splat(1), splat(INFINITY)
    else:
        cell.reversed_kernel = cell.weight = splat(0)
    return cell


cdef inline Cell origin(const Sweep* sweep, Cell* kind) noexcept nogil:
    """The cell diagonally before the first."""
    cdef Cell cell = no_path(kind)
    if Cell is DtwCell:
        cell.cost = splat(0)
    elif Cell is GakCell:
        cell.total = splat(1)
    elif Cell is WideCell:
        cell.depth = splat(0)
    elif sweep.rule.c_d > 0:
        cell.weight = splat(1 / sweep.rule.c_d)
    return cell


cdef inline void set_steps(Sweep* sweep, Cell* kind, index lane, Pair pair) noexcept nogil:
    cdef real down = sweep.rule.c_hv, across = sweep.rule.c_hv, diagonal = sweep.rule.c_d
    if Cell is GakCell:
        down, across = balanced_step(pair.m, pair.n), balanced_step(pair.n, pair.m)
    lanes_of(&sweep.step.down)[lane] = down
    lanes_of(&sweep.step.across)[lane] = across
    lanes_of(&sweep.step.diagonal)[lane] = diagonal


cdef inline double result(
    const Sweep* sweep, const Cell* last, index lane, Pair pair
) noexcept nogil:
    """The squared DTW distance, the logarithm of GAK, or the reversed path kernel."""
    cdef double total
    if Cell is DtwCell:
        return lanes_of(&last.cost)[lane]
    elif Cell is GakCell:
        total = lanes_of(&last.total)[lane]
        if total < <double> TINY / EPSILON * 16 * pair.m * pair.n:
            return NAN  # cells lost to underflow might matter: the wide rule must take over
        return (
            log(total)
            - pair.m * log(<double> lanes_of(&sweep.step.down)[lane])
            - pair.n * log(<double> lanes_of(&sweep.step.across)[lane])
        )
    elif Cell is WideCell:
        total = lanes_of(&last.mantissa)[lane]
        return log(total) - M_LN2 * lanes_of(&last.depth)[lane]
    else:
        return lanes_of(&last.reversed_kernel)[lane]


cdef inline int poll(Sweep* sweep) except -1 nogil:
    """Now and then, let Ctrl-C or a cancelled job end the sweep."""
    if sweep.work >= WORK_PER_POLL:
        sweep.work = 0
        with gil:
            PyErr_CheckSignals()
            call_hook(sweep, "check", ())
    return 0


cdef object call_hook(Sweep* sweep, str name, tuple arguments):
    hook = getattr(<object> sweep.hooks, name, None)
    set_float_mode(sweep.caller_mode)
    answer = None if hook is None else hook(*arguments)
    flush_denormals()
    return answer
