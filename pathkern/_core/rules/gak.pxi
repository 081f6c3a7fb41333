# The global alignment kernel (Cuturi et al., 2007), a sum over all alignments:
#
#     M[i, j] = kappa[i, j] (M[i-1, j] + M[i, j-1] + M[i-1, j-1])
#
# The local kernel kappa is in `local_kernel.pxi`. With its plain form, log M gives soft-DTW.
# Gak holds M in floats. WideGak is slower, and has no limit of range.


cdef cppclass Gak(CellRule):
    # M[i, j] v^(i+1) h^(j+1), where v and h are the weights of a move down and across.
    Vec total

    @staticmethod
    int __fastcall read(Sweep* sweep, spec) except -1:
        read_local_kernel(sweep, spec)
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
        if constants.route & WEIGHTED:
            return filled(&up, kappa[0] * (constants.down * diagonal.total + left.total + up.total))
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
            convert_costs(False, sweep, part, values)
        elif sweep.ground.formula == MISMATCH:
            for k in range(part.count * ROWS):
                values[k] = where_at_most(values[k], splat(0), splat(1), tabulated[0])

    @staticmethod
    index __fastcall shortcut(Sweep* sweep, Gak* front, Gak* above, Stretch part) noexcept nogil:
        if part.masked or sweep.constants.taper > 0 or not has_plain_squares(&sweep.ground):
            return 0
        part.count = min(part.count, <index> STRETCH_COLUMNS)
        cdef Vec imbalance = absolute(sweep.constants.down - sweep.constants.across)
        cdef bint equal_weights = not any_at_most(splat(TINY), imbalance)
        cdef real factor = lanes_of(&sweep.constants.down)[0] if equal_weights else 1
        cdef Vec largest = largest_square(sweep, part)
        cdef int route = choose_route(sweep, largest, factor, &sweep.approximation)
        sweep.constants.approximation = &sweep.approximation
        # A constant route in each call gives each a loop of its own.
        if route == POLYNOMIAL_ROUTE and equal_weights:
            return recur(STEPS, POLYNOMIAL_ROUTE | WEIGHTED, sweep, front, above, part.ys, part)
        if route == QUARTIC_ROUTE and equal_weights:
            return recur(STEPS, QUARTIC_ROUTE | WEIGHTED, sweep, front, above, part.ys, part)
        if route == QUINTIC_ROUTE and equal_weights:
            return recur(STEPS, QUINTIC_ROUTE | WEIGHTED, sweep, front, above, part.ys, part)
        if route == POLYNOMIAL_ROUTE:
            return recur(STEPS, POLYNOMIAL_ROUTE, sweep, front, above, part.ys, part)
        if route == QUARTIC_ROUTE:
            return recur(STEPS, QUARTIC_ROUTE, sweep, front, above, part.ys, part)
        if route == QUINTIC_ROUTE:
            return recur(STEPS, QUINTIC_ROUTE, sweep, front, above, part.ys, part)
        if route == CUTURI_ROUTE:
            return recur(STEPS, CUTURI_ROUTE, sweep, front, above, part.ys, part)
        return recur(STEPS, PLAIN_ROUTE, sweep, front, above, part.ys, part)

    @staticmethod
    void __fastcall from_squares(const Constants* constants, Vec* values) noexcept nogil:
        cdef int route = constants.route % WEIGHTED
        to_kernels(route, constants.rate, constants.approximation, values, NULL)


cdef cppclass WideGak(CellRule):
    # M[i, j] = mantissa * 2 ** -depth: a number whose exponent is itself a float.
    # Its local values are such numbers too: first the depths, then the mantissas.
    Vec mantissa
    Vec depth

    @staticmethod
    int __fastcall read(Sweep* sweep, spec) except -1:
        return read_local_kernel(sweep, spec)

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
        return wide(total, depth + kappa[0])

    @staticmethod
    void __fastcall renormalise(WideGak* cell) noexcept nogil:
        """A step changes a mantissa by a factor of 9 at most, so not every cell needs this.

        After (BIAS + 1) / 8 columns, which is at least CHUNK, about half of the range is used.
        """
        cell[0] = wide(mantissa_of(cell.mantissa), cell.depth - exponent_of(cell.mantissa))

    @staticmethod
    double __fastcall result(
        const Constants* constants, const WideGak* last, const WideGak* total, index lane, Pair pair
    ) noexcept nogil:
        """The logarithm of the kernel."""
        return log(<double> lanes_of(&last.mantissa)[lane]) - M_LN2 * lanes_of(&last.depth)[lane]

    @staticmethod
    void __fastcall local_values(const Sweep* sweep, Stretch part, Vec* values) noexcept nogil:
        ground_values(&sweep.ground, sweep.xs.const_data(), part.ys, part.count, values)
        convert_costs(True, sweep, part, values)

    @staticmethod
    index __fastcall shortcut(
        Sweep* sweep, WideGak* front, WideGak* above, Stretch part
    ) noexcept nogil:
        """For soft-DTW, which needs this rule at ordinary values of gamma."""
        if part.masked or sweep.constants.cuturi or sweep.constants.taper > 0:
            return 0
        if sweep.ground.formula != SQUARED_DISTANCE:
            return 0
        part.count = min(part.count, <index> (BIAS + 1) // 8)
        if is_one_channel(&sweep.ground) and not any_at_most(
            splat(INFINITY), largest_square(sweep, part) * sweep.constants.rate
        ):
            return recur(STEPS, FINITE_ROUTE, sweep, front, above, part.ys, part)
        return recur_on_squares(sweep, front, above, part)

    @staticmethod
    void __fastcall from_squares(const Constants* constants, Vec* values) noexcept nogil:
        cdef int route = FINITE_ROUTE if constants.route == FINITE_ROUTE else PLAIN_ROUTE
        to_wide_kernels(route, constants.rate, values, NULL)


cdef inline WideGak wide(Vec mantissa, Vec depth) noexcept nogil:
    cdef WideGak number
    number.mantissa, number.depth = mantissa, depth
    return number


cdef inline Vec at_depth(WideGak number, Vec depth) noexcept nogil:
    """Its mantissa, if it were written with this smaller depth."""
    return deepened(number.mantissa, number.depth - depth)


cdef inline double balanced_weight(double along, double other) noexcept nogil:
    """The weight v of a move along one sequence; h is that of the other, and v h the diagonal's.

    Since v + h + v h = 1, no cell exceeds 1 or passes on more than its own value, so what
    underflows is bounded. Of all such weights, these favour the slope from corner to corner.

    Equal weights are quicker. They cost about 0.7 (m - n)^2 / (m + n) bits of range, and are used
    if that is a small part of it.
    """
    if (along - other) ** 2 < (along + other) * BIAS / 16:
        return M_SQRT2 - 1
    return along / (sqrt(along * along + other * other) + other)


cdef inline WideGak wide_local_kernel(Vec u, Vec window, bint cuturi) noexcept nogil:
    """One kappa on its own, for g = window * 2 ** -u."""
    cdef Fraction kappa = wide_kernel(CUTURI_ROUTE if cuturi else PLAIN_ROUTE, 1, &u, &window, 0)
    return wide(kappa.top / kappa.bottom if SHARES_DIVISIONS else kappa.top, u)
