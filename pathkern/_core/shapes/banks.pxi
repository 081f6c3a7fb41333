# Dilated windows of a signal, which every family but the quantiles looks through.
#
# A bank is a set of filters or shapelets that share one signal and one dilation. Its signal is a
# mix of the channels, smoothed, and padded at both ends.

cdef enum:
    TAPS = 9  # of a filter
    WINDOW_RUN = 64  # windows that are gathered at a time; a multiple of LANES
    STEPS_PER_POLL = 1 << 19  # a few hundredths of a second between looks for Ctrl-C

filter_taps = TAPS


cdef inline int poll_after(index* spent, index steps) except -1 nogil:
    spent[0] += steps
    if spent[0] > STEPS_PER_POLL:
        spent[0] = 0
        with gil:
            PyErr_CheckSignals()
    return 0


cdef inline Vec ones_where_at_most(Vec x, Vec y) noexcept nogil:
    return where_at_most(x, y, splat(1), splat(0))


@cython.final
cdef class BankReader:
    """The windows of one sequence and one bank at a time.

    shapes[bank] holds the dilation, the smoothing radius, and whether the padding repeats the edge
    values rather than being zero. The padding is `overhang` dilations wide, or as wide as one
    window needs. Windows start every `hop` dilations, and at least one step apart.
    """

    cdef const double[:, ::1] steps, mixes
    cdef const int64_t[::1] starts
    cdef const int64_t[:, ::1] shapes
    cdef index taps, overhang, dilation, stride, windows, spent
    cdef double hop
    cdef vector[double] mixed, sums
    cdef vector[real] padded, table

    def __init__(self, steps, starts, mixes, shapes, index taps, index overhang, double hop):
        self.steps, self.starts, self.mixes, self.shapes = steps, starts, mixes, shapes
        self.taps, self.overhang, self.hop = taps, overhang, hop
        self.table.resize(taps * WINDOW_RUN)

    def sample(self, index bank, const int64_t[::1] sequences, const int64_t[::1] firsts):
        """The window that starts at each of these steps of these padded sequences, as a row."""
        cdef index row, k
        cdef const int64_t[::1] order = numpy.argsort(sequences)
        windows = numpy.empty((len(sequences), self.taps))
        cdef double[:, ::1] out = windows
        with nogil:
            for row in range(order.shape[0]):
                if row == 0 or sequences[order[row]] != sequences[order[row - 1]]:
                    self.mix(sequences[order[row]], bank)
                    self.pad(bank)
                for k in range(self.taps):
                    out[order[row], k] = self.padded[firsts[order[row]] + k * self.dilation]
        return windows

    cdef int select(self, index sequence, index bank) except -1 nogil:
        """A sequence's banks must be visited in order, since one channel is mixed only once."""
        if bank == 0 or self.steps.shape[1] > 1:
            self.mix(sequence, bank)
        return self.pad(bank)

    cdef int mix(self, index sequence, index bank) except -1 nogil:
        cdef index first = self.starts[sequence], n = self.starts[sequence + 1] - first
        cdef index channels = self.steps.shape[1], t, c
        cdef const double* steps = &self.steps[first, 0]
        cdef double weight, total = 0
        self.mixed.assign(n, 0)
        self.sums.resize(n + 1)
        for c in range(channels):
            weight = self.mixes[bank, c]
            for t in range(n if weight else 0):
                self.mixed[t] += weight * steps[t * channels + c]
        for t in range(n):
            total += self.mixed[t]
            self.sums[t + 1] = total
        return 0

    cdef int pad(self, index bank) except -1 nogil:
        cdef index n = self.mixed.size(), radius = self.shapes[bank, 1], t, low, high
        cdef bint edges = self.shapes[bank, 2]
        self.dilation = self.shapes[bank, 0]
        cdef index span = (self.taps - 1) * self.dilation
        cdef index margin = max(self.overhang * self.dilation, (span + 2 - n) // 2)
        self.stride = max(1, <index> (self.hop * self.dilation))
        self.windows = (n + 2 * margin - span - 1) // self.stride + 1
        self.padded.resize(n + 2 * margin)
        cdef real* signal = self.padded.data() + margin
        cdef const double* sums = self.sums.data()
        if radius == 0:
            for t in range(n):
                signal[t] = self.mixed[t]
        for t in range(n if radius else 0):
            low, high = max(0, t - radius), min(n, t + radius + 1)
            signal[t] = (sums[high] - sums[low]) / (high - low)
        for t in range(margin):
            signal[-1 - t] = signal[0] if edges else 0
            signal[n + t] = signal[n - 1] if edges else 0
        return poll_after(&self.spent, n // 8)

    cdef inline index segment_start(self, index segment, index segments) noexcept nogil:
        return segment * self.windows // segments

    cdef inline index segment_stop(self, index segment, index segments) noexcept nogil:
        """Every segment has at least one window, so those of a very short series overlap."""
        return max(
            self.segment_start(segment, segments) + 1, self.segment_start(segment + 1, segments)
        )

    cdef real* gather(self, index first, index count) except NULL nogil:
        """Some windows, as table[tap * WINDOW_RUN + window]."""
        cdef index k, t, stride = self.stride
        cdef const real* source
        cdef real* row
        for k in range(self.taps):
            source = self.padded.data() + first * stride + k * self.dilation
            row = self.table.data() + k * WINDOW_RUN
            if stride == 1:
                memcpy(row, source, count * sizeof(real))
            else:
                for t in range(count):
                    row[t] = source[t * stride]
        poll_after(&self.spent, count)
        return self.table.data()
