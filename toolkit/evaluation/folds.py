"""A split's rows, preprocessed, as a classifier is given them."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from toolkit.data.dataset import Dataset
from toolkit.evaluation.cell import Split
from toolkit.evaluation.estimators import UNLABELED, accepts_sparse, checked_labels, class_scores
from toolkit.evaluation.preprocessing import densify


@dataclass(frozen=True, eq=False)
class Fold:
    X_train: Any
    y_train: np.ndarray
    """Positions in `present`, so 0..C-1 even when a rare class has no row here; -1 where hidden."""
    X_test: Any
    present: np.ndarray
    """The dataset's classes that have a labelled training row."""
    n_classes: int
    """In the whole dataset."""

    @property
    def n_bytes(self) -> int:
        return sum(2 * X.data.nbytes if sparse.issparse(X) else X.nbytes for X in (self.X_train, self.X_test))

    def inputs(self, estimator: Any, semi_supervised: bool) -> tuple[Any, np.ndarray, Any]:
        """Copies of (X, y, X_test): the fold serves other fits, and an estimator may write to its input."""
        rows = np.arange(len(self.y_train)) if semi_supervised else np.flatnonzero(self.y_train != UNLABELED)
        return _readable(self.X_train[rows], estimator), self.y_train[rows], self.test_input(estimator)

    def test_input(self, estimator: Any) -> Any:
        return _readable(self.X_test.copy(), estimator)

    def labels(self, answers: Any, n_candidates: int | None = None) -> np.ndarray:
        """The answers of `predict`, or of `predict_grid`, as classes of the dataset."""
        n_rows = self.X_test.shape[0]
        shape, method = (
            ((n_rows,), "predict") if n_candidates is None else ((n_candidates, n_rows), "predict_grid")
        )
        return self.present[checked_labels(answers, shape, len(self.present), method)]

    def scores(self, estimator: Any, X_test: Any) -> np.ndarray:
        """A column for each class of the dataset. One that was not in training ranks no row above another."""
        known = class_scores(estimator, X_test, len(self.present))
        scores = np.full((len(known), self.n_classes), min(known.min(), 0.0))
        scores[:, self.present] = known
        return scores


def _readable(X: Any, estimator: Any) -> Any:
    return densify(X) if sparse.issparse(X) and not accepts_sparse(estimator) else X


def visible_labels(y: np.ndarray, split: Split) -> tuple[np.ndarray, np.ndarray]:
    """The classes with a labelled row, and each training row's position among them."""
    present, codes = np.unique(y[split.labeled], return_inverse=True)
    if split.has_label is None:
        return present, codes
    y_train = np.full(len(split.train), UNLABELED)
    y_train[split.has_label] = codes
    return present, y_train


def possible_inner_folds(dataset: Dataset, split: Split, wanted: int) -> int:
    """As many folds as the rarest class can fill; 0 when tuning is impossible.

    A class with a single labelled row (or group) cannot be validated however few the folds, so it sets no bound.
    """
    y = dataset.y[split.labeled]
    if dataset.groups is not None:
        y = np.unique(np.column_stack([y, dataset.groups[split.labeled]]), axis=0)[:, 0]
    counts = np.bincount(y)
    counts = counts[counts >= 2]
    return min(wanted, int(counts.min())) if len(counts) >= 2 else 0


def inner_splits(dataset: Dataset, split: Split, wanted: int, seed: int) -> Iterator[Split]:
    """Validate on labelled rows. The unlabelled ones train in every fold, but for a validated group's."""
    places = np.arange(len(split.train)) if split.has_label is None else np.flatnonzero(split.has_label)
    y = dataset.y[split.labeled]
    groups = None if dataset.groups is None else dataset.groups[split.train]
    kind = StratifiedKFold if groups is None else StratifiedGroupKFold
    splitter = kind(possible_inner_folds(dataset, split, wanted), shuffle=True, random_state=seed)
    # The plan has already named the rare classes that scikit-learn would warn of.
    with warnings.catch_warnings(action="ignore"):
        folds = list(splitter.split(y, y, None if groups is None else groups[places]))
    for fitted, validated in folds:
        if not len(validated) or len(np.unique(y[fitted])) < 2:
            continue
        held = places[validated]
        keep = np.ones(len(split.train), bool) if groups is None else ~np.isin(groups, groups[held])
        keep[held] = False
        yield Split(
            split.train[keep], split.train[held], None if split.has_label is None else split.has_label[keep]
        )
