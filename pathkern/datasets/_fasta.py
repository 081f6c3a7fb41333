"""FASTA: a '>' line names each record, and the lines after it hold its symbols."""

import re

from pathkern.datasets._labels import parse_labels
from pathkern.datasets._lines import Lines
from pathkern.datasets._options import Options, is_none
from pathkern.datasets._sequences import Dataset


def read_fasta(lines: Lines, options: Options) -> Dataset:
    lines = lines.without(re.compile(r"\s*[;#]").match)
    starts = [i for i, text in enumerate(lines.texts) if text.lstrip().startswith(">")]
    if not starts or starts[0] > 0:
        raise ValueError("a FASTA file must begin with a '>' line")
    titles = Lines([lines.texts[i].strip()[1:] for i in starts], [lines.numbers[i] for i in starts])
    sequences = []
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        for i in range(start + 1, end):
            if stray := re.search(r"[^A-Za-z*.\s-]", lines.texts[i]):
                raise ValueError(f"{lines.place(i)}: {stray[0]!r} is not a FASTA symbol")
        # Lower case marks masked regions, not other residues.
        sequences.append("".join("".join(lines.texts[start + 1 : end]).split()).upper())
        if not sequences[-1]:
            raise ValueError(f"{lines.place(start)}: the record has no sequence")
    if options.label is None or is_none(options.label):
        return Dataset(sequences, None)
    labels = [_field(title, str(options.label)) for title in titles.texts]
    return Dataset(sequences, parse_labels(labels, titles.place, options.regression))


def _field(title: str, which: str) -> str:
    """A field by its number, or the value of a key=value field; empty if there is none."""
    fields = re.findall(r"[^\s|]+", title)
    if re.fullmatch(r"-?\d+", which):
        return fields[int(which)] if -len(fields) <= int(which) < len(fields) else ""
    pairs = (field.strip("[]").partition("=") for field in fields)
    return next((value for key, _, value in pairs if key.lower() == which.lower()), "")
