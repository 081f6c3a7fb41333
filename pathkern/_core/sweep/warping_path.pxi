# One block of DTW's table, a cell at a time, and the way back through it.

cdef enum Move:
    DIAGONAL, UP, LEFT


cdef inline real dtw_block(
    const Band* band, bint symbols, real scale, Pair pair, index width, Span rows, Span window,
    real* costs, list cells, index* leaves_at,
) except? -1:
    """The cost of the block's last cell. `costs` is the row above, from one column before.

    Each difference between steps is multiplied by `scale`.

    Unless `cells` is None, it gets the cells on the way back from there, and `leaves_at` the
    column at which that way leaves for the row above.
    """
    cdef Span span, valid = Span(window.start - 1, window.stop)
    cdef vector[char] moves
    cdef vector[index] origins  # where column 0 of each row would lie in `moves`
    cdef index i, j, c, size = 0, shift = 1 - window.start
    cdef real cost, gap, best, left, up, diagonal
    cdef bint traced = cells is not None
    cdef char* row_moves = NULL
    cdef Move move
    if traced:
        origins.resize(rows.stop - rows.start)
        for i in range(rows.start, rows.stop):
            span = overlap(band_row(band, pair.m, pair.n, i), window)
            origins[i - rows.start] = size - span.start
            size += max(0, span.stop - span.start)
        moves.resize(size)

    for i in range(rows.start, rows.stop):
        if size > WORK_PER_POLL:
            PyErr_CheckSignals()
        span = overlap(band_row(band, pair.m, pair.n, i), window)
        if traced and span.start < span.stop:
            row_moves = &moves[origins[i - rows.start] + span.start]
        left = diagonal = INFINITY
        if valid.start < span.start <= valid.stop:
            diagonal = costs[span.start - 1 + shift]
        for j in range(span.start, span.stop):
            gap = (pair.x[i * width] - pair.y[j * width]) * scale
            cost = gap * gap
            for c in range(1, width):
                gap = (pair.x[i * width + c] - pair.y[j * width + c]) * scale
                cost += gap * gap
            up = costs[j + shift] if valid.start <= j < valid.stop else INFINITY
            best = min(diagonal, up)
            if traced:
                row_moves[j - span.start] = max(LEFT * (left < best), UP * (up < diagonal))
            left = costs[j + shift] = min(best, left) + (min(cost, <real> 1) if symbols else cost)
            diagonal = up
        valid = span

    i, j = rows.stop - 1, window.stop - 1
    cost = costs[j + shift] if valid.start <= j < valid.stop else INFINITY
    while traced and i >= rows.start and cost < INFINITY:
        cells.append((i, j))
        move = <Move> moves[origins[i - rows.start] + j]
        i, j = i - (move != LEFT), j - (move != UP)
    leaves_at[0] = j
    return cost


def trace_block(
    band_spec, bint symbols, real scale, const real[:, ::1] x, const real[:, ::1] y,
    index top, index bottom, index first, const real[::1] row_above,
):
    """Recompute rows top .. bottom - 1 from column `first`, and walk back from the last cell.

    `row_above` starts at column first - 1 and ends at the last cell's column. Returns that cell's
    cost, the cells visited, and the column at which the walk leaves for the row above.
    """
    cdef Band band = read_band(band_spec)
    cdef vector[real] costs = vector[real](row_above.shape[0])
    cdef index leaves_at
    cdef list cells = []
    memcpy(costs.data(), &row_above[0], costs.size() * sizeof(real))
    cost = dtw_block(
        &band, symbols, scale, Pair(&x[0, 0], &y[0, 0], x.shape[0], y.shape[0]), x.shape[1],
        Span(top, bottom), Span(first, first - 1 + row_above.shape[0]), costs.data(), cells,
        &leaves_at,
    )
    return cost, cells, leaves_at
