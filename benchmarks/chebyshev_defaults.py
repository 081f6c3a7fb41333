"""Cross-validated accuracy of the Chebyshev kernels, for each choice behind their defaults.

python benchmarks/chebyshev_defaults.py DATA/tabular
"""

import sys
from pathlib import Path
from unittest import mock

import common

import numpy as np
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score

import pathkern as pk

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from uci import tables

NAMES = ["product", "generalized", "second_kind", "modified"]


def main() -> None:
    sets = tables(Path(sys.argv[1])).values()
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    common.header("Largest norm of a scaled row", "normalize", *NAMES)
    for radius in (0.5, 1, 2, np.inf):
        for normalize in (True, False):
            scores = []
            for name in NAMES:
                kernel = pk.get_kernel(f"{name}_chebyshev", normalize=normalize)
                with mock.patch.object(type(kernel), "_radius", radius):
                    model = pk.KernelClassifier(kernel)
                    scores.append(np.mean([cross_val_score(model, *s, cv=folds) for s in sets]))
            common.row(str(radius), str(normalize), *scores)


if __name__ == "__main__":
    main()
