# How often each filter's response passes each of its thresholds, along a signal.
# A lane is a filter. Weights are powers of two, so every back end computes the same bits.

cdef enum:
    LEVELS = 3  # thresholds of a filter
    COUNTED_RUN = 4096  # windows between looks for Ctrl-C

filter_levels = LEVELS


cdef inline void count_passes(
    const real* x, index windows, index stride, index d,
    const Vec* weights, const Vec* levels, Vec* counts,
) noexcept nogil:
    cdef Vec response, low = splat(0), middle = splat(0), high = splat(0)
    for _ in range(windows):
        response = (  # three short chains of additions overlap better than one long one
            (weights[0] * x[0] + weights[1] * x[d] + weights[2] * x[2 * d])
            + (weights[3] * x[3 * d] + weights[4] * x[4 * d] + weights[5] * x[5 * d])
            + (weights[6] * x[6 * d] + weights[7] * x[7 * d] + weights[8] * x[8 * d])
        )
        low = low + ones_where_at_most(levels[0], response)
        middle = middle + ones_where_at_most(levels[1], response)
        high = high + ones_where_at_most(levels[2], response)
        x += stride
    counts[0], counts[1], counts[2] = counts[0] + low, counts[1] + middle, counts[2] + high


cdef inline void weigh_segments(
    const Vec* counts, const double* shares, index segments, const double* scale, double* out
) noexcept nogil:
    cdef double totals[LANES]
    cdef const real* count
    cdef index s, lane
    for lane in range(LANES):
        totals[lane] = 0
    for s in range(segments):
        count = lanes_of(&counts[s * LEVELS])
        for lane in range(LANES):
            totals[lane] += shares[s] * count[lane]
    for lane in range(LANES):
        totals[lane] *= scale[lane]
    memcpy(out, totals, sizeof(totals))


def window_features(
    BankReader reader, const real[:, ::1] filters, const real[:, :, ::1] thresholds,
    const double[:, ::1] basis, const double[:, :, ::1] scales, double[:, :, :, :, ::1] out,
):
    """out[sequence, k, bank, level, filter] = scale * sum of basis[s, k] * share of segment s."""
    cdef index segments = basis.shape[0], i, bank, f, s, k, level, start, count
    cdef vector[index] starts = vector[index](segments), stops = vector[index](segments)
    cdef vector[double] shares = vector[double](segments * basis.shape[1])
    cdef vector[Vec] counts = vector[Vec](segments * LEVELS)
    cdef Vec weights[TAPS]
    cdef Vec levels[LEVELS]
    with nogil:
        for i in range(out.shape[0]):
            for bank in range(thresholds.shape[0]):
                reader.select(i, bank)
                for s in range(segments):
                    starts[s] = reader.segment_start(s, segments)
                    stops[s] = reader.segment_stop(s, segments)
                    for k in range(basis.shape[1]):
                        shares[k * segments + s] = basis[s, k] / (stops[s] - starts[s])
                for f in range(filters.shape[1] // LANES):
                    for k in range(TAPS):
                        weights[k] = load(&filters[k, f * LANES])
                    for level in range(LEVELS):
                        levels[level] = load(&thresholds[bank, level, f * LANES])
                    for s in range(segments):
                        for level in range(LEVELS):
                            counts[s * LEVELS + level] = splat(0)
                        start = starts[s]
                        while start < stops[s]:
                            count = min(<index> COUNTED_RUN, stops[s] - start)
                            count_passes(
                                reader.padded.data() + start * reader.stride, count, reader.stride,
                                reader.dilation, weights, levels, &counts[s * LEVELS],
                            )
                            poll_after(&reader.spent, count // 4)
                            start += count
                    for k in range(basis.shape[1]):
                        for level in range(LEVELS):
                            weigh_segments(
                                &counts[level], &shares[k * segments], segments,
                                &scales[bank, level, f * LANES], &out[i, k, bank, level, f * LANES],
                            )
