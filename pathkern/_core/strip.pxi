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
    const real* weights  # path: if any, those of pairs of one shape, with rows of zeros below
    index weights_m, weights_n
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


cdef enum Source:
    # What `recur` reads: finished local values, their squared distances, or one channel's steps.
    VALUES, DISTANCES, STEPS, MASKED_STEPS

cdef enum Shape:
    # What it makes of a squared distance. NEAR_CUTURI needs rate * distance <= 1/2.
    AS_IS, BELL, CUTURI, NEAR_CUTURI


cdef inline Vec local_value(
    Source source, Shape shape, Vec x, const Vec* at, index r, const Vec* limits, Vec column,
    Vec rate,
) noexcept nogil:
    cdef Vec value
    if source == DISTANCES:
        value = at[r]
    else:
        value = x - at[0]
        if source == MASKED_STEPS:
            value = in_band(limits + 2 * r, column, value, splat(INFINITY))
        value = value * value
    if shape == AS_IS:
        return value
    if shape == NEAR_CUTURI:
        return local_kernel(small_decay(value * rate), True)
    return local_kernel(decay_fraction(value * rate), shape == CUTURI)


cdef inline void recur(
    Source source, Shape shape, Sweep* sweep, Cell* front, Cell* above, const Vec* at,
    index first, index count,
) noexcept nogil:
    """Move the front `count` columns on, replacing the row `above` with the strip's last."""
    cdef Cell left0 = front[0], left1 = front[1], left2 = front[2], left3 = front[3]
    cdef Cell corner = front[CORNER], up, cell0, cell1, cell2
    cdef Steps step = sweep.step
    cdef Vec forward_kernel = sweep.forward_kernel, column = splat(first)
    cdef Vec rate = splat(sweep.ground.rate if Cell is PathCell else sweep.rule.rate)
    cdef Vec xs[ROWS]
    cdef Vec computed[ROWS]
    cdef const Vec* limits = sweep.limits
    cdef const Vec* values = computed
    cdef index j
    xs[0], xs[1], xs[2], xs[3] = sweep.xs[0], sweep.xs[1], sweep.xs[2], sweep.xs[3]
    for j in range(count):
        if source == VALUES:
            values = at
        else:
            computed[0] = local_value(source, shape, xs[0], at, 0, limits, column, rate)
            computed[1] = local_value(source, shape, xs[1], at, 1, limits, column, rate)
            computed[2] = local_value(source, shape, xs[2], at, 2, limits, column, rate)
            computed[3] = local_value(source, shape, xs[3], at, 3, limits, column, rate)
        at += ROWS if source in (VALUES, DISTANCES) else 1
        column = column + 1.0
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


cdef inline bint all_near(const Sweep* sweep, const Vec* ys, index count) noexcept nogil:
    """Whether NEAR_CUTURI holds between the rows and these columns of one channel."""
    cdef const Vec* xs = sweep.xs.const_data()
    cdef Vec low = ys[0], high = ys[0]
    cdef index j
    for j in range(count):
        low, high = minimum(low, ys[j]), maximum(high, ys[j])
    cdef Vec gap = maximum(
        maximum(maximum(xs[0], xs[1]), maximum(xs[2], xs[3])) - low,
        high - minimum(minimum(xs[0], xs[1]), minimum(xs[2], xs[3])),
    )
    return not any_at_most(splat(0.5), gap * gap * sweep.rule.rate)


cdef inline index recur_unbuffered(
    Shape shape, Sweep* sweep, Cell* front, Cell* above, const Vec* ys, index first, index count,
    Vec* buffer,
) noexcept nogil:
    """Returns the columns done."""
    if sweep.ground.width == 1 and sweep.ground.scales == NULL:
        if shape == CUTURI and all_near(sweep, ys, count):
            recur(STEPS, NEAR_CUTURI, sweep, front, above, ys, first, count)
        else:
            recur(STEPS, shape, sweep, front, above, ys, first, count)
        return count
    count = min(count, <index> CHUNK)
    compare_steps(&sweep.ground, sweep.xs.const_data(), ys, count, buffer)
    recur(DISTANCES, shape, sweep, front, above, buffer, first, count)
    return count


cdef void advance(
    Sweep* sweep, Cell* front, Cell* above, const Vec* ys, index start, index stop
) noexcept nogil:
    """Take the strip over columns start .. stop - 1; `above` and `ys` point at the first.

    Any local value can go through a buffer. The default ones are computed inside the recurrence
    instead, where the two kinds of arithmetic overlap.
    """
    cdef Vec buffer[2 * CHUNK * ROWS]
    cdef index count
    cdef bint masked, default = False
    if Cell is PathCell:
        default = sweep.ground.formula == GAUSSIAN and sweep.rule.damping == 0
    elif Cell is not WideCell:
        default = sweep.ground.formula == SQUARED_DISTANCE and sweep.rule.taper == 0
    sweep.work += (stop - start) * (1 + sweep.ground.width // 4)
    while start < stop:
        masked = not sweep.clear.start <= start < sweep.clear.stop
        count = stop - start
        if start < sweep.clear.stop:
            count = min(count, (sweep.clear.start if masked else sweep.clear.stop) - start)
        if Cell is GakCell and default and not masked and sweep.rule.cuturi:
            count = recur_unbuffered(CUTURI, sweep, front, above, ys, start, count, buffer)
        elif Cell is DtwCell and default and not masked:
            count = recur_unbuffered(AS_IS, sweep, front, above, ys, start, count, buffer)
        elif Cell is DtwCell and default and sweep.ground.width == 1 and not sweep.ground.scales:
            recur(MASKED_STEPS, AS_IS, sweep, front, above, ys, start, count)
        elif (Cell is GakCell or Cell is PathCell) and default and not masked:
            count = recur_unbuffered(BELL, sweep, front, above, ys, start, count, buffer)
        else:
            count = min(count, <index> CHUNK)
            local_values(sweep, front, ys, start, count, masked, buffer)
            recur(VALUES, AS_IS, sweep, front, above, buffer, start, count)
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
