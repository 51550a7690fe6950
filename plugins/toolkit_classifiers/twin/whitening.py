"""Cholesky factors M = LL'. In the coordinates u = L'w a quadratic term w'Mw becomes |u|^2."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import dtrsm, dtrsv
from scipy.linalg.lapack import dpotrf

from .rows import Rows

BATCH_VALUES = 2**18
EPSILON = np.finfo(np.float64).eps


@dataclass(frozen=True)
class Whitener:
    """A lower factor for each of several problems, in Fortran order. Arrays hold a row for each."""

    factors: Sequence[np.ndarray]

    def whiten(self, rows: np.ndarray) -> np.ndarray:
        """L^-1 x, so that x'w = (L^-1 x)'u. One row serves every problem."""
        return self._solve(np.broadcast_to(rows, (len(self.factors), rows.shape[-1])), transposed=False)

    def weights(self, solutions: np.ndarray) -> np.ndarray:
        """w = L'^-1 u."""
        return self._solve(solutions, transposed=True)

    def _solve(self, rows: np.ndarray, transposed: bool) -> np.ndarray:
        rows = np.array(rows, order="C")
        for factor, row in zip(self.factors, rows, strict=True):
            dtrsv(factor, row, 1, 0, 1, transposed, 0, 1)  # lower, in place; keywords would double the cost
        return rows


def add_ridge(matrices: np.ndarray, ridge: np.ndarray | float) -> np.ndarray:
    """Add each ridge to its matrix in place. One that rounding would swallow is raised until it counts."""
    diagonals = np.einsum("...ii->...i", matrices)
    diagonals += np.maximum(np.asarray(ridge)[..., None], 8 * matrices.shape[-1] * EPSILON * diagonals)
    return matrices


def cholesky(matrix: np.ndarray) -> np.ndarray:
    """Factorise a symmetric matrix in place. Only the lower triangle of the result has a meaning."""
    factor, failed = dpotrf(matrix.T, 1, 0, 1)  # lower, not cleaned, in place
    if failed or not factor[-1, -1] < np.inf:
        raise ValueError("The features are too large to solve for: scale them, for example to [0, 1].")
    return factor


def whiten_all(factor: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """L^-1 x for many rows and one factor, in place."""
    return dtrsm(1.0, factor, rows.T, lower=1, overwrite_b=1).T


def scatter_factors(
    own: Rows, other: Rows, c: np.ndarray, ridge: np.ndarray
) -> Iterator[tuple[slice, Whitener]]:
    """Factors of S_own + c S_other + ridge I, in batches that share one buffer: use each before the next."""
    size = min(max(BATCH_VALUES // own.width**2, 1), len(c))
    own_scatter, other_scatter = own.scatter, other.scatter
    buffer = np.empty((size, own.width, own.width))
    for start in range(0, len(c), size):
        span = slice(start, start + size)
        matrices = np.multiply(c[span, None, None], other_scatter, out=buffer[: len(c[span])])
        matrices += own_scatter
        yield span, Whitener([cholesky(matrix) for matrix in add_ridge(matrices, ridge[span])])
