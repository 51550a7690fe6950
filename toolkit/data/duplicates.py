"""Find the rows of a matrix that are equal."""

from typing import Any

import numpy as np

BLOCK_CELLS = 2**16


def row_ids(X: Any) -> np.ndarray:
    """A number from 0 for each row, the same for equal rows; a gap equals a gap.

    Rows are told apart by a 64-bit hash, since sorting a million of them whole takes seconds.
    """
    salts = np.random.default_rng(0).integers(2**64, size=X.shape[1], dtype=np.uint64)
    if isinstance(X, np.ndarray):
        step = max(1, BLOCK_CELLS // X.shape[1])
        sums = [_hash_cells(X[start : start + step], salts).sum(axis=1) for start in range(0, len(X), step)]
        hashes = np.concatenate(sums)
    else:
        cells = np.where(X.data == 0, np.uint64(0), _hash_cells(X.data, salts[X.indices]))
        hashes = np.diff(np.concatenate([np.zeros(1, np.uint64), np.cumsum(cells)])[X.indptr])
    return np.unique(hashes, return_inverse=True)[1]


def _hash_cells(values: np.ndarray, salts: np.ndarray) -> np.ndarray:
    # Adding 0.0 makes -0.0 into 0.0. The shifts matter because small integers differ only in their top bits.
    bits = (np.where(np.isnan(values), np.nan, values) + 0.0).view(np.uint64) ^ salts
    for _ in range(2):
        bits ^= bits >> np.uint64(32)
        bits *= np.uint64(0x9E3779B97F4A7C15)
    return bits ^ (bits >> np.uint64(32))
