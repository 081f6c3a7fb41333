import numpy as np
import pytest
from numpy.testing import assert_allclose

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
