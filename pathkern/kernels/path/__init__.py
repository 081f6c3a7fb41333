"""The path kernel of Baisero, Pokorny, Kragic and Ek (2013).

kernel         the class, and its choice between the two routes below
weights        ω, the summed weight of all paths to each cell
sums           the direct route: a sweep over the cells
features       the quick route: ω = L Lᵀ gives explicit features
long_features  the same for sequences too long to hold L
gradients      the kernel's derivatives by the steps
"""

from pathkern._old_names import explain_missing_class as __getattr__  # noqa: F401
