"""Slow, literal definitions of expected alignments, best paths and pattern search."""

import numpy as np
import reference
from scipy.special import logsumexp


def enumerated_alignment(costs, gamma):
    """Soft-DTW, the expected alignment and its entropy, from every alignment in turn."""
    paths = list(reference.alignments(*costs.shape))
    logs = np.array([-sum(costs[cell] for cell in path) / gamma for path in paths])
    chances = np.exp(logs - logsumexp(logs))
    expected = np.zeros(costs.shape)
    for path, chance in zip(paths, chances, strict=True):
        expected[tuple(np.transpose(path))] += chance
    return -gamma * logsumexp(logs), expected, -sum(p * np.log(p) for p in chances if p)


def table(values, combine, nothing):
    """Every cell of cell = value + combine(predecessors), by anti-diagonals."""
    m, n = values.shape
    cells = np.full((m + 1, n + 1), nothing)
    cells[0, 0] = 0
    for diagonal in range(m + n - 1):
        i = np.arange(max(0, diagonal - n + 1), min(m, diagonal + 1))
        j = diagonal - i
        before = combine(combine(cells[i, j], cells[i + 1, j]), cells[i, j + 1])
        cells[i + 1, j + 1] = values[i, j] + before
    return cells[1:, 1:]


def expected_alignment(log_kappa):
    """log Σ over alignments; and the sum up to each cell, times that from it, over the whole."""
    up_to = table(log_kappa, np.logaddexp, -np.inf)
    onward = table(log_kappa[::-1, ::-1], np.logaddexp, -np.inf)[::-1, ::-1]
    counted_twice = np.where(log_kappa > -np.inf, log_kappa, 0)
    return up_to[-1, -1], np.exp(up_to + onward - counted_twice - up_to[-1, -1])


def by_steps(by_costs, s, t, absolute=False):
    """The chain rule, from the costs to both sequences."""
    gaps = s[:, None] - t
    terms = by_costs[:, :, None] * (np.sign(gaps) if absolute else 2 * gaps)
    return terms.sum(axis=1), -terms.sum(axis=0)


def best_path(costs):
    """DTW's path. Ties go to the diagonal, and then upward."""
    cells = np.pad(table(costs, np.minimum, np.inf), (0, 1), constant_values=np.inf)
    path = [(costs.shape[0] - 1, costs.shape[1] - 1)]
    while path[-1] != (0, 0):
        i, j = path[-1]
        path.append(min([(i - 1, j - 1), (i - 1, j), (i, j - 1)], key=cells.__getitem__))
    return path[::-1]


def z_normalised(windows):
    deviation = windows.std(axis=-2, keepdims=True)
    constant = np.ptp(windows, axis=-2, keepdims=True) == 0
    return (windows - windows.mean(axis=-2, keepdims=True)) / np.where(constant, np.inf, deviation)


def matches(pattern, recording, k, normalise, distances):
    """`distances` takes the pattern and all the windows. Returns (start, distance) pairs."""
    pattern, recording = (np.reshape(z, (len(z), -1)).astype(float) for z in (pattern, recording))
    m = len(pattern)
    windows = np.array([recording[s : s + m] for s in range(len(recording) - m + 1)])
    if normalise:
        pattern, windows = z_normalised(pattern), z_normalised(windows)
    left, found = np.array(distances(pattern, windows)), []
    while len(found) < k and left.min() < np.inf:
        start = int(left.argmin())
        found.append((start, left[start]))
        left[max(0, start - m + 1) : start + m] = np.inf
    return found
