# Skipping the DTW work that cannot come in under a cutoff.
#
# Keogh's bound: each step of one sequence meets some step of the other within the band, so it
# costs at least its squared distance to the envelope of those steps.


cdef inline Vec squared_excess(Vec x, Vec low, Vec high) noexcept nogil:
    cdef Vec gap = x - minimum(maximum(x, low), high)
    return gap * gap


cdef inline bint still_promising(const Vec* front, Vec cutoff) noexcept nogil:
    """Whether any cell of the front, in any lane, is within the cutoff."""
    return any_at_most(minimum(minimum(front[0], front[1]), minimum(front[2], front[3])), cutoff)


cdef inline Span promising_part(const Vec* row, Span span, Vec cutoff) noexcept nogil:
    """Costs only grow along a path, so cells above the cutoff in every lane lead nowhere."""
    while span.start < span.stop and not any_at_most(row[span.start], cutoff):
        span.start += 1
    while span.start < span.stop and not any_at_most(row[span.stop - 1], cutoff):
        span.stop -= 1
    return span


cdef void tighten_cutoffs(
    Sweep* sweep, const Pair* pairs, index strips, index n, bint shared, Vec cutoff
) noexcept nogil:
    """For each strip of a banded batch, the cutoff less the bound on the strips after it."""
    cdef index k, j, c, r, lane, width = sweep.ground.width, blocks = (n + ROWS - 1) // ROWS
    cdef Vec low, high, lengths = splat(0)
    cdef Span span
    sweep.envelope.resize(2 * blocks * width)
    cdef Vec* extremes = sweep.envelope.data()  # of each block of ROWS columns
    for k in range(blocks):
        for c in range(width):
            low = high = sweep.columns[k * ROWS * width + c]
            for j in range(k * ROWS + 1, min(n, (k + 1) * ROWS)):
                low = minimum(low, sweep.columns[j * width + c])
                high = maximum(high, sweep.columns[j * width + c])
            extremes[2 * (c * blocks + k)], extremes[2 * (c * blocks + k) + 1] = low, high
    for lane in range(LANES):
        lanes_of(&lengths)[lane] = pairs[lane].m
    for k in reversed(range(strips)):
        sweep.cutoffs[k], span = cutoff, sweep.reaches[k].counted
        load_rows(sweep, pairs, k * ROWS, shared, False)
        for c in range(width):
            low, high = splat(INFINITY), splat(-INFINITY)
            for j in range(span.start // ROWS, (span.stop + ROWS - 1) // ROWS):
                low = minimum(low, extremes[2 * (c * blocks + j)])
                high = maximum(high, extremes[2 * (c * blocks + j) + 1])
            for r in range(ROWS):
                cutoff = cutoff - where_at_most(
                    lengths, splat(k * ROWS + r), splat(0),
                    squared_excess(sweep.xs[c * ROWS + r], low, high),
                )


cdef void running_extremes(
    const real* x, index m, index width, index reach, index length, real* low, real* high
) noexcept nogil:
    """The envelope of x within `reach` of each of `length` rows, by doubling the window."""
    cdef index k, i, shift, covered = 1, size = (length + 2 * reach) * width
    for i in range(length + 2 * reach):
        for k in range(width):
            low[i * width + k] = high[i * width + k] = x[min(max(i - reach, 0), m - 1) * width + k]
    while covered <= 2 * reach:
        shift = min(covered, 2 * reach + 1 - covered)
        covered += shift
        size -= shift * width
        for i in range((size + LANES - 1) // LANES):
            k = i * LANES
            store(low + k, minimum(load(low + k), load(low + k + shift * width)))
            store(high + k, maximum(load(high + k), load(high + k + shift * width)))


def envelope_bounds(
    const real[:, ::1] x, const int64_t[::1] x_starts, const int64_t[::1] rows,
    const real[:, ::1] y, const int64_t[::1] y_starts, index longest, index reach,
):
    """The bound between some sequences of x and all of y, none of which is over `longest`."""
    cdef index i, j, k, size, width = x.shape[1], room = (longest + 2 * reach) * width + LANES
    cdef vector[real] low = vector[real](room), high = vector[real](room)
    cdef real counting[LANES]
    cdef const real* values
    cdef Vec total, excess
    bounds = numpy.zeros((rows.shape[0], y_starts.shape[0] - 1))
    cdef double[:, ::1] out = bounds
    for k in range(LANES):
        counting[k] = k
    with nogil:
        for i in range(out.shape[0]):
            running_extremes(
                &x[x_starts[rows[i]], 0], x_starts[rows[i] + 1] - x_starts[rows[i]], width,
                reach, longest, low.data(), high.data(),
            )
            for j in range(out.shape[1]):
                values, size = &y[y_starts[j], 0], (y_starts[j + 1] - y_starts[j]) * width
                total = splat(0)
                for k in range(size // LANES):
                    k *= LANES
                    total = total + squared_excess(load(values + k), load(&low[k]), load(&high[k]))
                if size > LANES:  # the last few, by an overlapping load
                    k = size - LANES
                    excess = squared_excess(load(values + k), load(&low[k]), load(&high[k]))
                    total = total + where_at_most(
                        splat(LANES - size % LANES), load(counting), excess, splat(0)
                    )
                out[i, j] = sum_of_lanes(total)
    return bounds
