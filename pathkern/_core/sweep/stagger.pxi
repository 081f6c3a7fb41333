# One pair across all lanes. Each lane takes the next ROWS rows and runs `lag` columns behind
# the lane before it, so the row that one lane leaves is the row that the next one needs.

cdef enum:
    PASS_ROWS = LANES * ROWS
    LONGEST_LAG = 32  # by then, the cost of handing cells from lane to lane is well spread


cdef inline index best_lag(index width) noexcept nogil:
    """For rows of `width` cells.

    Lanes idle for LANES * lag columns at the ends of a row, and each of the width / lag hand-overs
    costs about 4 columns. This minimises the sum.
    """
    return max(1, min(<index> LONGEST_LAG, <index> sqrt(4.0 * width / LANES)))


cdef inline void read_cell(Cell* cell, const real* row, Span valid, index j) noexcept nogil:
    """Shift column j of the stored row into lane 0."""
    cdef Cell nothing = cell.no_path()
    cdef index p, parts = sizeof(Cell) // sizeof(Vec)
    for p in range(parts):
        (<Vec*> cell)[p] = shift_in(
            row[j * parts + p] if valid.start <= j < valid.stop
            else lanes_of(<Vec*> &nothing + p)[0],
            (<Vec*> cell)[p],
        )


cdef inline void write_cell(const Cell* cell, real* row, index j) noexcept nogil:
    """Store the last lane as column j."""
    cdef index p, parts = sizeof(Cell) // sizeof(Vec)
    for p in range(parts):
        row[j * parts + p] = lanes_of(<const Vec*> cell + p)[LANES - 1]


cdef Span load_pass(Sweep* sweep, Pair pair, index i, index lag, Vec* limits) noexcept nogil:
    """Set up the rows from i, and return the columns that any of them counts.

    Without `limits`, no cell is masked.
    """
    cdef Reach reach = reach_of_no_rows(&sweep.band, pair.n, pair.n + LANES * lag)
    cdef index lane, r, row, width = sweep.ground.width
    for lane in range(LANES):
        lanes_of(&sweep.row)[lane], lanes_of(&sweep.lag)[lane] = i + lane * ROWS, lane * lag
        for r in range(ROWS):
            row = i + lane * ROWS + r
            put_step(sweep.xs.data() + r, ROWS, lane, pair.x + min(row, pair.m - 1) * width, width)
            if limits != NULL:
                set_limits(
                    &reach, limits, lane, r, band_row(&sweep.band, pair.m, pair.n, row), lane * lag
                )
    sweep.limits, sweep.clear = limits, reach.clear
    return reach.counted if limits != NULL else Span(0, pair.n)


cdef void tap_last_row(Sweep* sweep, Pair pair, index lane, index lag, index parts) noexcept nogil:
    """Have the strip copy the pair's last row to the end of `sweep.last_row`."""
    sweep.last_row.assign(lane * lag + pair.n, INFINITY)
    sweep.tap = Tap(sweep.last_row.data(), (pair.m - 1) % ROWS * parts * LANES + lane)


cdef inline Cell total_of_lanes(const Cell* totals) noexcept nogil:
    """In every lane, the total of them all."""
    cdef Cell total = totals.no_path(), one
    cdef index lane, p
    for lane in range(LANES):
        for p in range(<index> (sizeof(Cell) // sizeof(Vec))):
            (<Vec*> &one)[p] = splat(lanes_of(<const Vec*> totals + p)[lane])
        totals.add_total(&total, &one)
    return total


cdef double sweep_staggered(Sweep* sweep, Cell* rule, Pair pair) except? -1 nogil:
    """The pair's result. Each pass sweeps PASS_ROWS rows, and keeps its last row for the next."""
    cdef index width = sweep.ground.width, parts = sizeof(Cell) // sizeof(Vec)
    cdef index lag = best_lag(band_width(&sweep.band, pair.m, pair.n))
    cdef index delay = (LANES - 1) * lag, i = 0, j, k, c, lane, count, stop
    cdef Cell front[FRONT_SIZE]
    cdef Cell above[LONGEST_LAG]
    cdef Vec limits[2 * ROWS]
    cdef Span span, valid = Span(-1, pair.n if rule.free_start() else 0)
    cdef const real* step
    cdef bint masked = is_masked(sweep, rule)
    cdef Constants* constants = &sweep.constants

    rule.set_weights(constants, 0, pair)
    constants.down = splat(lanes_of(&constants.down)[0])
    constants.across = splat(lanes_of(&constants.across)[0])
    constants.diagonal = splat(lanes_of(&constants.diagonal)[0])
    for lane in range(LANES):
        sweep.loaded[lane] = Pair(NULL, NULL, 0, 0)
    sweep.ground.shared_rows[0] = NULL
    sweep.columns.resize(lag * width)
    sweep.kept_row.resize((pair.n + 1) * parts)
    cdef Vec* ys = sweep.columns.data()
    cdef real* row = sweep.kept_row.data() + parts
    front[CORNER], front[TOTAL] = rule.origin(&sweep.constants), rule.no_path()
    for j in range(valid.start, valid.stop):
        write_cell(&front[CORNER], row, j)

    while i < pair.m:
        if sweep.table_height and i == sweep.table_stop:
            fetch_table_rows(sweep)
        span = load_pass(sweep, pair, i, lag, &limits[0] if masked else NULL)
        lane = min(<index> LANES, (pair.m - i + ROWS - 1) // ROWS) - 1  # the last one in use
        stop = span.stop + lane * lag if span.start < span.stop else span.start
        if rule.free_start() and i + PASS_ROWS >= pair.m:
            tap_last_row(sweep, pair, lane, lag, parts)
        front[0] = front[1] = front[2] = front[3] = front[CORNER] = rule.no_path()
        read_cell(&front[CORNER], row, valid, span.start - 1)
        for k in range(lag):
            above[k] = rule.no_path()
            for c in range(width):
                ys[k * width + c] = splat(pair.y[c])

        j = span.start
        while j < stop:
            count = min(lag, stop - j)
            for k in range(count):
                read_cell(&above[k], row, valid, j + k)
                step = pair.y + min(j + k, pair.n - 1) * width
                for c in range(width):
                    ys[k * width + c] = shift_in(step[c], ys[k * width + c])
            advance(sweep, front, above, ys, j, j + count)
            for k in range(count if j - delay >= span.start else 0):
                write_cell(&above[k], row, j + k - delay)
            j += count
            poll(sweep)
        valid = span
        i += PASS_ROWS

    sweep.tap.row = NULL
    if not span.start < span.stop == pair.n:
        return rule.without_path()
    if rule.sums_cells():
        front[TOTAL] = total_of_lanes(&front[TOTAL])
    return rule.result(constants, &front[(pair.m - 1) % ROWS], &front[TOTAL], lane, pair)
