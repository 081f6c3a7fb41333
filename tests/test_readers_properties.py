"""Seeded random files: a sound one reads back exactly, and a damaged one never crashes."""

import dis
import io
import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pathkern.datasets import read_collection, read_dataset

SOUND = {
    "a.tsv": "1\t0.5\t2\tNaN\n2\t-1e3\t4\t5\n1\t7\t8\t9.5\n2\t1\t5\t3\n",
    "wide.csv": 'Title\n,label,t0,t1\n0,"a b",0.5,2\n1,c,3,4\n2,c,1,\n3,c,2,2\n',
    "semicolons.csv": "0,5;2;a\n1;3,5;b\n4;5;6;a\n",
    "long.csv": "id,time,x,z,label\na,2024-01-01,1,2,u\na,2024-01-02,3,4,u\nb,2024-01-01,5,6,v\n",
    "unlabelled.csv": "id,t,x\n1,0,0.5\n1,1,0.7\n2,0,0.1\n2,1,0.3\n",
    "symbols.csv": "ID,sequence,class\n1,ACGT,on\n2,GGA,off\n3,TT,on\n",
    "a.ts": "@dimensions 2\n@equalLength true\n@classLabel true 1 2\n@data\n1,2:3,?:1\n5,6:7,8:2\n",
    "stamps.ts": "@timeStamps true\n@targetLabel true\n@data\n(0,1),(1,2):(1,3):0.5\n",
    "a.arff": "@relation r\n@attribute a real\n@attribute 'c d' {u,v}\n@data\n1,u\n2,'v'\n",
    "bags.arff": "@attribute b relational\n@end b\n@attribute c {u}\n@data\n'1,2\\n3,4',u\n",
    "a.fasta": ">a u\nACGT\nAC\n>b v\nGG\n",
}
DEBRIS = [*"\n\t ,;:.\"'?#%@(){>-e019a\0é\ufeff\x0c²", "nan", "inf", "1e999", "\\n", "9" * 30, ""]
OPTIONS = [
    *[{}] * 8,
    *({"label": label} for label in (0, 1, -1, -2, "none")),
    {"header": True},
    {"header": False},
    {"ignore": "0,1"},
    {"id_column": 0},
    {"id_column": -1, "time_column": 1},
    {"regression": True},
    {"decimal": ","},
    {"separator": "space"},
    {"group_column": -1, "keep": 1},
    {"id_column": "0,1", "step_order": "time"},
    *({"layout": layout} for layout in ("wide", "long", "recording", "channels_last")),
]


def damage(text, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(text) + 1)
        text = text[:start] + rng.choice(DEBRIS) + text[start + rng.choice([0, 0, 1, 3, 20]) :]
    return text


def assert_sound_or_refused(path, options):
    try:
        X, y = read_dataset(path, **options)
    except ValueError as error:
        assert str(error).startswith(f"{path}: ")
        # The message must be ours, not one that slipped out of a library.
        origin = error.__context__.__traceback__
        while origin.tb_next:
            origin = origin.tb_next
        code = origin.tb_frame.f_code
        assert "datasets" in code.co_filename, path.read_bytes()
        assert dis.opname[code.co_code[origin.tb_lasti]] in ("RAISE_VARARGS", "RERAISE"), (
            path.read_bytes()
        )
        return
    assert len(X) > 0
    assert y is None or y.shape == (len(X),)
    for sequence in X:
        assert len(sequence) > 0
        if not isinstance(sequence, str):
            assert sequence.dtype == np.float64
            assert sequence.shape[1:] == X[0].shape[1:]
            assert not np.isinf(sequence).any()
            assert not np.isnan(sequence[-1]).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SOUND)
def test_damaged_text_is_read_or_clearly_refused(tmp_path, name):
    rng, path = random.Random(name), tmp_path / name
    path.write_text(SOUND[name])
    sound = read_collection(path)
    for _ in range(150):
        path.write_bytes(damage(SOUND[name], rng).encode())
        assert_sound_or_refused(path, rng.choice([*OPTIONS, *[{"like": sound}] * 6]))


@pytest.mark.parametrize("save", [np.save, np.savez, np.savez_compressed])
def test_damaged_arrays_are_read_or_clearly_refused(tmp_path, save):
    rng, path = random.Random(0), tmp_path / "a.npz"
    save(buffer := io.BytesIO(), np.arange(6.0).reshape(2, 3))
    for _ in range(100):
        data = bytearray(buffer.getvalue())
        data[rng.randrange(len(data))] = rng.randrange(256)
        path.write_bytes(data[: rng.choice([None, rng.randrange(len(data))])])
        assert_sound_or_refused(path, {})


@pytest.mark.parametrize("seed", range(150))
def test_any_mix_of_habits_reads_back_exactly(tmp_path, seed):
    rng = random.Random(seed)
    width, classes = rng.randint(4, 9), rng.choice([["1", "-1"], ["walk", "run"], ["01", "1"]])
    labels = classes * rng.randint(2, 20)
    lengths = [width] + [rng.choice([width, rng.randint(1, width)]) for _ in labels[1:]]
    sequences = [[rng.gauss(0, 10) for _ in range(length)] for length in lengths]
    separator, decimal = rng.choice([",.", "\t.", "\t,", ";,", ";.", "|."])
    padding = rng.choice([[], [""], ["NaN"]])
    rows = [
        [label, *(repr(v).replace(".", decimal) for v in values), *padding * (width - len(values))]
        for label, values in zip(labels, sequences, strict=True)
    ]
    if rng.random() < 0.5:
        stem = rng.choice(["", "t", "Step "])
        rows.insert(0, [rng.choice(["label", "CLASS"]), *(f"{stem}{i}" for i in range(width))])
        if rng.random() < 0.5:
            rows = [[str(i - 1) if i else "", *row] for i, row in enumerate(rows)]
    quote = rng.choice(["", '"'])
    lines = [separator.join(quote + cell + quote for cell in row) for row in rows]
    lines = rng.choice([[], ["My recordings"], ["# exported today", ""]]) + lines
    text = rng.choice(["", "\ufeff"]) + rng.choice(["\n", "\r\n", "\n\n"]).join(lines)
    (path := tmp_path / "a.csv").write_bytes(text.encode())

    X, y = read_dataset(path)
    assert y.tolist() == labels
    for actual, expected in zip(X, sequences, strict=True):
        assert_array_equal(actual, expected)
