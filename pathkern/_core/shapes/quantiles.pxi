# Quantiles of the values in intervals of a series. A lane is one interval of one channel.

cdef struct LaneInterval:
    index length
    index quantiles
    double mean
    real* out


cdef int sort_lanes(Vec* values, index n, index* spent) except -1 nogil:
    """Batcher's merge exchange, which compares the same places whatever the values are."""
    cdef index top = 1, p, q, r, d, block, i
    cdef Vec low, high
    while 2 * top < n:
        top *= 2
    p = top
    while p:
        q, r, d = top, 0, p
        while True:
            block = r
            while block < n - d:
                for i in range(block, min(block + p, n - d)):
                    low, high = values[i], values[i + d]
                    values[i], values[i + d] = minimum(low, high), maximum(low, high)
                block += 2 * p
            poll_after(spent, n // 16)
            if q == p:
                break
            q, r, d = q // 2, p, q - p
        p //= 2
    return 0


cdef inline void write_quantiles(
    const real* ordered, LaneInterval* interval, index channels
) noexcept nogil:
    cdef index last = interval.length - 1, k, below
    cdef double step = last / <double> max(1, interval.quantiles - 1), place, low, high
    for k in range(interval.quantiles):
        place = k * step if interval.quantiles > 1 else last / 2.0
        below = <index> place
        low, high = ordered[below * LANES], ordered[min(below + 1, last) * LANES]
        interval.out[k * channels] = low + (place - below) * (high - low) - (k & 1) * interval.mean


def quantile_features(
    const double[:, ::1] steps, const int64_t[::1] starts, const int64_t[:, ::1] intervals,
    index parts, real[:, :, ::1] out,
):
    """out[sequence, quantile, channel], for each interval in turn.

    intervals[j] holds a start and a stop, in `parts` of the length, and a number of quantiles.
    Those are evenly spaced from the least value to the greatest, and every second one has the
    interval's mean subtracted. A single one is the median.
    """
    cdef index channels = steps.shape[1], j, i, c, t, n, first, lane = 0, longest = 0, spent = 0
    cdef index column = 0, left = intervals.shape[0] * out.shape[0] * channels
    cdef LaneInterval batch[LANES]
    cdef vector[Vec] values
    cdef real* lanes
    cdef const double* source
    cdef double total
    with nogil:
        for j in range(intervals.shape[0]):
            for i in range(out.shape[0]):
                n = starts[i + 1] - starts[i]
                first = intervals[j, 0] * n // parts
                n = max(1, intervals[j, 1] * n // parts - first)
                for c in range(channels):
                    if n > longest:  # the shorter intervals are padded with what sorts last
                        values.resize(max(n, <index> values.size()))
                        for t in range(longest, n):
                            values[t] = splat(INFINITY)
                        longest = n
                    lanes, source = lanes_of(values.data()), &steps[starts[i] + first, c]
                    total = 0
                    for t in range(n):
                        lanes[t * LANES + lane] = source[t * channels]
                        total += source[t * channels]
                    batch[lane] = LaneInterval(n, intervals[j, 2], total / n, &out[i, column, c])
                    lane, left = lane + 1, left - 1
                    if lane == LANES or left == 0:
                        sort_lanes(values.data(), longest, &spent)
                        for t in range(lane):
                            write_quantiles(lanes + t, &batch[t], channels)
                        lane = longest = 0
            column += intervals[j, 2]
