# Tables cut into tiles, for the sweeps that go forward and then come back.
#
# Coming back needs what the forward sweep computed, and a whole table may not fit in memory. So
# the forward sweep keeps only each tile's last row and column. On the way back, a tile is
# recomputed from its neighbours' edges, and only if an alignment enters it.
#
# Each lane holds one tile. Tiles at the same distance from their pair's last tile form a wave,
# and do not depend on each other. So short pairs, of one tile each, fill the lanes side by side,
# and one long pair fills them with the tiles of an antidiagonal.

cdef enum:
    NO_TILE = -1
    EDGE_BYTES = 1 << 28        # tiles grow so that their edges stay within this
    SMALLEST_SIDE = 16          # below it, loading a tile takes longer than sweeping it
    LARGEST_SIDE = 1024
    VECTORS_PER_POLL = 1 << 20  # milliseconds of work


cdef struct TileSizes:
    index side   # that suits the rule
    index whole  # a pair up to this length squared is one tile, if other pairs fill the lanes
    index parts  # numbers in one cell


cdef struct Tile:
    index pair
    index row, column  # of its first cell
    index height, width
    index above, before, corner  # the neighbouring tiles, or NO_TILE
    index inflow  # -1 until the way back enters the tile; then for that sweep's own use
    bint last     # whether it ends its pair's table
    bint masked   # whether the band leaves out any of its cells


cdef cppclass Tiling:
    Ground ground
    Band band
    const Pair* pairs
    PyObject* check
    uint64_t caller_mode
    index work

    index height, width  # of every tile but those on the last row or column
    vector[Tile] tiles
    vector[vector[index]] waves  # wave 0 holds the last tile of each pair
    index wave_count
    vector[real] edges  # for each tile, its last row and then its last column

    # The tiles in the lanes. Rows and columns count from each tile's first cell.
    index held[LANES]
    index count, rows, columns
    index first_end  # the least height of a tile that is `last`; more than `rows` if none is
    bint masked
    const real* shared_x  # the rows of every lane, if they are the same ones; or NULL
    vector[Vec] xs  # strip after strip, as `grounds.pxi` lays out rows
    vector[Vec] ys
    vector[Vec] limits     # if `masked`, the first and last column of each row
    vector[Reach] reaches  # of each strip
    vector[Vec] border     # the corner, the row above, and the column before
    vector[Vec] record     # what the way back reads


cdef inline index rounded_up(index size, index unit) noexcept nogil:
    return (size + unit - 1) // unit * unit


cdef inline index even_share(index length, index most) noexcept nogil:
    """The size, a multiple of ROWS, that cuts `length` into the fewest parts of about `most`."""
    cdef index parts = (length + most - 1) // most
    return rounded_up((length + parts - 1) // parts, ROWS)


cdef inline Vec* scratch(vector[Vec]* vectors, index size) except NULL nogil:
    """Room for `size` vectors. Zeroing it, as `resize` would, can take as long as a sweep."""
    vectors.reserve(size)
    return vectors.data()


cdef void choose_tile_size(
    Tiling* tiling, index first, index count, TileSizes sizes
) noexcept nogil:
    cdef index k, side, width, m = 0, n = 0, across = 0
    cdef double cells = 0
    cdef const Pair* pair
    for k in range(first, first + count):
        pair = tiling.pairs + k
        width = band_width(&tiling.band, pair.m, pair.n)
        m, n, across = max(m, pair.m), max(n, pair.n), across + min(pair.m, width)
        cells += <double> pair.m * width
    if <double> m * n <= sizes.whole ** 2 and 3 * count >= LANES:
        side = max(m, n)
    else:
        side = across // LANES  # to fill a wave
        if tiling.ground.width > 1:  # cells are dear, so fuller waves repay more loading
            side //= 3
        side = max(<index> SMALLEST_SIDE, min(sizes.side, side))
        side = max(side, <index> (2 * cells * sizes.parts * sizeof(real) / EDGE_BYTES))
        side = min(side, <index> LARGEST_SIDE)
    tiling.height, tiling.width = even_share(m, side), even_share(n, side)


cdef struct TileRow:
    index first   # its first tile
    Span columns  # of the tiles that the band touches


cdef inline index tile_at(TileRow row, index column) noexcept nogil:
    if row.columns.start <= column < row.columns.stop:
        return row.first + column - row.columns.start
    return NO_TILE


cdef int cut_row(Tiling* tiling, index k, index a, TileRow* latest) except -1 nogil:
    """Add row a of pair k's tiles. It replaces the row above in `latest`."""
    cdef index m = tiling.pairs[k].m, n = tiling.pairs[k].n
    cdef index b, down = (m - 1) // tiling.height, across = (n - 1) // tiling.width
    cdef TileRow above = latest[0]
    cdef Tile tile
    if tiling.waves.size() <= <size_t> (down + across):
        tiling.waves.resize(down + across + 1)
    while tiling.wave_count <= down + across:  # reusing the last group's memory
        tiling.waves[tiling.wave_count].clear()
        tiling.wave_count += 1
    tile.pair, tile.inflow, tile.row = k, -1, a * tiling.height
    tile.height = min(tiling.height, m - tile.row)
    # A band's rows only ever move to the right.
    cdef Span top = band_row(&tiling.band, m, n, tile.row)
    cdef Span bottom = band_row(&tiling.band, m, n, tile.row + tile.height - 1)
    latest.first, latest.columns = tiling.tiles.size(), Span(0, across + 1)
    if not tiling.band.whole_rows:
        latest.columns = Span(top.start // tiling.width, (bottom.stop - 1) // tiling.width + 1)
    for b in range(latest.columns.start, latest.columns.stop):
        tile.column = b * tiling.width
        tile.width = min(tiling.width, n - tile.column)
        tile.above, tile.corner = tile_at(above, b), tile_at(above, b - 1)
        tile.before = tile_at(latest[0], b - 1)
        tile.last = a == down and b == across
        tile.masked = bottom.start > tile.column or top.stop < tile.column + tile.width
        tiling.waves[down - a + across - b].push_back(tiling.tiles.size())
        tiling.tiles.push_back(tile)
    return 0


cdef index cut_group(Tiling* tiling, index first, index total, TileSizes sizes) except -1 nogil:
    """Tile as many pairs from `first` as are best swept together, and return their number."""
    cdef index a, k, count = 0, longest = 0
    cdef double cells = 0
    cdef TileRow latest[LANES]
    cdef const Pair* pair
    # Once there are this many cells, the pairs so far fill the lanes on their own.
    while first + count < total and count < LANES and cells < 16.0 * (LANES * sizes.side) ** 2:
        pair = tiling.pairs + first + count
        cells += <double> pair.m * band_width(&tiling.band, pair.m, pair.n)
        count, longest = count + 1, max(longest, pair.m)
    choose_tile_size(tiling, first, count, sizes)
    tiling.tiles.clear()
    tiling.wave_count = 0
    memset(latest, 0, sizeof(latest))
    # Row by row, so that neighbouring lanes get the same part of the band, and perhaps of x.
    for a in range((longest + tiling.height - 1) // tiling.height):
        for k in range(count):
            if a * tiling.height < tiling.pairs[first + k].m:
                cut_row(tiling, first + k, a, latest + k)
    tiling.edges.reserve(tiling.tiles.size() * (tiling.height + tiling.width) * sizes.parts)
    return count


cdef inline Tile* held_tile(Tiling* tiling, index lane) noexcept nogil:
    return &tiling.tiles[tiling.held[lane]]


cdef int take_tiles(Tiling* tiling, index wave, index* taken, bint entered) except -1 nogil:
    """Load the wave's next tiles, or only those `entered`. Returns whether there were any."""
    cdef index lane, k
    tiling.count = 0
    while taken[0] < <index> tiling.waves[wave].size() and tiling.count < LANES:
        k = tiling.waves[wave][taken[0]]
        taken[0] += 1
        if not entered or tiling.tiles[k].last or tiling.tiles[k].inflow >= 0:
            tiling.held[tiling.count] = k
            tiling.count += 1
    if tiling.count == 0:
        return False
    tiling.rows = tiling.columns = tiling.masked = 0
    for lane in range(LANES):
        tiling.held[lane] = tiling.held[min(lane, tiling.count - 1)]  # idle lanes repeat a tile
        tiling.rows = max(tiling.rows, rounded_up(held_tile(tiling, lane).height, ROWS))
        tiling.columns = max(tiling.columns, held_tile(tiling, lane).width)
        tiling.masked |= held_tile(tiling, lane).masked
    tiling.first_end = tiling.rows + 1
    for lane in range(tiling.count if wave == 0 else 0):
        tiling.first_end = min(tiling.first_end, held_tile(tiling, lane).height)
    load_tile_steps(tiling)
    load_tile_limits(tiling)
    tiling.work += tiling.rows * tiling.columns * (1 + tiling.ground.width // 4)
    if tiling.work >= VECTORS_PER_POLL:
        poll_tiling(tiling)
    return True


cdef int poll_tiling(Tiling* tiling) except -1 with gil:
    tiling.work = 0
    set_float_mode(tiling.caller_mode)
    PyErr_CheckSignals()
    (<object> tiling.check)()
    flush_denormals()
    return 0


cdef inline index row_offset(size_t i, index width) noexcept nogil:
    """Where the first number of row i lies in `xs`. The others follow, ROWS apart."""
    return i // ROWS * ROWS * width + i % ROWS


cdef inline void transpose_steps(Tiling* tiling, index width, Vec* xs, Vec* ys) noexcept nogil:
    """All lanes fill a step while it is in the cache. Past a tile's end, its last step repeats."""
    cdef Pair parts[LANES]
    cdef index lane, i, j
    cdef const Tile* tile
    cdef const real* step
    for lane in range(LANES):
        tile = held_tile(tiling, lane)
        parts[lane] = Pair(
            tiling.pairs[tile.pair].x + tile.row * width,
            tiling.pairs[tile.pair].y + tile.column * width, tile.height, tile.width,
        )
        if lane == 0:
            tiling.shared_x = parts[0].x
        elif parts[lane].x != parts[0].x or parts[lane].m != parts[0].m:
            tiling.shared_x = NULL
    for i in range(tiling.rows // ROWS if tiling.shared_x != NULL else 0):
        splat_rows(xs + i * ROWS * width, parts[0].x, i * ROWS, parts[0].m, width)
    for i in range(tiling.rows if tiling.shared_x == NULL else 0):
        for lane in range(LANES):
            step = parts[lane].x + min(i, parts[lane].m - 1) * width
            put_step(xs + row_offset(i, width), ROWS, lane, step, width)
    for j in range(tiling.columns):
        for lane in range(LANES):
            step = parts[lane].y + min(j, parts[lane].n - 1) * width
            put_step(ys + j * width, 1, lane, step, width)


cdef int load_tile_steps(Tiling* tiling) except -1 nogil:
    cdef index width = tiling.ground.width
    cdef Vec* xs = scratch(&tiling.xs, tiling.rows * width)
    cdef Vec* ys = scratch(&tiling.ys, tiling.columns * width)
    if width == 1:  # compiled apart, without the loop over channels
        transpose_steps(tiling, 1, xs, ys)
    else:
        transpose_steps(tiling, width, xs, ys)
    return 0


cdef int load_tile_limits(Tiling* tiling) except -1 nogil:
    cdef index lane, i
    cdef Span span, whole = Span(0, tiling.columns)
    cdef const Tile* tile
    cdef const Pair* pair
    cdef const Tile* before = NULL
    cdef Vec* limits = scratch(&tiling.limits, 2 * tiling.rows)
    cdef bint narrowed = tiling.masked and not tiling.band.whole_rows
    cdef Reach reach = Reach(Span(0, 0 if narrowed else whole.stop), whole)
    tiling.reaches.assign(tiling.rows // ROWS, reach)
    for lane in range(LANES if tiling.masked else 0):
        tile = held_tile(tiling, lane)
        pair = tiling.pairs + tile.pair
        if before != NULL and same_place(tiling, tile, before):
            for i in range(2 * tiling.rows):
                lanes_of(limits + i)[lane] = lanes_of(limits + i)[lane - 1]
            continue
        before = tile
        for i in range(tiling.rows):
            span = band_row(&tiling.band, pair.m, pair.n, tile.row + i)
            span = overlap(Span(span.start - tile.column, span.stop - tile.column), whole)
            if span.start >= span.stop:
                span = Span(0, 0)
            set_limits(
                &tiling.reaches[i // ROWS], limits + i // ROWS * 2 * ROWS, lane, i % ROWS, span, 0
            )
    return 0


cdef inline bint same_place(const Tiling* tiling, const Tile* a, const Tile* b) noexcept nogil:
    """Whether the band cuts both tiles alike, as it does in a batch of equal lengths."""
    return (
        a.row == b.row and a.column == b.column
        and tiling.pairs[a.pair].m == tiling.pairs[b.pair].m
        and tiling.pairs[a.pair].n == tiling.pairs[b.pair].n
    )


cdef void tile_costs(Tiling* tiling, index i, index j, index count, Vec* costs) noexcept nogil:
    """The costs of the strip from row i, for `count` columns from j; inf outside the band."""
    cdef index k, row, width = tiling.ground.width
    cdef const Vec* xs = tiling.xs.data() + i * width
    cdef const Vec* ys = tiling.ys.data() + j * width
    cdef const Vec* limits = tiling.limits.data() + 2 * i
    cdef Span clear = tiling.reaches[i // ROWS].clear
    tiling.ground.shared_rows[0] = NULL
    for k in range(ROWS if tiling.shared_x != NULL and can_share_rows(&tiling.ground) else 0):
        row = min(i + k, held_tile(tiling, 0).height - 1)
        tiling.ground.shared_rows[k] = tiling.shared_x + row * width
    compare_steps(&tiling.ground, xs, ys, count, costs)
    if tiling.ground.formula == MISMATCH:  # LAPLACIAN, left unfinished, is the absolute cost
        finish_steps(&tiling.ground, xs, ys, count, costs)
    for k in range(0 if clear.start <= j and j + count <= clear.stop else count * ROWS):
        costs[k] = in_band(limits + k % ROWS * 2, splat(j + k // ROWS), costs[k], splat(INFINITY))


cdef inline real* edges_of(Tiling* tiling, index tile, index parts) noexcept nogil:
    return tiling.edges.data() + tile * (tiling.height + tiling.width) * parts


cdef inline void into_lane(
    Vec* vectors, index lane, const real* numbers, index size
) noexcept nogil:
    put_step(vectors, 1, lane, numbers, size)


cdef inline void out_of_lane(
    const Vec* vectors, index lane, real* numbers, index size
) noexcept nogil:
    cdef index k
    for k in range(size):
        numbers[k] = lanes_of(vectors + k)[lane]


cdef Vec* load_border(
    Tiling* tiling, const Vec* nothing, const Vec* origin, index parts, bint free_start
) except NULL nogil:
    """The cell before the corner, then the row above and the column before, of `parts` vectors.

    `origin` precedes a table's first cell or, with `free_start`, its whole first row.
    """
    cdef index lane, k, p, size = 1 + tiling.columns + tiling.rows
    cdef Vec* corner = scratch(&tiling.border, size * parts)
    cdef Vec* top = corner + parts
    cdef Vec* side = top + tiling.columns * parts
    cdef const Tile* tile
    cdef const real* edge
    for k in range(size):
        for p in range(parts):
            corner[k * parts + p] = nothing[p]
    for lane in range(tiling.count):
        tile = held_tile(tiling, lane)
        for k in range(0 if tile.row else 1 + tile.width if free_start else tile.column == 0):
            for p in range(parts):
                lanes_of(corner + k * parts + p)[lane] = lanes_of(origin + p)[0]
        if tile.corner != NO_TILE:
            edge = edges_of(tiling, tile.corner, parts) + (tiling.width - 1) * parts
            into_lane(corner, lane, edge, parts)
        if tile.above != NO_TILE:
            into_lane(top, lane, edges_of(tiling, tile.above, parts), tile.width * parts)
        if tile.before != NO_TILE:
            edge = edges_of(tiling, tile.before, parts) + tiling.width * parts
            into_lane(side, lane, edge, tile.height * parts)
    return corner


cdef inline void fill_outside(
    Vec* row, Span span, index n, const Vec* nothing, index parts
) noexcept nogil:
    cdef index j, p
    for j in range(span.start):
        for p in range(parts):
            row[j * parts + p] = nothing[p]
    for j in range(span.stop, n):
        for p in range(parts):
            row[j * parts + p] = nothing[p]


cdef void save_edges(Tiling* tiling, index parts) noexcept nogil:
    """Keep the border, which a sweep has moved to the last row and the last column."""
    cdef const Vec* bottom = tiling.border.data() + parts
    cdef const Vec* side = bottom + tiling.columns * parts
    cdef const Tile* tile
    cdef real* edge
    cdef index lane
    for lane in range(tiling.count):
        tile, edge = held_tile(tiling, lane), edges_of(tiling, tiling.held[lane], parts)
        out_of_lane(bottom, lane, edge, tile.width * parts)
        out_of_lane(side, lane, edge + tiling.width * parts, tile.height * parts)


cdef vector[Pair] read_pairs(
    const real[:, ::1] x, const real[:, ::1] y, const int64_t[:, ::1] spans
) except *:
    """Each row of `spans` is a pair: its first step and length in x, then those in y."""
    cdef index k
    cdef vector[Pair] pairs = vector[Pair](spans.shape[0])
    for k in range(spans.shape[0]):
        pairs[k] = Pair(&x[spans[k, 0], 0], &y[spans[k, 2], 0], spans[k, 1], spans[k, 3])
    return pairs


cdef int start_tiling(
    Tiling* tiling, ground, band, index width, const Pair* pairs, check
) except -1:
    """The caller restores `tiling.caller_mode` when it is done."""
    tiling.ground, tiling.band = read_ground(ground, width), read_band(band)
    tiling.pairs, tiling.check, tiling.work = pairs, <PyObject*> check, 0
    tiling.caller_mode = flush_denormals()
    return 0
