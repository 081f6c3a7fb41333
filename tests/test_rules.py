"""The table of cell rules, and LCSS, Fréchet and subsequence DTW against their definitions."""

import inspect

import numpy as np
import pytest
import reference
import reference_rules
from numpy.testing import assert_allclose, assert_array_equal

from pathkern import metrics
from pathkern._data.inputs import as_sequences
from pathkern._sweep import backend as backends
from pathkern._sweep.specs import RULES, Band, Ground, Rule
from pathkern._sweep.steps import Steps
from pathkern._sweep.sweeps import Sweeper
from pathkern.metrics import _alignment, _elastic

BANDS = [{}, {"radius": 0}, {"radius": 3}, {"slope": 2}, {"slope": 4}]
GROUND, STEPS = Ground("squared_distance"), np.ones((3, 1))


@pytest.fixture(params=backends.AVAILABLE, autouse=True)
def processor(request, monkeypatch):
    """Each instruction set. These rules have no GPU route."""
    monkeypatch.setattr(backends, "active", request.param)


def named(band):
    return {"sakoe_chiba_radius": band.get("radius"), "itakura_max_slope": band.get("slope")}


@pytest.mark.parametrize("name", RULES)
def test_the_core_has_every_rule_in_the_table(name):
    assert np.isfinite(backends.core().sweep_pair(Rule(name), GROUND, Band(), STEPS, STEPS))


def test_an_unknown_rule_is_an_error():
    data = as_sequences([STEPS], "X")
    with pytest.raises(ValueError, match="no cell rule named 'erp'"):
        backends.core().sweep_pair(Rule("erp"), GROUND, Band(), STEPS, STEPS)
    with pytest.raises(ValueError, match="no cell rule named 'erp'"):
        Sweeper(Rule("erp"), Band(), Steps(GROUND, STEPS, STEPS), data, data, STEPS.dtype)


@pytest.mark.parametrize("band", BANDS, ids=str)
@pytest.mark.parametrize(("channels", "ragged"), [(1, False), (1, True), (3, True)])
def test_matrices(walks, band, channels, ragged):
    low, eps = 30 if not ragged else 20 if "slope" in band else 1, 0.2 * channels
    A, B = walks(2, low, 30, channels), walks(19, low, 30, channels)
    expected = reference.matrix(lambda s, t: reference_rules.lcss(s, t, eps, **band), A, B)
    assert 0.1 < expected.mean() < 0.9
    assert_array_equal(metrics.cdist_lcss(A, B, eps, **named(band)), expected)
    assert_array_equal(metrics.cdist_lcss(B, A, eps, **named(band)).T, expected)
    expected = reference.matrix(lambda s, t: reference_rules.frechet(s, t, **band), A, B)
    assert_allclose(metrics.cdist_frechet(A, B, **named(band)), expected, rtol=1e-14)
    assert_allclose(metrics.cdist_frechet(B, A, **named(band), dtype="float32").T, expected, 1e-5)


@pytest.mark.parametrize("band", BANDS, ids=str)
@pytest.mark.parametrize(("m", "n"), [(63, 65), (150, 97)])
def test_one_long_pair(rng, band, m, n):
    s, t = rng.normal(size=(m, 1)), rng.normal(size=(n, 1))
    assert metrics.lcss(s, t, 0.1, **named(band)) == reference_rules.lcss(s, t, 0.1, **band)
    expected = reference_rules.frechet(s, t, **band)
    assert metrics.frechet(s, t, **named(band)) == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize("band", BANDS, ids=str)
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(("m", "n"), [(1, 1), (7, 9), (14, 11), (90, 85)])
def test_arrays_that_go_cell_by_cell(rng, band, channels, m, n):
    """Whole numbers make ties. Lists take the lanes, whose paths other tests check."""
    s, t = (rng.integers(4, size=(length, channels)).astype(float) for length in (m, n))
    options, lists = named(band), (s.tolist(), t.tolist())
    share, distance = reference_rules.lcss(s, t, 1, **band), reference_rules.frechet(s, t, **band)
    assert metrics.lcss(s, t, 1, **options) == share
    assert metrics.frechet(s, t, **options) == distance
    assert metrics.dtw(s, t, **options) == reference.dtw(s, t, **band)
    assert metrics.lcss_path(s, t, 1, **options) == (
        metrics.lcss_path(*lists, 1, **options)[0],
        share,
    )
    path = metrics.frechet_path(*lists, **options)[0]
    assert metrics.frechet_path(s, t, **options) == (path, distance)


def test_a_narrow_band_over_more_rows_than_one_poll_covers(rng):
    s, t = rng.integers(4, size=(2, 400_000)).astype(float)
    path, distance = metrics.dtw_path(s, t, sakoe_chiba_radius=1)
    i, j = np.transpose(path)
    assert distance == np.sqrt(np.square(s[i] - t[j]).sum())
    assert distance == metrics.dtw(s, t, sakoe_chiba_radius=1)
    assert distance == metrics.cdist_dtw([s], [t], sakoe_chiba_radius=1).item()  # in the lanes


def test_errors_name_the_other_argument():
    with pytest.raises(ValueError, match="but dataset1 holds numbers in 1 channel"):
        metrics.cdist_dtw(np.ones((2, 5)), np.ones((2, 5, 2)))
    for function in (metrics.dtw, metrics.lcss, metrics.lcss_path, metrics.frechet_path):
        with pytest.raises(ValueError, match="between the lengths 2 and 9"):
            function(np.zeros(2), np.ones(9), itakura_max_slope=2)


def test_lcss_counts_a_distance_of_exactly_eps(rng):
    for gap in rng.uniform(0, 9, 50):
        for form in (list, np.array):
            assert metrics.lcss(form([0.0]), form([gap]), gap) == 1
            assert metrics.lcss(form([0.0]), form([gap]), np.nextafter(gap, 0)) == 0
    assert metrics.lcss([[0, 0], [9, 9]], [[3, 4], [9, 15]], 5) == 0.5


@pytest.mark.parametrize("scale", [1e-280, 1e-170, 1e170, 1e300])
def test_the_ends_of_the_float_range(scale):
    s, t = np.array([1, 2, 3, 9]) * scale, np.array([1, 2.2, 3, 4]) * scale
    assert [metrics.lcss(s, t, eps * scale) for eps in (0, 0.5)] == [0.5, 0.75]
    assert_allclose([metrics.frechet(s, t), metrics.cdist_frechet([s, t])[0, 1]], 5 * scale)


def test_symbols_match_only_when_equal():
    assert metrics.lcss("XMJYAUZ", "MZJAWXU", eps=5) == 4 / 7
    assert (metrics.frechet("aab", "abb"), metrics.frechet("aab", "azb")) == (0, 1)


@pytest.mark.parametrize(
    ("band", "matches", "distance"),
    [
        ({}, 22, 0.6156487227422067),
        ({"radius": 0}, 19, 1.143400074469846),
        ({"slope": 2}, 19, 1.143400074469846),
    ],
)
def test_the_values_of_tslearn_0_11(band, matches, distance):
    s, t = (np.sin(np.arange(n)[:, None] ** 1.5 * [k, k / 3]) for n, k in ((24, 0.11), (29, 0.07)))
    assert metrics.lcss(s, t, 0.3, **named(band)) == matches / 24
    assert metrics.frechet(s, t, **named(band)) == pytest.approx(distance, rel=1e-12)


@pytest.mark.parametrize("m", [1, 2, 7, 32, 33, 70, 128])
@pytest.mark.parametrize("channels", [1, 2])
def test_the_last_row_from_a_free_start(walks, m, channels):
    a, b = as_sequences(walks(2, m, channels=channels), "a"), walks(16, 90, channels=channels)
    a, b, ground = a.take(slice(1)), as_sequences(b, "b"), Ground("squared_distance", channels)
    expected = reference_rules.subsequence_costs(a[0], b[0])
    rule, float64 = Rule("subsequence_dtw"), a.values.dtype
    one = Sweeper(rule, Band(), Steps(ground, a.values, b[0]), a, b.take(slice(1)), float64)
    assert_allclose(one.last_row(), expected, rtol=1e-13)
    batch = Sweeper(rule, Band(), Steps(ground, a.values, b.values), a, b, float64)
    first = np.zeros(16, np.int64)
    assert_allclose(batch.pairs(first, first, lambda: None), expected[-1], rtol=1e-13)


def test_only_a_free_start_keeps_the_last_row():
    with pytest.raises(ValueError, match="no free start"):
        backends.core().sweep_last_row(Rule("dtw"), GROUND, Band(), STEPS, STEPS)


@pytest.mark.parametrize(
    "function",
    [
        function
        for module in (_alignment, _elastic)
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__ == module.__name__ and not name.startswith("_")
    ],
)
def test_the_back_end_argument_is_numpy(function):
    X = [[0.0, 1, 4], [0.0, 3, 2]]
    operands = X if "s1" in inspect.signature(function).parameters else [X]
    options = {"random_state": 0} if function is metrics.sigma_gak else {}
    np.testing.assert_equal(
        function(*operands, be="numpy", **options), function(*operands, **options)
    )
    with pytest.raises(ValueError, match="be must be None or 'numpy'"):
        function(*operands, be="pytorch")
