"""MATLAB files. Cells and fields are named as MATLAB names them: X{1}, train.fea."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from scipy import sparse

from toolkit import Table, refuse_dense
from toolkit_datasets.readers.arrays import table_from_arrays


def read_matlab(
    path: Path,
    x_variable: str | None = None,
    y_variable: str | None = None,
    samples_in: str | None = None,
    class_axis: int | None = None,
) -> Table:
    is_hdf5 = scipy.io.matlab.matfile_version(str(path), appendmat=False)[0] == 2
    variables = _load_hdf5(path) if is_hdf5 else _load_classic(path)
    arrays = {
        name: array
        for variable, value in variables.items()
        if not variable.startswith("__")
        for name, array in _flatten(variable, value)
    }
    return table_from_arrays(arrays, x_variable, y_variable, samples_in, class_axis)


def _load_classic(path: Path) -> dict[str, Any]:
    for name, shape, kind in scipy.io.whosmat(str(path), appendmat=False):
        if kind != "sparse" and shape:
            refuse_dense(shape[0], math.prod(shape[1:]), f"'{name}'")
    return scipy.io.loadmat(str(path), appendmat=False, simplify_cells=True)


def _load_hdf5(path: Path) -> dict[str, Any]:
    import h5py
    import pymatreader

    def check_size(name: str, node: Any) -> None:
        if shape := getattr(node, "shape", None):
            refuse_dense(shape[-1], math.prod(shape[:-1]), f"'{name}'")

    with h5py.File(path) as file:
        file.visititems(check_size)
    return pymatreader.read_mat(path)


def _flatten(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for field, item in value.items():
            yield from _flatten(f"{name}.{field}", item)
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        cells = value if isinstance(value, list) else value.ravel(order="F").tolist()
        if all(not isinstance(cell, dict | list) and math.prod(np.shape(cell)) <= 1 for cell in cells):
            # A cell array of words or single numbers is one column, such as the labels.
            column = np.array([cell if np.size(cell) else None for cell in cells], dtype=object)
            yield name, column if isinstance(value, list) else column.reshape(value.shape, order="F")
        else:
            for index, cell in enumerate(cells, start=1):
                yield from _flatten(f"{name}{{{index}}}", cell)
    else:
        yield name, value if sparse.issparse(value) else np.asarray(value)
