# A strip: ROWS rows of a recurrence, moved across the columns with its front in registers.
# It serves every cell rule, and does not care whether its lanes hold many pairs or one.

cdef enum Source:
    # What `recur` reads: finished local values, their squared distances, or one channel's steps.
    VALUES, DISTANCES, STEPS, MASKED_STEPS


cdef inline bint is_masked(const Sweep* sweep, Cell* rule) noexcept nogil:
    """Whether the sweep needs each row's limits. If not, no cell outside a pair flows into it."""
    return rule.always_masked() or sweep.band.kind != EVERYWHERE


cdef inline Vec in_band(const Vec* limits, Vec column, Vec value, Vec outside) noexcept nogil:
    return where_at_most(maximum(limits[0], column), minimum(limits[1], column), value, outside)


cdef struct Column:
    # What the cells of one column of a strip are made from.
    const Vec* at      # the ROWS local values or squared distances, or the column's step
    const Vec* xs      # the rows' steps
    const Vec* limits
    Vec number


cdef inline Vec squared_distance(Source source, const Column* column, index r) noexcept nogil:
    if source == DISTANCES:
        return column.at[r]
    cdef Vec gap = column.at[0] - column.xs[r]
    if source == MASKED_STEPS:
        gap = in_band(column.limits + 2 * r, column.number, gap, splat(INFINITY))
    return gap * gap


cdef inline Cell next_cell(
    Source source, const Constants* constants, const Column* column, const Vec* values, index r,
    Cell up, Cell left, Cell diagonal, Cell* total,
) noexcept nogil:
    """Row r of the column, which is also added to `total`."""
    cdef Cell* rule = total
    cdef const Vec* value = values + r
    cdef Vec cost
    if rule.takes_costs() and source != VALUES:  # computed late, to spare registers
        cost = squared_distance(source, column, r)
        value = &cost
    cdef Cell cell = rule.step(constants, value, up, left, diagonal)
    rule.add_cell(total, value, &cell)
    return cell


cdef inline void sweep_column(
    Source source, const Constants* constants, Column* column, index top, index bottom,
    Cell* front, Cell* above,
) noexcept nogil:
    """Move rows top .. bottom - 1 of the front one column on. No path reaches the others there.

    `above` is this column of the row above the strip, which the strip's last row replaces.
    `source`, `top` and `bottom` are constants at each call, so no test of them remains.
    """
    cdef Cell* total = &front[TOTAL]
    cdef Cell corner = front[CORNER], left0 = front[0], left1 = front[1], left2 = front[2]
    cdef Cell up = above[0] if top == 0 else front.no_path()
    cdef Vec computed[CHUNK * ROWS + ROWS]  # the first ROWS, and the last for a second number
    cdef const Vec* values = column.at
    if source != VALUES and not front.takes_costs():
        computed[0] = squared_distance(source, column, 0)
        computed[1] = squared_distance(source, column, 1)
        computed[2] = squared_distance(source, column, 2)
        computed[3] = squared_distance(source, column, 3)
        front.from_squares(constants, computed)
        values = computed
    front[CORNER] = up
    if top <= 0 < bottom:
        front[0] = up = next_cell(source, constants, column, values, 0, up, left0, corner, total)
    if top <= 1 < bottom:
        front[1] = up = next_cell(source, constants, column, values, 1, up, left1, left0, total)
    if top <= 2 < bottom:
        front[2] = up = next_cell(source, constants, column, values, 2, up, left2, left1, total)
    if top <= 3 < bottom:
        front[3] = up = next_cell(source, constants, column, values, 3, up, front[3], left2, total)
        front.renormalise(&up)
        above[0] = up
    column.at += ROWS if source in (VALUES, DISTANCES) else 1
    column.number = column.number + 1.0


cdef inline void copy_front(Cell* target, const Cell* front) noexcept nogil:
    """Cell by cell, so that the compiler can keep either of the two in registers."""
    target[0], target[1], target[2], target[3] = front[0], front[1], front[2], front[3]
    target[CORNER] = front[CORNER]
    if target.sums_cells():
        target[TOTAL] = front[TOTAL]


cdef inline index recur(
    Source source, int route, Sweep* sweep, Cell* front, Cell* above, const Vec* at, Stretch part
) noexcept nogil:
    """Move the front over the columns of `part`, and return their number."""
    cdef Cell cells[FRONT_SIZE]
    cdef Cell tapped[FRONT_SIZE]
    cdef Constants constants = sweep.constants
    constants.route = route
    cdef Tap tap = sweep.tap
    cdef Vec xs[ROWS]
    cdef Column column = Column(at, &xs[0], sweep.limits, splat(part.first))
    cdef index j
    xs[0], xs[1], xs[2], xs[3] = sweep.xs[0], sweep.xs[1], sweep.xs[2], sweep.xs[3]
    copy_front(&cells[0], front)
    for j in range(part.count):
        sweep_column(source, &constants, &column, 0, ROWS, &cells[0], above + j)
        if front.free_start() and tap.row != NULL:
            copy_front(&tapped[0], &cells[0])
            tap.row[part.first + j] = lanes_of(tapped)[tap.number]
    copy_front(front, &cells[0])
    for j in range(ROWS):
        front.renormalise(front + j)
    return part.count


cdef inline index recur_on_squares(
    Sweep* sweep, Cell* front, Cell* above, Stretch part
) noexcept nogil:
    """Advance over unmasked columns, with the rule's `from_squares` inside the recurrence."""
    cdef Vec squares[CHUNK * ROWS]
    if is_one_channel(&sweep.ground):
        return recur(STEPS, 0, sweep, front, above, part.ys, part)
    part.count = min(part.count, <index> CHUNK)
    compare_steps(&sweep.ground, sweep.xs.const_data(), part.ys, part.count, squares)
    return recur(DISTANCES, 0, sweep, front, above, squares, part)


cdef inline index recur_on_costs(
    Sweep* sweep, Cell* front, Cell* above, Stretch part
) noexcept nogil:
    """The shortcut of every CostRule, for the squared distance on one channel."""
    if not has_plain_squares(&sweep.ground):
        return 0
    if part.masked:
        return recur(MASKED_STEPS, 0, sweep, front, above, part.ys, part)
    return recur(STEPS, 0, sweep, front, above, part.ys, part)


cdef inline index recur_on_buffer(
    Sweep* sweep, Cell* front, Cell* above, Stretch part
) noexcept nogil:
    """The route for any rule, ground and band: the local values go through a buffer."""
    cdef Vec values[2 * CHUNK * ROWS]
    cdef Vec outside = splat(front.outside())
    cdef index k
    part.count = min(part.count, <index> CHUNK)
    front.local_values(sweep, part, values)
    for k in range(part.count * ROWS if part.masked else 0):
        values[k] = in_band(
            sweep.limits + k % ROWS * 2, splat(part.first + k // ROWS), values[k], outside
        )
    return recur(VALUES, 0, sweep, front, above, values, part)


cdef void advance(
    Sweep* sweep, Cell* front, Cell* above, const Vec* ys, index start, index stop
) noexcept nogil:
    """Take the strip over columns start .. stop - 1; `above` and `ys` point at the first.

    A rule's shortcut computes the usual local values inside the recurrence, where the processor
    overlaps the two kinds of arithmetic.
    """
    cdef Stretch part
    cdef index done
    sweep.work += (stop - start) * (1 + sweep.ground.width // 4)
    while start < stop:
        part = Stretch(ys, start, stop - start, not sweep.clear.start <= start < sweep.clear.stop)
        if start < sweep.clear.stop:
            part.count = min(stop, sweep.clear.start if part.masked else sweep.clear.stop) - start
        if front.takes_costs():
            done = recur_on_costs(sweep, front, above, part)
        else:
            done = front.shortcut(sweep, front, above, part)
        if done == 0:
            done = recur_on_buffer(sweep, front, above, part)
        start += done
        above += done
        ys += done * sweep.ground.width


cdef inline Reach reach_of_no_rows(const Band* band, index n, index columns) noexcept nogil:
    """Where `set_limits` starts from, for n steps that the lanes' lag spreads over `columns`."""
    return Reach(Span(0, n if band.whole_rows else 0), Span(0, columns))


cdef inline void set_limits(
    Reach* reach, Vec* limits, index lane, index r, Span span, index lag
) noexcept nogil:
    """Record that in `lane`, the strip's row r covers `span`."""
    lanes_of(limits + 2 * r)[lane] = span.start + lag
    lanes_of(limits + 2 * r + 1)[lane] = span.stop + lag - 1
    reach.counted = hull(reach.counted, span)
    reach.clear = overlap(reach.clear, Span(span.start + lag, span.stop + lag))
