"""The path kernel of Baisero, Pokorny, Kragic and Ek (2013).

kernel    the class, and its choice between the two routes below
weights   ω, the summed weight of all paths to each cell
sums      the direct route: a sweep over the cells
features  the quick route: ω = L Lᵀ gives explicit features
"""
