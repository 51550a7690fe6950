"""Equality and ranks that ignore floating-point noise, so that 0.3 - 0.2 and 0.9 - 0.8 tie."""

import numpy as np

TOLERANCE = 1e-10


def snap_to_zero(values: np.ndarray) -> np.ndarray:
    return np.where(np.abs(values) < TOLERANCE, 0.0, values)


def rank(values: np.ndarray) -> np.ndarray:
    """Ranks within each row, 1 for the smallest, with ties averaged."""
    order = np.argsort(values, axis=1)
    starts_run = np.diff(np.take_along_axis(values, order, axis=1), axis=1, prepend=-np.inf) >= TOLERANCE
    run = np.cumsum(starts_run) - 1
    positions = np.tile(np.arange(1, values.shape[1] + 1), len(values))
    averaged = np.bincount(run, positions) / np.bincount(run)
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, averaged[run].reshape(values.shape), axis=1)
    return ranks
