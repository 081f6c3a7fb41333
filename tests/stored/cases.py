"""The data, the user's classes and the outputs of stored models. Every version can run this."""

import threading
import warnings

import numpy as np

import pathkern as pk

METHODS = ("predict", "predict_proba", "decision_function", "score_samples", "transform")


def collection(kind, count=12, seed=0):
    """Sequences or rows of three classes, with their labels. RandomState's stream is frozen."""
    rng, y = np.random.RandomState(seed), np.arange(count) % 3
    if kind in ("words", "tokens"):
        letters = [rng.choice(list("ACGT"[c : c + 2] * 2 + "ACGT"), 8 + c) for c in y]
        X = ["".join(word) for word in letters]
        return (X if kind == "words" else [[(c, ord(c)) for c in word] for word in X]), y
    if kind == "letters":
        return ["ACG"[c] for c in y], y
    if kind == "rows":
        return rng.normal(size=(count, 3)) * (1 + seed) + y[:, None], y
    channels = 2 if kind == "ragged" else 1
    lengths = rng.randint(10, 15, count) if kind == "ragged" else [12] * count
    waves = [np.sin(np.arange(n) * (1 + c) / 3)[:, None] for n, c in zip(lengths, y, strict=True)]
    X = [wave + 0.5 * rng.normal(size=(len(wave), channels)) for wave in waves]
    return (X if kind == "ragged" else np.array(X)[..., 0]), y


def outputs(model, kind):
    """What each of a fitted model's methods gives for new data."""
    X, _ = collection(kind, 6, seed=1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that exact features span only the training data
        found = {name: getattr(model, name)(X) for name in METHODS if hasattr(model, name)}
        if not found:
            found["kneighbors"] = model.kneighbors(X)
    return {
        k: np.concatenate(v) if isinstance(v, list) else np.asarray(v) for k, v in found.items()
    }


class MeanGap(pk.SequenceKernel):
    """A user's kernel that learns something."""

    is_psd = True

    def __init__(self, rate=1.0):
        self.rate = rate

    def fit(self, X, y=None):
        self.sigma_ = float(np.std([np.mean(s) for s in X]))
        return super().fit(X)

    def evaluate(self, s, t):
        return np.exp(-self.rate * ((s.mean() - t.mean()) / self.sigma_) ** 2)


class Cauchy(pk.VectorKernel):
    is_psd = True

    def evaluate(self, x, y):
        return 1 / (1 + city_blocks(x, y))


class Forgetful(Cauchy):
    """A user's kernel that pickles itself, to leave out what cannot be."""

    def __init__(self):
        self._lock = threading.Lock()

    def __getstate__(self):
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state):
        vars(self).update(state, _lock=threading.Lock())


class NarrowGak(pk.GlobalAlignmentKernel):
    """A user's preset of a built-in kernel."""

    def __init__(self, sigma="auto"):
        super().__init__(sigma, triangular=6)


def city_blocks(x, y):
    return np.abs(x[:, None] - y).sum(axis=2)
