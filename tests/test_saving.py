"""Model files and pickles: every kernel and estimator comes back the same, or is refused."""

import copy
import datetime as dt
import hashlib
import json
import os
import pickle
import pickletools
import subprocess
import sys
import zipfile
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from uuid import UUID

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from stored import every_kind
from stored.cases import Cauchy, Forgetful, MeanGap, city_blocks, collection, outputs

import pathkern as pk
from pathkern._data import state
from pathkern.kernels import registry
from pathkern.preprocessing import Resampler, ZNormalizer
from pathkern.saving import read_model

CASES = every_kind.cases()
ARCHIVES = [zipfile.ZipFile(path) for path in Path(__file__).parent.glob("stored/models-*.zip")]
STORED = {f"{Path(z.filename).stem}/{name}": z for z in ARCHIVES for name in z.namelist()}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


@pytest.fixture
def reloaded(path):
    def reload(model):
        pk.save_model(model, path)
        return pk.load_model(path)

    return reload


@pytest.fixture
def saved(path):
    """The bytes of a small model, which is also at `path`."""
    pk.save_model(pk.KernelClassifier("gak").fit(*collection("series", 6)), path)
    return path.read_bytes()


def assert_same_bits(model, other, kind):
    expected, found = outputs(model, kind), outputs(other, kind)
    assert expected
    for method, values in expected.items():
        assert_array_equal(found[method], values, strict=True)


def names_in(pickled):
    return {arg for _, arg, _ in pickletools.genops(pickled) if isinstance(arg, str)}


@pytest.mark.parametrize("name", CASES)
def test_every_model_comes_back_the_same(reloaded, name):
    unfitted = CASES[name]
    assert repr(reloaded(unfitted)) == repr(unfitted)
    for kind, model in every_kind.fitted(unfitted):
        loaded, pickled = reloaded(model), pickle.dumps(model)
        assert type(loaded) is type(model)
        assert vars(loaded).keys() == vars(model).keys()
        assert {n for n in names_in(pickled) if n.startswith("pathkern")} == {"pathkern.saving"}
        for other in (loaded, pickle.loads(pickled), copy.deepcopy(model)):
            assert_same_bits(model, other, kind)


def test_every_kernel_and_estimator_is_among_the_cases():
    registered = {type(pk.get_kernel(name)) for name in registry._BUILT_IN}
    others = {pk.KernelClassifier, pk.NeighborsClassifier, pk.SumKernel, ZNormalizer}
    assert registered | others <= {type(model) for model in CASES.values()}


@pytest.mark.parametrize("name", STORED)
def test_a_file_of_a_released_format_predicts_as_it_did(tmp_path, name):
    """If this fails, a stored name has changed, and users' files need a migration."""
    member = Path(name).name
    model, expected = read_model(STORED[name].extract(member, tmp_path))
    found = outputs(model, member.split("-")[0])
    assert expected
    for method, values in expected.items():  # some features are float32, on any back end
        assert_allclose(found[method], values, 1e-4, 1e-4 * np.abs(values).max())


def test_a_new_process_loads_files_and_pickles(path, tmp_path):
    X, y = collection("words")
    model = pk.KernelSVC("path").fit(X, y)
    pk.save_model(model, path)
    joblib.dump(model, tmp_path / "pickle")
    script = f"""
import joblib
print(joblib.load({str(tmp_path / "pickle")!r}).predict({X}).tolist())
import pathkern
print(pathkern.load_model({str(path)!r}).predict({X}).tolist())
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert printed.stdout == f"{model.predict(X).tolist()}\n" * 2


def test_the_same_model_makes_the_same_bytes(saved, path):
    pk.save_model(pk.load_model(path), path)
    assert path.read_bytes() == saved


def test_names_of_channels_and_notes_are_kept(path, rng):
    X = [pd.DataFrame(rng.normal(size=(9, 2)), columns=["u", "v"]) for _ in range(6)]
    model = pk.KernelClassifier("gak").fit(X, [0, 1] * 3)
    notes = {"label": -1, "ignore": ("id",), "nested": [{"a": None}]}
    pk.save_model(model, path, notes=notes)
    loaded, found = read_model(path)
    assert found == notes
    assert_array_equal(loaded.predict_proba([s[["v", "u"]] for s in X]), model.predict_proba(X))


@pytest.mark.parametrize(
    "labels",
    [
        [True, False],
        np.array([3, 250], np.uint8),
        np.array([1, 2], np.float32),
        [2**62, -5],
        ["é\n", "\ud800"],
        np.array(["a", "b"], object),
        pd.Series(["a", "b"], dtype="category"),
        pd.Series(["a", "b"], dtype="string"),
        np.array(["2020-01-01", "2021-01-01"], "M8[D]"),
    ],
    ids=lambda labels: str(getattr(labels, "dtype", type(labels[0]))),
)
def test_labels_keep_their_type(reloaded, labels):
    X = ["AAAC", "GGTT"]
    model = pk.NeighborsClassifier().fit(X, labels)
    assert_array_equal(reloaded(model).predict(X), model.predict(X), strict=True)


TOKENS = [
    *("word", "", b"\x00\xff", 7, 2**80, 1.5, float("inf"), 2j, None, True, frozenset({1, 2.5})),
    *(("nested", (1, None)), np.int8(3), np.float32(0.1), np.str_(""), np.datetime64("2020-02")),
    *(Decimal("0.10"), Fraction(1, 3), UUID(int=5), Path("a/b"), range(3), dt.date(2020, 2, 3)),
    *(dt.time(1, 2), dt.datetime(2020, 1, 2, 3, tzinfo=dt.UTC), dt.timedelta(1, 2, 3)),
    *(pd.Timestamp("2020-01-01 00:00:00.000000001"), pd.Timestamp("2020-06-01", tz="UTC")),
    *(pd.Timedelta(1), pd.Interval(0, 1.5, "left")),
]


def test_tokens_of_every_kind_keep_their_type(reloaded):
    X = [["start", (token,)] for token in TOKENS]
    kernel = pk.PathKernel().fit(X)
    loaded = reloaded(kernel)
    for found, token in zip(loaded.X_fit_.alphabet, kernel.X_fit_.alphabet, strict=True):
        assert (repr(found), found) == (repr(token), token)
    assert_array_equal(loaded.transform(X), kernel.transform(X))


def test_parameters_of_other_types_are_kept(reloaded):
    for seed in (np.random.RandomState(3), np.random.default_rng(3)):
        assert (
            reloaded(pk.KernelKMeans(2, random_state=seed)).random_state.random() == seed.random()
        )
    for dtype in (np.float32, np.dtype("float32"), float):
        assert reloaded(pk.PathKernel(dtype=dtype)).dtype is dtype
    weights = {np.int64(1): 2.5, "b": 1}
    assert reloaded(pk.KernelClassifier(class_weight=weights)).class_weight == weights
    table = pd.DataFrame([[1, 0.5], [0.5, 1]], list("AG"), list("AG"))
    loaded = reloaded(pk.SubstitutionKernel(table, table.index))
    pd.testing.assert_frame_equal(loaded.matrix, table)
    assert loaded.pair("A", "G") == 0.5
    strided = np.arange(24.0).reshape(4, 6).T[::2]
    assert_array_equal(reloaded(pk.GaussianKernel(strided)).sigma, strided)


def test_scikit_learns_settings_are_kept(reloaded):
    X, y = collection("series")
    with sklearn.config_context(enable_metadata_routing=True):
        model = reloaded(pk.KernelClassifier("gak").set_fit_request(sample_weight="w"))
        assert model.get_metadata_routing().fit.requests["sample_weight"] == "w"
    steps = make_pipeline(ZNormalizer(), "passthrough", pk.KernelFeatures("gak", 4))
    loaded = reloaded(steps.set_output(transform="pandas").fit(X, y))
    pd.testing.assert_frame_equal(loaded.transform(X), steps.transform(X))


def test_a_parameter_changed_since_fit_still_takes_effect(reloaded):
    X, _ = collection("series")
    kernel = pk.GlobalAlignmentKernel().fit(X)
    expected = pk.GlobalAlignmentKernel(sigma=2).fit_transform(X)
    assert_allclose(reloaded(kernel).set_params(sigma=2).transform(X), expected)
    assert_allclose(reloaded(kernel.set_params(sigma=2)).transform(X), expected)


def test_a_registered_kernel_is_saved_by_name(reloaded, path, monkeypatch):
    X, y = collection("series")
    model = pk.KernelSVC(MeanGap(2.0)).fit(X, y)
    with pytest.raises(ValueError, match=r"model\.kernel: .*register_kernel\('a_name', MeanGap\)"):
        pk.save_model(model, path)
    with monkeypatch.context() as context:
        context.setitem(registry._KERNELS, "mean_gap", MeanGap)
        loaded = reloaded(model)
    assert loaded.kernel_.sigma_ == model.kernel_.sigma_
    assert_same_bits(model, loaded, "series")
    assert b"MeanGap" not in path.read_bytes()
    with pytest.raises(ValueError, match="registered as 'mean_gap'"):
        pk.load_model(path)


class Resetting(Cauchy):
    def __setstate__(self, state):
        vars(self).update(state, calls=0)


@pytest.mark.parametrize("kind", [Forgetful, Resetting])
def test_a_kernel_may_define_its_own_state(reloaded, monkeypatch, kind):
    monkeypatch.setitem(registry._KERNELS, "own_state", kind)
    model = pk.KernelClassifier("own_state").fit(*collection("rows"))
    for other in (reloaded(model), pickle.loads(pickle.dumps(model))):
        assert_same_bits(model, other, "rows")


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (pk.KernelClassifier(pk.DTWKernel(cost=city_blocks)), r"kernel\.cost: it is a Python func"),
        (pk.PathKernel(ground=Cauchy()), r"model\.ground: .*register_kernel"),
        (make_pipeline(StandardScaler(), pk.KernelSVC("gak")), "step 'standardscaler'.*sklearn"),
    ],
)
def test_code_is_refused_in_a_file_but_can_be_pickled(saved, path, model, reason):
    model = clone(model).fit(*collection("series"))
    with pytest.raises(ValueError, match=reason):
        pk.save_model(model, path)
    assert path.read_bytes() == saved
    assert list(path.parent.iterdir()) == [path]
    joblib.dump(model, path)
    assert_same_bits(model, pk.load_model(path, allow_pickle=True), "series")


def test_only_models_are_saved(path):
    search = GridSearchCV(pk.KernelClassifier("gak"), {"penalty": [1]}, cv=2)
    with pytest.raises(TypeError, match=r"not GridSearchCV\. Save its best_estimator_"):
        pk.save_model(search.fit(*collection("series")), path)
    with pytest.raises(TypeError, match="model must be"):
        pk.save_model(path, pk.PathKernel())


def test_every_cut_and_every_altered_byte_is_refused(saved, path):
    for place in [*range(0, 200, 2), *range(200, len(saved), 97), len(saved) - 1]:
        altered = bytearray(saved)
        altered[place] ^= 1
        for content in (saved[:place], altered):
            path.write_bytes(content)
            with pytest.raises(
                ValueError, match=r"cut short|damaged|too long|not a pathkern model"
            ):
                pk.load_model(path)


def test_an_oversized_file_is_refused_unread(saved, path):
    os.truncate(path, 1 << 40)
    with pytest.raises(ValueError, match="too long: it has 1,099,511,627,776 bytes"):
        pk.load_model(path)


def test_a_newer_format_is_refused(saved, path, monkeypatch):
    path.write_bytes(saved.replace(b'"format": 1', b'"format": 2', 1))
    with pytest.raises(ValueError, match=r"format 2.*upgrade pathkern"):
        pk.load_model(path)
    with monkeypatch.context() as future:
        future.setattr(state, "FORMAT", 2)
        pickled = pickle.dumps(Resampler())
    with pytest.raises(ValueError, match=r"format 2.*upgrade pathkern"):
        pickle.loads(pickled)


def rewrite(path, change):
    """Changes the document and mends the header, as docs/saving.md describes them."""
    line, rest = path.read_bytes().split(b"\n", 1)
    header = json.loads(line)
    document, arrays = (
        json.loads(rest[: header["document_bytes"]]),
        rest[header["document_bytes"] :],
    )
    change(document, {entry["class"]: entry for entry in document["objects"]})
    text = json.dumps(document).encode()
    header |= {"document_bytes": len(text), "sha256": hashlib.sha256(text + arrays).hexdigest()}
    path.write_bytes(json.dumps(header).encode() + b"\n" + text + arrays)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda _, of: of["DualTerm"].update({"class": "this.Thing"}), "'this.Thing', unknown"),
        (lambda _, of: of["DualTerm"]["state"].update(extra=1), "newer pathkern"),
        (lambda _, of: of["DualTerm"]["state"].update(view={"eval": ["1"]}), "malformed"),
        (lambda _, of: of["DualTerm"]["state"].update(view={"object": 10**6}), "malformed"),
        (lambda _, of: of["Sequences"]["state"].update(starts={"array": 0}), "malformed"),
        (lambda all_, _: all_["arrays"][0].update(dtype="O"), "malformed"),
        (lambda all_, _: all_["arrays"][0].update(shape=[10**12]), "larger than the file"),
        (lambda all_, _: all_.update(model=3), "holds no model"),
    ],
)
def test_a_malformed_document_is_refused(saved, path, change, reason):
    rewrite(path, change)
    with pytest.raises(ValueError, match=reason):
        pk.load_model(path)
    assert "this" not in sys.modules


def test_a_state_older_than_a_parameter_gets_its_default(saved, path):
    rewrite(path, lambda _, of: of["KernelClassifier"]["state"].pop("penalty"))
    assert pk.load_model(path).penalty == "auto"
