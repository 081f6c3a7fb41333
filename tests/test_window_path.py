from itertools import pairwise

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose

import pathkern as pk
from pathkern.kernels.shapes.window_features import FILTERS

pytestmark = pytest.mark.usefixtures("backend")


def indicators(s, X, view, features):
    """Each step of s as (banks, levels, filters) of 0 or 1."""
    if view == "shapes":
        s = (s - s.mean(axis=0)) / np.where(s.std(axis=0) > 0, s.std(axis=0), 1)
    else:
        s = (s - np.concatenate(X).mean(axis=0)) / np.concatenate(X).std(axis=0)
        s = np.diff(s, axis=0, prepend=s[:1]) if view == "differences" else s
    banks = []
    for mix, (dilation, radius, edges), levels in zip(
        features.mixes, features.shapes, features.thresholds, strict=True
    ):
        signal = [(s @ mix)[max(0, t - radius) : t + radius + 1].mean() for t in range(len(s))]
        padded = np.pad(np.float32(signal), 4 * dilation, "edge" if edges else "constant")
        taps = padded[np.arange(len(s))[:, None] + dilation * np.arange(9), None] * FILTERS
        thirds = [taps[:, k] + taps[:, k + 1] + taps[:, k + 2] for k in (0, 3, 6)]
        banks.append((thirds[0] + thirds[1] + thirds[2])[:, None] >= levels)
    return np.stack(banks, axis=1)


@pytest.mark.parametrize("view", ["values", "shapes", "differences"])
@pytest.mark.parametrize(("segments", "channels"), [(1, 1), (4, 1), (5, 3)])
def test_it_is_the_path_kernel_on_pooled_indicators(walks, view, segments, channels):
    X = [*walks(5, 40, 70, channels), *walks(2, 1, 3, channels)]
    kernel = pk.WindowPathKernel(0.4, 0.2, segments, banks=3, view=view, normalize=False).fit(X)

    def pooled(s):
        steps = indicators(s, X, view, kernel.features_) * kernel.features_.scales
        starts = np.arange(segments + 1) * len(s) // segments
        parts = [steps[a : max(b, a + 1)] for a, b in pairwise(starts)]
        return np.array([part.mean(axis=0).ravel() for part in parts])

    short = [pooled(s) for s in X]
    expected = reference.matrix(lambda s, t: reference.path_sum(s @ t.T, 0.4, 0.2), short)
    assert_allclose(kernel(X), expected, rtol=1e-11)


def test_resampling_hides_the_length():
    X = [np.sin(np.linspace(0, 9, n)) for n in (100, 200)] + [np.linspace(-1, 1, 150)]

    def gap(**options):
        gram = pk.WindowPathKernel(**options).fit_transform(X)
        return gram[0, 0] + gram[1, 1] - 2 * gram[0, 1]

    assert gap(resample=True) < gap() / 5
