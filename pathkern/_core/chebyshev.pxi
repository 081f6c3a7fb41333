# The Chebyshev kernels of Ozer, Chen and Cirpan (2011), between steps laid out as in grounds.pxi.


def chebyshev_rows(const double[::1] x, index order, bint second_kind, bint vector, bint rescale):
    """T_0 .. T_order (or U) at each x, by T_n = 2 x T_(n-1) - T_(n-2).

    For the vector polynomials `x` holds <x, x>. Their odd orders are multiples of the vector,
    and the multiplier is returned. `rescale` divides a row by whatever keeps it finite.
    """
    table = numpy.ones((x.shape[0], order + 1))
    cdef double[:, ::1] t = table
    cdef index i, n, k
    cdef double factor
    with nogil:
        for i in range(x.shape[0]):
            for n in range(1, order + 1):
                factor = 1.0 if vector and n % 2 else x[i]
                if n == 1:
                    t[i, 1] = 2 * factor if second_kind else factor
                else:
                    t[i, n] = 2 * factor * t[i, n - 1] - t[i, n - 2]
                if rescale and fabs(t[i, n]) > 1e100:
                    for k in range(n + 1):
                        t[i, k] *= 1e-100
    return table


cdef inline void polynomial_sums(
    const Vec* xs, const Vec* z, index first, index stop, index step, Vec* sums
) noexcept nogil:
    """The sum of T_j(x) T_j(z) over j in range(first, stop, step), for each of the ROWS x."""
    cdef Vec sum0 = splat(0), sum1 = sum0, sum2 = sum0, sum3 = sum0
    cdef const Vec* x
    while first < stop:
        x = xs + first * ROWS
        sum0, sum1 = sum0 + x[0] * z[first], sum1 + x[1] * z[first]
        sum2, sum3 = sum2 + x[2] * z[first], sum3 + x[3] * z[first]
        first += step
    sums[0], sums[1], sums[2], sums[3] = sum0, sum1, sum2, sum3


cdef void vector_chebyshev(
    const Ground* ground, const Vec* xs, const Vec* ys, index count, Vec* out
) noexcept nogil:
    """Eqs. 17, 30 and 31, from c = <x, z> in `out`. A step holds T_0 .. T_order, then <x, x>."""
    cdef index j, r, terms = ground.order + 1, width = ground.width
    cdef Formula formula = ground.formula
    cdef Vec c, weight, corner = splat(ground.corner), rate = splat(ground.rate), zero = splat(0)
    cdef Vec even[ROWS]
    cdef Vec odd[ROWS]
    for j in range(count):
        polynomial_sums(xs, ys, 0, terms, 2, even)
        polynomial_sums(xs, ys, 1, terms, 2, odd)
        for r in range(ROWS):
            c = out[r]
            if formula == GENERALIZED_CHEBYSHEV:
                weight = inverse_root(corner - c)
            elif formula == SECOND_KIND_CHEBYSHEV:
                weight = root(maximum(corner - c, zero))
            else:
                weight = decay(maximum(xs[terms * ROWS + r] + ys[terms] - c - c, zero) * rate)
            out[r] = (even[r] + c * odd[r]) * weight
        ys += width
        out += ROWS


cdef void product_chebyshev(
    const Ground* ground, const Vec* xs, const Vec* ys, index count, Vec* out
) noexcept nogil:
    """Eq. 15. `corner` counts the features. For each, a step holds x, then T_0 .. T_order."""
    cdef index j, r, f, features = <index> ground.corner, size = ground.order + 2
    cdef Vec sums[ROWS]
    cdef Vec gaps[CHUNK * ROWS]
    cdef Vec one = splat(1)
    cdef const Vec* z
    for j in range(count * ROWS):
        out[j] = gaps[j] = one
    for f in range(features):
        for j in range(count):
            z = ys + j * ground.width + f * size
            polynomial_sums(xs, z, 1, size, 1, sums)
            for r in range(ROWS):
                out[j * ROWS + r] = out[j * ROWS + r] * sums[r]
                gaps[j * ROWS + r] = gaps[j * ROWS + r] * (one - xs[r] * z[0])
        # One root serves several features: as many as cannot underflow together.
        for j in range(count * ROWS if f % 5 == 4 or f == features - 1 else 0):
            out[j], gaps[j] = out[j] * inverse_root(gaps[j]), one
        xs += size * ROWS
