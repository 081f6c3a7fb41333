# The vector type, and the exponential on it.

cdef extern from "simd.h" nogil:
    ctypedef double real  # float in the float32 builds

    cdef cppclass Vec:
        Vec operator+(Vec)
        Vec operator-(Vec)
        Vec operator*(Vec)
        Vec operator/(Vec)
        Vec operator+(real)
        Vec operator-(real)
        Vec operator*(real)

    enum:
        LANES
        BIAS
    const bint SHARES_DIVISIONS
    const real TINY, EPSILON

    Vec splat(real)
    Vec load(const real*)
    void store(real*, Vec)
    Vec minimum(Vec, Vec)
    Vec maximum(Vec, Vec)
    Vec root(Vec)
    Vec inverse_root(Vec)
    Vec absolute(Vec)
    Vec nearest(Vec)
    Vec rounded(Vec)
    Vec once(Vec)
    Vec half_power(Vec)
    Vec split_halvings(Vec u, Vec* rest)
    Vec halved(Vec x, Vec halvings)
    Vec mantissa_of(Vec)
    Vec exponent_of(Vec)
    Vec where_at_most(Vec x, Vec y, Vec yes, Vec no)
    bint any_at_most(Vec, Vec)
    real first_lane(Vec)
    real sum_of_lanes(Vec)
    Vec shift_in(real, Vec)
    uint64_t flush_denormals()
    void set_float_mode(uint64_t)
    int widest_register()
    bint has_quick_divider()

ctypedef Py_ssize_t index

cdef enum:
    # Rows of a strip. Four cells of two registers each leave room for the arithmetic in AVX2's 16.
    ROWS = 4
    # Columns whose local values are buffered at a time: 4 to 16 KB, within the L1 cache.
    CHUNK = 16


cdef struct Fraction:
    Vec top
    Vec bottom


cdef inline real* lanes_of(const void* vectors) noexcept nogil:
    return <real*> vectors


cdef inline Fraction small_decay(Vec u) noexcept nogil:
    """2 ** -u for |u| <= 1/2, as the [5/5] Padé approximant: right to 1e-15.

    It stays a fraction so that Cuturi's g / (2 - g) needs only one division.
    """
    cdef double k = 1 / M_LN2, k2 = k * k
    cdef Vec square = once(u * u)
    cdef Vec even = (square * (30 * k) + 3360 * k * k2) * square + 30240 * k * k2 * k2
    cdef Vec odd = once(((square + 420 * k2) * square + 15120 * k2 * k2) * u)
    cdef Fraction value
    value.top = even - odd
    value.bottom = even + odd
    return value


cdef inline Fraction decay_fraction(Vec u) noexcept nogil:
    """2 ** -u for u >= 0; zero where that is denormal."""
    cdef Vec rest
    cdef Vec halvings = split_halvings(once(u), &rest)
    cdef Fraction value = small_decay(rest)
    value.top = halved(value.top, halvings)
    return value


cdef inline Vec decay(Vec u) noexcept nogil:
    cdef Fraction value = decay_fraction(u)
    return value.top / value.bottom
