"""The compiled core. It knows arrays and formulas, and nothing of scikit-learn.

`core.pxi` gathers the sources. `setup.py` compiles it once for each instruction set and
precision, as `avx2_float64` and so on, and `pathkern._engine.backend` picks one.

    simd        the vector type, from the thin C++ header
    grounds     what two steps are worth: a cost, or a ground kernel (also: chebyshev)
    alignment   the cell rules of DTW, GAK and soft-DTW
    path        the cell rule of the path kernel
    bands       which cells of a row count
    strip       four rows of any cell rule, held in registers
    batch       strips with one pair in each lane
    stagger     strips with one pair across all lanes
    sweep       the entry points that Python calls
"""
