# Keogh's lower bound on squared DTW.


def envelope_bounds(
    const real[:, ::1] lower, const real[:, ::1] upper,
    const real[:, ::1] y, const int64_t[::1] starts, double[::1] out,
):
    """Each sequence's squared distance to an envelope that is at least as long as any of them."""
    cdef const real* low = &lower[0, 0]
    cdef const real* high = &upper[0, 0]
    cdef const real* values
    cdef index s, k, size
    cdef Vec total, value, gap
    cdef double bound, rest
    with nogil:
        for s in range(out.shape[0]):
            values, size = &y[starts[s], 0], (starts[s + 1] - starts[s]) * y.shape[1]
            total, bound = splat(0), 0
            for k in range(size // LANES):
                value = load(values + k * LANES)
                gap = value - minimum(maximum(value, load(low + k * LANES)), load(high + k * LANES))
                total = total + gap * gap
            for k in range(size - size % LANES, size):
                rest = values[k] - min(max(values[k], low[k]), high[k])
                bound += rest * rest
            for k in range(LANES):
                bound += lanes_of(&total)[k]
            out[s] = bound
