# Entry points for two NumPy arrays that nobody has checked, where checking them in Python would
# take longer than the answer. An array is clean if it is contiguous, finite and of the core's
# precision. Unless both are, these functions decline, and Python checks and packs the pair.

cdef enum:
    # A term is one channel of one cell.
    MOST_SCALAR_TERMS = 800  # in fewer, setting up the lanes costs more than they save
    MOST_TRACED_CELLS = 1 << 14  # beyond this, checking and packing are small beside the path
    # Rows of so few terms leave most lanes idle: in a staggered sweep, and in the tiles of a path.
    NARROW_ROW = 16
    NARROW_TRACED_ROW = 192
    MOST_MOVES = 1 << 27  # a byte each; a longer path takes the tiles, which keep only their edges


cdef index clean_width(array, Py_buffer* view) noexcept:
    """The channels of one sequence of finite numbers, laid out as a sweep reads it; or else 0."""
    cdef index k
    if type(array) is not ndarray:
        return 0
    try:
        PyObject_GetBuffer(array, view, PyBUF_RECORDS_RO)
    except ValueError:  # a dtype that buffers cannot describe
        return 0
    if not (
        strcmp(view.format, "d" if sizeof(real) == 8 else "f") == 0 and 1 <= view.ndim <= 2
        and view.len > 0 and <size_t> view.buf % sizeof(real) == 0
        and PyBuffer_IsContiguous(view, b"C")
    ):
        return 0
    for k in range(view.len // <index> sizeof(real)):
        if not isfinite((<const real*> view.buf)[k]):
            return 0
    return view.shape[1] if view.ndim == 2 else 1


@cython.final
@cython.freelist(2)
cdef class CleanPair:
    cdef Py_buffer views[2]
    cdef Pair pair
    cdef index width

    cdef bint holds(self, x, y) noexcept:
        self.width = clean_width(x, &self.views[0])
        if self.width == 0 or clean_width(y, &self.views[1]) != self.width:
            return False
        self.pair = Pair(
            <const real*> self.views[0].buf, <const real*> self.views[1].buf,
            self.views[0].shape[0], self.views[1].shape[0],
        )
        return True

    def __dealloc__(self):
        PyBuffer_Release(&self.views[0])
        PyBuffer_Release(&self.views[1])


def clean_channels(x, y):
    """The number of channels, if both are clean; or else 0."""
    cdef CleanPair arrays = CleanPair.__new__(CleanPair)
    return arrays.width if arrays.holds(x, y) else 0


def sweep_clean_arrays(rule, ground, band, x, y):
    """`sweep_pair` under the squared distance, or nan."""
    cdef CleanPair arrays = CleanPair.__new__(CleanPair)
    if not arrays.holds(x, y):
        return NAN
    cdef Band limits = read_band(band)
    cdef index terms = widest_row(&limits, arrays.pair.m, arrays.pair.n) * arrays.width
    cdef double value = NAN
    if terms <= NARROW_ROW or terms * arrays.pair.m <= MOST_SCALAR_TERMS:
        value = cell_by_cell(rule, &limits, arrays.pair, arrays.width, None)
    if not isnan(value):
        return value
    if arrays.width > 1:
        ground = ground._replace(dims=arrays.width)
    return run_one(rule, ground, band, None, arrays.width, arrays.pair)


def trace_clean_arrays(rule, band, x, y):
    """The best path and the rule's result. That is nan for a large pair too."""
    cdef CleanPair arrays = CleanPair.__new__(CleanPair)
    cdef list cells = []
    if not arrays.holds(x, y):
        return cells, NAN
    cdef Band limits = read_band(band)
    cdef index row = widest_row(&limits, arrays.pair.m, arrays.pair.n)
    cdef index most = MOST_MOVES if row * arrays.width <= NARROW_TRACED_ROW else MOST_TRACED_CELLS
    if arrays.pair.m * row > most:
        return cells, NAN
    value = cell_by_cell(rule, &limits, arrays.pair, arrays.width, cells)
    cells.reverse()
    return cells, value
