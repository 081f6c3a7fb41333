# The whole core, as one translation unit so that everything inlines.

import numpy
from numpy import ndarray

cimport cython
from cpython.buffer cimport (
    PyBUF_RECORDS_RO, PyBuffer_IsContiguous, PyBuffer_Release, PyObject_GetBuffer
)
from cpython.exc cimport PyErr_CheckSignals
from cpython.ref cimport PyObject
from libc.math cimport INFINITY, M_LN2, NAN, fabs, isfinite, isnan, log, sqrt
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy, strcmp
from libcpp.vector cimport vector

include "simd.pxi"
include "grounds.pxi"
include "chebyshev.pxi"
include "matrix.pxi"
include "alignment.pxi"
include "path.pxi"
include "bands.pxi"
include "state.pxi"
include "local_values.pxi"
include "strip.pxi"
include "batch.pxi"
include "stagger.pxi"
include "sweep.pxi"
include "warping_path.pxi"
include "clean_arrays.pxi"
include "pruning.pxi"
include "pieces.pxi"
include "windows.pxi"

lanes = LANES
pass_rows = PASS_ROWS
register_bytes = widest_register()
