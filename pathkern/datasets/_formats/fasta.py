"""FASTA: a '>' line names each record, and the lines after it hold its symbols."""

import re

from pathkern._data.errors import Option, ParameterError
from pathkern.datasets._collection import Contents
from pathkern.datasets._files import Lines
from pathkern.datasets._labels import Texts, parse_labels, respell
from pathkern.datasets._options import Options, is_none

_STRAY = re.compile(r"[^A-Za-z*.\s-]")
# NCBI writes [organism=Mus musculus], and UniProt OS=Mus musculus OX=10090.
_PAIR = re.compile(
    r"\[([^\[\]=]+)=([^\]]*)\]|(?<![^\s|;])([^\s|;=\[]+)=(.*?)(?=\s+[^\s=]+=|\s*[|;\t]|$)"
)
_WORD = re.compile(r"\[([^\]]*)\]|(\S+)")


def read_fasta(lines: Lines, options: Options) -> Contents:
    lines = lines.without(re.compile(r"[;#]").match)
    starts = [i for i, text in enumerate(lines.texts) if text.startswith(">")]
    if not starts or starts[0] > 0:
        raise ValueError("a FASTA file must begin with a '>' line")
    titles = Lines([lines.texts[i][1:].strip() for i in starts], [lines.numbers[i] for i in starts])
    sequences = []
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        text = "".join(lines.texts[start + 1 : end])
        if stray := _STRAY.search(text):
            i = next(i for i in range(start + 1, end) if stray[0] in lines.texts[i])
            raise ValueError(f"{lines.place(i)}: {stray[0]!r} is not a FASTA symbol")
        if not text:
            raise ValueError(f"{lines.place(start)}: the record has no sequence")
        # Lower case marks masked regions, not other residues.
        sequences.append("".join(text.split()).upper())
    contents = Contents(sequences, ids=_ids(titles.texts, options), place=titles.place)
    labels = _column(titles.texts, options, "label")
    if labels and not _are_absent(labels, options):
        contents.y = parse_labels(labels, titles.place, options.regression)
    groups = _column(titles.texts, options, "group_column")
    if groups and not (options.like and "" in groups.distinct):
        contents.groups = parse_labels(groups, titles.place, what="group")
    return contents


def _ids(titles: list[str], options: Options) -> list[str] | None:
    """The first word of each title, or its part before a '|' if that tells the records apart."""
    if given := _column(titles, options, "id_column"):
        return given.tolist()
    words = [(title.split() or [""])[0] for title in titles]
    has_fields = not any(re.match(r"(sp|tr|gi|ref|gb|emb|dbj|pdb|lcl)\|", word) for word in words)
    for ids in ([word.partition("|")[0] for word in words] if has_fields else words, words):
        if len(set(ids) - {""}) == len(ids):
            return ids
    return None


def _are_absent(labels: Texts, options: Options) -> bool:
    """In a new file, the field that held the training labels may hold nothing, or an id."""
    like = options.like
    if like is None or options.labelled is not None:
        return options.labelled is False
    if like.regression:
        return not any(re.fullmatch(r"[-+.\deE]+", label) for label in labels.distinct)
    return set(respell(labels.distinct, like.classes)).isdisjoint(like.classes)


def _column(titles: list[str], options: Options, option: str) -> Texts | None:
    """A field of each title, by its number or its key; empty where there is none."""
    if (given := getattr(options, option)) is None or is_none(given):
        return None
    key = str(given).lower()
    descriptions = ["".join(title.split(None, 1)[1:]) for title in titles]
    if not re.fullmatch(r"-?\d+", key):
        values = [_values(title).get(key, "") for title in titles]
        return Texts.of(descriptions if key == "description" and not any(values) else values)
    fields, at = [_fields(title) for title in titles], int(key)
    cells = Texts.of(row[at] if -len(row) <= at < len(row) else "" for row in fields)
    # ">p1 very active" and ">p2 active" have the same last word, but not the same class.
    whole, is_uneven = Texts.of(descriptions), len(set(map(len, fields))) > 1
    is_by_word = not any(re.search(r"[|\t]", title) for title in titles)
    are_classes = whole.repeats() and "" not in whole.distinct
    if (
        at
        and is_by_word
        and is_uneven
        and are_classes
        and len(cells.distinct) < len(whole.distinct)
    ):
        raise ParameterError(
            f"field {at} is one word of descriptions such as "
            f"{max(whole.distinct, key=len)[:40]!r}; for the whole of each, pass ",
            (Option(option, "description"), ", or else put '|' between the fields"),
        )
    return cells


def _fields(title: str) -> list[str]:
    """The parts between '|' or tabs; without those, the words and the phrases in brackets."""
    if re.match(r"(sp|tr)\|", title):  # UniProt follows its three fields with a description
        title = title.replace(" ", "|", 1)
    if re.search(r"[|\t]", title):
        return [field.strip() for field in re.split(r"[|\t]", title) if field.strip()]
    return [phrase or word for phrase, word in _WORD.findall(title)]


def _values(title: str) -> dict[str, str]:
    pairs = (match[:2] if match[0] else match[2:] for match in _PAIR.findall(title))
    return {key.strip().lower(): re.sub(r"\s\[.*", "", value).strip(' "') for key, value in pairs}
