"""Content keys. A key hashes all that can change a cell's predictions, and nothing else."""

import hashlib
import pickle
from typing import Any

import numpy as np
from scipy import sparse

from toolkit.code.environment import digest
from toolkit.data.dataset import Dataset
from toolkit.evaluation.cell import Recipe, Split, Step

KEY_LENGTH = 32


def _digest_arrays(prefix: str, *arrays: np.ndarray | None) -> str:
    hasher = hashlib.sha256(prefix.encode())
    for array in arrays:
        hasher.update(b"none" if array is None else repr((array.dtype.str, array.shape)).encode())
        if array is not None:
            hasher.update(np.ascontiguousarray(array).data)
    return hasher.hexdigest()


def dataset_key(dataset: Dataset) -> str:
    X = dataset.X
    values = (X.data, X.indices, X.indptr) if sparse.issparse(X) else (X,)
    return _digest_arrays(repr((X.shape, dataset.categorical)), *values, dataset.y, dataset.groups)


def split_key(dataset_key: str, split: Split) -> str:
    return _digest_arrays(dataset_key, split.train, split.test, split.has_label)[:KEY_LENGTH]


def steps_key(steps: tuple[Step, ...], seed: int) -> str:
    described = [[step.code.identity if step.code else step.name, step.params] for step in steps]
    return digest(_canonical([described, seed]))


def recipe_key(recipe: Recipe) -> str:
    tuning = None
    if tuner := recipe.tuner:
        metric = [tuner.code.identity, tuner.metric.needs, tuner.metric.higher_is_better, tuner.positive]
        tuning = [tuner.folds, tuner.on_test, metric]
    settings = [recipe.params, recipe.grid, tuning, recipe.semi_supervised, recipe.seed]
    return digest(recipe.code.identity, recipe.steps_key, _canonical(settings))


def cell_key(split_key: str, recipe: Recipe) -> str:
    return digest(split_key, recipe.key)[:KEY_LENGTH]


def _canonical(value: Any) -> str:
    """Text that keeps 1, 1.0, true and "1" apart, and ignores the order of a mapping's keys."""
    if isinstance(value, dict):
        return (
            "{"
            + ",".join(sorted(f"{_canonical(key)}:{_canonical(item)}" for key, item in value.items()))
            + "}"
        )
    if isinstance(value, list):
        return "[" + ",".join(map(_canonical, value)) + "]"
    if value is None or type(value) in (str, int, float, bool):
        return repr(value)
    # A plugin's grid may hold any object, and a repr may leave out its state.
    return digest(pickle.dumps(value))
