# A ground kernel on its own: every row of one table against every row of another.


def ground_matrix(
    spec, const real[:, ::1] x, const real[:, ::1] y, real[:, :] out, bint compared=False
):
    """Fill `out`, whose rows are contiguous.

    With `compared`, it already holds the first half of the formula, from a matrix product.
    """
    cdef Ground ground = read_ground(spec, x.shape[1])
    cdef index width = ground.width, m = x.shape[0], n = y.shape[0]
    cdef index span = LANES * max(1, min(CHUNK, 32768 // max(width, 1)))  # bounds the buffer
    cdef index i, j, k, r, strip, first, size, count
    cdef vector[Vec] xs = vector[Vec](ROWS * width), ys = vector[Vec](span // LANES * width)
    cdef Vec values[CHUNK * ROWS]
    cdef uint64_t mode = flush_denormals()
    with nogil:
        for j in range((n + span - 1) // span):
            first = j * span
            size = min(span, n - first)
            count = (size + LANES - 1) // LANES
            for k in range(count * LANES * (width > 0)):
                i = min(first + k, n - 1)
                put_step(ys.data() + k // LANES * width, 1, k % LANES, &y[i, 0], width)
            for strip in range((m + ROWS - 1) // ROWS):
                i = strip * ROWS
                if width:
                    splat_rows(xs.data(), &x[0, 0], i, m, width)
                if compared:
                    for r in range(ROWS):
                        copy_row(values + r, &out[min(i + r, m - 1), first], size, False)
                else:
                    compare_steps(&ground, xs.data(), ys.data(), count, values)
                finish_steps(&ground, xs.data(), ys.data(), count, values)
                for r in range(min(<index> ROWS, m - i)):
                    copy_row(values + r, &out[i + r, first], size, True)
    set_float_mode(mode)


cdef inline void copy_row(Vec* values, real* row, index size, bint outward) noexcept nogil:
    """Between a row of the matrix and every ROWS-th vector of `values`."""
    cdef index k, full = size // LANES, rest = size % LANES * sizeof(real)
    for k in range(full):
        if outward:
            store(row + k * LANES, values[k * ROWS])
        else:
            values[k * ROWS] = load(row + k * LANES)
    if rest and outward:
        memcpy(row + full * LANES, values + full * ROWS, rest)
    elif rest:
        values[full * ROWS] = splat(0)
        memcpy(values + full * ROWS, row + full * LANES, rest)


def ground_diagonal(spec, const real[:, ::1] x):
    """k(x, x) for each row, by the very operations that `ground_matrix` uses."""
    cdef Ground ground = read_ground(spec, x.shape[1])
    cdef index k, lane, r, step, width = ground.width, n = x.shape[0]
    cdef vector[Vec] xs = vector[Vec](ROWS * width), ys = vector[Vec](width)
    cdef Vec values[ROWS]
    diagonal = numpy.empty(n)
    cdef double[::1] out = diagonal
    with nogil:
        for k in range((n + LANES - 1) // LANES):
            for lane in range(LANES):
                step = min(k * LANES + lane, n - 1)
                put_step(ys.data(), 1, lane, &x[step, 0], width)
            for r in range(ROWS * width):
                xs[r] = ys[r // ROWS]
            compare_steps(&ground, xs.data(), ys.data(), 1, values)
            finish_steps(&ground, xs.data(), ys.data(), 1, values)
            for lane in range(min(<index> LANES, n - k * LANES)):
                out[k * LANES + lane] = lanes_of(values)[lane]
    return diagonal
