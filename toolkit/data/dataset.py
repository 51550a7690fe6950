"""A dataset as the harness uses it."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features and labels. Nothing here was learnt from the rows: imputing and encoding happen in each fold."""

    X: Any
    """A C-ordered float64 array, or a CSR array. NaN is a missing cell."""
    y: np.ndarray
    """int64 positions in `classes`."""
    classes: tuple[str, ...]
    """The labels that occur, sorted: as numbers when all are numbers, else as text."""
    feature_names: tuple[str, ...] = ()
    categorical: tuple[int, ...] = ()
    """The columns of X that hold category codes: positions among the column's sorted values."""
    groups: np.ndarray | None = None
    """int64 codes. Rows with the same code stay on one side of every split."""
    is_test: np.ndarray | None = None
    """Marks the rows of a fixed test set."""
    positive: int | None = None
    """The position in `classes` of the positive class."""
    notes: tuple[str, ...] = ()
    """What the user should know about these data, shown before the run and in the report."""
