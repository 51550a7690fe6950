"""The training rows as atoms, with the matrices that coders share."""

from functools import cached_property

import numpy as np
from scipy import linalg

# No N x N matrix is formed past this many atoms (200 MB), unless it is smaller than the data.
GRAM_ATOMS = 5000
# With a ridge below this share of the trace, the normal equations keep too few digits.
WELL_CONDITIONED = 1e-9


class Dictionary:
    """The atoms X, one a row, after the bias column and the scaling to unit length."""

    def __init__(self, X: np.ndarray, normalize: bool, bias: float) -> None:
        self.normalize = normalize
        self.constant = bias * np.sqrt(np.vecdot(X, X).mean()) if bias else None
        self.atoms = self.embed(X)
        self.squares = np.vecdot(self.atoms, self.atoms)
        self._projections: dict[tuple[float, bytes | None], np.ndarray] = {}

    def embed(self, X: np.ndarray) -> np.ndarray:
        """A copy of the samples in the form of the atoms. A zero row stays zero."""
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
