# GAK's local kernel: with u = rate * cost and g = 2 ** -u, kappa is g / (2 - g) in Cuturi's form
# and g in the plain one. It takes most of a sweep's time, so each stretch of columns takes the
# quickest route that covers its largest u.

cdef enum:
    # The routes. A sweep through the buffer has route 0.
    POLYNOMIAL_ROUTE = 1  # for small u, of the least degree that will do; it needs no division
    QUARTIC_ROUTE         # Cuturi's, as a ratio of two polynomials of degree 4
    QUINTIC_ROUTE         # and of degree 5, for larger u
    CUTURI_ROUTE          # for any u: a power of two, times a Padé approximant of the rest of g
    PLAIN_ROUTE           # the same, for the plain form
    FINITE_ROUTE          # the wide rule's plain form, where no u is inf
    # Added to one of the first three when both moves have one weight, and kappa includes it.
    WEIGHTED = 8

cdef enum:
    TIERS = 9                 # polynomials to choose from, one of each degree
    SERIES_TERMS = 32         # of a Taylor series: enough within a quarter of its radius
    STRETCH_COLUMNS = 160     # on one route; fewer allow lower degrees, but choosing takes time
    MOST_TABULATED = 1 << 14  # a larger table of costs takes longer to convert than to use

cdef Polynomial TIERED_KERNELS[2][TIERS]  # kappa in u, plain and Cuturi's, by rising degree
cdef real TIER_LIMITS[2][TIERS]           # the largest u for each

# Cuturi's kappa is 1 - T / (1 + 3 T / 4), where T = 4 tanh(u ln(2) / 2). These give T as O / E, by
# interpolating T / u at the Chebyshev nodes of [-limit, limit]. Like the polynomials, they are
# exact at 0 and have a relative error below 4e-14 u.
cdef real QUARTIC_LIMIT = 0.45, QUINTIC_LIMIT = 1.15
cdef double EVEN_PARTS[2][3]  # the quartic's and then the quintic's, the lowest power first
cdef double ODD_PARTS[2][3]
EVEN_PARTS[0][:] = [1, 0.05147445720391579, 0.00013729579471812416]
ODD_PARTS[0][:] = [1.3862943611198524, 0.015854641104705358, 0]
EVEN_PARTS[1][:] = [1, 0.05337600678155918, 0.00022863522613610367]
ODD_PARTS[1][:] = [1.386294361119863, 0.018490748556599355, 2.107966714289669e-05]

# The last tier of Cuturi's kappa that is quicker than a ratio. A quick divider works beside the
# multipliers, and the quartic ratio then takes as long as a polynomial of 7 terms.
cdef index LAST_CUTURI_TIER = TIERS - 1


cdef double economise(const double* series, double limit, index terms, Polynomial* out) noexcept:
    """Shorten a Taylor series on [0, limit], and return a bound on the error divided by u.

    This is Lanczos's method: subtracting a Chebyshev polynomial trades the highest term for lower
    ones. It is applied to (f(u) - f(0)) / u, so the error is in proportion to u. Summed along an
    alignment, the errors are then that same small share of the kernel's logarithm.
    """
    cdef double quarter = limit / 4, error = 0
    cdef double a[SERIES_TERMS]
    cdef double chebyshev
    cdef index k, n
    memcpy(a, series, sizeof(a))
    for n in range(SERIES_TERMS - 2, terms - 2, -1):
        error += fabs(a[n + 1]) * 2 * quarter ** <double> n
        chebyshev = 1  # the coefficient of u^k in T_n on [0, limit], scaled to a leading 1
        for k in range(n - 1, -1, -1):
            chebyshev *= -limit * (k + 1) * (2 * k + 1) / (2 * (n + k) * (n - k))
            a[k + 1] -= a[n + 1] * chebyshev
    out.terms = terms
    for k in range(terms):
        out.coefficients[k] = a[k]
    return error


cdef void fit_tiers() noexcept:
    global LAST_CUTURI_TIER
    cdef double series[2][SERIES_TERMS]
    cdef double limit, tolerance
    cdef index k, n, cuturi, tier, least_terms = MOST_TERMS + 1 - TIERS if sizeof(real) == 8 else 3
    series[0][0] = series[1][0] = 1
    for n in range(1, SERIES_TERMS):
        series[0][n] = series[0][n - 1] * -M_LN2 / n
        series[1][n] = series[0][n]  # from 2 kappa = g (1 + kappa)
        for k in range(n):
            series[1][n] += series[1][k] * series[0][n - k]
    for cuturi in range(2):
        # GAK's logarithm is rounded to 1e-13 anyway. Soft-DTW's can be near 0, where more shows.
        tolerance = 2e-7 if sizeof(real) == 4 else 4e-14 if cuturi else 2e-15
        for tier in range(TIERS):
            limit = 0.25 if cuturi else 2.0  # Cuturi's has a pole at u = -1
            while tolerance < economise(
                series[cuturi], limit, least_terms + tier, &TIERED_KERNELS[cuturi][tier]
            ):
                limit *= 0.9
            TIER_LIMITS[cuturi][tier] = limit
    while has_quick_divider() and TIERED_KERNELS[1][LAST_CUTURI_TIER].terms > 7:
        LAST_CUTURI_TIER -= 1


fit_tiers()


cdef int read_local_kernel(Sweep* sweep, spec) except -1:
    cdef real rate = <double> spec.rate / M_LN2
    cdef index k
    sweep.constants.rate, sweep.constants.cuturi = rate, spec.cuturi
    sweep.constants.taper = spec.taper
    # The polynomials take the cost itself, which saves a product, if these powers stay in range.
    sweep.has_rate_powers = fabs(log(rate)) * MOST_TERMS < M_LN2 * BIAS / 2
    for k in range(MOST_TERMS if sweep.has_rate_powers else 0):
        sweep.rate_powers[k] = sweep.rate_powers[k - 1] * rate if k else 1
    return 0


cdef inline int general_route(const Constants* constants) noexcept nogil:
    return CUTURI_ROUTE if constants.cuturi else PLAIN_ROUTE


cdef inline int choose_route(
    const Sweep* sweep, Vec largest_cost, real factor, Approximation* approximation
) noexcept nogil:
    """If the route has an `approximation`, this makes it kappa times the factor."""
    cdef Vec u = largest_cost * sweep.constants.rate
    cdef index k, tier = 0, cuturi = sweep.constants.cuturi
    cdef index last = LAST_CUTURI_TIER if cuturi else TIERS - 1
    if not sweep.has_rate_powers:
        return general_route(&sweep.constants)
    if any_at_most(splat(TIER_LIMITS[cuturi][last]), u):
        if not cuturi or any_at_most(splat(QUINTIC_LIMIT), u):
            return general_route(&sweep.constants)
        if any_at_most(splat(QUARTIC_LIMIT), u):
            return scale_rational(QUINTIC_ROUTE, sweep, factor, &approximation.rational)
        return scale_rational(QUARTIC_ROUTE, sweep, factor, &approximation.rational)
    for k in range(last):  # with no branch to mispredict
        tier += any_at_most(splat(TIER_LIMITS[cuturi][k]), u)
    cdef Polynomial* tiered = &TIERED_KERNELS[cuturi][tier]
    cdef Polynomial* polynomial = &approximation.polynomial
    polynomial.terms = tiered.terms
    for k in range(MOST_TERMS):
        polynomial.coefficients[k] = tiered.coefficients[k] * sweep.rate_powers[k] * factor
    return POLYNOMIAL_ROUTE


cdef inline int scale_rational(
    int route, const Sweep* sweep, double factor, Rational* rational
) noexcept nogil:
    """Write the ratio in the cost, with a highest coefficient of 1. Each saves a product.

    Where four denominators are multiplied, the rate's powers could overflow, so it stays in u.
    """
    cdef const double* even = &EVEN_PARTS[route - QUARTIC_ROUTE][0]
    cdef const double* odd = &ODD_PARTS[route - QUARTIC_ROUTE][0]
    cdef double rate = 1 if SHARES_DIVISIONS else sweep.constants.rate, square = rate * rate
    cdef double highest = even[2] if route == QUARTIC_ROUTE else odd[2] * rate * factor
    cdef double scale = 1 / (highest * square * square)
    cdef index k
    rational.at_zero, rational.weight = factor, 0.75 / factor
    for k in range(3):
        rational.even[k], rational.odd[k] = even[k] * scale, odd[k] * rate * factor * scale
        scale *= square
    return route


cdef void tabulate_column_ranges(Sweep* sweep) noexcept nogil:
    cdef index j
    cdef Vec* ends
    sweep.column_ranges.resize(2 * ((sweep.columns.size() + CHUNK - 1) // CHUNK))
    for j in range(<index> sweep.columns.size()):
        ends = &sweep.column_ranges[j // CHUNK * 2]
        if j % CHUNK == 0:
            ends[0] = ends[1] = sweep.columns[j]
        ends[0], ends[1] = minimum(ends[0], sweep.columns[j]), maximum(ends[1], sweep.columns[j])


cdef inline Vec largest_square(Sweep* sweep, Stretch part) noexcept nogil:
    """A bound on the squared differences between the rows and these columns of one channel."""
    cdef const Vec* xs = sweep.xs.const_data()
    cdef Vec low = part.ys[0], high = part.ys[0]
    cdef index j
    if sweep.loaded[0].y == NULL:  # staggered, so the columns are new at each call
        for j in range(1, part.count):
            low, high = minimum(low, part.ys[j]), maximum(high, part.ys[j])
    else:
        if sweep.column_ranges.empty():
            tabulate_column_ranges(sweep)
        for j in range(part.first // CHUNK, (part.first + part.count + CHUNK - 1) // CHUNK):
            low = minimum(low, sweep.column_ranges[2 * j])
            high = maximum(high, sweep.column_ranges[2 * j + 1])
    cdef Vec gap = maximum(
        maximum(maximum(xs[0], xs[1]), maximum(xs[2], xs[3])) - low,
        high - minimum(minimum(xs[0], xs[1]), minimum(xs[2], xs[3])),
    )
    return gap * gap


cdef inline Vec largest_cost(const Vec* costs, index columns) noexcept nogil:
    cdef Vec top = splat(0)
    for _ in range(columns):
        top = maximum(top, maximum(maximum(costs[0], costs[1]), maximum(costs[2], costs[3])))
        costs += ROWS
    return top


cdef inline void evaluate_column(const Polynomial* polynomial, Vec* u) noexcept nogil:
    """Horner's rule, in place, on ROWS vectors at once, so that their products overlap."""
    cdef const real* c = &polynomial.coefficients[polynomial.terms - 2]
    cdef Vec u0 = u[0], u1 = u[1], u2 = u[2], u3 = u[3]
    cdef Vec p0 = u0 * c[1] + c[0], p1 = u1 * c[1] + c[0]
    cdef Vec p2 = u2 * c[1] + c[0], p3 = u3 * c[1] + c[0]
    while c != &polynomial.coefficients[0]:
        c -= 1
        p0, p1, p2, p3 = p0 * u0 + c[0], p1 * u1 + c[0], p2 * u2 + c[0], p3 * u3 + c[0]
    u[0], u[1], u[2], u[3] = p0, p1, p2, p3


cdef inline Fraction divided(Fraction value) noexcept nogil:
    """The quotient, as `top`. If divisions are shared, that is left to `divide_column`."""
    if not SHARES_DIVISIONS:
        value.top = value.top / value.bottom
    return value


cdef inline void divide_column(const Fraction* f, Vec* out) noexcept nogil:
    """Finish ROWS `divided` fractions, with one division among them if divisions are slow."""
    if not SHARES_DIVISIONS:
        out[0], out[1], out[2], out[3] = f[0].top, f[1].top, f[2].top, f[3].top
        return
    cdef Vec bottom01 = f[0].bottom * f[1].bottom, bottom23 = f[2].bottom * f[3].bottom
    cdef Vec over_all = splat(1) / (bottom01 * bottom23)
    cdef Vec over01 = over_all * bottom23, over23 = over_all * bottom01
    out[0], out[1] = f[0].top * f[1].bottom * over01, f[1].top * f[0].bottom * over01
    out[2], out[3] = f[2].top * f[3].bottom * over23, f[3].top * f[2].bottom * over23


cdef inline Fraction rational_part(int route, const Rational* r, real rate, Vec u) noexcept nogil:
    """O / (E + weight O), at this cost."""
    if SHARES_DIVISIONS:
        u = u * rate
    cdef Vec square = once(u * u), even
    cdef Fraction part
    if route == QUARTIC_ROUTE:
        even = (square + r.even[1]) * square + r.even[0]
        part.top = (square * r.odd[1] + r.odd[0]) * u
    else:
        even = (square * r.even[2] + r.even[1]) * square + r.even[0]
        part.top = ((square + r.odd[1]) * square + r.odd[0]) * u
    part.bottom = part.top * r.weight + even
    return part


cdef inline Fraction local_kernel(int route, Vec u, const Vec* windows, index r) noexcept nogil:
    """kappa, which is 0 where it would be denormal. Unless NULL, windows[r] multiplies g."""
    cdef Fraction g = decay_fraction(u)
    if windows != NULL:
        g.top = g.top * windows[r]
    if route != PLAIN_ROUTE:
        g.bottom = g.bottom + g.bottom - g.top
    return g


cdef inline void to_kernels(
    int route, real rate, const Approximation* approximation, Vec* costs, const Vec* windows
) noexcept nogil:
    """Replace a column's ROWS costs by kappa."""
    cdef Fraction parts[ROWS]
    cdef Vec at_zero
    if route == POLYNOMIAL_ROUTE:
        evaluate_column(&approximation.polynomial, costs)
    elif route in (QUARTIC_ROUTE, QUINTIC_ROUTE):
        parts[0] = divided(rational_part(route, &approximation.rational, rate, costs[0]))
        parts[1] = divided(rational_part(route, &approximation.rational, rate, costs[1]))
        parts[2] = divided(rational_part(route, &approximation.rational, rate, costs[2]))
        parts[3] = divided(rational_part(route, &approximation.rational, rate, costs[3]))
        divide_column(parts, costs)
        at_zero = splat(approximation.rational.at_zero)
        costs[0], costs[1] = at_zero - costs[0], at_zero - costs[1]
        costs[2], costs[3] = at_zero - costs[2], at_zero - costs[3]
    else:
        parts[0] = divided(local_kernel(route, costs[0] * rate, windows, 0))
        parts[1] = divided(local_kernel(route, costs[1] * rate, windows, 1))
        parts[2] = divided(local_kernel(route, costs[2] * rate, windows, 2))
        parts[3] = divided(local_kernel(route, costs[3] * rate, windows, 3))
        divide_column(parts, costs)


cdef inline Fraction wide_kernel(
    int route, real rate, Vec* costs, const Vec* windows, index r
) noexcept nogil:
    """For kappa = mantissa * 2 ** -depth: replace costs[r] by the depth; return the mantissa."""
    cdef Vec u = once(costs[r] * rate)
    cdef Vec depth = rounded(u)
    cdef Vec rest = u - depth
    if route != FINITE_ROUTE:
        rest = minimum(rest, splat(0.5))  # in place of inf - inf
    cdef Fraction g = small_decay(rest)
    if windows != NULL:  # a window can be too small to leave in a mantissa
        g.top, depth = g.top * mantissa_of(windows[r]), depth - exponent_of(windows[r])
    if route == CUTURI_ROUTE:
        g.bottom = g.bottom + g.bottom - deepened(g.top, depth)
    costs[r] = depth
    return divided(g)


cdef inline void to_wide_kernels(
    int route, real rate, Vec* costs, const Vec* windows
) noexcept nogil:
    """Replace a column's ROWS costs by the depths of kappa. The mantissas go CHUNK columns on."""
    cdef Fraction mantissas[ROWS]
    mantissas[0] = wide_kernel(route, rate, costs, windows, 0)
    mantissas[1] = wide_kernel(route, rate, costs, windows, 1)
    mantissas[2] = wide_kernel(route, rate, costs, windows, 2)
    mantissas[3] = wide_kernel(route, rate, costs, windows, 3)
    divide_column(mantissas, costs + CHUNK * ROWS)


cdef inline void convert_columns(
    int route, bint is_wide, bint tapered, const Sweep* sweep, Stretch part, Vec* costs
) noexcept nogil:
    cdef real rate = sweep.constants.rate
    cdef Vec room[ROWS]
    cdef const Vec* windows = &room[0] if tapered else NULL
    cdef index j
    for j in range(part.count):
        if tapered:
            triangular_window(sweep, part.first + j, room)
        if is_wide:
            to_wide_kernels(route, rate, costs + j * ROWS, windows)
        else:
            to_kernels(route, rate, NULL, costs + j * ROWS, windows)


cdef inline void convert_costs(
    bint is_wide, const Sweep* sweep, Stretch part, Vec* costs
) noexcept nogil:
    """Replace buffered costs by local kernels. Constant arguments give each case its own loop."""
    cdef int route = general_route(&sweep.constants)
    cdef Approximation approximation
    cdef index j
    if sweep.constants.taper == 0 and not is_wide:
        route = choose_route(sweep, largest_cost(costs, part.count), 1, &approximation)
    if sweep.constants.taper > 0:
        convert_columns(route, is_wide, True, sweep, part, costs)
    elif route in (POLYNOMIAL_ROUTE, QUARTIC_ROUTE, QUINTIC_ROUTE):
        for j in range(part.count):
            to_kernels(route, sweep.constants.rate, &approximation, costs + j * ROWS, NULL)
    elif route == CUTURI_ROUTE:
        convert_columns(CUTURI_ROUTE, is_wide, False, sweep, part, costs)
    else:
        convert_columns(PLAIN_ROUTE, is_wide, False, sweep, part, costs)


cdef inline Vec deepened(Vec mantissa, Vec depth) noexcept nogil:
    """mantissa * 2 ** -depth, for a whole depth of at least 0."""
    return mantissa * half_power(minimum(depth, splat(BIAS)))


cdef inline void triangular_window(const Sweep* sweep, index j, Vec* windows) noexcept nogil:
    """max(0, 1 - |i - j| / T), for column j of the strip."""
    cdef Vec gap = sweep.row + sweep.lag - <real> j, taper = splat(sweep.constants.taper)
    cdef index r
    for r in range(ROWS):
        windows[r], gap = maximum(splat(1) - absolute(gap) * taper, splat(0)), gap + 1.0


cdef void tabulate_local_kernels(Sweep* sweep) noexcept nogil:
    """Symbols have few costs: a mismatch's, or those of the ground's table, which this replaces."""
    cdef index k, size = sweep.ground.table_size
    cdef int route = general_route(&sweep.constants)
    cdef Fraction kappa
    if sweep.ground.formula != MISMATCH and not 0 < size <= MOST_TABULATED:
        return
    sweep.local_kernels.assign(1 + size // LANES, splat(1))
    cdef Vec* values = sweep.local_kernels.data()
    if size:
        memcpy(values, sweep.ground.table, size * sizeof(real))
        sweep.ground.table = lanes_of(values)
    for k in range(1 + size // LANES):
        kappa = local_kernel(route, values[k] * sweep.constants.rate, NULL, 0)
        values[k] = kappa.top / kappa.bottom
