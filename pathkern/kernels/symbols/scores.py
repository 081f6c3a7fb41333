"""Published substitution scores, and the positive semi-definite kernel that they give."""

from collections.abc import Hashable

import numpy as np

from pathkern._data.parameters import choice
from pathkern._data.types import Array
from pathkern.kernels.symbols.molecules import RESIDUES

# Henikoff and Henikoff (1992), in half bits. It is the default for proteins, which must not depend
# on whether Biopython is installed.
_BLOSUM62 = """
A  4
R -1  5
N -2  0  6
D -2 -2  1  6
C  0 -3 -3 -3  9
Q -1  1  0  0 -3  5
E -1  0  0  2 -4  2  5
G  0 -2  0 -1 -3 -2 -2  6
H -2  0  1 -1 -3  0  0 -2  8
I -1 -3 -3 -3 -1 -3 -3 -4 -3  4
L -1 -2 -3 -4 -1 -2 -3 -4 -3  2  4
K -1  2  0 -1 -3  1  1 -2 -1 -3 -2  5
M -1 -1 -2 -3 -1  0 -2 -3 -2  1  2 -1  5
F -2 -3 -3 -3 -2 -3 -3 -3 -1  0  0 -3  0  6
P -1 -2 -2 -1 -3 -1 -1 -2 -2 -3 -3 -1 -2 -4  7
S  1 -1  1  0 -1  0  0  0 -1 -2 -2  0 -1 -2 -1  4
T  0 -1  0 -1 -1 -1 -1 -2 -2 -1 -1 -1 -1 -2 -1  1  5
W -3 -3 -4 -4 -2 -2 -3 -2 -2 -3 -2 -3 -1  1 -4 -3 -2 11
Y -2 -2 -2 -3 -2 -1 -2 -3  2 -1 -1 -2 -1  3 -3 -2 -2  2  7
V  0 -3 -3 -3 -1 -2 -2 -3 -3  3  1 -2  1 -1 -2 -2  0 -3 -1  4
B -2 -1  3  4 -3  0  1 -1  0 -3 -4  0 -3 -3 -2  0 -1 -4 -3 -3  4
Z -1  0  0  1 -3  3  4 -2  0 -3 -3  1 -1 -3 -1  0 -1 -3 -2 -2  1  4
X  0 -1 -1 -1 -2 -1 -1 -1 -1 -1 -1 -1 -1 -1 -2  0  0 -2 -1 -1 -1 -1 -1
* -4 -4 -4 -4 -4 -4 -4 -4 -4 -4 -4 -4 -4 -4 -4 -4 -4 -4 -4 -4 -4 -4 -4  1
"""
_MEAN_EXPONENT = 2.0  # near that of BLOSUM62's own odds, but the same whatever a matrix's units


def published_scores(name: str) -> tuple[Array, str | tuple[str, ...]]:
    """A substitution matrix and its alphabet."""
    name = name.upper() if isinstance(name, str) else name
    if name == "BLOSUM62":
        rows = [line.split() for line in _BLOSUM62.strip().splitlines()]
        lower = np.array([row[1:] + ["0"] * (len(rows) + 1 - len(row)) for row in rows], float)
        return lower + np.tril(lower, -1).T, "".join(row[0] for row in rows)
    try:
        from Bio.Align import substitution_matrices
    except ImportError as error:
        raise ImportError(
            f"Only BLOSUM62 is built in. The matrix {name!r} needs Biopython: "
            "install the 'bio' extra"
        ) from error
    matrix = substitution_matrices.load(choice("name", name, substitution_matrices.load()))
    return np.array(matrix, float), matrix.alphabet


def molecule_scored(alphabet: tuple[Hashable, ...]) -> str | None:
    """What a matrix with these symbols is for, if they are residues and not, say, codons."""
    letters = set(alphabet)
    return next((m for m in ("protein", "dna") if letters >= set(RESIDUES[m])), None)


def similarities(scores: Array) -> Array:
    """exp(-2 d / mean d), for d(a, b) = S(a, a) + S(b, b) - 2 S(a, b), with a diagonal of 1.

    Log-odds scores are not PSD, but their odds, scaled like this, are or nearly are. Any negative
    eigenvalues are dropped.
    """
    distances = scores.diagonal()[:, None] + scores.diagonal() - 2 * scores
    if distances.min() < 0:
        raise ValueError("With log_odds, no pair may score above the mean of its own two scores")
    kernel = np.exp(-_MEAN_EXPONENT * distances / (distances.mean() or 1))
    spectrum, axes = np.linalg.eigh(kernel)
    if spectrum[0] >= 0:
        return kernel
    root = axes * np.sqrt(spectrum.clip(0))
    root /= np.linalg.norm(root, axis=1, keepdims=True)
    return root @ root.T
