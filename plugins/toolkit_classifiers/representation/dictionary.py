"""The training rows as atoms, with the matrices that coders share."""

from functools import cached_property
from typing import cast

import numpy as np
from scipy import linalg

# No N x N matrix is formed past this many atoms (200 MB), unless it is smaller than the data.
GRAM_ATOMS = 5000
# With a ridge below this share of the trace, the normal equations keep too few digits.
WELL_CONDITIONED = 1e-9
# Atoms with this many features for each atom are moved to coordinates on their own span...
WIDE = 2
# ...unless the reciprocal condition number of XX' is below this, as with repeated atoms.
INDEPENDENT = 1e-7


class Dictionary:
    """The atoms X, one a row, after the bias column and the scaling to unit length.

    Codes and residuals depend on inner products alone. With `narrow`, wide atoms are therefore replaced by the
    rows of L, where LL' = XX'. One more column holds a sample's distance from their span.
    """

    def __init__(self, X: np.ndarray, normalize: bool, bias: float, narrow: bool) -> None:
        self.normalize = normalize
        self.constant = bias * np.sqrt(np.vecdot(X, X).mean()) if bias else None
        self.atoms = self._scaled = self._scale(X)
        self._factor = None
        if narrow and X.shape[1] >= WIDE * len(X):
            self._factor = _independent_factor(cast(np.ndarray, self.gram))
        if self._factor is not None:
            self.atoms = np.zeros((len(X), len(X) + 1))
            self.atoms[:, :-1] = self._factor
        self.squares = np.vecdot(self.atoms, self.atoms)
        self._projections: dict[tuple[float, bytes | None], np.ndarray] = {}

    def embed(self, X: np.ndarray) -> np.ndarray:
        """A copy of the samples in the form of the atoms. A zero row stays zero."""
        rows = self._scale(X)
        if self._factor is None:
            return rows
        samples = np.empty((len(rows), len(self._factor) + 1))
        inside = linalg.blas.dtrsm(1.0, self._factor, (rows @ self._scaled.T).T, lower=1, overwrite_b=1).T
        samples[:, :-1] = inside
        samples[:, -1] = np.sqrt(np.maximum(np.vecdot(rows, rows) - np.vecdot(inside, inside), 0))
        return samples

    def _scale(self, X: np.ndarray) -> np.ndarray:
        rows = np.empty((len(X), X.shape[1] + (self.constant is not None)))
        rows[:, : X.shape[1]] = X
        rows[:, X.shape[1] :] = self.constant or 0.0
        if self.normalize:
            lengths = np.sqrt(np.vecdot(rows, rows))
            rows /= np.where(lengths > 0, lengths, 1.0)[:, None]
        return rows

    @cached_property
    def gram(self) -> np.ndarray | None:
        """XX', or None where it would be too large."""
        n_atoms, n_features = self.atoms.shape
        return self.atoms @ self.atoms.T if n_atoms <= max(GRAM_ATOMS, n_features) else None

    def ridge_codes(self, samples: np.ndarray, alpha: float, rows: np.ndarray | None = None) -> np.ndarray:
        """a = (XX' + alpha I)^-1 X q for each sample q, over all the atoms or over `rows` of them."""
        key = alpha, None if rows is None else rows.tobytes()
        if key not in self._projections:
            atoms = self.atoms if rows is None else self.atoms[rows]
            gram = self.gram if rows is None and len(atoms) <= atoms.shape[1] else None
            self._projections[key] = _ridge_projection(atoms, gram, alpha)
        return samples @ self._projections[key].T


def _independent_factor(gram: np.ndarray) -> np.ndarray | None:
    """The lower Cholesky factor, or None where coordinates found through it would lose too many digits."""
    factor, failed = linalg.lapack.dpotrf(gram, lower=True)
    if failed:
        return None
    condition, _ = linalg.lapack.dpocon(factor, np.abs(gram).sum(axis=0).max(), uplo="L")
    return factor if condition >= INDEPENDENT else None


def _ridge_projection(atoms: np.ndarray, gram: np.ndarray | None, alpha: float) -> np.ndarray:
    """(XX' + alpha I)^-1 X, which is also X (X'X + alpha I)^-1: whichever system is the smaller."""
    if alpha < WELL_CONDITIONED * np.vdot(atoms, atoms):
        left, values, right = linalg.svd(atoms, full_matrices=False)
        values[values < np.finfo(float).eps * max(atoms.shape) * values[0]] = 0.0
        return left * (values / (values**2 + alpha)) @ right
    if len(atoms) > atoms.shape[1]:
        return atoms @ _regularized_inverse(atoms.T @ atoms, alpha)
    return _regularized_inverse(atoms @ atoms.T if gram is None else gram, alpha) @ atoms


def _regularized_inverse(products: np.ndarray, alpha: float) -> np.ndarray:
    factor = np.linalg.cholesky(products + alpha * np.eye(len(products)))
    inverse_factor, _ = linalg.lapack.dtrtri(factor, lower=True)
    return inverse_factor.T @ inverse_factor
