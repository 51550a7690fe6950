"""The image sets. `subset="paper"` has the sizes that the ATPCRC paper states."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from toolkit import InputError, Table
from toolkit_datasets.catalogue.files import data_folder, fetch
from toolkit_datasets.readers.matlab import read_matlab


def coil20(subset: str = "all") -> Table:
    """The paper keeps every fourth view."""
    return _choose(
        subset, lambda: read_matlab(fetch("images/COIL20.mat")), lambda y: np.arange(len(y)) % 4 == 0
    )


def extended_yale_b(subset: str = "all") -> Table:
    """The paper's 1774 images of 28 people are those of the people numbered 11 and up."""
    return _choose(subset, lambda: read_matlab(fetch("images/YaleB_32x32.mat")), lambda y: y >= 11)


def usps(subset: str = "all") -> Table:
    """The paper does not say which tenth it uses. Ours is the first 110 images of each digit."""
    return _choose(subset, _read_usps, lambda y: np.arange(len(y)) % 1100 < 110)


def orl() -> Table:
    return read_matlab(fetch("images/ORL_32x32.mat"))


def honda(folder: str | None = None, resize: int | Sequence[int] = 32, greyscale: bool = True) -> Table:
    """There is no public copy. `folder` is absolute, or within the data folder."""
    from toolkit_datasets.readers.images import read_images

    path = data_folder() / Path(folder or "images/honda").expanduser()
    if not path.is_dir():
        raise InputError(
            "There is no public copy of these faces. Put your own face crops from the Honda/UCSD Video "
            f"Database in {path}, one subfolder a person, or add `params: {{folder: /path/to/them}}`."
        )
    return read_images(path, resize, greyscale)


def _read_usps() -> Table:
    table = read_matlab(fetch("images/usps_all.mat"), class_axis=2, samples_in="columns")
    return Table(table.X, table.y % 10)  # the tenth slice is the digit 0


def _choose(subset: str, read: Callable[[], Table], in_paper: Callable[[np.ndarray], np.ndarray]) -> Table:
    if subset not in ("all", "paper"):
        raise InputError(f"`subset` is all or paper, not '{subset}'.", ("params", "subset"))
    table = read()
    return table if subset == "all" else table.take(np.flatnonzero(in_paper(table.y)))
