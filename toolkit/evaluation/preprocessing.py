"""Preprocess the rows of one fold. Each step is fitted on the training rows, and sees no hidden label."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from toolkit.data.dataset import Dataset
from toolkit.design.split import UNLABELED, Split
from toolkit.evaluation.blueprint import Blueprint, Loader, make_values
from toolkit.evaluation.cell import Preprocessing
from toolkit.evaluation.encoding import Coded, Encoder, has_gaps
from toolkit.evaluation.estimators import build, densify, readable_by, seed_global_generators
from toolkit.evaluation.folds import Fold, take_rows
from toolkit.evaluation.label_parameters import Relabeller


def build_relabelled(
    blueprint: Blueprint, changes: dict[str, Any], load: Loader, relabeller: Relabeller, seed: int
) -> Any:
    """The blueprint's estimator, with these parameters changed, for a fit on labels 0..C-1."""
    # A network draws its first weights as it is built.
    seed_global_generators(seed)
    maker, params = load(blueprint.code), make_values(blueprint.params | changes, load)
    # A class may hand an argument on in its `__init__`, so it gets that translated from the start.
    direct = {name: value for name, value in params.items() if isinstance(maker, type) and "__" not in name}
    estimator = build(maker, params | relabeller.params(direct), seed)
    if nested := relabeller.changes(estimator, done=direct):
        estimator.set_params(**nested)
    return estimator


def preprocess(dataset: Dataset, split: Split, preprocessing: Preprocessing, load: Loader, seed: int) -> Fold:
    """The split's rows as a classifier gets them. Without test rows, the fold is fitted to take any new ones."""
    labels = split.training_labels(dataset.y)
    present = np.unique(labels[labels != UNLABELED])
    y = np.where(labels == UNLABELED, UNLABELED, np.searchsorted(present, labels))
    relabeller = Relabeller(dataset.classes, present.tolist(), dataset.positive)
    steps = [build_relabelled(step, {}, load, relabeller, seed) for step in preprocessing.steps]
    fitted = []
    if preprocessing.encoding == "raw":
        frame = dataset.to_frame()
        train, test = frame.iloc[split.train], frame.iloc[split.test]
    else:
        one_hot, is_wide = preprocessing.encoding != "codes", preprocessing.encoding == "sparse one-hot"
        encoder = Encoder(
            dataset.categorical, dataset.text, one_hot, is_wide, steps.pop() if is_wide and steps else None
        )
        rows, test = Coded.of(dataset, split.train), Coded.of(dataset, split.test)
        expect_gaps = not len(split.test) or has_gaps(rows.X) or has_gaps(test.X)
        train = encoder.fit_transform(rows, expect_gaps=expect_gaps)
        test = encoder.transform(test) if len(split.test) else None
        fitted.append(encoder)
    for step in steps:
        seed_global_generators(seed)
        if is_sampler(step):
            train, y = _resample(step, readable_by(step, train), y)
        else:
            train = _fit_transform(step, readable_by(step, train), y)
            test = _as_rows(step.transform(readable_by(step, test))) if len(split.test) else None
            fitted.append(step)
    if test is not None and not sparse.issparse(train):
        test = densify(test)
    return Fold(train, y, test, relabeller, tuple(fitted))


def is_sampler(step: Any) -> bool:
    return hasattr(step, "fit_resample") and not hasattr(step, "transform")


def class_neighbours(step: Any) -> str | None:
    """The parameter that counts the neighbours which an over-sampler seeks within a class, as SMOTE does."""
    names = ("k_neighbors", "n_neighbors") if getattr(step, "_sampling_type", "") == "over-sampling" else ()
    return next((name for name in names if isinstance(getattr(step, name, None), int)), None)


def with_features(dataset: Dataset, X: Any) -> Dataset:
    """The dataset with other values. In a user's DataFrame, the columns that did not change keep their dtypes."""
    changed = replace(dataset, X=X, frame=None)
    if dataset.frame is None:
        return changed
    frame, new = dataset.frame.copy(deep=False), changed.to_frame()
    for column in range(X.shape[1]):
        if not np.array_equal(densify(X[:, [column]]), densify(dataset.X[:, [column]]), equal_nan=True):
            frame.isetitem(column, new.iloc[:, column])
    return replace(changed, frame=frame)


def _resample(sampler: Any, X: Any, y: np.ndarray) -> tuple[Any, np.ndarray]:
    if (name := class_neighbours(sampler)) and 1 < (rarest := int(np.bincount(y).min())) <= getattr(
        sampler, name
    ):
        sampler.set_params(**{name: rarest - 1})
    X, resampled = sampler.fit_resample(X, y.copy())
    if not np.array_equal(np.unique(resampled), np.unique(y)):
        raise ValueError(f"the sampler {type(sampler).__name__} left a class with no training rows")
    return _as_rows(X), np.asarray(resampled)


def _fit_transform(step: Any, X: Any, y: np.ndarray) -> Any:
    def fit_transform(rows: Any, labels: np.ndarray | None) -> Any:
        if hasattr(step, "fit_transform"):
            return _as_rows(step.fit_transform(rows, labels))
        step.fit(rows.copy(), labels)
        return _as_rows(step.transform(rows))

    labeled = y != UNLABELED
    if labeled.all():
        X = fit_transform(X, y.copy())
    else:
        # Tags do not say whether a step needs labels: SelectKBest's depends on its score function.
        try:
            X = fit_transform(X.copy(), None)
        except MemoryError:
            raise
        except Exception:
            first = fit_transform(take_rows(X, np.flatnonzero(labeled)), y[labeled])
            blocks = [first, _as_rows(step.transform(take_rows(X, np.flatnonzero(~labeled))))]
            stacked = sparse.vstack(blocks, format="csr") if sparse.issparse(first) else np.vstack(blocks)
            X = stacked[np.argsort(np.argsort(~labeled, kind="stable"))]
    if X.shape[0] != len(y):
        raise ValueError(
            f"the step {type(step).__name__} changed the number of rows, which only a sampler may do"
        )
    return X


def _as_rows(X: Any) -> Any:
    if sparse.issparse(X):
        return X.tocsr()
    return X if hasattr(X, "iloc") else np.asarray(X)
