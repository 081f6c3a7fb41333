# A strip's local values: the cost, local kernel or ground kernel of each cell, within the band.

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


cdef void tabulate_local_kernels(Sweep* sweep, index table_size):
    """Of a mismatch, or of every cost in the ground's table, which they then replace."""
    cdef index k
    sweep.local_kernels.assign(1 + table_size // LANES, splat(1))
    cdef Vec* values = sweep.local_kernels.data()
    if table_size:
        memcpy(values, sweep.ground.table, table_size * sizeof(real))
        sweep.ground.table = lanes_of(values)
    for k in range(1 + table_size // LANES):
        values[k] = local_kernel(decay_fraction(values[k] * sweep.rule.rate), sweep.rule.cuturi)
    sweep.tabulated = True


cdef void local_values(
    const Sweep* sweep, Cell* kind, const Vec* ys, index first, index count, bint masked,
    Vec* values,
) noexcept nogil:
    """Buffer the costs or local kernels of `count` columns; WideCell's depths follow them."""
    cdef index k
    cdef const Vec* mismatched = sweep.local_kernels.const_data()
    cdef Vec outside = splat(INFINITY if Cell is DtwCell or Cell is WideCell else 0)
    compare_steps(&sweep.ground, sweep.xs.const_data(), ys, count, values)
    if not sweep.tabulated:
        finish_steps(&sweep.ground, sweep.xs.const_data(), ys, count, values)
    elif sweep.ground.formula == MISMATCH:
        for k in range(count * ROWS):
            values[k] = where_at_most(values[k], splat(0), splat(1), mismatched[0])
    if (Cell is GakCell or Cell is WideCell) and not sweep.tabulated:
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
