"""The public readers: choose a format, and name the file in every error."""

import re
from os import PathLike
from pathlib import Path
from typing import Any

from pathkern.datasets._arff import read_arff
from pathkern.datasets._delimited import parse_table
from pathkern.datasets._fasta import read_fasta
from pathkern.datasets._labels import respell
from pathkern.datasets._layouts import read_table
from pathkern.datasets._lines import Lines, read_lines
from pathkern.datasets._numpy import read_numpy
from pathkern.datasets._options import Options
from pathkern.datasets._sequences import Dataset, Labels, Sequences
from pathkern.datasets._ts import read_ts

_TEXT_READERS = {".ts": read_ts, ".arff": read_arff} | dict.fromkeys(
    (".fasta", ".fa", ".fas", ".faa", ".fna"), read_fasta
)
_UCR_SUFFIXES = (".tsv", ".txt", "")
_REFUSALS = {
    ".tsf": ".tsf, a format for forecasting, is not supported; convert it to .ts or CSV",
    **dict.fromkeys(
        (".xlsx", ".xls", ".ods"), "workbooks are not supported; save the sheet as CSV"
    ),
    **dict.fromkeys((".gz", ".zip", ".bz2", ".xz"), "the file is compressed; unpack it first"),
    **dict.fromkeys(
        (".json", ".jsonl", ".mat", ".parquet", ".pkl", ".h5"),
        "this format is not supported; convert it to CSV, .ts or .npz",
    ),
}


def read_dataset(
    path: str | PathLike[str],
    *,
    label: str | int | None = None,
    ignore: str | int | None = None,
    id_column: str | int | None = None,
    time_column: str | int | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    regression: bool = False,
) -> tuple[Sequences, Labels]:
    """Read sequences and their labels from a UCR, CSV, .ts, ARFF, FASTA, .npy or .npz file.

    Most files need no options. An ambiguous one raises an error that names the option to pass.
    A column is given by its name or by its number, from 0, with -1 the last.

    Parameters
    ----------
    path : str or path
    label : str or int, optional
        The column of labels, or "none". For .npz, an array; for FASTA, a field of the '>' line.
    ignore : str or int, optional
        Columns to leave out, separated by commas, or "none" to keep one that looks like an index.
    id_column : str or int, optional
        For a table with one step a row, the column that tells the sequences apart.
    time_column : str or int, optional
        The column that orders such steps, or "none" for the order of the file.
    header : bool, optional
        Whether the first row of a table, after any title, names the columns.
    separator : str, optional
        The character between cells, or "tab" or "space".
    decimal : {".", ","}, optional
        The decimal mark.
    regression : bool, default False
        Read the labels as numbers. Implied where a .ts or ARFF header declares targets.

    Returns
    -------
    X : ndarray or list
        Floats of shape (n, length) or (n, length, channels); a list of arrays if the lengths
        differ; or a list of strings for symbols. Padding is removed, and gaps are NaN.
    y : ndarray or None
        Class labels as text, regression targets as floats, or None if the file has neither.

    Raises
    ------
    ValueError
        If the file is malformed or ambiguous.
    OSError
        If it cannot be opened.
    """
    options = Options(label, ignore, id_column, time_column, header, separator, decimal, regression)
    X, y, _ = _read(path, options)
    return X, y


def read_split(
    train_path: str | PathLike[str], test_path: str | PathLike[str], **options: Any
) -> tuple[Sequences, Labels, Sequences, Labels]:
    """Read a training and a test file, as X_train, y_train, X_test, y_test.

    The options of `read_dataset` apply to both. A class that the two files spell differently,
    such as "1" and "1.0", gets the spelling of the training file.
    """
    X_train, y_train, train_columns = _read(train_path, Options(**options))
    X_test, y_test, test_columns = _read(test_path, Options(**options))
    ours, theirs = ([name.lower() for name in names] for names in (train_columns, test_columns))
    if ours != theirs and sorted(ours) == sorted(theirs):
        raise ValueError(f"{test_path} has the columns of {train_path} in another order")
    if y_train is not None and y_test is not None:
        if y_train.dtype.kind != y_test.dtype.kind:
            raise ValueError(
                f"one of {train_path} and {test_path} has class labels and the other regression "
                "targets; pass regression=True to read both as targets"
            )
        if y_train.dtype.kind == "U":
            y_test = respell(y_test, like=y_train)
    return X_train, y_train, X_test, y_test


def _read(path: str | PathLike[str], options: Options) -> Dataset:
    try:
        return _read_by_format(Path(path), options)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _read_by_format(path: Path, options: Options) -> Dataset:
    suffix = path.suffix.lower()
    if suffix in _REFUSALS:
        raise ValueError(_REFUSALS[suffix])
    if suffix in (".npy", ".npz"):
        return read_numpy(path, options)
    lines = read_lines(path)
    if reader := _TEXT_READERS.get(suffix) or _TEXT_READERS.get(_suffix_by_content(lines)):
        return reader(lines, options)
    return read_table(parse_table(lines, options), options, label_first=suffix in _UCR_SUFFIXES)


def _suffix_by_content(lines: Lines) -> str:
    """Browsers and editors save any text as .txt, so the opening line has a say."""
    opening = next((text for text in lines.texts if text[0] not in "#%"), "").lower()
    if re.match(r">[^,;\t]*$", opening):
        return ".fasta"
    return {"@relation": ".arff", "@problemname": ".ts"}.get(opening.partition(" ")[0], "")
