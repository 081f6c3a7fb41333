# A batch: one pair in each lane. Nothing crosses lanes, and the pairs may differ in length.

cdef enum:
    TRANSPOSED_AT_ONCE = 64  # numbers from each lane: their vectors take a small part of L1


cdef int load_batch(
    Sweep* sweep, Cell* rule, const Pair* pairs, index m, index n, bint banded
) except -1 nogil:
    """Transpose the second sequences and tabulate the band, unless the last batch has."""
    cdef index lane, j, width = sweep.ground.width, parts = sizeof(Cell) // sizeof(Vec)
    cdef index strips = (m + ROWS - 1) // ROWS, block, size, most = 0
    cdef bint fresh[LANES]
    cdef bint longer = sweep.columns.size() < <size_t> (n * width), reshaped = False
    if longer:
        sweep.columns.resize(n * width)
    if sweep.cells.size() < <size_t> ((n + 1) * parts):
        sweep.cells.resize((n + 1) * parts)
    for lane in range(LANES):
        if pairs[lane].m != sweep.loaded[lane].m or pairs[lane].n != sweep.loaded[lane].n:
            reshaped = True
            rule.set_weights(&sweep.constants, lane, pairs[lane])
        fresh[lane] = pairs[lane].y != sweep.loaded[lane].y or longer
        sweep.loaded[lane] = pairs[lane]
        # Columns past a pair's end are swept but never read, so any finite step will do.
        for j in range(pairs[lane].n, n if longer else 0):
            put_step(sweep.columns.data() + j * width, 1, lane, pairs[lane].y, width)
        if fresh[lane]:
            most = max(most, pairs[lane].n * width)
    if most:
        sweep.column_ranges.clear()
    # Steps lie end to end in both layouts. All lanes fill one block while it is in the cache.
    for block in range((most + TRANSPOSED_AT_ONCE - 1) // TRANSPOSED_AT_ONCE):
        j = block * TRANSPOSED_AT_ONCE
        for lane in range(LANES):
            size = min(<index> TRANSPOSED_AT_ONCE, pairs[lane].n * width - j)
            if fresh[lane] and size > 0:
                put_step(sweep.columns.data() + j, 1, lane, pairs[lane].y + j, size)
    if banded and reshaped:
        sweep.limit_table.resize(2 * ROWS * strips)
        sweep.reaches.assign(strips, reach_of_no_rows(&sweep.band, n, n))
        for j in range(strips * ROWS):
            for lane in range(LANES):
                set_limits(
                    &sweep.reaches[j // ROWS], &sweep.limit_table[j // ROWS * 2 * ROWS], lane,
                    j % ROWS, band_row(&sweep.band, pairs[lane].m, pairs[lane].n, j), 0,
                )
    return 0


cdef inline bint share_a_row(const Pair* pairs) noexcept nogil:
    """Whether every lane has the same first sequence."""
    cdef index lane
    for lane in range(1, LANES):
        if pairs[lane].x != pairs[0].x:
            return False
    return True


cdef inline void load_rows(
    Sweep* sweep, const Pair* pairs, index i, bint shared, bint in_place
) noexcept nogil:
    """Put the strip's ROWS steps from i into `sweep.xs`. With `shared`, all lanes have the same.

    If `in_place` allows it, shared steps of several channels are not copied: the ground reads them
    where they are.
    """
    cdef index lane, r, width = sweep.ground.width
    cdef Vec* xs = sweep.xs.data()
    cdef const real* x
    sweep.ground.shared_rows[0] = NULL
    if shared and in_place and can_share_rows(&sweep.ground):
        for r in range(ROWS):
            sweep.ground.shared_rows[r] = pairs[0].x + min(i + r, pairs[0].m - 1) * width
        return
    if shared:
        splat_rows(xs, pairs[0].x, i, pairs[0].m, width)
        return
    for lane in range(LANES):
        x = pairs[lane].x + i
        if width == 1 and i + ROWS <= pairs[lane].m:
            lanes_of(xs)[lane], lanes_of(xs + 1)[lane] = x[0], x[1]
            lanes_of(xs + 2)[lane], lanes_of(xs + 3)[lane] = x[2], x[3]
            continue
        for r in range(ROWS):
            x = pairs[lane].x + min(i + r, pairs[lane].m - 1) * width
            put_step(xs + r, ROWS, lane, x, width)


cdef inline void widen(Cell* row, Span* valid, Span wanted) noexcept nogil:
    """Fill with `no_path` the columns that are `wanted`, but that the last strip did not write."""
    cdef index j
    for j in range(wanted.start, min(wanted.stop, valid.start)):
        row[j] = row.no_path()
    for j in range(max(wanted.start, valid.stop), wanted.stop):
        row[j] = row.no_path()


cdef int sweep_batch(
    Sweep* sweep, Cell* rule, const Pair* pairs, const Vec* cutoff, double* out
) except -1 nogil:
    """Give each of LANES pairs its result. With a cutoff, DTW above it may come out as inf."""
    cdef index lane, strip, i, j, stop, m = 0, n = 0
    cdef index shortest = pairs[0].m, width = sweep.ground.width
    cdef bint shared = share_a_row(pairs), banded = is_masked(sweep, rule)
    cdef Cell front[FRONT_SIZE]
    for lane in range(LANES):
        m, n = max(m, pairs[lane].m), max(n, pairs[lane].n)
        shortest = min(shortest, pairs[lane].m)
        out[lane] = rule.without_path()
    load_batch(sweep, rule, pairs, m, n, banded)
    if rule.whole_batch(sweep, pairs, out):
        return 0
    if not rule.prunes():
        cutoff = NULL
    if cutoff == NULL and suits_diagonal_band(sweep, rule, pairs):
        return sweep_diagonal_band(sweep, rule, pairs, shared, out)
    if cutoff != NULL:
        sweep.cutoffs.assign((m + ROWS - 1) // ROWS, cutoff[0])
        if banded:
            tighten_cutoffs(sweep, pairs, sweep.cutoffs.size(), n, shared, cutoff[0])
    cdef Cell* row = <Cell*> sweep.cells.data() + 1
    cdef Span span, wanted, valid = Span(-1, n if rule.free_start() else 0)
    for j in range(valid.start, valid.stop):
        row[j] = rule.origin(&sweep.constants)
    front[TOTAL] = rule.no_path()
    sweep.lag = splat(0)

    for strip in range((m + ROWS - 1) // ROWS):
        i = strip * ROWS
        wanted = sweep.clear = Span(0, n)
        if banded:
            wanted, sweep.clear = sweep.reaches[strip].counted, sweep.reaches[strip].clear
            sweep.limits = &sweep.limit_table[2 * i]
        span = wanted
        if cutoff != NULL:  # start with the columns that the surviving cells above can reach
            span = overlap(wanted, Span(valid.start, valid.stop + ROWS))
            cutoff = &sweep.cutoffs[strip]
        load_rows(sweep, pairs, i, shared, True)
        sweep.row = splat(i)
        widen(row, &valid, Span(span.start - 1, span.stop))
        front[0] = front[1] = front[2] = front[3] = rule.no_path()
        front[CORNER] = row[span.start - 1]

        j = span.start
        while j < span.stop:
            stop = span.stop
            for lane in range(LANES if i + ROWS >= shortest else 0):  # halt where a pair ends
                if i < pairs[lane].m <= i + ROWS and j < pairs[lane].n < stop:
                    stop = pairs[lane].n
            advance(sweep, front, row + j, &sweep.columns[j * width], j, stop)
            for lane in range(LANES if i + ROWS >= shortest else 0):
                if i < pairs[lane].m <= i + ROWS and pairs[lane].n == stop:
                    out[lane] = rule.result(
                        &sweep.constants, &front[pairs[lane].m - 1 - i], &front[TOTAL], lane,
                        pairs[lane],
                    )
            j = stop
            if cutoff != NULL and j == span.stop and still_promising(<Vec*> front, cutoff[0]):
                span.stop = min(j + 2 * ROWS, wanted.stop)
                widen(row, &valid, Span(j, span.stop))
        valid = span
        if cutoff != NULL:
            valid = promising_part(<Vec*> row, span, cutoff[0])
            if valid.start >= valid.stop:
                break
        poll(sweep)
    return 0
