"""Reduce a problem to pairs of classes, and their scores to one score a class."""

from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np

from .kernels import FeatureMap, require_kernel_memory
from .pair import Contest, Pair, Space
from .rows import Rows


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
        require_kernel_memory(largest, largest)
    shared: list[Rows] = []
    for negative, positive in combinations(range(len(members)), 2):
        first, count = len(members[positive]), len(members[positive]) + len(members[negative])
        # A pair with a feature for each of its rows shares nothing with the other pairs.
        if count < len(X) and (feature_map.full or (feature_map.kernel is None and count < X.shape[1])):
            index = np.concatenate([members[positive], members[negative]])
            space = _space(X[index], feature_map)
            contest = Contest(positive, negative, index if feature_map.full else None)
            halves = (Rows(space.features, half) for half in np.split(np.arange(count), [first]))
            yield Pair(contest, space, *halves)
            continue
        if not shared:
            common = _space(X, feature_map)
            shared = [Rows(common.features, index) for index in members]
        yield Pair(Contest(positive, negative), common, shared[positive], shared[negative])


def _one_against_rest(X: np.ndarray, members: list[np.ndarray], feature_map: FeatureMap) -> Iterator[Pair]:
    space = _space(X, feature_map)
    # A scatter for each class is kept only while all of them take less room than the data.
    keep = len(members) * space.features.shape[1] <= len(X)
    classes = [Rows(space.features, index) for index in members] if keep else []
    for own, index in enumerate(members):
        others = np.concatenate(members[:own] + members[own + 1 :])
        rest = Rows(space.features, others, classes[:own] + classes[own + 1 :])
        yield Pair(Contest(own, None), space, classes[own] if keep else Rows(space.features, index), rest)


def _space(X: np.ndarray, feature_map: FeatureMap) -> Space:
    if feature_map.kernel is None or feature_map.basis is None:
        # Tall data is read, and converted, a block at a time.
        return Space(X if len(X) > X.shape[1] else X.astype(np.float64, copy=False))
    basis = X if feature_map.full else feature_map.basis
    require_kernel_memory(len(X), len(basis))
    features = feature_map.kernel(X, basis)
    return Space(features, features if feature_map.full else feature_map(basis))
