import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

import pathkern as pk

plt = pytest.importorskip("matplotlib.pyplot")
plt.switch_backend("agg")


@pytest.fixture(autouse=True)
def closed():
    yield
    plt.close("all")


def test_heatmaps_show_their_numbers():
    kernel = pk.PathKernel()
    assert_allclose(pk.plot.weights(kernel, 3, 5).images[0].get_array(), kernel.weights(3, 5))
    ax = pk.plot.contributions(kernel, "ANNA", "BANANA")
    assert ax.images[0].get_array().sum() == pytest.approx(kernel.pair("ANNA", "BANANA"))
    assert "".join(label.get_text() for label in ax.get_xticklabels()) == "BANANA"
    ax = pk.plot.gram(np.diag([1.0, 2, 3]), ["b", r"$\nope$", "b"])
    assert ax.images[0].get_array().diagonal().tolist() == [2, 1, 3]
    ax.figure.canvas.draw()  # a label is not mathematics


def test_alignment_and_embedding(walks):
    ax = pk.plot.alignment([1, 2, 3], [1, 2, 2, 3])
    assert [line.get_xdata().tolist() for line in ax.lines[:4]] == [[0, 0], [1, 1], [1, 2], [2, 3]]
    ax = pk.plot.embedding("dtw", walks(9, 5, 9), list("aab" * 3))
    assert [len(points.get_offsets()) for points in ax.collections] == [6, 3]


def tick_texts(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def test_kernels_by_name_and_the_series_in_the_margins(rng):
    s, t = rng.normal(size=60).cumsum(), rng.normal(size=50).cumsum()
    assert_allclose(
        pk.plot.weights("path", 3, 5).images[0].get_array(), pk.PathKernel().weights(3, 5)
    )
    ax = pk.plot.contributions("path", s, t)
    assert ax.images[0].get_array().sum() == pytest.approx(pk.PathKernel().fit([s, t]).pair(s, t))
    left, top = ax.child_axes
    assert_allclose(left.lines[0].get_xdata(), s)
    assert_allclose(top.lines[0].get_ydata(), t)
    with pytest.raises(ValueError, match="PathKernel or 'path'"):
        pk.plot.contributions("gak", s, t)


@pytest.mark.parametrize(
    "ordered", [["1", "2", "10"], ["-1", "0.5", "10"], ["c1", "c2", "c10"], [1.0, 2.0, 10.0]]
)
def test_classes_come_in_their_natural_order(ordered):
    y = np.repeat(ordered, 2)[[4, 0, 2, 5, 1, 3]]
    ax = pk.plot.gram(np.diag([3.0, 1, 2, 3, 1, 2]), y)
    assert ax.images[0].get_array().diagonal().tolist() == [1, 1, 2, 2, 3, 3]
    expected = [str(label).removesuffix(".0") for label in ordered]
    assert tick_texts(ax) == expected
    legend = pk.plot.embedding("linear", np.eye(6), y).get_legend()
    assert [text.get_text() for text in legend.get_texts()] == expected


def test_no_labels_and_continuous_ones(rng):
    X, y = rng.normal(size=(30, 5)), rng.normal(size=30)
    assert_allclose(pk.plot.gram(X @ X.T).images[0].get_array(), X @ X.T)
    assert_allclose(pk.plot.gram(np.diag(y), y).images[0].get_array().diagonal(), np.sort(y))
    ax = pk.plot.embedding("linear", X, y)
    (points,) = ax.collections
    assert points.colorbar is not None and ax.get_legend() is None
    assert_allclose(points.get_array(), y)
    assert_allclose(abs(points.get_offsets()), abs(PCA(2).fit_transform(X)), atol=1e-9)
    with pytest.raises(ValueError, match="30 rows"):
        pk.plot.embedding("auto", X, y[1:])


def test_each_cluster_shows_its_medoid(walks, words):
    X = walks(20, 5, 9)
    model = pk.KernelKMeans(5, "gak", 0).fit(X)
    for ax, medoid in zip(pk.plot.clusters(model, X), model.medoid_indices_, strict=True):
        assert_allclose(ax.lines[0].get_ydata(), X[medoid][:, 0])
    X = words(9, 5, 9)
    axes = pk.plot.clusters(pk.KernelKMeans(2, "gak", 0).fit(X), X)
    assert axes[0].texts[0].get_text().split()[-1] in X


def test_an_explanation_lies_over_its_sequence(rng):
    X = rng.normal(size=(10, 12, 2))
    why = pk.explain(pk.KernelClassifier("gak").fit(X, [r"$\a$", "b"] * 5), X[0])
    for channel, ax in enumerate(pk.plot.explanation(why)):
        assert_allclose(ax.lines[0].get_ydata(), X[0, :, channel])
        assert_allclose(ax.images[0].get_array()[0], why.importance[:, channel])
    ax.figure.canvas.draw()
    tokens = [["pay", "$5", "now"], ["see", "you", "now"]]
    why = pk.explain(pk.KernelClassifier("gak").fit(tokens * 2, [0, 1] * 2), tokens[0])
    (ax,) = pk.plot.explanation(why)
    assert [text.get_text() for text in ax.texts] == ["pay", r"\$5", "now"]
    assert_allclose(ax.images[0].get_array()[0], np.repeat(why.importance, [4, 3, 4]))
