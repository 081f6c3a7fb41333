# One lower bound for a group of consecutive windows, at about the price of one window's DTW.
#
# The windows share nearly all their steps, and normalise them nearly alike. So each step of the
# stretch that they cover becomes an interval, which holds its value in every window, and a cell
# costs the squared distance from the pattern's step to that interval. A path may start at the first
# step of any of the windows, and end at the last step of any. No window's DTW is less.
#
# Each lane holds a group. The float32 build does the work, and allows for its own rounding.

cdef double LARGEST_TRUSTED = 1e15  # squares of such numbers can be summed in float32


cdef cppclass Groups:
    const double* steps  # these three lie as in `windows.pxi`
    const double* means
    const double* scales
    const double* centre  # for each channel; it has been taken from the pattern
    index stride, windows, size
    const real* pattern
    index length, channels, radius
    double largest_in_pattern
    index work

    # In a lane, step t of the stretch is stretch[t] * factors[g] + offsets[g] in window g.
    vector[Vec] stretch
    vector[Vec] factors
    vector[Vec] offsets
    vector[Vec] row
    double errors[LANES]  # the most by which rounding can have moved a difference


cdef inline index stretch_length(const Groups* groups) noexcept nogil:
    return groups.length + groups.size - 1


cdef void load_group(Groups* groups, index lane, index first) noexcept nogil:
    cdef index c, g, t, size = min(groups.size, groups.windows - first)
    cdef index rows = stretch_length(groups), observed = groups.length + size - 1
    cdef double unit, origin, value, largest_offset = 0, largest = groups.largest_in_pattern
    cdef const double* steps
    cdef const double* means
    cdef const double* scales
    for c in range(groups.channels):
        t = c * groups.stride + first
        steps, means, scales, unit = groups.steps + t, groups.means + t, groups.scales + t, 0
        for g in range(size):
            unit = max(unit, scales[g])
        for g in range(groups.size):  # past the recording's end, the last window and step repeat
            t = min(g, size - 1)
            value = (means[0] - means[t]) * scales[t]
            largest_offset = max(largest_offset, fabs(value))
            lanes_of(&groups.offsets[c * groups.size + g])[lane] = value
            lanes_of(&groups.factors[c * groups.size + g])[lane] = scales[t] / unit if unit else 0
        origin = means[0] + groups.centre[c]
        for t in range(rows):
            value = (steps[min(t, observed - 1)] - origin) * unit
            largest = max(largest, fabs(value))
            lanes_of(&groups.stretch[c * rows + t])[lane] = value
    groups.errors[lane] = 8 * EPSILON * (groups.largest_in_pattern + largest_offset)
    if max(largest, largest_offset) > LARGEST_TRUSTED:
        groups.errors[lane] = INFINITY


cdef inline void step_interval(Groups* groups, index t, index c, Vec* interval) noexcept nogil:
    t = min(t, stretch_length(groups) - 1)
    cdef Vec step = groups.stretch[c * stretch_length(groups) + t]
    cdef Vec low = splat(INFINITY), high = splat(-INFINITY), value
    cdef const Vec* factors = &groups.factors[c * groups.size]
    cdef const Vec* offsets = &groups.offsets[c * groups.size]
    cdef index g
    for g in range(max(0, t - groups.length + 1), min(groups.size, t + 1)):
        value = step * factors[g] + offsets[g]
        low, high = minimum(low, value), maximum(high, value)
    interval[0], interval[1] = low, high


cdef inline void interval_costs(
    const real* pattern, index channels, const Vec* intervals, index count, Vec* costs
) noexcept nogil:
    """Of ROWS intervals in each channel, against `count` steps of the pattern."""
    cdef index c, r, j
    cdef Vec low, high, cost
    for c in range(channels):
        for r in range(ROWS):
            low, high = intervals[2 * (c * ROWS + r)], intervals[2 * (c * ROWS + r) + 1]
            for j in range(count):
                cost = squared_excess(splat(pattern[j * channels + c]), low, high)
                costs[j * ROWS + r] = costs[j * ROWS + r] + cost if c else cost


cdef int sweep_groups(Groups* groups, Vec cutoff, Vec* found) except -1 nogil:
    """The stretch runs down the rows, and the pattern along the columns."""
    cdef index strip, t, j, r, c, count, n = groups.length, channels = groups.channels
    cdef Dtw* above = <Dtw*> groups.row.data() + 1
    cdef Vec* intervals = groups.row.data() + 1 + n
    cdef Dtw front[CORNER + 1]
    cdef Vec costs[CHUNK * ROWS]
    cdef Vec best = splat(INFINITY)
    cdef Span span, alive = Span(0, 0)  # the columns of `above` that may lead under the cutoff
    for j in range(-1, n):
        above[j] = Dtw.no_path()
    for strip in range((stretch_length(groups) + ROWS - 1) // ROWS):
        t = strip * ROWS
        span = Span(max(0, t - groups.size + 1 - groups.radius), min(n, t + ROWS + groups.radius))
        if t >= groups.size:
            span.start = max(span.start, alive.start)
            if alive.start >= alive.stop:
                break
        for c in range(channels):
            for r in range(ROWS):
                step_interval(groups, t + r, c, intervals + 2 * (c * ROWS + r))
        for r in range(ROWS):
            front[r] = Dtw.origin(NULL) if t + r < groups.size else Dtw.no_path()
        front[CORNER] = Dtw.no_path()
        if span.start > alive.start:
            front[CORNER] = above[span.start - 1]
        j = span.start
        while j < span.stop and (j <= alive.stop or still_promising(<Vec*> front, cutoff)):
            count = min(<index> CHUNK, span.stop - j)
            if channels == 1:  # compiled apart, without the sum over channels
                interval_costs(groups.pattern + j, 1, intervals, count, costs)
            else:
                interval_costs(groups.pattern + j * channels, channels, intervals, count, costs)
            trace_columns(NULL, front, above + j, NULL, costs, count, NULL, False, False)
            j += count
        for r in range(ROWS if j == n else 0):
            if n - 1 <= t + r < stretch_length(groups):
                best = minimum(best, front[r].cost)
        alive = promising_part(<Vec*> above, Span(span.start, j), cutoff)
        groups.work += j - span.start
        if groups.work >= WORK_PER_POLL:
            groups.work = 0
            with gil:
                PyErr_CheckSignals()
    found[0] = minimum(best, cutoff)  # cells above the cutoff may have been left out
    return 0


cdef int raise_bounds(
    Groups* groups, const index* firsts, index count, double* bounds, double cutoff
) except -1 nogil:
    cdef Vec found
    cdef index lane, s
    cdef double distance, terms = 2 * groups.length + groups.channels + 8
    for lane in range(LANES):
        load_group(groups, lane, firsts[min(lane, count - 1)])
    # A group that is abandoned must still be above the cutoff once rounding is allowed for.
    sweep_groups(groups, splat(min(1.02 * cutoff + 1e-6, 1e37)), &found)
    for lane in range(count):
        distance = sqrt(lanes_of(&found)[lane]) * (1 - terms * EPSILON)
        distance -= groups.errors[lane] * sqrt(2.0 * groups.length * groups.channels)
        for s in range(firsts[lane], min(firsts[lane] + groups.size, groups.windows)):
            if distance > 0:
                bounds[s] = max(bounds[s], distance * distance)
    return 0


def bound_groups(
    const double[:, ::1] steps, const double[:, ::1] means, const double[:, ::1] scales,
    const double[::1] centre, const real[:, ::1] pattern, index radius, index size,
    double[::1] bounds, double cutoff,
):
    """Raise the bounds of each group of `size` windows in which one is at most `cutoff`."""
    cdef Groups groups
    cdef index firsts[LANES]
    cdef index k, s, count = 0, channels = pattern.shape[1]
    groups.steps, groups.means, groups.scales = &steps[0, 0], &means[0, 0], &scales[0, 0]
    groups.centre, groups.stride, groups.windows = &centre[0], steps.shape[1], bounds.shape[0]
    groups.pattern, groups.length, groups.channels = &pattern[0, 0], pattern.shape[0], channels
    groups.size, groups.radius, groups.work = size, radius, 0
    groups.largest_in_pattern = numpy.abs(pattern).max()
    groups.stretch.resize(channels * stretch_length(&groups))
    groups.factors.resize(channels * size)
    groups.offsets.resize(channels * size)
    groups.row.resize(1 + groups.length + 2 * ROWS * channels)
    for k in range((groups.windows + size - 1) // size):
        for s in range(k * size, min((k + 1) * size, groups.windows)):
            if bounds[s] <= cutoff:
                firsts[count] = k * size
                count += 1
                break
        if count == LANES or (count and (k + 1) * size >= groups.windows):
            with nogil:
                raise_bounds(&groups, firsts, count, &bounds[0], cutoff)
            count = 0
