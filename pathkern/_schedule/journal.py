"""What identifies the job of filling a matrix, so that only the same job can resume it.

Back ends round differently, and so do the parameters that they learn. A kernel's real numbers are
therefore compared within a tolerance, and everything else about it exactly.
"""

import dataclasses
import hashlib
import json
from collections.abc import Mapping
from numbers import Real
from typing import Any, Protocol

import numpy as np

from pathkern._data.sequences import Sequences
from pathkern._data.statistics import sample
from pathkern._data.types import Array
from pathkern._schedule.tiles import Workers

FORMAT = 2

_RUN_SETTINGS = ("n_jobs", "progress", "device", "method")  # these do not bear on the values
_LISTED = 1024  # the numbers of a larger array are represented by a few random combinations
# How far back ends may disagree, relatively. In float32, a sum of a thousand logarithms loses
# four digits.
_DOUBLE_TOLERANCE, _SINGLE_TOLERANCE = 1e-9, 1e-3


class MatrixKernel(Protocol):
    """An immutable value whose fields are a kernel's resolved parameters."""

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def matrix(self, a: Sequences, b: Sequences | None, workers: Workers) -> Array: ...


class JobIdentity:
    """`entry` is what the journal holds of it."""

    def __init__(
        self, kernel: MatrixKernel, a: Sequences, b: Sequences | None, workers: Workers, owner: Any
    ) -> None:
        self._owner, self._dtype = owner, kernel.dtype
        self._fingerprint = _Fingerprint(kernel)
        # A few values of the matrix stand for what no parameter shows, such as a user's code.
        rows, columns = a.take(sample(len(a), 4)), (b or a).take(sample(len(b or a), 3))
        self.entry = {
            "format": FORMAT,
            "kernel": self._fingerprint.structure,
            "numbers": self._fingerprint.numbers,
            "data": _digest(a, b),
            "probe": kernel.matrix(rows, columns, workers).ravel().tolist(),
        }

    def difference(self, earlier: Mapping[str, Any]) -> str | None:
        """What an earlier job was a matrix of, if it is not this job."""
        if earlier["format"] not in (1, FORMAT):
            return f"a newer pathkern (journal format {earlier['format']})"
        if earlier["data"] != self.entry["data"]:
            return "other data"
        if earlier["format"] == 1:
            same, all_seen = _names_these_parameters(earlier["kernel"], self._owner), False
        else:
            same = self._fingerprint.matches(earlier["kernel"], earlier["numbers"])
            all_seen = not self._fingerprint.has_code
        # With every parameter compared, the probe has only to notice a changed formula. It can
        # then allow for kernels that return float64 but compute in float32.
        loose = all_seen or self._dtype != np.float64
        tolerance = _SINGLE_TOLERANCE if loose else _DOUBLE_TOLERANCE
        probe = np.array(self.entry["probe"])
        slack = tolerance * (np.abs(probe) + 1e-3 * np.abs(probe).max())
        same = same and bool((np.abs(probe - earlier["probe"]) <= slack).all())
        return None if same else "other kernel parameters"


class _Fingerprint:
    """A kernel as a hash of its structure, and a list of its real numbers."""

    def __init__(self, kernel: MatrixKernel) -> None:
        self.numbers: list[float] = []
        self.has_code = False
        self._slack: list[float] = []
        self._enclosing: set[int] = set()
        self.structure = hashlib.sha256(json.dumps(self._walk(kernel)).encode()).hexdigest()

    def matches(self, structure: str, numbers: list[float]) -> bool:
        if structure != self.structure or len(numbers) != len(self.numbers):
            return False
        gaps = np.abs(np.array(numbers) / 2 - np.array(self.numbers) / 2)
        return bool((gaps <= np.array(self._slack) / 2).all())

    def _walk(self, value: Any) -> Any:
        """The structure, with a placeholder wherever numbers were moved to `numbers`."""
        if value is None or isinstance(value, str | bytes | bool | int | np.integer | np.dtype):
            return str(value)
        if isinstance(value, Real | np.generic | np.ndarray):
            return self._walk_array(np.asarray(value))
        if isinstance(value, tuple | list):
            return [self._walk(item) for item in value]
        if isinstance(value, Mapping):
            return {str(key): self._walk(value[key]) for key in sorted(value, key=str)}
        ours = type(value).__module__.startswith("pathkern.")
        self.has_code |= not ours
        name = getattr(value, "__qualname__", type(value).__name__)
        if isinstance(value, type) or id(value) in self._enclosing:
            return name
        self._enclosing.add(id(value))
        parts = self._walk(_parts_of(value, ours))
        self._enclosing.remove(id(value))
        return [name, parts]

    def _walk_array(self, array: Array) -> Any:
        if array.dtype.kind == "O":
            return [str(item) for item in array.flat]
        if array.dtype.kind != "f":
            return hashlib.sha256(array.tobytes()).hexdigest()
        tolerance = _DOUBLE_TOLERANCE if array.itemsize >= 8 else _SINGLE_TOLERANCE
        values = np.nan_to_num(array.astype(np.float64).ravel())  # JSON has no inf
        size = np.abs(values).max(initial=0)
        if len(values) <= _LISTED:
            slack = tolerance * (np.abs(values) + 1e-4 * size)
        else:
            rng = np.random.RandomState(0)  # unlike a Generator's, its stream never changes
            shares = values / len(values)
            slack = np.full(4, tolerance * np.abs(shares).sum() / len(values) ** 0.5 * 4)
            values = np.array([rng.uniform(-1, 1, len(shares)) @ shares for _ in slack])
        self.numbers += values.tolist()
        self._slack += slack.tolist()
        return array.shape


def _parts_of(value: Any, ours: bool) -> dict[str, Any]:
    """Our values' fields, or an estimator's parameters. Other state may be a cache or a counter."""
    if ours and dataclasses.is_dataclass(value):
        bearing = (field.name for field in dataclasses.fields(value) if field.compare)
        return {name: getattr(value, name) for name in bearing}
    parts = value.get_params(deep=False) if hasattr(value, "get_params") else {}
    return {name: part for name, part in parts.items() if name not in _RUN_SETTINGS}


def _names_these_parameters(description: str, owner: Any) -> bool:
    """Whether format 1's description, "Class({parameters})", fits a scikit-learn object.

    A parameter that was added since is not in the description, and is left to the probe.
    """
    if owner is None:
        return True
    for name, value in owner.get_params().items():
        shown = type(value).__name__ if callable(value) else value
        written = (f"{name!r}: {shown!r}{end}" in description for end in ",}")
        if f"{name!r}: " in description and not name.endswith(_RUN_SETTINGS) and not any(written):
            return False
    return description.startswith(f"{type(owner).__name__}(")


def _digest(*collections: Sequences | None) -> str:
    digest = hashlib.sha256()
    for data in filter(None, collections):
        for part in (data.values.data, data.starts.data, repr(data.alphabet).encode()):
            digest.update(part)
    return digest.hexdigest()
