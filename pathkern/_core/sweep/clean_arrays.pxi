# Entry points for two NumPy arrays that nobody has checked, where checking them in Python would
# take longer than the answer. Unless both are clean they decline, and Python takes the long way.

cdef enum:
    MOST_SCALAR_TERMS = 800  # in fewer, setting up the lanes costs more than they save
    MOST_TRACED_CELLS = 1 << 14  # beyond this, checking and packing are small beside the path
    NARROW_ROW = 64  # in terms: the tiles of such a band leave most lanes idle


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

    cdef real whole_table(self, band, list cells) except? -1:
        cdef Band limits = read_band(band)
        return scalar_dtw(&limits, self.pair, self.width, cells)

    def __dealloc__(self):
        PyBuffer_Release(&self.views[0])
        PyBuffer_Release(&self.views[1])


def sweep_clean_arrays(rule, ground, band, x, y):
    """`sweep_pair` under the squared distance, or nan."""
    cdef CleanPair arrays = CleanPair.__new__(CleanPair)
    if not arrays.holds(x, y):
        return NAN
    if arrays.pair.m * arrays.pair.n * arrays.width <= MOST_SCALAR_TERMS and rule.name == "dtw":
        return arrays.whole_table(band, None)
    if arrays.width > 1:
        ground = ground._replace(dims=arrays.width)
    return run_one(rule, ground, band, None, arrays.width, arrays.pair)


def trace_clean_arrays(band, x, y):
    """DTW's path and its squared distance. The distance is nan for a large pair too."""
    cdef CleanPair arrays = CleanPair.__new__(CleanPair)
    cdef list cells = []
    cdef Band limits = read_band(band)
    if not arrays.holds(x, y):
        return cells, NAN
    cdef index row = widest_row(&limits, arrays.pair.m, arrays.pair.n)
    if arrays.pair.m * row > MOST_TRACED_CELLS and row * arrays.width > NARROW_ROW:
        return cells, NAN
    square = arrays.whole_table(band, cells)
    cells.reverse()
    return cells, square
