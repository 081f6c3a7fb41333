"""The kernels on local shapes, computed slowly and literally."""

from itertools import pairwise, product

import numpy as np


def view(s, X, name):
    """A view of the series s, as (steps, channels), given the training series X."""
    if name == "shapes":
        return (s - s.mean(axis=0)) / np.where(s.std(axis=0) > 0, s.std(axis=0), 1)
    s = (s - np.concatenate(X).mean(axis=0)) / np.concatenate(X).std(axis=0)
    for _ in range({"differences": 1, "slopes": 1, "bends": 2}.get(name, 0)):
        s = np.diff(s, axis=0, prepend=s[:1])
    n, centred = len(s), s - s.mean(axis=0)
    if name == "envelope":
        waves = [np.exp(2j * np.pi * k * np.arange(n) / n) for k in range(1, n // 2 + 1)]
        analytic = np.zeros(s.shape, complex)
        for k, wave in enumerate(waves, 1):
            analytic += (1 if 2 * k == n else 2) * np.outer(wave, wave.conj() @ centred) / n
        return abs(analytic)
    if name.endswith("spectrum"):
        period = round(np.median([len(t) for t in X]))
        waves = np.exp(-2j * np.pi * np.outer(range(1, period // 2 + 1), range(n)) / period)
        if name == "spectrum":
            return np.sqrt(abs(waves @ centred) / np.sqrt(n))
        return np.log(abs(waves * np.hanning(n + 2)[1:-1] @ centred) / np.sqrt(n) + 1e-4)
    return s


def windows(s, mix, shape, taps, overhang, hop=0, dtype=float):
    """The windows of one bank, as rows."""
    dilation, radius, edges = shape
    signal = [(s @ mix)[max(0, t - radius) : t + radius + 1].mean() for t in range(len(s))]
    padding, span = overhang * dilation, (taps - 1) * dilation + 1
    while len(s) + 2 * padding < span:
        padding += 1
    padded = np.pad(np.array(signal, dtype), padding, "edge" if edges else "constant")
    starts = range(0, len(padded) - span + 1, max(1, int(hop * dilation)))
    return np.array([padded[start : start + span : dilation] for start in starts])


def segments_of(rows, count):
    edges = np.arange(count + 1) * len(rows) // count
    return [rows[a : max(b, a + 1)] for a, b in pairwise(edges)]


def shapelet_statistics(s, learnt, segments):
    """(segments, 2, banks, shapelets): least squared distances, and roots of the shares near."""
    banks = []
    for mix, shape, shapelets, thresholds in zip(
        learnt.mixes, learnt.shapes, learnt.shapelets, learnt.thresholds, strict=True
    ):
        rows = windows(s, mix, shape, len(shapelets), 2, 0.25)
        if learnt.match in ("shape", "centred"):
            rows = rows - rows.mean(axis=1, keepdims=True)
        if learnt.match == "shape":
            rows = rows / np.sqrt((rows**2).sum(axis=1, keepdims=True) + 1e-6)
        distances = ((rows[:, :, None] - shapelets) ** 2).sum(axis=1)
        radii = (shapelets**2).sum(axis=0) - 2 * thresholds
        parts = segments_of(distances, segments)
        banks.append([(d.min(axis=0), np.sqrt((d <= radii).mean(axis=0))) for d in parts])
    return np.transpose(banks, (1, 2, 0, 3))


def winner_shares(s, learnt, segments, hop):
    """(segments, statistics): roots of the shares of wins, with every rival's response computed."""
    signs = np.array(list(product([-1, 1], repeat=5)))[:, ::-1]
    banks = []
    for mix, shape, groups in zip(learnt.mixes, learnt.shapes, learnt.generators, strict=True):
        rows = windows(s, mix, shape, 9, 4, hop)
        # A tie goes to the filter with the fewest plus signs.
        responses = np.einsum("wk,gkm,rm->wgr", rows, groups, signs) - 2.3576e-6 * signs.sum(axis=1)
        wins = responses.argmax(axis=2)[:, :, None] == np.arange(32)
        banks.append([np.sqrt(part.mean(axis=0)) for part in segments_of(wins, segments)])
    return np.swapaxes(banks, 0, 1).reshape(segments, -1)


def interval_quantiles(s, depth, length):
    """Those of s, where the training series had this length."""
    found = []
    for level in range(depth):
        count = min(32 if level < 2 else 8, max(1, -(-(length // 2**level) // 4)))
        for half in range(2 ** (level + 1) - 1):
            start, stop = (k * len(s) // 2 ** (level + 1) for k in (half, half + 2))
            part = s[start : max(stop, start + 1)]
            quantiles = np.quantile(part, np.linspace(0, 1, count) if count > 1 else [0.5], axis=0)
            quantiles[1::2] -= part.mean(axis=0)
            found.append(quantiles)
    return np.concatenate(found).ravel()


def squashed(table):
    """From (sequences, segments, statistics) to u and u² side by side, for 8 to 15 sequences."""
    ordered = np.sort(table, axis=0)
    spread = 1.01 * (ordered[-2] - ordered[1]).mean(axis=0) + 1e-5
    z = 2.5 * (table - np.median(table, axis=0)) / spread
    u = z / np.sqrt(1 + z**2)
    return np.concatenate([u, u**2 - 1 / 3], axis=2)


def cosines(gram):
    return gram / np.sqrt(np.outer(gram.diagonal(), gram.diagonal()))
