# The global alignment kernel (Cuturi et al., 2007), a sum over all alignments:
#
#     M[i, j] = kappa[i, j] (M[i-1, j] + M[i, j-1] + M[i-1, j-1])
#
# With g = 2 ** -(rate * cost), kappa is g / (2 - g) in Cuturi's form and g in the plain one, whose
# logarithm gives soft-DTW. Gak holds M in floats. WideGak is slower, and has no limit of range.

cdef enum:
    # The forms of kappa that `Gak.from_square` knows. NEAR_CUTURI needs rate * cost <= 1/2.
    PLAIN, CUTURI, NEAR_CUTURI

cdef enum:
    MOST_TABULATED = 1 << 14  # a larger table of costs takes longer to convert than to use


cdef cppclass Gak(CellRule):
    # M[i, j] v^(i+1) h^(j+1), where v and h are the weights of a move down and across.
    Vec total

    @staticmethod
    int __fastcall read(Sweep* sweep, spec) except -1:
        read_local_kernel(&sweep.constants, spec)
        if sweep.pair_count > 1 and sweep.constants.taper == 0:
            tabulate_local_kernels(sweep)
        return 0

    @staticmethod
    void __fastcall set_weights(Constants* constants, index lane, Pair pair) noexcept nogil:
        lanes_of(&constants.down)[lane] = balanced_weight(pair.m, pair.n)
        lanes_of(&constants.across)[lane] = balanced_weight(pair.n, pair.m)

    @staticmethod
    Gak __fastcall no_path() noexcept nogil:
        return filled(<Gak*> NULL, splat(0))

    @staticmethod
    Gak __fastcall origin(const Constants* constants) noexcept nogil:
        return filled(<Gak*> NULL, splat(1))

    @staticmethod
    Gak __fastcall step(
        const Constants* constants, const Vec* kappa, Gak up, Gak left, Gak diagonal
    ) noexcept nogil:
        cdef Vec from_above = up.total + once(constants.across * diagonal.total)
        return filled(
            &up, kappa[0] * (constants.down * from_above + once(constants.across * left.total))
        )

    @staticmethod
    double __fastcall result(
        const Constants* constants, const Gak* last, const Gak* total, index lane, Pair pair
    ) noexcept nogil:
        """The logarithm of the kernel."""
        cdef double value = lanes_of(&last.total)[lane]
        if value < <double> TINY / EPSILON * 16 * pair.m * pair.n:
            return NAN  # what the m n cells lost to underflow might exceed a rounding error
        return (
            log(value)
            - pair.m * log(<double> lanes_of(&constants.down)[lane])
            - pair.n * log(<double> lanes_of(&constants.across)[lane])
        )

    @staticmethod
    void __fastcall local_values(const Sweep* sweep, Stretch part, Vec* values) noexcept nogil:
        cdef const Vec* tabulated = sweep.local_kernels.const_data()
        cdef index k
        compare_steps(&sweep.ground, sweep.xs.const_data(), part.ys, part.count, values)
        if sweep.local_kernels.empty():
            finish_steps(&sweep.ground, sweep.xs.const_data(), part.ys, part.count, values)
            to_local_kernels(sweep, part, values, False)
        elif sweep.ground.formula == MISMATCH:
            for k in range(part.count * ROWS):
                values[k] = where_at_most(values[k], splat(0), splat(1), tabulated[0])

    @staticmethod
    index __fastcall shortcut(Sweep* sweep, Gak* front, Gak* above, Stretch part) noexcept nogil:
        if part.masked or sweep.ground.formula != SQUARED_DISTANCE or sweep.constants.taper > 0:
            return 0
        if not sweep.constants.cuturi:
            return recur_on_squares(PLAIN, sweep, front, above, part)
        if is_one_channel(&sweep.ground) and all_near(sweep, part):
            return recur(STEPS, NEAR_CUTURI, sweep, front, above, part.ys, part)
        return recur_on_squares(CUTURI, sweep, front, above, part)

    @staticmethod
    Vec __fastcall from_square(int form, const Constants* constants, Vec square) noexcept nogil:
        cdef Vec u = square * constants.rate
        cdef Fraction g = small_decay(u) if form == NEAR_CUTURI else decay_fraction(u)
        return local_kernel(g, form != PLAIN)


cdef cppclass WideGak(CellRule):
    # M[i, j] = mantissa * 2 ** -depth: a number whose exponent is itself a float.
    # Its local values are such numbers too: first the depths, then the mantissas.
    Vec mantissa
    Vec depth

    @staticmethod
    int __fastcall read(Sweep* sweep, spec) except -1:
        return read_local_kernel(&sweep.constants, spec)

    @staticmethod
    WideGak __fastcall no_path() noexcept nogil:
        return wide(splat(1), splat(INFINITY))

    @staticmethod
    WideGak __fastcall origin(const Constants* constants) noexcept nogil:
        return wide(splat(1), splat(0))

    @staticmethod
    real __fastcall outside() noexcept nogil:
        return INFINITY

    @staticmethod
    WideGak __fastcall step(
        const Constants* constants, const Vec* kappa, WideGak up, WideGak left, WideGak diagonal
    ) noexcept nogil:
        cdef Vec depth = least(up.depth, left.depth, diagonal.depth)
        cdef Vec total = kappa[CHUNK * ROWS] * (
            at_depth(diagonal, depth) + at_depth(left, depth) + at_depth(up, depth)
        )
        return wide(mantissa_of(total), depth + kappa[0] - exponent_of(total))

    @staticmethod
    double __fastcall result(
        const Constants* constants, const WideGak* last, const WideGak* total, index lane, Pair pair
    ) noexcept nogil:
        """The logarithm of the kernel."""
        return log(<double> lanes_of(&last.mantissa)[lane]) - M_LN2 * lanes_of(&last.depth)[lane]

    @staticmethod
    void __fastcall local_values(const Sweep* sweep, Stretch part, Vec* values) noexcept nogil:
        ground_values(&sweep.ground, sweep.xs.const_data(), part.ys, part.count, values)
        to_local_kernels(sweep, part, values, True)


cdef inline WideGak wide(Vec mantissa, Vec depth) noexcept nogil:
    cdef WideGak number
    number.mantissa, number.depth = mantissa, depth
    return number


cdef inline Vec at_depth(WideGak number, Vec depth) noexcept nogil:
    """Its mantissa, if it were written with this smaller depth."""
    return number.mantissa * half_power(minimum(number.depth - depth, splat(BIAS)))


cdef inline double balanced_weight(double along, double other) noexcept nogil:
    """The weight v of a move along one sequence; h is that of the other, and v h the diagonal's.

    Since v + h + v h = 1, no cell exceeds 1 or passes on more than its own value, so what
    underflows is bounded. Of all such weights, these favour the slope from corner to corner.
    """
    return along / (sqrt(along * along + other * other) + other)


cdef int read_local_kernel(Constants* constants, spec) except -1:
    constants.rate, constants.cuturi = <double> spec.rate / M_LN2, spec.cuturi
    constants.taper = spec.taper
    return 0


cdef inline Vec local_kernel(Fraction g, bint cuturi) noexcept nogil:
    return g.top / (g.bottom + g.bottom - g.top if cuturi else g.bottom)


cdef inline WideGak wide_local_kernel(Vec u, Vec window, bint cuturi) noexcept nogil:
    """kappa for g = window * 2 ** -u, however large u is."""
    cdef Vec depth = nearest(u)
    cdef Fraction g = small_decay(maximum(minimum(u - depth, splat(0.5)), splat(-0.5)))
    g.top = g.top * window
    if cuturi:
        g.bottom = g.bottom * 2.0 - g.top * half_power(minimum(depth, splat(BIAS)))
    return wide(g.top / g.bottom, depth)


cdef inline void to_local_kernels(
    const Sweep* sweep, Stretch part, Vec* costs, bint is_wide
) noexcept nogil:
    """Constant arguments give each usual case a loop of its own."""
    if sweep.constants.taper > 0:
        convert_costs(sweep, part, costs, is_wide, True, sweep.constants.cuturi)
    elif sweep.constants.cuturi:
        convert_costs(sweep, part, costs, is_wide, False, True)
    else:
        convert_costs(sweep, part, costs, is_wide, False, False)


cdef inline void convert_costs(
    const Sweep* sweep, Stretch part, Vec* values, bint is_wide, bint tapered, bint cuturi
) noexcept nogil:
    cdef Vec window = splat(1), rate = splat(sweep.constants.rate), offset = sweep.row + sweep.lag
    cdef Fraction g
    cdef WideGak kappa
    cdef index k
    for k in range(part.count * ROWS):
        if tapered:  # the triangular window, max(0, 1 - |i - j| / T)
            window = absolute(offset + <real> (k % ROWS - k // ROWS - part.first))
            window = maximum(splat(1) - window * sweep.constants.taper, splat(0))
        if is_wide:
            kappa = wide_local_kernel(values[k] * rate, window, cuturi)
            values[k], values[CHUNK * ROWS + k] = kappa.depth, kappa.mantissa
        else:
            g = decay_fraction(values[k] * rate)
            g.top = g.top * window
            values[k] = local_kernel(g, cuturi)


cdef void tabulate_local_kernels(Sweep* sweep) noexcept nogil:
    """Symbols have few costs: a mismatch's, or those of the ground's table, which this replaces."""
    cdef index k, size = sweep.ground.table_size
    if sweep.ground.formula != MISMATCH and not 0 < size <= MOST_TABULATED:
        return
    sweep.local_kernels.assign(1 + size // LANES, splat(1))
    cdef Vec* values = sweep.local_kernels.data()
    if size:
        memcpy(values, sweep.ground.table, size * sizeof(real))
        sweep.ground.table = lanes_of(values)
    for k in range(1 + size // LANES):
        values[k] = local_kernel(
            decay_fraction(values[k] * sweep.constants.rate), sweep.constants.cuturi
        )


cdef inline bint all_near(const Sweep* sweep, Stretch part) noexcept nogil:
    """Whether NEAR_CUTURI holds between the rows and these columns of one channel."""
    cdef const Vec* xs = sweep.xs.const_data()
    cdef Vec low = part.ys[0], high = part.ys[0]
    cdef index j
    for j in range(part.count):
        low, high = minimum(low, part.ys[j]), maximum(high, part.ys[j])
    cdef Vec gap = maximum(
        maximum(maximum(xs[0], xs[1]), maximum(xs[2], xs[3])) - low,
        high - minimum(minimum(xs[0], xs[1]), minimum(xs[2], xs[3])),
    )
    return not any_at_most(splat(0.5), gap * gap * sweep.constants.rate)
