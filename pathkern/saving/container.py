"""A model file: a header line, a JSON document, and the bytes of its arrays.

The header gives the format, both sizes and a checksum. So a file that is newer, cut or too long is
refused from its first line, and nothing is decoded until the checksum is right. Nothing is
compressed, so nothing can expand. docs/saving.md describes the format.
"""

import hashlib
import json
import math
import os
import stat
from collections.abc import Iterator
from io import BufferedReader
from typing import Any, BinaryIO

import numpy as np

from pathkern._data.state import FORMAT, require_known_format
from pathkern._data.types import Array
from pathkern._schedule.memory import require_memory

_START = b'{"pathkern_model": '
_LONGEST_HEADER = 4096
LONGEST_DOCUMENT = 1 << 28  # room for millions of distinct tokens; numbers are not in it
_PARSED_BYTES = 32  # the most memory that Python's objects take for each byte of JSON
_ALIGNMENT = 64  # of each array, so that all can be views of one buffer


def write(file: BinaryIO, document: dict[str, Any], arrays: list[Array]) -> None:
    """`arrays` must be contiguous, in either order."""
    table = [
        {"dtype": array.dtype.str, "shape": array.shape, "fortran": not array.flags.c_contiguous}
        for array in arrays
    ]
    text = json.dumps({**document, "arrays": table}, allow_nan=False, separators=",:")  # type: ignore[arg-type]
    if len(text) > LONGEST_DOCUMENT:
        raise ValueError(
            f"Apart from its arrays, the model takes {len(text):,} bytes, and a file may hold "
            f"{LONGEST_DOCUMENT:,}. Fit it on fewer distinct symbols, or pickle it"
        )
    pieces = [text.encode(), *_padded(arrays)]
    checksum = hashlib.sha256()
    for piece in pieces:
        checksum.update(piece)
    file.write(_header(len(text), sum(map(len, pieces[1:])), checksum.hexdigest()))
    file.writelines(pieces)


def begins(file: BufferedReader) -> bool:
    """Whether it starts as a model file does. Nothing is consumed."""
    start = file.peek(len(_START))[: len(_START)]
    return _START.startswith(start)


def read(file: BufferedReader) -> tuple[dict[str, Any], list[Array]]:
    line = file.readline(_LONGEST_HEADER)
    text_size, arrays_size, checksum = _parsed_header(line)
    status, size = os.fstat(file.fileno()), len(line) + text_size + arrays_size
    if stat.S_ISREG(status.st_mode) and status.st_size != size:
        fault = "is cut short" if status.st_size < size else "is too long"
        raise ValueError(f"It {fault}: it has {status.st_size:,} bytes, and should have {size:,}")
    if text_size > LONGEST_DOCUMENT:
        raise ValueError(f"Its document is too long: the limit is {LONGEST_DOCUMENT:,} bytes")
    require_memory(
        _PARSED_BYTES * text_size + arrays_size, "Loading this model", "Load it with more memory"
    )
    text, buffer = file.read(text_size), np.empty(arrays_size, np.uint8)
    is_whole = file.readinto(buffer.data) == arrays_size and not file.read(1)
    found = hashlib.sha256(text)
    found.update(buffer.data)
    if not is_whole or found.hexdigest() != checksum:
        raise ValueError("It is damaged or has been altered: its checksum is wrong")
    try:
        document = json.loads(text)
        return document, list(_arrays_in(buffer, document["arrays"]))
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise ValueError(f"It is malformed: {error}") from None


def _header(text_size: int, arrays_size: int, checksum: str) -> bytes:
    header = {
        "pathkern_model": True,
        "format": FORMAT,
        "document_bytes": text_size,
        "array_bytes": arrays_size,
        "sha256": checksum,
    }
    return json.dumps(header).encode() + b"\n"


def _parsed_header(line: bytes) -> tuple[int, int, str]:
    try:
        header = dict(json.loads(line))
    except (ValueError, RecursionError):
        header = {}
    if isinstance(header.get("format"), int):
        require_known_format(header["format"])
    sizes = [header.get("document_bytes"), header.get("array_bytes")]
    if all(type(size) is int and size >= 0 for size in sizes):
        fields = header["document_bytes"], header["array_bytes"], header.get("sha256", "")
        if line == _header(*fields):  # the checksum does not cover the header; this does
            return fields
    raise ValueError("It is damaged or cut short, in its first line")


def _padded(arrays: list[Array]) -> Iterator[Any]:
    for array in arrays:
        yield array.ravel("K").view(np.uint8).data
        yield bytes(-array.nbytes % _ALIGNMENT)


def _arrays_in(buffer: Array, table: list[dict[str, Any]]) -> Iterator[Array]:
    start = 0
    for entry in table:
        dtype, shape = plain_dtype(entry["dtype"]), entry["shape"]
        if len(shape) > 32 or not all(type(n) is int and n >= 0 for n in shape):
            raise ValueError("an array has an impossible shape")
        size = math.prod(shape) * dtype.itemsize
        if start + size > len(buffer):
            raise ValueError("an array is larger than the file")
        flat = buffer[start : start + size].view(dtype).astype(dtype.newbyteorder("="), copy=False)
        yield flat.reshape(shape, order="F" if entry["fortran"] else "C")
        start += size + -size % _ALIGNMENT


def is_plain(dtype: np.dtype[Any]) -> bool:
    """Whether an array's bytes are all of it: numbers, times and strings, but no pointers."""
    return dtype.kind in "biufcmMSU" and dtype.itemsize > 0


def plain_dtype(name: str) -> np.dtype[Any]:
    dtype = np.dtype(name) if isinstance(name, str) else None
    if dtype is None or not is_plain(dtype):
        raise ValueError(f"an array has the type {name!r}")
    return dtype
