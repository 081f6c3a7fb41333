import numpy as np
import pytest
from hypothesis import settings

from pathkern._engine import backend as backends

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(params=backends.AVAILABLE)
def backend(request, monkeypatch):
    monkeypatch.setattr(backends, "active", request.param)
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(20130215)


@pytest.fixture
def walks(rng):
    """Makes random walks, with lengths drawn from low .. high."""

    def make(count, low, high=None, channels=1):
        lengths = rng.integers(low, (high or low) + 1, size=count)
        return [rng.normal(size=(n, channels)).cumsum(axis=0) / np.sqrt(n) for n in lengths]

    return make


@pytest.fixture
def words(rng):
    def make(count, low, high, alphabet="ACGT"):
        lengths = rng.integers(low, high + 1, size=count)
        return ["".join(rng.choice(list(alphabet), n)) for n in lengths]

    return make
