"""Subsequence DTW: the whole of one sequence, aligned with any stretch of another."""

from typing import Any

import numpy as np

from pathkern._data.parameters import whole
from pathkern._data.types import Array
from pathkern._sweep.backend import core
from pathkern.kernels.alignment import paths
from pathkern.kernels.alignment.paths import Path
from pathkern.metrics._arguments import packed_pair, require_numpy
from pathkern.metrics._paths import checked_costs


def dtw_subsequence_path(subseq: Any, longseq: Any, be: Any = None) -> tuple[Path, float]:
    """The least `dtw` between `subseq` and any stretch of `longseq`, after its alignment.

    Of equally good stretches, it takes the one that ends first. It keeps no table.

    >>> dtw_subsequence_path([2, 3], [1, 2, 2, 3, 4])
    ([(0, 2), (1, 3)], 0.0)
    """
    require_numpy(be)
    return paths.best_subsequence(*packed_pair(subseq, longseq, ("subseq", "longseq")))


def subsequence_cost_matrix(subseq: Any, longseq: Any, be: Any = None) -> Array:
    """D[i, j]: the least squared `dtw` between subseq[:i + 1] and a stretch that ends at step j.

    >>> subsequence_cost_matrix([2, 3], [1, 2, 3]).tolist()
    [[1.0, 0.0, 1.0], [5.0, 1.0, 0.0]]
    """
    require_numpy(be)
    table = paths.cost_table(*packed_pair(subseq, longseq, ("subseq", "longseq")))
    core().accumulate_table(paths.SUBSEQUENCE_DTW, table)
    return table


def subsequence_path(acc_cost_mat: Any, idx_path_end: int, be: Any = None) -> Path:
    """The best alignment that ends at this column of a `subsequence_cost_matrix`.

    >>> subsequence_path(subsequence_cost_matrix([2, 3], [1, 2, 3]), 2)
    [(0, 1), (1, 2)]
    """
    require_numpy(be)
    table = np.asarray(acc_cost_mat)
    checked_costs(table[-1:] if table.ndim else table, "The last row of acc_cost_mat")
    i, j = len(table) - 1, whole("idx_path_end", idx_path_end, 0, table.shape[1] - 1)
    path = [(i, j)]
    while i:
        before = ((i - 1, j - 1), (i - 1, j), (i, j - 1)) if j else ((i - 1, 0),)
        i, j = min(before, key=table.item)
        path.append((i, j))
    return path[::-1]
