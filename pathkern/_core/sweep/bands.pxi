# Which cells of a row count. Every band is symmetric in the two sequences.

cdef enum BandKind:
    EVERYWHERE
    SAKOE_CHIBA  # within `radius` of the diagonals through the first cell and the last
    DIAGONALS    # within `radius` of the diagonal through the first cell
    ITAKURA
    # The path kernel skips the cells whose weight is negligible. Its weights start at the last
    # cell or, when it also sums the kernel of the reversed sequences, at the first as well.
    SIGNIFICANT_FROM_END
    SIGNIFICANT_FROM_BOTH_ENDS

cdef dict BANDS = {
    "everywhere": EVERYWHERE, "sakoe_chiba": SAKOE_CHIBA, "diagonals": DIAGONALS,
    "itakura": ITAKURA, "significant_from_end": SIGNIFICANT_FROM_END,
    "significant_from_both_ends": SIGNIFICANT_FROM_BOTH_ENDS,
}


cdef struct Span:
    index start, stop  # columns start .. stop - 1


cdef struct Band:
    BandKind kind
    index radius
    double slope
    const int64_t* significant  # for each row of the path weights, its start and stop
    bint whole_rows             # sweep the cells outside the band too, masked


cdef Band read_band(spec) except *:
    cdef Band band
    cdef const int64_t[:, ::1] significant
    kind, band.radius, band.slope, table = <tuple> spec  # quicker than by name
    band.kind, band.significant = BANDS[kind], <const int64_t*> NULL
    band.whole_rows = False
    if table is not None:
        significant = table
        band.significant = &significant[0, 0]
    return band


cdef inline Span hull(Span a, Span b) noexcept nogil:
    """The shortest span that holds both."""
    if a.start >= a.stop:
        return b
    if b.start >= b.stop:
        return a
    return Span(min(a.start, b.start), max(a.stop, b.stop))


cdef inline Span overlap(Span a, Span b) noexcept nogil:
    return Span(max(a.start, b.start), min(a.stop, b.stop))


cdef inline Span mirrored(Span span, index n) noexcept nogil:
    return Span(n - span.stop, n - span.start)


cdef inline Span cone(double slope, index m, index n, index i) noexcept nogil:
    """The j with n i <= slope m j and m j <= slope n i.

    Quotients give a first guess at the ends, and the products then decide. They round the same way
    when the sequences are swapped, which keeps the band symmetric.
    """
    cdef double height = n * i
    cdef index start = <index> (height / (slope * m))
    cdef index last = <index> min(slope * height / m + 1, <double> n)
    while height > slope * (m * start):
        start += 1
    while m * last > slope * height:
        last -= 1
    return Span(start, last + 1)


cdef inline Span significant_row(const Band* band, index n, index i) noexcept nogil:
    return Span(band.significant[2 * i], min(<index> band.significant[2 * i + 1], n))


cdef inline Span band_row(const Band* band, index m, index n, index i) noexcept nogil:
    """The columns of row i in an m by n table; Span(0, 0) if there are none."""
    cdef Span span = Span(0, n)
    if i >= m:
        return Span(0, 0)
    if band.kind == SAKOE_CHIBA:
        span = Span(i - band.radius - max(0, m - n), i + band.radius + max(0, n - m) + 1)
    elif band.kind == DIAGONALS:
        span = Span(i - band.radius, i + band.radius + 1)
    elif band.kind == ITAKURA:
        span = overlap(cone(band.slope, m, n, i), mirrored(cone(band.slope, m, n, m - 1 - i), n))
    elif band.kind != EVERYWHERE:
        span = mirrored(significant_row(band, n, m - 1 - i), n)
        if band.kind == SIGNIFICANT_FROM_BOTH_ENDS:
            span = hull(span, significant_row(band, n, i))
    span = overlap(span, Span(0, n))
    return span if span.start < span.stop else Span(0, 0)


cdef inline index band_width(const Band* band, index m, index n) noexcept nogil:
    """Roughly, the cells in a row."""
    cdef Span middle = band_row(band, m, n, m // 2)
    return n if band.whole_rows else max(1, middle.stop - middle.start)


def has_path(spec, index m, index n):
    """Whether the band holds an alignment of m steps with n."""
    cdef Band band = read_band(spec)
    cdef Span span, above = Span(0, 0)
    cdef index i
    for i in range(m):
        span = band_row(&band, m, n, i)
        if span.start >= span.stop or span.start > above.stop:
            return False
        above = span
    return above.stop == n


def mark_band(spec, unsigned char[:, ::1] mask):
    """Set the band's cells to 1, in a table of zeros."""
    cdef Band band = read_band(spec)
    cdef Span span
    cdef index i
    for i in range(mask.shape[0]):
        span = band_row(&band, mask.shape[0], mask.shape[1], i)
        memset(&mask[i, span.start], 1, span.stop - span.start)
