"""The compiled core. It knows arrays and formulas, and nothing of scikit-learn.

`core.pxi` gathers the sources. `setup.py` compiles it once for each instruction set and
precision, as `avx2_float64` and so on, and `pathkern._sweep.backend` picks one.

    simd          the vector type, from the thin C++ header
    grounds       what two steps are worth: a cost, or a ground kernel
    chebyshev     the Chebyshev kernels among those
    matrix        a ground kernel on its own, between two tables
    alignment     the cell rules of DTW, GAK and soft-DTW
    path          the cell rule of the path kernel
    bands         which cells of a row count
    state         what a sweep carries
    local_values  from steps to the values that a cell rule takes
    strip         four rows of any cell rule, held in registers
    batch         strips with one pair in each lane
    stagger       strips with one pair across all lanes
    sweep         the entry points for lists of pairs
    pruning       lower bounds and cutoffs, for the neighbour search
    warping_path  the way back through DTW's table
    clean_arrays  one pair of NumPy arrays, with no Python in between
    pieces        piecewise polynomials, for the Gaussian's features
    windows       the filters of the window path kernel

`interface.pyi` lists what Python can call.
"""
