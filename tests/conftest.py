import signal
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import settings

from pathkern._schedule import devices, tiles
from pathkern._sweep import backend as backends

# A shell starts background jobs with Ctrl-C ignored, and the tests of it need it.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--cuda", action="store_true", help="fail rather than skip without a GPU")


@pytest.fixture
def gpu(request):
    try:
        return devices.device_named("cuda")
    except ValueError as error:
        if request.config.getoption("--cuda"):
            raise
        pytest.skip(str(error))


@pytest.fixture(params=[*backends.AVAILABLE, *["cuda"] * bool(find_spec("cupy"))])
def backend(request, monkeypatch):
    """Each instruction set; and, where CuPy is installed, the GPU in place of the processor."""
    if request.param == "cuda":
        gpu = request.getfixturevalue("gpu")
        monkeypatch.setattr(tiles, "device_named", lambda name: gpu)
    else:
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
