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
    const real TINY, EPSILON

    Vec splat(real)
    Vec load(const real*)
    void store(real*, Vec)
    Vec minimum(Vec, Vec)
    Vec maximum(Vec, Vec)
    Vec root(Vec)
    Vec absolute(Vec)
    Vec nearest(Vec)
    Vec half_power(Vec)
    Vec mantissa_of(Vec)
    Vec exponent_of(Vec)
    Vec where_at_most(Vec x, Vec y, Vec yes, Vec no)
    bint any_at_most(Vec, Vec)
    Vec shift_in(real, Vec)
    uint64_t flush_denormals()
    void set_float_mode(uint64_t)
    int widest_register()

ctypedef Py_ssize_t index

cdef enum:
    ROWS = 4    # rows of a strip
    CHUNK = 16  # columns whose local values are buffered at a time


cdef struct Fraction:
    Vec top
    Vec bottom


cdef inline real* lanes_of(const void* vectors) noexcept nogil:
    return <real*> vectors


cdef inline Fraction small_decay(Vec u) noexcept nogil:
    """2 ** -u for |u| <= 1/2, as the [5/5] Padé approximant: right to 1e-15.

    It stays a fraction so that Cuturi's g / (2 - g) costs no second division.
    """
    cdef double ln2 = M_LN2, ln2_2 = M_LN2 * M_LN2, ln2_4 = ln2_2 * ln2_2
    cdef Vec square = u * u
    cdef Vec even = (square * (ln2_4 / 1008) + ln2_2 / 9) * square + 1.0
    cdef Vec odd = (square * (ln2 * ln2_4 / 30240) + ln2 * ln2_2 / 72) * square + ln2 / 2
    cdef Fraction value
    value.top = even - odd * u
    value.bottom = even + odd * u
    return value


cdef inline Fraction decay_fraction(Vec u) noexcept nogil:
    """2 ** -u for u >= 0; zero where that is denormal."""
    u = minimum(u, splat(BIAS))
    cdef Vec whole = nearest(u)
    cdef Fraction value = small_decay(u - whole)
    value.top = value.top * half_power(whole)
    return value


cdef inline Vec decay(Vec u) noexcept nogil:
    cdef Fraction value = decay_fraction(u)
    return value.top / value.bottom
