# The way back through one block of DTW's table, from a row that a sweep has kept.

cdef enum Move:
    DIAGONAL, UP, LEFT


def trace_block(
    band_spec, bint symbols, const real[:, ::1] x, const real[:, ::1] y,
    index top, index bottom, index first, const real[::1] row_above,
):
    """Recompute rows top .. bottom - 1 from column `first`, and walk back from the last cell.

    `row_above` starts at column first - 1 and ends at the last cell's column. Returns that cell's
    cost, the cells visited, and the column at which the walk leaves for the row above.
    """
    cdef Band band = read_band(band_spec)
    cdef Span span, valid = Span(first - 1, first - 1 + row_above.shape[0])
    cdef Span window = Span(first, valid.stop)
    cdef vector[real] costs = vector[real](row_above.shape[0])
    cdef vector[char] moves
    cdef vector[index] origins  # where column 0 of each row would lie in `moves`
    cdef index i, j, c, shift = 1 - first
    cdef real cost, best, left, up, diagonal
    cdef Move move
    memcpy(costs.data(), &row_above[0], costs.size() * sizeof(real))
    for i in range(top, bottom):
        PyErr_CheckSignals()
        span = overlap(band_row(&band, x.shape[0], y.shape[0], i), window)
        origins.push_back(<index> moves.size() - span.start)
        moves.resize(moves.size() + max(0, span.stop - span.start))
        left = diagonal = INFINITY
        if valid.start < span.start <= valid.stop:
            diagonal = costs[span.start - 1 + shift]
        for j in range(span.start, span.stop):
            cost = 0
            for c in range(x.shape[1]):
                cost += (x[i, c] - y[j, c]) * (x[i, c] - y[j, c])
            up = costs[j + shift] if valid.start <= j < valid.stop else INFINITY
            best = min(diagonal, up)
            moves[origins.back() + j] = LEFT if left < best else UP if up < diagonal else DIAGONAL
            left = costs[j + shift] = min(best, left) + (min(cost, <real> 1) if symbols else cost)
            diagonal = up
        valid = span

    i, j, cells = bottom - 1, window.stop - 1, []
    cost = costs[j + shift] if valid.start <= j < valid.stop else INFINITY
    while i >= top and cost < INFINITY:
        cells.append((i, j))
        move = <Move> moves[origins[i - top] + j]
        i, j = i - (move != LEFT), j - (move != UP)
    return cost, cells, j
