"""From a table's feature columns to the matrix of a `Dataset`."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from toolkit.data import limits
from toolkit.data.codes import doubts_about_categories, read_codes
from toolkit.data.column import parse_number, spell
from toolkit.data.roles import Roles, as_typed
from toolkit.data.source import DataSource
from toolkit.data.table import Table
from toolkit.data.text_columns import read_feature, tidy
from toolkit.errors import InputError

_DENSE_FROM = 1 / 3
"""Sparse data with this share of non-zeros become dense, so that they are scaled like any other table."""
_BLOCK_CELLS = 2**15
_ID_NAME = re.compile(r"(.*[\W_])?(?i:id)|.*[a-z](Id|ID)|(?i:index|unnamed: 0)")
_ROWS_TO_TELL_AN_ID = 20


@dataclass(frozen=True, eq=False)
class Features:
    X: Any
    categorical: tuple[int, ...]
    notes: tuple[str, ...]


def build_features(table: Table, roles: Roles, source: DataSource) -> Features:
    markers = [n for marker in source.missing if (n := parse_number(spell(marker))) is not None]
    declared = {*roles.categorical, *table.nominal}
    # A zero that marks a gap cannot stay implicit.
    is_sparse = sparse.issparse(table.X) and 0 not in markers
    special = np.flatnonzero(np.isin(roles.features, [*declared, *table.texts])).tolist()
    by_column = replace(table, X=table.X.tocsc()) if special and sparse.issparse(table.X) else table
    rewritten, categorical, notes = {}, [], []
    for index in special:
        position = int(roles.features[index])
        column, name = by_column.column(position), table.name(position)
        if position in declared:
            column, doubts = read_codes(column, table, source.missing, name)
        else:
            column, doubts = read_feature(tidy(column, table, source.missing), table, position)
        notes += doubts
        if column.texts is None and position not in declared:
            values = np.where(np.isin(column.values, markers), np.nan, column.values)
        else:
            categorical.append(index)
            values, categories = column.factorize()
            notes += doubts_about_categories(categories, name)
        rewritten[index] = sparse.coo_array(values[:, None]) if is_sparse else values

    if is_sparse:
        X = _sparse_matrix(table.X[:, roles.features], markers, rewritten)
    else:
        X = _dense_matrix(table, roles.features, markers, rewritten)
    notes += _check_finite(X, table, roles)
    if not sparse.issparse(X):
        notes += _likely_ids(X, table, roles, set(categorical))
    return Features(X, tuple(categorical), tuple(notes))


def _dense_matrix(table: Table, columns: np.ndarray, markers: list[float], rewritten: dict) -> np.ndarray:
    limits.refuse_dense(table.X.shape[0], len(columns), "The features")
    cells = table.X.toarray() if sparse.issparse(table.X) else table.X
    # A slice is the quickest way, and copies nothing when all of a loader's matrix is wanted as it is.
    wanted = slice(columns[0], columns[-1] + 1) if columns[-1] - columns[0] == len(columns) - 1 else columns
    reusable = table.disposable and cells.flags.c_contiguous and cells.dtype == np.float64
    if reusable and 2 * len(columns) > cells.shape[1]:
        # Each block of rows moves towards the start, over rows that have already moved.
        X = cells.reshape(-1)[: len(cells) * len(columns)].reshape(len(cells), len(columns))
        step = _BLOCK_CELLS // len(columns) + 1
        for start in range(0, len(cells), step):
            X[start : start + step] = cells[start : start + step, wanted].copy()
    else:
        X = np.array(cells[:, wanted], np.float64, order="C", copy=True if markers or rewritten else None)
    for marker in markers:
        X[np.equal(X, marker)] = np.nan
    for index, values in rewritten.items():
        X[:, index] = values
    return X


def _sparse_matrix(X: Any, markers: list[float], rewritten: dict) -> Any:
    X.data[np.isin(X.data, markers)] = np.nan
    if rewritten:
        X.data[np.isin(X.indices, list(rewritten))] = 0
        block = sparse.hstack(list(rewritten.values()), "coo")
        X = X + sparse.csr_array((block.data, (block.row, np.array([*rewritten])[block.col])), X.shape)
    X.sum_duplicates()
    X.eliminate_zeros()
    cells = X.shape[0] * X.shape[1]
    if X.nnz >= _DENSE_FROM * cells and cells <= limits.MAX_DENSE_CELLS:
        return X.toarray(order="C")
    # libsvm, and so scikit-learn's SVC, takes only 32-bit indices.
    return sparse.csr_array((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape)


def _check_finite(X: Any, table: Table, roles: Roles) -> list[str]:
    """Raise on infinite values, and name the columns that have no value at all."""
    values = X.data if sparse.issparse(X) else X
    if np.isinf([extreme.reduce(values, axis=None, initial=0) for extreme in (np.fmin, np.fmax)]).any():
        infinite = np.isinf(values)
        if sparse.issparse(X):
            infinite = sparse.csr_array((infinite, X.indices, X.indptr), X.shape)
        rows, columns = infinite.nonzero()
        raise InputError(
            f"The column '{table.name(roles.features[columns[0]])}' is infinite in "
            f"{table.locate(int(rows[0]))} (infinite cells in all: {len(rows):,}). "
            "Correct them, or add `missing: [inf, -inf]` to treat them as missing."
        )
    unsure = [] if sparse.issparse(X) else np.flatnonzero(np.isnan(X[:256]).all(axis=0)).tolist()
    empty = [int(roles.features[index]) for index in unsure if np.isnan(X[:, index]).all()]
    if not empty:
        return []
    typed = ", ".join(as_typed(table, position) for position in empty[:20])
    return [f"Some columns have no value in any row. Add `drop: [{typed}]`."]


def _likely_ids(X: np.ndarray, table: Table, roles: Roles, categorical: set[int]) -> list[str]:
    """Numeric columns that are named like ids, or hold whole numbers that never repeat."""
    head = np.sort(X[:256], axis=0)
    whole = (head == head.round()).all(axis=0)
    distinct = (head[1:] != head[:-1]).all(axis=0) & (len(X) >= _ROWS_TO_TELL_AN_ID)
    found = []
    for index in np.flatnonzero(whole).tolist():
        position = int(roles.features[index])
        named = bool(table.names) and (not table.names[position] or _ID_NAME.fullmatch(table.names[position]))
        if index not in categorical and (
            named or (distinct[index] and len(np.unique(X[:, index])) == len(X))
        ):
            found.append(position)
    return [
        f"The column '{table.name(position)}' is likely an id, which can give the labels away. "
        f"If so, add `drop: [{as_typed(table, position)}]`."
        for position in found[:3]
    ]
