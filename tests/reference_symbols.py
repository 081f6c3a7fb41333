"""Slow, literal definitions of the kernels on strings."""

from collections import Counter
from itertools import combinations, pairwise

import numpy as np
from scipy.special import logsumexp


def local_alignment_by_enumeration(s, t, score, gap_open, gap_extend, beta):
    """log(K) / β. A local alignment pairs some steps of s, in order, with as many of t."""

    def gaps(steps):
        return sum(gap_open + (b - a - 2) * gap_extend for a, b in pairwise(steps) if b - a > 1)

    totals = [
        sum(score(s[i], t[j]) for i, j in zip(rows, columns, strict=True))
        - gaps(rows)
        - gaps(columns)
        for size in range(min(len(s), len(t)) + 1)
        for rows in combinations(range(len(s)), size)
        for columns in combinations(range(len(t)), size)
    ]
    return logsumexp(beta * np.array(totals, float)) / beta


def local_alignment_in_logarithms(s, t, score, gap_open, gap_extend, beta):
    """The same by the recurrence, a row at a time."""
    add, opening, extension = np.logaddexp, beta * gap_open, beta * gap_extend
    m = x = y = np.full(len(t) + 1, -np.inf)
    slope, total = extension * np.arange(len(t) + 1), 0.0
    scores = {a: beta * np.array([score(a, b) for b in t]) for a in set(s)}
    for a in s:
        before = add(add(m, x), add(y, 0))[:-1]
        m, x = np.append(-np.inf, scores[a] + before), add(m - opening, x - extension)
        y = np.append(-np.inf, (add.accumulate(add(m, x) + slope) - slope - opening)[:-1])
        total = add(total, add.reduce(m))
    return total / beta


def gapped_kmers(s, k, window, unknown=()):
    """Yields (start, feature) for each choice of k places in each window."""
    for start in range(len(s) - window + 1):
        for places in combinations(range(window), k):
            symbols = tuple(s[start + place] for place in places)
            if not any(symbol in unknown for symbol in symbols):
                yield start, (places, symbols)


def kmer_kernel(s, t, k, window, unknown=()):
    a, b = (Counter(f for _, f in gapped_kmers(z, k, window, unknown)) for z in (s, t))
    return sum(count * b[feature] for feature, count in a.items())


def reverse_complement(s):
    return s[::-1].translate(str.maketrans("ACGT", "TGCA"))
