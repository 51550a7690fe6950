"""The problems posed for one class of a pair, and their solutions."""

from dataclasses import dataclass

import numpy as np

from .pair import Pair
from .rows import Rows

# A plane whose values vary by less than this share of their size has w = 0, to the solver's tolerance.
FLAT = 1e-6


@dataclass(frozen=True)
class Settings:
    """Distinct problems for one class: a penalty `c` and a `ridge` each, sorted by ridge and then penalty."""

    c: np.ndarray
    ridge: np.ndarray
    n_axes: int

    def subset(self, chosen: np.ndarray) -> "Settings":
        return Settings(self.c[chosen], self.ridge[chosen], self.n_axes)

    def by_ridge(self) -> list[tuple[float, np.ndarray]]:
        return [(ridge, self.c[self.ridge == ridge]) for ridge in np.unique(self.ridge)]


@dataclass(frozen=True)
class Side:
    """One class's solutions: `weights` (settings, axes, features), `offsets` and `lengths` (settings, axes).

    An axis or plane that does not exist has zero weights and zero length.
    """

    weights: np.ndarray
    offsets: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of_planes(cls, pair: Pair, own: Rows, weights: np.ndarray, at_mean: np.ndarray) -> "Side":
        """Planes from their normals and their values at the class mean; lengths are in the kernel's space."""
        flat = weights**2 @ pair.variances <= (FLAT * at_mean) ** 2
        weights = np.where(flat[:, None], 0, weights)
        dual = weights if pair.space.gram is None else weights @ pair.space.gram
        lengths = np.sqrt(np.maximum(np.einsum("kn,kn->k", weights, dual), 0))
        return cls(weights[:, None], (at_mean - weights @ own.mean)[:, None], lengths[:, None])

    @classmethod
    def of_axes(cls, own: Rows, axes: np.ndarray) -> "Side":
        """Projections measured from the class mean."""
        return cls(axes, -axes @ own.mean, np.linalg.norm(axes, axis=2))
