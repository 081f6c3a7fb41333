"""Values from 40-digit arithmetic or from enumerating every alignment."""

import math

import numpy as np
import pytest

import pathkern as pk
from pathkern import metrics

pytestmark = pytest.mark.usefixtures("backend")

S, T, NAN = [0, 1, 4], [0, 3, 2], math.nan
X, Z = [0.5, -0.25], [0.1, 0.8]
PAPER = {"c_hv": 0.3, "c_d": 0.34}
RAW = {"scale": False, "normalize": False}


def gak(**parameters):
    return pk.GlobalAlignmentKernel(sigma=1, **parameters)


@pytest.mark.parametrize(
    ("kernel", "s", "t", "value"),
    [
        (
            pk.PathKernel(**PAPER, inversion_invariant=False, normalize=False),
            "ANNA", "BANANA", 1.64634566,
        ),
        (pk.PathKernel(**PAPER, normalize=False), "ANNA", "BANANA", 2.18783648),
        (pk.PathKernel(**PAPER), "ANNA", "BANANA", 0.7314255598124162),
        (
            pk.PathKernel(**PAPER, sigma=1, inversion_invariant=False, normalize=False),
            S, [0, 3, 2, 2], 1.771931324467632,
        ),
        (pk.PathKernel(sigma=1), S, [0, 3, 2, 2], 0.5347218294865824),
        (pk.PathKernel(sigma=1, method="features"), S, [0, 3, 2, 2], 0.5347218294865824),
        (gak(), S, T, 0.01483780881509879),
        (gak(normalize=False), S, T, 0.02813943324976257),
        (gak(normalize=False, local="plain"), S, T, 0.1164078723171114),
        (gak(triangular=2), S, T, 0.007908686784095573),
        (gak(triangular=2, normalize=False), S, T, 0.01080347152256988),
        (gak(), [0] * 450, [0] * 449 + [1], 0.4746740733261913),
        (gak(), "abc", "acc", 0.5467236034835672),
        (gak(), [1, 3, NAN], [1, 2, 3], 0.5311119563146788),
        (gak(), [0, 1], [0, 1, 1], 0.6965260244994443),
        (pk.ProductChebyshevKernel(**RAW), X, Z, 0.5382258951700288),
        (pk.GeneralizedChebyshevKernel(**RAW), X, Z, 0.4313614197150744),
        (pk.SecondKindChebyshevKernel(**RAW), X, Z, 1.5689279779518248),
        (pk.ModifiedChebyshevKernel(**RAW, gamma=0.5), X, Z, 0.3364434968098146),
        (pk.GeneralizedChebyshevKernel(6, **RAW), X, Z, 0.3792314773918),
        (pk.WaveletKernel(1), X, Z, -0.10722388892590225),
    ],
)  # fmt: skip
def test_kernel_values(kernel, s, t, value):
    assert kernel.pair(s, t) == pytest.approx(value, rel=1e-12)
    assert kernel.pair(t, s) == pytest.approx(value, rel=1e-12)


@pytest.mark.parametrize(
    ("function", "s", "t", "options", "value"),
    [
        (metrics.dtw, S, T, {}, 2.449489742783178),
        (metrics.soft_dtw, S, T, {"gamma": 2}, 4.301310228762816),
        (metrics.soft_dtw, S, T, {"gamma": 0}, 6),
        (metrics.gak, S, T, {}, 0.01483780881509879),
        (metrics.gak, [0] * 450, [0] * 449 + [1], {}, 0.4746740733261913),
        (metrics.unnormalized_gak, S, T, {}, 0.02813943324976257),
        (metrics.dtw, "abc", "acc", {}, 1),
        (metrics.dtw, "123", "193", {}, 1),
        (metrics.dtw, [1, 3, NAN], [1, 2, 3], {}, 1),
        (metrics.dtw, [0, 3, 0, 0], [0, 0, 3, 0], {"sakoe_chiba_radius": 0}, 4.242640687119285),
        (metrics.dtw, [0, 3, 0, 0], [0, 0, 3, 0], {"sakoe_chiba_radius": 1}, 0),
        (metrics.dtw, [0, 0, 0, 3, 0], [0, 3, 0], {"sakoe_chiba_radius": 0}, 0),
        (metrics.dtw, np.zeros(10**6), np.ones(10**6), {"sakoe_chiba_radius": 1}, 1000),
    ],
)
def test_metric_values(function, s, t, options, value):
    assert function(s, t, **options) == pytest.approx(value, rel=1e-12, abs=0)


def test_logarithms_beyond_the_range_of_floats():
    kernel = gak(normalize=False)
    assert kernel.log([[0] * 450]).item() == pytest.approx(787.8622828792432, rel=1e-13)
    assert kernel.log([[0, 0]], [[30, 30]]).item() == pytest.approx(-901.3862943611199, rel=1e-13)
    with pytest.raises(OverflowError, match="log"):
        kernel([[0] * 450])


def test_the_dtw_kernel_is_not_psd():
    kernel = pk.DTWKernel(sigma=math.sqrt(2))
    gram = kernel([[2, 2, 1], [0, 0, 0], [2, 2, 0], [2, 0, 0]])
    assert np.linalg.eigvalsh(gram)[0] == pytest.approx(-0.04878982017, rel=1e-9)
    assert not kernel.is_psd


@pytest.mark.parametrize("name", ["path", "gak", "dtw"])
@pytest.mark.parametrize("data", [[[0] * 7 + [5], [0, 0, 0, 5, 0, 0, 0, 0]], [[3] * 4] * 2])
def test_automatic_sigma_on_mostly_constant_data(name, data):
    kernel = pk.get_kernel(name).fit(data)
    assert 0 < kernel.sigma_ < math.inf
    assert 0 < kernel(data)[0, 1] <= 1
