# The entry points. Pairs are swept as a batch or staggered, whichever is estimated to be quicker.

cdef enum:
    # The most working memory for a batch, which keeps a vector for each step. Longer pairs are
    # staggered, which keeps a single number for each.
    BATCH_BYTES = 1 << 26


cdef bint batch_is_cheaper(const Sweep* sweep, const Pair* pairs, index count) noexcept nogil:
    """Compare the columns that the two would sweep. Staggered ones take about 1.6 times as long."""
    cdef index lane, width, m = 0, n = 0, steps = 0
    cdef double staggered = 0
    if count == 1 or sweep.table_height:
        return False
    for lane in range(count):
        m, n = max(m, pairs[lane].m), max(n, pairs[lane].n)
        steps += pairs[lane].m + pairs[lane].n
    if max(m, n) * (sweep.ground.width + 4) * sizeof(Vec) > BATCH_BYTES:
        return False
    if count == LANES and (n <= 2 * PASS_ROWS or steps == LANES * (m + n)):  # short, or all alike
        return True
    for lane in range(count):
        width = band_width(&sweep.band, pairs[lane].m, pairs[lane].n)
        staggered += (1 + pairs[lane].m // PASS_ROWS) * (width + LANES * (best_lag(width) + 4))
    return (1 + m // ROWS) * band_width(&sweep.band, m, n) < 1.6 * staggered


cdef int sweep_all(
    Sweep* sweep, Cell* rule, const Pair* pairs, index total, const double* cutoffs, double* out
) except -1 nogil:
    """Take the pairs LANES at a time. A last, partial batch repeats its last pair."""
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
            sweep_batch(sweep, rule, batch, &cutoff if cutoffs != NULL else NULL, values)
            memcpy(out + done, values, count * sizeof(double))
        else:
            for k in range(done, done + count):
                out[k] = sweep_staggered(sweep, rule, pairs[k])
        done += count
        for k in range(done - count, done):
            lost += isnan(out[k]) != 0
        # NaN sends a pair to the wide rule, which takes about 1.5 times as long. Once a third of
        # the pairs have needed it, trying this rule first no longer pays.
        if 3 * lost > done:
            for k in range(done, total):
                out[k] = NAN
            break
    return 0


cdef int run_rule(Sweep* sweep, Cell* rule, spec, Work work) except -1:
    rule.read(sweep, spec)
    with nogil:
        sweep_all(sweep, rule, work.pairs, sweep.pair_count, work.cutoffs, work.out)
    return 0


cdef int run(
    Sweep* sweep, rule, ground, band, callbacks, index width, index pair_count, Work work
) except -1:
    """Set up a new `sweep`, and give each pair its result."""
    cdef index lane
    cdef list held = []
    sweep.ground, sweep.band = read_ground(ground, width), read_band(band)
    sweep.pair_count = pair_count
    memset(&sweep.constants, 0, sizeof(Constants))
    sweep.callbacks, sweep.held, sweep.work = <PyObject*> callbacks, <PyObject*> held, 0
    sweep.limits, sweep.tap.row = <const Vec*> NULL, <real*> NULL
    sweep.table_height, sweep.table_stop = 0 if callbacks is None else callbacks.table_height, 0
    sweep.xs.resize(ROWS * width)
    for lane in range(LANES):
        sweep.loaded[lane] = Pair(NULL, NULL, 0, 0)
    sweep.caller_mode = flush_denormals()
    try:
        run_named_rule(sweep, rule, work)
    finally:
        set_float_mode(sweep.caller_mode)
    return 0


cdef double run_one(rule, ground, band, callbacks, index width, Pair pair) except? -1:
    """One pair's result: by the rule's wide form, if it has one and needs it."""
    cdef Sweep sweep
    cdef double value
    run(&sweep, rule, ground, band, callbacks, width, 1, Work(&pair, NULL, &value))
    if isnan(value) and rule.widened is not rule:
        return run_one(rule.widened, ground, band, callbacks, width, pair)
    return value


def sweep_pairs(
    rule, ground, band,
    const real[:, ::1] x, const int64_t[::1] x_starts, const int64_t[::1] rows,
    const real[:, ::1] y, const int64_t[::1] y_starts, const int64_t[::1] columns,
    callbacks=None, const double[::1] cutoffs=None,
):
    """The result for sequence rows[k] of x with sequence columns[k] of y, for each k.

    Batches are fastest when their pairs share a row, and keep the columns of the batch before.
    """
    cdef Sweep sweep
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
    cdef const double* limits = <const double*> NULL if cutoffs is None else &cutoffs[0]
    if total:
        run(
            &sweep, rule, ground, band, callbacks, x.shape[1], total,
            Work(pairs.data(), limits, &out[0]),
        )
    return results


def sweep_pair(rule, ground, band, const real[:, ::1] x, const real[:, ::1] y, callbacks=None):
    """The result for one pair."""
    cdef Pair pair = Pair(&x[0, 0], &y[0, 0], x.shape[0], y.shape[0])
    return run_one(rule, ground, band, callbacks, x.shape[1], pair)


def sweep_last_row(rule, ground, band, const real[:, ::1] x, const real[:, ::1] y, callbacks=None):
    """The last row of one pair's table, under a rule with a free start."""
    cdef Pair pair = Pair(&x[0, 0], &y[0, 0], x.shape[0], y.shape[0])
    cdef Sweep sweep
    cdef double value
    run(&sweep, rule, ground, band, callbacks, x.shape[1], 1, Work(&pair, NULL, &value))
    if sweep.last_row.empty():
        raise ValueError(f"The cell rule {rule.name!r} has no free start, so it keeps no last row")
    row = numpy.empty(pair.n, f"f{sizeof(real)}")
    cdef real[::1] out = row
    memcpy(&out[0], &sweep.last_row[sweep.last_row.size() - pair.n], pair.n * sizeof(real))
    return row
