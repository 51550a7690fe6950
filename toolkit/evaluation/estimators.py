"""Build an estimator, and read its answers without trusting their form."""

import copy
import inspect
import random
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils import get_tags

UNLABELED = -1
SCORE_METHODS = ("decision_function", "predict_proba")


def build(estimator_class: type, params: Mapping[str, Any], seed: int) -> Any:
    """An unfitted estimator in which each unset `random_state`, however nested, is `seed`."""
    params = copy.deepcopy(dict(params))
    declared = inspect.signature(estimator_class).parameters
    for name, value in params.items():
        # YAML has no tuples.
        if isinstance(value, list) and name in declared and isinstance(declared[name].default, tuple):
            params[name] = tuple(value)
    nested = {name: params.pop(name) for name in list(params) if "__" in name}
    estimator = estimator_class(**params)
    if nested:
        estimator.set_params(**nested)
    found = estimator.get_params().items()
    if unset := {
        name: seed for name, value in found if value is None and name.split("__")[-1] == "random_state"
    }:
        estimator.set_params(**unset)
    return estimator


def seed_global_generators(seed: int) -> None:
    """Research code draws from these, and its scores must not depend on the cells that ran before."""
    random.seed(seed)
    np.random.seed(seed)


def accepts_sparse(estimator: Any) -> bool:
    return hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.sparse


def shares_grid_work(estimator_class: type) -> bool:
    """Whether it has a `predict_grid` that can speak for it, which one inherited past an override cannot."""
    lineage = estimator_class.__mro__
    owner = next((cls for cls in lineage if "predict_grid" in vars(cls)), None)
    if owner is None or not callable(vars(owner)["predict_grid"]):
        return False
    for heir in lineage[: lineage.index(owner)]:
        methods = {
            name for name, value in vars(heir).items() if callable(value) and not name.startswith("__")
        }
        project = heir.__module__.partition(".")[0]
        if project == "sklearn":
            continue
        if methods & {"fit", "predict", *SCORE_METHODS}:
            return False
        if methods and project != owner.__module__.partition(".")[0]:
            return False
    return True


def checked_labels(answers: Any, shape: tuple[int, ...], n_classes: int, method: str) -> np.ndarray:
    labels = np.asarray(answers)
    if labels.shape == (*shape, 1):
        labels = labels[..., 0]
    if labels.shape != shape:
        raise ValueError(f"{method} returned the shape {labels.shape}, where {shape} was due")
    valid = (
        np.isin(labels, np.arange(n_classes))
        if labels.dtype.kind not in "iu"
        else (labels >= 0) & (labels < n_classes)
    )
    if not valid.all():
        stray = labels[~valid].tolist()[0]
        note = "; -1 marks an unlabelled row and is not a class" if stray == UNLABELED else ""
        raise ValueError(f"{method} returned {stray!r}, but the labels are 0 to {n_classes - 1}{note}")
    return labels.astype(np.int64, copy=False)


def class_scores(estimator: Any, X: Any, n_classes: int) -> np.ndarray:
    """A column for each class, from the method that scikit-learn's ROC AUC scorers would use."""
    methods = SCORE_METHODS[:: 1 if n_classes == 2 else -1]
    method = next((name for name in methods if hasattr(estimator, name)), None)
    if method is None:
        raise ValueError("it has neither decision_function nor predict_proba")
    if getattr(estimator, "decision_function_shape", None) == "ovo":
        # With three classes, a column for each pair would pass for a column for each class.
        estimator.decision_function_shape = "ovr"
    scores = np.asarray(getattr(estimator, method)(X), dtype=np.float64)
    if n_classes == 2 and scores.size == X.shape[0]:
        second = scores.ravel()
        scores = np.column_stack([-second if method == "decision_function" else 1 - second, second])
    columns = np.asarray(getattr(estimator, "classes_", range(n_classes))).tolist()
    if scores.shape != (X.shape[0], len(columns)) or not set(range(n_classes)) <= set(columns):
        raise ValueError(f"{method} returned the shape {scores.shape}, not a column for each class")
    if np.isnan(scores).any():
        raise ValueError(f"{method} returned values that are not numbers")
    return scores[:, [columns.index(label) for label in range(n_classes)]]
