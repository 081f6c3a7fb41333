"""LCSS, the discrete Fréchet distance and subsequence DTW, a cell at a time."""

import numpy as np
from reference import allowed, squared_distances


def lcss(s, t, eps, **band):
    matches = (np.sqrt(squared_distances(s, t)) <= eps) & allowed(len(s), len(t), **band)
    table = np.zeros((len(s) + 1, len(t) + 1))
    for i, j in np.ndindex(matches.shape):
        skipping = max(table[i, j + 1], table[i + 1, j])
        table[i + 1, j + 1] = table[i, j] + 1 if matches[i, j] else skipping
    return table[-1, -1] / min(len(s), len(t))


def frechet(s, t, **band):
    distances = np.where(allowed(len(s), len(t), **band), np.sqrt(squared_distances(s, t)), np.inf)
    table = np.full((len(s) + 1, len(t) + 1), np.inf)
    table[0, 0] = 0
    for i, j in np.ndindex(distances.shape):
        before = min(table[i, j], table[i, j + 1], table[i + 1, j])
        table[i + 1, j + 1] = max(distances[i, j], before)
    return table[-1, -1]


def subsequence_costs(s, t):
    """For each step of t, the squared DTW distance from s to the best part of t that ends there."""
    costs = squared_distances(s, t)
    table = np.full((len(s) + 1, len(t) + 1), np.inf)
    table[0] = 0
    for i, j in np.ndindex(costs.shape):
        table[i + 1, j + 1] = costs[i, j] + min(table[i, j], table[i, j + 1], table[i + 1, j])
    return table[-1, 1:]
