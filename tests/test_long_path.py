"""The path kernel on sequences too long for its whole factor, against the direct sum."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pathkern as pk
from pathkern.kernels.path.long_features import LongPathFeatures


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"c_hv": 0.49, "c_d": 0.02, "inversion_invariant": False, "normalize": False},
        {"c_hv": 0.025, "c_d": 0.95},
        {"c_hv": 0.3, "c_d": 0.34},
        {"c_hv": 0.6, "c_d": 0.9},
    ],
    ids=str,
)
@pytest.mark.parametrize("symbols", [False, True])
def test_thinned_features_give_the_direct_sum(rng, monkeypatch, settings, symbols):
    lengths = [9000 if settings.get("c_hv") == 0.025 else 4200, 4100, 900, 1]
    X = ["".join(rng.choice(list("ACGT"), n)) if symbols else rng.normal(size=n) for n in lengths]
    expected = pk.PathKernel(method="direct", **settings).fit_transform(X)
    calls, features = [], LongPathFeatures.__call__
    monkeypatch.setattr(LongPathFeatures, "__call__", lambda *a: calls.append(1) or features(*a))
    found = pk.PathKernel(method="features", **settings).fit_transform(X)
    scales = np.sqrt(np.outer(expected.diagonal(), expected.diagonal()))
    assert calls
    assert_allclose(found / scales, expected / scales, rtol=0, atol=1e-12)
