"""The synthetic data of the two papers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pathkern._data.parameters import number, whole
from pathkern._data.types import Array

_SHAPES: dict[str, Callable[[Array], Array]] = {
    "sine": np.sin,
    "cosine": np.cos,
    "sawtooth": lambda x: x / np.pi % 2 - 1,
    "square": lambda x: np.where(x % (2 * np.pi) < np.pi, 1.0, -1.0),
}
WAVEFORMS = [sign + name for name in _SHAPES for sign in ("", "-")]


def make_waveforms(
    n_samples: int = 64,
    noise: float = 5.0,
    *,
    length: int = 100,
    noise_unit: float = 0.05,
    ragged: bool = True,
    random_state: Any = None,
) -> tuple[list[Array], Array]:
    """Two periods of ± sine, cosine, sawtooth and square, in turn, and their names.

    After Baisero et al. (2013). `noise` is their level: the standard deviation of the length, if
    `ragged`. Each step's input, in radians, and its output get noise of `noise * noise_unit`.
    The paper gives no such unit.

    >>> X, y = make_waveforms(8, random_state=0)
    >>> y[:3].tolist()
    ['sine', '-sine', 'cosine']
    """
    wave = _noisy_waves(noise, length, noise_unit, ragged, np.random.default_rng(random_state))
    y = np.resize(WAVEFORMS, whole("n_samples", n_samples, 1))
    return [wave(_SHAPES[name.lstrip("-")], 0) * (-1 if "-" in name else 1) for name in y], y


def make_shifted_sines(
    n_samples: int = 100,
    noise: float = 5.0,
    *,
    length: int = 100,
    noise_unit: float = 0.05,
    random_state: Any = None,
) -> tuple[list[Array], Array]:
    """Sines as in `make_waveforms`, and their phases, spaced evenly from 0 to π."""
    wave = _noisy_waves(noise, length, noise_unit, True, np.random.default_rng(random_state))
    phases = np.linspace(0, np.pi, whole("n_samples", n_samples, 1))
    return [wave(np.sin, phase) for phase in phases], phases


def _noisy_waves(
    noise: float, length: int, unit: float, ragged: bool, rng: np.random.Generator
) -> Callable[[Callable[[Array], Array], float], Array]:
    length = whole("length", length, 1)
    deviation = number("noise", noise, least=0) * number("noise_unit", unit, least=0)

    def wave(shape: Callable[[Array], Array], phase: float) -> Array:
        n = 0
        while n < 1:
            n = round(rng.normal(length, noise * ragged))
        inputs = np.linspace(0, 4 * np.pi, n) + phase + rng.normal(0, deviation, n)
        return shape(inputs) + rng.normal(0, deviation, n)

    return wave


def make_spirals(
    n_samples: int = 194, *, turns: float = 3.0, noise: float = 0.0, random_state: Any = None
) -> tuple[Array, Array]:
    """Two interleaved spirals in the unit disc, and which of them each point lies on."""
    y = np.arange(whole("n_samples", n_samples, 2)) % 2
    along = np.arange(len(y)) // 2 / max(1, (len(y) - 1) // 2)
    angles, radii = 2 * np.pi * number("turns", turns) * along + np.pi * y, 1 - along * 12 / 13
    points = np.column_stack([np.sin(angles), np.cos(angles)]) * radii[:, None]
    jitter = np.random.default_rng(random_state).normal(0, number("noise", noise, 0), points.shape)
    return points + jitter, y
