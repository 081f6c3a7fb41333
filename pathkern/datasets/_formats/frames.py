"""DataFrames of pandas, and through them those of polars, Arrow tables and Parquet files."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pathkern._data import frames
from pathkern._data.columns import role_of
from pathkern._data.inputs import as_sequences
from pathkern._data.named import Names
from pathkern._data.sequences import Sequences
from pathkern.datasets._numbers import holds_text, parse_numbers
from pathkern.datasets._table import Table


def read_parquet(file: Any) -> "FrameTable":
    try:
        return FrameTable(pd.read_parquet(file))
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"this is not a whole Parquet file ({error})") from None


class FrameTable(Table):
    """A frame's columns, followed by the levels of its index that have something to say."""

    def __init__(self, frame: Any, decimal: str | None = None) -> None:
        if not isinstance(frame, pd.DataFrame):
            frame = (frame.collect() if hasattr(frame, "collect") else frame).to_pandas()
        if 0 in frame.shape:
            raise ValueError(f"the table is empty: its shape is {frame.shape}")
        self._frame, index = frame, frame.index
        is_told = index.nlevels > 1 or index.name is not None or index.dtype.kind in "mM"
        # An index that was made from a column, which is still there, says nothing new.
        levels = [i for i in range(index.nlevels * is_told) if index.names[i] not in frame.columns]
        self._levels = [index.get_level_values(i) for i in levels]
        names = [_name(column) for column in frame.columns]
        if names == list(map(str, range(len(names)))) and not levels:
            names = []  # only numbered, as in a file without a header
        names += [_name(level.name) if level.name is not None else "" for level in self._levels]
        super().__init__(names, len(frame), frame.shape[1] + len(levels), decimal)
        self.last = frame.shape[1] - 1
        if not is_told and not index.equals(pd.RangeIndex(len(frame))):
            self.row_names = list(map(str, index))
        kinds = [dtype.kind for dtype in frame.dtypes]
        self._objects = [i for i, kind in enumerate(kinds) if kind not in "biufmM"]
        self.nested = [i for i in self._objects if frames.is_series(frame.iloc[0, i])]
        self.implied = {i: "time" for i, kind in enumerate(kinds) if kind in "mM"}
        for column, level in enumerate(self._levels, frame.shape[1]):
            is_inner = index.nlevels > 1 and level is self._levels[-1]
            is_time = level.dtype.kind in "mM" or (is_inner and not self.nested)
            self.implied[column] = role_of(self.names[column]) or ("time" if is_time else "id")
        self.index_columns = list(range(frame.shape[1], self.width))

    def place(self, row: int) -> str:
        return f"row {row}"

    def cells(self, column: int, rows: int | None = None) -> Any:
        beyond = column - self._frame.shape[1]
        series = self._frame.iloc[:rows, column] if beyond < 0 else self._levels[beyond][:rows]
        if series.dtype.kind == "c":
            raise ValueError(f"{self.describe(column)} holds complex numbers")
        if isinstance(series.dtype, pd.PeriodDtype):
            series = pd.PeriodIndex(series).to_timestamp()
        try:
            cells = pa.array(series, from_pandas=True)
        except (pa.ArrowException, TypeError, OverflowError):  # numbers mixed with text, say
            cells = pa.array(list(map(str, series)), mask=np.asarray(series.isna()))
        cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
        cells = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
        if pa.types.is_nested(cells.type):
            raise ValueError(f"{self.describe(column)} does not hold one value in each cell")
        is_text = pa.types.is_null(cells.type) or pa.types.is_binary(cells.type)
        cells = cells.cast(pa.string()) if is_text else cells
        return pc.utf8_trim_whitespace(cells) if holds_text(cells) else cells

    def samples(self) -> dict[int, list[str]]:
        rows = self._frame.iloc[:: max(1, self.height // 25)]
        columns = [column for column in self._objects if column not in self.nested]
        return {i: [str(cell).strip() for cell in rows.iloc[:, i].dropna()] for i in columns}

    def _parse(self, columns: list[int], decimal: str) -> Sequences:
        if set(columns) <= set(self.nested):
            cells = self._frame.iloc[:, columns].reset_index(drop=True)
            data = as_sequences(cells, "the table", allow_gaps=True)
            return data.with_names(
                Names(channels=tuple(map(self.name, columns) if self.names else ()))
            )
        are_plain = max(columns) <= self.last and not {*self._objects, *self.implied} & set(columns)
        if are_plain and "c" not in {dtype.kind for dtype in self._frame.dtypes}:
            values = self._frame.iloc[:, columns].to_numpy(np.float64, na_value=np.nan)
            if not np.isinf(values).any():
                return Sequences.from_array(np.array(values, order="C")[:, :, None])
        values = np.empty((self.height, len(columns)))
        for i, column in enumerate(columns):
            if pa.types.is_temporal((cells := self.cells(column)).type):
                raise ValueError(f"{self.describe(column)} holds times, which cannot be values")
            values[:, i] = parse_numbers(cells, self.place_in(column), decimal)
        return Sequences.from_array(values[:, :, None])


def _name(label: object) -> str:
    parts = label if isinstance(label, tuple) else (label,)
    return "_".join(filter(None, (str(part).strip() for part in parts)))
