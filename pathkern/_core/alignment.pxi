# The cell rules of the alignment family. Each takes a cell's local value and its three
# predecessors. GAK and soft-DTW are one rule, a sum over all alignments, at two ranges.


cdef struct StepWeights:
    # What a path is multiplied by for a step down, across and diagonally (GAK: both of those).
    Vec down
    Vec across
    Vec diagonal


cdef struct DtwCell:
    Vec cost


cdef struct GakCell:
    Vec total


cdef struct WideCell:
    # mantissa * 2 ** -depth: a number whose exponent is itself a float.
    Vec mantissa
    Vec depth


cdef inline DtwCell dtw_cell(Vec cost, DtwCell up, DtwCell left, DtwCell diagonal) noexcept nogil:
    cdef DtwCell cell
    cell.cost = cost + minimum(minimum(left.cost, diagonal.cost), up.cost)
    return cell


cdef inline GakCell gak_cell(
    const StepWeights* step, Vec kappa, GakCell up, GakCell left, GakCell diagonal
) noexcept nogil:
    cdef GakCell cell
    cell.total = kappa * (
        step.down * (up.total + once(step.across * diagonal.total)) + once(step.across * left.total)
    )
    return cell


cdef inline Vec at_depth(WideCell cell, Vec depth) noexcept nogil:
    return cell.mantissa * half_power(minimum(cell.depth - depth, splat(BIAS)))


cdef inline WideCell wide_cell(
    Vec kappa, Vec kappa_depth, WideCell up, WideCell left, WideCell diagonal
) noexcept nogil:
    cdef Vec depth = minimum(minimum(left.depth, diagonal.depth), up.depth)
    cdef Vec total = kappa * (
        at_depth(diagonal, depth) + at_depth(left, depth) + at_depth(up, depth)
    )
    cdef WideCell cell
    cell.mantissa = mantissa_of(total)
    cell.depth = depth + kappa_depth - exponent_of(total)
    return cell


cdef inline Vec local_kernel(Fraction g, bint cuturi) noexcept nogil:
    """kappa = g / (2 - g) in Cuturi's form, and g in the plain one."""
    return g.top / (g.bottom + g.bottom - g.top if cuturi else g.bottom)


cdef inline WideCell wide_local_kernel(Vec u, Vec window, bint cuturi) noexcept nogil:
    """The same for g = window * 2 ** -u, however large u is."""
    cdef WideCell kappa
    kappa.depth = nearest(u)
    cdef Fraction g = small_decay(maximum(minimum(u - kappa.depth, splat(0.5)), splat(-0.5)))
    g.top = g.top * window
    if cuturi:
        g.bottom = g.bottom * 2.0 - g.top * half_power(minimum(kappa.depth, splat(BIAS)))
    kappa.mantissa = g.top / g.bottom
    return kappa


cdef inline double balanced_step(double along, double other) noexcept nogil:
    """The weight v of a step along one sequence; h is that of the other, and v h the diagonal's.

    Since v + h + v h = 1, no cell exceeds 1 or passes on more than its own value, so what
    underflows is bounded. Of all such weights, these favour the slope from corner to corner.
    """
    return along / (sqrt(along * along + other * other) + other)
