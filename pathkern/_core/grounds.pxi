# The local values: a cost or a ground kernel between two steps, for ROWS steps against many.
#
# A step is `width` numbers: `dims` coordinates, then whatever its formula has computed ahead.
# Rows lie as xs[number * ROWS + row], columns as ys[column * width + number], and the results
# as out[column * ROWS + row].

cdef enum Formula:
    SQUARED_DISTANCE, MISMATCH, TABLE, DELTA, GAUSSIAN, LAPLACIAN, POLYNOMIAL, WAVELET,
    PRODUCT_CHEBYSHEV, GENERALIZED_CHEBYSHEV, SECOND_KIND_CHEBYSHEV, MODIFIED_CHEBYSHEV

cdef dict FORMULAS = {
    "squared_distance": SQUARED_DISTANCE, "mismatch": MISMATCH, "table": TABLE, "delta": DELTA,
    "gaussian": GAUSSIAN, "laplacian": LAPLACIAN, "polynomial": POLYNOMIAL, "wavelet": WAVELET,
    "product_chebyshev": PRODUCT_CHEBYSHEV, "generalized_chebyshev": GENERALIZED_CHEBYSHEV,
    "second_kind_chebyshev": SECOND_KIND_CHEBYSHEV, "modified_chebyshev": MODIFIED_CHEBYSHEV,
}

cdef enum:
    DIMS_AT_ONCE = 32  # so that the rows stay in the L1 cache while the columns pass

cdef enum Term:
    SQUARES, SHARED_SQUARES, SCALED_SQUARES, SCALED_GAPS, PRODUCTS


cdef struct Ground:
    Formula formula
    index width, dims, order
    real rate    # of the exponential, in base 2
    real corner  # Chebyshev: <x, x> at a corner of the cube
    bint as_cost  # k(x, x) + k(y, y) - 2 k(x, y), with k(x, x) last in each step
    const real* scales  # if any, they multiply each coordinate's difference
    const real* table
    index table_first, table_width, table_size
    const real* shared_rows[ROWS]  # unless the first is NULL, every lane's rows, in place of xs


cdef Ground read_ground(spec, index width) except *:
    cdef Ground ground
    cdef const real[::1] scales
    ground.formula = FORMULAS[spec.formula]
    ground.width, ground.dims, ground.order = width, spec.dims, spec.order
    ground.rate = <double> spec.rate / M_LN2
    ground.corner, ground.as_cost = spec.corner, spec.as_cost
    ground.scales = ground.table = <const real*> NULL
    ground.shared_rows[0] = NULL
    ground.table_first = ground.table_width = ground.table_size = 0
    if spec.scales is not None:
        scales = spec.scales
        ground.scales = &scales[0]
    if spec.table is not None:
        point_at_table(&ground, spec.table, 0)
    return ground


cdef void point_at_table(Ground* ground, const real[:, ::1] table, index first) noexcept:
    """The caller keeps `table` alive. Its row 0 is that of code `first`."""
    ground.table, ground.table_first, ground.table_width = &table[0, 0], first, table.shape[1]
    ground.table_size = table.shape[0] * table.shape[1]


cdef inline bint is_one_channel(const Ground* ground) noexcept nogil:
    """Whether a step is a single number, and differences need no scaling."""
    return ground.width == 1 and ground.scales == NULL


cdef inline bint has_plain_squares(const Ground* ground) noexcept nogil:
    """Whether the ground is (x - y) ** 2 between single numbers."""
    return ground.formula == SQUARED_DISTANCE and is_one_channel(ground)


cdef inline bint can_share_rows(const Ground* ground) noexcept nogil:
    """Whether a plain squared distance over several channels is all that it asks of the rows."""
    return (
        ground.formula in (SQUARED_DISTANCE, GAUSSIAN) and ground.dims == ground.width > 1
        and ground.scales == NULL
    )


cdef inline Vec add_term(Term term, Vec total, Vec x, Vec y, real scale) noexcept nogil:
    if term == PRODUCTS:
        return total + x * y
    cdef Vec gap = (x - y) * scale
    return total + (absolute(gap) if term == SCALED_GAPS else gap * gap)


cdef inline void sum_terms(
    Term term, index dims, const Ground* ground, const Vec* xs, const Vec* ys, index count, Vec* out
) noexcept nogil:
    cdef const real* x0 = ground.shared_rows[0]
    cdef const real* x1 = ground.shared_rows[1]
    cdef const real* x2 = ground.shared_rows[2]
    cdef const real* x3 = ground.shared_rows[3]
    cdef bint shared = term == SHARED_SQUARES
    cdef Vec sum0, sum1, sum2, sum3, y
    cdef index block, j, c, width = ground.width
    cdef const real* scales = ground.scales
    cdef real scale
    for block in range(max(1, (dims + DIMS_AT_ONCE - 1) // DIMS_AT_ONCE)):
        for j in range(count):
            sum0 = sum1 = sum2 = sum3 = splat(-0.0)  # unlike 0, the compiler may drop it from a sum
            if block:
                sum0, sum1 = out[j * ROWS], out[j * ROWS + 1]
                sum2, sum3 = out[j * ROWS + 2], out[j * ROWS + 3]
            for c in range(block * DIMS_AT_ONCE, min(dims, (block + 1) * DIMS_AT_ONCE)):
                y = ys[j * width + c]
                scale = scales[c] if term in (SCALED_SQUARES, SCALED_GAPS) else 1
                sum0 = add_term(term, sum0, splat(x0[c]) if shared else xs[c * ROWS], y, scale)
                sum1 = add_term(term, sum1, splat(x1[c]) if shared else xs[c * ROWS + 1], y, scale)
                sum2 = add_term(term, sum2, splat(x2[c]) if shared else xs[c * ROWS + 2], y, scale)
                sum3 = add_term(term, sum3, splat(x3[c]) if shared else xs[c * ROWS + 3], y, scale)
            out[j * ROWS], out[j * ROWS + 1] = sum0, sum1
            out[j * ROWS + 2], out[j * ROWS + 3] = sum2, sum3


cdef inline const real* table_row(const Ground* ground, real code) noexcept nogil:
    return ground.table + ground.table_width * (<index> code - ground.table_first)


cdef inline void look_up_column(
    const real** rows, index stride, const real* codes, Vec* out
) noexcept nogil:
    """`rows` holds the table's ROWS rows for each lane; with a stride of 0, once for all."""
    cdef index lane, code
    cdef real a, b, c, d
    for lane in range(LANES):
        code = <index> codes[lane]
        a, b, c, d = rows[0][code], rows[1][code], rows[2][code], rows[3][code]
        lanes_of(out)[lane], lanes_of(out + 1)[lane] = a, b
        lanes_of(out + 2)[lane], lanes_of(out + 3)[lane] = c, d
        rows += stride


cdef void look_up(
    const Ground* ground, const Vec* xs, const Vec* ys, index count, Vec* out
) noexcept nogil:
    cdef const real* rows[LANES * ROWS]
    cdef const real* shared[ROWS]
    cdef index r, j, lane
    cdef Vec gaps = splat(0)
    for r in range(ROWS):
        gaps = add_term(SQUARES, gaps, xs[r], splat(lanes_of(xs + r)[0]), 1)
        shared[r] = table_row(ground, lanes_of(xs + r)[0])
    if not any_at_most(splat(0.5), gaps):
        for j in range(count):
            look_up_column(shared, 0, lanes_of(ys + j), out + j * ROWS)
        return
    for lane in range(LANES):
        for r in range(ROWS):
            rows[lane * ROWS + r] = table_row(ground, lanes_of(xs + r)[lane])
    for j in range(count):
        look_up_column(rows, ROWS, lanes_of(ys + j), out + j * ROWS)


cdef void compare_steps(
    const Ground* ground, const Vec* xs, const Vec* ys, index count, Vec* out
) noexcept nogil:
    """The first half of a formula: a distance or an inner product over the coordinates."""
    cdef Formula formula = ground.formula
    if formula == TABLE:
        look_up(ground, xs, ys, count, out)
    elif formula == LAPLACIAN:
        sum_terms(SCALED_GAPS, ground.dims, ground, xs, ys, count, out)
    elif formula not in (SQUARED_DISTANCE, MISMATCH, DELTA, GAUSSIAN, WAVELET):
        sum_terms(PRODUCTS, ground.dims, ground, xs, ys, count, out)
    elif ground.scales != NULL:
        sum_terms(SCALED_SQUARES, ground.dims, ground, xs, ys, count, out)
    elif ground.shared_rows[0] != NULL:
        sum_terms(SHARED_SQUARES, ground.dims, ground, xs, ys, count, out)
    elif ground.dims == 1:
        sum_terms(SQUARES, 1, ground, xs, ys, count, out)
    else:
        sum_terms(SQUARES, ground.dims, ground, xs, ys, count, out)


cdef inline Vec power(Vec base, index order) noexcept nogil:
    cdef Vec value = splat(1)
    while order:
        if order & 1:
            value = value * base
        base = base * base
        order >>= 1
    return value


cdef inline void times_cosines(
    index dims, index width, const Vec* xs, const Vec* ys, index count, Vec* out
) noexcept nogil:
    """Multiply by cos(x_k - y_k) for each k, from each coordinate's cosine and sine."""
    cdef index j, k, r
    cdef Vec cosine, sine
    for k in range(dims):
        for r in range(ROWS):
            cosine, sine = xs[k * ROWS + r], xs[(dims + k) * ROWS + r]
            for j in range(count):
                out[j * ROWS + r] = out[j * ROWS + r] * (
                    cosine * ys[j * width + k] + sine * ys[j * width + dims + k]
                )


cdef void finish_steps(
    const Ground* ground, const Vec* xs, const Vec* ys, index count, Vec* out
) noexcept nogil:
    """The second half of a formula, in place."""
    cdef Formula formula = ground.formula
    cdef index k, dims = ground.dims, width = ground.width, last = ground.width - 1
    cdef Vec rate = splat(ground.rate), one = splat(1)
    if formula == MISMATCH:
        for k in range(count * ROWS):
            out[k] = minimum(out[k], one)
    elif formula == DELTA:
        for k in range(count * ROWS):
            out[k] = one - minimum(out[k], one)
    elif formula in (GAUSSIAN, LAPLACIAN, WAVELET):
        for k in range(count * ROWS):
            out[k] = decay(out[k] * rate)
        if formula == WAVELET:
            times_cosines(dims, width, xs + dims * ROWS, ys + dims, count, out)
    elif formula == POLYNOMIAL:
        for k in range(count * ROWS):
            out[k] = power(out[k], ground.order)
    elif formula == PRODUCT_CHEBYSHEV:
        product_chebyshev(ground, xs, ys, count, out)
    elif formula in (GENERALIZED_CHEBYSHEV, SECOND_KIND_CHEBYSHEV, MODIFIED_CHEBYSHEV):
        vector_chebyshev(ground, xs + dims * ROWS, ys + dims, count, out)
    if ground.as_cost:
        for k in range(count * ROWS):
            out[k] = maximum(
                xs[last * ROWS + k % ROWS] + ys[k // ROWS * width + last] - out[k] * 2.0, splat(0)
            )


cdef inline void ground_values(
    const Ground* ground, const Vec* xs, const Vec* ys, index count, Vec* out
) noexcept nogil:
    compare_steps(ground, xs, ys, count, out)
    finish_steps(ground, xs, ys, count, out)


cdef inline void put_step(
    Vec* target, index stride, index lane, const real* step, index width
) noexcept nogil:
    cdef index c
    for c in range(width):
        lanes_of(target + c * stride)[lane] = step[c]


cdef inline void splat_rows(
    Vec* xs, const real* steps, index first, index length, index width
) noexcept nogil:
    """Every lane gets the ROWS steps from `first`; past the end, the last step again."""
    cdef index r, c
    for r in range(ROWS):
        for c in range(width):
            xs[c * ROWS + r] = splat(steps[min(first + r, length - 1) * width + c])
