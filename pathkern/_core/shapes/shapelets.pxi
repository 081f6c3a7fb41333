# How near a signal comes to each shapelet, and how often it is near. A lane is a shapelet.
#
# The match of a window x with a shapelet w is <w, x> - |x|² / 2 = (|w|² - |w - x|²) / 2,
# or else the plain product <w, x>.

cdef inline void normalise_windows(
    real* table, index count, index taps, bint centred, real least_energy, real* offsets
) noexcept nogil:
    """Centre each window if asked, and scale it to length 1 if `least_energy` is positive.

    Here a lane is a window. Each offset is -|x|² / 2 afterwards.
    """
    cdef index k, t = 0
    cdef Vec mean, energy, value, gain
    while t < count:
        mean, energy = splat(0), splat(0)
        for k in range(taps if centred else 0):
            mean = mean + load(table + k * WINDOW_RUN + t)
        mean = mean / splat(taps)
        for k in range(taps):
            value = load(table + k * WINDOW_RUN + t) - mean
            energy = energy + value * value
        gain = splat(1) / root(energy + least_energy) if least_energy else splat(1)
        for k in range(taps):
            store(table + k * WINDOW_RUN + t, (load(table + k * WINDOW_RUN + t) - mean) * gain)
        store(offsets + t, energy * gain * gain * <real> -0.5)
        t += LANES


cdef inline void match_windows(
    const real* table, const real* offsets, index count, index taps,
    const real* shapelets, index width, Vec* matches,
) noexcept nogil:
    """Four windows at a time, so that each load of the shapelets serves four products."""
    cdef index k, t = 0
    cdef Vec a, b, c, d, w
    cdef const real* x
    while t < count:
        a, b = splat(offsets[t]), splat(offsets[t + 1])
        c, d = splat(offsets[t + 2]), splat(offsets[t + 3])
        for k in range(taps):
            w, x = load(shapelets + k * width), table + k * WINDOW_RUN + t
            a, b, c, d = a + w * x[0], b + w * x[1], c + w * x[2], d + w * x[3]
        matches[t], matches[t + 1], matches[t + 2], matches[t + 3] = a, b, c, d
        t += 4


cdef inline void pool_matches(
    const Vec* matches, index count, Vec threshold, real* best, real* near
) noexcept nogil:
    cdef Vec greatest = load(best), passed = splat(0)
    cdef index t
    for t in range(count):
        greatest = maximum(greatest, matches[t])
        passed = passed + ones_where_at_most(threshold, matches[t])
    store(best, greatest)
    store(near, load(near) + passed)


def shapelet_features(
    BankReader reader, const real[:, :, ::1] shapelets, const real[:, ::1] thresholds,
    bint by_distance, bint centred, real least_energy, real[:, :, :, :, ::1] out,
):
    """out[sequence, segment, statistic, bank, shapelet], from shapelets[bank, tap, shapelet].

    The statistics are the best match, and the root of the share of matches that pass a threshold.
    """
    cdef index segments = out.shape[1], width = out.shape[4], i, bank, s, f, start, stop, count
    cdef vector[Vec] matches = vector[Vec](WINDOW_RUN)
    cdef vector[real] offsets = vector[real](WINDOW_RUN)
    cdef real *table
    cdef real *best
    cdef real *near
    with nogil:
        for i in range(out.shape[0]):
            for bank in range(out.shape[3]):
                reader.select(i, bank)
                for s in range(segments):
                    best, near = &out[i, s, 0, bank, 0], &out[i, s, 1, bank, 0]
                    for f in range(width // LANES):
                        store(best + f * LANES, splat(-INFINITY))
                        store(near + f * LANES, splat(0))
                    start = reader.segment_start(s, segments)
                    stop = reader.segment_stop(s, segments)
                    while start < stop:
                        count = min(<index> WINDOW_RUN, stop - start)
                        table = reader.gather(start, count)
                        if by_distance:
                            normalise_windows(
                                table, count, reader.taps, centred, least_energy, offsets.data()
                            )
                        for f in range(width // LANES):
                            match_windows(
                                table, offsets.data(), count, reader.taps,
                                &shapelets[bank, 0, f * LANES], width, matches.data(),
                            )
                            pool_matches(
                                matches.data(), count, load(&thresholds[bank, f * LANES]),
                                best + f * LANES, near + f * LANES,
                            )
                        start += count
                    count = stop - reader.segment_start(s, segments)
                    for f in range(width // LANES):
                        store(near + f * LANES, root(load(near + f * LANES) / splat(count)))
