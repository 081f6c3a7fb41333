"""Path kernel paper, Figure 2: the weight matrices, and its step weights on longer input."""

import common

import matplotlib.pyplot as plt

import pathkern as pk

options = common.options(__doc__)
figure, axes = plt.subplots(1, 4, figsize=(14, 3), layout="constrained")
panels = [
    ("ω, the paper's weights", pk.PathKernel(c_d=0.34, inversion_invariant=False), 15, 15),
    ("inversion-invariant", pk.PathKernel(c_d=0.34), 10, 12),
    ("the same at length 100", pk.PathKernel(c_d=0.34), 100, 100),
    ("our default weights", pk.PathKernel(), 100, 100),
]
for ax, (title, kernel, m, n) in zip(axes, panels, strict=True):
    pk.plot.weights(kernel, m, n, ax).set_title(title)
    weights = kernel.weights(m, n)
    share = weights[m // 4 : -m // 4].sum() / weights.sum()
    print(f"{title}: the middle half of the rows has {share:.0%} of the weight")
common.save(figure, options.out, "path_2_weights")
