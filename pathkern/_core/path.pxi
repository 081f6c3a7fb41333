# The cell rule of the path kernel (Baisero, Pokorny, Kragic and Ek, 2013).
#
# Eq. 8, run from the first steps to the last, ends on the kernel of the reversed sequences.
# The same recurrence without the ground kernel gives the weights of eq. 9, and with them the
# kernel itself. So one sweep yields both halves of eq. 11, and stores no weight matrix.


cdef struct PathCell:
    Vec reversed_kernel
    Vec weight


cdef inline Vec inherited(const StepWeights* step, Vec up, Vec left, Vec diagonal) noexcept nogil:
    return step.diagonal * diagonal + step.across * (left + up)


cdef inline PathCell path_cell(
    const StepWeights* step, Vec ground, PathCell up, PathCell left, PathCell diagonal
) noexcept nogil:
    cdef PathCell cell
    cell.reversed_kernel = ground + inherited(
        step, up.reversed_kernel, left.reversed_kernel, diagonal.reversed_kernel
    )
    cell.weight = inherited(step, up.weight, left.weight, diagonal.weight)
    return cell


cdef inline Vec weighted_sum(
    const Vec* ground, const real* weights, index stride, index count
) noexcept nogil:
    """Eq. 9 over ROWS rows: quicker than the recurrence, when many pairs share one shape."""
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
