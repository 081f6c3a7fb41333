# The local alignment kernel (Saigo, Vert, Ueda and Akutsu, 2004): K = 1 + the sum of M, where
#
#     M[i, j] = v[i, j] (1 + M[i-1, j-1] + X[i-1, j-1] + Y[i-1, j-1])
#     X[i, j] = o M[i-1, j] + e X[i-1, j]
#     Y[i, j] = o (M[i, j-1] + X[i, j-1]) + e Y[i, j-1]
#
# v weighs a pair of symbols, o the opening of a gap, and e its extension. Both rules give log K.
# LocalAlignment holds floats. WideLocalAlignment is slower, and has no limit of range.
#
# They mask the cells outside a pair themselves, from its lengths in `constants.down` and `across`.
# With sequences of many lengths, `always_masked` would tabulate the band anew for every batch.

cdef enum:
    MOST_PROFILED = 32  # symbols: enough for proteins, and the profile still fits in the L2 cache
    LONGEST_PROFILED = 1 << 14  # steps, so that it never takes more than 64 MB


cdef cppclass LocalAlignment(CellRule):
    # A cell holds what its successors need, in multiples of `low_unit`.
    Vec match   # M[i, j]
    Vec onward  # 1 + M[i, j] + X[i, j] + Y[i, j]
    Vec down    # X[i+1, j] / o
    Vec across  # Y[i, j+1] / o

    @staticmethod
    int __fastcall read(Sweep* sweep, spec) except -1:
        read_scoring(&sweep.constants, spec)
        sweep.constants.gap_open = exp(-<double> spec.gap_open)
        sweep.constants.gap_extend = exp(-<double> spec.gap_extend)
        sweep.profile.columns[0] = NULL
        return 0

    @staticmethod
    void __fastcall set_weights(Constants* constants, index lane, Pair pair) noexcept nogil:
        lanes_of(&constants.down)[lane], lanes_of(&constants.across)[lane] = pair.m, pair.n

    @staticmethod
    LocalAlignment __fastcall no_path() noexcept nogil:
        cdef LocalAlignment cell = filled(<LocalAlignment*> NULL, splat(0))
        cell.onward = splat(low_unit())
        return cell

    @staticmethod
    LocalAlignment __fastcall origin(const Constants* constants) noexcept nogil:
        return LocalAlignment.no_path()

    @staticmethod
    LocalAlignment __fastcall step(
        const Constants* constants, const Vec* v,
        LocalAlignment up, LocalAlignment left, LocalAlignment diagonal,
    ) noexcept nogil:
        cdef LocalAlignment cell
        cell.match = once(v[0] * diagonal.onward)
        cdef Vec m_plus_x = up.down * constants.gap_open + cell.match
        cell.onward = left.across * constants.gap_open + (m_plus_x + low_unit())
        cell.down = up.down * constants.gap_extend + cell.match
        cell.across = left.across * constants.gap_extend + m_plus_x
        return cell

    @staticmethod
    bint __fastcall sums_cells() noexcept nogil:
        return True

    @staticmethod
    void __fastcall add_cell(
        LocalAlignment* total, const Vec* v, const LocalAlignment* cell
    ) noexcept nogil:
        LocalAlignment.add_total(total, cell)

    @staticmethod
    void __fastcall add_total(LocalAlignment* total, const LocalAlignment* other) noexcept nogil:
        total.match = total.match + other.match

    @staticmethod
    double __fastcall result(
        const Constants* constants, const LocalAlignment* last, const LocalAlignment* total,
        index lane, Pair pair,
    ) noexcept nogil:
        return log_of_total(lanes_of(&total.match)[lane])

    @staticmethod
    void __fastcall local_values(const Sweep* sweep, Stretch part, Vec* values) noexcept nogil:
        pair_weights(sweep, sweep.xs.const_data(), sweep.row, part, values)

    @staticmethod
    bint __fastcall whole_batch(Sweep* sweep, const Pair* pairs, double* out) except -1 nogil:
        """A row at a time, from the profile: a strip of these cells does not fit in registers."""
        if not update_profile(sweep, pairs):
            return False
        cdef LocalAlignment* row = <LocalAlignment*> sweep.cells.data()
        cdef LocalAlignment total = LocalAlignment.no_path(), up, left, diagonal
        cdef Constants constants = sweep.constants
        cdef const Vec* v
        cdef index i, j, n = sweep.profile.width
        for j in range(n):
            row[j] = total
        for i in range(pairs[0].m):
            v = &sweep.profile.rows[<index> pairs[0].x[i] * n]
            left = diagonal = LocalAlignment.no_path()
            for j in range(n):
                up = row[j]
                left, diagonal = LocalAlignment.step(&constants, v + j, up, left, diagonal), up
                row[j].onward, row[j].down = left.onward, left.down
                LocalAlignment.add_total(&total, &left)
            sweep.work += n // ROWS + 1
            poll(sweep)
        cdef Vec totals = total.match  # indexing `total` itself would keep it out of registers
        for j in range(LANES):
            out[j] = log_of_total(lanes_of(&totals)[j])
        return True


cdef cppclass WideLocalAlignment(CellRule):
    # The same states, each with an exponent of its own. So have the local values, and o and e.
    Vec match, match_depth  # C++ would pad the cell if a WideGak, also a CellRule, came first
    WideGak onward, down, across

    @staticmethod
    int __fastcall read(Sweep* sweep, spec) except -1:
        read_scoring(&sweep.constants, spec)
        cdef double opening = spec.gap_open / M_LN2, extension = spec.gap_extend / M_LN2
        sweep.constants.open_depth, sweep.constants.extend_depth = floor(opening), floor(extension)
        sweep.constants.gap_open = exp2(floor(opening) - opening)
        sweep.constants.gap_extend = exp2(floor(extension) - extension)
        return 0

    @staticmethod
    void __fastcall set_weights(Constants* constants, index lane, Pair pair) noexcept nogil:
        LocalAlignment.set_weights(constants, lane, pair)

    @staticmethod
    WideLocalAlignment __fastcall no_path() noexcept nogil:
        cdef WideLocalAlignment cell
        cell.match, cell.match_depth = splat(1), splat(INFINITY)
        cell.down = cell.across = wide(splat(1), splat(INFINITY))
        cell.onward = wide(splat(1), splat(0))
        return cell

    @staticmethod
    WideLocalAlignment __fastcall origin(const Constants* constants) noexcept nogil:
        return WideLocalAlignment.no_path()

    @staticmethod
    WideLocalAlignment __fastcall step(
        const Constants* constants, const Vec* v,
        WideLocalAlignment up, WideLocalAlignment left, WideLocalAlignment diagonal,
    ) noexcept nogil:
        cdef WideLocalAlignment cell
        cell.match = v[CHUNK * ROWS] * diagonal.onward.mantissa
        cell.match_depth = v[0] + diagonal.onward.depth
        cdef WideGak match = wide(cell.match, cell.match_depth)
        cdef WideGak m_plus_x = wide_sum(after_opening(constants, up.down), match)
        cell.onward = tidied(wide_sum(
            wide_sum(after_opening(constants, left.across), wide(splat(1), splat(0))), m_plus_x
        ))
        cell.down = tidied(wide_sum(after_extension(constants, up.down), match))
        cell.across = tidied(wide_sum(after_extension(constants, left.across), m_plus_x))
        return cell

    @staticmethod
    bint __fastcall sums_cells() noexcept nogil:
        return True

    @staticmethod
    void __fastcall add_cell(
        WideLocalAlignment* total, const Vec* v, const WideLocalAlignment* cell
    ) noexcept nogil:
        WideLocalAlignment.add_total(total, cell)

    @staticmethod
    void __fastcall add_total(
        WideLocalAlignment* total, const WideLocalAlignment* other
    ) noexcept nogil:
        cdef WideGak both = wide_sum(
            wide(total.match, total.match_depth), wide(other.match, other.match_depth)
        )
        total.match, total.match_depth = both.mantissa, both.depth

    @staticmethod
    double __fastcall result(
        const Constants* constants, const WideLocalAlignment* last,
        const WideLocalAlignment* total, index lane, Pair pair,
    ) noexcept nogil:
        cdef double log_sum = (
            log(<double> lanes_of(&total.match)[lane])
            - M_LN2 * lanes_of(&total.match_depth)[lane]
        )
        return max(log_sum, 0.0) + log1p(exp(-fabs(log_sum)))

    @staticmethod
    void __fastcall local_values(const Sweep* sweep, Stretch part, Vec* values) noexcept nogil:
        wide_pair_weights(sweep, sweep.xs.const_data(), sweep.row, part, values)


cdef inline real low_unit() noexcept nogil:
    """What stands for 1. Nothing far below 1 matters to K, so this nearly doubles the range."""
    return TINY / EPSILON / EPSILON


cdef inline double log_of_total(double total) noexcept nogil:
    """log K, or NaN if it overflowed."""
    if total < 1:
        return log1p(total / low_unit())
    return log(total) - log(<double> low_unit()) if isfinite(total) else NAN


cdef int read_scoring(Constants* constants, spec) except -1:
    constants.rate, constants.shift = <double> spec.rate / M_LN2, <double> spec.shift / M_LN2
    return 0


cdef inline WideGak wide_sum(WideGak a, WideGak b) noexcept nogil:
    cdef Vec depth = minimum(a.depth, b.depth)
    return wide(at_depth(a, depth) + at_depth(b, depth), depth)


cdef inline WideGak tidied(WideGak number) noexcept nogil:
    """With its mantissa in [1, 2)."""
    return wide(mantissa_of(number.mantissa), number.depth - exponent_of(number.mantissa))


cdef inline WideGak after_opening(const Constants* constants, WideGak number) noexcept nogil:
    return wide(number.mantissa * constants.gap_open, number.depth + constants.open_depth)


cdef inline WideGak after_extension(const Constants* constants, WideGak number) noexcept nogil:
    return wide(number.mantissa * constants.gap_extend, number.depth + constants.extend_depth)


cdef void wide_pair_weights(
    const Sweep* sweep, const Vec* xs, Vec first_row, Stretch part, Vec* values
) noexcept nogil:
    """v = 2 ** (rate * ground - shift), or 0 outside the pair: the depths, then the mantissas."""
    cdef const Constants* constants = &sweep.constants
    cdef Vec column, overshoot
    cdef WideGak v
    cdef index k
    ground_values(&sweep.ground, xs, part.ys, part.count, values)
    for k in range(part.count * ROWS):
        v = wide_local_kernel(splat(constants.shift) - values[k] * constants.rate, splat(1), False)
        column = splat(part.first + k // ROWS) - sweep.lag
        overshoot = maximum(
            maximum(first_row + <real> (k % ROWS) - constants.down, column - constants.across),
            splat(-1) - column,
        )
        values[k] = where_at_most(overshoot, splat(-1), v.depth, splat(INFINITY))
        values[CHUNK * ROWS + k] = v.mantissa


cdef inline void pair_weights(
    const Sweep* sweep, const Vec* xs, Vec first_row, Stretch part, Vec* values
) noexcept nogil:
    """The same as floats. The caller has chosen the wide rule if any would leave their range."""
    cdef index k
    wide_pair_weights(sweep, xs, first_row, part, values)
    for k in range(part.count * ROWS):
        values[k] = at_depth(wide(values[CHUNK * ROWS + k], values[k]), splat(0))


cdef bint update_profile(Sweep* sweep, const Pair* pairs) except -1 nogil:
    """Tabulate v for each symbol of the shared first sequence against each column of the batch.

    This is the query profile of alignment software. The columns stay for many batches, so a cell's
    look-up, which no vector instruction does well, becomes one load. Returns whether it applies.
    """
    cdef Profile* profile = &sweep.profile
    cdef index lane, i, symbol, n = 0
    for lane in range(LANES):
        n = max(n, pairs[lane].n)
    if n > LONGEST_PROFILED or not share_a_row(pairs):
        return False
    for i in range(pairs[0].m):
        if pairs[0].x[i] >= MOST_PROFILED:
            return False
    for lane in range(LANES):
        if profile.columns[lane] != pairs[lane].y:
            profile.columns[lane], profile.symbols = pairs[lane].y, 0
    profile.width = n
    profile.rows.resize(MOST_PROFILED * n)
    sweep.lag = splat(0)
    for i in range(pairs[0].m):
        symbol = <index> pairs[0].x[i]
        if not profile.symbols & <uint64_t> 1 << symbol:
            profile.symbols |= <uint64_t> 1 << symbol
            fill_profile_row(sweep, symbol)
    return True


cdef void fill_profile_row(Sweep* sweep, index symbol) noexcept nogil:
    cdef Vec xs[ROWS]
    cdef Vec values[2 * CHUNK * ROWS]
    cdef index k, n = sweep.profile.width
    cdef Stretch part = Stretch(sweep.columns.data(), 0, 0, False)
    for k in range(ROWS):
        xs[k] = splat(symbol)
    while part.first < n:
        part.count = min(n - part.first, <index> CHUNK)
        pair_weights(sweep, xs, splat(0), part, values)
        for k in range(part.count):
            sweep.profile.rows[symbol * n + part.first + k] = values[k * ROWS]
        part.first += part.count
        part.ys += part.count
