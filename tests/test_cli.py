import csv
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pathkern as pk
from pathkern.cli import main
from pathkern.datasets import make_waveforms

X, Y = make_waveforms(48, noise=1, length=30, random_state=0)


def write(path, sequences, labels):
    rows = ("\t".join([label, *map(str, s)]) for s, label in zip(sequences, labels, strict=True))
    path.write_text("\n".join(rows))
    return str(path)


def read_csv(path):
    with open(path, newline="") as file:
        return list(csv.reader(file))


@pytest.fixture
def files(tmp_path):
    return write(tmp_path / "a.tsv", X[:32], Y[:32]), write(tmp_path / "b.tsv", X[32:], Y[32:])


@pytest.fixture
def result(capsys):
    def run(*arguments):
        assert main([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize("kernel", ["auto", "path", "gak", "dtw", "window_path"])
def test_classify(files, result, kernel):
    report = result("classify", *files, "--kernel", kernel)
    model = pk.KernelClassifier(kernel).fit(X[:32], Y[:32])
    assert report["predictions"] == model.predict(X[32:]).tolist()
    assert report["accuracy"] == model.score(X[32:], Y[32:]) > 0.8
    assert [row["count"] for row in report["classes"]] == [2] * 8


def test_labels_stay_text_in_tables_and_files(tmp_path, capsys):
    labels = ["=1+1", "-1", "a\x1b[2Jb", "x,y"] * 4
    train = write(tmp_path / "a.tsv", [X[k % 4] for k in range(16)], labels)
    assert main(["classify", train, train, "-o", str(tmp_path / "p.csv")]) == 0
    assert "\x1b" not in capsys.readouterr().out
    header, *rows = read_csv(tmp_path / "p.csv")
    assert header == ["id", "prediction", "-1", "'=1+1", "a\x1b[2Jb", "x,y"]
    assert [row[1] for row in rows[:4]] == ["'=1+1", "-1", "a\x1b[2Jb", "x,y"]


def test_gaps_need_one_option(tmp_path, result, capsys):
    train = write(tmp_path / "a.tsv", [np.where(np.arange(len(s)) == 4, np.nan, s) for s in X], Y)
    assert main(["classify", train, train]) == 1
    assert "a.tsv: sequence 0 has NaN at step 4" in capsys.readouterr().err
    assert (
        result("classify", train, train, "--impute", "--resample", "--z-normalize")["accuracy"] == 1
    )


def test_gram(files, result, tmp_path):
    out = tmp_path / "K.npy"
    result("gram", *files, "-o", out, "--kernel", "gak", "--sigma", "2", "-p", "local=plain")
    assert_allclose(np.load(out), pk.GlobalAlignmentKernel(2, local="plain")(X[:32], X[32:]))
    assert result("gram", files[0], "-o", out)["shape"] == [32, 32]
    assert_allclose(np.load(out), pk.PathKernel().fit_transform(X[:32]), atol=1e-12)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["K.npy", "a.tsv", "b.tsv"]


def test_compare_and_kernels(files, result):
    rows = result("compare", *files, "--kernels", "path", "--no-tslearn")["results"]
    assert [row["model"] for row in rows] == ["path", "1-NN DTW"]
    assert [row["name"] for row in result("kernels")["kernels"]] == pk.list_kernels()


def test_compare_with_tslearn(files, result):
    pytest.importorskip("tslearn")
    scores = {row["model"]: row["accuracy"] for row in result("compare", *files)["results"]}
    assert scores["tslearn 1-NN DTW"] == scores["1-NN DTW"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("classify {0} missing.tsv", "missing.tsv"),
        ("classify {0} {1} --kernel nope", "'delta', 'dtw'"),
        ("classify {0} {1} --sigma 2", "add --kernel"),
        ("classify {0} {1} --kernel gak --sigma -1", "sigma must be a positive number"),
        ("classify {0} {1} --kernel gak --order 2", "not 'order'"),
        ("classify {0} {1} --kernel gaussian", "a.tsv: row"),
        ("classify {0} {1} -o {1}", "one of the input files"),
        ("gram {0} -o {0}/K.npy", "no folder"),
        ("gram {0} -o {0}.npy --kernel path --c-d 1e40 --normalize false", "too large"),
    ],
)
def test_errors_are_one_line_and_leave_nothing(files, capsys, tmp_path, arguments, message):
    assert main(arguments.format(*files).split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert len(list(tmp_path.iterdir())) == 2
