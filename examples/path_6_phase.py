"""Path kernel paper, Figure 6: regression of a sine's phase, against training size."""

import common

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from path_paper import OURS, PAPER

from pathkern.datasets import make_shifted_sines

options = common.options(__doc__)
sizes, repeats = range(5, 55, 5), 1 if options.quick else 20
kernels = {name: gram for name, gram in (PAPER | OURS).items() if "DTW" not in name}
errors = pd.DataFrame(0.0, index=sizes, columns=list(kernels))
for seed in range(repeats):
    X, phases = make_shifted_sines(100, noise=5, random_state=seed)
    test = np.arange(1, 100, 2)
    for name, gram_of in kernels.items():
        gram = gram_of(X)
        for size in sizes:
            train = 2 * np.linspace(0, 49, size).round().astype(int)
            level = phases[train].mean()
            weights = np.linalg.lstsq(gram[np.ix_(train, train)], phases[train] - level, None)[0]
            misses = gram[np.ix_(test, train)] @ weights + level - phases[test]
            errors.loc[size, name] += 100 * np.sqrt(np.mean(misses**2)) / np.pi / repeats
print("RMS error, in percent of π", errors.T.round(1).to_string(), sep="\n")
figure, ax = plt.subplots(figsize=(9, 3.4), layout="constrained")
errors.plot.bar(ax=ax, rot=0, xlabel="training sequences", ylabel="RMS error, % of π")
common.save(figure, options.out, "path_6_phase")
