# One pair in each lane. Nothing crosses lanes, and the pairs may differ in length.

cdef enum:
    TRANSPOSED_AT_ONCE = 64


cdef int load_batch(
    Sweep* sweep, Cell* kind, const Pair* pairs, index m, index n, bint banded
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
            set_steps(sweep, kind, lane, pairs[lane])
        fresh[lane] = pairs[lane].y != sweep.loaded[lane].y or longer
        sweep.loaded[lane] = pairs[lane]
        # Past a lane's end, any real step will do.
        for j in range(pairs[lane].n, n if longer else 0):
            put_step(sweep.columns.data() + j * width, 1, lane, pairs[lane].y, width)
        if fresh[lane]:
            most = max(most, pairs[lane].n * width)
    # Steps lie end to end in both layouts. All lanes fill one block while it is in the cache.
    for block in range((most + TRANSPOSED_AT_ONCE - 1) // TRANSPOSED_AT_ONCE):
        j = block * TRANSPOSED_AT_ONCE
        for lane in range(LANES):
            size = min(<index> TRANSPOSED_AT_ONCE, pairs[lane].n * width - j)
            if fresh[lane] and size > 0:
                put_step(sweep.columns.data() + j, 1, lane, pairs[lane].y + j, size)
    if banded and reshaped:
        sweep.limit_table.resize(2 * ROWS * strips)
        sweep.reaches.assign(strips, Reach(Span(0, 0), Span(0, n)))
        for j in range(strips * ROWS):
            for lane in range(LANES):
                set_limits(
                    &sweep.reaches[j // ROWS], &sweep.limit_table[j // ROWS * 2 * ROWS], lane,
                    j % ROWS, band_row(&sweep.band, pairs[lane].m, pairs[lane].n, j), 0,
                )
    return 0


cdef inline void load_rows(
    Sweep* sweep, const Pair* pairs, index i, bint shared, bint in_place
) noexcept nogil:
    """Fill `sweep.xs`; or, if `in_place` allows it, show the ground where the rows lie."""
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
    """Make the row readable over `wanted`: outside `valid`, no path reaches it."""
    cdef index j
    for j in range(wanted.start, min(wanted.stop, valid.start)):
        row[j] = no_path(row)
    for j in range(max(wanted.start, valid.stop), wanted.stop):
        row[j] = no_path(row)


cdef int weigh_batch(Sweep* sweep, const Pair* pairs, bint shared, double* out) except -1 nogil:
    """The path kernel of pairs that all have the shape of `sweep.weights`."""
    cdef index strip, i, j, count, n = pairs[0].n
    cdef Vec total = splat(0)
    cdef Vec ground[CHUNK * ROWS]
    cdef const Vec* ys
    cdef Span span
    for strip in range((pairs[0].m + ROWS - 1) // ROWS):
        i = strip * ROWS
        load_rows(sweep, pairs, i, shared, True)
        span = sweep.reaches[strip].counted
        j = span.start
        while j < span.stop:
            count, ys = min(<index> CHUNK, span.stop - j), &sweep.columns[j * sweep.ground.width]
            compare_steps(&sweep.ground, sweep.xs.data(), ys, count, ground)
            finish_steps(&sweep.ground, sweep.xs.data(), ys, count, ground)
            total = total + weighted_sum(ground, sweep.weights + i * n + j, n, count)
            j += count
        sweep.work += n * (1 + sweep.ground.width // 4)
        poll(sweep)
    for j in range(LANES):
        out[j] = lanes_of(&total)[j]
    return 0


cdef int sweep_batch(
    Sweep* sweep, Cell* kind, const Pair* pairs, const Vec* cutoff, double* out
) except -1 nogil:
    """Give each of LANES pairs its result. With a cutoff, DTW above it may come out as inf."""
    cdef index lane, strip, i, j, stop, m = 0, n = 0
    cdef index shortest = pairs[0].m, width = sweep.ground.width
    cdef bint shared = True, banded = Cell is PathCell or sweep.band.kind != EVERYWHERE
    cdef bint weighed = Cell is PathCell
    cdef Cell front[ROWS + 1]
    cdef Span span, wanted, valid = Span(-1, 0)
    for lane in range(LANES):
        m, n = max(m, pairs[lane].m), max(n, pairs[lane].n)
        shortest = min(shortest, pairs[lane].m)
        shared = shared and pairs[lane].x == pairs[0].x
        weighed = weighed and pairs[lane].m == sweep.weights_m and pairs[lane].n == sweep.weights_n
        out[lane] = INFINITY if Cell is DtwCell else 0 if Cell is PathCell else -INFINITY
    load_batch(sweep, kind, pairs, m, n, banded)
    if weighed:
        return weigh_batch(sweep, pairs, shared, out)
    if cutoff != NULL:
        sweep.cutoffs.assign((m + ROWS - 1) // ROWS, cutoff[0])
        if banded:
            tighten_cutoffs(sweep, pairs, sweep.cutoffs.size(), n, shared, cutoff[0])
    cdef Cell* row = <Cell*> sweep.cells.data() + 1
    row[valid.start] = origin(sweep, kind)
    sweep.lag = sweep.forward_kernel = splat(0)

    for strip in range((m + ROWS - 1) // ROWS):
        i = strip * ROWS
        wanted = sweep.clear = Span(0, n)
        if banded:
            wanted, sweep.clear = sweep.reaches[strip].counted, sweep.reaches[strip].clear
            sweep.limits = &sweep.limit_table[2 * i]
        span = wanted
        if cutoff != NULL:
            span = overlap(wanted, Span(valid.start, valid.stop + ROWS))
            cutoff = &sweep.cutoffs[strip]
        load_rows(sweep, pairs, i, shared, True)
        sweep.row = splat(i)
        widen(row, &valid, Span(span.start - 1, span.stop))
        front[0] = front[1] = front[2] = front[3] = no_path(kind)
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
                    out[lane] = result(sweep, &front[pairs[lane].m - 1 - i], lane, pairs[lane])
            j = stop
            if Cell is DtwCell:
                if cutoff != NULL and j == span.stop and still_promising(front, cutoff[0]):
                    span.stop = min(j + 2 * ROWS, wanted.stop)
                    widen(row, &valid, Span(j, span.stop))
        valid = span
        if Cell is DtwCell:
            if cutoff != NULL:
                valid = promising_part(row, span, cutoff[0])
                if valid.start >= valid.stop:
                    break
        poll(sweep)

    if Cell is PathCell:
        for lane in range(LANES if sweep.both_ways else 0):
            out[lane] = (out[lane] + lanes_of(&sweep.forward_kernel)[lane]) / 2
    return 0
