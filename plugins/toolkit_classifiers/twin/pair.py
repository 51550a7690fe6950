"""One binary problem, and the coordinates in which it is solved."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import qr

from .rows import Rows

# A gap between class means below this share of the features' size is rounding.
EQUAL_MEANS = 1e-13


@dataclass(frozen=True)
class Contest:
    """Which classes a score compares (`negative` is None for the rest), and the features that it reads."""

    positive: int
    negative: int | None
    columns: np.ndarray | None = None


@dataclass(frozen=True)
class Space:
    """The coordinates in which a pair is solved.

    `gram` is K(basis, basis), None without a kernel. With a `span`, `features` holds coordinates on that
    orthonormal basis.
    """

    features: np.ndarray
    gram: np.ndarray | None = None
    span: np.ndarray | None = None

    @cached_property
    def products(self) -> np.ndarray:
        """The inner products of the centred rows of `features`."""
        products = np.zeros((len(self.features),) * 2)
        size = max(len(self.features), 512)  # columns at a time, so that wide data is not copied whole
        for start in range(0, self.features.shape[1], size):
            block = self.features[:, start : start + size]
            block = block - block.mean(axis=0)
            products += block @ block.T
        return products

    @cached_property
    def row_span(self) -> "Space":
        """The same rows on an orthonormal basis of themselves."""
        columns = self.features.copy().T
        span, triangle = qr(columns, mode="economic", overwrite_a=True, check_finite=False)
        return Space(np.ascontiguousarray(triangle.T), span=span)

    def lift(self, weights: np.ndarray) -> np.ndarray:
        """Weights on these coordinates as weights on the mapped features."""
        if self.span is None:
            return weights
        return (weights.reshape(-1, weights.shape[-1]) @ self.span.T).reshape(*weights.shape[:-1], -1)


@dataclass(frozen=True)
class Pair:
    """One binary problem."""

    contest: Contest
    space: Space
    positive: Rows
    negative: Rows

    @property
    def count(self) -> int:
        return self.positive.count + self.negative.count

    def narrowed(self) -> "Pair":
        """The same problem with no more features than rows: every solution lies in the span of the rows."""
        if self.positive.width <= len(self.space.features):
            return self
        space = self.space.row_span
        return Pair(
            self.contest,
            space,
            *(Rows(space.features, rows.index) for rows in (self.positive, self.negative)),
        )

    @cached_property
    def variances(self) -> np.ndarray:
        """The variance of each feature over both classes."""
        within = self.positive.squares + self.negative.squares
        weight = self.positive.count * self.negative.count / self.count
        return (within + weight * (self.positive.mean - self.negative.mean) ** 2) / self.count

    @cached_property
    def means_coincide(self) -> bool:
        sizes = np.abs(self.positive.mean) + np.sqrt(self.variances)
        return bool(np.abs(self.positive.mean - self.negative.mean).max() <= EQUAL_MEANS * sizes.max())
