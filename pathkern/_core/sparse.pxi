# Sparse rows: counting them, and their inner products.

from libc.stdint cimport int32_t


def count_columns(
    const int32_t[::1] starts, const int32_t[::1] items, const double[::1] shares,
    const int32_t[:, ::1] columns, index width,
):
    """Compressed rows, in which each item of a row adds its share to all of `columns[:, item]`.

    A negative column is skipped. Returns the values, their columns and the rows' starts.
    """
    cdef index i, j, k, column, size = 0, most = items.shape[0] * columns.shape[0]
    arrays = numpy.empty(most), numpy.empty(most, "i4"), numpy.zeros(starts.shape[0], "i4")
    cdef double[::1] values = arrays[0]
    cdef int32_t[::1] found = arrays[1], found_starts = arrays[2]
    cdef int32_t[::1] last_entry = numpy.full(width, -1, "i4")
    with nogil:
        for i in range(starts.shape[0] - 1):
            for j in range(columns.shape[0]):
                for k in range(starts[i], starts[i + 1]):
                    column = columns[j, items[k]]
                    if column < 0:
                        continue
                    if last_entry[column] >= found_starts[i]:
                        values[last_entry[column]] += shares[k]
                    else:
                        last_entry[column], found[size], values[size] = size, column, shares[k]
                        size += 1
            found_starts[i + 1] = size
    return arrays[0][:size], arrays[1][:size], arrays[2]


def add_panel_products(
    const int32_t[::1] x_starts, const int32_t[::1] x_features, const double[::1] x_values,
    const int32_t[::1] y_starts, const int32_t[::1] y_features, const double[::1] y_values,
    index width, double weight, double[:, ::1] out, bint upper,
):
    """out += weight * x @ y.T, for x and y in compressed rows. It suits features that are common.

    A panel is a row of y in each lane, written out in full, so an entry of x meets all of them in
    one multiplication. With `upper`, what lies below the diagonal may be left out.
    """
    cdef vector[Vec] panel
    cdef index i, k, lane, count, first = 0
    cdef Vec total
    panel.assign(width, splat(0))
    with nogil:
        while first < out.shape[1]:
            count = min(<index> LANES, out.shape[1] - first)
            for lane in range(count):
                for k in range(y_starts[first + lane], y_starts[first + lane + 1]):
                    lanes_of(&panel[y_features[k]])[lane] = y_values[k]
            for i in range(first + count if upper else out.shape[0]):
                k = x_starts[i]
                if k < x_starts[i + 1]:
                    total = against_panel(
                        panel.data(), &x_features[k], &x_values[k], x_starts[i + 1] - k
                    )
                    for lane in range(count):
                        out[i, first + lane] += weight * lanes_of(&total)[lane]
            for k in range(y_starts[first], y_starts[first + count]):
                panel[y_features[k]] = splat(0)
            first += count


cdef inline Vec against_panel(
    const Vec* panel, const int32_t* features, const double* values, index size
) noexcept nogil:
    """In four sums, since each addition must wait for the one before it."""
    cdef Vec a = splat(0), b = a, c = a, d = a
    cdef index k = 0
    while k + 4 <= size:
        a = a + panel[features[k]] * <real> values[k]
        b = b + panel[features[k + 1]] * <real> values[k + 1]
        c = c + panel[features[k + 2]] * <real> values[k + 2]
        d = d + panel[features[k + 3]] * <real> values[k + 3]
        k += 4
    while k < size:
        a = a + panel[features[k]] * <real> values[k]
        k += 1
    return (a + b) + (c + d)


def add_sparse_products(
    const int32_t[::1] x_starts, const int32_t[::1] x_features, const double[::1] x_values,
    const int32_t[::1] y_starts, const int32_t[::1] y_rows, const double[::1] y_values,
    double weight, double[:, ::1] out, bint upper,
):
    """out += weight * x @ y.T, through an inverted index. It suits features that are rare.

    x is in compressed rows, and y in compressed columns with sorted rows.
    With `upper`, only on the diagonal and above it.
    """
    cdef index i, k, entry, first, least
    cdef double value
    cdef double* row
    with nogil:
        for i in range(out.shape[0]):
            row, least = &out[i, 0], i if upper else 0
            for k in range(x_starts[i], x_starts[i + 1]):
                value, first = weight * x_values[k], y_starts[x_features[k]]
                entry = y_starts[x_features[k] + 1] - 1
                while entry >= first and y_rows[entry] >= least:
                    row[y_rows[entry]] += value * y_values[entry]
                    entry -= 1
