"""NumPy's .npy and .npz files. Nothing is ever unpickled."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathkern.datasets._labels import parse_labels
from pathkern.datasets._options import Options, is_none
from pathkern.datasets._sequences import Dataset, Sequences, collect

_LABEL_NAMES = ("y", "label", "labels", "target", "targets")


def read_numpy(path: Path, options: Options) -> Dataset:
    arrays = _load(path)
    for name in str(options.ignore or "").split(","):
        arrays.pop(name.strip(), None)
    label = options.label
    if label is None:
        label = next((name for name in arrays if name.lower() in _LABEL_NAMES), "none")
    if not is_none(label) and label not in arrays:
        raise ValueError(f"label={label!r} is not among the arrays {list(arrays)}")
    names = [name for name in arrays if name != label and name.lower() not in _LABEL_NAMES]
    if len(names) != 1:
        raise ValueError(
            f"expected one array of sequences among {list(arrays)}; name the labels with label= "
            "and leave other arrays out with ignore="
        )
    X = _to_sequences(arrays[names[0]])
    if is_none(label):
        return Dataset(X, None)
    y = arrays[str(label)]
    if y.shape not in ((len(X),), (len(X), 1)) or y.dtype.kind not in "biufSU":
        raise ValueError(f"{label!r} must hold {len(X)} labels, but is {y.dtype} of {y.shape}")
    if y.dtype.kind == "f":
        y = y.astype(np.float64)
        if not (options.regression or ((np.abs(y) < 2**53).all() and (y == y.round()).all())):
            raise ValueError(f"{label!r} is not whole numbers; for targets, pass regression=True")
        y = y if options.regression else y.astype(np.int64)
    cells = y.ravel().astype(str).tolist()
    return Dataset(X, parse_labels(cells, lambda i: f"{label}[{i}]", options.regression))


def _load(path: Path) -> dict[str, NDArray[Any]]:
    with path.open("rb") as file:
        if not file.read(6).startswith((b"\x93NUMPY", b"PK\x03\x04")):
            raise ValueError("this is not a NumPy file")
        file.seek(0)
        try:
            loaded = np.load(file, allow_pickle=False)
            arrays = {"X": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
        except Exception as error:  # zipfile, zlib and the header's parser each have their own
            if "allow_pickle" in str(error):
                raise ValueError(
                    "it holds Python objects, which are unsafe to load; "
                    "save sequences of unequal length as one array, padded with NaN"
                ) from None
            raise ValueError(f"the file is damaged: {error}") from None
    return {name: np.asarray(array) for name, array in arrays.items()}


def _to_sequences(array: NDArray[Any]) -> Sequences:
    if array.dtype.kind in "SU" and array.ndim == 1 and array.size:
        strings: list[str] = array.astype(str).tolist()
        if "" in strings:
            raise ValueError(f"sequence {strings.index('')} is empty")
        return strings
    if array.dtype.kind not in "biuf" or array.ndim not in (2, 3) or not array.size:
        raise ValueError(
            "expected real numbers of shape (n, length) or (n, length, channels), or n strings, "
            f"not {array.dtype} of shape {array.shape}"
        )
    values = array.astype(np.float64, copy=False)
    if np.isinf(values).any():
        sequence, step = np.argwhere(np.isinf(values))[0, :2]
        raise ValueError(f"sequence {sequence}, step {step}: the value is not finite")
    return collect(values, lambda i: f"sequence {i}")
