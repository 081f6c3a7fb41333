# A strip: ROWS rows of a recurrence, moved across the columns with its front in registers.
# It serves every cell rule, and does not care whether its lanes hold many pairs or one.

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
    Steps step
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
        diagonal = down * across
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


cdef inline Vec in_band(const Vec* limits, Vec column, Vec value, Vec outside) noexcept nogil:
    return where_at_most(maximum(limits[0], column), minimum(limits[1], column), value, outside)


cdef inline void cost_to_kernel(
    const Sweep* sweep, Cell* kind, index first, index count, Vec* values,
    bint tapered, bint cuturi,
) noexcept nogil:
    cdef Vec window = splat(1), rate = splat(sweep.rule.rate), offset = sweep.row + sweep.lag
    cdef Fraction g
    cdef WideCell kappa
    cdef index k
    for k in range(count * ROWS):
        if tapered:
            window = absolute(offset + <real> (k % ROWS - k // ROWS - first))
            window = maximum(splat(1) - window * sweep.rule.taper, splat(0))
        if Cell is WideCell:
            kappa = wide_local_kernel(values[k] * rate, window, cuturi)
            values[k], values[CHUNK * ROWS + k] = kappa.mantissa, kappa.depth
        else:
            g = decay_fraction(values[k] * rate)
            g.top = g.top * window
            values[k] = local_kernel(g, cuturi)


cdef void local_values(
    const Sweep* sweep, Cell* kind, const Vec* ys, index first, index count, bint masked,
    Vec* values,
) noexcept nogil:
    """Buffer the costs or local kernels of `count` columns; WideCell's depths follow them."""
    cdef index k
    cdef Vec outside = splat(INFINITY if Cell is DtwCell or Cell is WideCell else 0)
    compare_steps(&sweep.ground, sweep.xs.const_data(), ys, count, values)
    finish_steps(&sweep.ground, sweep.xs.const_data(), ys, count, values)
    if Cell is GakCell or Cell is WideCell:
        if sweep.rule.taper > 0:
            cost_to_kernel(sweep, kind, first, count, values, True, sweep.rule.cuturi)
        elif sweep.rule.cuturi:
            cost_to_kernel(sweep, kind, first, count, values, False, True)
        else:
            cost_to_kernel(sweep, kind, first, count, values, False, False)
    if Cell is PathCell:
        for k in range(count * ROWS if sweep.rule.damping > 0 else 0):
            values[k] = values[k] * decay(
                absolute(sweep.row - sweep.lag + <real> (k % ROWS + k // ROWS + first))
                * sweep.rule.damping
            )
    if Cell is WideCell:
        values += CHUNK * ROWS
    for k in range(count * ROWS if masked else 0):
        values[k] = in_band(
            sweep.limits + k % ROWS * 2, splat(first + k // ROWS), values[k], outside
        )


cdef inline Cell next_cell(
    const Steps* step, const Vec* value, Cell up, Cell left, Cell diagonal
) noexcept nogil:
    if Cell is DtwCell:
        return dtw_cell(value[0], up, left, diagonal)
    elif Cell is GakCell:
        return gak_cell(step, value[0], up, left, diagonal)
    elif Cell is WideCell:
        return wide_cell(value[0], value[CHUNK * ROWS], up, left, diagonal)
    else:
        return path_cell(step, value[0], up, left, diagonal)


cdef inline Vec squared_gap(
    Vec x, Vec y, const Vec* limits, Vec column, bint masked
) noexcept nogil:
    cdef Vec gap = in_band(limits, column, x - y, splat(INFINITY)) if masked else x - y
    return gap * gap


cdef inline void recur(
    Sweep* sweep, Cell* front, Cell* above, const Vec* source, index first, index count,
    bint unbuffered, bint masked,
) noexcept nogil:
    """Move the front `count` columns on, replacing the row `above` with the strip's last.

    `source` is the buffered local values or, if `unbuffered`, the columns' own steps.
    """
    cdef Cell left0 = front[0], left1 = front[1], left2 = front[2], left3 = front[3]
    cdef Cell corner = front[CORNER], up, cell0, cell1, cell2
    cdef Steps step = sweep.step
    cdef Vec forward_kernel = sweep.forward_kernel, column = splat(first)
    cdef const Vec* xs = sweep.xs.const_data()
    cdef const Vec* limits = sweep.limits
    cdef const Vec* values
    cdef Vec costs[ROWS]
    cdef index j
    for j in range(count):
        if unbuffered:
            costs[0] = squared_gap(xs[0], source[j], limits, column, masked)
            costs[1] = squared_gap(xs[1], source[j], limits + 2, column, masked)
            costs[2] = squared_gap(xs[2], source[j], limits + 4, column, masked)
            costs[3] = squared_gap(xs[3], source[j], limits + 6, column, masked)
            values, column = costs, column + 1.0
        else:
            values = source + j * ROWS
        up = above[j]
        cell0 = next_cell(&step, values, up, left0, corner)
        cell1 = next_cell(&step, values + 1, cell0, left1, left0)
        cell2 = next_cell(&step, values + 2, cell1, left2, left1)
        left3 = next_cell(&step, values + 3, cell2, left3, left2)
        corner, left0, left1, left2 = up, cell0, cell1, cell2
        above[j] = left3
        if Cell is PathCell:
            forward_kernel = forward_kernel + (
                values[0] * left0.weight + values[1] * left1.weight
                + values[2] * left2.weight + values[3] * left3.weight
            )
    front[0], front[1], front[2], front[3], front[CORNER] = left0, left1, left2, left3, corner
    if Cell is PathCell:
        sweep.forward_kernel = forward_kernel


cdef void advance(
    Sweep* sweep, Cell* front, Cell* above, const Vec* ys, index start, index stop
) noexcept nogil:
    """Take the strip over columns start .. stop - 1; `above` and `ys` point at the first."""
    cdef Vec values[2 * CHUNK * ROWS]
    cdef index count
    cdef bint masked
    # DTW on one channel is so light that buffering its costs would double the time.
    cdef bint unbuffered = (
        sweep.ground.formula == SQUARED_DISTANCE
        and sweep.ground.width == 1
        and sweep.ground.scales == NULL
    )
    sweep.work += (stop - start) * (1 + sweep.ground.width // 4)
    while start < stop:
        masked = not sweep.clear.start <= start < sweep.clear.stop
        count = stop - start
        if start < sweep.clear.stop:
            count = min(count, (sweep.clear.start if masked else sweep.clear.stop) - start)
        if Cell is DtwCell and unbuffered and masked:
            recur(sweep, front, above, ys, start, count, True, True)
        elif Cell is DtwCell and unbuffered:
            recur(sweep, front, above, ys, start, count, True, False)
        else:
            count = min(count, <index> CHUNK)
            local_values(sweep, front, ys, start, count, masked, values)
            recur(sweep, front, above, values, start, count, False, False)
        start += count
        above += count
        ys += count * sweep.ground.width


cdef inline void set_limits(
    Reach* reach, Vec* limits, index lane, index r, Span span, index lag
) noexcept nogil:
    """Record that in `lane`, the strip's row r covers `span`."""
    lanes_of(limits + 2 * r)[lane] = span.start + lag
    lanes_of(limits + 2 * r + 1)[lane] = span.stop + lag - 1
    reach.counted = hull(reach.counted, span)
    reach.clear = overlap(reach.clear, Span(span.start + lag, span.stop + lag))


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
