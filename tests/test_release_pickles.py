"""What users pickled with version 0.1.0 opens, whole, with the same predictions.

The files are that version's own, and never change. If a test here fails after a change to what a
fitted object holds, mend pathkern/saving/release_pickles.py.
"""

import pickle
import zipfile
from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from stored.cases import collection, outputs

import pathkern as pk

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")

ARCHIVE = zipfile.ZipFile(Path(__file__).parent / "stored" / "0.1.0" / "pickles.zip")
FITTED = [name for name in ARCHIVE.namelist() if name.endswith((".pkl", ".joblib"))]
# What a model has now, and only fitting it again could give. Predictions must not need these.
NOT_RECOVERABLE = {"layout_", "medoid_indices_", "candidates_"}
HOLD_OTHERS_CODE = ("users", "function", "precomputed", "mixed", "search", "raw_chebyshev")


@pytest.fixture
def opened(tmp_path):
    return lambda name: pk.load_model(ARCHIVE.extract(name, tmp_path), allow_pickle=True)


def assert_same_outputs(model, name):
    found = outputs(model, name.split("-")[0])
    expected = np.load(ARCHIVE.open(f"{Path(name).stem}.npz"))
    # Window features are float32, and so may differ between back ends in their last bits.
    tolerance = 1e-5 if any(part in name for part in ("32", "auto", "window", "svc.")) else 1e-9
    assert expected.files
    for method, values in expected.items():
        assert_allclose(found[method], values, tolerance, tolerance * np.abs(values).max())


@pytest.mark.parametrize("name", FITTED)
def test_a_pickle_opens_with_the_same_outputs_and_can_be_saved_again(opened, tmp_path, name):
    model = opened(name)
    assert_same_outputs(model, name)
    assert_same_outputs(pickle.loads(pickle.dumps(model)), name)
    if not any(part in name for part in HOLD_OTHERS_CODE):
        pk.save_model(model, tmp_path / "again")
        assert_same_outputs(pk.load_model(tmp_path / "again"), name)


@pytest.mark.parametrize(
    "name", [n for n in FITTED if n.endswith(".pkl") and "auto" not in n and "search" not in n]
)
def test_a_migrated_model_has_all_that_a_new_one_has(opened, name):
    old = opened(name)
    X, y = collection(name.split("-")[0])
    new = clone(old).fit(X, y)
    assert vars(old).keys() | NOT_RECOVERABLE == vars(new).keys() | NOT_RECOVERABLE


def test_what_was_learnt_and_chosen_is_kept(opened):
    X, _ = collection("series")
    model = opened("series-svr.pkl")
    assert_allclose(model.kernel_.sigma_, pk.GlobalAlignmentKernel().fit(X).sigma_, rtol=1e-12)
    assert_array_equal(np.array(list(model.kernel_.X_fit_))[..., 0], X[model.support_])
    model = opened("series-auto.pkl")
    assert model.n_features_in_ == 12
    assert model.penalty_ == model.choices_[0]["penalty"]
    assert opened("series-users_sequences.pkl").sigma_ == np.std(X.mean(axis=1))
    with pytest.raises(ValueError, match="holds no training data"):
        opened("rows-primal_linear.pkl").kernel_.transform(np.ones((2, 3)))


def test_unfitted_objects_keep_their_meaning(opened):
    models = opened("unfitted.pickle")
    assert models["window_path"].normalize is False
    assert models["svc"].kernel.normalize is False
    assert models["dtw"].get_params() == pk.DTWKernel(sakoe_chiba_radius=2).get_params()
    for name in ("window_path", "svc_binary", "users_sequences", "precomputed"):
        X, y = collection("series")
        model = models[name].fit(X, y.clip(0, 1) if "binary" in name else y)
        assert outputs(model, "series")


@pytest.mark.parametrize("name", [*FITTED, "unfitted.pickle"])
def test_a_plain_load_says_how_to_open_it(name):
    with pytest.raises((ValueError, ImportError), match=r"load_model\(path, allow_pickle=True\)"):
        (joblib.load if name.endswith(".joblib") else pickle.load)(ARCHIVE.open(name))


def test_a_pickle_is_opened_only_on_request_and_only_if_whole(tmp_path):
    path = Path(ARCHIVE.extract("series-svr.pkl", tmp_path))
    with pytest.raises(ValueError, match="allow_pickle=True"):
        pk.load_model(path)
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(ValueError, match="not a model file or a whole pickle"):
        pk.load_model(path, allow_pickle=True)
