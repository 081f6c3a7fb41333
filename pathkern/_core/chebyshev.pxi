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


cdef inline Vec polynomial_sum(
    const Vec* x, const Vec* y, index first, index stop, index step
) noexcept nogil:
    cdef Vec total = splat(-0.0)
    while first < stop:
        total = total + x[first * ROWS] * y[first]
        first += step
    return total


cdef void vector_chebyshev(
    const Ground* ground, const Vec* xs, const Vec* ys, index count, Vec* out
) noexcept nogil:
    """Eqs. 17, 30 and 31, from c = <x, z> in `out`. A step holds T_0 .. T_order, then <x, x>."""
    cdef index k, terms = ground.order + 1, width = ground.width
    cdef Formula formula = ground.formula
    cdef Vec c, total, corner = splat(ground.corner), rate = splat(ground.rate), zero = splat(0)
    cdef const Vec* x
    cdef const Vec* z
    for k in range(count * ROWS):
        x, z, c = xs + k % ROWS, ys + k // ROWS * width, out[k]
        total = polynomial_sum(x, z, 0, terms, 2) + c * polynomial_sum(x, z, 1, terms, 2)
        if formula == GENERALIZED_CHEBYSHEV:
            out[k] = total / root(corner - c)
        elif formula == SECOND_KIND_CHEBYSHEV:
            out[k] = total * root(maximum(corner - c, zero))
        else:
            out[k] = total * decay(maximum(x[terms * ROWS] + z[terms] - c * 2.0, zero) * rate)


cdef void product_chebyshev(
    const Ground* ground, const Vec* xs, const Vec* ys, index count, Vec* out
) noexcept nogil:
    """Eq. 15. For each of the `corner` features a step holds x, then T_0 .. T_order."""
    cdef index k, f, features = <index> ground.corner, size = ground.order + 2
    cdef Vec value, gaps, one = splat(1)
    cdef const Vec* x
    cdef const Vec* z
    for k in range(count * ROWS):
        value = gaps = one
        for f in range(features):
            x, z = xs + f * size * ROWS + k % ROWS, ys + k // ROWS * ground.width + f * size
            value = value * polynomial_sum(x, z, 1, size, 1)
            gaps = gaps * (one - x[0] * z[0])
            # One root serves several features: as many as cannot underflow together.
            if f % 5 == 4 or f == features - 1:
                value, gaps = value / root(gaps), one
        out[k] = value
