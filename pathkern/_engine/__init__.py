"""Everything between the kernels and the compiled core. It does not import scikit-learn.

Input is checked and packed once (`inputs`), as `Sequences`. A kernel turns two packed
collections into a `Job`, a function from row and column indices to one tile of the matrix.
`tiles` alone knows about threads, symmetry, progress and Ctrl-C; `storage` and
`pathkern.distributed` put larger tiles on disk or on a cluster. Tiles never depend on the
number of threads, so neither do the results. `devices` says whether a tile's sweep or matrix
product runs on the processor or on a GPU.
"""
