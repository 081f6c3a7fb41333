# Screening the windows of a long recording against a pattern, after the UCR Suite (Rakthanmanon et
# al., 2012). Consecutive windows fill the lanes, so step j of all of them is one unaligned load.
#
# A recording lies as (channels, steps), with LANES spare steps at the end. Step j of the window
# from s is (recording[c, s + j] - means[c, s]) * scales[c, s].

cdef enum:
    CORNER_SIDE = 4  # larger corners of DTW's table cost more than the bound on groups of windows


cdef struct Windows:
    const real* steps
    const real* means
    const real* scales
    index stride  # from one channel to the next, in all three
    const real* pattern
    index length, channels, radius


def window_moments(
    const real[::1] steps, index length, double rounding, real[::1] means, real[::1] scales
):
    """Each window's mean and 1 / deviation; 0 for one that is constant to within `rounding`.

    Running sums would carry an outlier's rounding error into later windows. Instead, every window
    holds exactly one anchor, and its sums run outward from there, over differences from that step.
    """
    cdef vector[double] sums = vector[double](length), squares = vector[double](length)
    cdef index block, anchor, k, s, count = steps.shape[0] - length + 1
    cdef double gap, total, total_square, mean, variance, share = 1.0 / length
    with nogil:
        for block in range((count + length - 1) // length):
            anchor = (block + 1) * length - 1
            for k in range(1, length):  # over the k steps before the anchor
                gap = steps[anchor - k] - steps[anchor]
                sums[k], squares[k] = sums[k - 1] + gap, squares[k - 1] + gap * gap
            total = total_square = 0
            for s in range(anchor - length + 1, min(anchor + 1, count)):
                gap = steps[s + length - 1] - steps[anchor]
                total, total_square = total + gap, total_square + gap * gap
                mean = (sums[anchor - s] + total) * share
                variance = (squares[anchor - s] + total_square) * share - mean * mean
                means[s] = mean = mean + steps[anchor]
                scales[s] = 1 / sqrt(variance) if variance > (rounding * mean) ** 2 else 0


cdef inline Vec window_step(const Windows* w, index s, index j, index c) noexcept nogil:
    s += c * w.stride
    return (load(w.steps + s + j) - load(w.means + s)) * load(w.scales + s)


cdef inline Vec corner_bound(const Windows* w, index s, index side, bint at_end) noexcept nogil:
    """The least cost of a path through the table's first, or last, `side` rows and columns."""
    cdef Vec costs[CORNER_SIDE]
    cdef Dtw column[CORNER_SIDE]
    cdef Dtw up, diagonal
    cdef Vec step, gap, best = splat(INFINITY)
    cdef index i, j, c, first = (w.length - 1) * at_end, direction = 1 - 2 * at_end
    cdef Span rows
    for i in range(side):
        column[i] = Dtw.no_path()
    for j in range(side):
        rows = Span(max(0, j - w.radius), min(side, j + w.radius + 1))
        for c in range(w.channels):
            step = window_step(w, s, first + direction * j, c)
            for i in range(rows.start, rows.stop):
                gap = step - w.pattern[(first + direction * i) * w.channels + c]
                costs[i] = costs[i] + gap * gap if c else gap * gap
        up = diagonal = Dtw.no_path()
        if rows.start:
            diagonal = column[rows.start - 1]
        elif j == 0:
            diagonal = Dtw.origin(NULL)
        for i in range(rows.start, rows.stop):
            up = Dtw.step(NULL, costs + i, up, column[i], diagonal)
            diagonal, column[i] = column[i], up
        best = minimum(best, column[side - 1].cost)
    for i in range(rows.start, rows.stop):
        best = minimum(best, column[i].cost)
    return best


cdef inline Vec corners_bound(const Windows* w, index s, index side) noexcept nogil:
    return corner_bound(w, s, side, False) + corner_bound(w, s, side, True)


cdef Vec cascade(
    const Windows* w, index s, const real* low, const real* high, Vec cutoff
) noexcept nogil:
    """The bounds of Kim and of Keogh, for as long as they are under the cutoff in some lane."""
    cdef index j, c, k, side = min(<index> CORNER_SIDE, w.length // 2)
    if side == 0:
        return splat(0)
    cdef Vec bound = corners_bound(w, s, 1)
    if any_at_most(bound, cutoff):
        bound = corners_bound(w, s, side)
    # The envelope of a wide band is too loose to be worth its time.
    for j in range(side, w.length - side if 4 * w.radius < w.length else 0):
        if j % ROWS == 0 and not any_at_most(bound, cutoff):
            break
        for c in range(w.channels):
            k = j * w.channels + c
            bound = bound + squared_excess(window_step(w, s, j, c), splat(low[k]), splat(high[k]))
    return bound


def bound_windows(
    const real[:, ::1] steps, const real[:, ::1] means, const real[:, ::1] scales, index count,
    const real[:, ::1] pattern, const real[:, ::1] low, const real[:, ::1] high, index radius,
    double cutoff,
):
    """A lower bound on each window's squared DTW. `low` and `high` are the pattern's envelope."""
    cdef Windows w = Windows(
        &steps[0, 0], &means[0, 0], &scales[0, 0], steps.shape[1], &pattern[0, 0],
        pattern.shape[0], pattern.shape[1], radius,
    )
    bounds = numpy.empty(count + LANES, f"f{sizeof(real)}")
    cdef real[::1] out = bounds
    cdef index k
    with nogil:
        for k in range((count + LANES - 1) // LANES):
            store(&out[k * LANES], cascade(&w, k * LANES, &low[0, 0], &high[0, 0], splat(cutoff)))
    return bounds[:count]
