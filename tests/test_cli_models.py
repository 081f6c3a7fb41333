"""Train once and predict from the shell; cross-validate; cluster."""

import csv
import io
import json
import os
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pathkern as pk
from pathkern.cli import main
from pathkern.preprocessing import from_aeon

RNG = np.random.default_rng(0)
N, LENGTH = 24, 12
LEVELS = np.arange(N) % 3
X = RNG.normal(size=(N, LENGTH, 2)) * [0.3, 20] + LEVELS[:, None, None] * [1, 0]
Y = np.array(["low", "mid", "top"])[LEVELS]
IDS = ["007", "=cmd", *(f"r{i}" for i in range(2, N))]
FAST = ("--kernel", "gak", "-j", "1")


def long_table(path, columns=("rec", "when", "hr", "noise"), **per_sequence):
    frame = pd.DataFrame(X.reshape(-1, 2), columns=["hr", "noise"])
    frame = frame.assign(rec=np.repeat(IDS, LENGTH), when=np.tile(range(LENGTH), N))
    more = {name: np.repeat(cells, LENGTH) for name, cells in per_sequence.items()}
    frame[list(columns)].assign(**more).to_csv(path, index=False)
    return path


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        return capsys.readouterr()

    return run


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_a_question_can_be_pasted_and_the_model_remembers_the_answer(run):
    long_table("train.csv", activity=Y, subject=np.arange(N) // 6)
    question = run("fit", "train.csv", "-o", "m", *FAST, status=1).err
    answer = shlex.split(question.partition(", pass ")[2].partition(". If")[0])
    assert answer[-4:] == ["--label", "activity", "--group-column", "subject"]
    said = run("fit", "train.csv", "-o", "m", *FAST, *answer).out
    for fact in ("24 sequences", "channels: hr, noise", "groups: subject", "each training group"):
        assert fact in said

    long_table("new.csv", ("noise", "when", "hr", "rec"))
    found = rows(run("predict", "m", "new.csv").out)
    expected = pk.KernelClassifier("gak").fit(X, Y, groups=np.arange(N) // 6).predict_proba(X)
    assert list(found[0]) == ["id", "prediction", "low", "mid", "top"]
    assert [row["id"] for row in found] == ["007", "'=cmd", *IDS[2:]]
    assert [row["prediction"] for row in found] == Y.tolist()
    assert_allclose([[float(row[c]) for c in Y[:3]] for row in found], expected, atol=1e-12)
    assert_allclose(pk.load_model("m").predict_proba(X), expected, atol=1e-12)
    assert json.loads(run("predict", "m", "train.csv", "--json").out)["accuracy"] == 1

    long_table("other.csv", ("rec", "when", "hr"))
    assert "missing: 'noise'" in run("predict", "m", "other.csv", status=1).err


def test_regression_with_preprocessing(run):
    targets = LEVELS + RNG.normal(0, 0.1, N)
    frame = pd.DataFrame(X[:, :, 0]).add_prefix("t").assign(target=targets)
    frame.iloc[3, 4] = np.nan
    frame.to_csv("train.csv", index=False)
    assert "pass --regression" in run("fit", "train.csv", "-o", "m", status=1).err
    run("fit", "train.csv", "-o", "m", "--regression", "--impute", *FAST)
    frame.iloc[:, -2::-1].to_csv("new.csv", index=False)
    run("predict", "m", "new.csv", "-o", "p.csv", "--interval", "0.8")
    found = pd.read_csv("p.csv")
    assert list(found) == ["id", "prediction", "low", "high"]
    assert_allclose(found.prediction, targets, atol=0.4)
    assert ((found.low < found.prediction) & (found.prediction < found.high)).all()
    scores = run("evaluate", "train.csv", "--regression", "--impute", "--json", *FAST).out
    assert 0.8 < json.loads(scores)["r2"] < 1


@pytest.mark.parametrize("make", [pk.KernelSVC, pk.KernelClassifier, pk.NeighborsClassifier])
def test_a_model_saved_in_python_predicts_from_the_shell(run, make):
    frame = pd.DataFrame(X[:, :, 0]).add_prefix("t")
    model = make() if make is pk.NeighborsClassifier else make("gak")
    pk.save_model(model.fit(frame, LEVELS), "m")
    frame.iloc[:, ::-1].to_csv("named.csv", index=False)
    frame.to_csv("bare.csv", index=False, header=False)
    for name in ("named.csv", "bare.csv"):
        assert [int(row["prediction"]) for row in rows(run("predict", "m", name).out)] == [*LEVELS]
    np.savetxt("ucr.txt", np.column_stack([LEVELS, frame]))
    assert json.loads(run("predict", "m", "ucr.txt", "--json").out)["accuracy"] == 1


def test_classify_takes_a_new_file_without_the_columns_that_options_name(run):
    frame = pd.DataFrame(X[:, :, 0]).add_prefix("t")
    frame.assign(kind=LEVELS, note="x").to_csv("train.csv", index=False)
    frame.to_csv("new.csv", index=False)
    options = ("--label", "kind", "--ignore", "note", "--json", *FAST)
    result = json.loads(run("classify", "train.csv", "new.csv", *options).out)
    assert (result["accuracy"], result["predictions"]) == (None, list(map(str, LEVELS)))


def test_evaluate_leaves_out_whole_groups(run):
    # Each subject's sequences are near copies under one label, which only a leak can predict.
    values = np.repeat(RNG.normal(size=(16, 10)), 4, axis=0) + RNG.normal(0, 0.01, (64, 10))
    subjects = np.arange(64) // 4
    frame = pd.DataFrame(values).add_prefix("t").assign(subject=subjects, label=subjects % 2)
    frame.to_csv("a.csv", index=False)

    def accuracy(option):
        result = run("evaluate", "a.csv", option, "subject", "--json", *FAST).out
        return json.loads(result)["accuracy"]

    assert accuracy("--group-column") < 0.8 < 0.95 < accuracy("--ignore")


def test_evaluate_draws_and_writes(run, tmp_path):
    pytest.importorskip("matplotlib")
    labels = np.array(["$\\frac{$", "b", "c"])[LEVELS]
    labels[0] = "rare"
    pd.DataFrame(X[:, :, 0]).add_prefix("t").assign(label=labels).to_csv("a.csv", index=False)
    run("evaluate", "a.csv", "--plot", "a.png", "-o", "p.csv", *FAST)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    found = pd.read_csv("p.csv")
    assert found.prediction[1:].tolist() == labels[1:].tolist()
    assert found.rare[0] == 0  # the model that predicted it had never seen its class
    assert_allclose(found.iloc[:, 2:].sum(axis=1), 1)


@pytest.mark.parametrize("count", [("-k", "3"), ()])
def test_cluster(run, count):
    np.savetxt("a.csv", LEVELS[:, None] * 3 + X[:, :, 0], delimiter=",")
    found = rows(run("cluster", "a.csv", *count, *FAST).out)
    assert [(int(row["id"]), int(row["cluster"])) for row in found] == list(enumerate(LEVELS))


def test_output_goes_through_a_link_or_a_pipe(run, tmp_path):
    np.savetxt("a.tsv", np.column_stack([LEVELS, X[:, :, 0]]), delimiter="\t")
    (tmp_path / "link.csv").symlink_to("real.csv")
    run("classify", "a.tsv", "a.tsv", "-o", "link.csv", *FAST)
    assert (tmp_path / "link.csv").is_symlink()
    assert len(rows((tmp_path / "real.csv").read_text())) == N
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        run("classify", "a.tsv", "a.tsv", "-o", "pipe", *FAST)
        assert pipe.read() == (tmp_path / "real.csv").read_text()
    assert (tmp_path / "pipe").is_fifo()


def test_a_file_of_arrays_states_its_layout_once(run):
    np.savez("a.npz", X=X.transpose(0, 2, 1), y=Y)
    assert "--layout channels_first" in run("fit", "a.npz", "-o", "m", status=1).err
    for layout, read in (("channels_first", X), ("channels_last", from_aeon(X))):
        run("fit", "a.npz", "-o", "m", "--layout", layout, *FAST)
        found = json.loads(run("predict", "m", "a.npz", "--json").out)["probabilities"]["low"]
        assert_allclose(found, pk.KernelClassifier("gak").fit(read, Y).predict_proba(read)[:, 0])


def test_help_puts_reading_first_and_loads_nothing_heavy():
    code = (
        "import sys; from pathkern.cli import main\n"
        "try: main(['fit', '--help'])\n"
        "finally: print({'numpy', 'pandas', 'sklearn'} & set(sys.modules))"
    )
    text = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert text.index("--label") < text.index("--impute") < text.index("--sigma")
    assert text.endswith("set()\n")
