# Sparse rows of k-mers: their keys, their counts and their products.

from libc.stdint cimport int8_t, int32_t, uint32_t

ctypedef fused Symbol:
    int8_t
    int32_t

ctypedef fused Key:
    uint32_t
    uint64_t

cdef enum:
    KEY_BLOCK = 64  # at -O2, compilers vectorise only the loops whose length they know


def fill_keys(
    const Symbol[:, ::1] symbols, const int64_t[:, ::1] places, const int32_t[::1] components,
    index first_pattern, index radix, index rank, Key[:, ::1] keys,
):
    """keys[p, w] has as digits the pattern's number, w's symbols at its places, and w's component.

    `symbols` is (places, windows). One that is not in [0, radix) sets every bit of the key.
    """
    cdef index p, w, size = keys.shape[1], k = places.shape[1]
    with nogil:
        for p in range(keys.shape[0]):
            w = 0
            while w + KEY_BLOCK <= size:
                block_of_keys(
                    &symbols[0, w], size, &places[p, 0], k, &components[w],
                    first_pattern + p, radix, rank, &keys[p, w], KEY_BLOCK,
                )
                w += KEY_BLOCK
            if w < size:
                block_of_keys(
                    &symbols[0, w], size, &places[p, 0], k, &components[w],
                    first_pattern + p, radix, rank, &keys[p, w], size - w,
                )


cdef inline void block_of_keys(
    const Symbol* symbols, index stride, const int64_t* places, index k, const int32_t* components,
    index pattern, int32_t radix, index rank, Key* keys, index count,
) noexcept nogil:
    cdef Key digits[KEY_BLOCK]
    cdef int32_t signs[KEY_BLOCK]
    cdef int32_t symbol
    cdef const Symbol* row
    cdef index i, j
    for i in range(count):
        digits[i], signs[i] = pattern, 0
    for j in range(k):
        row = symbols + places[j] * stride
        for i in range(count):
            symbol = row[i]
            digits[i] = digits[i] * <Key> radix + <Key> symbol
            signs[i] |= symbol | (radix - 1 - symbol)
    for i in range(count):
        digits[i] = (digits[i] * <Key> rank + <Key> components[i]) | <Key> (signs[i] >> 31)
    memcpy(keys, digits, count * sizeof(Key))


def add_lookups(
    const int32_t[:, ::1] columns, double weight, const double[:, ::1] source,
    double[:, ::1] out, bint transposed,
):
    """out[item] += weight * source[column], for each column of at least 0 in `columns[:, item]`.

    If `transposed`, out[column] += weight * source[item].
    """
    cdef index j, items = columns.shape[1], width = out.shape[1]
    with nogil:
        for j in range(columns.shape[0] if items else 0):
            # One target and two classes are usual, and a constant width unrolls the inner loop.
            if width == 1:
                add_lookup(&columns[j, 0], items, weight, &source[0, 0], &out[0, 0], 1, transposed)
            elif width == 2:
                add_lookup(&columns[j, 0], items, weight, &source[0, 0], &out[0, 0], 2, transposed)
            else:
                add_lookup(
                    &columns[j, 0], items, weight, &source[0, 0], &out[0, 0], width, transposed
                )


cdef inline void add_lookup(
    const int32_t* columns, index items, double weight, const double* source, double* out,
    index width, bint transposed,
) noexcept nogil:
    cdef index item, i, column
    if transposed:
        for item in range(items):
            column = columns[item]
            if column >= 0:
                for i in range(width):
                    out[column * width + i] += weight * source[item * width + i]
    else:
        for item in range(items):
            column = columns[item]
            if column >= 0:
                for i in range(width):
                    out[item * width + i] += weight * source[column * width + i]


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
