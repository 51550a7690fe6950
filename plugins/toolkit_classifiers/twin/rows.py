"""The rows of one class, and their mean and scatter, without a copy of the data."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

CACHED_VALUES = 2**16


class Rows:
    """The rows `index` of `features`. Their moments are computed once, on first use.

    `parts` are sets of rows that make up this one: merging their moments saves a pass over the data.
    """

    def __init__(self, features: np.ndarray, index: np.ndarray, parts: Sequence["Rows"] = ()) -> None:
        self.features = features
        self.index = index
        self.parts = parts
        self.count = len(index)
        self.width = features.shape[1]

    @property
    def mean(self) -> np.ndarray:
        return self._moments[0] if self.count > self.width else self._column_moments[0]

    @property
    def squares(self) -> np.ndarray:
        """The diagonal of the scatter."""
        return self.scatter.diagonal() if self.count > self.width else self._column_moments[1]

    @property
    def scatter(self) -> np.ndarray:
        """S = sum (x - mean)(x - mean)', not divided by the count."""
        return self._moments[1]

    def minus(self, centre: np.ndarray, constant: bool = False) -> np.ndarray:
        """The rows less `centre` as a new array, with a last column of ones if `constant`."""
        shifted = np.empty((self.count, self.width + constant))
        shifted[:, self.width :] = 1
        for span, block in self._blocks():
            np.subtract(block, centre, out=shifted[span, : self.width])
        return shifted

    def _blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        # Narrow blocks stay in the cache; wide ones must be tall enough to repay adding up their scatters.
        size = max(CACHED_VALUES // self.width, 4 * self.width)
        for start in range(0, self.count, size):
            span = slice(start, start + size)
            # `take` is the faster, but would first copy the whole of an array in any other layout.
            if self.features.flags.c_contiguous:
                block = self.features.take(self.index[span], axis=0)
            else:
                block = self.features[self.index[span]]
            yield span, block.astype(np.float64, copy=False)

    @cached_property
    def _column_moments(self) -> tuple[np.ndarray, np.ndarray]:
        # Few rows make one block, and the dual form never needs their whole scatter.
        [(_, block)] = self._blocks()
        mean = block.mean(axis=0)
        block -= mean
        return mean, np.einsum("ij,ij->j", block, block)

    @cached_property
    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        if self.parts:
            counts = np.array([part.count for part in self.parts])
            means = np.array([part.mean for part in self.parts])
            mean = counts @ means / self.count
            between = np.sqrt(counts)[:, None] * (means - mean)
            return mean, sum((part.scatter for part in self.parts), between.T @ between)
        # X'X - m mean mean' cancels badly, so the rows are first shifted by the mean of the first block.
        blocks = self._blocks()
        _, block = next(blocks)
        shift = block.mean(axis=0)
        block -= shift
        scatter = block.T @ block
        if len(block) == self.count:
            return shift, scatter
        ones = np.ones(len(block))
        total = ones @ block
        for _, block in blocks:
            block -= shift
            scatter += block.T @ block
            total += ones[: len(block)] @ block
        scatter -= np.outer(total, total / self.count)
        return shift + total / self.count, scatter
