# The inner products of sparse rows, through an inverted index.

from libc.stdint cimport int32_t


def add_sparse_products(
    const int32_t[::1] x_starts, const int32_t[::1] x_features, const double[::1] x_values,
    const int32_t[::1] y_starts, const int32_t[::1] y_rows, const double[::1] y_values,
    double[:, ::1] out, bint upper,
):
    """out += x @ y.T, for x in compressed rows and y in compressed columns with sorted rows.

    With `upper`, only on the diagonal and above it.
    """
    cdef index i, k, entry, first, least
    cdef double value
    cdef double* row
    with nogil:
        for i in range(out.shape[0]):
            row, least = &out[i, 0], i if upper else 0
            for k in range(x_starts[i], x_starts[i + 1]):
                value, first = x_values[k], y_starts[x_features[k]]
                entry = y_starts[x_features[k] + 1] - 1
                while entry >= first and y_rows[entry] >= least:
                    row[y_rows[entry]] += value * y_values[entry]
                    entry -= 1
