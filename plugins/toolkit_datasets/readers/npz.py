"""NumPy's .npz and .npy files, read without unpickling."""

import math
import zipfile
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from toolkit import InputError, Table, refuse_dense, refuse_large
from toolkit_datasets.readers.arrays import table_from_arrays


def read_npz(
    path: Path,
    x_variable: str | None = None,
    y_variable: str | None = None,
    samples_in: str | None = None,
    class_axis: int | None = None,
) -> Table:
    if path.suffix.lower() == ".npy":
        with path.open("rb") as file:
            return table_from_arrays({"X": _load("X", file)}, x_variable, y_variable, samples_in, class_axis)
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        refuse_large(sum(member.file_size for member in archive.infolist()), "Unpacked, the file")
        for member in archive.namelist():
            name = member.removesuffix(".npy")
            if None in (x_variable, y_variable) or name in (x_variable, y_variable):
                with archive.open(member) as stream:
                    arrays[name] = _load(name, stream)
    return table_from_arrays(arrays, x_variable, y_variable, samples_in, class_axis)


def _load(name: str, file: IO[bytes]) -> np.ndarray:
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError(
            f"'{name}' holds pickled Python objects, which could run code and are never loaded. Save it as "
            f"numbers or with {name}.astype(str), or name other arrays with `x_variable:` and `y_variable:`."
        )
    refuse_dense(math.prod(shape[:1]), math.prod(shape[1:]), f"'{name}'")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)
