"""`find_pattern` against DTW on every window."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import reference
import reference_backward as slow
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pathkern import find_pattern, metrics, search


def assert_exact(pattern, recording, k, z_normalize=True, radius=None):
    def distances(query, windows):
        every = metrics.cdist_dtw(list(windows), [query], sakoe_chiba_radius=radius)[:, 0]
        assert every[0] == pytest.approx(reference.dtw(query, windows[0], radius=radius))
        return every

    expected = slow.matches(pattern, recording, k, z_normalize, distances)
    found = find_pattern(pattern, recording, k, z_normalize, sakoe_chiba_radius=radius)
    assert [match[:2] for match in found] == [(s, s + len(pattern)) for s, _ in expected]
    assert_allclose([match.distance for match in found], [d for _, d in expected], 1e-9, 1e-9)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(search, "_BLOCK_NUMBERS", 250)
    monkeypatch.setattr(search, "_BATCH_NUMBERS", 500)


@pytest.mark.parametrize("radius", [None, 0, 3])
@pytest.mark.parametrize("z_normalize", [True, False])
@pytest.mark.parametrize(("length", "channels"), [(5, 1), (21, 3), (70, 1), (40, 2)])
def test_random_walks_and_noise(rng, small_blocks, length, channels, z_normalize, radius):
    noise = rng.normal(size=(3000, channels))
    for recording in (noise, noise.cumsum(axis=0)):
        pattern = recording[700 : 700 + length] + rng.normal(size=(length, channels)) / 2
        for k in (1, 7):
            assert_exact(pattern, recording, k, z_normalize, radius)


@settings(max_examples=150)
@given(
    st.lists(st.integers(0, 3), min_size=1, max_size=6),
    st.lists(st.integers(0, 3), min_size=6, max_size=90),
    st.integers(1, 20),
)
def test_ties_go_to_the_earliest_and_only_so_many_fit(pattern, recording, k):
    assert_exact(pattern, recording, k, z_normalize=False)


def test_a_late_best_match_can_displace_two_earlier_ones():
    # The windows from 0 and 3 do not overlap, but both overlap the best, which is from 1.
    best = search._Candidates(k=2, length=3)
    best.add(np.array([0, 3, 9]), np.array([1.0, 2.0, 5.0]))
    best.add(np.array([1]), np.array([0.5]))
    assert best.matches() == [(1, 4, 0.5), (9, 12, 5.0)]


def test_offsets_outliers_and_flat_stretches_spoil_no_other_window(rng, small_blocks):
    recording, pattern = rng.normal(size=2000).cumsum(), np.sin(np.arange(30) / 4)
    recording[100], recording[400:600] = 1e15, 0.3
    recording[1200:1230] = 1e-3 * pattern + 1e3
    assert_exact(pattern, recording, 5)
    assert find_pattern(pattern, recording)[0][:2] == (1200, 1230)
    recording[400:600:2] = 0.1 + 0.2  # constant to rounding
    assert find_pattern(np.ones(30), recording) == [(400, 430, 0.0)]


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_do_not_matter(rng, unit):
    recording, pattern = rng.normal(size=500).cumsum(), rng.normal(size=20).cumsum()
    for z_normalize in (True, False):
        expected = np.array(find_pattern(pattern, recording, 3, z_normalize))
        found = find_pattern(pattern * unit, recording * unit, 3, z_normalize)
        assert_allclose(found, expected * [1, 1, 1 if z_normalize else unit], 1e-9)


def test_a_memory_map_is_read_in_blocks(rng, tmp_path):
    recording = np.lib.format.open_memmap(tmp_path / "r.npy", "w+", np.float32, (2_000_000,))
    recording[:] = rng.normal(size=len(recording)).cumsum()
    recording[-70_000:] = np.nan
    tracemalloc.start()
    found = find_pattern(recording[1_500_000:1_500_032], recording)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found[0].start == 1_500_000
    assert peak < recording.nbytes / 2


def test_columns_are_matched_by_name(rng):
    recording = pd.DataFrame(rng.normal(size=(300, 2)), columns=["x", "y"])
    assert find_pattern(recording[["y", "x"]][50:70], recording)[0].start == 50


@pytest.mark.parametrize(
    ("pattern", "recording", "options", "message"),
    [
        ([1, 2, 3], [1, 2], {}, "pattern has 3 steps, but the recording only 2"),
        ([1, 2], np.r_[np.zeros(40_000), np.nan, 1], {}, "recording has nan at step 40000"),
        ([1, 2], np.array([1, 2, np.inf]), {}, "recording has inf at step 2"),
        ([1, np.nan, 2], [1, 2, 3], {}, "pattern has NaN at step 1"),
        ([1, 2], np.zeros((9, 2)), {}, "recording holds numbers in 2 channels"),
        ("AC", "ACGT", {}, "pattern holds symbols"),
        ([1, 2], [1, 2], {"k": 0}, "k must be"),
        ([1, 2], [1, 2], {"sakoe_chiba_radius": -1}, "sakoe_chiba_radius must be"),
    ],
)
def test_bad_input(pattern, recording, options, message):
    with pytest.raises(ValueError, match=message):
        find_pattern(pattern, recording, **options)
