# A batch of pairs of one shape, within Sakoe and Chiba's band, with no masks and no wasted cells.
#
# Each row of the band starts and ends one column after the row above. So a strip is a triangle,
# then whole columns, then another triangle:
#
#     x x x x x x . . .
#     . x x x x x x . .
#     . . x x x x x x .
#     . . . x x x x x x


cdef inline bint suits_diagonal_band(
    const Sweep* sweep, Cell* rule, const Pair* pairs
) noexcept nogil:
    cdef index lane
    if not rule.takes_costs() or rule.free_start() or not has_plain_squares(&sweep.ground):
        return False
    if sweep.band.kind != SAKOE_CHIBA or sweep.band.radius == 0:  # the triangles would overlap
        return False
    for lane in range(1, LANES):
        if pairs[lane].m != pairs[0].m or pairs[lane].n != pairs[0].n:
            return False
    return True


cdef int sweep_diagonal_band(
    Sweep* sweep, Cell* rule, const Pair* pairs, bint shared, double* out
) except -1 nogil:
    cdef index strip, lane, i = 0, m = pairs[0].m, n = pairs[0].n
    cdef index before = sweep.band.radius + max(0, m - n), after = sweep.band.radius + max(0, n - m)
    cdef Cell front[FRONT_SIZE]
    cdef Cell* row = <Cell*> sweep.cells.data() + 1
    cdef Span valid = Span(-1, 0)
    row[valid.start] = rule.origin(&sweep.constants)
    widen(row, &valid, Span(0, min(after, n)))
    for strip in range((m + ROWS - 1) // ROWS):
        i = strip * ROWS
        load_rows(sweep, pairs, i, shared, False)
        sweep_parallelogram(sweep, &front[0], row, Span(i - before, i + after + 1), n)
        row[valid.start] = rule.no_path()
        sweep.work += min(before + after, n) + ROWS
        poll(sweep)
    for lane in range(LANES):
        out[lane] = rule.result(&sweep.constants, &front[m - 1 - i], NULL, lane, pairs[lane])
    return 0


cdef inline void sweep_parallelogram(
    Sweep* sweep, Cell* front, Cell* row, Span first_row, index n
) noexcept nogil:
    """One strip, of which the columns 0 .. n - 1 exist."""
    cdef index j, start = first_row.start, stop = first_row.stop
    cdef const Constants* constants = &sweep.constants
    cdef Cell cells[FRONT_SIZE]
    cdef Column column = Column(
        sweep.columns.data() + max(start, 0), sweep.xs.data(), NULL, splat(0)
    )
    cells[0] = cells[1] = cells[2] = cells[3] = front.no_path()
    cells[CORNER] = row[max(start, 0) - 1]
    if stop <= n:  # just past the end of the row above
        row[stop - 1] = front.no_path()
    if start >= 0:
        sweep_column(STEPS, constants, &column, 0, 1, &cells[0], row + start)
    if 0 <= start + 1 < n:
        sweep_column(STEPS, constants, &column, 0, 2, &cells[0], row + start + 1)
    if 0 <= start + 2 < n:
        sweep_column(STEPS, constants, &column, 0, 3, &cells[0], row + start + 2)
    for j in range(max(start + 3, 0), min(stop, n)):
        sweep_column(STEPS, constants, &column, 0, ROWS, &cells[0], row + j)
    if stop < n:
        sweep_column(STEPS, constants, &column, 1, ROWS, &cells[0], row + stop)
    if stop + 1 < n:
        sweep_column(STEPS, constants, &column, 2, ROWS, &cells[0], row + stop + 1)
    if stop + 2 < n:
        sweep_column(STEPS, constants, &column, 3, ROWS, &cells[0], row + stop + 2)
    copy_front(front, &cells[0])
