"""Draws the picture of explanations.md, from generated data."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import pathkern as pk

HERE = Path(__file__).parent
rng = np.random.default_rng(0)

figure = plt.figure(figsize=(11, 8.5), layout="constrained")
series, symbols, pair = figure.subfigures(3, height_ratios=[3, 1.2, 3.8])

X = rng.normal(size=(80, 300, 2))
for s, start in zip(X[::2], rng.integers(270, size=40), strict=True):
    s[start : start + 30, 1] += 4 * np.hanning(30)
model = pk.KernelClassifier().fit(X[2:], ["fault", "normal"] * 39)
pk.plot.explanation(pk.explain(model, X[0]), series.subplots(2, sharex=True))

texts = ["".join(row) for row in rng.choice(list("ACGT"), (300, 52))]
texts[::2] = [
    s[: (i + 20) % 44] + "GATTACAG" + s[(i + 20) % 44 + 8 :] for i, s in enumerate(texts[::2])
]
model = pk.KernelClassifier().fit(texts[2:], ["bound", "free"] * 149)
pk.plot.explanation(pk.explain(model, texts[0]), symbols.subplots())

steps = np.linspace(0, 1, 150)
s, t = (np.sin(4 * np.pi * steps**power) for power in (1, 1.25))
left, right = pair.subplots(1, 2)
pk.plot.alignment(s, t, left)
pk.plot.contributions("path", s, t, right)
figure.savefig(HERE / "explanations.png", dpi=80)
