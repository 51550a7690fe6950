"""Reduce a problem to pairs of classes, and their scores to one score a class."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.linalg import qr

from .kernels import FeatureMap, require_memory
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

    `gram` is K(basis, basis), None without a kernel. With fewer rows than features, `features` holds the
    rows' coordinates on `span`, an orthonormal basis of them: every solution lies there.
    """

    features: np.ndarray
    gram: np.ndarray | None = None
    span: np.ndarray | None = None

    @cached_property
    def products(self) -> np.ndarray:
        """The inner products of the centred rows of `features`."""
        centred = self.features - self.features.mean(axis=0)
        return centred @ centred.T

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

    def variances(self) -> np.ndarray:
        """The variance of each feature over both classes."""
        within = self.positive.squares + self.negative.squares
        weight = self.positive.count * self.negative.count / self.count
        return (within + weight * (self.positive.mean - self.negative.mean) ** 2) / self.count

    def means_coincide(self) -> bool:
        sizes = np.abs(self.positive.mean) + np.sqrt(self.variances())
        return bool(np.abs(self.positive.mean - self.negative.mean).max() <= EQUAL_MEANS * sizes.max())


def pairs(X: np.ndarray, members: list[np.ndarray], feature_map: FeatureMap, scheme: str) -> Iterator[Pair]:
    """The binary problems, one at a time. `members` holds the row numbers of each class."""
    if scheme == "ovr" and len(members) > 2:
        return _one_against_rest(X, members, feature_map)
    return _one_against_one(X, members, feature_map)


def tally(scores: Iterable[tuple[Contest, np.ndarray]], n_classes: int) -> np.ndarray:
    """One score a class, on a new first axis, as scikit-learn's one-vs-one and one-vs-rest wrappers give."""
    for number, (contest, score) in enumerate(scores):
        if n_classes == 2:
            return np.stack([np.zeros_like(score), score])
        if number == 0:
            votes, margins = np.zeros((2, n_classes, *score.shape))
        margins[contest.positive] += score
        if contest.negative is not None:
            margins[contest.negative] -= score
            wins = score > 0
            votes[contest.positive] += wins
            votes[contest.negative] += ~wins
    # Squeezed into (-1/3, 1/3), the margins can only settle a tie of votes.
    return margins if contest.negative is None else votes + margins / (3 * (np.abs(margins) + 1))


def _one_against_one(X: np.ndarray, members: list[np.ndarray], feature_map: FeatureMap) -> Iterator[Pair]:
    if feature_map.full:
        largest = sum(sorted(map(len, members))[-2:])
        require_memory(largest, largest)
    shared: list[Rows] = []
    for negative, positive in combinations(range(len(members)), 2):
        first, count = len(members[positive]), len(members[positive]) + len(members[negative])
        if feature_map.full or (feature_map.kernel is None and count < X.shape[1]):
            index = np.concatenate([members[positive], members[negative]])
            space = _own_space(X[index], feature_map)
            contest = Contest(positive, negative, index if feature_map.full else None)
            halves = (Rows(space.features, half) for half in np.split(np.arange(count), [first]))
            yield Pair(contest, space, *halves)
            continue
        if not shared:
            common = _shared_space(X, feature_map)
            shared = [Rows(common.features, index) for index in members]
        yield Pair(Contest(positive, negative), common, shared[positive], shared[negative])


def _one_against_rest(X: np.ndarray, members: list[np.ndarray], feature_map: FeatureMap) -> Iterator[Pair]:
    if feature_map.full:
        require_memory(len(X), len(X))
    if feature_map.full or (feature_map.kernel is None and len(X) < X.shape[1]):
        space = _own_space(X.copy(), feature_map)
    else:
        space = _shared_space(X, feature_map)
    # A scatter for each class is kept only while all of them take less room than the data.
    keep = len(members) * space.features.shape[1] <= len(X)
    classes = [Rows(space.features, index) for index in members] if keep else []
    for own, index in enumerate(members):
        others = np.concatenate(members[:own] + members[own + 1 :])
        rest = Rows(space.features, others, classes[:own] + classes[own + 1 :])
        yield Pair(Contest(own, None), space, classes[own] if keep else Rows(space.features, index), rest)


def _own_space(rows: np.ndarray, feature_map: FeatureMap) -> Space:
    """Coordinates with one dimension a row. Overwrites `rows`."""
    if feature_map.kernel is not None:
        gram = feature_map.kernel(rows, rows)
        return Space(gram, gram)
    columns = rows.astype(np.float64, copy=False).T
    span, triangle = qr(columns, mode="economic", overwrite_a=True, check_finite=False)
    return Space(np.ascontiguousarray(triangle.T), span=span)


def _shared_space(X: np.ndarray, feature_map: FeatureMap) -> Space:
    if feature_map.basis is None:
        return Space(X)
    require_memory(len(X), len(feature_map.basis))
    return Space(feature_map(X), feature_map(feature_map.basis))
