# A strip: ROWS rows of a recurrence, moved across the columns with its front in registers.
# It serves every cell rule, and does not care whether its lanes hold many pairs or one.


cdef inline Cell next_cell(
    const StepWeights* step, const Vec* value, Cell up, Cell left, Cell diagonal
) noexcept nogil:
    if Cell is DtwCell:
        return dtw_cell(value[0], up, left, diagonal)
    elif Cell is GakCell:
        return gak_cell(step, value[0], up, left, diagonal)
    elif Cell is WideCell:
        return wide_cell(value[0], value[CHUNK * ROWS], up, left, diagonal)
    else:
        return path_cell(step, value[0], up, left, diagonal)


cdef inline void recur(
    Source source, Shape shape, Sweep* sweep, Cell* front, Cell* above, const Vec* at,
    index first, index count,
) noexcept nogil:
    """Move the front `count` columns on, replacing the row `above` with the strip's last."""
    cdef Cell left0 = front[0], left1 = front[1], left2 = front[2], left3 = front[3]
    cdef Cell corner = front[CORNER], up, cell0, cell1, cell2
    cdef StepWeights step = sweep.step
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
