# How often each filter of a group responds most. A lane is a window.
#
# A group is all the sums ±f0 ± f1 ± ... of a few generating filters. The one that responds most
# takes the signs of the generators' own responses, so only those are computed.

cdef enum:
    GENERATORS = 5
    RIVALS = 1 << GENERATORS

group_generators = GENERATORS


cdef inline Vec winners(const real* x, const real* filters, real clearance) noexcept nogil:
    """For each window, the number whose binary digits say which responses pass the clearance."""
    cdef Vec a = splat(0), b = a, c = a, d = a, e = a, tap, least = splat(clearance)
    cdef const real* w
    cdef index k
    for k in range(TAPS):
        tap, w = load(x + k * WINDOW_RUN), filters + k * GENERATORS
        a, b, c = a + tap * w[0], b + tap * w[1], c + tap * w[2]
        d, e = d + tap * w[3], e + tap * w[4]
    return (
        where_at_most(least, a, splat(1), splat(0))
        + where_at_most(least, b, splat(2), splat(0))
        + where_at_most(least, c, splat(4), splat(0))
        + where_at_most(least, d, splat(8), splat(0))
        + where_at_most(least, e, splat(16), splat(0))
    )


def competing_features(
    BankReader reader, const real[:, :, :, ::1] filters, real clearance, real[:, :, :, ::1] out
):
    """out[sequence, segment, bank, group * RIVALS + rival] is the root of its share of wins.

    The generators are filters[bank, group, tap, generator].
    """
    cdef index segments = out.shape[1], groups = filters.shape[1]
    cdef index i, bank, s, g, t, lane, start, stop, count
    cdef vector[int] found = vector[int](groups * WINDOW_RUN), wins = vector[int](groups * RIVALS)
    cdef int* tally = wins.data()
    cdef int* rivals
    cdef real numbers[LANES]
    cdef const real* table
    cdef Vec share
    with nogil:
        for i in range(out.shape[0]):
            for bank in range(out.shape[2]):
                reader.select(i, bank)
                for s in range(segments):
                    memset(tally, 0, wins.size() * sizeof(int))
                    start = reader.segment_start(s, segments)
                    stop = reader.segment_stop(s, segments)
                    share = splat(1.0 / (stop - start))
                    while start < stop:
                        count = min(<index> WINDOW_RUN, stop - start)
                        table = reader.gather(start, count)
                        for g in range(groups):
                            for t in range((count + LANES - 1) // LANES):
                                store(numbers, winners(
                                    table + t * LANES, &filters[bank, g, 0, 0], clearance
                                ) + <real> (g * RIVALS))
                                rivals = &found[g * WINDOW_RUN + t * LANES]
                                for lane in range(LANES):
                                    rivals[lane] = <int> numbers[lane]
                        # Neighbouring windows often share a winner, and two increments of one
                        # count cannot overlap. So four groups take turns.
                        for g in range(groups // 4):
                            rivals = &found[4 * g * WINDOW_RUN]
                            for t in range(count):
                                tally[rivals[t]] += 1
                                tally[rivals[t + WINDOW_RUN]] += 1
                                tally[rivals[t + 2 * WINDOW_RUN]] += 1
                                tally[rivals[t + 3 * WINDOW_RUN]] += 1
                        start += count
                    for t in range(groups * RIVALS // LANES):
                        for lane in range(LANES):
                            numbers[lane] = tally[t * LANES + lane]
                        store(&out[i, s, bank, t * LANES], root(load(numbers) * share))
