# The whole core, as one translation unit so that everything inlines.

import numpy
from numpy import ndarray

cimport cython
from cpython.buffer cimport (
    PyBUF_RECORDS_RO, PyBuffer_IsContiguous, PyBuffer_Release, PyObject_GetBuffer
)
from cpython.exc cimport PyErr_CheckSignals
from cpython.ref cimport PyObject
from libc.math cimport (
    INFINITY, M_LN2, M_SQRT2, NAN, exp, exp2, fabs, floor, isfinite, isnan, log, log1p, sqrt
)
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy, memset, strcmp
from libcpp.vector cimport vector

include "simd.pxi"
include "grounds.pxi"
include "chebyshev.pxi"
include "matrix.pxi"
include "sweep/bands.pxi"
include "sweep/state.pxi"
include "rules/all.pxi"
include "sweep/strip.pxi"
include "sweep/batch.pxi"
include "sweep/diagonal_band.pxi"
include "sweep/stagger.pxi"
include "sweep/pairs.pxi"
include "sweep/pruning.pxi"
include "backward/tiling.pxi"
include "backward/flow.pxi"
include "backward/paths.pxi"
include "sweep/cell_by_cell.pxi"
include "sweep/clean_arrays.pxi"
include "search/windows.pxi"
include "search/groups.pxi"
include "pieces.pxi"
include "sparse.pxi"
include "shapes/all.pxi"

lanes = LANES
strip_rows = ROWS
pass_rows = PASS_ROWS
register_bytes = widest_register()
