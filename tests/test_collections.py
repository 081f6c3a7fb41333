"""Tables as users have them: ids, times, groups and names, from files and from DataFrames."""

import ast
import gzip
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.utils import get_tags

import pathkern as pk
from pathkern import metrics
from pathkern.datasets import read_collection, read_dataset, read_split
from pathkern.preprocessing import Resampler, ZNormalizer, from_aeon

RNG = np.random.default_rng(0)
N, LENGTH, CHANNELS = 12, 7, ["ax", "ay", "az"]
X = (RNG.normal(size=(N, LENGTH, 3)) * [1, 5, 25]).round(3)
Y = ["run", "walk"] * (N // 2)
IDS = [f"r{i}" for i in RNG.permutation(N)]
SUBJECTS = [str(i // 3) for i in range(N)]
STEPS = [f"t{i}" for i in range(LENGTH)]


def long_frame(**per_sequence):
    columns = {name: np.repeat(cells, LENGTH) for name, cells in per_sequence.items()}
    steps = pd.DataFrame(X.reshape(-1, 3), columns=CHANNELS)
    return pd.DataFrame(columns).assign(time=np.tile(range(LENGTH), N)).join(steps)


def wide_frame(**before):
    return pd.concat([pd.DataFrame(before), pd.DataFrame(X[:, :, 0], columns=STEPS)], axis=1)


def nested_frame():
    cells = {name: [pd.Series(s[:, i]) for s in X] for i, name in enumerate(CHANNELS)}
    return pd.DataFrame({name: pd.Series(column, dtype=object) for name, column in cells.items()})


@pytest.fixture
def save(tmp_path):
    def save(content, name="data.csv"):
        text = content if isinstance(content, str | bytes) else content.to_csv(index=False)
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return save


@pytest.fixture(params=["csv", "gz", "quoted", "european", "parquet", "pandas", "polars"])
def source(request, save):
    """A frame, in each of the forms that must read alike."""
    return {
        "csv": save,
        "gz": lambda f: save(gzip.compress(f.to_csv(index=False).encode()), "data.csv.gz"),
        "quoted": lambda f: save(f.to_csv(index=False, quoting=2)),
        "european": lambda f: save(f.to_csv(index=False, sep=";", decimal=",")),
        "parquet": lambda f: save(f.to_parquet(), "data.parquet"),
        "pandas": lambda f: f,
        "polars": lambda f: pytest.importorskip("polars").from_pandas(f),
    }[request.param]


def advice(source, **options):
    """The options that the question about a source proposes."""
    with pytest.raises(ValueError, match="To read") as question:
        read_collection(source, **options)
    call = ast.parse(f"f({re.search(r'To read .*?, pass (.*?)[.] If', str(question.value))[1]})")
    return {word.arg: ast.literal_eval(word.value) for word in call.body[0].value.keywords}


def test_a_long_table_keeps_everything(source):
    frame = long_frame(id=IDS, label=Y, subject=SUBJECTS)
    shuffled = frame.iloc[np.lexsort((RNG.random(len(frame)), frame.index // LENGTH))]
    found = read_collection(source(shuffled), group_column="subject")
    assert_array_equal(found.X, X)
    assert (found.y.tolist(), found.ids.tolist(), found.groups.tolist()) == (Y, IDS, SUBJECTS)
    assert found.channel_names == CHANNELS


def test_a_wide_table_keeps_everything(source):
    frame = wide_frame(label=Y, record_id=range(100, 100 + N), subject=SUBJECTS)
    found = read_collection(source(frame), group_column="subject")
    assert_array_equal(found.X, X[:, :, 0])
    assert found.ids.tolist() == [str(i) for i in range(100, 100 + N)]
    assert (found.y.tolist(), found.groups.tolist(), found.channel_names) == (Y, SUBJECTS, None)


@pytest.mark.parametrize("time", ["time", "Time (s)", "timestamp", "day"])
def test_one_recording(source, time):
    found = read_collection(
        source(pd.DataFrame(X[0], columns=list("xyz")).assign(**{time: range(7)}))
    )
    assert_array_equal(found.X, X[:1])
    assert (found.y, found.channel_names) == (None, list("xyz"))


@pytest.mark.parametrize(
    ("id", "time"), [("patient_id", "day"), ("PatientID", "Week"), ("recording", "time_s")]
)
def test_ids_and_times_by_other_names(source, id, time):
    found = read_collection(
        source(long_frame(**{id: range(N)}, label=Y).rename(columns={"time": time}))
    )
    assert_array_equal(found.X, X)


NUMBERS = [int(subject) + 40 for subject in SUBJECTS]
ROW_IDS = RNG.permutation(N) + 500
QUESTIONS = {
    "subject": (long_frame(id=IDS, label=Y, subject=SUBJECTS), {"group_column": "subject"}),
    "person": (long_frame(id=IDS, participant=NUMBERS), {"group_column": "participant"}),
    "user_id": (long_frame(id=IDS, label=Y, user_id=NUMBERS), {"group_column": "user_id"}),
    "property": (long_frame(id=IDS, label=Y, age=np.arange(N) % 5 + 30.5), {"ignore": "age"}),
    "numeric labels": (long_frame(id=IDS, kind=[0, 1] * 6), {"label": "kind"}),
    "row counter": (long_frame(id=IDS, label=Y).assign(n=range(N * LENGTH)), {"ignore": "n"}),
    "two at once": (
        long_frame(id=IDS, label=Y, subject=SUBJECTS, weight=range(N), note=["ok"] * N),
        {"group_column": "subject", "ignore": "note,weight"},
    ),
    "unknown names": (
        long_frame(who=range(N), label=Y).rename(columns={"time": "when"}),
        {"id_column": "who", "time_column": "when"},
    ),
    "trials of subjects": (
        long_frame(subject=SUBJECTS, trial=[0, 1, 2] * 4, label=Y),
        {"id_column": "trial,subject"},
    ),
    "runs": (long_frame(kunde=range(N), label=Y).drop(columns="time"), {"id_column": "kunde"}),
    "owner and class": (
        long_frame(user=np.arange(N) // 2, activity=Y),
        {"id_column": "user,activity", "label": "activity"},
    ),
    "no times": (long_frame(id=IDS, label=Y).drop(columns="time"), {"id_column": "id"}),
    "wide property": (wide_frame(label=Y, age=NUMBERS), {"ignore": "age"}),
    "wide subject": (wide_frame(label=Y, subject=NUMBERS), {"group_column": "subject"}),
    "wide code": (wide_frame(label=Y, mrn=ROW_IDS), {"ignore": "mrn"}),
    "wide date": (wide_frame(label=Y, date=pd.date_range("2024", periods=N)), {"ignore": "date"}),
}  # fmt: skip


@pytest.mark.parametrize("case", QUESTIONS)
@pytest.mark.parametrize("source", ["csv", "pandas"], indirect=True)
def test_one_question_gives_all_the_options(source, case):
    frame, expected = QUESTIONS[case]
    options = advice(source(frame))
    assert expected.items() <= options.items()
    assert_array_equal(
        read_dataset(source(frame), **options)[0], X[:, :, 0] if "wide" in case else X
    )


@pytest.mark.parametrize("ids", [range(N), ROW_IDS, np.arange(N) * 37 + 1000])
def test_an_id_without_a_header_is_never_a_step(save, ids):
    path = save(wide_frame(label=sorted(Y), id=ids).to_csv(index=False, header=False))
    assert advice(path) == {"label": 0, "ignore": 1}


def test_classes_that_take_turns_are_not_times(save):
    path = save(wide_frame(label=[0, 1, 2] * 4).to_csv(index=False, header=False))
    assert read_collection(path).y.tolist() == list("012" * 4)


def test_steps_in_alphabetical_order_are_asked_about(source):
    frame = pd.DataFrame(X.reshape(N, -1)).add_prefix("t")
    with pytest.raises(ValueError, match=r"'t19' comes before 't2'.*step_order='time'"):
        read_collection(source(frame[sorted(frame)]))
    assert_array_equal(read_dataset(source(frame[sorted(frame)]), step_order="time")[0], frame)


def test_a_table_and_a_fasta_file_give_the_same_sequences(save):
    spaced = ["ACGTACGTAC GTAC", "MKVLAAGIVG\nLLLAQW"]
    fasta = read_collection(save(f">a\n{spaced[0]}\n>b\n{spaced[1]}\n", "a.fasta"))
    table = read_collection(save(pd.DataFrame({"id": ["a", "b"], "sequence": spaced})))
    assert fasta.X == table.X == ["ACGTACGTACGTAC", "MKVLAAGIVGLLLAQW"]
    assert fasta.ids.tolist() == table.ids.tolist()
    assert read_dataset(save("id,sequence\n1,the cafe\u0301\n"))[0] == ["the caf\xe9"]


def test_soft_masking_has_no_effect(save):
    masked, fasta = save("sequence\nACgt\nggA\n"), save(">a\nACgt\n>b\nggA\n", "a.fasta")
    assert read_dataset(masked)[0] == read_dataset(fasta)[0] == ["ACGT", "GGA"]
    assert read_dataset(masked, keep="sequence")[0] == ["ACgt", "ggA"]
    assert read_split(fasta, masked)[2] == ["ACGT", "GGA"]
    assert read_split(save("sequence\nacgt\n", "lower.csv"), fasta)[2] == ["acgt", "gga"]


def test_ids_that_start_like_comments_lose_no_row(save):
    rows = [f"#{i},{'ACGT' * 3}{'A' * i},{Y[i]}\n" for i in range(8)]
    assert read_collection(save("".join(rows))).y.tolist() == Y[:8]


def test_a_doubted_column_can_be_kept(source):
    frame = long_frame(id=IDS, label=Y, dose=range(N), subject=SUBJECTS)
    found = read_collection(source(frame), keep="dose", ignore=["subject"])
    assert found.channel_names == ["dose", *CHANNELS]


@pytest.mark.parametrize(
    "times",
    [
        ["23:58", "23:59", "00:00", "00:01"],
        ["12:59:58", "12:59:59", "01:00:00", "01:00:01"],
        ["59:58", "59:59", "00:00", "00:01"],
        ["2358", "2359", "0", "1"],
        ["65534", "65535", "0", "1"],
        ["11", "12", "1", "2"],
        ["30.01", "31.01", "01.02", "02.02"],
        ["30012024", "31012024", "01022024", "02022024"],
        ["1.8", "1.9", "1.10", "1.11"],
    ],
    ids=str,
)
def test_times_that_may_have_wrapped_or_are_no_numbers(save, times):
    path = save("id,time,v\n" + "".join(f"a,{t},{v}\n" for t, v in zip(times, "5273", strict=True)))
    with pytest.raises(ValueError, match=r"line 4.*step_order='file'.*step_order='time'"):
        read_collection(path)
    assert read_collection(path, step_order="file").X.tolist() == [[5, 2, 7, 3]]
    assert read_collection(path, step_order="time").X.tolist() != [[5, 2, 7, 3]]


def night(minutes):
    """Ten steps of one recording, at these minutes after midnight."""
    times = pd.Timestamp("2024-10-27") + pd.to_timedelta(minutes, "min")
    return pd.DataFrame({"id": "a", "time": times, "v": np.arange(10) ** 2 % 11})


def test_a_clock_that_was_set_back_is_not_sorted_into_itself(source):
    frame = night([130, 143, 156, 169, 122, 135, 148, 161, 174, 187])
    with pytest.raises(ValueError, match="set back"):
        read_collection(source(frame))
    assert_array_equal(read_collection(source(frame), step_order="file").X, [frame.v])
    with pytest.raises(ValueError, match="fall back"):
        pk.PathKernel().fit(frame.set_index(["id", "time"]))


@pytest.mark.parametrize("order", ["0123546789", "0125634789", "5678901234"])
def test_dated_rows_that_came_late_are_sorted(source, order):
    frame = night(np.arange(10) * 13)
    assert_array_equal(read_collection(source(frame.iloc[list(map(int, order))])).X, [frame.v])


def test_a_countdown_is_asked_about(source):
    frame = long_frame(id=IDS, label=Y)
    assert advice(source(frame.assign(remaining=90 - frame.time)))["ignore"] == "remaining"


def test_a_column_of_channel_names_is_not_to_be_ignored(source):
    tidy = long_frame(id=IDS, label=Y).melt(["id", "label", "time"])
    with pytest.raises(ValueError, match=r"'variable'.*a column of its own"):
        read_collection(source(tidy))


@pytest.mark.parametrize("frame", [wide_frame(label=Y), long_frame(id=IDS, label=Y)], ids=len)
def test_files_that_were_joined_with_their_headers(save, frame):
    joined = frame[:7].to_csv(index=False) + frame[7:].to_csv(index=False)
    found = read_collection(save(joined))
    assert_array_equal(found.X, X if "id" in frame else X[:, :, 0])
    assert found.y.tolist() == Y


def test_a_date_and_a_clock_together_are_the_time(save):
    rows = ["a,2024-01-02,00:00,3", "a,2024-01-01,23:00,2", "a,2024-01-01,00:00,1"]
    path = save("\n".join(["id,date,time,v", *rows]))
    assert read_collection(path, **advice(path)).X.tolist() == [[1, 2, 3]]


@pytest.mark.parametrize("label", ["target", "class", "sample", "time"])
@pytest.mark.parametrize("others", [1, 0])
def test_a_first_label_that_is_also_a_name_is_kept(save, label, others):
    labels = [label, *["decoy"] * (N - 2), label if others else "decoy"]
    found = read_collection(save(wide_frame(y=labels).to_csv(index=False, header=False)))
    assert found.y.tolist() == labels


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("cut", [r",[^,]*\n$", r"[^,]*\n$", r"\d(,[^,]*){3}\n$"])
def test_a_file_that_was_cut_short_is_refused(save, header, cut):
    text = re.sub(cut, "", wide_frame(label=Y).to_csv(index=False, header=header))
    with pytest.raises(ValueError, match=f"line {N + header} .*cut short"):
        read_collection(save(text))
    assert len(read_collection(save(text + "\n")).X[-1]) < LENGTH


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_are_named_not_detected(save, encoding):
    path = save(wide_frame(label=["é", "€"] * 6).to_csv(index=False, sep="\t").encode(encoding))
    with pytest.raises(ValueError, match="encoding="):
        read_collection(path)
    assert read_collection(path, encoding=encoding).y.tolist() == ["é", "€"] * 6


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", gzip.compress(b"1,2\n"), "gzip"),
        ("a.csv.gz", gzip.compress(b"1,2\n" * 99)[:-9], r"not a whole \.gz"),
        ("a.csv.gz", b"1,2\n", r"not a whole \.gz"),
        ("a.csv", wide_frame().to_parquet(), "Parquet"),
        ("a.parquet", wide_frame().to_parquet()[:-20], "not a whole Parquet"),
        ("a.csv", b"PK\x03\x04\x14\x00", "workbook"),
        ("a.pkl", pickle.dumps([1.5]), "pickle"),
        ("a.h5", b"\x89HDF\r\n\x1a\n", "HDF5"),
        ("a.dat", np.arange(9.0).tobytes(), "binary"),
        ("a.csv", 'label,v\na,"[0.5, 1.5]"\nb,"[2, 3]"\n', "lists of numbers"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_file_that_is_no_table_says_what_it_is(save, name, content, message):
    with pytest.raises(ValueError, match=message):
        read_collection(save(content, name))


FRAMES = {
    "indexed": lambda: long_frame(case=IDS).set_index(["case", "time"]),
    "unnamed index": lambda: pd.concat([pd.DataFrame(s, columns=CHANNELS) for s in X], keys=IDS),
    "by time": lambda: FRAMES["indexed"]().sort_values("time", kind="stable"),
    "nested": nested_frame,
    "list": lambda: [pd.DataFrame(s, columns=CHANNELS) for s in X],
    "read": lambda: read_collection(long_frame(id=IDS)).X,
}  # fmt: skip


@pytest.mark.parametrize("form", FRAMES)
def test_frames_whose_layout_is_certain_are_taken(form):
    assert_array_equal(metrics.cdist_dtw(FRAMES[form]()), metrics.cdist_dtw(X))
    found = read_collection(FRAMES[form]())
    assert_array_equal(found.X, X)
    assert found.channel_names == CHANNELS


def with_columns(form, rename):
    data = FRAMES[form]()
    if form == "read":
        return read_collection(rename(long_frame(id=IDS).set_index(["id", "time"]))).X
    return [rename(frame) for frame in data] if form == "list" else rename(data)


@pytest.mark.parametrize("form", ["indexed", "nested", "list", "read"])
@pytest.mark.parametrize(
    ("make", "method"),
    [
        (lambda: pk.GlobalAlignmentKernel(), "transform"),
        (lambda: pk.GaussianKernel(), "transform"),
        (lambda: pk.KernelClassifier("gak"), "decision_function"),
        (lambda: ZNormalizer(), "transform"),
    ],
)
def test_channels_are_matched_by_name(form, make, method):
    model = make().fit(FRAMES[form](), Y)
    assert model.feature_names_in_.tolist() == CHANNELS
    expected, apply = getattr(make().fit(X, Y), method)(X), getattr(model, method)
    assert_allclose(apply(with_columns(form, lambda frame: frame.iloc[:, ::-1])), expected)
    with pytest.raises(ValueError, match="missing: 'ay'; unknown: 'gy'"):
        apply(with_columns(form, lambda frame: frame.rename(columns={"ay": "gy"})))


ESTIMATORS = [
    kind
    for name in pk.__all__
    if isinstance(kind := getattr(pk, name), type) and hasattr(kind, "predict")
]


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_every_estimator_remembers_its_channels(kind):
    frame = FRAMES["indexed"]()
    model = kind().fit(frame, np.arange(N) % 2)
    assert model.feature_names_in_.tolist() == CHANNELS
    assert_array_equal(model.predict(frame[CHANNELS[::-1]]), model.predict(X))
    with pytest.raises(ValueError, match="unknown: 'gy'"):
        model.predict(frame.rename(columns={"ay": "gy"}))
    if get_tags(model).target_tags.required:
        labels = pd.Series(np.arange(N) % 2, IDS).sort_index()
        with pytest.raises(ValueError, match="y has the cases of X in another order"):
            kind().fit(frame, labels)


@pytest.mark.parametrize("kernel", ["auto", "gak", "gaussian"])
def test_columns_are_matched_by_name(kernel):
    frame = pd.DataFrame(X[:, 0], columns=["hue", "ash", "alcohol"])
    model = pk.KernelClassifier(kernel).fit(frame, Y)
    expected = model.decision_function(X[:, 0])
    assert_array_equal(model.decision_function(frame[sorted(frame)]), expected)
    with pytest.raises(ValueError, match="missing: 'alcohol'"):
        model.predict(frame.iloc[:, :2])


def test_numbered_steps_may_be_more_or_fewer():
    kernel = pk.DTWKernel().fit(wide_frame().iloc[:, :5])
    for length in (3, 7):
        padded = wide_frame().iloc[:, :length].copy()
        padded.iloc[0, -1] = np.nan
        assert_array_equal(
            kernel.transform(padded.iloc[:, ::-1] if length == 3 else padded),
            kernel.transform(padded.to_numpy()),
        )
    with pytest.raises(ValueError, match="missing: 't0'"):
        kernel.transform(wide_frame().iloc[:, 1:6])


def test_names_survive_only_a_choice_of_sequences():
    named = read_collection(long_frame(id=IDS)).X
    for kept in (named[:4], named[[3, 1], ...], list(named), pickle.loads(pickle.dumps(named))):
        assert pk.DTWKernel().fit(kept).feature_names_in_.tolist() == CHANNELS
    for changed in (named[..., ::-1], named[:, :, [1, 0, 2]], np.flip(named, 2), named * 2):
        assert not hasattr(pk.DTWKernel().fit(changed), "feature_names_in_")


@pytest.mark.parametrize(
    "frame",
    [
        long_frame(id=range(N)),
        long_frame(who=range(N)).rename(columns={"time": "when"}),
        long_frame(id=range(N)).set_index("id").drop(columns="time"),
        long_frame(id=IDS, age=range(N)).set_index(["id", "time"]),
        long_frame(id=IDS, label=[0, 1] * 6).set_index(["id", "time"]),
        long_frame(who=range(N)).drop(columns="time"),
        wide_frame(record_id=ROW_IDS),
        wide_frame(age=NUMBERS),
        wide_frame().map(lambda x: str(x).replace(".", ",")),
        wide_frame().astype(str),
        nested_frame().assign(label=Y),
        [frame for _, frame in long_frame(id=range(N)).groupby("id")],
    ],
)
def test_other_frames_are_sent_to_read_collection(frame):
    with pytest.raises(ValueError, match="read_collection"):
        pk.PathKernel().fit(frame)


def test_features_and_lagged_windows_are_plain_frames():
    features = pd.DataFrame({"month": RNG.integers(1, 13, N), "heat": X[:, 0, 0]})
    windows = np.lib.stride_tricks.sliding_window_view
    for cells in (features, windows(np.arange(40) % 7, 5), windows(np.arange(40), 5)):
        assert_array_equal(
            metrics.cdist_dtw(pd.DataFrame(cells)), metrics.cdist_dtw(np.array(cells))
        )


def test_read_collection_takes_what_kernels_refuse():
    commas = wide_frame(label=Y).map(lambda x: str(x).replace(".", ","))
    assert_array_equal(read_dataset(commas)[0], X[:, :, 0])
    found = read_collection(nested_frame().assign(label=Y).set_axis(IDS))
    assert (found.X.tolist(), found.y.tolist(), found.ids.tolist()) == (X.tolist(), Y, IDS)


@pytest.mark.parametrize("suffix", [".npy", ".npz"])
def test_a_file_in_aeons_layout_must_say_so(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    (np.save if suffix == ".npy" else np.savez)(path, X.transpose(0, 2, 1))
    with pytest.raises(ValueError, match=r"layout='channels_first'.*layout='channels_last'"):
        read_collection(path)
    assert_array_equal(read_collection(path, layout="channels_first").X, X)
    assert read_collection(path, layout="channels_last").X.shape == (N, 3, LENGTH)


def test_more_channels_than_steps_has_a_way_through():
    wide = X.transpose(0, 2, 1)
    stated = read_collection(wide, layout="channels_last").X
    expected = [[metrics.dtw(s, t) for t in wide] for s in wide]
    for form in (stated, stated[:], from_aeon(X), Resampler(3).fit_transform(stated)):
        assert_allclose(metrics.cdist_dtw(form), expected)
    # A model knows its channels, so short new sequences need no statement.
    kernel = pk.DTWKernel().fit(RNG.normal(size=(3, 20, LENGTH)))
    assert_array_equal(kernel.transform(wide), kernel.transform(stated))


def test_a_split_matches_columns_by_name(save):
    train = long_frame(rec=IDS, activity=[0, 1] * 6, note=["ok"] * N)
    test = train[["az", "time", "ax", "rec", "ay"]]
    options = {"id_column": "rec", "label": "activity", "ignore": "note"}
    _, _, X_test, y_test = read_split(save(train), save(test, "new.csv"), **options)
    assert (X_test.tolist(), y_test) == (X.tolist(), None)
    one = test[:LENGTH].drop(columns=["rec", "time"])
    assert read_split(save(train), save(one, "new.csv"), **options)[2].tolist() == X[:1].tolist()


@pytest.mark.parametrize("label", [0, -1])
def test_new_rows_without_a_header_may_lack_the_labels(save, label):
    counts, classes = RNG.integers(0, 30, (N, 20)), np.array([1, 2] * 6)
    rows = np.insert(counts, 0 if label == 0 else 20, classes, axis=1)
    train = save(pd.DataFrame(rows).to_csv(header=False, index=False))

    def read(cells, **options):
        new = save(pd.DataFrame(cells).to_csv(header=False, index=False), "new.csv")
        *_, X_test, y_test = read_split(train, new, label=label, **options)
        return X_test.tolist(), y_test if y_test is None else y_test.tolist()

    assert read(counts) == (counts.tolist(), None)
    assert read(rows) == (counts.tolist(), ["1", "2"] * 6)
    assert read(np.delete(rows, [5, 6], axis=1))[1] == ["1", "2"] * 6
    with pytest.raises(ValueError, match="labelled=False"):
        read(counts[:, :15] + 5)
    assert read(counts[:, :15], labelled=False) == (counts[:, :15].tolist(), None)


@pytest.mark.parametrize(
    ("new", "labels"),
    [("AKK,on\nKKA,off\n", ["on", "off"]), ("7,AKK\n8,KKA\n", None), ("AKK\nKKA\n", None)],
)
def test_new_symbols_without_a_header_may_lack_any_other_column(save, new, labels):
    train = save("ID,sequence,class\n1,AKKA,on\n2,KAK,off\n")
    *_, X_test, y_test = read_split(train, save(new, "new.csv"))
    assert (X_test, labels and y_test.tolist()) == (["AKK", "KKA"], labels)


def test_a_split_of_ragged_rows_has_targets_in_both_files(save):
    path = save("0.5\t1\t2\n1.5\t3\n", "a.tsv")
    assert read_split(path, path, regression=True)[3].tolist() == [0.5, 1.5]


UNIPROT = ">sp|P01|INS_HUMAN Insulin, short OS=Homo sapiens OX=9606 GN=INS\nMALW\n"


@pytest.mark.parametrize(
    ("text", "label", "labels", "ids"),
    [
        (">p1|very active\nAK\n>p2|active\nKK\n", -1, ["very active", "active"], ["p1", "p2"]),
        (">a [organism=Mus musculus] [sex=f]\nAC\n", "organism", ["Mus musculus"], ["a"]),
        (">NP_1.1 insulin [Mus musculus]\nAC\n", -1, ["Mus musculus"], ["NP_1.1"]),
        (UNIPROT, "OS", ["Homo sapiens"], ["sp|P01|INS_HUMAN"]),
        (UNIPROT, 2, ["INS_HUMAN"], ["sp|P01|INS_HUMAN"]),
        (">p1 very active\nAK\n", "description", ["very active"], ["p1"]),
        (">1\nAC\n>1\nGG\n>0\nAA\n", 0, ["1", "1", "0"], None),
    ],
)
def test_a_fasta_field_is_whole(save, text, label, labels, ids):
    found = read_collection(save(text, "a.txt"), label=label)
    assert (found.y.tolist(), ids and found.ids.tolist()) == (labels, ids)


def test_fasta_words_never_merge_classes(save):
    text = "".join(f">p{i} {'very ' * (i % 2)}active\nAK\n" for i in range(6))
    with pytest.raises(ValueError, match="label='description'"):
        read_collection(save(text, "a.fasta"), label=-1)


ARFF = "@relation r\n@attribute p real\n@attribute q real\n@attribute c {a,'b %,}'} % two\n@data\n"
BAGS = "@relation r\n@attribute bag relational\n{}@end bag\n@attribute c {{a}}\n@data\n"


@pytest.mark.parametrize(
    "row", ["1,2,a % note, more", "1,2,a%note", "1,2,a,", "1 2 a", "1\t2\ta", "1, 2, 'a' % it's"]
)
def test_arff_rows_as_weka_and_moa_write_them(save, row):
    found = read_collection(save(f"{ARFF}{row}\n3,4,'b \\%,}}'\n", "a.arff"))
    assert (found.X.tolist(), found.y.tolist()) == ([[1, 2], [3, 4]], ["a", "b %,}"])


@pytest.mark.parametrize(
    ("row", "message"), [("1,2,z", "line 6.*does not declare 'z'"), ("1,2,a,{3}", "weights")]
)
def test_arff_rows_that_break_the_header(save, row, message):
    with pytest.raises(ValueError, match=message):
        read_collection(save(ARFF + row, "a.arff"))


def test_arff_bags_run_along_time_if_their_attributes_are_channels(save):
    def bags(names, *rows):
        inner = "".join(f"@attribute {name} real\n" for name in names)
        return save(BAGS.format(inner) + "".join(f"'{row}',a\n" for row in rows), "a.arff")

    found = read_collection(bags("xyz", r"1,2,3\n4,5,6", "7,8,9"))
    assert [s.tolist() for s in found.X] == [[[1, 2, 3], [4, 5, 6]], [[7, 8, 9]]]
    assert found.channel_names == list("xyz")
    tall = bags(["f1", "f2"], r"\n".join(["1,2"] * 6))
    with pytest.raises(ValueError, match="layout='channels_last'"):
        read_collection(tall)
    assert read_collection(tall, layout="channels_last").X.shape == (1, 6, 2)


def test_ts_files_as_aeon_writes_them(save):
    head = "@problemName p\n@dimension {}\n@equalLength true\n@seriesLength {}\n@classLabel false\n"
    rows = "@data\n1,2:3,4:\n"
    assert read_dataset(save(head.format(2, 2) + rows, "a.ts"))[0].tolist() == [[[1, 3], [2, 4]]]
    for sizes, message in (((3, 2), "declares 3"), ((2, 5), "@seriesLength 5")):
        with pytest.raises(ValueError, match=message):
            read_dataset(save(head.format(*sizes) + rows, "a.ts"))


@pytest.mark.parametrize(
    "model",
    [
        *(pk.PathKernel(), pk.LinearKernel(), pk.KernelFeatures("gak", 5), ZNormalizer()),
        *(pk.KernelKMeans(2, "gak", 0), pk.TimeSeriesKMeans(2, random_state=0)),
    ],
    ids=lambda model: type(model).__name__,
)
def test_results_as_a_frame_are_indexed_by_case(model):
    frame = long_frame(id=IDS).set_index(["id", "time"])
    expected = clone(model).fit_transform(X)
    model = clone(model).set_output(transform="pandas")
    for found in (model.fit_transform(frame), model.transform(frame[CHANNELS[::-1]])):
        assert found.index.tolist() == IDS
        values = read_collection(found).X if isinstance(model, ZNormalizer) else found
        assert_allclose(values, expected, atol=1e-6)


@pytest.mark.parametrize("name", [n for n in pk.estimators.__all__ if re.search("fier|sor|SV", n)])
def test_a_score_refuses_targets_in_another_order_than_the_cases(name):
    frame = long_frame(id=IDS).set_index(["id", "time"])
    y = pd.Series(np.arange(N) % 2, IDS)
    model = getattr(pk, name)().fit(frame, y)
    assert model.score(frame, y) == model.score(X, y.to_numpy())
    with pytest.raises(ValueError, match="another order"):
        model.score(frame, y.sort_index())
