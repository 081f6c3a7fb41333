# How often each filter's response passes each of its thresholds, along a signal.
# A lane is a filter. Weights are powers of two, so every back end computes the same bits.

cdef enum:
    TAPS = 9
    LEVELS = 3  # thresholds of a filter


cdef inline void count_passes(
    const real* padded, index start, index stop, index dilation,
    const Vec* weights, const Vec* levels, Vec* counts,
) noexcept nogil:
    cdef Vec response, one = splat(1), low = splat(0), middle = splat(0), high = splat(0)
    cdef const real* x
    cdef index t, d = dilation
    for t in range(start, stop):
        x = padded + t
        response = (  # three short chains of additions overlap better than one long one
            (weights[0] * x[0] + weights[1] * x[d] + weights[2] * x[2 * d])
            + (weights[3] * x[3 * d] + weights[4] * x[4 * d] + weights[5] * x[5 * d])
            + (weights[6] * x[6 * d] + weights[7] * x[7 * d] + weights[8] * x[8 * d])
        )
        low = where_at_most(levels[0], response, low + one, low)
        middle = where_at_most(levels[1], response, middle + one, middle)
        high = where_at_most(levels[2], response, high + one, high)
    counts[0], counts[1], counts[2] = low, middle, high


cdef void mix_channels(
    const double[:, ::1] steps, index first, index n, const double* mix, double* signal
) noexcept nogil:
    """Fill `signal` with the n mixed values, and then with their n + 1 running sums."""
    cdef index t, c
    cdef double value, total = 0
    signal[n] = 0
    for t in range(n):
        value = 0
        for c in range(steps.shape[1]):
            value += mix[c] * steps[first + t, c]
        total += value
        signal[t], signal[n + t + 1] = value, total


cdef void pad_signal(
    const double* signal, index n, index radius, index margin, bint edges, real* padded
) noexcept nogil:
    """Average over `radius` steps each way, and add `margin` steps at both ends."""
    cdef index t, low, high
    cdef const double* sums = signal + n
    if radius == 0:
        for t in range(n):
            padded[margin + t] = signal[t]
    for t in range(n if radius else 0):
        low, high = max(0, t - radius), min(n, t + radius + 1)
        padded[margin + t] = (sums[high] - sums[low]) / (high - low)
    for t in range(margin):
        padded[t] = padded[margin] if edges else 0
        padded[margin + n + t] = padded[margin + n - 1] if edges else 0


def padded_signals(
    const double[:, ::1] steps, const int64_t[::1] starts, const double[::1] mix,
    index radius, index margin, bint edges,
):
    """What `window_features` filters, for all the sequences end to end."""
    cdef index i, n, count = starts.shape[0] - 1
    cdef vector[double] signal
    signals = numpy.empty(steps.shape[0] + 2 * margin * count, f"f{sizeof(real)}")
    cdef real[::1] out = signals
    for i in range(count):
        n = starts[i + 1] - starts[i]
        signal.resize(2 * n + 1)
        mix_channels(steps, starts[i], n, &mix[0], signal.data())
        pad_signal(signal.data(), n, radius, margin, edges, &out[starts[i] + 2 * margin * i])
    return signals


def window_features(
    const double[:, ::1] steps, const int64_t[::1] starts, const real[:, ::1] filters,
    const double[:, ::1] mixes, const int64_t[:, ::1] shapes, const real[:, :, ::1] thresholds,
    const double[:, ::1] basis, const double[:, :, ::1] scales, double[:, :, :, :, ::1] out,
):
    """out[sequence, k, bank, level, filter] = scale * sum of basis[s, k] * share of segment s.

    A bank is the filters on one mix of the channels; shapes[bank] is its dilation, its smoothing
    radius, and whether it pads with the edge values rather than zeros.
    """
    cdef index segments = basis.shape[0], i, n, bank, f, s, k, level, lane, start, stop, margin
    cdef vector[double] signal, shares = vector[double](segments * basis.shape[1])
    cdef vector[real] padded
    cdef vector[Vec] counts = vector[Vec](segments * LEVELS)
    cdef Vec weights[TAPS]
    cdef Vec levels[LEVELS]
    cdef double totals[LANES]
    cdef double share
    cdef const real* count
    cdef const double* scale
    cdef double* target
    with nogil:
        for i in range(out.shape[0]):
            n = starts[i + 1] - starts[i]
            signal.resize(2 * n + 1)
            for bank in range(shapes.shape[0]):
                margin = TAPS // 2 * shapes[bank, 0]
                padded.resize(n + 2 * margin)
                if bank == 0 or steps.shape[1] > 1:  # one channel has one mix
                    mix_channels(steps, starts[i], n, &mixes[bank, 0], signal.data())
                pad_signal(
                    signal.data(), n, shapes[bank, 1], margin, shapes[bank, 2], padded.data()
                )
                for f in range(filters.shape[1] // LANES):
                    for k in range(TAPS):
                        weights[k] = load(&filters[k, f * LANES])
                    for level in range(LEVELS):
                        levels[level] = load(&thresholds[bank, level, f * LANES])
                    for s in range(segments):
                        start = s * n // segments
                        stop = max(start + 1, (s + 1) * n // segments)
                        count_passes(
                            padded.data(), start, stop, shapes[bank, 0], weights, levels,
                            &counts[s * LEVELS],
                        )
                        for k in range(basis.shape[1]):
                            shares[k * segments + s] = basis[s, k] / (stop - start)
                    for k in range(basis.shape[1]):
                        for level in range(LEVELS):
                            for lane in range(LANES):
                                totals[lane] = 0
                            for s in range(segments):
                                share = shares[k * segments + s]
                                count = lanes_of(&counts[s * LEVELS + level])
                                for lane in range(LANES):
                                    totals[lane] += share * count[lane]
                            scale = &scales[bank, level, f * LANES]
                            target = &out[i, k, bank, level, f * LANES]
                            for lane in range(LANES):
                                totals[lane] *= scale[lane]
                            memcpy(target, totals, sizeof(totals))
