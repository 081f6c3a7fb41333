# The path kernel (Baisero, Pokorny, Kragic and Ek, 2013), with G the ground kernel:
#
#     K[i, j] = G[i, j] + c_hv (K[i-1, j] + K[i, j-1]) + c_d K[i-1, j-1]
#
# That is eq. 8 run from the first steps to the last, so it ends on the kernel of the reversed
# sequences. The same recurrence without G gives the weights of eq. 9, and the sum of G times weight
# is the kernel itself. So one sweep yields both halves of eq. 11, and stores no weight matrix.


cdef cppclass Path(CellRule):
    Vec kernel  # in a cell, of the reversed sequences so far; in the total, of the sequences
    Vec weight

    @staticmethod
    int __fastcall read(Sweep* sweep, spec) except -1:
        cdef const real[:, ::1] weights = spec.weights
        sweep.constants.down = sweep.constants.across = splat(spec.c_hv)
        sweep.constants.diagonal, sweep.constants.rate = splat(spec.c_d), sweep.ground.rate
        sweep.constants.damping = <double> spec.damping / M_LN2
        sweep.constants.both_ways = spec.both_ways
        sweep.weights_m = sweep.weights_n = 0
        if weights is not None:
            sweep.weights = &weights[0, 0]
            sweep.weights_m, sweep.weights_n = weights.shape[0] - ROWS, weights.shape[1]
        return 0

    @staticmethod
    Path __fastcall no_path() noexcept nogil:
        return filled(<Path*> NULL, splat(0))

    @staticmethod
    Path __fastcall origin(const Constants* constants) noexcept nogil:
        """The first cell inherits a weight of 1 from it."""
        cdef real c_d = lanes_of(&constants.diagonal)[0]
        cdef Path cell
        cell.kernel, cell.weight = splat(0), splat(1 / c_d if c_d > 0 else 0)
        return cell

    @staticmethod
    Path __fastcall step(
        const Constants* constants, const Vec* ground, Path up, Path left, Path diagonal
    ) noexcept nogil:
        cdef Path cell
        cell.kernel = ground[0] + inherited(constants, up.kernel, left.kernel, diagonal.kernel)
        cell.weight = inherited(constants, up.weight, left.weight, diagonal.weight)
        return cell

    @staticmethod
    bint __fastcall sums_cells() noexcept nogil:
        return True

    @staticmethod
    bint __fastcall always_masked() noexcept nogil:
        return True

    @staticmethod
    void __fastcall add_cell(Path* total, const Vec* ground, const Path* cell) noexcept nogil:
        total.kernel = total.kernel + ground[0] * cell.weight

    @staticmethod
    void __fastcall add_total(Path* total, const Path* other) noexcept nogil:
        total.kernel = total.kernel + other.kernel

    @staticmethod
    double __fastcall result(
        const Constants* constants, const Path* last, const Path* total, index lane, Pair pair
    ) noexcept nogil:
        """The kernel of the reversed sequences, or its mean with the kernel itself."""
        cdef double backward = lanes_of(&last.kernel)[lane]
        return (backward + lanes_of(&total.kernel)[lane]) / 2 if constants.both_ways else backward

    @staticmethod
    double __fastcall without_path() noexcept nogil:
        return 0

    @staticmethod
    void __fastcall local_values(const Sweep* sweep, Stretch part, Vec* values) noexcept nogil:
        cdef index k
        ground_values(&sweep.ground, sweep.xs.const_data(), part.ys, part.count, values)
        for k in range(part.count * ROWS if sweep.constants.damping > 0 else 0):
            values[k] = values[k] * decay(
                absolute(sweep.row - sweep.lag + <real> (k % ROWS + k // ROWS + part.first))
                * sweep.constants.damping
            )

    @staticmethod
    index __fastcall shortcut(Sweep* sweep, Path* front, Path* above, Stretch part) noexcept nogil:
        if part.masked or sweep.ground.formula != GAUSSIAN or sweep.constants.damping > 0:
            return 0
        return recur_on_squares(sweep, front, above, part)

    @staticmethod
    void __fastcall from_squares(const Constants* constants, Vec* values) noexcept nogil:
        values[0], values[1] = decay(values[0] * constants.rate), decay(values[1] * constants.rate)
        values[2], values[3] = decay(values[2] * constants.rate), decay(values[3] * constants.rate)

    @staticmethod
    bint __fastcall whole_batch(Sweep* sweep, const Pair* pairs, double* out) except -1 nogil:
        cdef index lane
        for lane in range(LANES):
            if pairs[lane].m != sweep.weights_m or pairs[lane].n != sweep.weights_n:
                return False
        weigh_batch(sweep, pairs, out)
        return True


cdef inline Vec inherited(
    const Constants* constants, Vec up, Vec left, Vec diagonal
) noexcept nogil:
    return constants.diagonal * diagonal + constants.across * (left + up)


cdef int weigh_batch(Sweep* sweep, const Pair* pairs, double* out) except -1 nogil:
    """Eq. 9 for pairs that all have the shape of `sweep.weights`: quicker than the recurrence."""
    cdef index strip, i, j, count, n = pairs[0].n
    cdef bint shared = share_a_row(pairs)
    cdef Vec total = splat(0)
    cdef Vec ground[CHUNK * ROWS]
    cdef const Vec* ys
    cdef Span span
    for strip in range((pairs[0].m + ROWS - 1) // ROWS):
        i = strip * ROWS
        load_rows(sweep, pairs, i, shared, True)
        span = sweep.reaches[strip].counted
        j = span.start
        while j < span.stop:
            count, ys = min(<index> CHUNK, span.stop - j), &sweep.columns[j * sweep.ground.width]
            ground_values(&sweep.ground, sweep.xs.data(), ys, count, ground)
            total = total + weighted_sum(ground, sweep.weights + i * n + j, n, count)
            j += count
        sweep.work += n * (1 + sweep.ground.width // 4)
        poll(sweep)
    for j in range(LANES):
        out[j] = lanes_of(&total)[j]
    return 0


cdef inline Vec weighted_sum(
    const Vec* ground, const real* weights, index stride, index count
) noexcept nogil:
    """Over `count` columns of one strip."""
    cdef Vec total = splat(0)
    cdef index j
    for j in range(count):
        total = total + (
            ground[0] * weights[j] + ground[1] * weights[stride + j]
            + ground[2] * weights[2 * stride + j] + ground[3] * weights[3 * stride + j]
        )
        ground += ROWS
    return total


def fill_lattice(double[:, ::1] table, double down, double across, double diagonal):
    """Give each cell the summed weight of all paths to it from the first."""
    cdef index i, j
    cdef double value
    with nogil:
        for i in range(table.shape[0]):
            for j in range(table.shape[1]):
                value = i == 0 and j == 0
                if i:
                    value += down * table[i - 1, j]
                if i and j:
                    value += diagonal * table[i - 1, j - 1]
                if j:
                    value += across * table[i, j - 1]
                table[i, j] = 0.0 if value < 1e-290 else value  # denormals are slow
