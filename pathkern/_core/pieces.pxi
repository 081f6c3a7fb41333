# Many smooth functions of one number, each tabulated as a polynomial on every cell of a grid.


def evaluate_pieces(
    const real[:] values, double origin, double spacing, const real[:, :, ::1] table, index size
):
    """(values, size), from table[cell, power, function] in t = -1 .. 1 across the cell.

    The highest power comes first, and the functions are padded to a multiple of LANES.
    Every value must lie on the grid.
    """
    cdef index i, cell, f, k, terms = table.shape[1], padded = table.shape[2]
    cdef const real* coefficients
    cdef Vec t, total
    flat = numpy.empty(values.shape[0] * size + padded, f"f{sizeof(real)}")
    cdef real[::1] out = flat  # a row's padding is overwritten by the next row
    with nogil:
        for i in range(values.shape[0]):
            cell = min(<index> ((values[i] - origin) / spacing), table.shape[0] - 1)
            t = splat((values[i] - (origin + cell * spacing)) * 2 / spacing - 1)
            for f in range((size + LANES - 1) // LANES):
                coefficients = &table[cell, 0, f * LANES]
                total = load(coefficients)
                for k in range(1, terms):
                    total = total * t + load(coefficients + k * padded)
                store(&out[i * size + f * LANES], total)
    return flat[:values.shape[0] * size].reshape(-1, size)
