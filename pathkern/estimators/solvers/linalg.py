"""Factorisations that Ctrl-C can stop, and that threads can share.

Python sees a signal only between calls, and one call of LAPACK can take minutes.
"""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from subprocess import PIPE, Popen
from typing import Any, TypeVar

import numpy as np
from scipy.linalg import get_lapack_funcs

from pathkern._data.types import Array
from pathkern._schedule.tiles import Workers, blocks

T = TypeVar("T")

ONE_THREAD = Workers()
QUICK_EIGH = 1500
"""The order up to which an eigendecomposition takes under a second."""
EIGH_MATRICES = 5
"""What `eigh` needs beside its argument: two copies, two of LAPACK's workspace, and the result."""
_MOST_IN_PROCESS = 1800  # takes just over a second; starting Python takes a tenth of that
_EIGH_PROGRAM = """
import sys
import numpy as np
matrix = np.empty((int(sys.argv[1]),) * 2)
sys.stdin.buffer.readinto(matrix.data)
for result in np.linalg.eigh(matrix):
    sys.stdout.buffer.write(np.ascontiguousarray(result).data)
"""
_PANEL = 192  # wide enough for BLAS to run near its peak
_TILE = 1024  # a product of two such strips takes a fraction of a second


def interruptible(call: Callable[[], T]) -> T:
    """Run foreign code that releases the GIL on another thread, and wait where Ctrl-C reaches.

    After an interruption the call runs on to its end, so it must write to nothing shared, and
    must not use BLAS: see `eigh`.
    """
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(call())
        except BaseException as error:
            result.set_exception(error)

    thread = threading.Thread(target=copy_context().run, args=(run,), daemon=True)
    thread.start()
    while not result.done():
        thread.join(0.1)  # a signal that another thread took does not end a wait
    return result.result()


def eigh(matrix: Array) -> tuple[Array, Array]:
    """The eigenvalues of a symmetric matrix in ascending order, and its eigenvectors.

    A long one runs in a process of its own, which Ctrl-C ends. A thread would not do: OpenBLAS
    hangs if the program exits while one is still inside it.
    """
    if len(matrix) <= _MOST_IN_PROCESS or getattr(sys, "frozen", False) or not sys.executable:
        return np.linalg.eigh(matrix)
    command = [sys.executable, "-P", "-c", _EIGH_PROGRAM, str(len(matrix))]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    spectrum, axes = np.empty(len(matrix)), np.empty(matrix.shape)
    # In its own session, the child does not get the terminal's Ctrl-C and print a traceback.
    with Popen(command, stdin=PIPE, stdout=PIPE, env=environment, start_new_session=True) as child:
        pipes: Any = child.stdin, child.stdout
        try:
            pipes[0].write(np.ascontiguousarray(matrix, np.float64).data)
            pipes[0].close()
            if any(pipes[1].readinto(out.data) < out.nbytes for out in (spectrum, axes)):
                raise np.linalg.LinAlgError(
                    f"The eigendecomposition of a {len(matrix):,} by {len(matrix):,} matrix ended "
                    f"with status {child.wait()}; -9 means that memory ran out"
                )
        finally:
            child.kill()
    return spectrum, axes


def product(left: Array, right: Array, workers: Workers = ONE_THREAD) -> Array:
    """`left @ right`, a strip of rows at a time."""
    out = np.empty((len(left), right.shape[1]), np.result_type(left, right))

    def multiply(rows: slice, _: object) -> None:
        np.matmul(left[rows], right, out=out[rows])

    workers.quiet.run(multiply, blocks(len(left), max(_PANEL, _TILE**3 * 8 // (right.size + 1))))
    return out


def add_row_products(out: Array, table: Array, workers: Workers = ONE_THREAD) -> None:
    """Add `table @ table.T` to `out`, at half the cost of a general product."""

    def multiply(tile: tuple[slice, slice], _: object) -> None:
        rows, columns = tile
        values = table[rows] @ table[columns].T
        out[rows, columns] += values
        if rows != columns:
            out[columns, rows] += values.T

    strips = blocks(len(table), _TILE)
    workers.quiet.run(multiply, [(a, b) for k, a in enumerate(strips) for b in strips[: k + 1]])


def solve(matrices: Array, right: Array) -> Array:
    """`np.linalg.solve` for a stack of positive definite matrices, which may be overwritten."""
    if matrices.shape[-1] <= QUICK_EIGH:
        return np.linalg.solve(matrices, right)
    roots = map(invert_cholesky, matrices)
    return np.array([product(r.T, product(r, b)) for r, b in zip(roots, right, strict=True)])


def row_products(tables: Array) -> Array:
    """`table @ table.T` for each of a stack of tables."""
    if tables.shape[1] <= _TILE:
        return tables @ tables.swapaxes(1, 2)
    out = np.zeros((len(tables), tables.shape[1], tables.shape[1]), tables.dtype)
    for matrix, table in zip(out, tables, strict=True):
        add_row_products(matrix, table)
    return out


def invert_cholesky(matrix: Array, workers: Workers = ONE_THREAD) -> Array:
    """Overwrite a matrix L @ L.T with the inverse of the lower triangular L, and return that.

    Raises LinAlgError unless the matrix is positive definite.
    """
    panels = blocks(len(matrix), _PANEL)
    for panel in panels:
        _factor_columns(matrix, panel, workers.quiet)
    for panel in panels[1:]:
        _invert_rows(matrix, panel, workers.quiet)
    return matrix


def _factor_columns(matrix: Array, panel: slice, workers: Workers) -> None:
    """One step of the left-looking factorisation. The diagonal block is stored inverted."""
    potrf, trtri = get_lapack_funcs(("potrf", "trtri"), (matrix,))
    done, below = matrix[panel, : panel.start], matrix[panel.stop :]
    factor, failed = potrf(matrix[panel, panel] - done @ done.T, lower=True)
    if failed:
        raise np.linalg.LinAlgError("The matrix is not positive definite")
    matrix[panel, panel] = inverse = trtri(factor, lower=True, overwrite_c=True)[0]
    matrix[panel, panel.stop :] = 0

    def update(rows: slice, _: object) -> None:
        below[rows, panel] = (below[rows, panel] - below[rows, : panel.start] @ done.T) @ inverse.T

    workers.run(update, blocks(len(below), _TILE))


def _invert_rows(matrix: Array, panel: slice, workers: Workers) -> None:
    """Forward substitution, given the rows of the inverse above these."""
    scaled = -matrix[panel, panel] @ matrix[panel, : panel.start]

    def update(columns: slice, _: object) -> None:
        nonzero = slice(columns.start, panel.start)
        np.matmul(scaled[:, nonzero], matrix[nonzero, columns], out=matrix[panel, columns])

    workers.run(update, blocks(panel.start, _PANEL))
