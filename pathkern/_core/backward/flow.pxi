# The backward sweep: the expected alignment of soft-DTW and GAK, and the gradients that follow.
#
# Going forward, a cell's total is the sum of three terms, one from each predecessor. Coming back,
# one unit of probability starts in the last cell, and each cell hands what it receives to its
# predecessors in proportion to those terms. What flows through cell (i, j) is the probability
# E[i, j] that an alignment contains it. Since shares sum to 1, nothing can overflow at any γ.
#
# With the constant shares c_hv, c_hv and c_d, the same flow is the path kernel's weight matrix,
# seen from the last cell, so that kernel needs no forward sweep.

cdef enum Model:
    PLAIN_GAK  # κ = g, whose logarithm gives soft-DTW
    CUTURI_GAK  # κ = g / (2 - g)
    PATH_WEIGHTS

cdef enum:
    FLOW_SIDE = 48  # a tile's record then fits a level 2 cache of 512 kB, with 32-byte registers
    WHOLE_FLOW = 288  # that of a whole pair fits a level 3 cache, and beats recomputing


cdef struct Shares:
    Vec up, left, diagonal


cdef cppclass Flow:
    Model model
    real rate  # g = 2 ** -(rate * cost)
    Shares path_steps
    real negligible  # a smaller flow is dropped

    # For each pair: its result, and its alignments' entropy.
    double* results
    double* entropies  # or NULL
    # The gradients lie as x and y do, and may be NULL. With a table of costs, `dx` is like that.
    const real* x
    const real* y
    real* dx
    real* dy

    vector[real] inflows  # for each tile entered: into its last row, then into its last column
    vector[Vec] kappas    # GAK: as `record` holds the shares
    vector[Vec] strip     # the flow through each cell of one strip, laid out as costs are
    vector[Vec] x_sums
    vector[Vec] y_sums


cdef inline void weigh_steps(int route, real rate, Vec* costs, index count) noexcept nogil:
    """Replace costs by the local values of WideGak."""
    cdef index j
    for j in range(count):
        to_wide_kernels(route, rate, costs + j * ROWS, NULL)


cdef inline WideGak sum_row(
    const Vec* kappas, WideGak* row, WideGak left, WideGak diagonal, index count, Shares* shares,
    bint recording,
) noexcept nogil:
    """Replace `row` by the next, and return its last cell."""
    cdef WideGak up, cell
    cdef Vec depth
    cdef index j
    for j in range(count):
        up = row[j]
        cell = WideGak.step(NULL, kappas + j * ROWS, up, left, diagonal)
        if recording:  # the terms that the step has summed; the compiler computes them once
            depth = least(up.depth, left.depth, diagonal.depth)
            shares[j].up, shares[j].left = at_depth(up, depth), at_depth(left, depth)
            shares[j].diagonal = at_depth(diagonal, depth)
        row[j] = left = cell
        diagonal = up
    WideGak.renormalise(&left)
    return left


cdef inline void note_results(
    Tiling* tiling, Flow* flow, const WideGak* row, index i, Span span
) noexcept nogil:
    """The logarithm of the total, for each pair that ends in this part of row i."""
    cdef const Tile* tile
    cdef index lane
    for lane in range(tiling.count):
        tile = held_tile(tiling, lane)
        if tile.last and tile.height == i + 1 and span.start < tile.width <= span.stop:
            flow.results[tile.pair] = WideGak.result(
                NULL, row + tile.width - 1, NULL, lane, tiling.pairs[tile.pair]
            )


cdef int sum_tiles(Tiling* tiling, Flow* flow, bint recording) except -1 nogil:
    """Sweep forward through the tiles in the lanes."""
    cdef WideGak nothing = WideGak.no_path(), origin = WideGak.origin(NULL), corner, diagonal, left
    cdef WideGak* top = <WideGak*> load_border(tiling, <Vec*> &nothing, <Vec*> &origin, 2, 0) + 1
    cdef WideGak* side = top + tiling.columns
    cdef index strip, i, j, r, k, count, n = tiling.columns, size = tiling.rows * n * recording
    cdef Shares* shares = <Shares*> scratch(&tiling.record, 1 + 3 * size)
    cdef Vec* kept = scratch(&flow.kappas, 1 + size * (flow.model == CUTURI_GAK))
    cdef Vec kappas[2 * CHUNK * ROWS]
    cdef Span span

    for strip in range(tiling.rows // ROWS):
        i, span = strip * ROWS, tiling.reaches[strip].counted
        corner = top[span.start - 1]
        (top - 1)[0] = side[i + ROWS - 1]
        for r in range(ROWS if span.start or span.stop == 0 else 0):
            side[i + r] = nothing
        j = span.start
        while j < span.stop:
            count = min(<index> CHUNK, span.stop - j)
            tile_costs(tiling, i, j, count, kappas)
            if flow.model == CUTURI_GAK:
                weigh_steps(CUTURI_ROUTE, flow.rate, kappas, count)
                for k in range(count * ROWS if recording else 0):
                    kept[i * n + j * ROWS + k] = deepened(kappas[CHUNK * ROWS + k], kappas[k])
            else:
                weigh_steps(PLAIN_ROUTE, flow.rate, kappas, count)
            diagonal, corner = corner, top[j + count - 1]
            for r in range(ROWS):
                left = side[i + r]
                if recording:
                    side[i + r] = sum_row(
                        kappas + r, top + j, left, diagonal, count, shares + (i + r) * n + j, True
                    )
                else:
                    side[i + r] = sum_row(kappas + r, top + j, left, diagonal, count, NULL, False)
                diagonal = left
                if i + r + 1 >= tiling.first_end:
                    note_results(tiling, flow, top, i + r, Span(j, j + count))
            for k in range(j, j + count):
                WideGak.renormalise(top + k)
            j += count
        for r in range(ROWS if span.stop < n else 0):
            side[i + r] = nothing
        fill_outside(<Vec*> top, span, n, <Vec*> &nothing, 2)
    return 0


cdef inline void flow_row(
    const Shares* shares, bint constant, Span span, Vec* row, Vec* from_right, Vec* through
) noexcept nogil:
    """Move the flow up one row.

    `row` holds what flows into this row from below, and then what flows into the one above.
    `from_right` holds what enters the last cell, and then what leaves the first to its left.
    """
    cdef Vec left = from_right[0], diagonal = splat(0), total
    cdef Shares terms = shares[0]
    cdef index j
    for j in reversed(range(span.start, span.stop)):
        total = through[j * ROWS] = row[j] + left
        if not constant:
            terms = as_fractions(shares[j])
        row[j] = total * terms.up + diagonal
        left, diagonal = total * terms.left, total * terms.diagonal
    from_right[0], row[span.start - 1] = left, diagonal


cdef inline Vec sum_of(Shares terms) noexcept nogil:
    """TINY spares a cell that no path reaches from dividing 0 by 0."""
    return maximum(terms.up + terms.diagonal + terms.left, splat(TINY))


cdef inline Shares as_fractions(Shares terms) noexcept nogil:
    cdef Vec scale = splat(1) / sum_of(terms)
    terms.up, terms.left = terms.up * scale, terms.left * scale
    terms.diagonal = terms.diagonal * scale
    return terms


cdef inline Vec information(Vec p) noexcept nogil:
    """-p log p, from the series of log(m) = 2 atanh((m - 1) / (m + 1)) around m = 1."""
    cdef Vec exponent = exponent_of(p * sqrt(2.0)), mantissa = mantissa_of(p)
    mantissa = where_at_most(exponent, exponent_of(p), mantissa, mantissa * 0.5)
    cdef Vec z = (mantissa - 1.0) / (mantissa + 1.0), series = splat(0)
    cdef index k
    for k in reversed(range(10)):  # |z| < 0.172, so the next term is below 1e-16
        series = series * (z * z) + <real> (2.0 / (2 * k + 1))
    return splat(0) - p * (series * z + exponent * M_LN2)


cdef Vec strip_entropy(const Shares* shares, index n, const Vec* through, Span span) noexcept nogil:
    """An alignment is a chain of choices, so its entropy is the expected sum of theirs."""
    cdef Vec total = splat(0), whole
    cdef Shares terms
    cdef index j, r
    for r in range(ROWS):
        for j in range(span.start, span.stop):
            terms = shares[r * n + j]
            whole = sum_of(terms)  # dividing by it leaves a certain choice exactly 1
            total = total + through[j * ROWS + r] * (
                information(terms.up / whole) + information(terms.left / whole)
                + information(terms.diagonal / whole)
            )
    return total


cdef Vec times_ground(Tiling* tiling, Flow* flow, index i, Span span, Vec* through) noexcept nogil:
    """Multiply the path weights of one strip by the Gaussian ground kernel, and sum them."""
    cdef Vec costs[CHUNK * ROWS]
    cdef Vec total = splat(0)
    cdef index k, count, j = span.start
    while j < span.stop:
        count = min(<index> CHUNK, span.stop - j)
        tile_costs(tiling, i, j, count, costs)
        for k in range(count * ROWS):
            through[j * ROWS + k] = through[j * ROWS + k] * decay(costs[k] * flow.rate)
            total = total + through[j * ROWS + k]
        j += count
    return total


cdef inline bint matters(const Vec* column, real negligible) noexcept nogil:
    return any_at_most(splat(negligible), (column[0] + column[1]) + (column[2] + column[3]))


cdef inline Span part_that_matters(const Vec* through, Span span, real negligible) noexcept nogil:
    while span.start < span.stop and not matters(through + span.start * ROWS, negligible):
        span.start += 1
    while span.start < span.stop and not matters(through + (span.stop - 1) * ROWS, negligible):
        span.stop -= 1
    return span


cdef inline Vec slope(Vec gap, bint absolute_cost) noexcept nogil:
    """The derivative of |gap|, taken as 0 at 0; or half that of gap ** 2."""
    if not absolute_cost:
        return gap
    return where_at_most(
        gap, splat(0), where_at_most(splat(0), gap, splat(0), splat(-1)), splat(1)
    )


cdef inline void add_slopes(
    Tiling* tiling, Flow* flow, index i, Span span, const Vec* through, bint absolute_cost
) noexcept nogil:
    """Add flow times slope to each row's and each column's sum, for the strip from row i."""
    cdef index j, c, width = tiling.ground.width
    cdef const Vec* xs = tiling.xs.data() + i * width
    cdef const Vec* ys = tiling.ys.data()
    cdef Vec* x_sums = flow.x_sums.data() + i * width
    cdef Vec* y_sums = flow.y_sums.data()
    cdef Vec y, e0, e1, e2, e3, t0, t1, t2, t3
    cdef real negligible = flow.negligible
    for j in range(span.start, span.stop):
        if width > 2 and not matters(through + j * ROWS, negligible):
            continue
        e0, e1 = through[j * ROWS], through[j * ROWS + 1]
        e2, e3 = through[j * ROWS + 2], through[j * ROWS + 3]
        for c in range(width):
            y = ys[j * width + c]
            t0 = e0 * slope(xs[c * ROWS] - y, absolute_cost)
            x_sums[c * ROWS] = x_sums[c * ROWS] + t0
            t1 = e1 * slope(xs[c * ROWS + 1] - y, absolute_cost)
            x_sums[c * ROWS + 1] = x_sums[c * ROWS + 1] + t1
            t2 = e2 * slope(xs[c * ROWS + 2] - y, absolute_cost)
            x_sums[c * ROWS + 2] = x_sums[c * ROWS + 2] + t2
            t3 = e3 * slope(xs[c * ROWS + 3] - y, absolute_cost)
            x_sums[c * ROWS + 3] = x_sums[c * ROWS + 3] + t3
            y_sums[j * width + c] = y_sums[j * width + c] + (t0 + t1 + t2 + t3)


cdef void add_to_table(
    Tiling* tiling, Flow* flow, index i, Span span, const Vec* through
) noexcept nogil:
    """The gradient by a table of costs is the flow itself. Steps are indices into the table."""
    cdef index lane, r, j
    cdef const Tile* tile
    cdef const Pair* pair
    cdef real* out
    for lane in range(tiling.count):
        tile = held_tile(tiling, lane)
        pair = tiling.pairs + tile.pair
        for r in range(min(<index> ROWS, tile.height - i)):
            out = flow.dx + <index> pair.x[tile.row + i + r] * tiling.ground.table_width
            for j in range(span.start, min(span.stop, tile.width)):
                out[tile.column + j] = lanes_of(through + j * ROWS + r)[lane]


cdef void add_to_gradients(Tiling* tiling, Flow* flow) noexcept nogil:
    """All lanes take their part of a strip's sums while those are in the cache."""
    cdef index lane, strip, i, r, c, width = tiling.ground.width
    cdef const Tile* tile
    cdef const Vec* sums
    cdef real* out
    cdef real factor = 1 if tiling.ground.formula == LAPLACIAN else 2
    for strip in range(tiling.rows // ROWS if flow.dx != NULL else 0):
        i = strip * ROWS
        sums = flow.x_sums.data() + i * width
        for lane in range(tiling.count):
            tile = held_tile(tiling, lane)
            out = flow.dx + (tiling.pairs[tile.pair].x - flow.x) + (tile.row + i) * width
            for r in range(min(<index> ROWS, tile.height - i)):
                for c in range(width):
                    out[r * width + c] += factor * lanes_of(sums + c * ROWS + r)[lane]
    for strip in range((tiling.columns + ROWS - 1) // ROWS if flow.dy != NULL else 0):
        i = strip * ROWS
        sums = flow.y_sums.data() + i * width
        for lane in range(tiling.count):
            tile = held_tile(tiling, lane)
            out = flow.dy + (tiling.pairs[tile.pair].y - flow.y) + (tile.column + i) * width
            for c in range(min(<index> ROWS, tile.width - i) * width):
                out[c] -= factor * lanes_of(sums + c)[lane]


cdef int pass_on(
    Tiling* tiling, Flow* flow, index target, index offset, const Vec* flows, index lane, index size
) except -1 nogil:
    """Add one lane of `flows` to a tile's inflow, from `offset` on."""
    cdef real total = 0
    cdef index k
    if target == NO_TILE:
        return 0
    for k in range(size):
        total += lanes_of(flows + k)[lane]
    if total < flow.negligible:
        return 0
    cdef Tile* tile = &tiling.tiles[target]
    if tile.inflow < 0:
        tile.inflow = flow.inflows.size()
        flow.inflows.resize(tile.inflow + tiling.width + tiling.height)
    for k in range(size):
        flow.inflows[tile.inflow + offset + k] += lanes_of(flows + k)[lane]
    return 0


cdef int flow_tiles(Tiling* tiling, Flow* flow) except -1 nogil:
    """Sweep backward through the tiles in the lanes, and on into their neighbours."""
    cdef index lane, strip, i, r, k, n = tiling.columns, width = tiling.ground.width
    cdef Vec* corner = scratch(&tiling.border, 1 + n + tiling.rows)
    cdef Vec* row = corner + 1
    cdef Vec* side = row + n
    cdef Vec* through = scratch(&flow.strip, n * ROWS)
    cdef const Shares* shares = <Shares*> tiling.record.data()
    cdef Vec entropy = splat(0), path_kernel = splat(0), from_below
    cdef const Tile* tile
    cdef Span span
    flow.x_sums.assign(tiling.rows * width, splat(0))
    flow.y_sums.assign(n * width, splat(0))
    for k in range(-1, n + tiling.rows):
        row[k] = splat(0)
    for lane in range(tiling.count):
        tile = held_tile(tiling, lane)
        if not tile.last:
            into_lane(row, lane, &flow.inflows[tile.inflow], tile.width)
            into_lane(side, lane, &flow.inflows[tile.inflow + tiling.width], tile.height)

    for strip in reversed(range(tiling.rows // ROWS)):
        i, span = strip * ROWS, tiling.reaches[strip].counted
        for r in reversed(range(ROWS)):
            for lane in range(tiling.count if i + r + 1 >= tiling.first_end else 0):
                tile = held_tile(tiling, lane)
                if tile.last and tile.height == i + r + 1:
                    lanes_of(row + tile.width - 1)[lane] = 1
            from_below, corner[0] = corner[0], splat(0)
            if flow.model == PATH_WEIGHTS:
                flow_row(&flow.path_steps, True, span, row, side + i + r, through + r)
            else:
                flow_row(shares + (i + r) * n, False, span, row, side + i + r, through + r)
            side[i + r] = side[i + r] + from_below

        span = part_that_matters(through, span, flow.negligible)
        if flow.entropies != NULL:
            entropy = entropy + strip_entropy(shares + i * n, n, through, span)
        if flow.model == PATH_WEIGHTS:
            path_kernel = path_kernel + times_ground(tiling, flow, i, span, through)
        elif flow.model == CUTURI_GAK:  # d log κ / d log g = 1 + κ
            for k in range(span.start * ROWS, span.stop * ROWS):
                through[k] = through[k] + through[k] * flow.kappas.data()[i * n + k]
        if flow.dx == NULL and flow.dy == NULL:
            continue
        if tiling.ground.formula == TABLE:
            add_to_table(tiling, flow, i, span, through)
        elif tiling.ground.formula == LAPLACIAN:
            add_slopes(tiling, flow, i, span, through, True)
        else:
            add_slopes(tiling, flow, i, span, through, False)

    if tiling.ground.formula != TABLE:
        add_to_gradients(tiling, flow)
    for lane in range(tiling.count):
        tile = held_tile(tiling, lane)
        pass_on(tiling, flow, tile.corner, tiling.width - 1, corner, lane, 1)
        pass_on(tiling, flow, tile.above, 0, row, lane, tile.width)
        pass_on(tiling, flow, tile.before, tiling.width, side, lane, tile.height)
        if flow.entropies != NULL:
            flow.entropies[tile.pair] += lanes_of(&entropy)[lane]
        flow.results[tile.pair] += lanes_of(&path_kernel)[lane]
    return 0


cdef int flow_all(Tiling* tiling, Flow* flow, index total) except -1 nogil:
    cdef index wave, taken, done = 0
    cdef bint summed = flow.model != PATH_WEIGHTS
    cdef bint returns = not summed or flow.dx != NULL or flow.dy != NULL or flow.entropies != NULL
    while done < total:
        done += cut_group(tiling, done, total, TileSizes(FLOW_SIDE, WHOLE_FLOW, 2 * summed))
        flow.inflows.clear()
        for wave in reversed(range(1, tiling.wave_count if summed else 0)):
            taken = 0
            while take_tiles(tiling, wave, &taken, False):
                sum_tiles(tiling, flow, False)
                save_edges(tiling, 2)
        for wave in range(tiling.wave_count):
            taken = 0
            while take_tiles(tiling, wave, &taken, True):
                if summed:
                    sum_tiles(tiling, flow, returns)
                if returns:
                    flow_tiles(tiling, flow)
    return 0


def flow_pairs(
    rule, ground, band, const real[:, ::1] x, const real[:, ::1] y, const int64_t[:, ::1] spans,
    real[:, ::1] dx, real[:, ::1] dy, double[::1] entropies, check,
):
    """Each pair's result: the logarithm of its sum over alignments, or its reversed path kernel.

    Adds the gradient of that result, divided by -rule.rate, to `dx` and `dy`, and the entropy of
    the alignments to `entropies`. Each may be None.
    """
    cdef vector[Pair] pairs = read_pairs(x, y, spans)
    cdef Tiling tiling
    cdef Flow flow
    results = numpy.zeros(spans.shape[0])
    cdef double[::1] out = results
    flow.model = PATH_WEIGHTS if rule.name == "path" else CUTURI_GAK if rule.cuturi else PLAIN_GAK
    flow.rate = <double> rule.rate / M_LN2
    flow.path_steps.up = flow.path_steps.left = splat(rule.c_hv)
    flow.path_steps.diagonal = splat(rule.c_d)
    flow.x, flow.y, flow.results = &x[0, 0], &y[0, 0], &out[0]
    flow.dx = <real*> NULL if dx is None else &dx[0, 0]
    flow.dy = <real*> NULL if dy is None else &dy[0, 0]
    flow.entropies = <double*> NULL if entropies is None else &entropies[0]
    start_tiling(&tiling, ground, band, x.shape[1], pairs.data(), check)
    # A unit of flow crosses every row, so sums lose nothing to this. A table shows each cell.
    flow.negligible = TINY if tiling.ground.formula == TABLE else EPSILON / 1024
    try:
        with nogil:
            flow_all(&tiling, &flow, pairs.size())
    finally:
        set_float_mode(tiling.caller_mode)
    return results
