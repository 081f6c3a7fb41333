"""Each format, as people save it."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pathkern.datasets import read_dataset, read_split

NAN = np.nan
VALUES = [
    [0.5, -1.25, 3.0, 0.75, 9.5],
    [2.5, 0.125, -4.0, 1.5, 0.25],
    [7.5, 8.25, 1e-05, 2.0, 6.5],
    [-0.5, 6.0, 2.75, 3.5, 1.0],
]
LABELS = ["1", "2", "2", "1"]
ROWS = [",".join([label, *map(str, row)]) for label, row in zip(LABELS, VALUES, strict=True)]
BARE = "\n".join(ROWS) + "\n"
HEADED = "label,t0,t1,t2,t3,t4\n" + BARE
LABEL_LAST = "".join(f"{row[2:]},{row[0]}\n" for row in ROWS)
INDEXED = "".join(f"{i},{row}\n" for i, row in enumerate(ROWS))
TS = "@problemName Toy\n@classLabel true 1 2\n@data\n"
ARFF = "@relation toy\n@attribute a numeric\n@attribute b numeric\n"
RELATIONAL = "@relation toy\n@attribute bag relational\n@attribute a real\n@end bag\n"
LONG = "id,time,x,y,label\nb,10,3,4,up\na,1,5,6,down\nb,9,1,2,up\n"


def each_line(pattern, text):
    return "".join(pattern.format(line) + "\n" for line in text.splitlines())


@pytest.fixture
def save(tmp_path):
    def save(name, text):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return save


def assert_dataset(found, sequences, labels):
    X, y = found
    is_array = not isinstance(sequences[0], str) and len({len(s) for s in sequences}) == 1
    assert isinstance(X, np.ndarray if is_array else list)
    for actual, expected in zip(X, sequences, strict=True):
        expected = expected if isinstance(expected, str) else np.array(expected, float)
        assert_array_equal(actual, expected, strict=True)
    assert (y if y is None else y.tolist()) == labels


SAME_TABLE = {
    "bare.csv": BARE,
    "ucr.tsv": BARE.replace(",", "\t"),
    "ucr.txt": "".join(
        "".join(f"{float(cell):16.7e}" for cell in row.split(",")) + "\n" for row in ROWS
    ),
    "no_suffix": BARE,
    "header.csv": HEADED,
    "CAPITALS.CSV": HEADED.upper(),
    "windows.csv": "\ufeff" + HEADED.replace("\n", "\r\n"),
    "old_mac.csv": HEADED.replace("\n", "\r"),
    "blank_lines.csv": "\n" + HEADED.replace("\n", "\n\n,,,,,\n"),
    "semicolons.csv": HEADED.replace(",", ";").replace(".", ","),
    "semicolons_and_points.csv": HEADED.replace(",", ";"),
    "decimal_commas.tsv": BARE.replace(",", "\t").replace(".", ","),
    "decimal_commas.txt": BARE.replace(",", " ").replace(".", ","),
    "quoted_commas.csv": each_line('"{}"', HEADED.replace(",", '"|"').replace(".", ",")).replace(
        "|", ","
    ),
    "pipes.csv": HEADED.replace(",", "|"),
    "padded.csv": HEADED.replace(",", " , "),
    "margins.csv": each_line(",{},,", HEADED),
    "title.csv": "Gestures, March\nRate,100\n\n" + HEADED,
    "title_with_margin.csv": "Gestures,,,,,\n" + BARE,
    "title.txt": "Session 12\n" + BARE.replace(",", " "),
    "comments.csv": "# one, two, three, four, five, six\n" + HEADED + "# the end\n",
    "savetxt.csv": "# made today\n# " + HEADED,
    "label_last.csv": "a,b,c,d,e,Class\n" + LABEL_LAST,
    "numbered_steps.csv": "label,0,1,2,3,4\n" + BARE,
    "numbered_columns.csv": "0,1,2,3,4,5\n" + BARE,
    "pandas_index.csv": ",label,t0,t1,t2,t3,t4\n" + INDEXED,
    "r_row_names.csv": "label,t0,t1,t2,t3,t4\n" + INDEXED,
    "ids.csv": "ID,label,t0,t1,t2,t3,t4\n" + INDEXED,
    "flat.ts": "# note\n" + TS.upper() + "".join(f"{row[2:]}:{row[0]}\r\n" for row in ROWS),
    "ts.txt": TS + "".join(f"{row[2:]}:{row[0]}\n" for row in ROWS),
    "flat.arff": ARFF
    + each_line("@ATTRIBUTE 'step {}' REAL", "c\nd\ne")
    + "@attribute kind {1,2}\n% note\n@DATA\n"
    + LABEL_LAST,
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_every_way_to_save_a_table_gives_the_same_result(save, name):
    assert_dataset(read_dataset(save(name, SAME_TABLE[name])), VALUES, LABELS)


@pytest.mark.parametrize(
    ("text", "cause", "options", "labels"),
    [
        (INDEXED, "counts the rows.*label=", {"ignore": 0}, LABELS),
        (INDEXED, "ignore=", {"ignore": "0", "label": "1"}, LABELS),
        (LABEL_LAST, "fractions.*label=", {"label": -1}, LABELS),
        ("\n".join(row[2:] for row in ROWS), "label='none'", {"label": "none"}, None),
        ("kind,t0,t1,t2,t3,t4\n" + BARE, "'kind'.*label=", {"label": "Kind"}, LABELS),
        (
            "398,400,402,404,406,408\n" + BARE,
            "line 1.*header=",
            {"header": True, "label": 0},
            LABELS,
        ),
        (
            "class,target,a,b,c,d,e\n" + INDEXED,
            "both",
            {"label": "target", "ignore": "class"},
            LABELS,
        ),
        (
            "note," + HEADED[:21] + each_line("ok,{}", BARE),
            "line 2.*ignore=",
            {"ignore": "note"},
            LABELS,
        ),
        (
            "subject," + HEADED[:21] + each_line("s1,{}", BARE),
            "id_column=",
            {"ignore": "subject"},
            LABELS,
        ),
        (BARE.replace(",", "~"), None, {"separator": "~"}, LABELS),
    ],
)
def test_an_ambiguous_table_names_the_option_that_settles_it(save, text, cause, options, labels):
    path = save("data.csv", text)
    with pytest.raises(ValueError, match=cause):
        read_dataset(path)
    assert_dataset(read_dataset(path, **options), VALUES, labels)


@pytest.mark.parametrize(
    ("name", "text", "options", "sequences", "labels"),
    [
        ("padding.tsv", "1\t5\tNaN\t7\n2\t4\tNaN\tNaN\n", {}, [[5, NAN, 7], [4]], ["1", "2"]),
        ("gaps.csv", "a,5,,7\nb,NA,?,2\n", {}, [[5, NAN, 7], [NAN, NAN, 2]], ["a", "b"]),
        ("ragged.csv", "a,5\nb,4,9,2,8\nc,1,7\n", {}, [[5], [4, 9, 2, 8], [1, 7]], list("abc")),
        ("ragged_last.csv", "5,a\n4,9,2,b\n", {}, [[5], [4, 9, 2]], ["a", "b"]),
        (
            "texts.csv",
            "01,5,2\nNA,6,1\n1,7,3\n1,8,3\n",
            {"label": 0},
            [[5, 2], [6, 1], [7, 3], [8, 3]],
            ["01", "NA", "1", "1"],
        ),
        (
            "spaces.csv",
            'a b,5\n"a\xa0b",6\n"c, d",7\n',
            {"label": 0},
            [[5], [6], [7]],
            ["a b", "a b", "c, d"],
        ),
        ("no_labels.csv", "t0,t1\n0.5,2\n1.5,3\n", {}, [[0.5, 2], [1.5, 3]], None),
        ("targets.csv", "a;target\n1,5;0,25\n2;3\n", {"regression": True}, [[1.5], [2]], [0.25, 3]),
        ("thousands.tsv", "a\t1,234\nb\t5\n", {"decimal": ","}, [[1.234], [5]], ["a", "b"]),
        ("long.csv", LONG, {}, [[[1, 2], [3, 4]], [[5, 6]]], ["up", "down"]),
        ("long.csv", LONG, {"time_column": "none"}, [[[3, 4], [1, 2]], [[5, 6]]], ["up", "down"]),
        ("dates.csv", "id,date,y\n7,2024-02-01,0.5\n7,2024-01-31,2\n", {}, [[2, 0.5]], None),
        ("clock.csv", "id,time,v\n7,10:00:00,1\n7,09:30:00,2\n", {}, [[2, 1]], None),
        ("nanoseconds.csv", f"id,t,v\n7,{2**60 + 1},1\n7,{2**60},2\n", {}, [[2, 1]], None),
        (
            "own_names.csv",
            "who,when,v\np,2,5\np,1,6\n",
            {"id_column": "who", "time_column": 1},
            [[6, 5]],
            None,
        ),
        ("symbols.csv", "ID,sequence,class\n1,AK,on\n2,NA,off\n", {}, ["AK", "NA"], ["on", "off"]),
        (
            "symbols.data",
            "+,S1,\t\tacgtac\n+,S2,\tggatca\n-,S3,\tacgtta\n-,S4,\tcat\n",
            {},
            ["acgtac", "ggatca", "acgtta", "cat"],
            list("++--"),
        ),
        ("symbols_first.csv", "ACGT,1\nGGA,0\n", {}, ["ACGT", "GGA"], ["1", "0"]),
        ("symbols_only.txt", "ACGT\nGGA\n", {}, ["ACGT", "GGA"], None),
        ("channels.ts", TS + "1,?:3,4:1\n5:6:2\n", {}, [[[1, 3], [NAN, 4]], [[5, 6]]], ["1", "2"]),
        ("targets.ts", "@targetLabel true\n@data\n1,2:0.5\n", {}, [[1, 2]], [0.5]),
        ("no_labels.ts", "@classLabel false\n@data\n1,2:3,4\n", {}, [[[1, 3], [2, 4]]], None),
        (
            "stamps.ts",
            "@timeStamps true\n"
            + TS
            + "(2020-01-01 00:01:00,2),(2020-01-01 00:00:00,1):(2020-01-01 00:01:00,5):1\n",
            {},
            [[[1, NAN], [2, 5]]],
            ["1"],
        ),
        (
            "bags.arff",
            RELATIONAL + "@attribute c {u,v}\n@data\n'1,2\\n3,?',u\n\"5,?\\n6,?\",v\n",
            {},
            [[[1, 3], [2, NAN]], [[5, 6]]],
            ["u", "v"],
        ),
        (
            "quotes.arff",
            ARFF + "@attribute c {'it\\'s, é'}\n@data\n1,2,'it\\'s, é'\n",
            {},
            [[1, 2]],
            ["it's, é"],
        ),
        ("targets.arff", ARFF + "@attribute target numeric\n@data\n1,2,0.5\n", {}, [[1, 2]], [0.5]),
        ("unknown.arff", ARFF + "@attribute c {u,v}\n@data\n1,2,?\n", {}, [[1, 2]], None),
        ("a.fasta", ">a|up\nAC\ngt\n\n>b|down\nGG\n", {}, ["ACGT", "GG"], None),
        ("a.fa", ">a|up\nAC\n>b down\nGG\n", {"label": -1}, ["AC", "GG"], ["up", "down"]),
        ("fasta.txt", ">a [kind=up] x\nAC\n", {"label": "kind"}, ["AC"], ["up"]),
    ],
)
def test_layouts(save, name, text, options, sequences, labels):
    assert_dataset(read_dataset(save(name, text), **options), sequences, labels)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", " \n", "empty"),
        ("a.csv", "label,a,b\n", "no data"),
        ("a.csv", HEADED.encode("utf-16"), "save the file as UTF-8"),
        ("a.csv", HEADED.replace("8.25", "8.2x"), r"line 4, column 2 \('t1'\): '8.2x'"),
        ("a.csv", BARE.replace("-1.25", "oops"), "line 1, column 2: 'oops'"),
        ("a.csv", BARE.replace("8.25", "1e999"), "line 3, column 2.*finite"),
        ("a.csv", BARE.replace("8.25", "8_25"), "line 3, column 2"),
        ("a.csv", HEADED.replace("8.25", "8,25"), "line 4: 7 cells"),
        ("a.csv", HEADED.replace("8.25", '"8.25'), "line 4: a quoted cell"),
        ("a.csv", HEADED + ",1,2,3,4,5\n", "line 6.*label is missing"),
        ("a.csv", HEADED + "2,,,,,\n", "line 6: the sequence has no values"),
        ("a.csv", HEADED + "Total,1,2,3,4,5\n", "line 6.*summary row"),
        ("a.csv", "Rate,100\n" + each_line("c{}", BARE * 2), "line 1 may be a title"),
        ("a.csv", "a;1.234;0,5\nb;2;3\n", "line 1, column 1.*thousands"),
        ("a.csv", "8,5\n" + BARE * 2, "line 1 may be a title"),
        ("a.csv", each_line("{},0.5,a", "\n".join("804917352")), "ignore=0"),
        ("a.csv", "a;1.234;870\nb;2;3\n", "decimal='.'"),
        ("a.tsv", "a\t1,234\nb\t5\n", "line 1, column 1.*decimal=','"),
        ("a.csv", "0,5,1\n0,7,2\n0,3,1\n0,4,2\n", "column 2 looks as much like labels"),
        ("a.csv", "p,0,5\np,1,7\np,2,4\nq,0,3\nq,1,8\n", "column 1 counts up.*time_column="),
        ("a.csv", "peptide,effect\nAKK,on\nKAK,off\nAAK,on\n", "header=True"),
        ("a.csv", LONG + "b,9,7,7,up\n", "line 5.*already has this time on line 4"),
        ("a.csv", LONG + "b,11,7,7,down\n", "line 5.*changes from 'up' to 'down'"),
        ("a.csv", "id,t,v,k\n1,0,5,0\n1,1,6,0\n2,0,7,1\n2,1,5,1\n", "'k'.*constant"),
        ("a.csv", "id,date,v\n1,01/02/2024,5\n1,02/02/2024,6\n", "line 2.*year first"),
        ("a.ts", "@classLabel true 1\n1,2:1\n", "no @data"),
        ("a.ts", TS, "no sequences"),
        ("a.ts", "@data\n1,2:1\n", "@classLabel"),
        ("a.ts", TS + "1,2:1\n3,4\n", "line 5.*label"),
        ("a.ts", TS + "1,2:3\n", "line 4: @classLabel does not list '3'"),
        ("a.ts", TS + "1,2:3,x:1\n", "line 4, channel 1, step 1: 'x'"),
        ("a.ts", TS + "1,2:1\n1,2:3,4:2\n", "line 5: 2 channels"),
        ("a.ts", TS + "1,2:3:1\n", "line 4.*equally long"),
        ("a.ts", "@equalLength true\n" + TS + "1,2:1\n3:2\n", "line 6: 1 steps"),
        ("a.ts", "@univariate true\n" + TS + "1:2:1\n", "header declares 1"),
        ("a.ts", "@timeStamps true\n" + TS + "(0,1),(0,2):1\n", "two values at one time"),
        ("a.arff", ARFF + "@data\n1,2\n3\n", "line 6: 1 values for 2"),
        ("a.ts", "@timeStamps true\n" + TS + "(0,1)5:1\n", "line 5.*pairs"),
        ("a.arff", ARFF + "@data\n{0 1}\n", "sparse"),
        ("a.arff", ARFF + "@attribute c {u}\n@data\n1,2,u\n1,2,?\n", "line 7.*missing"),
        ("a.fasta", "ACGT\n", "must begin"),
        ("a.fasta", ">a\n>b\nAC\n", "line 1.*no sequence"),
        ("a.fasta", ">a\nAC1\n", "line 2: '1'"),
        ("a.tsf", "@data\n", "tsf.*not supported"),
        ("a.xlsx", "PK", "save the sheet as CSV"),
        ("a.npy", "1,2\n", "not a NumPy file"),
        ("a.npz", "PK\x03\x04 broken", "damaged"),
    ],
)
def test_errors_name_the_file_the_place_and_the_cause(save, name, text, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        read_dataset(save(name, text))


@pytest.mark.parametrize(
    "option",
    [{"label": "nope"}, {"ignore": 6}, {"header": "no"}, {"decimal": ";"}, {"separator": ""}],
)
def test_a_bad_option_is_named(save, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        read_dataset(save("a.csv", HEADED), **option)


def test_a_missing_file_is_an_os_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        read_dataset(tmp_path / "absent.tsv")


def test_numpy_files(tmp_path):
    np.save(path := tmp_path / "a.npy", [[[1], [2]], [[3], [NAN]]])
    assert_dataset(read_dataset(path), [[1, 2], [3]], None)
    np.savez(path := tmp_path / "a.npz", X=np.float32([[1, 2], [3, 4]]), y=[1.0, 2.0])
    assert_dataset(read_dataset(path), [[1, 2], [3, 4]], ["1", "2"])
    np.savez(path, dna=["AC", "G"], size=[0.5, 2], extra=[0])
    with pytest.raises(ValueError, match="ignore="):
        read_dataset(path)
    found = read_dataset(path, label="size", ignore="extra", regression=True)
    assert_dataset(found, ["AC", "G"], [0.5, 2.0])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": np.array([[1], [1, 2]], dtype=object)}, "Python objects"),
        ({"X": [[1j]]}, "complex"),
        ({"X": [1.0, 2.0]}, "shape"),
        ({"X": [[1, np.inf]]}, "sequence 0, step 1"),
        ({"X": [[1]], "y": [1, 2]}, "must hold 1 labels"),
        ({"X": [[1]], "y": [0.5]}, "regression=True"),
    ],
)
def test_unusable_arrays_are_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(ValueError, match=message):
        read_dataset(tmp_path / "a.npz")


@pytest.mark.parametrize(
    ("train", "test", "expected"),
    [
        (["1", "2"], ["2.0", "1.0", "3.0"], ["2", "1", "3.0"]),
        (["1.0", "a"], ["1", "A"], ["1.0", "A"]),
        (["01", "1"], ["1", "1.0"], ["1", "1.0"]),
        (["1"], ["01", "1"], ["01", "1"]),
        ([str(2**60)], [str(2**60 + 1)], [str(2**60 + 1)]),
    ],
)
def test_a_split_agrees_on_its_labels(save, train, test, expected):
    paths = [
        save(name, "label,v\n" + each_line("{},0.5", "\n".join(labels)))
        for name, labels in (("train.csv", train), ("test.csv", test))
    ]
    _, y_train, _, y_test = read_split(*paths)
    assert (y_train.tolist(), y_test.tolist()) == (train, expected)


def test_a_split_refuses_files_that_disagree(save):
    with pytest.raises(ValueError, match=r"b\.csv.*missing: 'x'; unknown: 'humidity'"):
        read_split(save("a.csv", LONG), save("b.csv", LONG.replace("x,y", "y,humidity")))
    with pytest.raises(ValueError, match="regression=True"):
        read_split(save("a.csv", HEADED), save("b.ts", "@targetLabel true\n@data\n1:0.5\n"))


@pytest.mark.parametrize("form", ["%.30f", "%.17g", "%.25e"])
def test_numbers_are_correctly_rounded_in_a_table_of_many_blocks(tmp_path, form):
    rng = np.random.default_rng(0)
    cells = [form % x for x in rng.normal(size=900) * 10.0 ** rng.integers(-19, 3, 900)]
    rows = ["a," + ",".join(cells[i : i + 9]) + "\n" for i in range(0, 900, 9)]
    (path := tmp_path / "a.csv").write_text("".join(rows) * 150)
    expected = np.tile(np.reshape([float(cell) for cell in cells], (100, 9)), (150, 1))
    assert_array_equal(read_dataset(path)[0], expected)


def test_importing_the_readers_loads_nothing_heavy():
    code = "import sys, pathkern.datasets; print({'pandas', 'scipy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
