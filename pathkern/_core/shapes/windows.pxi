# How often each filter's response passes each of its thresholds, along a signal.
# A lane is a filter. Weights are powers of two, so every back end computes the same bits.

cdef enum:
    LEVELS = 3  # thresholds of a filter
    COUNTED_RUN = 4096  # windows between looks for Ctrl-C

filter_levels = LEVELS


cdef inline Vec three_taps(const Vec* weights, const real* x, index d) noexcept nogil:
    return weights[0] * x[0] + weights[1] * x[d] + weights[2] * x[2 * d]


cdef inline void count_passes(
    const real* x, index windows, index stride, index d,
    const Vec* weights, const Vec* levels, Vec* counts,
) noexcept nogil:
    """Two windows at a time, so that each load of the weights and levels serves both."""
    cdef Vec a, b, low = counts[0], middle = counts[1], high = counts[2]
    for _ in range(windows // 2):
        a, b = three_taps(weights, x, d), three_taps(weights, x + stride, d)
        a = a + three_taps(weights + 3, x + 3 * d, d)
        b = b + three_taps(weights + 3, x + 3 * d + stride, d)
        a = a + three_taps(weights + 6, x + 6 * d, d)
        b = b + three_taps(weights + 6, x + 6 * d + stride, d)
        low = low + (ones_where_at_most(levels[0], a) + ones_where_at_most(levels[0], b))
        middle = middle + (ones_where_at_most(levels[1], a) + ones_where_at_most(levels[1], b))
        high = high + (ones_where_at_most(levels[2], a) + ones_where_at_most(levels[2], b))
        x += 2 * stride
    if windows % 2:
        a = three_taps(weights, x, d) + three_taps(weights + 3, x + 3 * d, d)
        a = a + three_taps(weights + 6, x + 6 * d, d)
        low = low + ones_where_at_most(levels[0], a)
        middle = middle + ones_where_at_most(levels[1], a)
        high = high + ones_where_at_most(levels[2], a)
    counts[0], counts[1], counts[2] = low, middle, high


cdef inline void weigh_segments(
    const Vec* counts, const double* shares, index segments, const real* scale, real* out
) noexcept nogil:
    cdef Vec total = splat(0)
    cdef index s
    for s in range(segments):
        total = total + counts[s * LEVELS] * <real> shares[s]
    store(out, total * load(scale))


cdef inline void weigh_segments_in_float64(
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
    const double[:, ::1] basis, scales, features,
):
    """features[sequence, k, bank, level, filter] = scale * Σ basis[s, k] * share of segment s.

    The scales and the features are both float64, or both of the filters' type.
    """
    cdef bint wide = features.itemsize != sizeof(real)
    cdef const double[:, :, ::1] wide_scales = scales if wide else None
    cdef const real[:, :, ::1] narrow_scales = None if wide else scales
    cdef double[:, :, :, :, ::1] wide_out = features if wide else None
    cdef real[:, :, :, :, ::1] narrow_out = None if wide else features
    cdef index sequences = len(features)
    cdef index segments = basis.shape[0], i, bank, f, s, k, level, start, count
    cdef vector[index] starts = vector[index](segments), stops = vector[index](segments)
    cdef vector[double] shares = vector[double](segments * basis.shape[1])
    cdef vector[Vec] counts = vector[Vec](segments * LEVELS)
    cdef Vec weights[TAPS]
    cdef Vec levels[LEVELS]
    with nogil:
        for i in range(sequences):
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
                            if wide:
                                weigh_segments_in_float64(
                                    &counts[level], &shares[k * segments], segments,
                                    &wide_scales[bank, level, f * LANES],
                                    &wide_out[i, k, bank, level, f * LANES],
                                )
                            else:
                                weigh_segments(
                                    &counts[level], &shares[k * segments], segments,
                                    &narrow_scales[bank, level, f * LANES],
                                    &narrow_out[i, k, bank, level, f * LANES],
                                )
