"""The public readers: choose a format, and name the file in every error."""

import re
from collections.abc import Iterator
from dataclasses import fields, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from pathkern._data.errors import Option, ParameterError
from pathkern._data.frames import is_frame
from pathkern._data.layout import Layout
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern.datasets._collection import Collection, Contents
from pathkern.datasets._files import COMPRESSED, Lines, opened, text_blocks
from pathkern.datasets._options import Options, Reading
from pathkern.datasets._symbols import case_of, in_case

_X: TypeAlias = Array | list[Array] | list[str]

_FORMATS = {
    ".ts": "ts",
    ".arff": "arff",
    **dict.fromkeys((".fasta", ".fa", ".fas", ".faa", ".fna", ".ffn", ".frn"), "fasta"),
    **dict.fromkeys((".npy", ".npz"), "numpy"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
}
_UCR_SUFFIXES = (".tsv", ".txt", "")
_REFUSALS = {
    ".tsf": ".tsf, a format for forecasting, is not supported; convert it to .ts or CSV",
    ".zip": "this is a ZIP archive; unpack it first",
    **dict.fromkeys((".fastq", ".fq"), "FASTQ is not supported; convert it to FASTA"),
    **dict.fromkeys((".json", ".jsonl"), "JSON is not supported; convert it to CSV or Parquet"),
    **dict.fromkeys(
        (".xlsx", ".xls", ".ods"), "workbooks are not supported; save the sheet as CSV"
    ),
}
# A table's columns are found again by name or position, and other formats' fields by these.
_FIELD_OPTIONS = ("label", "id_column", "group_column", "ignore")
_SPELLING_OPTIONS = ("separator", "decimal", "encoding", "step_order")


def read_collection(source: Any, **options: Any) -> Collection:
    """Read sequences, with their labels, ids, groups and channel names.

    Most sources need no options. An ambiguous one raises an error that gives the options to pass.
    A column is given by its name or by its number, from 0, with -1 the last. Several are given as a
    list, or as text with commas.

    Parameters
    ----------
    source : path, DataFrame or arrays
        A delimited, Parquet, .ts, ARFF, FASTA, .npy or .npz file, which may be compressed; a pandas
        or polars DataFrame; or arrays whose `layout` needs stating.
    label : column, optional
        The labels, or "none". For .npz, an array; for FASTA, a field of the '>' line.
    id_column : columns, optional
        What names each sequence, and in a long table tells the sequences apart.
    time_column : columns, optional
        What orders the steps of a long table.
    group_column : column, optional
        The subject or recording that each sequence belongs to.
    ignore, keep : columns, optional
        What to leave out; and what is values, though it looks like an id, a time or a property.
    layout : {"wide", "long", "recording", "channels_first", "channels_last"}, optional
        Whether a row is a sequence, a step of one of several, or a step of the only one; for
        arrays, whether they are (channels, length) or (length, channels).
    step_order : {"time", "file"}, optional
        Whether steps are sorted by their times, or stay in the order of their rows.
    header : bool, optional
        Whether the first row of a table, after any title, names the columns.
    separator : str, optional
        The character between cells, or "tab" or "space".
    decimal : {".", ","}, optional
    encoding : str, default "utf-8"
    regression : bool, default False
        Read the labels as numbers. Implied where a .ts or ARFF header declares targets.
    unsupervised : bool, default False
        No labels are needed, so without a header a first column of fractions is values.
    like : Collection, optional
        Training data. The source is read as that was, though it may lack the labels or have its
        columns in another order.
    labelled : bool, optional
        With `like`, whether the source has labels, where the cells leave that open.

    Raises
    ------
    ValueError
        If the source is malformed or ambiguous.
    OSError
        If it cannot be opened.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"id": list("aabb"), "day": [1, 2, 1, 2], "pulse": [61, 64, 80, 77]})
    >>> read_collection(frame)
    <Collection: 2 sequences of 2 steps; channels: pulse; ids: id; times: day; no labels>
    """
    known = [field.name for field in fields(Options)]
    for name in options.keys() - set(known):
        raise TypeError(f"{name!r} is not a reading option; they are {', '.join(known)}")
    like = options.pop("like", None)
    given = Options(**options, like=like.reading if isinstance(like, Collection) else like)
    if not isinstance(source, str | PathLike):
        return _collection(*_read_object(source, given), given)
    try:
        return _collection(*_read_file(Path(source), given), given)
    except ParameterError as error:
        raise ParameterError(f"{source}: ", *error.args) from None
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None


def read_dataset(path: Any, **options: Any) -> tuple[_X, Array | None]:
    """The `X` and `y` of `read_collection`, which takes the same sources and options."""
    collection = read_collection(path, **options)
    return collection.X, collection.y


def read_split(
    train_path: Any, test_path: Any, **options: Any
) -> tuple[_X, Array | None, _X, Array | None]:
    """Read a training and a test source, as X_train, y_train, X_test, y_test.

    The options of `read_collection` apply to both, but the test source may lack the labels and the
    columns that are left out. Its columns are matched to the training ones by name. A class that
    the two spell differently, such as "1" and "1.0", gets the spelling used in training.
    """
    labelled = options.pop("labelled", None)
    train = read_collection(train_path, **options)
    read_test = partial(read_collection, test_path, like=train, header=options.get("header"))
    try:
        test = read_test(labelled=labelled)
    except ParameterError as error:
        # Nothing marks targets out from values, but a test file is meant to have them.
        if not (train.reading.regression and Option("labelled", True) in error.args):
            raise
        test = read_test(labelled=True)
    return train.X, train.y, test.X, test.y


def _remembered(options: Options, form: str) -> Options:
    """With the options of the training source, where they mean the same for this one."""
    if (like := options.like) is None:
        return options
    names = list(_SPELLING_OPTIONS)
    if form in ("fasta", "numpy") and like.format == form:
        names += _FIELD_OPTIONS
    if str(like.options.get("layout")).startswith("channels") or like.format == form == "numpy":
        names.append("layout")
    left_open = [name for name in names if getattr(options, name) is None]
    changes: dict[str, Any] = {name: like.options.get(name) for name in left_open}
    return replace(options, **changes, regression=options.regression or like.regression)


def _read_object(source: Any, options: Options) -> tuple[Contents, str]:
    from pathkern.datasets._formats import arrays, frames
    from pathkern.datasets._layouts import read_table

    if is_frame(source) or hasattr(source, "column_names"):
        options = _remembered(options, "frame")
        return read_table(frames.FrameTable(source, options.decimal), options), "frame"
    if hasattr(source, "read") or not hasattr(source, "__iter__") or isinstance(source, dict):
        raise TypeError(
            f"source must be a path, a DataFrame or arrays, not {type(source).__name__}"
        )
    return arrays.read_arrays(source, _remembered(options, "arrays")), "arrays"


def _read_file(path: Path, options: Options) -> tuple[Contents, str]:
    # Arrow and pandas load only once there is something to read.
    from pathkern.datasets._formats import arff, arrays, delimited, fasta, ts
    from pathkern.datasets._layouts import read_table

    suffix = (path.with_suffix("") if path.suffix.lower() in COMPRESSED else path).suffix.lower()
    if suffix in _REFUSALS:
        raise ValueError(_REFUSALS[suffix])
    form = _FORMATS.get(suffix, "")
    with opened(path) as file:
        if form == "numpy":
            return arrays.read_numpy(file, _remembered(options, form)), form
        if form == "parquet":
            from pathkern.datasets._formats.frames import read_parquet

            return read_table(read_parquet(file), _remembered(options, form)), form
        blocks: Iterator[str] = text_blocks(file, _remembered(options, form).encoding)
        if not (first := next(blocks, "")).strip():
            raise ValueError("the file is empty")
        form = form or _format_by_content(first)
        options = _remembered(options, form)
        if form == "delimited":
            table = delimited.read_delimited(first, blocks, options)
            return read_table(table, options, label_first=suffix in _UCR_SUFFIXES), form
        reader = {"ts": ts.read_ts, "arff": arff.read_arff, "fasta": fasta.read_fasta}[form]
        return reader(Lines.of([first, *blocks]), options), form


def _format_by_content(text: str) -> str:
    """Browsers and editors save any text as .txt, so the opening lines have a say."""
    opening = re.match(r"(?:\s*+[#%].*+)*+\s*+(.*)\s*+(.*)", text)
    first, second = opening.groups() if opening else ("", "")
    is_record = not re.search(r"[,;\t]", first) or re.fullmatch(r"[A-Za-z*.-]+\s*", second)
    if first.startswith(">") and is_record:
        return "fasta"
    keyword = "".join(first.lower().split()[:1])
    return {"@relation": "arff", "@problemname": "ts"}.get(keyword, "delimited")


def _collection(contents: Contents, form: str, options: Options) -> Collection:
    """Remove padding, conform to any training data, and note how the source was read."""
    from pathkern.datasets._labels import respell

    data, y, like, reading = contents.sequences, contents.y, options.like, contents.reading
    if like and y is not None and (like.classes or like.regression):
        if like.classes and y.dtype.kind == "f":
            raise ParameterError(
                "it has regression targets, but the training data has class labels; pass ",
                (Option("regression", True), " to read both as targets"),
            )
        y = y if like.regression else np.array(respell(y.tolist(), like.classes))
    X: _X
    if isinstance(data, Sequences):
        data = _conformed(data, like) if like else data
        data = data.without_padding()
        for i in np.flatnonzero(data.lengths == 0)[:1]:
            raise ValueError(f"{contents.place(i)}: the sequence has no values")
        layout, X = Layout.of(data), data.unpacked()
        reading.step_names, reading.channel_names = (
            list(data.names.steps),
            list(data.names.channels),
        )
        reading.channels, reading.open_ended = layout.channels, layout.open_ended
        if not reading.layout and not data.ragged:
            reading.width = data.longest
    else:
        X = in_case(data, like.letter_case, "fasta" in (form, like.format)) if like else data
        reading.letter_case = case_of(X)
    reading.format = form
    reading.options = {
        name: _plain(value)
        for name, value in vars(options).items()
        if value is not None and name != "like"
    }
    reading.regression = y is not None and y.dtype.kind == "f"
    reading.classes = [] if y is None or reading.regression else sorted(set(y.tolist()))
    ids = None if contents.ids is None else np.array(contents.ids, dtype=object)
    names = reading.channel_names or None
    return Collection(X, y, ids, contents.groups, names, contents.roles, reading)


def _plain(value: Any) -> Any:
    """An option in Python's own types."""
    if isinstance(value, str | bool):
        return value
    return [_plain(item) for item in value] if hasattr(value, "__iter__") else int(value)


def _conformed(data: Sequences, like: Reading) -> Sequences:
    """With its named columns in the order of training. Whether the rest fits, a model will say."""
    steps, channels = tuple(like.step_names), tuple(like.channel_names)
    layout = Layout(data.channels, False, channels, steps, like.open_ended)
    try:
        return layout.conformed(data, "it", "the training data")
    except ParameterError as error:
        raise ValueError(str(error)) from None
