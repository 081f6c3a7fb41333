"""Chebyshev paper, Figure 1: the generalized kernel along one feature, with and without its sum."""

import common

import matplotlib.pyplot as plt
import numpy as np

import pathkern as pk

options = common.options(__doc__)
z = np.linspace(-0.999, 0.999, 400)[:, None]
figure, axes = plt.subplots(3, 2, figsize=(9, 7), layout="constrained", sharex=True)
for (single, summed), x in zip(axes, (0.77, 0.0, -0.77), strict=True):
    lower = 0
    for order in range(7):
        values = pk.GeneralizedChebyshevKernel(order, scale=False, normalize=False)(z, [[x]])
        single.plot(z, values - lower)
        summed.plot(z, values, label=f"order {order}")
        lower = values
    single.set_title(f"one order alone (eq. 20), x = {x}")
    summed.set_title(f"summed (eq. 17), x = {x}")
figure.supxlabel("z")
figure.legend(*axes[0, 1].get_legend_handles_labels(), loc="outside right center")
common.save(figure, options.out, "chebyshev_1_shapes")
