"""Where and in what order work runs. It knows nothing of any kernel's maths.

A kernel hands over a `Job`: a function from row and column indices to one tile of its matrix.
`tiles` alone knows about threads, symmetry, progress and Ctrl-C, and `storage` puts larger tiles on
disk. Tiles never depend on the number of threads, so neither do the results.
"""
