"""Slow, literal definitions. Every fast route is tested against these."""

import math
from fractions import Fraction
from functools import cache

import numpy as np


def matrix(function, A, B=None):
    return np.array([[function(s, t) for t in (A if B is None else B)] for s in A])


def normalised(function):
    return lambda s, t: function(s, t) / math.sqrt(function(s, s)) / math.sqrt(function(t, t))


def squared_distances(s, t):
    if isinstance(s[0], str):
        return matrix(lambda x, y: float(x != y), s, t)
    s, t = (np.asarray(z, float).reshape(len(z), -1) for z in (s, t))
    return ((s[:, None] - t) ** 2).sum(axis=2)


def gaussians(s, t, sigma):
    return np.exp(-squared_distances(s, t) / (2 * sigma**2))


def path_recursion(G, a, b):
    """Eq. 8."""

    @cache
    def K(i, j):
        if i == G.shape[0] or j == G.shape[1]:
            return 0.0
        return G[i, j] + a * K(i + 1, j) + a * K(i, j + 1) + b * K(i + 1, j + 1)

    return K(0, 0)


def path_weight(i, j, a, b):
    """Eq. 10."""
    f = math.factorial
    return sum(
        a ** (i + j - 2 * d) * b**d * (f(i + j - d) // (f(d) * f(i - d) * f(j - d)))
        for d in range(min(i, j) + 1)
    )


@cache
def path_weights(m, n, a, b):
    omega = np.zeros((m + 1, n + 1))
    for i in range(m):
        for j in range(n):
            inherited = a * omega[i - 1, j] + a * omega[i, j - 1] + b * omega[i - 1, j - 1]
            omega[i, j] = 1 if i == j == 0 else inherited
    return omega[:m, :n]


def path_sum(G, a=0.3, b=0.4, invariant=True):
    """Eqs. 9 and 12."""
    size = 1 << (max(G.shape) - 1).bit_length()
    omega = path_weights(size, size, a, b)[: G.shape[0], : G.shape[1]]
    return (G * ((omega + omega[::-1, ::-1]) / 2 if invariant else omega)).sum()


def alignments(m, n):
    if m == n == 1:
        yield [(0, 0)]
    for i, j in ((m - 1, n), (m, n - 1), (m - 1, n - 1)):
        if i and j:
            for start in alignments(i, j):
                yield [*start, (m - 1, n - 1)]


def along_every_alignment(table):
    return [[table[cell] for cell in path] for path in alignments(*table.shape)]


def allowed(m, n, radius=None, slope=None):
    i, j = np.indices((m, n))
    if radius is not None:
        return (-radius - max(0, m - n) <= j - i) & (j - i <= radius + max(0, n - m))
    if slope is not None:
        p, q = Fraction(slope).as_integer_ratio()
        cone = (m * j * q <= n * i * p) & (n * i * q <= p * m * j)
        return cone & cone[::-1, ::-1]
    return np.ones((m, n), dtype=bool)


def fold(table, combine, nothing):
    """cell = table + combine(predecessors), by anti-diagonals."""
    m, n = table.shape
    cells = np.full((m + 1, n + 1), nothing)
    cells[0, 0] = 0
    for diagonal in range(m + n - 1):
        i = np.arange(max(0, diagonal - n + 1), min(m, diagonal + 1))
        j = diagonal - i
        before = combine(combine(cells[i, j], cells[i + 1, j]), cells[i, j + 1])
        cells[i + 1, j + 1] = table[i, j] + before
    return cells[m, n]


def dtw_of(costs, **band):
    return math.sqrt(
        fold(np.where(allowed(*costs.shape, **band), costs, np.inf), np.minimum, np.inf)
    )


def dtw(s, t, **band):
    return dtw_of(squared_distances(s, t), **band)


def soft_dtw(s, t, gamma, **band):
    logs = np.where(allowed(len(s), len(t), **band), -squared_distances(s, t) / gamma, -np.inf)
    return -gamma * fold(logs, np.logaddexp, -np.inf)


def log_kappa(costs, sigma, local="cuturi", triangular=None):
    logs = -costs / (2 * sigma**2)
    if triangular:
        i, j = np.indices(costs.shape)
        with np.errstate(divide="ignore"):
            logs = logs + np.log(np.maximum(0, 1 - abs(i - j) / triangular))
    return logs - np.log(2 - np.exp(logs)) if local == "cuturi" else logs


def log_gak_of(costs, sigma, **form):
    return fold(log_kappa(costs, sigma, **form), np.logaddexp, -np.inf)


def log_gak(s, t, sigma, **form):
    return log_gak_of(squared_distances(s, t), sigma, **form)


def vector_polynomials(x, order, second_kind=False):
    terms = [1.0, 2 * x if second_kind else x]
    while len(terms) <= order:
        terms.append(2 * np.dot(x, terms[-1]) - terms[-2])
    return terms[: order + 1]


def polynomial_sum(x, z, order, second_kind=False):
    both = (vector_polynomials(v, order, second_kind) for v in (x, z))
    return sum(np.dot(s, t) for s, t in zip(*both, strict=True))


CHEBYSHEV = {
    "product_chebyshev": lambda x, z, order: math.prod(
        polynomial_sum(u, v, order) / math.sqrt(1 - u * v) for u, v in zip(x, z, strict=True)
    ),
    "generalized_chebyshev": lambda x, z, order: (
        polynomial_sum(x, z, order) / math.sqrt(len(x) - x @ z)
    ),
    "second_kind_chebyshev": lambda x, z, order: (
        polynomial_sum(x, z, order, True) * math.sqrt(len(x) - x @ z)
    ),
    "modified_chebyshev": lambda x, z, order, gamma=0.5: (
        polynomial_sum(x, z, order) * math.exp(-gamma * (x - z) @ (x - z))
    ),
}

BASELINES = {
    "gaussian": lambda x, z, sigma: math.exp(-((x - z) ** 2).sum() / (2 * sigma**2)),
    "laplacian": lambda x, z, sigma: math.exp(-abs(x - z).sum() / sigma),
    "wavelet": lambda x, z, sigma: np.prod(
        np.cos(1.75 * (x - z) / sigma) * np.exp(-((x - z) ** 2) / (2 * sigma**2))
    ),
    "linear": lambda x, z: x @ z,
    "polynomial": lambda x, z, order, beta: ((x @ z + 1) / beta) ** order,
}
