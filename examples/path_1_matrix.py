"""Path kernel paper, Figure 1: the path matrix of ANNA and BANANA, and what each cell adds."""

import common

import matplotlib.pyplot as plt

import pathkern as pk

options = common.options(__doc__)
s, t = "ANNA", "BANANA"
figure, axes = plt.subplots(1, 3, figsize=(12, 2.8), layout="constrained")
axes[0].imshow(pk.DeltaKernel()(list(s), list(t)), cmap="Greys", vmax=3)
rows, columns = zip(*pk.metrics.dtw_path(s, t)[0], strict=True)
axes[0].plot(columns, rows, "o-")
axes[0].set(title="G, and one path", xticks=range(6), xticklabels=t, yticks=range(4), yticklabels=s)
for ax, invariant in zip(axes[1:], (False, True), strict=True):
    kernel = pk.PathKernel(c_d=0.34, inversion_invariant=invariant, normalize=False)
    pk.plot.contributions(kernel, s, t, ax)
    ax.set_title("inversion-invariant " * invariant + ax.get_title())
    print(ax.get_title())
common.save(figure, options.out, "path_1_matrix")
