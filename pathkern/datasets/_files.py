"""Opening a file, which may be compressed, and decoding its text."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pathkern._data.errors import Message, Option, ParameterError

COMPRESSED: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# Enough characters to make the calls for each block cheap, and few enough to stay in the cache.
_BLOCK = 1 << 20
_SAVE_AS = "save it as CSV, Parquet or .npz"
# Only to word the error, once a file has turned out not to be text.
_SIGNATURES: dict[bytes, Message] = {
    b"\xff\xfe|\xfe\xff": (
        "UTF-16 text; save the file as UTF-8, or pass ",
        Option("encoding", "utf-16"),
    ),
    b"\x1f\x8b": "compressed with gzip; end its name in .gz",
    b"BZh\\d1AY": "compressed with bzip2; end its name in .bz2",
    b"\xfd7zXZ": "compressed with xz; end its name in .xz",
    b"\\(\xb5/\xfd": "compressed with Zstandard; unpack it first",
    b"PK\x03\x04": "a ZIP archive or a workbook; unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel 97 workbook; save the sheet as CSV",
    b"PAR1": "a Parquet file; end its name in .parquet",
    b"\x93NUMPY": "a NumPy array; end its name in .npy",
    b"ARROW1": f"an Arrow or Feather file; {_SAVE_AS}",
    b"\x89HDF": f"an HDF5 file; {_SAVE_AS}",
    b"MATLAB": f"a MATLAB file; {_SAVE_AS}",
    b"SQLite format": f"an SQLite database; {_SAVE_AS}",
    b"\x80[\x02-\x05]": f"a pickle, which is unsafe to load; {_SAVE_AS}",
    b"%PDF": "a PDF document",
    b"\x89PNG|\xff\xd8\xff|GIF8": "a picture",
    b"RIFF": f"a sound or video file; {_SAVE_AS}",
    b"(?s).{257}ustar": "a tar archive; unpack it first",
}


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """The bytes of a file, unpacked if its name says so."""
    with path.open("rb") as file:
        if not (unpack := COMPRESSED.get(path.suffix.lower())):
            yield file
            return
        try:
            with unpack(file) as unpacked:
                yield unpacked
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise ValueError(f"this is not a whole {path.suffix} file ({error})") from None


def text_blocks(file: Any, encoding: str | None) -> Iterator[str]:
    """The text in blocks of whole lines, with every line end as a newline."""
    start = file.peek(512)[:512]
    with suppress(UnicodeError), io.TextIOWrapper(file, encoding=encoding or "utf-8") as text:
        block = (text.read(_BLOCK) + text.readline()).lstrip("\ufeff")
        while block and "\0" not in block:
            yield block
            block = text.read(_BLOCK) + text.readline()
        if not block:
            return
    for signature, what in _SIGNATURES.items():
        if re.match(signature, start):
            raise ParameterError("this is ", what)
    if b"\0" in start:
        raise ParameterError("this is binary data, or text that needs ", Option("encoding"))
    raise ParameterError(
        f"this is not {encoding or 'UTF-8'} text; save the file as UTF-8, or name its encoding, "
        "such as ",
        Option("encoding", "cp1252"),
        " for Excel in Western Europe and the Americas",
    )


@dataclass(frozen=True)
class Lines:
    """The lines that are not blank, with their numbers."""

    texts: list[str]
    numbers: Sequence[int]

    @classmethod
    def of(cls, blocks: Iterable[str]) -> "Lines":
        texts = [line.strip() for block in blocks for line in block.removesuffix("\n").split("\n")]
        return cls(texts, range(1, len(texts) + 1)).without(lambda line: not line)

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, part: slice) -> "Lines":
        return Lines(self.texts[part], self.numbers[part])

    def place(self, i: int) -> str:
        return f"line {self.numbers[i]}"

    def without(self, unwanted: Callable[[str], object]) -> "Lines":
        kept = [i for i, text in enumerate(self.texts) if not unwanted(text)]
        return Lines([self.texts[i] for i in kept], [self.numbers[i] for i in kept])


def split_at_data(lines: Lines) -> tuple[Lines, Lines]:
    """The declarations and the cases of a .ts or ARFF file, without lines of comment."""
    lines = lines.without(re.compile(r"[#%]").match)
    for i, text in enumerate(lines.texts):
        if re.fullmatch(r"@data\s*(%.*)?", text, re.IGNORECASE):
            if i + 1 == len(lines):
                raise ValueError(f"{lines.place(i)}: no sequences follow @data")
            return lines[:i], lines[i + 1 :]
    raise ValueError("there is no @data line to end the header")
