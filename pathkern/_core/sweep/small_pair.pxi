# DTW a cell at a time, with its path: for a pair too small, or in too narrow a band, to be worth
# setting up the lanes.

cdef enum Move:
    DIAGONAL, UP, LEFT


cdef inline index widest_row(const Band* band, index m, index n) noexcept nogil:
    """No row of the band has more cells."""
    return min(n, 2 * band.radius + 1 + max(m - n, n - m)) if band.kind == SAKOE_CHIBA else n


cdef real scalar_dtw(const Band* band, Pair pair, index width, list path) except? -1:
    """The squared distance. Unless `path` is None, it gets the best alignment, last cell first."""
    cdef vector[real] row = vector[real](pair.n + 1)
    cdef index stride = widest_row(band, pair.m, pair.n)  # a row's moves start where the band does
    cdef vector[char] moves = vector[char](0 if path is None else pair.m * stride)
    cdef real* costs = row.data() + 1  # the row above, which is 0 before its first column
    cdef char* row_moves = moves.data()
    cdef bint traced = path is not None
    cdef Span span, valid = Span(-1, 0)
    cdef index i, j, c
    cdef real cost, gap, best, left, up, diagonal
    cdef Move move

    for i in range(pair.m):
        span = band_row(band, pair.m, pair.n, i)
        left = diagonal = INFINITY
        if valid.start < span.start <= valid.stop:
            diagonal = costs[span.start - 1]
        for j in range(span.start, span.stop):
            gap = pair.x[i * width] - pair.y[j * width]
            cost = gap * gap
            for c in range(1, width):
                gap = pair.x[i * width + c] - pair.y[j * width + c]
                cost += gap * gap
            up = costs[j] if valid.start <= j < valid.stop else INFINITY
            best = min(diagonal, up)
            if traced:  # ties go to the diagonal, and then up, as in tslearn
                move = <Move> max(LEFT * (left < best), UP * (up < diagonal))
                row_moves[i * stride + j - span.start] = move
            left = costs[j] = min(best, left) + cost
            diagonal = up
        valid = span

    i, j = pair.m - 1, pair.n - 1
    cost = costs[j] if valid.start <= j < valid.stop else INFINITY
    while traced and i >= 0 and cost < INFINITY:
        path.append((i, j))
        move = <Move> row_moves[i * stride + j - band_row(band, pair.m, pair.n, i).start]
        i, j = i - (move != LEFT), j - (move != UP)
    return cost
