"""The examples run, and the manual's code does what it says."""

import doctest
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

from pathkern.datasets import make_shifted_sines, make_spirals, make_waveforms
from pathkern.kernels import registry

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*_[0-9]_*.py")), ids=lambda p: p.stem)
def test_paper_examples(script, tmp_path, monkeypatch, capsys):
    plt = pytest.importorskip("matplotlib.pyplot")
    plt.switch_backend("agg")
    monkeypatch.syspath_prepend(script.parent)
    monkeypatch.setattr(sys, "argv", [script.name, "--quick", "--out", str(tmp_path)])
    runpy.run_path(str(script), run_name="__main__")
    plt.close("all")
    assert (
        tmp_path / f"{script.stem}.png"
    ).exists() or "chosen settings" in capsys.readouterr().out


def test_demo(capsys):
    pytest.importorskip("tslearn")
    runpy.run_path(str(ROOT / "examples/demo.py"))
    accuracies = [float(line.split()[1]) for line in capsys.readouterr().out.splitlines()[-5:]]
    assert min(accuracies) > 0.75
    assert accuracies[-1] > 0.97


PAGES = [
    page for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")) if ">>>" in page.read_text()
]


def needs_torch(page):
    return ">>> import torch" in page.read_text()


def page_id(page):
    """`make test-torch` selects its pages by this name."""
    return page.name + "-torch" * needs_torch(page)


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_the_manuals_examples(page, monkeypatch, tmp_path):
    if needs_torch(page):
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)  # for the files and pictures that the guides write
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setattr(registry, "_KERNELS", dict(registry._KERNELS))
    text = page.read_text().replace("```", "")
    result = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(text, {}, page.name, None, 0)
    )
    assert result.attempted and not result.failed


def test_generators():
    X, y = make_waveforms(8, noise=0, length=9)
    waves = dict(zip(y, X, strict=True))
    np.testing.assert_allclose(waves["-cosine"], [-1, 0, 1, 0, -1, 0, 1, 0, -1], atol=1e-12)
    assert waves["sawtooth"][:4].tolist() == [-1, -0.5, 0, 0.5]
    assert waves["square"][:4].tolist() == [1, 1, -1, -1]
    assert np.std([len(s) for s in make_waveforms(400, 5, random_state=0)[0]]) == pytest.approx(
        5, 0.1
    )
    X, phases = make_shifted_sines(3, noise=0)
    np.testing.assert_allclose([s[0] for s in X], np.sin(phases))
    points, y = make_spirals(20)
    np.testing.assert_allclose(points[y == 0], -points[y == 1], atol=1e-12)
