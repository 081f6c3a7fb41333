"""Pictures of kernels, clusters and explanations, with matplotlib.

Each draws on `ax` or on a new figure, and returns what it drew on: one `Axes`, or an array of them.
"""

from importlib.util import find_spec

if find_spec("matplotlib") is None:
    raise ImportError("pathkern.plot needs matplotlib: install the 'plot' extra")

from pathkern.plot._kernels import contributions, embedding, gram, weights
from pathkern.plot._series import alignment, clusters, explanation

__all__ = ["alignment", "clusters", "contributions", "embedding", "explanation", "gram", "weights"]
