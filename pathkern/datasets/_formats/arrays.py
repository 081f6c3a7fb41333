"""Arrays: NumPy's .npy and .npz files, and those in memory. Nothing is ever unpickled."""

from typing import Any

import numpy as np

from pathkern._data.errors import Option, ParameterError
from pathkern._data.inputs import may_be_transposed, pack
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern.datasets._collection import Contents
from pathkern.datasets._labels import Texts, parse_labels
from pathkern.datasets._options import Options, is_none, listed

_USUAL_NAMES = {
    "label": ("y", "label", "labels", "target", "targets"),
    "id_column": ("id", "ids"),
    "group_column": ("group", "groups"),
}


def read_numpy(file: Any, options: Options) -> Contents:
    arrays = _load(file)
    for name in listed(options.ignore):
        arrays.pop(str(name), None)
    chosen = {}
    for option, usual in _USUAL_NAMES.items():
        given = getattr(options, option)
        names = [name for name in arrays if name.lower() in usual]
        if given in arrays or (given is None and names):
            chosen[option] = names[0] if given is None else given
        elif not (given is None or is_none(given) or options.like):
            raise ParameterError(Option(option, given), f" is not among the arrays {list(arrays)}")
    usual_names = {name for usual in _USUAL_NAMES.values() for name in usual}
    names = [name for name in arrays if name not in chosen.values()]
    if len(names := [name for name in names if name.lower() not in usual_names]) != 1:
        raise ParameterError(
            f"expected one array of sequences among {list(arrays)}; name the labels with ",
            (Option("label"), " and leave other arrays out with ", Option("ignore")),
        )
    contents = Contents(_to_sequences(arrays[names[0]], options))
    for option, name in chosen.items():
        regression = option == "label" and options.regression
        cells = _to_labels(name, arrays[name], len(contents.sequences), regression)
        if option == "id_column":
            contents.ids = cells.tolist()
        else:
            setattr(contents, "y" if option == "label" else "groups", cells)
    return contents


def read_arrays(X: Any, options: Options) -> Contents:
    """A collection in memory, for the sake of stating its layout."""
    if options.layout == "channels_first":
        X = [np.transpose(sequence) for sequence in X]
    data, is_oriented = pack(X, "the collection")
    if data.alphabet is not None:
        raise ValueError("symbols need no reading: pass them to the estimator as they are")
    return Contents(_checked(data, options, is_oriented))


def _load(file: Any) -> dict[str, Array]:
    if not file.peek(6).startswith((b"\x93NUMPY", b"PK\x03\x04")):
        raise ValueError("this is not a NumPy file")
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


def _to_sequences(array: Array, options: Options) -> Sequences | list[str]:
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
    if array.ndim == 3 and options.layout == "channels_first":
        array = array.transpose(0, 2, 1)
    elif array.ndim == 2 and options.layout == "recording":
        array = array[None]
    return _checked(pack(array, "the array")[0], options, False)


def _checked(data: Sequences, options: Options, is_oriented: bool) -> Sequences:
    is_expected = options.like is not None and options.like.channels == data.channels
    if may_be_transposed(data) and not (is_oriented or is_expected or options.layout):
        raise ParameterError(
            f"the sequences have {data.channels} channels, but a length of only {data.longest}. "
            "If the layout is aeon's, (n, channels, length), pass ",
            Option("layout", "channels_first"),
            "; if there really are more channels than steps, pass ",
            Option("layout", "channels_last"),
        )
    for step in np.flatnonzero(np.isinf(data.values).any(axis=1))[:1]:
        raise ValueError("sequence {}, step {}: the value is not finite".format(*data.locate(step)))
    return data


def _to_labels(name: str, array: Array, count: int, regression: bool) -> Array:
    if array.shape not in ((count,), (count, 1)) or array.dtype.kind not in "biufSU":
        raise ValueError(
            f"{name!r} must hold {count} labels, but is {array.dtype} of {array.shape}"
        )
    if array.dtype.kind == "f":
        array = array.astype(np.float64)
        if not (regression or ((np.abs(array) < 2**53).all() and (array == array.round()).all())):
            raise ParameterError(
                f"{name!r} is not whole numbers; for targets, pass ", Option("regression", True)
            )
        array = array if regression else array.astype(np.int64)
    cells = Texts.of(array.ravel().astype(str).tolist())
    return parse_labels(cells, lambda i: f"{name}[{i}]", regression)
