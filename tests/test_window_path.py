import numpy as np
import pytest
import reference
import reference_shapes as literal
from numpy.testing import assert_allclose

import pathkern as pk
from pathkern.kernels.shapes.window_features import FILTERS

pytestmark = pytest.mark.usefixtures("backend")


def responses(s, mix, shape, hop=0):
    """(windows, filters), added up in float32 in the core's order."""
    taps = literal.windows(s, mix, shape, 9, 4, hop, np.float32)[:, :, None] * FILTERS
    thirds = [taps[:, k] + taps[:, k + 1] + taps[:, k + 2] for k in (0, 3, 6)]
    return thirds[0] + thirds[1] + thirds[2]


def shares(s, features, segments, hop=0):
    """(segments, indicators)."""
    banks = []
    for mix, shape, levels in zip(
        features.mixes, features.shapes, features.thresholds, strict=True
    ):
        passes = responses(s, mix, shape, hop)[:, None] >= levels
        banks.append([part.mean(axis=0) for part in literal.segments_of(passes, segments)])
    return np.swapaxes(banks, 0, 1).reshape(segments, -1)


@pytest.mark.parametrize(
    ("view", "hop"), [("values", 0), ("shapes", 0), ("differences", 0), ("slopes", 0.5)]
)
@pytest.mark.parametrize(("segments", "channels"), [(1, 1), (4, 1), (5, 3)])
def test_it_is_the_path_kernel_on_pooled_indicators(walks, view, hop, segments, channels):
    X = [*walks(5, 40, 70, channels), *walks(2, 1, 3, channels)]
    kernel = pk.WindowPathKernel(0.4, 0.2, segments, 3, view, normalize=False, hop=hop).fit(X)
    features = kernel.features_
    short = [shares(literal.view(s, X, view), features, segments, hop) for s in X]
    short = [table * features.scales.ravel() for table in short]
    expected = reference.matrix(lambda s, t: reference.path_sum(s @ t.T, 0.4, 0.2), short)
    assert_allclose(kernel(X), expected, rtol=1e-11)


def test_flat_weights_and_the_scale_of_each_indicator(walks):
    X = [*walks(5, 50), *walks(1, 8300)]  # the last is longer than the core counts in one run
    kernel = pk.WindowPathKernel(segments=2, banks=1, weights="flat", normalize=False).fit(X)
    rows = np.array([shares(literal.view(s, X, "values"), kernel.features_, 2).sum(0) for s in X])
    variances = rows.var(axis=0) + 0.01 * rows.var(axis=0).mean() + 2e-6
    assert_allclose(kernel(X), rows / variances @ rows.T / 288, rtol=1e-10)


def test_thresholds_are_evenly_spread_quantiles_of_the_responses(walks):
    X = walks(10, 100)
    features = pk.WindowPathKernel(banks=4).fit(X).features_
    assert features.shapes[:, 0].tolist() == [1, 2, 5, 12]  # (99 / 8) ** (0, 1/3, 2/3, 1)
    below = 1 - np.mean([shares(literal.view(s, X, "values"), features, 1) for s in X], axis=0)
    for level, ranks in enumerate(below.reshape(4, 3, 96).swapaxes(0, 1)):
        even = (level + np.linspace(0, 1, ranks.size)) / 3
        assert_allclose(np.sort(ranks.ravel())[20:-20], even[20:-20], atol=0.04)


def test_thresholds_on_a_ramp():
    """Every window inside a ramp gives a zero-sum filter the same response, known by hand."""
    ramp = np.arange(5000.0)
    thresholds = pk.WindowPathKernel(banks=1).fit([ramp]).features_.thresholds[0]
    # Taps of 2 at places 0, 1, 2 and of -1 elsewhere give 3 × 3 - 36; at 6, 7, 8, 3 × 21 - 36.
    assert_allclose(thresholds[1, [0, 83]], np.array([-27, 27]) / ramp.std(), atol=1e-5)


def test_resampling_hides_the_length():
    X = [np.sin(np.linspace(0, 9, n)) for n in (100, 200)] + [np.linspace(-1, 1, 150)]

    def gap(**options):
        gram = pk.WindowPathKernel(**options).fit_transform(X)
        return gram[0, 0] + gram[1, 1] - 2 * gram[0, 1]

    assert gap(resample=True) < gap() / 5
