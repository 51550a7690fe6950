"""The twin rule: each class gets its own plane or axes, and a row goes to the nearer class."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from .base import PairwiseClassifier, Rule
from .pair import Pair
from .rows import Rows
from .sides import Settings, Side

# Distances that differ by this share are equal: it is above rounding and the solver's tolerance.
TIE = 1e-8


class NearestSideClassifier(PairwiseClassifier):
    """Subclasses solve one class's problem; the other's is the same with the classes exchanged."""

    def _penalties(self) -> tuple[float, float, float, float]:
        """The penalty and ridge of the positive class, then of the negative class."""
        raise NotImplementedError

    def _solve_side(self, pair: Pair, own: Rows, other: Rows, settings: Settings) -> Side:
        raise NotImplementedError

    def _coordinates(self, pair: Pair, first: Settings, second: Settings) -> Pair:
        return pair.narrowed()

    def _solver(self, models: Sequence[Self]) -> Callable[[Pair], Rule]:
        penalties = np.array([model._penalties() for model in models], dtype=np.float64)
        n_axes = np.array([getattr(model, "n_axes", 1) for model in models])
        unit = np.array([getattr(model, "unit_distance", True) for model in models])
        first, first_of = _distinct(penalties[:, 0], penalties[:, 1], int(n_axes.max()))
        second, second_of = _distinct(penalties[:, 2], penalties[:, 3], int(n_axes.max()))

        def solve(pair: Pair) -> Rule:
            pair = self._coordinates(pair, first, second)
            near = self._solve_side(pair, pair.positive, pair.negative, first)
            far = self._solve_side(pair, pair.negative, pair.positive, second)
            # The papers put the other class on the opposite side in their second problem.
            weights = np.stack([near.weights[first_of], -far.weights[second_of]], axis=1)
            offsets = np.stack([near.offsets[first_of], -far.offsets[second_of]], axis=1)
            lengths = np.stack([near.lengths[first_of], far.lengths[second_of]], axis=1)
            return _rule(pair, Side(weights, offsets, lengths), n_axes, unit)

        return solve

    def _score(self, values: np.ndarray) -> np.ndarray:
        distances = np.abs(values[:, :, 0]) if values.shape[2] == 1 else np.linalg.norm(values, axis=2)
        scores = distances[:, 1] - distances[:, 0]
        scores[np.abs(scores) <= TIE * distances[:, 0]] = 0
        return scores


def _distinct(c: np.ndarray, ridge: np.ndarray, n_axes: int) -> tuple[Settings, np.ndarray]:
    """The distinct settings, and each model's place among them."""
    both, place = np.unique(ridge + 1j * c, return_inverse=True)
    return Settings(both.imag, both.real, n_axes), place


def _rule(pair: Pair, sides: Side, n_axes: np.ndarray, unit: np.ndarray) -> Rule:
    """Scale and trim the solutions of each model; `sides` has a second axis for the two classes."""
    exists = sides.lengths > 0
    vanished = ~(exists[:, 0, 0] & exists[:, 1, 0])
    # Each axis can only add to a distance, so both classes keep as many as the one with fewer.
    kept = exists.all(axis=1) & (np.arange(exists.shape[2]) < n_axes[:, None])
    kept[:, 0] = True
    # A plane with w = 0 has no unit normal, so its pair compares raw values.
    scale = kept[:, None] / np.where(exists & (unit & ~vanished)[:, None, None], sides.lengths, 1)
    offsets = sides.offsets * scale
    # With neither plane, constant distances choose the larger class.
    shares = np.array([pair.negative.count, pair.positive.count]) / pair.count
    offsets[~exists[:, :, 0].any(axis=1), :, 0] = shares
    return Rule(pair.contest, pair.space.lift(sides.weights * scale[..., None]), offsets, vanished)
