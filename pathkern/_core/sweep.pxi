# The entry points: lists of pairs go in, and each takes the cheaper way onto the lanes.

cdef enum:
    BATCH_BYTES = 1 << 26  # a batch keeps a vector for each step; staggering keeps a number
    FEW_COSTS = 1 << 14


cdef bint batch_is_cheaper(const Sweep* sweep, const Pair* pairs, index count) noexcept nogil:
    cdef index lane, width, m = 0, n = 0
    cdef double staggered = 0
    if count == 1 or sweep.visit_every:
        return False
    for lane in range(count):
        m, n = max(m, pairs[lane].m), max(n, pairs[lane].n)
    if max(m, n) * (sweep.ground.width + 4) * sizeof(Vec) > BATCH_BYTES:
        return False
    if count == LANES and n <= 2 * PASS_ROWS:
        return True
    for lane in range(count):
        width = band_width(&sweep.band, pairs[lane].m, pairs[lane].n)
        staggered += (1 + pairs[lane].m // PASS_ROWS) * (width + LANES * (best_lag(width) + 4))
    return (1 + m // ROWS) * band_width(&sweep.band, m, n) < 1.6 * staggered


cdef int sweep_all(
    Sweep* sweep, Cell* kind, const Pair* pairs, index total, const double* cutoffs, double* out
) except -1 nogil:
    cdef Pair batch[LANES]
    cdef double values[LANES]
    cdef Vec cutoff = splat(0)
    cdef index lane, k, count, done = 0, lost = 0
    while done < total:
        count = min(<index> LANES, total - done)
        if batch_is_cheaper(sweep, pairs + done, count):
            for lane in range(LANES):
                k = done + min(lane, count - 1)
                batch[lane] = pairs[k]
                if cutoffs != NULL:
                    lanes_of(&cutoff)[lane] = cutoffs[k]
            sweep_batch(sweep, kind, batch, &cutoff if cutoffs != NULL else NULL, values)
            memcpy(out + done, values, count * sizeof(double))
        else:
            for k in range(done, done + count):
                out[k] = sweep_staggered(sweep, kind, pairs[k])
        done += count
        if Cell is GakCell:
            for k in range(done - count, done):
                lost += isnan(out[k]) != 0
            if 2 * lost > done:  # most underflow, so leave the rest to the wide rule as well
                for k in range(done, total):
                    out[k] = NAN
                break
    return 0


cdef int run(
    rule, ground, band, hooks, index width, const Pair* pairs, index total,
    const double* cutoffs, double* out,
) except -1:
    cdef Sweep sweep
    cdef index lane
    cdef const real[:, ::1] weights
    cdef str name = rule.name
    cdef bint is_dtw = name == "dtw", is_gak = name == "gak", is_wide = name == "wide_gak"
    sweep.ground, sweep.band = read_ground(ground, width), read_band(band)
    sweep.rule.rate, sweep.rule.cuturi = <double> rule.rate / M_LN2, rule.cuturi
    sweep.rule.taper, sweep.rule.damping = rule.taper, <double> rule.damping / M_LN2
    sweep.rule.c_hv, sweep.rule.c_d, sweep.both_ways = rule.c_hv, rule.c_d, rule.both_ways
    sweep.weights_m = sweep.weights_n = 0
    if rule.weights is not None:
        weights = rule.weights
        sweep.weights = &weights[0, 0]
        sweep.weights_m, sweep.weights_n = weights.shape[0] - ROWS, weights.shape[1]
    sweep.hooks, sweep.work = <PyObject*> hooks, 0
    sweep.limits = NULL
    sweep.visit_every = 0 if hooks is None else getattr(hooks, "visit_every", 0)
    sweep.next_visit = 0 if sweep.visit_every else -1
    sweep.xs.resize(ROWS * width)
    sweep.step.down = sweep.step.across = sweep.step.diagonal = splat(0)
    for lane in range(LANES):
        sweep.loaded[lane] = Pair(NULL, NULL, 0, 0)
    sweep.caller_mode = flush_denormals()
    sweep.tabulated = False
    try:
        if is_gak and total > 1 and sweep.rule.taper == 0:
            if sweep.ground.formula == MISMATCH:
                tabulate_local_kernels(&sweep, 0)
            elif sweep.ground.formula == TABLE and ground.table.size <= FEW_COSTS:
                tabulate_local_kernels(&sweep, ground.table.size)
        with nogil:
            if is_dtw:
                sweep_all(&sweep, <DtwCell*> NULL, pairs, total, cutoffs, out)
            elif is_gak:
                sweep_all(&sweep, <GakCell*> NULL, pairs, total, NULL, out)
                is_wide = total == 1 and isnan(out[0])  # many are gathered by the caller first
            elif not is_wide:
                sweep_all(&sweep, <PathCell*> NULL, pairs, total, NULL, out)
            if is_wide:
                sweep_all(&sweep, <WideCell*> NULL, pairs, total, NULL, out)
    finally:
        set_float_mode(sweep.caller_mode)
    return 0


def sweep_pairs(
    rule, ground, band,
    const real[:, ::1] x, const int64_t[::1] x_starts, const int64_t[::1] rows,
    const real[:, ::1] y, const int64_t[::1] y_starts, const int64_t[::1] columns,
    hooks=None, const double[::1] cutoffs=None,
):
    """The result for sequence rows[k] of x with sequence columns[k] of y, for each k.

    Batches are fastest when their pairs share a row, and keep the columns of the batch before.
    """
    cdef index k, i, j, total = rows.shape[0]
    cdef vector[Pair] pairs = vector[Pair](total)
    results = numpy.empty(total)
    cdef double[::1] out = results
    for k in range(total):
        i, j = rows[k], columns[k]
        pairs[k] = Pair(
            &x[x_starts[i], 0], &y[y_starts[j], 0],
            x_starts[i + 1] - x_starts[i], y_starts[j + 1] - y_starts[j],
        )
    if total:
        run(
            rule, ground, band, hooks, x.shape[1], pairs.data(), total,
            <const double*> NULL if cutoffs is None else &cutoffs[0], &out[0],
        )
    return results


def sweep_pair(rule, ground, band, const real[:, ::1] x, const real[:, ::1] y, hooks=None):
    """The result for one pair.

    If `hooks.visit_every` is set, to a multiple of `pass_rows`, then every so many rows
    `hooks.table_rows(start, stop)` or `hooks.keep_row(first_column, bytes)` is called.
    """
    cdef Pair pair = Pair(&x[0, 0], &y[0, 0], x.shape[0], y.shape[0])
    cdef double value
    run(rule, ground, band, hooks, x.shape[1], &pair, 1, NULL, &value)
    return value
