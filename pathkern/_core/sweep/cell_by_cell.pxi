# The rules of one number a cell, without lanes: for a pair too small, or in too narrow a band, to
# repay setting those up, and for callers who want the whole table.
#
# Only the first lane of a cell is read, so the compiler drops most of the rest. These rules treat
# `up` and `left` alike, and wait least for `up`. So `left`, the last to be ready, goes there.

cdef enum:
    CELLS_PER_POLL = 1 << 20  # a few milliseconds


cdef struct Table:
    # One pair's table, of which only the latest row is kept.
    const Band* band
    const Constants* constants
    Pair pair
    index width
    real* row    # from column -1
    Span valid   # the columns of it that were written
    char* moves  # NULL, or a `best_move` for each cell; a row's moves start where its band does
    index stride


cdef inline index widest_row(const Band* band, index m, index n) noexcept nogil:
    """No row of the band has more cells."""
    return min(n, 2 * band.radius + 1 + max(m - n, n - m)) if band.kind == SAKOE_CHIBA else n


cdef inline real number_in(Traced cell) noexcept nogil:
    return first_lane((<Vec*> &cell)[0])


cdef inline void fill_row(
    Traced* rule, const Table* table, index i, Span span, index width, bint traced
) noexcept nogil:
    cdef const real* x = table.pair.x + i * width
    cdef const real* y = table.pair.y
    cdef real* row = table.row
    cdef char* moves = table.moves + (i * table.stride if traced else 0)
    cdef Traced up, left = rule.no_path(), diagonal = filled(rule, splat(row[span.start - 1]))
    cdef Constants constants
    cdef Vec cost
    cdef real gap, square
    cdef index j, c
    constants.threshold = table.constants.threshold
    for j in range(span.start, span.stop):
        gap = x[0] - y[j * width]
        square = gap * gap
        for c in range(1, width):
            gap = x[c] - y[j * width + c]
            square += gap * gap
        cost, up = splat(square), filled(rule, splat(row[j]))
        if traced:
            moves[j - span.start] = <char> first_lane(
                best_move(&constants, &cost, up, left, diagonal, 1)
            )
        left, diagonal = rule.step(&constants, &cost, left, up, diagonal), up
        row[j] = number_in(left)


cdef void fill_rows(Traced* rule, Table* table, index start, index stop) noexcept nogil:
    cdef real nothing = number_in(rule.no_path())
    cdef Span span
    cdef index i, j
    for i in range(start, stop):
        span = band_row(table.band, table.pair.m, table.pair.n, i)
        for j in range(span.start - 1, table.valid.start):
            table.row[j] = nothing
        for j in range(table.valid.stop, span.stop):
            table.row[j] = nothing
        if table.width == 1 and table.moves == NULL:  # constants give each case a loop of its own
            fill_row(rule, table, i, span, 1, False)
        elif table.width == 1:
            fill_row(rule, table, i, span, 1, True)
        else:
            fill_row(rule, table, i, span, table.width, table.moves != NULL)
        table.valid = span


cdef double solve_table(Traced* rule, Table* table, list path) except? -1:
    cdef index m = table.pair.m, n = table.pair.n, i = 0, j = n - 1
    cdef index stride = widest_row(table.band, m, n), rows = 1 + CELLS_PER_POLL // stride
    cdef vector[real] row = vector[real](n + 1)
    cdef vector[char] moves = vector[char](0 if path is None else m * stride)
    cdef int move
    table.row, table.valid, table.stride = row.data() + 1, Span(-1, 0), stride
    table.moves = <char*> NULL if path is None else moves.data()
    row[0] = number_in(rule.origin(table.constants))
    while i + rows < m:
        with nogil:
            fill_rows(rule, table, i, i + rows)
        PyErr_CheckSignals()
        i += rows
    fill_rows(rule, table, i, m)

    if not table.valid.start <= j < table.valid.stop:
        return rule.without_path()
    cdef Traced last = filled(rule, splat(table.row[j]))
    cdef double value = rule.result(table.constants, &last, NULL, 0, table.pair)
    i = m - 1
    while path is not None and i >= 0 and j >= 0 and value < INFINITY:
        move = moves[i * stride + j - band_row(table.band, m, n, i).start]
        if Traced is not Lcss or move == GO_DIAGONALLY:
            path.append((i, j))
        i, j = i - (move & GO_UP != 0), j - (move & GO_LEFT != 0)
    return value


cdef double cell_by_cell(rule, const Band* band, Pair pair, index width, list path) except? -1:
    """The rule's result, or nan if it has no such route.

    Unless `path` is None, it gets the best alignment, last cell first.
    """
    cdef Constants constants
    cdef Table table
    cdef str name = (<tuple> rule)[0]  # quicker than by name
    table.band, table.constants, table.pair, table.width = band, &constants, pair, width
    constants.threshold = 0
    if name == "dtw":
        return solve_table(<Dtw*> NULL, &table, path)
    if name == "frechet":
        return solve_table(<Frechet*> NULL, &table, path)
    if name == "lcss" and band.kind == EVERYWHERE:  # its count goes on outside a band
        constants.threshold = rule.threshold
        return solve_table(<Lcss*> NULL, &table, path)
    return NAN


cdef void accumulate(Traced* rule, real[:, ::1] table, const unsigned char* mask) noexcept nogil:
    cdef Traced up, left, diagonal, origin = rule.origin(NULL)
    cdef Traced above_first_row = origin if rule.free_start() else rule.no_path()
    cdef Vec cost
    cdef index i, j, n = table.shape[1]
    cdef real* row
    for i in range(table.shape[0]):
        row, left = &table[i, 0], rule.no_path()
        diagonal = left if i else origin
        for j in range(n):
            cost = splat(row[j] if mask == NULL or mask[i * n + j] else rule.outside())
            up = filled(rule, splat(row[j - n] if i else number_in(above_first_row)))
            left, diagonal = rule.step(NULL, &cost, left, up, diagonal), up
            row[j] = number_in(left)


def accumulate_table(rule, real[:, ::1] table, const unsigned char[:, ::1] mask=None):
    """Replace a table of costs by the rule's cells. No path enters where `mask` is 0."""
    cdef const unsigned char* allowed = <const unsigned char*> NULL if mask is None else &mask[0, 0]
    if rule.name == "frechet":
        accumulate(<Frechet*> NULL, table, allowed)
    elif rule.name == "subsequence_dtw":
        accumulate(<SubsequenceDtw*> NULL, table, allowed)
    else:
        accumulate(<Dtw*> NULL, table, allowed)
