"""Find the features and the labels among the named arrays of a MATLAB or NumPy file."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from toolkit import InputError, Table, refuse_dense

_X_NAMES = ("x", "fea", "features", "data")
_Y_NAMES = ("y", "gnd", "label", "labels", "target", "class")


def table_from_arrays(
    arrays: Mapping[str, Any],
    x_variable: str | None,
    y_variable: str | None,
    samples_in: str | None,
    class_axis: int | None,
) -> Table:
    """The table that a file's arrays hold. Where the keys and the usual names leave a choice, raise and ask."""
    matrices = [name for name, array in arrays.items() if sum(size > 1 for size in array.shape) > 1]
    x_name = _choose(arrays, x_variable, "x_variable", _X_NAMES) or _only(matrices)
    if x_name is None:
        raise _error_asking_for(arrays, "x_variable", "the features", matrices)
    X = arrays[x_name]
    layout: dict[str, object] = {"x_variable": x_name}
    if class_axis is not None:
        if y_variable is not None:
            raise InputError("Give either `class_axis` or `y_variable`, not both.", ("class_axis",))
        X, y = _split_by_class(X, class_axis, samples_in)
        return Table(X, y, layout={**layout, "class_axis": class_axis, "samples_in": samples_in})

    others = {name: array for name, array in arrays.items() if name != x_name}
    y_name = _choose(others, y_variable, "y_variable", _Y_NAMES)
    if y_name is None:
        vectors = [
            name for name in others if name not in matrices and math.prod(arrays[name].shape) in X.shape
        ]
        if vectors:
            raise _error_asking_for(arrays, "y_variable", "the labels", vectors)
        if X.ndim > 2:
            raise InputError(
                f"It holds {_contents(arrays)} and no labels. If each slice of the last axis is a class, add "
                f"`class_axis: {X.ndim - 1}` with `samples_in: columns` or `samples_in: rows`."
            )
        samples_in = samples_in or "rows"
        return Table(_samples_as_rows(X, samples_in), layout={**layout, "samples_in": samples_in})

    y = arrays[y_name]
    if y_name in matrices:
        raise InputError(
            f"'{y_name}' is a matrix, not one label for each sample. It holds {_contents(arrays)}."
        )
    y = (y.toarray() if sparse.issparse(y) else y).ravel()
    samples_in = _orientation(X, len(y), samples_in, arrays)
    layout |= {"y_variable": y_name, "samples_in": samples_in}
    return Table(_samples_as_rows(X, samples_in), y, y_name=y_name, layout=layout)


def _only(names: list[str]) -> str | None:
    return names[0] if len(names) == 1 else None


def _choose(arrays: Mapping[str, Any], given: str | None, option: str, usual: tuple[str, ...]) -> str | None:
    if given is None:
        return _only([name for name in arrays if name.rpartition(".")[2].lower() in usual])
    if given not in arrays:
        raise InputError(f"`{option}` cannot be '{given}'. Choose from: {_contents(arrays)}.", (option,))
    return given


def _error_asking_for(arrays: Mapping[str, Any], option: str, what: str, candidates: list[str]) -> InputError:
    lines = " or ".join(f'`{option}: "{name}"`' for name in candidates[:4] or ["NAME"])
    return InputError(f"It holds {_contents(arrays)}. Say which has {what}, as in {lines}.", (option,))


def _contents(arrays: Mapping[str, Any]) -> str:
    described = [f"{name} ({' x '.join(map(str, array.shape)) or 1})" for name, array in arrays.items()]
    return ", ".join(described[:20]) + (", ..." if len(described) > 20 else "") or "no arrays"


def _orientation(X: Any, n_labels: int, given: str | None, arrays: Mapping[str, Any]) -> str:
    """Whether the samples are the "rows" or the "columns" of X, judged by the number of labels."""
    sizes = {"rows": X.shape[0], "columns": X.shape[-1]} if X.ndim > 1 else {"rows": X.size}
    fitting = [way for way, size in sizes.items() if size == n_labels and given in (None, way)]
    if not fitting:
        raise InputError(
            f"The {n_labels:,} labels do not match the {given or 'rows or the columns'} of the features. "
            f"It holds {_contents(arrays)}.",
            ("samples_in",) if given else (),
        )
    if len(fitting) > 1:
        raise InputError(
            f"The features have as many rows as columns ({n_labels:,}), so either could be the samples. "
            "Add `samples_in: rows` or `samples_in: columns`.",
            ("samples_in",),
        )
    return fitting[0]


def _samples_as_rows(X: Any, samples_in: str) -> Any:
    if sparse.issparse(X):
        return X.T if samples_in == "columns" else X
    X = np.atleast_1d(np.moveaxis(X, -1, 0) if samples_in == "columns" else X)
    refuse_dense(len(X), math.prod(X.shape[1:]), "The features")
    return X.reshape(len(X), math.prod(X.shape[1:]))


def _split_by_class(X: Any, axis: int, samples_in: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Samples and labels 1, 2, ... from an array with one slice for each class."""
    if X.ndim < 3 or not -X.ndim <= axis < X.ndim:
        raise InputError(
            f"An array of shape {X.shape} cannot have its classes on axis {axis}.", ("class_axis",)
        )
    slices = np.moveaxis(X, axis, 0)
    if samples_in is None:
        raise InputError(
            f"Each class is an array of shape {slices.shape[1:]}. Add `samples_in: rows` for "
            f"{slices.shape[1]:,} samples a class, or `samples_in: columns` for {slices.shape[-1]:,}.",
            ("class_axis",),
        )
    parts = [_samples_as_rows(part, samples_in) for part in slices]
    return np.concatenate(parts), np.repeat(np.arange(1, len(parts) + 1), len(parts[0]))
