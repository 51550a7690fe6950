"""The generalised eigenproblem, or matrix pencil, that all five projection methods solve."""

from functools import cached_property

import numpy as np
from scipy import linalg

from toolkit_classifiers.semi_supervised.factor import cholesky
from toolkit_classifiers.semi_supervised.graph import EPS


class Pencil:
    """The directions a that maximise |H a|^2 / a'(B + ridge I)a, for a positive semidefinite B.

    With C C' = B + ridge I, they are C'^-1 z for the leading left singular vectors z of C^-1 H'.
    """

    def __init__(self, H: np.ndarray, B: np.ndarray, ridge: float = 0.0) -> None:
        # The ridge on each axis is at least the rounding error of B there, or of the largest axis if B is zero.
        sizes = np.abs(B.diagonal())
        floor = len(B) * EPS * np.where(sizes > 0, sizes, sizes.max() or 1.0)
        self._factor = cholesky(B, np.where(sizes > 0, np.maximum(ridge, floor), ridge or floor))
        self._whitened = linalg.solve_triangular(self._factor, H.T, lower=True, check_finite=False)

    def leading(self, count: int) -> np.ndarray:
        """Up to `count` directions of unit length, best first, without those that H sends to zero."""
        values, vectors = (part[..., :count] for part in self._by_gram_matrix)
        # The Gram matrix is three times as quick as the SVD, but loses the small singular values.
        if len(values) and values[-1] <= 1e-6 * values[0]:
            vectors = self._by_svd[:, :count]
        directions = linalg.solve_triangular(self._factor, vectors, lower=True, trans="T", check_finite=False)
        return directions / np.linalg.norm(directions, axis=0)

    @cached_property
    def _by_gram_matrix(self) -> tuple[np.ndarray, np.ndarray]:
        M = self._whitened
        tall = M.shape[0] > M.shape[1]
        values, vectors = np.linalg.eigh(M.T @ M if tall else M @ M.T)
        return values[::-1], (M @ vectors if tall else vectors)[:, ::-1]

    @cached_property
    def _by_svd(self) -> np.ndarray:
        vectors, values, _ = np.linalg.svd(self._whitened, full_matrices=False)
        return vectors[:, values > 1e-8 * values[0]]
