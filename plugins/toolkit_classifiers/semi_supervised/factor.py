"""Factorisations of symmetric positive definite matrices."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import splu

from toolkit_classifiers.semi_supervised.graph import EPS


def cholesky(matrix: np.ndarray, ridge: float | np.ndarray = 0.0) -> np.ndarray:
    """The lower triangular C with C C' = matrix + diag(ridge). Only the upper triangle of `matrix` is read.

    Where rounding has made the sum indefinite, its diagonal grows by the least share that repairs it.
    """
    diagonal = matrix.diagonal() + ridge
    for share in (0.0, *(len(matrix) * EPS * 10.0 ** np.arange(18))):
        work = np.array(matrix.T, order="F")
        np.fill_diagonal(work, diagonal + share * np.abs(diagonal))
        factor, failed = linalg.lapack.dpotrf(work, lower=True, overwrite_a=True)
        if not failed and np.isfinite(factor.diagonal()).all():
            return factor
    raise ValueError("The weights are too extreme for double precision. Keep each between 1e-12 and 1e12.")


def solver(matrix: np.ndarray | sparse.sparray, ridge: float | np.ndarray = 0.0) -> Callable[..., np.ndarray]:
    """The function that solves (matrix + diag(ridge)) x = b, for a dense or a sparse matrix."""
    if isinstance(matrix, np.ndarray):
        return partial(linalg.cho_solve, (cholesky(matrix, ridge), True), check_finite=False)
    total = matrix + sparse.diags_array(np.full(matrix.shape[0], ridge))
    # Pivoting on the diagonal is stable here, and like Cholesky it is blind to the scale of each variable.
    return splu(total.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}).solve
