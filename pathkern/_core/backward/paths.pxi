# Best paths, under the rules whose cell is one number.
#
# A tile's record holds the move by which the best path reaches each cell: two bits, with a strip's
# ROWS moves packed into one whole number. The walk back reads only those.

ctypedef fused Traced:
    Dtw
    SubsequenceDtw
    Frechet
    Lcss

cdef enum:
    # The moves. A step of the walk takes bit 0 from its row and bit 1 from its column.
    GO_UP = 1, GO_LEFT = 2, GO_DIAGONALLY = 3

cdef enum:
    PATH_SIDE = 128    # these rules are so quick that smaller tiles spend their time loading
    WHOLE_PATH = 1024  # beyond it, recomputing the few tiles on the path beats recording all


cdef cppclass Paths:
    Constants constants
    double* results
    # Pair k's path is cells[starts[k] : stops[k]], as rows and columns. It grows at its start.
    int64_t* cells
    int64_t* starts


cdef inline Vec best_move(
    const Constants* constants, const Vec* cost, Traced up, Traced left, Traced diagonal, real unit
) noexcept nogil:
    """In multiples of `unit`. Ties fall as they do in tslearn."""
    cdef Vec go_up = splat(GO_UP * unit), go_left = splat(GO_LEFT * unit), best
    if Traced is Lcss:
        return where_at_most(
            cost[0], splat(constants.threshold), splat(GO_DIAGONALLY * unit),
            where_at_most(up.matches, left.matches, go_left, go_up),
        )
    else:
        best = least(up.cost, left.cost, diagonal.cost)
        return where_at_most(
            diagonal.cost, best, splat(GO_DIAGONALLY * unit),
            where_at_most(up.cost, best, go_up, go_left),
        )


cdef inline void trace_columns(
    const Constants* constants, Traced* front, Traced* above, const Vec* xs, const Vec* at,
    index count, Vec* moves, bint from_steps, bint recording,
) noexcept nogil:
    """Move a strip's front on. `at` holds its costs or, with `from_steps`, one channel's steps."""
    cdef Traced left0 = front[0], left1 = front[1], left2 = front[2], left3 = front[3]
    cdef Traced corner = front[CORNER], up, cell
    cdef Vec cost, move
    cdef index j
    for j in range(count):
        up = above[j]
        cost = strip_cost(xs, at, j, 0, from_steps)
        move = best_move(constants, &cost, up, left0, corner, 1)
        cell = front.step(constants, &cost, up, left0, corner)
        corner, up = up, cell
        cost = strip_cost(xs, at, j, 1, from_steps)
        move = move + best_move(constants, &cost, up, left1, left0, 4)
        cell = front.step(constants, &cost, up, left1, left0)
        left0, up = up, cell
        cost = strip_cost(xs, at, j, 2, from_steps)
        move = move + best_move(constants, &cost, up, left2, left1, 16)
        cell = front.step(constants, &cost, up, left2, left1)
        left1, up = up, cell
        cost = strip_cost(xs, at, j, 3, from_steps)
        move = move + best_move(constants, &cost, up, left3, left2, 64)
        above[j] = left3 = front.step(constants, &cost, up, left3, left2)
        left2 = up
        if recording:
            moves[j] = move
    front[0], front[1], front[2], front[3], front[CORNER] = left0, left1, left2, left3, corner


cdef inline Vec strip_cost(
    const Vec* xs, const Vec* at, index j, index r, bint from_steps
) noexcept nogil:
    if not from_steps:
        return at[j * ROWS + r]
    cdef Vec gap = xs[r] - at[j]
    return gap * gap


cdef int trace_tiles(Tiling* tiling, Paths* paths, Traced* rule, bint recording) except -1 nogil:
    """Sweep forward through the tiles in the lanes."""
    cdef const Constants* constants = &paths.constants
    cdef Traced nothing = rule.no_path(), origin = rule.origin(constants)
    cdef Traced* top = 1 + <Traced*> load_border(
        tiling, <Vec*> &nothing, <Vec*> &origin, 1, rule.free_start()
    )
    cdef Traced* side = top + tiling.columns
    cdef index strip, i, j, r, lane, stop, n = tiling.columns
    cdef Vec* moves = scratch(&tiling.record, 1 + tiling.rows // ROWS * n * recording)
    cdef Traced front[CORNER + 1]
    cdef Vec costs[CHUNK * ROWS]
    cdef const Vec* xs
    cdef const Vec* ys = tiling.ys.data()
    cdef const Tile* tile
    cdef Span span, clear
    cdef bint ends, from_steps
    cdef bint plain = tiling.ground.formula == SQUARED_DISTANCE and is_one_channel(&tiling.ground)

    for strip in range(tiling.rows // ROWS):
        i, span, clear = strip * ROWS, tiling.reaches[strip].counted, tiling.reaches[strip].clear
        xs, ends = tiling.xs.data() + i, recording and i + ROWS >= tiling.first_end
        front[CORNER] = top[span.start - 1]
        (top - 1)[0] = side[i + ROWS - 1]
        for r in range(ROWS):
            front[r] = nothing if span.start else side[i + r]
        j = span.start
        while j < span.stop:
            from_steps = plain and clear.start <= j < clear.stop
            stop = clear.stop if from_steps else min(j + CHUNK, span.stop)
            if plain and j < clear.start < stop:
                stop = clear.start
            for lane in range(tiling.count if ends else 0):  # halt where a pair ends
                tile = held_tile(tiling, lane)
                if i < tile.height <= i + ROWS and j < tile.width < stop:
                    stop = tile.width
            if not from_steps:
                tile_costs(tiling, i, j, stop - j, costs)
            if from_steps and recording:  # constant arguments give each case a loop of its own
                trace_columns(constants, front, top + j, xs, ys + j, stop - j, moves + j, 1, 1)
            elif from_steps:
                trace_columns(constants, front, top + j, xs, ys + j, stop - j, NULL, 1, 0)
            elif recording:
                trace_columns(constants, front, top + j, xs, costs, stop - j, moves + j, 0, 1)
            else:
                trace_columns(constants, front, top + j, xs, costs, stop - j, NULL, 0, 0)
            for lane in range(tiling.count if ends else 0):
                tile = held_tile(tiling, lane)
                if tile.last and i < tile.height <= i + ROWS and tile.width == stop:
                    paths.results[tile.pair] = rule.result(
                        constants, &front[tile.height - 1 - i], NULL, lane,
                        tiling.pairs[tile.pair],
                    )
            j = stop
        for r in range(ROWS):
            side[i + r] = front[r] if span.stop == n else nothing
        fill_outside(<Vec*> top, span, n, <Vec*> &nothing, 1)
        moves += n * recording
    return 0


cdef inline int within_band(const Band* band, Pair pair, index i, index j, int move) noexcept nogil:
    """LCSS counts on through cells beside the band, but only those within it are all recorded."""
    cdef bint up_fits = j < band_row(band, pair.m, pair.n, i - 1).stop
    cdef bint left_fits = j > band_row(band, pair.m, pair.n, i).start
    if up_fits and left_fits:
        return move
    return GO_UP if up_fits else GO_LEFT if left_fits else GO_DIAGONALLY


cdef void walk_tiles(Tiling* tiling, Paths* paths, Traced* rule) noexcept nogil:
    """Walk back from each tile's last cell, and cut the neighbour off at the cell that is entered.

    The lanes take their steps in turn, so that the processor overlaps their waits for memory.
    """
    cdef const real* record = lanes_of(tiling.record.data())
    cdef index rows[LANES]
    cdef index columns[LANES]
    cdef int64_t* cells[LANES]
    cdef Tile tiles[LANES]
    cdef Tile* entered
    cdef index lane, k, n = tiling.columns, walking = 1
    cdef size_t i, j
    cdef int move
    for lane in range(tiling.count):
        tiles[lane] = held_tile(tiling, lane)[0]
        rows[lane], columns[lane] = tiles[lane].height - 1, tiles[lane].width - 1
        cells[lane] = paths.cells + 2 * paths.starts[tiles[lane].pair]
        if not isfinite(paths.results[tiles[lane].pair]):  # its moves could lead out of the band
            rows[lane] = columns[lane] = -1
    while walking:
        walking = 0
        for lane in range(tiling.count):
            if (rows[lane] | columns[lane]) < 0:
                continue
            i, j, walking = rows[lane], columns[lane], 1
            move = <int> record[(i // ROWS * n + j) * LANES + lane] >> 2 * (i % ROWS) & 3
            if Traced is not Lcss or move == GO_DIAGONALLY:
                cells[lane] -= 2
                cells[lane][0], cells[lane][1] = tiles[lane].row + i, tiles[lane].column + j
            elif not tiling.band.whole_rows:
                move = within_band(
                    &tiling.band, tiling.pairs[tiles[lane].pair], tiles[lane].row + i,
                    tiles[lane].column + j, move,
                )
            rows[lane], columns[lane] = i - (move & 1), j - (move >> 1)
    for lane in range(tiling.count):
        paths.starts[tiles[lane].pair] = (cells[lane] - paths.cells) // 2
        k = tiles[lane].before
        if rows[lane] < 0:
            k = tiles[lane].corner if columns[lane] < 0 else tiles[lane].above
        if k != NO_TILE and isfinite(paths.results[tiles[lane].pair]):
            entered = &tiling.tiles[k]
            entered.inflow = 0
            entered.height = tiles[lane].row + rows[lane] + 1 - entered.row
            entered.width = tiles[lane].column + columns[lane] + 1 - entered.column


cdef int trace_all(Tiling* tiling, Paths* paths, Traced* rule, index total) except -1 nogil:
    cdef index wave, taken, done = 0
    while done < total:
        done += cut_group(tiling, done, total, TileSizes(PATH_SIDE, WHOLE_PATH, 1))
        for wave in reversed(range(1, tiling.wave_count)):
            taken = 0
            while take_tiles(tiling, wave, &taken, False):
                trace_tiles(tiling, paths, rule, False)
                save_edges(tiling, 1)
        for wave in range(tiling.wave_count):
            taken = 0
            while take_tiles(tiling, wave, &taken, True):
                trace_tiles(tiling, paths, rule, True)
                walk_tiles(tiling, paths, rule)
    return 0


def trace_pairs(
    rule, ground, band, const real[:, ::1] x, const real[:, ::1] y, const int64_t[:, ::1] spans,
    int64_t[:, ::1] cells, int64_t[::1] starts, check,
):
    """Each pair's result. Its path is empty unless that is finite.

    Pair k needs room for m + n cells before cells[starts[k]]. Its path ends there, and starts[k]
    becomes the path's start.
    """
    cdef vector[Pair] pairs = read_pairs(x, y, spans)
    cdef Tiling tiling
    cdef Paths paths
    cdef int which = ("dtw", "subsequence_dtw", "frechet", "lcss").index(rule.name)
    results = numpy.empty(spans.shape[0])
    cdef double[::1] out = results
    paths.results, paths.cells, paths.starts = &out[0], &cells[0, 0], &starts[0]
    paths.constants.threshold = rule.threshold
    start_tiling(&tiling, ground, band, x.shape[1], pairs.data(), check)
    tiling.band.whole_rows = which == 3 and tiling.band.kind == ITAKURA  # as in `Lcss.read`
    try:
        with nogil:
            if which == 0:
                trace_all(&tiling, &paths, <Dtw*> NULL, pairs.size())
            elif which == 1:
                trace_all(&tiling, &paths, <SubsequenceDtw*> NULL, pairs.size())
            elif which == 2:
                trace_all(&tiling, &paths, <Frechet*> NULL, pairs.size())
            else:
                trace_all(&tiling, &paths, <Lcss*> NULL, pairs.size())
    finally:
        set_float_mode(tiling.caller_mode)
    return results


def sum_along_paths(
    const int64_t[:, ::1] cells, const int64_t[::1] starts, const int64_t[::1] stops,
    const int64_t[:, ::1] spans, const double[::1] weights, const real[:, ::1] y,
    double[:, ::1] sums, double[::1] counts,
):
    """For each step of x, add up the steps of y that the paths pair it with, and their weights."""
    cdef index k, width = y.shape[1]
    cdef const int64_t* path
    with nogil:
        for k in range(spans.shape[0]):
            path = &cells[0, 0] + 2 * starts[k]
            add_partners(
                path, stops[k] - starts[k], &y[spans[k, 2], 0], width, weights[k],
                &sums[spans[k, 0], 0], &counts[spans[k, 0]],
            )


cdef inline void add_partners(
    const int64_t* path, index length, const real* y, index width, double weight, double* sums,
    double* counts,
) noexcept nogil:
    cdef index p, c, i, j
    if width == 1:  # quicker without the loop over channels
        for p in range(length):
            i, j = path[2 * p], path[2 * p + 1]
            counts[i] += weight
            sums[i] += weight * y[j]
        return
    for p in range(length):
        i, j = path[2 * p], path[2 * p + 1]
        counts[i] += weight
        for c in range(width):
            sums[i * width + c] += weight * y[j * width + c]
