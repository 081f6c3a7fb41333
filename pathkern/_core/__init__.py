"""The compiled core. It knows arrays and formulas, and nothing of scikit-learn.

`core.pxi` gathers the sources. `setup.py` compiles it once for each instruction set and
precision, as `avx2_float64` and so on, and `pathkern._sweep.backend` picks one.

    simd          the vector type, from the thin C++ header
    grounds       the cost, or the ground kernel, between two steps
    chebyshev     the Chebyshev kernels among those
    matrix        a ground kernel on its own, between two tables
    pieces        piecewise polynomials, for the Gaussian's features
    sparse        sparse features: their counts and their inner products

`rules/` holds the recurrences, a file for each. `rules/rule.pxi` says how to write one.

`sweep/` runs any of them over pairs of sequences:

    bands         which cells of a row count
    state         what a sweep carries
    strip         four rows of a table, held in registers
    batch         strips with one pair in each lane
    diagonal_band such a batch within a Sakoe-Chiba band, without masks
    stagger       strips with one pair across all lanes
    pairs         the entry points
    clean_arrays  one pair of NumPy arrays, with no Python in between
    pruning       lower bounds and cutoffs, for the neighbour search
    cell_by_cell  without lanes: a small pair, a narrow band, or a whole table

`backward/` goes forward through a table and comes back:

    tiling        tables cut into tiles, one in each lane
    flow          the expected alignment, and gradients
    paths         best paths

`search/` holds the lower bounds of `find_pattern`: on single windows, and on groups of them.

`shapes/` computes the features of the kernels on local shapes, a file for each family.

`interface.pyi` lists what Python can call.
"""
